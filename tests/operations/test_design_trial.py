"""design with a trial. The validation compares many more links with simulated trials."""

import json
import math
import os
import subprocess
import sys

import numpy as np
import pytest
from scipy import integrate, special

from jmprior.core.trials.cohort import Cohort
from jmprior.schemas.design import DesignRequest
from tests.planned_trials import MARKER, SLOPE, TRIAL, VALUE, asked, linked
from tests.support import answer, codes, normal, refusal, reply_to, standardize, term

TREATED = {"marker": "treated", "name": "treated", "feature": "covariate", "unit": None, "time_unit": None}
INTERCEPT_ALONE = MARKER | {"covariance": [[1, 0], [0, 0]]}
CAUSES = [linked(0, name=cause, cause=cause) for cause in ("graft", "death")]


def design(*terms, **fields):
    return answer("design", **asked(*terms, **fields))


def one_event(*terms, **fields):
    return design(*terms, **fields)["design"][0]["standard_error"]


def at_risk(t, trial):
    """Without an association, times to the event are exponential."""
    followed = min((trial["accrual"] + trial["follow_up"] - t) / trial["accrual"], 1)
    return followed * 0.5 ** (t / trial["median_time"]) * math.exp(-trial.get("dropout_rate", 0) * t)


def over_events(function, trial):
    """The integral of a function of time over the events that the trial sees in one subject."""
    end, rate = trial["accrual"] + trial["follow_up"], math.log(2) / trial["median_time"]
    points = [*trial["visits"], trial["follow_up"]]
    return integrate.quad_vec(lambda t: function(t) * rate * at_risk(t, trial), 0, end, points=points)[0]


def without_association(loadings, population, trial):
    """For rare events and no association, the information is the covariance of the features' best predictions.

    Where events are common, the later measurements of those who survive add to it.
    """
    covariance = np.array(population["covariance"])

    def predicted(t):
        design = np.array([[1, visit] for visit in trial["visits"] if visit <= t]).reshape(-1, 2)
        noise = population["residual_sd"] ** 2 * np.eye(len(design))
        shared = np.array(loadings(t)) @ covariance @ design.T
        return shared @ np.linalg.solve(design @ covariance @ design.T + noise, shared.T)

    return math.sqrt(np.linalg.inv(over_events(predicted, trial) / over_events(lambda t: 1, trial))[-1, -1])


@pytest.mark.parametrize(
    ("terms", "wanted"),
    [
        ([linked(0.3)], 0.84),
        ([linked(1.2)], 1.19),
        ([linked(2, **SLOPE)], 9.1),
        ([linked(1.1, **VALUE), linked(2, **SLOPE)], 17.3),
    ],
)
def test_the_standard_error_is_that_of_simulated_subjects_scores(terms, wanted):
    """The figures are from differences of the joint log likelihoods of 20,000 subjects."""
    (row,) = design(*terms)["design"]
    assert row["standard_error"] == pytest.approx(wanted, rel=0.025)
    assert 0 < row["error_estimate"] < 0.04 * wanted


FEATURES = {
    "value": ([{}], lambda t: [[1, t]]),
    "slope beside value": ([VALUE, SLOPE], lambda t: [[1, t], [0, 1]]),
    "area": ([{"feature": "area"}], lambda t: [[t, t * t / 2]]),
    "average": ([{"feature": "average"}], lambda t: [[1, t / 2]]),
    "change": ([{"feature": "change", "window": 1.5}], lambda t: [[0, min(t, 1.5)]]),
    "lag": ([{"lag": 0.7}], lambda t: [[1, max(t - 0.7, 0)]]),
    "in time": ([VALUE, {"name": "fading", "over_time": {"kind": "linear"}}], lambda t: [[1, t], [t, t * t]]),
}


@pytest.mark.parametrize("name", FEATURES)
def test_rare_events_and_no_association_have_a_closed_form(name):
    (fields, loadings), rng = FEATURES[name], np.random.default_rng(list(FEATURES).index(name))
    visits = np.sort(rng.uniform(0, 4, 5)).tolist()
    trial = TRIAL | {"visits": visits, "median_time": 10 ** rng.uniform(2, 4), "dropout_rate": rng.uniform(0, 0.2)}
    population = MARKER | {"residual_sd": rng.uniform(0.1, 1)}
    found = design(*(linked(0, **each) for each in fields), trial=trial, populations=[population])
    assert found["design"][0]["standard_error"] == pytest.approx(
        without_association(loadings, population, trial), rel=0.02
    )
    assert found["events_per_subject"] == pytest.approx(over_events(lambda t: 1, trial), rel=1e-3, abs=0)
    attended = sum(at_risk(visit, trial) for visit in visits)
    assert found["schedules"][0]["visits_per_subject"] == pytest.approx(attended, rel=1e-3)


