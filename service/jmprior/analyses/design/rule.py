"""The Bayesian rule: the claim succeeds when its posterior probability reaches a threshold.

Under any prior that probability rises with the estimate, since a normal likelihood's ratio is monotone. So the rule
succeeds beyond one critical estimate c, and its chance of success at a true coefficient α is Φ((α − c) / se).
"""

import math
from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.analyses.design import frequentist
from jmprior.analyses.design.claim import Claim, chance_above
from jmprior.core import work
from jmprior.core.arrays import Array, Index
from jmprior.core.coefficients.specification import Specification
from jmprior.core.distributions.mixture import Component, Mixture
from jmprior.core.distributions.posterior import Posteriors
from jmprior.core.distributions.symmetric import NORMAL, POINT
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.wording import listed, percent

APPROXIMATION = (
    "The Bayesian rule multiplies that normal likelihood by the coefficient's prior, at one final analysis, with the "
    "same standard error at every true effect."
)
_POSTERIORS_AT_ONCE = 8000
# In standard errors: where a critical estimate is sought first, and how far from 0 at most.
_FIRST_POINTS, _REACH = np.array([-4.0, -1.0, 0.0, 0.7, 1.4, 2.1, 3.0, 6.0]), 1e15
# The step, in standard errors, of the difference that stands in for a derivative.
_STEP = 1e-6
_MOST_STEPS = 100
_LARGEST_LOG_ODDS = 700.0
# Below this assurance, the chances of a true and of a false success no longer keep their digits.
_LEAST_ASSURANCE = 1e-30
# A threshold nearer than this to 0 or 1 would not give its type I error to six digits.
_NEAREST_THRESHOLD = 1e-12


class Rule(NamedTuple):
    """One entry for each standard error."""

    # On the coefficient's own scale. It is infinite where the prior makes the claim certain or impossible.
    critical_estimates: Array
    type_one_error: Array
    power: Array
    assurance: Array
    p_claim_given_success: Array
    # The threshold whose type I error is the test's level.
    calibrated: Array

    @staticmethod
    def absent(count: int) -> "Rule":
        return Rule(*[np.full(count, np.nan)] * len(Rule._fields))


def operate(claim: Claim, errors: Array, threshold: float, significance: float) -> Rule:
    if not errors.size:
        return Rule.absent(0)
    if claim.decided:
        critical = np.full(errors.size, -math.inf if claim.certain else math.inf)
        assurance, calibrated = np.full(errors.size, float(claim.certain)), np.full(errors.size, np.nan)
        true = assurance * claim.design_prior.sf(np.zeros(1))
    else:
        # A rule with the test's type I error has the test's critical estimate.
        odds = log_odds(claim.prior, frequentist.critical_estimates(errors, significance), errors)
        calibrated = np.where(special.expit(-np.abs(odds)) < _NEAREST_THRESHOLD, np.nan, special.expit(odds))
        critical = _critical_estimates(claim.prior, errors, threshold)
        assurance = chance_above(claim.design_prior, errors, critical)
        true = assurance - _false_success(claim.design_prior, errors, critical, assurance)
    return Rule(
        claim.sign * critical,
        frequentist.chance_of_success(0.0, critical, errors),
        frequentist.chance_of_success(claim.size, critical, errors),
        assurance,
        np.where(assurance < _LEAST_ASSURANCE, np.nan, np.clip(true / assurance, 0.0, 1.0)),
        calibrated,
    )


def of_posteriors(
    figure: Callable[[Posteriors], Array],
    prior: Mixture,
    estimates: Array,
    errors: Array,
    refused: Callable[[], Refusal],
) -> Array:
    """One figure of the posterior at each estimate, which has its own standard error.

    A posterior's own refusal speaks of the request's estimate. A design has none, so `refused` takes its place.
    """

    def compute(some: Index) -> Array:
        return figure(Posteriors(prior, estimates[some], errors[some]))

    try:
        return work.in_batches(compute, estimates.size, _POSTERIORS_AT_ONCE / len(prior.components))
    except Refusal as refusal:
        raise (refused() if refusal.code == "accuracy_not_reached" else refusal) from None


