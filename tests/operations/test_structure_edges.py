"""Structures where rounding or a coarse search could give a wrong answer."""

import math

import pytest
from hypothesis import given
from scipy import stats

from tests.strategies import any_priors, positive, steps
from tests.support import answer, codes, fixed, normal, standardize, term

# Its second column is x³ / 16 − 4 (x − 3)₊³ / 16 + 3 (x − 4)₊³ / 16.
CUBIC = {"kind": "restricted_cubic", "knots": [0, 3, 4]}


@pytest.mark.parametrize(("start", "by"), [(3, -1e-11), (3 - 2**-40, 1e-11), (3 + 2**-40, -1e-11)])
def test_a_tiny_move_across_a_knot_keeps_its_digits(start, by):
    result = answer("hazard-ratios", terms=[term(fixed(1), basis=CUBIC)], contrasts=[{"from": start, "by": by}])
    assert result["hazard_ratios"][0]["log_median"] == pytest.approx((1 + 27 / 16) * by, rel=1e-10, abs=0)


def test_a_tiny_move_across_a_kink_takes_each_sides_slope():
    # The curve rises by 1 from 0 to 3, and is then level.
    lines = {"kind": "b_spline", "degree": 1, "knots": [3], "boundary": [0, 4]}
    row = {"from": 3 - 2**-40, "by": 3 * 2**-40}
    result = answer("hazard-ratios", terms=[term(fixed(1), basis=lines)], contrasts=[row])
    assert result["hazard_ratios"][0]["log_median"] == pytest.approx(2**-40 / 3, rel=1e-10, abs=0)


@pytest.mark.parametrize(
    ("prior", "reach"),
    [(normal(), stats.norm.isf(0.025)), ({"family": "laplace", "location": 0, "scale": 1}, math.log(20))],
)
@pytest.mark.parametrize("share", [0.999, 1.001])
def test_a_swing_is_judged_where_it_is_widest(prior, reach, share):
    # The line through the second column's ends is 15 x / 16. It is furthest from x³ / 16 at √5, by 10 √5 / 16.
    limit = math.exp(share * reach * 10 * math.sqrt(5) / 16)
    result = answer("diagnostics", terms=[term(prior, basis=CUBIC)], plausibility={"swing": limit})
    assert ("prior_too_flexible" in codes(result)) == (share < 1)


@pytest.mark.parametrize("knot", [0.7, 3.3, 9.9, 30, 126])
@pytest.mark.parametrize(("unit", "factor"), [("mg/L", 10), ("g/L", 0.01)])
@pytest.mark.parametrize("centered", [0, 0.9, 0.99, 1])
def test_a_level_at_a_steps_knot_stays_in_the_step_above_when_rescaled(knot, unit, factor, centered):
    old = term(fixed(1), basis={"kind": "steps", "knots": [knot]})
    new = term(None, standardize(round(centered * knot * factor, 8), 0.7), unit=unit)
    terms = answer("rescale", terms=[old], to=[new])["terms"]
    rows = [{"from": knot / 2, "to": level, "unit": "mg/dL"} for level in (knot, knot * (1 - 1e-12))]
    assert [row["log_median"] for row in answer("hazard-ratios", terms=terms, contrasts=rows)["hazard_ratios"]] == [
        1,
        0,
    ]


def test_a_time_at_a_steps_knot_stays_in_the_step_above_when_rescaled():
    old = term(fixed(1), over_time={"kind": "steps", "knots": [52.488]}, time_unit="week")
    terms = answer("rescale", terms=[old], to=[term(time_unit="year")])["terms"]
    result = answer("hazard-ratios", terms=terms, contrasts=[{"by": 1, "time": 52.488, "time_unit": "week"}])
    assert result["hazard_ratios"][0]["log_median"] == pytest.approx(1)


@pytest.mark.parametrize(("knots", "top"), [([3], 11.3), ([1, 4, 7], 11.3), ([3.3, 6.1], 10), ([3.3, 6.1], 9)])
def test_a_b_spline_that_levels_off_does_not_turn(knots, top):
    # The columns sum to 1 from the first knot on.
    spline = term(normal(1), basis={"kind": "b_spline", "knots": knots, "boundary": [0, top]})
    assert answer("curves", terms=[spline], reference=0, at=[0, top])["turning_points"] == []


@given(any_priors, steps, positive)
def test_a_coefficient_times_time_is_a_constant_one_at_time_1(prior, step, level):
    row = {"from": level, "to": level + 1}
    varying = term(prior, step, over_time={"kind": "linear"}, time_unit="year")
    (got,) = answer("hazard-ratios", terms=[varying], contrasts=[row | {"time": 1}])["hazard_ratios"]
    (want,) = answer("hazard-ratios", terms=[term(prior, step)], contrasts=[row])["hazard_ratios"]
    for name in ("log_lower", "log_median", "log_upper"):
        assert got[name] == pytest.approx(want[name], rel=1e-12, abs=0)
