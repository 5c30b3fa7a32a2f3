"""Random priors in their wire form, each of about a given scale."""

import math
from collections.abc import Sequence
from random import Random

from validation.oracle.precision import Json

SYMMETRIC = ("normal", "student_t", "cauchy", "laplace", "logistic")
POSITIVE = ("half_normal", "half_cauchy", "half_student_t", "exponential", "gamma", "lognormal")
CONTINUOUS = (*SYMMETRIC, *POSITIVE, "uniform")
INVERTIBLE = (*SYMMETRIC, "half_normal", "exponential", "gamma")


def rounded(x: float, digits: int = 4) -> float:
    """Short numbers keep a failing request readable."""
    return float(f"{x:.{digits}g}")


def log_uniform(rng: Random, low: float, high: float) -> float:
    return rounded(math.exp(rng.uniform(math.log(low), math.log(high))))


def degrees_of_freedom(rng: Random) -> float:
    return rng.choice([0.5, 1, 2, 3, 3, 4, 7, 30, log_uniform(rng, 0.4, 1), log_uniform(rng, 1, 30)])


def plain(rng: Random, scale: float, families: Sequence[str] = CONTINUOUS) -> Json:
    family, scale = rng.choice(families), rounded(scale)
    location = rounded(scale * rng.choice([0, 0, rng.gauss(0, 1), rng.gauss(0, 1), rng.gauss(0, 30)]))
    prior: Json = {"family": family}
    if family == "normal":
        spread, power = rng.choice([("sd", 1), ("sd", 1), ("variance", 2), ("precision", -2)])
        prior |= {"mean": location, spread: rounded(scale**power)}
    elif family in SYMMETRIC:
        prior |= {"location": location, "scale": scale}
    elif family == "uniform":
        prior |= {"lower": location, "upper": rounded(location + 2 * scale, 8)}
    elif family == "exponential":
        prior |= {"rate": rounded(1 / scale)}
    elif family == "gamma":
        shape = rng.choice([0.5, 2, log_uniform(rng, 0.1, 1), log_uniform(rng, 1, 40)])
        prior |= {"shape": shape, "rate": rounded(math.sqrt(shape) / scale)}
    elif family == "lognormal":
        prior |= {"meanlog": rounded(math.log(scale)), "sdlog": log_uniform(rng, 0.05, 2.5)}
    else:
        prior |= {"scale": scale}
    if family.endswith("student_t"):
        prior["df"] = degrees_of_freedom(rng)
    if family in POSITIVE and rng.random() < 0.35:
        prior["direction"] = "negative"
    return prior


def truncated(rng: Random, scale: float, farthest: float) -> Json:
    """Cut on one side or both: in the body, up to `farthest` scales into a tail, or to a sliver."""
    prior = plain(rng, scale, SYMMETRIC + POSITIVE)
    far = rng.random() < 0.3
    if prior["family"] in POSITIVE:
        origin, sign = 0.0, -1 if "direction" in prior else 1
        near = scale * (log_uniform(rng, 4, farthest) if far else log_uniform(rng, 0.02, 3))
        if prior["family"] == "lognormal":
            near = scale * (near / scale) ** prior["sdlog"]
    else:
        origin, sign = prior["mean" if "mean" in prior else "location"], rng.choice([-1, 1])
        near = scale * (log_uniform(rng, 4, farthest) if far else rng.uniform(-3, 3))
    width = scale * (log_uniform(rng, 1e-5, 1e-2) if rng.random() < 0.3 else log_uniform(rng, 0.1, 30))
    inner, outer = ("lower", "upper")[::sign]
    bounds = {inner: near, outer: near + width}
    kept = rng.choice([[inner], [inner], [outer], [inner, outer], [inner, outer]])
    return prior | {name: rounded(origin + sign * bounds[name], 12) for name in kept}


def mixture(rng: Random, scale: float, families: Sequence[str] = CONTINUOUS) -> Json:
    shares = [rng.uniform(0.05, 1) for _ in range(rng.choice([2, 3]))]
    weights = rng.choice([[0.5, 0.5], [0.75, 0.25], [0.8, 0.2], *[[rounded(s / sum(shares)) for s in shares]] * 3])
    components = [plain(rng, scale, families)]
    for _ in weights[1:]:
        far = {"family": "normal", "mean": rounded(scale * rng.uniform(-200, 200)), "sd": rounded(scale)}
        spike = {"family": "fixed", "value": rng.choice([0, rounded(rng.gauss(0, scale))])}
        narrow, wide = (plain(rng, scale * log_uniform(rng, *span), families) for span in ((1e-6, 0.1), (1, 30)))
        cut = [truncated(rng, scale, 20)] if families == CONTINUOUS else []
        components.append(rng.choice([far, spike, narrow, wide, wide, *cut]))
    return {"family": "mixture", "components": [c | {"weight": w} for c, w in zip(components, weights, strict=True)]}


