"""rescale: the new terms and priors must imply the old hazard ratios, as the oracle reads both."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random

import numpy as np

from validation import random_priors as priors
from validation.checks import Check, Near, compare
from validation.invariance import contrast_variants
from validation.judge import judge_table
from validation.oracle import bases
from validation.oracle.contrasts import (
    DAYS,
    KINETIC,
    UNITS,
    by_cause,
    contrasts_of,
    differences,
    features,
    marker_factor,
    spans,
    summands_of,
    time_factor,
    transformed,
)
from validation.oracle.precision import Exact, Json, mp
from validation.random_priors import log_uniform, rounded
from validation.random_structures import Structure, with_priors
from validation.restating import with_units
from validation.specifications import returned, without
from validation.trial import Trial

# Two bases of one space.
NATURAL = ("natural_spline", "restricted_cubic")
# A covariance's rounding grows with the square of its columns' condition number. Beyond this one it may be refused.
NEARLY_DEPENDENT = 1e3
# What rounding may cost the returned terms where knots are close. The service refuses a loss of more.
LOST = 1e-6
# Knots that are closer than this share of their basis's width may be refused.
CROWDED = 1e-3


def trial(rng: Random) -> Trial:
    if rng.random() < 0.1:
        return _lag_to_change(rng)
    if rng.random() < 0.1:
        return trial_of(rng, _crowded(rng))
    if rng.random() < 0.12:
        return Trial(rng.choice([_lone_square, _lone_square, _other_space])(rng), refusal="not_equivalent")
    return trial_of(rng, request_of(rng))


def request_of(rng: Random) -> Json:
    (make,) = rng.choices([_separate, _quadratic, _interaction, _structure], [3, 2, 1, 4])
    return make(rng) | {"levels": [0.5, 0.95]}


def trial_of(rng: Random, request: Json) -> Trial:
    return Trial(
        request,
        judge=lambda answer: _judge(request, answer),
        variants=lambda answer: contrast_variants(rng, request, answer),
        excuses=lambda problem: (
            problem["code"] == "accuracy_not_reached"
            and (_has_close_knots(request["terms"], CROWDED) or _condition(request) > NEARLY_DEPENDENT)
        ),
    )


def _condition(request: Json) -> float:
    """The condition number of the new columns, each of length 1, over the knots. Units do not change it."""

    def anew(old: Json, kind: str | None) -> Json:
        return _with_breaks(old, kind, bases.breaks(old)) if kind in NATURAL else old

    def points(field: str, others: list[float]) -> list[Exact]:
        breaks = sorted({x for term in terms for x in bases.breaks(term.get(field, {}))}) or others
        return [x for ends in itertools.pairwise(breaks) for x in mp.linspace(*ends, 4)[1:]] or breaks

    terms = [
        without(old, "transform", "modeled_as")
        | {field: anew(old[field], new.get(field, {}).get("kind")) for field in ("basis", "over_time") if field in old}
        for old, new in zip(request["terms"], request["to"], strict=True)
    ]
    levels, times = points("basis", [1, 2]), points("over_time", [1, 2])
    rows = [{"from": levels[0], "to": x, "time": t} for x in levels for t in times]
    matrix = np.array([own for row in rows for own in by_cause(request, differences(terms, [row]))], dtype=float)
    return float(np.linalg.cond(matrix / (np.linalg.norm(matrix, axis=0) + 1e-300)))


def _has_close_knots(terms: list[Json], share: float = 0.02) -> bool:
    breaks = [bases.breaks(term.get(field, {})) for term in terms for field in ("basis", "over_time")]
    return any(b - a < (own[-1] - own[0]) * share for own in breaks for a, b in itertools.pairwise(own))


def _with_breaks(basis: Json, kind: str, breaks: list[float]) -> Json:
    if kind in ("restricted_cubic", "steps"):
        return {"kind": kind, "knots": breaks}
    return basis | {"kind": kind, "knots": breaks[1:-1], "boundary": [breaks[0], breaks[-1]]}


def _standardize(rng: Random, size: float) -> Json:
    return {
        "kind": "standardize",
        "center": rounded(size * rng.uniform(0.3, 2)),
        "scale": log_uniform(rng, size / 5, size),
    }


def _description(rng: Random, kind: str, marker: str) -> Json:
    """One of many descriptions of the same term, whose marker is about 100 mg/dL."""
    term: Json = {"marker": marker, "unit": rng.choice(list(UNITS))}
    size = float(100 * marker_factor({"unit": "mg/dL"}, term))
    steps: list[Json] = []
    if kind in ("slope", "acceleration", "area", "average", "change", "rate", "random_slope", *KINETIC):
        term |= {"feature": kind, "time_unit": rng.choice(list(DAYS))}
        term |= {"window": 730.5 / DAYS[term["time_unit"]]} if kind in ("average", "change", "rate") else {}
    elif kind == "modeled log":
        term["modeled_as"], size = rng.choice(["log", "log2", "log10"]), 3
    elif kind == "log":
        steps, size = [{"kind": "log"} | rng.choice([{}, {"base": 2}, {"base": 10, "reference": size}])], 3
    elif kind == "hinge":
        steps = [{"kind": "hinge", "knot": 0.75 * size}]
    elif kind in ("square", "sqrt"):
        steps = [rng.choice([{"kind": kind}, {"kind": "power", "exponent": 2 if kind == "square" else 0.5}])]
    steps += [_standardize(rng, size)] if rng.random() < 0.5 else []
    return term | ({"transform": steps} if steps else {})


def _separate(rng: Random) -> Json:
    """Terms of different markers, so that each new coefficient is a multiple of one old one."""
    kinds = ["value", "slope", "acceleration", "area", "average", "change", "rate", "random_slope", *KINETIC]
    kinds += ["value", "modeled log", "log", "hinge", "square", "sqrt"]
    terms, to, rows, scales = [], [], [], []
    count = rng.choice([1, 1, 2, 2, 3])
    for index in range(count):
        kind, marker = rng.choice(kinds), f"m{index}"
        term = _description(rng, kind, marker)
        size = float(100 * marker_factor({"unit": "mg/dL"}, term))
        row = {"marker": marker, "from": rounded(size * rng.uniform(0.5, 1)), "to": rounded(size * rng.uniform(1.3, 3))}
        before, after = (transformed(term, x) for x in features(term, row))
        scales.append(float(1 / (after - before)))
        term |= {"reference_sd": log_uniform(rng, 0.1, 10), "range": {"lower": size / 4, "upper": 4 * size}}
        terms.append(term)
        to.append(_description(rng, kind, marker))
        rows += [row | {"label": "all"}, row | {"label": marker}]
    if count > 2 or (count == 2 and rng.random() < 0.3):
        return {"terms": terms, "joint_prior": priors.joint(rng, scales), "to": to, "contrasts": rows}
    for term, scale, row in zip(terms, scales, rows[::2], strict=True):
        on_ratio = priors.on_hazard_ratio(rng) | {"hazard_ratio_for": without(row, "label", "marker")}
        mixture = [priors.mixture(rng, scale, ["normal", "laplace"])] if count == 1 else []
        term["prior"] = rng.choice([priors.plain(rng, scale), priors.truncated(rng, scale, 6), on_ratio, *mixture])
    return {"terms": terms, "to": to, "contrasts": rows}


def _linear(rng: Random, marker: str) -> Json:
    return _description(rng, "value", marker) | {"name": marker}


def _squared(term: Json) -> Json:
    return term | {"name": "squared", "transform": [*term.get("transform", []), {"kind": "square"}]}


def _row(label: str, marker: str, start: float, end: float) -> Json:
    return {"label": label, "marker": marker, "unit": "mg/dL", "from": start, "to": end}


def _with_mixing_priors(rng: Random, request: Json) -> Json:
    """Normal priors or one joint prior, the only ones whose coefficients can mix."""
    terms = request["terms"]
    sizes = [abs(float(transformed(t, features(t, _row("", "", 300, 300))[0]))) for t in terms]
    scales = [1 / size / (sizes[1] if "times" in term else 1) for term, size in zip(terms, sizes, strict=True)]
    if rng.random() < 0.5:
        return request | {"joint_prior": priors.joint(rng, scales)}
    normals = [priors.plain(rng, scale, ["normal"]) for scale in scales]
    return request | {"terms": [term | {"prior": prior} for term, prior in zip(terms, normals, strict=True)]}


def _quadratic(rng: Random) -> Json:
    """Three contrasts settle the means and the covariance of two coefficients."""
    old, new = _linear(rng, "m"), _linear(rng, "m")
    rows = [_row(f"to {end}", "m", 100, end) for end in (40, 150, 320)]
    return _with_mixing_priors(rng, {"terms": [old, _squared(old)], "to": [new, _squared(new)], "contrasts": rows})


def _interaction(rng: Random) -> Json:
    def described() -> list[Json]:
        first = _linear(rng, "a")
        return [first, _linear(rng, "b"), first | {"name": "product", "times": "b"}]

    ends = [(180, 100), (100, 30), (180, 30), (20, 250), (300, 300), (60, 70)]
    rows = [_row(f"to {end}", marker, 100, x) for end in ends for marker, x in zip("ab", end, strict=True)]
    return _with_mixing_priors(rng, {"terms": described(), "to": described(), "contrasts": rows})


def _lone_square(rng: Random) -> Json:
    old, new = ({"marker": "m", "unit": "mg/dL", "transform": [_standardize(rng, size)]} for size in (10, 100))
    return {"terms": [_squared(old) | {"prior": priors.plain(rng, 1)}], "to": [_squared(new)]}


def _can_carry(structure: Structure) -> bool:
    """A shift in a function of time needs a constant part of the same form."""
    varying = [term for term in structure.terms if "over_time" in term]
    return all("cause" not in term and term.get("basis") in (structure.bases_in("basis") or [None]) for term in varying)


def _structure(rng: Random) -> Json:
    """Other units of the marker and of time. Knots are left to carry over, or are given converted."""
    structure = Structure.random(rng)
    while not _can_carry(structure):
        structure = Structure.random(rng)
    link = structure.link | {"unit": rng.choice(list(UNITS)), "time_unit": rng.choice(list(DAYS))}
    per_level, per_time = marker_factor(structure.link, link), time_factor(structure.link, link)
    if structure.is_plain and structure.bases_in("basis") and rng.random() < 0.3:
        link["transform"] = [_standardize(rng, structure.low * float(per_level))]

    def converted(basis: Json, convert: Callable[[Exact], Exact] | None) -> Json | None:
        kind = basis["kind"]
        if kind in NATURAL and basis["knots"]:
            kind = rng.choice(NATURAL)
        if convert is None or "knots" not in basis or rng.random() < 0.5:
            return rng.choice([None, {"kind": kind}]) if kind == basis["kind"] else {"kind": kind}
        return _with_breaks(basis, kind, [float(convert(mp.mpf(x))) for x in bases.breaks(basis)])

    levels = (lambda x: transformed(link, x * per_level)) if structure.is_plain else None
    to = []
    for term in structure.terms:
        pairs = (("basis", levels), ("over_time", lambda t: t * per_time))
        anew = {field: converted(term[field], convert) for field, convert in pairs if field in term}
        to.append(link | {"name": term["name"]} | {field: basis for field, basis in anew.items() if basis})
    scales = structure.scales()
    rows = [structure.row() | {"label": f"c{index}"} for index in range(len(scales) + 1)]
    request = with_priors(rng, structure.terms, scales, normal=True)
    if "joint_prior" not in request and rng.random() < 0.5:
        # One value for all of a term's columns becomes several in another basis.
        for term, span in zip(request["terms"], spans(structure.terms), strict=True):
            # B-splines sum to 1, so with one value their contrasts would cancel down to the oracle's rounding.
            kinds = [term.get(field, {}).get("kind") for field in ("basis", "over_time")]
            if "b_spline" not in kinds and rng.random() < 0.8:
                term["prior"] = {"family": "fixed", "value": rounded(rng.gauss(0, min(scales[each] for each in span)))}
    return request | structure.fields | {"to": to, "contrasts": rows}


def _crowded(rng: Random) -> Json:
    """A spline of a very skewed marker, whose knots crowd at the low end, in another unit."""
    gap = log_uniform(rng, 2e-6, 1e-3)
    knots = [rounded(gap * each) for each in (1, 4, 20)]
    basis = {"kind": "natural_spline", "knots": knots, "boundary": [0, 1]}
    term = {"marker": "m", "unit": "mg/dL", "basis": basis, "prior": {"family": "fixed", "value": 1}}
    to = {"marker": "m", "unit": rng.choice(list(UNITS)), "basis": {"kind": rng.choice(NATURAL)}}
    rows = [{"label": f"to {x}", "marker": "m", "from": gap / 2, "to": x} for x in (*knots, 0.1, 0.9)]
    return {"terms": [term], "to": [to], "contrasts": rows, "levels": [0.95]}


def _other_space(rng: Random) -> Json:
    """One knot moves by a thousandth of the basis's width, or less."""
    structure = Structure.empty(rng)
    old = structure.basis(fewest=4)
    new = old | {"knots": [old["knots"][0] - (bases.breaks(old)[-1] - old["knots"][0]) / 1000, *old["knots"][1:]]}
    term = structure.link | {"basis": old, "prior": priors.plain(rng, 1, ["normal"])}
    return {"terms": [term], "to": [structure.link | {"basis": new}]}


