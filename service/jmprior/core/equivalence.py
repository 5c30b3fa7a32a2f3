"""Whether two descriptions of the terms are one model, and how the coefficients of one give the other's."""

import math
from collections.abc import Hashable, Sequence
from typing import NamedTuple

import numpy as np

from jmprior.core.arrays import Array, Mask
from jmprior.core.distributions.symmetric import NORMAL, POINT, StudentT
from jmprior.core.errors import Refusal, within
from jmprior.core.expressions import Algebra, Expression, affine, combined, leading, product
from jmprior.core.model import Model
from jmprior.core.priors import JointPrior, Priors
from jmprior.core.terms import Term, in_days
from jmprior.core.transforms import Log, Square, Standardize
from jmprior.core.units import DAYS_PER, Conversion, convert
from jmprior.core.wording import listed

_ELAPSED = "elapsed time"


class Equivalence(NamedTuple):
    """old terms = `matrix` @ new terms + `offsets`, and so new coefficients = `matrix`.T @ old coefficients."""

    matrix: Array
    inverse: Array
    # nan where what the baseline absorbs grows with time.
    offsets: Array
    # For each term, old feature = factor × new feature + offset on the modeled scales, where that is so.
    features: list[Conversion | None]

    @property
    def mixed(self) -> Mask:
        off_diagonal = (self.matrix != 0) & ~np.eye(len(self.matrix), dtype=bool)
        return off_diagonal.any(axis=0) | off_diagonal.any(axis=1)  # type: ignore[no-any-return]


def unit_change(old: Term, new: Term) -> Conversion:
    """From the old term's natural unit to the new one's."""
    if old.unit == new.unit:
        return Conversion(1.0)
    if old.unit is None or new.unit is None:
        raise Refusal(
            "incompatible_units", f"{old.marker} has a unit in one description and none in the other.", "unit"
        )
    with within("unit"):
        return convert(old.unit, new.unit, new.substance)


class _Writer:
    """Writes terms as expressions in each marker's first stated unit, with time in days."""

    def __init__(self, old: Model) -> None:
        self.algebra = Algebra()
        self.first = {term.marker.casefold(): term for term in reversed(old.terms)}

    def _modeled(self, term: Term, when: Hashable) -> Expression:
        marker = term.marker.casefold()
        change = unit_change(self.first.get(marker, term), term)
        level = affine(self.algebra.atom((when, marker)), change.factor, change.offset)
        for step in term.onto_scale:
            level = self.algebra.apply(step, level)
        return level

    def feature(self, term: Term) -> Expression:
        quantity = term.quantity
        if term.feature.name in ("value", "covariate"):
            return self._modeled(term, (term.feature.name, quantity.lag))
        if term.feature.name == "change" and quantity.window:
            earlier = in_days(quantity.lag + quantity.window, "day")
            return combined(self._modeled(term, ("value", quantity.lag)), self._modeled(term, ("value", earlier)), -1.0)
        level = self._modeled(term, "trajectory")
        # Every other feature is a linear operator on the trajectory.
        result: Expression = {}
        for monomial, coefficient in level.items():
            if monomial:
                result = combined(result, self.algebra.atom(quantity[1:], {monomial: 1.0}), coefficient)
            elif term.feature.keeps_offset:
                result = affine(result, 1.0, coefficient)
            elif term.feature.time_power > 0:
                result = combined(result, self.algebra.atom((_ELAPSED, *quantity[2:])), coefficient)
        return affine(result, DAYS_PER[term.time_unit or "day"] ** -term.feature.time_power)

    def terms(self, model: Model) -> tuple[list[Expression], list[Expression]]:
        """Each term's feature, and the whole term."""
        features, transformed = [], []
        for index, term in enumerate(model.terms):
            with within(f"{model.path}[{index}]"):
                try:
                    features.append(x := self.feature(term))
                    for step in term.transform:
                        x = self.algebra.apply(step, x)
                    usable = bool(self.varying(x)) and all(1e-150 < abs(value) < 1e150 for value in x.values())
                except (OverflowError, ValueError, ZeroDivisionError):
                    usable = False
                if not usable:
                    raise Refusal("limit_exceeded", "Written out, this term has numbers beyond 1e±150.", "transform")
                transformed.append(x)
        return features, [
            product(x, transformed[model.partners[index]]) if index in model.partners else x
            for index, x in enumerate(transformed)
        ]

    def varying(self, x: Expression) -> Expression:
        """Without what is the same for all subjects at one time, which the baseline hazard absorbs."""
        kinds = [atom.kind for atom in self.algebra.atoms]
        elapsed = {index for index, kind in enumerate(kinds) if isinstance(kind, tuple) and kind[0] == _ELAPSED}
        return {monomial: value for monomial, value in x.items() if any(atom not in elapsed for atom, _ in monomial)}

    def express(self, x: Expression, basis: Sequence[Expression]) -> tuple[Array, float] | None:
        """Weights and an offset with x = weights @ basis + offset, by elimination."""
        reduced: list[tuple[Expression, Array]] = []
        for place, vector in enumerate(basis):
            rest, weights = self._reduce(vector, np.eye(len(basis))[place], reduced)
            if self.varying(rest):
                reduced.append((rest, weights))
        rest, weights = self._reduce(x, np.zeros(len(basis)), reduced)
        if self.varying(rest):
            return None
        return -weights + 0.0, math.nan if any(rest) else rest.get((), 0.0)

    def _reduce(
        self, x: Expression, weights: Array, reduced: list[tuple[Expression, Array]]
    ) -> tuple[Expression, Array]:
        for vector, vector_weights in reduced:
            pivot = leading(self.varying(vector))
            if share := x.get(pivot, 0.0) / vector[pivot]:
                x, change = combined(x, vector, -share), share * vector_weights
                weights = np.where(np.abs(weights - change) <= 1e-11 * np.abs(change), 0.0, weights - change)
        return x, weights

    def relate(
        self, these: Sequence[Expression], those: Sequence[Expression], index: int
    ) -> tuple[Array, float] | None:
        """Term `index` of one description in the terms of the other: in its own counterpart alone, if possible."""
        if alone := self.express(these[index], [those[index]]):
            return alone[0] * np.eye(len(those))[index], alone[1]
        together = self.express(these[index], those)
        return together if together and together[0][index] else None


