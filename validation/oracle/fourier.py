"""Sums of many pieces by inverting the product of their characteristic functions.

The Gil-Pelaez integral oscillates without end on the real axis. Along a ray turned by π/8 it decays instead, and the
trapezoid rule in log |t| converges geometrically. A Cauchy variable's integrand, whose integral is known, is subtracted
to remove the pole at zero.
"""

import numpy as np
from scipy import special

from validation.oracle.families import Gamma, Normal, Symmetric
from validation.oracle.pieces import Piece
from validation.oracle.precision import EPS, Array, CannotJudgeError, mp
from validation.oracle.quadrature import Doubles

STEP = 0.04
RAY = np.exp(-1j * np.pi / 8)


def _is_half_normal(piece: Piece) -> bool:
    return isinstance(piece.family, Normal) and not piece.logged and piece.z_bounds == (0, mp.inf)


def has_characteristic(piece: Piece) -> bool:
    return (piece.is_plain and isinstance(piece.family, Symmetric | Gamma)) or _is_half_normal(piece)


def _characteristic(part: Doubles, t: Array) -> Array:
    t = t * part.factor * part.scale
    return special.wofz(t / np.sqrt(2)) if _is_half_normal(part.piece) else part.family.characteristic(t)


class Fourier:
    def __init__(self, parts: list[Doubles]) -> None:
        self.corners = [0.0]
        self.middle = sum(part.middle for part in parts)
        self.width = sum(abs(part.factor * part.scale) + abs(part.middle) for part in parts)
        self.rounding = 2 * EPS * len(parts)
        heaviest = min(1, *(part.family.tail_index for part in parts))
        t = np.exp(STEP * np.arange(-38 / heaviest / STEP, 200 / STEP)) * RAY / self.width
        # The variable itself serves points right of zero, and its mirror image those left of it.
        products = [np.prod([_characteristic(part, sign * t) for part in parts], axis=0) for sign in (1, -1)]
        reference = np.exp(-self.width * t)
        alive = np.abs([*products, reference]).max(axis=0) > 1e-18
        if alive[-1] or not np.isfinite(products).all():
            raise CannotJudgeError("the characteristic function overflows or decays too slowly")
        count = np.flatnonzero(alive)[-1] + 1
        self.t = t[:count]
        self.kernels = [(product - reference)[:count] * STEP / np.pi for product in products]
        self.sizes = [np.abs(product[:count]) * STEP / np.pi for product in products]

    def tail(self, x: Array, upper: bool) -> tuple[Array, Array]:
        beyond, error = np.empty((2, len(x)))
        for mirrored in (False, True):
            chosen = np.flatnonzero((x < 0) == mirrored)
            for block in np.array_split(chosen, len(chosen) // 200 + 1):
                beyond[block], error[block] = self._beyond(np.abs(x[block]), mirrored)
        return np.where((x < 0) == upper, 1 - beyond, beyond), error

    def _beyond(self, distance: Array, mirrored: bool) -> tuple[Array, Array]:
        waves = np.exp(-1j * distance[:, None] * self.t)
        terms = (waves * self.kernels[mirrored]).imag
        fine, coarse = terms.sum(axis=1), 2 * terms[:, ::2].sum(axis=1)
        rounding = self.rounding * (1 + (np.abs(waves) * self.sizes[mirrored]).sum(axis=1))
        return np.arctan2(self.width, distance) / np.pi + fine, np.abs(fine - coarse) + rounding
