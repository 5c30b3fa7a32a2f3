"""Kinds of coefficient crossed with structures: every description of one model must give the same answers."""

import json
import math
import re

import numpy as np
import pytest
from scipy import stats

from tests.support import answer, codes, fixed, normal, refusal, reply_to, standardize, term

TREATED = {"marker": "treated", "feature": "covariate"}


def steps(*knots):
    return {"kind": "steps", "knots": list(knots)}


def log_medians(**request):
    return [row["log_median"] for row in answer("hazard-ratios", **request)["hazard_ratios"]]


@pytest.mark.parametrize(
    ("link", "knot", "row"),
    [
        ({"transform": [standardize(139.8, 1)]}, 0.2, {"from": 135, "to": 140}),
        ({"transform": [standardize(34.999, 1)]}, 0.001, {"from": 100, "to": 350, "unit": "mg/L"}),
        ({"transform": [{"kind": "log", "reference": 1.1}]}, 0, {"from": 0.005, "to": 0.011, "unit": "g/L"}),
        ({"modeled_as": "log"}, 0, {"from": 0.003, "by": 0.007, "unit": "g/L"}),
    ],
)
def test_a_level_at_a_knot_near_zero_is_above_it_and_one_just_short_is_not(link, knot, row):
    move = "to" if "to" in row else "by"
    short = row | {move: row[move] * (1 - 1e-12)}
    assert log_medians(terms=[term(fixed(1), basis=steps(knot)) | link], contrasts=[row, short]) == [1, 0]


@pytest.mark.parametrize(
    ("link", "knots", "at", "turn"),
    [
        ({"modeled_as": "log"}, [math.log(1e4), math.log(1e5)], [1, 1e6], 1e4),
        ({"transform": [standardize(2, 1)]}, [-2, 1], [-5, 5], 0),
        ({"transform": [standardize(139.8, 1)]}, [0.2, 5], [130, 150], 140),
        ({"transform": [{"kind": "power", "exponent": -1}]}, [0.25, 0.5], [1, 5], 2),
    ],
)
def test_steps_that_rise_and_fall_turn_after_any_link(link, knots, at, turn):
    fitted = {"estimate": [1, 0], "covariance": np.eye(2).tolist()}
    result = answer("curves", terms=[term(basis=steps(*knots)) | link], fitted=fitted, reference=at[0], at=at)
    assert [row["at"] for row in result["turning_points"]] == pytest.approx([turn])


def test_exported_code_and_diagnostics_put_a_level_at_a_knot_above_it_too():
    sodium = term(normal(), standardize(139.9, 1), basis=steps(0.1))
    (start,) = re.findall(r">= (\S+)\)", answer("export", terms=[sodium], target="jags")["code"])
    assert 139.999999 - 139.9 < float(start) <= 140 - 139.9
    values = [{"subject": each, "time": 0, "value": 140 - each % 2} for each in range(100)]
    assert "few_subjects" not in codes(answer("diagnostics", terms=[sodium], values=values))


@pytest.mark.parametrize("cutoff", [100, 110, 126, 140, 200])
@pytest.mark.parametrize("target", ["jmbayes2", "stan"])
def test_exported_code_puts_a_level_at_a_converted_knot_above_it(cutoff, target):
    glucose = {"marker": "glucose", "feature": "covariate", "unit": "mg/dL", "molar_mass": 180.156}
    old = [term(normal()), glucose | {"basis": steps(cutoff), "prior": normal()}]
    terms = answer("rescale", terms=old, to=[term(), glucose | {"unit": "mmol/L"}])["terms"]
    (start,) = set(re.findall(r">= ([\d.]+)", answer("export", terms=terms, target=target)["code"]))
    assert (cutoff - 1e-9) / 18.0156 < float(start) <= cutoff / 18.0156


