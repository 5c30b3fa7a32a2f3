"""POST /v1/import."""

from collections.abc import Hashable, Iterable
from typing import Annotated, Any, TypeVar

from pydantic import Field, StringConstraints
from typing_extensions import TypedDict

from jmprior.analyses.importing import facts
from jmprior.analyses.importing.r_syntax import Node, parse
from jmprior.analyses.importing.sources import SOURCES
from jmprior.core.errors import Refusal, within
from jmprior.core.terms import term as core
from jmprior.core.terms.transforms import Standardize
from jmprior.schemas import limits
from jmprior.schemas.answers import Findings
from jmprior.schemas.base import Label, NonNegative, Number, OneOf, Positive, Text, TimeUnit, about
from jmprior.schemas.bases import basis_fields
from jmprior.schemas.terms import Term
from jmprior.schemas.transforms import KINDS
from jmprior.schemas.wire import Wire

# A Stan fit has a column for each random effect of each subject.
_COLUMNS, _NAME_LENGTH, _ROWS = 100_000, 1000, 256
_Key = TypeVar("_Key", bound=Hashable)
_Value = TypeVar("_Value")
_OF_COLUMN = "the column's, so a marker's modeled scale"

RText = Annotated[str, StringConstraints(min_length=1, max_length=_NAME_LENGTH)]
# A level is matched as it is, with any spaces around it.
Level = Annotated[str, Field(max_length=limits.TEXT, coerce_numbers_to_str=True)]


class MarkerUnit(Wire):
    """The unit of a marker, or of a numeric covariate."""

    marker: Annotated[Text, about("The variable, such as serBilir for the response log(serBilir).")]
    unit: Annotated[Text, about("Its natural unit.")]


class Submodel(Wire):
    """The left side of one longitudinal submodel."""

    response: Annotated[RText, about("As the formula writes it, such as log(serBilir).")]
    link: Annotated[
        str, OneOf(("identity", "log", "logit", "sqrt")), about("The GLMM's link; identity for a linear mixed model.")
    ]
    stands_for: Annotated[
        RText | None, about("For a response that was computed beforehand, how: such as log(serBilir) for logBili.")
    ] = None
    lag: Annotated[NonNegative | None, about("For rstanarm, its lag_assoc.", "time_unit")] = None
    scale_assoc: Annotated[Positive | None, about("For rstanarm, its scale_assoc.", "none")] = None

    def build(self, source: str) -> facts.Response:
        if source != "rstanarm" and (self.lag or self.scale_assoc not in (None, 1)):
            message = "Only rstanarm takes a lag or a scale_assoc here."
            raise Refusal("invalid_request", message, "lag" if self.lag else "scale_assoc")
        written = _parsed(self.response, "response")
        meaning = _parsed(self.stands_for, "stands_for") if self.stands_for else written
        return facts.Response(written, meaning, self.link, self.lag, self.scale_assoc)


class Factor(Wire):
    """A factor with treatment contrasts, or a logical variable."""

    variable: Annotated[RText, about("As the formula writes it, such as drug, factor(stage) or strata(sex).")]
    levels: Annotated[list[Level], about("All its levels, the reference first.", min_length=2, max_length=_ROWS)]


class SplineKnots(Wire):
    """The knots of a spline whose name does not show them."""

    call: Annotated[RText, about("The call as the names write it, such as ns(age, df = 3).")]
    knots: Annotated[
        list[Number],
        about(
            "The inner knots; for rcs() and tv(), all.", "that of the call's first argument", max_length=limits.KNOTS
        ),
    ]
    boundary: Annotated[
        list[Number] | None, about("The boundary knots of ns() or bs().", "that of knots", max_length=2)
    ] = None


class Scaling(Wire):
    """What a call of scale() took from the data."""

    call: Annotated[RText, about("The call as the names write it, such as scale(age).")]
    center: Annotated[Number, about("What it subtracted; 0 for nothing.", "the variable's")]
    scale: Annotated[Positive, about("What it divided by; 1 for nothing.", "the variable's")]


class Spread(Wire):
    """How a feature or a variable varies in the fit's data, before any transform, spline or product."""

    column: Annotated[
        RText, about("A name in the fitter's style, such as value(log(y)) or age. It need not be fitted.")
    ]
    sd: Annotated[Positive | None, about("Its SD, which becomes reference_sd.", _OF_COLUMN)] = None
    lower: Annotated[Number | None, about("Its lowest plausible level. With upper, it gives range.", _OF_COLUMN)] = None
    upper: Annotated[Number | None, about("Its highest plausible level.", _OF_COLUMN)] = None

    def build(self) -> facts.Spread:
        ends = [end for end in (self.lower, self.upper) if end is not None]
        if ends and not ends[0] < ends[-1]:
            message = "Give both lower and upper, the lower less, or give neither."
            raise Refusal("invalid_request", message, "lower" if self.lower is None else "upper")
        return facts.Spread(self.column, self.sd, self.lower, self.upper)


