"""Nothing that was typed is lost or changed without a notice and an undo."""

import pytest

from tests.workbench.driver import HOSTILE, OPENING, SD, between, interval, opening_interval

pytestmark = pytest.mark.system


def test_undo_and_redo_by_button_and_by_keyboard(bench):
    bench.field(SD).fill("")
    bench.page.keyboard.type("0.45")
    bench.enter("terms[1].prior", sd=0.2)
    for _ in range(2):
        bench.page.keyboard.press("ControlOrMeta+Z")
    assert bench.intervals()[0] == OPENING
    bench.page.keyboard.press("ControlOrMeta+Shift+Z")
    assert bench.intervals()[0] == opening_interval(0.45)
    bench.press("Redo")
    assert bench.intervals()[1] == interval(0, 0.2)
    bench.press("New")
    bench.press("Undo")
    assert bench.intervals()[1] == interval(0, 0.2)


@pytest.mark.parametrize("slip", ["x", "Delete"])
def test_undo_brings_back_text_that_was_typed_and_then_typed_over(bench, slip):
    label = bench.field("contrasts[0].label")
    label.fill("Mine")
    for key in ("!", "ControlOrMeta+A", slip, "y", "ControlOrMeta+Z"):
        bench.page.keyboard.press(key)
    assert label.input_value() == "Mine!"


def test_typing_in_the_middle_of_a_field_keeps_the_cursor(bench):
    bench.field("terms[0].marker").press("Home")
    bench.page.keyboard.type("total ", delay=20)
    assert bench.field("terms[0].marker").input_value() == "total bilirubin"


@pytest.mark.parametrize(
    ("example", "path", "others"),
    [
        ("Value and slope", "terms[0].prior.family", ["gamma", "uniform", "mixture", "joint"]),
        ("A robust mixture", "terms[0].prior.family", ["normal"]),
        ("Correlated coefficients", "terms[0].prior.family", ["normal"]),
        ("Correlated coefficients", "joint_prior.spread", ["covariance"]),
        ("Correlated coefficients", "joint_prior.family", ["multivariate_student_t"]),
        ("Value and slope", "contrasts[0].moves[0].how", ["ratio", "to"]),
        ("Value and slope", "terms[1].feature", ["value"]),
        ("A quadratic", "terms[0].transform[0].kind", ["log"]),
        ("A spline", "terms[0].basis.kind", ["steps", ""]),
        ("A belief to elicit", "beliefs[0].kind", ["skeptical"]),
    ],
)
def test_a_choice_that_is_changed_back_has_its_numbers(bench, example, path, others):
    bench.example(example)
    before = bench.intervals(), bench.controls()
    for value in [*others, before[1][path]]:
        bench.field(path).select_option(value)
    assert (bench.intervals(), bench.controls()) == before


def test_a_double_click_removes_one_contrast_and_the_notice_undoes_it(bench):
    before = bench.intervals()
    bench.button("Remove contrast 2").dblclick()
    assert bench.intervals() == [before[0], before[2]]
    bench.button("Undo this").dblclick()
    assert bench.intervals() == before


def test_removing_a_term_keeps_its_contrasts_and_the_joint_numbers_of_the_rest(bench):
    bench.example("Correlated coefficients")
    bench.press("Remove term 1")
    assert "contrasts that moved it are kept" in bench.text("#notice")
    assert "was removed" in bench.error_at("contrasts[1].moves[0].term")
    bench.press("Remove move 1")
    bench.enter("contrasts[1].moves[0]", term=0)
    assert bench.intervals() == [interval(0.24, 0.15), interval(0.8, 0.5), interval(0.24, 0.15)]


def test_removing_a_contrast_keeps_its_beliefs(bench):
    bench.example("A belief to elicit")
    bench.press("Remove contrast 1")
    assert "was removed" in bench.error_at("beliefs[0].contrast")
    bench.enter("beliefs[0]", contrast=0)
    assert bench.intervals() == [between(1.1, 2)]


def test_a_reload_straight_after_typing_keeps_the_edits_and_the_rescale_targets(bench):
    bench.choose("Rescale")
    bench.enter("terms[0].to", unit="umol/L")
    bench.enter("contrasts[0]", label=HOSTILE)
    bench.enter("terms[1]", unit="g/L")
    bench.field(SD).fill("0.4")
    bench.reload()
    assert bench.intervals()[0] == opening_interval(0.4)
    assert bench.text("#results tbody th") == HOSTILE
    assert [bench.field(f"terms[{index}].to.unit").input_value() for index in (0, 1)] == ["umol/L", "g/L"]