@pytest.mark.parametrize("digits", range(9, 18))
@pytest.mark.parametrize("cutoff", [100, 126, 200])
def test_a_typed_knot_keeps_the_level_at_the_old_one_or_is_refused(cutoff, digits):
    old = term(fixed(1), basis=steps(cutoff), molar_mass=180.156)
    new = term(unit="mmol/L", basis=steps(float(f"{cutoff / 18.0156:.{digits}g}")))
    reply = reply_to("rescale", {"terms": [old], "to": [new]})
    if reply.status == 200:
        row = {"from": 50, "to": cutoff, "unit": "mg/dL"}
        assert log_medians(terms=json.loads(reply.body)["terms"], contrasts=[row]) == [1]
    else:
        assert digits < 12
        assert json.loads(reply.body)["code"] == "not_equivalent"


def test_a_typed_knot_of_time_is_held_to_the_same():
    old = term(fixed(1), over_time=steps(8), time_unit="month")
    new = term(over_time=steps(0.66666666666700), time_unit="year")
    terms = answer("rescale", terms=[old], to=[new])["terms"]
    assert log_medians(terms=terms, contrasts=[{"by": 1, "time": 8, "time_unit": "month"}]) == [1]


@pytest.mark.parametrize("kind", ["steps", "natural_spline"])
@pytest.mark.parametrize(("center", "scale"), [(0.6, 1.2), (0.35, 0.7), (-1.3, 0.4)])
def test_a_knot_that_converts_to_zero_is_zero(kind, center, scale):
    basis = {"kind": kind, "knots": [round(-center / scale, 8)]} | ({"boundary": [-4, 4]} if kind != "steps" else {})
    old = term(fixed(1), standardize(center, scale), basis=basis, modeled_as="log")
    terms = answer("rescale", terms=[old], to=[term(modeled_as="log")])["terms"]
    assert terms[0]["basis"]["knots"] == [0]


@pytest.mark.parametrize("roundings", [10, 40, 70, 100, 200])
def test_a_center_that_all_but_meets_a_knot_keeps_its_level_above_it(roundings):
    new = term(None, standardize(126 * (1 + roundings * 2.0**-52), 1))
    reply = reply_to("rescale", {"terms": [term(fixed(1), basis=steps(126))], "to": [new]})
    assert log_medians(terms=json.loads(reply.body)["terms"], contrasts=[{"from": 100, "to": 126}]) == [1]


def test_rescale_takes_its_own_knots_back_and_forth():
    spline = {"kind": "natural_spline", "knots": [math.log(10)], "boundary": [math.log(3), math.log(50)]}
    terms = [term(normal(), basis=spline, modeled_as="log", unit="mg/L")]
    for unit in ("mg/dL", "mg/L", "g/L", "mg/dL", "mg/L"):
        terms = answer("rescale", terms=terms, to=[term(modeled_as="log", unit=unit)])["terms"]
    assert terms[0]["basis"]["knots"] == pytest.approx([math.log(10)], rel=1e-13)


def test_a_level_that_a_sum_brings_to_a_knot_is_above_it():
    starts = [tenths / 10 for tenths in range(3, 1000)]
    rows = [{"from": start, "by": round(0.2 - start, 1)} for start in starts]
    short = {"from": 32.3, "by": -32.1 - 1e-11}
    assert log_medians(terms=[term(fixed(1), basis=steps(0.2))], contrasts=[*rows, short]) == [0] * len(rows) + [-1]


def between_courses(stated, a, b, at):
    courses = [{"subject": "A"} | a, {"subject": "B"} | b]
    result = answer("trajectories", terms=[stated], trajectories=courses, time_unit="year", at=at)
    return [row["log_median"] for row in result["hazard_ratios"]]


@pytest.mark.parametrize("basis", [steps(0.3), {"kind": "b_spline", "knots": [], "boundary": [0, 0.3], "degree": 1}])
@pytest.mark.parametrize("feature", ["change", "rate", "slope"])
def test_a_trajectorys_feature_at_a_knot_or_a_boundary_is_on_it(basis, feature):
    stated = term(fixed(1), feature=feature, basis=basis, time_unit="year")
    for level in (130.0, 130.3, 137.1, 141.9):
        a, b = ({"times": [0, 1], "values": [level, round(level + rise, 1)]} for rise in (0, 0.3))
        assert between_courses(stated, a, b, [1]) == [pytest.approx(1)]


