"""figures of other operations' answers: what is printed or drawn, against that operation's own numbers.

Each operation has a validator of its own. Lines are read from the SVG's coordinates, and intervals from its text.
"""

import math
import re
from collections.abc import Callable, Iterator
from random import Random
from typing import Any

import numpy as np
from scipy import stats

from validation.checks import Check, Near, holds
from validation.drawn import panels
from validation.oracle.precision import Json
from validation.printed import NUMBER, span, texts
from validation.trial import Trial, Variant

_INTERVAL = rf"{NUMBER} \({NUMBER} to {NUMBER}\)"
_REFIT = "needs a refit"
_MARKER = {"marker": "bilirubin", "unit": "mg/dL"}
_POPULATION = {"mean": [1.5, 0.2], "covariance": [[1, 0.07], [0.07, 0.03]], "time_unit": "year"}
_TRIAL = {"time_unit": "year", "accrual": 2, "follow_up": 4, "median_time": 9}


def _trial(
    operation: str, body: Json, figure: str, read: Callable[[str], Any], view: Callable[[Json], Any], **more: Any
) -> Trial:
    def judge(answer: Json) -> Iterator[Check]:
        yield holds("printed", "question", "?" in " ".join(texts(answer["text"], "text")), "it asks none")

    def variants(answer: Json) -> Iterator[Variant]:
        yield Variant("the operation's own numbers", body, read(answer["text"]), view, operation)

    return Trial(body | {"figure": figure, **more}, judge, variants)


def _normal(rng: Random) -> Json:
    return {"family": "normal", "mean": rng.uniform(0.1, 0.5), "sd": rng.uniform(0.1, 0.3)}


def _robust(rng: Random) -> Json:
    vague = {"family": "normal", "mean": 0, "sd": 1, "weight": 0.2}
    return {"family": "mixture", "components": [_normal(rng) | {"weight": 0.8}, vague]}


def _intervals(svg: str) -> list[Any]:
    """Each printed median with its interval's ends, as all that would round to them; None for a refit."""
    found: list[Any] = []
    for text in texts(svg, "text"):
        if text.lower().endswith(_REFIT):
            found.append(None)
        elif match := re.fullmatch(rf"(?:.*: )?{_INTERVAL}", text):
            found.append([Near((low + high) / 2, slack=(high - low) / 2) for low, high in map(span, match.groups())])
    return found


def _ends(row: Json, prefix: str = "") -> list[float] | None:
    ends = [row[prefix + name] for name in ("median", "lower", "upper")]
    return None if None in ends else ends


def _drawn(values: list[float], allowed: float = 1e-6) -> list[Near]:
    return [Near(value, 1, allowed) for value in values]


def synthesis(rng: Random) -> Trial:
    by = rng.choice([-2, 0.5, 1])
    studies = [
        {"estimate": rng.gauss(0.3, 0.2), "se": rng.uniform(0.05, 0.3), "discount": rng.choice([1, 0.5])}
        for _ in range(rng.choice([1, 3, 8, 200]))
    ]
    heterogeneity = {"label": "main", "prior": {"family": "half_normal", "scale": 0.2}}
    contrasts = [{"by": 7}, {"by": by, "label": "main"}]
    body = {"terms": [_MARKER], "contrasts": contrasts, "studies": studies, "heterogeneity": heterogeneity}

    def view(answer: Json) -> list[Any]:
        new_study, mean, _ = answer["pooled"]
        rows = [
            own
            for row in answer["studies"]
            for own in (_ends(row | {"median": row["estimate"]}), _ends(row, "shrunk_"))
        ]
        ratios = np.exp(by * np.array([*rows, _ends(mean), _ends(new_study)])).tolist()
        return [[median, *sorted(ends)] for median, *ends in ratios]

    return _trial("synthesize", body | {"level": rng.choice([0.8, 0.95])}, "forest", _intervals, view)


def experts(rng: Random) -> Trial:
    figure, lowers = rng.choice(["forest", "density"]), [rng.uniform(0.5, 2) for _ in range(rng.randint(2, 5))]
    beliefs = [
        {"expert": f"E{place}", "lower": lower, "upper": lower * rng.uniform(1.3, 4), "level": 0.9}
        for place, lower in enumerate(lowers)
    ]
    body = {"terms": [_MARKER], "contrasts": [{"by": 2}], "beliefs": beliefs}
    own = slice(-1) if figure == "forest" else slice(1, None)
    return _trial("elicit", body, figure, lambda svg: _intervals(svg)[own], lambda a: list(map(_ends, a["experts"])))


def _update(rng: Random) -> Json:
    fitted = {"estimate": [rng.uniform(0, 0.6)], "se": [rng.uniform(0.1, 0.3)]}
    return {"terms": [_MARKER | {"prior": _robust(rng)}], "contrasts": [{"by": rng.choice([1, 2])}], "fitted": fitted}


def posteriors(rng: Random) -> Trial:
    far = {"family": "normal", "mean": 4, "sd": 0.1}
    body = _update(rng) | {"alternatives": [{"priors": [_normal(rng)]}, {"priors": [far]}], "levels": [0.9]}
    if rng.random() < 0.5:
        body["terms"] = [_MARKER | {"prior": {"family": "normal", "mean": 0, "sd": 2}}]
        body["fitted"] = {"draws": {"a": [rng.gauss(0.3, 0.15) for _ in range(2000)]}, "columns": ["a"]}
    forest = rng.random() < 0.5

    def read(svg: str) -> list[Any]:
        found = _intervals(svg)
        if forest:
            return [found[0], *found[2::2]]
        # A density's key ends with the prior, the data, and what needs a refit.
        drawn = [each for each in found if each]
        return [drawn[-1], *drawn[:-2], *[None] * found.count(None)]

    def view(answer: Json) -> list[Any]:
        data = answer["conflict"][0]
        ends = stats.norm.ppf([0.5, 0.05, 0.95], data["log_estimate"], data["standard_error"])
        return [np.exp(ends).tolist(), *map(_ends, answer["hazard_ratios"])]

    return _trial("update", body, "posterior_forest" if forest else "posterior_density", read, view)


