"""The standard error that design predicts for a trial, against JMbayes2's posterior SD in simulated trials."""

from pathlib import Path

import numpy as np
import pytest

from tests.planned_trials import SLOPE, VALUE, asked, linked
from tests.render.export_cases import run_r
from tests.support import answer

pytestmark = pytest.mark.fitters("JMbayes2")

SIMULATION = Path(__file__).with_name("simulated_trial.R").read_text()


@pytest.mark.parametrize(("value", "slope"), [(0.3, 0), (1.2, 0), (1.1, 2)])
def test_a_fit_has_the_predicted_standard_error(value, slope, tmp_path):
    forms = "~ value(y)" + " + slope(y)" * bool(slope)
    script = f"result <- lapply(1:3, function(seed) fit_trial(600, {value}, {slope}, {forms}, seed))"
    fits = run_r(f"{SIMULATION}\n{script}", tmp_path)
    terms = [linked(value, **VALUE), *[linked(slope, **SLOPE)] * bool(slope)]
    rows = answer("design", **asked(*terms, events=[int(np.ravel(fit["events"])[0]) for fit in fits]))["design"]
    ratios = [np.ravel(fit["sd"])[-1] / row["standard_error"] for fit, row in zip(fits, rows, strict=True)]
    # One trial's posterior SD is off by about 12%, by its own luck and its chain's.
    assert np.mean(ratios) == pytest.approx(1, abs=0.15)
