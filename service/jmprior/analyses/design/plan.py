"""Everything that a design answer holds, for each number of events."""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jmprior.analyses.design import frequentist
from jmprior.analyses.design.claim import Claim
from jmprior.analyses.design.information import Information
from jmprior.analyses.design.worth import Worth, undefined_worth, worth
from jmprior.core.arrays import Array
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding


class Design(NamedTuple):
    information: Information
    worth: Worth
    # One entry for each number of events. The power is nan without an effect.
    events: Sequence[float]
    standard_errors: Array
    assurance: Array
    power: Array
    events_needed: float | None
    findings: list[Finding]

    @property
    def subjects(self) -> Array:
        return np.ceil(np.array(self.events) * self.information.subjects_per_event)


def design(
    claim: Claim, information: Information, events: Sequence[float], significance: float, power: float | None, path: str
) -> Design:
    """`path` is where the request holds the prior."""
    errors = 1 / np.sqrt(np.array(events) * information.per_event)
    if not ((errors > 0) & (errors < math.inf)).all():
        raise Refusal("limit_exceeded", "A standard error would be beyond the range of a double.", "events")
    test = frequentist.test(claim, errors, significance)
    needed = frequentist.events_needed(claim, information.per_event, significance, power) if power else None
    own = worth(claim.prior, information.per_event)
    findings = list(undefined_worth(own, claim.prior, path))
    if math.inf in (*own, needed):
        message = "A number of events is beyond the range of a double, and is null."
        findings.append(Finding("overflow", "warning", path, message))
    return Design(information, own, events, errors, test.assurance, test.power, needed, findings)
