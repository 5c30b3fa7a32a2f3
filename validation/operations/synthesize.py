"""synthesize: studies in several units, under every kind of heterogeneity prior, against a brute-force integral."""

import math
from collections.abc import Iterator
from random import Random

import numpy as np
from scipy import stats

from validation.checks import Check, Near, compare, holds
from validation.oracle.meta_analysis import MetaAnalysis, Normals, largest_gap
from validation.oracle.precision import Array, Json
from validation.trial import Trial, Variant

ALLOWED, MIXTURE_ALLOWED = 1e-6, 1e-4
MILLIMETERS = {"mm": 1, "cm": 10, "m": 1000}
_ENDS = ("lower", "median", "upper")


def _heterogeneity(rng: Random, scale: float, mixed: bool = True) -> Json:
    choices: list[Json] = [
        {"family": "half_normal", "scale": scale},
        {"family": "half_cauchy", "scale": scale},
        {"family": "half_student_t", "df": rng.choice([0.8, 3, 7]), "scale": scale},
        {"family": "exponential", "rate": 1 / scale},
        {"family": "gamma", "shape": (shape := rng.choice([0.05, 0.5, 2, 300])), "rate": shape / scale},
        {"family": "lognormal", "meanlog": math.log(scale), "sdlog": rng.choice([0.01, 0.5, 1.7])},
        {"family": "uniform", "lower": rng.choice([0, scale / 2]), "upper": 3 * scale},
        {"family": "normal", "mean": scale, "sd": scale / rng.choice([1, 20]), "lower": 0},
        {"family": "laplace", "location": scale, "scale": scale / 2, "lower": 0},
        {"family": "half_cauchy", "scale": scale, "lower": scale / 10, "upper": 5 * scale},
        {"family": "fixed", "value": rng.choice([0, scale])},
    ]
    if mixed and rng.random() < 0.2:
        parts = [_heterogeneity(rng, scale * 10 ** rng.uniform(-1, 1), False) | {"weight": w} for w in (0.6, 0.3, 0.1)]
        return {"family": "mixture", "components": parts}
    return rng.choice(choices)


def trial(rng: Random) -> Trial:
    """The studies are drawn as log hazard ratios of the contrast `main`, and each is then restated."""
    by, typical_se = rng.choice([-5, 1, 10]), 10 ** rng.uniform(-3.5, -0.5)
    spread = rng.choice([0, typical_se, 0.3])
    scale = rng.choice([0.25, typical_se, 0.3 / 30])
    count = rng.choice([1, 1, 2, 2, 3, 3, 5, 5, 5, 8, 20, 200])
    se = np.array([typical_se * 10 ** rng.uniform(-0.7, 0.7) for _ in range(count)])
    y = np.array([rng.gauss(0.3, math.hypot(spread, each)) for each in se])
    discounts = np.array([rng.choice([1, 1, 0.25]) for _ in se])
    mean_prior = (rng.gauss(0, 0.3), 10 ** rng.uniform(-1.5, 0.5)) if rng.random() < 0.3 else None
    prior = mean_prior and {"family": "normal", "mean": mean_prior[0] / by, "sd": mean_prior[1] / abs(by)}
    request = {
        "terms": [{"marker": "SLD", "unit": "mm", "prior": prior}],
        "contrasts": [{"label": "main", "by": by}, {"label": "other", "by": -2, "unit": "cm"}],
        "studies": [
            _study(rng, a / by, b / abs(by)) | {"discount": c}
            for a, b, c in zip(y, se, discounts.tolist(), strict=True)
        ],
        "heterogeneity": {"label": "main", "prior": _heterogeneity(rng, scale)},
        "level": rng.choice([0.95, 0.95, 0.5, 0.99]),
    }

    def judge(answer: Json) -> Iterator[Check]:
        exact = MetaAnalysis(y, se / np.sqrt(discounts), request["heterogeneity"]["prior"], mean_prior)
        z, rows = stats.norm.ppf(0.5 + request["level"] / 2), []
        for estimate, own, discount, share in zip(y / by, se / abs(by), discounts, exact.shares(), strict=True):
            ends = {"estimate": estimate, "lower": estimate - z * own, "upper": estimate + z * own}
            row = {"se": own, "discount": discount, "weight": Near(share, allowed=ALLOWED)}
            rows.append(row | {key: Near(value, own) for key, value in ends.items()})
        yield from compare("studies", answer, {"studies": rows, "pooled": [{"level": request["level"]}] * 3})
        yield from judged(answer, exact, by)

    return Trial(request, judge, lambda answer: _variants(request, answer))


