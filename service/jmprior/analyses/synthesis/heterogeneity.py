"""The posterior of τ, the SD between studies, as a quadrature rule.

The model is yᵢ ~ N(θᵢ, seᵢ²) and θᵢ ~ N(μ, τ²). With wᵢ = 1 / (seᵢ² + τ²) and a flat prior on μ,

    μ | τ ~ N(Σ wᵢ yᵢ / Σ wᵢ, 1 / Σ wᵢ)
    2 log p(y | τ) = Σ log wᵢ − log Σ wᵢ − Q + a constant, where Q = Σ wᵢ (yᵢ − E[μ | τ])².

A normal prior on μ acts as one more study, whose variance does not grow with τ.

The integral is taken over log τ, and in logs. The core's quadrature must be told where the peaks are, but this
posterior can be a narrow peak anywhere, far in the tails of both the prior and the likelihood. So panels are split
until each is either resolved, or shown by an upper bound to hold nothing.
"""

import math
from typing import NamedTuple

import numpy as np
from numpy.polynomial import legendre

from jmprior.core import work
from jmprior.core.arrays import EPS, Array, Index
from jmprior.core.distributions.mixture import Component, Mixture
from jmprior.core.distributions.symmetric import POINT
from jmprior.core.errors import Refusal
from jmprior.core.numerics.quadrature import KRONROD, NODES
from jmprior.core.numerics.roots import Probabilities

# From a function's values at a panel's nodes to the coefficients of its Legendre series.
_TO_SERIES = np.linalg.inv(legendre.legvander(NODES, NODES.size - 1)).T
_WITH_ENDS = np.concatenate([[-1.0], NODES, [1.0]])
_FINE = np.linspace(-1.0, 1.0, 1025)
# From a Legendre series to its values at those points, and to its integrals up to them.
_DENSITY_AT = legendre.legvander(_FINE, NODES.size - 1)
_MASS_BELOW = legendre.legvander(_FINE, NODES.size) @ legendre.legint(np.eye(NODES.size), lbnd=-1)
# The share of the posterior that one panel may get wrong, and the log of the share that one may leave out.
_PANEL_ERROR, _LOG_NEGLIGIBLE = 1e-9, math.log(1e-11)
# A panel is resolved if it is this short in log τ, its log density varies by no more than this, and so does the mean
# of μ, in SDs. Then no peak can hide between its nodes, and the normals that they stand for change smoothly.
_WIDEST, _LOG_DENSITY_RANGE, _MEAN_RANGE = 2.0, 60.0, 6.0
_MOST_ROUNDS, _MOST_PANELS = 60, 20_000
# In units of the pooled standard error. The square must fit a double.
_LARGEST_TAU = 1e130
# Beyond this, a log density has too few decimals left to weigh one τ against another.
_DEEPEST_LOG_DENSITY = 1e10
_CELLS_AT_ONCE = 200_000


class GivenTau(NamedTuple):
    """μ's posterior at each τ, and the two parts of the log likelihood. Both `log_precision` and `q` fall with τ."""

    mean: Array
    variance: Array
    log_precision: Array
    q: Array

    @property
    def log_likelihood(self) -> Array:
        return (self.log_precision - self.q) / 2


class Estimates(NamedTuple):
    """Normal estimates of the studies' coefficients. `varies` is 1 for a study, and 0 for a normal prior on μ."""

    y: Array
    variance: Array
    varies: Array

    def given(self, tau: Array) -> GivenTau:
        work.expect(work.Cost.STUDY_AT_NODE * tau.size * self.y.size)
        squares = tau.ravel() ** 2

        def compute(some: Index) -> Array:
            work.spend(work.Cost.STUDY_AT_NODE * some.size * self.y.size)
            w = 1 / (self.variance[:, None] + self.varies[:, None] * squares[some])
            total = w.sum(axis=0)
            mean = self.y @ w / total
            q = (w * (self.y[:, None] - mean) ** 2).sum(axis=0)
            return np.array([mean, 1 / total, np.log(w).sum(axis=0) - np.log(total), q])

        return GivenTau(*work.in_batches(compute, tau.size, _CELLS_AT_ONCE / self.y.size).reshape(4, *tau.shape))


class _Panels(NamedTuple):
    """Intervals of log τ, with the log of the posterior density of log τ at their nodes, up to a constant."""

    middle: Array
    half: Array
    log_density: Array


