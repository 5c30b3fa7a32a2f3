"""Results as plots."""

from collections.abc import Sequence

import numpy as np

from jmprior.analyses.curves import Curve
from jmprior.analyses.implications import Case
from jmprior.analyses.trajectories import OverTime
from jmprior.core.arrays import Array
from jmprior.core.summaries import LOG_LOWER, LOG_MEAN, Summaries
from jmprior.render.figures.plots import Band, Bands, Estimate, Forest
from jmprior.render.figures.wording import rounded


def estimate_of(case: Case, contrast: int) -> Estimate:
    return Estimate(*case.implied.summaries.columns[LOG_LOWER:LOG_MEAN, contrast, 0].tolist())


def cautions(cases: Sequence[Case]) -> list[str]:
    """What a reader must know that the hazard ratios do not show."""
    unnamed = [f"Prior: {cases[0].name}."] if len(cases) == 1 and cases[0].path else []
    return [*unnamed, *dict.fromkeys(f"{case.name}: {note.message}" for case in cases for note in case.notes)]


def forest_plot(cases: Sequence[Case], most_contrasts: int | None = None) -> Forest:
    labels = cases[0].implied.contrasts.labels[:most_contrasts]
    estimates = [[estimate_of(case, contrast) for case in cases] for contrast in range(len(labels))]
    return Forest(
        cases[0].implied.summaries.coverages[0], labels, [case.name for case in cases], estimates, cautions(cases)
    )


def band_coverages(coverage: float) -> list[float]:
    return [coverage, 0.5] if coverage > 0.5 else [coverage]


def curve_plot(curve: Curve) -> Bands:
    x_label = f"{curve.quantity} ({curve.unit})" if curve.unit else curve.quantity
    y_label = (
        "Hazard ratio"
        if curve.reference is None
        else f"Hazard ratio against {rounded(curve.reference, 10)} {curve.unit}".rstrip()
    ) + " (log scale)"
    return _bands(x_label, y_label, curve.at, curve.summaries, curve.reference)._replace(undefined=curve.gaps)


def trajectory_plot(found: OverTime) -> Bands:
    return _bands(f"Time ({found.time_unit}s)", "Hazard ratio, B over A (log scale)", found.at, found.summaries)


def _bands(x_label: str, y_label: str, x: Array, summaries: Summaries, reference: float | None = None) -> Bands:
    logs = summaries.columns[LOG_LOWER:LOG_MEAN]
    if reference is not None and x.min() < reference < x.max():
        # Every band closes to a point at the reference, which the grid would step over.
        x, logs = np.append(x, reference), np.pad(logs, ((0, 0), (0, 1), (0, 0)))
    x, order = np.unique(x, return_index=True)
    lower, median, upper = logs[:, order].swapaxes(1, 2)
    return Bands(x_label, y_label, x, median[0], list(map(Band, summaries.coverages, lower, upper)), reference)
