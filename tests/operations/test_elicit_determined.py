"""elicit returns the prior that the statements determine, or refuses."""

import json
import math

import numpy as np
import pytest
from scipy import optimize, stats

from jmprior.core.work import Budget
from jmprior.schemas.limits import WORK
from tests.support import answer, codes, normal, refusal, reply_to, standardize, term

Z = stats.norm.isf(0.025)
NORMAL, T3 = {"family": "normal"}, {"family": "student_t", "df": 3}
BY_ONE = [{"by": 1}]


def interval(center, sd, **more):
    return {"lower": math.exp(center - Z * sd), "upper": math.exp(center + Z * sd), "level": 0.95, **more}


def quantiles(pairs):
    return [{"hazard_ratio": math.exp(x), "p_below": p} for x, p in pairs]


def infeasible(**body):
    error = refusal("elicit", **body)
    assert error["code"] == "infeasible_beliefs"
    return error["message"]


def prior_of(prior, contrasts=BY_ONE, **statements):
    return answer("elicit", terms=[term(prior)], contrasts=contrasts, **statements)["terms"][0]["prior"]


def markers(count, prior=None):
    return [term(prior, marker=f"m{index}") for index in range(count)]


def rows_of(matrix):
    return [
        {"label": f"c{row}", "marker": f"m{column}", "by": float(matrix[row, column])}
        for row, column in np.argwhere(matrix).tolist()
    ]


@pytest.mark.parametrize("prior", [None, T3, {**T3, "location": 0}, {"family": "half_normal"}])
@pytest.mark.parametrize("order", [1, -1])
def test_one_contrast_cannot_fix_two_coefficients(prior, order):
    beliefs = [interval(0.7, 0.3), {"lower": 1.6, "upper": 2.5, "level": 0.5}, {"hazard_ratio": 2, "p_below": 0.5}]
    terms = [term(prior), term(prior, "square")][::order]
    assert "independent contrasts" in infeasible(terms=terms, contrasts=[{"from": 4, "to": 5}], beliefs=beliefs)


def test_a_sum_and_a_difference_cannot_share_out_independent_spreads():
    beliefs = [interval(0, 0.5, label="c0"), interval(0, 0.5, label="c1")]
    body = {"contrasts": rows_of(np.array([[1, 1], [1, -1]])), "beliefs": beliefs}
    assert "do not determine" in infeasible(terms=markers(2, {**T3, "location": 0}), **body)


def test_two_priors_that_meet_the_beliefs_are_not_chosen_between():
    def missed(sd):
        return stats.truncnorm.cdf(0.6, -1 / sd, np.inf, 1, sd) - 0.1

    assert optimize.brentq(missed, 0.1, 1) < 1 < optimize.brentq(missed, 1, 20)
    body = {"terms": [term({**NORMAL, "mean": 1, "lower": 0})], "contrasts": BY_ONE}
    assert "equally well" in infeasible(**body, beliefs=quantiles([(0.6, 0.1)]))


@pytest.mark.parametrize("prior", [NORMAL, {"family": "gamma"}, {**NORMAL, "lower": 0}])
def test_a_fit_does_not_depend_on_a_contrasts_size_or_on_the_order_of_rows(prior):
    def fitted(size, order):
        contrasts = [{"label": "a", "by": 1}, {"label": "b", "by": size}]
        beliefs = [interval(0.5, 0.1, label="a"), interval(0.6 * size, 0.15 * abs(size), label="b")]
        found = prior_of(prior, contrasts[::order], beliefs=beliefs[::order])
        return [value for value in found.values() if isinstance(value, float)]

    assert fitted(50, -1) == pytest.approx(fitted(1, 1), rel=1e-5)
    assert fitted(-1e-3, 1) == pytest.approx(fitted(1, 1), rel=1e-5)
    if prior == NORMAL:
        assert fitted(50, 1) == pytest.approx([0.55, 0.125])