def test_a_feature_is_settled_at_a_joint_in_a_late_window_and_on_a_domains_edge():
    level = {"coefficients": [130.3]}
    rate = term(fixed(1), feature="rate", basis=steps(0.3), time_unit="year")
    assert between_courses(rate, level, {"times": [0, 1, 90], "values": [130.3, 130.6, 131]}, [0.5, 1]) == [1, 1]
    area = term(fixed(1), feature="area", window=1, basis=steps(249.65), time_unit="year")
    assert between_courses(area, level, {"times": [0, 364, 365, 366], "values": [253, 250.5, 248.8, 251]}, [365]) == [1]
    logged = term(fixed(1), standardize(-1, 1), {"kind": "log"}, feature="change")
    courses = [{"subject": "A"} | level, {"subject": "B", "times": [0, 2], "values": [128.2, 127.2]}]
    error = refusal("trajectories", terms=[logged], trajectories=courses, time_unit="year", at=[2])
    assert error["code"] == "outside_domain"


@pytest.mark.parametrize("level", [248.8, 249.1, 250.3, 251.7, 253.9])
def test_a_short_average_late_in_follow_up_keeps_its_digits(level):
    course = {"times": [0, 1800, 3640, 3641, 3642], "values": [253.3, 251.5, level, level, level]}
    average = term(fixed(1), feature="average", window=1, time_unit="year")
    assert between_courses(average, {"coefficients": [0]}, course, [3641.5]) == [pytest.approx(level, rel=1e-15, abs=0)]


def test_a_steep_start_leaves_late_figures_as_they_are():
    flat, times = {"coefficients": [1]}, [0, 1, 30, 1000]
    root = term(fixed(1), "sqrt", feature="slope", time_unit="year")
    rising = {"times": times, "values": [1e7, 50, 50, 50.02]}
    assert between_courses(root, flat, rising, [100, 1000]) == pytest.approx([math.sqrt(0.02 / 970)] * 2)
    logged = term(fixed(1), "log", feature="area", window=1, time_unit="year")
    low = {"times": times, "values": [1e9, 3, 3, 3]}
    assert between_courses(logged, flat, low, [1000]) == [pytest.approx(math.log(3))]


@pytest.mark.parametrize("peak", [1e3, 987654.3, 1e9])
def test_a_steep_start_leaves_a_late_average_on_its_knot(peak):
    average = term(fixed(1), feature="average", window=2, basis=steps(0.2), time_unit="year")
    course = {"times": [0, 1, 2, 3, 4], "values": [peak, 0.2, 0.2, 0.2, 0.2]}
    assert between_courses(average, {"coefficients": [0]}, course, [3, 3.5, 4]) == [1, 1, 1]
    short = {"times": course["times"], "values": [peak, *[0.2 - 1e-11] * 4]}
    assert between_courses(average, {"coefficients": [0]}, short, [3.5, 4]) == [0, 0]


@pytest.mark.parametrize(("knot", "reached"), [(0.1, 1), (0.1 + 1e-9, 0)])
def test_a_short_late_area_reaches_only_its_own_knot(knot, reached):
    area = term(fixed(1), feature="area", window=0.1, basis=steps(knot), time_unit="year")
    course = {"times": [0, 399.9, 400], "values": [0, -4, 6]}
    assert between_courses(area, {"coefficients": [0]}, course, [400]) == [reached]


def test_an_area_that_cancels_between_its_ends_has_no_log():
    logged = term(normal(), "log", feature="area", time_unit="year")
    course = {"subject": "B", "times": [0, 1, 2, 3, 4, 5, 6], "values": [0, 0, 0.1, 0.2, -0.3, 0, 0]}
    courses = [{"subject": "A", "coefficients": [1]}, course]
    error = refusal("trajectories", terms=[logged], trajectories=courses, time_unit="year", at=[6])
    assert error["code"] == "outside_domain"


