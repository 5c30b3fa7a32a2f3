"""elicit: statements are made from a known prior, which must come back, or have a fit in closed form."""

import itertools
import math
from collections.abc import Callable, Iterator
from dataclasses import replace
from random import Random

import numpy as np
from scipy import special

from validation import random_priors as priors
from validation.checks import Check, Near, compare, holds
from validation.judge import judge_quantile
from validation.operations import experts
from validation.oracle import bases
from validation.oracle import contrasts as oracle
from validation.oracle.departures import departure_sd, greatest_departure_sd
from validation.oracle.precision import Array, Json, mp
from validation.random_links import link
from validation.random_priors import log_uniform, rounded
from validation.random_structures import BASES, Structure, time_function
from validation.restating import in_other_units, reordered, resized, reversed_row
from validation.specifications import returned, without
from validation.trial import Trial, Variant

# Some fits are searches, which stop short of a double's last digits.
FIT = 1e-6
# The greatest departure from a trend is sought on a grid.
DEPARTURE = 5e-4
SPREADS = {"normal": ("mean", "sd")} | dict.fromkeys(
    ("student_t", "cauchy", "laplace", "logistic"), ("location", "scale")
)
# Contrasts may be refused as nearly proportional beyond this condition number, or if they make a move over all levels
# and times this many times as uncertain as the widest belief.
WORST_CONDITION, MAGNIFIED = 8, 3
RATIOS = ("hazard_ratio", "lower", "upper")


def trial(rng: Random) -> Trial:
    scenarios: list[Callable[[Random], Trial]] = [_exact, _exact, _exact, _least_squares, _stance, _study, _robust]
    scenarios += [_structure, _structure, _structure, _smoothness, _smoothness, experts.trial]
    return rng.choice([*scenarios, _joint, _joint, _joint, _paired_draws, _undetermined, _several_studies])(rng)


def _trial(rng: Random, request: Json, want: Json, view: Callable[[Json], Json]) -> Trial:
    def judge(answer: Json) -> Iterator[Check]:
        yield from compare("prior", view(answer), want)
        if not any("robust_weight" in study for study in request.get("studies", [])):
            yield from _judge_fit(request, answer)

    return Trial(request, judge, lambda answer: _variants(rng, request, answer))


def _prior(answer: Json) -> Json:
    return dict(returned(answer)["terms"][0]["prior"])


def _near(prior: Json) -> Json:
    """Locations are judged against the spread."""
    spread = (
        prior.get("sd") or prior.get("scale") or prior.get("sdlog") or prior.get("upper", 0) - prior.get("lower", 0)
    )
    numbers = {key: value for key, value in prior.items() if isinstance(value, int | float)}
    parts = {"components": [*map(_near, prior["components"])]} if "components" in prior else {}
    return prior | parts | {key: Near(value, spread, FIT) for key, value in numbers.items()}


def _one_term(rng: Random, contrasts: int = 1) -> tuple[Json, list[float]]:
    """A term without a prior, contrasts of other sizes and signs where its link allows, and their differences."""
    term, row = link(rng, "m")
    sizes = [1, *(rng.choice([-1, 1]) * rng.uniform(0.3, 3) for _ in range(contrasts - 1))]
    rows = [resized(row, size) for size in sizes] if "from" not in row else [row, reversed_row(row)][:contrasts]
    rows = [row | {"label": f"c{index}"} for index, row in enumerate(rows)]
    return {"terms": [term], "contrasts": rows}, [float(oracle.difference(term, row)) for row in rows]


def _belief(rng: Random, index: int, difference: float, p: float, coefficient: float) -> Json:
    """The statement, about a contrast, that the coefficient is below this with probability p."""
    below = p if difference > 0 else 1 - p
    side = rng.choice([{"p_below": below}, {"p_above": 1 - below}])
    return {"label": f"c{index}", "hazard_ratio": math.exp(difference * coefficient)} | side


