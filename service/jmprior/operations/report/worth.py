"""Each prior's worth in events, and the trial that the request describes."""

import numpy as np

from jmprior.core.errors import Refusal, within
from jmprior.core.model import Model
from jmprior.core.wording import listed, suggestion
from jmprior.operations.alternatives import Compared
from jmprior.operations.design import design
from jmprior.operations.figures.bands import nested
from jmprior.render.report.content import Chance, Trial, Worth
from jmprior.schemas import limits
from jmprior.schemas.contrasts import ContrastRow
from jmprior.schemas.design import DesignRequest
from jmprior.schemas.report import ReportDesign, ReportRequest


def trial_design(request: ReportRequest, stated: Compared) -> Trial | None:
    if (settings := request.design) is None:
        return None
    if len(settings.events) > limits.REPORT_DESIGN_ROWS:
        message = f"A report holds up to {limits.REPORT_DESIGN_ROWS} numbers of events. Use design for more."
        raise Refusal("limit_exceeded", message, "design.events")
    label, rows = None, None
    if settings.effect_hazard_ratio is not None:
        with within("design"):
            label, rows = _effect_contrast(request, settings, stated)
    answer = nested(design, DesignRequest, request, "design", settings, contrasts=rows)
    lowest, highest = stated.built.priors.marginal(stated.built.model.named(settings.term)).support
    return Trial(settings, answer, Chance(answer["p_claim"], not lowest < 0 < highest), label)


def _effect_contrast(request: ReportRequest, settings: ReportDesign, stated: Compared) -> tuple[str, list[ContrastRow]]:
    model, (labels, differences, first_rows, *_) = stated.built.model, stated.contrasts
    with within("term"):
        index = model.named(settings.term)
    fitting = [place for place, row in enumerate(differences) if np.flatnonzero(row).tolist() == [index]]
    if settings.contrast is not None:
        if settings.contrast not in labels:
            raise Refusal(
                "invalid_request", f"No contrast has this label. {suggestion(settings.contrast, labels)}", "contrast"
            )
        fitting = [place for place in fitting if labels[place] == settings.contrast][:1]
    if len(fitting) != 1:
        message = (
            f"Say which contrast effect_hazard_ratio is for: {listed(repr(labels[place]) for place in fitting)}."
            if fitting
            else f"effect_hazard_ratio needs a contrast that moves {model.names[index]} and no other term."
        )
        raise Refusal("invalid_request", message, "contrast")
    first = request.contrasts[first_rows[fitting[0]]]
    rows = [row for row in request.contrasts if row.get("label") == first["label"]] if "label" in first else [first]
    return labels[fitting[0]], rows


def worth_of_terms(request: ReportRequest, model: Model, trial: Trial | None) -> list[Worth]:
    worth = []
    for index, name in enumerate(model.names):
        if trial and trial.answer["term"] == name:
            worth.append(Worth(index, trial.answer["term_sd"], trial.settings.r_squared, trial.answer["prior_events"]))
            continue
        try:
            term_sd: float | None = model.term_sd(index)
        except Refusal:
            term_sd = None
        own = DesignRequest.model_construct(
            terms=request.terms, joint_prior=request.joint_prior, events=[], term=name, term_sd=term_sd or 1.0
        )
        try:
            worth.append(Worth(index, term_sd, 0.0, design(own)["prior_events"]))
        except Refusal as refusal:
            worth.append(Worth(index, term_sd, 0.0, {"elir": None, "moment": None}, refusal.message))
    return worth