class ImportRequest(Wire):
    """The names of a fit's columns, and what those names leave out."""

    source: Annotated[str, OneOf(SOURCES), about("The fitting package or function.")]
    columns: Annotated[list[RText], about("The fitter's names of its coefficients.", min_length=1, max_length=_COLUMNS)]
    units: Annotated[
        list[MarkerUnit] | None, about("The unit of each marker, and of any covariate.", max_length=_ROWS)
    ] = None
    time_unit: Annotated[TimeUnit | None, about("The unit in which the data count time.")] = None
    time_variable: Annotated[Text | None, about("The variable that is follow-up time.")] = None
    cause_variable: Annotated[Text | None, about("The factor whose levels are the competing events.")] = None
    causes: Annotated[
        list[Label] | None,
        about("All its levels, or for inlajoint the event submodels in order.", min_length=2, max_length=limits.CAUSES),
    ] = None
    responses: Annotated[
        list[Submodel] | None, about("The longitudinal submodels, in the fit's order.", max_length=limits.TERMS)
    ] = None
    factors: Annotated[
        list[Factor] | None, about("Every factor. If given, any other variable is numeric.", max_length=_ROWS)
    ] = None
    bases: Annotated[list[SplineKnots] | None, about("The knots that names do not show.", max_length=limits.TERMS)] = (
        None
    )
    scalings: Annotated[list[Scaling] | None, about("The numbers behind scale().", max_length=limits.TERMS)] = None
    spreads: Annotated[list[Spread] | None, about("Reference SDs and ranges.", max_length=_ROWS)] = None
    covariates: Annotated[
        list[RText] | None,
        about(
            "For jmpost, the names of the event model's columns, in order.",
            max_length=limits.COEFFICIENTS,
        ),
    ] = None
    method: Annotated[
        Text | None,
        about("For jm, the fit's method. For jmpost, its longitudinal model, such as LongitudinalSteinFojo."),
    ] = None
    deriv_form: Annotated[
        Annotated[str, OneOf(("slope", "acceleration", "area", "average"))] | None,
        about("For jm, the feature that derivForm defined."),
    ] = None

    def build(self) -> facts.Facts:
        responses, spreads = [], []
        for index, submodel in enumerate(self.responses or ()):
            with within(f"responses[{index}]"):
                responses.append(submodel.build(self.source))
        for index, spread in enumerate(self.spreads or ()):
            with within(f"spreads[{index}]"):
                spreads.append(spread.build())
        _once("responses", ((each.written, each) for each in responses))
        factors = _once("factors", ((row.variable, row.levels) for row in self.factors or ()))
        bases = (
            (_parsed(row.call, f"bases[{index}].call"), (row.knots, row.boundary or []))
            for index, row in enumerate(self.bases or ())
        )
        scalings = (
            (_parsed(row.call, f"scalings[{index}].call"), Standardize(row.center, row.scale))
            for index, row in enumerate(self.scalings or ())
        )
        return facts.Facts(
            _once("units", ((row.marker, row.unit) for row in self.units or ())),
            self.time_unit,
            self.time_variable,
            self.cause_variable,
            self.causes or factors.get(self.cause_variable or ""),
            responses,
            None if self.factors is None else factors,
            _once("bases", bases),
            _once("scalings", scalings),
            spreads,
            self.covariates,
            self.method,
            self.deriv_form,
        )


def _parsed(text: str, path: str) -> Node:
    with within(path):
        return parse(text)


def _once(field: str, rows: Iterable[tuple[_Key, _Value]]) -> dict[_Key, _Value]:
    found: dict[_Key, _Value] = {}
    for index, (key, value) in enumerate(rows):
        if found.setdefault(key, value) != value:
            raise Refusal("invalid_request", "An earlier row says otherwise about the same thing.", f"{field}[{index}]")
    return found


def term_fields(term: core.Term) -> dict[str, Any]:
    """The term as a request would state it."""
    steps = [{name: getattr(step, name) for name in KINDS[step.kind].model_fields} for step in term.transform]
    copied = ("marker", "unit", "name", "time_unit", "window", "times", "cause", "reference_sd")
    return {
        **{name: getattr(term, name) for name in copied},
        "modeled_as": term.scale.name,
        "modeled_shift": term.shift,
        "feature": term.feature.name,
        "lag": term.lag or None,
        "transform": steps,
        "basis": term.basis and basis_fields(term.basis),
        "over_time": term.over_time and basis_fields(term.over_time),
        "range": term.range and {"lower": term.range[0], "upper": term.range[1]},
    }


class ImportedRow(TypedDict):
    """How one coefficient was read."""

    column: Annotated[str | None, about("The fitter's name for it; null if the fit holds it at 0.")]
    name: Annotated[str, about("The coefficient's name.")]
    cause: Annotated[str | None, about("The competing event whose hazard has it; null if every hazard has.")]
    formula: Annotated[str, about("What the coefficient multiplies.")]
    unit: Annotated[str, about("The coefficient's unit: it is a log hazard ratio per this.")]


class PassedOverRow(TypedDict):
    """A column that no hazard ratio depends on."""

    column: Annotated[str, about("Its name.")]
    reason: Annotated[str, about("What it is.")]


class ImportResponse(TypedDict):
    """Terms that can be posted to any operation, beside the fit's coefficients."""

    terms: Annotated[list[Term], about("The terms, in the order of the columns, without priors.")]
    columns: Annotated[
        list[str | None],
        about(
            "The fitter's name of each coefficient, in the coefficients' order; null for one that the fit holds at 0."
        ),
    ]
    causes: Annotated[list[str] | None, about("The competing events, if there are any.")]
    imported: Annotated[list[ImportedRow], about("How each coefficient was read.")]
    passed_over: Annotated[list[PassedOverRow], about("The columns that are not coefficients of the hazard.")]
    findings: Findings
