"""Valid requests, damaged at random: each gets an answer or a refusal, and never a failure or an unexplained null.

For a long run: python -m tests.test_mutations COUNT SEED
"""

import copy
import json
import random
import sys
import time
from collections import Counter
from itertools import pairwise

import pytest

from jmprior.core.distributions.families import FAMILIES
from jmprior.core.terms.term import FEATURES, SCALES
from jmprior.operations.examples import EXAMPLES
from jmprior.operations.registry import execute
from jmprior.operations.replies import OVER_BUDGET
from jmprior.schemas.export import TARGET_NAMES
from jmprior.schemas.transforms import KINDS
from tests.support import fixed, normal, standardize

NUMBERS = [0, 1, -1, 2, 0.5, -0.3, 3, 10, 0.999999, 1e-9, 1e9, -1e9, 1e-100, 1e100, -1e100, 1e-320, 1e308, 700, 10**400]
JUNK = [None, {}, [], "", "NA", "Inf", "-Inf", True, float("nan"), float("inf"), [[]], [1, 2], "\x00$<b>\n", {"by": 1}]
UNITS = ["mg/dL", "g/L", "mmol/L", "sd", "modeled", "%", "10^9/L", "9^9^9", "year"]
ALWAYS_PRESENT = ("lower", "median", "upper", "mean", "log_lower", "log_median", "log_upper", "log_mean", "log_sd")

_T = {"family": "student_t", "df": 3, "location": 0.1, "scale": 0.2}
_QUADRATIC = [{"marker": "bilirubin", "unit": "mg/dL", "transform": steps} for steps in ([], [{"kind": "square"}])]
_SEVERAL = {
    "terms": [
        {**_QUADRATIC[0], "prior": _T, "range": {"lower": 0.3, "upper": 30}},
        {**_QUADRATIC[1], "prior": {"family": "half_normal", "scale": 0.01}},
        {"marker": "age", "feature": "covariate", "times": "bilirubin", "prior": normal(0, 0.01)},
    ]
}
_MOVES = [
    {"label": "A", "marker": "bilirubin", "from": 1, "by": 2},
    {"label": "A", "marker": "age", "from": 5, "by": 1},
]
_JOINT = {"family": "multivariate_normal", "mean": [0, 1], "sd": [1, 2], "correlation": [[1, 0.5], [0.5, 1]]}
_BELIEFS = [{"label": label, "lower": 1, "upper": 3, "level": 0.9} for label in "AB"]
_CENTERED = [{**each, "transform": [standardize(2, 3), *each["transform"]]} for each in _QUADRATIC]
_TWO_MOVES = [{"label": "A", "from": 1, "by": 1}, {"label": "B", "from": 4, "by": 4}]
STARTS = [
    *EXAMPLES.items(),
    ("hazard-ratios", {**_SEVERAL, "contrasts": _MOVES, "thresholds": [2]}),
    ("densities", {**_SEVERAL, "contrasts": _MOVES, "points": 20}),
    (
        "curves",
        {**_SEVERAL, "marker": "bilirubin", "reference": 1, "points": 3, "holding": [{"marker": "age", "at": 5}]},
    ),
    ("rescale", {"terms": _QUADRATIC, "joint_prior": _JOINT, "to": _CENTERED, "contrasts": _TWO_MOVES}),
    ("elicit", {"terms": _QUADRATIC, "contrasts": _TWO_MOVES, "beliefs": _BELIEFS}),
    (
        "elicit",
        {"terms": _QUADRATIC[:1], "studies": [{"estimate": 1, "se": 0.2, "discount": 0.5, "robust_weight": 0.2}]},
    ),
    (
        "compare",
        {
            **_SEVERAL,
            "contrasts": _MOVES,
            "alternatives": [{"terms": [*_CENTERED, _SEVERAL["terms"][2]], "joint_prior": _JOINT}],
        },
    ),
    ("export", {**_SEVERAL, "target": "jags"}),
]
# How many times an operation's request is damaged, where its answers are slow.
DAMAGED = {"figures": 25, "report": 25, "arms": 60}


def number(dice):
    return dice.choice(NUMBERS[:8] if dice.random() < 0.75 else NUMBERS)


def prior(dice):
    family = dice.choice(list(FAMILIES))
    if family == "mixture":
        return {
            "family": family,
            "components": [{**dice.choice([prior(dice), fixed(0), normal()]), "weight": 0.5} for _ in range(2)],
        }
    stated = {"family": family} | {
        name: abs(number(dice)) or 1 for name, *_ in FAMILIES[family].parameters if dice.random() < 0.95
    }
    extra = dice.choice(
        [*[{}] * 5, {"lower": number(dice)}, {"upper": number(dice)}, {"hazard_ratio_for": {"by": number(dice)}}]
    )
    return stated | extra


