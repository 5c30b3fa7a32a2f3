"""A trial that is to show the sign of one coefficient, by a test and by a Bayesian rule."""

from collections.abc import Callable
from contextlib import nullcontext, suppress

import numpy as np

from jmprior.analyses.design.plan import Design
from jmprior.analyses.design.question import treatment_findings
from jmprior.analyses.implications import Implications
from jmprior.core.errors import Refusal
from jmprior.core.wording import listed
from jmprior.core.work import Budget, OverBudget
from jmprior.operations.plotted import plotted_power, plotted_success
from jmprior.operations.report.subject import OPTIONAL_WORK, Subject
from jmprior.render.figures.plots import Chart
from jmprior.render.figures.rounding import shortened
from jmprior.render.report import trial_text
from jmprior.render.report.content import Chance, Section, Trial
from jmprior.schemas import limits
from jmprior.schemas.base import nested
from jmprior.schemas.design_trial import PlannedTrial
from jmprior.schemas.report import ReportDesign

# The report's own tables and notes say where a figure does not exist.
_OF_NULLS = ("undefined_figure", "moment_undefined")


def require_few_sizes(events: list[float], operation: str) -> None:
    if len(events) > limits.REPORT_DESIGN_ROWS:
        message = f"A report holds up to {limits.REPORT_DESIGN_ROWS} numbers of events. Use {operation} for more."
        raise Refusal("limit_exceeded", message, "events")


def planned_trial(settings: ReportDesign | None, stated: Implications) -> Trial | None:
    # By itself, marker_known_exactly describes the markers and no trial.
    if settings is None or settings.model_dump(exclude_defaults=True).keys() == {"marker_known_exactly"}:
        return None
    with nested("design", settings):
        require_few_sizes(settings.events, "design")
        contrast = _contrast(settings, stated)
        claim = settings.claim(
            stated.specification, None if contrast is None else stated.contrasts, contrast or 0, "contrast"
        )
        try:
            found = settings.analyze(stated.specification, claim)
        except Refusal as refusal:
            # If the request describes part of a trial, refuse and say what is missing. If none, leave the sizes out.
            if refusal.code != "measurement_required" or any(getattr(settings, f) for f in PlannedTrial.model_fields):
                raise
            found = None
    lowest, highest = claim.prior.support
    label = shortened(stated.contrasts.title(contrast or 0)) if claim.has_ratios else None
    return Trial(settings, claim, Chance(claim.probability, not lowest < 0 < highest), label, found)


def _contrast(settings: ReportDesign, stated: Implications) -> int | None:
    """The contrast that the design's hazard ratios are for. An unknown label is refused only if an effect needs it."""
    model, contrasts = stated.specification.model, stated.contrasts
    column = settings.column(model)
    if settings.contrast is not None:
        with nullcontext() if settings.ratio_field else suppress(Refusal):
            cause = model.columns[column].term.cause or contrasts.cause(0)
            return contrasts.find(settings.contrast, cause, "contrast")
        return None
    fitting = [place for place, row in enumerate(contrasts.differences) if np.flatnonzero(row).tolist() == [column]]
    if settings.ratio_field and len({int(contrasts.first_rows[place]) for place in fitting}) > 1:
        labels = listed(dict.fromkeys(repr(contrasts.labels[place]) for place in fitting))
        raise Refusal("invalid_request", f"Say which contrast {settings.ratio_field} is for: {labels}.", "contrast")
    return fitting[0] if fitting else 0  # If none fits, the claim says why.


def _drawn(plot: Callable[[Design, str], Chart], found: Design, contrast: str | None) -> Chart | str:
    """A figure, or why there is none. Its tables stand without it. Its notes repeat the section's own."""
    try:
        with Budget(5 * OPTIONAL_WORK):
            return plot(found, contrast or "")._replace(notes=())
    except Refusal as refusal:
        return refusal.message
    except OverBudget:
        return "It is costly to compute. Use figures for it."


def section(subject: Subject) -> Section | None:
    if (trial := subject.trial) is None:
        return None
    model, found = subject.prior.model, trial.design
    findings = [each for each in treatment_findings(model, trial.claim) if each.severity != "info"]
    findings += [each for each in (found.findings if found else ()) if each.code not in _OF_NULLS]
    own = {
        "trial": trial,
        "sizes": _drawn(plotted_power, found, trial.contrast) if found and (found.events or found.plan.power) else None,
        "effects": _drawn(plotted_success, found, trial.contrast) if found and found.by_effect.power.size else None,
    }
    sentences = [trial_text.design_sentence(model, trial)]
    return Section("design", "A trial that tests the association", own, sentences, findings)
