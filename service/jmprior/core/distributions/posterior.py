"""The posterior of one coefficient, given an estimate with a normal error: prior(α) × normal(estimate | α, se).

Each component of the prior is updated on its own, and its weight is multiplied by its evidence: the density of the
estimate under it. A normal and a point mass have closed forms, and any other family is integrated.
"""

import math
from collections.abc import Callable
from functools import cached_property

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import EPS, Array, Index, log_sum
from jmprior.core.distributions.base import Distribution
from jmprior.core.distributions.closed_form import complementary
from jmprior.core.distributions.likelihood import DEEP, SHALLOW, TimesLikelihood
from jmprior.core.distributions.mixture import Component, Mixture
from jmprior.core.distributions.symmetric import NORMAL, POINT
from jmprior.core.errors import Refusal
from jmprior.core.numerics.landmarks import TINY, Landmark, Landmarks, distinct
from jmprior.core.numerics.roots import Evaluation, Probabilities, Search, solve
from jmprior.core.work import Cost

# A posterior whose probabilities may be off by more than this is refused.
_WORST_ERROR = 3e-7
_LOG_ROOT_TWO_PI = math.log(2 * math.pi) / 2
_TILTS_AT_ONCE = 200


class _Conjugate:
    """A normal component, or a point mass, which is a normal with no spread."""

    def __init__(self, prior: Component, estimate: Array, se: Array) -> None:
        self.base, sd = prior.base, prior.scale if prior.base is NORMAL else 0.0
        total = np.hypot(sd, se)
        self.log_evidence = NORMAL.logpdf((estimate - prior.shift) / total) - np.log(total)
        self.error = 4 * EPS * np.abs(self.log_evidence)
        self.shift = prior.shift * (se / total) ** 2 + estimate * (sd / total) ** 2
        self.scale = sd * (se / total) if sd else np.ones(se.size)

    def tails(self, row: Index, x: Array) -> tuple[Array, Array]:
        z = (x - self.shift[row]) / self.scale[row]
        return self.base.cdf(z), self.base.sf(z)

    def pdf(self, row: Index, x: Array) -> Array:
        return self.base.pdf((x - self.shift[row]) / self.scale[row]) / self.scale[row]

    def bracket(self, row: Index, target: Probabilities) -> tuple[Array, Array, Array]:
        x = self.shift[row] + self.scale[row] * np.where(target.upper, -1, 1) * self.base.ppf(target.tail)
        return x, x, x

    def component(self) -> Component:
        return Component(self.base, self.shift.item(), self.scale.item())


class _Integrated:
    def __init__(self, prior: Component, estimate: Array, se: Array, depth: float) -> None:
        self.prior = prior
        self.product = TimesLikelihood(prior.base, prior.standard(estimate), se / prior.scale, depth)
        self.log_evidence = self.product.log_total - np.log(se) - _LOG_ROOT_TWO_PI
        # In the prior's standard form, the estimate is rounded to the last digit of the prior's location.
        self.error = self.product.error + EPS * abs(prior.shift) / np.maximum(se, np.abs(estimate))
        # Nor can a posterior be traced that is only a few roundings wide.
        self.error += ((EPS * np.abs(estimate - prior.shift) + TINY * prior.scale) / se) ** 2

    def tails(self, row: Index, x: Array) -> tuple[Array, Array]:
        return self.product.tails(row, self.prior.standard(x))

    def pdf(self, row: Index, x: Array) -> Array:
        return np.exp(self.product.logpdf(row, self.prior.standard(x))) / self.prior.scale

    def bracket(self, row: Index, target: Probabilities) -> tuple[Array, Array, Array]:
        lower, guess, upper = map(self.prior.placed, self.product.bracket(row, *target))
        return lower, guess, upper

    def component(self) -> Component:
        return self.prior._replace(base=Updated(self.product))