def step(dice):
    kind = dice.choice(list(KINDS))
    return {"kind": kind} | {name: number(dice) for name in KINDS[kind].model_fields if name != "kind"}


def additions(dice):
    """Fields that could be added to an object, by a key that such an object has."""
    return {
        "marker": {
            "prior": prior(dice),
            "transform": [step(dice) for _ in range(dice.randint(1, 3))],
            "feature": dice.choice(list(FEATURES)),
            "modeled_as": dice.choice(list(SCALES)),
            "range": {"lower": number(dice), "upper": dice.choice([number(dice), "Inf", 50])},
            "unit": dice.choice(UNITS),
            "time_unit": dice.choice(["day", "year"]),
            "times": dice.choice(["bilirubin", "glucose"]),
        }
        | {name: number(dice) for name in ("lag", "window", "modeled_shift", "reference_sd")},
        "by": {"from": number(dice), "unit": dice.choice(UNITS), "label": "A", "feature": "value"},
        "ratio": {"from": number(dice), "label": "A"},
        "target": {"target": dice.choice(TARGET_NAMES)},
        "at": {"at": None, "range": {"lower": number(dice), "upper": 9}},
        "populations": {
            "values": [{"subject": place % 9, "time": place, "value": number(dice)} for place in range(30)]
        },
    }


def containers(value):
    if isinstance(value, dict | list) and value:
        yield value
        for item in value.values() if isinstance(value, dict) else value:
            yield from containers(item)


def damaged(body, dice):
    body = json.loads(json.dumps(body))
    for _ in range(dice.randint(1, 4)):
        container, roll = dice.choice(list(containers(body))), dice.random()
        key = dice.choice(list(container) if isinstance(container, dict) else range(len(container)))
        offered = [
            fields for known, fields in additions(dice).items() if isinstance(container, dict) and known in container
        ]
        if offered and roll < 0.8:
            container.update(dice.sample(sorted(offered[0].items()), 1))
        elif isinstance(container, list) and roll < 0.5:
            container.append(copy.deepcopy(container[key]))
        elif isinstance(container[key], int | float) and roll < 0.9:
            container[key] = number(dice)
        elif roll > 0.9:
            container[key] = copy.deepcopy(dice.choice(JUNK))
    return body


def fault(operation, body):
    """What is wrong with the reply, if anything, and its status."""
    reply = execute(operation, json.dumps(body).encode(), work=2e7)
    if reply.status != 200 or reply.media_type != "application/json":
        return reply.fault if reply.status not in (200, 422) else None, reply.status
    result = json.loads(reply.body)
    explained = {finding["code"] for finding in result["findings"]} & {"overflow", "moment_undefined"}
    for row in result.get("hazard_ratios", []) + result.get("curve", []):
        if any(row[key] is None for key in ALWAYS_PRESENT) and not explained:
            return "a null without a finding", 200
        if (
            row["error_estimate"] is None
            or not 0 <= (row["p_above_one"] if row["p_above_one"] is not None else -1) <= 1
        ):
            return "a null that may never be", 200
        ends = [row[key] for key in ("log_lower", "log_median", "log_upper") if row[key] is not None]
        if any(low > high + 2 * row["error_estimate"] + 1e-12 * abs(high) for low, high in pairwise(ends)):
            return "quantiles out of order", 200
    return None, 200


@pytest.mark.parametrize(("operation", "start"), STARTS)
def test_damaged_requests(operation, start):
    dice, statuses = random.Random(operation), set()
    for _ in range(DAMAGED.get(operation, 120)):
        body = damaged(start, dice)
        wrong, status = fault(operation, body)
        assert wrong is None, json.dumps(body)
        statuses.add(status)
    assert statuses == {200, 422}


@pytest.mark.parametrize(("operation", "start"), [each for each in STARTS if each[0] not in ("figures", "report")])
def test_a_small_budget_never_changes_an_answer(operation, start):
    """The server first tries a request under a small budget, and must learn whenever that was the obstacle."""
    body = json.dumps(start).encode()
    whole = execute(operation, body)
    for units in (0, *(round(1.7**power) for power in range(8, 24))):
        reply = execute(operation, body, units)
        assert reply.fault == OVER_BUDGET or reply == whole


if __name__ == "__main__":
    dice, tally = random.Random(int(sys.argv[2])), Counter()
    weights = [1 if operation in ("figures", "report") else 20 for operation, _ in STARTS]
    for operation, start in dice.choices(STARTS, weights, k=int(sys.argv[1])):
        body, began = damaged(start, dice), time.perf_counter()
        wrong, status = fault(operation, body)
        wrong = wrong or ("slow" if time.perf_counter() - began > 5 else None)
        if wrong and not tally[wrong]:
            print(operation, wrong, json.dumps(body), sep="\n", end="\n\n")
        tally[wrong or status] += 1
    print(dict(tally))
