"""What one event says about a coefficient."""

import math
from typing import NamedTuple

from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model


class Visits(NamedTuple):
    label: str
    # How many a subject attends, on average.
    per_subject: float


class Information(NamedTuple):
    per_event: float
    # The column's SD, where the information rests on it.
    column_sd: float | None
    approximation: str
    # The subjects enrolled for each event; nan where no trial is described.
    subjects_per_event: float = math.nan
    # The relative numerical error of a standard error, which a formula does not have.
    error: float = 0.0
    visits: Visits | None = None

    @staticmethod
    def of_pilot(se: float, events: float) -> "Information":
        approximation = (
            "With D events, the coefficient's estimate is taken as normal with variance se² × the pilot's events / D, "
            "and tested without the prior. That holds for a trial with the pilot's model, visits and population."
        )
        return Information(1 / se / se / events, None, approximation)

    @staticmethod
    def of_exact_values(model: Model, column: int, sd: float | None, r_squared: float, assumed: bool) -> "Information":
        """σ² (1 − R²), for a column of SD σ and squared correlation R² with the others (Hsieh and Lavori, 2000)."""
        if model.is_part_of_association(column):
            message = (
                f"{model.columns[column].name} is one part of an association that has a basis, varies over time or "
                "differs by cause, so no SD can tell what an event says about it. Give a trial with its populations, "
                "or pilot, the se and the events of an earlier fit of this coefficient."
            )
            raise Refusal("measurement_required", message, "pilot")
        if not assumed and model.is_latent(column):
            raise Refusal(
                "measurement_required",
                f"{model.formula(column)} is latent: it is estimated from noisy visits, so each event says less about "
                "its coefficient than it would about a covariate's. Give a trial with its visits, and "
                "populations with the marker's mixed model and residual_sd. Or give pilot, the se and the events of an "
                "earlier fit of this coefficient. If the marker really is known without error, set "
                "marker_known_exactly.",
                "pilot",
            )
        with within("term_sd"):
            sd = sd or model.column_sd(column)
        approximation = (
            "With D events, the coefficient's estimate is taken as normal with variance 1 / (D × term_sd² × "
            "(1 − r_squared)) (Hsieh and Lavori, 2000), and tested without the prior. This is a large-sample result "
            "for a term that is known without error."
        )
        return Information(sd**2 * (1 - r_squared), sd, approximation)
