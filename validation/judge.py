"""Compares every figure of a table of hazard ratios with the oracle's."""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass

from validation.checks import Check, Distance, Near, compare, holds
from validation.locate import locate
from validation.oracle.contrasts import Summand, distribution_of, sample_of
from validation.oracle.fits import Sample
from validation.oracle.moments import moments_of
from validation.oracle.pieces import law_of
from validation.oracle.precision import EPS, CannotJudgeError, Exact, Json, mp
from validation.oracle.sums import Distribution, Estimate

TARGETS = {"one term": 1e-9, "two terms": 1e-7, "more terms": 1e-6}
EXACT_TARGET = 1e-9
# What `error_estimate` need not cover: the rounding of a term's difference and of the special functions.
ROUNDING = 64 * EPS
LOG_LARGEST = math.log(sys.float_info.max)
SMALLEST = 1e-300

Rows = list[tuple[str, float, Json]]


@dataclass(frozen=True)
class Route:
    """How the service answered a contrast, and so which target it is held to."""

    method: str
    size: str

    @classmethod
    def of(cls, summands: list[Summand], method: str = "numerical") -> "Route":
        uncertain = [summand.terms for summand in summands if summand.prior["family"] != "fixed"]
        if len(uncertain) < 2:
            return cls(method, "one term")
        return cls(method, "two terms" if sum(uncertain) == 2 else "more terms")

    @property
    def target(self) -> float:
        return EXACT_TARGET if self.method == "closed_form" else TARGETS[self.size]

    def check(self, kind: str, figure: str, error: Distance, note: str, allowed: float | None = None) -> Check:
        allowed = self.target if allowed is None else allowed
        return Check(kind, figure, error, allowed, note, f"{self.method}, {self.size}")


@dataclass(frozen=True)
class Claim:
    """A quantile in the answer. `yardstick` is the larger of its size and the interquartile range."""

    figure: str
    value: float
    tail: Exact
    upper: bool
    yardstick: float
    estimate: float


class Contrast:
    """One contrast, with its rows of the answer: each as its path, the level or threshold asked for, and the row."""

    def __init__(self, summands: list[Summand], rows: Rows, probabilities: Rows) -> None:
        self.summands, self.rows, self.probabilities = summands, rows, probabilities
        self.first, self.source = rows[0][0], summands[0].source if summands else "prior"
        self.route = Route.of(summands, rows[0][2]["method"])
        self.spread = spread_of([row for _, _, row in rows])

    def claims(self) -> Iterator[Claim]:
        seen = set()
        for path, level, row in self.rows:
            outer = (1 - mp.mpf(level)) / 2
            for name, tail in (("log_lower", outer), ("log_median", mp.mpf(0.5)), ("log_upper", outer)):
                if (value := row[name]) is not None and (name, tail, value) not in seen:
                    seen.add((name, tail, value))
                    yardstick = max(abs(value), self.spread, SMALLEST)
                    yield Claim(f"{path}.{name}", value, tail, name == "log_upper", yardstick, row["error_estimate"])


def spread_of(rows: list[Json]) -> float:
    """The narrowest of a contrast's intervals. It is judged too, so a wrong yardstick cannot hide.

    A spike can hold both its ends, and then a vanishing share of the widest interval stands in.
    """
    widths = [(row["log_upper"] or 0) - (row["log_lower"] or 0) for row in rows]
    return float(max(min(widths), 1e-20 * max(widths)))


def contrasts_in(answer: Json, table: str, wanted: list[list[Summand]], request: Json) -> list[Contrast]:
    """Deal out a table that has a row for each wanted sum and each of the request's levels."""

    def share(name: str, index: int, keys: list[float]) -> Rows:
        if keys and len(answer[name]) != len(wanted) * len(keys):
            raise ValueError(f"{name} has {len(answer[name])} rows, not {len(wanted) * len(keys)}")
        return [(f"{name}[{i}]", key, answer[name][i]) for i, key in enumerate(keys, index * len(keys))]

    levels, thresholds = request.get("levels", [0.95]), request.get("thresholds", [])
    return [
        Contrast(summands, share(table, index, levels), share("probabilities", index, thresholds))
        for index, summands in enumerate(wanted)
    ]


