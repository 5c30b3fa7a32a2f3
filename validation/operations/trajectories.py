"""trajectories: each feature from exact derivatives and integrals, and the hazard ratios that follow."""

from collections.abc import Iterator
from random import Random

from validation import random_priors as priors
from validation.checks import Check, Near, compare
from validation.invariance import kept
from validation.judge import judge_table
from validation.oracle import contrasts as oracle
from validation.oracle.courses import Course
from validation.oracle.precision import Exact, Json, mp
from validation.random_priors import rounded
from validation.restating import reordered
from validation.trial import Trial, Variant

FOLLOW_UP = 6


def trial(rng: Random) -> Trial:
    unit = rng.choice(list(oracle.DAYS))
    terms, trajectories = [], []
    for marker in rng.choice(["a", "a", "ab"]):
        joined, logged = rng.random() < 0.5, rng.random() < 0.3
        described = {"marker": marker, "unit": "mg/dL"} | ({"modeled_as": "log"} if logged else {})
        features = ["value", "slope", "area", "average", "change", "random_intercept", "random_slope"]
        for feature in rng.sample(features + ([] if joined else ["acceleration"]), rng.randint(1, 2)):
            terms.append(described | {"name": f"{marker}_{feature}"} | _reading(rng, feature, unit))
        trajectories += [_trajectory(rng, joined, logged) | {"marker": marker, "subject": who} for who in "AB"]
    if rng.random() < 0.25 and not terms[0]["feature"].startswith("random"):
        terms += [{"marker": "z", "feature": "covariate", "name": "z"}, terms[0] | {"name": "product", "times": "z"}]
        trajectories += [{"marker": "z", "subject": who, "coefficients": [rng.choice([0, 1, 2])]} for who in "AB"]
    request: Json = {"terms": terms, "trajectories": trajectories, "time_unit": unit, "levels": [0.95]}
    request |= rng.choice(
        [{"at": [0, *(rounded(rng.uniform(0, end)) for end in (2, 6))]}, {"follow_up": FOLLOW_UP, "points": 3}]
    )
    sizes = [abs(float(d)) or 1 for d in oracle.differences_between(terms, _features(request, FOLLOW_UP))]
    if len(terms) > 1 and rng.random() < 0.4:
        request["joint_prior"] = priors.joint(rng, [1 / size for size in sizes])
    else:
        for term, size in zip(terms, sizes, strict=True):
            term["prior"] = priors.plain(rng, 1 / size, priors.CONTINUOUS if len(terms) == 1 else ["normal"])
    return Trial(request, lambda answer: _judge(request, answer), lambda answer: _variants(rng, request, answer))


def _reading(rng: Random, feature: str, unit: str) -> Json:
    """A feature in a time unit of its own, with a lag and a window that are of the order of the follow-up."""
    term: Json = {"feature": feature, "time_unit": rng.choice([unit, *oracle.DAYS])}
    per_unit = oracle.DAYS[unit] / oracle.DAYS[term["time_unit"]]
    if feature in ("area", "average", "change") and rng.random() < 0.6:
        term["window"] = rounded(per_unit * rng.uniform(0.3, 4))
    if not feature.startswith("random"):
        term |= {"lag": rounded(per_unit * rng.uniform(0.3, 3))} if rng.random() < 0.4 else {}
        standardize = {"kind": "standardize", "center": 1, "scale": 2}
        term["transform"] = rng.choice([[], [], [standardize], [standardize, {"kind": "square"}], [{"kind": "abs"}]])
    return term


def _trajectory(rng: Random, joined: bool, logged: bool) -> Json:
    if joined:
        times = [0, *sorted(rounded(rng.uniform(0.2, 5.8), 6) for _ in range(rng.randint(0, 3))), FOLLOW_UP + 1]
        return {
            "unit": rng.choice(["mg/dL", "mg/L"]),
            "times": times,
            "values": [rounded(rng.uniform(1, 9)) for _ in times],
        }
    coefficients = [rounded(rng.gauss(0, 3.0**-power)) for power in range(rng.randint(1, 4))]
    return {"unit": "modeled" if logged else rng.choice(["mg/dL", "mg/L"]), "coefficients": coefficients}


def _features(request: Json, time: Exact) -> list[tuple[Exact, Exact] | None]:
    def feature(term: Json, who: str) -> Exact:
        given = next(t for t in request["trajectories"] if (t["marker"], t["subject"]) == (term["marker"], who))
        per_time, per_unit = oracle.time_factor(request, term), oracle.marker_factor(given, term)
        if "times" in given:
            values = [oracle.modeled(term, value * per_unit) for value in given["values"]]
            course = Course.joined([t * per_time for t in given["times"]], values)
        else:
            course = Course.polynomial([c * per_unit / per_time**k for k, c in enumerate(given["coefficients"])])
        return course.feature(term, time * per_time)

    return [(feature(term, "A"), feature(term, "B")) for term in request["terms"]]


def _judge(request: Json, answer: Json) -> Iterator[Check]:
    terms, times = request["terms"], request.get("at") or mp.linspace(0, FOLLOW_UP, request["points"])
    features = [_features(request, time) for time in times]
    differences = [oracle.differences_between(terms, pairs) for pairs in features]
    yield from judge_table(answer, "hazard_ratios", [oracle.summands_of(request, row) for row in differences], request)
    rows = []
    for index, term in enumerate(terms):
        for time, pairs, moved in zip(times, features, differences, strict=True):
            size = max(map(abs, pairs[index]))
            shown = [None if term["feature"].startswith("random") else Near(x, size) for x in pairs[index]]
            rows.append({"time": Near(time), "a": shown[0], "b": shown[1], "difference": Near(moved[index])})
    yield from compare("feature", answer, {"features": rows, "hazard_ratios": [{"time": Near(t)} for t in times]})


def _variants(rng: Random, request: Json, answer: Json) -> Iterator[Variant]:
    rows = answer["hazard_ratios"]
    yield Variant("order", reordered(rng, request), {"hazard_ratios": kept(rows)})
    swapped = [given | {"subject": "B" if given["subject"] == "A" else "A"} for given in request["trajectories"]]
    yield Variant("reversal", request | {"trajectories": swapped}, {"hazard_ratios": kept(rows, -1)})
    unit = {"time_unit": rng.choice([unit for unit in oracle.DAYS if unit != request["time_unit"]])}
    factor = float(oracle.time_factor(request, unit))
    converted = [
        given | {"times": [t * factor for t in given["times"]]}
        if "times" in given
        else given | {"coefficients": [c / factor**k for k, c in enumerate(given["coefficients"])]}
        for given in request["trajectories"]
    ]
    span = {"at": [t * factor for t in request["at"]]} if "at" in request else {"follow_up": FOLLOW_UP * factor}
    yield Variant("units", request | unit | span | {"trajectories": converted}, {"hazard_ratios": kept(rows)})
