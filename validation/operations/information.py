"""design with a trial: its standard error, subjects and power, against simulated trials and their joint fits."""

import math
from collections.abc import Callable, Iterator
from functools import cache
from random import Random
from typing import NamedTuple

import numpy as np
from scipy import special

from validation.checks import Check, Near, compare
from validation.oracle.joint_model import Analyst, Precision, Truth
from validation.oracle.precision import Array, Json
from validation.random_priors import log_uniform, rounded
from validation.trial import Trial, Variant

_EVENTS, _DAYS = 250, 365.25
# The subjects times quadrature nodes that one design's trials may take.
_EFFORT = 1_800_000


class Link(NamedTuple):
    """Terms on markers of SD about 1, each with its coefficients. The claim is about the last coefficient of all."""

    terms: list[tuple[Json, list[float]]]
    # Whether the random effect of m is an intercept alone.
    intercept_alone: bool = False


def _term(name: str, **fields: object) -> Json:
    return {"marker": "m", "name": name, "unit": "mg/dL", "time_unit": "year"} | fields


_VALUE, _SLOPE = _term("value"), _term("slope", feature="slope")
_TREATED = {"marker": "treated", "name": "treated", "feature": "covariate"}
_AGE = {"marker": "age", "name": "age", "feature": "covariate"}
_SPLINE = {"kind": "restricted_cubic", "knots": [-0.5, 0.7, 2]}

# Each takes the log hazard ratio per SD of the main association.
LINKS: dict[str, Callable[[float], Link]] = {
    "value": lambda a: Link([(_VALUE, [a])]),
    "slope": lambda a: Link([(_SLOPE, [4 * a])]),
    "slope beside value": lambda a: Link([(_VALUE, [a]), (_SLOPE, [1])]),
    "value beside slope": lambda a: Link([(_SLOPE, [3 * a]), (_VALUE, [0.5])]),
    "area": lambda a: Link([(_VALUE, [a]), (_term("area", feature="area"), [0.1])]),
    "average": lambda a: Link([(_term("average", feature="average", window=2), [a])]),
    "change": lambda a: Link([(_VALUE, [a]), (_term("change", feature="change", window=1.5), [1])]),
    "lag": lambda a: Link([(_term("lagged", lag=0.8), [a])]),
    "random effects": lambda a: Link(
        [(_term("level", feature="random_intercept"), [a]), (_term("trend", feature="random_slope"), [2])]
    ),
    "square": lambda a: Link([(_VALUE, [a]), (_term("square", transform=[{"kind": "square"}]), [0.1])]),
    "expit": lambda a: Link([(_term("expit", transform=[{"kind": "expit"}]), [4 * a])]),
    "hinge": lambda a: Link([(_VALUE, [a]), (_term("hinge", transform=[{"kind": "hinge", "knot": 0.7}]), [0.3])]),
    "spline": lambda a: Link([(_term("spline", basis=_SPLINE), [a, 0.3])]),
    "linear in time": lambda a: Link([(_VALUE, [a]), (_term("fading", over_time={"kind": "linear"}), [-0.05])]),
    "steps in time": lambda a: Link(
        [(_VALUE, [a]), (_term("late", over_time={"kind": "steps", "knots": [1.5]}), [-0.3])]
    ),
    "covariates": lambda a: Link([(_VALUE, [a]), (_AGE, [0.4]), (_TREATED, [-0.4])]),
    "product": lambda a: Link([(_VALUE, [a]), (_TREATED, [-0.4]), (_term("product", times="treated"), [0.3])]),
    "random intercept alone": lambda a: Link([(_VALUE, [a])], intercept_alone=True),
    "two markers": lambda a: Link([(_VALUE, [a]), (_term("other", marker="other"), [-0.5])], intercept_alone=True),
    "causes": lambda a: Link([(_term("death", cause="death"), [a]), (_term("graft", cause="graft"), [0.4])]),
}


