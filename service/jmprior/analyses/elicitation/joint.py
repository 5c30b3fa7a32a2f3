"""A joint normal or t from beliefs about contrasts.

Each contrast d gets a center and a scale s from its own beliefs. The joint's location is the one nearest to those
centers. Its matrix Σ has d′Σd = s² for each, and among such matrices the greatest determinant, which is the greatest
entropy: it assumes no dependence that the beliefs do not demand. With as many contrasts as coefficients, that makes
the contrasts independent. It depends on no order and no unit, and it is found whenever any matrix meets the beliefs.
"""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jmprior.analyses.elicitation.beliefs import Belief, infeasible, spread_of
from jmprior.analyses.elicitation.search import Constraints, ParameterSearch
from jmprior.analyses.elicitation.unknowns import UnknownPrior, too_few
from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.coefficients.blocks import Block, JointBlock
from jmprior.core.coefficients.elliptical import Elliptical, matrix_root
from jmprior.core.coefficients.priors import Prior
from jmprior.core.distributions.families import FAMILIES
from jmprior.core.numerics.least_squares import fit_linear, rank_of
from jmprior.core.wording import counted

_NEWTON_STEPS = 300
_WHAT = "the joint prior"


class JointDraft(NamedTuple):
    """A joint prior as far as it was given. Its matrix may be given whole, or as correlations alone, or not at all."""

    df: float
    location: Sequence[float | None]
    root: Array | None = None
    correlation_root: Array | None = None

    def completed(self) -> Elliptical | None:
        if None in self.location or self.root is None:
            return None
        return Elliptical(self.df, np.array(self.location), self.root)


class UnknownJoint:
    """The centers or the scales of a joint prior whose correlations are given."""

    what, ambiguous = _WHAT, True

    def __init__(self, draft: JointDraft, columns: Sequence[int]) -> None:
        self.draft, self.columns = draft, columns
        self.free = (None in draft.location, draft.root is None)
        self.size = len(columns) * sum(self.free)

    def start(self, beliefs: Sequence[Sequence[Belief]]) -> None:
        self._centers = np.array([np.mean([belief.x for belief in own]) for own in beliefs])
        self._spreads = np.array([spread_of(own) for own in beliefs])

    def at(self, offsets: Array, attempt: int) -> tuple[Elliptical, list[Block]]:
        draft, count = self.draft, len(self.columns)
        if self.free[0]:
            draft = draft._replace(location=(self._centers + self._spreads * offsets[:count]).tolist())
        if draft.correlation_root is not None:
            scales = self._spreads * np.exp(offsets[-count:] + (0, -1, 1)[attempt])
            draft = draft._replace(root=scales[:, None] * draft.correlation_root)
        joint = draft.completed()
        assert joint is not None
        return joint, [JointBlock(self.columns, joint)]


class _Direction(NamedTuple):
    """Contrasts that move the joint's coefficients in the same proportions, as beliefs about one new coefficient."""

    vector: Array
    constraints: Constraints

    def fitted(self, family: str, given: Mapping[str, float]) -> Mapping[str, float]:
        unknown = UnknownPrior(
            Prior(FAMILIES[family], given), [self.constraints.differences.shape[1] - 1], _WHAT, "joint_prior"
        )
        return ParameterSearch([unknown], self.constraints).solve()[0].values

    @property
    def probabilities(self) -> set[float]:
        """Those of the beliefs, as signed distances from 1/2."""
        signs = np.sign(self.constraints.rows[:, -1]).tolist()
        return {
            round(sign * (belief.p_below - 0.5), 13)
            for belief, sign in zip(self.constraints.beliefs, signs, strict=True)
        }

    @property
    def has_center(self) -> bool:
        return len(self.probabilities) > 1 or self.probabilities == {0.0}


def _directions(constraints: Constraints, columns: Sequence[int]) -> list[_Direction]:
    own = constraints.differences[:, columns]
    sizes = own[np.arange(len(own)), (own != 0).argmax(axis=1)]
    differences = np.column_stack([constraints.differences, sizes])
    groups: dict[tuple[str, ...], list[Belief]] = {}
    for belief in constraints.beliefs:
        key = tuple(f"{share + 0.0:.9g}" for share in own[belief.contrast] / sizes[belief.contrast])
        groups.setdefault(key, []).append(belief)
    return [
        _Direction(
            own[beliefs[0].contrast] / sizes[beliefs[0].contrast],
            constraints._replace(beliefs=beliefs, differences=differences),
        )
        for beliefs in groups.values()
    ]