def _with_prior(request: Json, prior: Json) -> Json:
    return request | {"terms": [request["terms"][0] | {"prior": prior}]}


def _exact(rng: Random) -> Trial:
    """As many quantiles as free parameters."""
    request, differences = _one_term(rng, rng.randint(1, 2))
    scale = rounded(log_uniform(rng, 0.05, 0.5) / abs(differences[0]))
    truth = priors.plain(rng, scale)
    if truth["family"] in SPREADS:
        center, spread = SPREADS[truth["family"]]
        truth = without(truth, "variance", "precision") | {center: rounded(rng.gauss(0, scale)), spread: scale}
        truth |= {"lower": rounded(truth[center] - scale * rng.uniform(0, 2))} if rng.random() < 0.25 else {}
    given = ["family", "df", "direction"] + ([] if truth["family"] == "uniform" else ["lower"])
    free = [key for key in truth if key not in given]
    if free[1:] and rng.random() < 0.2 and truth["family"] in SPREADS:
        given.append(free.pop(0))
    distribution = oracle.distribution_of([oracle.Summand(truth, mp.one)])
    beliefs = []
    for p in [rng.choice([0.8, 0.9, 0.95]), rng.choice([0.1, 0.25, 0.5])][: len(free)]:
        index = rng.randrange(len(differences))
        beliefs.append(_belief(rng, index, differences[index], p, distribution.quantile(p)))
    if not all(1e-4 < abs(math.log(belief["hazard_ratio"])) < 50 for belief in beliefs):
        return _exact(rng)
    request = _with_prior(request, {key: truth[key] for key in given if key in truth}) | {"beliefs": beliefs}
    return _trial(rng, request, _near(truth), _prior)


def _least_squares(rng: Random) -> Trial:
    """More quantiles than parameters: the line through the coefficient's quantiles, against the standard ones."""
    request, differences = _one_term(rng, 3)
    family, (center, spread) = rng.choice(list(SPREADS.items()))
    given: Json = {"family": family} | ({"df": 4} if family == "student_t" else {})
    standard = oracle.distribution_of([oracle.Summand(given | {center: 0, spread: 1}, mp.one)])
    shares = rng.sample([0.1, 0.25, 0.5, 0.75, 0.9], rng.randint(3, 5))
    z = [standard.quantile(p) for p in shares]
    stated = [(0.7 + x + rng.uniform(-0.2, 0.2)) * 0.2 / abs(differences[0]) for x in z]
    places = [rng.randrange(len(differences)) for _ in shares]
    beliefs = [_belief(rng, i, differences[i], p, x) for i, p, x in zip(places, shares, stated, strict=True)]
    slope, intercept = np.polyfit(z, stated, 1).tolist()
    want = _near(given | {center: intercept, spread: slope})
    return _trial(rng, _with_prior(request, given) | {"beliefs": beliefs}, want, _prior)


def _normal(mean: float, sd: float) -> Json:
    return {"family": "normal", "mean": mean, "sd": sd}


def _stance(rng: Random) -> Trial:
    request, (difference,) = _one_term(rng)
    stance, tail = rng.choice(["skeptical", "enthusiastic"]), rng.choice([0.025, 0.05, 0.2])
    ratio = rounded(rng.uniform(1.1, 3) ** rng.choice([-1, 1]))
    effect = math.log(ratio) / difference
    want = _normal(0 if stance == "skeptical" else effect, abs(effect / special.ndtri(tail)))
    request["stances"] = [{"stance": stance, "hazard_ratio": ratio, "tail": tail}]
    return _trial(rng, request, _near(want), _prior)


def _published(rng: Random, difference: float, mean: float, sd: float) -> Json:
    """A study's hazard ratio and interval, at full precision."""
    level = rng.choice([0.9, 0.95])
    center, reach = difference * mean, abs(difference) * sd * special.ndtri((1 + level) / 2)
    return {"level": level} | dict(zip(RATIOS, map(math.exp, (center, center - reach, center + reach)), strict=True))


