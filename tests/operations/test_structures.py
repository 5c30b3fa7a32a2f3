"""Bases, functions of time, causes and kinetics, through each operation. R's figures are from splines and rms."""

import math

import numpy as np
import pytest
from scipy import stats

from tests.support import answer, codes, fixed, normal, refusal, reply_to, standardize, term

YEAR = {"time_unit": "year"}
NS = {"kind": "natural_spline", "knots": [4, 4.6], "boundary": [3, 6]}
BS = {"kind": "b_spline", "knots": [4.3], "boundary": [3, 6], "degree": 2}
RCS = {"kind": "restricted_cubic", "knots": [3, 4, 4.6, 6]}
STEPS = {"kind": "steps", "knots": [4, 5]}
# Each basis's columns at two levels.
FROM_R = [
    (
        NS,
        [4.2, 3.1],
        [
            [0.1178793120149275, 0.5670550041542242, -0.3316009828358181],
            [-0.03569552929122313, 0.0871950949453514, -0.05129123232079493],
        ],
    ),
    (
        NS,
        [2, 7],
        [
            [0.3602063617925659, -0.8747868786390883, 0.5145805168465225],
            [-1.084474885844749, 0.4908675799086759, 1.593607305936073],
        ],
    ),
    (BS, [3.3, 6], [[0.3852071005917158, 0.02307692307692305, 0], [0, 0, 1]]),
    (RCS, [4.2, 6.5], [[4.2, 0.1920000000000001, 0.0008888888888888914], [6.5, 3.146666666666666, 0.6533333333333329]]),
    (STEPS, [4, 5], [[1, 0], [0, 1]]),
]


def joint(mean, sd=None):
    sd = sd or [0.1 * (place + 1) for place in range(len(mean))]
    return {"family": "multivariate_normal", "mean": mean, "covariance": np.diag(np.square(sd)).tolist()}


def column(result, name="log_median", table="hazard_ratios"):
    return [row[name] for row in result[table]]


@pytest.mark.parametrize(("basis", "levels", "columns"), FROM_R)
def test_a_basis_has_the_columns_that_r_gives(basis, levels, columns):
    difference, mean = np.diff(columns, axis=0)[0], [0.3, -0.7, 1.1][: len(columns[0])]
    row = {"from": levels[0], "to": levels[1]}
    result = answer("hazard-ratios", terms=[term(basis=basis)], joint_prior=joint(mean), contrasts=[row])
    assert column(result) == pytest.approx([difference @ mean], rel=1e-12)
    assert column(result, "log_sd") == pytest.approx(
        [np.linalg.norm(difference * [0.1, 0.2, 0.3][: len(mean)])], rel=1e-12
    )
    # The same columns serve as functions of time.
    timed = term(over_time=basis, **YEAR)
    rows = [{"by": 2, "time": 12 * level, "time_unit": "month"} for level in levels]
    result = answer("hazard-ratios", terms=[timed], joint_prior=joint(mean), contrasts=rows)
    assert column(result) == pytest.approx(2 * np.array(columns) @ mean, rel=1e-12)


def test_a_level_that_converts_to_a_knot_is_in_the_interval_above_it():
    steps = term(fixed(1), basis={"kind": "steps", "knots": [k / 10 for k in range(1, 30)]}, unit="g/L")
    rows = [{"from": 10 * k - 0.001, "to": 10 * k, "unit": "mg/dL"} for k in range(1, 30)]
    assert column(answer("hazard-ratios", terms=[steps], contrasts=rows)) == [1] + [0] * 28


def test_in_a_product_of_bases_the_terms_own_varies_fastest():
    both = term(basis=STEPS, over_time={"kind": "steps", "knots": [1, 2]}, **YEAR)
    rows = [{"from": 0, "to": level, "time": time} for time in (1.5, 2.5) for level in (4.5, 5.5)]
    assert column(answer("hazard-ratios", terms=[both], joint_prior=joint([1, 2, 3, 4]), contrasts=rows)) == [
        1,
        2,
        3,
        4,
    ]


