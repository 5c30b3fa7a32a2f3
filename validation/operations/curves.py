"""curves: hazard ratios along a sweep, local slopes by difference quotients, and turns and gaps by bisection."""

import itertools
from collections.abc import Callable, Iterator
from random import Random

from validation import random_priors as priors
from validation.checks import Check, Near, compare
from validation.invariance import kept
from validation.judge import judge_quantile, judge_table
from validation.oracle import bases
from validation.oracle import contrasts as oracle
from validation.oracle.precision import Exact, Json, mp
from validation.random_priors import log_uniform, rounded
from validation.random_structures import Structure, with_priors
from validation.restating import in_other_units, reordered, reversed_row
from validation.specifications import without
from validation.trial import Trial, Variant

LEVEL = 0.9
LOCAL = {"local_lower": (1 - mp.mpf(LEVEL)) / 2, "local_median": 0.5, "local_upper": (1 + mp.mpf(LEVEL)) / 2}
# Turns and gaps are placed to this share of the range.
PLACEMENT = 1e-6


def trial(rng: Random) -> Trial:
    return _at_knots(rng) if rng.random() < 0.15 else trial_of(rng, request_of(rng))


def _at_knots(rng: Random) -> Trial:
    """Steps after a centering or a log, read at their knots in another unit. The first rises and the second falls."""
    first = rounded(log_uniform(rng, 1e-2, 1e7), 3)
    levels, center = [first, 2 * first], rounded(first * rng.uniform(0.99, 1), 4)
    # Each link with its knots, as a user would type them.
    link, knots = rng.choice(
        [
            (_term(_centered(center, 1)), [rounded(level - center, 8) for level in levels]),
            (_term({"kind": "log", "reference": first, "base": 2}), [0, 1]),
            (_term(modeled_as="log"), [float(mp.log(level)) for level in levels]),
        ]
    )
    unit = rng.choice(list(oracle.UNITS))
    factor = oracle.marker_factor(link, {"unit": unit})
    reference, *at = (float(mp.mpf(repr(level)) * factor) for level in (first / 2, *levels, 3 * first))
    request = {
        "terms": [link | {"basis": {"kind": "steps", "knots": knots}}],
        "joint_prior": {"family": "multivariate_normal", "mean": [1, 0.5], "covariance": [[1, 0], [0, 1]]},
        "unit": unit,
        "reference": reference,
        "at": at,
    }
    want = {
        "curve": [{"log_median": median} for median in (1, 0.5, 0.5)],
        "turning_points": [{"at": Near(at[0], at[0], PLACEMENT)}],
    }
    return Trial(request, lambda answer: compare("at knots", answer, want))


def request_of(rng: Random) -> Json:
    return rng.choice([_over_links, _over_links, _over_levels, _over_time])(rng) | {"levels": [LEVEL]}


def weights_in(request: Json) -> list[list[Exact]]:
    """Of each sum that the answer gives at the points in `at`."""
    causes = range(len(oracle.causes_of(request)))
    points = [*request["at"], request.get("reference", request["at"][0])]
    return [find(request, x, cause) for x in points for cause in causes for find in (_differences, _slopes)]


def trial_of(rng: Random, request: Json) -> Trial:
    return Trial(request, lambda answer: _judge(request, answer), lambda answer: _variants(rng, request, answer))


def _over_links(rng: Random) -> Json:
    size = log_uniform(rng, 1e-2, 1e3)
    request = rng.choice([_links, _links, _links, _turns_beside_a_hinge, _gap, _interaction])(rng, size)
    request |= {"marker": "m", "reference": rounded(size * rng.uniform(2.6, 3))}
    if "range" not in request and rng.random() < 0.6:
        knots = [x for x in _knots(request) if size / 2 < x < 3 * size and rng.random() < 0.5]
        request["at"] = [size / 2, *knots[:1], 3 * size]
    else:
        request = {"range": {"lower": size / 2, "upper": 3 * size}, "points": 4} | request
    return request


def _structured(rng: Random, structure: Structure, point: Callable[[], float]) -> Json:
    """No median is zero, so that the curve has a direction."""
    scales = structure.scales()
    request = with_priors(rng, structure.terms, scales, normal=True) | structure.fields
    if joint := request.get("joint_prior"):
        joint["mean" if "mean" in joint else "location"] = [rounded(rng.gauss(0, scale)) for scale in scales]
    for term, span in zip(request["terms"], oracle.spans(structure.terms), strict=True):
        if "prior" in term:
            term["prior"]["mean"] = rounded(rng.gauss(0, scales[span[0]]))
    at: set[float] = set()
    while len(at) < 4:
        at.add(point())
    return request | {"at": sorted(at)}


