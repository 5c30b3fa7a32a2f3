"""arms, against closed forms and scipy's quadrature."""

import math
from random import Random

import numpy as np
import pytest
from scipy import integrate, optimize, special, stats

from tests.support import answer, codes, fixed, normal, refusal, term
from validation.oracle.two_arms import large_sample_power

TRIAL = {"time_unit": "year", "accrual": 2, "follow_up": 4, "median_time": 9}
PBC = {"marker": "m", "mean": [0.5, 0.2], "covariance": [[0.995, 0.0716], [0.0716, 0.0293]], "time_unit": "year"}
LEVELS_ONLY = PBC | {"covariance": [[1, 0], [0, 0]]}
SLOWER, TREATED = {"marker": "m", "coefficients": [0, -0.1]}, {"marker": "treated", "coefficients": [1]}
BODY = {"terms": [term(fixed(1.2))], "populations": [PBC], "trial": TRIAL, "treatment": [SLOWER], "at": [3]}


def covariate(marker, prior, **fields):
    return {"marker": marker, "feature": "covariate", "prior": prior, **fields}


def arms(**fields):
    return answer("arms", **BODY | fields)


def direct(prior, **fields):
    return arms(**{"terms": [covariate("treated", prior)], "populations": [], "treatment": [TREATED]} | fields)


def figures(result):
    return [value for table in ("marginal", "design") for row in result[table] for value in list(row.values())[1:4]]


def frailty_model(log_ratio, mean, time):
    """Survival in both arms and their hazard ratio, where each subject's hazard is constant. `mean` averages over z."""
    rate = optimize.brentq(lambda rate: mean(lambda z: math.exp(-9 * rate * math.exp(log_ratio(z, 0)))) - 0.5, 1e-4, 9)

    def moment(arm, power):
        return mean(lambda z: math.exp(power * log_ratio(z, arm) - time * rate * math.exp(log_ratio(z, arm))))

    return [moment(0, 0), moment(1, 0), moment(1, 1) / moment(1, 0) * moment(0, 0) / moment(0, 1)]


def exponential_power(log_ratio, subjects):
    times, rates = np.linspace(0, 6, 19), math.log(2) / 9 * np.exp([[0], [log_ratio]])
    at_risk = np.exp(-rates * times) * np.minimum((6 - times) / 2, 1)
    events = rates * (at_risk[:, 1:] + at_risk[:, :-1]) / 2 * times[1]
    return large_sample_power(np.stack([events, -np.diff(at_risk) - events], axis=2), subjects, -1, 0.025)


def normal_mean(function):
    return integrate.quad(lambda z: function(z) * math.exp(-z * z / 2), -9, 9, points=[0.5, 1.2])[0] / math.tau**0.5


def test_a_direct_effect_alone_gives_exponential_arms():
    result = direct(fixed(math.log(0.7)), events=[300], power=0.9, trial=TRIAL | {"dropout_rate": 0.05})
    rate = math.log(2) / 9
    assert figures(result)[:3] == pytest.approx([math.exp(-3 * rate), math.exp(-2.1 * rate), 0.7], rel=1e-9)
    assert result["baseline_hazard"] == pytest.approx(rate)
    seen = [h / (k := h + 0.05) * (1 - (math.exp(-4 * k) - math.exp(-6 * k)) / (2 * k)) for h in (rate, 0.7 * rate)]
    (row,) = result["design"]
    assert row["subjects"] == pytest.approx(300 / np.mean(seen), rel=1e-4)
    assert (row["assurance"], row["assurance_error"]) == (row["power"], 0)
    schoenfeld = 4 * (special.ndtri(0.975) + special.ndtri(0.9)) ** 2 / math.log(0.7) ** 2
    assert result["events_needed"] == pytest.approx(schoenfeld, rel=0.015)


@pytest.mark.parametrize(
    ("steps", "link"),
    [
        ([], lambda x: x),
        (["expit"], special.expit),
        ([{"kind": "hinge", "knot": 1}], lambda x: max(x - 1, 0)),
    ],
)
def test_frailty_pulls_the_marginal_ratio_toward_one(steps, link):
    population, lower = LEVELS_ONLY | {"mean": [0.5, 0]}, {"coefficients": [-0.7]}
    result = arms(terms=[term(fixed(1.5), *steps)], populations=[population], treatment=[lower])
    want = frailty_model(lambda z, arm: 1.5 * (link(0.5 + z - 0.7 * arm) - link(0.5)), normal_mean, 3)
    assert figures(result) == pytest.approx(want, abs=1e-5)
    assert result["hazard_ratios"][0]["log_median"] == pytest.approx(1.5 * (link(-0.2) - link(0.5)))
    assert ("same for every subject" in result["interpretation"]) == (not steps)


