"""The same priors, for another description of the same model."""

import math
from collections.abc import Mapping, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from jmprior.analyses.implications import Implications, implications
from jmprior.analyses.rescaling_check import converted_feature, require_accurate
from jmprior.core.arrays import Array, significant
from jmprior.core.coefficients.elliptical import Elliptical, matrix_root
from jmprior.core.coefficients.fits import NormalFit
from jmprior.core.coefficients.priors import Prior, RatioFor
from jmprior.core.coefficients.specification import Specification, columns_without_prior
from jmprior.core.contrasts.moves import Converted, Row, StatedMove
from jmprior.core.contrasts.restating import restated
from jmprior.core.contrasts.table import Contrasts, time_unit_of
from jmprior.core.distributions.families import FAMILIES
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding
from jmprior.core.terms.algebra import RTOL, Expression
from jmprior.core.terms.bases import KINDS, Basis
from jmprior.core.terms.model import Model
from jmprior.core.terms.relations import LinearSpan, Symbols, feature_change, unit_change
from jmprior.core.terms.steps import evaluate, inputs_giving
from jmprior.core.terms.term import Term
from jmprior.core.terms.transforms import Log, Square, Standardize
from jmprior.core.units import DAYS_PER, Conversion
from jmprior.core.wording import counted, listed

# The share of a variance that rounding may lose.
_LOST = 1e-6


class Rescaled(NamedTuple):
    """old columns = `matrix` @ new columns + `offsets`, and so new coefficients = `matrix`.T @ old coefficients."""

    specification: Specification
    matrix: Array
    inverse: Array
    # nan where what the baseline absorbs grows with time.
    offsets: Array
    # The columns whose coefficients mix with others'.
    mixed: set[int]
    conversions: list[Converted]
    findings: list[Finding]


def rescale(old: Specification, new: Model) -> Rescaled:
    for index, (before, after) in enumerate(zip(old.model.columns_of, new.columns_of, strict=True)):
        if len(before) != len(after):
            message = f"This is another model: it has {counted(len(after), 'coefficient')}, for the old {len(before)}."
            raise Refusal("not_equivalent", message, f"{new.path}[{index}]")
    symbols = Symbols()
    old_columns, new_columns = expressions(symbols, old.model), expressions(symbols, new)
    matrix, offsets = _in_terms_of(old_columns, LinearSpan(symbols, new_columns), old.model, new)
    inverse, _ = _in_terms_of(new_columns, LinearSpan(symbols, old_columns), old.model, new)
    _remove_rounding(old.model, new, matrix, inverse)
    require_accurate(old.model, new, matrix, inverse)
    if (terms := list(map(_with_steps_reached, old.model.terms, new.terms))) != list(new.terms):
        new = Model(terms, new.path, new.causes)
    pairs = list(zip(old.model.terms, new.terms, strict=True))
    new = new.with_ranges_and_sds([_with_range_and_sd(*pair) for pair in pairs])
    conversions = [
        Converted(index, str(source.unit), str(target.unit), change.factor, change.offset)
        for index, (source, target) in enumerate(pairs)
        if source.quantity.marker == target.quantity.marker
        and (change := unit_change(source, target)) != Conversion(1.0)
    ]
    findings = [
        Finding(
            "baseline_changes",
            "warning",
            f"to[{new.columns[column].owner}]",
            f"{new.formula(column)} differs from the old term by an amount that grows with time, so its offset is "
            "null. Hazard ratios are unchanged, but only a flexible baseline hazard can absorb it; a Weibull cannot.",
        )
        for column, offset in enumerate(offsets.tolist())
        if math.isnan(offset)
    ]
    carried = _carried(old, new, matrix, inverse)
    if isinstance(old.fit, NormalFit) and old.fit.correlated:
        _mapped_exactly(old.fit.joint, matrix.T, inverse.T)
    fit = old.fit and old.fit.mapped(matrix.T, [column.name for column in new.columns])
    return Rescaled(carried._replace(fit=fit), matrix, inverse, offsets, _mixed(new, matrix), conversions, findings)