def test_two_close_points_leave_a_small_slope_as_it_is():
    root = term(fixed(1), "sqrt", feature="slope", time_unit="year")
    jumping = {"times": [0, 1, 1 + 1e-9, 3], "values": [100, 100, 150, 150.0002]}
    assert between_courses(root, {"coefficients": [100]}, jumping, [2]) == [pytest.approx(0.01)]


@pytest.mark.parametrize("digits", range(8, 18))
def test_a_center_of_any_number_of_digits_keeps_each_level_at_its_knot(digits):
    old = term(fixed(1), standardize(100, 1), basis=steps(0), molar_mass=180.156)
    new = term(None, standardize(float(f"{100 / 18.0156:.{digits}g}"), 1), unit="mmol/L")
    terms = answer("rescale", terms=[old], to=[new])["terms"]
    rows = [{"from": 90, "to": level, "unit": "mg/dL"} for level in (100, 99.999999)]
    assert log_medians(terms=terms, contrasts=rows) == [1, 0]


def test_a_line_that_reaches_a_knot_at_zero_is_above_it():
    stated = term(fixed(1), basis=steps(0))
    assert between_courses(stated, {"coefficients": [-1]}, {"coefficients": [-0.9, 0.3]}, [3 - 1e-11, 3]) == [0, 1]
    population = {"mean": [-0.9, 0], "covariance": [[1, 0], [0, 0.01]], "time_unit": "year"}
    trial = {"time_unit": "year", "accrual": 1, "follow_up": 4, "median_time": 5}
    body = {"populations": [population], "trial": trial, "treatment": [{"coefficients": [0, 0.3]}], "at": [2.9, 3]}
    assert [row["log_median"] for row in answer("arms", terms=[stated], **body)["hazard_ratios"]] == [0, 1]


@pytest.mark.parametrize("falling", [{"coefficients": [60, -6]}, {"times": [0, 0.1, 5], "values": [60, 59.4, 30]}])
@pytest.mark.parametrize("lag", [0, 0.3, 0.6, 0.7])
def test_a_lines_rate_is_its_slope_however_soon_after_the_lag(falling, lag):
    stated = term(fixed(1), feature="rate", lag=lag, time_unit="year")
    at = [0.1 * round(10 * lag), lag + 1e-15, lag + 1e-9, lag + 0.1, 2]
    assert between_courses(stated, {"coefficients": [60]}, falling, at) == pytest.approx([-6] * 5, rel=1e-12)


def test_an_area_at_its_lag_is_zero_in_any_unit_of_time():
    stated = term(fixed(1), {"kind": "log"}, feature="area", lag=0.3, time_unit="year")
    courses = [{"subject": "A", "coefficients": [1]}, {"subject": "B", "coefficients": [2]}]
    error = refusal("trajectories", terms=[stated], trajectories=courses, time_unit="month", at=[3.6])
    assert error["code"] == "outside_domain"


@pytest.mark.parametrize(
    ("old", "new", "code", "words"),
    [
        (steps(1, 2), {"modeled_as": "log2", "basis": steps(0, 1)}, "not_expressible", "keep their priors"),
        (steps(1, 2), {"modeled_as": "log2"}, "not_expressible", "keep their priors"),
        (steps(2), {"basis": {"kind": "natural_spline"}}, "not_equivalent", "without jumps"),
        (
            {"kind": "natural_spline", "knots": [2], "boundary": [0, 9]},
            {"basis": {"kind": "b_spline", "degree": 1}},
            "not_equivalent",
            "kind and degree",
        ),
        (
            {"kind": "b_spline", "knots": [2.401], "boundary": [2.4, 4], "degree": 5},
            {"unit": "mg/L"},
            "accuracy_not_reached",
            "close together",
        ),
    ],
)
def test_a_basis_that_is_not_carried_is_refused_for_its_true_reason(old, new, code, words):
    error = refusal("rescale", terms=[term(normal(), basis=old)], to=[term() | new])
    assert error["code"] == code
    assert words in error["message"]


