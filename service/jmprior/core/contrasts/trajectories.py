"""Latent trajectories, and the features that terms read from them."""

import math
from abc import ABC, abstractmethod
from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.core.arrays import Array, sums_between, without_residue
from jmprior.core.contrasts.differences import TermMove, Times, difference_matrix
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model
from jmprior.core.terms.steps import Move, OutsideDomain, Step, evaluate
from jmprior.core.terms.term import Term
from jmprior.core.terms.transforms import Standardize
from jmprior.core.units import DAYS_PER
from jmprior.core.wording import number

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(8)
MAX_DEGREE = 2 * _NODES.size - 1


class Trajectory(ABC):
    """A marker's latent course."""

    @abstractmethod
    def through(self, steps: Sequence[Step]) -> "Trajectory":
        """On the modeled scale, which these steps lead to."""

    @abstractmethod
    def derivative(self, t: Array, order: int) -> Array: ...

    @abstractmethod
    def mean(self, start: Array, end: Array) -> Array:
        """The average over each interval, or the value where it has no length."""

    @abstractmethod
    def mean_slope(self, start: Array, end: Array) -> Array:
        """The change over each interval divided by its length, however short, or the slope where it has none."""

    @abstractmethod
    def magnitude(self, t: Array, order: int) -> Array:
        """The size of the numbers that are added up to give this derivative, which sets its rounding."""

    def mean_magnitude(self, start: Array, end: Array) -> Array:
        """As `magnitude`, for the average over each interval."""
        return self.magnitude(start, 0) + self.magnitude(end, 0)


@dataclass(frozen=True)
class Polynomial(Trajectory):
    coefficients: Array

    def through(self, steps: Sequence[Step]) -> "Polynomial":
        intercept, others = self.coefficients[:1], self.coefficients[1:]
        for step in steps:
            if isinstance(step, Standardize):
                others = others / step.scale
            elif others.any():
                message = 'A polynomial belongs on the scale of the longitudinal model. Say "unit": "modeled".'
                raise Refusal("ambiguous_unit", message, "unit")
            intercept = _levels_through([step], intercept, "coefficients")
        return Polynomial(np.concatenate([intercept, others]))

    def derivative(self, t: Array, order: int) -> Array:
        """By Horner's rule. numpy's polyder and polyval take several times as long on short arrays."""
        total = np.zeros(t.shape)
        for power in range(self.coefficients.size - 1, order - 1, -1):
            total = total * t + math.perm(power, order) * self.coefficients[power]
        return total

    def mean(self, start: Array, end: Array) -> Array:
        # Gauss's rule is exact here, and unlike an antiderivative it loses nothing over a short window.
        level = self.derivative(end, 0)
        at_nodes = self.derivative(start[:, None] + (end - start)[:, None] * (1 + _NODES) / 2, 0)
        return level + (at_nodes - level[:, None]) @ _WEIGHTS / 2

    def mean_slope(self, start: Array, end: Array) -> Array:
        return Polynomial(self.coefficients[1:] * np.arange(1, self.coefficients.size)).mean(start, end)

    def magnitude(self, t: Array, order: int) -> Array:
        return Polynomial(np.abs(self.coefficients)).derivative(t, order)


