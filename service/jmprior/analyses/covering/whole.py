"""A cover for a whole specification, within what a package allows. Priors that it can take stay as they are."""

import math
from collections.abc import Collection, Mapping, Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.analyses.covering.single import HELD_MASS, Bound, Outline, cover_of, improves_on, rounded_up, work_to_cover
from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.coefficients.elliptical import Elliptical
from jmprior.core.coefficients.priors import Prior
from jmprior.core.coefficients.specification import Specification
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.symmetric import POINT
from jmprior.core.errors import Refusal
from jmprior.core.limits import MAGNITUDE
from jmprior.core.wording import listed, number


class Choice(NamedTuple):
    """One way to give a group its priors: these terms keep theirs, and each other gets one of these families."""

    kept: Collection[int]
    families: Sequence[str]
    truncation: bool = False


class Group(NamedTuple):
    """A package's coefficients that take their priors together. `rows` are their places in its matrix."""

    rows: Sequence[int]
    terms: Sequence[int]
    choices: Sequence[Choice]
    correlated: bool = False
    # All must have one normal prior, in the package's units.
    shared: bool = False


class Cover(NamedTuple):
    """`bounds` has each column whose prior is replaced. `log_ratio` bounds the ratio of the whole priors."""

    specification: Specification
    bounds: Mapping[int, Bound]
    log_ratio: float = 0.0

    def then(self, specification: Specification, bounds: Mapping[int, Bound], log_ratio: float) -> "Cover":
        """With `specification` as a cover of this one, under these bounds."""
        new = {
            column: self.bounds[column].then(own) if column in self.bounds else own for column, own in bounds.items()
        }
        return Cover(specification, dict(sorted({**self.bounds, **new}.items())), self.log_ratio + log_ratio)

    def with_priors(self, covers: Mapping[int, tuple[Prior, Bound]]) -> "Cover":
        specification = self.specification.with_priors({term: prior for term, (prior, _) in covers.items()})
        bounds = {column: own for term, (_, own) in covers.items() for column in specification.model.columns_of[term]}
        return self.then(specification, bounds, sum(own.log_ratio for own in bounds.values()))


def cover(stated: Specification, groups: Sequence[Group], matrix: Array, mixed: Sequence[int]) -> Cover:
    """`matrix` and `mixed` are those of `BareColumns`. The matrix must be invertible."""
    model = stated.model
    joint = stated.joint_columns if len(stated.joint_columns) > 1 else []
    # In the package's columns these terms' coefficients are dependent, so only a normal can cover them.
    tied = {model.columns[column].owner for column in (*mixed, *joint)}
    result, covers = Cover(stated, {}), _Covers(stated)
    for group in work.each([group for group in groups if not group.shared]):
        own = [term for term in group.terms if model.columns_of[term][0] not in joint]
        choices = group.choices
        if tied & {*group.terms}:
            choices = [choice for choice in choices if "normal" in choice.families]
        result = result.with_priors(covers.best(own, choices, tied))
    if joint:
        result = _as_normal(result)
    if tied:
        result = _independent(result, sorted(tied), groups, matrix)
    for group in groups:
        if group.shared:
            result = _shared(result, group, matrix)
    return result


