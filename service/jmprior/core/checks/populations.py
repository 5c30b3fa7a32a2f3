"""A marker's linear mixed model, and the share of subjects whose feature leaves a link's domain during follow-up."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.core.arrays import Array
from jmprior.core.contrasts.quantities import MODELED, terms_of_marker
from jmprior.core.contrasts.trajectories import Polynomial, feature_over_time
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.domains import Interval, domain, is_defined
from jmprior.core.terms.model import Model
from jmprior.core.terms.relations import feature_change, unit_change
from jmprior.core.terms.term import FEATURES, Term, in_days
from jmprior.core.units import DAYS_PER, Conversion


class Population(NamedTuple):
    """Intercept and slope are `mean` + `root` @ (standard normals), on the modeled scale.

    A `binary` covariate is instead 1 with the probability `mean[0]`, and otherwise 0.
    """

    mean: Array
    root: Array
    follow_up: float | None
    time_unit: str | None
    residual_sd: float | None = None
    # The marker's unit before modeled_as, where that may not be the terms'.
    unit: str | None = None
    binary: bool = False
    # It was stated without a slope, as only a covariate's may be.
    covariate: bool = False

    def per(self, time_unit: str) -> "Population":
        """The same population, with time in another unit."""
        ratio = DAYS_PER[time_unit] / DAYS_PER[self.time_unit or time_unit]
        factors, follow_up = np.array([1.0, ratio]), self.follow_up and self.follow_up / ratio
        return self._replace(
            mean=self.mean * factors, root=self.root * factors[:, None], follow_up=follow_up, time_unit=time_unit
        )

    def converted(self, conversion: Conversion) -> "Population":
        factor = conversion.factor
        if self.binary and conversion != Conversion(1.0):
            raise Refusal("invalid_request", "A 0/1 covariate has no unit to convert. Leave unit out.", "unit")
        return self._replace(
            mean=self.mean * factor + [conversion.offset, 0.0],
            root=self.root * factor,
            residual_sd=self.residual_sd and self.residual_sd * factor,
        )


def modeled_conversion(term: Term, unit: str | None) -> Conversion:
    """From the modeled scale of the marker in `unit` to the term's own. For a log, that only adds a constant."""
    if unit is None or unit.lower() == MODELED:
        return Conversion(1.0)
    own = term._replace(feature=FEATURES["value"])
    theirs = own._replace(unit=unit)
    if (conversion := unit_change(theirs, own)) == Conversion(1.0) or not term.onto_scale:
        return conversion
    # A shift is a number in the term's unit, and that of the other model is not known.
    if not term.shift and (change := feature_change(own, theirs)):
        return change
    message = (
        f"A mixed model of {term.response} in {unit} is another model than one in {term.unit}. Give the terms in the "
        "unit in which it was fitted."
    )
    raise Refusal("not_equivalent", message, "unit")


def on_one_scale(model: Model, marker: str | None) -> list[int]:
    """The marker's terms, which must be able to read the same longitudinal model."""
    indices = terms_of_marker(model, marker)
    if len({model.terms[index].modeled_scale for index in indices}) > 1:
        message = (
            f"The terms of {model.terms[indices[0]].marker} differ in scale or unit, so a fit's numbers could be in "
            "either. Describe them on the scale of the one longitudinal model."
        )
        raise Refusal("ambiguous_unit", message, "marker")
    return indices


def by_marker(model: Model, stated: Sequence[tuple[str | None, Population]]) -> dict[str, tuple[str, Population]]:
    """Where the request holds each marker's population, and that population in the unit of the marker's terms."""
    found = {}
    for place, (marker, population) in enumerate(stated):
        with within(path := f"populations[{place}]"):
            terms = [model.terms[index] for index in on_one_scale(model, marker)]
            if (name := terms[0].marker) in found:
                raise Refusal("invalid_request", "This marker already has a population. Send one.", "marker")
            if population.covariate and not all(term.covariate for term in terms):
                message = f"{name} is no covariate, so it needs the mean and covariance of an intercept and a slope."
                raise Refusal("invalid_request", message, "share" if population.binary else "mean")
            if population.binary and terms[0].onto_scale:
                raise Refusal("invalid_request", "A 0/1 covariate takes no modeled_as or modeled_shift.", "share")
            found[name] = path, population.converted(modeled_conversion(terms[0], population.unit))
    return found


