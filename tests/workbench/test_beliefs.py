"""Stating beliefs, and switching between them and a prior."""

import math
from statistics import NormalDist

import pytest

from tests.workbench.driver import SD, between, interval, link_to, one_term

pytestmark = pytest.mark.system


def test_a_belief_sets_the_prior(bench):
    bench.example("One marker, per 10 units")
    bench.intervals()
    bench.choose("State a belief")
    bench.enter("beliefs[0]", lower=3, upper=2)
    assert "less than the upper" in bench.error_at("beliefs[0].lower")
    bench.enter("beliefs[0]", lower=0.5)
    assert bench.intervals()[0] == between(0.5, 2.0)
    bench.enter("beliefs[0]", kind="skeptical", hazard_ratio=1.5, tail=0.7)
    assert "less than 0.5" in bench.error_at("beliefs[0].tail")
    bench.enter("beliefs[0]", tail=0.025)
    assert bench.intervals()[0] == between(1 / 1.5, 1.5)
    bench.choose("Set a prior")
    assert float(bench.field(SD).input_value()) == pytest.approx(math.log(1.5) / 10 / 1.959963984540054, rel=1e-5)


def there_and_back(bench, meanwhile=lambda: None):
    modes = ["Set a prior", "State a belief"]
    for mode in modes if bench.field("beliefs[0].kind").count() else reversed(modes):
        bench.page.get_by_label(mode).dispatch_event("click")
        meanwhile()


def test_every_example_means_the_same_in_both_modes_and_comes_back_as_it_was(bench):
    for name in bench.page.locator("#example option:enabled").all_inner_texts():
        bench.example(name)
        before, seen = (bench.intervals(), bench.controls()), []
        there_and_back(bench, lambda seen=seen: seen.append(bench.intervals()))
        assert (seen, bench.controls()) == ([before[0]] * 2, before[1]), name
        assert bench.page.is_hidden("#notice")


def test_a_round_trip_keeps_what_was_typed_across_a_reload(bench):
    bench.enter("terms[0].prior", family="laplace", scale="0.123456789")
    bench.settle()
    before = bench.controls()
    bench.choose("State a belief")
    assert "can differ" in bench.text("#notice")
    bench.reload()
    bench.choose("Set a prior")
    assert bench.controls() == before


def test_set_a_prior_waits_for_a_belief_that_is_being_solved(bench):
    bench.example("A belief to elicit")
    bench.settle()
    held = []
    bench.page.route("**/v1/elicit", lambda route: held.append(route), times=1)
    bench.enter("beliefs[0]", upper=3)
    bench.page.get_by_role("radio", name="Set a prior").dispatch_event("click")
    while not held:
        bench.page.wait_for_timeout(10)
    held[0].continue_()
    bench.sees("#notice", "solved from the beliefs")
    assert bench.intervals()[0] == between(1.1, 3)


@pytest.mark.parametrize("example", ["A belief to elicit", "One marker, per 10 units"])
def test_set_a_prior_beside_an_invalid_belief_loses_neither(bench, example):
    bench.example(example)
    before = bench.intervals()
    bench.choose("State a belief")
    bench.enter("beliefs[0]", upper="oops")
    bench.choose("Set a prior")
    assert "beliefs are kept" in bench.text("#notice")
    assert bench.intervals() == before
    bench.choose("State a belief")
    assert bench.field("beliefs[0].upper").input_value() == "oops"


def test_choosing_mixture_for_a_study_gives_the_robust_prior(bench):
    lower, upper = (math.exp(NormalDist(1, 0.2).inv_cdf(p)) for p in (0.025, 0.975))
    study = {"kind": "study", "hazard_ratio": math.e, "lower": lower, "upper": upper, "level": 0.95}
    bench.visit(link_to(one_term({"prior": {"family": "normal"}}) | {"beliefs": [study]}))
    bench.enter("terms[0].prior", family="mixture")
    assert bench.field("beliefs[0].robust_weight").input_value() == "0.2"
    bench.sees(".understood", "mixture(0.8 × normal(mean = 1, sd = 0.2) + 0.2 × normal(mean = 0, sd = 2))")


def test_a_joint_correlation_can_be_left_to_solve(bench):
    bench.example("Correlated coefficients")
    before = bench.intervals()
    bench.choose("State a belief")
    bench.enter("joint_prior.correlation.t2_1", t1_1="")
    assert bench.intervals() == [interval(0.54, 0.15 * math.sqrt(2)), *before[1:]]
    bench.press("Add a belief")
    reach = NormalDist().inv_cdf(0.975) * 0.15 * math.sqrt(3)
    bench.enter("beliefs[2]", lower=math.exp(0.54 - reach), upper=math.exp(0.54 + reach))
    assert bench.intervals() == before
