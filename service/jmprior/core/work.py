"""A budget of numerical work, so that no request can run without bound.

A unit is one evaluation of a plain integrand or cdf, some tens of nanoseconds. Units are counted, not timed, so a
request is answered or refused alike on every machine. Work that cannot fit is refused early: `expect` takes a cost
that is known, and `each` projects one from the part of a loop that is done.
"""

from collections.abc import Callable, Iterator, Sequence
from contextvars import ContextVar
from dataclasses import dataclass
from time import monotonic
from typing import TypeVar

import numpy as np

from jmprior.core.arrays import Array, Index


class Cost:
    """The units charged for each step."""

    # One value of a cdf: of most families, and of a gamma. Truncation, a log and taking both tails multiply it.
    PLAIN_CDF = 1
    GAMMA_CDF = 2
    TRUNCATED_CDF = 3
    LOGGED_CDF = 2
    BOTH_TAILS = 2
    # One call of a plain cdf, and one round of quadrature, however few the points.
    CALL = 200
    QUADRATURE_ROUND = 1500
    # The nodes that one convolution integral takes for each landmark, roughly. This is foreseen, not charged.
    NODES_PER_LANDMARK = 60
    # Making one landmark, and comparing two.
    LANDMARK = 40
    LANDMARK_PAIR = 0.25
    # Putting one component's support in order, and comparing one probability with the mass below one gap.
    SUPPORT = 2
    GAP = 0.1
    # Setting up one term for a group of rows.
    SUMMAND = 1000
    # A closed form: one step of the search for its quantiles, holding one component of one row, and sorting one.
    SEARCH_STEP = 1500
    COMPONENT = 20
    SORTED_COMPONENT = 4
    # The least that a numerical sum needs for one row, and for one table. These are foreseen, not charged.
    NUMERICAL_ROW = 200
    TABLE = 15_000
    # Building one term, setting it out for a fitting package, and finding its domain or checking it (per step).
    TERM = 300
    EXPORTED_TERM = 2000
    DOMAIN_STEP = 150
    CHECKED_STEP = 2000
    # Making a basis's columns, for each knot.
    BASIS = 500
    # One operation on a monomial of the term algebra.
    MONOMIAL = 30
    # Reading one group of like rows for one term, and one cell of an array that is only read or copied.
    ROW_GROUP = 500
    CELL = 1
    # One row of an answer, and one random draw.
    ROW = 40
    DRAW = 20
    # For one posterior draw: multiplying by one difference, sorting or smoothing it, and judging its chain's mixing.
    DRAW_PRODUCT = 0.004
    SORTED_DRAW = 0.15
    RANKED_DRAW = 20
    # One round of refining a grid of densities or slopes.
    GRID_ROUND = 2000
    # Elicitation: one belief, one trial of the parameters, and loading and starting the optimizer.
    BELIEF = 500
    TRIAL = 3000
    SEARCH = 100_000
    # A trial's information: loading and scrambling Sobol's points, one batch of scores, and one column in one cell.
    SOBOL = 1_000_000
    SCORE_ROUND = 10_000
    SCORE_CELL = 0.5
    # Synthesis: one study at one SD between studies, and one step in fitting a short mixture, however few the points.
    STUDY_AT_NODE = 0.3
    MIXTURE_STEP = 500


# A loop's cost is projected once it has used this much, which is a fair sample and a fraction of a second.
_SAMPLE = 3_000_000
# A projection from a sample of s units may exceed what is left by the share _DOUBT / s: at first by two thirds, and
# after 20 million units by a tenth.
_DOUBT = 2_000_000
# In a loop's first second or so, its projection must fit a smaller share of what is left. A request that is near the
# limit is then refused at once, and one that goes on has room for its projection's error.
_EARLY, _EARLY_SHARE = 12_000_000, 0.7
_GOLDEN_RATIO = (1 + 5**0.5) / 2

_Item = TypeVar("_Item")
_active: ContextVar["Budget | None"] = ContextVar("budget", default=None)


class OverBudget(Exception):
    """The work does not fit the active budget. It is no `Refusal`: a caller with a larger budget may try again."""


class OutOfTime(BaseException):
    """A budget's deadline has passed. It is no `Exception`, which an operation may catch and then leave a part out."""


@dataclass(eq=False)
class _Loop:
    left_at_start: float
    size: float
    # The size of the items that are done or under way.
    begun: float = 0.0


class Budget:
    """Inside `with Budget(units)`, the functions below draw on it. Outside any budget they refuse nothing.

    A budget inside another caps one part of the work, and what it uses is charged to the outer one too. After a
    `deadline` on the monotonic clock, the next charge stops the work, under an inner budget too.
    """

    def __init__(self, units: float, deadline: float | None = None) -> None:
        self.units = self.left = units
        self.deadline = deadline
        self.loops: list[_Loop] = []

    def __enter__(self) -> None:
        if self.deadline is None and (outer := _active.get()):
            self.deadline = outer.deadline
        self._token = _active.set(self)

    def __exit__(self, *_: object) -> None:
        _active.reset(self._token)
        spend(self.units - self.left)

    def require(self, units: float) -> None:
        """Refuse unless these units fit, and with them the projected rest of every loop that is under way."""
        if self.deadline is not None and monotonic() > self.deadline:
            raise OutOfTime
        projected, margin = units, 1.0
        for loop in reversed(self.loops):
            if (used := loop.left_at_start - self.left) + units > _SAMPLE:
                projected += (used + projected) * (loop.size / loop.begun - 1)
                margin = (_EARLY_SHARE if used < _EARLY else 1) + _DOUBT / (used + units)
        if units > self.left or projected > margin * self.left:
            raise OverBudget


def expect(units: float) -> None:
    """Stop now, before any of it is done, work that is known not to fit."""
    if (budget := _active.get()) is not None:
        budget.require(units)


def spend(units: float) -> None:
    if (budget := _active.get()) is not None:
        if units > budget.left or budget.loops or budget.deadline is not None:
            budget.require(units)
        budget.left -= units


def each(items: Sequence[_Item], sizes: Sequence[float] | None = None) -> Iterator[_Item]:
    """Loop over items of like cost, or of a cost in proportion to positive `sizes`, and stop once they cannot all fit.

    The whole is projected as (the cost of the items begun) × (the size of all) / (the size of those begun). Loops
    nest: an item under way counts with what its own loops project, so even the first need not finish. Do any shared
    setup before the loop, or it is counted once for every item.
    """
    if (budget := _active.get()) is None or len(items) < 2:
        yield from items
        return
    sizes = sizes or [1.0] * len(items)
    budget.loops.append(loop := _Loop(budget.left, sum(sizes)))
    try:
        for item, size in zip(items, sizes, strict=True):
            loop.begun += size
            yield item
    finally:
        budget.loops.remove(loop)


def shuffled(count: int) -> Index:
    """0 to count − 1 in a fixed order, in which the first few are spread evenly over all."""
    return np.argsort((np.arange(count) * _GOLDEN_RATIO + 0.5) % 1)


def in_batches(compute: Callable[[Index], Array], count: int, most: float) -> Array:
    """`compute(arange(count))`, whose last axis runs over the positions, done at `most` positions at a time."""
    if count <= max(most, 1):
        return compute(np.arange(count))
    order = shuffled(count)
    batches = np.array_split(order, -(-count // max(int(most), 1)))
    done = np.concatenate([compute(batch) for batch in each(batches, [batch.size for batch in batches])], axis=-1)
    return done[..., order.argsort()]
