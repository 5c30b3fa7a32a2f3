"""Requests of any size, with fresh seeded numbers."""

import math
from random import Random

import numpy as np

from jmprior.operations.examples import EXAMPLES
from tests.planned_trials import TRIAL, VALUE, asked, linked
from tests.support import normal

ROBUST = {"family": "mixture", "components": [normal(0.25, 0.1, weight=0.8), normal(0, 1, weight=0.2)]}


def normal_contrasts(count):
    dice = Random(count)
    term = {"marker": "glucose", "unit": "mg/dL", "prior": {"family": "normal", "mean": 0.004, "sd": 0.02}}
    return {"terms": [term], "contrasts": [{"by": round(dice.uniform(-50, 50), 4)} for _ in range(count)]}


def between_levels(count, spline):
    """The same contrasts on a natural spline of five columns, or on a linear term."""
    dice, request = Random(count), normal_contrasts(0)
    if spline:
        request["terms"][0]["basis"] = {"kind": "natural_spline", "knots": [90, 110, 140, 180], "boundary": [60, 300]}
    rows = [{"from": round(dice.uniform(50, 320), 2), "to": round(dice.uniform(50, 320), 2)} for _ in range(count)]
    return request | {"contrasts": rows}


def heavy_tailed(terms, count):
    """Student t terms, off center, and in other proportions in every contrast, so that no work is shared."""
    dice = Random(count)
    priors = [
        {"family": "student_t", "df": df, "location": dice.uniform(-0.1, 0.1), "scale": dice.uniform(0.1, 0.4)}
        for df in [3, 4, 1, 2.5, 7][:terms]
    ]
    return {
        "terms": [{"marker": f"m{place}", "unit": "mg/dL", "prior": prior} for place, prior in enumerate(priors)],
        "contrasts": [
            {"label": f"c{row}", "marker": f"m{place}", "by": dice.choice([-1, 1]) * dice.uniform(0.2, 2)}
            for row in range(count)
            for place in range(terms)
        ],
    }