def _with_steps_reached(old: Term, new: Term) -> Term:
    """To the algebra, numbers that agree in 11 digits are one. But a level at the old knot must reach the new one.

    So where a knot or a center was typed with too few digits, the knot gives way to the old one's own conversion.
    """
    if old.basis and (basis := new.basis_as_reached) and basis.stepped:
        new = new._replace(basis=_lowered(basis, [_converted_knot(old, new, knot) for knot in old.basis.knots]))
    if new.over_time and new.over_time.stepped and (exact := with_bases_of(old, new, {"over_time": None}).over_time):
        new = new._replace(over_time=_lowered(new.over_time, exact.knots))
    return new


def _converted_knot(old: Term, new: Term, knot: float) -> float:
    levels = np.array(inputs_giving(old.level_steps + old.transform, knot))
    # The knot was rounded, and the level that it stands for most likely has few digits.
    short = np.array([significant(level, 10) for level in levels.tolist()])
    levels = np.where(np.abs(short - levels) <= 1e-13 * np.abs(levels), short, levels)
    return float(evaluate(new.transform, converted_feature(old, new, levels)).min(initial=np.inf))


def _lowered(steps: Basis, exact: Sequence[float]) -> Basis:
    """Half of a knot's margin is left for the rounding of the level."""
    rows = zip(steps.knots, steps.margins.tolist(), exact, strict=True)
    return Basis(
        steps.name, tuple(significant(own, 15) if own < knot - margin / 2 else knot for knot, margin, own in rows)
    )


def _remove_rounding(old: Model, new: Model, matrix: Array, inverse: Array) -> None:
    """A basis's columns are related through sums that leave some rounding where they cancel."""
    for index, own in enumerate(new.columns_of):
        if len(own) == 1:
            continue
        blocks = [each[own.start : own.stop, own.start : own.stop] for each in (matrix, inverse)]
        factors = [index, old.named(times)] if (times := old.terms[index].times) else [index]
        if all(_has_bases_of(old.terms[each], new.terms[each], same_kind=True) for each in factors):
            # Each new column is the old one, times one factor.
            for block in blocks:
                block[:] = np.median(block.diagonal()) * np.eye(len(own))
        else:  # The columns are of like size, so a weight this small is rounding.
            blocks[0][np.abs(blocks[0]) < 1e-10 * np.abs(blocks[0]).max(axis=1, keepdims=True)] = 0.0


def _mixed(model: Model, matrix: Array) -> set[int]:
    """The columns whose coefficients are not simply scaled, each term's by one factor."""
    old_columns, new_columns = (each.tolist() for each in matrix.nonzero())
    mixed = {column for pair in zip(old_columns, new_columns, strict=True) if pair[0] != pair[1] for column in pair}
    # One prior serves all of a term's columns only if they are all scaled alike.
    for own in (own for own in model.columns_of if len(own) > 1):
        if mixed.intersection(own) or not np.allclose(np.diag(matrix)[own], matrix[own[0], own[0]], 1e-9, 0.0):
            mixed.update(own)
    return mixed


def with_bases_of(old: Term, new: Term, kinds: Mapping[str, str | None]) -> Term:
    """The new term with the old one's knots, converted, for each of `basis` and `over_time` in `kinds`.

    The kind stays as it was, unless `kinds` names another.
    """
    for field, kind in kinds.items():
        if kind and (own := getattr(old, field)) and own.stepped != KINDS[kind].stepped:
            raise Refusal("not_equivalent", "Steps and a curve without jumps are different models.", f"{field}.kind")
    if "basis" in kinds and old.basis:
        change = feature_change(old, new, transformed=True) if old.quantity == new.quantity else None
        if change is None or not change.factor > 0 or math.isnan(change.offset):
            raise _not_linear(old, new)
        new = new._replace(basis=old.basis.moved(1 / change.factor, -change.offset / change.factor, kinds["basis"]))
    if "over_time" in kinds and old.over_time:
        new = new._replace(time_unit=new.time_unit or old.time_unit)
        factor = DAYS_PER[old.time_unit or "day"] / DAYS_PER[new.time_unit or "day"]
        new = new._replace(over_time=old.over_time.moved(factor, 0.0, kinds["over_time"]))
    return new


