"""Quantiles of many mixtures at once, by safeguarded Newton steps."""

from collections.abc import Callable
from typing import NamedTuple

import numpy as np

from jmprior.core.arrays import EPS, Array, Index, Mask, log_sum

_MAX_STEPS = 200
# Masses this close are equal. A weight of 0.025 is the tail of a level of 0.95, though their doubles differ.
SAME_MASS = 4 * EPS


class Probabilities(NamedTuple):
    """Cumulative probabilities, each given by its nearer tail so that 1 − 1e-20 keeps its digits."""

    tail: Array
    upper: Mask

    @staticmethod
    def of(p: Array) -> "Probabilities":
        return Probabilities(np.minimum(p, 1 - p), p > 0.5)

    @property
    def below(self) -> Array:
        return np.where(self.upper, 1 - self.tail, self.tail)

    def take(self, which: Index | Mask) -> "Probabilities":
        return Probabilities(self.tail[which], self.upper[which])


class Evaluation(NamedTuple):
    """Each component of a mixture (rows) at each point (columns)."""

    # Whether the point lies above the component's median, so that its smaller tail is the upper one.
    passed: Mask
    # The smaller tail, and in `error` its absolute error.
    log_tail: Array
    log_density: Array
    error: Array | None = None


class Search(NamedTuple):
    """One quantile in each position. It is known to lie in [lower, upper]."""

    row: Index
    target: Probabilities
    guess: Array
    lower: Array
    upper: Array
    # Steps are taken in asinh((x − center) / spread), in which heavy tails are straight lines.
    center: Array
    spread: Array
    # Accuracy is relative to the larger of `spread` and the distance from `origin`.
    origin: Array

    def take(self, which: Index | Mask) -> "Search":
        return Search(self.row[which], self.target.take(which), *(column[which] for column in self[2:]))


class Balance(NamedTuple):
    """F(x) − p, as a surplus less a deficit: two sums of positive terms, which lose nothing to cancellation.

    With P the components whose median x has passed, F(x) − p = Σ_{not P} w F(x) − Σ_P w (1 − F(x)) + (Σ_P w − p).
    This is what places a median rightly between two far components of equal weight, where F is flat to many digits.
    """

    log_surplus: Array
    log_deficit: Array
    # The derivative of log_surplus − log_deficit.
    slope: Array
    error: Array

    @property
    def excess(self) -> Array:
        return np.exp(self.log_surplus) - np.exp(self.log_deficit)


def balance(at: Evaluation, weights: Array, target: Probabilities) -> Balance:
    passed = at.passed
    whole = weights @ (passed != target.upper)
    constant = np.where(target.upper, target.tail - whole, whole - target.tail)
    constant[(whole > 0) & (np.abs(constant) < SAME_MASS)] = 0.0
    log_weights = np.log(weights)[:, None]

    def total(logs: Array, which: Mask) -> Array:
        return log_sum(np.where(which, logs + log_weights, -np.inf))

    log_surplus = np.logaddexp(total(at.log_tail, ~passed), np.log(np.maximum(constant, 0.0)))
    log_deficit = np.logaddexp(total(at.log_tail, passed), np.log(np.maximum(-constant, 0.0)))
    slope = np.exp(total(at.log_density, ~passed) - log_surplus) + np.exp(total(at.log_density, passed) - log_deficit)
    error = np.zeros(slope.shape) if at.error is None else weights @ at.error
    return Balance(log_surplus, log_deficit, slope, error)


def solve(
    evaluate: Callable[[Index, Array], Evaluation], weights: Array, search: Search, rtol: float
) -> tuple[Array, Array]:
    """The least x with F(x) ≥ p for each position, and an estimate of its error."""
    lower = search.lower - 1e-9 * np.abs(search.lower) - 1e-300
    upper = search.upper + 1e-9 * np.abs(search.upper) + 1e-300
    x = np.clip(search.guess, lower, upper)
    root, error = np.full(x.shape, np.nan), np.full(x.shape, np.inf)
    open_, last_miss, halvings = np.arange(x.size), np.full(x.shape, np.inf), np.zeros(x.shape, dtype=int)

    for _ in range(_MAX_STEPS):
        center, spread = search.center[open_], search.spread[open_]
        target = search.target.take(open_)
        at_x = balance(evaluate(search.row[open_], x), weights, target)
        reached = at_x.log_surplus >= at_x.log_deficit
        lower, upper = np.where(reached, lower, x), np.where(reached, x, upper)
        miss = at_x.log_surplus - at_x.log_deficit
        step = -miss / at_x.slope
        tolerance = np.maximum(rtol * np.maximum(np.abs(x - search.origin[open_]), spread), 4 * EPS * np.abs(x))

        # Beside a pole every step is small, so the miss must be small too.
        converged = (np.abs(step) <= tolerance) & (np.abs(miss) < 1e-5)
        failed = np.isnan(at_x.excess + at_x.error)
        done = converged | failed | (upper - lower <= tolerance)
        noise = np.where(at_x.error > 0, at_x.error / np.exp(at_x.log_deficit) / at_x.slope, 0.0)
        root[open_[done]] = np.where(converged, x + step, upper)[done]
        error[open_[done]] = np.where(converged, np.abs(step) + 2 * noise, upper - lower)[done]
        root[open_[failed]], error[open_[failed]] = np.nan, np.inf
        if done.all():
            break

        bent_step = step / np.hypot(x - center, spread)
        bent = center + spread * np.sinh(np.arcsinh((x - center) / spread) + bent_step)
        x = np.where(np.abs(bent_step) < 1e-6, x + step, bent)
        stray = ~((x > lower) & (x < upper) & (np.abs(miss) < 0.9 * last_miss))
        if stray.any():
            x = np.where(stray, _split(lower, upper, center, spread, halvings), x)
        last_miss, halvings = np.where(stray, np.inf, np.abs(miss)), halvings + stray
        going = ~done
        open_, halvings = open_[going], halvings[going]
        x, lower, upper, last_miss = x[going], lower[going], upper[going], last_miss[going]
    return root, error


def _split(lower: Array, upper: Array, center: Array, spread: Array, halvings: Index) -> Array:
    """A point inside each bracket. Every third split is at zero or the geometric mean, to find atoms and poles."""
    bent = center + spread * np.sinh(
        (np.arcsinh((lower - center) / spread) + np.arcsinh((upper - center) / spread)) / 2
    )
    geometric = np.sign(lower + upper) * np.sqrt(np.abs(lower) + 1e-305) * np.sqrt(np.abs(upper) + 1e-305)
    point = np.where(halvings % 3 == 2, np.where((lower < 0) & (upper > 0), 0.0, geometric), bent)
    return np.where((point > lower) & (point < upper), point, lower / 2 + upper / 2)
