"""From a request's terms and contrast rows to the independent summands of each log hazard ratio."""

import itertools
from dataclasses import dataclass

import numpy as np

from validation.oracle import bases, fits
from validation.oracle.pieces import law_of
from validation.oracle.precision import Array, Exact, Json, mp
from validation.oracle.sums import Distribution

SCALES = {
    "identity": lambda x: x,
    "log": mp.log,
    "log2": lambda x: mp.log(x, 2),
    "log10": mp.log10,
    "sqrt": mp.sqrt,
    "logit": lambda x: mp.log(x / (1 - x)),
}
STEPS = {
    "standardize": lambda x, step: (x - step["center"]) / step["scale"],
    "square": lambda x, step: x * x,
    "log": lambda x, step: mp.log(x / step.get("reference", 1)) / mp.log(step.get("base", mp.e)),
    "sqrt": lambda x, step: mp.sqrt(x),
    "power": lambda x, step: x ** step["exponent"],
    "exp": lambda x, step: mp.exp(x),
    "expit": lambda x, step: 1 / (1 + mp.exp(-x)),
    "abs": lambda x, step: abs(x),
    "hinge": lambda x, step: max(x - step["knot"], mp.zero),
}
# Each unit in mg/L, or in days. A feature's unit holds its time unit to the power in TIME_POWERS.
UNITS = {"mg/L": 1, "mg/dL": 10, "g/L": 1000, "g/dL": 10000}
DAYS = {"day": 1, "week": 7, "month": 30.4375, "year": 365.25}
TIME_POWERS = {"slope": -1, "random_slope": -1, "acceleration": -2, "area": 1, "rate": -1}
# The parameters of a Stein-Fojo curve, whose units hold no marker unit.
KINETIC = {"growth_rate": -1, "shrinkage_rate": -1, "time_to_growth": 1}
TIME_POWERS |= KINETIC


@dataclass(frozen=True)
class Summand:
    """factor × a variable with this prior (its log, under `hazard_ratio_for`), standing for `terms` terms.

    A fit gives a sum one summand, which has a `sample` if the fit is of draws.
    """

    prior: Json
    factor: Exact
    terms: int = 1
    source: str = "prior"
    sample: fits.Sample | None = None


def contrasts_of(request: Json) -> list[list[Summand]]:
    """The summands of each contrast and cause, in the order of the answer's rows."""
    moved = [differences(request["terms"], rows) for rows in grouped(request["contrasts"])]
    return [summands_of(request, own) for weights in moved for own in by_cause(request, weights)]


def causes_of(request: Json) -> list[str | None]:
    named = dict.fromkeys(term["cause"] for term in request["terms"] if "cause" in term)
    return list(request.get("causes") or named or [None])


def by_cause(request: Json, weights: list[Exact]) -> list[list[Exact]]:
    """For each cause, the weights of the columns that its hazard has, and zero for the others."""
    pairs = list(zip(weights, owners(request["terms"]), strict=True))
    return [[w if term.get("cause", cause) == cause else mp.zero for w, term in pairs] for cause in causes_of(request)]


def widths(terms: list[Json]) -> list[int]:
    """How many columns, and so coefficients, each term has."""
    named = {term["name"]: bases.count(term.get("basis")) for term in terms if "name" in term}
    return [
        bases.count(term.get("basis")) * bases.count(term.get("over_time")) * named.get(term.get("times"), 1)
        for term in terms
    ]


def spans(terms: list[Json]) -> list[range]:
    """The places of each term's columns."""
    return [range(*ends) for ends in itertools.pairwise([0, *itertools.accumulate(widths(terms))])]


def owners(terms: list[Json]) -> list[Json]:
    """Each column's term."""
    return [term for term, width in zip(terms, widths(terms), strict=True) for _ in range(width)]


def coefficient_names(terms: list[Json]) -> list[str]:
    """For terms that have names."""
    return [
        f"{term['name']}[{place + 1}]"
        if width > 1 or "basis" in term or "knots" in term.get("over_time", {})
        else term["name"]
        for term, width in zip(terms, widths(terms), strict=True)
        for place in range(width)
    ]