def _study(rng: Random) -> Trial:
    request, (difference,) = _one_term(rng)
    sd = rng.uniform(0.05, 0.4) / abs(difference)
    mean, reach = rng.gauss(0, 3 * sd), sd * special.ndtri(0.975)
    draws = _standardized(np.array([[rng.gauss(0, 1) for _ in range(200)]]))[0] * sd + mean
    interval = {"lower": mean - reach, "upper": mean + reach, "level": 0.95}
    forms = [{"estimate": mean, "se": sd}, {"estimate": mean} | interval, {"draws": draws.tolist()}]
    study = rng.choice([*forms, *[_published(rng, difference, mean, sd)] * 2])
    study |= rng.choice([{}, {"discount": rounded(rng.uniform(0.1, 1))}])
    want = _normal(mean, sd / math.sqrt(study.get("discount", 1)))
    return _trial(rng, request | {"studies": [study]}, _near(want), _prior)


def _standardized(rows: Array) -> Array:
    return np.asarray((rows - rows.mean(axis=1, keepdims=True)) / rows.std(axis=1, ddof=1, keepdims=True))


def _robust(rng: Random) -> Trial:
    """The study lies so far from the bound that only the vague component feels it."""
    request, (difference,) = _one_term(rng)
    sd, weight = rng.uniform(0.02, 0.1) / abs(difference), rng.choice([0.1, 0.2, 0.5])
    mean, bound = sd * rng.uniform(8, 15), rng.choice([{}, {"lower": 0}])
    parts = [_normal(mean, sd) | {"weight": 1 - weight}, _normal(0, max(10 * sd, mean)) | {"weight": weight}]
    truth = {"family": "mixture", "components": [part | bound for part in parts]}
    points = [mp.mpf(x) for x in (-mean, 0, mean / 2, mean, mean + sd, 2 * mean)]

    def shares(prior: Json) -> Json:
        found = oracle.distribution_of([oracle.Summand(prior, mp.one)]).tail(points, False)
        return {f"P(coefficient ≤ {mp.nstr(x, 4)})": float(p.value) for x, p in zip(points, found, strict=True)}

    study = _published(rng, difference, mean, sd) | {"robust_weight": weight}
    request = _with_prior(request, {"family": "normal"} | bound) | {"studies": [study]}
    want = {name: Near(p, 1, FIT) for name, p in shares(truth).items()}
    return _trial(rng, request, want, lambda answer: shares(_prior(answer)))


def _markers(rng: Random, count: int) -> tuple[list[Json], Array]:
    sizes = np.array([log_uniform(rng, 1e-3, 1e3) for _ in range(count)])
    return [{"marker": f"m{i}", "name": f"m{i}", "unit": "mg/dL"} for i in range(count)], sizes


def _moments(answer: Json) -> Json:
    """The means and covariances of normal priors by the coefficients' names, whether they are joint or separate."""
    result = returned(answer)
    return _named(oracle.coefficient_names(result["terms"]), *oracle.normal_moments(result))


def _named(names: list[str], means: Array, covariance: Array) -> Json:
    sds = np.sqrt(covariance.diagonal())
    correlations = [dict(zip(names, row, strict=True)) for row in (covariance / np.outer(sds, sds)).tolist()]
    rows = zip(names, means.tolist(), sds.tolist(), correlations, strict=True)
    return {name: {"mean": mean, "sd": sd, "correlation": row} for name, mean, sd, row in rows}


def _near_moments(named: Json) -> Json:
    return {
        name: _near(row) | {"correlation": {other: Near(r, 1, FIT) for other, r in row["correlation"].items()}}
        for name, row in named.items()
    }


