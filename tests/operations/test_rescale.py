import math

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from tests.strategies import positive, priors
from tests.support import answer, codes, fixed, normal, refusal, standardize, term

BILIRUBIN_FACTOR = 1e4 / 584.67  # µmol/L per mg/dL
QUADRATIC = [term(None, standardize(5, 2)), term(None, standardize(5, 2), "square")]


def rescaled(terms, to, **more):
    return answer("rescale", terms=terms, to=to, **more)


def log_quantiles(specification, contrasts):
    rows = answer(
        "hazard-ratios", terms=specification["terms"], joint_prior=specification.get("joint_prior"), contrasts=contrasts
    )["hazard_ratios"]
    return np.array([[row["log_lower"], row["log_median"], row["log_upper"]] for row in rows])


def assert_same_hazard_ratios(before, to, contrasts):
    after = rescaled(to=to, **before)
    expected = log_quantiles(before, contrasts)
    assert log_quantiles(after, contrasts) == pytest.approx(expected, abs=2e-7 * np.abs(expected).max())
    return after


@pytest.mark.parametrize(("sd", "center", "scale", "new_sd"), [(0.015, 100, 12, 0.18), (0.04, 3, 5, 0.2)])
def test_standardizing_multiplies_the_coefficient_by_the_scale(sd, center, scale, new_sd):
    result = rescaled([term(normal(0.01, sd))], [term(None, standardize(center, scale))], contrasts=[{"by": scale}])
    assert (result["terms"][0]["prior"]["mean"], result["terms"][0]["prior"]["sd"]) == pytest.approx(
        (0.01 * scale, new_sd)
    )
    assert (result["changes"][0]["factor"], result["changes"][0]["offset"]) == pytest.approx((scale, center))
    assert (result["hazard_ratios"][0]["log_sd"], result["if_unchanged"][0]["log_sd"]) == pytest.approx((new_sd, sd))


@pytest.mark.parametrize(
    ("old", "new", "factor", "offset"),
    [
        ({}, {"unit": "10 mg/dL"}, 10, 0),
        ({"analyte": "bilirubin"}, {"unit": "µmol/L"}, 1 / BILIRUBIN_FACTOR, 0),
        ({"marker": "HbA1c", "unit": "%"}, {"marker": "HbA1c", "unit": "mmol/mol"}, 0.09148, 2.152),
        ({"transform": [{"kind": "log"}]}, {"unit": "g/L", "transform": [{"kind": "log"}]}, 1, math.log(100)),
        ({"transform": [{"kind": "log", "reference": 7}]}, {"modeled_as": "log2"}, math.log(2), -math.log(7)),
        ({"modeled_as": "log"}, {"transform": [{"kind": "log", "base": 0.5}]}, -math.log(2), 0),
        ({"transform": [{"kind": "square"}]}, {"unit": "g/L", "transform": [{"kind": "square"}]}, 1e4, 0),
        ({"modeled_as": "sqrt"}, {"unit": "g/L", "modeled_as": "sqrt"}, 10, 0),
        (
            {"modeled_as": "log", "modeled_shift": 1},
            {"unit": "g/L", "modeled_as": "log", "modeled_shift": 0.01},
            1,
            math.log(100),
        ),
        (
            {"transform": [{"kind": "hinge", "knot": 50}]},
            {"unit": "g/L", "transform": [{"kind": "hinge", "knot": 0.5}]},
            100,
            0,
        ),
        ({"transform": [{"kind": "exp"}]}, {"transform": [standardize(2, 1), {"kind": "exp"}]}, math.exp(2), 0),
        ({}, {"modeled_as": "log", "transform": [{"kind": "exp"}]}, 1, 0),
        ({"feature": "slope", "time_unit": "day"}, {"feature": "slope", "time_unit": "year"}, 1 / 365.25, 0),
        ({"feature": "acceleration", "time_unit": "year"}, {"feature": "acceleration", "time_unit": "month"}, 144, 0),
        (
            {"feature": "area", "time_unit": "year", "window": 1},
            {"feature": "area", "time_unit": "month", "window": 12},
            1 / 12,
            0,
        ),
        (
            {"feature": "change", "modeled_as": "log"},
            {"feature": "change", "modeled_as": "log10", "unit": "g/L"},
            math.log(10),
            0,
        ),
        (
            {"feature": "average", "modeled_as": "log"},
            {"feature": "average", "modeled_as": "log", "unit": "g/L"},
            1,
            math.log(100),
        ),
    ],
)
def test_the_factor_and_the_offset(old, new, factor, offset):
    change = rescaled([term(normal(), **old)], [term(**new)])["changes"][0]
    assert (change["factor"], change["offset"]) == pytest.approx((factor, offset), rel=1e-12, abs=1e-13)


