"""elicit: several experts, chips in bins, and rounding."""

import math
from decimal import Decimal
from random import Random

import numpy as np
import pytest
from scipy import stats

from jmprior.analyses.rounding import rounded_weights
from jmprior.schemas import limits
from tests.support import answer, codes, normal, refusal, reply_to, term

Z = stats.norm.ppf(0.975)
ONE = {"terms": [term()], "contrasts": [{"by": 10}]}
TWO_TERMS = {
    "terms": [term(), term(marker="n")],
    "contrasts": [{"label": "m", "marker": "m", "by": 10}, {"label": "n", "marker": "n", "by": 1}],
}


def interval(expert, lower, upper, **more):
    return {"expert": expert, "lower": lower, "upper": upper, "level": 0.95, **more}


def normal_through(lower, upper):
    return stats.norm(math.log(lower * upper) / 2, math.log(upper / lower) / (2 * Z))


PAIR = [interval("A", 1, 1.5), interval("B", 1.4, 2)]


def test_the_pool_is_the_weighted_mixture():
    result = answer("elicit", **ONE, beliefs=PAIR, experts=[{"name": "B", "weight": 1}, {"name": "A", "weight": 3}])
    a, b = normal_through(1, 1.5), normal_through(1.4, 2)
    (row,) = answer("hazard-ratios", **ONE | {"terms": result["terms"]}, thresholds=[1.45])["probabilities"]
    assert row["p_above"] == pytest.approx(0.75 * a.sf(math.log(1.45)) + 0.25 * b.sf(math.log(1.45)))
    assert [(row["expert"], row["weight"]) for row in result["experts"]] == [("A", 0.75), ("B", 0.25)]
    assert [row["expert"] for row in result["fit"]] == ["A", "A", "B", "B"]
    assert [row["achieved_hazard_ratio"] for row in result["fit"]] == pytest.approx([1, 1.5, 1.4, 2])
    assert [(row["expert"], row["other"]) for row in result["disagreements"]] == [("B", "A"), ("A", "B")]
    assert [row["p_beyond"] for row in result["disagreements"]] == pytest.approx([b.cdf(a.mean()), a.sf(b.mean())])
    assert codes(result) == {"experts_disagree"}
    assert b.cdf(a.mean()) < 0.001
    assert all(words in result["findings"][0]["message"] for words in ("Of the two experts", "a chance of <0.1%."))


def test_experts_who_agree_get_no_finding_and_a_weight_of_zero_only_shows():
    beliefs = [interval("A", 1, 2), interval("B", 1.1, 2.2)]
    result = answer("elicit", **ONE, beliefs=beliefs, experts=[{"name": "A", "weight": 0}, {"name": "B", "weight": 2}])
    assert (result["disagreements"], result["findings"], len(result["experts"])) == ([], [], 2)
    assert result["terms"][0]["prior"]["mean"] == pytest.approx(normal_through(1.1, 2.2).mean() / 10)


@pytest.mark.parametrize(
    "prior",
    [{"family": "gamma"}, {"family": "student_t", "df": 3}, {"family": "gamma", "hazard_ratio_for": {"by": 10}}],
)
def test_each_expert_gets_the_terms_family(prior):
    beliefs = [interval("A", 1.1, 1.5), interval("B", 1.4, 2)]
    result = answer("elicit", **ONE | {"terms": [term(prior)]}, beliefs=beliefs)
    assert [part["family"] for part in result["terms"][0]["prior"]["components"]] == [prior["family"]] * 2
    assert [row[end] for row in result["experts"] for end in ("lower", "upper")] == pytest.approx([1.1, 1.5, 1.4, 2])


def test_the_most_experts_with_five_quantiles_each():
    beliefs = [
        {"expert": place, "hazard_ratio": math.exp(stats.norm.ppf(p, place / 100, 0.2)), "p_below": p}
        for place in range(limits.EXPERTS)
        for p in (0.05, 0.25, 0.5, 0.75, 0.95)
    ]
    parts = answer("elicit", **ONE, beliefs=beliefs)["terms"][0]["prior"]["components"]
    assert [part["mean"] for part in parts] == pytest.approx(np.arange(limits.EXPERTS) / 1000)
    assert refusal("elicit", **ONE, beliefs=[*beliefs, interval("more", 1, 2)])["code"] == "limit_exceeded"


