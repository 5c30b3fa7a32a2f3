"""A planned trial, and the populations that its subjects come from."""

import math
from collections.abc import Sequence
from typing import Annotated

import numpy as np
from pydantic import Field

from jmprior.core.checks import populations as core
from jmprior.core.coefficients.elliptical import matrix_root
from jmprior.core.errors import Refusal, within
from jmprior.core.trials import trial as calendar
from jmprior.schemas import limits
from jmprior.schemas.answers import PROBABILITY
from jmprior.schemas.base import NonNegative, Positive, Probability, Text, TimeUnit, about
from jmprior.schemas.joint_priors import Matrix, Vector, checked_array
from jmprior.schemas.wire import Wire

Power = Annotated[Probability | None, about("The power for events_needed.", PROBABILITY)]
Visits = Annotated[list[NonNegative], Field(min_length=1, max_length=limits.POINTS, fail_fast=True)]
EventCounts = Annotated[list[Positive], Field(max_length=limits.THRESHOLDS, default_factory=list, fail_fast=True)]


def require_above_level(power: float | None, one_sided_level: float) -> None:
    if power and power <= one_sided_level:
        raise Refusal("invalid_request", "The power must be more than one_sided_level.", "power")


class Trial(Wire):
    """Subjects enter at a steady rate, and are followed until the event, dropout or the trial's end."""

    time_unit: Annotated[TimeUnit, about("The unit of every time here.")]
    visits: Annotated[
        Visits | None,
        about(
            "When the markers are measured, counted from entry. The log-rank test does not depend on them.", "time_unit"
        ),
    ] = None
    accrual: Annotated[NonNegative, about("How long subjects take to enter; 0 if all start together.", "time_unit")]
    follow_up: Annotated[NonNegative, about("How long the trial goes on after the last entry.", "time_unit")]
    median_time: Annotated[
        Positive, about("The population's median time to the event; with two arms, the control arm's.", "time_unit")
    ]
    dropout_rate: Annotated[
        NonNegative, about("The constant hazard of dropping out. For 5% a year it is −log(0.95).", "per time_unit")
    ] = 0.0

    def build(self) -> calendar.Trial:
        if not self.accrual + self.follow_up >= 1 / limits.MAGNITUDE:
            raise Refusal("invalid_request", "Nobody is followed: accrual and follow_up are both 0.", "trial.follow_up")
        visits = np.sort(np.array(self.visits or [], dtype=float))
        return calendar.Trial(self.time_unit, visits, self.accrual, self.follow_up, self.median_time, self.dropout_rate)


class Population(Wire):
    """A marker's linear mixed model, with a random intercept and a random slope; or how a covariate varies."""

    marker: Annotated[Text | None, about("Which marker. May be left out where the terms have one.")] = None
    mean: Annotated[
        Vector | None,
        about("The mean intercept and slope, or a covariate's mean.", "the modeled scale's, and that per time_unit"),
    ] = None
    covariance: Annotated[
        Matrix | None, about("The random effects' covariance; a covariate's variance.", "products of the units of mean")
    ] = None
    share: Annotated[
        Probability | None, about("For a 0/1 covariate, in place of mean and covariance: the share of 1s.", "none")
    ] = None
    residual_sd: Annotated[
        NonNegative | None, about("The SD of a measurement about the latent trajectory.", "the modeled scale's")
    ] = None
    unit: Annotated[
        Text | None, about("The marker's unit in the mixed model, before modeled_as, if it is not the terms'.")
    ] = None
    follow_up: Annotated[
        Positive | None, about("How long subjects are followed. Beside a trial, the trial says that.", "time_unit")
    ] = None
    time_unit: Annotated[TimeUnit | None, about("The unit of follow_up and of the slope.")] = None

    def build(self) -> core.Population:
        if (self.follow_up or len(self.mean or ()) > 1) and self.time_unit is None:
            raise Refusal("invalid_request", "Give the time_unit of the slope and of follow_up.", "time_unit")
        mean, root = np.zeros(2), np.zeros((2, 2))
        for field in ("mean", "covariance"):
            if (getattr(self, field) is None) == (self.share is None):
                raise Refusal("invalid_request", "Give mean and covariance, or for a 0/1 covariate share alone.", field)
        if self.share is not None:
            mean[0], root[0, 0] = self.share, math.sqrt(self.share * (1 - self.share))
        else:
            assert self.mean is not None
            assert self.covariance is not None
            size, what = (1, "a covariate") if len(self.mean) == 1 else (2, "an intercept and a slope")
            mean[:size] = checked_array(self.mean, "mean", (size,), what)
            covariance = checked_array(self.covariance, "covariance", (size, size), what)
            with within("covariance"):
                root[:size, :size] = matrix_root(covariance)
        return core.Population(
            mean,
            root,
            self.follow_up,
            self.time_unit,
            self.residual_sd,
            self.unit,
            binary=self.share is not None,
            covariate=len(self.mean or ()) < 2,
        )


Populations = Annotated[list[Population], Field(max_length=limits.TERMS)]


def build_populations(populations: Sequence[Population]) -> list[tuple[str | None, core.Population]]:
    """Each population with the marker that it names, as `Cohort` takes them."""
    built = []
    for place, population in enumerate(populations):
        with within(f"populations[{place}]"):
            built.append((population.marker, population.build()))
    return built
