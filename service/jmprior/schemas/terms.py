"""Terms, and the specification that every operation takes: terms with their priors."""

import math
from collections.abc import Sequence
from operator import methodcaller
from typing import Annotated, Any

from pydantic import ValidationError

from jmprior.analyses.elicitation.joint import JointDraft
from jmprior.core.coefficients.priors import Prior
from jmprior.core.coefficients.specification import Specification, columns_without_prior
from jmprior.core.errors import Refusal, each_within, within
from jmprior.core.terms import term as core
from jmprior.core.terms.bases import Basis
from jmprior.core.terms.model import Model
from jmprior.core.units import substance_of
from jmprior.schemas import limits
from jmprior.schemas.base import (
    FeatureName,
    Label,
    NonNegative,
    Number,
    Positive,
    ScaleName,
    Text,
    TimeUnit,
    Unbounded,
    about,
)
from jmprior.schemas.bases import BasisSchema, OverTimeSchema
from jmprior.schemas.joint_priors import AnyJointPrior, JointPriorSchema, joint_fields
from jmprior.schemas.priors import AnyPrior, PriorSchema, prior_fields
from jmprior.schemas.transforms import TransformStep
from jmprior.schemas.wire import Wire

LEVEL_UNIT = "the marker's for a value or an average; else the feature's, on the modeled scale"


class Range(Wire):
    """Where the feature plausibly lies while subjects are at risk. A side that is left out is open."""

    lower: Annotated[Unbounded | None, about("The lowest plausible level.", LEVEL_UNIT)] = None
    upper: Annotated[Unbounded | None, about("The highest plausible level.", LEVEL_UNIT)] = None

    def build(self) -> tuple[float, float]:
        lower, upper = -math.inf if self.lower is None else self.lower, math.inf if self.upper is None else self.upper
        if not lower < upper:
            raise Refusal(
                "invalid_request",
                "lower must be less than upper.",
                "range.upper" if self.lower is None else "range.lower",
            )
        return lower if lower > -limits.MAGNITUDE else -math.inf, upper if upper < limits.MAGNITUDE else math.inf


class Term(Wire):
    """One summand of the log hazard: coefficient × transform(feature(modeled_as(marker)))."""

    marker: Annotated[Text, about("The latent marker, or the covariate.")]
    unit: Annotated[Text | None, about("The marker's natural unit. Required, except for a covariate.")] = None
    name: Annotated[Text | None, about("A unique name. Generated if left out.")] = None
    analyte: Annotated[Text | None, about("Allows conversion between mass and moles. Defaults to the marker.")] = None
    molar_mass: Annotated[Positive | None, about("Allows that conversion for any analyte.", "g/mol")] = None
    modeled_as: Annotated[ScaleName, about("The scale of the longitudinal model.")] = "identity"
    modeled_shift: Annotated[Number, about("Added before modeled_as, as in log(PSA + 1).", "the marker's")] = 0.0
    feature: Annotated[FeatureName, about("What the hazard reads from the latent trajectory.")] = "value"
    time_unit: Annotated[
        TimeUnit | None, about("Required where the feature, a lag, a window or over_time involves time.")
    ] = None
    lag: Annotated[NonNegative | None, about("The feature is read this long before.", "time_unit")] = None
    window: Annotated[
        Positive | None, about("How far area, average, change and rate look back; to time 0 if left out.", "time_unit")
    ] = None
    transform: Annotated[
        list[TransformStep],
        about("Steps applied to the feature, in order.", max_length=limits.TRANSFORM_STEPS, default_factory=list),
    ]
    times: Annotated[Text | None, about("The name of a term whose transformed feature multiplies this one.")] = None
    basis: Annotated[
        BasisSchema | None, about("Expands the transformed feature into columns, each with a coefficient.")
    ] = None
    over_time: Annotated[
        OverTimeSchema | None,
        about("Multiplies the term by functions of follow-up time. A constant part is a term of its own."),
    ] = None
    cause: Annotated[
        Label | None, about("The competing event whose hazard has this term. Left out, every cause's has.")
    ] = None
    reference_sd: Annotated[
        Positive | None, about("The SD of the feature, before transform.", "the feature's, on the modeled scale")
    ] = None
    range: Annotated[Range | None, about("Where the feature plausibly lies while subjects are at risk.")] = None
    prior: Annotated[
        PriorSchema | None, about("The prior on each of its coefficients. Without one, joint_prior applies.")
    ] = None

    def build(self) -> core.Term:
        steps = each_within("transform[{}]", methodcaller("build"), self.transform) if self.transform else ()
        if self.unit and self.unit.lower() in ("sd", "modeled"):
            message = "unit is the marker's natural unit, such as mg/dL. For a scaled marker add a standardize step."
            raise Refusal("ambiguous_unit", message, "unit")
        return core.Term(
            self.marker,
            self.unit,
            substance_of(self.marker, self.analyte, self.molar_mass),
            core.FEATURES[self.feature],
            core.SCALES[self.modeled_as],
            self.modeled_shift,
            self.time_unit,
            self.lag or 0.0,
            self.window,
            tuple(steps),
            self.times,
            self.reference_sd,
            self.range.build() if self.range else None,
            self.name,
            _basis(self.basis, "basis") if self.basis else None,
            _basis(self.over_time, "over_time") if self.over_time else None,
            self.cause,
        ).with_time_out_of_unit()