def test_other_terms_are_shared_by_all_experts():
    beliefs = [each | {"label": "m"} for each in PAIR]
    result = answer("elicit", **TWO_TERMS, beliefs=beliefs, studies=[{"term": "n", "estimate": 1, "se": 0.5}])
    assert [row["expert"] for row in result["fit"]] == ["A", "A", "B", "B", None, None]
    assert result["terms"][1]["prior"]["sd"] == pytest.approx(0.5)
    halves = {"family": "mixture", "components": [normal(0, 1, weight=0.5), normal(1, 1, weight=0.5)]}
    result = answer("elicit", **TWO_TERMS | {"terms": [term(), term(halves, marker="n")]}, beliefs=beliefs)
    assert [part["mean"] for part in result["terms"][1]["prior"]["components"]] == [0, 1]


def test_one_expert_may_speak_of_several_terms():
    result = answer("elicit", **TWO_TERMS, beliefs=[interval("A", 1, 2, label=label) for label in "mn"])
    assert [row["upper"] for row in result["experts"]] == pytest.approx([2, 2])


def p_above(terms, contrasts, ratio):
    rows = answer("hazard-ratios", terms=terms, contrasts=contrasts, thresholds=[ratio])["probabilities"]
    return [row["p_above"] for row in rows]


PANELS = [*(each | {"label": "m"} for each in PAIR), interval("C", 0.5, 1, label="n"), interval("D", 1, 3, label="n")]


def test_each_coefficient_may_have_its_own_panel():
    weights = [{"name": name, "weight": weight} for name, weight in zip("ABCD", (3, 1, 1, 4), strict=True)]
    result = answer("elicit", **TWO_TERMS, beliefs=PANELS, experts=weights)
    a, b, c, d = (normal_through(row["lower"], row["upper"]).sf(math.log(1.45)) for row in PANELS)
    wanted = [0.75 * a + 0.25 * b, 0.2 * c + 0.8 * d]
    assert p_above(result["terms"], TWO_TERMS["contrasts"], 1.45) == pytest.approx(wanted)
    assert [row["expert"] + row["label"] for row in result["experts"]] == ["Am", "Bm", "Cn", "Dn"]
    assert [row["weight"] for row in result["experts"]] == pytest.approx([0.75, 0.25, 0.2, 0.8])
    assert {row["expert"] + row["other"] for row in result["disagreements"]} == {"AB", "BA", "CD", "DC"}


@pytest.mark.parametrize("speakers", ["A", "B", "AB", "C"])
def test_a_pool_stands_beside_one_view_of_a_spline(speakers):
    spline = term(marker="n", basis={"kind": "natural_spline", "knots": [4], "boundary": [3, 6]})
    ends = {"low": 3, "high": 5}
    contrasts = [TWO_TERMS["contrasts"][0], *({"label": k, "marker": "n", "from": 4, "to": v} for k, v in ends.items())]
    beliefs = PANELS[:2] + [interval(name, 1, 4, label=label) for name in speakers for label in ends]
    result = answer("elicit", terms=[term(), spline], contrasts=contrasts, beliefs=beliefs)
    stated = {"terms": result["terms"], "joint_prior": result["joint_prior"], "contrasts": contrasts}
    got = [row["p_above"] for row in answer("hazard-ratios", **stated, thresholds=[1.45])["probabilities"]]
    a, b, curve = (normal_through(*pair).sf(math.log(1.45)) for pair in ((1, 1.5), (1.4, 2), (1, 4)))
    assert got == pytest.approx([(a + b) / 2, curve, curve])


def test_a_report_checks_each_panel_against_its_own_pool():
    terms = answer("elicit", **TWO_TERMS, beliefs=PANELS)["terms"]
    page = reply_to("report", TWO_TERMS | {"terms": terms, "beliefs": PANELS}).body.decode()
    assert "The pool covers both views" in page
    assert "The prior misses" not in page


def test_a_report_checks_each_expert_against_their_own_part():
    terms = answer("elicit", **ONE, beliefs=PAIR)["terms"]
    for stated in (terms, ONE["terms"]):
        page = reply_to("report", ONE | {"terms": stated, "beliefs": PAIR}).body.decode()
        assert "The pool covers both views" in page
        assert "The prior misses" not in page