class Posteriors:
    """One prior's posteriors, with a row for each estimate and its positive standard error.

    `weights[component, row]` are the posterior weights, `log_evidence` is the log density of each estimate under the
    prior, and `error` bounds the error of a probability. Tails below exp(−depth) may lose their relative accuracy.
    Memory grows by some kilobytes a row where a component is integrated, so send a great many rows in batches.
    """

    def __init__(self, prior: Mixture, estimate: Array, se: Array, depth: float = SHALLOW) -> None:
        work.spend(Cost.COMPONENT * len(prior.components) * estimate.size)
        self.prior, self.size, self._se = prior, estimate.size, se
        self._parts = [
            _Conjugate(each, estimate, se) if each.base in (NORMAL, POINT) else _Integrated(each, estimate, se, depth)
            for each in prior.components
        ]
        logs = np.array([part.log_evidence for part in self._parts])
        logs += np.log([[each.weight] for each in prior.components])
        shares = np.exp(logs - (top := logs.max(axis=0)))
        self.weights: Array = shares / (total := shares.sum(axis=0))
        self.log_evidence: Array = top + np.log(total)
        # The error in a closed form's evidence matters only as far as another component competes with it.
        errors = [
            part.error * (weight if isinstance(part, _Integrated) else weight * (1 - weight))
            for part, weight in zip(self._parts, self.weights, strict=True)
        ]
        self.error: Array = np.where(self.weights == 0, 0.0, errors).sum(axis=0)
        if not (self.error <= _WORST_ERROR).all():
            raise Refusal(
                "accuracy_not_reached",
                "The posterior cannot be computed to six digits: the estimate is thousands of standard errors from "
                "where the prior has its mass, or their scales lie ten orders of magnitude apart. Check that the two "
                "are in the same unit.",
            )

    def _mixed(self, row: Index, values: Array) -> Array:
        """The last two axes of `values` are component and row."""
        weights = self.weights.take(row, axis=1)
        return np.where(weights > 0, weights * values, 0.0).sum(axis=-2)  # type: ignore[no-any-return]

    def _tails(self, row: Index, x: Array) -> tuple[Array, Array]:
        work.spend(Cost.BOTH_TAILS * len(self._parts) * x.size)
        return complementary(*self._mixed(row, np.array([part.tails(row, x) for part in self._parts]).swapaxes(0, 1)))

    def tails(self, x: Array | float) -> tuple[Array, Array]:
        """P(α ≤ x) and P(α > x) for each estimate. `x` is one number, or one for each."""
        return self._tails(np.arange(self.size), np.full(self.size, x, dtype=float))

    def quantile(self, p: float) -> Array:
        """The least x with P(α ≤ x) ≥ p, for each estimate."""
        row, target = np.arange(self.size), Probabilities.of(np.full(self.size, p))
        # A mixture's quantile lies among those of its components.
        lower, guess, upper = np.array([part.bracket(row, target) for part in self._parts]).swapaxes(0, 1)
        if len(self._parts) == 1 and isinstance(self._parts[0], _Conjugate):
            return guess[0]  # type: ignore[no-any-return]
        heaviest, counts = self.weights.argmax(axis=0), self.weights > 0
        ends = np.where(counts, lower, np.inf).min(axis=0), np.where(counts, upper, -np.inf).max(axis=0)
        spread = np.minimum(self._se, min(each.scale for each in self.prior.components))

        def pdf(row: Index, x: Array) -> Array:
            return self._mixed(row, np.array([part.pdf(row, x) for part in self._parts]))

        root = _roots(self._tails, pdf, row, target, (ends[0], guess[heaviest, row], ends[1]), spread)
        for each in self.prior.components:
            if each.base is POINT:
                root = np.where(np.abs(root - each.shift) <= 1e-10 * (abs(each.shift) + spread), each.shift, root)
        return np.clip(root, *self.prior.support)

    @property
    def median(self) -> Array:
        return self.quantile(0.5)

    def mixture(self) -> Mixture:
        """The posterior, where there is a single estimate."""
        pairs = zip(self._parts, self.weights[:, 0].tolist(), strict=True)
        return Mixture(part.component()._replace(weight=weight) for part, weight in pairs if weight > 0)


def posterior_of(prior: Mixture, estimate: float, se: float) -> Posteriors:
    """For one estimate, with tails that keep their digits however small they are."""
    return Posteriors(prior, np.array([estimate]), np.array([se]), DEEP)


