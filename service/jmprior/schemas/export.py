"""POST /v1/export."""

from typing import Annotated

from typing_extensions import TypedDict

from jmprior.schemas import limits
from jmprior.schemas.answers import Coefficients, Findings
from jmprior.schemas.base import OneOf, Text, TimeUnit, about
from jmprior.schemas.terms import TermsRequest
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


class ExportResponse(TypedDict):
    """Code that states the association structure and its prior."""

    target: Annotated[str, about("The fitting package or modeling language.")]
    language: Annotated[str, about("The code's language: r, stan, jags or python.")]
    code: Annotated[str, about("The code. Its comments say what it expects of the rest of the model.")]
    coefficients: Coefficients
    exported: Annotated[list[ExportedRow], about("A row per fitted coefficient, in the order of the code.")]
    findings: Findings
