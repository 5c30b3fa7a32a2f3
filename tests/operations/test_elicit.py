import math

import numpy as np
import pytest
from hypothesis import assume, given, settings
from hypothesis import strategies as st
from scipy import stats

from jmprior.core.distributions.families import FAMILIES
from tests.strategies import nonzero, plain_priors, truncated_priors
from tests.support import answer, codes, fixed, normal, refusal, reply_to, term

Z = stats.norm.isf(0.025)
BY_TEN = [{"by": 10}]
HALF_TO_TWO = {"lower": 0.5, "upper": 2, "level": 0.95}
NORMAL = {"family": "normal"}
SLOPE = {"feature": "slope", "time_unit": "year"}


def elicited(prior=NORMAL, contrasts=BY_TEN, **statements):
    return answer("elicit", terms=[term(prior)], contrasts=contrasts, **statements)


def parameters(result, *names):
    return [result["terms"][0]["prior"][name] for name in names]


def intervals(result, contrasts, level=0.95):
    rows = answer(
        "hazard-ratios", terms=result["terms"], joint_prior=result["joint_prior"], contrasts=contrasts, levels=level
    )["hazard_ratios"]
    return [end for row in rows for end in (row["lower"], row["upper"])]


def quantile(hazard_ratio, p_below, **more):
    return {"hazard_ratio": hazard_ratio, "p_below": p_below, **more}


@pytest.mark.parametrize("by", [10, -10, 7e8, 1e-6])
def test_an_interval_gives_a_normal_in_closed_form_in_any_unit(by):
    result = elicited(contrasts=[{"by": by}], beliefs=[{"lower": 0.8, "upper": 1.5, "level": 0.95}])
    assert parameters(result, "mean", "sd") == pytest.approx(
        [math.log(1.2) / 2 / by, math.log(1.875) / 2 / Z / abs(by)], rel=1e-13, abs=0
    )


def test_given_parameters_stay_fixed():
    result = elicited({"family": "student_t", "df": 3}, beliefs=[HALF_TO_TWO])
    assert parameters(result, "df", "location", "scale") == [
        3,
        0,
        pytest.approx(math.log(2) / 10 / stats.t.isf(0.025, 3)),
    ]
    result = elicited({**NORMAL, "mean": 0}, [{"by": -10}], beliefs=[{"hazard_ratio": 0.73, "p_above": 0.95}])
    assert parameters(result, "sd") == pytest.approx([math.log(0.73) / 10 / stats.norm.ppf(0.05)])


@settings(max_examples=150)
@given(st.one_of(plain_priors, truncated_priors), nonzero, st.sampled_from([1e-9, 1, 1e6]), st.data())
def test_elicited_terms_return_the_beliefs(prior, by, unit, data):
    """Beliefs are read off a known prior, so that some prior of its family is sure to meet them."""
    # Between bounds, a t's df has too little effect for a search to be sure of finding it.
    names = [name for name, *_ in FAMILIES[prior["family"]].parameters if name != "df" or "lower" not in prior]
    hidden = data.draw(st.sets(st.sampled_from(names), min_size=1))
    truth = answer("hazard-ratios", terms=[term(prior)], contrasts=[{"by": by / 20}], levels=[0.8, 0.3])[
        "hazard_ratios"
    ]
    known = [(truth[0]["upper"], 0.9), (truth[1]["lower"], 0.35), (truth[0]["lower"], 0.1)][: len(hidden)]
    stated = term({name: value for name, value in prior.items() if name not in hidden})
    if "lower" not in prior and len(hidden) == len(FAMILIES[prior["family"]].parameters):
        by /= unit
    body = {"terms": [stated], "contrasts": [{"by": by / 20}], "beliefs": [quantile(*pair) for pair in known]}
    # With some parameters held, two truncated priors can have the same quantiles.
    partly_given = "lower" in prior and len(hidden) < len(FAMILIES[prior["family"]].parameters)
    assume(not (partly_given and b"equally well" in reply_to("elicit", body).body))
    result = answer("elicit", **body)
    back = answer(
        "hazard-ratios", terms=result["terms"], contrasts=[{"by": by / 20}], thresholds=[ratio for ratio, _ in known]
    )
    assert [row["p_below"] for row in back["probabilities"]] == pytest.approx([p for _, p in known], abs=1e-7)
    assert "poor_fit" not in codes(result)


def test_a_prior_on_the_ratio_itself_and_a_nonlinear_link():
    stated = term({"family": "gamma", "hazard_ratio_for": {"ratio": 2}}, "log")
    result = answer(
        "elicit", terms=[stated], contrasts=[{"ratio": 0.25}], beliefs=[{"lower": 1 / 16, "upper": 1, "level": 0.95}]
    )
    shape, rate, row = parameters(result, "shape", "rate", "hazard_ratio_for")
    assert stats.gamma.cdf([1, 4], shape, scale=1 / rate) == pytest.approx([0.025, 0.975])
    assert row["unit"] == "mg/dL"


