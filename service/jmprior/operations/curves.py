"""The hazard ratio against a reference level across a marker's range, with bands and the local slope."""

from jmprior.core.summaries import LOG_MEDIAN
from jmprior.operations import tables
from jmprior.operations.columns import Table
from jmprior.schemas.curves import CurvesRequest, CurvesResponse


def curves(request: CurvesRequest) -> CurvesResponse:
    specification, count = request.build(), len(request.levels)
    curve = request.analyze(specification, request.levels)
    rows = tables.summary_rows("at", curve.at[curve.contrasts.first_rows].tolist(), curve.contrasts, curve.summaries)
    further = {
        "local_lower": curve.local[:, :count].ravel(),
        "local_median": curve.local[:, count].repeat(count),
        "local_upper": curve.local[:, count + 1 :].ravel(),
        "first_order_log_median": curve.first_order.repeat(count),
        "first_order_error": (curve.first_order - curve.summaries.columns[LOG_MEDIAN, :, 0]).repeat(count),
    }
    return {
        "curve": Table({**rows.columns, **further}),
        "quantity": curve.axis.title,
        "unit": curve.axis.unit,
        "turning_points": [{"at": point, "cause": cause} for cause, point in curve.turning_points],
        "undefined": [{"lower": lower, "upper": upper} for lower, upper in curve.gaps],
        **tables.explained(specification, curve.contrasts.conversions, curve.findings),
    }
