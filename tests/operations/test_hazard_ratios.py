import math

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from tests.strategies import nonzero, priors
from tests.support import answer, codes, fixed, normal, refusal, standardize, term

Z = stats.norm.isf(0.025)
SLOPE = {"feature": "slope", "time_unit": "year"}
VALUE_AND_SLOPE = [{"label": "A", "feature": "value", "by": 1.2}, {"label": "A", "feature": "slope", "by": -0.4}]


def rows(terms, contrasts, **more):
    return answer("hazard-ratios", terms=terms, contrasts=contrasts, **more)["hazard_ratios"]


def row(terms, contrasts, **more):
    return rows(terms, contrasts, **more)[0]


def assert_lognormal(row, mean, sd):
    expected = {
        "lower": math.exp(mean - Z * sd),
        "median": math.exp(mean),
        "upper": math.exp(mean + Z * sd),
        "mean": math.exp(mean + sd * sd / 2),
        "p_above_one": stats.norm.cdf(mean / sd),
        "log_mean": mean,
        "log_sd": sd,
    }
    assert {key: row[key] for key in expected} == pytest.approx(expected, rel=1e-12, abs=1e-15)
    assert (row["method"], row["error_estimate"]) == ("closed_form", 0)


@pytest.mark.parametrize(
    ("sd", "fields", "contrast", "log_sd", "printed"),
    [
        (0.02, {}, {"by": 10}, 0.2, (0.676, 1.480)),
        (0.015, {"reference_sd": 12}, {"by": 1, "unit": "sd"}, 0.18, (0.703, 1.423)),
        (0.015, {}, {"by": 1}, 0.015, (0.971, 1.030)),
        (0.18, {"transform": [standardize(100, 12)]}, {"by": 12}, 0.18, (0.703, 1.423)),
        (0.1, {}, {"by": 2}, 0.2, (0.676, 1.480)),
    ],
)
def test_a_normal_prior_scales_with_the_contrast(sd, fields, contrast, log_sd, printed):
    result = row([term(normal(0, sd), **fields)], [contrast])
    assert_lognormal(result, 0, log_sd)
    assert (round(result["lower"], 3), round(result["upper"], 3)) == printed


def test_independent_value_and_slope_add_their_variances():
    result = row([term(normal(0, 0.25)), term(normal(0, 0.15), **SLOPE)], VALUE_AND_SLOPE)
    assert_lognormal(result, 0, math.sqrt(0.0936))
    assert (round(result["lower"], 3), round(result["upper"], 3)) == (0.549, 1.821)


@pytest.mark.parametrize(
    "spread",
    [
        {"covariance": [[0.0625, 0.015], [0.015, 0.0225]]},
        {"sd": [0.25, 0.15], "correlation": [[1, 0.4], [0.4, 1]]},
        {"sd": [0.25, 0.15], "correlation": 0.4},
    ],
)
def test_correlated_value_and_slope_add_twice_their_covariance(spread):
    joint = {"family": "multivariate_normal", "mean": [0.1, 0.2], **spread}
    result = row([term(), term(**SLOPE)], VALUE_AND_SLOPE, joint_prior=joint)
    assert_lognormal(result, 0.04, math.sqrt(0.0936 - 2 * 1.2 * 0.4 * 0.015))


def test_a_joint_t_stays_a_t_and_differs_from_independent_ts():
    joint = {
        "family": "multivariate_student_t",
        "df": 3,
        "location": [0, 0],
        "scale_matrix": [[0.0625, 0], [0, 0.0225]],
    }
    together = row([term(), term(**SLOPE)], VALUE_AND_SLOPE, joint_prior=joint)
    assert together["log_upper"] == pytest.approx(stats.t.isf(0.025, 3) * math.sqrt(0.0936), rel=1e-12)
    t = {"family": "student_t", "df": 3, "location": 0}
    apart = row([term({**t, "scale": 0.25}), term({**t, "scale": 0.15}, **SLOPE)], VALUE_AND_SLOPE)
    assert apart["method"] == "numerical"
    assert abs(apart["log_upper"] - together["log_upper"]) > 1e-3


def test_a_singular_prior_fixes_the_contrast_along_its_null_direction():
    joint = {"family": "multivariate_normal", "mean": [0.5, 0], "sd": [0.1, 0.3], "correlation": 1}
    result = row([term(), term(**SLOPE)], VALUE_AND_SLOPE, joint_prior=joint)
    assert (result["log_lower"], result["log_upper"], result["log_sd"]) == (0.6, 0.6, 0)


