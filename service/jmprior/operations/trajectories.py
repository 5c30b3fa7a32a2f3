"""The hazard ratio over time between two subjects' latent trajectories."""

import numpy as np

from jmprior.operations import tables
from jmprior.schemas.trajectories import TrajectoriesRequest, TrajectoriesResponse


def trajectories(request: TrajectoriesRequest) -> TrajectoriesResponse:
    specification = request.build()
    found, model = request.analyze(specification, request.levels), specification.model
    unknown = np.full(found.at.size, np.nan)
    differences = found.contrasts.differences.reshape(found.at.size, -1, len(model.columns))
    own_hazard = model.in_hazards().argmax(axis=0) if model.causes else [0] * len(model.columns)
    features = [
        row
        for term, _, move in found.contrasts.moves
        for column in model.columns_of[term]
        for row in tables.rows_of(
            time=found.at,
            term=[model.columns[column].name] * found.at.size,
            a=unknown if move.start is None else move.start,
            b=unknown if move.end is None else move.end,
            difference=differences[:, own_hazard[column], column] + 0.0,
        )
    ]
    return {
        "hazard_ratios": tables.summary_rows(
            "time", found.at[found.contrasts.first_rows].tolist(), found.contrasts, found.summaries
        ),
        "features": features,
        **tables.explained(specification, found.conversions, found.findings),
    }