def _not_linear(old: Term, new: Term) -> Refusal:
    message = "This is no rising linear function of what the old basis takes"
    if old.basis and old.basis.stepped and old.quantity == new.quantity:
        return Refusal(
            "not_expressible",
            f"{message}, and only then are steps converted. Steps that start at the same levels of the marker, in the "
            "same order, keep their priors as they are.",
        )
    return Refusal("not_equivalent", f"{message}, so its knots have no counterpart.")


def expressions(symbols: Symbols, model: Model) -> list[Expression]:
    """Each whole column, written out."""
    factors = []
    for column in model.columns:
        with within(f"{model.path}[{column.owner}]"):
            factors.append(symbols.through(column.term.transform, symbols.feature(column.term)))
    return model.multiplied(symbols, factors)


def _in_terms_of(columns: list[Expression], others: LinearSpan, old: Model, new: Model) -> tuple[Array, Array]:
    """The weights and the offset that give each column from the other description's, its own term's among them."""
    weights, offsets = np.zeros((len(columns), len(columns))), np.zeros(len(columns))
    for place, column in enumerate(columns):
        owner = old.columns[place].owner
        if (found := others.express(column)) is None or found.weights.keys().isdisjoint(old.columns_of[owner]):
            with within(f"{new.path}[{owner}]"):
                _require_within_reach(old.terms[owner], new.terms[owner])
            before = "the old term" if new.formula(place) == old.formula(place) else old.formula(place)
            message = f"{new.formula(place)} is another model than {before}, so no prior on it means the same."
            reason = _drifting_area(old.factors(place), new.factors(place))
            reason = reason or _reason(old.terms[owner], new.terms[owner])
            raise Refusal("not_equivalent", f"{message} {reason}", f"{new.path}[{owner}]")
        offsets[place] = found.offset
        for other, weight in found.weights.items():
            weights[place, other] = weight
    return weights, offsets


def _require_within_reach(old: Term, new: Term) -> None:
    """Refuses the bases for which the algebra's failure does not show that the model is another."""
    if not (old.basis and new.basis) or old.quantity != new.quantity or old.cause != new.cause:
        return
    if old.basis.stepped and new.basis.stepped:
        with_bases_of(old, new, {"basis": None})  # Refuses steps that no linear change converts.
    if not (old.times or new.times or old.over_time) and _has_bases_of(old, new):
        raise Refusal(
            "accuracy_not_reached",
            "Rounding hides whether this basis is the old one. If you typed its knots, leave them out. Otherwise some "
            "are very close together, or all but 0: keep the old terms, and state the contrasts in the new unit.",
        )


def _drifting_area(old: list[Term], new: list[Term]) -> str | None:
    """The reason, if it is that a unit with another zero on the modeled scale adds a multiple of time to an area."""
    for before, after in zip(old, new, strict=False):
        change = feature_change(before, after) if before.quantity == after.quantity else None
        if change and math.isnan(change.offset) and (len(old) > 1 or not before.linear):
            return "The area gains an amount that grows with time. The baseline absorbs that only in a linear term."
    return None


def _reason(old: Term, new: Term) -> str:
    if old.marker.casefold() != new.marker.casefold():
        return "It reads another marker. Describe the same terms, in the same order."
    if {old.feature.name, new.feature.name} == {"area", "average"}:
        return "An integral is a running mean times the time elapsed, which changes during follow-up."
    if old.quantity[1:] != new.quantity[1:]:
        return "Its feature, lag or window differs. A lag and a window are in the term's own time_unit."
    if not _has_bases_of(old, new):
        pairs = ((old.basis, new.basis), (old.over_time, new.over_time))
        if all(_kinds_agree(a, b) if a and b else a == b for a, b in pairs):
            return "Its basis spans other curves. Leave the knots out, and they are converted exactly."
        return "Its basis spans other curves. Keep the old one's kind and degree."
    if old.cause != new.cause:
        return "It is in another cause's hazard."
    if old.in_log_time and old.time_unit != new.time_unit:
        return "Another unit under log time adds a multiple of the constant part, which must be a term too."
    if old.times or new.times or (old.basis and old.over_time):
        return (
            "Recentering a factor of an interaction, or giving it another basis, adds a multiple of the other factor, "
            "which must be a term too."
        )
    if old.over_time and new.over_time and old.over_time.name != new.over_time.name:
        return "Another basis of time adds a multiple of the constant part, which must be a term too."
    old_steps, new_steps = (
        [type(step) for step in term.onto_scale + term.transform if type(step) is not Standardize]
        for term in (old, new)
    )
    if old_steps == new_steps and Log in old_steps:
        return "A constant added before a log, or a unit with another zero, changes the shape of the link."
    if old_steps == new_steps and Square in old_steps:
        return "Moving the center of a square adds a linear term. Put a linear term in both descriptions."
    return "The two links differ by more than a factor and a constant, as far as algebra can show."