def test_a_square_link_depends_on_the_start_and_is_symmetric_about_zero():
    moves = [{"from": 1, "to": 2}, {"from": 4, "by": 1}, {"from": -2, "to": -1}, {"from": -3, "to": 3}]
    low, high, negative, mirrored = rows([term(normal(0.05, 0.01), "square")], moves)
    assert_lognormal(low, 0.15, 0.03)
    assert_lognormal(high, 0.45, 0.09)
    assert_lognormal(negative, -0.15, 0.03)
    assert (mirrored["lower"], mirrored["upper"], mirrored["mean"], mirrored["p_above_one"]) == (1, 1, 1, 0)


@pytest.mark.parametrize("reference", [1, 7])
@pytest.mark.parametrize("doubling", [{"from": 1, "to": 2}, {"from": 40, "by": 40}, {"ratio": 2}])
def test_a_log_link_gives_every_doubling_one_ratio(reference, doubling):
    result = row([term(normal(1.2, 0.3), {"kind": "log", "reference": reference})], [doubling])
    assert_lognormal(result, 1.2 * math.log(2), 0.3 * math.log(2))


def test_a_covariate_that_changes_too_enters_the_exponent():
    terms = [term(normal(0, 0.02)), {"marker": "treated", "feature": "covariate", "prior": fixed(-0.3)}]
    assert_lognormal(
        row(terms, [{"label": 1, "marker": "m", "by": 10}, {"label": 1, "marker": "treated", "by": 1}]), -0.3, 0.2
    )


def test_a_one_sided_prior_rules_out_a_direction_and_says_so():
    result = answer(
        "hazard-ratios", terms=[term({"family": "half_normal", "scale": 0.02})], contrasts=[{"by": 10}, {"by": -10}]
    )
    assert [each["p_above_one"] for each in result["hazard_ratios"]] == [1, 0]
    assert result["hazard_ratios"][1]["log_lower"] == pytest.approx(-0.2 * stats.norm.isf(0.0125), rel=1e-12)
    assert [finding["code"] for finding in result["findings"]] == ["sign_restricted"]


def test_a_prior_on_one_contrasts_ratio_is_a_power_of_it_for_another():
    stated = {"family": "gamma", "shape": 8, "rate": 6, "hazard_ratio_for": {"by": 10}}
    same, other = rows([term(stated)], [{"by": 10}, {"by": -25}])
    ratio = stats.gamma(8, scale=1 / 6)
    assert (same["lower"], same["mean"]) == pytest.approx((ratio.ppf(0.025), 8 / 6), rel=1e-10)
    assert (other["lower"], other["mean"]) == pytest.approx(
        (ratio.isf(0.025) ** -2.5, 6**2.5 * math.gamma(5.5) / math.gamma(8)), rel=1e-10
    )


def test_levels_vary_fastest_and_thresholds_keep_far_tails():
    result = answer(
        "hazard-ratios",
        terms=[term(normal(0, 0.02))],
        contrasts=[{"by": 10}, {"by": 5}],
        levels=[0.5, 0.9],
        thresholds=[20, 0.8],
    )
    assert [(each["label"], each["level"]) for each in result["hazard_ratios"]] == [
        (label, level) for label in ("m +10 mg/dL", "m +5 mg/dL") for level in (0.5, 0.9)
    ]
    assert result["hazard_ratios"][3]["log_upper"] == pytest.approx(0.1 * stats.norm.isf(0.05), rel=1e-12)
    assert result["probabilities"][0]["p_above"] == pytest.approx(stats.norm.sf(math.log(20) / 0.2), rel=1e-11, abs=0)
    assert result["probabilities"][3]["p_below"] == pytest.approx(stats.norm.cdf(math.log(0.8) / 0.1), rel=1e-12)


def test_a_mean_exists_only_on_the_side_of_a_light_tail():
    result = answer(
        "hazard-ratios",
        terms=[term({"family": "gamma", "shape": 2, "rate": 49})],
        contrasts=[{"by": by} for by in (7, 49, -100)],
    )
    assert [each["mean"] for each in result["hazard_ratios"]] == [
        pytest.approx((49 / 42) ** 2),
        None,
        pytest.approx((49 / 149) ** 2),
    ]
    assert "moment_undefined" in codes(result)


