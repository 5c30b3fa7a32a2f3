"""The matrix that takes the new columns to the old, and all that moves with it."""

import math
from typing import NamedTuple

import numpy as np

from jmprior.analyses.rescaling.check import require_accurate
from jmprior.analyses.rescaling.knots import has_bases_of, with_steps_reached
from jmprior.analyses.rescaling.priors import carried_priors, mapped_exactly, mixed_columns
from jmprior.analyses.rescaling.reasons import drifting_area, require_within_reach, why_not_equivalent
from jmprior.core.arrays import Array
from jmprior.core.coefficients.fits import NormalFit
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.moves import Converted
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding
from jmprior.core.terms.algebra import Expression
from jmprior.core.terms.model import Model
from jmprior.core.terms.relations import LinearSpan, Symbols, feature_change, unit_change
from jmprior.core.terms.term import Term
from jmprior.core.units import Conversion
from jmprior.core.wording import counted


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
    if (terms := list(map(with_steps_reached, old.model.terms, new.terms))) != list(new.terms):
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
    carried = carried_priors(old, new, matrix, inverse)
    if isinstance(old.fit, NormalFit) and old.fit.correlated:
        mapped_exactly(old.fit.joint, matrix.T, inverse.T)
    fit = old.fit and old.fit.mapped(matrix.T, [column.name for column in new.columns])
    return Rescaled(
        carried._replace(fit=fit), matrix, inverse, offsets, mixed_columns(new, matrix), conversions, findings
    )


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
                require_within_reach(old.terms[owner], new.terms[owner])
            before = "the old term" if new.formula(place) == old.formula(place) else old.formula(place)
            message = f"{new.formula(place)} is another model than {before}, so no prior on it means the same."
            reason = drifting_area(old.factors(place), new.factors(place))
            reason = reason or why_not_equivalent(old.terms[owner], new.terms[owner])
            raise Refusal("not_equivalent", f"{message} {reason}", f"{new.path}[{owner}]")
        offsets[place] = found.offset
        for other, weight in found.weights.items():
            weights[place, other] = weight
    return weights, offsets


def _remove_rounding(old: Model, new: Model, matrix: Array, inverse: Array) -> None:
    """A basis's columns are related through sums that leave some rounding where they cancel."""
    for index, own in enumerate(new.columns_of):
        if len(own) == 1:
            continue
        blocks = [each[own.start : own.stop, own.start : own.stop] for each in (matrix, inverse)]
        factors = [index, old.named(times)] if (times := old.terms[index].times) else [index]
        if all(has_bases_of(old.terms[each], new.terms[each], same_kind=True) for each in factors):
            # Each new column is the old one, times one factor.
            for block in blocks:
                block[:] = np.median(block.diagonal()) * np.eye(len(own))
        else:  # The columns are of like size, so a weight this small is rounding.
            blocks[0][np.abs(blocks[0]) < 1e-10 * np.abs(blocks[0]).max(axis=1, keepdims=True)] = 0.0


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
