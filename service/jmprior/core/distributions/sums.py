"""The distribution of a weighted sum of independent priors, for many rows of weights at once."""

import math
from collections import defaultdict
from collections.abc import Callable, Iterable, Iterator, Sequence
from typing import NamedTuple, get_args

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Index, Mask, without_residue
from jmprior.core.distributions.closed_form import ClosedForm, Stack, complementary, joined
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.numerical import NumericalSum
from jmprior.core.distributions.symmetric import CAUCHY, NORMAL, POINT
from jmprior.core.numerics.roots import Probabilities
from jmprior.core.work import Cost

# Past the first limit a numerical sum costs less than a closed form, unless the components are separate peaks.
_MAX_COMPONENTS, _MAX_COMPONENTS_IF_SEPARATE = 64**2, 64**3
_CONSTANT = Mixture.of(POINT)

Rows = Index | slice
_ALL = slice(None)


class Summand(NamedTuple):
    """weight × prior, with a weight of any sign for each row."""

    prior: Mixture
    weight: Array


class _Scaled:
    """One moving term: its quantiles are found once and scaled for every row."""

    def __init__(self, prior: Mixture, shift: Array, scale: Array) -> None:
        self.prior, self.shift, self.scale = prior, shift[:, None], scale[:, None]
        self.least_work = prior.cost

    def tails(self, x: Array) -> tuple[Array, Array]:
        work.spend(self.prior.cost * x.size)
        standard = (x - self.shift) / self.scale
        if len(self.prior.components) > 1:
            return complementary(self.prior.cdf(standard), self.prior.sf(standard))
        component = self.prior.components[0]
        standard = component.standard(standard)
        return component.base.cdf(standard), component.base.sf(standard)

    def density(self, x: Array) -> Array:
        work.spend(Cost.PLAIN_CDF * (len(self.prior.components) - 1) * x.size)
        return self.prior.pdf((x - self.shift) / self.scale) / self.scale

    def quantiles(self, target: Probabilities) -> tuple[Array, Array]:
        quantiles = self.scale.dot(self.prior.quantiles(target)[None])
        quantiles += self.shift
        return quantiles, np.zeros(quantiles.shape)


# The ways to compute some rows. Each has `tails`, `density` and `quantiles`, whose arguments and results have one row
# for each of its own, and `least_work`, a low estimate of what its quantiles will cost.
Route = _Scaled | ClosedForm | NumericalSum


class _Gathered:
    """Several routes, each for some of the rows, as one."""

    def __init__(self, routes: Sequence[tuple[Rows, Route]], size: int) -> None:
        self._routes, self._size = routes, size

    def _gather(self, compute: Callable[[Rows, Route], tuple[Array, ...]]) -> Array:
        # `work.each` estimates a loop's whole cost from its first items, so it must see items of like cost. Each kind
        # of route therefore has a loop of its own, shuffled so that the first items are a fair sample.
        results = []
        for kind in get_args(Route):
            same = [(rows, route) for rows, route in self._routes if isinstance(route, kind)]
            same = [same[place] for place in work.shuffled(len(same))]
            for rows, route in work.each(same, [route.least_work for _, route in same]):
                results.append((rows, compute(rows, route)))
        gathered = np.empty((len(results[0][1]), self._size, results[0][1][0].shape[1]))
        for rows, result in results:
            gathered[:, rows] = result
        return gathered

    def tails(self, x: Array) -> tuple[Array, Array]:
        below, above = self._gather(lambda rows, route: route.tails(x[rows]))
        return below, above

    def density(self, x: Array) -> Array:
        return self._gather(lambda rows, route: (route.density(x[rows]),))[0, :]

    def quantiles(self, target: Probabilities) -> tuple[Array, Array]:
        quantiles, errors = self._gather(lambda _, route: route.quantiles(target))
        return quantiles, errors