def _intervals(terms: list[Json], matrix: Array, means: Array, sds: Array) -> Json:
    """A contrast for each row of the matrix, and the 95% interval of a normal log hazard ratio for it."""
    rows = [
        {"label": f"c{i}", "marker": term["marker"], "by": by}
        for i, line in enumerate(matrix.tolist())
        for term, by in zip(terms, line, strict=True)
        if by
    ]
    ends = np.exp(means[:, None] + np.outer(sds, special.ndtri([0.025, 0.975]))).tolist()
    beliefs = [{"label": f"c{i}", "lower": low, "upper": high, "level": 0.95} for i, (low, high) in enumerate(ends)]
    return {"terms": terms, "contrasts": rows, "beliefs": beliefs}


def _directions(rng: Random, count: int, terms: int) -> Array:
    """Contrasts in whole steps. The first `terms` are far from dependent, and each adds a fact about the covariance."""
    while True:
        matrix = np.array([[rng.choice([-2, -1, 0, 0, 1, 1, 3]) for _ in range(terms)] for _ in range(count)])
        squares = [np.outer(row, row).ravel() for row in matrix]
        if np.linalg.matrix_rank(squares) == count and np.linalg.cond(matrix[:terms]) < WORST_CONDITION:
            return matrix


def _joint(rng: Random) -> Trial:
    """k contrasts are taken as independent. Further ones are stated from a covariance, which shows them attainable."""
    count = rng.choice([2, 2, 3, 3, 4])
    terms, sizes = _markers(rng, count)
    further = rng.choice([0, 0, 1, rng.randint(1, count * (count - 1) // 2)])
    steps = _directions(rng, count + further, count)
    root = np.array([[rng.gauss(0, 0.1) for _ in range(count + 2)] for _ in range(count)])
    means, sds = steps @ [rng.gauss(0, 0.2) for _ in terms], np.linalg.norm(steps @ root, axis=1)
    request = _intervals(terms, steps * sizes, means, sds)
    inverse = np.linalg.inv(steps[:count] * sizes)
    covariance = root @ root.T / np.outer(sizes, sizes) if further else inverse * sds**2 @ inverse.T
    want = _near_moments(_named([term["name"] for term in terms], inverse @ means[:count], covariance))
    if 0 < further < count * (count - 1) // 2:
        want = {name: {"mean": row["mean"]} for name, row in want.items()}
    plain = _trial(rng, request, want, _moments)

    def judge(answer: Json) -> Iterator[Check]:
        yield from plain.judge(answer)
        met = [{"achieved_p_below": Near(row["p_below"], 1, FIT)} for row in answer["fit"]]
        yield from compare("fit", answer, {"fit": met})
        least = np.linalg.eigvalsh([list(row["correlation"].values()) for row in _moments(answer).values()])[0]
        yield holds("prior", "joint_prior", least > 1e-9, f"singular: its correlations have an eigenvalue {least:.3g}")

    return replace(plain, judge=judge)


def _structure(rng: Random) -> Trial:
    """An interval for each of as many levels, times and causes as there are coefficients, which are independent."""
    structure = Structure.random(rng)
    request: Json = {"terms": structure.terms, "contrasts": [], "beliefs": []} | structure.fields
    scales, matrix = np.array(structure.scales()), list[Array]()
    means, sds = np.array([(rng.gauss(0, 0.3), rng.uniform(0.1, 0.4)) for _ in scales]).T
    for _ in range(10 * scales.size):
        row, place = structure.row() | {"label": f"c{len(matrix)}"}, rng.randrange(len(structure.causes) or 1)
        weights = np.array(oracle.by_cause(request, oracle.differences(structure.terms, [row]))[place], dtype=float)
        if np.linalg.svd([*matrix, weights] * scales)[1][-1] > 0.01:
            lower, upper = np.exp(means[len(matrix)] + sds[len(matrix)] * special.ndtri([0.025, 0.975])).tolist()
            cause = {"cause": structure.causes[place]} if structure.causes else {}
            request["beliefs"].append({"label": row["label"], "lower": lower, "upper": upper, "level": 0.95} | cause)
            request["contrasts"].append(row)
            matrix.append(weights)
        if len(matrix) == scales.size:
            inverse, names = np.linalg.inv(matrix * scales) * scales[:, None], oracle.coefficient_names(structure.terms)
            covariance = inverse * sds**2 @ inverse.T
            made = _trial(rng, request, _near_moments(_named(names, inverse @ means, covariance)), _moments)
            magnified = max(np.sqrt(covariance.diagonal()) / scales) > MAGNIFIED * max(sds)
            return replace(made, excuses=_says_too_close) if magnified else made
    return _structure(rng)


def _says_too_close(problem: Json) -> bool:
    return any(words in problem["detail"] for words in ("nearly proportional", "all but open"))


def _smoothness(rng: Random) -> Trial:
    """The trend has the stated interval, and so has the departure where it is greatest, which `fit` must name."""
    structure, timed = Structure.empty(rng), rng.random() < 0.4
    basis = time_function(rng, structure.follow_up, BASES, 2) if timed else structure.basis(fewest=2)
    term = structure.link | {"name": "curve", "over_time" if timed else "basis": basis}
    row = {"from": structure.low, "to": rounded(structure.low * rng.choice([0.7, 1.05, 2]))}
    lower, level = rounded(rng.uniform(0.6, 1.2)), rng.choice([0.8, 0.95])
    stated = {"lower": lower, "upper": rounded(lower * rng.uniform(1.1, 3)), "departure": rounded(rng.uniform(1.05, 3))}
    request = {"terms": [term], "smoothness": [stated | {"contrast": row, "level": level}]}
    z, difference = special.ndtri((1 + level) / 2), float(oracle.difference(term, row))
    first, *_, last = bases.trend_points(basis)
    rise = np.subtract(bases.columns(basis, last), bases.columns(basis, first))
    trend = (rise * difference / (1 if timed else last - first)).astype(float)

    def judge(answer: Json) -> Iterator[Check]:
        means, covariance = oracle.normal_moments(returned(answer))
        center, reach = trend @ means, z * math.sqrt(trend @ covariance @ trend)
        got = {"lower": math.exp(center - reach), "upper": math.exp(center + reach)}
        yield from compare("trend", got, {end: Near(stated[end], allowed=FIT) for end in got})
        times, allowed = abs(difference) if timed else 1, math.log(stated["departure"])
        # The label gives the place to four digits. A peak is either within that rounding or at a break.
        place = float(answer["fit"][-1]["label"].rpartition(" at ")[2])
        near = [
            x
            for x in [*bases.trend_points(basis), *np.linspace(1 - 5e-4, 1 + 5e-4, 21) * place]
            if abs(x - place) <= 5.1e-4 * abs(place) and first <= x <= last
        ]
        there = [x for x in near if x in bases.trend_points(basis)] if basis["kind"] == "steps" else near
        sds = {
            "greatest": greatest_departure_sd(basis, covariance),
            "named": max(departure_sd(basis, covariance, x) for x in there),
        }
        yield from compare(
            "departure",
            {key: z * times * sd for key, sd in sds.items()},
            dict.fromkeys(sds, Near(allowed, allowed=DEPARTURE)),
        )
        bends = [times * float(mp.fdot(bases.departure(basis, x), means)) for x in bases.trend_points(basis)]
        yield from compare("straight median", bends, [Near(0, allowed, FIT)] * len(bends))

    def variants(answer: Json) -> Iterator[Variant]:
        restated = request["smoothness"][0] | {"contrast": in_other_units(rng, [term], row)}
        yield Variant("units", request | {"smoothness": [restated]}, _near_moments(_moments(answer)), _moments)

    return Trial(request, judge, variants)


def _paired_draws(rng: Random) -> Trial:
    terms, sizes = _markers(rng, rng.choice([2, 3]))
    mixing = np.array([[rng.gauss(0, 1) for _ in range(4)] for _ in terms])
    draws = (mixing @ [[rng.gauss(0.5, 1) for _ in range(60)] for _ in range(4)]) * 0.1 / sizes[:, None]
    studies = [{"term": term["name"], "draws": row} for term, row in zip(terms, draws.tolist(), strict=True)]
    want = _named([term["name"] for term in terms], draws.mean(axis=1), np.cov(draws))
    return _trial(rng, {"terms": terms, "studies": studies}, _near_moments(want), _moments)


def _undetermined(rng: Random) -> Trial:
    """Fewer contrasts than coefficients, however much is said about them."""
    terms, sizes = _markers(rng, rng.choice([2, 3]))
    steps = _directions(rng, len(terms) - 1, len(terms))
    steps = np.vstack([steps, 2 * steps[:1], -steps.sum(axis=0)])
    request = _intervals(terms, steps * sizes, 0.1 * steps.sum(axis=1), 0.1 * np.linalg.norm(steps, axis=1))
    return Trial(request, refusal="infeasible_beliefs")


def _several_studies(rng: Random) -> Trial:
    request, differences = _one_term(rng, 2)
    sd = 0.1 / abs(differences[0])
    studies = [_published(rng, d, rng.gauss(0, sd), sd) | {"label": f"c{i}"} for i, d in enumerate(differences)]
    return Trial(request | {"studies": studies}, refusal="infeasible_beliefs")


def _judge_fit(request: Json, answer: Json) -> Iterator[Check]:
    """What `fit` says was achieved, under the priors that came back."""
    groups = oracle.grouped(request.get("contrasts", []))
    wanted = oracle.contrasts_of(returned(answer) | {"contrasts": request.get("contrasts", [])})
    keys = itertools.product([rows[0]["label"] for rows in groups], oracle.causes_of(request))
    sums = dict(zip(keys, wanted, strict=True))
    for index, row in enumerate(answer["fit"]):
        if (row["label"], row["cause"]) in sums:
            path, summands = f"fit[{index}]", sums[row["label"], row["cause"]]
            (p,) = oracle.distribution_of(summands).tail([mp.log(row["hazard_ratio"])], False)
            yield from compare("fit", row, {"achieved_p_below": Near(p.value, 1)}, path)
            achieved = math.log(row["achieved_hazard_ratio"])
            yield judge_quantile("fit", f"{path}.achieved_hazard_ratio", achieved, summands, row["p_below"])


def _powered(statement: Json, times: float) -> Json:
    """The same statement about a contrast `times` as large."""
    if "estimate" in statement or "draws" in statement:
        return statement
    result = statement | {key: statement[key] ** times for key in RATIOS if key in statement}
    swaps = {"lower": "upper", "upper": "lower", "p_below": "p_above", "p_above": "p_below"} if times < 0 else {}
    return {swaps.get(key, key): value for key, value in result.items()}


def _variants(rng: Random, request: Json, answer: Json) -> Iterator[Variant]:
    several = sum(oracle.widths(request["terms"])) > 1
    view = _moments if several else _prior
    want = (_near_moments if several else _near)(view(answer))
    yield Variant("order", reordered(rng, request), want, view)
    if not (rows := request.get("contrasts")):
        return

    def with_first(times: float, change: Callable[[Json], Json]) -> Json:
        """Only the first contrast is restated, which would show if its size gave it weight."""
        tables = {name: request[name] for name in ("beliefs", "stances", "studies") if name in request}
        stated = {
            name: [_powered(s, times) if s.get("label", "c0") == "c0" else s for s in t] for name, t in tables.items()
        }
        return request | stated | {"contrasts": [change(row) if row["label"] == "c0" else row for row in rows]}

    yield Variant("units", with_first(1, lambda row: in_other_units(rng, request["terms"], row)), want, view)
    yield Variant("reversal", with_first(-1, reversed_row), want, view)
    if "from" not in rows[0]:
        yield Variant("size", with_first(5, lambda row: resized(row, 5)), want, view)
