"""The guide's R block, which fits the code that its Python blocks export."""

import math

import pytest

from tests.fitters.test_cover import CLIENT
from tests.manual import DOCS, blocks
from tests.render.export_cases import run_r
from tests.support import ROOT

RESULT = 'result <- as.list(subset(reweighted$hazard_ratios, specification == "stated"))'


@pytest.mark.fitters("JMbayes2")
def test_the_guides_fit_gives_the_hazard_ratio_that_it_states(service_url, tmp_path, monkeypatch):
    guide = blocks(DOCS / "guide.md")
    monkeypatch.chdir(tmp_path)
    exec("\n".join(text for info, text in guide if info == "python"), {})
    client = CLIENT.format(package=ROOT / "clients/r", url=service_url)
    row = run_r("\n".join([client, dict(guide)["r JMbayes2"], RESULT]), tmp_path)
    # Three of the Monte Carlo errors that the guide states.
    shown = [math.log(ratio) for ratio in (1.93, 2.24, 2.66)]
    assert [row[name][0] for name in ("log_lower", "log_median", "log_upper")] == pytest.approx(shown, abs=0.06)
