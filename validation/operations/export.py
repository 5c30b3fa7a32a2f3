"""export: the priors read back from the code, on the terms that the package fits, must imply the same hazard ratios."""

from collections.abc import Iterator
from random import Random

from validation import random_priors as priors
from validation.checks import Check, Near, compare
from validation.fitter_code import association_in, priors_in
from validation.oracle import contrasts as oracle
from validation.oracle.precision import Exact, Json, mp
from validation.random_priors import log_uniform, rounded
from validation.restating import reordered, with_units
from validation.specifications import without
from validation.trial import Trial, Variant

LANGUAGES = ("stan", "jags", "nimble", "pymc")
# The features and the families that each package takes. A language takes any.
PACKAGES = {
    "jmbayes2": (["value", "slope", "acceleration", "average", "change"], [["normal"]]),
    "rstanarm": (["value", "slope", "area"], [["normal"], ["laplace"], ["student_t", "cauchy"]]),
    "inlajoint": (["value", "slope", "acceleration"], [["normal"]]),
    "jmpost": (["value", "slope"], [[family for family in priors.CONTINUOUS if family != "laplace"]]),
}
ANY = (["value", "slope", "area"], [priors.CONTINUOUS])
SHARES = (0.05, 0.4, 0.9)

# Each contrast's quantiles at SHARES, under the stated priors.
Points = list[list[Exact]]


def trial(rng: Random) -> Trial:
    target = rng.choice([*LANGUAGES, *PACKAGES, *PACKAGES, "jmbayes2"])
    features, choices = PACKAGES.get(target, ANY)
    families, unit = rng.choice(choices), rng.choice(list(oracle.DAYS))
    count = 1 if target == "inlajoint" else rng.randint(1, 2)
    terms = [_term(rng, target, feature, unit, families) for feature in rng.sample(features, count)]
    rows = [{"feature": term["feature"], "from": 2, "to": 5} for term in terms]
    if target == "jmbayes2" and rng.random() < 0.4:
        terms, rows = _quadratic(rng), [{"from": 2, "to": end} for end in (0.5, 3, 7)]
    request = {"target": target, "terms": terms, "time_unit": rng.choice(list(oracle.DAYS))}
    rows = [with_units(terms, row) for row in rows]
    stated = map(oracle.distribution_of, oracle.contrasts_of(request | {"contrasts": rows}))
    points = [[mp.mpf(distribution.quantile(p)) for p in SHARES] for distribution in stated]
    return Trial(
        request,
        judge=lambda answer: _judge(request, rows, points, answer),
        variants=lambda answer: _variants(rng, request, rows, points),
    )


def _standardize(rng: Random) -> Json:
    return {"kind": "standardize", "center": rounded(rng.uniform(0, 4)), "scale": log_uniform(rng, 0.1, 10)}


def _term(rng: Random, target: str, feature: str, unit: str, families: list[str]) -> Json:
    term: Json = {"marker": "m", "name": feature, "unit": "mg/dL", "feature": feature, "time_unit": unit}
    log = [{"kind": "log", "base": rng.choice([2, 10]), "reference": 3}]
    term["transform"] = log if target == "jmbayes2" and feature == "value" and rng.random() < 0.4 else []
    term["transform"] += [_standardize(rng)] if rng.random() < 0.7 else []
    scale = log_uniform(rng, 0.01, 1)
    prior = without(priors.plain(rng, scale, families), "direction")
    if target in (*LANGUAGES, "jmpost") and prior["family"] in priors.SYMMETRIC and rng.random() < 0.4:
        center = prior.get("mean", prior.get("location"))
        bounds = {"lower": rounded(center - scale / 2, 8), "upper": rounded(center + scale, 8)}
        # PyMC gets a t with one bound as a transformed uniform, which is not read back.
        open_ends = [] if (target, prior["family"]) == ("pymc", "student_t") else ["lower", "upper"]
        prior |= without(bounds, rng.choice([*open_ends, "neither"]))
    elif target in PACKAGES and prior["family"] == "normal" and rng.random() < 0.3:
        prior = {"family": "lognormal", "meanlog": 0.2, "sdlog": scale, "hazard_ratio_for": {"from": 4, "to": 1.5}}
    return term | {"prior": prior}