def judge_table(answer: Json, table: str, wanted: list[list[Summand]], request: Json) -> Iterator[Check]:
    """A check for every figure."""
    for contrast in contrasts_in(answer, table, wanted, request):
        yield from _consistency(contrast)
        if sample := sample_of(contrast.summands):
            yield from _of_draws(contrast, sample)
            continue
        laws = [law_of(summand.prior, summand.factor) for summand in contrast.summands]
        yield from _moments(contrast, laws)
        try:
            distribution = Distribution(laws)
            yield from [*_quantiles(contrast, distribution), *_probabilities(contrast, distribution)]
        except CannotJudgeError as reason:
            yield contrast.route.check("quantile", contrast.first, Distance(0, math.inf), str(reason))


def _of_draws(contrast: Contrast, sample: Sample) -> Iterator[Check]:
    """Every figure but `error_estimate`, which R judges."""
    row = contrast.rows[0][2]
    for claim in contrast.claims():
        want = sample.quantile(1 - claim.tail if claim.upper else claim.tail)
        yield from compare("quantile of draws", claim.value, Near(want, claim.yardstick), claim.figure)
    moments: Json = {"log_mean": Near(sample.mean, sample.sd), "log_sd": sample.sd, "method": "draws"}
    if (log := sample.log_mean_ratio) > math.log(SMALLEST):
        moments["mean"] = None if log > LOG_LARGEST else Near(math.exp(log), allowed=EXACT_TARGET * max(abs(log), 1))
    yield from compare("moment of draws", row, moments, contrast.first)
    yield from compare("share of draws", row, {"p_above_one": sample.tail([0], True)[0].value}, contrast.first)
    for path, threshold, row in contrast.probabilities:
        below, above = (sample.tail([mp.log(threshold)], upper)[0].value for upper in (False, True))
        yield from compare("share of draws", row, {"p_below": below, "p_above": above}, path)


def judge_quantile(kind: str, figure: str, got: float | None, summands: list[Summand], p: Exact) -> Check:
    """A quantile that stands alone, without a row's method and interval."""
    if got is None:
        return holds(kind, figure, False, "got null")
    if sample := sample_of(summands):
        return next(compare(kind, got, Near(sample.quantile(p), _interquartile(sample)), figure))
    distribution, target = distribution_of(summands), Route.of(summands).target

    def against(yardstick: float) -> Check:
        distance = locate(distribution, got, mp.mpf(p), False, target * yardstick / 2, ROUNDING * yardstick)
        return Check(kind, figure, _relative(distance, yardstick), target, f"got {got!r}, off by {distance.least:.3g}")

    # The quartiles are slow to find, and most figures pass against their own size.
    if got and (check := against(abs(got))).verdict == "pass":
        return check
    return against(max(abs(got), _interquartile(distribution), SMALLEST))


def _interquartile(distribution: Distribution | Sample) -> float:
    return distribution.quantile(0.75) - distribution.quantile(0.25)


def falls_in_a_gap(problem: Json, wanted: list[list[Summand]], levels: list[float]) -> bool:
    """Whether a refusal is the documented one: a quantile lies where the distribution has next to no mass."""
    if problem["code"] != "accuracy_not_reached" or any(map(sample_of, wanted)):
        return False
    probabilities = {0.5, *((1 + side * level) / 2 for level in levels for side in (-1, 1))}
    for distribution in map(distribution_of, wanted):
        for p in probabilities if len(distribution.branches) > 1 else ():
            before, after = (distribution.quantile(p + side * 1e-9 * min(p, 1 - p)) for side in (-1, 1))
            if after - before > 1e-6 * max(abs(before), _interquartile(distribution)):
                return True
    return False


def _relative(distance: Distance, yardstick: Exact) -> Distance:
    return Distance(float(distance.least / yardstick), float(distance.most / yardstick))


def _apart(got: Exact, want: Estimate, yardstick: Exact) -> Distance:
    distance = float(abs(got - want.value) / yardstick)
    return Distance(distance, distance).widened(float(want.error / yardstick))


def _quantiles(contrast: Contrast, distribution: Distribution) -> Iterator[Check]:
    route = contrast.route
    for claim in contrast.claims():
        rounding = ROUNDING * claim.yardstick
        reach = route.target * claim.yardstick / 2
        distance = locate(distribution, claim.value, claim.tail, claim.upper, reach, rounding / 16)
        note = f"got {claim.value!r}, off by {distance.least:.3g} to {distance.most:.3g}"
        yield route.check("quantile", claim.figure, _relative(distance, claim.yardstick), note)
        if route.method != "closed_form":
            share = _relative(distance, claim.estimate + rounding)
            yield route.check("error_estimate", claim.figure, share, f"{note}; estimate {claim.estimate:.3g}", 1)


