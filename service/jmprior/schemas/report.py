"""POST /v1/report."""

from typing import Annotated

from pydantic import StrictBool, StringConstraints

from jmprior.schemas import limits
from jmprior.schemas.base import Label, OneOf, Text, about
from jmprior.schemas.compare import Alternative
from jmprior.schemas.curves import CurveSettings
from jmprior.schemas.design import DesignSettings
from jmprior.schemas.diagnostics import Evidence
from jmprior.schemas.elicit import Statements
from jmprior.schemas.export import TARGET_NAMES, DataSettings
from jmprior.schemas.figures import IntervalLevel, OwnName
from jmprior.schemas.fitted import FittedRequest
from jmprior.schemas.hazard_ratios import SomeContrasts
from jmprior.schemas.trajectories import TrajectorySettings

MEDIA_TYPES = {
    "html": "text/html; charset=utf-8",
    "docx": "application/vnd.openxmlformats-officedocument.wordprocessingml.document",
}

Prose = Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.PROSE)]


class ReportDesign(DesignSettings):
    """The claim about one term, and the trial that is to show it."""

    contrast: Annotated[
        Label | None, about("The label of the contrast that effect_hazard_ratio is for, where several could be meant.")
    ] = None


class ReportRequest(DataSettings, Evidence, Statements, FittedRequest):
    """Terms, meaningful contrasts, and priors, a fit or both. With a fit alone, fields about a prior are refused."""

    contrasts: Annotated[
        SomeContrasts,
        about(f"The contrasts to report. Contrasts × causes may be up to {limits.REPORT_CONTRASTS}."),
    ]
    format: Annotated[str, OneOf(MEDIA_TYPES), about("The file's format: html, or docx for Word.")] = "html"
    title: Annotated[Text | None, about("The report's title.")] = None
    rationale: Annotated[Prose | None, about("Why this prior, as plain text. A blank line starts a paragraph.")] = None
    level: IntervalLevel = 0.95
    name: OwnName = "stated"
    alternatives: Annotated[
        list[Alternative] | None,
        about("The priors to compare with. Left out, a standard set; empty, none.", max_length=limits.ALTERNATIVES),
    ] = None
    include_values: Annotated[
        StrictBool,
        about("True puts values, with their subjects' identifiers, in the file. By default it holds counts alone."),
    ] = False
    curve: Annotated[
        CurveSettings | None, about("Adds the hazard ratio across a marker's range, or one contrast's over time.")
    ] = None
    trajectory: Annotated[TrajectorySettings | None, about("Adds the hazard ratio between two subjects over time.")] = (
        None
    )
    design: Annotated[
        ReportDesign | None,
        about(f"Adds assurance and power. Its list of events may have up to {limits.REPORT_DESIGN_ROWS} entries."),
    ] = None
    targets: Annotated[
        list[Annotated[str, OneOf(TARGET_NAMES)]] | None,
        about(
            "Software to write code for. Left out, JMbayes2 and rstanarm, then Stan or JAGS if needed; empty, none.",
            max_length=len(TARGET_NAMES),
        ),
    ] = None
