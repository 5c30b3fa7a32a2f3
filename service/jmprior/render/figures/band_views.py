"""A curve or a pair of trajectories as a panel for each cause."""

from jmprior.analyses.curves import Curve
from jmprior.analyses.tracing.bands import Traced
from jmprior.core.contrasts.table import row_descriptions, time_unit_of
from jmprior.core.terms.model import Model
from jmprior.render.figures.plots import Band, Bands, Series
from jmprior.render.figures.rounding import shortened
from jmprior.render.figures.wording import RATIO_AXIS, amount, rounded, unit_words
from jmprior.schemas.curves import CurveSettings


def curve_plot(settings: CurveSettings, model: Model, curve: Curve, traced: Traced) -> Bands:
    axis, series = curve.axis, _series(traced)
    if axis.reference is None:
        heading, gaps = shortened(_contrast_text(model, settings, curve)), list(filter(axis.is_link_gap, curve.gaps))
        return Bands(f"Time ({axis.unit}s)", RATIO_AXIS, traced.x, series, None, gaps, heading, traced.source)
    x_label = f"{axis.title} ({unit_words(axis.unit)})" if axis.unit else axis.title
    y_label = f"Hazard ratio against {amount(axis.reference, axis.unit)} (log scale)"
    when = "" if settings.time is None else f"At {time_unit_of(model, settings.time_unit)} {rounded(settings.time, 10)}"
    return Bands(x_label, y_label, traced.x, series, axis.reference, curve.gaps, when, traced.source)


def trajectory_plot(traced: Traced, time_unit: str) -> Bands:
    labels = f"Time ({time_unit}s)", "Hazard ratio, B over A (log scale)"
    return Bands(*labels, traced.x, _series(traced), source=traced.source)


def _contrast_text(model: Model, settings: CurveSettings, curve: Curve) -> str:
    rows = settings.contrast or []
    # The curve repeats the contrast's rows for each time.
    moves = "; ".join(row_descriptions(model, curve.contrasts)[: len(rows)])
    return f"{label}: {moves}" if (label := rows[0].get("label")) else moves


def _series(traced: Traced) -> list[Series]:
    series, coverages = [], traced.coverages
    for cause, (lower, median, upper), knots in zip(traced.causes, traced.logs, traced.knots, strict=True):
        prior = (median[-1], Band(coverages[0], lower[-1], upper[-1])) if traced.with_prior else None
        series.append(Series(cause, median[0], list(map(Band, coverages, lower, upper)), sorted(knots), prior))
    return series