class _Covers:
    """Covers of single terms' priors. Terms often have the same prior, so each is worked out once."""

    def __init__(self, stated: Specification) -> None:
        self.stated, self._texts = stated, stated.prior_texts()
        self._known: dict[object, tuple[Prior, Bound]] = {}

    def best(
        self, terms: Sequence[int], choices: Sequence[Choice], tied: Collection[int]
    ) -> dict[int, tuple[Prior, Bound]]:
        """Under the best of the choices that keep the most priors."""
        possible = [(choice, [term for term in terms if term not in choice.kept]) for choice in choices]
        possible = [(choice, others) for choice, others in possible if choice.families or not others]
        fewest = min(len(others) for _, others in possible)
        best: dict[int, tuple[Prior, Bound]] = {}
        for choice, others in (each for each in possible if len(each[1]) == fewest):
            new = {
                term: self._of(term, choice._replace(families=["normal"], truncation=False) if term in tied else choice)
                for term in work.each(others)
            }
            if not best or improves_on([own for _, own in new.values()], [own for _, own in best.values()]):
                best = new
        return best

    def _of(self, term: int, choice: Choice) -> tuple[Prior, Bound]:
        column = self.stated.model.columns_of[term][0]
        prior = _continuous(self.stated, column)
        key = (self._texts[column], *prior.quartiles, *choice.families, choice.truncation)
        if key not in self._known:
            outline = Outline(prior)
            for family in choice.families:
                new = _checked(cover_of([outline], family), self.stated, column)
                if choice.truncation:  # So that no draw is spent where the stated prior has no mass.
                    new = new._replace(bounds=prior.support)
                bound = outline.bound(new.distribution())
                if key not in self._known or improves_on([bound], [self._known[key][1]]):
                    self._known[key] = new, bound
        return self._known[key]


def _continuous(specification: Specification, column: int) -> Mixture:
    """The column's prior, which must have a density."""
    prior, name = specification.prior.marginal(column), specification.model.columns[column].name
    if atoms := [each.shift for each in prior.components if each.base is POINT]:
        raise Refusal(
            "not_expressible",
            f"The prior of {name} has a point mass at {number(atoms[0])}. No draw from a cover falls on one point, "
            "so reweighting cannot reach it. Use a narrow normal in its place, or the target jags, nimble or pymc.",
            specification.prior_path(column),
        )
    if not (prior.quartiles[2] - prior.quartiles[0] > 1e-9 * abs(prior.median) and np.ptp(prior.extent(0.005)) < 1e90):
        raise _out_of_reach(specification, column)
    return prior


def _checked(cover: Prior, specification: Specification, column: int) -> Prior:
    if not 1 / MAGNITUDE <= cover.distribution().components[0].scale <= MAGNITUDE:
        raise _out_of_reach(specification, column)
    return cover


def _out_of_reach(specification: Specification, column: int) -> Refusal:
    name = specification.model.columns[column].name
    message = f"The prior of {name} is too narrow or too wide to be reached by reweighting. Use the target stan."
    return Refusal("not_expressible", message, specification.prior_path(column))


def _require_density(joint: Elliptical, specification: Specification, columns: Sequence[int]) -> None:
    for column, scale in zip(columns, joint.scales, strict=True):
        if not scale:
            _continuous(specification, column)  # Refuses the point mass by name.
    if np.linalg.eigvalsh(joint.correlation)[0] < 1e-10:
        raise Refusal(
            "not_expressible",
            f"The prior of {listed(specification.model.columns[column].name for column in columns)} is singular or "
            "nearly so: it holds some combination of them at one point. No draw from a cover falls there, so "
            "reweighting cannot reach it. The targets stan, jags, nimble and pymc take it.",
            "joint_prior" if specification.joint else specification.prior_path(columns[0]),
        )


def _with_joint(
    cover: Cover, specification: Specification, old: Elliptical, columns: Sequence[int], radius: float
) -> Cover:
    """With the specification's joint prior in place of `old`. Their ratio is largest at their common center."""
    new, center = specification.joint, old.location[:, None]
    assert new is not None
    log_ratio = (old.log_density(center) - new.log_density(center)).item()
    ranges = zip(columns, (old.location - radius * old.scales), (old.location + radius * old.scales), strict=True)
    bounds = {column: Bound(log_ratio, old.df == math.inf, float(low), float(high)) for column, low, high in ranges}
    texts = zip(cover.specification.prior_texts(), specification.prior_texts(), strict=True)
    changed = [column for column, (before, after) in enumerate(texts) if before != after]
    return cover.then(specification, {column: bounds[column] for column in changed}, log_ratio)