@pytest.mark.parametrize(
    ("ends", "center", "scale"), [([7.36, 7.44], 7.4, 0.03), ([1.005, 1.03], 1.015, 0.007), ([1998, 2021], 2010, 7)]
)
def test_a_b_splines_boundary_stays_inside_it_after_a_centering(ends, center, scale):
    span = {"lower": ends[0], "upper": ends[1]}
    old = term(fixed(1), basis={"kind": "b_spline", "knots": [center], "boundary": ends}, range=span)
    rescaled = answer("rescale", terms=[old], to=[term(None, standardize(center, scale))])
    # The columns sum to 0 at the lower end, and to 1 at the upper.
    assert log_medians(terms=rescaled["terms"], contrasts=[{"from": ends[0], "to": ends[1]}]) == [pytest.approx(1)]
    values = [{"subject": each, "time": 0, "value": ends[each % 2]} for each in range(20)]
    assert "outside_domain" not in codes(rescaled) | codes(
        answer("diagnostics", terms=rescaled["terms"], values=values)
    )
    beyond = [{"from": ends[0], "to": ends[1] * (1 + 1e-11)}]
    assert refusal("hazard-ratios", terms=rescaled["terms"], contrasts=beyond)["code"] == "outside_domain"


def test_diagnostics_reach_and_count_a_level_at_a_rounded_knot():
    sodium = term(normal(), standardize(139.8, 1), basis=steps(0.2), range={"lower": 130, "upper": 140})
    assert "knot_outside_range" not in codes(answer("diagnostics", terms=[sodium]))
    short = sodium | {"range": {"lower": 130, "upper": 139.999}}
    assert "knot_outside_range" in codes(answer("diagnostics", terms=[short]))
    # (3.8 − 158.2) / 3.7, to 15 digits.
    stated = term(normal(), standardize(158.2, 3.7), basis=steps(-41.7297297297297))
    values = [{"subject": each, "time": 0, "value": 3.8 if each % 2 else 1} for each in range(100)]
    assert "few_subjects" not in codes(answer("diagnostics", terms=[stated], values=values))


HINGED = [term(), term(None, {"kind": "hinge", "knot": 6})]


@pytest.mark.parametrize(
    ("terms", "estimates", "at", "turns"),
    [
        ([term(basis=steps(3.5, 5))], [-0.5, 0.2], [3.5, 6], []),
        ([term(basis=steps(3.5, 5))], [-0.5, 0.2], [3.4, 5], [3.5]),
        ([term(None, standardize(139.8, 1), basis=steps(-2, 0.2))], [-0.5, 0.2], [130, 140], [137.8]),
        (HINGED, [-0.1, 1], [3, 6], []),
        (HINGED, [-0.1, 1], [6, 9], []),
        (HINGED, [-0.1, 1], [3, 6.001], [6]),
    ],
)
def test_only_what_lies_within_the_range_makes_a_turn(terms, estimates, at, turns):
    fitted = {"estimate": estimates, "covariance": np.eye(2).tolist()}
    result = answer("curves", terms=terms, fitted=fitted, reference=at[0], at=at)
    assert [row["at"] for row in result["turning_points"]] == pytest.approx(turns)


@pytest.mark.parametrize("seed", range(5))
def test_draws_of_an_uncentered_cubic_turn_where_the_centered_one_does(seed):
    # f = a u + b u² + c u³ with u = (m − 140) / 8. The mean of a is exactly 0, so the mean curve turns at 140.
    a, b, c = np.random.default_rng(seed).normal([0, 1.4, 0], 0.2, (4000, 3)).T / [[8], [64], [512]]
    a -= a.mean()
    draws = {"m1": a - 280 * b + 3 * 140**2 * c, "m2": b - 420 * c, "m3": c}
    fitted = {"draws": {name: each.tolist() for name, each in draws.items()}, "columns": list(draws)}
    terms = [term(), term(None, "square"), term(None, {"kind": "power", "exponent": 3})]
    result = answer("curves", terms=terms, fitted=fitted, reference=140, at=[132, 148])
    assert [row["at"] for row in result["turning_points"]] == pytest.approx([140])
    assert any("posterior means" in finding["message"] for finding in result["findings"])