def equivalence(old: Model, new: Model) -> Equivalence:
    writer = _Writer(old)
    (old_features, old_terms), (new_features, new_terms) = writer.terms(old), writer.terms(new)
    forward, backward, features = [], [], []
    for index in range(len(old_terms)):
        there, back = writer.relate(old_terms, new_terms, index), writer.relate(new_terms, old_terms, index)
        if there is None or back is None:
            message = (
                f"{new.formula(index)} is another model than {old.formula(index)}, so no prior on it means the same."
            )
            raise Refusal("not_equivalent", f"{message} {_reason(old, new, index)}", f"{new.path}[{index}]")
        forward.append(there)
        backward.append(back[0])
        feature = writer.express(old_features[index], [new_features[index]])
        features.append(Conversion(float(feature[0][0]), feature[1]) if feature else None)
    matrix, offsets = zip(*forward, strict=True)
    return Equivalence(np.array(matrix), np.array(backward), np.array(offsets), features)


def _reason(old_model: Model, new_model: Model, index: int) -> str:
    old, new = old_model.terms[index], new_model.terms[index]
    if old.marker.casefold() != new.marker.casefold():
        return "It reads another marker. Describe the same terms, in the same order."
    if {old.feature.name, new.feature.name} == {"area", "average"}:
        return "An integral is a running mean times the time elapsed, which changes during follow-up."
    if old.quantity[1:] != new.quantity[1:]:
        return "Its feature, lag or window differs. A lag and a window are in the term's own time_unit."
    if old.times or new.times:
        return "Recentering a factor of an interaction adds a multiple of the other factor, which must be a term too."
    old_steps, new_steps = (
        [type(step) for step in term.onto_scale + term.transform if type(step) is not Standardize]
        for term in (old, new)
    )
    if old_steps == new_steps and Log in old_steps:
        return "A constant added before a log, or a unit with another zero, changes the shape of the link."
    if old_steps == new_steps and Square in old_steps:
        return "Moving the center of a square adds a linear term. Put a linear term in both descriptions."
    return "The two links differ by more than a factor and a constant."


def joint_after_mixing(model: Model, priors: Priors, change: Equivalence) -> tuple[list[int], JointPrior]:
    """The terms that must share a joint prior once coefficients mix, and that prior."""
    members = sorted({*np.flatnonzero(change.mixed).tolist(), *priors.joint_terms})
    location, roots, dfs = np.zeros(len(members)), [np.zeros((len(members), 1))], []
    if priors.joint is not None:
        places = [members.index(term) for term in priors.joint_terms]
        location[places] = priors.joint.location
        roots.append(np.zeros((len(members), priors.joint.root.shape[1])))
        roots[-1][places] = priors.joint.root
        dfs.append(priors.joint.df)
    closed = True
    for place, term in enumerate(members):
        if (prior := priors.independent[term]) is not None:
            base, location[place], scale, _ = prior.pieces[0]
            closed &= len(prior.pieces) == 1 and (base in (NORMAL, POINT) or isinstance(base, StudentT))
            if base is not POINT:
                roots.append(scale * np.eye(len(members))[:, [place]])
                dfs.append(base.df if isinstance(base, StudentT) else math.inf)
    if not closed or (len(dfs) > 1 and min(dfs) < math.inf):
        raise Refusal(
            "not_expressible",
            f"This change mixes the coefficients of {listed(model.names[term] for term in members)}, into a "
            "joint prior with no name. It is exact for normal priors, or for one joint_prior over all of these terms.",
            "to",
        )
    mixing = change.matrix[np.ix_(members, members)].T
    return members, JointPrior(min(dfs, default=math.inf), mixing @ location, mixing @ np.hstack(roots))
