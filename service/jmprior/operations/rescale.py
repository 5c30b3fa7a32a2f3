"""The same priors, for terms that are centered, scaled or measured differently.

A change that makes another model is refused with the reason.
"""

import math
from collections.abc import Iterator, Sequence
from functools import partial
from typing import Any

import numpy as np

from jmprior.core.addresses import MODELED, Address
from jmprior.core.chains import carry
from jmprior.core.checks.links import link_findings
from jmprior.core.checks.priors import sign_restrictions
from jmprior.core.equivalence import Equivalence, equivalence, joint_after_mixing, unit_change
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.model import Model
from jmprior.core.priors import Priors
from jmprior.core.readings import Converted
from jmprior.core.transforms import Move
from jmprior.core.units import Conversion
from jmprior.core.wording import counted, number
from jmprior.operations import tables
from jmprior.operations.hazard_ratios import implications
from jmprior.schemas.answers import INTERPRETATION
from jmprior.schemas.base import require_rows_out
from jmprior.schemas.contrasts import ContrastRow, build_contrasts
from jmprior.schemas.joint_priors import AnyJointPrior, joint_schema
from jmprior.schemas.priors import FixedPrior
from jmprior.schemas.rescale import ChangeRow, RescaleRequest, RescaleResponse
from jmprior.schemas.terms import Range, Specification, Term, build_model, completed, own_row


def rescale(request: RescaleRequest) -> RescaleResponse:
    old, priors = request.build()
    targets = _targets(request)
    new = build_model(targets, "to")
    change = equivalence(old, new)
    targets = [_with_scale_facts(target, old, new, change, index) for index, target in enumerate(targets)]
    specification, built = completed(*_with_priors(request, targets, old, new, priors, change))

    kept: Sequence[Any] = []
    unchanged: Sequence[Any] = []
    found: list[Finding] = []
    if request.contrasts:
        contrasts = build_contrasts(old, request.contrasts)
        require_rows_out(2 * len(contrasts.labels) * len(request.levels), "contrasts", contrasts.labels)
        kept, found = implications(old, priors, contrasts, request.levels)
        moved = contrasts._replace(differences=contrasts.differences @ change.inverse.T)
        unchanged, also = implications(new, _as_typed(request, targets, priors), moved, request.levels)
        found += [finding for finding in also if finding.code in ("overflow", "moment_undefined")]

    conversions = [
        Converted(index, str(before.unit), str(after.unit), conversion.factor, conversion.offset)
        for index, (before, after) in enumerate(zip(old.terms, new.terms, strict=True))
        if (conversion := unit_change(before, after)) != Conversion(1.0)
    ]
    return {
        "terms": specification.terms,
        "joint_prior": specification.joint_prior,
        "coefficients": tables.coefficient_rows(specification, built),
        "changes": [_change_row(old, new, change, index) for index in range(len(targets))],
        "hazard_ratios": kept,
        "if_unchanged": unchanged,
        "conversions": tables.conversion_rows(new, conversions),
        "findings": tables.finding_rows(
            sign_restrictions(*built), link_findings(*built), found, _baseline_findings(new, change)
        ),
        "interpretation": INTERPRETATION,
    }


def _targets(request: RescaleRequest) -> list[Term]:
    if len(request.to) != len(request.terms):
        raise Refusal(
            "invalid_request", f"Describe every term anew, in order: {counted(len(request.terms), 'term')}.", "to"
        )
    targets = []
    for index, (old, new) in enumerate(zip(request.terms, request.to, strict=True)):
        if new.prior is not None:
            raise Refusal("invalid_request", "Leave the prior out: rescale works it out.", f"to[{index}].prior")
        targets.append(new.with_substance_of(old))
    return targets


def _with_scale_facts(target: Term, old: Model, new: Model, change: Equivalence, index: int) -> Term:
    """The old term's reference SD and range, converted, where the new one states none."""
    before, after, feature = old.terms[index], new.terms[index], change.features[index]
    facts: dict[str, object] = {}
    if before.reference_sd and feature and after.reference_sd is None:
        facts["reference_sd"] = before.reference_sd / abs(feature.factor)
    if before.range and after.range is None:
        ends = None
        if before.feature.natural or (before.feature.keeps_offset and not before.scale.onto and not after.scale.onto):
            level = unit_change(before, after)
            ends = [level.factor * end + level.offset for end in before.range]
        elif feature and math.isfinite(feature.offset) and not before.level_steps and not after.level_steps:
            ends = [(end - feature.offset) / feature.factor for end in before.range]
        if ends:
            facts["range"] = Range(lower=min(ends), upper=max(ends))
    return target.model_copy(update=facts)


