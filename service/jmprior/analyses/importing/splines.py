"""Calls that give several columns: ns(), bs(), rcs() and JMbayes2's tv()."""

from jmprior.analyses.importing.facts import Facts, ask
from jmprior.analyses.importing.r_syntax import Call, Node, arguments, flag_of, number_of, numbers, unreadable
from jmprior.core.terms.bases import Basis

FORMALS = {
    "ns": ("x", "df", "knots", "intercept", "Boundary.knots"),
    "bs": ("x", "df", "knots", "degree", "intercept", "Boundary.knots", "warn.outside"),
    "rcs": ("x", "parms"),
    "rcspline.eval": ("x", "knots", "inclx"),
    "tv": ("x", "knots", "ord"),
}


def width(basis: Basis) -> int:
    """How many columns it has."""
    beyond_knots = {"natural_spline": 1, "b_spline": basis.degree, "restricted_cubic": -1, "steps": 0}
    return len(basis.knots) + beyond_knots.get(basis.name, 1)


def takes_knots_from_data(call: Call) -> bool:
    given = arguments(call, FORMALS[call.function])
    if call.function == "rcs":
        return "parms" not in given or isinstance(given["parms"], float)
    if call.function in ("tv", "rcspline.eval"):
        return "knots" not in given
    return "Boundary.knots" not in given or ("df" in given and "knots" not in given)


def spline(call: Call, facts: Facts) -> tuple[Node, Basis, int]:
    """What the call expands, its basis, and how many of that basis's last columns the call lacks."""
    given = arguments(call, FORMALS[call.function])
    if flag_of(given.get("intercept", False), "intercept"):
        unreadable("A spline with intercept = TRUE has other columns than a term's basis.")
    knots, boundary = _breaks(call, given, facts)
    if call.function == "rcspline.eval" and not flag_of(given.get("inclx", False), "inclx"):
        unreadable("rcspline.eval() is read only with inclx = TRUE.")
    if call.function in ("rcs", "rcspline.eval"):
        return given["x"], Basis("restricted_cubic", knots), 0
    if call.function == "tv":
        # It is splineDesign() with no repeated end knots: an indicator or a hat for each interval or inner knot.
        if (order := number_of(given.get("ord", 2.0), "ord")) not in (1, 2) or len(knots) <= order:
            unreadable("tv() is read only with an ord of 1 or 2, and more knots than that.")
        hats = Basis("b_spline", knots[1:-1], (knots[0], knots[-1]), 1)
        return given["x"], hats if order == 2 else Basis("steps", knots), 1
    degree = number_of(given.get("degree", 3.0), "degree")
    if not degree.is_integer() or not 1 <= degree <= 100:
        unreadable("Its degree is not a small whole number.")
    return given["x"], Basis("natural_spline" if call.function == "ns" else "b_spline", knots, boundary, int(degree)), 0


def _breaks(call: Call, given: dict[str, Node], facts: Facts) -> tuple[tuple[float, ...], tuple[float, ...]]:
    """The knots and the boundary: as the call writes them, or else as the request states them."""
    if call.function == "rcs":
        # One number there is a count of knots.
        knots = numbers(given["parms"]) if isinstance(given.get("parms"), Call) else None
    else:
        knots = numbers(given.get("knots")) if given.keys() & {"knots", "df", "inclx"} else ()
    boundary = numbers(given.get("Boundary.knots")) if call.function in ("ns", "bs") else ()
    stated = facts.bases.get(call)
    if stated is None and (knots is None or boundary is None):
        raise ask(
            "bases",
            f"The name does not show all the knots of its {call.function}(). Give the call a row in bases.",
            "The model frame's column has them: attr(x, 'knots') and 'Boundary.knots', or for rcs() 'parms'.",
        )
    breaks = []
    for written, own in zip((knots, boundary), stated or ((), ()), strict=True):
        if written is not None and own and [f"{x:.14g}" for x in sorted(written)] != [f"{x:.14g}" for x in sorted(own)]:
            raise ask("bases", "Its row in bases has other knots than the name shows.")
        breaks.append(tuple(sorted(own if written is None else written)))
    return breaks[0], breaks[1]
