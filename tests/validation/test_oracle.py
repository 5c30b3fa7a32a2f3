"""The oracle agrees with known identities, within the error that it states."""

import json
import math
import subprocess
import sys
from pathlib import Path
from random import Random

import numpy as np
import pytest

from validation.locate import locate
from validation.operations.diagnostics import p_outside
from validation.oracle import bases
from validation.oracle.contrasts import difference, differences
from validation.oracle.courses import Pieces, SteinFojo
from validation.oracle.families import Gamma, Laplace, Logistic, Lognormal, Normal, StudentT
from validation.oracle.fourier import Fourier
from validation.oracle.moments import moments_of
from validation.oracle.pieces import law_of
from validation.oracle.precision import CannotJudgeError, mp
from validation.oracle.quadrature import TAIL_ROUNDING, Doubles
from validation.oracle.sums import Distribution, chained
from validation.printed import span
from validation.random_structures import BASES, basis

EXPONENTIAL = {"family": "exponential", "rate": 1}
CAUCHY = {"family": "cauchy", "location": 0, "scale": 1}
NORMAL = {"family": "normal", "mean": 0, "sd": 1}
UNIFORM = {"family": "uniform", "lower": 0, "upper": 1}
T3 = {"family": "student_t", "df": 3, "location": 0, "scale": 1}
ON_RATIO = {"hazard_ratio_for": {"by": 1}}


def laws(*summands):
    return [law_of(prior, mp.mpf(factor)) for prior, factor in summands]


def gamma(shape, rate=1):
    return {"family": "gamma", "shape": shape, "rate": rate}


def exponential_sum_above(rates, x):
    return mp.fsum(mp.exp(-r * x) * mp.fprod(mp.mpf(s) / (s - r) for s in rates if s != r) for r in rates)


def two_t3_above(x):
    """From the density of the sum, whose characteristic function is (1 + |s|)² exp(-2|s|) with s = √3 t."""
    y = x / mp.sqrt(3)
    return mp.quad(lambda v: 4 * (v * v + 20) / (v * v + 4) ** 3, [y, 2 * y + 5, mp.inf]) / mp.pi


def test_the_oracle_loads_nothing_of_the_service():
    check = "import sys, validation.__main__; sys.exit('jmprior' in sys.modules)"
    assert subprocess.run([sys.executable, "-c", check], cwd=Path(__file__).parents[2], check=False).returncode == 0


@pytest.mark.parametrize(
    ("summands", "method", "above", "points"),
    [
        ([(CAUCHY, 2), (CAUCHY, -3)], "mpmath", lambda x: mp.acot(x / 5) / mp.pi, [1, 1e9]),
        ([(UNIFORM, 1)] * 3, "mpmath", lambda x: (3 - x) ** 3 / 6, [2.25, 2.999]),
        ([(gamma(0.5), 1)] * 4, "mpmath", lambda x: (1 + x) * mp.exp(-x), [0.1, 300]),
        ([(EXPONENTIAL | {"lower": 500}, 1)], "mpmath", lambda x: mp.exp(500 - x), [500.5, 600]),
        (
            [(EXPONENTIAL | {"direction": "negative", "lower": -1}, -1)],
            "mpmath",
            lambda x: mp.expm1(1 - x) / mp.expm1(1),
            [0.5],
        ),
        ([(EXPONENTIAL | ON_RATIO, 2)], "mpmath", lambda x: mp.exp(-mp.exp(x / 2)), [-9, 6]),
        ([(EXPONENTIAL, 1), (EXPONENTIAL, -1)], "quadrature", lambda x: mp.exp(-x) / 2, [0, 1, 15]),
        (
            [(EXPONENTIAL, 1), (EXPONENTIAL, 2**-20)],
            "quadrature",
            lambda x: exponential_sum_above([1, 2**20], x),
            [1e-6, 9],
        ),
        (
            [(EXPONENTIAL | ON_RATIO, 1), (EXPONENTIAL | ON_RATIO, -1)],
            "quadrature",
            lambda x: 1 / (1 + mp.exp(x)),
            [-2, 14],
        ),
        ([(T3, 1), (T3, -1)], "quadrature", two_t3_above, [1, 300]),
        (
            [(EXPONENTIAL, 2**-k) for k in range(6)],
            "inversion",
            lambda x: exponential_sum_above([2**k for k in range(6)], x),
            [0.5, 14],
        ),
        (
            [(UNIFORM | ON_RATIO, -(2**-k)) for k in range(3)],
            "nested quadrature",
            lambda x: exponential_sum_above([1, 2, 4], x),
            [0.5, 12],
        ),
        (
            [(UNIFORM | ON_RATIO, -(2**-k)) for k in range(4)],
            "tabulated quadrature",
            lambda x: exponential_sum_above([1, 2, 4, 8], x),
            [0.5, 12],
        ),
        (
            [(UNIFORM | ON_RATIO, -1), (EXPONENTIAL, 0.5), (EXPONENTIAL, 0.25), (EXPONENTIAL, 0.125)],
            "inversion + quadrature",
            lambda x: exponential_sum_above([1, 2, 4, 8], x),
            [0.5, 12],
        ),
    ],
)
def test_each_method_agrees_with_an_identity_within_its_stated_error(summands, method, above, points):
    distribution = Distribution(laws(*summands))
    assert distribution.method == method
    points = [mp.mpf(x) for x in points]
    for upper in (False, True):
        for x, found in zip(points, distribution.tail(points, upper), strict=True):
            want = above(x) if upper else 1 - above(x)
            assert abs(found.value - want) <= found.error + 1e-45
            assert found.error < 1e-7 * want


