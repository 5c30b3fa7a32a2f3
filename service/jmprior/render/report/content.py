"""Everything that a report says, as the operations computed it."""

from typing import NamedTuple

from jmprior.render.figures.plots import Bands, Densities, Estimate, Forest
from jmprior.schemas.answers import Finding, HazardRatioRow
from jmprior.schemas.curves import CurvesResponse
from jmprior.schemas.design import DesignResponse, DesignSettings, PriorEvents
from jmprior.schemas.diagnostics import DiagnosticsResponse
from jmprior.schemas.export import ExportResponse
from jmprior.schemas.report import ReportRequest
from jmprior.schemas.terms import Built
from jmprior.schemas.trajectories import TrajectoriesResponse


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


class Worth(NamedTuple):
    """Without the term's SD, `events` is for an SD of 1."""

    term: int
    term_sd: float | None
    r_squared: float
    events: PriorEvents
    # Why it could not be computed, if it could not.
    obstacle: str = ""


class Trial(NamedTuple):
    settings: DesignSettings
    answer: DesignResponse
    claim: Chance
    # The label of the contrast whose hazard ratio is the effect.
    contrast: str | None


class Code(NamedTuple):
    """A target's code, or why there is none."""

    target: str
    answer: ExportResponse | None
    obstacle: str = ""


class Content(NamedTuple):
    request: ReportRequest
    built: Built
    checks: DiagnosticsResponse
    linear: bool
    contrasts: list[Contrast]
    overview: Densities | Forest
    curve: tuple[Bands, CurvesResponse] | None
    trajectory: tuple[Bands, TrajectoriesResponse] | None
    sensitivity: Sensitivity
    findings: list[Finding]
    worth: list[Worth]
    design: Trial | None
    code: list[Code]
