"""Compared cases as estimates, and as a forest plot."""

from collections.abc import Sequence

from jmprior.analyses.implications import Case
from jmprior.core.summaries import LOG_LOWER, LOG_MEAN
from jmprior.render.figures.plots import Estimate, Forest


def estimate_of(case: Case, contrast: int) -> Estimate:
    return Estimate(*case.implied.summaries.columns[LOG_LOWER:LOG_MEAN, contrast, 0].tolist())


def cautions(cases: Sequence[Case]) -> list[str]:
    """What a reader must know that the hazard ratios do not show."""
    unnamed = [f"Prior: {cases[0].name}."] if len(cases) == 1 and cases[0].path else []
    return [*unnamed, *dict.fromkeys(f"{case.name}: {note.message}" for case in cases for note in case.notes)]


def fit_first(cases: Sequence[Case]) -> list[Case]:
    """A figure's view is made for its first case, so a fit goes first. The priors beside it are named as priors."""
    fits = [case for case in cases if case.implied.specification.fit]
    priors = [case for case in cases if not case.implied.specification.fit]
    return [*fits, *(case._replace(name=f"prior ({case.name})") for case in priors)] if fits else priors


def forest_plot(cases: Sequence[Case], most_ratios: int | None = None) -> Forest:
    implied = cases[0].implied
    rows = range(implied.sums.size)[:most_ratios]
    titles = list(map(implied.contrasts.title, rows))
    estimates = [[estimate_of(case, row) for case in cases] for row in rows]
    level, names = implied.summaries.coverages[0], [case.name for case in cases]
    return Forest(level, titles, names, estimates, cautions(cases), implied.specification.source)
