import math

import mpmath as mp
import pytest
from scipy import stats

from tests.support import answer, codes, fixed, normal, refusal, standardize, term

Z = stats.norm.isf(0.025)


def curve(*terms, **settings):
    return answer("curves", terms=terms, **settings)


def test_a_square_links_local_slope_is_twice_the_level_and_changes_sign():
    result = curve(term(normal(0.05, 0.01), "square"), reference=1, at=[-2, 0, 3])
    negative, zero, positive = result["curve"]
    assert (negative["local_lower"], negative["local_median"]) == pytest.approx((-4 * (0.05 + Z * 0.01), -0.2))
    assert (zero["local_upper"], positive["local_median"], positive["log_median"]) == pytest.approx(
        (0, 0.3, 0.4), abs=1e-15
    )
    # From 1, the tangent predicts 2 × 0.05 × 2.
    assert (positive["first_order_log_median"], positive["first_order_error"]) == pytest.approx((0.2, -0.2))
    assert (result["turning_points"], "direction_changes" in codes(result)) == ([{"at": 0, "cause": None}], True)


def test_a_log_links_local_slope_is_the_coefficient_over_the_level():
    result = curve(term(normal(1.2, 0.3), "log"), reference=1, at=[4], levels=[0.5, 0.95])
    assert [row["local_upper"] for row in result["curve"]] == pytest.approx(
        [(1.2 + 0.3 * z) / 4 for z in (stats.norm.isf(0.25), Z)]
    )
    assert (result["curve"][0]["median"], result["findings"]) == (pytest.approx(4**1.2), [])


@pytest.mark.parametrize(
    ("fields", "function"),
    [
        ({"transform": [standardize(1, 3), {"kind": "expit"}]}, lambda m: 1 / (1 + mp.exp((1 - m) / 3))),
        ({"transform": [{"kind": "power", "exponent": -1.5}]}, lambda m: m**-1.5),
        ({"transform": [{"kind": "exp"}], "modeled_as": "sqrt"}, lambda m: mp.exp(mp.sqrt(m))),
        ({"transform": [{"kind": "abs"}], "modeled_as": "logit"}, lambda m: abs(mp.log(m / (1 - m)))),
        (
            {"transform": [{"kind": "hinge", "knot": -0.3}, {"kind": "square"}], "modeled_as": "log10"},
            lambda m: max(mp.log10(m) + 0.3, 0) ** 2,
        ),
    ],
)
def test_local_slopes_match_the_derivative(fields, function):
    rows = curve(term(fixed(1), **fields), reference=0.4, at=[0.2, 0.9])["curve"]
    assert [row["local_median"] for row in rows] == pytest.approx(
        [float(mp.diff(function, at)) for at in (0.2, 0.9)], rel=1e-12
    )


def test_a_quadratic_turns_at_its_vertex():
    result = curve(
        term(normal(-0.6, 0.1)),
        term(normal(0.07, 0.01), "square", range={"lower": 0, "upper": 10}),
        reference=2,
        points=11,
    )
    assert [row["at"] for row in result["curve"]] == list(range(11))
    assert result["turning_points"] == [{"at": pytest.approx(0.6 / 0.14, rel=1e-11), "cause": None}]
    assert [finding["code"] for finding in result["findings"]] == ["direction_changes"]


def test_a_grid_leaves_out_what_the_link_cannot_take_and_says_where():
    result = curve(term(normal(), "log", range={"lower": -1, "upper": 4}), reference=1, points=50)
    assert (len(result["curve"]), result["undefined"]) == (50, [{"lower": -1, "upper": 0}])
    assert result["curve"][0]["at"] > 0
    assert "outside_domain" in codes(result)
    error = refusal("curves", terms=[term(normal(), "log")], reference=1, at=[2, -1])
    assert (error["code"], error["path"]) == ("outside_domain", "at[1]")


def test_an_infinite_slope_is_null_with_a_finding():
    result = curve(term(normal(), "sqrt"), reference=1, at=[0])
    assert (result["curve"][0]["local_median"], result["curve"][0]["log_sd"]) == (None, 1)
    assert "undefined_figure" in codes(result)


def test_levels_and_slopes_are_in_the_unit_asked_for():
    result = curve(term(fixed(0.01), range={"lower": 100, "upper": 300}), unit="g/L", reference=1, points=3)
    assert [(row["at"], row["log_median"], row["local_median"]) for row in result["curve"]] == [
        pytest.approx((at, at - 1, 1)) for at in (1, 2, 3)
    ]


