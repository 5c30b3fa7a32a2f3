"""A belief is one quantile of a contrast's log hazard ratio."""

import math
from collections.abc import Collection, Iterable, Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from jmprior.core.arrays import Array
from jmprior.core.coefficients.protocol import Coefficients, Sums
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.numerics.roots import Probabilities
from jmprior.core.summaries import exponentiated
from jmprior.core.wording import counted

# A belief is missed if its probability is off by more than this, or by more than this share of its nearer tail.
MISSED_BY, MISSED_SHARE = 0.05, 0.25


class Belief(NamedTuple):
    """The log hazard ratio of `contrast` is beyond `x` with probability `tail`: above it if `upper`, else below."""

    contrast: int
    x: float
    tail: float
    upper: bool
    path: str

    @staticmethod
    def of(contrast: int, x: float, p: float, above: bool, path: str) -> "Belief":
        return Belief(contrast, x, min(p, 1 - p), p != 0.5 and above == (p < 0.5), path)

    @staticmethod
    def interval(contrast: int, lower: float, upper: float, coverage: float, path: str) -> list["Belief"]:
        tail = (1 - coverage) / 2
        return [Belief(contrast, lower, tail, False, path), Belief(contrast, upper, tail, True, path)]

    @property
    def p_below(self) -> float:
        return 1 - self.tail if self.upper else self.tail

    def moved(self, shift: float, factor: float) -> "Belief":
        """The same belief about shift + factor × the log hazard ratio."""
        upper = self.upper == (factor > 0) and self.tail != 0.5
        return Belief(self.contrast, shift + factor * self.x, self.tail, upper, self.path)


def spread_of(beliefs: Sequence[Belief]) -> float:
    x = [belief.x for belief in beliefs]
    width, size = max(x) - min(x), max(map(abs, x))
    return width / 4 if width > 1e-9 * size else size or 1.0


def probabilities(beliefs: Sequence[Belief]) -> Probabilities:
    return Probabilities(np.array([belief.tail for belief in beliefs]), np.array([belief.upper for belief in beliefs]))


def by_contrast(beliefs: Sequence[Belief]) -> dict[int, list[int]]:
    """The positions of each contrast's beliefs."""
    groups: dict[int, list[int]] = {}
    for place, belief in enumerate(beliefs):
        groups.setdefault(belief.contrast, []).append(place)
    return groups


def moved_columns(differences: Array, beliefs: Iterable[Belief]) -> dict[int, list[int]]:
    """Those that each belief's contrast moves."""
    return {each: differences[each].nonzero()[0].tolist() for each in {belief.contrast for belief in beliefs}}


def merged(groups: list[set[int]], ties: Iterable[Collection[int]]) -> list[set[int]]:
    """The groups of columns, with those joined that one tie touches."""
    for tie in ties:
        if len(tied := [group for group in groups if group.intersection(tie)]) > 1:
            groups = [group for group in groups if group not in tied] + [set().union(*tied)]
    return groups


def infeasible(message: str, path: str = "beliefs") -> Refusal:
    return Refusal("infeasible_beliefs", message, path)


def require_consistent(beliefs: Sequence[Belief]) -> None:
    for low, high in pairwise(
        sorted(beliefs, key=lambda belief: (belief.contrast, round(belief.p_below, 14), belief.x))
    ):
        same_p, same_x = math.isclose(low.p_below, high.p_below), math.isclose(low.x, high.x, abs_tol=1e-300)
        if same_p and low.path == high.path:  # Chips give both edges of an empty stretch one probability.
            continue
        if low.contrast == high.contrast and (same_p != same_x or (high.x < low.x and not same_x)):
            statements = " and ".join(f"P(log ratio ≤ {one.x:.4g}) = {one.p_below:.6g}" for one in (low, high))
            raise infeasible(f"This contradicts {low.path}: no continuous prior has both {statements}.", high.path)


def require_reconcilable(beliefs: Sequence[Belief]) -> None:
    """Beliefs that several contrasts put on one coefficient may disagree a little. They may not cross over."""
    lower = max((belief for belief in beliefs if belief.p_below < 0.5), key=lambda belief: belief.x, default=None)
    upper = min((belief for belief in beliefs if belief.p_below > 0.5), key=lambda belief: belief.x, default=None)
    if lower and upper and lower.x > upper.x:
        message = f"This puts the coefficient most likely above {lower.x:.4g}, and {upper.path} below {upper.x:.4g}."
        raise infeasible(f"{message} They contradict each other under this link.", lower.path)


def _by_sum(
    coefficients: Coefficients, differences: Array, beliefs: Sequence[Belief]
) -> Iterator[tuple[list[int], list[Belief], Sums]]:
    """For each contrast: the positions of its beliefs, those beliefs, and its log hazard ratio."""
    for contrast, places in by_contrast(beliefs).items():
        yield places, [beliefs[place] for place in places], coefficients.project(differences[contrast, None])


def achieved_quantiles(coefficients: Coefficients, differences: Array, beliefs: Sequence[Belief]) -> Array:
    quantiles = np.empty(len(beliefs))
    for places, own, sums in _by_sum(coefficients, differences, beliefs):
        quantiles[places] = sums.quantiles(probabilities(own))[0][0]
    return quantiles


class Achieved(NamedTuple):
    """One belief, asked beside achieved."""

    path: str
    label: str
    cause: str | None
    hazard_ratio: float
    achieved_hazard_ratio: float
    p_below: float
    achieved_p_below: float
    missed: bool
    expert: str | None = None


def achieved(
    coefficients: Coefficients, differences: Array, labels: Sequence[tuple[str, str | None]], beliefs: Sequence[Belief]
) -> list[Achieved]:
    """`labels` has each contrast's label and cause."""
    rows = {}
    for places, own, sums in _by_sum(coefficients, differences, beliefs):
        asked, quantiles = np.array([[belief.x for belief in own]]), sums.quantiles(probabilities(own))[0]
        below, ratios = sums.tails(asked)[0], exponentiated(np.concatenate([asked, quantiles]))
        each = zip(places, own, *quantiles.tolist(), *below.tolist(), *ratios.tolist(), strict=True)
        for place, belief, x, p, ratio, achieved_ratio in each:
            off = abs(p - belief.p_below) > min(MISSED_BY, MISSED_SHARE * belief.tail)
            missed = off and not math.isclose(x, belief.x)
            label, cause = labels[belief.contrast]
            rows[place] = Achieved(belief.path, label, cause, ratio, achieved_ratio, belief.p_below, p, missed)
    return [rows[place] for place in range(len(beliefs))]


def fit_findings(fit: Sequence[Achieved]) -> Iterator[Finding]:
    if missed := [row for row in fit if row.missed]:
        worst = max(missed, key=lambda row: abs(row.achieved_p_below - row.p_below))
        whose = f" by {worst.expert!r}" if worst.expert else ""
        yield Finding(
            "poor_fit",
            "warning",
            worst.path,
            f"The prior misses {counted(len(missed), 'quantile')} of {len(fit)}. At worst, P(hazard ratio ≤ "
            f"{worst.hazard_ratio:.4g}) is {worst.achieved_p_below:.3g} where {worst.p_below:.3g} was asked{whose}. "
            "Revisit the beliefs, or use a family with another shape.",
        )
    if any(math.inf in (row.hazard_ratio, row.achieved_hazard_ratio) for row in fit):
        message = "A hazard ratio in fit is beyond the range of a double, and is null."
        yield Finding("overflow", "warning", "studies", message)