@pytest.mark.parametrize("seed", range(60))
def test_attainable_joint_beliefs_are_met_in_any_order_and_units(seed):
    dice = np.random.default_rng(seed)
    size = int(dice.integers(2, 6))
    matrix = np.vstack([np.eye(size), dice.normal(size=(dice.integers(1, size * size), size))])
    root, mean = dice.normal(size=(size, size)) * 0.3, dice.normal(size=size) * 0.2
    sds = np.linalg.norm(matrix @ root, axis=1)

    def solved(units, sizes, order):
        beliefs = [
            interval(c * s, sd * s, label=f"c{j}")
            for j, (c, sd, s) in enumerate(zip(matrix @ mean, sds, sizes, strict=True))
        ]
        contrasts = rows_of(matrix * units * sizes[:, None])
        joint = answer("elicit", terms=markers(size)[::order], contrasts=contrasts[::order], beliefs=beliefs[::order])[
            "joint_prior"
        ]
        return np.array(joint["mean"])[::order] * units, np.array(joint["covariance"])[::order, ::order] * np.outer(
            units, units
        )

    location, covariance = solved(np.ones(size), np.ones(len(matrix)), 1)
    assert location == pytest.approx(mean)
    assert np.sqrt(np.diag(matrix @ covariance @ matrix.T)) == pytest.approx(sds, rel=1e-8)
    # Of all that meet the beliefs it has the greatest determinant, so it is no nearer to singular than the truth.
    assert np.linalg.slogdet(covariance)[1] >= np.linalg.slogdet(root @ root.T)[1] - 1e-5
    again = solved(10 ** dice.uniform(-6, 6, size), 10 ** dice.uniform(-2, 1, len(matrix)), -1)
    assert again[1] == pytest.approx(covariance, rel=1e-6, abs=1e-8)


def test_spreads_that_only_a_correlation_of_one_or_none_can_meet():
    body = {"terms": markers(2), "contrasts": rows_of(np.array([[1, 0], [0, 1], [1, 1]]))}
    own = [interval(0, 0.3, label="c0"), interval(0, 0.4, label="c1")]
    joint = answer("elicit", **body, beliefs=[*own, interval(0, 0.7, label="c2")])["joint_prior"]
    assert joint["covariance"][0][1] == pytest.approx(0.12, rel=1e-6)
    assert "no joint prior" in infeasible(**body, beliefs=[*own, interval(0, 0.8, label="c2")])


def test_a_median_and_a_tail_on_different_contrasts_fix_a_coefficient():
    beliefs = [
        interval(0.2, 0.3, label="c0"),
        {"label": "c1", "hazard_ratio": math.exp(0.5 + Z * 0.1), "p_above": 0.025},
    ]
    beliefs.append({"label": "c2", "hazard_ratio": math.exp(0.7), "p_below": 0.5})
    result = answer("elicit", terms=markers(2), contrasts=rows_of(np.array([[1, 0], [0, 1], [1, 1]])), beliefs=beliefs)
    assert result["joint_prior"]["mean"] == pytest.approx([0.2, 0.5])
    assert np.diag(result["joint_prior"]["covariance"]) == pytest.approx([0.09, 0.01])


def test_a_joint_prior_beside_a_free_prior_of_another_family():
    terms = [*markers(2), term(T3, marker="m2")]
    beliefs = [interval(0.1, 0.2, label="c0"), interval(0, 0.3, label="c1"), interval(0.5, 0.9, label="c2")]
    contrasts = rows_of(np.array([[1, 0, 0], [0, 1, 0], [1, 0, 1]]))
    result = answer(
        "elicit", terms=terms, joint_prior={"family": "multivariate_normal"}, contrasts=contrasts, beliefs=beliefs
    )
    assert [row["achieved_p_below"] for row in result["fit"]] == pytest.approx([0.025, 0.975] * 3, rel=1e-5)


RATIO = {"hazard_ratio": 1.08, "lower": 1.06, "upper": 1.1, "level": 0.95}


