"""The same priors or fit, for terms that are centered, scaled or measured differently.

A change that makes another model is refused with the reason.
"""

from jmprior.analyses.implications import implications
from jmprior.analyses.rescaling import change
from jmprior.analyses.rescaling.knots import with_bases_of
from jmprior.analyses.rescaling.unchanged import if_unchanged
from jmprior.core.checks.common import common_findings
from jmprior.core.checks.links import extrapolation
from jmprior.core.contrasts.ranges import stated_ranges
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model
from jmprior.core.wording import counted, number
from jmprior.operations import tables
from jmprior.schemas.base import require_rows_out
from jmprior.schemas.bases import basis_fields
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.fitted import fitted_fields
from jmprior.schemas.rescale import ChangeRow, RescaleRequest, RescaleResponse
from jmprior.schemas.terms import Term, as_request, build_model, with_substances_of


def rescale(request: RescaleRequest) -> RescaleResponse:
    old = request.build()
    targets = _targets(request, old.model)
    rescaled = change.rescale(old, build_model(targets, old.model.causes, "to"))
    new = rescaled.specification
    complete, findings = as_request(targets, new, path="to"), common_findings(new)
    kept = unchanged = None
    if request.contrasts:
        contrasts = build_contrasts(old.model, request.contrasts)
        require_rows_out(2 * len(contrasts.labels) * len(request.levels), "contrasts", contrasts.labels)
        kept = implications(old, contrasts, request.levels)
        unchanged = if_unchanged(old, rescaled, contrasts, request.levels)
        findings += [*extrapolation(old.model, contrasts, stated_ranges(old.model)), *kept.findings]
        findings += [finding for finding in unchanged.findings if finding.code in ("overflow", "moment_undefined")]
    return {
        "terms": complete.terms,
        "joint_prior": complete.joint_prior,
        "causes": complete.causes,
        "fitted": fitted_fields(new.fit) if new.fit else None,
        "changes": [_change_row(old.model, rescaled, column) for column in range(len(new.model.columns))],
        "hazard_ratios": tables.hazard_ratio_rows(kept),
        "if_unchanged": tables.hazard_ratio_rows(unchanged),
        **tables.explained(new, rescaled.conversions, findings + rescaled.findings),
    }


def _targets(request: RescaleRequest, old: Model) -> list[Term]:
    if len(request.to) != len(request.terms):
        message = f"Describe every term anew, in order: {counted(len(request.terms), 'term')}."
        raise Refusal("invalid_request", message, "to")
    for index, new in enumerate(request.to):
        if new.prior is not None:
            raise Refusal("invalid_request", "Leave the prior out: rescale works it out.", f"to[{index}].prior")
    targets = with_substances_of(request.to, request.terms)
    for index, (before, target) in enumerate(zip(old.terms, targets, strict=True)):
        stated = {field: getattr(target, field) for field in ("basis", "over_time") if getattr(before, field)}
        # A basis that is left out, or that has only its kind, takes the old one's knots.
        if kinds := {field: own and own.kind for field, own in stated.items() if not (own and own.has_breaks)}:
            with within(f"to[{index}]"):
                term = with_bases_of(before, target.model_copy(update=dict.fromkeys(kinds)).build(), kinds)
            given = target.model_dump(exclude_none=True)
            bases = {field: basis_fields(getattr(term, field)) | given.get(field, {}) for field in kinds}
            targets[index] = Term.model_validate(target.model_dump() | bases | {"time_unit": term.time_unit})
        if not any(each.cause for each in request.to):
            targets[index] = targets[index].model_copy(update={"cause": before.cause})
    return targets


def _change_row(old: Model, rescaled: change.Rescaled, column: int) -> ChangeRow:
    shares, mixed = zip(rescaled.matrix[:, column].tolist(), old.columns, strict=True), column in rescaled.mixed
    return {
        "name": rescaled.specification.model.columns[column].name,
        "factor": None if mixed else rescaled.matrix.item(column, column),
        "offset": None if mixed else rescaled.offsets.item(column),
        "new_coefficient": " + ".join(f"{number(share)} × {own.name}" for share, own in shares if share),
    }
