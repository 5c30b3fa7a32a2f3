"""Chips that an expert has placed in bins of a hazard ratio (the roulette method), as beliefs."""

import math
from collections.abc import Sequence
from itertools import accumulate, pairwise
from typing import NamedTuple

from jmprior.analyses.elicitation.beliefs import Belief, infeasible


class Bin(NamedTuple):
    """The ends are hazard ratios: 0 or inf where the bin is open."""

    lower: float
    upper: float
    chips: float
    path: str


def chip_beliefs(contrast: int, bins: Sequence[Bin]) -> list[Belief]:
    """The share of the chips below each edge that has chips on both sides.

    Both edges of an empty stretch have the same share, so the fit shows how much a prior puts in between. The outermost
    edges state nothing: a bin without a chip means less than one chip's worth, not an impossibility.
    """
    path, ordered = bins[0].path, sorted(bins)
    for low, high in pairwise(ordered):
        if high.lower < low.upper and not math.isclose(high.lower, low.upper):
            raise infeasible(f"This bin overlaps {low.path}. Each chip lies in one bin.", high.path)
    filled = [each for each in ordered if each.chips]
    if len(filled) < 2:
        raise infeasible("Chips state a probability only if they lie in two bins or more. Use narrower bins.", path)
    total, beliefs = math.fsum(each.chips for each in filled), []
    for (low, high), below in zip(pairwise(filled), accumulate(each.chips for each in filled), strict=False):
        if not 1e-9 < (share := below / total) < 1 - 1e-9:
            raise infeasible("An outer bin with chips must hold at least a billionth of them.", path)
        edges = [low.upper] if math.isclose(low.upper, high.lower) else [low.upper, high.lower]
        beliefs += [Belief.of(contrast, math.log(edge), share, False, path) for edge in edges]
    return beliefs