def test_a_curve_over_time_covers_a_restricted_cubic_splines_knots():
    varying = term(normal(), time_unit="year", over_time={"kind": "restricted_cubic", "knots": [1, 2, 7]})
    result = answer("curves", terms=[varying], contrast=[{"by": 1}], points=3)
    assert [row["at"] for row in result["curve"]] == [1, 4, 7]


@pytest.mark.parametrize("grid", [{"at": [1.5]}, {"points": 5}])
def test_densities_leave_out_a_cause_that_the_marker_does_not_affect(grid):
    request = {"terms": [term(normal(), cause="death")], "causes": ["transplant", "death"]} | grid
    result = answer("densities", contrasts=[{"label": "one", "by": 1}, {"label": "two", "by": 2}], **request)
    rows = result["densities"]
    assert {(row["label"], row["cause"]) for row in rows} == {("one", "death"), ("two", "death")}
    expected = [stats.norm.pdf(row["log_hazard_ratio"], scale=1 + (row["label"] == "two")) for row in rows]
    assert [row["density_log_hazard_ratio"] for row in rows] == pytest.approx(expected)
    assert "point_mass" in codes(result)
    assert refusal("densities", contrasts=[{"by": 0}], **request)["code"] == "zero_contrast"
    known = request | {"terms": [term(fixed(1), cause="death")]}
    assert refusal("densities", contrasts=[{"by": 1}], **known)["code"] == "not_expressible"


FIT = {"mean": [1, 2, 3], "covariance": np.eye(3).tolist()}
CENTERED = [term(None, standardize(2, 3)), TREATED, term(None, standardize(2, 3), times="treated")]


def test_centering_beside_a_fit_needs_no_prior_for_a_covariate_that_only_receives():
    terms = [term({"family": "half_normal", "scale": 1}), TREATED, term(normal(0, 0.5), times="treated")]
    result = answer("rescale", terms=terms, to=CENTERED, fitted=FIT)
    marker, treated, product = (each["prior"] for each in result["terms"])
    assert (marker["scale"], treated, product["sd"]) == (3, None, 1.5)
    assert result["fitted"]["mean"] == pytest.approx([3, 2 + 2 * 3, 9])


@pytest.mark.parametrize(
    ("terms", "path", "words"),
    [
        ([term(normal()), TREATED | {"prior": normal()}, term(times="treated")], "terms[2].prior", "mixes"),
        ([term(), TREATED | {"prior": normal()}, term(normal(), times="treated")], "terms[0].prior", "joint_prior"),
    ],
)
def test_a_prior_that_rescaling_a_fit_needs_is_asked_for_with_the_reason(terms, path, words):
    error = refusal("rescale", terms=terms, to=CENTERED, fitted=FIT)
    assert (error["path"], words in error["message"]) == (path, True)


@pytest.mark.parametrize("move", [{"by": 2}, {"by": 1, "unit": "sd"}])
def test_the_time_of_a_prior_on_a_hazard_ratio_keeps_the_unit_that_another_term_gave_it(move):
    early = {"family": "lognormal", "meanlog": 0.3, "sdlog": 0.1, "hazard_ratio_for": move | {"time": 6}}
    terms = [term(early, reference_sd=2), term(normal(1), time_unit="month", over_time=steps(12))]
    after = answer("rescale", terms=terms, to=[term(), term(time_unit="year")])["terms"]
    assert log_medians(terms=after, contrasts=[{"by": 2, "time": 0.5}, {"by": 2, "time": 1}]) == pytest.approx(
        [0.3, 2.3]
    )


SPLINE = {"kind": "natural_spline", "knots": [2], "boundary": [1, 5]}
CUBIC = {"kind": "restricted_cubic"}
AREA = {"modeled_as": "log", "feature": "area", "time_unit": "year"}


