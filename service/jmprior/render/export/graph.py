"""A specification as named nodes, for the general modeling languages to spell out."""

import math
from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

from jmprior.analyses.bare_columns import Input
from jmprior.core.coefficients.elliptical import Elliptical
from jmprior.core.coefficients.specification import Specification
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.positive import Gamma
from jmprior.core.distributions.symmetric import NORMAL
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.numerics.cholesky import triangular_root
from jmprior.core.terms.bases import Basis
from jmprior.core.terms.steps import Step
from jmprior.core.terms.term import FEATURES
from jmprior.render.export.bases import Definition, Expansion, split_basis
from jmprior.render.export.expressions import Dialect, grouped
from jmprior.render.export.layout import Layout, Script, caveat
from jmprior.render.export.named import Named, named_components
from jmprior.render.export.text import Names, comments

# Software that truncates by subtracting two cdfs has lost half its digits by here.
_FAR_TAIL = math.log(1e-8)


class Note(NamedTuple):
    text: str


class Random(NamedTuple):
    name: str
    prior: Named


class Derived(NamedTuple):
    name: str
    expression: str


class MixtureDensity(NamedTuple):
    name: str
    components: list[Named]
    path: str


class MixtureChoice(NamedTuple):
    """One of several nodes, picked at random."""

    name: str
    options: list[str]
    weights: list[float]


Node = Note | Random | Derived | MixtureDensity | MixtureChoice