def solve_joint(
    draft: JointDraft, columns: Sequence[int], constraints: Constraints, correlations: Mapping[tuple[int, int], float]
) -> Elliptical:
    """`correlations` are those of paired draws, by column."""
    directions = _directions(constraints, columns)
    if (rank := rank_of(np.array([each.vector for each in directions]))) < len(columns):
        raise infeasible(
            f"A joint prior on {counted(len(columns), 'coefficient')} takes beliefs on as many independent contrasts, "
            f"and these give {rank}. Add a contrast that moves the terms in other proportions. For a basis, state "
            "beliefs at more levels or times, use fewer knots, or give smoothness."
        )
    spread = [each for each in directions if each.probabilities - {0.0}]
    centered = [each for each in directions if each.has_center and None in draft.location]
    for some in (spread, centered):
        constraints._replace(beliefs=[one for each in some for one in each.constraints.beliefs]).require_apart(columns)
    location = _location(draft, centered)
    if not spread or rank_of(vectors := np.array([each.vector for each in spread])) < len(columns):
        raise too_few(_WHAT)
    scales = [
        each.fitted("student_t", {"df": draft.df, "location": float(each.vector @ location)})["scale"]
        for each in spread
    ]
    # In these units every contrast is to have a variance of 1, and the coefficients are of like size.
    vectors = vectors / np.array(scales)[:, None]
    size = np.abs(vectors).max(axis=0)
    if len(spread) == len(columns):
        alone = [columns[int(each.vector.argmax())] if np.count_nonzero(each.vector) == 1 else -1 for each in spread]
        between = [[correlations.get((a, b), float(i == j)) for j, b in enumerate(alone)] for i, a in enumerate(alone)]
        root = np.linalg.solve(vectors / size, matrix_root(np.array(between)))
    elif any(pair[0] in columns for pair in correlations):
        message = "Paired draws fix these coefficients' correlations, so beliefs on further contrasts cannot set them."
        raise infeasible(f"{message} Leave those beliefs out.")
    else:
        root = _greatest_entropy(vectors / size)
    return Elliptical(draft.df, location, root / size[:, None])


def _location(draft: JointDraft, directions: Sequence[_Direction]) -> Array:
    """Least squares on the contrasts' centers, each in units of its own scale."""
    free = np.array([value is None for value in draft.location])
    vectors, centers, scales = [], [], []
    for each in directions:
        if each.vector[free].any():
            values = (
                each.fitted("fixed", {}) if each.probabilities == {0.0} else each.fitted("student_t", {"df": draft.df})
            )
            vectors.append(each.vector)
            centers.append(values.get("location", values.get("value")))
            scales.append(values.get("scale", math.nan))
    design, scale = np.reshape(vectors, (-1, free.size)), np.array(scales)
    # A median alone has no scale, so it takes the one that the other contrasts suggest for its coefficients.
    suggested = np.nan_to_num(np.fmin.reduce(scale[:, None] / np.abs(design), initial=np.inf), posinf=0.0)
    scale = np.where(np.isnan(scale), np.hypot.reduce(design * suggested, axis=1, initial=0.0), scale)
    scale[scale == 0] = 1.0
    location = np.array(fit_linear(design / scale[:, None], np.array(centers) / scale, draft.location))
    if np.isnan(location).any():
        raise too_few(_WHAT)
    return location


def _greatest_entropy(u: Array) -> Array:
    """A root of the Σ of greatest determinant with u′Σu = 1 for each row u, or as near as least squares can come.

    That Σ is the inverse of Σⱼ λⱼ uⱼuⱼ′, where λ minimizes Σⱼ λⱼ + log det Σ. This is convex, and damped Newton steps
    solve it. Each step is taken in coordinates in which the current Σ is the identity.
    """
    count, size = u.shape
    root = np.linalg.inv(np.linalg.qr(u, mode="r")) * math.sqrt(count / size)
    # The variances that some symmetric matrix can give lie in the span of `reachable`.
    values, vectors = np.linalg.eigh(np.square(u @ root @ (u @ root).T))
    reachable = vectors[:, values > 1e-13 * values[-1]]
    target = reachable @ reachable.sum(axis=0)
    best = (math.inf, root)
    for _ in range(_NEWTON_STEPS):
        work.spend(work.Cost.TRIAL + work.Cost.CELL * count**3 / 200)
        white = u @ root
        excess = np.square(white).sum(axis=1) - target
        if (miss := float(np.abs(excess).max())) < best[0]:
            best = (miss, root)
        if not 1e-13 < miss < 1e6 or np.linalg.cond(white) > 1e7:
            break
        hessian = reachable.T @ np.square(white @ white.T) @ reachable
        step = reachable @ np.linalg.lstsq(hessian, reachable.T @ excess)[0]
        change = white.T * step @ white
        decrement = np.linalg.norm(change)
        root = root @ np.linalg.inv(np.linalg.cholesky(np.eye(size) + change / (1 + decrement))).T
    if best[0] > 1e-6:
        raise infeasible(
            "These beliefs contradict each other: no joint prior gives all these contrasts their spreads. For example, "
            "the SD of A + B must lie between the difference and the sum of the SDs of A and of B. With intervals for "
            f"only {size} contrasts, or with more knots in a basis, any spreads can be met."
        )
    return best[1]
