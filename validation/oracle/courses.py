"""The features of a latent trajectory, which is a polynomial or points joined by lines."""

import itertools
from dataclasses import dataclass

from validation.oracle.precision import Exact, Json, mp


@dataclass(frozen=True)
class Course:
    """Polynomials, each as the time at which it takes over and its coefficients in the time since then."""

    pieces: list[tuple[Exact, list[Exact]]]

    @classmethod
    def polynomial(cls, coefficients: list[Exact]) -> "Course":
        return cls([(mp.zero, coefficients)])

    @classmethod
    def joined(cls, times: list[Exact], values: list[Exact]) -> "Course":
        steps = itertools.pairwise(zip(times, values, strict=True))
        return cls([(t0, [y0, (y1 - y0) / (t1 - t0)]) for (t0, y0), (t1, y1) in steps])

    def at(self, time: Exact, derivative: int = 0) -> Exact:
        start, coefficients = next(piece for piece in reversed(self.pieces) if piece[0] <= time)
        powers = list(enumerate(coefficients))[derivative:]
        return mp.fsum(c * mp.ff(k, derivative) * (time - start) ** (k - derivative) for k, c in powers)

    def integral(self, end: Exact) -> Exact:
        """From time 0."""
        stops = [start for start, _ in self.pieces[1:]] + [end]
        return mp.fsum(
            c * (min(stop, end) - start) ** (k + 1) / (k + 1)
            for (start, coefficients), stop in zip(self.pieces, stops, strict=True)
            for k, c in enumerate(coefficients)
            if start < end
        )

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
            case "random_intercept":
                return self.at(mp.zero)
            case "random_slope":
                return self.at(mp.zero, 1)
        raise ValueError(f"unknown feature {term['feature']}")
