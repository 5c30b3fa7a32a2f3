"""POST /v1/report."""

from typing import Annotated, Self

from pydantic import StrictBool, StringConstraints, model_validator

from jmprior.schemas import limits
from jmprior.schemas.answers import PROBABILITY, RATIO
from jmprior.schemas.arms import ArmsSettings
from jmprior.schemas.base import Label, OneOf, Positive, Probability, Text, about
from jmprior.schemas.beliefs import Study
from jmprior.schemas.compare import Alternative
from jmprior.schemas.design import DesignSettings
from jmprior.schemas.diagnostics import Longitudinal
from jmprior.schemas.elicit import Statements
from jmprior.schemas.export import TARGET_NAMES, DataSettings
from jmprior.schemas.figures import IntervalLevel, OptionalCurve, OptionalTrajectory, OwnName
from jmprior.schemas.files import REPORT_TYPES
from jmprior.schemas.fitted import FittedRequest
from jmprior.schemas.hazard_ratios import SomeContrasts
from jmprior.schemas.priors import PriorSchema
from jmprior.schemas.synthesize import Heterogeneity
from jmprior.schemas.update import OptionalTipping
from jmprior.schemas.wire import AddsPart, refuse

Prose = Annotated[str, StringConstraints(strip_whitespace=True, max_length=limits.PROSE)]


class ReportDesign(DesignSettings):
    """The claim about one term, and the trial that is to show it."""

    contrast: Annotated[
        Label | None, about("The label of the contrast that its hazard ratios are for, where several could be meant.")
    ] = None


class ReportRequest(DataSettings, Longitudinal, Statements, FittedRequest):
    """Terms, meaningful contrasts, and priors, a fit or both. With a fit alone, fields about a prior are refused."""

    contrasts: Annotated[
        SomeContrasts | None,
        about(
            f"The contrasts to report. Contrasts × causes may be up to {limits.REPORT_CONTRASTS}. Required, except "
            "for studies' estimates or smoothness, which get a unit rise or a doubling of each quantity."
        ),
    ] = None
    studies: Annotated[
        list[Study],
        about(
            f"Earlier results. With heterogeneity they are pooled. Without it, the limit is {limits.BELIEFS}.",
            max_length=limits.STUDIES,
            default_factory=list,
            fail_fast=True,
        ),
    ]
    heterogeneity: Annotated[
        Heterogeneity | None, about("Pools the studies as synthesize does. A term's prior is then that of their mean.")
    ] = None
    robust_weight: Annotated[
        Probability | None, about("With heterogeneity: the weight of a vague component to mix in.", PROBABILITY)
    ] = None
    vague: Annotated[PriorSchema | None, about("That component, as in synthesize.")] = None
    format: Annotated[str, OneOf(REPORT_TYPES.values()), about("The file's format: html, or docx for Word.")] = "html"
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
        OptionalCurve, about("Adds the hazard ratio across a marker's range, or one contrast's over time.")
    ] = None
    trajectory: Annotated[OptionalTrajectory, about("Adds the hazard ratio between two subjects over time.")] = None
    design: Annotated[
        ReportDesign | None,
        AddsPart("events"),
        about(f"Adds a trial that tests one coefficient, at up to {limits.REPORT_DESIGN_ROWS} numbers of events."),
    ] = None
    arms: Annotated[
        ArmsSettings | None,
        AddsPart("trial"),
        about(f"Adds the comparison of two arms, at up to {limits.REPORT_DESIGN_ROWS} numbers of events."),
    ] = None
    tipping: Annotated[OptionalTipping, about("With a fit: adds where a conclusion changes as the prior weakens.")] = (
        None
    )
    thresholds: Annotated[
        list[Positive],
        about(
            "With a fit and a prior: hazard ratios, to give the posterior probability above each under each prior.",
            RATIO,
            max_length=limits.REPORT_THRESHOLDS,
            default_factory=list,
        ),
    ]
    targets: Annotated[
        list[Annotated[str, OneOf(TARGET_NAMES)]] | None,
        about(
            "Software to write code for. Left out, JMbayes2 and rstanarm, then Stan or JAGS if needed; empty, none.",
            max_length=len(TARGET_NAMES),
        ),
    ] = None
    cover: Annotated[
        StrictBool,
        about("Where a package cannot take the prior, its code fits a covering one and reweights the draws."),
    ] = False

    @model_validator(mode="after")
    def _has_contrasts(self) -> Self:
        about_contrasts = self.beliefs or self.chips or self.stances or any(each.hazard_ratio for each in self.studies)
        if self.contrasts is None and (about_contrasts or self.heterogeneity or self.design or not self.has_statements):
            refuse("This field is required.", "contrasts")
        return self

    @model_validator(mode="after")
    def _cover_is_for_code(self) -> Self:
        if self.cover and self.targets == []:
            refuse("A cover is for the code for fitting, and targets asks for none.", "cover")
        if self.cover and self.fitted and self.fitted.estimate is None:
            refuse(
                "A posterior that was fitted under a cover is not the stated prior's. To report it, give the terms the "
                "cover as their prior, and the stated prior as an alternative. Otherwise leave cover out.",
                "cover",
            )
        return self

    @model_validator(mode="after")
    def _every_field_is_read(self) -> Self:
        for field in ("tipping", "thresholds"):
            if getattr(self, field) and not self.fitted:
                refuse("A conclusion needs data. Give fitted too: an estimate with its se, or draws.", field)
        if self.heterogeneity is None:
            for field in ("robust_weight", "vague"):
                if getattr(self, field):
                    refuse("This is for studies that are pooled. Give heterogeneity, or put it on a study.", field)
            if len(self.studies) > limits.BELIEFS:
                refuse(f"Without heterogeneity, the limit is {limits.BELIEFS}.", "studies", code="limit_exceeded")
            return self
        if self.level > limits.HIGHEST_POOLED_LEVEL:
            refuse(f"This must be at most {limits.HIGHEST_POOLED_LEVEL}.", "level")
        if not self.studies:
            refuse("heterogeneity pools studies. Give at least one.", "studies")
        for field in ("beliefs", "chips", "stances", "smoothness", "experts"):
            if getattr(self, field):
                refuse("With heterogeneity, the prior comes from the studies alone. Leave this out.", field)
        for place, study in enumerate(self.studies):
            for field in ("robust_weight", "vague"):
                if getattr(study, field):
                    refuse("Pooled studies share one vague part. Give this beside studies.", "studies", place, field)
        return self
