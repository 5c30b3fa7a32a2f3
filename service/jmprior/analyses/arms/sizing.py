"""The log-rank test between the arms: its power and assurance at each size, and the size that it needs."""

import math
from collections.abc import Iterator
from typing import Literal, NamedTuple

import numpy as np

from jmprior.analyses.arms.assurance import PlannedTest, assurance
from jmprior.analyses.arms.rules import Marginal
from jmprior.analyses.arms.treatment import Arms
from jmprior.core.arrays import Array
from jmprior.core.coefficients.specification import Specification
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.trials.survival import require_events

# What the test is to show of the treated arm's hazard.
Direction = Literal["lower", "higher"]

# The errors beyond which a finding says that the usual accuracy was not reached.
_USUAL_ASSURANCE_ERROR, _USUAL_DRIFT_ERROR = 0.01, 0.01
# A power or an assurance that may be off by more than this is refused.
_WORST_POWER_ERROR = 0.02
_FEW_EVENTS, _FEW_SUBJECTS = 20, 40
# A smaller drift than this is rounding. It would take more than 1e16 subjects to detect.
_NO_DRIFT = 1e-8
# More than there are people.
_MOST_SUBJECTS = 1e10


class Sizing(NamedTuple):
    """The log-rank test that is planned."""

    events: Array
    significance: float
    direction: Direction | None
    power: float | None

    def at(self, events: Array) -> "Sizing":
        """The same test at other numbers of events, with no search for a size."""
        return self._replace(events=events, power=None)


class Sizes(NamedTuple):
    """The arrays have an entry for each number of events, which is the number expected at the prior medians."""

    direction: Direction
    # The test's one-sided level.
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


def sizes_of(specification: Specification, arms: Arms, medians: Array, population: Marginal, sizing: Sizing) -> Sizes:
    """`population` is the two arms with the coefficients at `medians`."""
    log_rank, (events, significance, direction, wanted) = population.log_rank, sizing
    drift, per_subject = _clear_drift(population), float(log_rank.events_per_subject)
    if events.size or wanted:
        require_events(per_subject, 1e-12)
    direction = direction or ("higher" if drift > 0 else "lower")
    test = PlannedTest(events / per_subject, 1 if direction == "higher" else -1, significance)
    events_needed = subjects_needed = None
    if wanted:
        needed = log_rank.subjects_needed(wanted, significance) if drift else math.inf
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
    sized = test._replace(subjects=np.append(test.subjects, subjects_needed or []))
    off = log_rank._replace(drift=log_rank.drift + population.drift_error)
    _require_accurate("power", np.abs(off.power(*sized) - log_rank.power(*sized)))
    averaged, errors = assurance(arms, specification.prior, medians, test, power)
    _require_accurate("assurance", errors)
    return Sizes(
        direction, significance, events, test.subjects, power, averaged, errors, wanted, events_needed, subjects_needed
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


def sizing_findings(design: Sizes, population: Marginal, chosen: bool) -> Iterator[Finding]:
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
    needed = np.array([design.events_needed or math.inf, design.subjects_needed or math.inf])
    for (events, subjects), path in (((design.events, design.subjects), "events"), (needed, "power")):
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