def _probabilities(contrast: Contrast, distribution: Distribution) -> Iterator[Check]:
    asked = [(f"{contrast.first}.p_above_one", 1.0, True, contrast.rows[0][2]["p_above_one"])]
    for path, threshold, row in contrast.probabilities:
        asked += [(f"{path}.{name}", threshold, name == "p_above", row[name]) for name in ("p_below", "p_above")]
    route = contrast.route
    for figure, threshold, upper, got in asked:
        if got is None or not 0 <= got <= 1:
            yield holds("probability", figure, False, f"got {got}")
            continue
        x = mp.log(threshold)
        (want,) = distribution.tail([x], upper)
        # One term or a closed form must keep its digits in the far tail; a numerical sum is judged absolutely.
        yardstick = max(want.value, SMALLEST) if route.target == EXACT_TARGET else 1
        error = _apart(got, want, yardstick)
        if error.most > route.target / 1000 and (slack := ROUNDING * abs(x) + distribution.blur):
            # Where the distribution is steep, the rounding of log(threshold) alone moves the probability.
            before, after = distribution.tail([x - slack, x + slack], upper)
            moved = float(abs(after.value - before.value) / yardstick)
            error = Distance(max(error.least - moved, 0), max(error.most - moved, float(want.error / yardstick)))
        yield route.check("probability", figure, error, f"got {got!r}, not {mp.nstr(want.value, 17)}")


def _moments(contrast: Contrast, laws: list[list[tuple[Exact, Exact]]]) -> Iterator[Check]:
    moments, row = moments_of(laws), contrast.rows[0][2]
    sd = moments.variance
    if sd and sd.value:
        sd = Estimate(mp.sqrt(sd.value), sd.error / mp.sqrt(sd.value))
    ratio = moments.log_mean_ratio
    if contrast.source == "estimate" or (ratio and ratio.value > LOG_LARGEST):
        ratio = None
    for name, want in (("log_mean", moments.mean), ("log_sd", sd), ("mean", ratio)):
        figure, got = f"{contrast.first}.{name}", row[name]
        if want is None:
            yield holds("moment", figure, got is None, f"got {got!r}, not null")
            continue
        note = f"got {got!r}, not {mp.nstr(mp.exp(want.value) if name == 'mean' else want.value, 17)}"
        if name == "mean" and want.value < math.log(SMALLEST):
            yield holds("moment", figure, not got or 0 < got < 2 * SMALLEST, note)
        elif got is None or (name == "mean" and got <= 0):
            yield holds("moment", figure, False, note)
        else:
            floor = {"log_mean": max(contrast.spread, sd.value if sd else 0), "log_sd": 0, "mean": 1}[name]
            error = _apart(mp.log(got) if name == "mean" else got, want, max(abs(want.value), floor, SMALLEST))
            yield contrast.route.check("moment", figure, error, note)


def _consistency(contrast: Contrast) -> Iterator[Check]:
    """Each row restates the same moments, and its hazard ratios are the exponentials of its log-scale quantiles."""
    first = contrast.rows[0][2]
    for path, level, row in contrast.rows:
        wrong = [name for name in ("log_mean", "log_sd", "mean", "p_above_one") if row[name] != first[name]]
        wrong += [name for name in ("lower", "median", "upper") if not _is_exponential(row[name], row[f"log_{name}"])]
        wrong += [name for name, want in (("level", level), ("source", contrast.source)) if row[name] != want]
        if row["error_estimate"] < 0 or (row["method"] == "closed_form" and row["error_estimate"] != 0):
            wrong.append("error_estimate")
        yield holds("consistency", path, not wrong, f"{', '.join(wrong)} in {row}")
    for path, threshold, row in contrast.probabilities:
        yield holds("consistency", path, row["threshold"] == threshold, f"threshold in {row}")


def _is_exponential(ratio: float | None, log: float | None) -> bool:
    if log is None:
        return False
    if log > LOG_LARGEST:
        return ratio is None
    if ratio is None:
        return log < math.log(SMALLEST)
    return math.isclose(ratio, math.exp(log), rel_tol=1e-12, abs_tol=SMALLEST)
