"""The hazard ratio over time between two subjects' latent trajectories."""

import numpy as np

from jmprior.operations import tables
from jmprior.operations.columns import Table
from jmprior.schemas.trajectories import TrajectoriesRequest, TrajectoriesResponse


def trajectories(request: TrajectoriesRequest) -> TrajectoriesResponse:
    specification = request.build()
    found, model = request.analyze(specification, request.levels), specification.model
    differences = found.contrasts.differences.reshape(found.at.size, -1, len(model.columns))
    own_hazard = model.in_hazards().argmax(axis=0) if model.causes else [0] * len(model.columns)
    moved = [(column, move) for term, _, move in found.contrasts.moves for column in model.columns_of[term]]
    unknown = np.full(found.at.size, np.nan)
    features = {
        "time": np.concatenate([found.at] * len(moved)),
        "term": tables.each_repeated([model.columns[column].name for column, _ in moved], found.at.size),
        "a": np.concatenate([unknown if move.start is None else move.start for _, move in moved]),
        "b": np.concatenate([unknown if move.end is None else move.end for _, move in moved]),
        "difference": np.concatenate([differences[:, own_hazard[column], column] for column, _ in moved]) + 0.0,
    }
    return {
        "hazard_ratios": tables.summary_rows(
            "time", found.at[found.contrasts.first_rows].tolist(), found.contrasts, found.summaries
        ),
        "features": Table(features),
        **tables.explained(specification, found.conversions, found.findings),
    }
