"""Findings about a table of hazard ratios."""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np

from jmprior.core.arrays import Array, Mask, extremes
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.findings import Finding
from jmprior.core.summaries import LOG_LOWER, LOG_MEAN, LOG_SD, LOG_UPPER, MEAN, Summaries
from jmprior.core.wording import counted, interval_of_ratios

JUDGED_COVERAGE = 0.95


class PlausibleWidths(NamedTuple):
    """An interval is too wide if it reaches beyond `widest`-fold, and too narrow if it is within `narrowest`-fold."""

    widest: float = 30.0
    narrowest: float = 1.01
    # A basis's curve may swing this many fold about its trend.
    swing: float = 10.0


def null_figures(
    specification: Specification, differences: Array, summaries: Summaries, name_of: Callable[[int], str], path: str
) -> Iterator[Finding]:
    """Why some figures of a table of hazard ratios are null. `name_of` names a contrast."""
    figures = summaries.columns
    if math.isfinite(sum(extremes(figures))):
        return
    undefined = np.isnan(figures[:, :, 0])
    for index, column in enumerate(specification.model.columns):
        moving = differences[:, index] != 0
        if specification.fit or not (moving & undefined[[MEAN, LOG_MEAN, LOG_SD]].any(axis=0)).any():
            continue
        prior = specification.prior.marginal(index)
        weights = differences[moving & undefined[MEAN], index]
        no_mean_ratio = any(
            np.isnan(side.log_mgf(np.array([largest]))).any()
            for side, largest in ((prior, weights.max(initial=0.0)), (prior.mirrored, -weights.min(initial=0.0)))
            if largest
        )
        lacking = zip(("mean", "log_mean", "log_sd"), [no_mean_ratio, *map(math.isnan, prior.moments)], strict=True)
        if names := [name for name, lacks in lacking if lacks]:
            yield Finding(
                "moment_undefined",
                "info",
                specification.prior_path(index),
                f"The prior on {specification.model.names[column.owner]} has a heavy tail, so some contrasts have no "
                f"{' or '.join(names)}: each is infinite or undefined, and null. Quantiles and probabilities are "
                "unaffected; report the median.",
            )
    if (beyond := np.asarray(np.isinf(figures).any(axis=(0, 2)))).any():
        yield Finding(
            "overflow",
            "warning",
            path,
            f"For {first_of(beyond, name_of)}, a figure lies beyond the range of a double (about 1e-308 to 1e308) and "
            "is null. Read the log-scale columns, and check the coefficient's scale against the marker's unit.",
        )


def first_of(flagged: Mask, name_of: Callable[[int], str]) -> str:
    others = int(flagged.sum()) - 1
    return name_of(int(flagged.argmax())) + (f" and {counted(others, 'other')}" if others else "")


def plausibility(contrasts: Contrasts, summaries: Summaries, widths: PlausibleWidths) -> Iterator[Finding]:
    ends = summaries.columns[LOG_LOWER : LOG_UPPER + 1 : 2, :, summaries.coverages.index(JUDGED_COVERAGE)]
    reach = np.maximum(-ends[0], ends[1])
    widest, narrowest, _ = widths
    least, greatest = extremes(reach)
    wide, narrow = math.log(widest), math.log(narrowest)
    if narrow <= least and greatest <= wide:
        return
    uncertain = ends[0] < ends[1]  # A fixed coefficient is an estimate, not a prior to be judged.
    for code, flagged, verdict, advice in (
        ("prior_too_wide", reach > wide, f"reaches beyond {widest:g}-fold", "narrow the prior"),
        ("prior_too_narrow", reach < narrow, f"stays within {narrowest:g}-fold of 1", "widen the prior"),
    ):
        if (flagged := flagged & uncertain).any():
            first = int(flagged.argmax())
            which = "the first" if flagged.sum() > 1 else "it"
            interval = interval_of_ratios(*ends[:, first])
            yield Finding(
                code,
                "warning",
                contrasts.path(first),
                f"For {first_of(flagged, lambda index: repr(contrasts.title(index)))}, the 95% prior interval of the "
                f"hazard ratio {verdict} ({which} is {interval}). If the contrast is a meaningful one, check the "
                f"coefficient's unit and {advice}.",
            )