@pytest.mark.parametrize(
    "second",
    [
        {"hazard_ratio": 2.2, "lower": 1.0, "upper": 4.84, "level": 0.95, "label": "b"},
        {**RATIO, "label": "a"},
        {"estimate": 0.01, "se": 0.002},
    ],
)
def test_two_studies_of_one_coefficient_are_not_averaged(second):
    contrasts = [{"label": "a", "by": 10}, {"label": "b", "by": 50}]
    error = refusal("elicit", terms=[term()], contrasts=contrasts, studies=[{**RATIO, "label": "a"}, second])
    assert (error["code"], error["path"]) == ("infeasible_beliefs", "studies[1]")


SAMPLE = np.random.default_rng(1).multivariate_normal([1, 2, 3], [[4, -3, 1], [-3, 9, 0], [1, 0, 1]], 200)
PAIRED = [{"term": f"m{index}", "draws": column.tolist()} for index, column in enumerate(SAMPLE.T)]


@pytest.mark.parametrize("prior", [None, NORMAL])
def test_paired_draws_keep_their_correlation(prior):
    joint = answer("elicit", terms=markers(3, prior), studies=PAIRED[::-1])["joint_prior"]
    assert joint["mean"] == pytest.approx(SAMPLE.mean(axis=0))
    assert np.array(joint["covariance"]) == pytest.approx(np.cov(SAMPLE.T))


@pytest.mark.parametrize("prior", [T3, {**NORMAL, "lower": -20}, {**NORMAL, "sd": 1}])
def test_priors_that_would_lose_that_correlation_are_refused(prior):
    assert "paired" in infeasible(terms=markers(3, prior), studies=PAIRED)


@pytest.mark.parametrize(
    "prior",
    [
        {**NORMAL, "lower": 0},
        {"family": "gamma"},
        {"family": "uniform", "lower": 0},
        {"family": "lognormal", "lower": 1, "hazard_ratio_for": {"by": 2}},
    ],
)
@pytest.mark.parametrize(
    "vague",
    [
        None,
        normal(0, 3),
        {"family": "uniform", "lower": -2, "upper": 2},
        {"family": "gamma", "shape": 2, "rate": 1, "hazard_ratio_for": {"by": -1}},
    ],
)
def test_a_robust_prior_keeps_its_bound(prior, vague):
    study = {"hazard_ratio": 1.5, "lower": 1.2, "upper": 1.875, "level": 0.95, "robust_weight": 0.2, "vague": vague}
    terms = [term(prior_of(prior, studies=[study]))]
    assert answer("hazard-ratios", terms=terms, contrasts=BY_ONE)["hazard_ratios"][0]["p_above_one"] == 1


@pytest.mark.parametrize(
    ("numbers", "words"),
    [
        ((1.5, 0.1, 2), "symmetric"),
        ((1.1, 1, 9), "symmetric"),
        ((1.02, 1.01, 1.02), "round"),
        ((1.0, 1.0, 1.1), "round"),
        ((0.02, 0.01, 0.03), "round"),
    ],
)
def test_a_published_interval_that_gives_no_sure_se_is_refused(numbers, words):
    study = dict(zip(("hazard_ratio", "lower", "upper"), numbers, strict=True), level=0.95)
    assert words in infeasible(terms=[term()], contrasts=BY_ONE, studies=[study])


def test_a_printed_row_is_taken_whole():
    row = {"estimate": 0.52, "se": 0.11, "lower": 0.31, "upper": 0.75}
    for study in (row, {**row, "level": 0.95}):
        assert [prior_of(None, studies=[study])[key] for key in ("mean", "sd")] == pytest.approx([0.52, 0.11])
    ratio = {"hazard_ratio": 1.02, "se": 0.0031, "lower": 1.01, "upper": 1.02, "level": 0.95}
    assert prior_of(None, studies=[ratio])["sd"] == pytest.approx(0.0031)
    assert refusal("elicit", terms=[term()], studies=[{**row, "se": 0.011}])["path"] == "studies[0].se"