@pytest.mark.parametrize(
    ("old", "change", "words"),
    [
        (term(normal(), "square", **AREA), {"unit": "g/L"}, "grows with time"),
        (term(normal(), time_unit="year", over_time=SPLINE), {"over_time": CUBIC}, "the constant part"),
        (term(normal(), basis=SPLINE), {"basis": CUBIC}, "the other factor"),
        (term(normal(), basis=SPLINE), {"basis": SPLINE | {"knots": [3]}}, "spans other curves"),
    ],
)
def test_another_model_is_refused_with_its_own_reason(old, change, words):
    terms = [old | {"name": "first"}, term(normal(), marker="other", times=None if "over_time" in old else "first")]
    to = [each | {"prior": None} for each in (terms[0] | change, terms[1])]
    error = refusal("rescale", terms=terms, to=to)
    assert (error["code"], words in error["message"]) == ("not_equivalent", True)


def on_ratio(**row):
    return {"family": "lognormal", "meanlog": 0.3, "sdlog": 0.1, "hazard_ratio_for": row}


@pytest.mark.parametrize(
    ("fields", "move"),
    [
        ({"feature": "slope"}, {"by": 1}),
        ({"feature": "area"}, {"by": 1}),
        ({"feature": "slope", "modeled_as": "log"}, {"ratio": 1.2}),
        ({"feature": "growth_rate"}, {"by": 1}),
    ],
)
def test_a_prior_on_a_timed_hazard_ratio_carries_to_another_time_unit(fields, move):
    old = term(on_ratio(time=2, **move), time_unit="year", over_time={"kind": "linear"}, **fields)
    after = answer("rescale", terms=[old], to=[term(time_unit="month", **fields)])["terms"]
    per_month = {"by": 12 if fields["feature"] == "area" else 1 / 12} if "by" in move else {"ratio": 1.2 ** (1 / 12)}
    assert log_medians(terms=after, contrasts=[per_month | {"time": 24}]) == pytest.approx([0.3])


@pytest.mark.parametrize(
    ("link", "row"),
    [
        ({"transform": [{"kind": "log"}]}, {"from": 1, "to": 4}),
        ({"modeled_as": "log"}, {"from": 0, "to": math.log(4), "unit": "modeled"}),
    ],
)
def test_levels_of_a_covariate_without_a_unit_carry_to_a_log_scale(link, row):
    old, new = TREATED | link | {"prior": on_ratio(**row)}, TREATED | {"modeled_as": "log2"}
    after = answer("rescale", terms=[old], to=[new])["terms"]
    assert log_medians(terms=after, contrasts=[{"ratio": 2}]) == pytest.approx([0.15])
    compared = answer("compare", terms=[old], contrasts=[row], alternatives=[{"terms": [new | {"prior": fixed(1)}]}])
    assert [each["log_median"] for each in compared["hazard_ratios"]] == pytest.approx([0.3, 2])


def test_a_level_outside_an_alternatives_log_scale_is_refused():
    logged = TREATED | {"modeled_as": "log", "prior": normal()}
    request = {"terms": [TREATED | {"prior": normal()}], "alternatives": [{"terms": [logged]}]}
    assert refusal("compare", contrasts=[{"from": 0, "to": 1}], **request)["code"] == "outside_domain"


@pytest.mark.parametrize("kind", ["b_spline", "natural_spline"])
@pytest.mark.parametrize("gap", [2e-6, 1e-5, 1e-4, 1e-3, 1e-2])
def test_crowded_knots_keep_their_coefficients_in_another_unit_or_are_refused(kind, gap):
    """These bases' columns have no unit, so the coefficients must not change."""
    knots = [1 + gap * each for each in (1, 4, 20)]
    estimate = [1, -2, 3, -1, 2, 1][: 6 if kind == "b_spline" else 4]
    body = {
        "terms": [term(basis={"kind": kind, "knots": knots, "boundary": [1, 2]})],
        "to": [term(None, standardize(13, 7), unit="mg/L")],
        "fitted": {"estimate": estimate, "covariance": np.eye(len(estimate)).tolist()},
    }
    reply = reply_to("rescale", body)
    if reply.status == 200 or gap >= 1e-4:
        assert json.loads(reply.body)["fitted"]["estimate"] == pytest.approx(estimate, abs=1e-6)
    else:
        assert refusal("rescale", **body)["code"] == "accuracy_not_reached"