class TauPosterior:
    """`tau` and `weights` are the rule, in rising order. The estimates are in units of their pooled standard error."""

    def __init__(self, estimates: Estimates, prior: Mixture) -> None:
        self._prior = prior
        # Below this τ the likelihood is constant to 1e-8, so the prior's mass there counts as lying at zero.
        at_zero = estimates.given(np.zeros(1))
        self._least = 1e-4 / math.sqrt(1 + at_zero.q[0])
        if not (self._least > 0 and np.isfinite(at_zero.log_precision[0])):
            raise _too_far_apart()
        atoms = [each for each in prior.components if each.base is POINT and each.shift > self._least]
        self._points = np.array([0.0, *(each.shift for each in atoms)])
        near_zero = np.logaddexp.reduce(
            [
                math.log(each.weight) + each.base.logcdf(each.standard(np.array([self._least])))
                for each in prior.components
            ]
        )
        self._log_near_zero = float(near_zero[0])
        log_points = np.append(near_zero, np.log([each.weight for each in atoms]))
        log_points += estimates.given(self._points).log_likelihood
        self._panels = _refined(estimates, prior, self._least, float(np.logaddexp.reduce(log_points)))

        middle, half, log_density = self._panels
        logs = np.append(log_points, log_density + np.log(half[:, None] * KRONROD))
        if not math.isfinite(logs.max()) or (logs.size > 1 + len(atoms) and logs.max() < -_DEEPEST_LOG_DENSITY):
            raise _too_far_apart()
        weights = np.exp(logs - logs.max())
        self._log_total = float(logs.max() + math.log(weights.sum()))
        weights /= weights.sum()
        self._masses = np.append(weights[: 1 + len(atoms)], weights[1 + len(atoms) :].reshape(-1, NODES.size).sum(1))
        self._require_tail_covered(estimates)
        tau = np.append(self._points, np.exp(middle[:, None] + half[:, None] * NODES))
        self.tau, self.weights = _thinned(tau, weights, 100 * self._least)

    def _require_tail_covered(self, estimates: Estimates) -> None:
        if unbounded := [each for each in self._prior.components if each.support[1] > _LARGEST_TAU]:
            top = np.array([_LARGEST_TAU])
            beyond = max(math.log(each.weight) + each.base.logsf(each.standard(top))[0] for each in unbounded)
            if beyond + estimates.given(top).log_precision[0] / 2 > self._log_total + math.log(1e-8):
                message = "This prior leaves weight on an SD between studies that is beyond a double. Narrow it."
                raise Refusal("accuracy_not_reached", message, "heterogeneity.prior")

    def quantiles(self, probabilities: Array) -> Array:
        order = np.argsort(np.append(np.log(self._points), self._panels.middle))
        below = self._masses[order].cumsum()
        quantiles = []
        for p in probabilities.tolist():
            place = min(int(np.searchsorted(below, p - 4 * EPS)), order.size - 1)
            piece = order[place]
            share = min(max(1 - (below[place] - p) / self._masses[piece], 0.0), 1.0)
            if piece == 0:
                target = Probabilities.of(np.array([share * math.exp(self._log_near_zero)]))
                quantiles.append(min(self._prior.quantiles(target)[0], self._least))
            elif piece < self._points.size:
                quantiles.append(self._points[piece])
            else:
                quantiles.append(self._within_panel(piece - self._points.size, share))
        return np.array(quantiles)

    def _within_panel(self, panel: int, share: float) -> float:
        """The τ below which this share of a panel's mass lies."""
        middle, half, log_density = (column[panel] for column in self._panels)
        series = np.exp(log_density - log_density.max()) @ _TO_SERIES
        below = _MASS_BELOW @ series
        # The cdf is smooth, so between close points its inverse is a cubic with these ends and slopes.
        step = min(max(int(np.searchsorted(below, share * below[-1])), 1), _FINE.size - 1)
        mass, length = below[step] - below[step - 1], _FINE[step] - _FINE[step - 1]
        s = min(max((share * below[-1] - below[step - 1]) / mass, 0.0), 1.0)
        first, second = np.clip(mass / length / (_DENSITY_AT[step - 1 : step + 1] @ series), 0.0, 3.0)
        along = s + s * (1 - s) * ((first - 1) * (1 - s) - (second - 1) * s)
        return math.exp(middle + half * (_FINE[step - 1] + length * along))


def _first_edges(estimates: Estimates, prior: Mixture, smooth: list[Component], least: float) -> Array:
    """Even steps in log τ while the likelihood may rise, then ever longer ones, and a cut wherever the prior breaks."""
    lower, upper = max(least, prior.support[0]), min(_LARGEST_TAU, prior.support[1])
    last = math.log(np.ptp(estimates.y) + math.sqrt(estimates.variance.min())) + _WIDEST
    steps = np.exp([*np.arange(math.log(least), last, 0.99 * _WIDEST), *(last + 2.0 ** np.arange(1, 9) - 2)])
    ends = [end for each in prior.components for end in each.support]
    kinks = [each.shift + each.scale * mark.at for each in smooth for mark in each.base.landmarks if not mark.width]
    return np.unique(np.log(np.clip([lower, upper, *steps, *ends, *kinks], lower, upper)))