@pytest.mark.parametrize(
    "prior",
    [
        gamma(0.15),
        gamma(35, 6),
        T3 | {"df": 0.4},
        T3 | {"df": 30},
        {"family": "half_normal", "scale": 1},
        {"family": "laplace", "location": 0, "scale": 1},
        {"family": "logistic", "location": 0, "scale": 1},
    ],
)
@pytest.mark.parametrize("others", [[(gamma(0.3), -0.5)], [(CAUCHY, 1e-4)], [(T3, 1e-3), (gamma(0.5), 0.1)]])
def test_inversion_and_quadrature_agree(prior, others):
    x = np.array([-1e5, -8, -0.3, 0, 1e-3, 1, 7, 1e4])
    with np.errstate(all="ignore"):
        parts = [Doubles(law[0][1]) for law in laws(*others, (prior, 1))]
        inverted, inverted_error = Fourier(parts).tail(x, True)
        direct, direct_error = chained(parts).tail(x, True)
    assert (np.abs(inverted - direct) <= inverted_error + direct_error).all()
    assert (inverted_error + direct_error < 1e-9).all()


@pytest.mark.parametrize(
    "family",
    [Normal(), Laplace(), Logistic(), Lognormal(2), Gamma(0.1), Gamma(40), *map(StudentT, (0.4, 1, 2.5, 4, 30))],
)
@pytest.mark.parametrize("upper", [False, True])
def test_doubles_agree_with_mpmath(family, upper):
    p = np.array([1e-25, 1e-12, 5e-7, 0.01, 0.3, 0.495, 0.4999999, 0.5])
    z = family.inverse(p, upper)
    exact = [float(family.exact_tail(mp.mpf(value), upper)) for value in z]
    assert exact == pytest.approx(p, rel=TAIL_ROUNDING, abs=0)
    assert exact == pytest.approx(family.tail(z, upper), rel=TAIL_ROUNDING, abs=0)


@pytest.mark.parametrize(
    ("prior", "factor", "mean", "variance", "log_mean_ratio"),
    [
        (gamma(0.1, 4), 3, 0.075, 0.05625, 0.1 * mp.log(4)),
        (gamma(2, 4), 4, 2, 2, None),
        (gamma(1e6, 1e6), 2, 2, mp.mpf(4) / 10**6, -(10**6) * mp.log(1 - mp.mpf(2) / 10**6)),
        (T3 | {"df": 2.5, "location": 1}, 2, 2, 20, None),
        (T3 | {"df": 2}, 1, 0, None, None),
        ({"family": "half_student_t", "df": 3, "scale": 1}, 1, 2 * mp.sqrt(3) / mp.pi, 3 - 12 / mp.pi**2, None),
        (
            {"family": "half_cauchy", "scale": 1},
            -1,
            None,
            None,
            mp.log(2 / mp.pi * (mp.ci(1) * mp.sin(1) + (mp.pi / 2 - mp.si(1)) * mp.cos(1))),
        ),
        ({"family": "half_normal", "scale": 1}, 1, mp.sqrt(2 / mp.pi), 1 - 2 / mp.pi, 0.5 + mp.log(2 * mp.ncdf(1))),
        ({"family": "logistic", "location": 0, "scale": 1}, 0.5, 0, mp.pi**2 / 12, mp.log(mp.pi / 2)),
        ({"family": "lognormal", "meanlog": 0, "sdlog": 2}, 1, mp.exp(2), mp.exp(8) - mp.exp(4), None),
        (EXPONENTIAL | {"lower": 300}, 0.5, 150.5, 0.25, 150 + mp.log(2)),
        (UNIFORM, 900, 450, 67500, 900 - mp.log(900)),
        (gamma(3, 2) | ON_RATIO, -2, -2 * (mp.digamma(3) - mp.log(2)), 4 * mp.psi(1, 3), mp.log(2)),
        (UNIFORM | ON_RATIO, -1, 1, 1, None),
        (
            {
                "family": "mixture",
                "components": [NORMAL | {"weight": 0.5}, {"family": "fixed", "value": 2, "weight": 0.5}],
            },
            1,
            1,
            1.5,
            mp.log((mp.exp(0.5) + mp.exp(2)) / 2),
        ),
    ],
)
def test_moments_agree_with_closed_forms(prior, factor, mean, variance, log_mean_ratio):
    found = moments_of(laws((prior, factor)))
    for got, want in ((found.mean, mean), (found.variance, variance), (found.log_mean_ratio, log_mean_ratio)):
        assert (got is None) == (want is None)
        if got:
            assert abs(got.value - want) <= got.error + 1e-15 < 1e-11 * max(1, abs(want))


