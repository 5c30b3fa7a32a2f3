"""A fit of the exported code, read under the names that export reports."""

import numpy as np
import pytest

from tests.render.export_cases import run_r


def fit(exported, script, folder):
    """Each term's draws, and all draws. `script` must leave them in `draws`, with the fit's own column names."""
    columns = run_r(f"{script}\nresult <- as.list(as.data.frame(draws))", folder)
    return {row["name"]: np.array(columns[row["parameter"]]) for row in exported["exported"]}, columns


def assert_came_back(draws, expected):
    """`expected` has each prior's mean and SD, which must be so tight that the data hardly move it."""
    assert draws.keys() == expected.keys()
    for name, (mean, sd) in expected.items():
        assert draws[name].mean() == pytest.approx(mean, abs=sd / 2), name
        assert draws[name].std() == pytest.approx(sd, rel=0.25), name