def _refined(estimates: Estimates, prior: Mixture, least: float, log_points: float) -> _Panels:
    """Resolved panels that hold all of the posterior, except the points, whose log mass is given."""
    smooth = [each for each in prior.components if each.base is not POINT and each.support[1] > least]
    kept = [_Panels(np.empty(0), np.empty(0), np.empty((0, NODES.size)))]
    if not smooth:
        return kept[0]
    edges = _first_edges(estimates, prior, smooth, least)
    middle, half, log_kept = (edges[1:] + edges[:-1]) / 2, np.diff(edges) / 2, log_points
    for _ in range(_MOST_ROUNDS):
        if not 0 < half.size <= _MOST_PANELS:
            break
        work.spend(len(smooth) * (work.Cost.QUADRATURE_ROUND + half.size * _WITH_ENDS.size))
        log_tau = middle[:, None] + half[:, None] * _WITH_ENDS
        tau = np.exp(log_tau)
        given = estimates.given(tau)
        # With a row for each component of the prior.
        log_priors, log_masses = map(np.array, zip(*(_on_panels(each, tau) for each in smooth), strict=True))
        logs = log_priors + (given.log_likelihood + log_tau)[:, 1:-1]
        bounds = log_masses + (given.log_precision[:, 0] - given.q[:, -1]) / 2

        log_density = np.logaddexp.reduce(logs, axis=0)
        top = np.maximum(log_density.max(axis=1), -1e300)
        series = np.exp(log_density - top[:, None]) @ _TO_SERIES
        # An unresolved panel's rule may overstate its mass, but its bound cannot.
        log_mass = np.fmin(top + np.log(2 * half * series[:, 0]), np.logaddexp.reduce(bounds, axis=0))
        log_total = np.logaddexp(log_kept, np.logaddexp.reduce(log_mass))
        empty = np.fmax(bounds, logs.max(axis=2) + np.log(2 * half)) < log_total + _LOG_NEGLIGIBLE
        error = np.abs(series[:, -2:]).sum(axis=1)
        resolved = (
            (empty | (np.ptp(logs, axis=2) < _LOG_DENSITY_RANGE)).all(axis=0)
            & (half <= _WIDEST / 2)
            & (np.ptp(given.mean, axis=1) < _MEAN_RANGE * np.sqrt(given.variance[:, 0]))
            # The second test accepts what is only the rounding of a large log.
            & ((np.log(error * half / _PANEL_ERROR) + top < log_total) | (error < 200 * EPS * np.abs(top)))
        )
        needed = ~empty.all(axis=0)
        done, split = needed & resolved, needed & ~resolved
        kept.append(_Panels(middle[done], half[done], log_density[done]))
        log_kept = np.logaddexp.reduce(log_mass[done], initial=log_kept)
        middle, half = (middle[split, None] + half[split, None] * [-0.5, 0.5]).ravel(), np.repeat(half[split] / 2, 2)
    if half.size:
        raise _too_far_apart()
    return _Panels(*map(np.concatenate, zip(*kept, strict=True)))


def _on_panels(component: Component, tau: Array) -> tuple[Array, Array]:
    """A component's log density at each panel's nodes, and an upper bound on the log of its mass in the panel."""
    base, (lower, upper) = component.base, component.support
    center = tau[:, tau.shape[1] // 2]
    # Panels end where supports do, so each is wholly inside or outside, whatever rounding does to its nodes.
    log_weight = np.where((lower < center) & (center < upper), math.log(component.weight), -np.inf)
    x = np.clip(component.standard(tau), *base.support)
    log_density = base.logpdf(x[:, 1:-1].ravel()).reshape(len(x), -1) - math.log(component.scale)
    log_mass = np.fmin(base.logcdf(x[:, -1]), base.logsf(x[:, 0]))
    return log_weight[:, None] + np.fmax(log_density, -np.inf), log_weight + log_mass


def _thinned(tau: Array, weights: Array, small: float) -> tuple[Array, Array]:
    """The rule in order, without nodes of no weight. Below `small` all is linear in τ², so one node serves."""
    order = np.argsort(tau)
    tau, weights = tau[order], weights[order]
    if (mass := weights[low := tau < small].sum()) > 0:
        tau = np.append(math.sqrt(weights[low] @ tau[low] ** 2 / mass), tau[~low])
        weights = np.append(mass, weights[~low])
    kept = weights > 1e-13
    return tau[kept], weights[kept] / weights[kept].sum()


def _too_far_apart() -> Refusal:
    return Refusal(
        "accuracy_not_reached",
        "The studies lie so many standard errors apart, for this heterogeneity prior, that doubles cannot hold the "
        "posterior. Check each study's unit and se, or widen the prior.",
        "heterogeneity.prior",
    )
