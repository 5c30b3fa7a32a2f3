"""The Bayesian rule of `design`. With `treated`, the standard error is 2 / √events."""

import math
from random import Random

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from tests.operations.test_design import EXACT, PILOT, SLOPE, design
from tests.support import answer, codes, fixed, mixture, normal, refusal, term

Z = stats.norm.isf(0.025)
ROBUST = mixture((0.8, normal(0.25, 0.1)), (0.2, normal(0, 1)))
RULE_COLUMNS = [
    "critical_estimate",
    "type_one_error",
    "bayes_power",
    "bayes_assurance",
    "p_claim_given_success",
    "calibrated_success_probability",
]


def treated(prior, **more):
    return {"marker": "treated", "feature": "covariate", "reference_sd": 0.5, "prior": prior, **more}


def rule(prior, **more):
    return design(prior, **{"success_probability": 0.975, "true_coefficients": []} | more)


def column(rows, name):
    return np.array([row[name] for row in rows])


def normal_critical(mean, sd, se):
    """Where the posterior mean is Z posterior SDs above 0."""
    return se**2 * (Z * np.hypot(1 / sd, 1 / se) - mean / sd**2)


def normals_posterior(parts, estimate, se):
    weights, means, sds = (np.array(each)[:, None] for each in zip(*parts, strict=True))
    logs = np.log(weights) + stats.norm.logpdf(estimate, means, np.hypot(sds, se))
    variances = 1 / (1 / sds**2 + 1 / se**2)
    return special.softmax(logs, axis=0), variances * (means / sds**2 + estimate / se**2), np.sqrt(variances)


@pytest.mark.parametrize("sign", [1, -1])
def test_a_normal_prior_has_closed_forms(sign):
    result = design(normal(sign * 0.2, 0.2), events=[400], effect_coefficient=sign * 0.3, success_probability=0.975)
    critical, total = normal_critical(0.2, 0.2, 0.1), math.hypot(0.2, 0.1)
    assurance = stats.norm.sf(critical, 0.2, total)
    true = mp.quad(lambda a: mp.npdf(a, 0.2, 0.2) * mp.ncdf(a, critical, 0.1), [0, 0.2, 3])
    calibrated = stats.norm.cdf((0.2 / 0.04 + Z * 10) / math.sqrt(125))
    chances = [stats.norm.sf(critical, effect, 0.1) for effect in (0, 0.3)]
    assert [result["design"][0][name] for name in RULE_COLUMNS] == pytest.approx(
        [sign * critical, *chances, assurance, float(true / assurance), calibrated], rel=1e-9
    )
    grid = result["by_effect"]
    effects = column(grid, "true_coefficient")
    assert effects == pytest.approx(sorted(sign * 0.3 * np.arange(-4, 17) / 8))
    assert column(grid, "bayes_power") == pytest.approx(stats.norm.cdf(sign * effects, critical, 0.1))
    assert column(grid, "power") == pytest.approx(stats.norm.cdf(sign * effects, Z * 0.1, 0.1))
    assert column(grid, "bias") == pytest.approx(0.2 * (sign * 0.2 - effects), abs=1e-8)


@pytest.mark.parametrize(
    ("prior", "density", "cuts", "atoms"),
    [
        (ROBUST, lambda a: 0.8 * mp.npdf(a, 0.25, 0.1) + 0.2 * mp.npdf(a), [-7, -1, 0, 0.3, 1, 7], {}),
        (
            {"family": "cauchy", "location": 0.2, "scale": 0.05},
            lambda a: 0.05 / mp.pi / (0.05**2 + (a - 0.2) ** 2),
            [-mp.inf, -1, 0, 0.2, 1, mp.inf],
            {},
        ),
        (
            {"family": "laplace", "location": 0.1, "scale": 0.1},
            lambda a: 5 * mp.exp(-10 * abs(a - 0.1)),
            [-3, 0, 0.1, 1, 3],
            {},
        ),
        ({"family": "uniform", "lower": -0.05, "upper": 0.45}, lambda a: 2, [-0.05, 0, 0.45], {}),
        (
            mixture((0.5, fixed(0)), (0.5, {"family": "gamma", "shape": 0.5, "rate": 2})),
            lambda a: mp.sqrt(0.5 / mp.pi / a) * mp.exp(-2 * a),
            [0, 0.2, 1, 20],
            {0: 0.5},
        ),
        (
            mixture((0.2, fixed(-0.1)), (0.3, fixed(0.3)), (0.5, normal(0, 0.3))),
            lambda a: mp.npdf(a, 0, 0.3) / 2,
            [-3, 0, 0.5, 3],
            {-0.1: 0.2, 0.3: 0.3},
        ),
    ],
)
def test_any_prior_against_mpmath(prior, density, cuts, atoms):
    row, se = rule(prior, events=[256], direction="positive")["design"][0], 0.125

    def sides(kernel):
        """The prior mean of the kernel where the claim holds, and where it fails."""
        halves = [a for a in cuts if a >= 0], [a for a in cuts if a <= 0]
        with mp.workdps(20):
            return [
                (mp.quad(lambda a: density(a) * kernel(a), half) if half[1:] else 0)
                + sum(weight * kernel(a) for a, weight in atoms.items() if (a > 0) == holds)
                for half, holds in zip(halves, (True, False), strict=True)
            ]

    def share(pair):
        return pytest.approx(float(pair[0] / sum(pair)), abs=1e-8)

    assert share(sides(lambda a: mp.npdf(row["critical_estimate"], a, se))) == 0.975
    assert row["calibrated_success_probability"] == share(sides(lambda a: mp.npdf(Z * se, a, se)))
    successes = sides(lambda a: mp.ncdf(a, row["critical_estimate"], se))
    assert row["bayes_assurance"] == pytest.approx(float(sum(successes)), abs=1e-8)
    assert row["p_claim_given_success"] == share(successes)


