"""Empty settings count as left out, as R's NULL must, and the caller is told."""

import json

import pytest

from tests.render.documents import Report, document, html_report
from tests.render.report_bodies import ESTIMATED, STATED
from tests.support import refusal

BARE = ESTIMATED | {"tipping": None, "alternatives": [], "targets": []}
PARTS = ("tipping", "design", "arms", "curve", "trajectory")


@pytest.mark.parametrize("field", PARTS)
def test_a_report_notes_an_empty_part_and_is_otherwise_the_same(field):
    plain, page = (Report(html_report(BARE | {field: sent})) for sent in (None, {}))
    assert f"{field} is empty" in page.text["findings"]
    assert "is empty" not in plain.text["findings"]
    assert page.text.keys() == plain.text.keys()
    assert page.text["hazard-ratios"] == plain.text["hazard-ratios"]


@pytest.mark.parametrize("empty", [[], [{}]])
def test_each_way_that_r_writes_it_is_the_same(empty):
    assert html_report(BARE | {"design": empty}) == html_report(BARE | {"design": {}})


def test_the_reports_own_request_gives_the_note_again():
    written = html_report(BARE | {field: {} for field in PARTS})
    assert document("report", **json.loads(Report(written).text["request"])) == written


@pytest.mark.parametrize("field", ["curve", "trajectory"])
@pytest.mark.parametrize("sent", [{}, None])
def test_a_figure_that_needs_the_settings_says_why_it_has_none(field, sent):
    fault = refusal("figures", terms=STATED["terms"], figure=field, **{field: sent})
    assert fault["path"] == field
    assert (f"{field} is empty" in fault["message"]) == (sent is not None)


def test_a_figure_that_does_not_need_them_is_drawn():
    body = {"terms": STATED["terms"], "contrasts": STATED["contrasts"], "figure": "forest"}
    assert document("figures", **body, curve={}) == document("figures", **body)