def fitted_curve(draws):
    """A hazard ratio at 501 times, from three chains of a coefficient that is a spline of time."""
    values = np.random.default_rng(draws).normal(0.2, 0.3, (5, draws)).round(6)
    term = {"marker": "bilirubin", "unit": "mg/dL", "modeled_as": "log", "time_unit": "year"}
    spline = {"kind": "natural_spline", "knots": [3, 6, 9], "boundary": [0, 14.5]}
    columns = dict(zip("abcde", values.tolist(), strict=True))
    chain = (np.arange(draws) * 3 // draws).tolist()
    return {
        "terms": [term, term | {"over_time": spline}],
        "fitted": {"draws": columns | {"chain": chain}, "columns": list(columns)},
        "contrast": [{"ratio": 2}],
        "points": 501,
    }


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
    return from_estimate(normal(0, 2), count) | {"fitted": fitted, "alternatives": [{"priors": [ROBUST]}]}


def _example(operation, *without, **changes):
    return {key: value for key, value in EXAMPLES[operation].items() if key not in without} | changes


def _values(count):
    dice = Random(count)
    return [{"subject": place // 8, "time": place % 8, "value": dice.gauss(3, 1.5)} for place in range(count)]


def _beliefs(count):
    quantiles = [(place + 0.5) / count for place in range(count)]
    return [{"hazard_ratio": math.exp(math.log(p / (1 - p)) / 5), "p_below": p} for p in quantiles]


def _studies(count):
    dice = Random(count)
    return _example("synthesize", studies=[{"estimate": dice.gauss(0.3, 0.1), "se": 0.1} for _ in range(count)])


def _terms(count):
    return [{**EXAMPLES["hazard-ratios"]["terms"][0], "marker": f"m{place}"} for place in range(count)]


def _contrasts(count):
    return normal_contrasts(count)["contrasts"]


def _experts(count):
    ends = [(1 + place / count / 4, 3 + place / count) for place in range(count)]
    rows = [{"expert": f"e{low}", "lower": low, "upper": high, "level": 0.95} for low, high in ends]
    return _example("elicit", beliefs=rows)


def _rule(count):
    terms = [{"marker": "treated", "feature": "covariate", "reference_sd": 0.5, "prior": ROBUST}]
    events, effects = [50 + 5 * place for place in range(count)], [step / 10 for step in range(5)]
    return {"terms": terms, "events": events, "true_coefficients": effects, "success_probability": 0.975}


def _visits(count):
    return asked(linked(1.25, **VALUE), trial=TRIAL | {"visits": [6 * place / count for place in range(count)]})


def _arms(count):
    return _example("arms", at=[5 * (place + 1) / count for place in range(count)])


def _covered(count):
    terms = [term | {"prior": ROBUST} for term in _terms(count)]
    return {"terms": terms, "contrasts": [{"marker": "m0", "by": 1}], "target": "jmbayes2", "cover": True}


def _imported(count):
    markers = [f"m{place}" for place in range(count)]
    units = [{"marker": marker, "unit": "mg/dL"} for marker in markers]
    return _example("import", columns=[f"value(log({marker}))" for marker in markers], units=units)


def _batch(count):
    bodies = (normal_contrasts(0) | {"contrasts": [row]} for row in _contrasts(count))
    return {"requests": [{"operation": "hazard-ratios", "body": body} for body in bodies]}


def _drawn(figure, request):
    return lambda size: request(size) | {"figure": figure}


# The operation, what is counted, a usual size and a large one, and the request of a given size.
FROM_EVERY_CLIENT = [
    ("synthesize", "studies", 5, 2000, _studies),
    ("elicit", "experts", 3, 64, _experts),
    ("update", "contrasts, from an estimate", 1, 10_000, lambda n: from_estimate(ROBUST, n)),
    ("update", "draws", 4000, 100_000, from_draws),
    ("design", "sizes under a Bayesian rule", 5, 200, _rule),
    ("design", "visits in a trial", 7, 300, _visits),
    ("arms", "times", 5, 200, _arms),
    ("export", "covered mixtures", 1, 20, _covered),
    ("import", "columns", 2, 60, _imported),
    ("batch", "requests", 10, 1000, _batch),
    ("figures", "studies in a forest", 5, 200, _drawn("forest", _studies)),
    ("figures", "draws in a posterior density", 4000, 100_000, _drawn("posterior_density", from_draws)),
    ("figures", "sizes in a power curve", 5, 40, _drawn("power", _rule)),
    ("figures", "times in survival curves", 5, 200, _drawn("survival", _arms)),
    ("report", "contrasts, in Word", 1, 40, lambda n: normal_contrasts(n) | {"format": "docx"}),
]
SIZED = [
    ("hazard-ratios", "normal contrasts", 1, 100_000, normal_contrasts),
    ("hazard-ratios", "pairs of levels, linear", 1, 100_000, lambda n: between_levels(n, spline=False)),
    ("hazard-ratios", "pairs of levels, five-column spline", 1, 100_000, lambda n: between_levels(n, spline=True)),
    ("hazard-ratios", "two-term t contrasts", 1, 10_000, lambda n: heavy_tailed(2, n)),
    ("hazard-ratios", "five-term t contrasts", 1, 200, lambda n: heavy_tailed(5, n)),
    ("rescale", "contrasts", 1, 100_000, lambda n: _example("rescale", contrasts=_contrasts(n))),
    ("densities", "points", 200, 100_000, lambda n: _example("densities", "at", points=n)),
    ("densities", "points, two t terms", 200, 10_000, lambda n: heavy_tailed(2, 1) | {"points": n}),
    ("curves", "points", 101, 100_000, lambda n: _example("curves", "at", points=n)),
    ("curves", "draws, at 501 times", 3000, 120_000, fitted_curve),
    ("trajectories", "times", 101, 100_000, lambda n: _example("trajectories", "at", follow_up=10, points=n)),
    ("diagnostics", "values", 2000, 100_000, lambda n: _example("diagnostics", values=_values(n))),
    ("elicit", "beliefs", 2, 200, lambda n: _example("elicit", beliefs=_beliefs(n))),
    ("compare", "contrasts, three priors", 1, 30_000, lambda n: _example("compare", contrasts=_contrasts(n))),
    ("export", "terms", 2, 60, lambda n: _example("export", terms=_terms(n))),
    ("design", "numbers of events", 5, 10_000, lambda n: _example("design", events=list(range(1, n + 1)))),
    ("draws", "draws", 1000, 100_000, lambda n: _example("draws", n=n)),
    ("figures", "forest rows, SVG", 3, 60, lambda n: normal_contrasts(n) | {"figure": "forest"}),
    ("figures", "density panels, PNG", 1, 10, lambda n: normal_contrasts(n) | {"figure": "density", "format": "png"}),
    ("report", "contrasts", 1, 40, normal_contrasts),
    *FROM_EVERY_CLIENT,
]