def test_a_step_that_subjects_cross_in_time():
    """A subject at z has the hazard exp(α) from the time (0.5 − z) / slope on, over that of the mean subject."""
    z, t = special.ndtri((np.arange(2000) + 0.5) / 2000)[:, None], np.linspace(0, 6, 25)

    def survival(alpha, slope, rate, times):
        stepped = np.clip((0.5 - z) / slope, 0, times)
        early = np.minimum(times, 2.5)
        before, after = np.minimum(stepped, early), np.maximum(stepped - early, 0)
        total = before + (early - before) * math.exp(alpha) + after * math.exp(-alpha) + times - early - after
        return np.exp(-rate * total).mean(axis=0)

    def curves(alpha):
        rate = optimize.brentq(lambda rate: survival(alpha, 0.2, rate, np.array([9.0]))[0] - 0.5, 1e-3, 9)
        return np.array([survival(alpha, slope, rate, t) for slope in (0.2, 0.1)])

    def power(alpha, subjects):
        alive, followed = curves(alpha), np.minimum((6 - t) / 2, 1)
        events = -np.diff(alive) * (followed[1:] + followed[:-1]) / 2
        return large_sample_power(np.stack([events, -np.diff(alive * followed) - events], axis=2), subjects, -1, 0.025)

    stepped = term(normal(1.5, 0.3), basis={"kind": "steps", "knots": [1]})
    result = arms(terms=[stepped], populations=[LEVELS_ONLY], events=[800])
    (row,), (nodes, weights) = result["design"], np.polynomial.hermite_e.hermegauss(3)
    assert figures(result)[:2] == pytest.approx(curves(1.5)[:, 12], abs=result["marginal_error"])
    assert row["power"] == pytest.approx(power(1.5, row["subjects"]), abs=0.003)
    wanted = np.average([power(1.5 + 0.3 * node, row["subjects"]) for node in nodes], weights=weights)
    assert row["assurance"] == pytest.approx(wanted, abs=0.005)
    assert row["assurance_error"] < 0.005


def test_an_assurance_that_cannot_be_found_is_refused():
    error = refusal("arms", **BODY | {"terms": [term(normal(25, 1))], "populations": [LEVELS_ONLY], "events": [350]})
    assert error["code"] == "accuracy_not_reached"
    assert "within 0.02" in error["message"]


def test_a_binary_covariate_and_its_product_with_the_treatment():
    terms = [
        covariate("treated", fixed(-0.2)),
        covariate("sex", fixed(1)),
        covariate("treated", fixed(-0.5), times="sex"),
    ]
    result = arms(terms=terms, populations=[{"marker": "sex", "share": 0.3}], treatment=[TREATED])
    want = frailty_model(lambda x, arm: x - 0.3 - arm * (0.2 + 0.5 * x), lambda f: 0.7 * f(0) + 0.3 * f(1), 3)
    assert figures(result) == pytest.approx(want, abs=1e-8)
    assert "differs among subjects" in result["interpretation"]


def test_a_direct_effect_in_log_time_gives_a_weibull_arm():
    terms = [covariate("treated", fixed(-0.3), over_time={"kind": "log"}, time_unit="year")]
    result = direct(None, terms=terms)
    assert figures(result)[1:] == pytest.approx([math.exp(-math.log(2) / 9 * 3**0.7 / 0.7), 3**-0.3], abs=1e-5)
    assert direct(None, terms=terms, at=None)["marginal"][0]["time"] > 0
    assert (
        refusal("arms", **BODY | {"terms": [*BODY["terms"], *terms], "treatment": [TREATED], "at": [1, 0]})["path"]
        == "at[1]"
    )


def test_linear_terms_of_several_markers_add_up_to_one_marker():
    markers = ["m", "b", "c"]
    several = arms(
        terms=[term(fixed(1.2 / 3**0.5), marker=marker) for marker in markers],
        populations=[PBC | {"marker": marker} for marker in markers],
        treatment=[{"marker": "b", "coefficients": [0, -0.1 * 3**0.5]}],
        events=[300],
    )
    assert figures(several) == pytest.approx(figures(arms(events=[300])), rel=1e-5)