def log_odds(prior: Mixture, estimates: Array, errors: Array) -> Array:
    """The log of the posterior odds that the coefficient is positive."""
    against, in_favor = of_posteriors(lambda each: np.array(each.tails(0.0)), prior, estimates, errors, _out_of_reach)
    return np.clip(np.log(in_favor) - np.log(against), -_LARGEST_LOG_ODDS, _LARGEST_LOG_ODDS)  # type: ignore[no-any-return]


def _critical_estimates(prior: Mixture, errors: Array, threshold: float) -> Array:
    """Newton's method on the log odds, which are nearly straight in z = estimate / se, held inside a bracket."""
    goal = float(special.logit(threshold))
    lower, z, upper = _brackets(prior, errors, goal)
    twice, last_miss = np.tile(errors, 2), np.full(errors.size, np.inf)
    for _ in range(_MOST_STEPS):
        size = np.hypot(1.0, z)
        miss, further = _misses(prior, np.append(z, z + _STEP * size), twice, goal).reshape(2, -1)
        lower, upper = np.where(miss < 0, z, lower), np.where(miss < 0, upper, z)
        step = miss / (further - miss) * _STEP * size
        # The error that remains is about the square of the step.
        settled = (np.abs(step) < 1e-5 * size) & (np.abs(miss) < 1e-4)
        useful = settled | ((z - step > lower) & (z - step < upper) & (np.abs(miss) < 0.7 * last_miss))
        z, last_miss = np.where(useful, z - step, (lower + upper) / 2), np.where(useful, np.abs(miss), np.inf)
        if (settled | (upper - lower < 1e-13 * size)).all():
            return z * errors  # type: ignore[no-any-return]
    raise _out_of_reach()


def _misses(prior: Mixture, z: Array, errors: Array, goal: float) -> Array:
    work.spend(work.Cost.SEARCH_STEP)
    return log_odds(prior, z * errors, errors) - goal


def _out_of_reach() -> Refusal:
    message = (
        "The critical estimate is too many standard errors from 0 to be found to six digits: the prior all but "
        "decides the claim by itself. Widen the prior, or check that it is in the coefficient's unit."
    )
    return Refusal("accuracy_not_reached", message, "success_probability")


def _brackets(prior: Mixture, errors: Array, goal: float) -> Array:
    """As rows, in standard errors: a point below each critical estimate, a guess, and a point above it.

    They move outward no further than they must, since a posterior loses digits far from the prior's mass.
    """
    found, open_ = np.full((3, errors.size), np.nan), np.arange(errors.size)
    z = np.tile(_FIRST_POINTS, (errors.size, 1))
    while np.abs(z).max() < _REACH:
        miss = _misses(prior, z.ravel(), np.repeat(errors[open_], z.shape[1]), goal).reshape(z.shape)
        inside = np.flatnonzero((miss[:, 0] < 0) & (miss[:, -1] >= 0))
        after = (miss[inside] >= 0).argmax(axis=1)
        ends = inside, np.array([after - 1, after])
        (lower, upper), (below, above) = z[ends], miss[ends]
        found[:, open_[inside]] = lower, lower + (upper - lower) * below / (below - above), upper
        if inside.size == open_.size:
            return found
        z = np.sort(np.where(miss[:, :1] >= 0, z[:, :1], z[:, -1:]) * [1.0, 2.0, 4.0], axis=1)
        z, open_ = np.delete(z, inside, axis=0), np.delete(open_, inside)
    raise _out_of_reach()


def _false_success(truth: Mixture, errors: Array, critical: Array, assurance: Array) -> Array:
    """P(coefficient ≤ 0 and estimate > critical), to a small share of the assurance."""
    total = np.zeros(errors.size)
    for each in truth.components:
        alone = Mixture([each._replace(weight=1.0)])
        if (mass := float(alone.cdf(np.zeros(1))[0])) < 1e-9 * _LEAST_ASSURANCE:
            continue
        own = _normal_false_success(each, errors, critical) if each.base is NORMAL else np.full(errors.size, np.nan)
        # The closed form is a difference, which is accurate to about 1e-16 however small it is.
        if (open_ := np.isnan(own) | (assurance < 1e-8)).any():
            against = alone if each.base is POINT else alone.truncated(-math.inf, 0.0)
            own[open_] = mass * chance_above(against, errors[open_], critical[open_])
        total += each.weight * own
    return total


