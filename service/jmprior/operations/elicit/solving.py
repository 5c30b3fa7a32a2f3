"""Completing a specification's priors from beliefs: which unknowns each belief bears on, and how they are solved."""

import math
from collections.abc import Sequence
from itertools import accumulate, chain, pairwise

import numpy as np

from jmprior.core.arrays import Array
from jmprior.core.distributions.symmetric import POINT
from jmprior.core.elicitation import (
    Belief,
    achieved_quantiles,
    by_contrast,
    infeasible,
    require_reconcilable,
    solve,
    too_few,
)
from jmprior.core.errors import Refusal, within
from jmprior.core.model import Model
from jmprior.core.priors import JointPrior, Priors
from jmprior.core.wording import counted, listed
from jmprior.operations.elicit.unknowns import ContrastUnknowns, Draft, JointUnknowns, TermUnknowns, Unknowns, guess
from jmprior.schemas.joint_priors import MultivariateNormalPrior, checked_array, joint_schema
from jmprior.schemas.priors import FixedPrior, NormalPrior, OneSidedPrior, PriorBase
from jmprior.schemas.terms import difference_for

_ATTEMPTS = 3
_ABSENT = FixedPrior.model_construct(value=0.0)


def _joint_missing(draft: Draft) -> list[str]:
    """The joint prior's fields that are left out. `matrix` stands for all of its spreads and correlations."""
    joint = draft.joint
    if joint is None:
        return []
    if isinstance(joint, MultivariateNormalPrior):
        if joint.sd is not None and joint.correlation is None:
            raise Refusal("invalid_request", "With sd given, give correlation too.", "joint_prior.correlation")
        spreads = [] if joint.covariance or joint.sd else ["sd"] if joint.correlation else ["matrix"]
        return ["mean"] * (joint.mean is None) + spreads
    if joint.df is None:
        raise Refusal("invalid_request", "Give df: beliefs do not solve for a joint prior's.", "joint_prior.df")
    return ["location"] * (joint.location is None) + ["matrix"] * (joint.scale_matrix is None)


