"""A trial's calendar. Every time is counted from a subject's entry, in `time_unit`."""

from typing import NamedTuple

import numpy as np

from jmprior.core.arrays import Array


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

    def followed(self, t: Array) -> Array:
        """The chance that neither the trial's end nor dropout has censored a subject by time t."""
        open_ = np.clip((self.duration - t) / self.accrual, 0.0, 1.0) if self.accrual else t <= self.duration
        return np.asarray(open_ * np.exp(-self.dropout_rate * t), dtype=float)
