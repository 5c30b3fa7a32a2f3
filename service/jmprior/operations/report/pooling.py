"""Studies that are pooled for one coefficient of a model that may have others, such as a fit's covariates."""

from typing import NamedTuple

from jmprior.analyses.synthesis.predictive import Synthesis, synthesize
from jmprior.core.coefficients.priors import RatioFor
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model
from jmprior.core.wording import listed
from jmprior.schemas.beliefs import contrast_named
from jmprior.schemas.report import ReportRequest
from jmprior.schemas.synthesize import build_output, build_studies, mean_prior
from jmprior.schemas.terms import build_priors, with_joint_prior


class Pooling(NamedTuple):
    # Its specification has the pooled term alone.
    found: Synthesis
    column: int
    # The mean and SD of the prior of the studies' mean, unless it is flat.
    mean_prior: tuple[float, float] | None
    # The whole model's, with the pooled prior in place of that of the studies' mean.
    prior: Specification


def pooled(request: ReportRequest, model: Model, contrasts: Contrasts) -> Pooling | None:
    """The coefficient is the one that the heterogeneity's contrast moves."""
    if (between := request.heterogeneity) is None:
        return None
    with within("heterogeneity"):
        column = _moved(model, contrasts, between.label, between.cause)
    index, name = model.columns[column].owner, model.columns[column].name
    if model.columns_of[index][1:] or request.terms[index].times:
        message = "Studies are pooled for a term with one coefficient that is no product. State this term's prior."
        raise Refusal("invalid_request", message, f"terms[{index}]")
    _require_studies_of(column, request, model, contrasts)

    alone = Model([model.terms[index]._replace(name=name)])
    own = contrasts._replace(differences=contrasts.differences[:, [column]])
    try:
        with within("heterogeneity"):
            heterogeneity = between.build(alone, own)
        studies, mean = build_studies(alone, own, request.studies), mean_prior(alone, request.terms[index].prior)
        output = build_output(alone, request.robust_weight, request.vague, request.digits)
        found = synthesize(alone, studies, heterogeneity, mean, request.level, output)
    except Refusal as refusal:
        refusal.path = refusal.path.replace("terms[0]", f"terms[{index}]")
        raise
    priors = build_priors(model, [None if at == index else each.prior for at, each in enumerate(request.terms)])
    (prior,) = filter(None, found.specification.priors)
    with within("vague"):  # Its row was read for the term alone, and may move others in the whole model.
        priors[index] = prior.with_rows(lambda stated: RatioFor.read(model, index, stated.row))
    whole = with_joint_prior(model, priors, request.joint_prior, partial=request.fitted is not None)
    return Pooling(found, column, mean, whole)


def _moved(model: Model, contrasts: Contrasts, label: str | None, cause: str | None) -> int:
    contrast = contrast_named(contrasts, label, cause)
    columns: list[int] = contrasts.differences[contrast].nonzero()[0].tolist()
    if columns[1:]:
        message = (
            f"Studies are pooled for one coefficient, and {contrasts.title(contrast)!r} moves "
            f"{listed([model.columns[column].name for column in columns])}. Pooling several needs their covariance in "
            "each study."
        )
        raise Refusal("invalid_request", message, "label")
    return columns[0]


def _require_studies_of(column: int, request: ReportRequest, model: Model, contrasts: Contrasts) -> None:
    """An estimate that names no term is of the pooled one."""
    for place, study in enumerate(request.studies):
        with within(f"studies[{place}]"), study.named():
            if study.hazard_ratio:
                field, own = "label", _moved(model, contrasts, study.label, study.cause)
            else:
                with within(field := "term"):
                    own = model.column_named(study.term) if study.term else column
            if own != column:
                message = (
                    f"This is of {model.columns[own].name}, but the contrast of heterogeneity moves "
                    f"{model.columns[column].name}. Studies are pooled for one coefficient."
                )
                raise Refusal("invalid_request", message, field)