def test_a_mixtures_free_component():
    prior = {
        "family": "mixture",
        "components": [{**normal(0, 0.01), "weight": 0.8}, {**NORMAL, "mean": 0, "weight": 0.2}],
    }
    sd = parameters(elicited(prior, beliefs=[quantile(2, 0.975)]), "components")[0][1]["sd"]
    assert 0.8 * stats.norm.sf(math.log(2) / 0.1) + 0.2 * stats.norm.sf(math.log(2) / 10 / sd) == pytest.approx(0.025)


def test_more_beliefs_than_parameters_are_fitted_and_shown():
    beliefs = [quantile(0.5, 0.025), quantile(1.6, 0.5), quantile(2, 0.975)]
    result = elicited(beliefs=beliefs)
    assert parameters(result, "mean", "sd") == pytest.approx([math.log(1.6) / 30, math.log(2) / 10 / Z])
    assert (result["fit"][1]["p_below"], result["fit"][1]["achieved_hazard_ratio"]) == pytest.approx(
        (0.5, 1.6 ** (1 / 3))
    )
    assert "poor_fit" in codes(result)
    assert "poor_fit" not in codes(elicited(beliefs=[HALF_TO_TWO, quantile(1.02, 0.5)]))


@pytest.mark.parametrize(
    ("prior", "beliefs", "words"),
    [
        (NORMAL, [quantile(2, 0.9)], "do not determine"),
        ({**NORMAL, "mean": 0}, [quantile(1, 0.5)], "do not determine"),
        ({"family": "student_t"}, [HALF_TO_TWO], "takes 3 quantiles"),
        ({"family": "student_t"}, [HALF_TO_TWO, quantile(1, 0.5)], "do not determine"),
        (NORMAL, [quantile(2, 0.1), quantile(1.5, 0.9)], "contradicts beliefs[0]"),
        (NORMAL, [{"lower": 2, "upper": 0.5, "level": 0.9}], "less than upper"),
        ({**NORMAL, "mean": 0}, [quantile(2, 0.1)], "contradict"),
        ({"family": "half_normal"}, [HALF_TO_TWO], "lies between 0 and inf"),
        ({**NORMAL, "upper": 0.05}, [HALF_TO_TWO], "lies between -inf and 0.05"),
        ({"family": "student_t", "location": 0}, [quantile(2, 0.75), quantile(2.1, 0.99)], "No values"),
        (normal(), [HALF_TO_TWO], "nothing is left"),
        (NORMAL, [], "Give beliefs"),
    ],
)
def test_beliefs_that_give_no_one_prior_are_refused(prior, beliefs, words):
    error = refusal("elicit", terms=[term(prior)], contrasts=BY_TEN, beliefs=beliefs)
    assert error["code"] == "infeasible_beliefs"
    assert words in error["message"]


LOW_AND_HIGH = [{"label": "low", "from": 1, "to": 2}, {"label": "high", "from": 4, "to": 8}]
ON_BOTH = [
    {"label": "low", "lower": 1, "upper": 2, "level": 0.95},
    {"label": "high", "lower": 1.5, "upper": 6, "level": 0.95},
]


@pytest.mark.parametrize(
    ("prior", "joint"),
    [
        (None, None),
        (NORMAL, None),
        (None, {"family": "multivariate_normal"}),
        (None, {"family": "multivariate_student_t", "df": 4}),
    ],
)
def test_two_contrasts_give_a_quadratics_joint_prior(prior, joint):
    result = answer(
        "elicit", terms=[term(prior), term(prior, "square")], joint_prior=joint, contrasts=LOW_AND_HIGH, beliefs=ON_BOTH
    )
    assert intervals(result, LOW_AND_HIGH) == pytest.approx([1, 2, 1.5, 6])
    center = result["joint_prior"].get("mean") or result["joint_prior"]["location"]
    assert center == pytest.approx(np.linalg.solve([[1, 3], [4, 48]], np.log([2, 9]) / 2))


def test_a_joint_prior_needs_as_many_independent_contrasts_as_terms():
    parallel = [{"label": "low", "from": 1, "to": 3}, {"label": "high", "from": 0, "to": 4}]
    error = refusal("elicit", terms=[term(), term(None, "square")], contrasts=parallel, beliefs=ON_BOTH)
    assert "independent contrasts" in error["message"]


def test_a_given_correlation_stays():
    contrasts = [{"label": "low", "feature": "value", "by": 1}, {"label": "high", "feature": "slope", "by": 2}]
    joint = {"family": "multivariate_normal", "correlation": 0.5}
    result = answer("elicit", terms=[term(), term(**SLOPE)], joint_prior=joint, contrasts=contrasts, beliefs=ON_BOTH)
    assert (result["joint_prior"]["correlation"], intervals(result, contrasts)) == (
        [[0.5]],
        pytest.approx([1, 2, 1.5, 6]),
    )


@pytest.mark.parametrize(
    "other", [fixed(0.1), normal(0, 0.1), {"family": "student_t", "df": 3, "location": 0.1, "scale": 0.05}]
)
def test_a_free_term_beside_a_known_one(other):
    contrasts = [{"label": "A", "feature": "value", "by": 1}, {"label": "A", "feature": "slope", "by": 2}]
    result = answer("elicit", terms=[term(other), term(NORMAL, **SLOPE)], contrasts=contrasts, beliefs=[HALF_TO_TWO])
    assert intervals(result, contrasts) == pytest.approx([0.5, 2])


