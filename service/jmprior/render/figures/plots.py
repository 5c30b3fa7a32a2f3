"""What each kind of figure shows. Every hazard ratio here is its natural log."""

from collections.abc import Sequence
from typing import NamedTuple

from jmprior.core.arrays import Array
from jmprior.core.coefficients.protocol import PRIOR, Source

# Fewer points are not joined: a straight line between them could be far from the curve.
FEWEST_JOINED = 15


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
    # The first case is the one that the others are compared with. It has this `source`; all others are priors.
    cases: Sequence[str]
    # By contrast, then by case.
    estimates: Sequence[Sequence[Estimate]]
    notes: Sequence[str] = ()
    source: Source = PRIOR


class Density(NamedTuple):
    """The continuous part at ascending points, which may be none, and the probability of each point mass."""

    case: str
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
    # That of each panel's first density. All others are priors.
    source: Source = PRIOR


class Band(NamedTuple):
    level: float
    lower: Array
    upper: Array


class Series(NamedTuple):
    """One cause's hazard ratio at each point. Bands come widest first, and knots are places on the horizontal axis."""

    cause: str | None
    median: Array
    bands: Sequence[Band]
    knots: Sequence[float]
    # Behind a fit: the prior's median and its widest band.
    prior: tuple[Array, Band] | None = None


class Bands(NamedTuple):
    """The hazard ratio along a marker's levels or along time, in a panel for each cause."""

    x_label: str
    y_label: str
    x: Array
    series: Sequence[Series]
    reference: float | None = None
    undefined: Sequence[tuple[float, float]] = ()
    # What the axes leave unsaid: the contrast that is followed over time, or the time at which levels are compared.
    heading: str = ""
    source: Source = PRIOR


Plot = Forest | Densities | Bands