class WeightedSums:
    """Implements `Sums` for shift + Σ summands.

    Rows are grouped by which summands move, and which way, and each group takes one route.
    """

    def __init__(self, shift: Array, summands: Sequence[Summand]) -> None:
        self.size = size = shift.size
        if size > 1:
            shift, summands = _without_signs(shift, summands)
        self.shift, self.summands = shift, summands
        self._groups = _by_sign(summands) if size > 1 and summands else [(_ALL, _moving(summands))]
        self._routes: list[tuple[Rows, Route]] = []
        # Counted over all groups, since each alone might fit the budget.
        foreseen = 0.0
        for rows, moving in self._groups:
            for some, route in _routes(shift[rows], moving):
                self._routes.append((some if isinstance(rows, slice) else rows[some], route))
                foreseen += route.least_work
                work.expect(foreseen)
        self._whole = self._routes[0][1] if len(self._routes) == 1 else _Gathered(self._routes, size)

    def tails(self, x: Array) -> tuple[Array, Array]:
        return self._whole.tails(x)

    def density(self, x: Array) -> Array:
        return self._whole.density(x)

    def quantiles(self, target: Probabilities) -> tuple[Array, Array]:
        return self._whole.quantiles(target)

    def with_errors(self, target: Probabilities) -> tuple[Array, Array]:
        return self.quantiles(target)

    def moments(self) -> tuple[Array, Array, Array]:
        """Each sum's mean, SD and log E[exp(sum)]: nan where one does not exist."""
        if len(self._groups) == 1:
            return _moments(self.shift, self._groups[0][1])
        results = np.empty((3, self.size))
        for rows, moving in self._groups:
            results[:, rows] = _moments(self.shift[rows], moving)
        return results[0], results[1], results[2]

    @property
    def numerical(self) -> Mask:
        result = np.zeros(self.size, dtype=bool)
        for rows, route in self._routes:
            if isinstance(route, NumericalSum):
                result[rows] = True
        return result

    def _where_every_prior(self, holds: Callable[[Mixture], bool]) -> Mask:
        result = np.zeros(self.size, dtype=bool)
        for rows, moving in self._groups:
            result[rows] = all(holds(summand.prior) for summand in moving)
        return result

    @property
    def has_atoms(self) -> Mask:
        """Whether each sum puts mass on single points, which have no density."""
        return self._where_every_prior(lambda prior: prior.has_atoms)

    @property
    def discrete(self) -> Mask:
        """Whether each sum puts all of its mass on single points."""
        return self._where_every_prior(lambda prior: all(component.base is POINT for component in prior.components))

    def atoms(self, row: int, most: int) -> dict[float, float] | None:
        """One sum's point masses by place, one for each choice of an atom from every prior. None if there are more."""
        atoms = {float(self.shift[row]): 1.0} if self.has_atoms[row] else {}
        for prior, weight in self.summands:
            if not weight[row]:
                continue
            grown: dict[float, float] = defaultdict(float)
            for component in (component for component in prior.components if component.base is POINT):
                step = float(weight[row] * component.shift)
                for place, mass in atoms.items():
                    # Rounded, so that sums which differ only in their order are one atom.
                    total = place + step if abs(place + step) > 1e-12 * abs(step) else 0.0
                    grown[float(f"{total:.12g}")] += mass * component.weight
            if len(atoms := dict(grown)) > most:
                return None
        return atoms

    def supports(self) -> Array:
        """Each sum's lowest and highest value, as two rows."""
        result = np.tile(self.shift, (2, 1))
        for rows, moving in self._groups:
            for prior, weight in moving:
                result[:, rows] += np.array(prior.support)[:, None] * weight
        return result


def _moments(shift: Array, moving: Sequence[Summand]) -> tuple[Array, Array, Array]:
    mean, log_mgf, sds = shift, shift, []
    for prior, weight in moving:
        own_mean, own_sd = prior.moments
        mean, log_mgf = mean + own_mean * weight if own_mean else mean, log_mgf + prior.log_mgf(weight)
        sds.append(own_sd * weight)
    if len(sds) == 1:
        return mean, sds[0], log_mgf
    # hypot takes an overflow and a nan together for infinite, but one SD that does not exist decides it.
    stacked = np.reshape(sds, (-1, shift.size))
    return mean, np.where(np.isnan(stacked).any(axis=0), np.nan, np.hypot.reduce(stacked, initial=0.0)), log_mgf


def _alike(keys: Array) -> list[Rows]:
    """The columns of `keys`, gathered into groups of equal ones."""
    if keys.shape[1] == 1 or (keys == keys[:, :1]).all():
        return [_ALL]
    order = np.lexsort(keys)
    return list(np.split(order, 1 + np.flatnonzero((keys[:, order[1:]] != keys[:, order[:-1]]).any(axis=0))))


def _without_signs(shift: Array, summands: Sequence[Summand]) -> tuple[Array, list[Summand]]:
    """w X is w c + |w| (X − c) for an X that is symmetric about c, so rows of either sign can share a group.

    A bounded prior stays where it is, which keeps an end at zero exact.
    """
    unsigned = []
    for summand in summands:
        (only, *others), weight = summand.prior.components, summand.weight
        if others or not only.base.symmetric or only.base.support[1] < math.inf:
            unsigned.append(summand)
            continue
        if only.shift:
            shift = without_residue(shift + only.shift * weight, np.abs(shift))
        unsigned.append(Summand(Mixture.of(only.base, 0.0, only.scale), np.abs(weight)))
    return shift, unsigned


