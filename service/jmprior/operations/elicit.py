"""Complete priors from experts' beliefs about hazard ratios, earlier studies, or a stance on a design effect.

Parameters that are given stay fixed, and those left out are solved: exactly where the statements determine them, and
otherwise in least squares. Statements that leave the prior open are refused. Several experts get a prior each, and are
pooled.
"""

from typing import Any

import numpy as np

from jmprior.analyses.rounding import each_significant
from jmprior.core.checks.common import common_findings
from jmprior.operations import tables
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.elicit import DisagreementRow, ElicitRequest, ElicitResponse, ExpertRow, FitRow
from jmprior.schemas.joint_priors import AnyJointPrior
from jmprior.schemas.terms import as_request


def elicit(request: ElicitRequest) -> ElicitResponse:
    model = request.model()
    contrasts = build_contrasts(model, request.contrasts) if request.contrasts else None
    specification, fit, findings, _, panel = request.analyze(model, contrasts)
    complete = as_request(request.terms, specification, request.joint_prior)
    findings += common_findings(specification, contrasts)
    conversions = [*(contrasts.conversions if contrasts else [])]
    conversions += [
        each for study in request.studies if study.unit for each in study.read(model, contrasts).conversions
    ]
    return {
        "terms": complete.terms,
        "joint_prior": complete.joint_prior and _with_digits(complete.joint_prior, request),
        "causes": complete.causes,
        "fit": _rows(FitRow, fit),
        "experts": _rows(ExpertRow, panel.opinions if panel else []),
        "disagreements": _rows(DisagreementRow, panel.disagreements if panel else []),
        **tables.explained(specification, dict.fromkeys(conversions), findings),
    }


def _rows(schema: type, results: list[Any]) -> list[Any]:
    return [{name: getattr(row, name) for name in schema.__annotations__} for row in results]


def _with_digits(joint: AnyJointPrior, request: ElicitRequest) -> AnyJointPrior:
    """The core holds a rounded matrix by its root, and multiplying that out leaves noise in the last digits."""
    found = request.joint_prior.missing if request.joint_prior else ["covariance"]
    return joint.model_copy(
        update={name: each_significant(np.array(getattr(joint, name)), request.digits).tolist() for name in found}
    )
