"""The parameters that were left out of some priors, found from beliefs.

As many quantiles as parameters are met exactly, and more in least squares. Each miss is measured in its contrast's own
spread, so that neither a contrast's size nor a unit gives it more weight.
"""

import math
from collections.abc import Iterator, Sequence
from functools import cached_property, partial
from itertools import accumulate, pairwise
from typing import Any, Generic, NamedTuple, TypeVar

import numpy as np

from jmprior.analyses.elicitation.beliefs import Belief, achieved_quantiles, infeasible, spread_of
from jmprior.analyses.elicitation.proportions import Shifts
from jmprior.analyses.elicitation.unknowns import Unknown, UnknownPrior, too_few
from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.coefficients.blocks import Block, IndependentBlocks
from jmprior.core.distributions.families import DF
from jmprior.core.errors import Refusal
from jmprior.core.numerics.least_squares import minimize_squares, rank_of
from jmprior.core.numerics.roots import Probabilities
from jmprior.core.wording import counted

# Misses this small, relative to the beliefs' own size, need no search, and count as met after one.
_MET, _NEARLY_MET = 1e-10, 1e-7
_FAILED = 1e30
_ATTEMPTS = 3
# The trials that one start usually takes for each parameter, with a margin, and the starts of an exhaustive search.
_TRIALS_PER_PARAMETER, _ALL_STARTS = 40, 9
# No search can afford trials that cost more.
_MOST_PER_TRIAL = 5_000_000
# Multiples of the roots of primes, modulo 1, spread evenly in any number of dimensions.
_PRIMES = np.array([2, 3, 5, 7, 11, 13])
_SCAN_POINTS, _SCAN_REACH, _SCAN_SEARCHES, _SCAN_APART = 60, 6.0, 6, 1.5
_COMPARED = Probabilities.of(np.array([0.02, 0.3, 0.7, 0.98]))

_Found = TypeVar("_Found")


class Constraints(NamedTuple):
    """Beliefs about rows of `differences`, beside the coefficients that are `known`."""

    beliefs: Sequence[Belief]
    differences: Array
    known: Sequence[Block]
    # Needed where several coefficients are to be found.
    shifts: Shifts | None = None

    @property
    def rows(self) -> Array:
        return self.differences.take([belief.contrast for belief in self.beliefs], axis=0)

    def require_apart(self, columns: Sequence[int]) -> None:
        if self.shifts:
            self.shifts.require_apart(self.beliefs, columns)

    def shares(self, columns: Sequence[int]) -> dict[int, list[Belief]]:
        """For each column, the beliefs as if about its coefficient alone.

        Known coefficients are put at their medians, and the columns that a contrast moves take equal shares of it.
        """
        known = IndependentBlocks(self.known)
        medians = {column: known.typical(column) for block in self.known for column in block.columns}
        shares: dict[int, list[Belief]] = {column: [] for column in columns}
        for belief in self.beliefs:
            row = self.differences[belief.contrast].tolist()
            shift = sum(row[column] * median for column, median in medians.items())
            moved = [column for column in columns if row[column]]
            for column in moved:
                factor = row[column] * len(moved)
                shares[column].append(belief.moved(-shift / factor, 1 / factor))
        return shares


class _Trial(NamedTuple):
    miss: float
    attempt: int
    offsets: Array
    misses: Array


