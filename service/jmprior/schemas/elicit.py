"""POST /v1/elicit."""

import math
from collections.abc import Collection
from typing import Annotated, Self

from pydantic import model_validator
from typing_extensions import TypedDict

from jmprior.analyses.elicitation import studies as core
from jmprior.analyses.elicitation.beliefs import Belief, infeasible
from jmprior.analyses.elicitation.chips import Bin, chip_beliefs
from jmprior.analyses.elicitation.experts import pool, speaking_of
from jmprior.analyses.elicitation.smoothness import SmoothTerm
from jmprior.analyses.elicitation.solver import Elicited, Question, elicit
from jmprior.analyses.elicitation.topics import Expert
from jmprior.core.coefficients.priors import Prior
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.distributions.families import FAMILIES
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model
from jmprior.core.wording import suggestion
from jmprior.schemas import limits
from jmprior.schemas.answers import PROBABILITY, RATIO, Cause, ContrastLabel
from jmprior.schemas.base import about
from jmprior.schemas.beliefs import BeliefRow, ChipRow, Digits, ExpertWeight, Smoothness, Stance, Study, contrast_named
from jmprior.schemas.contrasts import ContrastTable
from jmprior.schemas.rescale import CompleteTerms
from jmprior.schemas.terms import TermsRequest, build_priors, joint_draft
from jmprior.schemas.wire import refuse

_TABLES = ("beliefs", "stances", "chips", "studies", "smoothness")
_SOME = {"max_length": limits.BELIEFS, "default_factory": list, "fail_fast": True}
_MANY = _SOME | {"max_length": limits.EXPERT_ROWS}


class Statements(TermsRequest):
    """Terms whose priors may have parameters left out, and what is believed."""

    beliefs: Annotated[list[BeliefRow], about("Intervals, tail probabilities and quantiles.", None, **_MANY)]
    chips: Annotated[list[ChipRow], about("Chips in bins of a hazard ratio: the roulette method.", None, **_MANY)]
    stances: Annotated[list[Stance], about("Skeptical or enthusiastic views of a design effect.", None, **_SOME)]
    studies: Annotated[list[Study], about("Earlier results.", None, **_SOME)]
    smoothness: Annotated[list[Smoothness], about("A trend and a departure for terms with a basis.", None, **_SOME)]
    experts: Annotated[list[ExpertWeight], about("The experts' weights, if they are not equal.", None, **_SOME)]
    digits: Digits = None

    @property
    def has_statements(self) -> bool:
        return any(getattr(self, table) for table in _TABLES)

    @model_validator(mode="after")
    def _settings_have_statements(self) -> Self:
        if (self.experts or self.digits) and not self.has_statements:
            refuse(
                "This applies to a prior that is elicited. Give beliefs too.", "digits" if self.digits else "experts"
            )
        return self

    def elicit(self, model: Model, contrasts: Contrasts | None, at_zero: Collection[int] = ()) -> Elicited:
        """The terms `at_zero` have no prior, and are fixed at 0 instead of being solved for."""
        beliefs = self._beliefs(contrasts)
        shared = beliefs.pop(None, [])
        experts = self._experts(beliefs) if beliefs or self.experts else []
        studies, smooth = self._studies(model, contrasts), self._smooth_terms(model)
        priors = build_priors(model, [term.prior for term in self.terms])
        for index in at_zero:
            priors[index] = Prior(FAMILIES["fixed"], {"value": 0.0})
        if not self.joint_prior:
            priors = [prior or Prior(FAMILIES["normal"], {}) for prior in priors]
        joint = joint_draft(model, priors, self.joint_prior)
        question = Question(model, priors, joint, contrasts, shared, studies, smooth, self.digits)
        try:
            return pool(question, experts, limits.MIXTURE_COMPONENTS) if experts else elicit(question)
        except Refusal as refusal:
            if refusal.path == "beliefs":  # The fault lies in the statements as a whole, whichever table holds them.
                refusal.path = next((table for table in _TABLES if getattr(self, table)), "beliefs")
            raise

    def _beliefs(self, contrasts: Contrasts | None) -> dict[str | None, list[Belief]]:
        """Those of each expert, and under None those of no expert."""
        beliefs: dict[str | None, list[Belief]] = {}
        bins: dict[tuple[str | None, int], list[Bin]] = {}
        for field in ("beliefs", "stances", "chips"):
            for place, row in enumerate(getattr(self, field)):
                with within(path := f"{field}[{place}]"), row.named():
                    contrast, own = contrast_named(contrasts, row.label, row.cause), beliefs.setdefault(row.expert, [])
                    if isinstance(row, ChipRow):
                        bins.setdefault((row.expert, contrast), []).append(row.build(path))
                    else:
                        own += row.build(contrast, path)
        for (expert, contrast), placed in bins.items():
            with speaking_of("Expert", expert):
                beliefs[expert] += chip_beliefs(contrast, placed)
        return beliefs

    def _experts(self, beliefs: dict[str | None, list[Belief]]) -> list[Expert]:
        spellings: dict[str, str] = {}
        for name, own in beliefs.items():
            if (first := spellings.setdefault(str(name).casefold(), str(name))) != name:
                message = f"{name!r} and {first!r} differ only in case. Spell one expert one way."
                raise Refusal("invalid_request", message, f"{own[0].path}.expert")
            if len(spellings) > limits.EXPERTS:
                raise Refusal("limit_exceeded", f"The limit is {limits.EXPERTS} experts.", f"{own[0].path}.expert")
        names = list(spellings.values())
        weights = {} if self.experts else dict.fromkeys(names, 1.0)
        for place, row in enumerate(self.experts):
            if row.name in weights or row.name not in names:
                fault = "is listed twice." if row.name in weights else "has no belief, stance or chips."
                advice = suggestion(row.name, names) if names and row.name not in weights else ""
                raise Refusal(
                    "invalid_request", f"Expert {row.name!r} {fault} {advice}".strip(), f"experts[{place}].name"
                )
            weights[row.name] = row.weight
        if lacking := [name for name in names if name not in weights]:
            raise Refusal(
                "invalid_request", f"Give every expert a weight, or none: {lacking[0]!r} has none.", "experts"
            )
        total = math.fsum(weights.values())
        if not (total and all(weight == 0 or weight > 1e-9 * total for weight in weights.values())):
            message = "Some weight must be positive, and each one 0 or at least a billionth of their sum."
            raise Refusal("invalid_request", message, "experts")
        return [Expert(name, weights[name] / total, beliefs[name]) for name in names]

    def _studies(self, model: Model, contrasts: Contrasts | None) -> list[core.Study]:
        studies = []
        for place, study in enumerate(self.studies):
            with within(path := f"studies[{place}]"), study.named():
                studies.append(study.build(model, contrasts, path))
        return studies

    def _smooth_terms(self, model: Model) -> list[SmoothTerm]:
        smooth: list[SmoothTerm] = []
        for place, stated in enumerate(self.smoothness):
            with within(path := f"smoothness[{place}]"):
                with within("term"):
                    index = model.named(stated.term)
                    if self.terms[index].prior or any(each.term == index for each in smooth):
                        raise Refusal("invalid_request", "This term has a prior already. Leave one of the two out.")
                smooth.append(stated.build(index, path))
        return smooth