def _quadratic(rng: Random) -> list[Json]:
    described, steps = {"marker": "m", "unit": "mg/dL"}, [_standardize(rng), {"kind": "square"}]
    return [
        described | {"name": f"power{power}", "transform": steps[:power], "prior": priors.plain(rng, 0.2, ["normal"])}
        for power in (1, 2)
    ]


def _fitted(request: Json, term: Json) -> Json:
    """The term as the target has it. A package has no standardizing and no choice of log, and uses the data's time."""
    if request["target"] in LANGUAGES:
        return without(term, "prior")
    bare = [{"kind": step["kind"]} for step in term["transform"] if step["kind"] != "standardize"]
    return without(term, "prior") | {"transform": bare, "time_unit": request["time_unit"]}


def _shares(request: Json, rows: list[Json], points: Points, answer: Json) -> list[list[float]]:
    """Under the exported priors, each contrast's probability below some quantiles of the stated one."""
    exported, by_name = answer["exported"], {term["name"]: term for term in request["terms"]}
    read = priors_in(request["target"], answer["code"], [row["parameter"] for row in exported])
    chosen = read.get("priors", [None] * len(exported))
    terms = [_fitted(request, by_name[row["name"]]) | {"prior": p} for row, p in zip(exported, chosen, strict=True)]
    fitted = map(oracle.distribution_of, oracle.contrasts_of(read | {"terms": terms, "contrasts": rows}))
    return [[float(p.value) for p in found.tail(own, False)] for found, own in zip(fitted, points, strict=True)]


def _wanted(rows: list[Json]) -> list[list[Near]]:
    return [[Near(p, 1) for p in SHARES] for _ in rows]


def _judge(request: Json, rows: list[Json], points: Points, answer: Json) -> Iterator[Check]:
    yield from compare("prior", _shares(request, rows, points, answer), _wanted(rows), "probabilities")
    factors = {}
    for term, row in zip(request["terms"], rows, strict=False):
        factors[term["name"]] = oracle.difference(term, row) / oracle.difference(_fitted(request, term), row)
    mixes = "power2" in factors
    got = {row["name"]: row["factor"] for row in answer["exported"]}
    yield from compare("factor", got, dict.fromkeys(factors) if mixes else factors)
    if request["target"] in LANGUAGES:
        yield from _judge_association(request, rows, answer)


def _judge_association(request: Json, rows: list[Json], answer: Json) -> Iterator[Check]:
    """With one coefficient at 1 and the rest at 0, features in the data's time unit must give that term's move."""
    terms, parameters = request["terms"], {row["name"]: row["parameter"] for row in answer["exported"]}
    moves = {
        f"m_{t['feature']}": oracle.features(t | {"time_unit": request["time_unit"]}, r)
        for t, r in zip(terms, rows, strict=True)
    }
    for term, row in zip(terms, rows, strict=True):
        coefficients = {parameter: name == term["name"] for name, parameter in parameters.items()}
        a, b = (
            association_in(answer["code"], coefficients | {k: move[i] for k, move in moves.items()}) for i in (0, 1)
        )
        yield from compare("association", float(b - a), oracle.difference(term, row), term["name"])


def _variants(rng: Random, request: Json, rows: list[Json], points: Points) -> Iterator[Variant]:
    def restated(kind: str, other: Json) -> Variant:
        return Variant(kind, other, _wanted(rows), lambda answer: _shares(other, rows, points, answer))

    def in_mg_per_l(term: Json) -> Json:
        first = {"kind": "standardize", "center": 0, "scale": 10}
        return term | {"unit": "mg/L", "transform": [first, *term["transform"]]}

    yield restated("order", reordered(rng, request))
    if not any("hazard_ratio_for" in term["prior"] for term in request["terms"]):
        yield restated("units", request | {"terms": [*map(in_mg_per_l, request["terms"])]})
