"""From statements about hazard ratios to the parameters of a prior.

Every statement becomes quantiles of a contrast's log hazard ratio. They are met exactly where they determine the
prior, and otherwise in least squares on that scale.
"""

import math
from collections.abc import Callable, Iterable, Iterator, Sequence
from functools import partial
from itertools import pairwise
from typing import NamedTuple, TypeVar

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.distributions.solver import Probabilities
from jmprior.core.errors import Refusal
from jmprior.core.priors import Priors

# Quantiles this close, relative to the beliefs' own size, are met.
_MET = 1e-10
_NEARLY_MET = 1e-7
_MAX_EVALUATIONS = 60
# Multiples of the roots of primes, modulo 1, spread evenly in any number of dimensions.
_PRIMES = np.array([2, 3, 5, 7, 11, 13])
_SCAN_POINTS, _SCAN_REACH, _SCAN_SEARCHES = 60, 5.0, 4
_WORK_PER_SEARCH, _WORK_PER_EVALUATION = 100_000, 3_000

Start = TypeVar("Start")


class Belief(NamedTuple):
    """The log hazard ratio of `contrast` is beyond `x` with probability `tail`: above it if `upper`, else below."""

    contrast: int
    x: float
    tail: float
    upper: bool
    path: str

    @staticmethod
    def of(contrast: int, x: float, p: float, above: bool, path: str) -> "Belief":
        return Belief(contrast, x, min(p, 1 - p), p != 0.5 and above == (p < 0.5), path)

    @property
    def p_below(self) -> float:
        return 1 - self.tail if self.upper else self.tail

    def moved(self, shift: float, factor: float) -> "Belief":
        """The same belief about shift + factor × the log hazard ratio."""
        return self._replace(x=shift + factor * self.x, upper=self.upper == (factor > 0) and self.tail != 0.5)


def probabilities(beliefs: Sequence[Belief]) -> Probabilities:
    return Probabilities(np.array([belief.tail for belief in beliefs]), np.array([belief.upper for belief in beliefs]))


def by_contrast(beliefs: Sequence[Belief]) -> dict[int, list[Belief]]:
    groups: dict[int, list[Belief]] = {}
    for belief in beliefs:
        groups.setdefault(belief.contrast, []).append(belief)
    return groups


def infeasible(message: str, path: str = "beliefs") -> Refusal:
    return Refusal("infeasible_beliefs", message, path)


def require_consistent(beliefs: Sequence[Belief]) -> None:
    for own in by_contrast(beliefs).values():
        for low, high in pairwise(sorted(own, key=lambda belief: (round(belief.p_below, 14), belief.x))):
            same_p, same_x = math.isclose(low.p_below, high.p_below), math.isclose(low.x, high.x, abs_tol=1e-300)
            if same_p != same_x or (high.x < low.x and not same_x):
                statements = " and ".join(f"P(log ratio ≤ {one.x:.4g}) = {one.p_below:.6g}" for one in (low, high))
                raise infeasible(f"This contradicts {low.path}: no continuous prior has both {statements}.", high.path)


def require_reconcilable(beliefs: Sequence[Belief]) -> None:
    """Beliefs that several contrasts put on one coefficient may disagree a little. They may not cross over."""
    below = max((belief for belief in beliefs if belief.p_below < 0.5), key=lambda belief: belief.x, default=None)
    above = min((belief for belief in beliefs if belief.p_below > 0.5), key=lambda belief: belief.x, default=None)
    if below and above and below.x > above.x:
        message = f"This puts the coefficient most likely above {below.x:.4g}, and {above.path} below {above.x:.4g}."
        raise infeasible(f"{message} They contradict each other under this link.", below.path)


def achieved_quantiles(priors: Priors, differences: Array, beliefs: Sequence[Belief]) -> Array:
    quantiles = np.empty(len(beliefs))
    for contrast, own in by_contrast(beliefs).items():
        places = [place for place, belief in enumerate(beliefs) if belief.contrast == contrast]
        sums = priors.log_hazard_ratios(differences[contrast : contrast + 1])
        quantiles[places] = sums.quantiles(probabilities(own))[0][0]
    return quantiles