def share_outside(term: Term, population: Population) -> float | None:
    """Exact, or None for an area whose domain does not end at zero, or a Stein-Fojo parameter that may leave its own.

    A feature of a straight line is monotone in time. So it stays inside an interval if it starts and ends there, which
    is a rectangle under a bivariate normal.
    """
    if population.follow_up is None and not term.covariate:
        raise Refusal("invalid_request", "Give follow_up: how long the subjects are followed.", "follow_up")
    if population.binary:
        levels = ((0.0, 1 - population.mean[0]), (1.0, population.mean[0]))
        return float(sum(share for level, share in levels if not is_defined(term.link, level)))
    follow_up, time_unit = population.follow_up or 0.0, population.time_unit or "day"
    intervals = domain(term.link)
    if intervals == [(-math.inf, math.inf)]:
        return 0.0
    if term.feature.kinetic:
        return 0.0 if term.level_steps and intervals == [(0.0, math.inf)] else None
    ends_at_zero = all(end == 0 or math.isinf(end) for interval in intervals for end in interval)
    if term.feature.name == "area":
        if term.lag and not is_defined(term.link, 0.0):
            return 1.0  # Until the lag has passed, everyone's area is zero.
        if term.lag and in_days(term.lag, term.time_unit) >= in_days(follow_up, time_unit):
            return 0.0
        if not ends_at_zero:
            return None
        term = term._replace(feature=FEATURES["average"])  # It has the area's sign after time 0.
    times = np.array([0.0, follow_up])
    if term.feature.name == "change" and ends_at_zero and not term.lag:
        times[0] = times[1]  # Zero for everyone at time 0 itself, and of one sign from then on.
    # Features are linear in the intercept and the slope, so each one's weight is its own line's feature.
    weights = np.array([feature_over_time(term, Polynomial(line), times, time_unit) for line in np.eye(2)]).T
    mean = np.zeros(2) if term.feature.random else weights @ population.mean
    root = weights @ population.root
    sd = np.hypot.reduce(root, axis=1)
    correlation = float(np.clip((root[0] / sd[0]) @ (root[1] / sd[1]), -1, 1)) if sd.all() else 0.0

    scores = [[_scores(term, interval, mean[end], sd[end]) for end in range(2)] for interval in intervals]
    outside = 1 - sum(_rectangle(first, last, correlation) for first, last in scores)
    if len(intervals) == 1:
        # The two ends' own tails bound the answer, and keep its size right when it is below rounding.
        each = [special.ndtr(lower) + special.ndtr(-upper) for lower, upper in scores[0]]
        outside = min(max(outside, *each), sum(each))
    return float(min(max(outside, 0.0), 1.0))


def _scores(term: Term, interval: Interval, mean: float, sd: float) -> Interval:
    if sd > 0:
        return (interval[0] - mean) / sd, (interval[1] - mean) / sd
    inside = interval[0] <= mean <= interval[1] and is_defined(term.link, mean)
    return (-math.inf, math.inf) if inside else (math.inf, math.inf)


def _rectangle(first: Interval, second: Interval, correlation: float) -> float:
    return sum(
        (-1) ** (i + j) * _bivariate_cdf(h, k, correlation) for i, h in enumerate(first) for j, k in enumerate(second)
    )


def _bivariate_cdf(h: float, k: float, correlation: float) -> float:
    """By Owen's T function (Owen, 1956)."""
    below_h, below_k = float(special.ndtr(h)), float(special.ndtr(k))
    if math.isinf(h) or math.isinf(k) or correlation > 1 - 1e-15:
        return min(below_h, below_k)
    if correlation < -1 + 1e-15:
        return max(below_h + below_k - 1, 0.0)
    h, k = h or 1e-150, k or 1e-150  # The formula divides by both, and is continuous in them.
    spread = math.sqrt((1 - correlation) * (1 + correlation))
    owens = special.owens_t(h, (k / h - correlation) / spread) + special.owens_t(k, (h / k - correlation) / spread)
    return (below_h + below_k) / 2 - float(owens) - (0.5 if (h < 0) != (k < 0) else 0.0)
