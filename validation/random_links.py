"""Random terms, without priors, each with a contrast row that is valid for it."""

from random import Random

from validation.oracle.contrasts import DAYS, KINETIC, difference
from validation.oracle.precision import Json
from validation.random_priors import log_uniform, rounded


def link(rng: Random, marker: str) -> tuple[Json, Json]:
    """A term and a row that moves it. Markers' sizes span twelve orders of magnitude."""
    while True:
        size = log_uniform(rng, 1e-6, 1e6)
        term, row = rng.choice([_linear, _linear, _modeled, _transformed, _feature, _kinetic])(rng, size)
        term = {"marker": marker} | ({} if term.get("feature") == "covariate" else {"unit": "mg/dL"}) | term
        if difference(term, row):
            return term, {"marker": marker} | row


def _move(rng: Random, size: float) -> Json:
    """Between two positive levels that are far enough apart for their difference to keep its digits."""
    start = rounded(size * rng.uniform(0.5, 2))
    ratio = rounded(rng.uniform(1.3, 3) ** rng.choice([-1, 1]))
    moves = [{"to": rounded(start * ratio)}, {"by": rounded(start * (ratio - 1))}, {"ratio": ratio}]
    return {"from": start} | rng.choice(moves)


def _by(rng: Random, size: float) -> Json:
    return {"by": rng.choice([-size, size])}


def _linear(rng: Random, size: float) -> tuple[Json, Json]:
    standardize = {"kind": "standardize", "center": rounded(size * rng.uniform(0, 3)), "scale": rounded(size / 3)}
    term = rng.choice([{}, {}, {}, {"transform": [standardize]}])
    if rng.random() < 0.15:
        return term | {"reference_sd": size}, _by(rng, rng.choice([0.5, 1, 2])) | {"unit": "sd"}
    return term, rng.choice([_by, _by, _move])(rng, size)


def _modeled(rng: Random, size: float) -> tuple[Json, Json]:
    scale = rng.choice(["log", "log2", "log10", "sqrt", "logit"])
    term: Json = {"modeled_as": scale}
    if scale == "logit":
        return term | {"unit": "proportion"}, _move(rng, 0.15)
    choices: list[tuple[Json, Json]] = [
        (term, _move(rng, size)),
        (term | {"modeled_shift": size}, _move(rng, size)),
        (term | {"reference_sd": log_uniform(rng, 0.3, 2)}, _by(rng, 1) | {"unit": "sd"}),
    ]
    if scale != "sqrt":
        choices += [
            (term, {"ratio": rng.choice([0.5, 2, 10])}),
            (term | {"transform": [{"kind": "square"}]}, _move(rng, rng.choice([0.02, 30]))),
            (term | {"feature": "slope", "time_unit": "year"}, {"ratio": rng.choice([0.8, 1.5])}),
            (term | {"feature": "slope", "time_unit": "month"}, _by(rng, 0.3) | {"unit": "modeled"}),
        ]
    return rng.choice(choices)


def _transformed(rng: Random, size: float) -> tuple[Json, Json]:
    standardize: Json = {"kind": "standardize", "center": rounded(size / 8), "scale": rounded(2 * size)}
    steps: list[list[Json]] = [
        [{"kind": "square"}],
        [{"kind": "sqrt"}],
        [{"kind": "log"}],
        [{"kind": "log", "reference": size, "base": rng.choice([2, 10])}],
        [{"kind": "power", "exponent": rng.choice([-2, -0.5, 1.5, 3])}],
        [{"kind": "hinge", "knot": rounded(size * 0.4)}],
        *([standardize, {"kind": kind}] for kind in ("square", "exp", "expit", "abs")),
    ]
    return {"transform": rng.choice(steps)}, _move(rng, size)


def _kinetic(rng: Random, size: float) -> tuple[Json, Json]:
    feature = rng.choice(list(KINETIC))
    term: Json = {"feature": feature, "time_unit": rng.choice(list(DAYS))}
    if feature == "time_to_growth":
        return term, rng.choice([_by(rng, size), {"from": -size, "to": rounded(size * rng.uniform(0, 3))}])
    logged = term | {"transform": [{"kind": "log"}]}
    return rng.choice([(term, _move(rng, size)), (logged, _move(rng, size)), (logged, {"ratio": rng.choice([0.5, 2])})])


def _feature(rng: Random, size: float) -> tuple[Json, Json]:
    timed = {"time_unit": rng.choice(list(DAYS))}
    terms: list[Json] = [
        *(timed | {"feature": name} for name in ("slope", "acceleration", "area", "rate", "random_slope")),
        *(timed | {"feature": name, "window": 2} for name in ("area", "average", "change", "rate")),
        *({"feature": name} for name in ("random_intercept", "covariate")),
        timed | {"lag": 1.5},
    ]
    return rng.choice(terms), rng.choice([_by(rng, size), {"from": -size, "to": rounded(size * rng.uniform(0, 3))}])
