"""elicit with a panel: quantiles or chips made from each expert's known normal give those back, with their pool."""

import math
from random import Random

import numpy as np
from scipy import stats

from validation.checks import Near, compare
from validation.oracle.precision import Json
from validation.trial import Trial


def trial(rng: Random) -> Trial:
    by, count = rng.choice([-3, 1, 10]), rng.choice([2, 3, 7, 50])
    # Of the log hazard ratio.
    normals = {f"E{place}": stats.norm(rng.gauss(0.2, 0.3), rng.uniform(0.1, 0.5)) for place in range(count)}
    weights = {name: rng.uniform(0.1, 5) for name in normals}
    request: Json = {
        "terms": [{"marker": "m", "unit": "mg/dL"}],
        "contrasts": [{"by": by}],
        "experts": [{"name": name, "weight": weight} for name, weight in weights.items()],
    }
    table = rng.choice(["beliefs", "chips"])
    request[table] = [{"expert": name} | row for name, own in normals.items() for row in _rows(rng, table, own)]
    shares = {name: weight / sum(weights.values()) for name, weight in weights.items()}
    ends = {name: own.ppf([0.025, 0.5, 0.975]) for name, own in normals.items()}
    components = [
        {"weight": shares[name], "mean": Near(own.mean() / by, own.std() / by), "sd": own.std() / abs(by)}
        for name, own in normals.items()
    ]
    experts = [
        {"expert": name, "weight": shares[name], "p_above_one": own.sf(0)}
        | dict(zip(("lower", "median", "upper"), np.exp(ends[name]), strict=True))
        for name, own in normals.items()
    ]
    apart = sorted(
        (stats.norm.sf(abs(median - own[1]) / normals[name].std()), name, other, math.exp(median))
        for name, own in ends.items()
        for other, (_, median, _) in ends.items()
        if not own[0] <= median <= own[2]
    )
    disagreements = [dict(zip(("p_beyond", "expert", "other", "hazard_ratio"), row, strict=True)) for row in apart]
    want = {"terms": [{"prior": {"components": components}}], "experts": experts, "disagreements": disagreements}
    return Trial(request, lambda answer: compare("experts", answer, want))


def _rows(rng: Random, table: str, own: stats.rv_continuous) -> list[Json]:
    below = sorted(rng.sample(range(1, 20), rng.randint(2, 6)))
    edges = np.exp(own.ppf(np.array(below) / 20)).tolist()
    if table == "beliefs":
        return [{"hazard_ratio": edge, "p_below": chips / 20} for edge, chips in zip(edges, below, strict=True)]
    bins = zip([None, *edges], [*edges, None], np.diff([0, *below, 20]).tolist(), strict=True)
    return [{"lower": lower, "upper": upper, "count": count} for lower, upper, count in bins]