@pytest.mark.parametrize("seed", [1002, 1009, 1016, 1055, 1062])
def test_the_error_estimate_covers_a_feature_that_grows_within_each_cell_of_time(seed):
    rng = np.random.default_rng(seed)
    visits = np.sort(rng.uniform(0, 4, rng.integers(3, 9))).tolist()
    trial = TRIAL | {"visits": visits, "median_time": 10 ** rng.uniform(3, 4), "dropout_rate": rng.uniform(0, 0.3)}
    population = MARKER | {"residual_sd": rng.uniform(0.1, 1.2)}
    (row,) = design(linked(0, feature="area"), trial=trial, populations=[population])["design"]
    wanted = without_association(FEATURES["area"][1], population, trial)
    assert row["standard_error"] == pytest.approx(wanted, abs=row["error_estimate"])


def test_markers_without_an_association_cost_another_nothing():
    others = [linked(0, marker=marker, name=marker) for marker in "no"]
    found = one_event(*others, linked(1.2, **VALUE), populations=[MARKER | {"marker": marker} for marker in "mno"])
    assert found == pytest.approx(1.19, rel=0.025)


def test_a_curved_link_of_a_marker_without_error_has_its_own_variance():
    """With m normal of mean 0.5 and SD 1, var(m²) = 2 + 4 × 0.5² and var(exp m) = (e − 1) e²."""
    populations = [INTERCEPT_ALONE | {"mean": [0.5, 0], "residual_sd": 0}]
    assert one_event(linked(0, "square"), populations=populations) == pytest.approx(3**-0.5, rel=0.01)
    assert one_event(linked(0, "exp"), populations=populations) == pytest.approx(
        (math.e - 1) ** -0.5 / math.e, rel=0.01
    )


@pytest.mark.parametrize("coefficient", [1.25, 5])
def test_a_strong_covariate_has_the_information_of_coxs_model(coefficient):
    """∫ var(x | event at t) dF(t), for a standard normal x and no censoring before the trial's end."""
    x = np.linspace(-9, 9, 1201)
    weights = special.softmax(-x * x / 2)
    cumulative = np.exp(np.linspace(-60, 25, 3401))[:, None] * np.exp(coefficient * x)
    # The trial ends at the median. These times are equally spaced in their logs.
    events = (cumulative * np.exp(-cumulative) * weights)[np.exp(-cumulative) @ weights > 0.5]
    variances = events @ x**2 - (events @ x) ** 2 / events.sum(axis=1)
    trial = {"time_unit": "year", "accrual": 0, "follow_up": 9, "median_time": 9}
    found = one_event(linked(coefficient, **TREATED), trial=trial, populations=[{"mean": [0], "covariance": [[1]]}])
    assert found == pytest.approx(math.sqrt(events.sum() / variances.sum()), rel=0.02)


def test_a_covariate_takes_its_share_or_its_reference_sd():
    assert one_event(linked(0, **TREATED), populations=[{"share": 0.1}]) == pytest.approx(1 / 0.3, rel=0.01)
    found = design(linked(0, reference_sd=4, **TREATED), populations=[])
    assert found["design"][0]["standard_error"] == pytest.approx(1 / 4, rel=0.01)
    assert "undocumented_scale" in codes(found)


def test_a_cause_counts_only_its_own_events():
    trial = TRIAL | {"median_time": 100}
    found = design(*CAUSES, trial=trial, **shares(Death=0.2, graft=0.8))
    assert found["events_per_subject"] == pytest.approx(0.2 * over_events(lambda t: 1, trial), rel=1e-3)
    wanted = without_association(lambda t: [[1, t]], MARKER, trial)
    assert found["design"][0]["standard_error"] == pytest.approx(wanted, rel=0.01)


def test_the_same_trial_in_other_units_has_the_same_answer():
    request = asked(linked(1.1, **VALUE), linked(2, **SLOPE), trial=TRIAL | {"dropout_rate": 0.05})
    first = reply_to("design", request).body
    assert reply_to("design", request).body == first
    days, factor = 365.25, 10
    trial = {field: np.multiply(TRIAL[field], days).tolist() for field in TRIAL if field != "time_unit"}
    scales = factor * np.array([1, 1 / 12])
    population = {
        "mean": (MARKER["mean"] * scales).tolist(),
        "covariance": (MARKER["covariance"] * np.outer(scales, scales)).tolist(),
        "residual_sd": factor * MARKER["residual_sd"],
        "time_unit": "month",
    }
    other = one_event(
        linked(1.1 / factor, unit="mg/L", **VALUE),
        linked(2 * days / factor, unit="mg/L", time_unit="day", **SLOPE),
        trial=trial | {"time_unit": "day", "dropout_rate": 0.05 / days},
        populations=[population],
    )
    assert other * factor / days == pytest.approx(answer("design", **request)["design"][0]["standard_error"], rel=1e-8)