def fit_linear(design: Array, x: Array, given: Sequence[float | None], weights: Array | float = 1.0) -> list[float]:
    """Least squares for x ≈ design @ parameters, with the `given` ones held. nan where they are not determined."""
    free = [place for place, value in enumerate(given) if value is None]
    parameters = np.array([value or 0.0 for value in given])
    if free:
        columns, rest = design[:, free].T * weights, (x - design @ parameters) * weights
        size = np.hypot.reduce(columns, axis=1, initial=0.0)
        columns = columns / size[:, None]
        gram = columns @ columns.T
        determined = size.all() and (len(free) == 1 or np.linalg.det(gram) > 1e-14)
        solved = np.linalg.solve(gram, columns @ rest) if determined else np.full(len(free), np.nan)
        parameters[free] = np.where(np.abs(solved) < 1e-15 * np.abs(rest).max(), 0.0, solved) / size
    return parameters.tolist()  # type: ignore[no-any-return]


def solve(
    quantiles_at: Callable[[Start, Array], Array],
    starts: Iterable[Start],
    count: int,
    beliefs: Sequence[Belief],
    what: str,
) -> tuple[Start, Array]:
    """The start, and the `count` offsets from it, at which the quantiles come nearest to the beliefs."""
    asked = np.array([belief.x for belief in beliefs])
    size = float(np.abs(asked).max()) or 1.0

    def misses(start: Start, offsets: Array) -> Array:
        work.spend(_WORK_PER_EVALUATION)
        try:
            return np.nan_to_num(np.clip((quantiles_at(start, offsets) - asked) / size, -1e30, 1e30), nan=1e30)  # type: ignore[no-any-return]
        except Refusal:
            return np.full(asked.size, 1e30)

    def beginnings() -> Iterator[tuple[Start, Array]]:
        tried = []
        for start in starts:
            tried.append(start)
            yield start, np.zeros(count)
        # Truncation can put a solution far from any guess, so the best points of a wide scan get a search too.
        scan = _SCAN_REACH * (
            2 * (np.arange(1, _SCAN_POINTS)[:, None] * np.sqrt(_PRIMES[np.arange(count) % 6]) % 1) - 1
        )
        for offsets in sorted(scan, key=lambda offsets: float(np.abs(misses(tried[0], offsets)).max()))[
            :_SCAN_SEARCHES
        ]:
            yield tried[0], offsets

    found: list[tuple[float, int, Start, Array, Array]] = []
    for start, offsets in beginnings():
        if np.abs(missed := misses(start, offsets)).max() > _MET:
            offsets = _search(partial(misses, start), offsets)
            missed = misses(start, offsets)
        found.append((miss := float(np.hypot.reduce(missed, initial=0.0)), len(found), start, offsets, missed))
        # Two starts that end equally well have most likely found the one minimum.
        confirmed = count < asked.size and any(math.isclose(miss, other[0], rel_tol=1e-6) for other in found[:-1])
        if miss <= _NEARLY_MET or confirmed:
            break
    least, _, start, offsets, missed = min(found)
    if least > 1e20 or (least > _NEARLY_MET and count == asked.size):
        raise infeasible(
            f"No values of {what} were found that meet these beliefs. Try another family, or other bounds."
        )
    singular = np.linalg.svd(
        [misses(start, offsets + 1e-4 * step) - missed for step in np.eye(count)], compute_uv=False
    )
    # With beliefs left over, a flat direction may also be a df that has run to its limit, which is a fair fit.
    redundant = least <= _NEARLY_MET or len({(belief.tail, belief.upper) for belief in beliefs}) < count
    if redundant and singular[-1] <= 1e-7 * singular[0]:
        raise too_few(what)
    return start, offsets


def too_few(what: str) -> Refusal:
    return infeasible(
        f"These beliefs do not determine {what}. Add a belief at another probability, or give a parameter."
    )


def _search(misses: Callable[[Array], Array], first: Array) -> Array:
    work.spend(_WORK_PER_SEARCH)
    # Imported here because it takes a fifth of a second, and closed forms never need it.
    from scipy.optimize import least_squares

    # MINPACK sizes its steps by the values that it starts from, so it is started from ones, not zeros.
    def from_ones(at: np.ndarray) -> np.ndarray:
        return misses(first + at - 1)

    most = _MAX_EVALUATIONS * (first.size + 1)
    found = least_squares(
        from_ones, np.ones(first.size), method="lm", x_scale=1.0, ftol=1e-12, xtol=1e-12, max_nfev=most
    )
    return first + found.x - 1
