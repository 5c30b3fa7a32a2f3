"""For a results section: the posterior, whether the data contradict the prior, and how much other priors change it."""

from collections.abc import Iterator, Sequence

import numpy as np

from jmprior.analyses.updating.conflict import SURPRISING
from jmprior.analyses.updating.outcomes import Outcome
from jmprior.core.wording import counted
from jmprior.render.figures.plots import Estimate
from jmprior.render.figures.wording import estimate_texts, interval_text, stated_percent
from jmprior.render.report.fit_text import p_text


def conclusions(outcomes: Sequence[Outcome], coverage: float) -> Iterator[str]:
    """The stated prior's outcome comes first. The posterior is given for the first hazard ratio that is not fixed."""
    own, *others = outcomes
    if own.case is None:
        return
    contrasts = own.candidate.contrasts
    estimates = [Estimate.of(own.case.implied.summaries, place) for place in range(len(contrasts.labels))]
    place = next((place for place, each in enumerate(estimates) if each.lower < each.upper), 0)
    ratio = f"the hazard ratio for “{contrasts.title(place)}”"
    # Draws are the posterior, and the paragraph has given them already.
    if own.reweighting is None:
        yield (
            f"Combined with the prior, {ratio} has a posterior median of {estimate_texts(estimates[place])[1]} "
            f"({stated_percent(coverage)} credible interval {interval_text(estimates[place])})."
        )
    yield from _conflict(own)
    if medians := [Estimate.of(each.case.implied.summaries, place).median for each in others if each.case]:
        ends = interval_text(Estimate(min(medians), medians[0], max(medians))).removesuffix(" only")
        yield (
            f"Under {counted(len(medians), 'other prior')}, the posterior median of {ratio} is "
            f"{'from ' * (' to ' in ends)}{ends}."
        )
    if refits := len(others) - len(medians):
        yield f"The posterior under {counted(refits, 'further prior' if medians else 'other prior')} needs a refit."


def _conflict(own: Outcome) -> Iterator[str]:
    """A hazard ratio that is fixed cannot conflict, and is left out."""
    p_values, contrasts = own.conflict.p_value, own.candidate.contrasts
    unknown = np.isnan(p_values)
    if checked := np.flatnonzero(~unknown & (own.conflict.se > 0)).tolist():
        place = min(checked, key=p_values.item)
        p = f"{'smallest ' * (len(checked) > 1)}prior-predictive p {p_text(p_values.item(place), '= ')}"
        if p_values[place] < SURPRISING:
            yield f"The data conflict with the prior for “{contrasts.title(place)}” ({p})."
        else:
            yield f"No conflict between the prior and the data was found ({p})."
    if unknown.any():
        which = f" for {counted(int(unknown.sum()), 'hazard ratio')}" * bool(checked)
        yield f"Whether the data conflict with the prior cannot be told{which}."
