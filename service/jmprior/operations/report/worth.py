"""Each prior's worth in events, and the trial that the request describes."""

import numpy as np

from jmprior.analyses.design.worth import worth
from jmprior.analyses.implications import Implications
from jmprior.core.errors import Refusal
from jmprior.core.wording import listed
from jmprior.operations.report.subject import Subject
from jmprior.render.figures.rounding import shortened
from jmprior.render.report import worth_text
from jmprior.render.report.content import Chance, ColumnWorth, Section, Trial
from jmprior.schemas import limits
from jmprior.schemas.base import nested
from jmprior.schemas.report import ReportDesign

_LATENT = (
    "The term is latent, so what an event says about its coefficient depends on the visits and the measurement error. "
    "Add design.pilot, with the se and the events of an earlier fit of this coefficient. If the marker really is known "
    "without error, set design.marker_known_exactly."
)
_OF_A_BASIS = (
    "The coefficient is one part of an association that has a basis, varies over time or differs by cause, so no SD "
    "tells what an event says about it. Judge this prior by its hazard ratios. For one coefficient's worth, name it in "
    "design.term and add design.pilot, with the se and the events of an earlier fit."
)


def planned_trial(settings: ReportDesign | None, stated: Implications) -> Trial | None:
    # By itself, marker_known_exactly describes the markers and no trial.
    if settings is None or settings.model_dump(exclude_defaults=True).keys() == {"marker_known_exactly"}:
        return None
    with nested("design", settings):
        if len(settings.events) > limits.REPORT_DESIGN_ROWS:
            message = f"A report holds up to {limits.REPORT_DESIGN_ROWS} numbers of events. Use design for more."
            raise Refusal("limit_exceeded", message, "events")
        contrast = _effect_contrast(settings, stated) if settings.effect_hazard_ratio else 0
        claim = settings.claim(stated.specification, stated.contrasts, contrast, "contrast")
        try:
            design = settings.analyze(stated.specification, claim)
        except Refusal as refusal:
            if refusal.code != "measurement_required":
                raise
            design = None
    lowest, highest = claim.prior.support
    label = shortened(stated.contrasts.title(contrast)) if settings.effect_hazard_ratio else None
    return Trial(settings, claim, Chance(claim.probability, not lowest < 0 < highest), label, design)


def _effect_contrast(settings: ReportDesign, stated: Implications) -> int:
    model, contrasts = stated.specification.model, stated.contrasts
    column = settings.column(model)
    if settings.contrast is not None:
        return contrasts.find(settings.contrast, model.columns[column].term.cause or contrasts.cause(0), "contrast")
    fitting = [place for place, row in enumerate(contrasts.differences) if np.flatnonzero(row).tolist() == [column]]
    if len({int(contrasts.first_rows[place]) for place in fitting}) > 1:
        labels = listed(dict.fromkeys(repr(contrasts.labels[place]) for place in fitting))
        raise Refusal("invalid_request", f"Say which contrast effect_hazard_ratio is for: {labels}.", "contrast")
    return fitting[0] if fitting else 0  # If none fits, the claim says why.


def section(subject: Subject) -> Section:
    texts = subject.prior.prior_texts()
    rows = [each for each in _worth_of_columns(subject) if texts[each.column]]
    own = {"worth": rows, "trial": subject.trial, "events_text": worth_text.events_text}
    return Section("worth", "The prior’s worth in events", own, [worth_text.sentence(subject.prior.model, rows)])


def _worth_of_columns(subject: Subject) -> list[ColumnWorth]:
    specification, settings, trial = subject.prior, subject.request.design, subject.trial
    model, rows = specification.model, []
    for column, sd in enumerate(subject.column_sds):
        claimed = trial if trial and trial.claim.column == column else None
        r_squared = claimed.settings.r_squared if claimed else 0.0
        if claimed and claimed.design:
            rows.append(ColumnWorth(column, sd, r_squared, claimed.design.worth, bool(claimed.settings.pilot)))
        elif model.is_part_of_association(column):
            rows.append(ColumnWorth(column, sd, r_squared, None, obstacle=_OF_A_BASIS, tabulated=False))
        elif model.is_latent(column) and not (settings and settings.marker_known_exactly):
            rows.append(ColumnWorth(column, sd, r_squared, None, obstacle=_LATENT))
        else:
            try:
                rows.append(ColumnWorth(column, sd, 0.0, worth(specification.prior.marginal(column), (sd or 1.0) ** 2)))
            except Refusal as refusal:
                rows.append(ColumnWorth(column, sd, 0.0, None, obstacle=refusal.message))
    return rows
