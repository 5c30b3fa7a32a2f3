"""The posterior of one coefficient, given an estimate with a normal error: prior(α) × normal(estimate | α, se).

Each component of the prior is updated on its own, and its weight is multiplied by the predictive density of the
estimate under it. A normal and a point mass have closed forms, and any other family is integrated.
"""

import math
from collections.abc import Callable, Iterator, Sequence
from functools import cached_property
from itertools import groupby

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
_NEWTON_STEPS = 10


class _Conjugate:
    """Normal components, or point masses, which are normals with no spread. Arrays are by component and estimate."""

    def __init__(self, priors: Sequence[Component], estimate: Array, se: Array) -> None:
        work.spend(Cost.CELL * len(priors) * estimate.size)
        self.base = priors[0].base
        center, sd = np.array([(each.shift, each.scale * (self.base is NORMAL)) for each in priors]).T[:, :, None]
        # This is hypot(sd, se), in a quarter of its time.
        total = (larger := np.maximum(sd, se)) * np.sqrt(1 + (np.minimum(sd, se) / larger) ** 2)
        self.log_predictive = NORMAL.logpdf((estimate - center) / total) - np.log(total)
        self.error = 4 * EPS * np.abs(self.log_predictive)
        self.shift = center * (kept := se / total) ** 2 + estimate * (sd / total) ** 2
        self.scale = sd * kept if self.base is NORMAL else np.ones(total.shape)

    def _standard(self, row: Index, x: Array) -> Array:
        return (x - self.shift.take(row, axis=1)) / self.scale.take(row, axis=1)  # type: ignore[no-any-return]

    def tails(self, row: Index, x: Array) -> Array:
        z = self._standard(row, x)
        return np.array([self.base.cdf(z), self.base.sf(z)])

    def pdf(self, row: Index, x: Array) -> Array:
        return self.base.pdf(self._standard(row, x)) / self.scale[:, row]

    def bracket(self, row: Index, target: Probabilities) -> Array:
        x = self.shift[:, row] + self.scale[:, row] * np.where(target.upper, -1, 1) * self.base.ppf(target.tail)
        return np.array([x, x, x])

    def components(self) -> list[Component]:
        return [Component(self.base, a.item(), b.item()) for a, b in zip(self.shift, self.scale, strict=True)]


class _Integrated:
    """One component of any other family. Its arrays have an axis for components too."""

    def __init__(self, prior: Component, estimate: Array, se: Array, depth: float) -> None:
        work.spend(Cost.COMPONENT * estimate.size)
        self.prior = prior
        self.product = TimesLikelihood(prior.base, prior.standard(estimate), se / prior.scale, depth)
        self.log_predictive = self.product.log_total[None] - np.log(se) - _LOG_ROOT_TWO_PI
        # In the prior's standard form, the estimate is rounded to the last digit of the prior's location.
        self.error = self.product.error[None] + EPS * abs(prior.shift) / np.maximum(se, np.abs(estimate))
        # Nor can a posterior be traced that is only a few roundings wide.
        self.error += ((EPS * np.abs(estimate - prior.shift) + TINY * prior.scale) / se) ** 2

    def tails(self, row: Index, x: Array) -> Array:
        return np.array(self.product.tails(row, self.prior.standard(x)))[:, None]

    def pdf(self, row: Index, x: Array) -> Array:
        return np.exp(self.product.logpdf(row, self.prior.standard(x)))[None] / self.prior.scale

    def bracket(self, row: Index, target: Probabilities) -> Array:
        return self.prior.placed(np.array(self.product.bracket(row, *target)))[:, None]

    def components(self) -> list[Component]:
        return [self.prior._replace(base=Updated(self.product))]


def _parts(prior: Mixture, estimate: Array, se: Array, depth: float) -> Iterator[_Conjugate | _Integrated]:
    """In the components' order. Neighbors that have one closed form are updated together."""
    for base, same in groupby(prior.components, lambda each: each.base):
        if base in (NORMAL, POINT):
            yield _Conjugate(list(same), estimate, se)
        else:
            yield from (_Integrated(each, estimate, se, depth) for each in same)