def _lag_to_change(rng: Random) -> Trial:
    """a m(t) + b m(t − w) = (a + b) m(t) − b change(w). A level's SD and range say nothing about its change."""
    value = {"marker": "m", "unit": "mg/dL", "time_unit": "year"}
    known, back = {"reference_sd": 30, "range": {"lower": 60, "upper": 250}}, rounded(rng.uniform(0.5, 3))
    (a, sd_a), (b, sd_b) = ((rounded(rng.gauss(0, 1)), log_uniform(rng, 0.1, 1)) for _ in range(2))
    terms = [
        value | known | {"prior": {"family": "normal", "mean": a, "sd": sd_a}},
        value | known | {"prior": {"family": "normal", "mean": b, "sd": sd_b}, "lag": back},
    ]

    def judge(answer: Json) -> Iterator[Check]:
        yield from compare("change", answer, {"terms": [known, dict.fromkeys(known)]})
        for level, change in ((1, 0), (0, 1), (1, 1)):
            (summand,) = summands_of(returned(answer), [mp.mpf(level), mp.mpf(change)])
            want = {
                "mean": Near(a * level + b * (level - change), 1),
                "sd": math.hypot(sd_a * level, sd_b * (level - change)),
            }
            yield from compare("change", {key: float(summand.prior[key]) for key in want}, want, "joint_prior")

    return Trial({"terms": terms, "to": [value, value | {"feature": "change", "window": back}]}, judge)