def trial(rng: Random, effort: int = _EFFORT) -> Trial:
    name = rng.choice(list(LINKS))
    link = LINKS[name](rng.choice([-1, 1]) * rng.choice([0.3, 0.7, 1.25, 1.5]))
    terms, truth = [term for term, _ in link.terms], [own for _, own in link.terms]
    markers = dict.fromkeys(term["marker"] for term in terms)
    request = {
        "terms": terms,
        "trial": _calendar(rng),
        "populations": [_population(rng, each, link) for each in markers],
    }
    generator, column = np.random.default_rng(rng.getrandbits(32)), sum(map(len, truth)) - 1
    dimensions = sum(
        np.count_nonzero(np.diag(each["covariance"])) for each in request["populations"] if "time_unit" in each
    )
    order = {1: 9, 2: 5, 3: 4}[dimensions] + 2 * (name in ("hinge", "spline", "square"))
    # A power near 1 tests little, so a claim beside another term gets an effect of a few standard errors.
    if column or abs(truth[0][0]) < 1:
        pilot = Analyst(Truth(request, truth, generator), column, order)
        pilot.observe(1500)
        size = rng.uniform(1.8, 3.2) * pilot.precision().one_event / _EVENTS**0.5
        truth[-1] = [*truth[-1][:-1], rounded(math.copysign(size, truth[-1][-1]))]
    model = Truth(request, truth, generator)
    causes = model.simulate(40_000).cause if len(model.causes) > 1 else None
    asked = _asked(request, truth)
    if causes is not None:
        shares = np.bincount(causes[causes >= 0]) / (causes >= 0).sum()
        asked["cause_shares"] = [{"cause": c, "share": s} for c, s in zip(model.causes, shares.tolist(), strict=True)]
    simulated = cache(lambda size: _simulated(Analyst(model, column, order), size, effort // order**dimensions))
    return Trial(
        asked,
        judge=lambda answer: _judge(name, answer, simulated),
        variants=lambda answer: _variants(asked, answer),
        operation="design",
    )


def _calendar(rng: Random) -> Json:
    accrual, follow_up, gap = rng.choice([0, 1, 2, 3]), rng.choice([3, 4, 5]), rng.choice([0.25, 0.5, 1])
    visits = np.arange(0, accrual + follow_up, gap).tolist()
    return {
        "time_unit": "year",
        "visits": rng.choice([visits, visits, visits[:4], [0, 0, *visits[1:]]]),
        "accrual": accrual,
        "follow_up": follow_up,
        "median_time": log_uniform(rng, 1.5, 10),
        "dropout_rate": rng.choice([0, 0.03, 0.1]),
    }


def _population(rng: Random, marker: str, link: Link) -> Json:
    if marker == "treated":
        return {"marker": marker, "share": rng.choice([0.5, 0.3])}
    if marker == "age":
        return {"marker": marker, "mean": [6.0], "covariance": [[1.2]]}
    sd = 0 if link.intercept_alone and marker == "m" else log_uniform(rng, 0.12, 0.3)
    between = rounded(sd * rng.uniform(-0.4, 0.5))
    return {
        "marker": marker,
        "time_unit": "year",
        "mean": [0.5, rounded(rng.uniform(-0.2, 0.2))],
        "covariance": [[1.0, between], [between, sd**2]],
        "residual_sd": log_uniform(rng, 0.2, 0.8),
    }


def _asked(request: Json, truth: list[list[float]]) -> Json:
    """Every prior's median is the truth."""
    terms, means = request["terms"], [mean for own in truth for mean in own]
    if len(means) == 1:
        priors = {"terms": [terms[0] | {"prior": {"family": "normal", "mean": means[0], "sd": 1}}]}
    else:
        covariance = np.eye(len(means)).tolist()
        priors = {"joint_prior": {"family": "multivariate_normal", "mean": means, "covariance": covariance}}
    numbered = "basis" in terms[-1] or "knots" in terms[-1].get("over_time", {})
    claimed = terms[-1]["name"] + f"[{len(truth[-1])}]" * numbered
    return request | priors | {"term": claimed, "effect_coefficient": truth[-1][-1], "events": [_EVENTS]}


def _simulated(analyst: Analyst, size: int, subjects: int) -> tuple[Array, Precision]:
    """The estimates and standard errors of trials of this size, with about so many subjects in all."""
    fits = [analyst.fit(size) for _ in range(min(max(subjects // size, 30), 120))]
    return np.array(fits).T, analyst.precision()


def _judge(name: str, answer: Json, simulated: Callable[[int], tuple[Array, Precision]]) -> Iterator[Check]:
    """Each figure may miss by three of the simulation's own standard errors, and beyond that by what is `allowed`."""
    (row,), effect = answer["design"], answer["effect_coefficient"]
    (estimates, errors), found = simulated(int(row["subjects"]))
    se, count = found.one_event / _EVENTS**0.5, estimates.size
    power = np.mean(math.copysign(1, effect) * estimates > special.ndtri(0.975) * errors)
    needed = _EVENTS / found.events_per_subject
    # The SD by the quartiles, which the odd fit that goes astray does not move. Its standard error is 1.17 SD / √count.
    spread = np.ptp(np.quantile(estimates, [0.25, 0.75])) / 1.349
    for kind, figure, wanted in [
        ("information", "standard_error", Near(se, allowed=0.02, slack=3 * found.doubt * se)),
        ("subjects", "subjects", Near(needed, allowed=0.01, slack=3 * found.events_doubt * needed)),
        ("fits' spread", "standard_error", Near(spread, allowed=0.05, slack=3 * 1.17 * se / count**0.5)),
        ("fits' power", "power", Near(power, 1, 0.02, 3 * (row["power"] * (1 - row["power"]) / count) ** 0.5)),
    ]:
        yield from compare(kind, row[figure], wanted, f"{figure} of {name}")


def _variants(request: Json, answer: Json) -> Iterator[Variant]:
    stated = request["trial"]
    trial = {
        field: np.multiply(stated[field], _DAYS).tolist() for field in ("visits", "accrual", "follow_up", "median_time")
    }
    trial |= {"time_unit": "day", "dropout_rate": stated["dropout_rate"] / _DAYS}
    wanted = {"design": [{"standard_error": Near(answer["design"][0]["standard_error"], allowed=1e-6)}]}
    yield Variant("trial in days", request | {"trial": trial}, wanted)
    backward = {"trial": stated | {"visits": stated["visits"][::-1]}, "populations": request["populations"][::-1]}
    yield Variant("visits and populations in another order", request | backward, wanted)
