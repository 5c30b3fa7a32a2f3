"""update: the prior becomes a fine set of weighted points, and Bayes's rule is applied to each point."""

import math
from collections.abc import Callable, Iterator
from itertools import pairwise
from random import Random

import numpy as np
from scipy import signal, special, stats

from validation import random_priors as priors
from validation.checks import Check, Near, compare, holds
from validation.oracle.pieces import Piece, law_of
from validation.oracle.precision import Array, Json, mp
from validation.random_priors import log_uniform, rounded
from validation.trial import Trial, Variant

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(16)
_LADDER = 2.0 ** np.arange(-600, 300)
_ENDS = {"log_lower": 0.025, "log_median": 0.5, "log_upper": 0.975}
_DRAWS = 4000


def trial(rng: Random) -> Trial:
    return rng.choice([*[_one_coefficient] * 4, *[_two_coefficients] * 2, _heavy_tails, _tipping])(rng)


def _any_prior(rng: Random, scale: float) -> Json:
    kind = rng.randrange(6)
    if kind == 0:
        return priors.on_hazard_ratio(rng) | {"hazard_ratio_for": {"marker": "a", "by": 1}}
    if kind == 1:
        return priors.truncated(rng, scale, 20)
    return (priors.truncated_mixture, priors.mixture, priors.plain, priors.plain)[kind - 2](rng, scale)


def _points(prior: Json, estimate: float, se: float, cuts: list[float]) -> tuple[Array, Array]:
    """Values of the coefficient and their log prior probabilities. No panel straddles any of `cuts`."""
    near = np.append(estimate + se * np.arange(-60, 60.1, 0.5), cuts)
    parts = []
    for weight, piece in law_of(prior, mp.one):
        x, logs = _of_piece(piece, near) if isinstance(piece, Piece) else (np.array([float(piece)]), np.zeros(1))
        parts.append((x, logs + float(mp.log(weight))))
    x, logs = map(np.concatenate, zip(*parts, strict=True))
    return x[logs > -np.inf], logs[logs > -np.inf]


def _of_piece(piece: Piece, near: Array) -> tuple[Array, Array]:
    location, scale, factor = float(piece.location), float(piece.scale), float(piece.factor)
    low, high = map(float, piece.z_bounds)
    wanted = ((np.exp(near / factor) if piece.logged else near / factor) - location) / scale
    steps = np.append(-_LADDER, _LADDER)
    around = [at + steps for at in (0.0, low, high) if math.isfinite(at)]
    edges = np.concatenate([*around, wanted, np.arange(-60, 120, 0.25), np.exp(np.arange(-8, 8, 0.02)), [low, high]])
    edges = np.unique(edges[(edges >= low) & (edges <= high) & (np.abs(edges) < 1e100)])
    half = np.diff(edges)[:, None] / 2
    z = (edges[:-1, None] + half * (1 + _NODES)).ravel()
    logs = np.nan_to_num(piece.family.log_kernel(z) + np.log(half * _WEIGHTS).ravel(), nan=-np.inf, neginf=-np.inf)
    y = location + scale * z
    return factor * (np.log(np.maximum(y, 1e-300)) if piece.logged else y), logs - special.logsumexp(logs)


def _estimate_near(rng: Random, prior: Json, scale: float) -> tuple[float, float]:
    """An estimate that is drawn from the prior's bulk, and sometimes moved far from it."""
    with np.errstate(all="ignore"):
        x, logs = _points(prior, 0.0, scale, [])
    order = x.argsort()
    typical = x[order][np.exp(logs[order]).cumsum().searchsorted(rng.uniform(0.1, 0.9))]
    se = log_uniform(rng, scale / 100, scale * 10)
    return rounded(typical + se * rng.choice([1, 1, 8]) * rng.gauss(0, 1), 10), se


def _term(marker: str, prior: Json) -> Json:
    return {"marker": marker, "unit": "mg/dL", "prior": prior}


