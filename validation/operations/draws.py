"""draws: they follow their priors, each is a quantile of the seed's uniform, and contrasts are sums of them."""

import math
from collections.abc import Iterator
from random import Random

import numpy as np

from validation.checks import Check, Near, compare
from validation.judge import ROUNDING
from validation.oracle import contrasts as oracle
from validation.oracle.precision import Array, Json, mp
from validation.oracle.sums import Distribution
from validation.restating import in_other_units, reversed_row, shuffled
from validation.specifications import specification, without
from validation.trial import Trial, Variant

FEW, MANY = 3, 5000
# By the Dvoretzky-Kiefer-Wolfowitz inequality, sound draws stray further with a chance below 1e-9.
STRAY = math.sqrt(math.log(2e9) / (2 * MANY))


def trial(rng: Random) -> Trial:
    request = without(specification(rng), "levels", "thresholds")
    request["terms"] = [{"name": f"t{index}"} | term for index, term in enumerate(request["terms"])]
    request |= {"n": MANY, "seed": rng.randrange(2**31)}
    return Trial(request, lambda answer: _judge(request, answer), lambda answer: _variants(rng, request, answer))


def _columns(answer: Json, table: str, keys: list[str], value: str) -> dict[str, list[float]]:
    columns: dict[str, list[float]] = {}
    for row in answer[table]:
        columns.setdefault("/".join(str(row[key]) for key in keys), []).append(row[value])
    return columns


def _coefficients(answer: Json) -> dict[str, list[float]]:
    return _columns(answer, "coefficient_draws", ["name"], "coefficient")


def _sums(answer: Json) -> dict[str, list[float]]:
    return _columns(answer, "contrast_draws", ["label", "cause"], "log_hazard_ratio")


def _wanted_sums(request: Json, answer: Json, times: float = 1) -> Json:
    first = list(zip(*_coefficients(answer).values(), strict=True))[:FEW]
    wanted = {}
    for rows in oracle.grouped(request["contrasts"]):
        moved = oracle.by_cause(request, oracle.differences(request["terms"], rows))
        for cause, weights in zip(oracle.causes_of(request), moved, strict=True):
            products = [[w * x for w, x in zip(weights, draw, strict=True)] for draw in first]
            sums = [Near(times * sum(parts), max(map(abs, parts))) for parts in products]
            wanted[f"{rows[0]['label']}/{cause}"] = sums
    return wanted


def _first_sums(answer: Json) -> Json:
    return {label: column[:FEW] for label, column in _sums(answer).items()}


def _judge(request: Json, answer: Json) -> Iterator[Check]:
    names, coefficients = oracle.coefficient_names(request["terms"]), _coefficients(answer)
    yield from compare("count", {k: len(v) for k, v in coefficients.items()}, dict.fromkeys(names, request["n"]))
    yield from compare("sum", _first_sums(answer), _wanted_sums(request, answer))
    for index, name in enumerate(names):
        yield from _spread_as(name, np.array(coefficients[name]), oracle.coefficient_of(request, index))
    for (label, column), summands in zip(_sums(answer).items(), oracle.contrasts_of(request), strict=True):
        yield from _spread_as(label, np.array(column), summands)


def _share_below(distribution: Distribution, x: float, allowed: float) -> Near:
    """At an atom, or where rounding shows, anything between the probabilities beside x is right."""
    reach = ROUNDING * abs(x) + 1e-300
    before, after = distribution.tail([mp.mpf(x) - reach, mp.mpf(x) + reach], False)
    return Near((before.value + after.value) / 2, 1, allowed, (after.value - before.value) / 2, after.error)


def _spread_as(name: str, draws: Array, summands: list[oracle.Summand]) -> Iterator[Check]:
    if all(summand.prior["family"] == "fixed" for summand in summands):
        return
    shares, distribution = [0.1, 0.3, 0.5, 0.7, 0.9], oracle.distribution_of(summands)
    found = [_share_below(distribution, x, STRAY) for x in np.quantile(draws, shares, method="inverted_cdf")]
    yield from compare("distribution", shares, found, name)


def _as_uniforms(request: Json, answer: Json) -> Variant:
    """Under uniform priors the same seed shows its uniforms. A mixture or a joint prior uses more than one."""
    terms, want = request["terms"], {}
    for index, (name, term) in enumerate(zip(oracle.coefficient_names(terms), oracle.owners(terms), strict=True)):
        if term.get("prior", {}).get("family") not in (None, "mixture", "fixed"):
            distribution = oracle.distribution_of(oracle.coefficient_of(request, index))
            want[name] = [_share_below(distribution, x, 1e-9) for x in _coefficients(answer)[name][:FEW]]
    uniform = [term | {"prior": {"family": "uniform", "lower": 0, "upper": 1}} for term in terms]
    bare = without(request, "joint_prior", "contrasts")
    return Variant("uniforms", bare | {"terms": uniform, "n": FEW}, want, _coefficients)


def _variants(rng: Random, request: Json, answer: Json) -> Iterator[Variant]:
    """Streams go with the terms' places, so only rows are permuted."""
    rows, few, same = request["contrasts"], request | {"n": FEW}, _wanted_sums(request, answer)
    yield Variant("order", few | {"contrasts": shuffled(rng, rows)}, same, _sums)
    yield Variant("units", few | {"contrasts": [in_other_units(rng, request["terms"], r) for r in rows]}, same, _sums)
    yield Variant("reversal", few | {"contrasts": [*map(reversed_row, rows)]}, _wanted_sums(request, answer, -1), _sums)
    yield Variant("size", request | {"n": FEW + 4}, same, _first_sums)
    yield _as_uniforms(request, answer)
