"""The posterior under mixtures of normals on several correlated coefficients: a normal for each combination.

Finite mixtures are summed exactly. Priors with a random variance are integrated by several rules, whose disagreement
measures the error: two interleaved grids if those are small enough, and otherwise eight quasi-random samples of them.
"""

import math
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.core.arrays import Array, Index
from jmprior.core.coefficients.elliptical import Elliptical
from jmprior.core.coefficients.normal_choices import (
    LEFT_OUT,
    MOST_COMBINATIONS,
    Choices,
    JointNormals,
    every_combination,
    is_normal,
    observed,
    of_joint,
    of_single,
)
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.errors import Refusal
from jmprior.core.numerics.nodes import sobol

_SAMPLES, _SAMPLE_SIZE, _PILOT_SIZE, _FEWEST_EFFECTIVE = 8, 512, 1024, 200
# The share of a pilot's choices that are spread evenly, round by round, so that it finds what the last one missed.
_EXPLORING = (0.3, 0.15, 0.05)


class Combined(NamedTuple):
    normals: JointNormals
    # The normals' weights under each rule, a row for each. Their sum over the rules is the posterior.
    rules: Array
    # For each coefficient with a prior of its own, the posterior weight of each component.
    component_weights: dict[int, Array]


class _Rule(NamedTuple):
    blocks: list[Choices]
    chosen: Index
    normals: JointNormals


def combined(likelihood: Elliptical, joint: Sequence[int], shared: Elliptical, singles: dict[int, Mixture]) -> Combined:
    """`shared` is the prior of the columns `joint`."""
    distance = _distance(likelihood, joint, shared, singles)

    def blocks_at(offset: float) -> list[Choices]:
        blocks = [
            of_single(column, own, likelihood.location.item(column), distance * likelihood.scales.item(column), offset)
            for column, own in singles.items()
        ]
        if not joint:
            return blocks
        whitening, own = shared.whitening()[0], likelihood.members(joint)
        gap, spread = whitening @ (own.location - shared.location), whitening @ own.root
        return [
            *blocks,
            of_joint(joint, shared, float(np.linalg.norm(gap) + distance * np.linalg.norm(spread)), offset),
        ]

    def whole(blocks: list[Choices]) -> _Rule:
        return _Rule(blocks, chosen := every_combination(blocks), observed(likelihood, blocks, chosen))

    blocks = blocks_at(0.0)
    if shared.df == math.inf and all(map(is_normal, singles.values())):
        rules = [whole(blocks)]
    elif math.prod(block.scales.size for block in blocks) <= MOST_COMBINATIONS:
        rules = [whole(blocks), whole(blocks_at(0.5))]
    else:
        rules = _sampled(likelihood, [blocks_at(place / _SAMPLES) for place in range(_SAMPLES)])

    normals = JointNormals(*map(np.concatenate, zip(*(rule.normals for rule in rules), strict=True)))
    weights = special.softmax(normals.log_weights)
    component_weights = {}
    for place, (column, own) in enumerate(singles.items()):
        origins = np.concatenate([rule.blocks[place].origins[rule.chosen[place]] for rule in rules])
        component_weights[column] = np.bincount(origins, weights, len(own.components)).astype(float)
    kept = weights > (LEFT_OUT / weights.size if rules[1:] else 0.0)
    by_rule = np.eye(len(rules)).repeat(rules[0].chosen.shape[1], axis=1)[:, kept] * weights[kept]
    return Combined(JointNormals(*(each[kept] for each in normals)), by_rule / by_rule.sum(), component_weights)


def _distance(likelihood: Elliptical, joint: Sequence[int], shared: Elliptical, singles: dict[int, Mixture]) -> float:
    """How many standard errors from its estimate the priors can pull any coefficient, with a margin."""
    own = likelihood.members([*joint, *singles])
    ends = [
        np.append(shared.location, [end(each.shift for each in prior.components) for prior in singles.values()])
        for end in (min, max)
    ]
    whitening = own.whitening()[0]
    to_middle = np.linalg.norm(whitening @ ((ends[0] + ends[1]) / 2 - own.location))
    return float(to_middle + np.linalg.norm(whitening, axis=0) @ (ends[1] - ends[0]) / 2 + 7)


def _sampled(likelihood: Elliptical, grids: Sequence[list[Choices]]) -> list[_Rule]:
    """Importance sampling of the combinations. Pilots fit each block's chances to its posterior. The seed is fixed."""

    def sample(blocks: list[Choices], chances: list[Array], size: int, seed: int) -> _Rule:
        uniforms = sobol(len(blocks), size, seed).T
        chosen = np.array([own.cumsum()[:-1].searchsorted(u) for own, u in zip(chances, uniforms, strict=True)])
        normals = observed(likelihood, blocks, chosen)
        log_chances = np.log([own[picked] for own, picked in zip(chances, chosen, strict=True)]).sum(axis=0)
        return _Rule(blocks, chosen, normals._replace(log_weights=normals.log_weights - log_chances))

    def widened(shares: list[Array], exploring: float) -> list[Array]:
        return [(1 - exploring) * own + exploring / own.size for own in shares]

    blocks = grids[len(grids) // 2]
    shares = [special.softmax(observed(likelihood, [own], every_combination([own])).log_weights) for own in blocks]
    for seed, exploring in enumerate(_EXPLORING, len(grids)):
        _, chosen, normals = sample(blocks, widened(shares, exploring * min(1, 4 / len(blocks))), _PILOT_SIZE, seed)
        weights = special.softmax(normals.log_weights)
        shares = [
            0.3 * old + 0.7 * np.bincount(own, weights, old.size) for old, own in zip(shares, chosen, strict=True)
        ]
    chances = widened(shares, _EXPLORING[-1])
    rules = [sample(own, chances, _SAMPLE_SIZE, seed) for seed, own in enumerate(grids)]
    weights = special.softmax(np.concatenate([rule.normals.log_weights for rule in rules]))
    if not weights @ weights < 1 / _FEWEST_EFFECTIVE:
        raise Refusal(
            "accuracy_not_reached",
            "The posterior cannot be computed from an estimate: too many correlated coefficients have priors that are "
            "not normal. Give some of them normal priors, or give draws.",
            "terms",
        )
    return rules
