"""design: standard errors, power and events from their formulas, and assurance as a tail of prior plus error."""

from collections.abc import Iterator
from random import Random

import numpy as np
from scipy import integrate

from validation import random_priors as priors
from validation.checks import Near, compare
from validation.oracle import contrasts as oracle
from validation.oracle.moments import moments_of
from validation.oracle.pieces import law_of
from validation.oracle.precision import Exact, Json, mp
from validation.random_priors import log_uniform, rounded
from validation.random_structures import basis, time_function
from validation.restating import reordered, scaled
from validation.specifications import without
from validation.trial import Trial, Variant


def trial(rng: Random) -> Trial:
    sd = log_uniform(rng, 1e-3, 1e3)
    reading = rng.choice([{"feature": "covariate"}, {"feature": "value"}, {"feature": "slope", "time_unit": "year"}])
    term: Json = {"marker": "m", "name": "claimed", "unit": "mg/dL", "reference_sd": sd} | reading
    request: Json = {"term": "claimed", "events": [rng.randint(10, 100), rng.randint(100, 5000)]}
    if rng.random() < 0.3:
        term["transform"] = [{"kind": "standardize", "center": sd, "scale": log_uniform(rng, sd / 5, 5 * sd)}]
    elif rng.random() < 0.2:
        term["transform"], request["term_sd"] = [{"kind": "square"}], log_uniform(rng, sd**2, 3 * sd**2)
    scale = log_uniform(rng, 0.03, 1) / float(_term_sd(term, request))
    mixture = priors.large_mixture(rng, scale, 3, ["normal"])
    term["prior"] = rng.choice(
        [*(priors.plain(rng, scale) for _ in range(5)), priors.truncated(rng, scale, 6), mixture]
    )
    other = {"marker": "other", "unit": "g/L", "prior": priors.plain(rng, 1)}
    request["terms"] = rng.choice([[term], [term, other]])
    request |= rng.choice([{}, {"one_sided_level": rng.choice([0.005, 0.05, 0.1])}])
    sign = rng.choice([-1, 1])
    if rng.random() < 0.6:
        row = {"marker": "m", "from": sd, "to": rounded(sd * rng.choice([0.3, 2]))}
        effect = rounded(sign * scale * rng.uniform(0.3, 2))
        ratio = rounded(float(mp.exp(effect * oracle.difference(term, row))), 6)
        request |= rng.choice([{"effect_coefficient": effect}, {"effect_hazard_ratio": ratio, "contrasts": [row]}])
        request["power"] = rng.choice([0.8, 0.9, 0.99])
    if rng.random() < 0.3:
        request["direction"] = "positive" if sign > 0 else "negative"
    if reading["feature"] != "covariate":
        if rng.random() < 0.1:
            return Trial(request, refusal="measurement_required")
        pilot = {"pilot": {"se": rounded(scale * rng.uniform(0.3, 3)), "events": rng.randint(20, 500)}}
        request = rng.choice([request | {"marker_known_exactly": True}, without(request, "term_sd") | pilot])
    if "pilot" in request and rng.random() < 0.6:
        _add_structure(rng, term, request)
    if "pilot" not in request and rng.random() < 0.5:
        request["r_squared"] = rounded(rng.uniform(0, 0.9))
    return Trial(
        request,
        judge=lambda answer: compare("design", answer, figures(term, request)),
        variants=lambda answer: _variants(rng, request, answer),
    )


def _add_structure(rng: Random, term: Json, request: Json) -> None:
    """A pilot's standard error serves any coefficient. A hazard ratio names one only where one column moves."""
    term["time_unit"] = "year"
    if "contrasts" in request:
        term["over_time"] = {"kind": rng.choice(["linear", "log"])}
        request["contrasts"][0] |= {"time": rounded(rng.uniform(15, 40)), "time_unit": "month"}
        # The row's time unit is its slope's too, which the whole unit must confirm.
        request["contrasts"][0] |= {"unit": "mg/dL per month"} if term["feature"] == "slope" else {}
    else:
        term |= rng.choice([{"basis": basis(rng, 1, 3)}, {"over_time": time_function(rng, 5)}])
        request["term"] = rng.choice(oracle.coefficient_names([term]))
    if rng.random() < 0.4:
        term["cause"], request["causes"] = "death", ["dropout", "death"]


def _term_sd(term: Json, request: Json) -> Exact:
    return mp.mpf(request.get("term_sd") or oracle.difference(term, {"by": 1, "unit": "sd"}))


def _z(p: float) -> Exact:
    return mp.sqrt(2) * mp.erfinv(2 * mp.mpf(p) - 1)


