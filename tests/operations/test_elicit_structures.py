"""elicit for splines, time-varying coefficients and causes, judged by the hazard ratios that its priors give."""

import math

import numpy as np
import pytest
from scipy import interpolate, stats

from tests.support import answer, normal, refusal, term

Z = stats.norm.isf(0.025)
KNOTS = np.array([3, 4, 4.6, 6])
NS = {"kind": "natural_spline", "knots": [4, 4.6], "boundary": [3, 6]}
RCS = {"kind": "restricted_cubic", "knots": KNOTS.tolist()}
BS = {"kind": "b_spline", "knots": [], "boundary": [3, 6]}
STEPS = {"kind": "steps", "knots": [3.5, 5, 5.5]}
NS_OF_TIME = {"kind": "natural_spline", "knots": [2], "boundary": [0, 5]}
CENTERS, SDS = np.array([0.5, 0.2, 0.7]), np.array([0.3, 0.2, 0.4])
SMOOTH = {"contrast": {"by": 2}, "lower": 0.8, "upper": 1.5, "departure": 1.7, "level": 0.95}
TREND, TREND_SD, DEPARTURE_SD = math.log(1.2) / 2, math.log(1.875) / 2 / Z, math.log(1.7) / Z


def beliefs(centers=CENTERS, sds=SDS, **more):
    return [
        {"label": f"c{j}", "lower": math.exp(center - Z * sd), "upper": math.exp(center + Z * sd), "level": 0.95} | more
        for j, (center, sd) in enumerate(zip(centers, sds, strict=True))
    ]


def levels(*ends, start=4):
    return [{"label": f"c{j}", "from": start, "to": end} for j, end in enumerate(ends)]


def times(*years):
    return [{"label": f"c{j}", "by": 10, "time": year} for j, year in enumerate(years)]


def varying(kind=NS_OF_TIME):
    return term(name="varying", over_time=kind, time_unit="year")


def moments(result, contrasts):
    """The log hazard ratios' medians, and their SDs."""
    priors = {name: result[name] for name in ("terms", "joint_prior", "causes")}
    rows = answer("hazard-ratios", **priors, contrasts=contrasts)["hazard_ratios"]
    return np.array([[row["log_median"], row["log_sd"]] for row in rows]).T


def independent(weights, centers=CENTERS, sds=SDS):
    """The moments of weighted sums of independent normals."""
    return pytest.approx(np.array([weights @ centers, np.linalg.norm(weights * sds, axis=1)]), abs=1e-9)


def natural_spline(knots):
    return interpolate.CubicSpline(knots, np.eye(len(knots)), bc_type="natural")


@pytest.mark.parametrize(
    ("basis", "curves"),
    [(NS, natural_spline(KNOTS)), (RCS, natural_spline(KNOTS)), (BS, interpolate.CubicSpline(KNOTS, np.eye(4)))],
)
def test_a_spline_interpolates_independent_hazard_ratios(basis, curves):
    result = answer("elicit", terms=[term(basis=basis)], contrasts=levels(3, 4.6, 6), beliefs=beliefs())
    x = [3, 3.3, 4.2, 4.6, 5.5, 6]
    assert moments(result, levels(*x)) == independent(curves(x)[:, [0, 2, 3]])


def test_steps_take_a_belief_for_each_interval_even_at_its_knot():
    result = answer("elicit", terms=[term(basis=STEPS)], contrasts=levels(3, 5, 5.5), beliefs=beliefs())
    assert moments(result, levels(2, 5.2, 7)) == independent(np.eye(3))
    assert moments(result, levels(7, start=5.2)) == independent(np.array([[0, -1, 1]]))


@pytest.mark.parametrize("kind", ["natural_spline", "restricted_cubic"])
def test_a_spline_with_many_knots_takes_a_belief_at_each(kind):
    knots = np.linspace(3, 6, 8).tolist()
    basis = {"knots": knots} if kind == "restricted_cubic" else {"knots": knots[1:-1], "boundary": [3, 6]}
    centers, sds, contrasts = np.arange(1, 8) / 10, np.arange(2, 9) / 20, levels(*knots[1:], start=3)
    result = answer(
        "elicit", terms=[term(basis=basis | {"kind": kind})], contrasts=contrasts, beliefs=beliefs(centers, sds)
    )
    assert moments(result, levels(5, start=3)) == independent(natural_spline(knots)([5])[:, 1:], centers, sds)


