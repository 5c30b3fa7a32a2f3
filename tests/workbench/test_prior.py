"""The opening screen: terms, priors and contrasts."""

import math
from statistics import NormalDist

import pytest

from tests.workbench.driver import OPENING, SD, between, interval, link_to, one_term, opening_interval

pytestmark = pytest.mark.system


def test_opens_on_value_and_slope_and_follows_edits(bench, drawing):
    assert bench.intervals() == [opening_interval(0.25), interval(0, 0.15), interval(0, 2 * 0.25)]
    assert bench.has_figure()
    before = bench.page.get_attribute(".figure img", "src")
    bench.field(SD).fill("0.5")
    assert bench.intervals()[0] == opening_interval(0.5)
    assert bench.has_figure()
    assert bench.page.get_attribute(".figure img", "src") != before
    assert "0.5" in bench.text("#fitter-code")
    bench.enter(level=0.8)
    assert bench.intervals()[1] == interval(0, 0.15, 0.8)
    bench.enter("contrasts[1].moves[0]", time_unit="month", by=0.25)
    assert bench.intervals()[1] == interval(0, 3 * 0.15, 0.8)


def test_every_example_has_numbers_and_a_figure(bench, drawing):
    for name in bench.page.locator("#example option:enabled").all_inner_texts():
        bench.example(name)
        assert " to " in bench.intervals()[0], name
        for kind in ("Curve", "Over time"):
            bench.page.get_by_role("radio", name=kind, exact=True).dispatch_event("click")
            assert bench.has_figure(), (name, kind)
        assert not bench.jargon(), name
    assert "beyond 30-fold" in bench.text("#results .findings")


def test_every_kind_of_family_can_be_typed(bench):
    bench.example("One marker, per 10 units")
    numbers = {"df": 3, "shape": 2, "rate": 100, "meanlog": -4, "sdlog": 0.5, "lower": 0, "upper": 0.04}
    families = bench.page.request.get(bench.url + "v1/catalog").json()["families"]
    # One of each set of parameters. The released links have every family.
    for family in {(*each["parameters"], each["one_sided"]): each for each in families}.values():
        if family["name"] != "mixture":
            bench.enter("terms[0].prior", family=family["name"])
            bench.enter("terms[0].prior", **{name: numbers.get(name, 0.02) for name in family["parameters"]})
            assert bench.intervals()[0][0].isdigit()
            assert f"~ {family['name'].replace('_', ' ')}(" in bench.text(".understood")


def test_direction_truncation_mixture_and_a_prior_on_a_hazard_ratio(bench):
    bench.example("One marker, per 10 units")
    half = between(*(math.exp(-0.2 * NormalDist().inv_cdf(p)) for p in (0.9875, 0.5125)))
    bench.enter("terms[0].prior", family="half_normal", direction="negative")
    assert bench.intervals()[0] == half
    bench.unfold()
    bench.enter("terms[0].prior", family="normal", mean=0, lower="-Inf", upper=0)
    assert bench.intervals()[0] == half
    bench.enter("terms[0].prior", family="mixture")
    bench.enter("terms[0].prior.components[1]", mean=0, sd=0.02)
    assert bench.intervals()[0] == half
    bench.enter("terms[0].prior", family="uniform", lower=0.5, upper=2.5, describes="ratio")
    bench.enter("terms[0].prior.hazard_ratio_for", by=10)
    assert bench.intervals()[0] == between(0.55, 2.45)


def test_terms_that_differ_only_in_lag_are_told_apart(bench):
    bench.enter("terms[1]", feature="value")
    bench.unfold(1)
    bench.enter("terms[1]", lag=1)
    bench.enter("contrasts[0].moves[1]", term=1)
    bench.enter("contrasts[1].moves[0]", term=1)
    assert bench.intervals() == [OPENING, interval(0, 0.15), interval(0, 2 * 0.25)]


def test_a_new_term_keeps_its_markers_scale(bench):
    bench.visit(link_to(one_term({"modeled_as": "log", "modeled_shift": 1}, **{"from": 1, "to": 3})))
    bench.press("Add a term")
    bench.enter("terms[1]", feature="slope", time_unit="year")
    bench.enter("terms[1].prior", mean=0, sd=1)
    assert bench.intervals() == [interval(0, 0.3 * math.log(2))]
    assert [bench.controls()[f"terms[1].{name}"] for name in ("modeled_as", "modeled_shift")] == ["log", "1"]


def test_an_examples_story_and_labels_leave_the_users_own_work(bench):
    bench.enter("contrasts[1]", label="Mine")
    assert "bilirubin" not in bench.text("#story")
    bench.enter("contrasts[2].moves[0]", by=-2)
    bench.enter("terms[1]", marker="albumin")
    bench.settle()
    assert bench.page.locator("#results tbody th").all_inner_texts() == ["Contrast 1", "Mine", "bilirubin -2 mg/dL"]


def test_a_blank_start_asks_for_each_field(bench):
    bench.press("New")
    assert bench.error_at("terms[0].marker") == "Marker: Fill this in."
    assert bench.intervals() == []
    bench.enter("terms[0]", marker="LDL", unit="mmol/L")
    bench.enter("terms[0].prior", mean=0, sd=0.2)
    bench.enter("contrasts[0].moves[0]", by=2)
    assert bench.intervals() == [interval(0, 0.4)]


def test_over_time_for_a_log_marker_takes_each_unit_that_it_suggests(bench, drawing):
    bench.example("A belief to elicit")
    bench.choose("Over time")
    suggested = bench.page.locator('[id="for-trajectory.unit"] option').evaluate_all("all => all.map((o) => o.value)")
    assert suggested == ["ng/mL", "modeled"]
    for unit in [*reversed(suggested), ""]:
        bench.enter("trajectory", unit=unit)
        assert bench.has_figure(), unit
    with bench.page.expect_request("**/v1/figures") as sent:
        bench.field("trajectory.b[1]").fill("2")
    assert sent.value.post_data_json["trajectory"]["trajectories"][1]["values"] == [1.4, 11.4]
