"""The old priors, carried through the matrix onto the new columns."""

from functools import partial

import numpy as np

from jmprior.core.arrays import Array
from jmprior.core.coefficients.elliptical import Elliptical, matrix_root
from jmprior.core.coefficients.priors import Prior, RatioFor
from jmprior.core.coefficients.specification import Specification, columns_without_prior
from jmprior.core.contrasts.moves import Row, StatedMove
from jmprior.core.contrasts.restating import restated
from jmprior.core.contrasts.table import time_unit_of
from jmprior.core.distributions.families import FAMILIES
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model
from jmprior.core.units import DAYS_PER
from jmprior.core.wording import listed

# The share of a variance that rounding may lose.
_LOST = 1e-6


def mixed_columns(model: Model, matrix: Array) -> set[int]:
    """The columns whose coefficients are not simply scaled, each term's by one factor."""
    old_columns, new_columns = (each.tolist() for each in matrix.nonzero())
    mixed = {column for pair in zip(old_columns, new_columns, strict=True) if pair[0] != pair[1] for column in pair}
    # One prior serves all of a term's columns only if they are all scaled alike.
    for own in (own for own in model.columns_of if len(own) > 1):
        if mixed.intersection(own) or not np.allclose(np.diag(matrix)[own], matrix[own[0], own[0]], 1e-9, 0.0):
            mixed.update(own)
    return mixed


def carried_priors(old: Specification, new: Model, matrix: Array, inverse: Array) -> Specification:
    """A coefficient that is only scaled keeps its family. Those that mix, or were joint, share one joint prior."""
    # Beside a fit some columns may have no prior. They get none, so what is added to their coefficients is no matter.
    lacking = [] if old.joint else columns_without_prior(old.model, old.priors)
    into_stated = matrix.copy()
    into_stated[:, lacking] = 0.0
    mixed = mixed_columns(new, into_stated)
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
    return mapped_exactly(joint, matrix[block].T, inverse[block].T)


def mapped_exactly(joint: Elliptical, matrix: Array, inverse: Array) -> Elliptical:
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
