"""Curves and trajectories as bands. Their settings are nested here, so the paths in what they say are too."""

from collections.abc import Callable, Sequence
from typing import Any, TypeVar

import numpy as np

from jmprior.core.arrays import Array
from jmprior.core.errors import Refusal
from jmprior.operations.curves import curves
from jmprior.operations.trajectories import trajectories
from jmprior.render.figures.plots import Band, Bands
from jmprior.render.figures.wording import rounded
from jmprior.schemas import limits
from jmprior.schemas.curves import CurveSettings, CurvesRequest, CurvesResponse
from jmprior.schemas.terms import Specification
from jmprior.schemas.trajectories import TrajectoriesRequest, TrajectoriesResponse, TrajectorySettings
from jmprior.schemas.wire import Wire

_Request = TypeVar("_Request", bound=Specification)
_Answer = TypeVar("_Answer")
_INNER_LEVEL = 0.5


def nested(
    operation: Callable[[_Request], _Answer],
    schema: type[_Request],
    stated: Specification,
    field: str,
    settings: Wire,
    **more: Any,
) -> _Answer:
    """Run an operation whose own fields the request holds under `field`."""
    own = {name: value for name, value in settings if name in schema.model_fields}
    request: Any = schema.model_construct(terms=stated.terms, joint_prior=stated.joint_prior, **own, **more)
    try:
        return operation(request)
    except Refusal as refusal:
        if refusal.path.split(".")[0].split("[")[0] in own:
            refusal.path = f"{field}.{refusal.path}"
        refusal.path = refusal.path or field
        raise


def curve_plot(stated: Specification, settings: CurveSettings, level: float) -> tuple[Bands, CurvesResponse]:
    _require_drawable(settings, "curve")
    answer = nested(curves, CurvesRequest, stated, "curve", settings, levels=(levels := _levels(level)))
    x, logs = _columns(answer["curve"], "at", len(levels))
    reference, unit = settings.reference, answer["unit"]
    if x[0] < reference < x[-1] and reference not in x:
        # Every band closes to a point at the reference, which the grid would step over.
        place = int(np.searchsorted(x, reference))
        x, logs = np.insert(x, place, reference), np.insert(logs, place, 0.0, axis=2)
    plot = _bands(
        f"{answer['quantity']} ({unit})" if unit else answer["quantity"],
        f"Hazard ratio against {rounded(reference, 10)} {unit}".rstrip() + " (log scale)",
        x,
        logs,
        levels,
    )
    undefined = [(gap["lower"], gap["upper"]) for gap in answer["undefined"]]
    return plot._replace(reference=reference, undefined=undefined), answer


def trajectory_plot(
    stated: Specification, settings: TrajectorySettings, level: float
) -> tuple[Bands, TrajectoriesResponse]:
    _require_drawable(settings, "trajectory")
    levels = _levels(level)
    answer = nested(trajectories, TrajectoriesRequest, stated, "trajectory", settings, levels=levels)
    x, logs = _columns(answer["hazard_ratios"], "time", len(levels))
    return _bands(f"Time ({settings.time_unit}s)", "Hazard ratio, B over A (log scale)", x, logs, levels), answer


def _require_drawable(settings: CurveSettings | TrajectorySettings, field: str) -> None:
    for name, count in (("at", len(settings.at or ())), ("points", settings.points or 0)):
        if count > limits.DRAWN_POINTS:
            message = f"A figure holds up to {limits.DRAWN_POINTS:,} points; this has {count:,}."
            raise Refusal("limit_exceeded", message, f"{field}.{name}")


def _levels(level: float) -> list[float]:
    return [level, _INNER_LEVEL] if level > _INNER_LEVEL else [level]


def _columns(rows: Sequence[Any], key: str, levels: int) -> tuple[Array, Array]:
    """The points in order, and the logs by lower, median and upper, then by level, then by point."""
    x, first = np.unique([row[key] for row in rows[::levels]], return_index=True)
    logs = np.array([[row["log_lower"], row["log_median"], row["log_upper"]] for row in rows])
    return x, logs.reshape(-1, levels, 3)[first].T


def _bands(x_label: str, y_label: str, x: Array, logs: Array, levels: list[float]) -> Bands:
    bands = [Band(level, logs[0, place], logs[2, place]) for place, level in enumerate(levels)]
    return Bands(x_label, y_label, x, logs[1, 0], bands)
