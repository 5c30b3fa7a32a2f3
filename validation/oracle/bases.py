"""The columns of a basis, or of a function of time, from their definitions."""

import itertools
from functools import cache

from validation.oracle.precision import Exact, Json, mp

# A level and a knot that are equal as decimals may differ by this share as doubles, or once a unit is converted.
AT_KNOT = mp.mpf("1e-14")


def breaks(basis: Json) -> list[float]:
    """The knots, with any boundary around them."""
    boundary = basis.get("boundary", [])
    return [*boundary[:1], *basis.get("knots", []), *boundary[1:]]


def count(basis: Json | None) -> int:
    """How many columns. Without a basis there is one."""
    if not basis or "knots" not in basis:
        return 1
    more = {"natural_spline": 1, "b_spline": basis.get("degree", 3), "restricted_cubic": -1, "steps": 0}
    return int(len(basis["knots"]) + more[basis["kind"]])


def covers(basis: Json | None, x: Exact) -> bool:
    if not basis or basis["kind"] != "b_spline":
        return True
    low, high = basis["boundary"]
    return bool(_reaches(x, low) and _reaches(-x, -high))


def _reaches(x: Exact, knot: float) -> bool:
    return bool(x >= knot - AT_KNOT * abs(knot))


def columns(basis: Json | None, x: Exact) -> list[Exact]:
    """Without a basis, x itself."""
    if not basis or basis["kind"] == "linear":
        return [x]
    x, t = mp.mpf(x), tuple(map(mp.mpf, breaks(basis)))
    match basis["kind"]:
        case "log":
            return [mp.log(x)]
        case "steps":
            passed = sum(_reaches(x, knot) for knot in t)
            return [mp.mpf(place == passed) for place in range(1, len(t) + 1)]
        case "restricted_cubic":
            return _restricted_cubic(t, x)
        case "b_spline":
            return _b_splines(t, basis.get("degree", 3), x)[1:]
        case "natural_spline":
            return _natural(t, x)
    raise ValueError(f"unknown basis {basis['kind']}")


def _restricted_cubic(t: tuple[Exact, ...], x: Exact) -> list[Exact]:
    """x, and truncated cubes combined so that they are straight past the last knot, over the width squared."""
    *cubes, second_last, last = (max(x - knot, 0) ** 3 for knot in t)
    return [x] + [
        (cube - (second_last * (t[-1] - knot) - last * (t[-2] - knot)) / (t[-1] - t[-2])) / (t[-1] - t[0]) ** 2
        for cube, knot in zip(cubes, t, strict=False)
    ]


def _b_splines(t: tuple[Exact, ...], degree: int, x: Exact, derivative: int = 0) -> list[Exact]:
    """Every B-spline, by the Cox-de Boor recursion, whose last `derivative` rounds differentiate."""
    knots = [t[0]] * degree + list(t) + [t[-1]] * degree
    interval = degree + sum(_reaches(x, knot) for knot in t[1:-1])
    values = [mp.mpf(place == interval) for place in range(len(knots) - 1)]
    for d in range(1, degree + 1):
        shares = [value and value / (knots[i + d] - knots[i]) for i, value in enumerate(values)]
        values = [
            d * (left - right) if d > degree - derivative else (x - knots[i]) * left + (knots[i + d + 1] - x) * right
            for i, (left, right) in enumerate(itertools.pairwise(shares))
        ]
    return values


def _natural(t: tuple[Exact, ...], x: Exact) -> list[Exact]:
    """The cubic B-splines but the first, continued along their tangents, and reflected to lose the ends' curvature."""
    nearest = min(max(x, t[0]), t[-1])
    row = _b_splines(t, 3, nearest)[1:]
    if x != nearest:
        row = [y + (x - nearest) * slope for y, slope in zip(row, _b_splines(t, 3, nearest, 1)[1:], strict=True)]
    for normal in _mirrors(t):
        row = _reflected(row, normal)[1:]
    return row


@cache
def _mirrors(t: tuple[Exact, ...]) -> tuple[list[Exact], list[Exact]]:
    """The two Householder reflections of R's QR decomposition of the second derivatives at the boundary."""

    def mirror(vector: list[Exact]) -> list[Exact]:
        return [vector[0] + mp.norm(vector) * (mp.sign(vector[0]) or 1), *vector[1:]]

    at_low, at_high = (_b_splines(t, 3, end, 2)[1:] for end in (t[0], t[-1]))
    first = mirror(at_low)
    return first, mirror(_reflected(at_high, first)[1:])


def _reflected(vector: list[Exact], normal: list[Exact]) -> list[Exact]:
    along = 2 * mp.fdot(vector, normal) / mp.fdot(normal, normal)
    return [v - along * n for v, n in zip(vector, normal, strict=True)]


def trend_points(basis: Json) -> list[Exact]:
    """The breaks, of which the first and last carry the trend. The lowest step stands one gap before the first knot."""
    t = [*map(mp.mpf, breaks(basis))]
    return [2 * t[0] - t[1], *t] if basis["kind"] == "steps" else t


def departure(basis: Json, x: Exact) -> list[Exact]:
    """Each column at x, less the straight line through its two ends."""
    low, *_, high = trend_points(basis)
    share = (x - low) / (high - low)
    ends = zip(*(columns(basis, each) for each in (x, low, high)), strict=True)
    return [here - (1 - share) * first - share * last for here, first, last in ends]
