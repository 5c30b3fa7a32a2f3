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