def _radius(joint: Elliptical) -> float:
    """That of the central ellipsoid which holds HELD_MASS, in scales."""
    size = len(joint.location)
    if joint.df == math.inf:
        return math.sqrt(special.chdtri(size, 1 - HELD_MASS))
    return math.sqrt(size * special.fdtri(size, joint.df, HELD_MASS))


def _as_normal(cover: Cover) -> Cover:
    """A normal for a joint t of k members, with c times its scales.

    The log ratio is convex in the squared radius, so within a radius r it is largest at 0 or at r. The two are equal
    at c² = r² / ((df + k) log(1 + r² / df)).
    """
    stated = cover.specification
    if (joint := stated.joint) is None or joint.df == math.inf:
        return cover
    _require_density(joint, stated, stated.joint_columns)
    if not (radius := _radius(joint)) < 1e40:
        raise _out_of_reach(stated, stated.joint_columns[0])
    factor = rounded_up(radius / math.sqrt((joint.df + len(joint.location)) * math.log1p(radius**2 / joint.df)))
    normal = Specification.of(stated.model, stated.priors, Elliptical(math.inf, joint.location, factor * joint.root))
    return _with_joint(cover, normal, joint, stated.joint_columns, radius)


def _independent(cover: Cover, terms: Sequence[int], groups: Sequence[Group], matrix: Array) -> Cover:
    """A normal without the correlations that the package cannot take.

    With B the covariance Σ less those, and λ the largest eigenvalue of B⁻¹Σ, λB is the least multiple of B that is as
    wide as Σ in every direction.
    """
    stated, model = cover.specification, cover.specification.model
    columns = sorted({*stated.joint_columns, *(column for term in terms for column in model.columns_of[term])})
    if (normal := stated.prior.elliptical(columns)) is None or normal.df < math.inf:
        raise _out_of_reach(stated, columns[0])
    _require_density(normal, stated, columns)
    rows = np.flatnonzero(matrix[:, columns].any(axis=1))
    own = matrix[rows][:, columns]
    fitted, allowed = normal.mapped(own), np.eye(len(matrix), dtype=bool)
    for group in groups:
        if group.correlated:
            allowed[np.ix_(group.rows, group.rows)] = True
    correlation = fitted.correlation
    kept = np.where(allowed[np.ix_(rows, rows)], correlation, 0.0)
    if np.array_equal(kept, correlation):
        return cover
    root = np.linalg.cholesky(kept)
    factor = rounded_up(math.sqrt(np.linalg.eigvalsh(np.linalg.solve(root, np.linalg.solve(root, correlation).T))[-1]))
    scales = fitted.scales * np.where(np.count_nonzero(correlation, axis=1) > 1, factor, 1.0)
    wider = Elliptical(math.inf, np.zeros(len(rows)), scales[:, None] * root).mapped(np.linalg.inv(own).astype(float))
    priors = [None if term in terms else prior for term, prior in enumerate(stated.priors)]
    specification = Specification.of(model, priors, wider._replace(location=normal.location))
    return _with_joint(cover, specification, normal, columns, _radius(normal))


def _shared(cover: Cover, group: Group, matrix: Array) -> Cover:
    """One normal for all, in the package's units. Each of its terms has one column, which mixes with no other."""
    stated = cover.specification
    columns = {term: stated.model.columns_of[term][0] for term in group.terms}
    taken = any({*group.terms} <= {*choice.kept} for choice in group.choices)
    if taken and cover.bounds.keys().isdisjoint(columns.values()):
        return cover
    factors = {term: float(matrix[:, column].sum()) for term, column in columns.items()}
    priors = {term: _continuous(stated, column) for term, column in columns.items()}
    work.expect(sum(map(work_to_cover, priors.values())))
    shared = cover_of([Outline(priors[term].moved(0.0, factors[term])) for term in columns], "normal")
    covers = {term: _checked(shared.scaled(1 / factors[term]), stated, columns[term]) for term in columns}
    return cover.with_priors(
        {term: (own, Outline(priors[term]).bound(own.distribution())) for term, own in covers.items()}
    )
