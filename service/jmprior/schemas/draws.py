"""POST /v1/draws."""

from collections.abc import Sequence
from typing import Annotated

from typing_extensions import TypedDict

from jmprior.schemas import limits
from jmprior.schemas.answers import LOG_RATIO, Cause, ContrastLabel, Explained
from jmprior.schemas.base import NOT_BOOLEAN, about
from jmprior.schemas.contrasts import ContrastTable
from jmprior.schemas.terms import TermsRequest

Draw = Annotated[int, about("The draw's number, from 1.", "count")]


class DrawsRequest(TermsRequest):
    """Terms, and how many draws to make of them."""

    n: Annotated[int, about("How many draws.", "count", ge=1, le=limits.ROWS_OUT), NOT_BOOLEAN]
    seed: Annotated[int, about("The same seed gives the same draws.", "none", ge=0, le=2**53), NOT_BOOLEAN]
    contrasts: Annotated[ContrastTable | None, about("Contrasts whose log hazard ratios are wanted too.")] = None


class CoefficientDrawRow(TypedDict):
    """One coefficient in one draw."""

    draw: Draw
    name: Annotated[str, about("The term's name.")]
    coefficient: Annotated[float | None, about("The value.", "the coefficient's")]


class ContrastDrawRow(TypedDict):
    """One contrast, under the coefficients of the same draw."""

    draw: Draw
    label: ContrastLabel
    cause: Cause
    log_hazard_ratio: Annotated[float | None, about("The value.", LOG_RATIO)]


class DrawsResponse(Explained):
    """Draws from the prior, for a trial simulator."""

    coefficient_draws: Annotated[Sequence[CoefficientDrawRow], about("A row per draw and term, terms varying fastest.")]
    contrast_draws: Annotated[
        Sequence[ContrastDrawRow], about("A row per draw and contrast, contrasts varying fastest.")
    ]
