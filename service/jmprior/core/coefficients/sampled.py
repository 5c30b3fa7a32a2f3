"""The log hazard ratios that a posterior's draws give, a few contrasts at a time so that memory stays small."""

from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from copy import copy
from typing import TypeVar

import numpy as np
from numpy.typing import NDArray
from scipy import special

from jmprior.core import work
from jmprior.core.arrays import Array, Mask
from jmprior.core.errors import Refusal
from jmprior.core.numerics.roots import Probabilities

_CELLS_AT_ONCE, _THREADS = 250_000, 2
# Autocorrelation is estimated from the means of at most this many runs of successive draws.
_BATCHES = 256

_Number = TypeVar("_Number", bound=np.generic)


class SampledSums:
    """Implements `Sums`. `draws` has a row per coefficient, and its columns hold equally long chains, one by one."""

    def __init__(self, differences: Array, draws: Array, chains: int) -> None:
        moved = differences.any(axis=0)
        self._differences, self._draws, self._chains = differences[:, moved], draws[moved], chains
        self.size, self._count = len(differences), draws.shape[1]

    def _by_rows(self, compute: Callable[[Array, slice], Array], cost: float) -> Array:
        """`compute` takes some rows' draws and their places, and costs `cost` for each draw of each row."""
        work.spend(self.size * self._count * (cost + work.Cost.DRAW_PRODUCT * len(self._draws)))
        step = max(_CELLS_AT_ONCE // self._count, 1)

        def some(first: int) -> Array:
            rows = slice(first, first + step)
            with np.errstate(all="ignore"):  # Each thread has its own setting.
                return compute(self._differences[rows] @ self._draws, rows)

        if self.size <= step:
            return some(0)
        # Nearly all the time goes to sorting and the like, during which numpy lets other threads run.
        with ThreadPoolExecutor(_THREADS) as pool:
            return np.concatenate(list(pool.map(some, range(0, self.size, step))))

    def _by_directions(self, compute: Callable[[Array], Array], cost: float) -> Array:
        """For figures that grow in proportion to a row. Rows that move one coefficient one way are computed once."""
        single = np.count_nonzero(self._differences, axis=1) == 1
        sizes = np.where(single, np.abs(self._differences).sum(axis=1), 1.0)
        distinct = copy(self)
        distinct._differences, places = np.unique(self._differences / sizes[:, None], axis=0, return_inverse=True)
        distinct.size = len(distinct._differences)
        return (distinct._by_rows(lambda values, _: compute(values), cost)[places.ravel()].T * sizes).T

    def quantiles(self, target: Probabilities) -> tuple[Array, Array]:
        """R's default, type 7. Their errors cost as much again, so they are nan here; see `with_errors`."""
        quantiles = self._by_directions(lambda values: _type_7(np.sort(values), target.below), work.Cost.SORTED_DRAW)
        return quantiles, np.full(quantiles.shape, np.nan)

    def with_errors(self, target: Probabilities) -> tuple[Array, Array]:
        """Quantiles and their Monte Carlo standard errors, as in Vehtari and others (2021).

        The share of draws below a quantile is as certain as that of so many independent draws. The error is half the
        distance between the order statistics at that share's beta quantiles for one SD either way.
        """
        self._require_enough(target)
        p, last = target.below, self._count - 1

        def compute(values: Array) -> Array:
            quantiles = _type_7(ordered := np.sort(values), p)
            effective = np.stack([self._effective(values <= each[:, None]) for each in quantiles.T], axis=1)
            shares = share_interval(p, effective, 1)
            places = np.floor(shares[0] * self._count) - 1, np.ceil(shares[1] * self._count) - 1
            lower, upper = (np.take_along_axis(ordered, np.clip(each, 0, last).astype(int), 1) for each in places)
            return np.stack([quantiles, (upper - lower) / 2], axis=1)

        both = self._by_directions(compute, work.Cost.SORTED_DRAW * (1 + p.size / 4))
        return both[:, 0], both[:, 1]

    def _require_enough(self, target: Probabilities) -> None:
        if (needed := round(1 / target.tail.min())) > self._count:
            message = f"An interval of this level needs at least {needed:,} draws, so that one lies beyond each end."
            raise Refusal("invalid_request", f"{message} These are {self._count:,}.", "fitted.draws")

    def _effective(self, events: Mask) -> Array:
        """For each row, how many independent draws would tell the events' share as well."""
        runs = in_runs(events, self._chains)
        counts, batch = np.einsum("rcbi->rcb", runs.view(np.uint8), dtype=np.uint16), runs.shape[3]
        share = counts.mean(axis=(1, 2)) / batch
        effective = share * (1 - share) / variance_of_mean(counts / batch)
        return np.clip(np.nan_to_num(effective, nan=self._count), 1.0, self._count)  # type: ignore[no-any-return]

    def tails(self, x: Array) -> tuple[Array, Array]:
        def compute(values: Array, rows: slice) -> Array:
            if x.shape[1] == 1:
                return np.count_nonzero(values <= x[rows], axis=1, keepdims=True)  # type: ignore[return-value]
            return np.array([own.searchsorted(at, "right") for own, at in zip(np.sort(values), x[rows], strict=True)])

        below = self._by_rows(compute, work.Cost.SORTED_DRAW * (x.shape[1] > 1))
        return below / self._count, (self._count - below) / self._count

    def density(self, x: Array) -> Array:
        """A Gaussian kernel estimate, with the bandwidth of R's density(): 0.9 min(SD, IQR / 1.34) n^(−1/5)."""

        def one(values: Array, at: Array) -> Array:
            sd, quartiles, count = self._spread(values)
            width = 0.9 * (min(sd, np.ptp(quartiles) / 1.34) or sd) * count**-0.2
            parts = np.array_split(at, -(-at.size * values.size // _CELLS_AT_ONCE))
            means = [self._mean(np.exp(-0.5 * ((part[:, None] - values) / width) ** 2)) for part in parts]
            return np.concatenate(means) / (width * np.sqrt(2 * np.pi))  # type: ignore[no-any-return]

        cost = work.Cost.SORTED_DRAW * (2 + x.shape[1])
        return self._by_rows(lambda values, rows: np.array(list(map(one, values, x[rows]))), cost)

    def _spread(self, values: Array) -> tuple[float, Array, float]:
        """One row's SD, its quartiles, and the number of its draws."""
        return values.std(ddof=1), np.quantile(values, [0.25, 0.75]), values.size

    def _mean(self, values: Array) -> Array:
        return values.mean(axis=1)  # type: ignore[no-any-return]

    def _scaled(self, deviations: Array) -> Array:
        """So that each row's sum of squares is its variance."""
        return deviations / np.sqrt(self._count - 1)  # type: ignore[no-any-return]

    def moments(self) -> tuple[Array, Array, Array]:
        def log_mean_ratio(values: Array, _: slice) -> Array:
            top = values.max(axis=1)
            values -= top[:, None]
            return top + np.log(self._mean(np.exp(values, out=values)))  # type: ignore[no-any-return]

        work.spend(work.Cost.DRAW_PRODUCT * self._draws.size * len(self._draws))
        means = self._mean(self._draws)
        # A root of the covariance, found without squaring, keeps the digits of a contrast that is tightly determined.
        root = np.asarray(np.linalg.qr(self._scaled(self._draws - means[:, None]).T, mode="r"))
        sd = np.hypot.reduce(self._differences @ root.T, axis=1, initial=0.0)
        return self._differences @ means, sd, self._by_rows(log_mean_ratio, work.Cost.SORTED_DRAW)

    def _extremes(self) -> Array:
        return self._by_directions(lambda values: np.column_stack([values.min(axis=1), values.max(axis=1)]), 0).T

    def supports(self) -> Array:
        """Draws do not show where a posterior ends, unless they are all one value."""
        ends = self._extremes()
        return np.where(ends[0] == ends[1], ends, [[-np.inf], [np.inf]])

    def atoms(self, row: int, most: int) -> dict[float, float]:
        lower, upper = self._extremes()[:, row].tolist()
        return {lower: 1.0} if lower == upper else {}

    @property
    def numerical(self) -> Mask:
        return np.ones(self.size, dtype=bool)

    @property
    def discrete(self) -> Mask:
        return np.equal(*self._extremes())  # type: ignore[no-any-return]

    has_atoms = discrete


def in_runs(series: NDArray[_Number], chains: int) -> NDArray[_Number]:
    """Rows of draws, indexed by row, chain, run of successive draws, and place in the run."""
    length = series.shape[1] // chains
    batch = max(min(-(-series.shape[1] // _BATCHES), length // 8), 1)
    whole = series.reshape(len(series), chains, length)[:, :, : length // batch * batch]
    return whole.reshape(len(series), chains, -1, batch)


def share_interval(p: Array, effective: Array, sds: float) -> Array:
    """On a new first axis, the ends of a beta interval of so many SDs either way, for a share p of so many draws."""
    return np.array(
        [special.betaincinv(effective * p + 1, effective * (1 - p) + 1, special.ndtr(z)) for z in (-sds, sds)]
    )


def _type_7(ordered: Array, p: Array) -> Array:
    place = p * (ordered.shape[1] - 1)
    below = np.minimum(place.astype(int), ordered.shape[1] - 2)
    return ordered[:, below] + (place - below) * (ordered[:, below + 1] - ordered[:, below])  # type: ignore[no-any-return]


def variance_of_mean(series: Array) -> Array:
    """For each row of chains, by Geyer's initial monotone sequence. Chains that disagree count as autocorrelation."""
    _, chains, length = series.shape
    means = series.mean(axis=2)
    spectrum = np.fft.rfft(series - means[:, :, None], 2 ** (2 * length - 1).bit_length())
    covariances = np.fft.irfft((spectrum.real**2 + spectrum.imag**2).mean(axis=1))[:, : length // 2 * 2] / length
    if chains > 1:
        covariances += means.var(axis=1, ddof=1)[:, None]
    pairs = np.minimum.accumulate(np.maximum(covariances[:, ::2] + covariances[:, 1::2], 0.0), axis=1)
    return np.maximum(2 * pairs.sum(axis=1) - covariances[:, 0], 0.0) / (chains * length)  # type: ignore[no-any-return]
