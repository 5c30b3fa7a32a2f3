"""trajectories: each feature from exact derivatives and integrals, and the hazard ratios that follow."""

import itertools
from collections.abc import Iterator
from random import Random
from typing import Any

from validation.checks import Check, Near, compare
from validation.invariance import kept
from validation.judge import judge_table
from validation.oracle import contrasts as oracle
from validation.oracle.courses import Course, Pieces, SteinFojo
from validation.oracle.precision import Exact, Json, mp
from validation.random_priors import log_uniform, rounded
from validation.random_structures import CAUSES, basis, time_function, with_priors
from validation.restating import reordered
from validation.trial import Trial, Variant

FOLLOW_UP = 6
# The features of each form of trajectory.
COMMON = ["value", "slope", "area", "average", "change", "rate"]
FEATURES = {
    "times": [*COMMON, "random_intercept", "random_slope"],
    "coefficients": [*COMMON, "random_intercept", "random_slope", "acceleration"],
    "stein_fojo": [*COMMON, "acceleration", *oracle.KINETIC],
}


def trial(rng: Random) -> Trial:
    return trial_of(rng, request_of(rng))


def request_of(rng: Random) -> Json:
    unit = rng.choice(list(oracle.DAYS))
    terms, trajectories = [], []
    for marker in rng.choice(["a", "a", "ab"]):
        form = rng.choice(list(FEATURES))
        logged = form != "stein_fojo" and rng.random() < 0.3
        described = {"marker": marker, "unit": "mg/dL"} | ({"modeled_as": "log"} if logged else {})
        for feature in rng.sample(FEATURES[form], rng.randint(1, 2)):
            terms.append(described | {"name": f"{marker}_{feature}"} | _reading(rng, feature, unit))
        trajectories += [_trajectory(rng, form, logged) | {"marker": marker, "subject": who} for who in "AB"]
    if rng.random() < 0.25 and not terms[0]["feature"].startswith("random"):
        terms += [{"marker": "z", "feature": "covariate", "name": "z"}, terms[0] | {"name": "product", "times": "z"}]
        trajectories += [{"marker": "z", "subject": who, "coefficients": [rng.choice([0, 1, 2])]} for who in "AB"]
    request: Json = {"terms": terms, "trajectories": trajectories, "time_unit": unit, "levels": [0.95]}
    request |= rng.choice(
        [{"at": [0, *(rounded(rng.uniform(0, end)) for end in (2, 6))]}, {"follow_up": FOLLOW_UP, "points": 3}]
    )
    if rng.random() < 0.4:
        _add_structure(rng, request)
    sizes = [abs(float(d)) for d in _differences(request, FOLLOW_UP)]
    return request | with_priors(rng, terms, [1 / size if size > 1e-30 else 1 for size in sizes], normal=len(sizes) > 1)


def weights_in(request: Json) -> list[list[Exact]]:
    """Of each sum that the answer gives."""
    return [own for time in _times(request) for own in oracle.by_cause(request, _differences(request, time))]


def _times(request: Json) -> list[Exact]:
    return list(request.get("at") or mp.linspace(0, FOLLOW_UP, request["points"]))


def trial_of(rng: Random, request: Json) -> Trial:
    return Trial(request, lambda answer: _judge(request, answer), lambda answer: _variants(rng, request, answer))


def _add_structure(rng: Random, request: Json) -> None:
    """To the first term: a cause, a basis that is defined everywhere, or a part that varies over time."""
    terms, first = request["terms"], request["terms"][0]
    if rng.random() < 0.3:
        first["cause"], request["causes"] = CAUSES[1], CAUSES[:2]
    if rng.random() < 0.3 and not first["feature"].startswith("random"):
        first["basis"] = basis(rng, -1.01, 5.03, ("natural_spline", "restricted_cubic", "steps"))
    else:
        over_time = time_function(rng, rounded(1.3 * FOLLOW_UP * float(oracle.time_factor(request, first))))
        terms.append(first | {"name": "varying", "over_time": over_time})
        if over_time["kind"] == "log":
            request.pop("follow_up", None), request.pop("points", None)
            request["at"] = [rounded(rng.uniform(0.01, end)) for end in (2, 6)]


def _reading(rng: Random, feature: str, unit: str) -> Json:
    """A feature in a time unit of its own, with a lag and a window that are of the order of the follow-up."""
    term: Json = {"feature": feature, "time_unit": rng.choice([unit, *oracle.DAYS])}
    per_unit = oracle.DAYS[unit] / oracle.DAYS[term["time_unit"]]
    if feature in ("area", "average", "change", "rate") and rng.random() < 0.6:
        term["window"] = rounded(per_unit * rng.uniform(0.3, 4))
    if feature in oracle.KINETIC:
        term["transform"] = rng.choice([[], [{"kind": "log"}]]) if feature.endswith("rate") else []
    elif not feature.startswith("random"):
        term |= {"lag": rounded(per_unit * rng.uniform(0.3, 3))} if rng.random() < 0.4 else {}
        standardize = {"kind": "standardize", "center": 1, "scale": 2}
        term["transform"] = rng.choice([[], [], [standardize], [standardize, {"kind": "square"}], [{"kind": "abs"}]])
    return term