def _over_levels(rng: Random) -> Json:
    structure = Structure.random(rng, ("basis", "basis", "causes"))
    request = _structured(rng, structure, structure.level) | structure.when()
    return request | {"marker": "m", "reference": rng.choice(request["at"])}


def _over_time(rng: Random) -> Json:
    structure = Structure.random(rng, ("over_time",))
    request = _structured(rng, structure, structure.time) | {"time_unit": structure.link["time_unit"]}
    return request | {"contrast": [without(structure.row(), "time", "time_unit")]}


def _term(*steps: Json, **fields: object) -> Json:
    return {"marker": "m", "unit": "mg/dL", "transform": list(steps), **fields}


def _centered(center: float, scale: float) -> Json:
    return {"kind": "standardize", "center": rounded(center), "scale": rounded(scale)}


def _with_priors(rng: Random, terms: list[Json], size: float) -> Json:
    """Each term's slope is of about the same size, so that their sum often turns."""
    rows = [{"from": 2.7 * size, "to": 3 * size}]
    scales = [0.1 / abs(float(oracle.difference(term, rows[0]))) for term in terms]
    terms = [term | {"name": term.get("name", f"t{index}")} for index, term in enumerate(terms)]
    if len(terms) == 1:
        return {"terms": [terms[0] | {"prior": priors.plain(rng, scales[0])}]}
    means = [rounded(rng.gauss(0, scale)) for scale in scales]
    if rng.random() < 0.3:
        prior = priors.joint(rng, scales)
        return {"terms": terms, "joint_prior": prior | {"mean" if "mean" in prior else "location": means}}
    normals = [{"family": "normal", "mean": m, "sd": rounded(s)} for m, s in zip(means, scales, strict=True)]
    if rng.random() < 0.15:
        normals[0] = priors.plain(rng, scales[0], ["gamma", "half_normal", "lognormal"])
    return {"terms": [term | {"prior": prior} for term, prior in zip(terms, normals, strict=True)]}


def _links(rng: Random, size: float) -> Json:
    def centered() -> Json:
        return _centered(size * rng.uniform(0.7, 2.5), size * rng.uniform(0.5, 1))

    smooth = [_term(), _term({"kind": "log"}), _term({"kind": "sqrt"}), _term({"kind": "power", "exponent": -1.5})]
    smooth += [_term(centered(), {"kind": kind}) for kind in ("square", "exp", "expit")]
    smooth += [_term(centered(), {"kind": "power", "exponent": exponent}) for exponent in (3, 4)]
    kinked = [_term(centered(), {"kind": "abs"}), _term({"kind": "hinge", "knot": centered()["center"]})]
    if rng.random() < 0.2:
        square = _term(_centered(float(mp.log(size * 1.5)), 1), {"kind": "square"}, modeled_as="log")
        return _with_priors(rng, [_term(modeled_as="log"), square], size)
    terms = rng.sample(smooth, rng.randint(1, 2)) + rng.sample(kinked, rng.choice([0, 0, 1, 2]))
    return _with_priors(rng, terms, size)


def _turns_beside_a_hinge(rng: Random, size: float) -> Json:
    """A parabola turns up, a hinge just beyond turns it down, and it soon turns up again."""
    center, apart = rounded(size * rng.uniform(1, 2)), size * log_uniform(rng, 1e-4, 0.1)
    square = _term(_centered(center, 1), {"kind": "square"}, prior={"family": "fixed", "value": rounded(size**-2)})
    prior = {"family": "normal", "mean": rounded(-rng.uniform(3, 6) * apart / size**2), "sd": rounded(1 / size)}
    return {"terms": [square, _term({"kind": "hinge", "knot": rounded(center + apart, 8)}, prior=prior)]}


def _gap(rng: Random, size: float) -> Json:
    """A link that is undefined at the low end of the range, or in its middle."""
    edge = [_centered(size * rng.uniform(0.7, 2), size)]
    middle = [
        _centered(size * rng.uniform(1.2, 1.8), size * rng.uniform(0.01, 0.5)),
        {"kind": "square"},
        _centered(1, 1),
    ]
    term = _term(*rng.choice([edge, edge, middle]), {"kind": rng.choice(["log", "sqrt"])})
    return _with_priors(rng, [term], size) | {"range": {"lower": size / 2, "upper": 3 * size}, "points": 6}


def _interaction(rng: Random, size: float) -> Json:
    square = [_centered(size * rng.uniform(1, 2), size), {"kind": "square"}]
    terms = [_term(), {"marker": "age", "feature": "covariate", "name": "age"}, _term(*square, times="age")]
    return _with_priors(rng, terms, size) | {"holding": [{"marker": "age", "at": rounded(rng.uniform(-2, 2))}]}


