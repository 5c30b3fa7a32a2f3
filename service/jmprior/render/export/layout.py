"""How a model meets one data set, and what a target makes of it."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jmprior import __version__
from jmprior.analyses.bare_columns import Factor, Input, Variable
from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding
from jmprior.core.terms.model import Model
from jmprior.core.terms.steps import Step
from jmprior.core.terms.term import FEATURES, Quantity, Term
from jmprior.core.units import Conversion, convert
from jmprior.core.wording import listed
from jmprior.schemas.export import GLMM_LINKS, ExportedRow, Glmm


class Script(NamedTuple):
    lines: list[str]
    rows: list[ExportedRow]
    findings: list[Finding]
    # For a package: the coefficients of `rows` are this @ the model's.
    matrix: Array | None = None

    @property
    def code(self) -> str:
        return "\n".join(self.lines) + "\n"


class Layout:
    """The model in terms of the data: their columns, and their unit of time.

    `variables` has each column of the data, with the first term that reads it.
    `factors` has, for each of the model's columns, its input and the steps from there.
    `times` has each column's steps from follow-up time in the data's unit, or None if it is constant over time.
    `causes` are the competing events; a lone cause is just the event.
    `families` holds the family of each marker that a GLMM fits, in the order of the request.
    """

    def __init__(self, model: Model, time_unit: str | None, glmms: Sequence[Glmm] = ()) -> None:
        work.spend(work.Cost.EXPORTED_TERM * len(model.columns) * (1 + len(model.columns) / 10))
        self.model = model
        self.time_unit = time_unit or _shared_time_unit(model)
        self.variables: dict[Variable, Term] = {}
        self.factors: list[Factor] = []
        self.times: list[tuple[Step, ...] | None] = []
        self.causes = model.causes if len(model.causes) > 1 else []
        known: dict[Quantity, Input] = {}
        for _, term, owner, _ in model.columns:
            variable = Variable(term.marker, term.covariate)
            with within(f"terms[{owner}]"):
                _require_same_column(self.variables.setdefault(variable, term), term, variable.covariate)
            in_data = term.in_time_unit(self.time_unit)
            read = Input(variable, term.feature.name, in_data.lag, in_data.window)
            steps = (*(term.onto_scale if variable.covariate else ()), *in_data.transform)
            self.factors.append(Factor(known.setdefault(term.quantity, read), steps))
            self.times.append(in_data.time_steps)
        self.inputs = [factor.read for factor in self.factors]
        self.families: dict[Variable, str] = {}
        for index, glmm in enumerate(glmms):
            with within(f"glmms[{index}]"):
                self._add_glmm(glmm)

    def _add_glmm(self, glmm: Glmm) -> None:
        marker, link = Variable(glmm.marker, covariate=False), GLMM_LINKS[glmm.family]
        if marker not in self.variables:
            message = f"No term reads a trajectory of {glmm.marker}, so it has no longitudinal model."
            raise Refusal("invalid_request", message, "marker")
        if marker in self.families:
            raise Refusal(
                "invalid_request", f"{glmm.marker} has one longitudinal model, but is listed twice.", "marker"
            )
        if self.variables[marker].scale.name != link or self.variables[marker].shift:
            raise Refusal(
                "invalid_request",
                f"A {glmm.family} GLMM has a {link} link, so the terms of {glmm.marker} need modeled_as {link} and no "
                "modeled_shift.",
                "family",
            )
        self.families[marker] = glmm.family

    def model_note(self, marker: Variable, column: str, on_scale: str) -> str:
        """What the marker's longitudinal model must be. `on_scale` is `column` on the modeled scale."""
        if family := self.families.get(marker):
            return f"Its longitudinal model must be a {family} GLMM of {column} with a {GLMM_LINKS[family]} link."
        if self.is_kinetic(marker):
            return f"Its longitudinal model must be a Stein-Fojo curve of {column}, b (exp(-s t) + exp(g t) - 1)."
        return f"The response of its longitudinal model must be {on_scale}."

    def is_kinetic(self, marker: Variable) -> bool:
        return any(FEATURES[read.feature].kinetic for read in self.inputs if read.variable == marker)

    def cause(self, column: int) -> str | None:
        """The one competing event whose hazard has the column, or None if every hazard has it."""
        return self.model.columns[column].term.cause if self.causes else None

    def hazard_ratio(self, column: int) -> str:
        """What the column's coefficient is, in words."""
        return "log hazard ratio" + (f" of {self.cause(column) or 'every cause'}," if self.causes else "")

    def basis_caveats(self) -> Iterator[Finding]:
        for index, term in enumerate(self.model.terms):
            for field, basis in (("basis", term.basis), ("over_time", term.over_time)):
                if basis and basis.needs:
                    yield caveat(
                        f"The B-spline of {self.model.names[index]} is defined {basis.needs}. Beyond that the code "
                        "continues its outer polynomials, as R does, and hazard-ratios says nothing of the prior "
                        "there. Choose a boundary that covers the data.",
                        f"terms[{index}].{field}.boundary",
                    )

    def path(self, column: int) -> str:
        return f"terms[{self.model.columns[column].owner}]"

    @property
    def markers(self) -> list[Variable]:
        return [variable for variable in self.variables if not variable.covariate]

    def as_term(self, read: Input, steps: tuple[Step, ...] = ()) -> Term:
        """For its formula and its unit."""
        term = self.model.columns[self.inputs.index(read)].term
        if read.variable.covariate:
            return Term(term.marker, term.unit, term.substance, term.feature, transform=steps)
        return term._replace(
            time_unit=self.time_unit, lag=read.lag, window=read.window, transform=steps, time_steps=None
        )

    def preamble(self, software: str) -> list[str]:
        """The first two lines hold no text of the user's, since Python reads an encoding from a comment there."""
        return [
            f"Written by jmprior {__version__}.",
            f"The association structure and its prior for {software}.",
            "Each coefficient is a conditional log hazard ratio.",
            *([f"Time in the data must be in {self.time_unit}s."] if self.time_unit else []),
        ]


def caveat(message: str, path: str = "target") -> Finding:
    return Finding("package_caveat", "warning", path, message)


def _shared_time_unit(model: Model) -> str | None:
    timed = [term for term in model.terms if term.timed]
    units = list(dict.fromkeys(term.time_unit or "" for term in timed))
    if len(units) > 1:
        message = f"The terms count time in several units ({listed(units)}). Send the data's unit as time_unit."
        raise Refusal("ambiguous_unit", message, "time_unit")
    return units[0] if units else None


def _require_same_column(first: Term, term: Term, covariate: bool) -> None:
    if first.unit and term.unit:
        with within("unit"):
            if convert(term.unit, first.unit, term.substance) != Conversion(1.0):
                raise Refusal(
                    "ambiguous_unit",
                    f"The terms measure {term.marker} in both {first.unit} and {term.unit}, and the data hold one of "
                    "them. Use rescale to state every term in the data's unit.",
                )
    if not covariate and first.onto_scale != term.onto_scale:
        raise Refusal(
            "not_expressible",
            f"{term.marker} has one longitudinal model, so its terms must agree in modeled_as and modeled_shift. For "
            "a function of the latent value, use transform.",
            "modeled_as" if first.scale != term.scale else "modeled_shift",
        )