class ElicitRequest(Statements):
    """Terms whose priors have parameters left out, and what is believed. A term with no prior gets a normal one."""

    contrasts: Annotated[ContrastTable | None, about("The contrasts that the statements are about.")] = None

    def analyze(self, model: Model, contrasts: Contrasts | None) -> Elicited:
        if not self.has_statements:
            raise infeasible("Give beliefs, chips, stances, studies or smoothness.")
        if not (found := self.elicit(model, contrasts)).solved:
            message = "Every parameter is given, so nothing is left to solve. Leave out those to be found."
            raise infeasible(message, "terms")
        return found


class FitRow(TypedDict):
    """One quantile of one statement, asked beside achieved. An interval has two rows."""

    path: Annotated[str, about("The statement, such as beliefs[0].")]
    expert: Annotated[str | None, about("Whose it is. The row then describes that expert's own prior.")]
    label: ContrastLabel
    cause: Cause
    hazard_ratio: Annotated[float | None, about("The quantile that was asked for.", RATIO)]
    achieved_hazard_ratio: Annotated[float | None, about("The prior's quantile at p_below.", RATIO)]
    p_below: Annotated[float, about("The probability that was asked for.", PROBABILITY)]
    achieved_p_below: Annotated[float, about("The prior's probability at or below hazard_ratio.", PROBABILITY)]


class ExpertRow(TypedDict):
    """What one expert's own prior says of one contrast."""

    expert: Annotated[str, about("The expert.")]
    weight: Annotated[float, about("The expert's weight in the pool.", PROBABILITY)]
    label: ContrastLabel
    cause: Cause
    lower: Annotated[float | None, about("The lower end of the 95% interval.", RATIO)]
    median: Annotated[float | None, about("The median.", RATIO)]
    upper: Annotated[float | None, about("The upper end.", RATIO)]
    p_above_one: Annotated[float, about("P(hazard ratio > 1).", PROBABILITY)]
    prior: Annotated[str, about("The expert's prior on each coefficient that the contrast moves.")]


class DisagreementRow(TypedDict):
    """One expert's median that lies outside another's 95% interval."""

    expert: Annotated[str, about("Whose interval it is.")]
    other: Annotated[str, about("Whose median it is.")]
    label: ContrastLabel
    cause: Cause
    hazard_ratio: Annotated[float | None, about("That median.", RATIO)]
    p_beyond: Annotated[float, about("The probability that expert leaves beyond it.", PROBABILITY)]


class ElicitResponse(CompleteTerms):
    """Complete terms, and how well they meet the beliefs."""

    fit: Annotated[list[FitRow], about("Each belief, before any vague component is mixed in.")]
    experts: Annotated[list[ExpertRow], about("Each expert's own prior, in the order of the pool's components.")]
    disagreements: Annotated[list[DisagreementRow], about("Where the experts disagree, the sharpest first.")]