def test_a_skeptic_and_an_enthusiast():
    sd = -math.log(0.75) / 10 / stats.norm.isf(0.05)
    for stance, mean in (("skeptical", 0), ("Enthusiastic", math.log(0.75) / 10)):
        result = elicited(stances=[{"stance": stance, "hazard_ratio": 0.75, "tail": 0.05}])
        assert parameters(result, "mean", "sd") == pytest.approx([mean, sd])


def test_an_earlier_study_discounted_and_made_robust():
    study = {"hazard_ratio": 1.5, "lower": 1.2, "upper": 1.9, "level": 0.95}
    mean, sd = math.log(1.5) / 10, math.log(1.9 / 1.2) / 20 / Z
    assert parameters(elicited(studies=[study]), "mean", "sd") == pytest.approx([mean, sd])
    assert parameters(
        elicited(contrasts=None, studies=[{"estimate": 0.3, "se": 0.1, "discount": 0.25}]), "mean", "sd"
    ) == pytest.approx([0.3, 0.2])
    (components,) = parameters(elicited(studies=[{**study, "robust_weight": 0.2}]), "components")
    assert [[each[key] for key in ("weight", "mean", "sd")] for each in components] == [
        pytest.approx([0.8, mean, sd]),
        pytest.approx([0.2, 0, 10 * sd]),
    ]


def test_posterior_draws():
    sample = np.random.default_rng(1).multivariate_normal([1, -2], [[0.04, 0.03], [0.03, 0.09]], 500)
    studies = [
        {"term": name, "draws": column.tolist()} for name, column in zip(("m", "m_slope"), sample.T, strict=True)
    ]
    joint = answer(
        "elicit", terms=[term(), term(**SLOPE)], joint_prior={"family": "multivariate_normal"}, studies=studies
    )["joint_prior"]
    assert joint["mean"] == pytest.approx(sample.mean(axis=0))
    assert np.array(joint["covariance"]) == pytest.approx(np.cov(sample.T))
    skewed = stats.gamma.ppf(np.linspace(0, 1, 20_001)[1:-1], 3, scale=0.1).tolist()
    assert parameters(
        elicited({"family": "gamma"}, None, studies=[{"draws": skewed}]), "shape", "rate"
    ) == pytest.approx([3, 10], rel=0.01)


def test_a_further_contrast_sets_the_correlation():
    contrasts = [
        {"label": label, "feature": feature, "by": 1}
        for label, feature in (("low", "value"), ("high", "slope"), ("both", "value"), ("both", "slope"))
    ]
    beliefs = [
        {**HALF_TO_TWO, "label": "low"},
        {**HALF_TO_TWO, "label": "high"},
        {"label": "both", "lower": 0.3, "upper": 1 / 0.3, "level": 0.95},
    ]
    result = answer("elicit", terms=[term(), term(**SLOPE)], contrasts=contrasts, beliefs=beliefs)
    assert intervals(result, contrasts) == pytest.approx([0.5, 2, 0.5, 2, 0.3, 1 / 0.3])


def test_each_markers_quadratic_gets_its_own_block():
    terms = [term(None, *steps, marker=marker) for steps in ((), ("square",)) for marker in "ab"]
    contrasts = [{**row, "marker": marker, "label": row["label"] + marker} for marker in "ab" for row in LOW_AND_HIGH]
    beliefs = [{**row, "label": row["label"] + marker} for marker in "ab" for row in ON_BOTH]
    result = answer("elicit", terms=terms, contrasts=contrasts, beliefs=beliefs)
    assert intervals(result, contrasts) == pytest.approx([1, 2, 1.5, 6] * 2)
    assert result["joint_prior"]["covariance"][0][1] == 0


def test_opposite_contrasts_cannot_both_raise_the_hazard():
    beliefs = [{"label": label, "lower": 1.5, "upper": 3, "level": 0.95} for label in ("up", "down")]
    error = refusal(
        "elicit", terms=[term()], contrasts=[{"label": "up", "by": 10}, {"label": "down", "by": -10}], beliefs=beliefs
    )
    assert "contradict" in error["message"]


@pytest.mark.parametrize(
    ("ratio", "lower", "upper"), [(1.02, 1.01, 1.04), (0.98, 0.97, 1.0), (1.2, 1.1, 1.4), (1.02, 1.01, 1.03)]
)
def test_a_published_interval_may_be_lopsided_by_its_rounding(ratio, lower, upper):
    result = elicited(studies=[{"hazard_ratio": ratio, "lower": lower, "upper": upper, "level": 0.95}])
    assert parameters(result, "mean", "sd") == pytest.approx([math.log(ratio) / 10, math.log(upper / lower) / 20 / Z])


def test_an_interval_that_is_lopsided_beyond_rounding_is_refused():
    study = {"hazard_ratio": 1.25, "lower": 1.11, "upper": 3.52, "level": 0.95}
    assert "symmetric" in refusal("elicit", terms=[term()], contrasts=BY_TEN, studies=[study])["message"]
