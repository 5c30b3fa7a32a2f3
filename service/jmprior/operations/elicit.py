"""Complete priors from beliefs about hazard ratios, earlier studies, or a stance on a design effect.

Parameters that are given stay fixed, and those left out are solved: exactly where the statements determine them, and
otherwise in least squares. Statements that leave the prior open are refused.
"""

from jmprior.analyses.elicitation.beliefs import infeasible
from jmprior.core.checks.common import common_findings
from jmprior.operations import tables
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.elicit import ElicitRequest, ElicitResponse, FitRow
from jmprior.schemas.terms import as_request


def elicit(request: ElicitRequest) -> ElicitResponse:
    model = request.model()
    contrasts = build_contrasts(model, request.contrasts) if request.contrasts else None
    if not request.has_statements:
        raise infeasible("Give beliefs, stances, studies or smoothness.")
    specification, fit, findings, solved = request.elicit(model, contrasts)
    if not solved:
        raise infeasible("Every parameter is given, so nothing is left to solve. Leave out those to be found.", "terms")
    complete = as_request(request.terms, specification, request.joint_prior)
    findings += common_findings(specification, contrasts)
    return {
        "terms": complete.terms,
        "joint_prior": complete.joint_prior,
        "causes": complete.causes,
        "fit": tables.rows_of(**{name: [getattr(row, name) for row in fit] for name in FitRow.__annotations__}),
        **tables.explained(specification, contrasts.conversions if contrasts else [], findings),
    }
