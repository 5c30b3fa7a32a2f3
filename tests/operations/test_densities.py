import math

import numpy as np
import pytest
from scipy import stats

from tests.support import answer, codes, fixed, normal, refusal, term

T3 = {"family": "student_t", "df": 3, "location": 0, "scale": 0.1}
SPIKED = {
    "family": "mixture",
    "components": [{**normal(0, 1), "weight": 0.97}, {**normal(0.777, 1e-5), "weight": 0.03}],
}


def columns(priors, **more):
    terms = [term(prior, marker=f"m{place}") for place, prior in enumerate(priors)]
    contrasts = [{"label": "A", "marker": f"m{place}", "by": 1} for place in range(len(priors))]
    rows = answer("densities", terms=terms, contrasts=contrasts, **more)["densities"]
    return {key: np.array([row[key] for row in rows]) for key in rows[0]}


def test_the_jacobian_from_the_coefficient_to_the_ratio():
    (row,) = answer("densities", terms=[term(normal(0.01, 0.02))], contrasts=[{"by": -10}], at=1.3)["densities"]
    coefficient = math.log(1.3) / -10
    assert (row["coefficient"], row["jacobian"]) == pytest.approx((coefficient, 1 / 13))
    assert row["density_coefficient"] == pytest.approx(stats.norm.pdf(coefficient, 0.01, 0.02))
    assert (row["density_hazard_ratio"], row["cdf"]) == pytest.approx(
        [f(1.3, 0.2, scale=math.exp(-0.1)) for f in (stats.lognorm.pdf, stats.lognorm.cdf)]
    )


def test_the_jacobian_from_the_ratio_back_to_the_coefficient():
    prior = {"family": "gamma", "shape": 8, "rate": 6, "hazard_ratio_for": {"by": 10}}
    (row,) = answer("densities", terms=[term(prior)], contrasts=[{"by": 10}], at=1.3)["densities"]
    density = stats.gamma.pdf(1.3, 8, scale=1 / 6)
    assert (row["density_hazard_ratio"], row["density_coefficient"]) == pytest.approx((density, 13 * density))


@pytest.mark.parametrize(
    "priors",
    [
        [normal(0.1, 0.3)],
        [{"family": "cauchy", "location": 0, "scale": 0.01}],
        [{"family": "half_normal", "scale": 0.5, "direction": "negative"}],
        [{"family": "gamma", "shape": 0.5, "rate": 3}],
        [{"family": "uniform", "lower": -0.1, "upper": 0.4}],
        [SPIKED],
        [T3, {"family": "half_normal", "scale": 0.25}],
        [T3, {"family": "laplace", "location": 0, "scale": 0.1}, {"family": "uniform", "lower": 0, "upper": 1}],
    ],
)
def test_each_density_integrates_to_its_cdf_on_the_chosen_grid(priors):
    table = columns(priors, points=400)
    assert table["cdf"].size == 400
    assert table["cdf"][0] < 0.001
    assert table["cdf"][-1] > 0.999
    for scale in ["log_hazard_ratio", "hazard_ratio", *(["coefficient"] if len(priors) == 1 else [])]:
        x, density = table[scale], table[f"density_{scale}"]
        assert (np.diff(x) > 0).all()
        area = np.cumsum(np.diff(x) * (density[1:] + density[:-1]) / 2)
        assert area == pytest.approx(table["cdf"][1:] - table["cdf"][0], abs=3e-3)


def test_the_grid_shows_a_narrow_component_and_reaches_a_bound():
    assert columns([SPIKED])["density_log_hazard_ratio"].max() == pytest.approx(
        0.03 / 1e-5 / math.sqrt(2 * math.pi), rel=0.05
    )
    half = columns([{"family": "half_normal", "scale": 1}])
    assert (half["hazard_ratio"][0], half["density_hazard_ratio"][0]) == pytest.approx((1, math.sqrt(2 / math.pi)))


def test_a_sum_has_no_one_coefficient():
    table = columns([normal(0, 0.3), normal(0, 0.4)], at=[2])
    assert table["density_log_hazard_ratio"][0] == pytest.approx(stats.norm.pdf(math.log(2), 0, 0.5))
    assert [table[key][0] for key in ("coefficient", "density_coefficient", "jacobian")] == [None] * 3


def test_a_point_mass_has_no_density():
    assert refusal("densities", terms=[term(normal())], contrasts=[{"by": 0}])["code"] == "zero_contrast"
    assert "no density" in refusal("densities", terms=[term(fixed(1))], contrasts=[{"by": 1}])["message"]
    spike = {"family": "mixture", "components": [{**fixed(0), "weight": 0.6}, {**normal(), "weight": 0.4}]}
    result = answer("densities", terms=[term(spike)], contrasts=[{"by": 1}], at=[1])
    assert "point_mass" in codes(result)
    assert (result["densities"][0]["cdf"], result["densities"][0]["density_hazard_ratio"]) == pytest.approx(
        (0.8, 0.4 * stats.norm.pdf(0))
    )
    assert columns([spike], points=50)["cdf"].size == 50


def test_a_pole_is_null_with_a_finding():
    result = answer(
        "densities", terms=[term({"family": "gamma", "shape": 0.5, "rate": 1})], contrasts=[{"by": 1}], at=[1]
    )
    assert result["densities"][0]["density_hazard_ratio"] is None
    assert "undefined_figure" in codes(result)


def test_a_grid_stops_where_doubles_do_and_still_has_its_points():
    table = columns([{"family": "student_t", "df": 0.3, "location": 0, "scale": 50}], points=20)
    assert (table["log_hazard_ratio"][[0, -1]].tolist(), table["cdf"].size) == ([-700, 700], 20)
