import math

import mpmath as mp
import pytest
from scipy import stats

from tests.support import answer, codes, fixed, mixture, normal, refusal, standardize, term

EXACT = {"marker_known_exactly": True}
SLOPE = {"feature": "slope", "time_unit": "year"}
PILOT = {"se": 0.974, "events": 169}


def design(prior, **more):
    return answer(
        "design", terms=[{"marker": "treated", "feature": "covariate", "reference_sd": 0.5, "prior": prior}], **more
    )


def test_a_normal_priors_worth_is_four_over_its_variance_only_for_two_balanced_arms():
    assert design(normal(0, 0.2))["prior_events"] == pytest.approx({"elir": 100, "moment": 100})
    result = answer(
        "design", terms=[term(normal(0, 0.18), standardize(100, 12), reference_sd=12)], r_squared=0.25, **EXACT
    )
    assert result["prior_events"]["elir"] == pytest.approx(1 / 0.18**2 / 0.75)


@pytest.mark.parametrize(
    ("prior", "density", "cuts"),
    [
        (
            {"family": "student_t", "df": 3, "location": 1, "scale": 2},
            lambda x: (1 + ((x - 1) / 2) ** 2 / 3) ** -2,
            [-mp.inf, 1, mp.inf],
        ),
        ({"family": "logistic", "location": 0, "scale": 1}, lambda x: mp.sech(x / 2) ** 2, [-60, 0, 60]),
        (
            {"family": "gamma", "shape": 5, "rate": 2, "direction": "negative"},
            lambda x: x**4 * mp.exp(-2 * x),
            [1e-9, 2, 40],
        ),
        (
            {"family": "lognormal", "meanlog": 0, "sdlog": 0.5},
            lambda x: mp.exp(-2 * mp.log(x) ** 2) / x,
            [1e-3, 0.3, 1, 5, 200],
        ),
        (
            {"family": "gamma", "shape": 8, "rate": 6, "hazard_ratio_for": {"by": 1}},
            lambda x: mp.exp(8 * x - 6 * mp.exp(x)),
            [-9, 0, 4],
        ),
        (
            normal(1.2, 0.11, lower=0, hazard_ratio_for={"by": 1}),
            lambda x: mp.npdf(mp.exp(x), 1.2, 0.11) * mp.exp(x),
            [-3, -0.3, 0.2, 0.5, 1.5],
        ),
        (
            mixture((0.8, normal(0.1, 0.2)), (0.2, normal(0, 2))),
            lambda x: 0.8 * mp.npdf(x, 0.1, 0.2) + 0.2 * mp.npdf(x, 0, 2),
            [-20, -1, -0.5, 0, 0.5, 1, 20],
        ),
    ],
)
def test_elir_is_the_mean_curvature_of_the_log_density(prior, density, cuts):
    curvature = mp.quad(lambda x: -mp.diff(lambda y: mp.log(density(y)), x, 2) * density(x), cuts) / mp.quad(
        density, cuts
    )
    assert design(prior)["prior_events"]["elir"] == pytest.approx(4 * float(curvature), rel=1e-7)


@pytest.mark.parametrize(
    ("prior", "elir", "moment"),
    [
        ({"family": "laplace", "location": 0, "scale": 1}, None, 2),
        ({"family": "half_normal", "scale": 1}, None, 4 / (1 - 2 / math.pi)),
        ({"family": "gamma", "shape": 2, "rate": 1}, None, 2),
        ({"family": "cauchy", "location": 0, "scale": 1}, 2, None),
        (fixed(1), None, None),
    ],
)
def test_an_undefined_worth_is_null_with_a_reason(prior, elir, moment):
    result = design(prior)
    assert result["prior_events"] == pytest.approx({"elir": elir, "moment": moment})
    assert ("undefined_figure" in codes(result), "moment_undefined" in codes(result)) == (elir is None, moment is None)


def test_assurance_as_published():
    """Rufibach, Jordan and Abt (2016) report 0.702."""
    result = design(normal(math.log(0.85), 0.11), events=[1600], one_sided_level=0.0245, direction="Negative")
    assert round(result["design"][0]["assurance"], 3) == 0.702
    assert result["p_claim"] == pytest.approx(stats.norm.cdf(-math.log(0.85) / 0.11))


