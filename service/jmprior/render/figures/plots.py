"""What each kind of figure shows. Every hazard ratio here is its natural log."""

from collections.abc import Sequence
from typing import Literal, NamedTuple

import numpy as np

from jmprior.core.arrays import Array, Index
from jmprior.core.coefficients.protocol import PRIOR, Source
from jmprior.core.summaries import LOG_LOWER, LOG_MEAN, Summaries

# Pens are numbered from 0. These gray ones are for the data alone, a prior beside its posterior, and one of many.
DATA, BEFORE, CROWD = -1, -2, -3


class Estimate(NamedTuple):
    lower: float
    median: float
    upper: float

    @staticmethod
    def of(summaries: Summaries, row: int) -> "Estimate":
        """At the first coverage."""
        return Estimate(*summaries.columns[LOG_LOWER:LOG_MEAN, row, 0].tolist())


class Entry(NamedTuple):
    """An interval, or the words that say why there is none."""

    estimate: Estimate | str
    pen: int = 0


class Row(NamedTuple):
    """Without entries, it is a heading. A summary is set off from the rows above it."""

    label: str
    entries: Sequence[Entry] = ()
    summary: bool = False


class Intervals(NamedTuple):
    """Any forest plot. `subject` and `heading` stand over the labels and over the numbers."""

    question: str
    subject: str
    heading: str
    rows: Sequence[Row]
    view: tuple[float, float]
    # The names of pens.
    key: Sequence[tuple[str, int]] = ()
    notes: Sequence[str] = ()
    thresholds: Sequence[float] = ()
    # For a report's caption, where a page may not hold them all: how many hazard ratios it shows.
    ratios: int = 0


class Density(NamedTuple):
    """The continuous part at ascending points, which may be none, and the probability of each point mass."""

    case: str
    estimate: Estimate
    x: Array
    density: Array
    atoms: dict[float, float]
    pen: int = 0


class Absent(NamedTuple):
    """A density that cannot be drawn."""

    name: str
    reason: str
    pen: int = 0


class Panel(NamedTuple):
    contrast: str
    view: tuple[float, float]
    densities: Sequence[Density]
    absent: Sequence[Absent] = ()


class Densities(NamedTuple):
    coverage: float
    panels: Sequence[Panel]
    notes: Sequence[str] = ()
    # That of each panel's first density. All others are priors, unless `meaning` says what they are.
    source: Source = PRIOR
    question: str = ""
    meaning: str = ""
    thresholds: Sequence[float] = ()


class Band(NamedTuple):
    coverage: float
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


class Scale(NamedTuple):
    """An axis. On a log one, the view and all places are natural logs."""

    kind: Literal["linear", "log", "probability"]
    view: tuple[float, float]
    label: str = ""


class Ribbon(NamedTuple):
    name: str
    lower: Array
    upper: Array


class Line(NamedTuple):
    """A nan breaks it. `marked` are the places, in `x`, of the points that get a marker."""

    name: str
    x: Array
    y: Array
    pen: int = 0
    marked: Index = np.zeros(0, dtype=np.intp)
    joined: bool = True
    band: Ribbon | None = None
    # For more lines than there are pens: from 0, the palest, to 1.
    depth: float | None = None


class Guide(NamedTuple):
    """A straight line through the whole frame."""

    name: str
    kind: Literal["horizontal", "vertical"]
    at: float


class Spot(NamedTuple):
    name: str
    x: float
    y: float


class Gap(NamedTuple):
    name: str
    lower: float
    upper: float


class Frame(NamedTuple):
    """One panel of a chart. Its title says what its vertical axis shows."""

    title: str
    y: Scale
    lines: Sequence[Line]
    guides: Sequence[Guide] = ()
    spots: Sequence[Spot] = ()
    gaps: Sequence[Gap] = ()


class Chart(NamedTuple):
    question: str
    x: Scale
    frames: Sequence[Frame]
    notes: Sequence[str] = ()


Plot = Intervals | Densities | Bands | Chart