@pytest.mark.parametrize(("lower", "upper"), [(0.2, 0.4), (0.16, 0.44)])
def test_an_se_that_no_rounding_of_the_interval_allows_is_refused(lower, upper):
    study = {"estimate": 0.3, "se": 0.1, "lower": lower, "upper": upper, "level": 0.95}
    error = refusal("elicit", terms=[term()], studies=[study])
    assert (error["path"], "more digits" in error["message"]) == ("studies[0].se", True)


EVENLY = (np.arange(4000) + 0.5) / 4000


@pytest.mark.parametrize("discount", [1, 0.25, 0.1])
@pytest.mark.parametrize(
    ("mean", "sd", "bounds"),
    [(0.2, 0.4, {"lower": 0}), (1, 0.25, {"lower": 0}), (-1, 0.5, {"upper": 0}), (0.4, 0.2, {"lower": 0, "upper": 1})],
)
def test_discounted_draws_within_bounds_give_the_power_prior(discount, mean, sd, bounds):
    ends = (np.array([bounds.get("lower", -np.inf), bounds.get("upper", np.inf)]) - mean) / sd
    draws = stats.truncnorm.ppf(EVENLY, *ends, mean, sd).tolist()
    found = prior_of({**NORMAL, **bounds}, None, studies=[{"draws": draws, "discount": discount}])
    assert (found["mean"], found["sd"]) == pytest.approx((mean, sd / math.sqrt(discount)), rel=1e-3)


@pytest.mark.parametrize(("direction", "sign"), [("positive", 1), ("negative", -1)])
@pytest.mark.parametrize(("discount", "decimals"), [(0.1, 9), (1, 2), (0.1, 2)])
def test_half_normal_draws_may_be_discounted_and_rounded(direction, sign, discount, decimals):
    draws = (sign * stats.halfnorm.ppf(EVENLY, scale=0.1)).round(decimals).tolist()
    prior = {"family": "half_normal", "direction": direction}
    found = prior_of(prior, None, studies=[{"draws": draws, "discount": discount}])
    assert found["scale"] == pytest.approx(0.1 / math.sqrt(discount), rel=2e-3)


@pytest.mark.parametrize(
    "prior", [{"family": "gamma"}, {"family": "lognormal"}, {**T3, "lower": 0}, {**NORMAL, "lower": 0}]
)
def test_bounded_draws_of_another_shape_are_not_discounted(prior):
    study = {"draws": stats.lognorm.ppf(EVENLY, 0.6).tolist(), "discount": 0.25}
    assert refusal("elicit", terms=[term(prior)], studies=[study])["path"] == "studies[0].discount"


@pytest.mark.parametrize("discount", [1, 0.25, 0.01])
def test_an_estimate_near_a_bound_is_discounted_and_then_cut(discount):
    sd, study = 0.15 / math.sqrt(discount), {"estimate": 0.2, "se": 0.15, "discount": discount}
    ratio = {"hazard_ratio": math.exp(-0.4), **interval(-0.4, 0.3), "discount": discount}
    for stated in (study, ratio):
        found = prior_of({**NORMAL, "lower": 0}, [{"by": -2}], studies=[stated])
        assert (found["mean"], found["sd"]) == pytest.approx((0.2, sd), rel=1e-5)
    asked = answer("elicit", terms=[term({"family": "gamma"})], studies=[study])["fit"]
    assert sorted(math.log(row["hazard_ratio"]) for row in asked) == pytest.approx(
        stats.truncnorm.ppf([0.025, 0.5, 0.975], -0.2 / sd, np.inf, 0.2, sd)
    )


def test_a_refusal_names_the_table_that_holds_the_statements():
    error = refusal("elicit", terms=markers(2), studies=[{"term": "m0", "estimate": 0.2, "se": 0.1}])
    assert (error["path"], "moves m1" in error["message"]) == ("studies", True)
    outside = {"terms": [term({"family": "half_normal"})], "studies": [{"estimate": -0.2, "se": 0.15}]}
    assert refusal("elicit", **outside)["path"] == "studies[0]"


def test_paired_draws_cannot_be_made_robust():
    studies = [{**study, "robust_weight": 0.2} for study in PAIRED]
    assert "joint prior cannot be made robust" in refusal("elicit", terms=markers(3), studies=studies)["message"]


