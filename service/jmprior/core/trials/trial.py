"""A trial's calendar. Every time is counted from a subject's entry, in `time_unit`."""

import math
from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jmprior.core.arrays import Array, Mask
from jmprior.core.findings import Finding
from jmprior.core.wording import number, percent

# A trial that loses more than this share of its subjects to dropout more likely has the rate in the wrong unit.
_MOST_DROPOUT = 0.9


class Trial(NamedTuple):
    """Subjects enter uniformly over `accrual`, and the trial ends `follow_up` after the last of them."""

    time_unit: str
    # Ascending. A time that is repeated is measured more than once.
    visits: Array
    accrual: float
    follow_up: float
    median_time: float
    dropout_rate: float = 0.0

    @property
    def duration(self) -> float:
        """The longest that anyone is followed."""
        return self.accrual + self.follow_up

    def past_end(self, t: Array) -> Mask:
        """Whether nobody is followed that long, by more than rounding."""
        return t > self.duration * (1 + 1e-9)

    def followed(self, t: Array) -> Array:
        """The chance that neither the trial's end nor dropout has censored a subject by time t."""
        open_ = np.clip((self.duration - t) / self.accrual, 0.0, 1.0) if self.accrual else t <= self.duration
        return np.asarray(open_ * np.exp(-self.dropout_rate * t), dtype=float)

    def findings(self) -> Iterator[Finding]:
        time = min(self.median_time, self.duration - self.accrual / 2)
        if (lost := -math.expm1(-self.dropout_rate * time)) > _MOST_DROPOUT:
            message = (
                f"At this dropout_rate, {percent(lost, False)} of subjects drop out by {self.time_unit} "
                f"{number(time)}. It is a hazard per {self.time_unit}, not a percentage: 5 in 100 per "
                f"{self.time_unit} is about 0.05."
            )
            yield Finding("heavy_dropout", "warning", "trial.dropout_rate", message)
