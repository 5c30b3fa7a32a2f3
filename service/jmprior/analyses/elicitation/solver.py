"""Which priors each statement bears on, and how each group of them is solved."""

import math
from collections.abc import Sequence
from itertools import combinations
from typing import NamedTuple

import numpy as np

from jmprior.analyses.elicitation.beliefs import (
    Achieved,
    Belief,
    achieved,
    fit_findings,
    infeasible,
    merged,
    moved_columns,
    require_consistent,
)
from jmprior.analyses.elicitation.joint import JointDraft, UnknownJoint, solve_joint
from jmprior.analyses.elicitation.panel import Panel
from jmprior.analyses.elicitation.proportions import Shifts, require_splines_covered
from jmprior.analyses.elicitation.search import Constraints, ParameterSearch
from jmprior.analyses.elicitation.smoothness import SmoothTerm, smooth_prior
from jmprior.analyses.elicitation.studies import Study, is_plain_normal
from jmprior.analyses.elicitation.unknowns import Unknown, UnknownPrior
from jmprior.analyses.rounding import each_significant, rounded_prior
from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.coefficients.blocks import Block, IndependentBlocks, JointBlock
from jmprior.core.coefficients.elliptical import Elliptical, matrix_root
from jmprior.core.coefficients.priors import Prior
from jmprior.core.coefficients.specification import Specification, blocks_of, columns_without_prior
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding
from jmprior.core.numerics.least_squares import rank_of
from jmprior.core.terms.model import Model
from jmprior.core.wording import counted


class Elicited(NamedTuple):
    specification: Specification
    # Before any vague component is mixed in.
    fit: list[Achieved]
    findings: list[Finding]
    # Whether any parameter was left to solve.
    solved: bool
    # With experts. Each one's rows of `fit` are then those of that expert's own prior.
    panel: Panel | None = None


class Question(NamedTuple):
    """What is to be found, and from which statements. They number the contrasts, and after them each coefficient."""

    model: Model
    priors: Sequence[Prior | None]
    joint: JointDraft | None
    contrasts: Contrasts | None
    beliefs: Sequence[Belief]
    studies: Sequence[Study]
    smooth: Sequence[SmoothTerm]
    digits: int | None

    @property
    def statements(self) -> list[Belief | Study]:
        return [*self.beliefs, *self.studies]

    @property
    def differences(self) -> Array:
        """A row for each contrast, and then for each coefficient."""
        coefficients = np.eye(len(self.model.columns))
        return np.concatenate([self.contrasts.differences, coefficients]) if self.contrasts else coefficients


def elicit(question: Question) -> Elicited:
    """Complete priors are only checked."""
    model, stated, joint, contrasts, _, studies, smooth, digits = question
    labels = list(zip(contrasts.labels, contrasts.cause_column, strict=True)) if contrasts else []
    labels += [(f"{each.name} {model.coefficient_unit(at)}", each.term.cause) for at, each in enumerate(model.columns)]
    differences, beliefs, priors, blocks = question.differences, list(question.beliefs), list(stated), []
    for each in smooth:
        with within(each.path):
            if joint is not None:
                raise Refusal("invalid_request", "Smoothness gives the joint prior, so leave joint_prior out.")
            prior, columns = smooth_prior(model, each), model.columns_of[each.term]
        beliefs += prior.beliefs(len(labels), each)
        labels += [(label, model.terms[each.term].cause) for label, _, _ in prior.contrasts]
        differences = np.pad(differences, ((0, 2), (0, 0)))
        differences[-2:, columns], priors[each.term] = [row for _, row, _ in prior.contrasts], None
        blocks.append(JointBlock(columns, prior.joint))
    solver = _Solver(model, priors, joint, Shifts(model, contrasts, differences), blocks)
    solver.require_one_study_each(studies)
    for study in studies:
        beliefs += study.beliefs(priors[study.term], differences[study.contrast])
    if smoothed := [column for block in blocks for column in block.columns]:
        for statement in question.statements:
            row = differences[statement.contrast]
            if row[smoothed].any() and not row[solver.unsolved].any():
                message = "Smoothness already gives the prior of what this is about, so this would have no effect."
                raise infeasible(f"{message} Leave one of the two out.", statement.path)
    work.spend(work.Cost.BELIEF * len(beliefs))
    require_consistent(beliefs)
    specification = solver.solve(beliefs, solver.correlations(studies) if studies else {})
    if digits:
        try:
            specification = _rounded(specification, priors, joint, digits)
        except Refusal as refusal:
            message = (
                f"Rounded to {counted(digits, 'digit')}, this is no longer a prior: its ends meet, or its covariance "
                "is impossible. Ask for more digits, or center the terms."
            )
            raise Refusal("accuracy_not_reached", message, "digits") from refusal
    fit = achieved(specification.coefficients, differences, labels, beliefs)
    # A prior that was given whole already has any vague component that it is meant to have.
    for study in studies if solver.unsolved else ():
        if study.robust_weight or study.vague:
            specification = study.made_robust(specification, priors[study.term], differences[study.contrast], digits)
    return Elicited(specification, fit, list(fit_findings(fit)), bool(solver.unsolved or smooth))