def _knots(request: Json) -> list[Exact]:
    """On the sweep's axis."""
    terms = request["terms"]
    if "contrast" in request:
        return [x for term in terms for x in bases.breaks(term.get("over_time", {}))]
    firsts = [term["transform"][0] for term in terms if term.get("transform") and "modeled_as" not in term]
    own = [step[key] for step in firsts for key in ("knot", "center") if key in step]
    return own + [_level_of(term, x) for term in terms for x in bases.breaks(term.get("basis", {}))]


def _level_of(term: Json, knot: float) -> Exact:
    """A basis follows a log scale, one standardization, one square root or nothing."""
    step = (term.get("transform") or [{}])[0]
    x = mp.mpf(knot) ** 2 if step.get("kind") == "sqrt" else mp.mpf(knot) * step.get("scale", 1) + step.get("center", 0)
    return mp.exp(x) if "modeled_as" in term else x


def _size(request: Json) -> float:
    """Of the numbers on the axis."""
    return float(request.get("reference") or request["at"][-1])


def _differences(request: Json, x: Exact, cause: int) -> list[Exact]:
    """At a level against the reference, or for the contrast at a time."""
    if "contrast" in request:
        rows = [row | {"time": mp.mpf(x)} for row in request["contrast"]]
    else:
        when = {key: request[key] for key in ("time", "time_unit") if key in request}
        held = [{"marker": row["marker"], "from": row["at"], "to": row["at"]} for row in request.get("holding", [])]
        rows = [{"marker": "m", "from": request["reference"], "to": x} | when, *held]
    return oracle.by_cause(request, oracle.differences(request["terms"], rows))[cause]


def _rises(request: Json, start: Exact, end: Exact, cause: int) -> list[Exact]:
    return [b - a for a, b in zip(*(_differences(request, x, cause) for x in (start, end)), strict=True)]


def _slopes(request: Json, x: Exact, cause: int) -> list[Exact]:
    """Each column's slope to the right. Rounding to 20 digits drops the step's trace, which would hide a zero."""
    step = _size(request) * mp.mpf("1e-30")
    slopes = [rise / step for rise in _rises(request, x, mp.mpf(x) + step, cause)]
    return [slope if abs(slope * _size(request)) > 1e-20 else mp.zero for slope in slopes]


def _is_defined(request: Json, x: Exact) -> bool:
    """Sweeps of structures stay inside their domains."""
    links = [] if "contrast" in request else [without(term, "basis") for term in request["terms"]]
    return all(oracle.is_defined(term, oracle.modeled(term, mp.mpf(x))) for term in links)


def _inside(request: Json, rows: list[Json]) -> list[Json]:
    """At the very edge of a root's domain the slope is infinite, and rounding decides the value."""
    return [r for r in rows if len({_is_defined(request, r["at"] * (1 + side * 1e-8)) for side in (-1, 1)}) == 1]


def _judge(request: Json, answer: Json) -> Iterator[Check]:
    for place, cause in enumerate(oracle.causes_of(request)):
        own = {table: [row for row in answer[table] if row["cause"] == cause] for table in ("curve", "turning_points")}
        yield from _judge_cause(request, answer | own, place)


def _judge_cause(request: Json, answer: Json, cause: int) -> Iterator[Check]:
    rows = _inside(request, answer["curve"])
    points = request.get("at") or [row["at"] for row in rows]
    yield from compare("grid", rows, [{"at": float(x)} for x in points], "curve")
    wanted = [oracle.summands_of(request, _differences(request, x, cause)) for x in points]
    yield from judge_table({"curve": rows}, "curve", wanted, request)
    origin = request.get("reference", points[0])
    tangent = _differences(request, origin, cause), _slopes(request, origin, cause)
    start, rise = (oracle.sample_of(oracle.summands_of(request, weights)) for weights in tangent)
    for index, (x, row) in enumerate(zip(points, rows, strict=True)):
        path, local = f"curve[{index}]", oracle.summands_of(request, _slopes(request, x, cause))
        for name, p in LOCAL.items():
            yield judge_quantile("local slope", f"{path}.{name}", row[name], local, p)
        run, predicted = mp.mpf(x) - origin, row["first_order_log_median"]
        if start and rise:
            # Medians of draws do not add up, so the line is that through the median, with the median slope.
            want = Near(start.quantile(0.5) + rise.quantile(0.5) * run, start.sd + rise.sd * abs(run))
            yield from compare("first order", row, {"first_order_log_median": want}, path)
        else:
            line = oracle.summands_of(request, [a + slope * run for a, slope in zip(*tangent, strict=True)])
            yield judge_quantile("first order", f"{path}.first_order_log_median", predicted, line, 0.5)
        yield from compare(
            "first order", row, {"first_order_error": Near(predicted - row["log_median"], predicted)}, path
        )
    claimed = [row["at"] for row in answer["turning_points"]]
    yield from compare("landmark", answer, _landmarks(request, claimed, cause))