def _normal_false_success(truth: Component, errors: Array, critical: Array) -> Array:
    """The coefficient and minus its estimate are jointly normal, so this is their cdf, in terms of Owen's T."""
    mean, sd, total = truth.shift, truth.scale, np.hypot(truth.scale, errors)
    h, k = (0.0 - mean) / sd, (mean - critical) / total
    slope_h = -critical / errors / h
    slope_k = -(mean / sd * errors + critical / errors * sd) / total / k
    owen = special.owens_t(h, slope_h) + special.owens_t(k, slope_k)
    return (special.ndtr(h) + special.ndtr(k) - (np.signbit(h) != np.signbit(k))) / 2 - owen  # type: ignore[no-any-return]


def findings(specification: Specification, claim: Claim, rule: Rule, threshold: float) -> Iterator[Finding]:
    path = specification.prior_path(claim.column)
    nulls = "critical_estimate and calibrated_success_probability are null"
    if claim.certain:
        message = (
            f"The prior is certain that the coefficient is {claim.direction}, so the Bayesian rule succeeds whatever "
            f"the data say, and its type I error is 1. So {nulls}. Give the other sign, or 0, some weight."
        )
        yield Finding("prior_decides", "warning", path, message)
    elif claim.impossible:
        message = (
            f"The prior rules out a {claim.direction} coefficient, so the Bayesian rule never succeeds, and {nulls}."
        )
        yield Finding("prior_decides", "warning", path, message)
    else:
        if claim.probability >= threshold:
            message = (
                f"The claim's prior probability, {percent(claim.probability, certain=False)}, already reaches "
                "success_probability, so the Bayesian rule succeeds unless the data speak against it."
            )
            yield Finding("prior_decides", "warning", path, message)
        if np.isnan(rule.calibrated).any():
            message = f"calibrated_success_probability is null where it is within {_NEAREST_THRESHOLD:g} of 0 or 1."
            yield Finding("undefined_figure", "info", "success_probability", message)
    if np.isnan(rule.p_claim_given_success).any():
        message = f"p_claim_given_success is null where the chance of a success is below {_LEAST_ASSURANCE:g}."
        yield Finding("undefined_figure", "info", "success_probability", message)
    yield from _other_coefficients(specification, claim.column)


def _other_coefficients(specification: Specification, column: int) -> Iterator[Finding]:
    """The rule reads one estimate. A fit of the whole model lets other estimates and priors move this posterior."""
    model, members, joint = specification.model, specification.joint_columns, specification.joint
    tied = []
    if joint and column in members and joint.scales[place := members.index(column)]:
        # The members of a joint t share their scale, so they are dependent even without a correlation.
        linked = (joint.correlation[place].round(13) != 0) | ((joint.df < math.inf) & (joint.scales > 0))
        tied = [
            model.columns[other].name for other, link in zip(members, linked, strict=True) if link and other != column
        ]
    marker = model.columns[column].term.quantity.marker
    alike = [
        each.name for place, each in enumerate(model.columns) if place != column and each.term.quantity.marker == marker
    ]
    alone = "The Bayesian rule's figures are for this coefficient's own estimate under its marginal prior."
    differs = "so that fit's chance of success can differ, and depends on their true values."
    if tied:
        message = (
            f"{alone} A fit of the whole model also borrows from {listed(tied)} through the joint prior, {differs}"
        )
        yield Finding("marginal_rule", "warning", "joint_prior", message)
    elif alike:
        message = (
            f"{alone} Its estimate is correlated with those for {listed(alike)}. In a fit of the whole model, "
            f"informative priors on them move this coefficient too, {differs}"
        )
        yield Finding("marginal_rule", "info", "term", message)
