"""The validation's own tests: the oracle is right, a wrong answer is caught, and a sample of the service passes."""

import copy
import math
import subprocess
import sys
from pathlib import Path

import httpx
import numpy as np
import pytest

from validation.__main__ import main
from validation.evidence import gather
from validation.locate import locate
from validation.oracle.contrasts import contrasts_of, difference
from validation.oracle.families import Gamma, Laplace, Logistic, Lognormal, Normal, StudentT
from validation.oracle.fourier import Fourier
from validation.oracle.moments import moments_of
from validation.oracle.pieces import law_of
from validation.oracle.precision import CannotJudgeError, mp
from validation.oracle.quadrature import TAIL_ROUNDING, Doubles
from validation.oracle.sums import Distribution, chained
from validation.random_priors import CONTINUOUS
from validation.report import report
from validation.service import in_process, over_http
from validation.specifications import specifications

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
    assert subprocess.run([sys.executable, "-c", check], cwd=Path(__file__).parents[1], check=False).returncode == 0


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


def test_a_quantile_is_the_least_point_that_reaches_the_level():
    spikes = [{"family": "fixed", "value": value, "weight": 0.5} for value in (1, 2)]
    distribution = Distribution(laws(({"family": "mixture", "components": spikes}, 1)))
    assert locate(distribution, 1, mp.mpf(0.5), False, 1e-9, 1e-15).most <= 1e-15
    assert 0.45 <= locate(distribution, 1.5, mp.mpf(0.5), False, 1e-9, 1e-15).least <= 0.5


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


def test_specifications_are_repeatable_and_cover_every_family():
    requests = list(specifications(200, 5))
    assert requests[:20] == list(specifications(20, 5)) != list(specifications(20, 6))
    families = {s.prior["family"] for request in requests for contrast in contrasts_of(request) for s in contrast}
    assert families == {*CONTINUOUS, "mixture", "fixed"}


# The difference of two exponentials of rate 4 is Laplace, so this answer is written down without the service.
REQUEST = {
    "terms": [{"marker": marker, "unit": "mg/dL", "prior": {"family": "exponential", "rate": 4}} for marker in "ab"],
    "contrasts": [{"label": "A", "marker": "a", "by": 1}, {"label": "A", "marker": "b", "by": -1}],
    "levels": [0.5],
    "thresholds": [2],
}
QUARTILE = math.log(2) / 4
ANSWER = {
    "hazard_ratios": [
        {"level": 0.5, "method": "numerical", "error_estimate": 1e-10, "p_above_one": 0.5}
        | {"log_lower": -QUARTILE, "log_median": 0, "log_upper": QUARTILE, "log_mean": 0, "log_sd": 8**-0.5}
        | {"lower": 2**-0.25, "median": 1, "upper": 2**0.25, "mean": 16 / 15}
    ],
    "probabilities": [{"p_below": 31 / 32, "p_above": 1 / 32}],
}


def changed(table, **figures):
    answer = copy.deepcopy(ANSWER)
    answer[table][0] |= figures
    return lambda request: (200, answer)


def with_upper_off_by(share, **figures):
    value = QUARTILE + share * 2 * QUARTILE
    return changed("hazard_ratios", log_upper=value, upper=math.exp(value), **figures)


def test_a_right_answer_passes_every_check():
    evidence = gather(lambda request: (200, ANSWER), [REQUEST])
    assert evidence.passed
    assert {check.verdict for check in evidence.cases[0].checks} == {"pass"}


@pytest.mark.parametrize(
    ("service", "kinds"),
    [
        (with_upper_off_by(1.5e-7, error_estimate=1e-6), {"quantile"}),
        (with_upper_off_by(-0.1), {"quantile", "error_estimate"}),
        (with_upper_off_by(1e-9), {"error_estimate"}),
        (with_upper_off_by(2e-9, method="closed_form", error_estimate=0), {"quantile"}),
        (changed("hazard_ratios", p_above_one=0.5000002), {"probability"}),
        (changed("probabilities", p_above=0.031251), {"probability"}),
        (changed("hazard_ratios", log_mean=1e-7), {"moment"}),
        (changed("hazard_ratios", log_sd=None), {"moment"}),
        (changed("hazard_ratios", mean=1.066667), {"moment"}),
        (changed("hazard_ratios", median=1.000001), {"consistency"}),
        (changed("hazard_ratios", log_lower=None), {"consistency"}),
    ],
)
def test_a_perturbed_answer_is_caught(service, kinds):
    evidence = gather(service, [REQUEST])
    assert not evidence.passed
    assert {check.kind for check in evidence.cases[0].with_verdict("miss")} == kinds
    assert '"family": "exponential"' in "\n".join(report(evidence, "a stand-in", 0))


def test_crashes_fail_and_refusals_are_counted():
    replies = iter([(200, ANSWER), (422, {"code": "limit_exceeded", "detail": "Too much."}), (500, {}), (200, {})])
    evidence = gather(lambda request: next(replies), [REQUEST] * 4)
    assert [case.number for case in evidence.failed] == [2, 3]
    assert "Refused as limit_exceeded: 1" in "\n".join(report(evidence, "a stand-in", 0))


def test_refusing_everything_does_not_pass():
    transport = httpx.MockTransport(lambda request: httpx.Response(422, json={"code": "invalid_request"}))
    with httpx.Client(base_url="http://127.0.0.1", transport=transport) as client:
        evidence = gather(over_http(client), [REQUEST])
    assert list(evidence.refused) == ["invalid_request"]
    assert not evidence.passed


def test_a_sample_of_the_service_passes(capsys):
    status = main(["--count", "60", "--seed", "2", "--r-count", "0"])
    printed = capsys.readouterr().out
    assert status == 0, printed
    assert printed.endswith("PASSED: 0 wrong, 0 refused\n")


@pytest.mark.system
def test_r_catches_a_perturbed_answer():
    evidence = gather(with_upper_off_by(3e-7), [REQUEST], r_count=1)
    verdicts = [check.verdict for check in evidence.cases[0].checks if check.kind == "R quantile"]
    assert verdicts == ["pass", "pass", "miss"]


@pytest.mark.system
def test_a_sample_of_the_service_agrees_with_r():
    evidence = gather(in_process, specifications(30, 3), r_count=30)
    assert evidence.passed, "\n".join(report(evidence, "jmprior", 3))
    assert sum(check.kind == "R quantile" for case in evidence.cases for check in case.with_verdict("pass")) > 80