def _landmarks(request: Json, claimed: list[float], cause: int) -> Json:
    """The search looks on both sides of every knot, and of every claimed turn, where a grid could miss a pair."""
    ends = list(request["range"].values()) if "range" in request else [request["at"][0], request["at"][-1]]
    low, high = map(mp.mpf, ends)
    knots = _knots(request)
    beside = [x + side * (high - low) * PLACEMENT / 10 for x in knots + claimed for side in (-1, 1)]
    grid = sorted(x for x in [*mp.linspace(low, high, 101), *beside, *knots] if low <= x <= high)
    count = sum(oracle.widths(request["terms"]))
    coefficients = [oracle.coefficient_of(request, index) for index in range(count)]
    typical = [
        sample.mean if (sample := oracle.sample_of(own)) else oracle.distribution_of(own).quantile(0.5)
        for own in coefficients
    ]
    # A lone link turns where it does whatever its coefficient, even one whose median is zero.
    typical = typical if count > 1 else [1]

    swept = "over_time" if "contrast" in request else "basis"
    stepped = any(term.get(swept, {}).get("kind") == "steps" for term in request["terms"])

    def direction(x: Exact) -> int | None:
        """At a step's knot it is that of the jump."""
        if not _is_defined(request, x):
            return None
        jump = _rises(request, x * (1 - mp.mpf("1e-11")), x, cause) if stepped and x in knots else []
        parts = [value * slope for value, slope in zip(typical, jump or _slopes(request, x, cause), strict=True)]
        # B-splines sum to 1, so equal coefficients make the curve level.
        return int(mp.sign(mp.chop(mp.fsum(parts), 1e-20 * mp.fsum(parts, absolute=True))))

    def changes(state: Callable[[Exact], int | None], is_change: Callable[[set[int | None]], bool]) -> list[Near]:
        """A level stretch is passed over, so that a turn is placed where it starts."""
        steps = itertools.pairwise((x, own) for x in grid if (own := state(x)) != 0)
        found = [_bisect(state, a, b) for (a, before), (b, after) in steps if is_change({before, after})]
        return [Near(x, high - low, PLACEMENT) for x in found]

    edges = changes(lambda x: _is_defined(request, x) or None, lambda states: len(states) > 1)
    edges = edges if _is_defined(request, low) else [Near(low), *edges]
    return {
        "turning_points": [{"at": x} for x in changes(direction, lambda states: states == {-1, 1})],
        "undefined": [{"lower": lower, "upper": upper} for lower, upper in zip(edges[::2], edges[1::2], strict=True)],
    }


def _bisect(state: Callable[[Exact], int | None], low: Exact, high: Exact) -> Exact:
    first = state(low)
    for _ in range(30):
        middle = (low + high) / 2
        low, high = (middle, high) if state(middle) == first else (low, middle)
    return low


def _variants(rng: Random, request: Json, answer: Json) -> Iterator[Variant]:
    rows, reference = _inside(request, answer["curve"]), _size(request)

    def want(factor: float) -> Json:
        turns = [{"at": Near(row["at"] * factor, reference * factor, PLACEMENT)} for row in answer["turning_points"]]
        return {"curve": kept(rows), "turning_points": turns}

    def inside(other: Json) -> Json:
        return other | {"curve": [r for r, own in zip(other["curve"], answer["curve"], strict=True) if own in rows]}

    yield Variant("order", reordered(rng, request), want(1), inside)
    if "contrast" in request:
        unit = {"time_unit": rng.choice([unit for unit in oracle.DAYS if unit != request["time_unit"]])}
        factor, (row,) = float(oracle.time_factor(request, unit)), request["contrast"]
        restated = {"at": [t * factor for t in request["at"]], "contrast": [in_other_units(rng, request["terms"], row)]}
        yield Variant("units", request | unit | restated, want(factor))
        yield Variant("reversal", request | {"contrast": [reversed_row(row)]}, want(1) | {"curve": kept(rows, -1)})
        return
    in_mg_per_l: Json = {"unit": "mg/L", "reference": 10 * reference}
    if "at" in request:
        in_mg_per_l["at"] = [10 * x for x in request["at"]]
    else:
        in_mg_per_l["range"] = {side: 10 * x for side, x in request["range"].items()}
    converted = want(10)
    # Rounding may move a converted level across a knot, so only the ends' slopes must agree.
    for end in (0, -1):
        width = rows[end]["local_upper"] - rows[end]["local_lower"]
        converted["curve"][end] |= {name: Near(rows[end][name] / 10, width / 10, 2e-6) for name in LOCAL}
    yield Variant("units", request | in_mg_per_l, converted, inside)
    swapped = without(request, "range", "points") | {"reference": rows[0]["at"], "at": [reference]}
    yield Variant("reversal", swapped, {"curve": kept(rows[: len(oracle.causes_of(request))], -1)})