def _has_bases_of(old: Term, new: Term, same_kind: bool = False) -> bool:
    """Whether the new term's bases are the old one's, converted, or unless `same_kind` span the same curves."""
    try:
        converted = with_bases_of(old, new, {"basis": None, "over_time": None})
    except Refusal:
        return False
    pairs = ((old.basis and converted.basis, new.basis), (old.over_time and converted.over_time, new.over_time))
    return all(_span_alike(a, b, same_kind) if a and b else a == b for a, b in pairs)


def _kinds_agree(a: Basis, b: Basis, same_kind: bool = False) -> bool:
    return (a.name, a.degree) == (b.name, b.degree) or (a.natural and b.natural and not same_kind)


def _span_alike(a: Basis, b: Basis, same_kind: bool) -> bool:
    if not _kinds_agree(a, b, same_kind) or len(a.breaks) != len(b.breaks):
        return False
    return np.allclose(a.breaks, b.breaks, 0.0, RTOL * max(map(abs, a.breaks), default=0.0))


def _with_range_and_sd(old: Term, new: Term) -> Term:
    """The old term's reference SD and range, converted, where the new one reads the same quantity and states none."""
    if old.quantity != new.quantity or not (old.reference_sd or old.range):
        return new
    feature = feature_change(old, new)
    if old.reference_sd and feature and new.reference_sd is None:
        new = new._replace(reference_sd=old.reference_sd / abs(feature.factor))
    if old.range and new.range is None:
        if old.feature.keeps_offset:
            change = unit_change(old, new)
            lower, upper = (change.factor * end + change.offset for end in old.range)
            new = new._replace(range=(lower, upper))
        elif feature and math.isfinite(feature.offset):
            lower, upper = sorted((end - feature.offset) / feature.factor for end in old.range)
            new = new._replace(range=(lower, upper))
    return new


def _carried(old: Specification, new: Model, matrix: Array, inverse: Array) -> Specification:
    """A coefficient that is only scaled keeps its family. Those that mix, or were joint, share one joint prior."""
    # Beside a fit some columns may have no prior. They get none, so what is added to their coefficients is no matter.
    lacking = [] if old.joint else columns_without_prior(old.model, old.priors)
    into_stated = matrix.copy()
    into_stated[:, lacking] = 0.0
    mixed = _mixed(new, into_stated)
    priors: list[Prior | None] = [None] * len(old.priors)
    members, joint = [], None
    if old.joint or mixed:
        members = sorted({*mixed, *old.joint_columns})
        if needed := sorted(mixed.intersection(lacking)):
            reason = "This change mixes its coefficient into one that has a prior"
            raise _for_want_of_prior(old.model, needed[0], reason)
        joint = _mapped_joint(old, members, matrix, inverse)
        if old.joint is None and (fixed := _as_fixed(new, members, joint)):
            priors, joint = [fixed.get(index) for index in range(len(priors))], None
        elif lacking:
            reason = "This change turns the others' priors into a joint_prior, which covers every term that has none"
            raise _for_want_of_prior(old.model, lacking[0], reason)
    for index, prior in enumerate(old.priors):
        if prior is not None and (column := new.columns_of[index][0]) not in members:
            with within(f"terms[{index}].prior"):
                scaled = prior.scaled(matrix.item(column, column))
                priors[index] = scaled.with_rows(partial(_restated, old.model, new, index))
    return Specification.of(new, priors, joint, partial=bool(lacking))


def _for_want_of_prior(model: Model, column: int, reason: str) -> Refusal:
    message = f"Give this term a prior, or leave all priors out to rescale the fit alone. {reason}."
    return Refusal("invalid_request", message, f"terms[{model.columns[column].owner}].prior")