def _trajectory(rng: Random, form: str, logged: bool) -> Json:
    if form == "stein_fojo":
        curve = {"baseline": rounded(rng.uniform(1, 9)), "shrinkage_rate": log_uniform(rng, 1e-3, 5)}
        return {"unit": rng.choice(["mg/dL", "mg/L"]), form: curve | {"growth_rate": log_uniform(rng, 1e-4, 0.5)}}
    if form == "times":
        times = [0, *sorted(rounded(rng.uniform(0.2, 5.8), 6) for _ in range(rng.randint(0, 3))), FOLLOW_UP + 1]
        return {
            "unit": rng.choice(["mg/dL", "mg/L"]),
            "times": times,
            "values": [rounded(rng.uniform(1, 9)) for _ in times],
        }
    coefficients = [rounded(rng.gauss(0, 3.0**-power)) for power in range(rng.randint(1, 4))]
    return {"unit": "modeled" if logged else rng.choice(["mg/dL", "mg/L"]), "coefficients": coefficients}


def _features(request: Json, time: Exact) -> list[Any]:
    def feature(term: Json, who: str) -> Exact:
        given = next(t for t in request["trajectories"] if (t["marker"], t["subject"]) == (term["marker"], who))
        per_time, per_unit = oracle.time_factor(request, term), oracle.marker_factor(given, term)
        course: Course
        if curve := given.get("stein_fojo"):
            rates = (curve[name] / per_time for name in ("shrinkage_rate", "growth_rate"))
            course = SteinFojo(curve["baseline"] * per_unit, *rates)
        elif "times" in given:
            values = [oracle.modeled(term, value * per_unit) for value in given["values"]]
            course = Pieces.joined([t * per_time for t in given["times"]], values)
        else:
            course = Pieces.polynomial([c * per_unit / per_time**k for k, c in enumerate(given["coefficients"])])
        return course.feature(term, time * per_time)

    return [(feature(term, "A"), feature(term, "B")) for term in request["terms"]]


def _differences(request: Json, time: Exact) -> list[Exact]:
    when = {"time": time, "time_unit": request["time_unit"]}
    return oracle.differences_between(request["terms"], _features(request, time), when)


def _judge(request: Json, answer: Json) -> Iterator[Check]:
    terms, times = request["terms"], _times(request)
    features, differences = ([find(request, time) for time in times] for find in (_features, _differences))
    wanted = [oracle.summands_of(request, own) for row in differences for own in oracle.by_cause(request, row)]
    yield from judge_table(answer, "hazard_ratios", wanted, request)
    rows = []
    for index, (term, span) in enumerate(zip(terms, oracle.spans(terms), strict=True)):
        for column, (time, pairs, moved) in itertools.product(span, zip(times, features, differences, strict=True)):
            size = max(map(abs, pairs[index]))
            shown = [None if term["feature"].startswith("random") else Near(x, size) for x in pairs[index]]
            # A basis's column may all but vanish where its neighbors do not.
            difference = Near(moved[column], max(abs(moved[other]) for other in span))
            rows.append({"time": Near(time), "a": shown[0], "b": shown[1], "difference": difference})
    named = [{"time": Near(time), "cause": cause} for time in times for cause in oracle.causes_of(request)]
    yield from compare("feature", answer, {"features": rows, "hazard_ratios": named})


def _in_time_unit(given: Json, factor: float) -> Json:
    """The trajectory, with times `factor` times as large."""
    if curve := given.get("stein_fojo"):
        return given | {"stein_fojo": curve | {key: curve[key] / factor for key in ("shrinkage_rate", "growth_rate")}}
    if "times" in given:
        return given | {"times": [t * factor for t in given["times"]]}
    return given | {"coefficients": [c / factor**k for k, c in enumerate(given["coefficients"])]}


def _variants(rng: Random, request: Json, answer: Json) -> Iterator[Variant]:
    rows = answer["hazard_ratios"]
    yield Variant("order", reordered(rng, request), {"hazard_ratios": kept(rows)})
    swapped = [given | {"subject": "B" if given["subject"] == "A" else "A"} for given in request["trajectories"]]
    yield Variant("reversal", request | {"trajectories": swapped}, {"hazard_ratios": kept(rows, -1)})
    unit = {"time_unit": rng.choice([unit for unit in oracle.DAYS if unit != request["time_unit"]])}
    factor = float(oracle.time_factor(request, unit))
    converted = [_in_time_unit(given, factor) for given in request["trajectories"]]
    span = {"at": [t * factor for t in request["at"]]} if "at" in request else {"follow_up": FOLLOW_UP * factor}
    yield Variant("units", request | unit | span | {"trajectories": converted}, {"hazard_ratios": kept(rows)})