class Graph:
    """`has_density` says whether the software can state a mixture of these components as one density."""

    def __init__(
        self,
        software: str,
        layout: Layout,
        specification: Specification,
        dialect: Dialect,
        has_density: Callable[[list[Named]], bool],
    ) -> None:
        self._software = software
        self.layout, self.specification, self.dialect, self._has_density = layout, specification, dialect, has_density
        # Each name has a prefix or a suffix, so none is a reserved word in any language.
        self.names = Names()
        self.coefficients = [self.names.new(f"alpha_{column.name}") for column in layout.model.columns]
        self.inputs = {read: self._input_name(read) for read in dict.fromkeys(layout.inputs)}
        self._time = self.names.new("follow_up_time") if layout.model.varies_over_time else ""
        self._cause = self.names.new("cause_number") if layout.causes else ""
        # What the association is a function of, besides the coefficients.
        self.arguments = [*self.inputs.values(), *filter(None, (self._time, self._cause))]
        self.findings = list(layout.basis_caveats())
        self.nodes: list[Node] = []
        self._prior_texts, members = specification.prior_texts(), specification.joint_columns
        self._own_priors = {
            index: named_components(specification.prior.marginal(index))
            for index in range(len(self.coefficients))
            if index not in members
        }
        for index, components in self._own_priors.items():
            self.nodes += [self._note(index), *self._independent(index, components)]
        if specification.joint is not None:
            self.nodes += [*map(self._note, members), *self._joint(specification.joint)]

    def _input_name(self, read: Input) -> str:
        spans = "".join(f"_{word}" for word, span in (("lagged", read.lag), ("windowed", read.window)) if span)
        return self.names.new(read.variable.marker, f"_{read.feature}{spans}")

    def _note(self, index: int) -> Note:
        model = self.layout.model
        return Note(
            f"{self.coefficients[index]} multiplies {model.formula(index)}: {self.layout.hazard_ratio(index)} "
            f"{model.coefficient_unit(index)}. Stated prior: {self._prior_texts[index]}."
        )

    def _independent(self, index: int, components: list[Named]) -> Iterator[Node]:
        name, path = self.coefficients[index], self.specification.prior_path(index)
        for each in components:
            if each.family != "fixed" and not getattr(each.spelling, self._software.lower()):
                message = f"{self._software} has no {each.family} distribution. Use another family or target."
                raise Refusal("not_expressible", message, path)
        if len(components) == 1:
            yield from self._single(name, components[0])
        elif self._has_density(components):
            yield MixtureDensity(name, components, path)
        else:
            options = [self.names.new(name, f"_part{number}") for number in range(1, len(components) + 1)]
            for option, prior in zip(options, components, strict=True):
                yield from self._single(option, prior)
            yield MixtureChoice(name, options, [each.weight for each in components])
        if len(components) > 1:
            message = f"{name} has a mixture prior. Check that the chains move between its components."
            self.findings.append(Finding("package_caveat", "info", path, message))

    def _single(self, name: str, prior: Named) -> Iterator[Node]:
        if prior.family == "fixed":
            yield Derived(name, self.dialect.apply("constant", self.dialect.number(prior.location)))
        elif prior.direct:
            yield Random(name, prior)
        elif prior.difference:
            yield Random(ratio := self.names.new(name, "_hazard_ratio"), prior)
            yield Derived(name, self.dialect.divided(self.dialect.apply("log", ratio), prior.difference))
        else:
            yield Random(size := self.names.new(name, "_size"), prior)
            yield Derived(name, f"-{size}")

    def _joint(self, joint: Elliptical) -> Iterator[Node]:
        """Built from standard normals, a joint prior may be singular, and its scales may differ without limit."""
        number, root = self.dialect.number, triangular_root(joint.root)
        normals = [self.names.new(f"joint_z{position}") for position in range(1, root.shape[1] + 1)]
        heavy = joint.df < math.inf and bool(normals)
        yield Note(
            "The joint prior is its center plus a Cholesky factor times standard normals"
            + (", over the root of one shared gamma." if heavy else ".")
        )
        yield from (Random(name, *named_components(Mixture.of(NORMAL))) for name in normals)
        if heavy:
            precision = self.names.new("joint_precision")
            yield Random(precision, *named_components(Mixture.of(Gamma(joint.df / 2), 0.0, 2 / joint.df)))
        for column, center, row in zip(self.specification.joint_columns, joint.location.tolist(), root, strict=True):
            name = self.coefficients[column]
            spread = " + ".join(f"{number(size)} * {z}" for size, z in zip(row, normals, strict=True) if size)
            if not spread:
                yield Derived(name, self.dialect.apply("constant", number(center)))
                continue
            if heavy:
                spread = f"({spread}) / {self.dialect.apply('sqrt', precision)}"
            yield Derived(name, (f"{number(center)} + {spread}" if center else spread).replace("+ -", "- "))

    def warn_of_far_bounds(self) -> None:
        for index, components in self._own_priors.items():
            if min(each.log_mass for each in components) < _FAR_TAIL:
                message = (
                    f"The bounds keep less than 1e-8 of the untruncated prior, and {self._software} may lose accuracy "
                    "there. Sample the prior alone and compare it with hazard-ratios."
                )
                self.findings.append(caveat(message, self.specification.prior_path(index)))

    def warn_of_jumps(self) -> None:
        for index, term in enumerate(self.layout.model.terms):
            if term.basis and term.basis.stepped and not term.covariate:
                message = (
                    f"Steps of a latent value make the posterior jump, which the gradients that {self._software} "
                    "samples by do not show. Check that the chains mix, or use the target jags or nimble."
                )
                self.findings.append(caveat(message, f"terms[{index}].basis"))

    def association(self, subscript: str = "") -> tuple[list[Definition], list[str]]:
        """The values to define first, and the association's summands. `subscript` follows each input and value."""
        layout = self.layout
        expansions: dict[tuple[str, tuple[Step, ...], Basis], Expansion] = {}

        def value(name: str, steps: tuple[Step, ...]) -> str:
            before, column = split_basis(steps)
            if column is None:
                return grouped(self.dialect.expression(steps, name + subscript))
            if (key := (name, before, column.basis)) not in expansions:
                expansions[key] = Expansion(*key, self.dialect, self.names, subscript)
            return expansions[key].column(column)

        values = [value(self.inputs[read], steps) for read, steps in layout.factors]
        summands = []
        for index, column in enumerate(layout.model.columns):
            factors = [self.coefficients[index], values[index]]
            if column.partner is not None:
                factors.append(values[column.partner])
            if (steps := layout.times[index]) is not None:
                factors.append(value(self._time, steps))
            if cause := layout.cause(index):
                number = str(layout.causes.index(cause) + 1)
                factors.append(self.dialect.apply("equals", self._cause + subscript, number))
            summands.append(" * ".join(factors))
        return [each for expansion in expansions.values() for each in expansion.definitions.values()], summands

    def input_notes(self) -> Iterator[str]:
        for read, name in self.inputs.items():
            term = self.layout.as_term(read)
            if read.variable.covariate:
                yield f"- {name}: the covariate {term.marker}{f', in {term.unit}' if term.unit else ''}."
                continue
            note = f"- {name}: {term.formula}, in {term.feature_unit}. {FEATURES[read.feature].description}"
            if term.feature.windowed:
                note += " The window never starts before time 0." if read.window else " It looks back to time 0."
            yield note + (" The lagged time is never below 0." if read.lag else "")
        if self._time:
            yield f"- {self._time}: the time at which the hazard is evaluated, in {self.layout.time_unit}s."
        if self._cause:
            numbers = "; ".join(f"{number} for {cause}" for number, cause in enumerate(self.layout.causes, 1))
            yield f"- {self._cause}: the cause whose hazard it is: {numbers}. Each needs its own baseline hazard."

    def script(self, body: Sequence[str], mark: str = "#") -> Script:
        layout, model = self.layout, self.layout.model
        notes = [*layout.preamble(self._software), "As it stands, this samples the prior. Add your submodels to it."]
        for marker in layout.markers:
            term = layout.variables[marker]
            notes.append(f"{term.marker} is in {term.unit}. {layout.model_note(marker, term.marker, term.response)}")
        return Script(
            [*comments(notes, mark), "", *body],
            [
                {
                    "name": model.columns[index].name,
                    "parameter": parameter,
                    "formula": model.formula(index),
                    "unit": model.coefficient_unit(index),
                    "factor": 1.0,
                }
                for index, parameter in enumerate(self.coefficients)
            ],
            self.findings,
        )