def _judge_one(prior: Json, estimate: float, se: float, row: Json, slack: float) -> Iterator[Check]:
    """Each quantile must lie within `slack` of the true one."""
    with np.errstate(all="ignore"):
        x, logs = _points(prior, estimate, se, [0, *(row[name] + side * slack for name in _ENDS for side in (-1, 1))])
        weights = special.softmax(logs - ((x - estimate) / se) ** 2 / 2)
    for name, p in _ENDS.items():
        before, after = (weights[x <= row[name] + side * slack].sum() for side in (-1, 1))
        note = f"within {slack:.3g} of {row[name]!r}, the cdf runs from {before!r} to {after!r}"
        yield holds("posterior quantile", name, before - 1e-9 <= p <= after + 1e-9, note)
    if row["method"] != "draws":
        x, weights = x[weights > 0], weights[weights > 0]
        sd = math.sqrt(weights @ (x - weights @ x) ** 2)
        want = {"log_mean": Near(weights @ x, sd, 1e-6), "log_sd": Near(sd, 1e-6 * se, 1e-6)}
        yield from compare("posterior moment", row, want)
        ratios = {name[4:]: Near(math.exp(row[name])) for name in _ENDS if abs(row[name]) < 700}
        # The points hold the mean ratio only if exp(α) tilts the likelihood by less than its own width.
        if se < 1 and np.abs(x).max() < 700:
            ratios["mean"] = Near(weights @ np.exp(x), 0, 1e-6)
        yield from compare("hazard ratio", row, ratios | {"level": 0.95})
        yield from compare("probability", row, {"p_above_one": Near(weights[x > 0].sum(), 1e-6, 1e-6)})
        small = row["error_estimate"] <= 1e-6 * (abs(row["log_median"]) + sd)
        yield holds("stated error", "error_estimate", small, "it is within the promise")


def _one_coefficient(rng: Random) -> Trial:
    prior = _any_prior(rng, scale := log_uniform(rng, 0.01, 3))
    estimate, se = _estimate_near(rng, prior, 0.3 if "hazard_ratio_for" in prior else scale)

    def judge(answer: Json) -> Iterator[Check]:
        row = answer["hazard_ratios"][0]
        yield from _judge_one(prior, estimate, se, row, 1e-7 * (abs(row["log_median"]) + row["log_sd"]) + 1e-14)
        with np.errstate(all="ignore"):
            x, logs = _points(prior, estimate, se, [])
            tail = min(np.exp(logs) @ special.ndtr(side * (estimate - x) / se) for side in (-1, 1))
        want = {"log_estimate": float(estimate), "standard_error": se, "error_estimate": 0}
        yield from compare("conflict", answer["conflict"][0], want | {"p_value": Near(2 * tail, 1e-10, 1e-6)})
        places = [{"component": place + 1} for place in range(len(prior.get("components", ())))]
        yield from compare("components", answer["components"], places)

    fitted = {"estimate": [estimate], "se": [se]}
    return Trial({"terms": [_term("a", prior)], "contrasts": [{"by": 1}], "fitted": fitted}, judge)


def _in_order(reordered: Json) -> Callable[[Json], list[Variant]]:
    """The same question with its terms, or its draws, in the opposite order."""

    def variants(answer: Json) -> list[Variant]:
        rows = [
            {name: row[name] and Near(row[name], row["log_sd"], 1e-6) for name in _ENDS}
            for row in answer["hazard_ratios"]
        ]
        return [Variant("order", reordered, {"hazard_ratios": rows}, operation="update")]

    return variants


def _normal_mixture(rng: Random, scale: float) -> Json:
    first, second = ({"family": "normal", "mean": rounded(rng.gauss(0, scale)), "sd": scale * each} for each in (1, 5))
    return {"family": "mixture", "components": [first | {"weight": 0.8}, second | {"weight": 0.2}]}


def _two_coefficients(rng: Random) -> Trial:
    """Given the first coefficient, the second's posterior is a mixture of normals."""
    if rng.random() < 0.5:
        first, second = _normal_mixture(rng, 0.3), _normal_mixture(rng, 0.5)
    else:
        first, second = _any_prior(rng, 0.3), {"family": "normal", "mean": 0.2, "sd": log_uniform(rng, 0.2, 5)}
    (estimate, se), other, other_se = _estimate_near(rng, first, 0.3), rounded(rng.gauss(0, 1)), 0.4
    correlation, by = (
        rounded(rng.uniform(-0.9, 0.9)),
        rounded(rng.choice([-1, 1]) * rng.uniform(0.2, 1) * min(1, 1 / se)),
    )
    cross = correlation * se * other_se

    def judge(answer: Json) -> Iterator[Check]:
        with np.errstate(all="ignore"):
            x, logs = _points(first, estimate, se, [])
        x, logs = x[near := np.abs(x - estimate) < 100 * se], logs[near]
        center, spread = other + cross / se**2 * (x - estimate), other_se * math.sqrt(1 - correlation**2)
        parts = []
        for each in second.get("components", [second]):
            precision = spread**-2 + each["sd"] ** -2
            predictive = stats.norm.logpdf(center, each["mean"], math.hypot(spread, each["sd"]))
            log_weight = logs - ((x - estimate) / se) ** 2 / 2 + predictive + math.log(each.get("weight", 1))
            mean = by * x + (center / spread**2 + each["mean"] / each["sd"] ** 2) / precision
            parts.append([log_weight, mean, np.full(x.size, precision**-0.5)])
        log_weights, means, sds = np.hstack(parts)
        weights, row = special.softmax(log_weights), answer["hazard_ratios"][0]
        for name, p in _ENDS.items():
            below = float(weights @ special.ndtr((row[name] - means) / sds))
            yield from compare("posterior of a sum", below, Near(p, 1, 1e-6), name)

    request = {
        "terms": [_term("a", first), _term("b", second)],
        "contrasts": [{"label": "both", "marker": "a", "by": by}, {"label": "both", "marker": "b", "by": 1}],
        "fitted": {"estimate": [estimate, other], "covariance": [[se**2, cross], [cross, other_se**2]]},
    }
    swapped = {"estimate": [other, estimate], "covariance": [[other_se**2, cross], [cross, se**2]]}
    return Trial(request, judge, _in_order(request | {"terms": request["terms"][::-1], "fitted": swapped}))


