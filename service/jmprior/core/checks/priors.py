"""Findings about priors and the hazard ratios that they imply."""

import math
from collections.abc import Callable, Iterator

import numpy as np

from jmprior.core.arrays import Array, Mask, extremes
from jmprior.core.contrasts import Contrasts
from jmprior.core.distributions.sums import WeightedSums
from jmprior.core.findings import Finding
from jmprior.core.model import Model
from jmprior.core.priors import Priors
from jmprior.core.summaries import LOG_LOWER, LOG_MEAN, LOG_SD, LOG_UPPER, MEAN, Summaries, central
from jmprior.core.wording import counted

_PLAUSIBILITY_LEVEL = 0.95


def sign_restrictions(model: Model, priors: Priors) -> Iterator[Finding]:
    for index, prior in enumerate(priors.independent):
        if prior is None:
            continue
        lower, upper = prior.support
        if lower < upper and (lower >= 0 or upper <= 0):
            excluded = "negative" if lower >= 0 else "positive"
            yield Finding(
                "sign_restricted",
                "warning",
                f"terms[{index}].prior",
                f"The prior on {model.names[index]} rules out a {excluded} coefficient, and no data can overturn that. "
                "Justify the direction, or use a prior that allows both signs.",
            )


def null_figures(
    model: Model, priors: Priors, differences: Array, summaries: Summaries, name_of: Callable[[int], str], path: str
) -> Iterator[Finding]:
    """Why some figures of a table of hazard ratios are null. `name_of` names a contrast."""
    columns = summaries.columns
    if math.isfinite(sum(extremes(columns))):
        return
    undefined = np.isnan(columns[:, :, 0])
    for index, name in enumerate(model.names):
        moving = differences[:, index] != 0
        if not (moving & undefined[[MEAN, LOG_MEAN, LOG_SD]].any(axis=0)).any():
            continue
        prior = priors.marginal(index)
        weights = differences[moving & undefined[MEAN], index]
        no_mean_ratio = any(
            np.isnan(side.log_mgf(np.array([largest]))).any()
            for side, largest in ((prior, weights.max(initial=0.0)), (prior.mirrored, -weights.min(initial=0.0)))
            if largest
        )
        lacking = [no_mean_ratio, *map(math.isnan, prior.moments)]
        figures = [figure for figure, lacks in zip(("mean", "log_mean", "log_sd"), lacking, strict=True) if lacks]
        if figures:
            yield Finding(
                "moment_undefined",
                "info",
                f"terms[{index}].prior" if priors.independent[index] else "joint_prior",
                f"The prior on {name} has a heavy tail, so some contrasts have no {' or '.join(figures)}: each is "
                "infinite or undefined, and null. Quantiles and probabilities are unaffected; report the median.",
            )
    if (beyond := np.asarray(np.isinf(columns).any(axis=(0, 2)))).any():
        yield Finding(
            "overflow",
            "warning",
            path,
            f"For {_first_of(beyond, name_of)}, a figure lies beyond the range of a double (about 1e-308 to 1e308) and "
            "is null. Read the log-scale columns, and check the prior's scale against the marker's unit.",
        )


def _first_of(flagged: Mask, name_of: Callable[[int], str]) -> str:
    others = int(flagged.sum()) - 1
    return name_of(int(flagged.argmax())) + (f" and {counted(others, 'other')}" if others else "")


def plausibility(
    contrasts: Contrasts, sums: WeightedSums, summaries: Summaries | None, widest: float, narrowest: float
) -> Iterator[Finding]:
    if summaries is not None and _PLAUSIBILITY_LEVEL in summaries.levels:
        level = summaries.levels.index(_PLAUSIBILITY_LEVEL)
        ends = summaries.columns[LOG_LOWER : LOG_UPPER + 1 : 2, :, level]
    else:
        ends = sums.quantiles(central([_PLAUSIBILITY_LEVEL]))[0][:, ::2].T
    reach = np.maximum(-ends[0], ends[1])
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
            interval = " to ".join(
                f"{math.exp(end):.4g}" if abs(end) < 700 else f"exp({end:.4g})" for end in ends[:, first]
            )
            yield Finding(
                code,
                "warning",
                f"contrasts[{contrasts.first_rows[first]}]",
                f"For {_first_of(flagged, lambda index: repr(contrasts.labels[index]))}, the 95% prior interval of the "
                f"hazard ratio {verdict} ({which} is {interval}). If the contrast is a meaningful one, check the "
                f"coefficient's unit and {advice}.",
            )