@pytest.mark.parametrize("basis", [NS, RCS])
@pytest.mark.parametrize(
    ("ends", "words"), [((3, 6), "fewer knots"), ((3, 5.95, 6), "nearly proportional"), ((3, 3.5, 4.2), "all but open")]
)
def test_beliefs_that_leave_a_spline_open_are_refused(basis, ends, words):
    error = refusal("elicit", terms=[term(basis=basis)], contrasts=levels(*ends), beliefs=beliefs()[: len(ends)])
    assert words in error["message"]


def test_a_belief_between_two_levels_sets_their_correlation():
    contrasts = [*levels(3, 4.6, 6), {"label": "c3", "from": 4.6, "to": 6}]
    body = {"terms": [term(basis=NS)], "contrasts": contrasts}
    result = answer("elicit", **body, beliefs=beliefs([*CENTERS, 0.5], [*SDS, 0.3]))
    # The hazard ratio at 3 stays independent of the other two.
    assert moments(result, [*contrasts[1:], {"from": 3, "to": 6}])[1] == pytest.approx([0.2, 0.4, 0.3, 0.5])
    assert "more knots" in refusal("elicit", **body, beliefs=beliefs([*CENTERS, 0.5], [*SDS, 0.1]))["message"]


def test_paired_draws_of_a_splines_coefficients_keep_their_covariance():
    sample = np.random.default_rng(1).normal(size=(100, 3)) * [1, 1e-3, 1e-3]
    studies = [{"term": f"m[{j + 1}]", "draws": column.tolist()} for j, column in enumerate(sample.T)]
    joint = answer("elicit", terms=[term(basis=RCS)], studies=studies)["joint_prior"]
    assert np.array(joint["covariance"]) == pytest.approx(np.cov(sample.T))


@pytest.mark.parametrize("kind", [NS_OF_TIME, {"kind": "restricted_cubic", "knots": [0, 2, 5]}])
def test_hazard_ratios_at_a_few_times_are_independent(kind):
    result = answer("elicit", terms=[term(), varying(kind)], contrasts=times(0, 2, 5), beliefs=beliefs())
    assert moments(result, times(0, 1, 2, 4)) == independent(natural_spline([0, 2, 5])([0, 1, 2, 4]))


def test_times_that_share_a_constant_terms_own_prior_are_correlated_through_it():
    body = {"contrasts": times(2, 5), "beliefs": beliefs(CENTERS[1:], SDS[1:])}
    result = answer("elicit", terms=[term(normal(0.03, 0.01)), varying()], **body)
    _, at_2, at_5 = natural_spline([0, 2, 5])([1, 2, 4]).T
    weights = np.column_stack([np.ones(3), at_2, at_5])
    parts = np.array([0.3, -0.1, 0.4]), np.sqrt([0.01, 0.04 - 0.01, 0.16 - 0.01])
    assert moments(result, times(1, 2, 4)) == independent(weights, *parts)
    assert "too uncertain" in refusal("elicit", terms=[term(normal(0, 0.1)), varying()], **body)["message"]


def test_a_constant_term_of_another_family_needs_a_belief_of_its_own():
    body = {"terms": [term({"family": "student_t", "df": 3}), varying()], "beliefs": beliefs(sds=[0.1, 0.2, 0.4])}
    result = answer("elicit", **body, contrasts=times(0, 2, 5))
    assert result["terms"][0]["prior"]["scale"] == pytest.approx(0.01 * Z / stats.t.isf(0.025, 3))
    assert [row["achieved_p_below"] for row in result["fit"]] == pytest.approx([0.025, 0.975] * 3, rel=1e-5)
    assert "that term alone" in refusal("elicit", **body, contrasts=times(1, 2, 5))["message"]


