"""The hazard ratio over time between two subjects' latent trajectories."""

import numpy as np

from jmprior.core import work
from jmprior.core.addresses import Address, terms_of_marker
from jmprior.core.arrays import Array
from jmprior.core.checks.links import extrapolation, link_findings
from jmprior.core.checks.priors import null_figures, sign_restrictions
from jmprior.core.contrasts import Contrasts
from jmprior.core.errors import Refusal, within
from jmprior.core.model import Model
from jmprior.core.readings import Converted, Reading
from jmprior.core.summaries import summarize
from jmprior.core.terms import FEATURES
from jmprior.core.trajectories import Stated, differences_over_time
from jmprior.operations import tables
from jmprior.schemas.answers import INTERPRETATION
from jmprior.schemas.base import require_one_of_at_and_points, require_rows_out
from jmprior.schemas.trajectories import TrajectoriesRequest, TrajectoriesResponse

_USUAL_POINTS = 101
_WORK_PER_ROW = 30


def trajectories(request: TrajectoriesRequest) -> TrajectoriesResponse:
    model, priors = built = request.build()
    t = _times(request)
    require_rows_out(t.size * (len(request.levels) + len(model.terms)), "at", model.names)
    work.spend(_WORK_PER_ROW * t.size * len(model.terms))
    pairs, conversions = _pairs(model, request)
    differences, levels = differences_over_time(model, pairs, t, request.time_unit)
    summaries = summarize(priors.log_hazard_ratios(differences), request.levels)

    unknown = np.full(t.size, np.nan)
    features = [
        row
        for index, _, move in levels
        for row in tables.rows_of(
            time=t,
            term=[model.names[index]] * t.size,
            a=unknown if move.start is None else move.start,
            b=unknown if move.end is None else move.end,
            difference=differences[:, index] + 0.0,
        )
    ]
    as_contrasts = Contrasts([], differences, np.arange(t.size), levels, [])
    return {
        "hazard_ratios": tables.summary_rows("time", t.tolist(), summaries),
        "features": features,
        "coefficients": tables.coefficient_rows(request, built),
        "conversions": tables.conversion_rows(model, conversions),
        "findings": tables.finding_rows(
            sign_restrictions(model, priors),
            link_findings(model, priors),
            extrapolation(model, as_contrasts, path="at"),
            null_figures(model, priors, differences, summaries, lambda row: f"time {t[row]:g}", "at"),
        ),
        "interpretation": INTERPRETATION,
    }


def _times(request: TrajectoriesRequest) -> Array:
    require_one_of_at_and_points(request.at, request.points or request.follow_up)
    if request.at:
        return np.array(request.at)
    end = request.follow_up or min((each.times[-1] for each in request.trajectories if each.times), default=None)
    if end is None:
        raise Refusal("invalid_request", "Give the times in at, or a follow_up for points to cover.", "follow_up")
    return np.linspace(0.0, end, request.points or _USUAL_POINTS)


def _pairs(model: Model, request: TrajectoriesRequest) -> tuple[dict[int, tuple[Stated, Stated]], list[Converted]]:
    """Each term's two trajectories, on its own modeled scale."""
    stated: dict[int, dict[str, Stated]] = {}
    conversions: dict[Converted, None] = {}
    for place, trajectory in enumerate(request.trajectories):
        with within(path := f"trajectories[{place}]"):
            indices = terms_of_marker(model, trajectory.marker)
            if trajectory.unit is None and any(model.terms[index].scale.onto for index in indices):
                message = 'This marker is modeled on another scale. Say "unit": "modeled", or give its natural unit.'
                raise Refusal("ambiguous_unit", message, "unit")
            if Address(unit=trajectory.unit).scale_word == "sd":
                raise Refusal(
                    "invalid_request", 'A trajectory is made of levels, and "sd" measures only differences.', "unit"
                )
            # A trajectory's numbers are levels of the marker, so they are read as a value's are.
            as_values = [
                model.terms[index]._replace(
                    feature=FEATURES["value"],
                    lag=0.0,
                    window=None,
                    times=None,
                    name=None,
                    unit=model.terms[index].unit or "unit",
                )
                for index in indices
            ]
            reading = Reading.of_levels(Model(as_values), Address(unit=trajectory.unit))
            for index, (_, steps) in zip(indices, reading.paths(), strict=True):
                if trajectory.subject in stated.setdefault(index, {}):
                    raise Refusal(
                        "invalid_request", f"Subject {trajectory.subject} already has this marker.", "subject"
                    )
                stated[index][trajectory.subject] = (trajectory.build(steps), path)
            conversions.update({each._replace(term=indices[each.term]): None for each in reading.conversions})
    for index, subjects in stated.items():
        if len(subjects) < 2:
            message = f"{model.terms[index].marker} needs a trajectory for subject A and one for subject B."
            raise Refusal("invalid_request", message, "trajectories")
    return {index: (stated[index]["A"], stated[index]["B"]) for index in sorted(stated)}, list(conversions)
