"""POST /v1/synthesize."""

import math
from collections.abc import Sequence
from typing import Annotated, Literal

from typing_extensions import TypedDict

from jmprior.analyses.synthesis import predictive
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model
from jmprior.core.wording import counted
from jmprior.schemas import limits
from jmprior.schemas.answers import PROBABILITY, ContrastLabel
from jmprior.schemas.base import Level, Probability, about
from jmprior.schemas.beliefs import About, Digits, StudyResult, WhichCause, contrast_named
from jmprior.schemas.contrasts import ContrastTable
from jmprior.schemas.priors import AnyPrior, PriorSchema
from jmprior.schemas.rescale import CompleteTerms
from jmprior.schemas.terms import TermsRequest, build_priors
from jmprior.schemas.wire import Wire

_COEFFICIENT = "the coefficient's"
_OF_THE_MEAN = (
    "The term's prior is that of the studies' mean: give a normal one without bounds, or none for a flat one."
)


class Heterogeneity(Wire):
    """How much the studies' true effects may differ. It has no default, as it depends on the contrast's size."""

    label: About = None
    cause: WhichCause = None
    prior: Annotated[
        PriorSchema, about("A positive prior, or a fixed value, for the SD between studies of its log hazard ratio.")
    ]

    def build(self, model: Model, contrasts: Contrasts) -> predictive.Heterogeneity:
        contrast = contrast_named(contrasts, self.label, self.cause)
        with within("prior"):
            prior = self.prior.build_whole(model, 0)
            if any(part.ratio_for for part in prior.parts()):
                message = "This prior is on an SD, not on a hazard ratio. Name its contrast in heterogeneity.label."
                raise Refusal("invalid_request", message, "hazard_ratio_for")
            if prior.distribution().support[0] < 0:
                message = "An SD cannot be negative. Use a family such as half_normal, or set lower to 0."
                raise Refusal("invalid_request", message)
        return predictive.Heterogeneity(prior, contrasts.title(contrast), contrasts.differences.item(contrast, 0))


class SynthesizeRequest(TermsRequest):
    """One term, and earlier studies of its coefficient. A normal prior on the term is that of the studies' mean."""

    studies: Annotated[
        list[StudyResult],
        about("The earlier results, each in its own terms.", min_length=1, max_length=limits.STUDIES, fail_fast=True),
    ]
    heterogeneity: Annotated[Heterogeneity, about("The prior on how much the studies differ.")]
    level: Annotated[
        Level, about("The level of the answer's intervals.", PROBABILITY, le=limits.HIGHEST_POOLED_LEVEL)
    ] = 0.95
    robust_weight: Annotated[
        Probability | None, about("The weight of a vague component to mix in, as the last.", PROBABILITY)
    ] = None
    vague: Annotated[
        PriorSchema | None, about("That component. By default a normal at 0, ten times as wide as the rest.")
    ] = None
    digits: Digits = None
    contrasts: Annotated[
        ContrastTable, about("The contrasts that the studies and the heterogeneity are about.", min_length=1)
    ]

    def analyze(self, model: Model, contrasts: Contrasts) -> predictive.Synthesis:
        if len(model.columns) > 1:
            message = (
                f"Studies are pooled for one term with one coefficient, and this has "
                f"{counted(len(model.columns), 'coefficient')}. Pooling several needs their covariance in each study. "
                "Send the one term alone."
            )
            raise Refusal("invalid_request", message, "terms")
        with within("heterogeneity"):
            heterogeneity = self.heterogeneity.build(model, contrasts)
        studies = build_studies(model, contrasts, self.studies)
        if self.joint_prior:
            raise Refusal("invalid_request", _OF_THE_MEAN, "joint_prior")
        mean = mean_prior(model, self.terms[0].prior)
        output = build_output(model, self.robust_weight, self.vague, self.digits)
        return predictive.synthesize(model, studies, heterogeneity, mean, self.level, output)


def build_studies(model: Model, contrasts: Contrasts, stated: Sequence[StudyResult]) -> list[predictive.ConvertedStudy]:
    studies, names = [], set()
    for place, study in enumerate(stated):
        with within(f"studies[{place}]"), study.named():
            if study.name and study.name in names:
                message = "Another study has this name. Each is counted as independent, so list each once."
                raise Refusal("invalid_request", message, "name")
            names.add(study.name)
            read = study.read(model, contrasts)
        difference = 1.0 if read.contrast is None else contrasts.differences.item(read.contrast, 0)
        estimate, se = read.center / difference, read.se / abs(difference)
        name = study.name or f"Study {place + 1}"
        studies.append(predictive.ConvertedStudy(name, estimate, se, study.discount or 1.0, read.conversions))
    return studies


