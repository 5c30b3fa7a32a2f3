"""Plots that figures and the report share. Each is held to its limits, traced, and handed to its view."""

from jmprior.analyses.curves import Curve
from jmprior.analyses.design.plan import Design
from jmprior.analyses.tracing.bands import traced_curve, traced_over_time
from jmprior.analyses.tracing.trials import over_effects, over_events, type_one_errors
from jmprior.analyses.trajectories import OverTime
from jmprior.core.coefficients.specification import Specification
from jmprior.core.errors import Refusal
from jmprior.render.figures.band_views import curve_plot, trajectory_plot
from jmprior.render.figures.design_views import DesignToDraw, power_plot, success_plot
from jmprior.render.figures.plots import Bands, Chart
from jmprior.schemas import limits
from jmprior.schemas.curves import CurveSettings
from jmprior.schemas.figures import drawn
from jmprior.schemas.trajectories import TrajectorySettings


def plotted_curve(settings: CurveSettings, specification: Specification, coverage: float) -> tuple[Bands, Curve]:
    with drawn("curve", settings):
        curve = settings.analyze(specification, _coverages(coverage))
        traced = traced_curve(specification, curve)
    return curve_plot(settings, specification.model, curve, traced), curve


def plotted_trajectory(
    settings: TrajectorySettings, specification: Specification, coverage: float
) -> tuple[Bands, OverTime]:
    with drawn("trajectory", settings):
        found = settings.analyze(specification, _coverages(coverage))
        return trajectory_plot(traced_over_time(specification, found), found.time_unit), found


def _coverages(coverage: float) -> list[float]:
    return [coverage, 0.5] if coverage > 0.5 else [coverage]


def plotted_power(found: Design, contrast: str) -> Chart:
    if len(found.schedules) > limits.DRAWN_LINES:
        message = f"A figure holds up to {limits.DRAWN_LINES} schedules, the trial's own included. Split it."
        raise Refusal("limit_exceeded", message, "schedules")
    return power_plot(DesignToDraw(found, type_one_errors(found), contrast), over_events(found))


def plotted_success(found: Design, contrast: str, with_bias: bool = False, has_schedules: bool = False) -> Chart:
    if not found.events:
        raise Refusal("invalid_request", "A success figure needs events.", "events")
    if (sizes := len(set(found.events))) > limits.DRAWN_SIZES:
        message = f"A success figure holds up to {limits.DRAWN_SIZES} numbers of events; this has {sizes:,}."
        raise Refusal("limit_exceeded", message, "events")
    shown = DesignToDraw(found, type_one_errors(found), contrast)
    return success_plot(shown, over_effects(found, with_bias), with_bias, has_schedules)