def bins(*rows, expert="B"):
    return [{"expert": expert, "lower": lower, "upper": upper, "count": count} for lower, upper, count in rows]


@pytest.mark.parametrize(
    ("fields", "code", "path"),
    [
        ({"beliefs": [PAIR[0], interval("B", 2, 1)]}, "infeasible_beliefs", "beliefs[1].lower"),
        ({"beliefs": [PAIR[0], interval("B", -1, 1)]}, "invalid_request", "beliefs[1].lower"),
        (
            {"beliefs": [PAIR[0], {"expert": "B", "hazard_ratio": 2, "p_below": 0.5}]},
            "infeasible_beliefs",
            "beliefs[1]",
        ),
        ({"beliefs": [*PAIR, interval("B", 3, 4)]}, "infeasible_beliefs", "beliefs[2]"),
        ({"beliefs": [*PAIR, interval("b", 1, 2)]}, "invalid_request", "beliefs[2].expert"),
        ({"beliefs": PAIR, "experts": [{"name": "A", "weight": 1}]}, "invalid_request", "experts"),
        ({"beliefs": PAIR[:1], "experts": [{"name": "B", "weight": 1}]}, "invalid_request", "experts[0].name"),
        ({"chips": bins((1, 2, 5), (1.5, 3, 5))}, "infeasible_beliefs", "chips[1]"),
        ({"chips": bins((1, 2, 5), (2, 3, 0))}, "infeasible_beliefs", "chips[0]"),
        ({"chips": bins((1, 2, 5), (2, 3, 5))}, "infeasible_beliefs", "chips[0]"),
        ({"chips": bins((1, 2, 5), (3, 4, 5))}, "infeasible_beliefs", "chips[0]"),
        ({"chips": bins((1, 2, -1))}, "invalid_request", "chips[0].count"),
        (
            TWO_TERMS | {"beliefs": [each | {"label": label} for label in "mn" for each in PAIR]},
            "not_expressible",
            "beliefs[3]",
        ),
        (
            TWO_TERMS
            | {
                "beliefs": [PAIR[0] | {"label": "m"}, interval("B", 1, 2, label="n")],
                "experts": [{"name": "A", "weight": 1}, {"name": "B", "weight": 0}],
            },
            "infeasible_beliefs",
            "beliefs[1]",
        ),
        (
            TWO_TERMS
            | {"beliefs": [PAIR[0] | {"label": "m"}, {"expert": "B", "label": "n", "hazard_ratio": 2, "p_below": 0.5}]},
            "infeasible_beliefs",
            "beliefs[1]",
        ),
    ],
)
def test_a_refusal_names_the_expert(fields, code, path):
    error = refusal("elicit", **ONE | fields)
    assert (error["code"], error["path"]) == (code, path)
    assert "'B'" in error["message"]


@pytest.mark.parametrize(
    ("fields", "path"),
    [
        ({"beliefs": PAIR, "studies": [{"estimate": 0.03, "se": 0.01}]}, "studies[0]"),
        ({"beliefs": [*PAIR, interval(None, 1, 2)]}, "beliefs[2]"),
        ({"beliefs": PAIR, "joint_prior": {"family": "multivariate_normal"}}, "joint_prior"),
        ({"digits": 3}, "digits"),
    ],
)
def test_what_cannot_stand_beside_experts(fields, path):
    assert refusal("elicit", **ONE | fields)["path"] == path


def test_a_stance_can_be_one_experts():
    stance = {"expert": "skeptic", "stance": "skeptical", "hazard_ratio": 2, "tail": 0.025}
    row = answer("elicit", **ONE, beliefs=PAIR, stances=[stance])["experts"][2]
    assert [row["weight"], row["lower"], row["upper"]] == pytest.approx([1 / 3, 0.5, 2])


def test_chips_in_proportion_to_a_normal_give_it_back():
    edges = [0.8, 1, 1.3, 2]
    counts = 20 * np.diff([0, *stats.norm.cdf(np.log(edges), 0.2, 0.3), 1])
    chips = bins(*zip([None, *edges], [*edges, "Inf"], counts, strict=True), expert=None)
    prior = answer("elicit", **ONE, chips=chips[::-1])["terms"][0]["prior"]
    assert [prior["mean"], prior["sd"]] == pytest.approx([0.02, 0.03])