@dataclass(frozen=True)
class JoinedPoints(Trajectory):
    times: Array
    values: Array

    def through(self, steps: Sequence[Step]) -> "JoinedPoints":
        return JoinedPoints(self.times, _levels_through(steps, self.values, "values"))

    def _segment(self, t: Array) -> np.ndarray:
        slack = 1e-12 * self.times[-1]
        if t.min() < self.times[0] - slack or t.max() > self.times[-1] + slack:
            needed = t.min() if t.min() < self.times[0] - slack else t.max()
            message = f"The terms need this trajectory at time {number(needed)}, outside its points. Add a point."
            raise Refusal("invalid_request", message, "times")
        return np.clip(self.times.searchsorted(t + slack, side="right") - 1, 0, self.times.size - 2)  # type: ignore[no-any-return]

    def derivative(self, t: Array, order: int) -> Array:
        segment = self._segment(t)
        if order == 2:
            raise Refusal("invalid_request", "Points joined by lines have no acceleration. Give coefficients.", "times")
        return (
            np.interp(t, self.times, self.values)
            if order == 0
            else (np.diff(self.values) / np.diff(self.times))[segment]
        )

    def mean(self, start: Array, end: Array) -> Array:
        first, last = self._segment(start), self._segment(end)
        at_start, at_end = self.derivative(start, 0), self.derivative(end, 0)
        times, values = self.times, self.values
        whole = sums_between(np.diff(times) * (values[1:] + values[:-1]) / 2, first + 1, last)
        head = (times[first + 1] - start) * (at_start + values[first + 1]) / 2
        tail = (end - times[last]) * (values[last] + at_end) / 2
        return np.where(first == last, (at_start + at_end) / 2, (head + whole + tail) / (end - start))

    def mean_slope(self, start: Array, end: Array) -> Array:
        first, last = self._segment(start), self._segment(end)
        times, values = self.times, self.values
        slopes = np.diff(values) / np.diff(times)
        head, tail = slopes[first] * (times[first + 1] - start), slopes[last] * (end - times[last])
        return np.where(  # type: ignore[no-any-return]
            first == last, slopes[first], (head + (values[last] - values[first + 1]) + tail) / (end - start)
        )

    @cached_property
    def _lengths_and_sizes(self) -> tuple[Array, Array]:
        """Each segment's length, and the size of the numbers that give a value on it."""
        times, values = self.times, self.values
        # A jump that is drawn as two close points must not make every figure beside it count as rounding.
        lengths = np.maximum(np.diff(times), 1e-3 * times[1:])
        # A time's own rounding counts too, by the slope.
        sizes = np.maximum(np.abs(values[:-1]), np.abs(values[1:])) + np.abs(np.diff(values)) / lengths * times[1:]
        return lengths, sizes

    def magnitude(self, t: Array, order: int) -> Array:
        times, (lengths, sizes) = self.times, self._lengths_and_sizes
        # At a joint, either segment may have given the figure.
        before = np.clip(times.searchsorted(t * (1 - 1e-12)) - 1, 0, lengths.size - 1)
        after = np.clip(times.searchsorted(t * (1 + 1e-12), side="right") - 1, 0, lengths.size - 1)
        return (sizes / lengths**order)[[before, after]].max(axis=0)  # type: ignore[no-any-return]

    def mean_magnitude(self, start: Array, end: Array) -> Array:
        first, last, (lengths, sizes) = self._segment(start), self._segment(end), self._lengths_and_sizes
        inner = sums_between(lengths * sizes, first + 1, last) / (end - start)
        return super().mean_magnitude(start, end) + np.where(first == last, 0.0, inner)


@dataclass(frozen=True)
class SteinFojo(Trajectory):
    """baseline × (exp(−shrinkage t) + exp(growth t) − 1) + offset."""

    baseline: float
    shrinkage: float
    growth: float
    offset: float = 0.0

    def through(self, steps: Sequence[Step]) -> "SteinFojo":
        baseline, offset = self.baseline, self.offset
        for step in steps:
            if not isinstance(step, Standardize):
                message = (
                    "A Stein-Fojo curve is the longitudinal model, so modeled_as is identity. For a log, use transform."
                )
                raise Refusal("invalid_request", message, "stein_fojo")
            baseline, offset = baseline / step.scale, (offset - step.center) / step.scale
        return SteinFojo(baseline, self.shrinkage, self.growth, offset)

    def derivative(self, t: Array, order: int) -> Array:
        s, g = self.shrinkage, self.growth
        if order == 0:
            return self.baseline * (np.exp(-s * t) + np.expm1(g * t)) + self.offset  # type: ignore[no-any-return]
        return self.baseline * ((-s) ** order * np.exp(-s * t) + g**order * np.exp(g * t))

    def mean(self, start: Array, end: Array) -> Array:
        shrinking, growing = self._exponentials(start, end)
        return self.baseline * (shrinking + (growing - 1)) + self.offset

    def mean_slope(self, start: Array, end: Array) -> Array:
        shrinking, growing = self._exponentials(start, end)
        return self.baseline * (self.growth * growing - self.shrinkage * shrinking)

    def _exponentials(self, start: Array, end: Array) -> list[Array]:
        """The mean of each: that of exp(r t) is exp(r start) (exp(r length) − 1) / (r length)."""
        return [np.exp(rate * start) * special.exprel(rate * (end - start)) for rate in (-self.shrinkage, self.growth)]

    def magnitude(self, t: Array, order: int) -> Array:
        s, g = self.shrinkage, self.growth
        offset = 0.0 if order else abs(self.offset)
        return abs(self.baseline) * (s**order * np.exp(-s * t) + g**order * np.exp(g * t)) + offset

    def parameter(self, name: str) -> float:
        s, g = self.shrinkage, self.growth
        return {"growth_rate": g, "shrinkage_rate": s, "time_to_growth": math.log(s / g) / (s + g)}[name]


def _levels_through(steps: Sequence[Step], levels: Array, field: str) -> Array:
    if (outside := np.isnan(modeled := evaluate(steps, levels))).any():
        message = f"{levels[outside.argmax()]:g} lies outside the scale on which this marker is modeled."
        raise Refusal("outside_domain", message, f"{field}[{outside.argmax()}]")
    return modeled


def _stretch_read(term: Term, t: Array, time_unit: str) -> tuple[Array, Array, float]:
    """The start and the end of what the term reads at each time, and the length of its own unit of time."""
    per_own = DAYS_PER[term.time_unit or time_unit] / DAYS_PER[time_unit]

    def earlier(by: float) -> Array:
        return np.maximum(without_residue(t - by * per_own, 4 * t) if by else t, 0.0)

    start = np.zeros(t.shape) if term.window is None else earlier(term.lag + term.window)
    return start, earlier(term.lag), per_own


