"""POST /v1/export."""

from typing import Annotated

from typing_extensions import TypedDict

from jmprior.schemas.answers import Coefficients, Findings
from jmprior.schemas.base import OneOf, TimeUnit, about
from jmprior.schemas.terms import Specification

TARGET_NAMES = ("jmbayes2", "rstanarm", "inlajoint", "jmpost", "stan", "jags", "nimble", "pymc")


class ExportRequest(Specification):
    """Terms, their priors, and the software that is to fit them."""

    target: Annotated[str, OneOf(TARGET_NAMES), about("The fitting package or modeling language.")]
    time_unit: Annotated[
        TimeUnit | None, about("The unit of time in the data. Defaults to the terms'; required if they differ.")
    ] = None


class ExportedRow(TypedDict):
    """Where one term's coefficient is in the fitted model."""

    name: Annotated[str, about("The term's name.")]
    parameter: Annotated[str, about("What the code calls the coefficient, or the package's term that it multiplies.")]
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