@pytest.mark.parametrize("first", ["death", None])
def test_each_cause_has_its_own_beliefs_whether_a_term_is_shared_or_not(first):
    terms = [term(basis=NS, cause=first), term(basis=NS, cause="relapse")]
    body = {"terms": terms, "causes": ["death", "relapse"], "contrasts": levels(3, 4.6, 6)}
    result = answer("elicit", **body, beliefs=beliefs(cause="death") + beliefs(-CENTERS, 2 * SDS, cause="relapse"))
    weights = np.kron(np.eye(2), natural_spline(KNOTS)([5.5])[:, [0, 2, 3]])
    assert moments(result, levels(5.5)) == independent(weights, np.r_[CENTERS, -CENTERS], np.r_[SDS, 2 * SDS])
    assert "No belief" in refusal("elicit", **body, beliefs=beliefs(cause="death"))["message"]
    assert refusal("elicit", **body, beliefs=beliefs())["path"] == "beliefs[0].cause"


def departure_sds(knots, x):
    """Of a natural spline that is zero at its ends, with density exp(−λ ∫ g″² / 2) and the stated greatest SD."""
    curves, grid = natural_spline(knots), np.linspace(knots[0], knots[-1], 6001)
    second = curves(grid, 2)[:, 1:-1]
    covariance = np.linalg.inv(np.trapezoid(second[:, :, None] * second[:, None], grid, axis=0))
    here, all_over = (np.sqrt((curves(at)[:, 1:-1] @ covariance * curves(at)[:, 1:-1]).sum(axis=1)) for at in (x, grid))
    return DEPARTURE_SD * here / all_over.max()


@pytest.mark.parametrize("basis", [NS, RCS])
def test_smoothness_is_a_line_plus_a_smoothing_spline(basis):
    result = answer("elicit", terms=[term(basis=basis)], smoothness=[SMOOTH])
    x = np.array([3.5, 4.3, 5.5, 6])
    expected = [TREND * (x - 3) / 2, np.hypot(TREND_SD * (x - 3) / 2, departure_sds(KNOTS, x))]
    assert moments(result, levels(*x, start=3)) == pytest.approx(np.array(expected), rel=1e-4)


def test_smoothness_of_steps():
    result = answer("elicit", terms=[term(basis={"kind": "steps", "knots": [4, 5]})], smoothness=[SMOOTH])
    weights = np.array([[0.5, 1], [1, 0]])
    assert moments(result, levels(4.5, 7, start=2)) == independent(weights, [TREND, 0], [TREND_SD, DEPARTURE_SD])


def test_smoothness_over_time_beside_a_belief_about_the_constant_term():
    smooth = [SMOOTH | {"term": "varying", "contrast": {"by": 10}}]
    body = {"terms": [term(), varying()], "smoothness": smooth, "contrasts": times(5)}
    result = answer("elicit", **body, beliefs=beliefs([0.5], [0.3]))
    t = np.array([0, 1, 3, 5])
    variances = 0.3**2 + TREND_SD**2 * ((t / 5) ** 2 - 1) + departure_sds([0, 2, 5], t) ** 2
    expected = [0.5 + TREND * (t / 5 - 1), np.sqrt(variances)]
    assert moments(result, times(*t.tolist())) == pytest.approx(np.array(expected), rel=1e-4)


@pytest.mark.parametrize(
    ("table", "row"),
    [
        ("beliefs", {"lower": 0.8, "upper": 1.5, "level": 0.95}),
        ("stances", {"stance": "skeptical", "hazard_ratio": 1.5, "tail": 0.05}),
        ("studies", {"term": "m[1]", "estimate": 0.1, "se": 0.2}),
    ],
)
def test_a_statement_that_smoothness_would_override_is_refused(table, row):
    error = refusal("elicit", terms=[term(basis=NS)], smoothness=[SMOOTH], contrasts=levels(6), **{table: [row]})
    assert (error["path"], "no effect" in error["message"]) == (f"{table}[0]", True)
