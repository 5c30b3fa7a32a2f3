"""The fields of design that describe a trial, and the tables that compare its schedules of visits."""

from typing import Annotated

import numpy as np
from typing_extensions import TypedDict

from jmprior.analyses.design import trial as analysis
from jmprior.core.arrays import Array
from jmprior.core.errors import Refusal
from jmprior.core.terms.model import Model
from jmprior.core.wording import listed, suggestion
from jmprior.schemas import limits
from jmprior.schemas.answers import PROBABILITY
from jmprior.schemas.base import Label, Positive, Text, about
from jmprior.schemas.trial import Populations, Trial, Visits, build_populations
from jmprior.schemas.wire import Wire

OWN_SCHEDULE = "trial"
# Shares that were rounded to two digits may miss 1 by this much.
_ROUNDED_SHARES = 0.021


class Schedule(Wire):
    """Other visits for the same trial."""

    label: Annotated[Label | None, about("Its name in the answer. By default, its place in the list.")] = None
    visits: Annotated[Visits, about("When the markers are measured, counted from entry.", "the trial's time_unit")]


class CauseShare(Wire):
    """One of the competing causes."""

    cause: Annotated[Text, about("Its name.")]
    share: Annotated[Positive, about("Its share of the events that the trial sees.", "none", ge=1e-6, le=1)]


class PlannedTrial(Wire):
    """A trial and its subjects, from which the information in an event follows."""

    trial: Annotated[Trial | None, about("The trial, for the information in its joint model.")] = None
    populations: Annotated[
        Populations,
        about("With a trial: each marker's mixed model, and how each covariate varies.", default_factory=list),
    ]
    schedules: Annotated[
        list[Schedule],
        about("Visits to compare with the trial's own.", max_length=limits.ALTERNATIVES, default_factory=list),
    ]
    cause_shares: Annotated[
        list[CauseShare],
        about(
            "With a trial and competing causes: how its events divide.", max_length=limits.CAUSES, default_factory=list
        ),
    ]

    def planned(self, model: Model) -> analysis.Planned | None:
        if self.trial is None:
            return None
        trial = self.trial.build()
        schedules = [analysis.Schedule(OWN_SCHEDULE, trial.visits, "trial.visits")]
        for place, schedule in enumerate(self.schedules):
            label, path = schedule.label or f"schedule {place + 1}", f"schedules[{place}]"
            if label in (other.label for other in schedules):
                message = f"Another schedule is labeled {label!r}. The trial's own is {OWN_SCHEDULE!r}."
                raise Refusal("invalid_request", message, f"{path}.label")
            schedules.append(analysis.Schedule(label, np.sort(schedule.visits), f"{path}.visits"))
        return analysis.Planned(trial, build_populations(self.populations), self._shares(model), schedules)

    def _shares(self, model: Model) -> Array:
        if len(model.hazards) == 1 and not self.cause_shares:
            return np.ones(1)
        if not model.causes:
            raise Refusal("invalid_request", "The terms have no causes to share the events.", "cause_shares")
        causes, shares = {cause.casefold(): cause for cause in model.causes}, {}
        for place, row in enumerate(self.cause_shares):
            path = f"cause_shares[{place}].cause"
            if (cause := causes.get(row.cause.casefold())) is None:
                message = f"Unknown cause {row.cause!r}. {suggestion(row.cause, model.causes)}"
                raise Refusal("invalid_request", message, path)
            if cause in shares:
                raise Refusal("invalid_request", "This cause already has a share.", path)
            shares[cause] = row.share
        if lacking := [cause for cause in model.causes if cause not in shares]:
            message = (
                "With competing causes, median_time is the time to the first event of any cause. Say how the events "
                f"divide: cause_shares needs the cause and share of {listed(lacking)}."
            )
            raise Refusal("invalid_request", message, "cause_shares")
        if abs((total := sum(shares.values())) - 1) > _ROUNDED_SHARES:
            raise Refusal("invalid_request", f"The shares add up to {total:.4g}, and must add up to 1.", "cause_shares")
        return np.array([shares[cause] / total for cause in model.causes])


class ScheduleRow(TypedDict):
    """One schedule of visits. The trial's own comes first."""

    label: Annotated[str, about(f"The schedule's label. The trial's own is {OWN_SCHEDULE}.")]
    visits_per_subject: Annotated[float, about("How many visits a subject attends, on average.", "count")]
    standard_error_one_event: Annotated[
        float, about("With D events, the standard error is this over the root of D.", "the coefficient's")
    ]
    error_estimate: Annotated[float, about("The numerical error of that figure.", "the coefficient's")]
    relative_information: Annotated[float, about("The information in an event, over that of the trial's own.", "none")]
    events_needed: Annotated[float | None, about("The fewest whole events that give the power, if asked.", "events")]
    subjects_needed: Annotated[float | None, about("The subjects that give those events.", "subjects")]
    bayes_events_needed: Annotated[float | None, about("The same for the Bayesian rule, if asked.", "events")]
    bayes_subjects_needed: Annotated[float | None, about("The subjects that give those events.", "subjects")]


class ByScheduleRow(TypedDict):
    """One schedule of visits and one number of events. The figures are those of design."""

    label: Annotated[str, about("The schedule's label.")]
    events: Annotated[float, about("The number of events.", "events")]
    standard_error: Annotated[float, about("The estimate's standard error.", "the coefficient's")]
    assurance: Annotated[float, about("The chance of a significant result, over the design prior.", PROBABILITY)]
    power: Annotated[float | None, about("That chance at the stated effect; null without one.", PROBABILITY)]
    type_one_error: Annotated[float | None, about("The Bayesian rule's chance of success at 0.", PROBABILITY)]
    bayes_power: Annotated[float | None, about("That chance at the stated effect.", PROBABILITY)]
    bayes_assurance: Annotated[float | None, about("That chance, averaged over the design prior.", PROBABILITY)]
