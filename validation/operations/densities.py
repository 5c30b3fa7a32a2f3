"""densities: difference quotients of the oracle's distribution function, and the change of variables."""

import math
from collections.abc import Callable, Iterator
from random import Random

from validation.checks import Check, Near, compare, holds
from validation.judge import ROUNDING, Route, falls_in_a_gap
from validation.oracle.contrasts import by_cause, causes_of, differences, distribution_of, sample_of, summands_of
from validation.oracle.fits import Sample, free
from validation.oracle.precision import EPS, Exact, Json, mp
from validation.oracle.sums import Distribution
from validation.restating import in_other_units, reordered, reversed_row
from validation.specifications import specification, without
from validation.trial import Trial, Variant

GRID = 12
SUM_TARGET = 1e-5


def trial(rng: Random) -> Trial:
    return trial_among(rng, lambda: specification(rng))


def trial_among(rng: Random, specify: Callable[[], Json]) -> Trial:
    """Of the first specification whose contrast has a density."""
    while True:
        request = without(specify(), "levels", "thresholds")
        request["contrasts"] = [row for row in request["contrasts"] if row["label"] == "A"]
        moved = by_cause(request, differences(request["terms"], request["contrasts"]))
        if not all(any(free(request.get("fitted", {}), own)) for own in moved):
            continue
        # One cause's rows are judged.
        cause, weights = rng.choice(list(zip(causes_of(request), moved, strict=True)))
        summands = summands_of(request, weights)
        distribution = sample_of(summands) or distribution_of(summands)
        quantiles = [distribution.quantile(p) for p in (0.02, 0.3, 0.7, 0.97)]
        spread = quantiles[2] - quantiles[1]
        # A hazard ratio next to 1, or beyond a double, cannot name a point of the distribution.
        if spread > 1e-5 and max(map(abs, quantiles)) < 300:
            break
    at = [math.exp(x + spread * rng.uniform(-0.1, 0.1)) for x in quantiles]
    request |= {"at": at} if rng.random() < 0.7 else {"points": GRID}
    allowed = 1e-9 if Route.of(summands).size == "one term" else SUM_TARGET

    def own(answer: Json) -> Json:
        return {"densities": [row for row in answer["densities"] if row["cause"] == cause]}

    return Trial(
        request,
        judge=lambda answer: _judge(request, own(answer), distribution, weights, spread, allowed),
        variants=lambda answer: _variants(rng, request, answer, spread) if "at" in request else (),
        excuses=lambda problem: falls_in_a_gap(problem, [summands], [0.999]),
    )


def _judge(
    request: Json,
    answer: Json,
    distribution: Distribution | Sample,
    weights: list[Exact],
    spread: float,
    allowed: float,
) -> Iterator[Check]:
    rows = answer["densities"]
    points = [mp.log(h) for h in request["at"]] if "at" in request else [mp.mpf(r["log_hazard_ratio"]) for r in rows]
    moving = [weight for weight in weights if weight]
    want = [_row(distribution, x, moving[0] if len(moving) == 1 else None, spread, allowed) for x in points]
    for row, wanted in zip(rows, want, strict=False):
        # At a pole, or beyond a double, a null is right.
        for name in [name for name, near in wanted.items() if near and row[name] is None and _has_no_double(near)]:
            del wanted[name]
    yield from compare("density", answer, {"densities": want})
    if "points" in request:
        slack = [ROUNDING * abs(x) + distribution.blur for x in points]
        (below,), (above,) = (distribution.tail([points[i] + s * slack[i]], s > 0) for i, s in ((0, -1), (-1, 1)))
        # A grid may stop where hazard ratios are about to leave the range of a double.
        # The quantiles of draws lie between two of them, so one more draw may be left out.
        most = 0.000501 + (1 / distribution.ordered.size if isinstance(distribution, Sample) else 0)
        reached = all(left.value < most or abs(x) > 699 for left, x in ((below, points[0]), (above, points[-1])))
        covers = len(rows) <= GRID and points == sorted(points) and reached
        yield holds("grid", "densities", covers, f"{len(rows)} points leave {below.value} below, {above.value} above")


def _has_no_double(near: Near) -> bool:
    return not 1e-300 < abs(near.value) < 1e300 or near.slack > near.value / 10


def _row(distribution: Distribution | Sample, x: Exact, weight: Exact | None, spread: float, allowed: float) -> Json:
    """Rounding can put x on either side of a jump, so anything between the figures beside x is right."""
    # Beside a bound at 0, x is only as fine as the last place of the spread, from which the bound is measured.
    reach = max(ROUNDING * abs(x), EPS * spread) + distribution.blur
    densities = [distribution.density(x + side * reach, spread) for side in (-1, 0, 1)]
    below = distribution.tail([x - reach, x + reach], False)

    def between(ends: list[Exact], doubt: Exact, floor: Exact) -> Near:
        return Near((max(ends) + min(ends)) / 2, floor, allowed, (max(ends) - min(ends)) / 2, doubt)

    def density(factor: Exact) -> Near:
        floor = 1e-9 / spread if allowed == SUM_TARGET else 0
        return between([d.value * factor for d in densities], max(d.error for d in densities) * factor, floor * factor)

    ratio = mp.exp(x)
    row = {"log_hazard_ratio": Near(x, spread), "hazard_ratio": Near(ratio)}
    row |= {"density_log_hazard_ratio": density(1), "density_hazard_ratio": density(1 / ratio)}
    row["cdf"] = between([p.value for p in below], below[1].error, allowed == SUM_TARGET)
    if weight is None:
        return row | dict.fromkeys(("coefficient", "density_coefficient", "jacobian"))
    row |= {"coefficient": Near(x / weight, spread / weight), "density_coefficient": density(abs(weight))}
    return row | {"jacobian": Near(1 / (ratio * abs(weight)))}


def _variants(rng: Random, request: Json, answer: Json, spread: float) -> Iterator[Variant]:
    def kept(mirrored: bool) -> Json:
        rows = [
            {
                "density_log_hazard_ratio": Near(row["density_log_hazard_ratio"], 1e-9 / spread, 2 * SUM_TARGET),
                "cdf": Near(1 - row["cdf"] if mirrored else row["cdf"], 1, 2e-6),
            }
            for row in answer["densities"]
        ]
        return {"densities": rows}

    rows = request["contrasts"]
    yield Variant("order", reordered(rng, request), kept(False))
    yield Variant(
        "units", request | {"contrasts": [in_other_units(rng, request["terms"], r) for r in rows]}, kept(False)
    )
    backward = {"contrasts": [*map(reversed_row, rows)], "at": [1 / ratio for ratio in request["at"]]}
    yield Variant("reversal", request | backward, kept(True))
