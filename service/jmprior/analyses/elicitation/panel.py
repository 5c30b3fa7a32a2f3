"""What is reported of a panel of experts, beside their pool."""

from typing import NamedTuple

from jmprior.core.coefficients.specification import Specification

COVERAGE = 0.95


class Opinion(NamedTuple):
    """What one expert's own prior says of one contrast's hazard ratio, with an interval of `COVERAGE`."""

    expert: str
    weight: float
    label: str
    cause: str | None
    lower: float
    median: float
    upper: float
    p_above_one: float
    prior: str


class Disagreement(NamedTuple):
    """The median hazard ratio of `other` lies outside the interval of `expert`, who leaves `p_beyond` beyond it."""

    expert: str
    other: str
    label: str
    cause: str | None
    hazard_ratio: float
    p_beyond: float


class Panel(NamedTuple):
    # Each expert's own priors, by name. A coefficient that an expert does not speak of has the pool's.
    specifications: dict[str, Specification]
    opinions: list[Opinion]
    disagreements: list[Disagreement]
    # For each contrast, the experts who speak of a coefficient that it moves, and their weights in its pool.
    weights: list[dict[str, float]]
