"""Tables that stand in for what is costly to evaluate: a sum of several priors, or many components of one."""

from collections.abc import Sequence
from functools import partial

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.distributions.base import Distribution
from jmprior.core.distributions.convolution import Convolver, mixed_tails
from jmprior.core.distributions.mixture import Component, Mixture
from jmprior.core.numerics import landmarks
from jmprior.core.numerics.roots import Probabilities
from jmprior.core.numerics.table import NEGLIGIBLE, Table

# Fewer components cost less than their table.
_SHORTEST_RUN = 6
# A hundredth of a convolution's own tolerance, because the density is the table's derivative.
_RUN_RTOL = 1e-11


def tabulate(terms: Sequence[Mixture], rtol: float) -> tuple[Table, float]:
    """A table of the terms' sum, and the relative error that its tails have gathered."""
    first = terms[0]
    extent, grain = first.extent(NEGLIGIBLE), first.grain

    def own_tails(x: Array) -> tuple[Array, Array, Array]:
        work.spend(work.Cost.BOTH_TAILS * first.cost * x.size)
        return first.cdf(x), first.sf(x), np.zeros(x.shape)

    table = Table(own_tails, first.landmarks, first.support, extent, first.symmetric, rtol, grain)
    gathered = table.rtol
    for term in work.each(terms[1:], [len(term.components) for term in terms[1:]]):
        convolvers = [Convolver(table, component, rtol / 4, NEGLIGIBLE * rtol) for component in term.components]
        extent, grain = _added(extent, term.extent(NEGLIGIBLE)), grain + term.grain
        table = Table(
            partial(mixed_tails, convolvers),
            landmarks.of_sum(table.landmarks, term.landmarks),
            _added(table.support, term.support),
            extent,
            table.symmetric and term.symmetric,
            rtol,
            grain,
        )
        gathered += table.rtol
    return table, gathered


def _added(first: tuple[float, float], second: tuple[float, float]) -> tuple[float, float]:
    return first[0] + second[0], first[1] + second[1]


class _MergedRun(Distribution):
    """Several components as one, read from a table."""

    def __init__(self, mixture: Mixture) -> None:
        self.mixture, self.landmarks, self.symmetric = mixture, mixture.landmarks, mixture.symmetric
        self.table = tabulate([mixture], _RUN_RTOL)[0]

    def pdf(self, x: Array) -> Array:
        return self.table.pdf(x)

    def logpdf(self, x: Array) -> Array:
        return np.log(self.pdf(x))

    def cdf(self, x: Array) -> Array:
        return self.table.tail(x, np.zeros(1, bool))

    def sf(self, x: Array) -> Array:
        return self.table.tail(x, np.ones(1, bool))

    def ppf(self, p: Array) -> Array:
        return self.mixture.quantiles(Probabilities(p, np.zeros(p.size, bool)))

    def isf(self, p: Array) -> Array:
        return self.mixture.quantiles(Probabilities(p, np.ones(p.size, bool)))


def with_runs_merged(prior: Mixture) -> Mixture:
    """The prior with each run of many overlapping, unbounded components made one.

    Runs stay apart, because a table keeps too few digits of the little mass between them.
    """
    if len(prior.components) < _SHORTEST_RUN:
        return prior
    components = [each for each in prior.components if not each.base.symmetric or each.support[1] < np.inf]
    unbounded = [each for each in prior.components if each not in components]
    runs: list[list[Component]] = []
    end = -np.inf
    for component in sorted(unbounded, key=lambda each: each.shift - 2 * each.scale):
        if component.shift - 2 * component.scale > end:
            runs.append([])
        runs[-1].append(component)
        end = max(end, component.shift + 2 * component.scale)
    for run in runs:
        if len(run) >= _SHORTEST_RUN:
            center = run[0].shift
            merged = _MergedRun(Mixture.mixing([(1.0, Mixture(run))]).moved(-center, 1.0))
            if merged.table.rtol <= _RUN_RTOL:
                run = [Component(merged, center, 1.0, sum(component.weight for component in run))]
        components += run
    return Mixture(components) if len(components) < len(prior.components) else prior