@pytest.mark.parametrize(
    ("term", "row", "want"),
    [
        (
            {"transform": [{"kind": "standardize", "center": 5, "scale": 2}, {"kind": "square"}]},
            {"from": 5, "to": 9},
            4,
        ),
        ({"modeled_as": "log", "modeled_shift": 1}, {"from": 0, "to": 3}, math.log(4)),
        ({"modeled_as": "log2", "feature": "slope"}, {"ratio": 8}, 3),
        ({"modeled_as": "log", "reference_sd": 0.4}, {"by": -2, "unit": "sd"}, -0.8),
        ({"transform": [{"kind": "hinge", "knot": 3}]}, {"from": 1, "ratio": 5}, 2),
    ],
)
def test_differences(term, row, want):
    assert float(difference(term, row)) == pytest.approx(want, rel=1e-15)


def test_any_point_of_a_flat_stretch_is_a_quantile():
    spikes = [{"family": "fixed", "value": value, "weight": 0.5} for value in (1, 2)]
    distribution = Distribution(laws(({"family": "mixture", "components": spikes}, 1)))
    for valid in (1, 1.5, 2):
        assert locate(distribution, valid, mp.mpf(0.5), False, 1e-9, 1e-15).most <= 1e-15
    assert 0.45 <= locate(distribution, 2.5, mp.mpf(0.5), False, 1e-9, 1e-15).least <= 0.5


def test_a_median_between_distant_components_is_decided_by_their_tails():
    apart = [NORMAL | {"mean": -100, "weight": 0.5}, NORMAL | {"mean": 200, "sd": 2, "weight": 0.5}]
    distribution = Distribution(laws(({"family": "mixture", "components": apart}, 1)))
    assert locate(distribution, 0, mp.mpf(0.5), False, 1e-9, 1e-15).most <= 1e-15
    assert 45 <= locate(distribution, 50, mp.mpf(0.5), False, 1e-9, 1e-15).least <= 50


@pytest.mark.parametrize(
    "summands", [[(gamma(0.01), factor) for factor in (1, 2, 3)], [(NORMAL | {"lower": 40}, 1), (T3, 1)]]
)
def test_the_oracle_says_when_it_has_no_method(summands):
    with pytest.raises(CannotJudgeError):
        Distribution(laws(*summands))


def test_a_truncated_summand_leaks_nothing_past_its_bounds():
    sliver = T3 | {"lower": 7, "upper": 7.001}
    (found,) = Distribution(laws((sliver, 1), (CAUCHY, 1e-6))).tail([mp.mpf(-1e4)], False)
    assert float(found.value) == pytest.approx(1e-6 / math.pi / 10007.0005, rel=1e-9, abs=0)


def test_mass_below_the_smallest_double_is_owned_as_error():
    variance = moments_of(laws((gamma(0.001), 1))).variance
    assert abs(variance.value - 0.001) <= variance.error
    (found,) = Distribution(laws((gamma(0.01) | ON_RATIO, 1), (UNIFORM, 1e-6))).tail([mp.mpf(-800)], False)
    assert abs(found.value - mp.exp(-8) / mp.gamma(1.01)) <= found.error


@pytest.mark.parametrize(("shape", "z"), [(3, 40), (1e4, 10_600), (1e6, 1_006_000), (1e6, 1_030_000)])
def test_a_gammas_far_tail_agrees_with_mpmath_at_whole_shapes(shape, z):
    want = mp.gammainc(shape, z, mp.inf, regularized=True)
    assert abs(Gamma(shape).exact_tail(mp.mpf(z), True) / want - 1) < 1e-45


def test_a_large_mixture_of_normals_agrees_with_a_binomial_sum():
    coin = {"family": "mixture", "components": [NORMAL | {"mean": mean, "weight": 0.5} for mean in (0, 3)]}
    distribution = Distribution(laws(*[(coin, 1)] * 8))
    assert distribution.method == "normal mixture"
    for x in (10, 60):
        (found,) = distribution.tail([mp.mpf(x)], True)
        want = mp.fsum(mp.binomial(8, k) * mp.ncdf((3 * k - x) / mp.sqrt(8)) for k in range(9)) / 256
        assert abs(found.value - want) <= found.error < 1e-12 * want


