"""Compares every figure of an answer with the oracle's."""

import math
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal

from validation.locate import Distance, locate
from validation.oracle.contrasts import Summand, contrasts_of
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

Kind = Literal["quantile", "probability", "moment", "error_estimate", "consistency", "R quantile"]


@dataclass(frozen=True)
class Route:
    """How the service answered a contrast, and so which target it is held to."""

    method: str
    size: str

    @property
    def target(self) -> float:
        return EXACT_TARGET if self.method == "closed_form" else TARGETS[self.size]


@dataclass(frozen=True)
class Check:
    """One figure's error, as an interval that holds the oracle's doubt, against what is allowed."""

    route: Route
    kind: Kind
    figure: str
    error: Distance
    allowed: float
    note: str = ""

    @property
    def verdict(self) -> Literal["pass", "miss", "unjudged"]:
        if self.error.most <= self.allowed:
            return "pass"
        return "miss" if self.error.least > self.allowed else "unjudged"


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
    """One contrast of a request, with its rows in the answer. The request must ask for the level 0.5."""

    def __init__(self, index: int, summands: list[Summand], request: Json, answer: Json) -> None:
        self.summands = summands
        self.rows = _share(answer, "hazard_ratios", index, request["levels"])
        self.probabilities = _share(answer, "probabilities", index, request.get("thresholds", []))
        self.first, row = self.rows[0][0], self.rows[0][2]
        uncertain = [summand.terms for summand in summands if summand.prior["family"] != "fixed"]
        size = "one term" if len(uncertain) < 2 else "two terms" if sum(uncertain) == 2 else "more terms"
        self.route = Route(row["method"], size)
        # The service's own quartiles serve as the yardstick. They are judged too, so a wrong range cannot hide.
        # A spike can hold both of them, and then a vanishing share of the widest interval stands in.
        widths = {level: (row["log_upper"] or 0) - (row["log_lower"] or 0) for _, level, row in self.rows}
        self.spread = max(widths[0.5], 1e-20 * max(widths.values()))

    def claims(self) -> Iterator[Claim]:
        seen = set()
        for path, level, row in self.rows:
            outer = (1 - mp.mpf(level)) / 2
            for name, tail in (("log_lower", outer), ("log_median", mp.mpf(0.5)), ("log_upper", outer)):
                if (value := row[name]) is not None and (name, tail, value) not in seen:
                    seen.add((name, tail, value))
                    yardstick = max(abs(value), self.spread, SMALLEST)
                    yield Claim(f"{path}.{name}", value, tail, name == "log_upper", yardstick, row["error_estimate"])


def _share(answer: Json, table: str, index: int, keys: list[float]) -> list[tuple[str, float, Json]]:
    return [(f"{table}[{i}]", key, answer[table][i]) for i, key in enumerate(keys, index * len(keys))]


def contrasts_in(request: Json, answer: Json) -> list[Contrast]:
    return [Contrast(index, summands, request, answer) for index, summands in enumerate(contrasts_of(request))]


def judge(contrast: Contrast) -> tuple[str, list[Check]]:
    """The oracle's method, and a check for every figure."""
    laws = [law_of(summand.prior, summand.factor) for summand in contrast.summands]
    checks = [*_consistency(contrast), *_moments(contrast, laws)]
    try:
        distribution = Distribution(laws)
        checks += [*_quantiles(contrast, distribution), *_probabilities(contrast, distribution)]
    except CannotJudgeError as reason:
        unknown = Check(contrast.route, "quantile", contrast.first, Distance(0, math.inf), 0, str(reason))
        return "none", [*checks, unknown]
    return distribution.method, checks


def _holds(contrast: Contrast, kind: Kind, figure: str, holds: bool, note: str) -> Check:
    return Check(contrast.route, kind, figure, Distance(0, 0) if holds else Distance(math.inf, math.inf), 0, note)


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
        yield Check(route, "quantile", claim.figure, _relative(distance, claim.yardstick), route.target, note)
        if route.method != "closed_form":
            share = _relative(distance, claim.estimate + rounding)
            yield Check(route, "error_estimate", claim.figure, share, 1, f"{note}; estimate {claim.estimate:.3g}")


def _probabilities(contrast: Contrast, distribution: Distribution) -> Iterator[Check]:
    asked = [(f"{contrast.first}.p_above_one", 1.0, True, contrast.rows[0][2]["p_above_one"])]
    for path, threshold, row in contrast.probabilities:
        asked += [(f"{path}.{name}", threshold, name == "p_above", row[name]) for name in ("p_below", "p_above")]
    route = contrast.route
    for figure, threshold, upper, got in asked:
        if got is None or not 0 <= got <= 1:
            yield _holds(contrast, "probability", figure, False, f"got {got}")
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
        yield Check(route, "probability", figure, error, route.target, f"got {got!r}, not {mp.nstr(want.value, 17)}")


def _moments(contrast: Contrast, laws: list[list[tuple[Exact, Exact]]]) -> Iterator[Check]:
    moments, row = moments_of(laws), contrast.rows[0][2]
    sd = moments.variance
    if sd and sd.value:
        sd = Estimate(mp.sqrt(sd.value), sd.error / mp.sqrt(sd.value))
    ratio = moments.log_mean_ratio
    if ratio and ratio.value > LOG_LARGEST:
        ratio = None
    for name, want in (("log_mean", moments.mean), ("log_sd", sd), ("mean", ratio)):
        figure, got = f"{contrast.first}.{name}", row[name]
        if want is None:
            yield _holds(contrast, "moment", figure, got is None, f"got {got!r}, not null")
            continue
        note = f"got {got!r}, not {mp.nstr(mp.exp(want.value) if name == 'mean' else want.value, 17)}"
        if name == "mean" and want.value < math.log(SMALLEST):
            yield _holds(contrast, "moment", figure, not got or 0 < got < 2 * SMALLEST, note)
        elif got is None or (name == "mean" and got <= 0):
            yield _holds(contrast, "moment", figure, False, note)
        else:
            floor = {"log_mean": max(contrast.spread, sd.value if sd else 0), "log_sd": 0, "mean": 1}[name]
            error = _apart(mp.log(got) if name == "mean" else got, want, max(abs(want.value), floor, SMALLEST))
            yield Check(contrast.route, "moment", figure, error, contrast.route.target, note)


def _consistency(contrast: Contrast) -> Iterator[Check]:
    """Each row restates the same moments, and its hazard ratios are the exponentials of its log-scale quantiles."""
    first = contrast.rows[0][2]
    for path, level, row in contrast.rows:
        wrong = [name for name in ("log_mean", "log_sd", "mean", "p_above_one") if row[name] != first[name]]
        wrong += [name for name in ("lower", "median", "upper") if not _is_exponential(row[name], row[f"log_{name}"])]
        if row["level"] != level:
            wrong.append("level")
        if row["error_estimate"] < 0 or (row["method"] == "closed_form" and row["error_estimate"] != 0):
            wrong.append("error_estimate")
        yield _holds(contrast, "consistency", path, not wrong, f"{', '.join(wrong)} in {row}")


def _is_exponential(ratio: float | None, log: float | None) -> bool:
    if log is None:
        return False
    if log > LOG_LARGEST:
        return ratio is None
    if ratio is None:
        return log < math.log(SMALLEST)
    return math.isclose(ratio, math.exp(log), rel_tol=1e-12, abs_tol=SMALLEST)