@pytest.mark.parametrize(
    ("prior", "parts"),
    [
        (normal(-0.3, 0.2), [(1, stats.norm(-0.3, 0.2))]),
        ({"family": "cauchy", "location": -0.3, "scale": 0.1}, [(1, stats.cauchy(-0.3, 0.1))]),
        (
            {"family": "mixture", "components": [normal(-0.3, 0.05, weight=0.8), normal(0, 1, weight=0.2)]},
            [(0.8, stats.norm(-0.3, 0.05)), (0.2, stats.norm(0, 1))],
        ),
    ],
)
def test_assurance_is_power_averaged_with_the_subjects_held(prior, parts):
    (row,) = direct(prior, events=[400])["design"]
    grid = np.sinh(np.linspace(-3.5, 3.5, 141)) / 10 - 0.2
    effects = np.concatenate([law.ppf((np.arange(4000) + 0.5) / 4000) for _, law in parts])
    powers = np.interp(effects, grid, [exponential_power(effect, row["subjects"]) for effect in grid])
    want = powers.reshape(len(parts), -1).mean(axis=1) @ [weight for weight, _ in parts]
    assert row["assurance"] == pytest.approx(want, abs=row["assurance_error"] + 5e-4)
    assert row["assurance_error"] < 0.005


def test_a_joint_prior_counts_with_its_correlation():
    """Two direct effects with a correlation of −1 add up to a constant."""
    joint = {"family": "multivariate_normal", "mean": [-0.1, -0.2], "sd": [0.5, 0.5], "correlation": -1}
    shifts = [TREATED, TREATED | {"marker": "dose"}]
    terms = [covariate(shift["marker"], None) for shift in shifts]
    (row,) = direct(None, terms=terms, joint_prior=joint, treatment=shifts, events=[300])["design"]
    assert row["assurance"] == pytest.approx(row["power"], abs=1e-3)


def test_without_an_effect_the_power_is_the_level():
    (row,) = arms(terms=[term(fixed(0))], events=[200], one_sided_level=0.05)["design"]
    assert row["power"] == pytest.approx(0.05, abs=1e-4)


def test_the_direction_is_stated_and_harm_is_flagged():
    harm = direct(fixed(0.3), events=[300])
    assert (harm["direction"], codes(harm)) == ("higher", {"treatment_raises_hazard"})
    assert "higher" in harm["question"]
    assert harm["design"][0]["power"] > 0.7
    assert direct(fixed(0.3), events=[300], direction="Lower")["design"][0]["power"] < 1e-4
    assert not codes(direct(fixed(0.3), events=[300], direction="higher"))


@pytest.mark.parametrize("seed", range(4))
def test_random_designs_hold_the_median_and_need_the_fewest_events(seed):
    rng = Random(seed)
    trial = TRIAL | {"median_time": rng.uniform(1, 20), "accrual": rng.choice([0, 3]), "dropout_rate": rng.random() / 5}
    terms = [term(fixed(rng.uniform(0.2, 1.3))), term(fixed(rng.uniform(0, 3)), feature="slope", time_unit="year")]
    result = arms(terms=terms, trial=trial, at=[0, trial["median_time"]], power=0.85)
    start, median = result["marginal"]
    assert median["survival_control"] == pytest.approx(0.5, abs=1e-6)
    # Nobody has yet been selected out at time 0, so the two ratios agree there.
    assert start["hazard_ratio"] == pytest.approx(result["hazard_ratios"][0]["median"])
    fewer, enough = arms(terms=terms, trial=trial, events=[result["events_needed"] - 1, result["events_needed"]])[
        "design"
    ]
    assert fewer["power"] < 0.85 <= enough["power"]
    assert 0 <= result["subjects_needed"] - enough["subjects"] < 2.01


def test_units_of_time_and_of_a_logged_marker():
    terms = [term(fixed(3), "expit", modeled_as="log")]
    covariance = (np.array(PBC["covariance"]) / [[1, 12], [12, 144]]).tolist()
    other = PBC | {
        "mean": [0.5 + math.log(10), 0.2 / 12],
        "covariance": covariance,
        "time_unit": "months",
        "unit": "mg/L",
    }
    shift = {"coefficients": [0, -0.1 / 365.25], "time_unit": "day", "unit": "modeled"}
    result = arms(terms=terms, populations=[other], treatment=[shift], events=[300])
    assert figures(result) == pytest.approx(figures(arms(terms=terms, events=[300])), rel=1e-6)
    assert result["conversions"][0]["offset"] == pytest.approx(-math.log(10))


def test_treatment_leaves_a_random_effect_as_it_is():
    result = arms(terms=[term(fixed(2), feature="random_slope", time_unit="year")])
    assert result["marginal"][0]["hazard_ratio"] == pytest.approx(1)
    assert codes(result, "warning") == {"quantity_unread"}