def test_empty_bins_change_nothing_by_being_listed():
    filled = bins((0.5, 0.6, 1), (0.6, 0.7, 9), (2, 2.2, 9), (2.2, 2.5, 1))
    result = answer("elicit", **ONE, chips=filled)
    assert result == answer("elicit", **ONE, chips=filled + bins((0, 0.5, 0), (0.7, 1, 0), (1, 2, 0), (2.5, None, 0)))
    assert [row["p_below"] for row in result["fit"]] == pytest.approx([0.05, 0.5, 0.5, 0.95])
    assert "poor_fit" in codes(result)


def test_the_fit_is_that_of_the_rounded_prior():
    stated = term({"family": "student_t", "df": 3.14159})
    result = answer("elicit", **ONE | {"terms": [stated]}, beliefs=[interval(None, 1, 2)], digits=2)
    prior = result["terms"][0]["prior"]
    assert (prior["df"], prior["location"], prior["scale"]) == (3.14159, 0.035, 0.011)
    assert result["fit"][0]["achieved_p_below"] == pytest.approx(stats.t.cdf(0, 3.14159, 0.035, 0.011))


def test_a_robust_prior_is_rounded_whole():
    studies = [{"estimate": 0.12345, "se": 0.04567, "robust_weight": 0.9}]
    parts = answer("elicit", **ONE, studies=studies, digits=2)["terms"][0]["prior"]["components"]
    assert [(part["weight"], part["mean"], part["sd"]) for part in parts] == [(0.1, 0.12, 0.046), (0.9, 0, 0.46)]


@pytest.mark.parametrize("joint", [None, {"family": "multivariate_student_t", "df": 4}])
def test_a_rounded_matrix_is_valid_or_refused(joint):
    request = {
        "terms": [term(), term(None, "square")],
        "contrasts": [{"label": "low", "from": 40, "to": 39}, {"label": "high", "from": 40, "to": 41}],
        "joint_prior": joint,
    }
    beliefs, field = (
        [interval(None, 1, 4, label=label) for label in ("low", "high")],
        "scale_matrix" if joint else "covariance",
    )
    exact, outcomes = answer("elicit", **request, beliefs=beliefs)["joint_prior"][field], set()
    for digits in range(1, 8):
        wanted = [[float(f"{value:.{digits}g}") for value in row] for row in exact]
        outcomes.add(valid := wanted[0][1] ** 2 <= wanted[0][0] * wanted[1][1] * (1 + 1e-9))
        if not valid:
            assert refusal("elicit", **request, beliefs=beliefs, digits=digits)["path"] == "digits"
            continue
        result = answer("elicit", **request, beliefs=beliefs, digits=digits)
        assert result["joint_prior"][field] == wanted
        again = answer("hazard-ratios", **request | {"joint_prior": result["joint_prior"]})["hazard_ratios"][0]
        assert result["fit"][1]["achieved_hazard_ratio"] == pytest.approx(again["upper"])
    assert outcomes == {True, False}


def test_rounded_weights_stay_positive_and_close_and_sum_to_one():
    rng = Random(1)
    for _ in range(300):
        raw, digits = (
            [10 ** rng.uniform(-rng.choice([0, 1, 8]), 0) for _ in range(rng.randint(1, 64))],
            rng.randint(1, 12),
        )
        weights = [each / sum(raw) for each in raw]
        rounded = rounded_weights(weights, digits)
        assert sum(Decimal(repr(each)) for each in rounded) == 1
        assert min(rounded) > 0
        assert rounded == pytest.approx(weights, abs=max(weights) * 10 ** (1 - digits))


def test_a_figure_shows_each_expert_only_where_they_speak():
    request = TWO_TERMS | {"figure": "forest", "beliefs": PANELS}
    reply = reply_to("figures", request)
    assert reply.status == 200, reply.body
    assert [reply.body.decode().count(f">{name} (50%)<") for name in "ABCD"] == [1] * 4


def test_advice_for_r_stays_out_of_an_experts_message():
    belief = {"expert": "Ann", "lower": 0, "upper": 2, "level": 0.9}
    error = refusal("elicit", terms=[term()], contrasts=[{"by": 1}], beliefs=[belief])
    assert error["message"] == "Expert 'Ann': This must be more than 0."
    assert "toJSON()" in error["r_hint"]
