"""The two arms compared: the conditional and the marginal hazard ratio, and the log-rank test."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from jmprior.analyses.arms.assurance import Test, assurance
from jmprior.analyses.arms.marginal import marginal
from jmprior.analyses.arms.rules import Marginal
from jmprior.analyses.arms.treatment import Arms
from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.checks.common import common_findings
from jmprior.core.checks.hazard_ratios import null_figures
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.differences import TermMove, Times, difference_matrix
from jmprior.core.contrasts.moves import Converted
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.summaries import Summaries, summarize
from jmprior.core.terms.domains import is_defined
from jmprior.core.terms.steps import Move
from jmprior.core.trials.survival import require_events
from jmprior.core.trials.trial import Trial
from jmprior.core.units import DAYS_PER
from jmprior.core.wording import counted, number

# What the test is to show of the treated arm's hazard.
Direction = Literal["lower", "higher"]

# The errors beyond which a finding says that the usual accuracy was not reached.
_USUAL_ERROR, _USUAL_ASSURANCE_ERROR = 1e-5, 0.01
_USUAL_DRIFT_ERROR = 0.01
# A power or an assurance that may be off by more than this is refused.
_WORST_POWER_ERROR = 0.02
_FEW_EVENTS, _FEW_SUBJECTS = 20, 40
# A smaller drift than this is rounding. It would take more than 1e16 subjects to detect.
_NO_DRIFT = 1e-8
# More than there are people.
_MOST_SUBJECTS = 1e10

APPROXIMATION = (
    "Each marker follows a straight line with a normal intercept and slope, and markers are independent. A control "
    "subject on the mean trajectory has a constant hazard. Entry is uniform, and dropout is independent of the marker. "
    "Power is from the large-sample mean and variance of the unadjusted log-rank statistic, and does not assume "
    "proportional hazards. Assurance averages it over the priors, with the subjects and the control median held."
)


class Sizing(NamedTuple):
    """The log-rank test that is planned."""

    events: Array
    level: float
    direction: Direction | None
    power: float | None


class Design(NamedTuple):
    """The arrays have an entry for each number of events, which is the number expected at the prior medians."""

    direction: Direction
    level: float
    events: Array
    subjects: Array
    power: Array
    assurance: Array
    assurance_error: Array
    # The power that was asked for, and the whole events and the even number of subjects that give it.
    power_wanted: float | None
    events_needed: int | None
    subjects_needed: int | None


class Comparison(NamedTuple):
    """`contrasts` and `summaries` are the conditional hazard ratio at each time, as `OverTime` has them."""

    trial: Trial
    at: Array
    contrasts: Contrasts
    summaries: Summaries
    # Whether the conditional ratio is every subject's, and not only that of one on the mean trajectory.
    same_for_all: bool
    marginal: Marginal
    design: Design
    conversions: list[Converted]
    findings: list[Finding]

    @property
    def question(self) -> str:
        return (
            f"Will a log-rank test, at the one-sided level {number(self.design.level)}, show that the treated arm's "
            f"hazard is {self.design.direction} than the control arm's? This sizes the comparison of two arms of equal "
            "size. It does not size a test of the marker's association with the event, which design does."
        )

    @property
    def interpretation(self) -> str:
        whose = (
            "It is the same for every subject."
            if self.same_for_all
            else "It differs among subjects here, and is given for one on the control arm's mean trajectory."
        )
        return (
            "The conditional hazard ratio compares one subject's hazard with and without treatment, under the priors. "
            f"{whose} The marginal hazard ratio compares those still at risk in the two arms, with the coefficients at "
            "their prior medians; it is the one that a trial observes. Both assume that a shift of the marker by "
            "treatment changes the hazard as a difference between subjects does. Neither is evidence from data."
        )


def compare_arms(
    specification: Specification, arms: Arms, at: Array | int, coverages: list[float], sizing: Sizing
) -> Comparison:
    """`at` holds the times, or says how many are to cover the trial."""
    work.spend(work.Cost.SEARCH)
    model, trial, times = arms.model, arms.trial, _times(arms, at)
    end = max(trial.duration, times.max())
    undefined = max(
        arms.cohort.require_defined(max(end, trial.median_time)),
        arms.cohort.require_defined(end, arms.shifts),
    )
    contrasts = _conditional(arms, times)
    summaries = summarize(specification.prior.project(contrasts.differences), coverages, specification.source)
    medians = np.array([specification.prior.median(column) for column in range(len(model.columns))])
    population = marginal(arms, medians, times, undefined)
    design = _design(specification, arms, medians, population, sizing)
    findings = [
        *common_findings(specification, contrasts),
        *null_figures(specification, contrasts.differences, summaries, lambda row: f"time {times[row]:g}", "at"),
        *trial.findings(),
        *_unread_shifts(arms, end),
        *_marginal_findings(population, times),
        *_design_findings(design, population, chosen=sizing.direction is not None),
    ]
    conversions = [*dict.fromkeys(arms.conversions)]
    return Comparison(
        trial, times, contrasts, summaries, _same_for_all(arms), population, design, conversions, findings
    )


def _times(arms: Arms, at: Array | int) -> Array:
    # Neither the log of time nor the log of an area, say, is defined at the very start.
    undefined = [
        name
        for index, (name, term) in enumerate(zip(arms.model.names, arms.model.terms, strict=True))
        if (term.over_time and term.over_time.name == "log")
        or not is_defined(term.link, arms.cohort.feature(index, np.zeros(1))[0][0])
    ]
    if isinstance(at, int):
        times = np.linspace(0.0, arms.trial.duration, at)
        times[0] = times[1] / 10 if undefined else 0.0
        return times
    if undefined and not at.all():
        message = f"{undefined[0]} is undefined at time 0. Choose a later time."
        raise Refusal("outside_domain", message, f"at[{at.argmin()}]")
    return at


def _conditional(arms: Arms, times: Array) -> Contrasts:
    """At each time, the move that treatment makes from the control arm's mean trajectory."""
    rows, moves = np.arange(times.size), []
    for index in range(len(arms.model.terms)):
        mean, added, _ = arms.cohort.feature(index, times, arms.shifts)
        moves.append(TermMove(index, rows, Move(mean, mean + added, added), (), lambda _row, _end: "treatment"))
    days = Times(times * DAYS_PER[arms.trial.time_unit], lambda _: "at")
    differences, modeled = difference_matrix(arms.model, moves, rows.size, lambda _: "treatment", days, drop_tiny=True)
    shifted = [move for move in modeled if arms.model.terms[move.term].marker in arms.shifts]
    return Contrasts([], differences, shifted, arms.model.causes, rows, rows)


