"""What the figures of power against events share."""

import math
from collections.abc import Iterable, Sequence

import numpy as np

from jmprior.core.arrays import Array, Index
from jmprior.core.errors import Refusal
from jmprior.render.figures.plots import Guide, Scale
from jmprior.render.figures.spans import spanning
from jmprior.render.figures.wording import stated_percent

CHANCE = Scale("probability", (-0.02, 1.02))
_POINTS = 40
# Numbers of events that differ by more than this factor get a log axis.
_WIDE = 100


def events_to_draw(asked: Sequence[float], needed: Iterable[float | None]) -> Array:
    """Ascending: those that were asked for, those that give the power, and enough others for a smooth line."""
    if not (own := [*asked, *(each for each in needed if each and math.isfinite(each))]):
        raise Refusal("invalid_request", "A power figure needs events, or a power that some number gives.", "events")
    lowest, highest = min(own), max(own)
    if highest < 2 * lowest:
        lowest, highest = lowest / 4, 1.5 * highest
    return np.union1d(own, np.geomspace(lowest, highest, _POINTS))


def events_axis(events: Array, label: str) -> tuple[Scale, Array]:
    """Also each number's place on it."""
    if events.max() > _WIDE * events.min():
        return Scale("log", spanning(np.log(events), 0.03), f"{label}, log scale"), np.log(events)
    return Scale("linear", spanning(events, 0.03), label), events


def marked(drawn: Array, asked: Sequence[float] | Array) -> Index:
    return np.flatnonzero(np.isin(drawn, asked))


def wanted_power(power: float | None) -> list[Guide]:
    return [Guide(f"Power wanted: {stated_percent(power)}", "horizontal", power)] if power else []