def test_two_t_priors_with_too_few_statements_are_not_determined():
    beliefs = [interval(0.5, 0.2, label="c0"), {"label": "c0", "hazard_ratio": 1.7, "p_below": 0.5}]
    beliefs.append({"label": "c1", "hazard_ratio": 2, "p_below": 0.9})
    message = infeasible(terms=markers(2, T3), contrasts=rows_of(np.array([[4, 1], [1, 4]])), beliefs=beliefs)
    assert "do not determine the location and scale of m0" in message


@pytest.mark.parametrize(("count", "prior"), [(5, {"family": "gamma"}), (6, T3)])
def test_a_search_that_cannot_fit_the_budget_is_refused_before_it_starts(count, prior):
    beliefs = [{"label": f"c{j}", "lower": 1.5, "upper": 3 + 0.1 * j, "level": 0.95} for j in range(count)]
    body = {"terms": markers(count, prior), "contrasts": rows_of(1 + 3 * np.eye(count)), "beliefs": beliefs}
    budget = Budget(1e12)
    with budget:
        assert json.loads(reply_to("elicit", body).body)["code"] == "limit_exceeded"
    assert 0 < budget.units - budget.left < WORK / 100


GLUCOSE = [term(marker="glucose"), term(None, "square", marker="glucose")]
TWICE = [{"label": "c0", "from": 90, "to": 180}, {"label": "c1", "from": 5, "to": 10, "unit": "mmol/L"}]
YEARS = {"over_time": {"kind": "linear"}, "time_unit": "year"}


@pytest.mark.parametrize("order", [1, -1])
@pytest.mark.parametrize(
    ("terms", "contrasts"),
    [
        (GLUCOSE, TWICE),
        ([{**each, "unit": "mmol/L"} for each in GLUCOSE], [{**TWICE[0], "unit": "mg/dL"}, TWICE[1]]),
        ([GLUCOSE[0], term(None, standardize(135, 20), "square", marker="glucose")], TWICE),
        ([{**each, "prior": T3} for each in GLUCOSE], TWICE),
        (GLUCOSE, [TWICE[0], {**TWICE[1], "from": 10, "to": 5}]),
        (GLUCOSE, [TWICE[0], {"label": "c1", "from": 100, "to": 171}]),
        (GLUCOSE, [{**TWICE[0], "from": 100, "to": 126}, {**TWICE[1], "from": 5.6, "to": 7}]),
        (GLUCOSE, [*TWICE, {"label": "c2", "from": 90, "to": 120}]),
        (markers(2), rows_of(np.array([[10, 1], [10.01, 1]]))),
        (
            [term(), term(**YEARS)],
            [{"label": "c0", "by": 1, "time": 1}, {"label": "c1", "by": 1, "time": 365, "time_unit": "day"}],
        ),
    ],
)
def test_nearly_proportional_contrasts_are_refused(terms, contrasts, order):
    beliefs = [interval(0, 0.2, label=label) for label in sorted({row["label"] for row in contrasts})]
    assert "nearly proportional" in infeasible(terms=terms[::order], contrasts=contrasts[::order], beliefs=beliefs)


@pytest.mark.parametrize(
    "moves", [[(90, 120), (90, 180)], [(90, 90.1), (180, 180.1)], [(1090, 1091), (1090, 1092)], [(90, 170), (90, 180)]]
)
def test_distinct_contrasts_of_any_size_give_a_quadratic(moves):
    contrasts = [{"label": f"c{j}", "from": a, "to": b} for j, (a, b) in enumerate(moves)]
    beliefs = [interval(0.1, 0.2, label="c0"), interval(0.3, 0.3, label="c1")]
    mean = answer("elicit", terms=GLUCOSE, contrasts=contrasts, beliefs=beliefs)["joint_prior"]["mean"]
    assert mean == pytest.approx(np.linalg.solve([[b - a, b * b - a * a] for a, b in moves], [0.1, 0.3]))