def _basis(stated: BasisSchema, field: str) -> Basis:
    with within(field):
        return stated.build()


Terms = Annotated[list[Term], about("The terms of the log hazard.", min_length=1, max_length=limits.TERMS)]


def with_substances_of(terms: Sequence[Term], others: Sequence[Term]) -> list[Term]:
    """Two descriptions of one marker share its analyte, whichever of them names it."""
    named = {other.marker.casefold(): other for other in reversed(others) if other.analyte or other.molar_mass}
    pairs = ((term, named.get(term.marker.casefold(), term)) for term in terms)
    return [
        term.model_copy(
            update={"analyte": term.analyte or other.analyte, "molar_mass": term.molar_mass or other.molar_mass}
        )
        for term, other in pairs
    ]


def build_model(terms: Sequence[Term], causes: Sequence[str] = (), path: str = "terms") -> Model:
    return Model(each_within(path + "[{}]", Term.build, terms), path, causes)


def build_priors(model: Model, priors: Sequence[AnyPrior | None], path: str = "terms[{}].prior") -> list[Prior | None]:
    def build(term: int) -> Prior | None:
        return prior.build(model, term) if (prior := priors[term]) else None

    return each_within(path, build, range(len(priors)))


def joint_draft(model: Model, priors: Sequence[Prior | None], joint: AnyJointPrior | None) -> JointDraft | None:
    if joint is None:
        return None
    with within("joint_prior"):
        if not (size := len(columns_without_prior(model, priors))):
            raise Refusal("invalid_request", "Every term has its own prior, so this would apply to none.")
        return joint.draft(size)


def build_specification(
    model: Model,
    priors: Sequence[AnyPrior | None],
    joint: AnyJointPrior | None,
    path: str = "terms[{}].prior",
    partial: bool = False,
) -> Specification:
    return with_joint_prior(model, build_priors(model, priors, path), joint, path, partial)


def with_joint_prior(
    model: Model,
    priors: Sequence[Prior | None],
    joint: AnyJointPrior | None,
    path: str = "terms[{}].prior",
    partial: bool = False,
) -> Specification:
    """For terms whose own priors are built already."""
    draft = joint_draft(model, priors, joint) if joint else None
    if joint and joint.missing:
        message = f"A {joint.family} prior needs {' and '.join(joint.missing)}."
        raise Refusal("invalid_request", message, f"joint_prior.{joint.missing[0]}")
    return Specification.of(model, priors, draft and draft.completed(), path, partial)


class TermsRequest(Wire):
    """Terms and their priors."""

    terms: Terms
    joint_prior: Annotated[JointPriorSchema | None, about("The prior of the terms that have none, in their order.")] = (
        None
    )

    causes: Annotated[
        list[Label] | None,
        about("The competing events, where the terms do not name them all.", max_length=limits.CAUSES),
    ] = None

    def model(self) -> Model:
        return build_model(self.terms, self.causes or ())

    def build(self, model: Model | None = None) -> Specification:
        return build_specification(model or self.model(), [term.prior for term in self.terms], self.joint_prior)


def as_request(
    terms: Sequence[Term], specification: Specification, joint: AnyJointPrior | None = None, path: str = "terms"
) -> TermsRequest:
    """These terms with the specification's priors, SDs, ranges and steps, held to the limits of a request.

    `joint` is the joint prior as it was stated, if the specification's completes it.
    """
    rows = []
    for stated, term, prior in zip(terms, specification.model.terms, specification.priors, strict=True):
        row: dict[str, Any] = stated.model_dump()
        row |= {"prior": prior and prior_fields(prior), "reference_sd": term.reference_sd}
        for field, basis in (("basis", term.basis), ("over_time", term.over_time)):
            if basis and basis.stepped:
                row[field] |= {"knots": list(basis.knots)}
        rows.append(
            row | {"range": row["range"] or (term.range and dict(zip(("lower", "upper"), term.range, strict=True)))}
        )
    body = {"terms": rows, "joint_prior": specification.joint and joint_fields(specification.joint, joint)}
    try:
        return TermsRequest.model_validate(body | {"causes": specification.model.causes or None})
    except ValidationError as error:
        place = error.errors()[0]["loc"][:2]
        message = "The resulting prior would have a number beyond 1e±100, or another limit. Use other units."
        raise Refusal("limit_exceeded", message, f"{path}[{place[1]}]" if place[0] == "terms" else path) from None
