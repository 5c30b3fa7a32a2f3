"""What an event of a planned trial says about a coefficient, under each of some schedules of visits."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jmprior.analyses.design.claim import Claim
from jmprior.analyses.design.information import Information, Visits
from jmprior.analyses.design.joint.hazards import Hazards
from jmprior.analyses.design.joint.measurements import Measurements
from jmprior.analyses.design.joint.precision import precision
from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.checks.populations import Population, by_marker
from jmprior.core.coefficients.specification import Specification
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.terms.model import Model
from jmprior.core.trials.cohort import Cohort
from jmprior.core.trials.survival import require_events
from jmprior.core.trials.trial import Trial
from jmprior.core.wording import counted, number

APPROXIMATION = (
    "With D events, the coefficient's estimate is taken as normal with the variance that the joint likelihood's "
    "expected information gives, and tested without the prior. The mixed models, the baseline hazard and the other "
    "coefficients are all estimated. Each marker follows a straight line with a normal intercept and slope, markers "
    "and covariates are independent, and a subject on the mean trajectory has a constant hazard. Entry is uniform, "
    "dropout is independent of the marker, and no visit is missed. The claimed coefficient is at the stated effect, "
    "or else at its prior median, and the others are at their prior medians."
)
_FEWEST_EVENTS_PER_SUBJECT = 1e-9
_MOST_MARKERS, _MOST_COLUMNS = 8, 32

Stated = Sequence[tuple[str | None, Population]]


class Schedule(NamedTuple):
    label: str
    # Ascending, and where the request holds them.
    visits: Array
    path: str


class Planned(NamedTuple):
    """A trial's subjects and calendar. `shares` say how its events divide among the model's hazards."""

    trial: Trial
    populations: Stated
    shares: Array
    schedules: Sequence[Schedule]


def information_in(
    planned: Planned, specification: Specification, claim: Claim
) -> tuple[list[Information], list[Finding]]:
    """For each schedule."""
    # This always costs too much for the event loop. Saying so now sends it to a process before any work is wasted.
    work.expect(work.Cost.SOBOL)
    model = specification.model
    _require_small(model)
    coefficients = np.array([specification.prior.typical(column) for column in range(len(model.columns))])
    if claim.effect is not None:
        coefficients[claim.column] = claim.effect
    assumed, findings = _normal_covariates(model, planned.populations)
    hazards = Hazards.of(model, planned.trial, [*planned.populations, *assumed], coefficients, planned.shares)
    events_per_subject = float(hazards.events_per_subject @ hazards.has[:, claim.column])
    require_events(events_per_subject, _FEWEST_EVENTS_PER_SUBJECT)
    findings += [*planned.trial.findings(), *_unread_follow_ups(hazards.cohort)]
    measured = [(each, Measurements(hazards.cohort, each.visits, each.path)) for each in planned.schedules]
    found = []
    for schedule, measurements in work.each(measured):
        one_event, error = precision(hazards, measurements, claim.column)
        visits = Visits(schedule.label, float(hazards.at_risk(measurements.times).sum()))
        found.append(Information(1 / one_event / one_event, None, APPROXIMATION, 1 / events_per_subject, error, visits))
        findings += _schedule_findings(hazards.cohort, schedule, measurements)
    return found, findings


def _require_small(model: Model) -> None:
    markers = len({term.marker for term in model.terms if not term.covariate})
    if markers > _MOST_MARKERS or len(model.columns) > _MOST_COLUMNS:
        message = (
            f"With a trial, the limit is {_MOST_MARKERS} latent markers and {_MOST_COLUMNS} coefficients; this has "
            f"{markers} and {len(model.columns)}. Leave out the terms that matter least, or give pilot."
        )
        raise Refusal("limit_exceeded", message, "terms")


def _normal_covariates(model: Model, stated: Stated) -> tuple[Stated, list[Finding]]:
    """A covariate that is linear and in no product needs no mean, so its reference_sd can stand for its population."""
    known, assumed, findings = by_marker(model, stated), [], []
    partners = {model.columns[each.partner].owner for each in model.columns if each.partner is not None}
    for marker in dict.fromkeys(term.marker for term in model.terms if term.marker not in known):
        own = {index: term for index, term in enumerate(model.terms) if term.marker == marker}
        plain = all(term.covariate and term.linear and not term.times for term in own.values())
        sds = {term.reference_sd for term in own.values()} - {None}
        if plain and not partners & own.keys() and len(sds) == 1 and (sd := sds.pop()):
            assumed.append((marker, Population(np.zeros(2), np.diag([sd, 0.0]), None, None, covariate=True)))
            message = (
                f"{marker} has no population, so it is taken as normal with its reference_sd of {number(sd)}. If it is "
                "0 or 1, give the share of 1s in populations."
            )
            findings.append(Finding("undocumented_scale", "info", f"terms[{min(own)}]", message))
    return assumed, findings


def _unread_follow_ups(cohort: Cohort) -> Iterator[Finding]:
    for population, path in zip(cohort.populations, cohort.paths, strict=True):
        if population.follow_up:
            message = "This follow_up is not used: the trial says how long subjects are followed."
            yield Finding("quantity_unread", "info", f"{path}.follow_up", message)


def _schedule_findings(cohort: Cohort, schedule: Schedule, measurements: Measurements) -> Iterator[Finding]:
    trial = cohort.trial
    if schedule.visits.size and not measurements.markers:
        yield Finding("quantity_unread", "info", schedule.path, "Every term is a covariate, so visits add nothing.")
    elif late := int(trial.past_end(schedule.visits).sum()):
        message = (
            f"Nobody is followed beyond {number(trial.duration)} {trial.time_unit}s, which leaves "
            f"{counted(late, 'visit')} unattended. Visits are counted from a subject's entry, in the trial's time_unit."
        )
        yield Finding("visit_schedule", "warning", schedule.path, message)
    populations = [cohort.populations[place] for place in measurements.places]
    if measurements.times.size == 2 and any(each.residual_sd and each.root[1].any() for each in populations):
        message = (
            "Two visits cannot tell a random slope from measurement error, so the mixed model cannot be fitted by "
            "itself. The joint model tells them apart only through the events, and a fit may be far less precise than "
            "this large-sample figure. Add a third visit."
        )
        yield Finding("visit_schedule", "warning", schedule.path, message)
