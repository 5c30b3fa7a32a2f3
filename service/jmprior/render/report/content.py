"""Everything that a report says, as the analyses computed it."""

from typing import NamedTuple

from jmprior.analyses.curves import Curve
from jmprior.analyses.design import Claim, Design, Worth
from jmprior.analyses.diagnostics import DomainCheck
from jmprior.analyses.elicitation.beliefs import Achieved
from jmprior.core.coefficients.specification import Specification
from jmprior.core.findings import Finding
from jmprior.render.export.layout import Script
from jmprior.render.figures.plots import Bands, Densities, Estimate, Forest
from jmprior.schemas.answers import Explained, HazardRatioRow
from jmprior.schemas.design import DesignSettings
from jmprior.schemas.report import ReportRequest


class Contrast(NamedTuple):
    row: HazardRatioRow
    # Its rows in words, and the difference that it makes to each term.
    moves: list[str]
    differences: list[float]


class Chance(NamedTuple):
    probability: float
    # A 0 or a 1 follows from the prior's bounds, and not from rounding.
    certain: bool


class Outcome(NamedTuple):
    """One contrast's hazard ratio under one specification."""

    estimate: Estimate
    at_most_half: Chance
    above_one: Chance
    above_two: Chance


class Variant(NamedTuple):
    """One specification: each term's formula, unit and prior, each contrast's outcome, and its findings' codes."""

    name: str
    priors: list[tuple[str, str, str]]
    outcomes: list[Outcome]
    codes: set[str]


class Sensitivity(NamedTuple):
    # The stated specification comes first.
    variants: list[Variant]
    forest: Forest | None
    notes: list[str]


class ColumnWorth(NamedTuple):
    """Without the column's SD or a pilot, `events` is for an SD of 1."""

    column: int
    column_sd: float | None
    r_squared: float
    events: Worth | None
    from_pilot: bool = False
    # Why there are no `events`.
    obstacle: str = ""


class Trial(NamedTuple):
    settings: DesignSettings
    claim: Claim
    chance: Chance
    # The label of the contrast whose hazard ratio is the effect.
    contrast: str | None
    # None where it is not known what an event says about the coefficient.
    design: Design | None


class Code(NamedTuple):
    """A target's code, or why there is none."""

    target: str
    script: Script | None
    obstacle: str = ""


class Content(NamedTuple):
    request: ReportRequest
    specification: Specification
    explained: Explained
    fit: list[Achieved]
    domains: list[DomainCheck]
    contrasts: list[Contrast]
    overview: Densities | Forest
    curve: tuple[Bands, Curve] | None
    trajectory: Bands | None
    sensitivity: Sensitivity
    findings: list[Finding]
    worth: list[ColumnWorth]
    trial: Trial | None
    code: list[Code]