def test_the_bias_under_a_robust_prior():
    effects, se, y = [0.9, -0.3, 0, 0.25], 0.1, np.linspace(-1.3, 1.9, 3201)
    weights, means, sds = normals_posterior([(0.8, 0.25, 0.1), (0.2, 0, 1)], y, se)
    lower, upper = np.full(y.size, -3.0), np.full(y.size, 3.0)
    for _ in range(45):
        middle = (lower + upper) / 2
        below = (weights * special.ndtr((middle - means) / sds)).sum(axis=0) < 0.5
        lower, upper = np.where(below, middle, lower), np.where(below, upper, middle)
    expected = [integrate.trapezoid(lower * stats.norm.pdf(y, a, se), y) - a for a in effects]
    grid = rule(ROBUST, events=[400], true_coefficients=effects)["by_effect"]
    assert column(grid, "bias") == pytest.approx(expected, abs=1e-7)


@pytest.mark.parametrize("spread", [fixed, lambda at: normal(at, 1e-9)])
def test_the_bias_of_a_median_that_jumps(spread):
    effects, errors = np.array([-1, 0, 0.17, 0.4, 30]), np.array([[0.5], [0.1], [0.01]])
    prior = mixture((0.7, spread(-0.1)), (0.3, spread(0.4)))
    grid = rule(prior, events=[16, 400, 40_000], true_coefficients=effects.tolist(), direction="positive")["by_effect"]
    jump = 0.15 + errors**2 * math.log(0.7 / 0.3) / 0.5
    expected = -0.1 + 0.5 * special.ndtr((effects - jump) / errors) - effects
    assert column(grid, "bias") == pytest.approx(expected.ravel(), abs=2e-7)


def test_the_bias_under_a_bound():
    def median(y):
        return y + 0.1 * stats.norm.isf(stats.norm.cdf(y / 0.1) / 2)

    y = np.linspace(-1, 1, 801)
    grid = rule({"family": "uniform", "lower": 0, "upper": 50}, events=[400], true_coefficients=[0])["by_effect"]
    assert grid[0]["bias"] == pytest.approx(integrate.trapezoid(median(y) * stats.norm.pdf(y, 0, 0.1), y), abs=1e-8)


@pytest.mark.parametrize("seed", range(8))
def test_the_calibrated_threshold_gives_the_tests_error_and_power(seed):
    rng = Random(seed)
    location, scale, level = rng.uniform(-0.2, 0.2), rng.uniform(0.1, 1), rng.choice([0.005, 0.025, 0.1])
    own = {"family": rng.choice(["cauchy", "laplace", "logistic"]), "location": location, "scale": scale}
    prior = mixture((0.6, own), (0.4, rng.choice([fixed(0), normal(0.3, 0.1)])))
    trial = {"events": [rng.randint(20, 900)], "effect_coefficient": rng.choice([-0.3, 0.3]), "one_sided_level": level}
    threshold = rule(prior, **trial)["design"][0]["calibrated_success_probability"]
    row = rule(prior, **trial, success_probability=threshold)["design"][0]
    assert (row["type_one_error"], row["bayes_power"]) == pytest.approx((level, row["power"]), rel=1e-7)


def test_both_assurances_average_over_the_design_prior():
    result = rule(normal(0, 0.2), events=[400], design_prior=normal(-0.3, 0.05))
    row, total = result["design"][0], math.hypot(0.05, 0.1)
    assert (result["direction"], result["design_prior"]) == ("negative", "normal(mean = -0.3, sd = 0.05)")
    assert row["assurance"] == pytest.approx(stats.norm.sf(Z * 0.1, 0.3, total))
    assert row["bayes_assurance"] == pytest.approx(stats.norm.sf(normal_critical(0, 0.2, 0.1), 0.3, total))


