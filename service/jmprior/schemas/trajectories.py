"""POST /v1/trajectories."""

from collections.abc import Sequence
from typing import Annotated, Literal

import numpy as np
from pydantic import BeforeValidator
from typing_extensions import TypedDict

from jmprior.analyses.trajectories import OverTime, StatedTrajectory, over_time
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts import trajectories as core
from jmprior.core.errors import Refusal, within
from jmprior.schemas import limits
from jmprior.schemas.answers import Explained, Summary
from jmprior.schemas.base import NonNegative, Number, Positive, Text, TimeUnit, about, at_or_count, require_rows_out
from jmprior.schemas.densities import Points, points_over
from jmprior.schemas.fitted import FittedRequest
from jmprior.schemas.hazard_ratios import Levels
from jmprior.schemas.wire import Wire

Times = Annotated[
    list[NonNegative] | None, about("Times.", "time_unit", min_length=1, max_length=limits.POINTS, fail_fast=True)
]


class SteinFojo(Wire):
    """baseline × (exp(−shrinkage_rate × t) + exp(growth_rate × t) − 1)."""

    baseline: Annotated[Positive, about("The size at time 0.", "unit")]
    shrinkage_rate: Annotated[Positive, about("The rate at which the treated part shrinks.", "per time_unit")]
    growth_rate: Annotated[Positive, about("The rate at which the rest grows.", "per time_unit")]


class Trajectory(Wire):
    """One subject's latent course of one marker: a polynomial, points joined by lines, or a Stein-Fojo curve."""

    subject: Annotated[
        Literal["A", "B"],
        BeforeValidator(lambda value: value.strip().upper() if isinstance(value, str) else value),
        about("Whose it is. The hazard ratio is B over A."),
    ]
    marker: Annotated[Text | None, about("Which marker. May be left out where the terms have one.")] = None
    unit: Annotated[
        Text | None, about('A marker unit, or "modeled". Required where modeled_as is not identity; else the term\'s.')
    ] = None
    coefficients: Annotated[
        list[Number] | None,
        about(
            "Intercept, slope, and so on up.",
            "unit per time_unit to each power",
            min_length=1,
            max_length=core.MAX_DEGREE + 1,
        ),
    ] = None
    times: Annotated[Times, about("The points' times, ascending.", "time_unit")] = None
    values: Annotated[
        list[Number] | None, about("The points' values.", "unit", max_length=limits.POINTS, fail_fast=True)
    ] = None
    stein_fojo: Annotated[SteinFojo | None, about("A tumor's size, shrinking and then growing.")] = None

    def build(self) -> core.Trajectory:
        message = "Give one of coefficients, times with values, and stein_fojo."
        has_points = self.times is not None or bool(self.values)
        if [bool(self.coefficients), has_points, bool(self.stein_fojo)].count(True) != 1:
            raise Refusal("invalid_request", message, "stein_fojo" if self.stein_fojo else "coefficients")
        if curve := self.stein_fojo:
            return core.SteinFojo(curve.baseline, curve.shrinkage_rate, curve.growth_rate)
        if self.coefficients:
            return core.Polynomial(np.array(self.coefficients))
        if self.times is None or self.values is None:
            raise Refusal("invalid_request", message, "times" if self.times is None else "values")
        if len(self.times) < 2 or (np.diff(self.times) <= 0).any():
            raise Refusal("invalid_request", "Give two or more times, in ascending order.", "times")
        if len(self.values) != len(self.times):
            raise Refusal("invalid_request", f"Give a value for each of the {len(self.times):,} times.", "values")
        return core.JoinedPoints(np.array(self.times), np.array(self.values))


class TrajectorySettings(Wire):
    """Two subjects' trajectories, and the times at which to compare them. Without at, 101 points cover follow_up."""

    trajectories: Annotated[
        list[Trajectory],
        about("Subject A's and subject B's, for each marker that differs.", min_length=2, max_length=2 * limits.TERMS),
    ]
    time_unit: Annotated[TimeUnit, about("The unit of every time here, and of the coefficients.")]
    at: Annotated[Times, about("The times at which to compare.", "time_unit")] = None
    follow_up: Annotated[Positive | None, about("The last time that points cover.", "time_unit")] = None
    points: Points = None

    def analyze(self, specification: Specification, coverages: list[float]) -> OverTime:
        at, model = at_or_count(self.at, self.points, 101), specification.model
        end = self.follow_up or min((each.times[-1] for each in self.trajectories if each.times), default=None)
        if (self.at and self.follow_up) or not (self.at or end):
            raise Refusal(
                "invalid_request", "Give either the times in at, or a follow_up for points to cover.", "follow_up"
            )
        times = np.linspace(0.0, end or 0.0, at) if isinstance(at, int) else np.array(at)
        if isinstance(at, int) and any(term.in_log_time for term in model.terms):
            times[0] = times[1] / 10  # The log of time 0 is undefined.
        rows = len(coverages) * len(model.hazards) + len(model.columns)
        require_rows_out(times.size * rows, "at" if self.at else "points", model.names)
        stated = []
        for place, each in enumerate(self.trajectories):
            with within(f"trajectories[{place}]"):
                stated.append(StatedTrajectory(each.subject, each.marker, each.unit, each.build()))
        with points_over("follow_up", at):
            return over_time(specification, stated, times, self.time_unit, coverages)


class TrajectoriesRequest(TrajectorySettings, FittedRequest):
    """Terms, and two subjects' latent trajectories. Without at, 101 points cover follow_up."""

    levels: Levels


class TimeRow(Summary):
    """One time, at one interval level."""

    time: Annotated[float, about("The time.", "time_unit")]


class FeatureRowOverTime(TypedDict):
    """What one term reads at one time."""

    time: Annotated[float, about("The time.", "time_unit")]
    term: Annotated[str, about("The term's name.")]
    a: Annotated[float | None, about("Subject A's feature; null for a random effect.", "the feature's, as modeled")]
    b: Annotated[float | None, about("Subject B's feature; null for a random effect.", "the feature's, as modeled")]
    difference: Annotated[float, about("B's term minus A's, which the coefficient multiplies.", "the term's")]


class TrajectoriesResponse(Explained):
    """Subject B's hazard over subject A's, as time goes on."""

    hazard_ratios: Annotated[Sequence[TimeRow], about("A row per time, cause and level, levels varying fastest.")]
    features: Annotated[Sequence[FeatureRowOverTime], about("A row per coefficient and time, times varying fastest.")]