def feature_over_time(term: Term, trajectory: Trajectory, t: Array, time_unit: str) -> Array:
    """The term's feature, in the term's own time unit. `t` and the trajectory are in `time_unit`."""
    start, end, per_own = _stretch_read(term, t, time_unit)
    match term.feature.name:
        case "area":
            feature = trajectory.mean(start, end) * (end - start)
        case "average":
            feature = trajectory.mean(start, end)
        case "change":
            feature = trajectory.mean_slope(start, end) * (end - start)
        case "rate":
            feature = trajectory.mean_slope(start, end)
        case name if term.feature.kinetic:
            if not isinstance(trajectory, SteinFojo):
                raise Refusal("invalid_request", f"A term reads the {name}, which only a stein_fojo curve has.")
            feature = np.full(t.shape, trajectory.parameter(name))
        case _ if term.feature.random:
            if isinstance(trajectory, SteinFojo):
                message = f"A Stein-Fojo curve has no {term.feature.name}. Read its growth_rate or shrinkage_rate."
                raise Refusal("invalid_request", message, "stein_fojo")
            feature = trajectory.derivative(start, -term.feature.time_power)
        case _:
            feature = trajectory.derivative(end, -term.feature.time_power)
    return feature * per_own**-term.feature.time_power


def settled(term: Term, feature: Array, summands: Sequence[Trajectory], t: Array, time_unit: str) -> Array:
    """The feature of a sum of trajectories, without the rounding that a link would turn into a wrong figure.

    −0.9 + 0.3 × 3 is not quite 0, so its log would be defined, and it would fall short of a step there.
    """
    if term.linear or term.feature.kinetic or term.feature.random:
        return feature
    start, end, per_own = _stretch_read(term, t, time_unit)
    magnitude = sum(_magnitude(term, each, start, end) for each in summands) * per_own**-term.feature.time_power
    magnitude = np.nan_to_num(magnitude, posinf=0.0)
    return term.onto_breaks(without_residue(feature, magnitude), magnitude)


def _magnitude(term: Term, trajectory: Trajectory, start: Array, end: Array) -> Array:
    """The size of the numbers that give the term's feature, in the trajectory's unit of time."""
    if term.feature.name == "average":
        return trajectory.mean_magnitude(start, end)
    if term.feature.name == "area":
        # The window's ends are rounded times, and so add or drop a sliver at the level there.
        slivers: Array = end * (np.abs(trajectory.derivative(start, 0)) + np.abs(trajectory.derivative(end, 0)))
        return trajectory.mean_magnitude(start, end) * (end - start) + slivers
    order = -term.feature.time_power
    at_end = trajectory.magnitude(end, order)
    return at_end + trajectory.magnitude(start, order) if term.feature.windowed else at_end


class Pair(NamedTuple):
    """Subject A's and subject B's trajectory on one term's scale, and where the request holds each."""

    trajectories: tuple[Trajectory, Trajectory]
    paths: tuple[str, str]

    def path_of(self, _: int, end: bool) -> str:
        return self.paths[end]


def contrasts_over_time(model: Model, pairs: Mapping[int, Pair], t: Array, time_unit: str) -> Contrasts:
    """A contrast for each time. Terms with no pair of trajectories are held fixed."""
    rows, moves = np.arange(t.size), []
    for index, pair in pairs.items():
        term, features = model.terms[index], []
        for trajectory, path in zip(*pair, strict=True):
            with within(path):
                feature = feature_over_time(term, trajectory, t, time_unit)
                features.append(settled(term, feature, [trajectory], t, time_unit))
        a, b = features
        delta = without_residue(b - a, np.abs(a))
        if term.feature.random:
            # Trajectories show the difference of two random effects, but not their levels.
            moves.append(TermMove(index, rows, Move(delta=delta), (), Pair(pair[0], (f"terms[{index}]",) * 2).path_of))
        else:
            moves.append(TermMove(index, rows, Move(a, b, delta), (), pair.path_of))
    times = Times(t * DAYS_PER[time_unit], lambda row: f"at[{row}]")
    try:
        differences, modeled = difference_matrix(model, moves, t.size, lambda _: "trajectories", times, drop_tiny=True)
    except Refusal as refusal:
        if isinstance(outside := refusal.__cause__, OutsideDomain):
            refusal.message = f"At time {number(t[outside.row])} this trajectory {outside}. Choose other times."
        elif refusal.code == "start_required":
            refusal.message = (
                "An interaction needs trajectories for both of its markers. A nonlinear term or an interaction of a "
                "random effect needs its level, which a trajectory does not show: use hazard-ratios for that."
            )
        raise
    return Contrasts([], differences, modeled, model.causes, rows.repeat(len(model.hazards)), rows)