def test_a_ratio_beyond_a_double_is_null_while_its_log_stays():
    result = answer(
        "hazard-ratios",
        terms=[term({"family": "cauchy", "location": 0, "scale": 2.5})],
        contrasts=[{"by": 10}] * 3,
        levels=0.99,
    )
    first = result["hazard_ratios"][0]
    assert (first["lower"], first["upper"], first["log_sd"]) == (None, None, None)
    assert first["log_upper"] == pytest.approx(25 / math.tan(math.pi * 0.005), rel=1e-12)
    assert [finding["code"] for finding in result["findings"]].count("overflow") == 1


def test_fixed_terms_that_cancel_leave_exactly_one():
    terms = [term(fixed(0.1)), term(fixed(0.3), **SLOPE)]
    result = row(terms, [{"label": "A", "feature": "value", "by": 3}, {"label": "A", "feature": "slope", "by": -1}])
    assert (result["median"], result["p_above_one"]) == (1, 0)


def test_each_term_is_shown_as_it_was_understood():
    terms = [
        term(
            {"family": "normal", "mean": 0, "precision": 2500, "lower": 0},
            standardize(1, 2),
            "square",
            modeled_as="log",
            modeled_shift=1,
        ),
        term({"family": "exponential", "rate": 4, "direction": "negative"}, **SLOPE, lag=0.5),
    ]
    assert answer("hazard-ratios", terms=terms, contrasts=[{"feature": "slope", "by": 1}])["coefficients"] == [
        {
            "name": "m_square",
            "cause": None,
            "formula": "((log(m + 1) - 1) / 2)^2",
            "unit": "per (2 log(mg/dL))^2",
            "prior": "normal(mean = 0, sd = 0.02) truncated to [0, inf]",
        },
        {
            "name": "m_slope_lag0.5",
            "cause": None,
            "formula": "slope(m, lag 0.5 year)",
            "unit": "per (mg/dL per year)",
            "prior": "negative exponential(rate = 4)",
        },
    ]


def test_a_ratio_prior_cannot_share_its_row_with_another_term():
    stated = {"family": "lognormal", "meanlog": 0, "sdlog": 1, "hazard_ratio_for": {"from": 1, "to": 2}}
    error = refusal("hazard-ratios", terms=[term(stated), term(normal(), "square")], contrasts=[{"from": 1, "to": 2}])
    assert error["path"] == "terms[0].prior.hazard_ratio_for"


def moves(sizes, factor=1):
    return [{"label": "A", "marker": f"m{place}", "by": factor * size} for place, size in enumerate(sizes)]


def log_quantiles(row):
    return [row["log_lower"], row["log_median"], row["log_upper"]]


several = st.lists(st.tuples(priors, nonzero), min_size=1, max_size=3)


@settings(max_examples=60)
@given(several)
def test_reversing_a_contrast_gives_the_reciprocal_and_no_contrast_gives_one(stated):
    terms, sizes = (
        [term(prior, marker=f"m{place}") for place, (prior, _) in enumerate(stated)],
        [size for _, size in stated],
    )
    forward, backward, still = (row(terms, moves(sizes, factor)) for factor in (1, -1, 0))
    width = forward["log_upper"] - forward["log_lower"]
    assert log_quantiles(backward) == pytest.approx([-x for x in log_quantiles(forward)[::-1]], abs=1e-6 * width)
    assert forward["p_above_one"] + backward["p_above_one"] == pytest.approx(1, abs=1e-7)
    assert [still[key] for key in ("lower", "median", "upper", "mean")] == [1, 1, 1, 1]


@settings(max_examples=40)
@given(several, st.floats(-100, 100), st.floats(-9, 6))
def test_standardizing_a_term_and_its_contrast_changes_nothing(stated, center, log_scale):
    scale, sizes = 10**log_scale, [size for _, size in stated]
    raw = row([term(prior, marker=f"m{place}") for place, (prior, _) in enumerate(stated)], moves(sizes))
    terms = [term(prior, standardize(center, scale), marker=f"m{place}") for place, (prior, _) in enumerate(stated)]
    assert log_quantiles(row(terms, moves(sizes, scale))) == pytest.approx(
        log_quantiles(raw), abs=1e-7 * (raw["log_upper"] - raw["log_lower"])
    )


def test_a_table_that_is_written_in_batches_has_every_row_in_place():
    table = rows([term(normal(0, 0.01))], [{"by": by} for by in range(1, 302)], levels=[0.5, 0.9, 0.95])
    assert [(row["label"], row["level"]) for row in table] == [
        (f"m +{by} mg/dL", level) for by in range(1, 302) for level in (0.5, 0.9, 0.95)
    ]
    assert [row["log_upper"] for row in table[2::3]] == pytest.approx([0.01 * by * Z for by in range(1, 302)])