def _by_sign(summands: Sequence[Summand]) -> list[tuple[Rows, list[Summand]]]:
    """Groups of rows in which each weight has one sign, with the summands that move in them."""
    groups = _alike(np.sign([summand.weight for summand in summands]))
    work.spend(Cost.SUMMAND * len(groups) * len(summands))
    return [(rows, _moving([Summand(prior, weight[rows]) for prior, weight in summands])) for rows in groups]


def _moving(summands: Sequence[Summand]) -> list[Summand]:
    """Of summands whose weights each have one sign, those that move, mirrored so that every weight is positive."""
    moving = []
    for summand in summands:
        if sign := summand.weight.item(0):
            moving.append(summand if sign > 0 else Summand(summand.prior.mirrored, -summand.weight))
    return moving


def _routes(shift: Array, moving: list[Summand]) -> Iterable[tuple[Rows, Route]]:
    if len(moving) <= 1:
        prior, weight = moving[0] if moving else (_CONSTANT, np.ones(shift.size))
        return [(_ALL, _Scaled(prior, shift, weight))]
    if fixed := [each for each in moving if each.prior.support[0] == each.prior.support[1]]:
        # A mixture of equal fixed values has no width for a table to span.
        others = [each for each in moving if each is not fixed[0]]
        return _routes(without_residue(shift + fixed[0].prior.support[0] * fixed[0].weight, np.abs(shift)), others)
    return [(_ALL, _expanded(shift, moving))] if _has_closed_form(moving) else _numerical_routes(shift, moving)


def _has_closed_form(moving: Sequence[Summand]) -> bool:
    """Whether, in every choice of one component from each prior, the components add up within a family."""
    count = math.prod(len(summand.prior.components) for summand in moving)
    if count > _MAX_COMPONENTS_IF_SEPARATE:
        return False
    if count > _MAX_COMPONENTS:
        peaks = math.prod(sum(mark.width > 0 for mark in summand.prior.landmarks) for summand in moving)
        if peaks <= _MAX_COMPONENTS:
            return False
    families = [bases for prior, _ in moving if (bases := {each.base for each in prior.components} - {POINT})]
    return len(families) <= 1 or set().union(*families) in ({NORMAL}, {CAUCHY})


def _expanded(shift: Array, moving: Sequence[Summand]) -> Route:
    work.spend(shift.size * math.prod(len(summand.prior.components) for summand in moving) * Cost.COMPONENT)
    stacks: Sequence[Stack] = [Stack(POINT, np.ones(1), shift[None], np.ones((1, shift.size)))]
    for prior, weight in moving:
        grown = []
        for base, weights, shifts, scales in stacks:
            for component in prior.components:
                own_shift, own_scale = component.shift * weight, component.scale * weight
                total = without_residue(shifts + own_shift, np.abs(own_shift))
                if component.base is POINT:
                    grown.append(Stack(base, weights * component.weight, total, scales))
                else:
                    others = 0 * scales if base is POINT else scales
                    spread = np.hypot(others, own_scale) if component.base is NORMAL else others + own_scale
                    grown.append(Stack(component.base, weights * component.weight, total, spread))
        stacks = joined(grown)
    return ClosedForm(stacks)


def _numerical_routes(shift: Array, moving: Sequence[Summand]) -> Iterator[tuple[Rows, Route]]:
    terms = []
    for prior, weight in moving:
        # Centering a peak keeps its digits when it is far narrower than its distance from zero, and
        # centering an atom keeps its place exact. A pole is exact only at zero, so a prior with one is not moved.
        anchor = next((component for component in prior.components if component.base is POINT), prior.components[0])
        center = 0.0 if any(mark.rough for mark in prior.landmarks) else anchor.shift
        size = max(max(each.scale * (each.base is not POINT), abs(each.shift - center)) for each in prior.components)
        shift = without_residue(shift + center * weight, np.abs(shift)) if center else shift
        terms.append(Summand(prior.moved(-center, 1.0).moved(0.0, 1 / size), weight * size))
    # The term with the most components goes last. They are then integrated one by one, which keeps the digits of the
    # little mass between them.
    *head, (last, last_weight) = sorted(terms, key=lambda term: len(term.prior.components))
    weights = np.array([term.weight for term in head], dtype=np.float64)
    scale: Array = weights.max(axis=0)
    proportions = weights / scale
    # Rows in the same proportions, to within rounding, share their tables.
    mantissa, exponent = np.frexp(proportions)
    for rows in _alike(np.ldexp(np.round(mantissa * 2.0**48), exponent)):
        scaled = [term.prior.moved(0.0, float(own[rows][0])) for term, own in zip(head, proportions, strict=True)]
        yield rows, NumericalSum(scaled, last, last_weight[rows] / scale[rows], shift[rows], scale[rows])
