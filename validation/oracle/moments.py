"""Moments of a log hazard ratio. Whether one exists is decided from the tails; its value comes from the density."""

import itertools
import math
from dataclasses import dataclass

import numpy as np
from scipy import special

from validation.oracle.families import Gamma, Normal, StudentT
from validation.oracle.pieces import Law, Piece
from validation.oracle.precision import EPS, Array, Exact, mp
from validation.oracle.sums import Estimate

RULES = [np.polynomial.legendre.leggauss(order) for order in (20, 14)]
# Panel edges in log distance from an anchor: fine where peaks lie, and far enough for slow tails and strong poles.
EDGES = np.concatenate([np.arange(-690, -60, 5), np.arange(-60, -8), np.arange(-8, 8, 0.125), np.arange(8, 341)])


@dataclass(frozen=True)
class Moments:
    """None where a moment does not exist."""

    mean: Estimate | None
    variance: Estimate | None
    log_mean_ratio: Estimate | None  # log E[exp(·)]


def moments_of(laws: list[Law]) -> Moments:
    with np.errstate(all="ignore"):
        summands = [_mixed(law) for law in laws]
    return Moments(
        _total([m.mean for m in summands]),
        _total([m.variance for m in summands]),
        _total([m.log_mean_ratio for m in summands]),
    )


def _total(parts: list[Estimate | None]) -> Estimate | None:
    found = [part for part in parts if part]
    if len(found) < len(parts):
        return None
    return Estimate(mp.fsum(part.value for part in found), mp.fsum(part.error for part in found))


def _mixed(law: Law) -> Moments:
    parts = [(weight, _of_part(part)) for weight, part in law]
    mean = _total([m.mean and Estimate(w * m.mean.value, w * m.mean.error) for w, m in parts])
    spreads: list[Estimate | None] = []
    for w, m in parts:
        if mean and m.mean and m.variance:
            apart = abs(m.mean.value - mean.value)
            error = m.variance.error + 2 * apart * (m.mean.error + mean.error)
            spreads.append(Estimate(w * (m.variance.value + apart**2), w * error))
        else:
            spreads.append(None)
    ratios = [(w * mp.exp(m.log_mean_ratio.value), m.log_mean_ratio.error) for w, m in parts if m.log_mean_ratio]
    if len(ratios) < len(parts):
        return Moments(mean, _total(spreads), None)
    ratio = mp.fsum(share for share, _ in ratios)
    return Moments(mean, _total(spreads), Estimate(mp.log(ratio), mp.fdot(ratios) / ratio))


def _of_part(part: Piece | Exact) -> Moments:
    if not isinstance(part, Piece):
        return Moments(Estimate(part, 0), Estimate(0, 0), Estimate(part, 0))
    if part.family == Normal() and not part.logged:
        return _of_normal(part)
    if isinstance(part.family, StudentT) and part.is_plain:
        return _of_student_t(part, part.family.df)
    # In doubles, the log density of a gamma of large shape is a difference of large numbers.
    if isinstance(part.family, Gamma) and part.family.shape > 100 and part.z_bounds == part.family.support:
        return _of_gamma(part, mp.mpf(part.family.shape))
    exists = _existence(part)
    fine, coarse = (_integrated(part, *rule) for rule in RULES)
    return Moments(
        *(
            Estimate(a.value, a.error + abs(a.value - b.value)) if finite else None
            for finite, a, b in zip(exists, fine, coarse, strict=True)
        )
    )


def _of_normal(piece: Piece) -> Moments:
    slope, center, (low, high) = piece.factor * piece.scale, piece.factor * piece.location, piece.z_bounds
    ends = [(z, sign * mp.npdf(z) / piece.mass) for z, sign in ((low, 1), (high, -1)) if mp.isfinite(z)]
    mean = mp.fsum(density for _, density in ends)
    variance = 1 + mp.fdot(ends) - mean**2
    tilted = Piece(Normal(), slope, mp.one, low, high, mp.one)
    log_ratio = center + slope**2 / 2 + mp.log(tilted.mass / piece.mass)
    return Moments(Estimate(center + slope * mean, 0), Estimate(slope**2 * variance, 0), Estimate(log_ratio, 0))


def _of_student_t(piece: Piece, df: float) -> Moments:
    mean = Estimate(piece.factor * piece.location, 0) if df > 1 else None
    variance = Estimate((piece.factor * piece.scale) ** 2 * df / (mp.mpf(df) - 2), 0) if df > 2 else None
    return Moments(mean, variance, None)


