"""What the figures of power against events share."""

from collections.abc import Sequence

import numpy as np

from jmprior.core.arrays import Array, Index
from jmprior.render.figures.plots import Guide, Scale
from jmprior.render.figures.spans import spanning
from jmprior.render.figures.wording import stated_percent

CHANCE = Scale("probability", (-0.02, 1.02))
# Numbers of events that differ by more than this factor get a log axis.
_WIDE = 100


def events_axis(events: Array, label: str) -> tuple[Scale, Array]:
    """Also each number's place on it."""
    if events.max() > _WIDE * events.min():
        return Scale("log", spanning(np.log(events), 0.03), f"{label}, log scale"), np.log(events)
    return Scale("linear", spanning(events, 0.03), label), events


def marked(drawn: Array, asked: Sequence[float] | Array) -> Index:
    return np.flatnonzero(np.isin(drawn, asked))


def wanted_power(power: float | None) -> list[Guide]:
    return [Guide(f"Power wanted: {stated_percent(power)}", "horizontal", power)] if power else []
