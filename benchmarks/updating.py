"""An update beside a two-term contrast, over HTTP, and on large input."""

import numpy as np

from benchmarks.measuring import median_round_trip, ms, print_table
from benchmarks.requests import heavy_tailed
from tests.support import running_service


def _normal(mean, sd, **more):
    return {"family": "normal", "mean": mean, "sd": sd, **more}


ROBUST = {"family": "mixture", "components": [_normal(0.25, 0.1, weight=0.8), _normal(0, 1, weight=0.2)]}
T = {"family": "student_t", "df": 3, "location": 0, "scale": 0.2}


def _term(marker, prior):
    return {"marker": marker, "unit": "mg/dL", "prior": prior}


def from_estimate(prior, count=1):
    contrasts = [{"by": 1 + place / count} for place in range(count)]
    return {"terms": [_term("a", prior)], "contrasts": contrasts, "fitted": {"estimate": [0.4], "se": [0.15]}}


def from_two_estimates(first, second, count=1):
    moves = ((place, marker) for place in range(count) for marker in "ab")
    return {
        "terms": [_term("a", first), _term("b", second)],
        "contrasts": [{"label": place, "marker": m, "by": 1 + (m == "a") * place / count} for place, m in moves],
        "fitted": {"estimate": [0.4, -0.1], "covariance": [[0.0225, -0.01], [-0.01, 0.04]]},
    }


def from_draws(draws, count=1):
    fitted = {"draws": {"a": np.random.default_rng(1).normal(0.4, 0.15, draws).tolist()}}
    return from_estimate(_normal(0, 2), count) | {"fitted": fitted, "alternatives": [{"priors": [ROBUST]}]}


def requests():
    yield "A normal prior", from_estimate(_normal(0, 1))
    yield "A robust mixture", from_estimate(ROBUST)
    yield "A t prior", from_estimate(T)
    yield "Mixtures on two coefficients", from_two_estimates(ROBUST, ROBUST)
    yield "A t and a normal on two coefficients", from_two_estimates(T, _normal(0, 1))
    yield "t priors on two coefficients", from_two_estimates(T, T)
    yield "4,000 draws, to a robust mixture", from_draws(4000)
    yield "A tipping point, from an estimate", from_estimate(ROBUST) | {"tipping": {"vary": "robust_weight"}}
    yield "A tipping point, from 4,000 draws", from_draws(4000) | {"tipping": {"specification": "alternative 1"}}
    yield "10,000 contrasts, a robust mixture", from_estimate(ROBUST, 10_000)
    yield "10,000 contrasts, a t prior", from_estimate(T, 10_000)
    yield "10,000 contrasts, a t and a normal", from_two_estimates(T, _normal(0, 1), 10_000)
    yield "10,000 contrasts, 4,000 draws", from_draws(4000, 10_000)
    yield "100,000 draws", from_draws(100_000)


def report():
    with running_service() as service:

        def row(name, request):
            contrast = median_round_trip(service.url, "hazard-ratios", heavy_tailed(2, 1), 0.3)
            update = median_round_trip(service.url, "update", request, 0.5)
            return name, ms(update), f"{update / contrast:,.1f}×"

        print_table(["Update", "Time", "Over a two-term t contrast"], (row(*each) for each in requests()))
