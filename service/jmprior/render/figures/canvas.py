"""A page that is filled from the top down. Lengths are in points, from its top left corner."""

import math
from collections.abc import Sequence
from io import BytesIO
from typing import Any, NamedTuple

from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.lines import Line2D
from matplotlib.transforms import Affine2D

from jmprior import __version__
from jmprior.core.errors import Refusal
from jmprior.render.figures.lettering import LEADING, SIZE, SMALL, TITLE, emphasis, width_of, wrapped
from jmprior.render.figures.plots import BEFORE, CROWD, DATA
from jmprior.render.figures.ticks import Ticks, log_ticks
from jmprior.render.figures.writing import Writing
from jmprior.schemas import limits
from jmprior.schemas.figures import Sheet

_MAKER = f"jmprior {__version__}"
INK, MUTED, RULE = "#1c2530", "#55606c", "#aab2bb"
PALE, TINT = "#d3e4f1", "#9cc3e0"
MARGIN = 8.0
LINE = SIZE * LEADING
# The room under an axis for its ticks and their labels.
TICK_ROOM = 18.0
# Behind text that may cross a line.
CLEARED = {"facecolor": "white", "edgecolor": "none", "pad": 1.5}
GUIDE: dict[str, Any] = {"color": MUTED, "linewidth": 0.9, "linestyle": (0, (1, 2))}
# Where there is nothing to draw, and its sample in a key.
GAP: dict[str, Any] = {"facecolor": "#e4e4e4", "edgecolor": "#9a9a9a", "hatch": "///"}
GAP_SAMPLE: dict[str, Any] = {"color": "#c4c4c4", "linewidth": 8, "dashes": (0.3, 0.12)}


class Pen(NamedTuple):
    color: str
    dashes: Any
    marker: str
    hollow: bool = False

    @property
    def point(self) -> dict[str, Any]:
        fill = "white" if self.hollow else self.color
        return {"color": self.color, "marker": self.marker, "markersize": 5, "markerfacecolor": fill}


# Okabe and Ito's colors, which the color-blind can tell apart. Dashes and markers say the same in gray.
PENS = (
    Pen("#0b5c94", "solid", "s"),
    Pen("#d55e00", (0, (5, 2)), "o"),
    Pen("#009e73", (0, (1, 1.3)), "^"),
    Pen("#b8609a", (0, (6, 1.5, 1, 1.5)), "D"),
    Pen("#333333", (0, (2.5, 2.5)), "v"),
    Pen("#b87f00", (0, (8, 1.5, 1, 1.5, 1, 1.5)), "P"),
)
_GRAY_PENS = {
    DATA: Pen("#4a525b", (0, (3, 1.2, 1, 1.2, 1, 1.2)), "o", hollow=True),
    BEFORE: Pen("#9099a3", "solid", "v", hollow=True),
    CROWD: Pen("#9099a3", "solid", "."),
}


def pen_of(number: int) -> Pen:
    """Pen 0 is kept for the main case. When the others run out, they repeat."""
    return _GRAY_PENS.get(number) or PENS[number and 1 + (number - 1) % (len(PENS) - 1)]


class Canvas:
    """`top` is where the free part of the page begins. Call `reserve` once, before drawing on it."""

    def __init__(self, page: Sheet, notes: Sequence[str] = (), question: str = "") -> None:
        self.page, self.width = page, 72 * page.width
        self.room = self.width - 2 * MARGIN
        self._title = wrapped(page.title, self.room, TITLE, bold=True, most=4) if page.title else []
        self._notes = [line for note in notes if note for line in wrapped(note, self.room, SMALL, most=12)]
        self._question = wrapped(question, self.room, bold=True, most=6) if question else []
        self._below_title = MARGIN + (len(self._title) * TITLE * LEADING + 6 if self._title else 0)
        self.top = self._below_title + (len(self._question) * LINE + 6 if question else 0)

    def reserve(self, fixed: float, usual: float, least: float) -> float:
        """Size the page for content of which one part can stretch, and give that part's height."""
        page = self.page
        fixed += self.top + MARGIN + (len(self._notes) * SMALL * LEADING + 4 if self._notes else 0)
        self.height = 72 * page.height if page.height else math.ceil(fixed + usual)
        if self.height < fixed + least:
            needed = math.ceil((fixed + least) / 7.2) / 10
            message = f"This figure needs a height of {needed:g} inches or more. Leave height out to have it fitted."
            raise Refusal("invalid_request", message, "height")
        if page.format == "png" and (pixels := self.width * self.height * (page.dpi / 72) ** 2) > limits.PIXELS:
            message = (
                f"This image would have {pixels:,.0f} pixels; the limit is {limits.PIXELS:,}. Lower dpi, or use svg."
            )
            raise Refusal("limit_exceeded", message, "dpi")
        self.figure = Figure((page.width, self.height / 72), page.dpi if page.format == "png" else 72)
        self.points = Affine2D().scale(1 / self.width, -1 / self.height).translate(0, 1) + self.figure.transFigure
        self._writing = Writing()
        self._writing.set_transform(self.points)
        self.figure.add_artist(self._writing)
        self.write(MARGIN, MARGIN, self._title, TITLE, **emphasis(self._title))
        self.write(MARGIN, self._below_title, self._question, **emphasis(self._question))
        self.write(MARGIN, self.height - MARGIN - len(self._notes) * SMALL * LEADING, self._notes, SMALL, color=MUTED)
        return self.height - fixed

    def write(self, x: float, top: float, lines: Sequence[str], size: float = SIZE, **style: Any) -> None:
        for place, line in enumerate(lines):
            self._writing.add(x, top + size * (1 + place * LEADING), line, size=size, **style)

    def line(self, x: Sequence[float], y: Sequence[float], **style: Any) -> None:
        self.figure.add_artist(Line2D(x, y, transform=self.points, **style))

    def axes(self, left: float, top: float, width: float, height: float) -> Axes:
        """Without ticks until they are set."""
        box = (left / self.width, 1 - (top + height) / self.height, width / self.width, height / self.height)
        axes = self.figure.add_axes(box, xticks=[], yticks=[], autoscale_on=False)
        # Placed by hand, or each draw would measure every tick label to place them.
        axes.xaxis.set_label_coords(0, 0)
        axes.yaxis.set_label_coords(0, 0)
        return axes

    def saved(self) -> bytes:
        file = BytesIO()
        # Without a date, the same request gives the same bytes.
        svg = {"Creator": _MAKER, "Date": None, "Format": None, "Type": None}
        metadata = svg if self.page.format == "svg" else {"Software": _MAKER}
        self.figure.savefig(file, format=self.page.format, metadata=metadata)
        return file.getvalue()


def across(label: str) -> float:
    """The room that a tick's label takes along a horizontal axis."""
    return width_of(label, SMALL) + 9


def set_ticks(axis: Any, ticks: Ticks) -> None:
    axis.set_ticks([position for position, _ in ticks], [label for _, label in ticks])


def ratio_axis(axes: Axes, view: tuple[float, float], length: float) -> None:
    """Hazard ratios along the bottom, and a line at 1."""
    set_ticks(axes.xaxis, log_ticks(*view, length, across))
    axes.set_xlim(view)
    axes.spines["left"].set_visible(False)
    axes.axvline(0, color=MUTED, linewidth=0.7, zorder=1.5)
