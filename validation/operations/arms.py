"""arms: survival and both hazard ratios against brute force, and power and assurance against simulated trials."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np
from scipy import optimize, special, stats

from validation.checks import Check, Near, compare, holds
from validation.oracle.precision import Json
from validation.oracle.two_arms import Curves, Numbers, TwoArms, large_sample_power
from validation.simulated_trials import Simulation
from validation.trial import Trial, Variant

STEPS, PLACES = 120, [0, 20, 60, 120]
MONTHS, PER_UNIT = 12, 10


class Line(NamedTuple):
    """A subject's markers, as m's intercept and slope, the current value of a second marker, and a covariate."""

    intercept: Numbers
    slope: Numbers
    second: Numbers
    covariate: Numbers
    treated: int
    t: Numbers

    @property
    def value(self) -> Numbers:
        return self.intercept + self.slope * self.t


class Summand(NamedTuple):
    """A term, its column, and its coefficient when the association is of middling strength."""

    term: Json
    column: Callable[[Line], Numbers]
    size: float


def _m(**fields: object) -> Json:
    return {"marker": "m", "unit": "mg/dL", "time_unit": "year", **fields}


def _covariate(marker: str, **fields: object) -> Json:
    return {"marker": marker, "feature": "covariate", **fields}


VALUE = Summand(_m(name="value"), lambda x: x.value, 0.7)
SLOPE = Summand(_m(feature="slope"), lambda x: x.slope, 2.0)
DIRECT = Summand(_covariate("treated"), lambda x: x.treated, 1.0)
LINKS: dict[str, list[Summand]] = {
    "value": [VALUE],
    "slope": [SLOPE._replace(size=3.0)],
    "value and slope": [VALUE, SLOPE],
    "area": [Summand(_m(feature="area"), lambda x: x.intercept * x.t + x.slope * x.t**2 / 2, 0.25)],
    "square": [VALUE, Summand(_m(transform=[{"kind": "square"}]), lambda x: x.value**2, 0.04)],
    "expit": [Summand(_m(transform=[{"kind": "expit"}]), lambda x: special.expit(x.value), 3.5)],
    "hinge": [Summand(_m(transform=[{"kind": "hinge", "knot": 0.3}]), lambda x: np.maximum(x.value - 0.3, 0), 0.8)],
    "fading": [VALUE, Summand(_m(over_time={"kind": "linear"}), lambda x: x.value * x.t, -0.05)],
    "product": [VALUE, Summand(_covariate("treated", times="value"), lambda x: x.treated * x.value, -0.15)],
    "covariate": [VALUE, Summand(_covariate("age"), lambda x: x.covariate, 0.04)],
    "two markers": [VALUE._replace(size=0.5), Summand({"marker": "n", "unit": "g/L"}, lambda x: x.second, -0.15)],
}
OTHERS = {
    "covariate": (3, {"marker": "age", "mean": [60], "covariance": [[100]]}),
    "two markers": (4, {"marker": "n", "mean": [40, -1], "covariance": [[4, 0], [0, 0.16]], "time_unit": "year"}),
}


class Belief(NamedTuple):
    prior: Json
    median: float
    draw: Callable[[np.random.Generator, int], Numbers]


def _belief(rng: Random, center: float, families: list[str]) -> Belief:
    spread = abs(center) * rng.uniform(0.15, 0.5)
    match rng.choice(families):
        case "normal":
            prior = {"family": "normal", "mean": center, "sd": spread}
            return Belief(prior, center, lambda random, count: random.normal(center, spread, count))
        case "student_t":
            prior = {"family": "student_t", "df": 3, "location": center, "scale": spread / 2}
            return Belief(prior, center, lambda random, count: center + spread / 2 * random.standard_t(3, count))
        case "mixture":
            parts = [{"family": "normal", "mean": m, "sd": spread, "weight": w} for m, w in ((center, 0.8), (0, 0.2))]
            median = optimize.brentq(
                lambda x: stats.norm.cdf(x, [center, 0], spread) @ [0.8, 0.2] - 0.5, -20, 20, xtol=1e-14
            )
            return Belief(
                {"family": "mixture", "components": parts},
                median,
                lambda random, count: random.normal(center * (random.random(count) < 0.8), spread),
            )
    return Belief({"family": "fixed", "value": center}, center, lambda _, count: np.full(count, center))


def trial(rng: Random) -> Trial:
    link, strength = rng.choice(list(LINKS)), rng.choice([0.5, 1.0, 1.8])
    # A direct effect may add to the marker's, or work against it.
    direct = rng.choice([None, None, -0.25, 0.2])
    summands = [each._replace(size=each.size * strength) for each in LINKS[link]]
    summands += [DIRECT._replace(size=direct)] if direct else []
    sds, correlation = np.array([rng.uniform(0.7, 1.1), rng.uniform(0.1, 0.2)]), rng.uniform(-0.4, 0.6)
    covariance, mean = np.outer(sds, sds) * [[1, correlation], [correlation, 1]], [0.5, rng.uniform(0, 0.25)]
    root, (dimension, other) = np.linalg.cholesky(covariance), OTHERS.get(link, (2, None))
    shift = np.array([rng.choice([0, -0.4]), -rng.uniform(0.15, 0.3)]) / strength**0.5 * rng.choice([1, 1, 1, -1])

    def columns(z: Numbers, arm: int, t: Numbers) -> list[Numbers]:
        intercept = mean[0] + arm * shift[0] + root[0, 0] * z[0]
        slope = mean[1] + arm * shift[1] + root[1, 0] * z[0] + root[1, 1] * z[1]
        second = 40 + 2 * z[2] + (0.4 * z[3] - 1) * t if dimension == 4 else None
        line = Line(intercept, slope, second, 60 + 10 * z[2] if dimension == 3 else None, arm, t)
        return [each.column(line) for each in summands]

    calendar = {"accrual": rng.choice([0, 1, 2, 3]), "follow_up": rng.choice([2, 3])}
    calendar |= {"median_time": rng.uniform(1.5, 5), "dropout_rate": rng.choice([0, 0, 0.05, 0.2])}
    families = rng.choice([["fixed"], ["normal", "fixed"], *[["normal", "student_t", "mixture"]] * 3])
    model, beliefs = TwoArms(columns, dimension, **calendar), [_belief(rng, each.size, families) for each in summands]
    request: Json = {
        "terms": [each.term | {"prior": belief.prior} for each, belief in zip(summands, beliefs, strict=True)],
        "populations": [{"marker": "m", "mean": mean, "covariance": covariance.tolist(), "time_unit": "year"}],
        "trial": calendar | {"time_unit": "year"},
        "treatment": [{"marker": "m", "coefficients": shift.tolist()}],
        "at": [model.duration * place / STEPS for place in PLACES],
        "one_sided_level": rng.choice([0.025, 0.025, 0.05, 0.1]),
        "power": rng.choice([0.8, 0.9]),
    }
    request["populations"] += [other] if other else []
    request["treatment"] += [{"marker": "treated", "coefficients": [1]}] * bool(direct or link == "product")
    medians = np.array([belief.median for belief in beliefs])

    def draw(random: np.random.Generator, count: int) -> Numbers:
        return np.array([belief.draw(random, count) for belief in beliefs])

    if len(summands) > 1 and "fixed" not in families and rng.random() < 0.4:
        medians = np.array([each.size for each in summands])
        matrix = np.outer(medians, medians) * 0.3**2 * (0.4 + 0.6 * np.eye(medians.size))
        request["terms"] = [each.term for each in summands]
        request["joint_prior"] = {"family": "multivariate_normal", "mean": [*medians], "covariance": matrix.tolist()}

        def draw(random: np.random.Generator, count: int) -> Numbers:
            return random.multivariate_normal(medians, matrix, count).T

    # Enough events for a power that is neither near 0 nor near 1, by the mean subject's hazard ratio.
    effect = abs(model.log_ratio(medians, np.zeros(dimension), 1, 0.35 * model.duration))
    request["events"] = [rng.choice([20, 30]) if rng.random() < 0.25 else int(np.clip(40 / effect**2, 25, 180))]
    curves, seed = cache(lambda fine: model.curves(medians, PLACES, STEPS, fine)), rng.getrandbits(32)

    def simulations(answer: Json) -> list[Simulation]:
        sign, level = 1 if answer["direction"] == "higher" else -1, request["one_sided_level"]
        return [Simulation(model, medians, curves(True).baseline, draw, answer["design"][0], level, sign, seed)]

    return Trial(
        request,
        judge=lambda answer: _judge(answer, request, model, medians, curves(True), curves(False)),
        variants=lambda answer: _variants(request, answer),
        simulations=simulations,
    )


def _judge(
    answer: Json, request: Json, model: TwoArms, medians: Numbers, fine: Curves, coarse: Curves
) -> Iterator[Check]:
    # The oracle's own rules converge slowly at a kink, and in four dimensions.
    doubt = 3 * max(np.abs(fine.survival - coarse.survival).max(), np.abs(fine.hazard / coarse.hazard - 1).max())
    allowed = max(1e-5, answer["marginal_error"])
    rows = [
        {
            "time": Near(time, 1),
            "survival_control": Near(control, 1, allowed, doubt),
            "survival_treated": Near(treated, 1, allowed, doubt),
            "hazard_ratio": Near(ratio, 0, allowed, doubt * ratio),
        }
        for time, control, treated, ratio in zip(
            request["at"], *fine.survival, fine.hazard[1] / fine.hazard[0], strict=True
        )
    ]
    baseline = Near(fine.baseline, 0, 1e-4, doubt * fine.baseline)
    yield from compare("marginal", answer, {"marginal": rows, "baseline_hazard": baseline})
    yield holds("marginal", "marginal_error", allowed < 1e-4, f"the error is {allowed:.2g}")

    (events,) = request["events"]
    subjects = Near(events / fine.events_per_subject, 0, 7e-4, doubt * events / fine.events_per_subject)
    yield from compare("subjects", answer, {"design": [{"events": events, "subjects": subjects}]})
    per_subject = events / answer["design"][0]["subjects"]
    yield from compare(
        "subjects", answer, {"subjects_needed": 2 * math.ceil(answer["events_needed"] / per_subject / 2)}
    )

    (row,), sign = answer["design"], 1 if answer["direction"] == "higher" else -1
    power = large_sample_power(fine.outcomes, subjects.value, sign, request["one_sided_level"])
    yield from compare("large-sample power", row, {"power": Near(power, 1, 5e-4, doubt)})
    yield holds("assurance", "assurance_error", 0 <= row["assurance_error"] < 0.01, f"it is {row['assurance_error']}")

    # Under normal priors the conditional ratio has a closed form. Other priors' sums have validators of their own.
    if (covariance := _covariance(request)) is not None:
        if not covariance.any():
            yield from compare("assurance", row, {"assurance": row["power"]})
        times = np.array(request["at"])
        weights = np.array(
            [model.log_ratio(unit, np.zeros(model.dimension), 1, times) for unit in np.eye(medians.size)]
        )
        sds = np.sqrt(np.einsum("it,ij,jt->t", weights, covariance, weights))
        rows = [_lognormal(*each) for each in zip(times, medians @ weights, sds, strict=True)]
        yield from compare("conditional", answer, {"hazard_ratios": rows})


def _covariance(request: Json) -> Numbers | None:
    if joint := request.get("joint_prior"):
        return np.array(joint["covariance"])
    priors = [term["prior"] for term in request["terms"]]
    normal = all(prior["family"] in ("normal", "fixed") for prior in priors)
    return np.diag([prior.get("sd", 0.0) ** 2 for prior in priors]) if normal else None


def _lognormal(time: float, mean: float, sd: float) -> Json:
    logs = {"lower": mean + special.ndtri(0.025) * sd, "median": mean, "upper": mean + special.ndtri(0.975) * sd}
    row = {name: Near(math.exp(log)) for name, log in logs.items()}
    row |= {f"log_{name}": Near(log, 1) for name, log in (logs | {"mean": mean, "sd": sd}).items()}
    above = Near(special.ndtr(mean / sd) if sd else float(mean > 0), 1)
    row |= {"level": 0.95, "error_estimate": 0}
    return row | {"time": Near(time, 1), "mean": Near(math.exp(mean + sd**2 / 2)), "p_above_one": above}


def _same(value: object) -> object:
    if isinstance(value, dict):
        return {key: _same(item) for key, item in value.items() if key != "time"}
    if isinstance(value, list):
        return [_same(item) for item in value]
    return Near(value, 1e-6, 2e-5) if isinstance(value, float) else value


def _variants(request: Json, answer: Json) -> Iterator[Variant]:
    """The trial in months and the mixed model in mg/L; and the events needed, which must be the fewest that do."""
    trial, first, (shift, *others) = request["trial"], request["populations"][0], request["treatment"]
    monthly = {key: MONTHS * trial[key] for key in ("accrual", "follow_up", "median_time")}
    monthly |= {"dropout_rate": trial["dropout_rate"] / MONTHS, "time_unit": "month"}
    scaled = {"mean": [PER_UNIT * x for x in first["mean"]], "unit": "mg/L"}
    scaled["covariance"] = [[PER_UNIT**2 * x for x in row] for row in first["covariance"]]
    restated = request | {
        "trial": monthly,
        "populations": [first | scaled, *request["populations"][1:]],
        "treatment": [shift | {"time_unit": "year", "unit": "mg/dL"}, *others],
        "at": [MONTHS * time for time in request["at"]],
    }
    want = _same(
        {key: answer[key] for key in ("hazard_ratios", "marginal", "marginal_error", "design", "events_needed")}
    )
    yield Variant("units", restated, want)
    yield Variant("order", request | {key: request[key][::-1] for key in ("populations", "treatment")}, want)

    needed = answer["events_needed"]
    around = request | {"events": [needed - 1 or 1e-9, needed], "at": request["at"][-1:]}

    def reached(got: Json) -> Json:
        return {
            "events_needed": got["events_needed"],
            "by": [row["power"] >= request["power"] for row in got["design"]],
        }

    yield Variant("events_needed", around, {"events_needed": needed, "by": [False, True]}, reached)
