"""A two-arm trial, worked out by brute force: survival by product rules, and the trial itself by simulation."""

from collections.abc import Callable
from dataclasses import dataclass
from itertools import product
from typing import Any, NamedTuple

import numpy as np
from scipy import integrate, optimize, special

Numbers = Any
# From the standard normals z[k], the arm (0 or 1) and the time to the columns. All three broadcast.
Columns = Callable[[Numbers, int, Numbers], list[Numbers]]

# Points on each axis, by dimension: for a fine and for a coarse rule.
_POINTS = {2: (121, 91), 3: (31, 27), 4: (14, 12)}


class Curves(NamedTuple):
    """`survival` and `hazard` are by arm and time."""

    baseline: float
    survival: Numbers
    hazard: Numbers
    events_per_subject: float
    # By arm, step of time and way of leaving (an event, or censoring), the chance that a subject leaves so.
    outcomes: Numbers


def _rule(dimension: int, points: int) -> tuple[Numbers, Numbers]:
    if points > 15:
        nodes = np.linspace(-6.5, 6.5, points)
        weights = np.exp(-(nodes**2) / 2)
    else:
        nodes, weights = special.roots_hermitenorm(points)
    z, weights = np.array(list(product(nodes, repeat=dimension))), np.prod(list(product(weights, repeat=dimension)), 1)
    kept = weights > 1e-11 * weights.max()
    return z[kept].T, weights[kept] / weights[kept].sum()


@dataclass(frozen=True)
class TwoArms:
    columns: Columns
    dimension: int
    accrual: float
    follow_up: float
    median_time: float
    dropout_rate: float

    @property
    def duration(self) -> float:
        return self.accrual + self.follow_up

    def log_ratio(self, coefficients: Numbers, z: Numbers, arm: int, t: Numbers) -> Numbers:
        """Against the control subject on the mean trajectory, whose hazard is constant."""
        pairs = zip(self.columns(z, arm, t), self.columns(np.zeros(self.dimension), 0, t), strict=True)
        return sum(alpha * (own - mean) for alpha, (own, mean) in zip(coefficients, pairs, strict=True)) + 0 * t

    def curves(self, coefficients: Numbers, places: list[int], steps: int, fine: bool) -> Curves:
        """At these places among `steps` equal steps through the trial. Time is integrated by Simpson's rule."""
        z, weights = _rule(self.dimension, _POINTS[self.dimension][not fine])
        z, early = z[:, :, None], np.linspace(0, self.median_time, steps + 1)
        totals = integrate.simpson(np.exp(self.log_ratio(coefficients, z, 0, early)), x=early)
        baseline = np.exp(optimize.brentq(lambda x: weights @ np.exp(-np.exp(x) * totals) - 0.5, -30, 30, xtol=1e-12))
        times, survival, density = np.linspace(0, self.duration, steps + 1), [], []
        for arm in (0, 1):
            hazards = baseline * np.exp(self.log_ratio(coefficients, z, arm, times))
            alive = np.exp(-np.abs(integrate.cumulative_simpson(hazards, dx=times[1], initial=0)))
            survival.append(weights @ alive)
            density.append(weights @ (alive * hazards))
        survival, density = np.array(survival), np.array(density)
        followed = np.minimum((self.duration - times) / self.accrual, 1) if self.accrual else 1.0
        followed = followed * np.exp(-self.dropout_rate * times)
        events = np.diff(integrate.cumulative_simpson(followed * density, x=times, initial=0))
        leaving = -np.diff(followed * survival)
        # Those who are still there at the end leave in a step of their own.
        last = np.stack([np.zeros(2), (followed * survival)[:, -1]], axis=1)[:, None]
        outcomes, seen = np.hstack([np.stack([events, leaving - events], axis=2), last]), events.sum() / 2
        return Curves(float(baseline), survival[:, places], (density / survival)[:, places], float(seen), outcomes)

    def baselines(self, coefficients: Numbers) -> Numbers:
        """For each column of `coefficients`, roughly, by bisection."""
        z, weights = _rule(self.dimension, {2: 14, 3: 7, 4: 5}[self.dimension])
        nodes, shares = special.roots_sh_legendre(8)
        ratios = (np.exp(self.log_ratio(coefficients[:, :, None], z, 0, self.median_time * node)) for node in nodes)
        totals = self.median_time * sum(share * ratio for share, ratio in zip(shares, ratios, strict=True))
        logs = np.zeros(len(totals))
        for step in 20 * 0.5 ** np.arange(16):
            logs += np.where(np.exp(-np.exp(logs)[:, None] * totals) @ weights > 0.5, step, -step)
        return np.exp(logs)

    def simulate(self, rng: np.random.Generator, coefficients: Numbers, baselines: Numbers, subjects: int) -> Numbers:
        """A trial for each column of `coefficients`: by trial, the subjects' times and whether each had the event."""
        shape, width, arms = (len(baselines), subjects // 2), self.duration / 40, []
        for arm in (0, 1):
            z, left = rng.standard_normal((self.dimension, *shape)), rng.exponential(size=shape)
            event = np.zeros(shape)
            # Each subject uses up an exponential variable, at a hazard that is constant within a step.
            for middle in np.arange(0.5, 40) * width:
                hazards = baselines[:, None] * np.exp(self.log_ratio(coefficients[:, :, None], z, arm, middle))
                event += np.clip(left / hazards, 0, width)
                left -= hazards * width
            censored = self.duration - self.accrual * rng.random(shape)
            if self.dropout_rate:
                censored = np.minimum(censored, rng.exponential(1 / self.dropout_rate, shape))
            arms.append(np.stack([np.minimum(event, censored), (left < 0) & (event < censored)], axis=1))
        return np.concatenate(arms, axis=2)


def large_sample_power(outcomes: Numbers, subjects: float, sign: int, level: float) -> float:
    """The statistic is a function of each arm's multinomial shares, whose gradient a complex step gives."""
    shares = outcomes + 1e-20j * np.eye(outcomes.size).reshape(-1, *outcomes.shape)
    leaving, events = shares.sum(axis=3), shares[..., 0]
    at_risk = leaving[..., ::-1].cumsum(axis=2)[..., ::-1] - leaving / 2 + 1e-12
    treated, both = at_risk[:, 1] / at_risk.sum(axis=1), events.sum(axis=1)
    statistic = (events[:, 1] - treated * both).sum(axis=1) / np.sqrt((treated * (1 - treated) * both).sum(axis=1))
    gradient = (statistic.imag / 1e-20).reshape(outcomes.shape)
    variance = ((outcomes * gradient**2).sum(axis=(1, 2)) - (outcomes * gradient).sum(axis=(1, 2)) ** 2).sum()
    return float(
        special.ndtr((sign * statistic[0].real * np.sqrt(subjects / 2) + special.ndtri(level)) / variance**0.5)
    )


def log_rank(trials: Numbers) -> Numbers:
    """The signed statistic of each simulated trial, in which no event is tied."""
    subjects, order = trials.shape[2], trials[:, 0].argsort(axis=1)
    treated, event = order >= subjects // 2, np.take_along_axis(trials[:, 1], order, axis=1)
    share = treated[:, ::-1].cumsum(axis=1)[:, ::-1] / np.arange(subjects, 0, -1)
    return (event * (treated - share)).sum(axis=1) / np.sqrt((event * share * (1 - share)).sum(axis=1))
