"""The large-sample distribution of the log-rank statistic, for two arms of equal size and any two survival curves."""

from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.core.arrays import Array
from jmprior.core.trials.trial import Trial


class LogRank(NamedTuple):
    """With n subjects the statistic is normal, with the mean `drift` √n and the SD `sd`.

    It is positive when the treated arm has more events than expected. Each field has an entry per pair of curves.
    """

    drift: Array
    sd: Array
    events_per_subject: Array

    @staticmethod
    def of(trial: Trial, times: Array, control: Array, treated: Array) -> "LogRank":
        """From the arms' shares with an event by each of the `times` (the last axis), which cover the trial.

        The statistic is U / √V. With G the chance of being followed, Fₐ = 1 − Sₐ, and p = S₁ / (S₀ + S₁), per subject
            U → u = ∫ G ((1 − p) dF₁ − p dF₀) / 2   and   V → v = ∫ G p (1 − p) (dF₀ + dF₁) / 2.
        Unless the arms are alike, V is not the variance of U, and is itself random. By the delta method, a subject of
        arm a who leaves at time X adds (A(X) × [an event] − C(X)) / √v, where with c = u / 2v and the pooled hazard dΛ
            A = a − p − c p (1 − p)   and   dC = (a − p) (1 + c (1 − 2p)) dΛ.
        The statistic's variance is that of this, within an arm. The integrals take the midpoint of each interval.
        """
        shares, arm = np.array([control, treated]), np.arange(2.0).reshape(2, *[1] * control.ndim)
        followed = trial.followed((times[1:] + times[:-1]) / 2)
        steps, alive = np.diff(shares), np.maximum(1 - (shares[..., 1:] + shares[..., :-1]) / 2, 1e-300)
        events, p, pooled = followed * steps, alive[1] / alive.sum(axis=0), steps.sum(axis=0) / alive.sum(axis=0)
        pooled = np.clip(pooled, 0.0, 2.0)  # Only rounding, once nobody is left, takes it beyond these.
        u = ((arm - p) * events).sum(axis=(0, -1)) / 2
        v = np.maximum((p * (1 - p) * events).sum(axis=(0, -1)) / 2, 1e-300)
        c = (u / (2 * v))[..., None]
        at_event, increments = arm - p - c * p * (1 - p), (arm - p) * (1 + c * (1 - 2 * p)) * pooled
        so_far, exposure = increments.cumsum(axis=-1) - increments / 2, followed * alive * increments
        mean = (at_event * events - exposure).sum(axis=-1)
        square = (at_event * (at_event - 2 * so_far) * events + 2 * so_far * exposure).sum(axis=-1)
        variance = (square - mean**2).mean(axis=0) / v
        return LogRank(u / np.sqrt(v), np.sqrt(np.fmax(variance, 1e-12)), events.sum(axis=(0, -1)) / 2)

    def power(self, subjects: Array, sign: int, significance: float) -> Array:
        """The chance that sign × the statistic passes its one-sided critical value. The last axis is `subjects`."""
        mean = sign * np.multiply.outer(self.drift, np.sqrt(subjects))
        return special.ndtr((mean + special.ndtri(significance)) / np.expand_dims(self.sd, -1))  # type: ignore[no-any-return]

    def subjects_needed(self, power: float, significance: float) -> float:
        """For one pair of curves, and a test in the direction of the drift."""
        return float((np.maximum(special.ndtri(power) * self.sd - special.ndtri(significance), 0.0) / self.drift) ** 2)
