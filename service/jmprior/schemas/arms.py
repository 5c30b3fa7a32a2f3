"""POST /v1/arms."""

from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import BeforeValidator, Field
from typing_extensions import TypedDict

from jmprior.analyses.arms.comparison import ComparedArms, compare_arms
from jmprior.analyses.arms.sizing import Direction, Sizing
from jmprior.analyses.arms.treatment import Arms, StatedShift
from jmprior.core.arrays import Array
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.trajectories import MAX_DEGREE
from jmprior.core.terms.model import Model
from jmprior.schemas import limits
from jmprior.schemas.answers import PROBABILITY, RATIO, Explained
from jmprior.schemas.base import (
    NOT_BOOLEAN,
    NonNegative,
    Number,
    Probability,
    Text,
    TimeUnit,
    about,
    at_or_count,
    require_rows_out,
)
from jmprior.schemas.hazard_ratios import Levels
from jmprior.schemas.terms import TermsRequest
from jmprior.schemas.trajectories import TimeRow
from jmprior.schemas.trial import EventCounts, Populations, Power, Trial, build_populations, require_above_level
from jmprior.schemas.wire import Wire, fixed_name

_USUAL_POINTS = 25
_TIME = "the trial's time_unit"


class Shift(Wire):
    """What treatment adds to one marker's trajectory, or to one covariate."""

    marker: Annotated[Text | None, about("Which marker. May be left out where the terms have one.")] = None
    coefficients: Annotated[
        list[Number],
        about(
            "Intercept, slope, and so on up. A covariate takes one constant, such as 1 for the treated.",
            "the modeled scale's, per time_unit to each power",
            min_length=1,
            max_length=MAX_DEGREE + 1,
        ),
    ]
    unit: Annotated[
        Text | None, about('"modeled", or for a marker that is modeled as it is, a unit other than the terms\'.')
    ] = None
    time_unit: Annotated[TimeUnit | None, about("The coefficients' unit of time, if it is not the trial's.")] = None


class ArmsSettings(Wire):
    """A trial with a control arm and a treated arm of equal size, and the log-rank test between them."""

    trial: Annotated[Trial, about("The trial. Its median_time is the control arm's.")]
    populations: Annotated[
        Populations,
        about("The control arm's, for each marker and each covariate that is not the treatment.", default_factory=list),
    ]
    treatment: Annotated[
        list[Shift], about("What treatment adds, for each marker it changes.", min_length=1, max_length=limits.TERMS)
    ]
    at: Annotated[
        list[NonNegative] | None,
        about(
            "Times since entry. Without them, points cover the trial.",
            _TIME,
            min_length=1,
            max_length=limits.DRAWN_POINTS,
            fail_fast=True,
        ),
    ] = None
    points: Annotated[
        Annotated[int, Field(ge=2, le=limits.DRAWN_POINTS), NOT_BOOLEAN] | None,
        about(f"How many times cover the trial; {_USUAL_POINTS} if left out.", "count"),
    ] = None
    events: Annotated[
        EventCounts, about("Numbers of events in both arms together, as expected at the prior medians.", "events")
    ]
    one_sided_level: Annotated[Probability, about("The log-rank test's one-sided level.", PROBABILITY, lt=0.5)] = 0.025
    direction: Annotated[
        Annotated[Direction, BeforeValidator(fixed_name)] | None,
        about("What the test is to show of the treated arm's hazard. Defaults to what holds at the prior medians."),
    ] = None
    power: Power = None

    def analyze(self, specification: Specification, coverages: list[float]) -> ComparedArms:
        require_above_level(self.power, self.one_sided_level)
        at = self.times(coverages)
        return compare_arms(specification, self.arms(specification.model), at, coverages, self.sizing)

    @property
    def sizing(self) -> Sizing:
        return Sizing(np.array(self.events), self.one_sided_level, self.direction, self.power)

    def times(self, coverages: list[float]) -> Array | int:
        at = at_or_count(self.at, self.points, _USUAL_POINTS)
        require_rows_out((at if isinstance(at, int) else len(at)) * (len(coverages) + 1), "at")
        return at if isinstance(at, int) else np.array(at)

    def arms(self, model: Model) -> Arms:
        treatment = [
            StatedShift(row.marker, np.array(row.coefficients), row.unit, row.time_unit) for row in self.treatment
        ]
        return Arms(model, self.trial.build(), build_populations(self.populations), treatment)


class ArmsRequest(ArmsSettings, TermsRequest):
    """Terms with their priors, a trial, and what treatment does to the markers."""

    levels: Levels


class MarginalRow(TypedDict):
    """The whole population at one time, with the coefficients at their prior medians."""

    time: Annotated[float, about("The time since entry.", _TIME)]
    survival_control: Annotated[float, about("The share of the control arm without an event.", PROBABILITY)]
    survival_treated: Annotated[float, about("The share of the treated arm without an event.", PROBABILITY)]
    hazard_ratio: Annotated[
        float | None, about("Treated over control, among those still at risk; null if it cannot be found.", RATIO)
    ]


class ArmsDesignRow(TypedDict):
    """One number of events."""

    events: Annotated[float, about("The events expected in both arms together, at the prior medians.", "events")]
    subjects: Annotated[float, about("The subjects in both arms who give that many, not rounded.", "subjects")]
    power: Annotated[float, about("The log-rank test's power at the prior medians.", PROBABILITY)]
    assurance: Annotated[float, about("Its power with these subjects, averaged over the priors.", PROBABILITY)]
    assurance_error: Annotated[float, about("The numerical error of that average.", PROBABILITY)]


class ArmsResponse(Explained):
    """What the priors imply for the comparison of the two arms."""

    question: Annotated[str, about("The question that power, assurance and events_needed answer.")]
    direction: Annotated[Direction, about("What the test is to show of the treated arm's hazard.")]
    hazard_ratios: Annotated[
        Sequence[TimeRow],
        about("The conditional hazard ratio of a subject on the mean trajectory: a row per time and level."),
    ]
    marginal: Annotated[list[MarginalRow], about("A row per time.")]
    marginal_error: Annotated[float, about("The numerical error of those survivals and log hazard ratios.", "none")]
    baseline_hazard: Annotated[float, about("That of a control subject on the mean trajectory.", f"per {_TIME}")]
    design: Annotated[list[ArmsDesignRow], about("A row per number of events.")]
    events_needed: Annotated[float | None, about("The fewest whole events that give the power, if asked.", "events")]
    subjects_needed: Annotated[float | None, about("The subjects for those events, as an even number.", "subjects")]
    approximation: Annotated[str, about("The assumptions behind these figures.")]