def tipping(rng: Random) -> Trial:
    body, values = _update(rng) | {"tipping": {"points": 11, "probability": 0.95}}, [n / 10 for n in range(11)]

    def read(svg: str) -> Json:
        printed = re.findall(r"Changes at ([\d.]+)", " ".join(texts(svg, "text")))
        changes = [Near((low + high) / 2, slack=(high - low) / 2) for low, high in map(span, printed)]
        return {"curve": _drawn(panels(svg)[0].at(0, values)), "changes": changes}

    def view(answer: Json) -> Json:
        curve = [row["probability"] for row in answer["tipping_curve"] if row["value"] in values]
        return {"curve": curve, "changes": [row["value"] for row in answer["tipping_points"]]}

    return _trial("update", body, "tipping", read, view)


def _design(rng: Random) -> Json:
    return {
        "terms": [_MARKER | {"reference_sd": 1, "prior": rng.choice([_normal, _robust])(rng)}],
        "contrasts": [{"by": rng.choice([2, -2])}],
        "events": sorted(rng.sample(range(20, 300), 3)),
        "effect_coefficient": rng.uniform(0.15, 0.3),
        "success_probability": 0.975,
    }


def power(rng: Random) -> Trial:
    body = _design(rng) | {"marker_known_exactly": True, "power": 0.8}

    def read(svg: str) -> list[Any]:
        return [_drawn(panel.at(line, body["events"])) for panel in panels(svg) for line in (0, 1)]

    def view(answer: Json) -> list[Any]:
        return [
            [row[name] for row in answer["design"]] for name in ("power", "bayes_power", "assurance", "bayes_assurance")
        ]

    return _trial("design", body, "power", read, view)


def schedules(rng: Random) -> Trial:
    body = _design(rng) | {
        "trial": _TRIAL | {"visits": [0, 1, 2, 3]},
        "populations": [_POPULATION | {"residual_sd": rng.uniform(0.3, 1)}],
        "schedules": [{"visits": [0, 2]}],
    }

    def read(svg: str) -> list[Any]:
        return [_drawn(panel.at(0, body["events"]) + panel.at(1, body["events"])) for panel in panels(svg)]

    def view(answer: Json) -> list[Any]:
        names = "power", "assurance", "bayes_power", "bayes_assurance"
        return [[row[name] for row in answer["by_schedule"]] for name in names]

    return _trial("design", body, "power", read, view)


def success(rng: Random) -> Trial:
    ratios = [rng.uniform(0.3, 0.8), rng.uniform(0.9, 1.1), rng.uniform(1.5, 3)]
    body = _design(rng) | {"pilot": {"se": 0.1, "events": 120}, "true_hazard_ratios": ratios, "include_bias": True}
    by = body["contrasts"][0]["by"]

    def read(svg: str) -> list[Any]:
        return [_drawn([y for line in range(3) for y in panel.at(line, ratios)], 1e-5) for panel in panels(svg)]

    def view(answer: Json) -> list[Any]:
        columns = ("power", 1), ("bayes_power", 1), ("bias", by)
        return [[factor * row[name] for row in answer["by_effect"]] for name, factor in columns]

    return _trial("design", body, "success", read, view)


def _arms(rng: Random) -> Json:
    return {
        "terms": [_MARKER | {"prior": _normal(rng) | {"mean": rng.uniform(0.5, 1)}}],
        "populations": [_POPULATION],
        "trial": _TRIAL,
        "treatment": [{"coefficients": [rng.uniform(-0.3, 0), rng.uniform(-0.3, -0.15)]}],
        "at": [1, rng.uniform(2, 4), 5],
        "events": sorted(rng.sample(range(50, 500), 2)),
    }


def survival(rng: Random) -> Trial:
    body = _arms(rng)

    def read(svg: str) -> list[Any]:
        arms, ratios = panels(svg)
        lines = [panel.at(line, body["at"]) for panel in (arms, ratios) for line in (0, 1)]
        # More times may change the rule of integration, within the error that the answer states.
        return [_drawn(line, 2e-5) for line in (*lines, *map(ratios.band_at, body["at"]))]

    def view(answer: Json) -> list[Any]:
        marginal, conditional = answer["marginal"], answer["hazard_ratios"]
        return [
            *([row[name] for row in marginal] for name in ("survival_control", "survival_treated")),
            [row["log_median"] for row in conditional],
            [math.log(row["hazard_ratio"]) for row in marginal],
            *([row["log_lower"], row["log_upper"]] for row in conditional),
        ]

    return _trial("arms", body, "survival", read, view)


def log_rank(rng: Random) -> Trial:
    body = _arms(rng)

    def read(svg: str) -> list[Any]:
        (panel,) = panels(svg)
        return [_drawn(panel.at(line, body["events"])) for line in (0, 1)]

    return _trial(
        "arms", body, "power", read, lambda a: [[row[n] for row in a["design"]] for n in ("power", "assurance")]
    )


TRIALS = [synthesis, experts, posteriors, tipping, power, schedules, success, survival, log_rank]