def _heavy_tails(rng: Random) -> Trial:
    """Priors that are not normal on two correlated coefficients, against a product of Gauss-Legendre rules."""
    ses, correlation = np.array([log_uniform(rng, 0.1, 0.3) for _ in "ab"]), rng.uniform(-0.9, 0.9)
    covariance = np.outer(ses, ses) * [[1, correlation], [correlation, 1]]
    estimates, scale, df = [rng.gauss(0, 0.4) for _ in "ab"], log_uniform(rng, 0.1, 2), log_uniform(rng, 1, 50)
    family = rng.choice(["student_t", "laplace", "logistic", "joint"])
    prior = {"family": family, "location": 0, "scale": scale} | ({"df": df} if family == "student_t" else {})
    request = {"terms": [_term("a", prior), _term("b", prior)]}
    shape = scale**2 * np.array([[1, 0.5], [0.5, 1]])
    if family == "joint":
        joint = {"family": "multivariate_student_t", "df": df, "location": [0, 0], "scale_matrix": shape.tolist()}
        request = {"terms": [{"marker": each, "unit": "mg/dL"} for each in "ab"], "joint_prior": joint}

    def log_prior(points: Array) -> Array:
        if family == "joint":
            return stats.multivariate_t([0, 0], shape, df).logpdf(points)
        standard = stats.t(df) if family == "student_t" else getattr(stats, family)
        return standard.logpdf(points / scale).sum(axis=-1)

    def judge(answer: Json) -> Iterator[Check]:
        row = answer["hazard_ratios"][0]
        ends = {name: row[name] + np.array([-1, 1]) * row["error_estimate"] for name in _ENDS}
        edges = np.unique(np.concatenate([np.arange(-20, 21) / 5, [-0.1, 0.1], *ends.values()]))
        half = np.diff(edges)[:, None] / 2
        x, dx = (edges[:-1, None] + half * (1 + _NODES)).ravel(), (half * _WEIGHTS).ravel()
        points = np.stack(np.meshgrid(x, x, indexing="ij"), axis=-1)
        masses = np.exp(log_prior(points) + stats.multivariate_normal(estimates, covariance).logpdf(points)) @ dx * dx
        for name, p in _ENDS.items():
            before, after = (masses[x < end].sum() / masses.sum() for end in ends[name])
            yield holds("heavy tails", name, before <= p <= after, f"the cdf runs from {before!r} to {after!r}")

    fitted = {"estimate": estimates, "covariance": covariance.tolist()}
    return Trial(request | {"contrasts": [{"marker": "a", "by": 1}], "fitted": fitted}, judge)


