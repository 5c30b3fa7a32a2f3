"""What a report's sections share, as the analyses computed it."""

import math
from collections.abc import Sequence
from typing import NamedTuple

from jmprior.analyses.curves import Curve
from jmprior.analyses.design.claim import Claim
from jmprior.analyses.design.plan import Design
from jmprior.analyses.design.worth import Worth
from jmprior.analyses.diagnostics import DomainCheck
from jmprior.analyses.elicitation.beliefs import Achieved
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.moves import Converted
from jmprior.core.findings import Finding
from jmprior.render.figures.plots import Bands, Densities, Estimate, Intervals
from jmprior.schemas.report import ReportDesign, ReportRequest


class Chance(NamedTuple):
    probability: float
    # A 0 or a 1 follows from the prior's bounds or is a count of draws, and does not come from rounding.
    certain: bool


class Ratio(NamedTuple):
    """One contrast's hazard ratio for one cause, under one specification."""

    title: str
    cause: str | None
    # The difference that it makes to each column.
    differences: list[float]
    estimate: Estimate
    # Whether it has one value only.
    fixed: bool
    # Whether `estimate` comes from integration or from draws, and the error that this gives it.
    numerical: bool
    error: float
    at_most_half: Chance
    above_one: Chance
    above_two: Chance

    @property
    def p_value(self) -> float:
        """For an estimate, that of Wald's test of a ratio of 1: 2 Φ(−|estimate| / SE), or twice the smaller tail."""
        return math.nan if self.fixed else 2 * min(self.above_one.probability, 1 - self.above_one.probability)


class Contrast(NamedTuple):
    label: str
    # Its rows in words, and its hazard ratio for each cause.
    moves: list[str]
    ratios: list[Ratio]


class Smooth(NamedTuple):
    """A statement of smoothness, as the prior achieves it."""

    path: str
    term: int
    # Its row in words.
    move: str
    coverage: float
    trend: Estimate
    # As a ratio.
    departure: float


class ColumnWorth(NamedTuple):
    """Without the column's SD, a pilot or a trial, `events` is for an SD of 1."""

    column: int
    column_sd: float | None
    r_squared: float
    events: Worth | None
    # What stands in place of the SD and R², such as "from a pilot".
    measured: str = ""
    # Why there are no `events`.
    obstacle: str = ""
    # False where not even an SD would give any, as for the column of a spline.
    tabulated: bool = True


class Trial(NamedTuple):
    settings: ReportDesign
    claim: Claim
    chance: Chance
    # The title of the contrast that its hazard ratios are for, if one moves the coefficient alone.
    contrast: str | None
    # None where it is not known what an event says about the coefficient.
    design: Design | None


class Section(NamedTuple):
    """A numbered section. `name` is its id and that of its template in templates/sections, which reads `own`."""

    name: str
    heading: str
    own: object = None
    # What it adds to the paragraph for the protocol, and to the section on findings.
    sentences: Sequence[str] = ()
    findings: Sequence[Finding] = ()
    # For that paragraph too, but said with the prior and before its hazard ratios.
    origin: str = ""
    # What it adds to the paragraph for a results section.
    conclusions: Sequence[str] = ()


class Results(NamedTuple):
    """What a fit says."""

    specification: Specification
    contrasts: list[Contrast]
    # Each coefficient's mean and SD, or its estimate and standard error.
    moments: list[tuple[float, float]]


class Content(NamedTuple):
    request: ReportRequest
    # These two are the prior's, unless the request has a fit alone.
    specification: Specification
    contrasts: list[Contrast]
    conversions: list[Converted]
    results: Results | None
    # The checks and the figures cover both the prior and the fit.
    domains: list[DomainCheck]
    findings: list[Finding]
    overview: Densities | Intervals
    curve: tuple[Bands, Curve] | None
    trajectory: Bands | None
    # What an elicited prior gives for each statement.
    achieved: list[Achieved]
    smoothness: list[Smooth]
    # The coefficient whose prior was pooled from studies.
    pooled_column: int | None