def test_causes_vary_between_contrasts_and_levels_and_share_a_term_without_one():
    terms = [term(normal(0.1, 0.3)), term(normal(0.5, 0.4), cause="death")]
    body = {"terms": terms, "causes": ["relapse", "death"], "contrasts": [{"by": 1}, {"by": 2}]}
    result = answer("hazard-ratios", **body, levels=[0.5, 0.9], thresholds=[2])
    assert column(result, "cause") == ["relapse", "relapse", "death", "death"] * 2
    assert column(result)[::2] == pytest.approx([0.1, 0.6, 0.2, 1.2])
    assert column(result, "log_sd")[::2] == pytest.approx([0.3, 0.5, 0.6, 1.0])
    expected = stats.norm([0.1, 0.6, 0.2, 1.2], [0.3, 0.5, 0.6, 1.0])
    assert column(result, "p_above", "probabilities") == pytest.approx(expected.sf(math.log(2)))
    assert column(answer("densities", **body, at=[1]), "density_hazard_ratio", "densities") == pytest.approx(
        expected.pdf(0)
    )


def test_draws_keep_the_correlation_between_causes():
    prior = {"family": "multivariate_normal", "mean": [0, 0], "covariance": [[1, 0.8], [0.8, 1]]}
    terms = [term(cause="relapse"), term(cause="death")]
    result = answer("draws", terms=terms, joint_prior=prior, contrasts=[{"by": 1}], n=4000, seed=1)
    pairs = np.reshape(column(result, "log_hazard_ratio", "contrast_draws"), (-1, 2))
    assert np.corrcoef(pairs.T)[0, 1] == pytest.approx(0.8, abs=0.03)


def test_a_curve_over_time_has_its_slope_and_its_turn():
    # 2 (t − 4 log t) turns at t = 4.
    terms = [term(fixed(value), over_time={"kind": kind}, **YEAR) for value, kind in ((1, "linear"), (-4, "log"))]
    result = answer("curves", terms=terms, contrast=[{"by": 2}], at=[1, 8])
    assert column(result, table="curve") == pytest.approx([2, 2 * (8 - 4 * math.log(8))])
    assert column(result, "local_median", "curve") == pytest.approx([-6, 1])
    assert column(result, "at", "turning_points") == pytest.approx([4])


def test_each_cause_has_its_own_turning_point():
    terms = [term(fixed(1), "square"), term(fixed(-2), cause="relapse"), term(fixed(-6), cause="death")]
    result = answer("curves", terms=terms, reference=0, at=[0, 5])
    assert [(row["cause"], row["at"]) for row in result["turning_points"]] == [("relapse", 1), ("death", 3)]


@pytest.mark.parametrize(
    ("before", "after"),
    [
        ({"basis": NS}, {"basis": RCS}),
        ({"basis": NS}, {"unit": "g/L"}),
        ({"basis": RCS}, {"unit": "g/L", "basis": {"kind": "natural_spline"}}),
        ({"basis": BS}, {"transform": [standardize(4, 2)]}),
        ({"basis": STEPS}, {"unit": "mg/L"}),
        ({"over_time": NS, **YEAR}, {"unit": "g/L", "time_unit": "day"}),
        ({"over_time": {"kind": "linear"}, "cause": "death", **YEAR}, {"time_unit": "month"}),
    ],
)
def test_a_rescaled_structure_keeps_its_hazard_ratios(before, after):
    old = [term(normal(0.1, 0.7), **before)]
    rows = [{"from": 4.2, "to": to, "unit": "mg/dL", "time": 5, **YEAR} for to in (3.1, 5.5)]
    moved = answer("rescale", terms=old, to=[term(**after) | after])
    new = {name: moved[name] for name in ("terms", "joint_prior", "causes")}
    theirs, ours = (answer("hazard-ratios", **body, contrasts=rows) for body in ({"terms": old}, new))
    for name in ("log_median", "log_sd"):
        assert column(ours, name) == pytest.approx(column(theirs, name), rel=1e-9)


@pytest.mark.parametrize("basis", [RCS | {"knots": [3, 4, 4.7, 6]}, BS, {"kind": "steps", "knots": [3, 4, 5]}])
def test_a_basis_of_other_curves_is_another_model(basis):
    assert refusal("rescale", terms=[term(normal(), basis=NS)], to=[term(basis=basis)])["code"] == "not_equivalent"


def test_diagnostics_judge_knots_intervals_and_swing():
    def found(prior, basis=NS, **more):
        stated = term(prior, basis=basis, range={"lower": 3, "upper": 6})
        return codes(answer("diagnostics", terms=[stated], **more), "warning", "error")

    assert not found(normal(0, 0.3))
    assert found(normal(0, 30)) == {"prior_too_flexible"}
    assert found(normal(0, 0.3), NS | {"knots": [4, 7], "boundary": [3, 8]}) == {"knot_outside_range"}
    levels = [*np.linspace(3, 3.9, 30), 4.2, *np.linspace(4.7, 6, 30)]
    assert found(normal(0, 0.3), values=[{"subject": k, "value": x} for k, x in enumerate(levels)]) == {"few_subjects"}


