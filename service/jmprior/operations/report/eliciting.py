"""A prior from statements, beside a fit whose covariates need none."""

from jmprior.analyses.elicitation.solver import Elicited
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model
from jmprior.schemas.report import ReportRequest


def elicited_prior(request: ReportRequest, model: Model, contrasts: Contrasts) -> Elicited:
    """Elicitation would solve for every term that has no prior, so those that need none are fixed at 0 meanwhile."""
    if not (bystanders := _bystanders(request, model, contrasts)):
        return request.elicit(model, contrasts)
    found = request.elicit(model, contrasts, at_zero=bystanders)
    if found.specification.joint:
        message = "The statements give a joint prior, which would cover this term too. Give it a prior of its own."
        raise Refusal("invalid_request", message, f"terms[{bystanders[0]}].prior")
    priors = [None if at in bystanders else prior for at, prior in enumerate(found.specification.priors)]
    return found._replace(specification=Specification.of(model, priors, partial=True))


def _bystanders(request: ReportRequest, model: Model, contrasts: Contrasts) -> list[int]:
    """The fit's terms that have no prior, and that no contrast moves and no study names."""
    if request.fitted is None or request.joint_prior or request.smoothness:
        return []
    moved = set(contrasts.differences.nonzero()[1].tolist())
    for place, study in enumerate(request.studies):
        if study.term:
            with within(f"studies[{place}]"), study.named(), within("term"):
                moved.add(model.column_named(study.term))
    return [
        index
        for index, (term, columns) in enumerate(zip(request.terms, model.columns_of, strict=True))
        if term.prior is None and moved.isdisjoint(columns)
    ]