def _tipping(rng: Random, sampled: bool = False) -> Trial:
    """A normal prior is discounted, or mixed with a vague one. The level is most often one that the curve reaches."""
    mean, sd, se = rng.gauss(0, 0.3), log_uniform(rng, 0.05, 0.3), log_uniform(rng, 0.08, 0.3)
    estimate, vary = mean + rng.gauss(0, 1.5) * se, rng.choice(["robust_weight", "discount"])
    by, sign = rng.choice([-2, 0.5, 1]), rng.choice([-1, 1])
    limit = by * (estimate + rng.uniform(-1.5, 1.5) * se)

    def probability(value: float) -> float:
        weights = np.array([1 - value, value] if vary == "robust_weight" else [1, 0])
        means, sds = np.array([mean, 0]), np.array([sd / math.sqrt(value if vary == "discount" else 1), 1])
        weights, precisions = weights * stats.norm.pdf(estimate, means, np.hypot(sds, se)), sds**-2 + se**-2
        centers = by * (means / sds**2 + estimate / se**2) / precisions
        return float(weights @ special.ndtr(sign * (centers - limit) * np.sqrt(precisions) / abs(by)) / weights.sum())

    level = min(max(probability(rng.uniform(0.05, 0.95)), 1e-3), 1 - 1e-3)

    def judge(answer: Json) -> Iterator[Check]:
        curve = [row for row in answer["tipping_curve"] if row["probability"] is not None]
        for row in curve:
            want = Near(probability(row["value"]), 1, 1e-3 if sampled else 1e-9, 6 * row["error_estimate"])
            yield from compare("tipping curve", row, {"probability": want, "holds": row["probability"] >= level})
        if not sampled:
            errors = [row["error_estimate"] for row in (*curve, *answer["tipping_points"])]
            yield holds("stated error", "error_estimate", not any(errors), "an exact curve has none")
        changes = sum(first["holds"] != second["holds"] for first, second in pairwise(curve))
        if len(curve) == len(answer["tipping_curve"]):
            yield from compare("tipping points", len(answer["tipping_points"]), changes, "count")
        for row in answer["tipping_points"]:
            reach = 6 * row["error_estimate"] + 1e-6
            near = [probability(x) for x in np.clip(row["value"] + reach * np.linspace(-1, 1, 21), 1e-4, 1)]
            # Noise can carry a flat curve across a level that the true one only comes close to.
            noise = 4 * max(each["error_estimate"] for each in curve) * (reach > 0.2)
            crosses = min(near) - noise <= level <= max(near) + noise
            yield holds("tipping point", "value", crosses, f"the true curve runs from {min(near)!r} to {max(near)!r}")
            if not sampled:
                yield from compare("tipping point", row, {"holds_below": near[0] >= level})

    stated, vague = {"family": "normal", "mean": mean, "sd": sd}, {"family": "normal", "mean": 0, "sd": 1}
    settings = {"vary": vary, "direction": "above" if sign > 0 else "below", "hazard_ratio": math.exp(limit)}
    settings |= {"probability": level, "points": 11} | ({"vague": vague} if vary == "robust_weight" else {})
    request = {"terms": [_term("a", stated)], "fitted": {"estimate": [estimate], "se": [se]}, "tipping": settings}
    if sampled:
        precision = se**-2 + 1
        request = {
            "terms": [_term("a", vague)],
            "fitted": {"draws": {"a": (estimate / se**2 / precision + _chain(rng) / math.sqrt(precision)).tolist()}},
            "alternatives": [{"name": "informative", "priors": [stated]}],
            "tipping": settings | {"specification": "informative"},
        }
    return Trial(request | {"contrasts": [{"by": by}]}, judge, operation="update")


def _chain(rng: Random) -> Array:
    """Standard normal draws, often autocorrelated."""
    memory, noise = rng.choice([0, 0.5, 0.8]), np.random.default_rng(rng.getrandbits(32)).normal(size=_DRAWS + 100)
    return signal.lfilter([math.sqrt(1 - memory**2)], [1, -memory], noise)[100:]


def from_draws(rng: Random) -> Trial:
    return _tipping(rng, sampled=True) if rng.random() < 0.2 else _reweighted(rng)


def _reweighted(rng: Random) -> Trial:
    """Autocorrelated draws from a normal posterior. Any figure that is given must be right within its own error."""
    prior = _any_prior(rng, 0.3)
    estimate, se = _estimate_near(rng, prior, 0.3)
    sd, chain = se * rng.choice([0.5, 3, 30]), _chain(rng)
    center, precision = estimate + se * rng.gauss(0, 1), se**-2 + sd**-2
    draws = (estimate / se**2 + center / sd**2) / precision + chain / math.sqrt(precision)

    def judge(answer: Json) -> Iterator[Check]:
        row, refused = answer["hazard_ratios"][1], "refit_needed" in [each["code"] for each in answer["findings"]]
        yield holds("refit", "log_median", (row["log_median"] is None) == refused, "a null comes with refit_needed")
        if not refused:
            yield from _judge_one(prior, estimate, se, row, 6 * row["error_estimate"])
        if (found := answer["conflict"][0])["p_value"] is not None:
            want = 2 * stats.norm.sf(abs(estimate - center) / math.hypot(se, sd))
            yield from compare("conflict", found, {"p_value": Near(want, 1, 1e-3, 6 * found["error_estimate"])})

    request = {
        "terms": [_term("a", {"family": "normal", "mean": center, "sd": sd})],
        "contrasts": [{"by": 1}],
        "fitted": {"draws": {"a": draws.tolist()}},
        "alternatives": [{"changes": [{"term": "a", "prior": prior}]}],
    }
    return Trial(
        request, judge, _in_order(request | {"fitted": {"draws": {"a": draws[::-1].tolist()}}}), operation="update"
    )
