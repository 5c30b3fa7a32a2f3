"""Compared cases as rows of intervals, and which part of the axis a forest shows."""

import numpy as np

from jmprior.core.arrays import Array
from jmprior.core.coefficients.protocol import PRIOR
from jmprior.render.figures.plots import Entry, Forest, Intervals, Row
from jmprior.render.figures.spans import padded
from jmprior.render.figures.wording import center_name, interval_name, level_text

# An interval is cut off this many times as far out as the first prior's widest, or as its typical one.
REACH = 5.0
# A fit's interval is narrow beside its distance from 1, so it needs more of the axis.
FIT_REACH = 1.5
# But the typical one cuts nothing inside these ratios, and a cut must at least halve the axis to be worth making.
_ORDINARY, _SAVING = np.log(100), 2.0


def intervals_of(plot: Forest) -> Intervals:
    rows = []
    for contrast, estimates in zip(plot.contrasts, plot.estimates, strict=True):
        if len(plot.cases) > 1:
            rows.append(Row(contrast))
            rows += [Row(plot.cases[case], [Entry(estimate, case)]) for case, estimate in enumerate(estimates)]
        else:
            rows.append(Row(contrast, [Entry(estimates[0])]))
    logs = np.array(plot.estimates)
    view = forest_view(logs[:, 0], logs, REACH if plot.source == PRIOR else FIT_REACH)
    subject, heading, meaning = _headings(plot)
    return Intervals(plot.question, subject, heading, rows, view, notes=[*meaning, *plot.notes])


def _headings(plot: Forest) -> tuple[str, str, list[str]]:
    """Those of the names and of the numbers, and a note where the rows' intervals are of different kinds."""
    level, compared = level_text(plot.level), len(plot.cases) > 1
    if plot.source == PRIOR:
        return "Contrast and prior" if compared else "Contrast", f"Median ({level} interval)", []
    center, interval = center_name(plot.source), interval_name(plot.source, plot.level)
    if not compared:
        return "Contrast", f"{center.removeprefix('posterior ').capitalize()} ({interval})", []
    meaning = f"The fit has its {center} and {interval}; a prior, its median and {level} prior interval."
    return "Contrast and source", f"Hazard ratio ({level} interval)", [meaning]


def forest_view(main: Array, every: Array, times: float) -> tuple[float, float]:
    """One very wide interval must not shrink every other to a dot. The view is made for the `main` ones, a row each."""
    own, finite = (np.nan_to_num(logs, posinf=0.0, neginf=0.0) for logs in (main, every))
    own = np.abs(own).max(axis=1)
    typical = float(np.quantile(own[own > 0], 0.5, method="higher")) if own.any() else np.inf
    reach = min(times * float(own.max()) or np.inf, max(REACH * typical, _ORDINARY))
    lower, upper = float(finite.min()), float(finite.max())
    return padded(lower if lower > -_SAVING * reach else -reach, upper if upper < _SAVING * reach else reach)