def _same_for_all(arms: Arms) -> bool:
    """It is, unless treatment moves a column that is curved or is a product with something that varies."""
    for column, straight in enumerate(arms.straight):
        markers = [factor.marker for factor in arms.model.factors(column)]
        for place, marker in enumerate(markers):
            others = markers[:place] + markers[place + 1 :]
            if marker in arms.shifts and (not straight or any(map(arms.varies, others))):
                return False
    return True


def _design(specification: Specification, arms: Arms, medians: Array, population: Marginal, sizing: Sizing) -> Design:
    log_rank, (events, level, direction, wanted) = population.log_rank, sizing
    drift, per_subject = _clear_drift(population), float(log_rank.events_per_subject)
    if events.size or wanted:
        require_events(per_subject, 1e-12)
    direction = direction or ("higher" if drift > 0 else "lower")
    test = Test(events / per_subject, 1 if direction == "higher" else -1, level)
    events_needed = subjects_needed = None
    if wanted:
        needed = log_rank.subjects_needed(wanted, level) if drift else math.inf
        if drift * test.sign < 0 or needed > _MOST_SUBJECTS:
            reason = (
                f"the treated arm's hazard is on the whole {'lower' if drift < 0 else 'higher'}, not {direction}"
                if drift * test.sign < 0
                else "the arms do not differ in a way that the log-rank test can detect"
            )
            message = f"No number of events gives this power: with the coefficients at their prior medians, {reason}."
            raise Refusal("invalid_request", message, "power")
        events_needed = max(math.ceil(needed * per_subject), 1)
        subjects_needed = 2 * math.ceil(events_needed / per_subject / 2)
    power = log_rank.power(*test)
    sizes = np.append(test.subjects, subjects_needed or [])
    off = log_rank._replace(drift=log_rank.drift + population.drift_error)
    _require_accurate("power", np.abs(off.power(sizes, test.sign, level) - log_rank.power(sizes, test.sign, level)))
    averaged, errors = assurance(arms, specification.prior, medians, test, power)
    _require_accurate("assurance", errors)
    return Design(
        direction, level, events, test.subjects, power, averaged, errors, wanted, events_needed, subjects_needed
    )


