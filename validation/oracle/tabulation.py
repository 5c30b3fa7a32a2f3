"""Stands in for a convolution by piecewise polynomials, so that a long chain of them stays affordable."""

import numpy as np
from numpy.polynomial import chebyshev

from validation.oracle.precision import EPS, Array, CannotJudgeError
from validation.oracle.quadrature import Tails

# These nodes include a panel's ends, so a sharp bend there cannot pass unseen.
NODES = chebyshev.chebpts2(17)
TO_COEFFICIENTS = np.linalg.inv(chebyshev.chebvander(NODES, len(NODES) - 1))
LEBESGUE_CONSTANT = 3
TOLERANCE = 1e-10
FARTHEST = 128
MOST_PANELS = 2000


class Tabulated:
    """The nearer tail as a function of asinh((x − middle) / spread), on panels halved until each fits."""

    def __init__(self, source: Tails, spread: float) -> None:
        self.corners, self.middle, self.spread = source.corners, source.middle, spread
        ladder = np.geomspace(1, FARTHEST, 8)
        edges = np.unique([*-ladder, 0, *ladder, *self._position(np.array(self.corners))])
        starts, ends, panels = edges[:-1], edges[1:], []
        while starts.size:
            if starts.size > MOST_PANELS:
                raise CannotJudgeError("a partial sum does not settle into polynomials")
            coefficients, errors, fits = self._fitted(source, starts, ends)
            panels.append((starts[fits], ends[fits], coefficients[fits], errors[fits]))
            halves = (starts + ends)[~fits] / 2
            starts, ends = np.append(starts[~fits], halves), np.append(halves, ends[~fits])
        columns = [np.concatenate(column) for column in zip(*panels, strict=True)]
        self.starts, self.ends, self.coefficients, self.errors = (column[np.argsort(columns[0])] for column in columns)

    def _position(self, x: Array) -> Array:
        return np.asarray(np.arcsinh((x - self.middle) / self.spread))

    def _fitted(self, source: Tails, starts: Array, ends: Array) -> tuple[Array, Array, Array]:
        x = self.middle + self.spread * np.sinh(starts[:, None] + (ends - starts)[:, None] * (1 + NODES) / 2)
        values, errors = np.empty((2, *x.shape))
        for upper in (False, True):
            if (chosen := (starts >= 0) == upper).any():
                values[chosen], errors[chosen] = np.reshape(source.tail(x[chosen].ravel(), upper), (2, -1, len(NODES)))
        coefficients = values @ TO_COEFFICIENTS.T
        misfit = 4 * np.abs(coefficients[:, -4:]).sum(axis=1)
        inherited = LEBESGUE_CONSTANT * errors.max(axis=1)
        # Halving cannot help once the rounding of x itself is what shows.
        grain = 16 * EPS * (np.abs(x).max(axis=1) + self.spread) / np.ptp(x, axis=1).clip(1e-300)
        # The source's errors are mostly overstated, so aim below them until many panels show that they are real.
        noise = inherited * (0.1 if len(starts) < MOST_PANELS / 10 else 4)
        allowed = TOLERANCE * values.min(axis=1) + noise + grain * np.ptp(values, axis=1) + 1e-18
        return coefficients, misfit + inherited, (misfit <= allowed) | (grain > 0.01)

    def tail(self, x: Array, upper: bool) -> tuple[Array, Array]:
        position = self._position(x)
        inside = position.clip(-FARTHEST, FARTHEST)
        panel = np.searchsorted(self.starts, inside, side="right") - 1
        local = 2 * (inside - self.starts[panel]) / (self.ends - self.starts)[panel] - 1
        nearer = chebyshev.chebval(local, self.coefficients[panel].T, tensor=False)
        error = self.errors[panel] + np.abs(nearer) * (position != inside)
        return np.where((position >= 0) == upper, nearer, 1 - nearer), error