def grouped(rows: list[Json]) -> list[list[Json]]:
    """The rows of each contrast."""
    groups: dict[str | int, list[Json]] = {}
    for index, row in enumerate(rows):
        groups.setdefault(row.get("label", index), []).append(row)
    return list(groups.values())


def reads(term: Json, row: Json) -> bool:
    described = {"feature": "value", "lag": 0, "window": None} | term
    return all(row[key] == described[key] for key in ("marker", "feature", "lag", "window") if key in row)


def is_level(term: Json) -> bool:
    """Whether rows state the feature in the marker's natural unit, and not on the modeled scale."""
    return term.get("feature", "value") in ("value", "average")


def marker_factor(source: Json, target: Json) -> Exact:
    """The target's marker units in one of the source's."""
    if source.get("unit") in UNITS and target.get("unit") in UNITS:
        return mp.mpf(UNITS[source["unit"]]) / UNITS[target["unit"]]
    return mp.one


def time_factor(source: Json, target: Json) -> Exact:
    """The target's time units in one of the source's."""
    if "time_unit" in source and "time_unit" in target:
        return mp.mpf(DAYS[source["time_unit"]]) / DAYS[target["time_unit"]]
    return mp.one


def modeled(term: Json, level: Exact) -> Exact:
    return SCALES[term.get("modeled_as", "identity")](level + term.get("modeled_shift", 0))


def features(term: Json, row: Json) -> tuple[Exact, Exact]:
    """Subject A's and subject B's feature on the modeled scale, in the term's units."""
    per_time = time_factor(row, term) ** TIME_POWERS.get(term.get("feature", "value"), 0)
    kinetic = term.get("feature") in KINETIC
    factor = (1 if kinetic else marker_factor(row, term)) * per_time
    # A valid row omits its start only where the result does not depend on it.
    start = mp.mpf(row.get("from", 1))
    end = mp.mpf(row["to"]) if "to" in row else start * row.get("ratio", 1) + row.get("by", 0)
    before = modeled(term, start * factor) if is_level(term) else start * factor
    if row.get("unit") == "sd":
        return before, before + mp.mpf(row["by"]) * term["reference_sd"]
    if is_level(term) or kinetic:
        return before, modeled(term, end * factor)
    return before, before + modeled(term, mp.mpf(row["ratio"])) * per_time if "ratio" in row else end * factor


def transformed(term: Json, x: Exact) -> Exact:
    for step in term.get("transform", []):
        x = STEPS[step["kind"]](x, step)
    return x


def is_defined(term: Json, x: Exact) -> bool:
    """Whether the transform has a finite, real value at every step, which any basis covers."""
    for step in term.get("transform", []):
        if x == 0 and step.get("exponent", 0) < 0:
            return False
        x = STEPS[step["kind"]](x, step)
        if mp.im(x) or not mp.isfinite(x):
            return False
    return bases.covers(term.get("basis"), x)


def difference(term: Json, row: Json) -> Exact:
    """How far a row moves the term's transformed feature."""
    before, after = features(term, row)
    return transformed(term, after) - transformed(term, before)


def differences(terms: list[Json], rows: list[Json]) -> list[Exact]:
    """How far one contrast's rows move each column."""
    moves = [next((features(term, row) for row in rows if reads(term, row)), None) for term in terms]
    return differences_between(terms, moves, next((row for row in rows if "time" in row), {}))


def differences_between(terms: list[Json], moves: list[tuple[Exact, Exact] | None], when: Json) -> list[Exact]:
    """(f(B) g(B) − f(A) g(A)) h(t) for each column, from its term's two features and the `time` in `when`.

    f is a column of the term's basis, h one of its `over_time`, and g one of the term that `times` names. Without
    them, f is the transformed feature and the others are 1. As in R, f varies fastest, then h, then g.
    """

    def ends(term: Json, move: tuple[Exact, Exact] | None) -> list[tuple[Exact, ...]]:
        if move is None:
            return [(mp.zero, mp.zero)] * bases.count(term.get("basis"))
        return list(zip(*(bases.columns(term.get("basis"), transformed(term, x)) for x in move), strict=True))

    def over_time(term: Json) -> list[Exact]:
        return bases.columns(term["over_time"], when["time"] * time_factor(when, term)) if "over_time" in term else [1]

    own = [ends(term, move) for term, move in zip(terms, moves, strict=True)]
    named = {term["name"]: pairs for term, pairs in zip(terms, own, strict=True) if "name" in term}
    return [
        (f[1] * g[1] - f[0] * g[0]) * h
        for term, pairs in zip(terms, own, strict=True)
        for g, h, f in itertools.product(named.get(term.get("times"), [(1, 1)]), over_time(term), pairs)
    ]


