"""Splines, time and causes in the terms form."""

import pytest

from tests.workbench.driver import between, interval, link_to, one_term

pytestmark = pytest.mark.system


def test_steps_typed_into_the_form_have_a_joint_row_each(bench):
    bench.visit(link_to(one_term({}, **{"from": 0, "to": 5})))
    bench.unfold(summary="Spline, time and cause")
    bench.enter("terms[0].basis", kind="steps", knots="1,4")
    assert "spaces" in bench.error_at("terms[0].basis.knots")
    bench.enter("terms[0].basis", knots="4 1")
    bench.sees("#model .error", "Knots: Knots must ascend")
    bench.enter("terms[0].basis", knots="1, 4")
    bench.enter("terms[0].prior", family="joint")
    bench.enter("joint_prior.mean", t1_1=0.1, t1_2=0.7)
    bench.enter("joint_prior.sd", t1_1=0.1, t1_2=0.2)
    bench.enter("joint_prior.correlation.t1_2", t1_1=0.5)
    assert bench.intervals() == [interval(0.7, 0.2)]


@pytest.mark.parametrize(
    ("basis", "columns"),
    [
        ({"kind": "natural_spline", "knots": [], "boundary": [0, 9]}, 1),
        ({"kind": "b_spline", "knots": [3], "boundary": [0, 9], "degree": 2}, 3),
        ({"kind": "restricted_cubic", "knots": [1, 3, 5, 7]}, 3),
    ],
)
def test_a_joint_prior_has_the_size_that_the_service_expects(bench, basis, columns):
    identity = [[float(i == j) for j in range(columns)] for i in range(columns)]
    joint = {"joint_prior": {"mean": [0] * columns, "covariance": identity}}
    bench.visit(link_to(one_term({"basis": basis, "prior": {"family": "joint"}}, **{"from": 1, "to": 5}) | joint))
    assert " to " in bench.intervals()[0]
    assert bench.page.locator(".understood span").count() == columns


def test_a_time_keeps_its_meaning_through_rescaling(bench):
    bench.visit(link_to(one_term({"over_time": {"kind": "steps", "knots": [2]}, "time_unit": "year"})))
    assert "varies over time" in bench.error_at("contrasts[0].moves[0].time")
    bench.enter("contrasts[0].moves[0]", time=3)
    assert bench.intervals() == [interval(0, 0.3)]
    bench.choose("Rescale")
    bench.enter("terms[0].to", time_unit="month")
    bench.press("Use these terms")
    assert bench.field("terms[0].over_time.knots").input_value() == "24"
    assert bench.intervals() == [interval(0, 0.3)]


def test_each_cause_has_its_row_and_its_belief(bench):
    bench.visit(link_to(one_term({"cause": "death"})))
    bench.press("Add a cause")
    bench.enter(**{"causes[0]": "transplant"})
    assert bench.intervals() == ["1.00 only", interval(0, 0.3)]
    assert bench.text("#results tbody th") == "m +1 g (transplant)"
    bench.choose("State a belief")
    assert bench.field("beliefs[0].cause").input_value() == "death"
    bench.enter("beliefs[0]", lower=0.5, upper=2)
    assert bench.intervals() == ["1.00 only", between(0.5, 2)]