def large_mixture(rng: Random, scale: float, size: int, families: Sequence[str]) -> Json:
    """Overlapping components, as a pooled prior or a density estimate has."""
    shares, components = [rng.uniform(0.1, 1) for _ in range(size)], []
    for share in shares:
        family = rng.choice(families)
        center, spread = ("mean", "sd") if family == "normal" else ("location", "scale")
        component = {"family": family, center: rounded(rng.gauss(0, scale)), spread: log_uniform(rng, scale / 5, scale)}
        df = {"df": degrees_of_freedom(rng)} if family == "student_t" else {}
        components.append(component | df | {"weight": rounded(share / sum(shares), 6)})
    return {"family": "mixture", "components": components}


def truncated_mixture(rng: Random, scale: float) -> Json:
    """The bounds condition the whole mixture, and so shift its weights."""
    components = [plain(rng, scale * spread, SYMMETRIC) | {"weight": 0.5} for spread in (1, 5)]
    center = components[0].get("location", components[0].get("mean", 0))
    return {"family": "mixture", "components": components, rng.choice(["lower", "upper"]): center}


def on_hazard_ratio(rng: Random) -> Json:
    """A prior with positive support, for a hazard ratio. The caller says for which contrast."""
    shape, low = rng.choice([log_uniform(rng, 0.3, 1), log_uniform(rng, 1, 100)]), rounded(rng.uniform(0.1, 1.2))
    gamma = {"family": "gamma", "shape": shape, "rate": rounded(shape * rng.uniform(0.5, 2))}
    lognormal = {"family": "lognormal", "meanlog": rounded(rng.gauss(0, 0.4)), "sdlog": log_uniform(rng, 0.05, 1)}
    bell = {"family": "student_t", "df": degrees_of_freedom(rng), "location": 1, "scale": log_uniform(rng, 0.1, 1)}
    positive = {key: value for key, value in plain(rng, 1, POSITIVE).items() if key != "direction"}
    choices: list[Json] = [
        gamma,
        lognormal,
        positive,
        gamma | {"lower": low},
        lognormal | {"upper": rounded(1 + low)},
        bell | {"lower": rng.choice([0, low])},
        {"family": "normal", "mean": 1.2, "sd": log_uniform(rng, 0.1, 1), "lower": rng.choice([0, low])},
        {"family": "uniform", "lower": rng.choice([0, low]), "upper": rounded(low + log_uniform(rng, 0.1, 5))},
        {"family": "mixture", "components": [gamma | {"weight": 0.7}, lognormal | {"weight": 0.3}]},
    ]
    return rng.choice(choices)


def joint(rng: Random, scales: list[float]) -> Json:
    """A joint normal or t. Whole numbers times powers of two make the singular matrices exactly singular."""
    size = len(scales)
    rank = rng.choice([size, size + 1, size + 2, rng.randint(1, size)])
    roots = [[rng.choice([-3, -2, -1, 1, 2, 3]) * 2.0 ** round(math.log2(s / 4)) for _ in range(rank)] for s in scales]
    matrix = [[sum(a * b for a, b in zip(left, right, strict=True)) for right in roots] for left in roots]
    center = [rounded(rng.choice([0, rng.gauss(0, scale)])) for scale in scales]
    if rng.random() < 0.5:
        df = degrees_of_freedom(rng)
        return {"family": "multivariate_student_t", "df": df, "location": center, "scale_matrix": matrix}
    if rng.random() < 0.5:
        return {"family": "multivariate_normal", "mean": center, "covariance": matrix}
    rho = rng.choice([1, rounded(rng.uniform(-1 / size, 1))])
    correlation = [[1 if i == j else rho for j in range(size)] for i in range(size)]
    sds = [rounded(scale) for scale in scales]
    return {"family": "multivariate_normal", "mean": center, "sd": sds, "correlation": correlation}
