import math

import pytest

from tests.support import answer, fixed, normal, refusal, term

FLAT = {"subject": "A", "coefficients": [1]}
CURVED = {"subject": "B", "coefficients": [2, 3, 0.5]}  # B − A = 1 + 3t + t²/2
JOINED = {"subject": "b", "times": [0, 1, 3, 5], "values": [1, 3, 2, 2]}  # B − A = 0, 2, 1, 1


def log_ratios(stated, b, at, a=FLAT, **more):
    rows = answer("trajectories", terms=stated, trajectories=[a, b], time_unit="year", at=at, **more)["hazard_ratios"]
    return [row["log_median"] for row in rows]


def integral(t):
    return t + 1.5 * t**2 + t**3 / 6


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [1, 9]),
        ({"lag": 6, "time_unit": "month"}, [1, 1 + 4.5 + 1.125]),
        ({"feature": "slope"}, [3, 5]),
        ({"feature": "slope", "time_unit": "month"}, [3 / 12, 5 / 12]),
        ({"feature": "acceleration"}, [1, 1]),
        ({"feature": "area"}, [0, integral(2)]),
        ({"feature": "area", "time_unit": "month", "window": 12}, [0, 12 * (integral(2) - integral(1))]),
        ({"feature": "average"}, [1, integral(2) / 2]),
        ({"feature": "average", "window": 5, "lag": 1}, [1, integral(1)]),
        ({"feature": "change"}, [0, 8]),
        ({"feature": "change", "window": 1}, [0, 4.5]),
        ({"feature": "random_intercept"}, [1, 1]),
        ({"feature": "random_slope"}, [3, 3]),
        ({"transform": [{"kind": "log"}]}, [math.log(2), math.log(10)]),
    ],
)
def test_every_feature_of_a_polynomial(fields, expected):
    assert log_ratios([term(fixed(1), **{"time_unit": "year", **fields})], CURVED, [0, 2]) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("fields", "expected"),
    [
        ({}, [1, 2, 1]),
        ({"feature": "slope"}, [2, -0.5, 0]),
        ({"feature": "area"}, [0.25, 1, 5]),
        ({"feature": "average", "window": 3.5}, [0.5, 1, 4.75 / 3.5]),
    ],
)
def test_every_feature_of_joined_points(fields, expected):
    assert log_ratios([term(fixed(1), time_unit="year", **fields)], JOINED, [0.5, 1, 4]) == pytest.approx(expected)


def test_a_log_marker_must_say_which_scale_its_numbers_are_on():
    terms = [term(fixed(1), modeled_as="log")]
    assert (
        refusal("trajectories", terms=terms, trajectories=[FLAT, CURVED], time_unit="year", at=[1])["code"]
        == "ambiguous_unit"
    )
    assert log_ratios(terms, {**CURVED, "unit": "modeled"}, [2], {**FLAT, "unit": "modeled"}) == pytest.approx([9])
    # Points in a natural unit are joined on the modeled scale.
    assert log_ratios(terms, {**JOINED, "unit": "g/L"}, [0.5], {**FLAT, "unit": "g/L"}) == pytest.approx(
        [math.log(3) / 2]
    )


def test_an_interaction_with_a_covariate_and_an_unmoved_marker():
    terms = [
        term(fixed(1), times="treated"),
        {"marker": "treated", "feature": "covariate", "prior": fixed(0)},
        term(normal(), marker="other"),
    ]
    arms = [{"subject": subject, "marker": "treated", "coefficients": [arm]} for subject, arm in (("A", 0), ("B", 1))]
    courses = [{**FLAT, "marker": "m"}, {**CURVED, "marker": "m"}]
    rows = answer("trajectories", terms=terms, trajectories=courses + arms, time_unit="year", follow_up=2, points=3)[
        "hazard_ratios"
    ]
    assert {row["time"]: row["log_upper"] for row in rows} == pytest.approx({0: 2, 1: 5.5, 2: 10})


@pytest.mark.parametrize(
    ("stated", "b", "code", "path"),
    [
        (term(normal(), "log"), {"subject": "B", "coefficients": [1, -1]}, "outside_domain", "trajectories[1]"),
        (term(normal()), JOINED, "invalid_request", "trajectories[1].times"),
        (term(normal()), FLAT, "invalid_request", "trajectories[1].subject"),
        (term(normal(), "square", feature="random_intercept"), CURVED, "start_required", "terms[0]"),
    ],
)
def test_refusals(stated, b, code, path):
    error = refusal("trajectories", terms=[stated], trajectories=[FLAT, b], time_unit="year", at=[0, 6])
    assert (error["code"], error["path"]) == (code, path)


def test_a_fault_at_a_chosen_time_is_one_of_follow_up():
    spline = term(normal(), time_unit="year", over_time={"kind": "b_spline", "knots": [2], "boundary": [0, 5]})
    request = {"terms": [spline], "trajectories": [FLAT, CURVED], "time_unit": "year"}
    assert refusal("trajectories", follow_up=10, **request)["path"] == "follow_up"
    assert refusal("trajectories", at=[1, 10], **request)["path"] == "at[1]"
    assert refusal("trajectories", follow_up=5, points=100_000, **request)["path"] == "points"
