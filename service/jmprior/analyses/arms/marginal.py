"""Each arm's survival and hazard in the whole population, by finer and finer rules until they agree."""

import math
from collections.abc import Callable
from functools import partial

import numpy as np

from jmprior.analyses.arms.rules import RESOLUTIONS, Marginal, Resolution, SharedRule, SplitRule
from jmprior.analyses.arms.treatment import Arms
from jmprior.core.arrays import Array
from jmprior.core.errors import Refusal
from jmprior.core.trials.survival import TimeGrid

# Successive rules must agree this well in survival and in the log hazard ratio, and relatively in the drift.
_TOLERANCE, _DRIFT_TOLERANCE = 8e-6, 5e-4
# With steps the drift converges slowly. This much moves a power by 0.002 at most.
_STEPS_DRIFT_TOLERANCE = 2.5e-3
# With a larger error than these, survival is refused and a hazard ratio is null.
_WORST_SURVIVAL, _WORST_LOG_RATIO = 5e-3, 1e-2
# After the first two rules, none is begun that would take the work beyond this, which is a few seconds.
_MOST_WORK = 120_000_000
_MOST_SPLIT_TIMES = 128


def marginal(arms: Arms, coefficients: Array, at: Array, undefined: float) -> Marginal:
    """`undefined` is the share of subjects outside a link's domain, which no rule can improve on."""
    root = arms.root_for(coefficients, np.append(TimeGrid.of(arms.cohort, 24, 2, at).nodes, at))
    refined, tolerance = partial(_refined, arms, coefficients), max(_TOLERANCE, undefined)
    if arms.kinks and root.shape[1] in (1, 2) and at.size <= _MOST_SPLIT_TIMES:
        test, _ = refined(partial(SharedRule, arms, root, at[:0]), math.inf)
        found, ratio_errors = refined(partial(SplitRule, arms, root, at, test.log_rank), tolerance)
        found = found._replace(drift_error=test.drift_error)
    else:
        found, ratio_errors = refined(partial(SharedRule, arms, root, at), tolerance)
    if not found.error <= _WORST_SURVIVAL:
        message = (
            f"Survival could not be found to within {_WORST_SURVIVAL:g}. Subjects' hazards differ too widely, jump, or "
            "are infinite near time 0. Check the units of the priors, the times, and any coefficient of log time."
        )
        far = at.max() > 2 * max(arms.trial.duration, arms.trial.median_time)
        raise Refusal("accuracy_not_reached", message, f"at[{at.argmax()}]" if far else "terms")
    known = ratio_errors <= _WORST_LOG_RATIO
    error = max(found.error, ratio_errors[known].max(initial=0.0)) + undefined
    return found._replace(hazard_ratio=np.where(known, found.hazard_ratio, np.nan), error=float(error))


def _refined(
    arms: Arms, coefficients: Array, rule_of: Callable[[Resolution], SharedRule | SplitRule], tolerance: float
) -> tuple[Marginal, Array]:
    """The finest result with the errors of its survivals and its drift, and those of its log hazard ratios."""
    # At a kink the error wanders, and two rules can agree by chance. So there three are compared.
    results: list[Marginal] = []
    kinked, drift_tolerance = bool(arms.kinks), _STEPS_DRIFT_TOLERANCE if arms.cohort.jumps else _DRIFT_TOLERANCE
    compared, spent = 3 if kinked else 2, 0.0
    for resolution in RESOLUTIONS:
        rule = rule_of(resolution)
        if (spent := spent + rule.cost) > _MOST_WORK and len(results) > 1:
            break
        results.append(rule.apply(coefficients))
        if len(results) < compared:
            continue
        found, ratio_errors = _with_errors(results[-compared:])
        # A smooth link's ratio that is still far off by now has no limit, as when the hazard at time 0 has no mean.
        open_ratios = ratio_errors[(ratio_errors <= _WORST_LOG_RATIO) | (resolution.number < 3) | kinked]
        drift_settled = found.drift_error <= drift_tolerance * abs(found.log_rank.drift) + 1e-9
        if drift_settled and found.error <= tolerance and (open_ratios <= tolerance).all():
            break
    return _with_errors(results[-compared:])


def _with_errors(results: list[Marginal]) -> tuple[Marginal, Array]:
    """An error is the change from the rule before, or a third of that from the one before that, if it is larger."""

    def error(figures: list[Array]) -> Array:
        changes = [np.abs(figures[-1] - each) / 3**age for age, each in enumerate(reversed(figures[:-1]))]
        return np.asarray(np.max(changes, axis=0))

    survivals = error([np.append(each.survival_control, each.survival_treated) for each in results])
    drift = error([each.log_rank.drift for each in results])
    ratios = error([np.log(each.hazard_ratio) for each in results])
    return results[-1]._replace(error=float(survivals.max(initial=0.0)), drift_error=float(drift)), ratios