@pytest.mark.parametrize(
    ("old", "new", "words"),
    [
        (term(normal(), "square"), term(None, standardize(5, 1), "square"), "linear term"),
        (term(normal(), "log"), term(None, standardize(-1, 1), "log"), "constant added"),
        (
            term(normal(), modeled_as="log", modeled_shift=1),
            term(modeled_as="log", modeled_shift=1, unit="g/L"),
            "constant added",
        ),
        (
            term(normal(), "log", marker="HbA1c", unit="%"),
            term(None, "log", marker="HbA1c", unit="mmol/mol"),
            "another zero",
        ),
        (term(normal(), feature="area", time_unit="year"), term(feature="average"), "running mean"),
        (term(normal(), lag=1, time_unit="year"), term(lag=1, time_unit="month"), "lag"),
        (term(normal(), "log", feature="average"), term(feature="average", modeled_as="log"), "another model"),
        (term(normal(), "exp"), term(None, "exp", unit="g/L"), "links differ"),
        (
            term(normal(), {"kind": "hinge", "knot": 1e6}),
            term(None, {"kind": "hinge", "knot": 1e6 + 1}),
            "links differ",
        ),
        (term(normal()), term(None, "square", "sqrt"), "links differ"),
        (term(normal()), term(marker="n"), "another marker"),
    ],
)
def test_another_model_is_refused_with_the_reason(old, new, words):
    error = refusal("rescale", terms=[old], to=[new])
    assert (error["code"], error["path"]) == ("not_equivalent", "to[0]")
    assert words in error["message"]


def test_recentering_a_quadratic_gives_the_exact_joint_prior():
    before = {"terms": [term(normal(0.2, 0.1)), term(normal(0.01, 0.02), "square")]}
    after = assert_same_hazard_ratios(before, QUADRATIC, [{"from": 1, "to": 4}, {"from": 9, "to": -2}])
    # a m + b m² = (2a + 20b) z + 4b z² + constant, where m = 5 + 2z.
    assert after["joint_prior"]["mean"] == pytest.approx([0.6, 0.04])
    assert np.array(after["joint_prior"]["covariance"]) == pytest.approx(np.array([[0.2, 0.032], [0.032, 0.0064]]))
    assert [(row["factor"], row["offset"]) for row in after["changes"]] == [(None, None)] * 2


def test_recentering_keeps_a_joint_t_and_fixed_values():
    joint = {"family": "multivariate_student_t", "df": 4, "location": [1, 0], "scale_matrix": [[1, 0.1], [0.1, 0.04]]}
    after = assert_same_hazard_ratios(
        {"terms": [term(), term(None, "square")], "joint_prior": joint}, QUADRATIC, [{"from": 1, "to": 4}]
    )
    assert after["joint_prior"]["df"] == 4
    known = rescaled([term(fixed(1)), term(fixed(0.5), "square")], QUADRATIC)
    assert ([each["prior"]["value"] for each in known["terms"]], known["joint_prior"]) == ([12, 2], None)


def test_mixing_priors_that_have_no_joint_form_is_refused():
    laplace = {"family": "laplace", "location": 0, "scale": 1}
    assert (
        refusal("rescale", terms=[term(laplace), term(normal(), "square")], to=QUADRATIC)["code"] == "not_expressible"
    )


def test_centering_a_factor_of_an_interaction_moves_into_the_other_main_effect():
    treated = {"marker": "treated", "feature": "covariate"}
    before = {
        "terms": [term(normal(0, 0.1)), {**treated, "prior": normal(-0.3, 0.2)}, term(normal(0, 0.05), times="treated")]
    }
    to = [term(None, standardize(4, 1)), treated, term(None, standardize(4, 1), times="treated")]
    rows = [{"label": "A", "marker": "m", "from": 2, "to": 7}, {"label": "A", "marker": "treated", "from": 0, "to": 1}]
    after = assert_same_hazard_ratios(before, to, rows)
    assert (after["terms"][0]["prior"]["sd"], after["changes"][1]["new_coefficient"]) == (
        0.1,
        "1 × treated + 4 × m_x_treated",
    )


def test_the_area_of_a_log_marker_leaves_the_baseline_a_function_of_time():
    area = {"feature": "area", "time_unit": "year", "modeled_as": "log"}
    result = rescaled([term(normal(), **area)], [term(unit="g/L", **area)])
    assert (result["changes"][0]["factor"], result["changes"][0]["offset"]) == (1, None)
    assert "baseline_changes" in codes(result)


def test_the_range_and_the_reference_sd_come_along():
    new = rescaled([term(normal(), reference_sd=12, range={"lower": 60})], [term(unit="g/L")])["terms"][0]
    assert (new["reference_sd"], new["range"]) == (pytest.approx(0.12), {"lower": pytest.approx(0.6), "upper": "Inf"})


LOG_SLOPE = {"modeled_as": "log", "feature": "slope", "time_unit": "year"}


