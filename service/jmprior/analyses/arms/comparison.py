"""The two arms compared: the conditional and the marginal hazard ratio, beside the log-rank test's sizes."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jmprior.analyses.arms.marginal import marginal
from jmprior.analyses.arms.rules import Marginal
from jmprior.analyses.arms.sizing import Sizes, Sizing, sizes_of, sizing_findings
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
from jmprior.core.trials.trial import Trial
from jmprior.core.units import DAYS_PER
from jmprior.core.wording import counted, number

# Beyond this error, a finding says that the usual accuracy was not reached.
_USUAL_ERROR = 1e-5

APPROXIMATION = (
    "Each marker follows a straight line with a normal intercept and slope, and markers are independent. A control "
    "subject on the mean trajectory has a constant hazard. Entry is uniform, and dropout is independent of the marker. "
    "Power is from the large-sample mean and variance of the unadjusted log-rank statistic, and does not assume "
    "proportional hazards. Assurance averages it over the priors, with the subjects and the control median held."
)


class ComparedArms(NamedTuple):
    """`contrasts` and `summaries` are the conditional hazard ratio at each time, as `OverTime` has them."""

    arms: Arms
    at: Array
    contrasts: Contrasts
    summaries: Summaries
    # Whether the conditional ratio is every subject's, and not only that of one on the mean trajectory.
    same_for_all: bool
    marginal: Marginal
    design: Sizes
    conversions: list[Converted]
    findings: list[Finding]

    @property
    def trial(self) -> Trial:
        return self.arms.trial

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
) -> ComparedArms:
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
    medians = np.array([specification.prior.typical(column) for column in range(len(model.columns))])
    population = marginal(arms, medians, times, undefined)
    design = sizes_of(specification, arms, medians, population, sizing)
    findings = [
        *common_findings(specification, contrasts),
        *null_figures(specification, contrasts.differences, summaries, lambda row: f"time {times[row]:g}", "at"),
        *trial.findings(),
        *_beyond_trial(trial, times),
        *_unread_shifts(arms, end),
        *_marginal_findings(population, times),
        *sizing_findings(design, population, chosen=sizing.direction is not None),
    ]
    conversions = [*dict.fromkeys(arms.conversions)]
    return ComparedArms(
        arms, times, contrasts, summaries, _same_for_all(arms), population, design, conversions, findings
    )


def _times(arms: Arms, at: Array | int) -> Array:
    # Neither the log of time nor the log of an area, say, is defined at the very start.
    undefined = [
        name
        for index, (name, term) in enumerate(zip(arms.model.names, arms.model.terms, strict=True))
        if term.in_log_time or not is_defined(term.link, arms.cohort.feature(index, np.zeros(1))[0][0])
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
        move = Move(*arms.cohort.mean_features(index, times, arms.shifts)[:3])
        moves.append(TermMove(index, rows, move, (), lambda _row, _end: "treatment"))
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


def _beyond_trial(trial: Trial, times: Array) -> Iterator[Finding]:
    if (late := trial.past_end(times)).any():
        message = (
            f"Nobody is followed beyond {number(trial.duration)} {trial.time_unit}s, so the trial will not show the "
            f"figures at {counted(int(late.sum()), 'time')}. Times are in the trial's time_unit."
        )
        yield Finding("extrapolation", "info", f"at[{late.argmax()}]", message)


def _unread_shifts(arms: Arms, end: float) -> Iterator[Finding]:
    times = np.linspace(0.0, end, 17)
    for marker, path in arms.paths.items():
        own = [index for index, term in enumerate(arms.model.terms) if term.marker == marker]
        if random := [index for index in own if arms.model.terms[index].feature.random]:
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