def _require_accurate(figure: str, errors: Array) -> None:
    if not (errors <= _WORST_POWER_ERROR).all():
        message = (
            f"The {figure} could not be found to within {_WORST_POWER_ERROR:g}. Subjects' hazards differ too widely, "
            "or the arms differ in too few of them. Check the units of the priors and the populations. Without events "
            "and power, the survival curves and the hazard ratios are still given."
        )
        raise Refusal("accuracy_not_reached", message, "terms")


def _clear_drift(population: Marginal) -> float:
    """The drift, or 0 where it is so small that its sign is not known."""
    drift = float(population.log_rank.drift)
    return drift if abs(drift) > max(_NO_DRIFT, population.drift_error) else 0.0


def _unread_shifts(arms: Arms, end: float) -> Iterator[Finding]:
    times = np.linspace(0.0, end, 17)
    for marker, path in arms.paths.items():
        own = [index for index, term in enumerate(arms.model.terms) if term.marker == marker]
        if random := [index for index in own if arms.model.terms[index].feature.name.startswith("random_")]:
            message = (
                f"Treatment is a fixed effect of the mixed model, so it leaves {arms.model.names[random[0]]}, a random "
                "effect, as it is. If the hazard is to follow the shift, let the term read the value or the slope."
            )
            yield Finding("quantity_unread", "warning", path, message)
        elif not any(arms.cohort.feature(index, times, arms.shifts)[1].any() for index in own):
            message = f"This shift of {marker} changes no feature that a term reads, so it has no effect on the hazard."
            yield Finding("quantity_unread", "warning" if arms.shifts[marker].any() else "info", path, message)


def _marginal_findings(population: Marginal, times: Array) -> Iterator[Finding]:
    if (null := np.isnan(population.hazard_ratio)).any():
        message = (
            f"The marginal hazard ratio is null at {counted(int(null.sum()), 'time')}, the first being "
            f"{number(times[null][0])}. There it is set by subjects so rare and extreme that it has no reliable value."
        )
        yield Finding("undefined_figure", "warning", "at", message)
    if population.error > _USUAL_ERROR:
        message = (
            f"Survival and the marginal hazard ratio are good to about {population.error:.1g} here, not "
            f"{_USUAL_ERROR:g}. Steps, kinks, very strong associations and curved links of several markers cost digits."
        )
        yield Finding("limited_accuracy", "warning" if population.error > 1e-3 else "info", "terms", message)


def _design_findings(design: Design, population: Marginal, chosen: bool) -> Iterator[Finding]:
    if not design.events.size and design.events_needed is None:
        return
    drift = _clear_drift(population)
    if drift > 0 and not (chosen and design.direction == "higher"):
        tested = "The test is for a lower one." if chosen else "Power and assurance are those of showing that."
        message = (
            f"With the coefficients at their prior medians, the treated arm has the higher hazard. {tested} If a "
            "benefit was meant, check the signs of treatment and of the priors."
        )
        yield Finding("treatment_raises_hazard", "warning", "treatment", message)
    sizes = [(design.events, design.subjects, "events")]
    sizes += [(design.events_needed, design.subjects_needed, "power")] if design.events_needed else []  # type: ignore[list-item]
    for events, subjects, path in sizes:
        if np.any(events < _FEW_EVENTS) or np.any(subjects < _FEW_SUBJECTS):
            message = (
                f"With fewer than {_FEW_EVENTS} events or {_FEW_SUBJECTS} subjects, the large-sample power can be off "
                "by more than 0.02. Confirm such a design by simulation."
            )
            yield Finding("limited_accuracy", "warning", path, message)
    # Events go as 1 / drift². At a power of one half the statistic's mean is about 2, and its density 0.4.
    if (share := population.drift_error / (abs(drift) or math.inf)) > _USUAL_DRIFT_ERROR:
        message = (
            f"The events needed are good only to about {2 * share:.0%} here, and a power near one half to about "
            f"{0.8 * share:.1g}. Steps and very strong associations cost digits."
        )
        yield Finding("limited_accuracy", "warning", "terms", message)
    if (error := design.assurance_error.max(initial=0.0)) > _USUAL_ASSURANCE_ERROR:
        message = f"The assurance is good only to about {error:.1g} here. Each row has its assurance_error."
        yield Finding("limited_accuracy", "warning", "terms", message)