class Solver:
    """`differences` has a row per contrast. `correlation` between some contrasts comes from paired draws."""

    def __init__(
        self, model: Model, draft: Draft, differences: Array, correlation: dict[tuple[int, int], float]
    ) -> None:
        self.model, self.draft, self.differences, self.correlation = model, draft, differences, correlation

    def complete(self, beliefs: Sequence[Belief]) -> Draft:
        groups = self._groups(beliefs)
        if not groups:
            raise infeasible(
                "Every parameter is given, so nothing is left to solve. Leave out those to be found.", "terms"
            )
        joined: list[tuple[list[int], JointPrior]] = []
        for terms, own in groups:
            if (joint := self._in_place_of_normals(terms, own)) is None:
                self._solve(terms, own)
                continue
            # No other group's contrasts move these terms, so they can stand aside until the end.
            self.draft = self._with(terms, None)._replace(joint=joint)
            self._solve(terms, own)
            assert self.draft.joint is not None
            joined.append((terms, self.draft.joint.build(len(terms))))
            self.draft = self._with(terms, _ABSENT)._replace(joint=None)
        return self._with_blocks(joined) if joined else self.draft

    def _with(self, terms: Sequence[int], prior: PriorBase | None) -> Draft:
        return self.draft._replace(
            priors=[prior if index in terms else own for index, own in enumerate(self.draft.priors)]
        )

    def _with_blocks(self, joined: Sequence[tuple[list[int], JointPrior]]) -> Draft:
        """One joint normal, in which the groups are independent of each other."""
        members = sorted(index for terms, _ in joined for index in terms)
        mean, covariance = np.zeros(len(members)), np.zeros((len(members), len(members)))
        for terms, joint in joined:
            places = [members.index(index) for index in terms]
            mean[places], covariance[np.ix_(places, places)] = joint.location, joint.scale_matrix
        return self._with(members, None)._replace(joint=joint_schema(math.inf, mean, covariance))

    def _groups(self, beliefs: Sequence[Belief]) -> list[tuple[list[int], list[Belief]]]:
        """Terms with unknowns, gathered where a contrast or the joint prior ties them, each with its beliefs."""
        priors = self.draft.priors
        groups = [{index} for index, prior in enumerate(priors) if prior is not None and prior.missing]
        if _joint_missing(self.draft):
            groups.append({index for index, prior in enumerate(priors) if prior is None})
        moved = {
            contrast: set(np.flatnonzero(self.differences[contrast]).tolist()) for contrast in by_contrast(beliefs)
        }
        for terms in moved.values():
            if len(tied := [group for group in groups if group & terms]) > 1:
                groups = [group for group in groups if group not in tied] + [set().union(*tied)]
        return [(sorted(group), [belief for belief in beliefs if moved[belief.contrast] & group]) for group in groups]

    def _what(self, terms: Sequence[int]) -> str:
        priors, names = self.draft.priors, self.model.names
        own = [f"{' and '.join(prior.missing)} for {names[index]}" for index in terms if (prior := priors[index])]
        return listed(own + ["the joint prior"] * (len(own) < len(terms)))

    def priors(self, draft: Draft, terms: Sequence[int] | None = None) -> Priors:
        """The draft's priors, or only those of some terms, the others being zero."""
        built = []
        for index, prior in enumerate(draft.priors):
            with within(f"terms[{index}].prior"):
                stated = prior if terms is None or index in terms else _ABSENT
                built.append(stated.build(difference_for(self.model, index)) if stated else None)
        with within("joint_prior"):
            return Priors(built, draft.joint.build(built.count(None)) if draft.joint and None in built else None)

    def _solve(self, terms: list[int], beliefs: list[Belief]) -> None:
        what = self._what(terms)
        if not beliefs:
            raise infeasible(
                f"No belief is about a contrast that moves {self.model.names[terms[0]]}, so {what} cannot be found."
            )
        moving = set(np.flatnonzero(self.differences[list(by_contrast(beliefs))].any(axis=0)).tolist())
        if any(self.draft.priors[index] is None for index in moving):
            moving |= {index for index, prior in enumerate(self.draft.priors) if prior is None}
        others = self.priors(self.draft, sorted(moving - set(terms))) if moving - set(terms) else None
        alone = others is None or all(
            prior and len(prior.pieces) == 1 and prior.pieces[0].base is POINT for prior in others.independent
        )
        # What the unknown terms must supply, with the others at their medians.
        known = np.array([others.marginal(index).median for index in range(len(self.model.terms))]) if others else None
        rest = (
            beliefs
            if known is None
            else [belief.moved(-float(self.differences[belief.contrast] @ known), 1.0) for belief in beliefs]
        )

        unknowns, final = self._unknowns(terms, rest, alone, what, 0)
        sizes = list(accumulate((each.size for each in unknowns), initial=0))
        if len(beliefs) < sizes[-1]:
            raise infeasible(
                f"Finding {what} takes {counted(sizes[-1], 'quantile')}, and the beliefs state {len(beliefs)}. "
                "An interval states two."
            )

        def written(parts: Sequence[Unknowns], offsets: Array) -> Draft:
            draft = self.draft
            for each, (first, last) in zip(parts, pairwise(sizes), strict=True):
                draft = each.write(draft, offsets[first:last])
            return draft

        if final:
            self.draft = written(unknowns, np.zeros(sizes[-1]))
            return

        def quantiles_at(parts: Sequence[Unknowns], offsets: Array) -> Array:
            priors = self.priors(written(parts, offsets), [*moving, *terms])
            return achieved_quantiles(priors, self.differences, beliefs)

        # A fault in the parameters that were given is reported as itself, not as a failed search.
        self.priors(written(unknowns, np.zeros(sizes[-1])), [*moving, *terms])
        later = (self._unknowns(terms, rest, alone, what, attempt)[0] for attempt in range(1, _ATTEMPTS))
        self.draft = written(*solve(quantiles_at, chain([unknowns], later), sizes[-1], beliefs, what))

    def _in_place_of_normals(self, terms: list[int], beliefs: Sequence[Belief]) -> MultivariateNormalPrior | None:
        """Normal priors that contrasts tie together become one joint normal, which can meet each contrast's beliefs."""
        priors = [self.draft.priors[index] for index in terms]
        normals = [prior for prior in priors if isinstance(prior, NormalPrior) and prior.sd is None]
        plain = all(not prior.truncated and prior.hazard_ratio_for is None for prior in normals)
        means = [prior.mean for prior in normals if prior.mean is not None]
        if self.draft.joint or not plain or not 1 < len(normals) == len(terms) or 0 < len(means) < len(terms):
            return None
        enough = len(by_contrast(beliefs)) >= len(terms)
        return MultivariateNormalPrior.model_construct(mean=means or None) if enough else None

    def _unknowns(
        self, terms: list[int], beliefs: list[Belief], alone: bool, what: str, attempt: int
    ) -> tuple[list[Unknowns], bool]:
        """The unknowns, and whether their first guess is the solution. `alone` says that nothing else is uncertain."""
        unknowns: list[Unknowns] = []
        final = False
        for index in terms:
            if (prior := self.draft.priors[index]) is None:
                continue
            own, weights = self._on_coefficient(index, terms, beliefs)
            with within(f"terms[{index}].prior"):
                first = guess(prior, own, weights, difference_for(self.model, index), attempt)
            if alone and len(terms) == 1:
                require_reconcilable(own)
                self._require_reachable(index, prior, own)
                if first.flaw == "too few":
                    raise too_few(what)
                if first.flaw or (not prior.truncated and first.prior.bounds[0] >= first.prior.bounds[1]):
                    raise infeasible(
                        f"These beliefs contradict each other or the given parameters: no {what} can meet them."
                    )
                final = first.final
            unknowns.append(TermUnknowns(index, prior, first))
        if members := [index for index in terms if self.draft.priors[index] is None]:
            joint = self._joint_unknowns(members, terms, beliefs, what)
            final = (
                alone
                and not unknowns
                and isinstance(joint, ContrastUnknowns)
                and len(by_contrast(beliefs)) == len(members)
            )
            unknowns.append(joint)
        return unknowns, final

    def _on_coefficient(
        self, index: int, terms: Sequence[int], beliefs: Sequence[Belief]
    ) -> tuple[list[Belief], Array]:
        """The beliefs as if about one coefficient, each with its weight. Terms that move together take equal shares."""
        rows = self.differences[[belief.contrast for belief in beliefs]]
        factors = rows[:, index] * np.count_nonzero(rows[:, terms], axis=1)
        own = [
            belief.moved(0.0, 1 / factor) for belief, factor in zip(beliefs, factors.tolist(), strict=True) if factor
        ]
        if not own:
            raise infeasible(f"No belief is about a contrast that moves {self.model.names[index]}.")
        return own, np.abs(factors[factors != 0]) / np.abs(factors).max()

    def _require_reachable(self, index: int, prior: PriorBase, beliefs: Sequence[Belief]) -> None:
        lower, upper = prior.bounds
        if isinstance(prior, OneSidedPrior):
            lower, upper = (max(lower, 0.0), upper) if prior.direction == "positive" else (lower, min(upper, 0.0))
        difference = prior.hazard_ratio_for is not None and difference_for(self.model, index)(prior.hazard_ratio_for)[0]
        for belief in beliefs:
            if not lower < (value := float(np.exp(belief.x * difference)) if difference else belief.x) < upper:
                raise infeasible(
                    f"This belief needs the prior on {self.model.names[index]} to reach {value:.4g}, but this "
                    f"{prior.family} prior lies between {lower:g} and {upper:g}. Use another family or direction.",
                    belief.path,
                )

    def _joint_unknowns(self, members: list[int], terms: list[int], beliefs: list[Belief], what: str) -> Unknowns:
        joint, missing = self.draft.joint, _joint_missing(self.draft)
        assert joint is not None
        if "matrix" not in missing:
            own = [
                np.array([belief.x for belief in self._on_coefficient(index, terms, beliefs)[0]]) for index in members
            ]
            spread = [np.ptp(x) / 4 or np.abs(x).max() or 1.0 for x in own]
            return JointUnknowns(joint, missing, np.array([x.mean() for x in own]), np.array(spread))

        differences = self.differences[:, members]
        size = np.abs(differences[list(by_contrast(beliefs))]).max(axis=0)
        chosen: list[int] = []
        for contrast, _ in sorted(by_contrast(beliefs).items(), key=lambda item: -len(item[1])):
            rows = np.nan_to_num(differences[[*chosen, contrast]] / size)
            if np.linalg.matrix_rank(np.nan_to_num(rows / np.abs(rows).max(axis=1)[:, None]), 1e-9) > len(chosen):
                chosen.append(contrast)
        if len(chosen) < len(members):
            raise infeasible(
                f"A joint prior on {counted(len(members), 'term')} takes beliefs on as many independent contrasts, and "
                f"these give {len(chosen)}. Add a contrast that moves the terms in other proportions."
            )
        normal = isinstance(joint, MultivariateNormalPrior)
        field = "mean" if normal else "location"
        with within("joint_prior"):
            location = None if field in missing else checked_array(getattr(joint, field), field, (len(members),))
        correlation = np.array([[self.correlation.get((a, b), float(a == b)) for b in chosen] for a in chosen])
        ordered = [belief for contrast in chosen for belief in by_contrast(beliefs)[contrast]]
        unknowns = ContrastUnknowns(differences[chosen], ordered, getattr(joint, "df", math.inf), location, correlation)
        if np.isnan(unknowns.spread).any():
            raise too_few(what)
        if (unknowns.spread <= 0).any():
            raise infeasible(
                "These beliefs contradict the given centers: each lies on the wrong side of its contrast's."
            )
        further = {contrast: own for contrast, own in by_contrast(beliefs).items() if contrast not in chosen}
        if further and not self.correlation:
            unknowns.correlate(differences[list(further)], list(further.values()))
        return unknowns
