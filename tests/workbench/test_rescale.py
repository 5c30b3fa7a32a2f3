"""The Rescale tool."""

import math

import pytest

from tests.workbench.driver import OPENING, SD, between, interval, link_to, one_term

pytestmark = pytest.mark.system


def test_rescaling_keeps_the_hazard_ratios_and_can_be_undone(bench):
    bench.choose("Rescale")
    bench.enter("terms[0].to", unit="kg")
    assert "kg" in bench.error_at("terms[0].to.unit")
    bench.enter("terms[0].to", unit="umol/L")
    bench.enter("terms[1].to", unit="umol/L", time_unit="month")
    bench.page.locator("#rescale-answer", has_text="per month").wait_for()
    bench.button("Use these terms").dblclick()
    assert bench.button("Use these terms").is_disabled()
    assert not bench.jargon()
    assert max(map(len, bench.controls(".prior").values())) < 12
    micromoles = 1e4 / 584.67
    assert float(bench.field(SD).input_value()) == pytest.approx(0.25 / micromoles, rel=1e-5)
    assert float(bench.field("terms[1].prior.sd").input_value()) == pytest.approx(0.15 * 12 / micromoles, rel=1e-5)
    assert bench.intervals() == [OPENING, interval(0, 0.15), interval(0, 2 * 0.25)]
    bench.page.go_back()
    bench.page.locator(".understood", has_text="sd = 0.25").first.wait_for()


def test_rescaling_never_rereads_a_number_on_the_modeled_scale(bench):
    bench.enter("terms[0]", modeled_as="log")
    bench.enter("terms[1]", modeled_as="log")
    bench.press("Remove contrast 3")
    bench.press("Remove contrast 1")
    bench.enter("contrasts[0].moves[0]", unit="modeled")
    assert bench.intervals() == [interval(0, 0.15)]
    bench.choose("Rescale")
    bench.enter("terms[0].to", modeled_as="log2")
    bench.enter("terms[1].to", modeled_as="log2")
    bench.press("Use these terms")
    assert "Enter a number" in bench.error_at("contrasts[0].moves[0].by")


@pytest.mark.parametrize(
    ("feature", "blank_unit", "factor"),
    [("rate", "g", 12_000), ("growth_rate", "time only", 12), ("time_to_growth", "time only", 1 / 12)],
)
def test_a_rate_or_a_kinetic_feature_shows_its_unit_and_keeps_it_through_rescaling(bench, feature, blank_unit, factor):
    bench.visit(link_to(one_term({"feature": feature, "time_unit": "year"})))
    assert bench.intervals() == [interval(0, 0.3)]
    assert bench.field("contrasts[0].moves[0].unit").get_attribute("placeholder") == blank_unit
    bench.choose("Rescale")
    bench.enter("terms[0].to", unit="kg", time_unit="month")
    bench.page.locator("#rescale-answer", has_text="month").wait_for()
    bench.press("Use these terms")
    assert float(bench.field(SD).input_value()) == pytest.approx(0.3 * factor, rel=1e-5)
    assert bench.intervals() == [interval(0, 0.3)]


@pytest.mark.parametrize(("feature", "span"), [("value", "lag"), ("average", "window")])
def test_a_lag_or_a_window_follows_a_new_time_unit(bench, feature, span):
    bench.visit(link_to(one_term({"feature": feature, span: 2, "time_unit": "week"})))
    bench.choose("Rescale")
    bench.enter("terms[0].to", time_unit="month")
    bench.press("Use these terms")
    assert float(bench.field(f"terms[0].{span}").input_value()) == pytest.approx(14 / (365.25 / 12), rel=1e-5)
    assert bench.intervals() == [interval(0, 0.3)]


def test_beliefs_stay_and_are_solved_in_the_new_unit(bench):
    bench.example("One marker, per 10 units")
    bench.settle()
    bench.choose("State a belief")
    bench.enter("beliefs[0]", lower=0.5, upper=2)
    bench.choose("Rescale")
    bench.enter("terms[0].to", unit="g/L")
    bench.press("Use these terms")
    assert bench.intervals()[0] == between(0.5, 2)
    assert bench.field("beliefs[0].lower").input_value() == "0.5"
    bench.sees("#model .understood", f"per g/L ~ normal(mean = 0, sd = {math.log(2) / 0.1 / 1.959964:.3g})")


def test_a_studys_vague_part_is_rescaled_too(bench):
    bench.example("A robust mixture")
    before = bench.intervals()
    bench.choose("State a belief")
    bench.choose("Rescale")
    bench.enter("terms[0].to", unit="cm")
    bench.press("Use these terms")
    assert (bench.intervals(), bench.field("beliefs[0].vague.sd").input_value()) == (before, "0.2")


def test_a_curve_with_one_end_from_its_term_stays_the_same_curve(bench, drawing):
    bench.example("A log link")
    bench.enter("curve.range", upper=10)
    bench.choose("Rescale")
    bench.enter("terms[0].to", unit="umol/L")
    bench.press("Use these terms")
    assert bench.has_figure()
    shown = bench.controls("#figure-settings")
    assert [shown[f"curve.{name}"] for name in ("range.lower", "range.upper", "unit")] == ["0.3", "10", "mg/dL"]