def _judge(request: Json, answer: Json) -> Iterator[Check]:
    terms = request["terms"]
    rows = [with_units(terms, row) for row in request["contrasts"]]

    def converted(table: str, described: Json) -> list[Check]:
        checks = list(judge_table(answer, table, contrasts_of(described | {"contrasts": rows}), request))
        if _has_close_knots(terms) and any(check.verdict == "miss" for check in checks):
            return [replace(check, allowed=max(check.allowed, LOST), route="close knots") for check in checks]
        return checks

    yield from judge_table(answer, "hazard_ratios", contrasts_of(request), request)
    # The rows are right for the old priors, so the new priors are right if the same rows are right for them.
    yield from converted("hazard_ratios", returned(answer))
    if not any("hazard_ratio_for" in term.get("prior", {}) for term in terms):
        described = zip(terms, returned(answer)["terms"], strict=True)
        unchanged = [new | {"prior": old.get("prior")} for old, new in described]
        yield from converted("if_unchanged", request | {"terms": unchanged})
    # The new terms are those that were asked for.
    yield from compare("terms", answer, {"terms": request["to"]})
    # Only terms of different markers have a range, and their coefficients do not mix.
    if "range" in terms[0]:
        changes = [_change(*described) for described in zip(terms, request["to"], rows[::2], strict=True)]
        yield from compare(
            "change", answer, dict(zip(("changes", "terms"), map(list, zip(*changes, strict=True)), strict=True))
        )


def _change(old: Json, new: Json, row: Json) -> tuple[Json, Json]:
    """Old term = factor × new term + offset, from their values at two levels; and the new SD and range."""
    (old_a, old_b), (new_a, new_b) = features(old, row), features(new, row)
    stretch = (new_b - new_a) / (old_b - old_a)
    old_a, old_b, new_a, new_b = (
        transformed(old, old_a),
        transformed(old, old_b),
        transformed(new, new_a),
        transformed(new, new_b),
    )
    factor = (old_b - old_a) / (new_b - new_a)
    per_level = marker_factor(old, new) if "modeled_as" in old else stretch
    carried = {
        "reference_sd": old["reference_sd"] * stretch,
        "range": {k: v * per_level for k, v in old["range"].items()},
    }
    return {"factor": factor, "offset": Near(old_a - factor * new_a, old_b)}, carried
