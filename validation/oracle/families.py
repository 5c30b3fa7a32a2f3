"""Standardized families, each written twice: exactly in mpmath, and in doubles for quadrature."""

import itertools
import math
from abc import ABC, abstractmethod
from dataclasses import dataclass

import numpy as np
from scipy import special

from validation.oracle.precision import Array, Exact, mp


class Family(ABC):
    """`upper` selects P(Z > z) instead of P(Z ≤ z), so that neither tail is found by subtraction."""

    support = (-math.inf, math.inf)
    # The tails fall like exp(-decay_rate |z|), and E|Z|^k is finite for k < tail_index.
    decay_rate = math.inf
    kinks: tuple[float, ...] = ()

    @property
    def tail_index(self) -> float:
        return math.inf

    @property
    def edge_index(self) -> float:
        """The mass within h of the support's lower end is of order h^edge_index."""
        return 1.0

    @property
    def center(self) -> float:
        return 0.0

    @abstractmethod
    def exact_tail(self, z: Exact, upper: bool) -> Exact: ...

    @abstractmethod
    def tail(self, z: Array, upper: bool) -> Array: ...

    @abstractmethod
    def inverse(self, p: Array, upper: bool) -> Array: ...

    @abstractmethod
    def log_kernel(self, z: Array) -> Array:
        """The log density, up to a constant."""

    def characteristic(self, t: Array) -> Array:
        """The characteristic function, continued to complex t within π/4 of the real axis."""
        raise NotImplementedError


class Symmetric(Family):
    def exact_tail(self, z: Exact, upper: bool) -> Exact:
        beyond = self.exact_beyond(abs(z))
        return beyond if (z > 0) == upper else 1 - beyond

    def tail(self, z: Array, upper: bool) -> Array:
        return self.cdf(-z if upper else z)

    def inverse(self, p: Array, upper: bool) -> Array:
        return -self.ppf(p) if upper else self.ppf(p)

    def characteristic(self, t: Array) -> Array:
        return self.right_characteristic(np.where(t.real < 0, -t, t))

    @abstractmethod
    def exact_beyond(self, z: Exact) -> Exact: ...

    @abstractmethod
    def cdf(self, z: Array) -> Array: ...

    @abstractmethod
    def ppf(self, p: Array) -> Array: ...

    @abstractmethod
    def right_characteristic(self, t: Array) -> Array: ...


@dataclass(frozen=True)
class Normal(Symmetric):
    def exact_beyond(self, z: Exact) -> Exact:
        # mpmath overflows on the square of a larger z, whose tail no figure can show.
        return mp.erfc(min(z, 1e100) / mp.sqrt(2)) / 2

    def cdf(self, z: Array) -> Array:
        return np.asarray(special.ndtr(z))

    def ppf(self, p: Array) -> Array:
        return np.asarray(special.ndtri(p))

    def log_kernel(self, z: Array) -> Array:
        return np.asarray(-z * z / 2)

    def right_characteristic(self, t: Array) -> Array:
        return np.asarray(np.exp(-t * t / 2))


@dataclass(frozen=True)
class StudentT(Symmetric):
    df: float
    decay_rate = 0.0

    @property
    def tail_index(self) -> float:
        return self.df

    def exact_beyond(self, z: Exact) -> Exact:
        df = mp.mpf(self.df)
        if z * z < min(df, 16):
            return (1 - mp.betainc(0.5, df / 2, 0, z * z / (df + z * z), regularized=True)) / 2
        return mp.betainc(df / 2, 0.5, 0, df / (df + z * z), regularized=True) / 2

    def cdf(self, z: Array) -> Array:
        return np.arctan2(1, -z) / np.pi if self.df == 1 else special.stdtr(self.df, z)

    def ppf(self, p: Array) -> Array:
        z = -1 / np.tan(np.pi * p) if self.df == 1 else special.stdtrit(self.df, p)
        # With 4 df, stdtrit keeps only half its digits next to the median.
        central = np.abs(p - 0.5) < 0.01
        share = special.betaincinv(0.5, self.df / 2, np.abs(2 * p[central] - 1))
        z[central] = np.sign(p[central] - 0.5) * np.sqrt(self.df * share / (1 - share))
        return z

    def log_kernel(self, z: Array) -> Array:
        return np.asarray(-(self.df + 1) / 2 * np.log1p(z * z / self.df))

    def right_characteristic(self, t: Array) -> Array:
        order, z = self.df / 2, math.sqrt(self.df) * t
        value = 2 * (z / 2) ** order * special.kv(order, z) / math.gamma(order)
        is_one = np.abs(z) ** min(self.df, 1.9) < 1e-18
        return np.where(is_one, 1, np.where(z.real > 600, 0, value))