@pytest.mark.parametrize(
    ("old", "row", "new", "contrast"),
    [
        ({}, {"by": 10}, {"unit": "g/L"}, {"by": 3, "unit": "mg/dL"}),
        ({"reference_sd": 12}, {"by": 1, "unit": "sd"}, {"unit": "g/L", "reference_sd": 1}, {"by": 3, "unit": "mg/dL"}),
        ({"modeled_as": "log"}, {"by": 1, "unit": "modeled"}, {"modeled_as": "log10"}, {"ratio": 2}),
        (
            {"modeled_as": "sqrt"},
            {"by": -2, "unit": "modeled"},
            {"modeled_as": "sqrt", "unit": "g/L"},
            {"from": 1, "to": 9, "unit": "g/L"},
        ),
        (
            LOG_SLOPE,
            {"by": 0.3, "unit": "modeled"},
            {**LOG_SLOPE, "modeled_as": "log2", "time_unit": "day"},
            {"ratio": 2, "time_unit": "year"},
        ),
        ({"lag": 1, "time_unit": "year"}, {"by": 2}, {"lag": 12, "time_unit": "month"}, {"by": 1}),
    ],
)
def test_a_prior_on_a_hazard_ratio_keeps_its_numbers_and_states_its_units(old, row, new, contrast):
    prior = {"family": "gamma", "shape": 8, "rate": 6, "hazard_ratio_for": row}
    after = assert_same_hazard_ratios({"terms": [term(prior, **old)]}, [term(**new)], [contrast])["terms"][0]["prior"]
    assert (after["shape"], after["rate"], "unit" in after["hazard_ratio_for"]) == (8, 6, True)


@st.composite
def descriptions(draw, link):
    """One of many equivalent ways to write a link."""
    steps = {
        "linear": [],
        "log": [{"kind": "log", "reference": draw(positive), "base": draw(st.sampled_from([2, 10, 0.5]))}],
        "power": [standardize(0, draw(positive)), {"kind": "power", "exponent": 1.5}],
    }[link]
    unit, time_unit = (
        draw(st.sampled_from(["mg/dL", "g/L", "µmol/L", "10 mg/dL"])),
        draw(st.sampled_from(["day", "year"])),
    )
    return {
        "analyte": "creatinine",
        "unit": unit,
        "time_unit": time_unit,
        "transform": [*steps, standardize(draw(positive), draw(positive))],
    }


@settings(max_examples=120)
@given(
    st.data(),
    priors,
    st.sampled_from(["linear", "log", "power"]),
    st.sampled_from(["value", "slope", "area", "average", "change", "acceleration"]),
)
def test_hazard_ratios_agree_before_and_after(data, prior, link, feature):
    old, new = data.draw(descriptions(link)), data.draw(descriptions(link))
    contrast = {"from": 1.5, "to": data.draw(st.floats(2, 9)), "unit": "mg/L", "time_unit": "month"}
    assert_same_hazard_ratios(
        {"terms": [term(prior, feature=feature, **old)]}, [term(feature=feature, **new)], [contrast]
    )


def test_a_value_with_its_lag_is_a_value_with_its_change():
    before = [term(normal(1, 0.3)), term(normal(0.5, 0.4), lag=1, time_unit="year")]
    joint = rescaled(before, [term(), term(feature="change", window=12, time_unit="month")])["joint_prior"]
    # a m(t) + b m(t − 1) = (a + b) m(t) − b (m(t) − m(t − 1))
    assert (joint["mean"], joint["covariance"][0]) == (pytest.approx([1.5, -0.5]), pytest.approx([0.25, -0.16]))


@pytest.mark.parametrize("feature", [{"feature": "change", "window": 1}, {"lag": 1}])
def test_a_range_stays_with_its_quantity(feature):
    facts, year = {"range": {"lower": 60, "upper": 250}, "reference_sd": 12}, {"time_unit": "year"}
    other = {"lag": 1} if "window" in feature else {"feature": "change", "window": 1}
    new = rescaled(
        [term(normal(), **facts), term(normal(), **other, **year, **facts)], [term(), term(**feature, **year)]
    )
    assert [(each["range"], each["reference_sd"]) for each in new["terms"]] == [tuple(facts.values()), (None, None)]


def test_a_hinge_beside_a_line_is_an_absolute_value_beside_a_line():
    before = {"terms": [term(normal(1, 0.3)), term(normal(0.5, 0.4), {"kind": "hinge", "knot": 5})]}
    assert_same_hazard_ratios(before, [term(), term(None, standardize(5, 1), "abs")], [{"from": 1, "to": 9}])


def test_a_fixed_spline_keeps_its_curve_in_another_basis():
    spline = term(fixed(0.3), basis={"kind": "natural_spline", "knots": [2, 3], "boundary": [1, 5]})
    contrasts = [{"from": 1, "to": to} for to in (2.5, 4, 7)]
    after = assert_same_hazard_ratios({"terms": [spline]}, [term(basis={"kind": "restricted_cubic"})], contrasts)
    assert not np.any(after["joint_prior"]["covariance"])
