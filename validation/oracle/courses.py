"""The features of a latent trajectory, which is a polynomial, points joined by lines or a Stein-Fojo curve."""

import itertools
from abc import ABC, abstractmethod
from dataclasses import dataclass

from validation.oracle.precision import Exact, Json, mp


class Course(ABC):
    @abstractmethod
    def at(self, time: Exact, derivative: int = 0) -> Exact: ...

    @abstractmethod
    def integral(self, end: Exact) -> Exact:
        """From time 0."""

    def feature(self, term: Json, time: Exact) -> Exact:
        """What the term reads at this time. The course and the time are in the term's units; times stop at 0."""
        end = max(mp.mpf(time) - term.get("lag", 0), mp.zero)
        start = max(end - term.get("window", mp.inf), mp.zero)
        match term.get("feature", "value"):
            case "value" | "covariate":
                return self.at(end)
            case "slope":
                return self.at(end, 1)
            case "acceleration":
                return self.at(end, 2)
            case "area":
                return self.integral(end) - self.integral(start)
            case "average":
                return (self.integral(end) - self.integral(start)) / (end - start) if end else self.at(end)
            case "change":
                return self.at(end) - self.at(start)
            case "rate":
                return (self.at(end) - self.at(start)) / (end - start) if end else self.at(end, 1)
            case "random_intercept":
                return self.at(mp.zero)
            case "random_slope":
                return self.at(mp.zero, 1)
        raise ValueError(f"unknown feature {term['feature']}")


@dataclass(frozen=True)
class Pieces(Course):
    """Polynomials, each as the time at which it takes over and its coefficients in the time since then."""

    pieces: list[tuple[Exact, list[Exact]]]

    @classmethod
    def polynomial(cls, coefficients: list[Exact]) -> "Pieces":
        return cls([(mp.zero, coefficients)])

    @classmethod
    def joined(cls, times: list[Exact], values: list[Exact]) -> "Pieces":
        steps = itertools.pairwise(zip(times, values, strict=True))
        return cls([(t0, [y0, (y1 - y0) / (t1 - t0)]) for (t0, y0), (t1, y1) in steps])

    def at(self, time: Exact, derivative: int = 0) -> Exact:
        start, coefficients = next(piece for piece in reversed(self.pieces) if piece[0] <= time)
        powers = list(enumerate(coefficients))[derivative:]
        return mp.fsum(c * mp.ff(k, derivative) * (time - start) ** (k - derivative) for k, c in powers)

    def integral(self, end: Exact) -> Exact:
        stops = [start for start, _ in self.pieces[1:]] + [end]
        return mp.fsum(
            c * (min(stop, end) - start) ** (k + 1) / (k + 1)
            for (start, coefficients), stop in zip(self.pieces, stops, strict=True)
            for k, c in enumerate(coefficients)
            if start < end
        )


@dataclass(frozen=True)
class SteinFojo(Course):
    """baseline × (exp(−shrinkage t) + exp(growth t) − 1)."""

    baseline: Exact
    shrinkage: Exact
    growth: Exact

    def at(self, time: Exact, derivative: int = 0) -> Exact:
        parts = [rate**derivative * mp.exp(rate * time) for rate in (-self.shrinkage, self.growth)]
        return self.baseline * (sum(parts) - (derivative == 0))

    def integral(self, end: Exact) -> Exact:
        return self.baseline * (sum(mp.expm1(rate * end) / rate for rate in (-self.shrinkage, self.growth)) - end)

    def feature(self, term: Json, time: Exact) -> Exact:
        s, g = self.shrinkage, self.growth
        parameters = {"growth_rate": g, "shrinkage_rate": s, "time_to_growth": mp.log(s / g) / (s + g)}
        return parameters[term["feature"]] if term.get("feature") in parameters else super().feature(term, time)