def test_design_needs_a_pilot_for_a_column_of_a_basis():
    body = {"terms": [term(normal(0, 0.5), basis=NS)], "term": "m[2]", "events": [100]}
    assert refusal("design", **body, marker_known_exactly=True, term_sd=1)["code"] == "measurement_required"
    # One event is worth 1 / (0.2² × 50), and the prior 1 / 0.5².
    assert answer("design", **body, pilot={"se": 0.2, "events": 50})["prior_events"]["elir"] == pytest.approx(8)


LOG_TIME = {"over_time": {"kind": "log"}, **YEAR}


@pytest.mark.parametrize(
    ("fields", "rows", "code", "path"),
    [
        ({"basis": NS | {"knots": [4.6, 4]}}, [{}], "invalid_request", "terms[0].basis.knots[1]"),
        ({"basis": NS | {"knots": [4, 4]}}, [{}], "invalid_request", "terms[0].basis.knots[1]"),
        ({"basis": NS | {"knots": [4, 7]}}, [{}], "invalid_request", "terms[0].basis.knots[1]"),
        ({"basis": NS | {"boundary": [6, 3]}}, [{}], "invalid_request", "terms[0].basis.boundary"),
        ({"basis": RCS | {"degree": 2}}, [{}], "invalid_request", "terms[0].basis.degree"),
        ({"basis": STEPS | {"knots": list(range(31))}}, [{}], "limit_exceeded", "terms[0].basis.knots"),
        ({"basis": BS}, [{"to": 7}], "outside_domain", "contrasts[0].to"),
        ({"basis": NS}, [{"from": None, "to": None, "by": 1}], "start_required", "contrasts[0].from"),
        ({"over_time": {"kind": "log"}}, [{}], "invalid_request", "terms[0].time_unit"),
        (LOG_TIME, [{}], "start_required", "contrasts[0].time"),
        (LOG_TIME, [{"time": 1}, {"time": 0}], "outside_domain", "contrasts[1].time"),
        (LOG_TIME, [{"time": 1, "label": "a"}, {"time": 2, "label": "a"}], "invalid_request", "contrasts[1].time"),
        ({"cause": "deaht"}, [{}], "invalid_request", "terms[0].cause"),
    ],
)
def test_bad_input_is_refused_at_its_field(fields, rows, code, path):
    rows = [{"from": 4, "to": 5} | row for row in rows]
    error = refusal("hazard-ratios", terms=[term(normal(), **fields)], causes=["death"], contrasts=rows)
    assert (error["code"], error["path"]) == (code, path)


@pytest.mark.parametrize("partner", [{"over_time": {"kind": "steps", "knots": [2]}, **YEAR}, {"cause": "death"}])
@pytest.mark.parametrize("name", ["own", "other"])
def test_design_needs_a_pilot_for_either_part_of_an_association(partner, name):
    arm = {"marker": "arm", "feature": "covariate", "reference_sd": 0.5, "prior": normal()}
    terms = [arm | {"name": "own"}, arm | partner | {"name": "other"}]
    assert refusal("design", terms=terms, causes=["death", "relapse"], term=name)["code"] == "measurement_required"


def test_design_takes_a_covariate_that_has_one_term_for_each_cause():
    arm = {"marker": "arm", "feature": "covariate", "reference_sd": 0.5, "prior": normal(0, 0.2)}
    result = answer("design", terms=[arm | {"cause": "death"}, arm | {"cause": "relapse"}], term="arm_death")
    assert result["prior_events"]["elir"] == pytest.approx(1 / (0.2 * 0.5) ** 2)


def test_terms_for_each_cause_rescale_to_a_shared_one_and_an_excess():
    old = [term(normal(0.2, 0.1), cause="a"), term(normal(0.5, 0.1), cause="b")]
    moved = answer("rescale", terms=old, to=[term(name="shared"), term(cause="b")])
    assert ([each["cause"] for each in moved["terms"]], moved["causes"]) == ([None, "b"], ["a", "b"])
    assert moved["joint_prior"]["mean"] == pytest.approx([0.2, 0.3])
    assert np.ravel(moved["joint_prior"]["covariance"]) == pytest.approx([0.01, -0.01, -0.01, 0.02])