class ParameterSearch(Generic[_Found]):
    def __init__(self, unknowns: Sequence[Unknown[_Found]], constraints: Constraints) -> None:
        self.unknowns, self.what = unknowns, " and ".join(unknown.what for unknown in unknowns)
        if known := constraints.known:  # Only those that the beliefs move have a part in this.
            rows = constraints.rows
            constraints = constraints._replace(known=[block for block in known if rows[:, block.columns].any()])
        self.constraints = constraints
        self._beside_uncertain_terms = not all(
            (joint := block.elliptical()) and not joint.root.any() for block in self.constraints.known
        )
        self._places = list(pairwise(accumulate((unknown.size for unknown in unknowns), initial=0)))
        self.size = self._places[-1][1]
        self._require_separable()
        self._shares = constraints.shares([column for unknown in unknowns for column in unknown.columns])
        for unknown in unknowns:
            unknown.start([self._shares[column] for column in unknown.columns])
        self._asked = np.array([belief.x for belief in constraints.beliefs])

    @cached_property
    def _units(self) -> Array:
        """The size in which each belief's miss is measured."""
        each = self.constraints.rows[:, list(self._shares)] * [spread_of(own) for own in self._shares.values()]
        spreads = np.hypot.reduce(each, axis=1, initial=0.0)
        return spreads * max(np.abs(self._asked / spreads).max(), 1.0)  # type: ignore[no-any-return]

    def _require_separable(self) -> None:
        """Beliefs about a sum cannot say how its center, or its spread, is shared among its terms."""
        for kind in (0, 1):
            columns = [column for unknown in self.unknowns if unknown.free[kind] for column in unknown.columns]
            if len(columns) < 2:  # The solver has checked that some belief moves each term.
                continue
            if (rank := rank_of(self.constraints.rows[:, columns])) < len(columns):
                raise infeasible(
                    f"Finding {self.what} takes beliefs on {counted(len(columns), 'independent contrast')}, and these "
                    f"give {rank}. Add a contrast that moves the terms in other proportions."
                )
            self.constraints.require_apart(columns)

    def _at(self, attempt: int, offsets: Array) -> tuple[list[_Found], IndependentBlocks]:
        each = [
            unknown.at(offsets[slice(*place)], attempt)
            for unknown, place in zip(self.unknowns, self._places, strict=True)
        ]
        blocks = [*self.constraints.known, *(block for _, own in each for block in own)]
        return [found for found, _ in each], IndependentBlocks(blocks)

    def _misses(self, attempt: int, offsets: Array) -> Array:
        work.spend(work.Cost.TRIAL)
        try:
            quantiles = achieved_quantiles(
                self._at(attempt, offsets)[1], self.constraints.differences, self.constraints.beliefs
            )
        except Refusal:
            return np.full(self._asked.size, _FAILED)
        return np.nan_to_num(np.clip((quantiles - self._asked) / self._units, -_FAILED, _FAILED), nan=_FAILED)  # type: ignore[no-any-return]

    def solve(self) -> list[_Found]:
        lone = self.unknowns[0] if len(self.unknowns) == 1 else None
        if isinstance(lone, UnknownPrior) and not self._beside_uncertain_terms and (closed := lone.in_closed_form()):
            return [closed]
        if self._asked.size < self.size:
            message = (
                f"Finding {self.what} takes {counted(self.size, 'quantile')}, and the beliefs state {self._asked.size}."
            )
            raise infeasible(f"{message} An interval states two.")
        # This also reports a fault in the given parameters as itself, and not as a failed search.
        self._at(0, np.zeros(self.size))
        exhaustive = lone is None or lone.ambiguous
        # The first trial stands for all that will follow, so a search that cannot fit the budget is refused at once.
        count = _TRIALS_PER_PARAMETER * self.size * (_ALL_STARTS if exhaustive else 1)
        work.expect(count * work.Cost.TRIAL)
        sample = work.Budget(_MOST_PER_TRIAL)
        with sample:
            self._misses(0, np.zeros(self.size))
        work.expect(count * (sample.units - sample.left))
        if lone is None:
            self._require_determined()
        trials = sorted(self._trials(exhaustive), key=lambda trial: trial.miss)
        return self._judged(
            trials[0], [trial for trial in trials[1:] if trial.miss <= trials[0].miss * (1 + 1e-6) + _NEARLY_MET]
        )

    def _jacobian(self, attempt: int, offsets: Array, step: float) -> Array:
        here, *nearby = (self._misses(attempt, offsets + step * move) for move in np.eye(self.size + 1, self.size, -1))
        return (np.array(nearby) - here).T / step

    def _require_determined(self) -> None:
        """Some quantiles follow from others, as a symmetric prior's median does from an interval's two ends."""
        jacobian = self._jacobian(0, np.zeros(self.size), 0.1)
        if np.abs(jacobian).max() < 1e20 and np.linalg.matrix_rank(jacobian, rtol=1e-7) < self.size:
            raise too_few(self.what)

    def _starts(self) -> Iterator[tuple[int, Array]]:
        yield from ((attempt, np.zeros(self.size)) for attempt in range(_ATTEMPTS))
        # Truncation can put a solution far from any guess, so the best distinct points of a wide scan start too.
        scan = _SCAN_REACH * (
            2 * (np.arange(1, _SCAN_POINTS)[:, None] * np.sqrt(np.resize(_PRIMES, self.size)) % 1) - 1
        )
        ranked = sorted(scan, key=lambda offsets: float(np.abs(self._misses(0, offsets)).max()))
        for _ in range(_SCAN_SEARCHES):
            if ranked:
                yield 0, (best := ranked[0])
                ranked = [offsets for offsets in ranked if np.abs(offsets - best).max() > _SCAN_APART]

    def _trials(self, exhaustive: bool) -> list[_Trial]:
        trials: list[_Trial] = []
        for attempt, offsets in self._starts():
            if np.abs(misses := self._misses(attempt, offsets)).max() > _MET:
                offsets = minimize_squares(partial(self._misses, attempt), offsets)
                misses = self._misses(attempt, offsets)
            miss = float(np.hypot.reduce(misses, initial=0.0))
            # Two starts that end equally well have most likely found the one minimum.
            confirmed = self.size < misses.size and any(
                math.isclose(miss, other.miss, rel_tol=1e-6) for other in trials
            )
            trials.append(_Trial(miss, attempt, offsets, misses))
            if not exhaustive and (miss <= _NEARLY_MET or confirmed):
                break
        return trials

    def _judged(self, best: _Trial, ties: list[_Trial]) -> list[_Found]:
        """The best trial's priors, if they are a finite solution and the only one."""
        if best.miss > 1e20:
            raise self._no_fit()
        found, coefficients = self._at(best.attempt, best.offsets)
        met = best.miss <= _NEARLY_MET
        jacobian = self._jacobian(best.attempt, best.offsets, 1e-4)
        # At a minimum the Gauss-Newton step is zero. On the way to a limit at infinity it stays large.
        step, _, rank, _ = np.linalg.lstsq(jacobian, best.misses, rcond=1e-7)
        settled = rank == self.size and (met or (self.size < best.misses.size and np.abs(step).max() < 0.05))
        pairs: list[tuple[object, Any]] = list(zip(self.unknowns, found, strict=True))
        priors = [(own, prior) for own, prior in pairs if isinstance(own, UnknownPrior)]
        if not settled and (met or self.size < best.misses.size):
            for own, prior in priors:
                if DF in own.stated.missing and prior.values.get("df", 0) > 100 and own.size > 1:
                    return self._with_normal_tails(own)
        if any(own.ran_off(prior) for own, prior in priors):
            raise self._no_fit()
        if not settled:
            distinct = len({(belief.tail, belief.upper) for belief in self.constraints.beliefs})
            raise too_few(self.what) if met or (len(self.unknowns) == 1 and distinct < self.size) else self._no_fit()
        for tie in ties:
            _, other = self._at(tie.attempt, tie.offsets)
            for column in (column for unknown in self.unknowns for column in unknown.columns):
                these, those = (each.marginal(column).quantiles(_COMPARED) for each in (coefficients, other))
                if np.abs(these - those).max() > 0.01 * np.ptp(these) + 1e-6 * np.abs(these).max():
                    raise infeasible(
                        f"These beliefs do not determine {self.what}: quite different values meet them equally well. "
                        "Add a belief at another probability."
                    )
        return found

    def _with_normal_tails(self, own: UnknownPrior) -> list[_Found]:
        """A t fits better the more degrees of freedom it has, so its limit, which is a normal, is the fit."""
        limit = own.stated._replace(values={**own.stated.values, "df": math.inf})
        unknowns: list[Any] = [
            UnknownPrior(limit, own.columns, own.name, own.path) if each.columns == own.columns else each
            for each in self.unknowns
        ]
        return ParameterSearch(unknowns, self.constraints).solve()

    def _no_fit(self) -> Refusal:
        if any(isinstance(unknown, UnknownPrior) and unknown.truncated for unknown in self.unknowns):
            return infeasible(
                f"No finite values of {self.what} fit these beliefs within these bounds. "
                "Try another family, such as gamma, or other bounds."
            )
        advice = "Try another family."
        if len(self.unknowns) > 1:
            advice = (
                "Separate priors are independent. Leave them out, and the terms get a joint prior that need not be."
            )
        elif self._beside_uncertain_terms:
            advice = (
                "The other terms that the contrasts move may be too uncertain already. Narrow their priors or leave "
                "them out, or widen the beliefs."
            )
        return infeasible(f"No values of {self.what} were found that meet these beliefs. {advice}")