def test_a_small_trial_is_flagged():
    assert codes(arms(events=[8]), "warning") == {"limited_accuracy"}


DIRECT = [*BODY["terms"], covariate("treated", fixed(-0.1))]
TIME_SPLINE = {"kind": "b_spline", "knots": [2], "boundary": [0, 6]}


@pytest.mark.parametrize(
    ("change", "path", "words"),
    [
        ({"terms": [term(fixed(500))]}, "trial.median_time", "No baseline"),
        ({"terms": [term(fixed(0))], "power": 0.8}, "power", "No number of events"),
        ({"direction": "higher", "power": 0.8}, "power", "No number of events"),
        ({"terms": [term(fixed(1e-6))], "power": 0.8}, "power", "No number of events"),
        ({"power": 0.01}, "power", "one_sided_level"),
        ({"terms": [term(fixed(1), cause="death"), term(fixed(1), cause="graft")]}, "terms[1].cause", "competing"),
        ({"terms": [term(fixed(1), feature="growth_rate", time_unit="year")]}, "terms[0].feature", "Stein-Fojo"),
        ({"terms": [term(fixed(1), "log")]}, "populations[0]", "undefined"),
        (
            {
                "terms": [term(fixed(1), "log")],
                "populations": [LEVELS_ONLY | {"mean": [6, -0.0]}],
                "treatment": [{"coefficients": [-5]}],
            },
            "treatment",
            "treated subjects",
        ),
        ({"terms": [term(fixed(1), over_time=TIME_SPLINE, time_unit="year")]}, "terms[0].over_time.boundary", "Widen"),
        ({"populations": []}, "populations", "mixed model"),
        ({"terms": DIRECT}, "populations", "add it to treatment"),
        ({"terms": DIRECT, "treatment": [TREATED | {"coefficients": [1, 1]}]}, "treatment[0].coefficients", "constant"),
        (
            {"terms": DIRECT, "treatment": [TREATED], "populations": [PBC, {"marker": "treated", "share": 0.5}]},
            "populations[1]",
            "within an arm",
        ),
        ({"treatment": [SLOWER, SLOWER]}, "treatment[1].marker", "already"),
        ({"treatment": [TREATED]}, "treatment[0].marker", "No term"),
        ({"populations": [PBC | {"unit": "mg/L"}]}, "treatment[0].unit", "either"),
        (
            {"terms": [term(fixed(1), modeled_as="log")], "treatment": [SLOWER | {"unit": "mg/dL"}]},
            "treatment[0].unit",
            "modeled",
        ),
        ({"populations": [{"share": 0.5}]}, "populations[0].share", "no covariate"),
        ({"populations": [PBC | {"time_unit": None}]}, "populations[0].time_unit", "slope"),
        ({"trial": TRIAL | {"accrual": 0, "follow_up": 0}}, "trial.follow_up", "Nobody"),
    ],
)
def test_refusals_name_their_cause(change, path, words):
    error = refusal("arms", **BODY | change)
    assert error["path"] == path
    assert words in error["message"]


def test_diagnostics_reads_the_same_populations():
    logged = [term(normal(), "log")]
    population = {"mean": [10, 0], "covariance": [[100, 0], [0, 0]], "time_unit": "year", "unit": "mg/L"}
    assert refusal("diagnostics", terms=logged, populations=[population])["path"] == "populations[0].follow_up"
    hinged = [term(normal(), {"kind": "standardize", "center": 0.5, "scale": 1}, "log")]
    result = answer("diagnostics", terms=hinged, populations=[population | {"follow_up": 5, "residual_sd": 2}])
    assert result["domain"][0]["p_outside"] == pytest.approx(special.ndtr(-0.5))


def test_a_shifted_covariate_cannot_have_more_spread_than_the_arms_give_it():
    shifted = {"populations": [], "treatment": [{"marker": "SBP", "coefficients": [-5]}]}
    error = refusal("arms", **BODY | shifted | {"terms": [covariate("SBP", fixed(0.06), reference_sd=15)]})
    assert error["path"] == "terms[0].reference_sd"
    # As a sample of 40 gives it for an indicator of the arm.
    indicator = covariate("treated", fixed(-0.3), reference_sd=0.5 * math.sqrt(40 / 39))
    assert figures(direct(None, terms=[indicator])) == figures(direct(fixed(-0.3)))


def test_a_time_past_the_trials_end_is_pointed_out():
    assert "extrapolation" not in codes(arms(at=[6]))
    assert [each["path"] for each in arms(at=[6, 50])["findings"] if each["code"] == "extrapolation"] == ["at[1]"]