def _study(rng: Random, estimate: float, se: float) -> Json:
    """From a coefficient per mm."""
    if rng.random() < 0.3 and abs(estimate) + se < 1:
        ratios = np.exp(-20 * estimate + 20 * se * stats.norm.ppf([0.05, 0.5, 0.95])).tolist()
        return dict(zip(("lower", "hazard_ratio", "upper"), ratios, strict=True)) | {"level": 0.9, "label": "other"}
    unit = rng.choice(list(MILLIMETERS))
    return {"estimate": estimate * MILLIMETERS[unit], "se": se * MILLIMETERS[unit], "unit": unit}


def judged(answer: Json, exact: MetaAnalysis, by: float) -> Iterator[Check]:
    """`exact` is on the scale of `by` × the coefficient."""
    new_study, mean, tau = answer["pooled"]
    p = 0.5 + tau["level"] / 2 * np.array([-1, 0, 1])

    def quantiles(kind: str, got: list[float], of: Normals) -> Iterator[Check]:
        wanted = of.polished(by * np.array(got), p if by > 0 else p[::-1]) / by
        # A heavy tail makes the interval wide, so the yardstick is the typical SD.
        sd = np.exp(of.weights @ np.log(of.sds)) / abs(by)
        return compare(kind, got, [Near(each, sd, ALLOWED) for each in wanted])

    yield from quantiles("new study", [new_study[end] for end in _ENDS], exact.of_new_study())
    yield from quantiles("mean", [mean[end] for end in _ENDS], exact.of_mean())
    for place, row in list(enumerate(answer["studies"]))[:4]:
        yield from quantiles("shrunk", [row[f"shrunk_{end}"] for end in _ENDS], exact.of_study(place))
    for end, wanted in zip(_ENDS, p, strict=True):
        yield holds("heterogeneity", end, _is_quantile(exact, abs(by) * tau[end], wanted), f"got {tau[end]!r}")
    yield from compare("spread", answer["heterogeneity"], _spreads(answer, exact, by, p))
    gap = largest_gap(exact.of_new_study(), answer["terms"][0]["prior"], by)
    yield holds("mixture", "gap", gap <= MIXTURE_ALLOWED + 1e-8, f"it is {gap}")
    yield from compare("mixture", answer["mixture_error"], Near(gap, MIXTURE_ALLOWED, 1e-3), "mixture_error")


def _spreads(answer: Json, exact: MetaAnalysis, by: float, p: Array) -> list[Json]:
    """The prior's quantiles are judged as the posterior's of one study, which says nothing of the heterogeneity."""
    alone, rows = MetaAnalysis(exact.y[:1], exact.se[:1], exact.prior), []
    for row, below in zip(answer["heterogeneity"][:3], p, strict=True):
        rows.append((row["sd"] if _is_quantile(alone, row["sd"], below) else -1.0, below))
    rows += [(abs(by) * answer["pooled"][2][end], below) for end, below in zip(_ENDS, p, strict=True)]
    wanted = []
    for sd, below in rows:
        logs = dict(
            zip(("lower", "upper", "fold_range"), sd * stats.norm.ppf(p[2]) * np.array([-1, 1, 2]), strict=True)
        )
        wanted.append(
            {"sd": sd, "p_below": below} | {key: math.exp(log) for key, log in logs.items() if abs(log) < 700}
        )
    return wanted


def _is_quantile(exact: MetaAnalysis, tau: float, p: float) -> bool:
    # Beside a pole at zero, a mixture's quantile such as 1e-26 has an absolute accuracy, not a relative one.
    low, high = (exact.tau_cdf(tau + side * max(ALLOWED * tau, 1e-13)) for side in (-1, 1))
    return low - 1e-10 <= p <= high + 1e-10


def _variants(request: Json, answer: Json) -> Iterator[Variant]:
    width = answer["pooled"][1]["upper"] - answer["pooled"][1]["lower"]
    want = {"pooled": [{end: Near(row[end], width, ALLOWED) for end in _ENDS} for row in answer["pooled"]]}
    yield Variant("order", request | {"studies": request["studies"][::-1]}, want)
