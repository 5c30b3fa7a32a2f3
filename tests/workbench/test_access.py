"""The workbench by keyboard, and on a phone."""

import pytest

from tests.workbench.driver import DESKTOP, PHONE, interval, opening_interval

pytestmark = pytest.mark.system


@pytest.mark.parametrize("size", [DESKTOP, PHONE], ids=["desktop", "phone"])
def test_works_by_keyboard(bench, size):
    bench.page.set_viewport_size(size)
    keyboard = bench.page.keyboard
    bench.page.focus("#example")
    bench.tab_to("terms[0].prior.family")
    keyboard.press("ArrowDown")
    for typed in ("Inf", "0", "0.5"):
        keyboard.press("Tab")
        keyboard.type(typed)
    assert bench.intervals()[0] == opening_interval(0.5)
    assert opening_interval(0.5) in bench.text(".glance[role=status]")
    bench.field("contrasts[2].label").focus()
    bench.tab_to("Add a contrast")
    keyboard.press("Enter")
    keyboard.type("One more")
    assert bench.intervals()[3] == interval(0, 0.5)
    bench.tab_to("×")
    for _ in range(2):
        keyboard.press("Enter")
    assert len(bench.intervals()) == 3
    assert bench.button("Undo this").is_visible()
    keyboard.press("ControlOrMeta+Z")
    bench.sees("#results tbody th", "One more")


def test_on_a_phone_nothing_scrolls_sideways_and_every_control_has_a_name(bench):
    bench.page.set_viewport_size(PHONE)
    bench.example("A spline")
    bench.settle()
    bench.choose("State a belief")
    bench.enter("contrasts[0]", label="W" * 150)
    bench.page.locator("details").evaluate_all("all => all.forEach((fold) => fold.open = true)")
    for choice in ("Forest", "Over time", "R, Python, curl", "Rescale", "Report", "Share"):
        bench.page.get_by_role("radio", name=choice, exact=True).dispatch_event("click")
        assert " to " in bench.intervals()[0]
        assert not bench.scrolls_sideways(), choice
        assert not bench.nameless_controls(), choice