def test_a_time_in_months_does_not_silently_make_a_slope_monthly():
    terms = [term(fixed(0.01), feature="slope", over_time={"kind": "linear"}, **YEAR)]
    row = {"by": -5, "time": 24, "time_unit": "month"}
    assert refusal("hazard-ratios", terms=terms, contrasts=[row])["path"] == "contrasts[0].time_unit"
    confirmed = answer("hazard-ratios", terms=terms, contrasts=[row | {"unit": "mg/dL per month"}])
    assert column(confirmed) == pytest.approx([0.01 * -60 * 2])


@pytest.mark.parametrize(("follow_up", "found"), [(6, set()), (7, {"outside_domain"})])
def test_a_b_spline_of_time_must_cover_follow_up(follow_up, found):
    population = {"mean": [4, 0], "covariance": [[1, 0], [0, 1]], "follow_up": follow_up, **YEAR}
    timed = term(normal(0, 0.1), over_time=BS | {"boundary": [0, 6]}, **YEAR)
    assert codes(answer("diagnostics", terms=[timed], populations=[population]), "error") == found


QUADRATIC, LINEAR_IN_TIME = [term(), term(None, "square")], [term(), term(over_time={"kind": "linear"}, **YEAR)]


@pytest.mark.parametrize(
    ("terms", "rows", "status"),
    [
        (QUADRATIC, [{"from": 1, "to": 2}, {"from": 1.018, "to": 2.036}], 422),
        (QUADRATIC, [{"from": 4, "to": 5}, {"from": 4, "to": 5.1}], 422),
        (QUADRATIC, [{"from": 4, "to": 5}, {"from": 4, "to": 6}], 200),
        (QUADRATIC, [{"from": 7.2, "to": 7.3}, {"from": 7.4, "to": 7.5}], 200),
        (LINEAR_IN_TIME, [{"by": 1, "time": 1, "time_unit": "month"}, {"by": 1, "time": 4, "time_unit": "week"}], 422),
        (LINEAR_IN_TIME, [{"by": 1, "time": 4}, {"by": 1, "time": 5}], 200),
    ],
)
def test_beliefs_that_would_be_magnified_within_their_own_contrasts_are_refused(terms, rows, status):
    contrasts = [row | {"label": label} for row, label in zip(rows, "ab", strict=True)]
    beliefs = [{"label": label, "lower": 1, "upper": 1.5, "level": 0.95} for label in "ab"]
    assert reply_to("elicit", {"terms": terms, "contrasts": contrasts, "beliefs": beliefs}).status == status


@pytest.mark.parametrize(
    ("old", "to"),
    [
        ([{"basis": NS | {"knots": [5, 8, 15], "boundary": [1, 50_000]}}], [{"basis": {"kind": "restricted_cubic"}}]),
        (
            [{"transform": [standardize(1e7, 1), *more]} for more in ([], [{"kind": "square"}])],
            [{}, {"transform": [{"kind": "square"}]}],
        ),
    ],
)
def test_a_prior_that_a_rounded_covariance_would_change_is_not_rescaled(old, to):
    terms, to = [term(normal(1, 1)) | each for each in old], [term() | each for each in to]
    assert refusal("rescale", terms=terms, to=to)["code"] == "accuracy_not_reached"


@pytest.mark.parametrize(
    ("fields", "row"),
    [
        ({"feature": "slope", "modeled_as": "log"}, {"by": 1, "unit": "modeled"}),
        ({"feature": "slope", "modeled_as": "log"}, {"ratio": math.e}),
        ({"feature": "growth_rate"}, {"by": 1}),
    ],
)
def test_the_unit_that_such_a_refusal_offers_is_taken(fields, row):
    terms, row = (
        [term(fixed(1), over_time={"kind": "linear"}, **fields, **YEAR)],
        row | {"time": 24, "time_unit": "month"},
    )
    unit = refusal("hazard-ratios", terms=terms, contrasts=[row])["message"].rpartition(" as ")[2][:-1]
    assert column(answer("hazard-ratios", terms=terms, contrasts=[row | {"unit": unit}])) == pytest.approx([24])


def test_a_curves_time_in_months_does_not_make_its_slopes_monthly():
    terms = [term(fixed(1), feature="slope", over_time={"kind": "linear"}, **YEAR)]
    assert refusal("curves", terms=terms, reference=0, at=[1], time=24, time_unit="month")["path"] == "time_unit"


def test_design_sees_a_products_time_varying_part_in_either_order():
    a, b = ({"marker": name, "feature": "covariate", "prior": normal()} for name in "ab")
    terms = [a, b, a | {"times": "b", "name": "ab"}, b | {"times": "a", "over_time": {"kind": "linear"}, **YEAR}]
    assert refusal("design", terms=terms, term="ab", term_sd=1)["code"] == "measurement_required"
