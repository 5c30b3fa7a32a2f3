"""POST /v1/elicit."""

from typing import Annotated

import numpy as np
from typing_extensions import TypedDict

from jmprior.analyses.elicitation.smoothness import SmoothTerm
from jmprior.analyses.elicitation.solver import Elicited, elicit
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model
from jmprior.schemas import limits
from jmprior.schemas.answers import PROBABILITY, RATIO, Cause, ContrastLabel
from jmprior.schemas.base import about
from jmprior.schemas.beliefs import BeliefRow, Smoothness, Stance, Study
from jmprior.schemas.contrasts import ContrastTable
from jmprior.schemas.priors import NormalPrior
from jmprior.schemas.rescale import CompleteTerms
from jmprior.schemas.terms import TermsRequest, build_priors, joint_draft

_TABLES = ("beliefs", "stances", "studies", "smoothness")
_SOME = {"max_length": limits.BELIEFS, "default_factory": list, "fail_fast": True}


class Statements(TermsRequest):
    """Terms whose priors may have parameters left out, and what is believed."""

    beliefs: Annotated[list[BeliefRow], about("Intervals, tail probabilities and quantiles.", None, **_SOME)]
    stances: Annotated[list[Stance], about("Skeptical or enthusiastic views of a design effect.", None, **_SOME)]
    studies: Annotated[list[Study], about("Earlier results.", None, **_SOME)]
    smoothness: Annotated[list[Smoothness], about("A trend and a departure for terms with a basis.", None, **_SOME)]

    @property
    def has_statements(self) -> bool:
        return any(getattr(self, table) for table in _TABLES)

    def elicit(self, model: Model, contrasts: Contrasts | None) -> Elicited:
        def contrast_of(row: BeliefRow | Stance | Study) -> int:
            if contrasts is None:
                raise Refusal("invalid_request", "A hazard ratio means nothing without its contrast. Give contrasts.")
            contrast = contrasts.find(row.label, row.cause)
            if not contrasts.differences[contrast].any():
                message = f"{contrasts.title(contrast)!r} changes no term, so its hazard ratio is 1 under any prior."
                raise Refusal("zero_contrast", message)
            return contrast

        beliefs, studies = [], []
        for field in ("beliefs", "stances"):
            for place, row in enumerate(getattr(self, field)):
                with within(path := f"{field}[{place}]"):
                    beliefs += row.build(contrast_of(row), path)
        for place, study in enumerate(self.studies):
            with within(path := f"studies[{place}]"):
                if (
                    getattr(study, misplaced := "term" if study.hazard_ratio else "cause" if study.cause else "label")
                    is not None
                ):
                    message = "A hazard_ratio goes with a label and a cause; an estimate or draws go with a term."
                    raise Refusal("invalid_request", message, misplaced)
                if study.hazard_ratio:
                    contrast = contrast_of(study)
                    column = int(np.abs(contrasts.differences[contrast]).argmax())  # type: ignore[union-attr]
                else:
                    with within("term"):
                        column = model.column_named(study.term)
                    contrast = len(contrasts.labels if contrasts else ()) + column
                with within("vague"):
                    vague = study.vague.build(model, model.columns[column].owner) if study.vague else None
                studies.append(study.build(contrast, path, vague))
        smooth: list[SmoothTerm] = []
        for place, stated in enumerate(self.smoothness):
            with within(path := f"smoothness[{place}]"):
                with within("term"):
                    index = model.named(stated.term)
                    if self.terms[index].prior or any(each.term == index for each in smooth):
                        raise Refusal("invalid_request", "This term has a prior already. Leave one of the two out.")
                smooth.append(stated.build(index, path))
        default = None if self.joint_prior else NormalPrior()
        priors = build_priors(model, [term.prior or default for term in self.terms])
        joint = joint_draft(model, priors, self.joint_prior)
        try:
            return elicit(model, priors, joint, contrasts, beliefs, studies, smooth)
        except Refusal as refusal:
            if refusal.path == "beliefs":  # The fault lies in the statements as a whole, whichever table holds them.
                refusal.path = next((table for table in _TABLES if getattr(self, table)), "beliefs")
            raise


class ElicitRequest(Statements):
    """Terms whose priors have parameters left out, and what is believed. A term with no prior gets a normal one."""

    contrasts: Annotated[ContrastTable | None, about("The contrasts that the statements are about.")] = None


class FitRow(TypedDict):
    """One quantile of one statement, asked beside achieved. An interval has two rows."""

    path: Annotated[str, about("The statement, such as beliefs[0].")]
    label: ContrastLabel
    cause: Cause
    hazard_ratio: Annotated[float | None, about("The quantile that was asked for.", RATIO)]
    achieved_hazard_ratio: Annotated[float | None, about("The prior's quantile at p_below.", RATIO)]
    p_below: Annotated[float, about("The probability that was asked for.", PROBABILITY)]
    achieved_p_below: Annotated[float, about("The prior's probability at or below hazard_ratio.", PROBABILITY)]


class ElicitResponse(CompleteTerms):
    """Complete terms, and how well they meet the beliefs."""

    fit: Annotated[list[FitRow], about("Each belief, before any vague component is mixed in.")]