def build_output(
    model: Model, robust_weight: float | None, stated_vague: AnyPrior | None, digits: int | None
) -> predictive.Output:
    if stated_vague and not robust_weight:
        raise Refusal("invalid_request", "A vague component needs a robust_weight.", "robust_weight")
    with within("vague"):
        vague = stated_vague.build_whole(model, 0) if stated_vague else None
    taken = len(list(vague.parts())) if vague else bool(robust_weight)
    if taken > limits.MIXTURE_COMPONENTS // 2:
        message = f"The limit is {limits.MIXTURE_COMPONENTS // 2 - 1} components, to leave room for the studies'."
        raise Refusal("limit_exceeded", message, "vague.components")
    return predictive.Output(limits.MIXTURE_COMPONENTS - taken, robust_weight, vague, digits)


def mean_prior(model: Model, stated: AnyPrior | None) -> tuple[float, float] | None:
    """The mean and SD of the one term's normal prior."""
    (prior,) = build_priors(model, [stated])
    if prior is None or (prior.family.name == "normal" and not (prior.values or prior.truncated or prior.ratio_for)):
        return None
    normal = Specification.of(model, [prior]).prior.elliptical([0])
    if normal is None or normal.df < math.inf or not normal.root.any():
        raise Refusal("invalid_request", _OF_THE_MEAN, "terms[0].prior")
    return normal.location.item(), normal.root.item()


class PooledRow(TypedDict):
    """The exact posterior of one quantity, before any vague part is mixed in."""

    quantity: Annotated[
        Literal["new_study", "mean", "heterogeneity"],
        about("The coefficient in a new study, its mean over studies, or its SD between them."),
    ]
    level: Annotated[float, about("The central interval's level.", PROBABILITY)]
    lower: Annotated[float, about("The interval's lower end.", _COEFFICIENT)]
    median: Annotated[float, about("The median.", _COEFFICIENT)]
    upper: Annotated[float, about("The interval's upper end.", _COEFFICIENT)]


class StudyRow(TypedDict):
    """One study as it was converted, and as the others shrink it."""

    name: Annotated[str, about("The study's name, or its number.")]
    estimate: Annotated[float, about("Its estimate.", _COEFFICIENT)]
    se: Annotated[float, about("Its standard error, before any discount.", _COEFFICIENT)]
    lower: Annotated[float, about("The lower end of its own interval, at the request's level.", _COEFFICIENT)]
    upper: Annotated[float, about("The upper end.", _COEFFICIENT)]
    discount: Annotated[float, about("The share of its information that was kept.", "none")]
    weight: Annotated[float, about("Its share in the mean, averaged over the heterogeneity.", "none")]
    shrunk_lower: Annotated[float, about("The lower end for its coefficient, given all studies.", _COEFFICIENT)]
    shrunk_median: Annotated[float, about("The median.", _COEFFICIENT)]
    shrunk_upper: Annotated[float, about("The upper end.", _COEFFICIENT)]


class SpreadRow(TypedDict):
    """One quantile of the SD between studies, and the range of hazard ratios that it gives the studies."""

    label: ContrastLabel
    source: Annotated[Literal["prior", "posterior"], about("Before or after the studies are seen.")]
    p_below: Annotated[float, about("Which quantile of the SD this is.", PROBABILITY)]
    sd: Annotated[float | None, about("The SD between studies.", "log hazard ratio")]
    lower: Annotated[
        float | None,
        about("The lower end of the studies' central range, at the request's level.", "× the typical ratio"),
    ]
    upper: Annotated[float | None, about("The upper end.", "× the typical ratio")]
    fold_range: Annotated[float | None, about("upper over lower.", "none")]


class SynthesizeResponse(CompleteTerms):
    """The prior for a new study, and what it was made from."""

    pooled: Annotated[list[PooledRow], about("A new study, the mean and the heterogeneity.")]
    studies: Annotated[list[StudyRow], about("Each study, in the request's order.")]
    heterogeneity: Annotated[list[SpreadRow], about("What the SD between studies means in hazard ratios.")]
    mixture_error: Annotated[
        float,
        about(
            "The largest gap between the distribution functions of the returned normals, without any vague part, and "
            "of the exact prior. At most 1e-4, unless digits rounded them.",
            PROBABILITY,
        ),
    ]
