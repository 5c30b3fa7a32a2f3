"""What each kind of figure shows. Every hazard ratio here is its natural log."""

from collections.abc import Sequence
from typing import NamedTuple

from jmprior.core.arrays import Array


class Page(NamedTuple):
    """Sizes are in inches. Without a height, the figure is as tall as its content needs."""

    format: str = "svg"
    title: str | None = None
    width: float = 6.5
    height: float | None = None
    dpi: int = 200


class Estimate(NamedTuple):
    lower: float
    median: float
    upper: float


class Forest(NamedTuple):
    level: float
    contrasts: Sequence[str]
    # The first prior is the one that the others are compared with.
    priors: Sequence[str]
    # By contrast, then by prior.
    estimates: Sequence[Sequence[Estimate]]
    notes: Sequence[str] = ()


class Density(NamedTuple):
    """The continuous part at ascending points, which may be none, and the probability of each point mass."""

    prior: str
    estimate: Estimate
    x: Array
    density: Array
    atoms: dict[float, float]


class Panel(NamedTuple):
    contrast: str
    view: tuple[float, float]
    densities: Sequence[Density]


class Densities(NamedTuple):
    level: float
    panels: Sequence[Panel]
    notes: Sequence[str] = ()


class Band(NamedTuple):
    level: float
    lower: Array
    upper: Array


class Bands(NamedTuple):
    """The hazard ratio along a marker's levels or along time. Bands come widest first."""

    x_label: str
    y_label: str
    x: Array
    median: Array
    bands: Sequence[Band]
    reference: float | None = None
    undefined: Sequence[tuple[float, float]] = ()


Plot = Forest | Densities | Bands