def _rounded(
    found: Specification, stated: Sequence[Prior | None], draft: JointDraft | None, digits: int
) -> Specification:
    """With every number rounded that was solved for, in the form in which the answer states it."""
    pairs = zip(found.priors, stated, strict=True)
    priors = [rounded_prior(prior, given, digits) if prior and given else prior for prior, given in pairs]
    if (joint := found.joint) is not None:
        if draft is None or None in draft.location:
            joint = joint._replace(location=each_significant(joint.location, digits))
        if draft and draft.correlation_root is not None:
            joint = joint._replace(root=each_significant(joint.scales, digits)[:, None] * draft.correlation_root)
        elif draft is None or draft.root is None:
            matrix = np.where(joint.correlation == 0, 0.0, joint.scale_matrix / 2 + joint.scale_matrix.T / 2)
            joint = joint._replace(root=matrix_root(each_significant(matrix, digits)))
    return Specification.of(found.model, priors, joint)


class _Solver:
    """Solves one group of columns after another. Each is `known` to those that follow."""

    def __init__(
        self,
        model: Model,
        priors: Sequence[Prior | None],
        joint: JointDraft | None,
        shifts: Shifts,
        known: Sequence[Block],
    ) -> None:
        self.model, self.priors, self.draft = model, list(priors), joint
        self.differences, self.shifts = shifts.differences, shifts
        self.joint_columns = columns_without_prior(model, priors) if joint else []
        # The blocks that are given or solved, and the sets of columns that each have one prior left to solve.
        self.known = list(known)
        self.parts: list[set[int]] = []
        for index, prior in enumerate(priors):
            if prior is not None and prior.missing:
                self.parts.append(set(model.columns_of[index]))
            elif prior is not None:
                self._keep(index, prior)
        if joint and (complete := joint.completed()):
            self.known.append(JointBlock(self.joint_columns, complete))
        elif joint:
            self.parts.append(set(self.joint_columns))
        self.unsolved = sorted(set().union(*self.parts))
        # The columns that each belief's contrast moves.
        self._moved: dict[int, list[int]] = {}

    def require_one_study_each(self, studies: Sequence[Study]) -> None:
        """Studies of the same thing must be pooled by their precision. Averaging their quantiles would not do that."""
        if len(studies) < 2:
            return
        rows = self.differences[[study.contrast for study in studies]][:, self.unsolved]
        if rank_of(rows) < rows.any(axis=1).sum():
            place = next(n for n in range(1, len(rows)) if rank_of(rows[: n + 1]) < rows[: n + 1].any(axis=1).sum())
            raise infeasible(
                "The studies before this one already determine what it reports. Pool studies of one coefficient "
                "with synthesize. If these are several contrasts from one fit, state them as beliefs.",
                studies[place].path,
            )

    def correlations(self, studies: Sequence[Study]) -> dict[tuple[int, int], float]:
        """By pair of columns. Equally many draws of several coefficients are the rows of one posterior sample."""
        drawn = {each.column: each.draws for each in studies if each.draws is not None and each.column in self.unsolved}
        if len({drawn[column].size for column in self.joint_columns if column in drawn}) > 1:
            message = "Draws for a joint prior come from one sample, so they are equally many."
            raise Refusal("invalid_request", message, "studies")
        work.spend(work.Cost.CELL * len(drawn) * sum(draws.size for draws in drawn.values()) / 10)
        scores = {column: (draws - draws.mean()) / draws.std() for column, draws in drawn.items()}
        return {
            pair: float(scores[a] @ scores[b] / scores[a].size)
            for a, b in combinations(drawn, 2)
            if drawn[a].size == drawn[b].size
            for pair in ((a, b), (b, a))
        }

    def solve(self, beliefs: Sequence[Belief], correlations: dict[tuple[int, int], float]) -> Specification:
        self._moved = moved_columns(self.differences, beliefs)
        # Priors are solved together where a contrast or paired draws tie them.
        for group in sorted(map(sorted, merged(self.parts, [*self._moved.values(), *correlations]))):
            try:
                self._solve_group(group, beliefs, {pair: r for pair, r in correlations.items() if pair[0] in group})
            except Refusal as refusal:
                # Where only some of the beliefs are at fault, the first of those is named.
                if refusal.path == "beliefs" and 0 < len(own := self._moving(group, beliefs)) < len(beliefs):
                    refusal.path = own[0].path
                raise
        members = columns_without_prior(self.model, self.priors)
        return Specification.of(
            self.model, self.priors, IndependentBlocks(self.known).elliptical(members) if members else None
        )

    def _solve_group(
        self, columns: list[int], beliefs: Sequence[Belief], correlations: dict[tuple[int, int], float]
    ) -> None:
        owners = sorted({self.model.columns[column].owner for column in columns})
        own = {index: prior for index in owners if (prior := self.priors[index])}
        members, draft = [column for column in columns if column in self.joint_columns], self.draft
        normals = {index for index, prior in own.items() if is_plain_normal(prior) and "sd" not in prior.values}
        has_basis = any(len(self.model.columns_of[index]) > 1 for index in normals)
        if draft is None and (has_basis or 1 < len(normals) == len(own)):
            # Independent normals could not meet each contrast's beliefs, so they become one joint normal.
            members = [column for column in columns if self.model.columns[column].owner in normals]
            draft = JointDraft(math.inf, [own[self.model.columns[each].owner].values.get("mean") for each in members])
            own = {index: prior for index, prior in own.items() if index not in normals}
            self.priors = [None if index in normals else prior for index, prior in enumerate(self.priors)]
        if any(column not in members for pair in correlations for column in pair):
            raise infeasible(
                "These draws are paired, and separate priors would lose their correlation. Leave these terms' priors "
                "out, so that they share a joint one. If the draws come from different fits, elicit each term alone.",
                "studies",
            )
        if several := [index for index in own if len(self.model.columns_of[index]) > 1]:
            raise infeasible(
                "One prior for each column of a basis cannot be fitted to beliefs about hazard ratios. Leave the prior "
                "out, and they give a joint normal; or ask for a multivariate_student_t as joint_prior.",
                f"terms[{several[0]}].prior",
            )
        # In a fixed order, so that a search does not depend on the order of the terms.
        unknowns: list[Unknown[Prior | Elliptical]] = [
            UnknownPrior(own[index], self.model.columns_of[index], self.model.names[index], f"terms[{index}].prior")
            for index in sorted(own, key=lambda index: self.model.terms[index].formula)
        ]
        if draft is None or not members or draft.root is not None or draft.correlation_root is not None:
            joint = [UnknownJoint(draft, members)] if draft and members else []
            return self._search([*unknowns, *joint], beliefs)
        # `solve_joint` finds a whole matrix, and a search finds the separate priors, so they cannot be found together.
        # The separate priors go first if some beliefs are about them alone, and otherwise the joint prior does.
        others = [column for column in columns if column not in members]
        apart = [belief for belief in beliefs if not self.differences[belief.contrast, members].any()]
        if others and self._moving(others, apart):
            self._search(unknowns, apart)
            others = []
        alone = [belief for belief in beliefs if not self.differences[belief.contrast, others].any()]
        if others and not alone:
            raise infeasible(
                f"Every belief mixes {unknowns[0].what} with a joint prior. Add one about that term alone, such as at "
                "a time when the other terms are zero, or leave its prior out."
            )
        constraints = self._constraints(members, alone)
        block = JointBlock(members, solve_joint(draft, members, constraints, correlations))
        if not correlations:  # Paired draws state the whole covariance.
            require_splines_covered(self.model, block, constraints.rows)
        self.known.append(block)
        return self._search(unknowns, beliefs) if others else None

    def _moving(self, columns: Sequence[int], beliefs: Sequence[Belief]) -> list[Belief]:
        wanted = set(columns)
        return [belief for belief in beliefs if not wanted.isdisjoint(self._moved[belief.contrast])]

    def _constraints(self, columns: Sequence[int], beliefs: Sequence[Belief]) -> Constraints:
        own, every = self._moving(columns, beliefs), self.model.columns
        moved = {every[column].owner for belief in own for column in self._moved[belief.contrast]}
        if unmoved := {every[column].owner for column in columns} - moved:
            name = self.model.names[min(unmoved)]
            raise infeasible(f"No belief is about a contrast that moves {name}, so its prior cannot be found.")
        return Constraints(own, self.differences, self.known, self.shifts)

    def _search(self, unknowns: Sequence[Unknown[Prior | Elliptical]], beliefs: Sequence[Belief]) -> None:
        constraints = self._constraints([column for unknown in unknowns for column in unknown.columns], beliefs)
        for unknown, found in zip(unknowns, ParameterSearch(unknowns, constraints).solve(), strict=True):
            if isinstance(found, Prior):
                self._keep(self.model.columns[unknown.columns[0]].owner, found)
            else:
                self.known.append(JointBlock(unknown.columns, found))

    def _keep(self, term: int, prior: Prior) -> None:
        with within(f"terms[{term}].prior"):
            self.known += blocks_of(self.model.columns_of[term], prior)
        self.priors[term] = prior