def _of_gamma(piece: Piece, shape: Exact) -> Moments:
    factor, scale = piece.factor, piece.scale
    if piece.logged:
        mean, variance = factor * (mp.digamma(shape) + mp.log(scale)), factor**2 * mp.psi(1, shape)
        ratio = factor * mp.log(scale) + mp.log(mp.rf(shape, factor)) if shape + factor > 0 else None
    else:
        mean, variance = factor * scale * shape, (factor * scale) ** 2 * shape
        ratio = -shape * mp.log1p(-factor * scale) if factor * scale < 1 else None
    return Moments(Estimate(mean, 0), Estimate(variance, 0), None if ratio is None else Estimate(ratio, 0))


def _existence(piece: Piece) -> tuple[bool, bool, bool]:
    family, factor = piece.family, piece.factor
    if piece.logged:
        if factor > 0:
            return True, True, piece.high < mp.inf or factor < family.tail_index
        return True, True, piece.low > 0 or -factor < family.edge_index
    index = family.tail_index if mp.isinf(piece.high - piece.low) else math.inf
    harmful_end = piece.high if factor > 0 else piece.low
    return index > 1, index > 2, mp.isfinite(harmful_end) or abs(factor * piece.scale) < family.decay_rate


def _nodes(length: float, nodes: Array, weights: Array, deep: bool) -> tuple[Array, Array]:
    """Distances from an anchor out to `length`, and the logs of their quadrature weights."""
    top = min(math.log(length), EDGES[-1])
    edges = np.append(EDGES[(top > EDGES) & (deep | (min(top, 0) - 45 < EDGES))], top)
    half = np.diff(edges)[:, None] / 2
    logs = edges[:-1, None] + half * (1 + nodes)
    return np.exp(logs).ravel(), (logs + np.log(half * weights)).ravel()


def _integrated(piece: Piece, nodes: Array, weights: Array) -> tuple[Estimate, Estimate, Estimate]:
    low, high = piece.z_bounds
    pivot = min(max(mp.mpf(piece.family.center), low), high)
    # Values are kept as distances from one inside the support, which spares a narrow truncation its cancellation.
    origin = pivot if not piece.logged or pivot > low or piece.low > 0 else min(low + 1, (low + high) / 2)
    y_origin = piece.location + piece.scale * origin
    values, log_masses, kernels, outermost = [], [], [], []
    for left, right in itertools.pairwise(sorted({low, pivot, high})):
        for anchor, sign in ((left, 1), (right, -1)):
            if mp.isinf(anchor):
                continue
            at_zero = anchor == low and piece.low == 0
            distance, log_weight = _nodes(float(right - left) / 2, nodes, weights, at_zero)
            value = float(piece.scale) * (float(anchor - origin) + sign * distance)
            if piece.logged:
                y = (0 if at_zero else float(piece.location + piece.scale * anchor)) + float(
                    piece.scale
                ) * sign * distance
                value = np.where(
                    y < float(y_origin) / 2, np.log(y / float(y_origin)), np.log1p(value / float(y_origin))
                )
            kernels.append(piece.family.log_kernel(float(anchor) + sign * distance))
            values.append(float(piece.factor) * value)
            log_masses.append(kernels[-1] + log_weight)
            outermost.append((distance < 1e-297) | (distance > 1e147))
    x, log_mass, kernel, cut = map(np.concatenate, (values, log_masses, kernels, outermost))
    log_mass -= special.logsumexp(log_mass)
    mass = np.exp(log_mass)
    mean = float((mass * x).sum())
    squares = np.exp(log_mass + 2 * np.log(np.abs(x - mean)))
    log_ratio = float(special.logsumexp(log_mass + x))
    tilted = np.exp(log_mass + x - log_ratio)

    def error(shares: Array, exponent: Array) -> float:
        # Rounding in the exponent, and a generous multiple of the last panels for what lies beyond them.
        return float(np.nansum(shares * (4 * EPS * (16 + np.abs(exponent)) + 1e3 * cut)))

    norm, variance = error(mass, kernel), float(squares.sum())
    base = piece.factor * (mp.log(y_origin) if piece.logged else y_origin)
    return (
        Estimate(base + mean, error(mass * np.abs(x), kernel) + norm * abs(mean)),
        Estimate(mp.mpf(variance), error(squares, kernel) + norm * (variance + mean**2)),
        Estimate(base + log_ratio, error(tilted, np.abs(kernel) + np.abs(x)) + norm),
    )