def summands_of(request: Json, weights: list[Exact]) -> list[Summand]:
    """The independent summands of Σ weight × coefficient."""
    if fitted := request.get("fitted"):
        return [_fitted_sum(fitted, request["terms"], weights)]
    summands, joint = [], []
    for term, weight in zip(owners(request["terms"]), weights, strict=True):
        if not term.get("prior"):
            joint.append(weight)
        elif weight:
            stated_for = term["prior"].get("hazard_ratio_for")
            factor = weight / difference(term, stated_for) if stated_for else weight
            summands.append(Summand(term["prior"], _settled(factor)))
    if any(joint):
        summands.append(Summand(_projected(request["joint_prior"], joint), mp.one, sum(map(bool, joint))))
    return summands


def _fitted_sum(fitted: Json, terms: list[Json], weights: list[Exact]) -> Summand:
    if "draws" in fitted:
        sample = fits.sum_of_draws(fitted["draws"], fitted.get("columns") or coefficient_names(terms), weights)
        return Summand({"family": "draws"}, mp.one, source="posterior", sample=sample)
    normal = _projected(fits.as_joint_prior(fitted), fits.free(fitted, weights))
    return Summand(normal, mp.one, source=fits.source_of(fitted))


def coefficient_of(request: Json, index: int) -> list[Summand]:
    return summands_of(request, [mp.mpf(place == index) for place in range(sum(widths(request["terms"])))])


def normal_moments(request: Json) -> tuple[Array, Array]:
    """The means and the covariance of the coefficients, where their priors are normal, joint or with an `sd` each."""

    def moments(weights: Array) -> tuple[Exact, Exact]:
        parts = summands_of(request, [*map(mp.mpf, weights)])
        mean = mp.fsum(part.factor * part.prior.get("mean", part.prior.get("value")) for part in parts)
        return mean, mp.fsum((part.factor * part.prior.get("sd", 0)) ** 2 for part in parts)

    axes = np.eye(sum(widths(request["terms"])))
    covariance = [[(moments(a + b)[1] - moments(a - b)[1]) / 4 for b in axes] for a in axes]
    return np.array([moments(axis)[0] for axis in axes], dtype=float), np.array(covariance, dtype=float)


def sample_of(summands: list[Summand]) -> fits.Sample | None:
    return summands[0].sample if summands else None


def distribution_of(summands: list[Summand]) -> Distribution:
    return Distribution([law_of(summand.prior, summand.factor) for summand in summands])


def _settled(factor: Exact) -> Exact:
    """Drop the last digits' rounding: whether a moment exists can turn on a factor being exactly −1."""
    return mp.fadd(factor, 0, dps=45)


def _projected(prior: Json, moves: list[Exact]) -> Json:
    """A weighted sum of jointly normal, or jointly t, coefficients is normal, or t with the same df."""
    if "sd" in prior:
        matrix, weights = prior["correlation"], [move * sd for move, sd in zip(moves, prior["sd"], strict=True)]
    else:
        matrix, weights = prior.get("covariance") or prior["scale_matrix"], moves
    variance = mp.fdot(weights, [mp.fdot(line, weights) for line in matrix])
    center = mp.fdot(moves, prior.get("mean") or prior["location"])
    if variance <= 0:
        return {"family": "fixed", "value": center}
    if prior["family"] == "multivariate_normal":
        return {"family": "normal", "mean": center, "sd": mp.sqrt(variance)}
    return {"family": "student_t", "df": prior["df"], "location": center, "scale": mp.sqrt(variance)}