def _with_priors(
    request: RescaleRequest, targets: list[Term], old: Model, new: Model, priors: Priors, change: Equivalence
) -> tuple[list[Term], AnyJointPrior | None]:
    members, joint = joint_after_mixing(old, priors, change)
    known = not joint.root.any() and priors.joint is None
    terms = []
    for index, (stated, target) in enumerate(zip(request.terms, targets, strict=True)):
        prior = None
        if index not in members and stated.prior is not None:
            prior = stated.prior.scaled(float(change.matrix[index, index]), partial(_restated, old, new, change, index))
        elif known:
            prior = FixedPrior.model_construct(value=float(joint.location[members.index(index)]))
        terms.append(target.model_copy(update={"prior": prior}))
    return terms, None if known else joint_schema(joint.df, joint.location, joint.scale_matrix)


def _restated(old: Model, new: Model, change: Equivalence, index: int, row: ContrastRow) -> ContrastRow:
    """A `hazard_ratio_for` row that means the same to the new term, and says its units."""
    row, term = own_row(old, index, row), old.terms[index]
    if not Address(unit=row.get("unit")).scale_word:
        return row
    # SDs and modeled units belong to the old description, so the move is put in terms that outlive it.
    move = next(levels.move for levels in build_contrasts(old, [row]).levels if levels.term == index)
    assert move.delta is not None
    stated: ContrastRow = {"label": row["label"]} if "label" in row else {}
    if term.feature.natural:
        natural = carry(term.off_scale, move)
        if natural == Move():  # The term is linear on its scale, so any start will do.
            start = np.maximum(-move.delta, 0.0)
            natural = carry(term.off_scale, Move(start, start + move.delta, move.delta))
        return own_row(old, index, stated | _as_row(natural))
    feature = change.features[index]
    if feature is None or (move.start is not None and math.isnan(feature.offset)):
        raise Refusal(
            "not_expressible", "This row has no counterpart on the new scale.", f"terms[{index}].prior.hazard_ratio_for"
        )
    level = None if move.start is None else (move.start - feature.offset) / feature.factor
    return own_row(new, index, stated | _as_row(Move(level, None, move.delta / feature.factor)) | {"unit": MODELED})


def _as_row(move: Move) -> ContrastRow:
    row: ContrastRow = {} if move.start is None else {"from": float(move.start[0])}
    if move.delta is not None:
        return row | {"by": float(move.delta[0])}
    assert move.log_ratio is not None
    return {"ratio": math.exp(move.log_ratio[0])}


def _as_typed(request: RescaleRequest, targets: list[Term], priors: Priors) -> Priors:
    """The old priors, copied onto the new terms word for word."""
    terms = [target.model_copy(update={"prior": old.prior}) for old, target in zip(request.terms, targets, strict=True)]
    try:
        return Specification.model_construct(terms=terms, joint_prior=request.joint_prior).build().priors
    except Refusal:
        return priors  # A hazard_ratio_for row means nothing to the new term, so only its numbers could be kept.


def _change_row(old: Model, new: Model, change: Equivalence, index: int) -> ChangeRow:
    shares = zip(change.matrix[:, index].tolist(), old.names, strict=True)
    mixed = change.mixed[index]
    return {
        "name": new.names[index],
        "factor": None if mixed else float(change.matrix[index, index]),
        "offset": None if mixed else float(change.offsets[index]),
        "new_coefficient": " + ".join(f"{number(share)} × {name}" for share, name in shares if share),
    }


def _baseline_findings(new: Model, change: Equivalence) -> Iterator[Finding]:
    for index in np.flatnonzero(np.isnan(change.offsets)).tolist():
        yield Finding(
            "baseline_changes",
            "warning",
            f"to[{index}]",
            f"{new.formula(index)} differs from the old term by an amount that grows with time, so its offset is null. "
            "Hazard ratios are unchanged, but only a flexible baseline hazard can absorb it; a Weibull cannot.",
        )
