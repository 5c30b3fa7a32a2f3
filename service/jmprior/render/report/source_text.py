"""Earlier studies and experts' statements in words, and the protocol's sentence on where the prior comes from."""

import math
from collections.abc import Sequence

import numpy as np

from jmprior.analyses.elicitation.panel import Opinion, Panel
from jmprior.analyses.synthesis.predictive import Spread, Synthesis
from jmprior.core.wording import counted
from jmprior.render.figures.plots import Estimate
from jmprior.render.figures.rounding import shortened
from jmprior.render.figures.wording import estimate_text, interval_text, stated, stated_percent
from jmprior.render.report.model_text import joined
from jmprior.render.report.prior_words import in_sentence
from jmprior.schemas.beliefs import BeliefRow, ChipRow, Stance, Statement, Study
from jmprior.schemas.report import ReportRequest


def reported(study: Study, contrast: str | None) -> str:
    """In the study's own numbers and units. `contrast` is the one that a hazard ratio is for."""
    spread = [f"SE {stated(study.se)}{' of its log' * bool(contrast)}"] if study.se else []
    if study.lower is not None and study.upper is not None:
        level = f"{stated_percent(study.level)} " if study.level else ""
        spread.insert(0, f"{level}interval {stated(study.lower, study.upper)} to {stated(study.upper, study.lower)}")
    if study.hazard_ratio:
        return f"hazard ratio {stated(study.hazard_ratio)} ({'; '.join(spread)}) for {contrast}"
    units = [f"marker in {'SDs' if study.unit.lower() == 'sd' else study.unit}"] if study.unit else []
    units += [f"time in {study.time_unit}s"] if study.time_unit else []
    if study.estimate is None:
        return ", ".join([f"{counted(len(study.draws or ()), 'draw')} of the coefficient", *units])
    return ", ".join([f"coefficient {stated(study.estimate)} ({'; '.join(spread)})", *units])


def statements(rows: Sequence[Statement]) -> list[str]:
    """One expert's, about one hazard ratio. The chips are one statement."""
    texts = [_statement(row) for row in rows if isinstance(row, BeliefRow | Stance)]
    chips = sorted((row for row in rows if isinstance(row, ChipRow)), key=lambda row: row.lower or 0.0)
    return texts + ["chips: " + "; ".join(f"{stated(row.count)} {_bin(row)}" for row in chips)] * bool(chips)


def _statement(row: BeliefRow | Stance) -> str:
    if isinstance(row, Stance):
        effect = stated(row.hazard_ratio, 1.0)
        center, doubted = ("1", effect) if row.stance == "skeptical" else (effect, "1")
        return f"{row.stance}: median {center}, and {stated_percent(row.tail)} beyond {doubted}"
    if row.lower and row.upper and row.level:
        return f"{stated_percent(row.level)} between {stated(row.lower, row.upper)} and {stated(row.upper, row.lower)}"
    probability, ratio = row.p_below or row.p_above, row.hazard_ratio
    assert probability
    assert ratio
    return f"{stated_percent(probability)} {'at or below' if row.p_below else 'above'} {stated(ratio, 1.0)}"


def _bin(row: ChipRow) -> str:
    if row.upper is None or row.upper == math.inf:
        return f"above {stated(row.lower or 0.0)}"
    return f"from {stated(row.lower)} to {stated(row.upper)}" if row.lower else f"below {stated(row.upper)}"


def _estimate(*ratios: float) -> Estimate:
    return Estimate(*np.log(ratios).tolist())


def opinion(row: Opinion) -> str:
    return estimate_text(_estimate(row.lower, row.median, row.upper))


def spread_range(row: Spread) -> str:
    return interval_text(_estimate(row.lower, 1.0, row.upper))


def _studies(studies: Sequence[Study]) -> str:
    discounted = sum((study.discount or 1) < 1 for study in studies)
    if len(studies) == 1:
        return (
            "one earlier study"
            + f" (discounted to {stated_percent(studies[0].discount or 1)} of its information)" * discounted
        )
    return f"{len(studies):,} earlier studies" + f" ({discounted:,} discounted)" * bool(discounted)


def of_pooling(request: ReportRequest, pooled: Synthesis, whose: str) -> str:
    """`whose` names the coefficient where the model has others, as in " of α₁"."""
    between = pooled.heterogeneity
    robust = (
        f"; it is mixed with a vague part of weight {stated(weight, 1.0)}" if (weight := request.robust_weight) else ""
    )
    return (
        f"The prior{whose} is the meta-analytic predictive distribution from {_studies(request.studies)}, where the "
        f"SD between studies of the log hazard ratio for {shortened(between.label)} has {in_sentence(between.prior)}"
        f"{robust}."
    )


def of_statements(request: ReportRequest, panel: Panel | None, solved: bool, some_given: bool) -> str:
    """Where nothing was `solved`, the prior was given whole, and the statements only check it."""
    sources = [_studies(request.studies)] if request.studies else []
    rows: list[Statement] = [*request.beliefs, *request.chips]
    if request.smoothness or any(not row.expert for row in rows):
        sources.append("stated beliefs about hazard ratios")
    if stances := dict.fromkeys(row.stance for row in request.stances if not row.expert):
        kinds = joined(list(stances))
        sources.append(f"{'an' if kinds[0] == 'e' else 'a'} {kinds} stance on the design effect")
    if panel:
        sources.append(_experts(request, panel, solved))
    verb = f"was derived{' in part' * some_given} from" if solved else "was checked against"
    return f"The prior {verb} {joined(sources)}."


def _experts(request: ReportRequest, panel: Panel, pooled: bool) -> str:
    """An expert of weight 0 is no part of a pool."""
    weights = [*{each.expert: each.weight for each in panel.opinions if each.weight or not pooled}.values()]
    if len(weights) == 1:
        return "the judgment of one expert"
    # Rounded to digits, equal weights may differ in their last.
    equal = len({each.weight for each in request.experts if each.weight}) < 2
    how = f", pooled with {'equal' if equal else 'unequal'} weights"
    return f"the judgments of {len(weights)} experts{how * pooled}"
