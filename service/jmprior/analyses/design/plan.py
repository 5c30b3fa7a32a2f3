"""Everything that a design answer holds, for each number of events."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jmprior.analyses.design import frequentist, rule, rule_size
from jmprior.analyses.design.claim import Claim, chance_above
from jmprior.analyses.design.effects import ByEffect, by_effect, usual_effects
from jmprior.analyses.design.information import Information
from jmprior.analyses.design.trial import Planned, information_in
from jmprior.analyses.design.worth import Worth, undefined_worth, worth
from jmprior.core import work
from jmprior.core.arrays import Array, extremes
from jmprior.core.coefficients.specification import Specification
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding

_FEW_EVENTS = 30


class Plan(NamedTuple):
    """What is asked about a claim."""

    specification: Specification
    claim: Claim
    # What an event tells of the coefficient, or the trial from which that follows.
    information: Information | Planned
    events: Sequence[float]
    # The test's one-sided level, to which the Bayesian rule is also calibrated.
    significance: float
    power: float | None
    # The posterior probability at which the claim succeeds, or None without a Bayesian rule.
    success_probability: float | None
    # With None, a Bayesian rule is judged at the usual ones.
    true_effects: Sequence[float] | None
    with_bias: bool

    def with_own_visits(self) -> "Plan":
        """Without the schedules that a trial's own is compared with."""
        if isinstance(trial := self.information, Planned):
            return self._replace(information=trial._replace(schedules=trial.schedules[:1]))
        return self


class Design(NamedTuple):
    plan: Plan
    information: Information
    worth: Worth
    # One entry for each number of events. The power is nan without an effect.
    events: Sequence[float]
    standard_errors: Array
    assurance: Array
    power: Array
    events_needed: float | None
    # Without a Bayesian rule, its figures are nan.
    rule: rule.Rule
    bayes_events_needed: float | None
    by_effect: ByEffect
    approximation: str
    findings: list[Finding]
    # With a trial, the same design under each schedule of visits, the trial's own first. They have no `by_effect`.
    schedules: Sequence["Design"] = ()

    @property
    def subjects(self) -> Array:
        return np.ceil(np.array(self.events) * self.information.subjects_per_event)  # type: ignore[no-any-return]

    def subjects_for(self, events: float | None) -> float:
        """nan without a trial, or without the events."""
        return float(np.ceil((events or math.nan) * self.information.subjects_per_event))

    def at(self, events: Sequence[float]) -> "Design":
        """The same test and rule at other numbers of events, with no search for a size and no `by_effect`."""
        return _design(self.plan._replace(events=events, power=None, true_effects=[]), self.information)


def design(plan: Plan) -> Design:
    if isinstance(plan.information, Planned):
        return _design_of_trial(plan, plan.information)
    return _design(plan, plan.information)


def _design(plan: Plan, information: Information) -> Design:
    specification, claim, _, events, significance, power, threshold, true_effects, with_bias = plan
    path = specification.prior_path(claim.column)
    errors = 1 / np.sqrt(np.array(events) * information.per_event)
    if errors.size and not all(0 < end < math.inf for end in extremes(errors)):
        raise Refusal("limit_exceeded", "A standard error would be beyond the range of a double.", "events")
    critical = frequentist.critical_estimates(errors, significance)
    assurance = chance_above(claim.design_prior, errors, critical)
    needed = frequentist.events_needed(claim, information.per_event, significance, power) if power else None
    own = worth(claim.prior, information.per_event)
    findings = list(undefined_worth(own, claim.prior, path))

    bayes, bayes_needed, approximation = rule.Rule.absent(errors.size), None, information.approximation
    if threshold:
        if power:
            bayes_needed, remarks = rule_size.events_needed(claim, information.per_event, threshold, power)
            findings += remarks
        bayes = rule.operate(claim, errors, threshold, significance)
        findings += rule.findings(specification, claim, bayes, threshold)
        approximation += f" {rule.APPROXIMATION}"
        if true_effects is None:
            true_effects = usual_effects(claim, errors)
    grid = by_effect(claim, errors, np.array(true_effects or []), significance, bayes.critical_estimates, with_bias)

    if math.inf in (*own, needed):
        message = "A number of events is beyond the range of a double, and is null."
        findings.append(Finding("overflow", "warning", path, message))
    if claim.has_ratios and _ratios_overflow(claim, np.append(grid.effects, bayes.critical_estimates)):
        message = "A hazard ratio is beyond the range of a double, and is null."
        findings.append(Finding("overflow", "warning", "contrasts", message))
    return Design(
        plan,
        information,
        own,
        events,
        errors,
        assurance,
        frequentist.chance_of_success(claim.size, critical, errors),
        needed,
        bayes,
        bayes_needed,
        grid,
        approximation,
        findings,
    )


def _ratios_overflow(claim: Claim, coefficients: Array) -> bool:
    return bool(np.isinf(claim.hazard_ratios(coefficients[np.isfinite(coefficients)])).any())


def _design_of_trial(plan: Plan, planned: Planned) -> Design:
    """The design under the trial's own visits, with the others in its `schedules`."""
    (own, *others), findings = information_in(planned, plan.specification, plan.claim)
    first = _design(plan, own)
    designs = [first, *(_design(plan._replace(true_effects=[]), other) for other in work.each(others))]
    for schedule, other in zip(planned.schedules[1:], designs[1:], strict=True):
        new = [finding for finding in other.findings if finding not in first.findings]
        findings += [each._replace(message=f"For the visits {schedule.label!r}: {each.message}") for each in new]
    return first._replace(findings=[*first.findings, *findings, *_few_events(first)], schedules=designs)


def _few_events(found: Design) -> Iterator[Finding]:
    """A strong association seems to need only a handful of events, to which no joint model can be fitted."""
    needed = [each for each in (found.events_needed, found.bayes_events_needed) if each]
    for sizes, path in ((found.events, "events"), (needed, "power")):
        if min(sizes, default=math.inf) < _FEW_EVENTS:
            message = (
                f"These are large-sample figures. With fewer than {_FEW_EVENTS} events a joint model may not converge, "
                "and its power can be much lower. Plan for more, or confirm such a design by simulation."
            )
            yield Finding("limited_accuracy", "warning", path, message)