def figures(term: Json, request: Json) -> Json:
    """The answer that is due, for the claimed term."""
    prior, pilot = term["prior"], request.get("pilot")
    term_sd = None if pilot else _term_sd(term, request)
    information = (
        1 / (mp.mpf(pilot["se"]) ** 2 * pilot["events"]) if pilot else term_sd**2 * (1 - request.get("r_squared", 0))
    )
    effect = request.get("effect_coefficient")
    if "effect_hazard_ratio" in request:
        effect = mp.log(request["effect_hazard_ratio"]) / oracle.differences([term], request["contrasts"][:1])[0]

    def beyond(sign: int, x: Exact, error: Exact = None) -> Near:
        """P(sign × coefficient + a normal error > x)."""
        noise = [oracle.Summand({"family": "normal", "mean": 0, "sd": error}, mp.one)] if error else []
        (p,) = oracle.distribution_of([oracle.Summand(prior, mp.mpf(sign)), *noise]).tail([x], True)
        return Near(p.value, 1, 1e-7 if error else 1e-9, doubt=p.error)

    falls = effect < 0 if effect else beyond(-1, mp.zero).value > 0.5
    direction = request.get("direction", "negative" if falls else "positive")
    sign, critical = 1 if direction == "positive" else -1, -_z(request.get("one_sided_level", 0.025))
    rows = []
    for events in request["events"]:
        error = 1 / mp.sqrt(events * information)
        power = effect and mp.ncdf(sign * effect / error - critical)
        rows.append(
            {
                "events": events,
                "standard_error": error,
                "error_estimate": 0,
                "assurance": beyond(sign, critical * error, error),
                "power": power,
            }
        )
    variance, local = moments_of([law_of(prior, mp.one)]).variance, _local_information(prior)
    worth = {
        "elir": local and Near(local / information, allowed=1e-7),
        "moment": variance
        and Near(1 / variance.value / information, doubt=variance.error / variance.value**2 / information),
    }
    needed = effect and int(mp.ceil((critical + _z(request["power"])) ** 2 / (effect**2 * information)))
    want = {"term_sd": term_sd, "direction": direction, "p_claim": beyond(sign, mp.zero), "prior_events": worth}
    return want | {"design": rows, "effect_coefficient": effect, "events_needed": needed}


def _local_information(prior: Json) -> Exact | None:
    """The prior mean of −(log p)″, or None for a density with a kink, a jump or a pole."""
    if "lower" in prior or "upper" in prior:
        return None
    piece = law_of(prior, mp.one)[0][1]
    match prior["family"]:
        case "normal":
            return piece.scale**-2
        case "student_t" | "cauchy":
            return (prior.get("df", 1) + 1) / (prior.get("df", 1) + 3) / piece.scale**2
        case "logistic":
            return 1 / (3 * piece.scale**2)
        case "gamma" if prior["shape"] > 2:
            return 1 / ((prior["shape"] - 2) * piece.scale**2)
        case "lognormal":
            return (1 + prior["sdlog"] ** -2) * mp.exp(2 * prior["sdlog"] ** 2) / piece.scale**2
        case "mixture":
            return _information_of_normals(prior["components"])
    return None


def _information_of_normals(components: list[Json]) -> float:
    """∫ p′² / p, which equals the mean of −(log p)″ for a smooth density."""
    weights, means, sds = np.array([[c["weight"], c["mean"], c["sd"]] for c in components]).T
    x = np.linspace(min(means - 12 * sds), max(means + 12 * sds), 20_001)
    z = (x[:, None] - means) / sds
    parts = weights / weights.sum() * np.exp(-z * z / 2) / (sds * np.sqrt(2 * np.pi))
    return float(integrate.trapezoid((parts * z / sds).sum(axis=1) ** 2 / (parts.sum(axis=1) + 1e-300), x))


def _variants(rng: Random, request: Json, answer: Json) -> Iterator[Variant]:
    def same(factor: float) -> Json:
        rows = [
            row | {"standard_error": row["standard_error"] * abs(factor), "assurance": Near(row["assurance"], 1, 2e-7)}
            for row in answer["design"]
        ]
        worth = {key: value and Near(value, allowed=2e-7) for key, value in answer["prior_events"].items()}
        return {
            "design": rows,
            "prior_events": worth,
            "p_claim": Near(answer["p_claim"], 1),
            "events_needed": answer["events_needed"],
        }

    def restated(factor: float) -> Json:
        """With the claimed coefficient multiplied by `factor`, as a last step that divides its term does."""
        term, *others = request["terms"]
        last = [{"kind": "standardize", "center": 0, "scale": abs(factor)}]
        term = term | {"prior": scaled(term["prior"], factor), "transform": term.get("transform", []) + last}
        changed = request | {"terms": [term, *others]}
        changed |= {
            key: request[key] * by
            for key, by in (("effect_coefficient", factor), ("term_sd", 1 / abs(factor)))
            if key in request
        }
        if "pilot" in request:
            changed["pilot"] = request["pilot"] | {"se": request["pilot"]["se"] * abs(factor)}
        return changed

    yield Variant("order", reordered(rng, request), same(1))
    yield Variant("units", restated(88.4), same(88.4))
    mirrored = restated(-1) | {"direction": "negative" if answer["direction"] == "positive" else "positive"}
    if "effect_hazard_ratio" in request:
        mirrored["effect_hazard_ratio"] = 1 / request["effect_hazard_ratio"]
    yield Variant("reversal", mirrored, same(-1))