def _as_fixed(model: Model, members: list[int], joint: Elliptical) -> dict[int, Prior] | None:
    """A fixed prior for each term, if the joint has no spread and gives all of a term's columns one value."""
    values = {(model.columns[each].owner, value) for each, value in zip(members, joint.location.tolist(), strict=True)}
    fixed = {term: Prior(FAMILIES["fixed"], {"value": value}) for term, value in values}
    return None if joint.root.any() or len(fixed) < len(values) else fixed


def _mapped_joint(old: Specification, members: list[int], matrix: Array, inverse: Array) -> Elliptical:
    if (joint := old.prior.elliptical(members)) is None:
        raise Refusal(
            "not_expressible",
            f"This change mixes the coefficients of {listed(old.model.columns[each].name for each in members)}, into "
            "a joint prior that is no normal or t. It is exact for normal priors, or for one joint_prior over all "
            "these terms.",
            "to",
        )
    block = np.ix_(members, members)
    return _mapped_exactly(joint, matrix[block].T, inverse[block].T)


def _mapped_exactly(joint: Elliptical, matrix: Array, inverse: Array) -> Elliptical:
    """The answer holds a covariance, whose rounding can lose most of a prior on nearly dependent columns."""
    mapped = joint.mapped(matrix)
    if mapped.root.any():
        back = inverse @ matrix_root(mapped.scale_matrix / 2 + mapped.scale_matrix.T / 2)
        scales = np.where(joint.scales > 0, joint.scales, np.inf)
        if (np.abs(back @ back.T - joint.scale_matrix) / scales / scales[:, None]).max() > _LOST:
            raise Refusal(
                "accuracy_not_reached",
                "The old or new terms are so nearly dependent that a covariance of 16 digits cannot hold the same "
                "hazard ratios. Center the terms, or take the log of a skewed marker.",
                "to",
            )
    return mapped


def _restated(old: Model, new: Model, term: int, ratio_for: RatioFor) -> RatioFor:
    row = ratio_for.full_row
    with within("hazard_ratio_for"):
        if row.quantity.scale_word or old.terms[term].covariate:
            quantity, numbers = restated(StatedMove.of(old, *row[:2]), new.terms[term], from_any_start=True)
            row = row._replace(quantity=quantity, numbers=numbers)
        if row.time is not None:
            row = _with_time_unit(new, row, row.time, time_unit_of(old, ratio_for.full_row.quantity.time_unit))
    return RatioFor.read(new, term, row)


def _with_time_unit(new: Model, row: Row, time: Array, time_unit: str) -> Row:
    """The row at `time`, in `time_unit`, stated so that it does not rest on the terms' unit of time."""
    own_unit = row.quantity.time_unit or time_unit
    quantity = row.quantity._replace(time_unit=own_unit)
    stated = StatedMove.of(new, quantity, row.numbers)
    if stated.home.feature.time_power and own_unit != stated.home.time_unit:
        # Beside a time, a slope in another time unit than its term's must have its unit written whole.
        quantity = quantity._replace(unit=stated.unit_text)
    return row._replace(quantity=quantity, time=time * (DAYS_PER[time_unit] / DAYS_PER[own_unit]))


def if_unchanged(old: Specification, rescaled: Rescaled, contrasts: Contrasts, coverages: list[float]) -> Implications:
    """The mistake that rescaling prevents: the old priors, copied onto the new terms word for word."""
    moved = contrasts._replace(differences=contrasts.differences @ rescaled.inverse.T)
    return implications(_with_numbers_kept(old, rescaled.specification.model), moved, coverages)


def _with_numbers_kept(old: Specification, new: Model) -> Specification:
    def reread(term: int, ratio_for: RatioFor) -> RatioFor:
        return RatioFor.read(new, term, ratio_for.row)

    if old.fit:
        return old._replace(model=new)
    try:
        priors = [prior and prior.with_rows(partial(reread, index)) for index, prior in enumerate(old.priors)]
    except Refusal:  # A hazard_ratio_for row means nothing to the new term, so the coefficient's prior is kept.
        return old._replace(model=new)
    return Specification.of(new, priors, old.joint)