class Updated(Distribution):
    """The posterior under one integrated component, in that component's standard form."""

    # A value of the cdf takes two small integrals, which charge for themselves. This is what sums foresee.
    cost = Cost.TRUNCATED_CDF * Cost.LOGGED_CDF * Cost.GAMMA_CDF

    def __init__(self, product: TimesLikelihood) -> None:
        self._product, self.support, self.edge_power = product, product.base.support, product.base.edge_power

    @cached_property
    def landmarks(self) -> Landmarks:  # type: ignore[override]
        width = min(self._product.spread.item(), self.moments[1])
        modes = [Landmark(at, width) for at in self.ppf(np.array([0.5, 1e-4, 1 - 1e-4])).tolist()]
        return distinct([*modes, *self._product.base.landmarks], keep_orders=True)

    def logpdf(self, x: Array) -> Array:
        return self._product.logpdf(np.zeros(1, dtype=np.intp), x)

    def _tails(self, x: Array) -> tuple[Array, Array]:
        below, above = complementary(*self._product.tails(np.zeros(x.size, dtype=np.intp), x.ravel()))
        return below.reshape(x.shape), above.reshape(x.shape)

    def cdf(self, x: Array) -> Array:
        return self._tails(x)[0]

    def sf(self, x: Array) -> Array:
        return self._tails(x)[1]

    def quantiles(self, target: Probabilities) -> Array:
        shape, row = target.tail.shape, np.zeros(target.tail.size, dtype=np.intp)
        target = Probabilities(target.tail.ravel(), np.broadcast_to(target.upper, shape).ravel())
        lower, guess, upper = self._product.bracket(row, *target)
        spread = np.maximum(upper - lower, 1e-290)
        root = _roots(self._product.tails, lambda _, x: self.pdf(x), row, target, (lower, guess, upper), spread)
        return np.clip(root, *self.support).reshape(shape)

    def ppf(self, p: Array) -> Array:
        return self.quantiles(Probabilities.of(p))

    def isf(self, p: Array) -> Array:
        return self.quantiles(Probabilities(np.minimum(p, 1 - p), p < 0.5))

    @cached_property
    def moments(self) -> tuple[float, float]:
        origin, z, logs = self._product.nodes
        weights = np.exp(logs)
        offset = float(weights @ z)
        return origin + offset, math.sqrt(weights @ (z - offset) ** 2)

    def finite_log_mgf(self, t: Array) -> Array:
        product, (origin, z, logs) = self._product, self._product.nodes
        distinct_t, positions = np.unique(t, return_inverse=True)

        def compute(some: Index) -> Array:
            tilt = distinct_t[some]
            work.spend(Cost.PLAIN_CDF * tilt.size * z.size / 2)
            result = tilt * origin + log_sum((tilt[:, None] * z + logs).T)
            # A strong tilt moves the mass to where the posterior's own nodes are too few.
            if (far := np.abs(tilt) * product.spread > 2).any():
                center, spread = (np.repeat(each, far.sum()) for each in (product.center, product.spread))
                tilted = TimesLikelihood(product.base, center, spread, SHALLOW, tilt[far])
                result[far] = tilted.log_total - product.log_total
            return result

        return work.in_batches(compute, distinct_t.size, _TILTS_AT_ONCE)[positions]


def _roots(
    tails: Callable[[Index, Array], tuple[Array, Array]],
    pdf: Callable[[Index, Array], Array],
    row: Index,
    target: Probabilities,
    bracket: tuple[Array, Array, Array],
    spread: Array,
) -> Array:
    def evaluate(row: Index, x: Array) -> Evaluation:
        work.spend(Cost.SEARCH_STEP)
        below, above = tails(row, x)
        return Evaluation((below > above)[None], np.log(np.minimum(below, above))[None], np.log(pdf(row, x))[None])

    lower, guess, upper = bracket
    return solve(evaluate, np.ones(1), Search(row, target, guess, lower, upper, guess, spread, guess), 1e-11)[0]
