"""A specification as named nodes, for the general modeling languages to spell out."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jmprior.core.arrays import Array, without_residue
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.positive import Gamma
from jmprior.core.distributions.symmetric import NORMAL
from jmprior.core.findings import Finding
from jmprior.core.priors import JointPrior
from jmprior.core.terms import FEATURES
from jmprior.render.export.components import Component, components
from jmprior.render.export.expressions import Dialect, grouped
from jmprior.render.export.study import Input, Script, Study, caveat
from jmprior.render.export.text import Names, comments

# Software that truncates by subtracting two cdfs has lost half its digits by here.
_FAR_TAIL = math.log(1e-8)


class Note(NamedTuple):
    text: str


class Random(NamedTuple):
    name: str
    part: Component


class Constant(NamedTuple):
    name: str
    value: float


class Derived(NamedTuple):
    name: str
    expression: str


class Mixed(NamedTuple):
    """A mixture that the language states as one density."""

    name: str
    parts: list[Component]
    term: int


class Chosen(NamedTuple):
    """A mixture as one of several nodes, picked at random."""

    name: str
    options: list[str]
    weights: list[float]


Node = Note | Random | Constant | Derived | Mixed | Chosen


class Graph:
    """`blends` says which mixtures the language can state as one density."""

    def __init__(self, study: Study, dialect: Dialect, blends: Callable[[list[Component]], bool]) -> None:
        self.study, self.dialect, self._blends = study, dialect, blends
        # Each name has a prefix or a suffix, so none is a reserved word in any language.
        self.names = Names()
        self.coefficients = [self.names.new(f"alpha_{name}") for name in study.model.names]
        self.inputs = {read: self._input_name(read) for read in dict.fromkeys(study.inputs)}
        self.findings: list[Finding] = []
        self.nodes: list[Node] = []
        for index, prior in enumerate(study.priors.independent):
            if prior is not None:
                self.nodes += [self._note(index), *self._independent(index, prior)]
        if study.priors.joint is not None:
            self.nodes += [*map(self._note, study.priors.joint_terms), *self._joint(study.priors.joint)]

    def _input_name(self, read: Input) -> str:
        spans = "".join(f"_{word}" for word, span in (("lagged", read.lag), ("windowed", read.window)) if span)
        return self.names.new(read.variable.marker, f"_{read.feature}{spans}")

    def _note(self, index: int) -> Note:
        model = self.study.model
        return Note(
            f"{self.coefficients[index]} multiplies {model.formula(index)}: log hazard ratio "
            f"{model.coefficient_unit(index)}. Stated prior: {self.study.prior_texts[index]}."
        )

    def _independent(self, index: int, prior: Mixture) -> Iterator[Node]:
        name, parts = self.coefficients[index], components(prior)
        if len(parts) == 1:
            yield from self._single(name, parts[0])
        elif self._blends(parts):
            yield Mixed(name, parts, index)
        else:
            options = [self.names.new(name, f"_part{number}") for number in range(1, len(parts) + 1)]
            for option, part in zip(options, parts, strict=True):
                yield from self._single(option, part)
            yield Chosen(name, options, [part.weight for part in parts])
        if len(parts) > 1:
            message = f"{name} has a mixture prior. Check that the chains move between its components."
            self.findings.append(Finding("package_caveat", "info", f"terms[{index}].prior", message))

    def _single(self, name: str, part: Component) -> Iterator[Node]:
        if part.family == "fixed":
            yield Constant(name, part.location)
        elif part.direct:
            yield Random(name, part)
        elif part.difference:
            yield Random(ratio := self.names.new(name, "_hazard_ratio"), part)
            yield Derived(name, self.dialect.divided(self.dialect.apply("log", ratio), part.difference))
        else:
            yield Random(size := self.names.new(name, "_size"), part)
            yield Derived(name, f"-{size}")

    def _joint(self, joint: JointPrior) -> Iterator[Node]:
        """Built from standard normals, a joint prior may be singular, and its scales may differ without limit."""
        number, root = self.dialect.number, _triangular(joint.root)
        normals = [self.names.new(f"joint_z{position}") for position in range(1, root.shape[1] + 1)]
        heavy = joint.df < math.inf and bool(normals)
        yield Note(
            "The joint prior is its center plus a Cholesky factor times standard normals"
            + (", over the root of one shared gamma." if heavy else ".")
        )
        yield from (Random(name, *components(Mixture.of(NORMAL))) for name in normals)
        if heavy:
            precision = self.names.new("joint_precision")
            yield Random(precision, *components(Mixture.of(Gamma(joint.df / 2), 0.0, 2 / joint.df)))
        for term, center, row in zip(self.study.priors.joint_terms, joint.location.tolist(), root, strict=True):
            name = self.coefficients[term]
            spread = " + ".join(f"{number(size)} * {z}" for size, z in zip(row, normals, strict=True) if size)
            if not spread:
                yield Constant(name, center)
                continue
            if heavy:
                spread = f"({spread}) / {self.dialect.apply('sqrt', precision)}"
            yield Derived(name, (f"{number(center)} + {spread}" if center else spread).replace("+ -", "- "))

    def warn_of_far_bounds(self, software: str) -> None:
        for index, prior in enumerate(self.study.priors.independent):
            if prior is not None and min(part.log_mass for part in components(prior)) < _FAR_TAIL:
                message = (
                    f"The bounds keep less than 1e-8 of the untruncated prior, and {software} may lose accuracy there. "
                    "Sample the prior alone and compare it with hazard-ratios."
                )
                self.findings.append(caveat(message, f"terms[{index}].prior"))

    def summands(self, subscript: str = "") -> list[str]:
        """Those of the association. `subscript` follows the name of each input."""
        study = self.study
        values = [
            grouped(self.dialect.expression(steps, self.inputs[read] + subscript))
            for read, steps in zip(study.inputs, study.steps, strict=True)
        ]
        partners = {index: f" * {values[partner]}" for index, partner in study.model.partners.items()}
        return [f"{name} * {values[index]}{partners.get(index, '')}" for index, name in enumerate(self.coefficients)]

    def input_notes(self) -> Iterator[str]:
        for read, name in self.inputs.items():
            term = self.study.as_term(read)
            if read.variable.covariate:
                yield f"- {name}: the covariate {term.marker}{f', in {term.unit}' if term.unit else ''}."
                continue
            note = f"- {name}: {term.formula}, in {term.feature_unit}. {FEATURES[read.feature].description}"
            if term.feature.windowed:
                note += " The window never starts before time 0." if read.window else " It looks back to time 0."
            yield note + (" The lagged time is never below 0." if read.lag else "")

    def script(self, software: str, body: Sequence[str], mark: str = "#") -> Script:
        study, model = self.study, self.study.model
        notes = [*study.preamble(software), "As it stands, this samples the prior. Add your submodels to it."]
        for marker in study.markers:
            term = study.variables[marker]
            response = term._replace(feature=FEATURES["value"], lag=0.0, window=None, transform=()).formula
            notes.append(f"{term.marker} is in {term.unit}. {study.model_note(marker, term.marker, response)}")
        return Script(
            [*comments(notes, mark), "", *body],
            [
                {
                    "name": model.names[index],
                    "parameter": parameter,
                    "formula": model.formula(index),
                    "unit": model.coefficient_unit(index),
                    "factor": 1.0,
                }
                for index, parameter in enumerate(self.coefficients)
            ],
            self.findings,
        )


def _triangular(root: Array) -> Array:
    """A lower triangular matrix with the same product by its transpose, and no more columns than its rank."""
    basis = np.empty((0, root.shape[1]))
    lengths = np.hypot.reduce(root, axis=1, initial=0.0)
    triangle = np.zeros(root.shape)
    for position in np.flatnonzero(lengths):
        rest = direction = root[position] / lengths[position]
        # The second pass removes what rounding left of the first.
        for _ in range(2):
            rest = rest - basis @ rest @ basis
        if (size := np.linalg.norm(rest)) > 1e-12:
            basis = np.vstack([basis, rest / size])
        triangle[position, : len(basis)] = lengths[position] * without_residue(basis @ direction, np.array(4.0))
    return triangle[:, : len(basis)]