def test_quantiles_and_densities_of_a_laplace_made_of_exponentials():
    distribution = Distribution(laws((EXPONENTIAL, 1), (EXPONENTIAL, -1)))
    assert distribution.quantile(0.1) == pytest.approx(math.log(0.2), rel=1e-11)
    density = distribution.density(mp.mpf(2), 1)
    assert abs(density.value - mp.exp(-2) / 2) <= density.error < 1e-6


def test_an_interaction_in_other_units():
    terms = [{"marker": "z", "name": "z"}, {"marker": "m", "unit": "mg/dL", "feature": "slope", "times": "z"}]
    terms[1]["time_unit"] = "year"
    slope = {"marker": "m", "from": 10, "to": 30, "unit": "mg/L", "time_unit": "month"}
    assert [*map(float, differences(terms, [{"marker": "z", "from": 1, "to": 2}, slope]))] == [1, 36 * 2 - 12]


@pytest.mark.parametrize(
    ("term", "want"),
    [
        ({"lag": 9}, 0),
        ({"feature": "slope"}, -1),
        ({"feature": "area"}, 7.5),
        ({"feature": "average", "window": 2}, 3.25),
        ({"feature": "change", "window": 5, "lag": 2}, 2),
    ],
)
def test_features_of_a_tent(term, want):
    assert Pieces.joined([0, 2, 6], [mp.mpf(y) for y in (0, 4, 0)]).feature(term, 3) == want


@pytest.mark.parametrize("derivative", [0, 1, 2])
def test_a_stein_fojo_curve_agrees_with_numerical_calculus(derivative):
    curve = SteinFojo(mp.mpf(60), mp.mpf(2), mp.mpf(0.25))

    def size(t):
        return 60 * (mp.exp(-2 * t) + mp.exp(t / 4) - 1)

    assert mp.almosteq(curve.at(3, derivative), mp.diff(size, 3, derivative), 1e-40)
    assert mp.almosteq(curve.integral(3), mp.quad(size, [0, 3]), 1e-40)
    assert abs(mp.diff(size, curve.feature({"feature": "time_to_growth"}, 0))) < 1e-40


R_COLUMNS = """
columns <- function(case) with(case, switch(kind,
  natural_spline = splines::ns(x, knots = unlist(knots), Boundary.knots = boundary),
  b_spline = splines::bs(x, knots = unlist(knots), Boundary.knots = boundary, degree = degree),
  restricted_cubic = rms::rcs(x, knots),
  steps = outer(findInterval(x, knots), seq_along(knots), "==")
))
cases <- jsonlite::fromJSON(file("stdin"), simplifyDataFrame = FALSE)
cat(jsonlite::toJSON(lapply(cases, function(case) sprintf("%.17g", as.numeric(t(unclass(columns(case))))))))
"""


@pytest.mark.system
def test_the_columns_of_every_basis_are_those_of_r():
    rng, cases = Random(1), []
    for size in [1e-6, 1, 1e6] * 30:
        made = basis(rng, size, 3 * size)
        ends = (1, 3) if made["kind"] == "b_spline" else (0, 5)
        cases.append({"degree": 3, "x": [*bases.breaks(made), *(size * rng.uniform(*ends) for _ in range(6))]} | made)
    assert {case["kind"] for case in cases} == set(BASES)
    run = subprocess.run(
        ["Rscript", "-e", R_COLUMNS], input=json.dumps(cases), capture_output=True, text=True, check=True
    )
    for case, from_r in zip(cases, json.loads(run.stdout), strict=True):
        ours = np.array([bases.columns(case, x) for x in case["x"]], dtype=float)
        assert ours.shape[1] == bases.count(case)
        assert ours.ravel() == pytest.approx(np.array(from_r, dtype=float), rel=0, abs=1e-10 * abs(ours).max()), case


def test_a_population_outside_agrees_with_the_orthant_probability():
    # The values at times 0 and 1 have a correlation of cos(45°), so 3/8 of the subjects are positive at both.
    population = {"mean": [0, 0], "covariance": [[1, 0], [0, 1]], "follow_up": 1}
    assert p_outside({"transform": [{"kind": "log"}]}, population) == pytest.approx(5 / 8, rel=1e-12)


@pytest.mark.parametrize(
    ("text", "ends"),
    [
        ("0.703", (0.7025, 0.7035)),
        ("8,100", (8095, 8105)),
        ("4.95×10⁻⁷", (4.945e-7, 4.955e-7)),
        ("54%", (0.5395, 0.5405)),
        ("<0.1%", (0, 0.001)),
    ],
)
def test_what_rounds_to_a_printed_number(text, ends):
    assert [*map(float, span(text))] == pytest.approx(ends, rel=1e-12, abs=0)