class Posteriors:
    """One prior's posteriors, with a row for each estimate and its positive standard error.

    `weights[component, row]` are the posterior weights, `log_predictive` is the log density of each estimate under the
    prior, and `error` bounds the error of a probability. Tails below exp(−depth) may lose their relative accuracy.
    Memory grows by some kilobytes a row where a component is integrated, so send a great many rows in batches.
    """

    def __init__(self, prior: Mixture, estimate: Array, se: Array, depth: float = SHALLOW) -> None:
        self.prior, self.size, self._se = prior, estimate.size, se
        self._parts = list(_parts(prior, estimate, se, depth))
        logs = np.concatenate([part.log_predictive for part in self._parts])
        logs += np.log([[each.weight] for each in prior.components])
        shares = np.exp(logs - (top := logs.max(axis=0)))
        self.weights: Array = shares / (total := shares.sum(axis=0))
        self.log_predictive: Array = top + np.log(total)
        # The error is never above the worst component's, which takes less time to find.
        sound = all((part.error <= _WORST_ERROR).all() for part in self._parts)
        if not (sound or (self.error <= _WORST_ERROR).all()):
            raise Refusal(
                "accuracy_not_reached",
                "The posterior cannot be computed to six digits: the estimate is thousands of standard errors from "
                "where the prior has its mass, or their scales lie ten orders of magnitude apart. Check that the two "
                "are in the same unit.",
            )

    @cached_property
    def error(self) -> Array:
        """The error in a closed form's weight matters only as far as another component competes with it."""
        closed = np.array([[each.base in (NORMAL, POINT)] for each in self.prior.components])
        errors = np.concatenate([part.error for part in self._parts]) * self.weights * (1 - closed * self.weights)
        return np.where(self.weights == 0, 0.0, errors).sum(axis=0)  # type: ignore[no-any-return]

    def _mixed(self, row: Index, parts: list[Array]) -> Array:
        """The last two axes of each part are component and row."""
        weights = self.weights.take(row, axis=1)
        return np.where(weights > 0, weights * np.concatenate(parts, axis=-2), 0.0).sum(axis=-2)  # type: ignore[no-any-return]

    def _tails(self, row: Index, x: Array) -> tuple[Array, Array]:
        work.spend(Cost.BOTH_TAILS * len(self.weights) * x.size)
        return complementary(*self._mixed(row, [part.tails(row, x) for part in self._parts]))

    def _pdf(self, row: Index, x: Array) -> Array:
        return self._mixed(row, [part.pdf(row, x) for part in self._parts])

    def tails(self, x: float) -> tuple[Array, Array]:
        """P(α ≤ x) and P(α > x) for each estimate."""
        return self._tails(np.arange(self.size), np.full(self.size, x))

    def quantile(self, p: float, row: Index | None = None) -> Array:
        """The least x with P(α ≤ x) ≥ p, for each estimate or for those in `row`."""
        row = np.arange(self.size) if row is None else row
        target, weights = Probabilities.of(np.full(row.size, p)), self.weights[:, row]
        # A mixture's quantile lies among those of its components.
        lower, guess, upper = np.concatenate([part.bracket(row, target) for part in self._parts], axis=1)
        ends = np.where(weights > 0, lower, np.inf).min(axis=0), np.where(weights > 0, upper, -np.inf).max(axis=0)
        heaviest = guess[weights.argmax(axis=0), np.arange(row.size)]
        spread = np.minimum(self._se[row], min(each.scale for each in self.prior.components))
        root = _roots(self._tails, self._pdf, row, target, (ends[0], heaviest, ends[1]), spread)
        for each in self.prior.components:
            if each.base is POINT:
                root = np.where(np.abs(root - each.shift) <= 1e-10 * (abs(each.shift) + spread), each.shift, root)
        return np.clip(root, *self.prior.support)

    @property
    def median(self) -> Array:
        first, medians = self._parts[0], np.full(self.size, np.nan)
        if isinstance(first, _Conjugate) and len(self.weights) == 1:
            return first.shift[0]  # type: ignore[no-any-return]
        if isinstance(first, _Conjugate) and first.base is NORMAL and len(self._parts) == 1:
            medians = _normal_medians(self.weights, first.shift, first.scale)
        if (open_ := np.flatnonzero(np.isnan(medians))).size:
            medians[open_] = self.quantile(0.5, open_)
        return medians

    def mixture(self) -> Mixture:
        """The posterior, where there is a single estimate."""
        components = [each for part in self._parts for each in part.components()]
        pairs = zip(components, self.weights[:, 0].tolist(), strict=True)
        return Mixture(each._replace(weight=weight) for each, weight in pairs if weight > 0)


def _normal_medians(weights: Array, means: Array, sds: Array) -> Array:
    """Bare Newton steps, several times as fast as the general search. Where they do not settle, the result is nan."""
    # The start is the root if each component's cdf is taken as its tangent at its mean, which has this slope.
    slopes = weights / sds / math.sqrt(math.tau)
    x = (slopes * means).sum(axis=0) / slopes.sum(axis=0)
    lower, upper = means.min(axis=0), means.max(axis=0)
    medians, open_ = np.full(x.size, np.nan), np.arange(x.size)
    for _ in range(_NEWTON_STEPS):
        work.spend(Cost.PLAIN_CDF * means.size + Cost.CALL)
        z = (x - means) / sds
        miss = np.einsum("ce,ce->e", weights, NORMAL.cdf(z)) - 0.5
        step = miss / np.einsum("ce,ce->e", slopes, np.exp(-0.5 * z * z))
        lower, upper, x = np.where(miss < 0, x, lower), np.where(miss < 0, upper, x), x - step
        # The error that remains is about the square of the step.
        settled = np.abs(step) < 1e-5 * sds.min(axis=0)
        medians[open_] = np.where(settled, x, np.nan)
        if not (going := np.flatnonzero(~settled)).size:
            break
        open_, x, lower, upper = open_[going], x[going], lower[going], upper[going]
        weights, slopes, means, sds = (each.take(going, axis=1) for each in (weights, slopes, means, sds))
        x = np.where((x > lower) & (x < upper), x, (lower + upper) / 2)
    return medians


def posterior_of(prior: Mixture, estimate: float, se: float) -> Posteriors:
    """For one estimate, with tails that keep their digits however small they are."""
    return Posteriors(prior, np.array([estimate]), np.array([se]), DEEP)


class Updated(Distribution):
    """The posterior under one integrated component, in that component's standard form."""

    # A value of the cdf takes two small integrals, which charge for themselves. Sums use this to plan their work.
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
