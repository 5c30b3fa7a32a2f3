"""What a screen gets from the page, tried with sample_screen.js added to the list."""

from pathlib import Path

import pytest

from tests.workbench.driver import DESKTOP, PHONE, interval, watched

pytestmark = pytest.mark.system


@pytest.fixture(scope="module")
def sample(browser, service_url):
    def add_line(route):
        listed = route.fetch()
        route.fulfill(response=listed, body=listed.text().replace("\n];", '\n  import("./sample/screen.js"),\n];'))

    with watched(browser, service_url + "/") as bench:
        source = Path(__file__).with_name("sample_screen.js")
        bench.page.route("**/screens/index.js", add_line)
        bench.page.route("**/screens/sample/screen.js", lambda route: route.fulfill(path=source))
        bench.open()
        yield bench


@pytest.fixture
def screen(sample):
    sample.screen("Sample")
    sample.press("New")
    return sample


def test_a_table_takes_a_paste_by_position_or_by_heading(screen):
    screen.paste("rows[0].label", '"A\t""first"""\t1\r\nB\t2,5\r\n')
    assert screen.field("rows[0].label").input_value() == 'A\t"first"'
    assert "Row 2, Difference: Write decimals with a point" in screen.error_at("rows[1].by")
    screen.paste("rows[0].by", "1\t2\t3")
    assert "Nothing was pasted" in screen.text("#notice")
    screen.paste("rows[1].label", "DIFFERENCE\tYear\tlabel\n2\t1999\tC\n")
    assert "“Year”" in screen.text("#notice")
    screen.press("Add a row")
    assert screen.intervals() == [interval(0, 0.1), interval(0, 0.2)]
    assert screen.has_figure()
    screen.page.set_viewport_size(PHONE)
    assert not screen.scrolls_sideways()
    assert not screen.nameless_controls()
    screen.page.set_viewport_size(DESKTOP)


def test_undo_and_redo_return_to_the_screen_of_the_edit(screen):
    screen.enter("rows[0]", label="A", by=3)
    screen.screen("Prior")
    screen.press("Undo")
    assert screen.controls(".grid") == {"rows[0].label": "A", "rows[0].by": ""}
    screen.screen("Prior")
    screen.press("Redo")
    assert screen.controls(".grid") == {"rows[0].label": "A", "rows[0].by": "3"}


def test_bulky_data_is_in_the_file_and_not_in_the_link(screen):
    screen.enter("rows[0]", label="A", by=3)
    screen.upload("Choose data", b"1,2,3")
    screen.sees("#data", "1,2,3")
    saved = screen.downloaded("Save")
    screen.reload()
    assert (screen.intervals(), screen.text("#data")) == ([interval(0, 0.3)], "No data")
    screen.upload("Open", saved)
    screen.sees("#data", "1,2,3")


def test_a_screen_hands_its_prior_to_the_opening_screen_and_reads_it_back(screen):
    screen.enter("rows[0]", label="A", by=3)
    screen.enter("prior", sd=0.2)
    screen.press("Use this prior")
    assert screen.intervals() == [interval(0, 0.2)]
    screen.screen("Sample")
    screen.sees("#current", "sd = 0.2")
