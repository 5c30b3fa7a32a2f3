"""Compared cases as rows of intervals, and which part of the axis a forest shows."""

from collections.abc import Sequence

import numpy as np

from jmprior.analyses.implications import Case
from jmprior.core.arrays import Array
from jmprior.core.coefficients.protocol import PRIOR, Source
from jmprior.render.figures.plots import Entry, Estimate, Intervals, Row
from jmprior.render.figures.spans import padded
from jmprior.render.figures.wording import center_name, interval_name, stated_percent

# The axis ends at this many times the |log ratio| that the main intervals reach: the farthest, or the median one.
REACH = 5.0
# A fit's interval is narrow beside its distance from 1, so a longer axis would shrink it to a dot.
FIT_REACH = 1.5
# The median one never ends the axis inside 1/100 to 100. Nothing is cut unless that halves that side of the axis.
_ORDINARY, _SAVING = np.log(100), 2.0


def cautions(cases: Sequence[Case]) -> list[str]:
    """What a reader must know that the hazard ratios do not show."""
    unnamed = [f"Prior: {cases[0].name}."] if len(cases) == 1 and cases[0].path else []
    return [*unnamed, *dict.fromkeys(f"{case.name}: {note.message}" for case in cases for note in case.notes)]


def fit_first(cases: Sequence[Case]) -> list[Case]:
    """A figure's view is made for its first case, so a fit goes first. The priors beside it are named as priors."""
    fits = [case for case in cases if case.implied.specification.fit]
    priors = [case for case in cases if not case.implied.specification.fit]
    return [*fits, *(case._replace(name=f"prior ({case.name})") for case in priors)] if fits else priors


def forest_plot(cases: Sequence[Case], most_ratios: int | None = None) -> Intervals:
    """The first case is the one that the others are compared with, and the only one that may be a fit."""
    implied, rows, logs = cases[0].implied, [], []
    for ratio in range(implied.sums.size)[:most_ratios]:
        logs.append(estimates := [Estimate.of(case.implied.summaries, ratio) for case in cases])
        if cases[1:]:
            rows.append(Row(implied.contrasts.title(ratio)))
            rows += [Row(case.name, [Entry(estimates[pen], pen)]) for pen, case in enumerate(cases)]
        else:
            rows.append(Row(implied.contrasts.title(ratio), [Entry(estimates[0])]))
    source, every = implied.specification.source, np.array(logs)
    view = forest_view(every[:, 0], every, REACH if source == PRIOR else FIT_REACH)
    subject, heading, meaning = _headings(source, implied.summaries.coverages[0], len(cases) > 1)
    return Intervals("", subject, heading, rows, view, notes=[*meaning, *cautions(cases)], ratios=len(logs))


def _headings(source: Source, coverage: float, compared: bool) -> tuple[str, str, list[str]]:
    """Those of the names and of the numbers, and a note where the rows' intervals are of different kinds."""
    percent = stated_percent(coverage)
    if source == PRIOR:
        return "Contrast and prior" if compared else "Contrast", f"Median ({percent} interval)", []
    center, interval = center_name(source), interval_name(source, coverage)
    if not compared:
        return "Contrast", f"{center.removeprefix('posterior ').capitalize()} ({interval})", []
    meaning = f"The fit has its {center} and {interval}; a prior, its median and {percent} prior interval."
    return "Contrast and source", f"Hazard ratio ({percent} interval)", [meaning]


def forest_view(main: Array, every: Array, times: float) -> tuple[float, float]:
    """One very wide interval must not shrink every other to a dot. The view is made for the `main` ones, a row each."""
    own, finite = (np.nan_to_num(logs, posinf=0.0, neginf=0.0) for logs in (main, every))
    own = np.abs(own).max(axis=1)
    typical = float(np.quantile(own[own > 0], 0.5, method="higher")) if own.any() else np.inf
    reach = min(times * float(own.max()) or np.inf, max(REACH * typical, _ORDINARY))
    lower, upper = float(finite.min()), float(finite.max())
    return padded(lower if lower > -_SAVING * reach else -reach, upper if upper < _SAVING * reach else reach)
