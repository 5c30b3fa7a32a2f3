"""Fixed points with weights, for integrals over cells and averages over uniform or standard normal variables."""

import math
from functools import cache, lru_cache

import numpy as np
from scipy import special

from jmprior.core.arrays import Array

# With a wider step than this, a grid is no better than Sobol's points.
_WIDEST_STEP = 1.15
_MOST_GRID_DIMENSIONS = 4
# The radius within which a crowded grid keeps about its step.
_CORE = 2.0

_legendre = cache(np.polynomial.legendre.leggauss)


def gauss_nodes(edges: Array, order: int) -> tuple[Array, Array]:
    """The Gauss-Legendre nodes and weights between each two edges, a row per cell."""
    nodes, weights = _legendre(order)
    halves = np.diff(edges)[:, None] / 2
    return edges[:-1, None] + halves * (1 + nodes), halves * weights


def sobol(dimension: int, count: int, seed: int) -> Array:
    """The first `count` points, a power of 2, of a scrambled Sobol sequence. None lies on the cube's faces."""
    return (_few_sobol if dimension * count <= 8192 else _sobol)(dimension, count, seed)


def _sobol(dimension: int, count: int, seed: int) -> Array:
    from jmprior.core.numerics.sobol_engine import Sobol  # Slow to import, and most requests never need it.

    points: Array = Sobol(dimension, rng=seed).random(count) + 2.0**-31
    points.flags.writeable = False
    return points


# Scrambling takes longer than a small analysis does.
_few_sobol = lru_cache(maxsize=128)(_sobol)


def ball_volume(dimension: int, radius: float) -> float:
    return float(math.pi ** (dimension / 2) / math.gamma(dimension / 2 + 1) * radius**dimension)


def sobol_normal_nodes(dimension: int, count: float, seed: int) -> tuple[Array, Array]:
    """About `count` of Sobol's points for independent standard normals, with equal weights."""
    points = special.ndtri(sobol(dimension, 2 ** round(math.log2(count)), seed))
    if len(points) >= 16 * dimension:  # With exact means and covariances, much of the error goes.
        points -= points.mean(axis=0)
        points = points @ np.linalg.inv(np.linalg.cholesky(points.T @ points / len(points))).T
    return points, np.full(len(points), 1 / len(points))


def normal_nodes(dimension: int, count: float, radius: float, seed: int, crowded: bool = False) -> tuple[Array, Array]:
    """About `count` points (rows) for independent standard normals, and weights that add up to 1.

    In few dimensions this is the trapezoid rule within `radius`, whose error falls exponentially for a smooth
    integrand. The seed turns and shifts the grid, so that no kink runs along it and two seeds err independently.
    A `crowded` grid is closest at the center, which suits an integrand with kinks: a point at r moves to c sinh(r / c).
    """
    if dimension == 0:
        return np.zeros((1, 0)), np.ones(1)
    radius = _CORE * math.asinh(radius / _CORE) if crowded else radius
    step = (ball_volume(dimension, radius) / count) ** (1 / dimension) if dimension <= _MOST_GRID_DIMENSIONS else np.inf
    if step > _WIDEST_STEP / (1 + crowded) and dimension > 1:
        return sobol_normal_nodes(dimension, count, seed)
    random, reach = np.random.default_rng(seed), math.ceil(radius / step)
    grid = np.indices((2 * reach + 1,) * dimension).reshape(dimension, -1).T - reach
    points = step * (grid + random.random(dimension) - 0.5)
    points = points[(points**2).sum(axis=1) <= radius**2]
    jacobians = np.ones(len(points))
    if crowded:
        r = np.hypot.reduce(points, axis=1, initial=0.0) / _CORE
        points, jacobians = points * (np.sinh(r) / r)[:, None], np.cosh(r) * (np.sinh(r) / r) ** (dimension - 1)
    weights = jacobians * np.exp(-(points**2).sum(axis=1) / 2)
    return points @ np.linalg.qr(random.random((dimension, dimension)) - 0.5)[0], weights / weights.sum()


def split_normal_nodes(direction: Array, cuts: Array, step: float, radius: float, seed: int) -> tuple[Array, Array]:
    """As `normal_nodes`, for an integrand that may jump or bend where direction · z is one of the `cuts`.

    Along `direction`, a unit vector, Gauss's rule runs between the cuts. Across it the points are a crowded grid.
    """
    edges = np.linspace(-radius, radius, math.ceil(radius / (1.5 * step)))
    edges = np.union1d(edges, cuts[np.abs(cuts) < radius])
    along, shares = map(np.ravel, gauss_nodes(edges, 5))
    others = direction.size - 1
    across, weights = normal_nodes(others, 0.6**others * ball_volume(others, radius) / step**others, radius, seed, True)
    frame = np.linalg.svd(direction[None])[2][1:]
    points = (along[:, None, None] * direction + across @ frame).reshape(-1, direction.size)
    weights = np.outer(shares * np.exp(-(along**2) / 2), weights).ravel()
    inside = (points**2).sum(axis=1) <= radius**2
    return points[inside], weights[inside] / weights[inside].sum()