def test_the_effect_replaces_the_claimed_prior_median():
    assert one_event(linked(0.1), effect_coefficient=1.2) == one_event(linked(1.2))


def test_sizes_worth_and_the_rule_follow_from_the_standard_error():
    goals = {"events": [150], "effect_coefficient": 0.3, "power": 0.9, "success_probability": 0.975}
    found = design(term(normal(0.3, 0.2)), **goals)
    (row,) = found["design"]
    variance, per_subject = 150 * row["standard_error"] ** 2, found["events_per_subject"]
    assert found["events_needed"] == math.ceil((special.ndtri(0.975) + special.ndtri(0.9)) ** 2 * variance / 0.09)
    assert found["prior_events"]["moment"] == pytest.approx(variance / 0.04)
    assert row["subjects"] == math.ceil(150 / per_subject)
    for size in ("", "bayes_"):
        assert found[f"{size}subjects_needed"] == math.ceil(found[f"{size}events_needed"] / per_subject)
    # The posterior is normal, with the precisions added.
    se = row["standard_error"]
    critical = (special.ndtri(0.975) * math.hypot(1 / se, 5) - 0.3 * 25) * se**2
    assert row["type_one_error"] == pytest.approx(special.ndtr(-critical / se))


def test_a_schedule_has_the_answer_that_it_would_have_as_the_trials_own():
    dense, goals = [step / 4 for step in range(24)], {"events": [50, 200], "effect_coefficient": 2, "power": 0.8}
    found = design(linked(2, **SLOPE), schedules=[{"label": "dense", "visits": dense}, {"visits": [0, 2, 4]}], **goals)
    alone = design(linked(2, **SLOPE), trial=TRIAL | {"visits": dense}, **goals)
    own, more, fewer = found["schedules"]
    assert [own["label"], more["label"], fewer["label"]] == ["trial", "dense", "schedule 2"]
    assert fewer["relative_information"] < own["relative_information"] == 1 < more["relative_information"]
    assert more["subjects_needed"] == alone["subjects_needed"]
    for row, wanted in zip(found["by_schedule"][2:4], alone["design"], strict=True):
        assert row == {"label": "dense"} | {key: wanted[key] for key in row if key != "label"}


@pytest.mark.parametrize("visits", [[0, 1], [0, 1, 2, 12]])
def test_two_visits_and_unattended_ones_are_pointed_out(visits):
    assert "visit_schedule" in codes(design(linked(0.3), trial=TRIAL | {"visits": visits}), "warning")
    assert not codes(design(linked(0.3), events=[100]))


def test_a_handful_of_events_and_a_dropout_rate_in_percent_are_pointed_out():
    strong = design(linked(1.2), events=[100], effect_coefficient=1.2, power=0.8)
    assert codes(strong, "warning") == {"limited_accuracy"}
    assert codes(design(linked(0), events=[100], trial=TRIAL | {"dropout_rate": 2}), "warning") == {"heavy_dropout"}


def test_a_cohorts_columns_are_differences_from_the_mean_subject():
    request = DesignRequest.model_validate(
        asked(
            linked(0, standardize(1, 2), "expit", name="curved", lag=0.5),
            linked(0, **SLOPE, times="curved", time_unit="month", over_time={"kind": "log"}),
        )
    )
    model = request.build().model
    planned = request.planned(model)
    effects, t, shift = np.random.default_rng(1).normal(size=(40, 1, 2)), np.linspace(0.1, 6, 7), np.array([0.2, -0.1])

    def levels(lines):
        intercept, slope = lines[:, :1], lines[:, 1:]
        curved = special.expit((intercept + slope * np.maximum(t - 0.5, 0) - 1) / 2)
        return np.stack([curved, slope / 12 * curved * np.log(12 * t)], axis=-1)

    mean = np.array([MARKER["mean"]])
    found = Cohort(model, planned.trial, planned.populations).columns(effects, t, {"m": shift})
    assert found == pytest.approx(levels(mean + effects[:, 0] + shift) - levels(mean), abs=1e-12)


def visited(*visits):
    return {"trial": TRIAL | {"visits": list(visits)}}