@dataclass(frozen=True)
class Laplace(Symmetric):
    decay_rate = 1.0
    kinks = (0.0,)

    def exact_beyond(self, z: Exact) -> Exact:
        return mp.exp(-z) / 2

    def cdf(self, z: Array) -> Array:
        beyond = np.exp(-np.abs(z)) / 2
        return np.where(z < 0, beyond, 1 - beyond)

    def ppf(self, p: Array) -> Array:
        return np.asarray(np.where(p < 0.5, np.log(2 * p), -np.log(2 - 2 * p)))

    def log_kernel(self, z: Array) -> Array:
        return np.asarray(-np.abs(z))

    def right_characteristic(self, t: Array) -> Array:
        return np.asarray(1 / (1 + t * t))


@dataclass(frozen=True)
class Logistic(Symmetric):
    decay_rate = 1.0

    def exact_beyond(self, z: Exact) -> Exact:
        return 1 / (1 + mp.exp(z))

    def cdf(self, z: Array) -> Array:
        return np.asarray(special.expit(z))

    def ppf(self, p: Array) -> Array:
        return special.logit(p)

    def log_kernel(self, z: Array) -> Array:
        return np.asarray(-np.abs(z) - 2 * np.log1p(np.exp(-np.abs(z))))

    def right_characteristic(self, t: Array) -> Array:
        return np.asarray(-2 * np.pi * t * np.exp(-np.pi * t) / np.expm1(-2 * np.pi * t))


@dataclass(frozen=True)
class Gamma(Family):
    shape: float
    support = (0.0, math.inf)
    decay_rate = 1.0

    @property
    def edge_index(self) -> float:
        return self.shape

    @property
    def center(self) -> float:
        return self.shape

    def exact_tail(self, z: Exact, upper: bool) -> Exact:
        far = z > self.shape + 10 + 5 * math.sqrt(self.shape)
        nearer = self._far_tail(z) if far else mp.gammainc(self.shape, 0, z, regularized=True)
        return nearer if far == upper else 1 - nearer

    def _far_tail(self, z: Exact) -> Exact:
        """Legendre's continued fraction. At large shapes, mpmath's own series for this tail does not converge."""
        shape = mp.mpf(self.shape)
        fraction = above = z + 1 - shape
        below = mp.zero
        for n in itertools.count(1):
            numerator, denominator = n * (shape - n), z + 2 * n + 1 - shape
            above, below = denominator + numerator / above, 1 / (denominator + numerator * below)
            fraction *= above * below
            if abs(above * below - 1) < 100 * mp.eps:
                break
        return mp.exp(shape * mp.log(z) - z - mp.loggamma(shape)) / fraction

    def tail(self, z: Array, upper: bool) -> Array:
        return special.gammaincc(self.shape, z) if upper else special.gammainc(self.shape, z)

    def inverse(self, p: Array, upper: bool) -> Array:
        return special.gammainccinv(self.shape, p) if upper else special.gammaincinv(self.shape, p)

    def log_kernel(self, z: Array) -> Array:
        return np.asarray((self.shape - 1) * np.log(z) - z)

    def characteristic(self, t: Array) -> Array:
        return np.asarray(np.exp(-self.shape * special.log1p(-1j * t)))


@dataclass(frozen=True)
class Lognormal(Family):
    sdlog: float
    support = (0.0, math.inf)
    decay_rate = 0.0

    @property
    def edge_index(self) -> float:
        return math.inf

    @property
    def center(self) -> float:
        return 1.0

    def exact_tail(self, z: Exact, upper: bool) -> Exact:
        return Normal().exact_tail(mp.log(z) / self.sdlog, upper)

    def tail(self, z: Array, upper: bool) -> Array:
        return Normal().tail(np.log(z) / self.sdlog, upper)

    def inverse(self, p: Array, upper: bool) -> Array:
        return np.exp(self.sdlog * Normal().inverse(p, upper))

    def log_kernel(self, z: Array) -> Array:
        return np.asarray(Normal().log_kernel(np.log(z) / self.sdlog) - np.log(z))


@dataclass(frozen=True)
class Uniform(Family):
    support = (0.0, 1.0)

    def exact_tail(self, z: Exact, upper: bool) -> Exact:
        return 1 - z if upper else z

    def tail(self, z: Array, upper: bool) -> Array:
        return 1 - z if upper else z

    def inverse(self, p: Array, upper: bool) -> Array:
        return 1 - p if upper else p

    def log_kernel(self, z: Array) -> Array:
        return np.zeros_like(z)
