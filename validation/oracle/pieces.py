"""One continuous summand of a log hazard ratio, and how a prior on the wire becomes such summands."""

from dataclasses import dataclass, replace
from functools import cached_property

from validation.oracle.families import Family, Gamma, Laplace, Logistic, Lognormal, Normal, StudentT, Uniform
from validation.oracle.precision import Exact, Json, mp


@dataclass(frozen=True)
class Piece:
    """factor × Y, or factor × log Y if `logged`, where Y = location + scale × Z is confined to [low, high]."""

    family: Family
    location: Exact
    scale: Exact
    low: Exact
    high: Exact
    factor: Exact
    logged: bool = False

    @classmethod
    def whole(cls, family: Family, location: Exact, scale: Exact, factor: Exact = 1) -> "Piece":
        location, scale = mp.mpf(location), mp.mpf(scale)
        low, high = (location + scale * end for end in family.support)
        return cls(family, location, scale, low, high, mp.mpf(factor))

    def standardized(self, y: Exact) -> Exact:
        return (y - self.location) / self.scale

    @cached_property
    def z_bounds(self) -> tuple[Exact, Exact]:
        return self.standardized(self.low), self.standardized(self.high)

    @property
    def is_plain(self) -> bool:
        """Neither truncated nor logged."""
        return not self.logged and self.z_bounds == self.family.support

    @cached_property
    def cut_off(self) -> dict[bool, tuple[Exact, Exact]]:
        """The family's lower (False) and upper (True) tail at the two bounds."""
        return {upper: (self._tail(self.low, upper), self._tail(self.high, upper)) for upper in (False, True)}

    @cached_property
    def mass(self) -> Exact:
        low, high = self.cut_off[self.z_bounds[0] > self.family.center]
        return abs(high - low)

    def _tail(self, y: Exact, upper: bool) -> Exact:
        z = self.standardized(y)
        if z <= self.family.support[0] or z >= self.family.support[1]:
            return mp.mpf((z <= self.family.support[0]) == upper)
        return self.family.exact_tail(z, upper)

    def _y(self, x: Exact) -> Exact:
        # Past e^±100000 every tail here is far below a double, and mpmath would be slow to say so.
        return mp.exp(max(-1e5, min(1e5, x / self.factor))) if self.logged else x / self.factor

    def exact_tail(self, x: Exact, upper: bool) -> Exact:
        y, above = self._y(x), upper == (self.factor > 0)
        if not self.low < y < self.high:
            return mp.mpf((y <= self.low) == above)
        from_top = bool(self.standardized(y if above else self.low) > self.family.center)
        return abs(self._tail(y, from_top) - self.cut_off[from_top][above]) / self.mass


# Weighted alternatives, each a piece or a fixed number. Anything but a mixture has one.
Law = list[tuple[Exact, Piece | Exact]]


def law_of(prior: Json, factor: Exact) -> Law:
    """The law of factor × the prior's variable, or of factor × its log for a prior on a hazard ratio."""
    logged = "hazard_ratio_for" in prior
    return [(weight, _scaled(part, factor, logged)) for weight, part in _alternatives(prior)]


def _scaled(part: Piece | Exact, factor: Exact, logged: bool) -> Piece | Exact:
    if not isinstance(part, Piece):
        return factor * (mp.log(part) if logged else part)
    if logged and isinstance(part.family, Lognormal):
        normal = Piece.whole(Normal(), mp.log(part.scale), part.family.sdlog, factor)
        return replace(normal, low=mp.log(part.low), high=mp.log(part.high))
    return replace(part, factor=factor * part.factor, logged=logged)


def _alternatives(prior: Json) -> Law:
    if prior["family"] == "fixed":
        return [(mp.one, mp.mpf(prior["value"]))]
    if prior["family"] == "mixture":
        whole = [(c["weight"] * w, part) for c in prior["components"] for w, part in _alternatives(c)]
    else:
        whole = [(mp.one, _untruncated(prior))]
    lower, upper = mp.mpf(prior.get("lower", "-inf")), mp.mpf(prior.get("upper", "inf"))
    kept: Law = []
    for weight, part in whole:
        if isinstance(part, Piece):
            low, high = sorted((lower * part.factor, upper * part.factor))
            cut = replace(part, low=max(low, part.low), high=min(high, part.high))
            if cut.low < cut.high:
                kept.append((weight * cut.mass / part.mass, cut))
        elif lower <= part <= upper:
            kept.append((weight, part))
    total = mp.fsum(weight for weight, _ in kept)
    return [(weight / total, part) for weight, part in kept if weight > 0]


def _untruncated(prior: Json) -> Piece:
    name = prior["family"].removeprefix("half_")
    family: Family
    location, scale = prior.get("location", prior.get("mean", 0)), prior.get("scale", prior.get("sd"))
    match name:
        case "normal":
            family = Normal()
            scale = scale or mp.sqrt(prior.get("variance") or 1 / mp.mpf(prior["precision"]))
        case "student_t" | "cauchy":
            family = StudentT(prior.get("df", 1))
        case "laplace":
            family = Laplace()
        case "logistic":
            family = Logistic()
        case "gamma" | "exponential":
            family, scale = Gamma(prior.get("shape", 1)), 1 / mp.mpf(prior["rate"])
        case "lognormal":
            family, scale = Lognormal(prior["sdlog"]), mp.exp(prior["meanlog"])
        case "uniform":
            family, location, scale = Uniform(), prior["lower"], mp.mpf(prior["upper"]) - prior["lower"]
        case _:
            raise ValueError(f"unknown family {name}")
    piece = Piece.whole(family, location, scale, -1 if prior.get("direction") == "negative" else 1)
    return replace(piece, low=mp.zero) if prior["family"].startswith("half_") else piece