def shares(**causes):
    return {"cause_shares": [{"cause": cause, "share": share} for cause, share in causes.items()]}


ONE, INVALID = [linked(1)], "invalid_request"
MANY = [linked(0.1, marker=f"m{place}", name=f"m{place}") for place in range(9)]


@pytest.mark.parametrize(
    ("terms", "fields", "code", "path", "words"),
    [
        ([linked(1, **SLOPE)], visited(0), INVALID, "trial.visits", "cannot identify a slope"),
        (ONE, visited(1, 1, 1), INVALID, "trial.visits", "cannot identify a slope"),
        (ONE, visited(0, 365, 730), INVALID, "trial.visits", "Nobody is still followed at 2"),
        (ONE, {"trial": TRIAL | {"dropout_rate": 20}}, INVALID, "trial.visits", "the dropout_rate"),
        (ONE, {"schedules": [{"visits": [0]}]}, INVALID, "schedules[0].visits", "cannot identify a slope"),
        (ONE, visited(0) | {"populations": [INTERCEPT_ALONE]}, INVALID, "trial.visits", "measurement error"),
        (ONE, {"trial": TRIAL | {"visits": None}}, INVALID, "trial.visits", "Give the visits"),
        (ONE, {"populations": [MARKER | {"residual_sd": None}]}, INVALID, "populations[0].residual_sd", "Give its"),
        (ONE, {"populations": []}, INVALID, "populations", "mixed model"),
        (ONE, {"trial": None}, "measurement_required", "pilot", "Give a trial"),
        (ONE, {"trial": None, "marker_known_exactly": True, "term_sd": 1}, INVALID, "populations", "Give a trial"),
        (ONE, {"pilot": {"se": 1, "events": 9}}, INVALID, "pilot", "one or the other"),
        (ONE, {"marker_known_exactly": True}, INVALID, "marker_known_exactly", "one or the other"),
        (ONE, {"schedules": [{"label": "trial", "visits": [0, 1]}]}, INVALID, "schedules[0].label", "labeled"),
        ([linked(300)], {}, INVALID, "trial.median_time", "No baseline hazard can reach"),
        ([linked(0)], {"trial": TRIAL | {"median_time": 1e15}}, INVALID, "trial", "Almost no subject"),
        (ONE, {"trial": TRIAL | {"median_time": 1e-90}}, "accuracy_not_reached", "trial", "cannot be found to 5%"),
        ([linked(30)], {}, "accuracy_not_reached", "trial", "cannot be found to 5%"),
        ([linked(1, **SLOPE)], {"populations": [INTERCEPT_ALONE]}, INVALID, "terms[0]", "same for all subjects"),
        ([linked(1, feature="acceleration")], {}, INVALID, "terms[0]", "same for all subjects"),
        (
            [linked(1, name="average", feature="average"), linked(1, **VALUE)],
            {"populations": [INTERCEPT_ALONE]},
            INVALID,
            "terms[1]",
            "cannot be told from the other terms",
        ),
        ([linked(1, feature="growth_rate")], {}, INVALID, "terms[0].feature", "Stein-Fojo"),
        ([linked(1, "log")], {}, "outside_domain", "populations[0]", "undefined"),
        (
            [linked(1, **TREATED)],
            {"populations": [{"share": 0.5, "residual_sd": 1}]},
            INVALID,
            "populations[0].residual_sd",
            "covariate",
        ),
        (CAUSES, {}, INVALID, "cause_shares", "graft, death"),
        (CAUSES, shares(graft=0.5, death=0.2), INVALID, "cause_shares", "add up to 0.7"),
        (CAUSES, shares(graft=0.5, deaths=0.5), INVALID, "cause_shares[1].cause", "Did you mean 'death'"),
        (ONE, shares(death=1), INVALID, "cause_shares", "no causes"),
        (MANY, {}, "limit_exceeded", "terms", "8 latent markers"),
    ],
)
def test_what_cannot_be_answered_is_refused_by_name(terms, fields, code, path, words):
    error = refusal("design", **asked(*terms, **fields))
    assert (error["code"], error["path"]) == (code, path)
    assert words in error["message"]


def test_the_bytes_do_not_depend_on_the_number_of_threads():
    program = "import sys, jmprior.operations.registry as r; print(r.execute('design', sys.argv[1].encode()).body)"
    command = [sys.executable, "-c", program, json.dumps(asked(linked(1.2, **VALUE)))]
    one, two = (subprocess.check_output(command, env=os.environ | {"OPENBLAS_NUM_THREADS": each}) for each in "12")
    assert b"standard_error" in one
    assert one == two