def test_a_success_at_a_coefficient_of_zero_is_a_false_one():
    truth = mixture((0.9, fixed(0)), (0.1, fixed(0.3)))
    row = rule(ROBUST, events=[400], effect_coefficient=0.3, design_prior=truth)["design"][0]
    true, false = 0.1 * row["bayes_power"], 0.9 * row["type_one_error"]
    assert (row["bayes_assurance"], row["p_claim_given_success"]) == pytest.approx(
        (true + false, true / (true + false))
    )


def test_a_rare_success_keeps_its_digits():
    row = rule(normal(0, 0.025), events=[400])["design"][0]
    critical = normal_critical(0, 0.025, 0.1)
    true = mp.quad(lambda a: 1e15 * mp.npdf(a, 0, 0.025) * mp.ncdf(a, critical, 0.1), mp.linspace(0, 0.3, 7)) / 1e15
    assurance = stats.norm.sf(critical, 0, math.hypot(0.025, 0.1))
    assert assurance < 1e-14
    assert row["p_claim_given_success"] == pytest.approx(float(true / assurance), abs=1e-8)


def test_a_tight_prior_is_not_a_certain_one():
    result = rule(normal(0.3, 0.001), events=[400])
    assert result["design"][0]["critical_estimate"] == pytest.approx(normal_critical(0.3, 0.001, 0.1), rel=1e-7)
    (decides,) = (each for each in result["findings"] if each["code"] == "prior_decides")
    assert decides["severity"] == "warning"
    assert "probability, >99.9%, already" in decides["message"]


@pytest.mark.parametrize(
    ("prior", "chance", "true"),
    [
        ({"family": "half_normal", "scale": 1}, 1, 0.5),
        (fixed(0.2), 1, 0.5),
        (fixed(0), 0, None),
        (mixture((0.5, fixed(0)), (0.5, normal(0, 1, upper=0))), 0, None),
    ],
)
def test_a_prior_that_settles_the_claim(prior, chance, true):
    result = rule(prior, events=[400], effect_coefficient=0.3, design_prior=normal(), true_coefficients=[-1])
    assert [result["design"][0][name] for name in RULE_COLUMNS] == [None, chance, chance, chance, true, None]
    assert result["by_effect"][0]["bayes_power"] == chance
    assert "prior_decides" in codes(result, "warning")


@pytest.mark.parametrize(
    ("parts", "effect", "power", "dips"),
    [
        ([(1, 0, 0.1)], 0.3, 0.8, False),
        ([(0.8, 0.25, 0.1), (0.2, 0, 1)], 0.25, 0.9, False),
        ([(1, 0.3, 0.14)], 0.1, 0.8, True),
        ([(0.97, 0.4, 0.1), (0.03, 0, 1)], 0.12, 0.8, True),
    ],
)
def test_the_events_needed_are_those_from_which_on_the_power_holds(parts, effect, power, dips):
    sizes = np.arange(1, 20_000)
    se = 2 / np.sqrt(sizes)
    weights, means, sds = normals_posterior(parts, effect - stats.norm.ppf(power) * se, se)
    short = sizes[(weights * special.ndtr(means / sds)).sum(axis=0) < 0.975]
    prior, needed = mixture(*((w, normal(mean, sd)) for w, mean, sd in parts)), int(short[-1]) + 1
    result = rule(prior, effect_coefficient=effect, power=power, events=[needed - 1, needed])
    assert result["bayes_events_needed"] == needed
    assert result["design"][0]["bayes_power"] < power <= result["design"][1]["bayes_power"]
    assert ("power_not_monotone" in codes(result)) == dips == (short[0] > 1)


def test_a_dip_of_a_few_events_is_found():
    def power_at(events):
        return stats.norm.sf(normal_critical(0.3, 0.14, se := 2 / np.sqrt(events)), 0.1, se)

    power = optimize.minimize_scalar(power_at, bounds=(10, 5000)).fun + 1e-5
    short = np.flatnonzero(power_at(np.arange(1, 5000)) < power) + 1
    assert short.size < short[0] / 20
    assert rule(normal(0.3, 0.14), effect_coefficient=0.1, power=power)["bayes_events_needed"] == short[-1] + 1


@pytest.mark.parametrize("prior", [fixed(0), normal(0, 1, upper=0), mixture((0.5, fixed(0)), (0.5, fixed(1)))])
def test_a_power_that_no_size_gives(prior):
    error = refusal("design", terms=[treated(prior)], effect_coefficient=0.3, power=0.8, success_probability=0.975)
    assert (error["path"], error["message"][:19]) == ("power", "No number of events")


def test_a_fault_in_the_design_prior_is_at_its_own_field():
    assert refusal("design", terms=[treated(normal())], design_prior=normal(0, -1))["path"] == "design_prior.sd"


