"""POST /v1/export."""

from typing import Annotated, NotRequired

from pydantic import Field
from typing_extensions import TypedDict

from jmprior.schemas import limits
from jmprior.schemas.answers import Coefficients, Findings
from jmprior.schemas.base import OneOf, Text, TimeUnit, about
from jmprior.schemas.compare import Alternative
from jmprior.schemas.contrasts import ContrastRow
from jmprior.schemas.hazard_ratios import SomeContrasts
from jmprior.schemas.joint_priors import JointPriorSchema
from jmprior.schemas.terms import Term, TermsRequest
from jmprior.schemas.wire import Wire

TARGET_NAMES = ("jmbayes2", "rstanarm", "inlajoint", "jmpost", "stan", "jags", "nimble", "pymc")
# Each family of a GLMM, with its link.
GLMM_LINKS = {"poisson": "log", "negative_binomial": "log", "gamma": "log", "binomial": "logit", "beta": "logit"}


class Glmm(Wire):
    """A marker whose modeled_as is the link of a generalized linear mixed model, not a transform of its response."""

    marker: Annotated[Text, about("The marker.")]
    family: Annotated[
        str, OneOf(GLMM_LINKS), about("The response's family. binomial and beta have a logit link, the others a log.")
    ]


class DataSettings(Wire):
    """What generated code must know about the data."""

    time_unit: Annotated[
        TimeUnit | None, about("The unit of time in the data. Defaults to the terms'; required if they differ.")
    ] = None
    glmms: Annotated[
        list[Glmm] | None,
        about("The markers that a GLMM fits. Any other is normal on its modeled scale.", max_length=limits.TERMS),
    ] = None


class ExportRequest(DataSettings, TermsRequest):
    """Terms, their priors, and the software that is to fit them."""

    target: Annotated[str, OneOf(TARGET_NAMES), about("The fitting package or modeling language.")]
    cover: Annotated[
        bool, about("Where the package cannot take a prior, fit a covering one, and reweight the draws to the stated.")
    ] = False
    contrasts: Annotated[
        Annotated[SomeContrasts, Field(max_length=limits.EXPORTED_CONTRASTS)] | None,
        about("With cover: those to report. Defaults to a unit rise or a doubling of each quantity."),
    ] = None


class ExportedRow(TypedDict):
    """Where one term's coefficient is in the fitted model."""

    name: Annotated[str, about("The term's name.")]
    parameter: Annotated[str, about("The name under which the fitted model reports the coefficient.")]
    formula: Annotated[str, about("What the fitted coefficient multiplies.")]
    unit: Annotated[str, about("The fitted coefficient's unit: it is a log hazard ratio per this.")]
    factor: Annotated[
        float | None,
        about("The fitted coefficient over the term's; null where coefficients mix.", "the ratio of their units"),
    ]


class CoverRow(TypedDict):
    """One coefficient that is fitted under a cover."""

    name: Annotated[str, about("The coefficient's name.")]
    prior: Annotated[str, about("Its stated prior.")]
    cover: Annotated[str, about("The prior that the code fits in its place.")]
    largest_ratio: Annotated[
        float | None,
        about("A bound on the stated density over the cover's; under a joint cover, that of all its members.", "none"),
    ]
    bounded: Annotated[bool, about("Whether that bound holds everywhere, and not only from lower to upper.")]
    lower: Annotated[float, about("Where the range that the cover was chosen for starts.", "the coefficient's")]
    upper: Annotated[float, about("Where it ends.", "the coefficient's")]


class PendingFit(TypedDict):
    """Add draws to this, as the package reports them."""

    columns: Annotated[list[str], about("The package's names for the coefficients.")]
    matrix: Annotated[
        list[list[float]] | None,
        about("The terms' coefficients are this times those; null if they are equal.", "the ratio of their units"),
    ]


_FittedTerms = Annotated[list[Term], about("With cover: the terms, with the priors that the code fits.")]
_FittedJoint = Annotated[JointPriorSchema | None, about("With cover: that of those terms that have none.")]
_Causes = Annotated[list[str] | None, about("With cover: the competing events, if there are any.")]


class PendingUpdate(TypedDict):
    """A request to update that lacks only fitted.draws."""

    name: Annotated[str, about("The name of the draws as they were fitted: cover.")]
    terms: _FittedTerms
    joint_prior: _FittedJoint
    causes: _Causes
    alternatives: Annotated[list[Alternative], about("The stated prior, under the name stated.")]
    contrasts: Annotated[list[ContrastRow], about("The contrasts.")]
    fitted: Annotated[PendingFit, about("How to read the draws.")]


class ExportResponse(TypedDict):
    """Code that states the association structure and its prior."""

    target: Annotated[str, about("The fitting package or modeling language.")]
    language: Annotated[str, about("The code's language: r, stan, jags or python.")]
    code: Annotated[str, about("The code. Its comments say what it expects of the rest of the model.")]
    coefficients: Coefficients
    exported: Annotated[list[ExportedRow], about("A row per fitted coefficient, in the order of the code.")]
    covers: Annotated[list[CoverRow], about("A row per coefficient that is not fitted under its stated prior.")]
    terms: NotRequired[_FittedTerms]
    joint_prior: NotRequired[_FittedJoint]
    causes: NotRequired[_Causes]
    update: NotRequired[Annotated[PendingUpdate, about("Where a prior is covered: the request that reweights.")]]
    findings: Findings
