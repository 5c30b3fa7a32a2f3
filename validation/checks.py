"""One figure's verdict, and the comparison of an answer with the figures that it should hold."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any, Literal

from validation.oracle.precision import Exact, mp


@dataclass(frozen=True)
class Distance:
    """The true distance lies between `least` and `most`."""

    least: float
    most: float

    def widened(self, by: float) -> "Distance":
        return Distance(max(self.least - by, 0), self.most + by)


@dataclass(frozen=True)
class Check:
    """One figure's error, as an interval that holds the oracle's doubt, against what is allowed."""

    kind: str
    figure: str
    error: Distance
    allowed: float
    note: str = ""
    route: str = ""

    @property
    def verdict(self) -> Literal["pass", "miss", "unjudged"]:
        if self.error.most <= self.allowed:
            return "pass"
        return "miss" if self.error.least > self.allowed else "unjudged"


@dataclass(frozen=True)
class Near:
    """A wanted number. Its error is relative to the larger of its size and `floor`.

    `slack` is what the rounding of the request's numbers may move it by, and `doubt` is the oracle's own error.
    """

    value: Exact
    floor: Exact = 0
    allowed: float = 1e-9
    slack: Exact = 0
    doubt: Exact = 0

    def error_of(self, got: float) -> Distance:
        yardstick = max(abs(self.value), abs(self.floor), 1e-300)
        distance = float(max(abs(got - self.value) - self.slack, 0) / yardstick)
        return Distance(distance, distance).widened(float(self.doubt / yardstick))


def holds(kind: str, figure: str, true: bool, note: str) -> Check:
    return Check(kind, figure, Distance(0, 0) if true else Distance(math.inf, math.inf), 0, note)


def compare(kind: str, got: Any, want: Any, path: str = "") -> Iterator[Check]:
    """A check for each leaf of `want`, which may leave out keys but not rows.

    A float or an mpmath number stands for `Near` it. Anything else, such as a count or a null, must be equal.
    """
    if isinstance(want, float | mp.mpf):
        want = Near(want)
    if isinstance(want, dict) and isinstance(got, dict):
        for key, value in want.items():
            yield from compare(kind, got.get(key, "nothing"), value, f"{path}.{key}".lstrip("."))
    elif isinstance(want, list) and isinstance(got, list) and len(got) == len(want):
        for index, pair in enumerate(zip(got, want, strict=True)):
            yield from compare(kind, *pair, f"{path}[{index}]")
    elif isinstance(want, Near) and isinstance(got, int | float):
        yield Check(kind, path, want.error_of(got), want.allowed, f"got {got!r}, not {_written(want)}")
    else:
        yield holds(kind, path, got == want, f"got {got!r}, not {_written(want)}")


def _written(want: Any) -> str:
    if isinstance(want, dict):
        return "{" + ", ".join(f"{key}: {_written(value)}" for key, value in want.items()) + "}"
    if isinstance(want, list):
        return "[" + ", ".join(map(_written, want)) + "]"
    return str(mp.nstr(mp.mpf(want.value), 17)) if isinstance(want, Near) else repr(want)