def test_assurance_under_a_bounded_prior():
    rows = design({"family": "uniform", "lower": -0.1, "upper": 0.5}, events=[50, 5000])["design"]
    expected = [
        mp.quad(lambda a, d=d: mp.ncdf(a * math.sqrt(d) / 2 - stats.norm.isf(0.025)), [-0.1, 0, 0.1, 0.5]) / 0.6
        for d in (50, 5000)
    ]
    assert [row["assurance"] for row in rows] == pytest.approx([float(each) for each in expected], rel=1e-8)


def test_schoenfelds_380_events():
    result = design(normal(), power=0.8, effect_hazard_ratio=0.75, contrasts=[{"by": 1}], events=[379, 380])
    assert (result["events_needed"], result["direction"]) == (380, "negative")
    assert result["design"][0]["power"] < 0.8 < result["design"][1]["power"]


@pytest.mark.parametrize(
    ("terms", "more", "path"),
    [
        ([term(normal(), "log", reference_sd=2)], {}, "term_sd"),
        ([term(normal())], {}, "term_sd"),
        ([term(normal()), term(normal(), "square")], {"term_sd": 1}, "term"),
        ([term(normal(), reference_sd=2)], {"power": 0.9}, "effect_coefficient"),
        ([term(normal(), reference_sd=2)], {"effect_hazard_ratio": 2}, "contrasts"),
        ([term(normal(), reference_sd=2)], {"effect_coefficient": -1, "direction": "positive"}, "direction"),
        ([term(normal(), reference_sd=2)], {"pilot": PILOT}, "marker_known_exactly"),
    ],
)
def test_refusals(terms, more, path):
    assert refusal("design", terms=terms, **EXACT, **more)["path"] == path


@pytest.mark.parametrize(
    ("terms", "more"),
    [
        ([term(normal(), reference_sd=1)], {}),
        ([term(normal(), reference_sd=0.17, **SLOPE)], {"power": 0.8, "effect_coefficient": 2}),
        ([term(normal(), feature="random_intercept")], {"term_sd": 1, "marker_known_exactly": False}),
        (
            [term(normal()), {"marker": "z", "feature": "covariate", "times": "m", "name": "zm", "prior": normal()}],
            {"term": "zm", "term_sd": 1},
        ),
    ],
)
def test_a_latent_term_is_not_taken_as_known_exactly(terms, more):
    assert refusal("design", terms=terms, **more)["code"] == "measurement_required"


def test_a_pilots_standard_error_falls_with_the_root_of_the_events():
    terms = [term(normal(0, 1.5), "square", **SLOPE)]
    result = answer("design", terms=terms, pilot=PILOT, events=[676], power=0.8, effect_coefficient=2)
    assert (result["term_sd"], result["design"][0]["standard_error"]) == (None, pytest.approx(0.487))
    assert result["prior_events"]["elir"] == pytest.approx(169 * (0.974 / 1.5) ** 2)
    assert result["events_needed"] == math.ceil(169 * (0.974 * (stats.norm.isf(0.025) + stats.norm.isf(0.2)) / 2) ** 2)
    assert refusal("design", terms=terms, pilot=PILOT, r_squared=0.3)["path"] == "r_squared"


def test_a_protective_prior_claims_a_negative_coefficient():
    result = design(normal(-0.2, 0.2), events=[400])
    expected = stats.norm.cdf((0.2 - stats.norm.isf(0.025) * 0.1) / math.hypot(0.1, 0.2))
    assert (result["direction"], result["design"][0]["assurance"]) == ("negative", pytest.approx(expected))


@pytest.mark.parametrize(
    ("prior", "more", "direction"),
    [
        (normal(0, 1), {}, "positive"),
        ({"family": "uniform", "lower": -0.3, "upper": 0.3}, {}, "positive"),
        (normal(-1, 1), {"effect_coefficient": 0.5}, "positive"),
        (mixture((0.7, fixed(0)), (0.3, normal(0, 1, upper=0))), {}, "negative"),
    ],
)
def test_the_direction_follows_the_effect_and_then_the_prior(prior, more, direction):
    assert design(prior, **more)["direction"] == direction