def test_effects_as_hazard_ratios():
    result = design(
        normal(-0.1, 0.1),
        events=[100, 400],
        success_probability=0.975,
        true_hazard_ratios=[0.5, 1],
        contrasts=[{"by": 2}],
    )
    grid, row = result["by_effect"], result["design"][1]
    assert column(grid, "events").tolist() == [100, 100, 400, 400]
    assert column(grid, "true_hazard_ratio") == pytest.approx([0.5, 1] * 2)
    assert column(grid, "true_coefficient") == pytest.approx([math.log(0.5) / 2, 0] * 2)
    assert grid[3]["bayes_power"] == row["type_one_error"]
    assert row["critical_hazard_ratio"] == pytest.approx(math.exp(-2 * normal_critical(0.1, 0.1, 0.1)))


def test_the_bias_can_be_left_out():
    (row,) = rule(normal(0, 0.2), events=[400], true_coefficients=[0], include_bias=False)["by_effect"]
    assert (row["bias"], row["bayes_power"]) == (None, pytest.approx(stats.norm.sf(normal_critical(0, 0.2, 0.1) / 0.1)))


def test_without_a_rule_its_figures_are_null():
    result = design(normal(), events=[400], power=0.8, effect_coefficient=0.3)
    assert {result["design"][0][name] for name in [*RULE_COLUMNS, "subjects"]} == {None}
    assert (result["by_effect"], result["bayes_events_needed"]) == ([], None)


@pytest.mark.parametrize(
    ("joint", "severities"),
    [
        ({"family": "multivariate_normal", "mean": [0.2, 0], "covariance": [[0.04, 0.1], [0.1, 1]]}, ["warning"]),
        ({"family": "multivariate_normal", "mean": [0.2, 0], "covariance": [[0.04, 0], [0, 1]]}, ["info"]),
    ],
)
def test_a_joint_prior_gives_its_marginal_and_says_so(joint, severities):
    terms = [term(name="value"), term(name="slope", **SLOPE)]
    result = answer(
        "design", terms=terms, joint_prior=joint, term="value", pilot=PILOT, events=[169], success_probability=0.975
    )
    assert result["design"][0]["critical_estimate"] == pytest.approx(normal_critical(0.2, 0.2, PILOT["se"]))
    assert [each["severity"] for each in result["findings"] if each["code"] == "marginal_rule"] == severities


@pytest.mark.parametrize(
    ("others", "more", "severities"),
    [
        ([], {"term": "m"}, []),
        ([], {"term": "m", "effect_coefficient": 1}, ["info"]),
        ([treated(normal())], {"term": "m"}, ["warning"]),
        ([treated(normal())], {"term": "treated"}, ["warning"]),
        ([treated(normal(), marker="pharmacy")], {"term": "pharmacy"}, []),
    ],
)
def test_an_answer_says_which_question_it_is_about(others, more, severities):
    result = answer("design", terms=[term(normal(), name="m", reference_sd=1), *others], **EXACT, **more)
    assert f"coefficient of {more['term']} is positive" in result["question"]
    assert "use arms" in result["question"]
    assert [each["severity"] for each in result["findings"] if each["code"] == "not_the_treatment_effect"] == severities


@pytest.mark.parametrize(
    ("more", "path"),
    [
        ({"success_probability": 97.5}, "success_probability"),
        ({"design_prior": {"family": "normal", "mean": 0}}, "design_prior.sd"),
        ({"design_prior": normal(weight=1)}, "design_prior.weight"),
        ({"true_hazard_ratios": [0.5]}, "contrasts"),
        ({"true_hazard_ratios": [0.5], "true_coefficients": [1], "contrasts": [{"by": 1}]}, "true_coefficients"),
        ({"true_coefficients": [1], "events": []}, "events"),
        ({"true_coefficients": [1] * 1000, "events": [1] * 1000}, "true_coefficients"),
    ],
)
def test_refusals(more, path):
    assert refusal("design", terms=[treated(normal())], **{"events": [100]} | more)["path"] == path


FAR_ABOVE, FAR_BELOW = ({"family": "uniform", "lower": start, "upper": start + 1e5} for start in (1e5, -2e5))


@pytest.mark.parametrize(
    ("fields", "path"),
    [
        ({"success_probability": 0.975}, "success_probability"),
        ({"success_probability": 0.975, "power": 0.8, "effect_coefficient": 1}, "success_probability"),
        ({"true_coefficients": [0]}, "include_bias"),
    ],
)
def test_a_prior_far_from_every_likely_estimate_is_refused_at_a_field_of_the_design(fields, path):
    terms = [term(mixture((0.5, FAR_ABOVE), (0.5, FAR_BELOW)))]
    error = refusal("design", terms=terms, pilot={"se": 1, "events": 100}, events=[100], **fields)
    assert (error["code"], error["path"]) == ("accuracy_not_reached", path)
