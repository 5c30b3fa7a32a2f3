"""A design or two arms, at enough numbers of events, true effects or times for a smooth line."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from jmprior.analyses.arms.comparison import ComparedArms, compare_arms
from jmprior.analyses.arms.sizing import Sizing
from jmprior.analyses.arms.treatment import Arms
from jmprior.analyses.design.effects import ByEffect, by_effect, usual_effects
from jmprior.analyses.design.plan import Design
from jmprior.analyses.tracing import FEWEST_JOINED
from jmprior.analyses.tracing.bands import time_knots
from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.coefficients.specification import Specification
from jmprior.core.errors import Refusal

_SIZES, _EFFECTS, _TIMES = 40, 81, 40


def _events_to_draw(asked: Sequence[float], needed: Iterable[float | None]) -> Array:
    """Ascending: those that were asked for, those that give the power, and enough others for a smooth line."""
    if not (own := [*asked, *(each for each in needed if each and math.isfinite(each))]):
        raise Refusal("invalid_request", "A power figure needs events, or a power that some number gives.", "events")
    lowest, highest = min(own), max(own)
    if highest < 2 * lowest:
        lowest, highest = lowest / 4, 1.5 * highest
    return np.union1d(own, np.geomspace(lowest, highest, _SIZES))


def over_events(found: Design) -> list[Design]:
    """One for each schedule of visits, all at the same ascending numbers of events."""
    schedules = found.schedules or [found]
    needed = (count for each in schedules for count in (each.events_needed, each.bayes_events_needed))
    events = _events_to_draw(found.events, needed).tolist()
    return [each.at(events) for each in work.each(schedules)]


def over_effects(found: Design, with_bias: bool) -> ByEffect:
    """A row for each distinct number of events, ascending. The effects hold the plan's own, 0 and the claim's."""
    claim, own = found.plan.claim, np.array(found.plan.true_effects or [])
    reach = own if np.unique(own).size > 1 else np.append(own, usual_effects(claim, found.standard_errors))
    reach = np.append(reach, [0.0, claim.effect or 0.0])
    effects = np.union1d(reach, np.linspace(reach.min(), reach.max(), _EFFECTS))
    first = np.unique(found.events, return_index=True)[1]
    errors, critical = found.standard_errors[first], found.rule.critical_estimates[first]
    return by_effect(claim, errors, effects, found.plan.significance, critical, with_bias)


def type_one_errors(found: Design) -> Array:
    """The Bayesian rule's at the events that were asked for, or else at those that it needs."""
    if not found.events and (count := found.bayes_events_needed):
        found = found.at([count])
    return found.rule.type_one_error


def log_rank_over_events(specification: Specification, found: ComparedArms, sizing: Sizing) -> Array:
    """Three rows: ascending numbers of events, the power and the assurance. `found` is the result for `sizing`."""
    design = found.design
    more = np.setdiff1d(_events_to_draw(design.events.tolist(), [design.events_needed]), design.events)
    between = compare_arms(specification, found.arms, 2, found.summaries.coverages, sizing.at(more)).design
    every = np.hstack([[each.events, each.power, each.assurance] for each in (design, between)])
    return every[:, np.unique(every[0], return_index=True)[1]]


def arms_over_time(
    specification: Specification, arms: Arms, at: Array | int, coverages: list[float], sizing: Sizing
) -> tuple[ComparedArms, Array]:
    """The test is not sized. Also the times that were asked for, if they are too few to make a line by themselves."""
    unsized = sizing.at(np.zeros(0))
    found = compare_arms(specification, arms, at, coverages, unsized)
    asked, more = np.unique(found.at), []
    few = asked.size < FEWEST_JOINED
    end = asked[-1] if asked.size > 1 else max(asked[-1], arms.trial.duration)
    if few:  # Some links are undefined at time 0 itself.
        more += np.linspace(end / 400, end, _TIMES).tolist()
    # A time on each side of a knot makes a step upright.
    knots = set().union(*time_knots(arms.model, found.contrasts, arms.trial.time_unit))
    more += [knot * side for knot in knots for side in (1 - 1e-6, 1 + 1e-6) if 0 < knot * side < end]
    if more:
        found = compare_arms(specification, arms, np.union1d(asked, more), coverages, unsized)
    return found, asked if few else np.zeros(0)