@pytest.mark.parametrize(
    ("prior", "pairs"),
    [
        ({**NORMAL, "lower": 0}, [(0.01, 0.1), (0.1, 0.5), (2, 0.9)]),
        ({**NORMAL, "lower": 0}, [(stats.expon.ppf(p), p) for p in (0.25, 0.75)]),
        ({**NORMAL, "lower": 0}, [(stats.expon.ppf(p), p) for p in (0.1, 0.5, 0.9)]),
        ({"family": "logistic", "lower": 0}, [(0.01, 0.1), (0.1, 0.5), (2, 0.9)]),
        ({**NORMAL, "lower": 0, "upper": 1}, [(0.02, 0.1), (0.5, 0.5), (0.98, 0.9)]),
        ({**T3, "lower": 0, "upper": 1}, [(0.1, 0.1), (0.5, 0.5), (0.9, 0.9)]),
    ],
)
def test_a_truncated_fit_does_not_run_off(prior, pairs):
    assert "No finite" in infeasible(terms=[term(prior)], contrasts=BY_ONE, beliefs=quantiles(pairs))


def test_a_t_whose_tails_should_be_lighter_than_a_normals_is_the_normal():
    beliefs = quantiles([(-1, 0.025), (-0.5, 0.25), (0.5, 0.75), (1, 0.975)])
    result = answer("elicit", terms=[term({"family": "student_t"})], contrasts=BY_ONE, beliefs=beliefs)
    z = stats.norm.ppf([0.75, 0.975])
    assert [result["terms"][0]["prior"][key] for key in ("df", "scale")] == [
        "Inf",
        pytest.approx(z @ [0.5, 1] / (z @ z)),
    ]
    assert "poor_fit" in codes(result)


@pytest.mark.parametrize(
    ("statements", "path", "words"),
    [
        ({"studies": [{"estimate": 0.2, "lower": 0.1, "upper": 0.3, "level": 1e-17}]}, "studies[0].level", "at least"),
        ({"beliefs": [{"lower": 1, "upper": 2, "level": 1e-17}]}, "beliefs[0].level", "at least"),
        ({"beliefs": [{"lower": 1, "upper": 2, "level": 1}]}, "beliefs[0].level", "bound"),
        ({"beliefs": [{"hazard_ratio": 1, "p_below": 0}]}, "beliefs[0].p_below", "bound"),
        ({"beliefs": [{"hazard_ratio": 1, "p_above": 1}]}, "beliefs[0].p_above", "bound"),
        ({"beliefs": [{"hazard_ratio": 1, "p_above": 1e-12}]}, "beliefs[0].p_above", "5e-10"),
        ({"beliefs": [{"lower": 1, "level": 0.9}]}, "beliefs[0].upper", "upper"),
        ({"stances": [{"stance": "skeptical", "hazard_ratio": 2, "tail": 0}]}, "stances[0].tail", "bound"),
    ],
)
def test_an_impossible_statement_is_refused_at_its_field(statements, path, words):
    error = refusal("elicit", terms=[term()], contrasts=BY_ONE, **statements)
    assert (error["path"], words in error["message"]) == (path, True)


def test_a_mistyped_label_among_many_is_answered_with_the_nearest():
    contrasts = [{"label": f"a rise of {size} units", "by": size} for size in range(1, 10_001)]
    error = refusal(
        "elicit", terms=[term()], contrasts=contrasts, beliefs=[interval(0, 1, label="a rise of 7341 unit")]
    )
    assert error["message"] == "No contrast is labeled 'a rise of 7341 unit'. Did you mean 'a rise of 7341 units'?"


def test_a_skewed_family_is_held_to_a_studys_center_too():
    study = {"estimate": 0.5, "se": 0.15, "discount": 0.25}
    result = answer("elicit", terms=[term({"family": "lognormal"})], studies=[study])
    median = stats.truncnorm(-0.5 / 0.3, math.inf, 0.5, 0.3).median()
    assert any(row["hazard_ratio"] == pytest.approx(math.exp(median)) for row in result["fit"])
    assert "poor_fit" in codes(result)