def test_an_interaction_needs_the_other_level():
    terms = [term(fixed(0.1), "log", times="age"), {"marker": "age", "feature": "covariate", "prior": normal()}]
    assert refusal("curves", terms=terms, marker="m", reference=1, at=[2])["path"] == "holding"
    (row,) = curve(*terms, marker="m", reference=1, at=[2], holding=[{"marker": "age", "at": 50}])["curve"]
    assert (row["log_median"], row["local_median"]) == pytest.approx((5 * math.log(2), 2.5))


def test_the_slope_of_a_log_marker_is_swept_on_its_own_scale_only():
    slope = term(fixed(2), modeled_as="log", feature="slope", time_unit="year")
    assert refusal("curves", terms=[slope], reference=0, at=[5])["code"] == "ambiguous_unit"
    assert curve(slope, reference=0, at=[0.5], unit="modeled")["curve"][0]["log_median"] == 1


def test_a_log_markers_range_may_start_at_zero():
    terms = [
        term(normal(-1, 0.01), modeled_as="log10", range={"lower": 0, "upper": 1e6}),
        term(normal(0.25, 0.01), "square", modeled_as="log10"),
    ]
    result = curve(*terms, reference=50)
    assert (result["curve"][0]["at"], result["turning_points"]) == (25, [{"at": pytest.approx(100), "cause": None}])
    assert "outside_domain" not in codes(result)


def turning_points(terms, lower, upper):
    result = answer("curves", terms=terms, reference=lower, range={"lower": lower, "upper": upper})
    return [row["at"] for row in result["turning_points"]]


@pytest.mark.parametrize("gap", [0.03, 1e-5])
def test_turning_points_beside_a_hinge(gap):
    terms = [
        term(fixed(1), standardize(5.02, 1), "square"),
        term(fixed(-3 * gap), {"kind": "hinge", "knot": 5.02 + gap}),
    ]
    assert turning_points(terms, 0, 12) == pytest.approx([5.02, 5.02 + gap, 5.02 + 1.5 * gap], abs=1e-10)


@pytest.mark.parametrize("gap", [0.01, 1e-4])
def test_two_close_turning_points_of_a_smooth_link(gap):
    """The slope is 3 (m − 7.31)(m − 7.31 − gap)."""
    a, b = 7.31, 7.31 + gap
    terms = [
        term(fixed(3 * a * b)),
        term(fixed(-1.5 * (a + b)), "square"),
        term(fixed(1), {"kind": "power", "exponent": 3}),
    ]
    assert turning_points(terms, 0, 20) == pytest.approx([a, b], abs=1e-8)


def test_every_turning_point_is_listed():
    hinges = [term(fixed(2 * (-1) ** knot), {"kind": "hinge", "knot": knot}) for knot in range(1, 31)]
    assert turning_points([term(fixed(1)), *hinges], 0, 31) == pytest.approx(list(range(1, 31)))


def test_a_root_whose_domain_has_a_gap_inside_the_range():
    terms = [term(fixed(1), standardize(5, 1.1), "square", standardize(1, 1), "sqrt")]
    result = answer("curves", terms=terms, reference=10, range={"lower": 0, "upper": 10})
    assert result["undefined"] == [pytest.approx({"lower": 3.9, "upper": 6.1})]


def test_a_range_beside_at_is_searched_for_turns():
    result = answer("curves", terms=[term(normal(), "square")], reference=1, at=[2], range={"lower": -3, "upper": 3})
    assert [row["at"] for row in result["turning_points"]] == [0]


@pytest.mark.parametrize(
    ("fields", "path"),
    [
        ({"at": [1e100]}, "at[0]"),
        ({"at": [2], "holding": [{"at": 3}]}, "holding[0]"),
        ({"range": {"lower": 1}}, "range"),
    ],
)
def test_a_refused_curve_names_the_field_at_fault(fields, path):
    assert refusal("curves", terms=[term(normal(), "square")], reference=1, **fields)["path"] == path


def test_a_fault_at_a_chosen_level_is_one_of_the_range():
    request = {"terms": [term(normal(), "exp")], "reference": 1}
    assert refusal("curves", range={"lower": 0, "upper": 1000}, **request)["path"] == "range"
    assert refusal("curves", at=[2, 1000], **request)["path"] == "at[1]"


def test_a_rising_link_is_known_not_to_turn_even_where_it_overflows():
    stated = term(normal(0, 0.1), "exp", range={"lower": 0})
    assert not answer("hazard-ratios", terms=[stated], contrasts=[{"from": 1, "to": 2}])["findings"]


@pytest.mark.parametrize("fold", ["abs", "square"])
def test_a_link_turns_where_it_touches_the_edge_of_its_domain(fold):
    assert turning_points([term(normal(1), standardize(1.3, 0.7), fold, "sqrt")], -2, 3) == [pytest.approx(1.3)]
