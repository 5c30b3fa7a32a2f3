"""POST /v1/elicit."""

from typing import Annotated

from typing_extensions import TypedDict

from jmprior.schemas import limits
from jmprior.schemas.answers import PROBABILITY, RATIO, ContrastLabel, Conversions, Findings, Interpretation
from jmprior.schemas.base import about
from jmprior.schemas.beliefs import BeliefRow, Stance, Study
from jmprior.schemas.contrasts import ContrastTable
from jmprior.schemas.rescale import CompleteTerms
from jmprior.schemas.terms import Specification

_SOME = {"max_length": limits.BELIEFS, "default_factory": list, "fail_fast": True}


class ElicitRequest(Specification):
    """Terms whose priors have parameters left out, and what is believed. A term with no prior gets a normal one."""

    contrasts: Annotated[ContrastTable | None, about("The contrasts that the statements are about.")] = None
    beliefs: Annotated[list[BeliefRow], about("Intervals, tail probabilities and quantiles.", None, **_SOME)]
    stances: Annotated[list[Stance], about("Skeptical or enthusiastic views of a design effect.", None, **_SOME)]
    studies: Annotated[list[Study], about("Earlier results.", None, **_SOME)]


class FitRow(TypedDict):
    """One quantile of one statement, asked beside achieved. An interval has two rows."""

    path: Annotated[str, about("The statement, such as beliefs[0].")]
    label: ContrastLabel
    hazard_ratio: Annotated[float | None, about("The quantile that was asked for.", RATIO)]
    achieved_hazard_ratio: Annotated[float | None, about("The prior's quantile at p_below.", RATIO)]
    p_below: Annotated[float, about("The probability that was asked for.", PROBABILITY)]
    achieved_p_below: Annotated[float, about("The prior's probability at or below hazard_ratio.", PROBABILITY)]


class ElicitResponse(CompleteTerms):
    """Complete terms, and how well they meet the beliefs."""

    fit: Annotated[list[FitRow], about("Each belief, before any vague component is mixed in.")]
    conversions: Conversions
    findings: Findings
    interpretation: Interpretation
