"""One contract for every family and wrapper, against scipy.stats and mpmath."""

import math

import mpmath as mp
import numpy as np
import pytest
from scipy import integrate, stats

from jmprior.core.distributions.families import FAMILIES
from jmprior.core.distributions.truncated import Truncated
from jmprior.core.numerics.roots import Probabilities
from jmprior.core.summaries import central
from jmprior.schemas.terms import TermsRequest

INF = math.inf


def prior(family, **parameters):
    stated = {"marker": "m", "unit": "mg/dL", "prior": {"family": family, **parameters}}
    return TermsRequest(terms=[stated]).build().coefficients.marginal(0)


class Restricted:
    """The reference for a truncation whose bounds are moderate enough for plain subtraction."""

    def __init__(self, whole, lower, upper):
        self.whole, self.lower, self.upper = whole, lower, upper
        self.mass = whole.cdf(upper) - whole.cdf(lower)

    def pdf(self, x):
        return self.whole.pdf(x) / self.mass

    def ppf(self, p):
        return self.whole.ppf(self.whole.cdf(self.lower) + p * self.mass)

    def isf(self, p):
        return self.whole.isf(self.whole.sf(self.upper) + p * self.mass)

    def support(self):
        return max(self.lower, self.whole.support()[0]), min(self.upper, self.whole.support()[1])


class HalfT:
    """By way of its square, which is an F, since scipy's t quantiles are coarse beside the median."""

    def __init__(self, df, scale):
        self.df, self.scale = df, scale

    def pdf(self, x):
        return 2 * stats.t.pdf(x, self.df, 0, self.scale)

    def ppf(self, p):
        return self.scale * np.sqrt(stats.f.ppf(p, 1, self.df))

    def isf(self, p):
        return self.scale * stats.t.isf(p / 2, self.df)


class Logged:
    """The reference for a prior on the hazard ratio of a contrast of `by`."""

    def __init__(self, ratio, by):
        self.ratio, self.by = ratio, by

    def pdf(self, x):
        return self.ratio.pdf(np.exp(self.by * x)) * np.exp(self.by * x) * self.by

    def ppf(self, p):
        return np.log(self.ratio.ppf(p)) / self.by

    def isf(self, p):
        return np.log(self.ratio.isf(p)) / self.by


PER_TEN = {"hazard_ratio_for": {"by": 10}}
# The family, its parameters, a reference, the highest moment that exists, and the largest t with a finite E[exp(tX)].
TABLE = [
    ("normal", {"mean": 0.3, "sd": 2}, stats.norm(0.3, 2), 2, INF),
    ("student_t", {"df": 3.5, "location": -1, "scale": 0.2}, stats.t(3.5, -1, 0.2), 2, 0),
    ("student_t", {"df": 2, "location": 0, "scale": 1}, stats.t(2), 1, 0),
    ("student_t", {"df": 0.4, "location": 0, "scale": 1}, stats.t(0.4), 0, 0),
    ("student_t", {"df": "Inf", "location": 1, "scale": 1}, stats.norm(1), 2, INF),
    ("cauchy", {"location": 2, "scale": 3}, stats.cauchy(2, 3), 0, 0),
    ("laplace", {"location": 0.1, "scale": 0.5}, stats.laplace(0.1, 0.5), 2, 2),
    ("logistic", {"location": 0.1, "scale": 0.25}, stats.logistic(0.1, 0.25), 2, 4),
    ("half_normal", {"scale": 0.7}, stats.halfnorm(0, 0.7), 2, INF),
    ("half_cauchy", {"scale": 0.7}, stats.halfcauchy(0, 0.7), 0, 0),
    ("half_student_t", {"df": 4, "scale": 2}, HalfT(4, 2), 2, 0),
    ("exponential", {"rate": 3}, stats.expon(0, 1 / 3), 2, 3),
    ("gamma", {"shape": 0.6, "rate": 2}, stats.gamma(0.6, 0, 0.5), 2, 2),
    ("gamma", {"shape": 40, "rate": 8}, stats.gamma(40, 0, 1 / 8), 2, 8),
    ("lognormal", {"meanlog": -1, "sdlog": 0.8}, stats.lognorm(0.8, 0, math.exp(-1)), 2, 0),
    ("uniform", {"lower": -0.2, "upper": 0.5}, stats.uniform(-0.2, 0.7), 2, INF),
    ("normal", {"mean": 0, "sd": 1, "lower": 9}, stats.truncnorm(9, INF), 2, INF),
    ("cauchy", {"location": 0, "scale": 1, "lower": -1, "upper": 4}, Restricted(stats.cauchy(), -1, 4), 2, INF),
    ("laplace", {"location": 0, "scale": 1, "upper": 0.5}, Restricted(stats.laplace(), -INF, 0.5), 2, INF),
    ("gamma", {"shape": 0.5, "rate": 1, "upper": 2}, Restricted(stats.gamma(0.5), 0, 2), 2, INF),
    ("lognormal", {"meanlog": 0, "sdlog": 1.2, "lower": 2}, Restricted(stats.lognorm(1.2), 2, INF), 2, 0),
    ("gamma", {"shape": 8, "rate": 6, **PER_TEN}, Logged(stats.gamma(8, 0, 1 / 6), 10), 2, INF),
    ("lognormal", {"meanlog": 0.2, "sdlog": 0.4, **PER_TEN}, stats.norm(0.02, 0.04), 2, INF),
    ("half_cauchy", {"scale": 2, **PER_TEN}, Logged(stats.halfcauchy(0, 2), 10), 2, 10),
    ("uniform", {"lower": 0, "upper": 3, **PER_TEN}, Logged(stats.uniform(0, 3), 10), 2, INF),
    ("normal", {"mean": 1, "sd": 0.5, "lower": 0, **PER_TEN}, Logged(stats.truncnorm(-2, INF, 1, 0.5), 10), 2, INF),
]
each_family = pytest.mark.parametrize(
    ("ours", "reference", "moments", "rate"),
    [pytest.param((row[0], row[1]), *row[2:], id=f"{row[0]}-{place}") for place, row in enumerate(TABLE)],
)
P = np.array([1e-6, 0.001, 0.025, 0.3, 0.5])


def test_the_table_covers_every_continuous_family():
    assert {row[0] for row in TABLE} == set(FAMILIES) - {"fixed", "mixture"}


@each_family
def test_quantiles_tails_and_density(ours, reference, moments, rate):
    ours = prior(ours[0], **ours[1])
    spread = reference.isf(0.25) - reference.ppf(0.25)
    for upper, x in ((False, reference.ppf(P)), (True, reference.isf(P))):
        target = Probabilities(P, np.full(P.size, upper))
        assert ours.quantiles(target) == pytest.approx(x, rel=1e-9, abs=1e-9 * spread)
        assert (ours.sf if upper else ours.cdf)(x) == pytest.approx(P, rel=1e-7, abs=0)
        assert ours.cdf(x) + ours.sf(x) == pytest.approx(1, abs=1e-13)
        assert ours.pdf(x) == pytest.approx(reference.pdf(x), rel=1e-9, abs=0)
        assert ours.mirrored.quantiles(Probabilities(P, ~target.upper)) == pytest.approx(
            -x, rel=1e-9, abs=1e-9 * spread
        )


@each_family
def test_moments_exist_exactly_where_they_should_and_are_right(ours, reference, moments, rate):
    ours = prior(ours[0], **ours[1])

    def expectation(function):
        """In probability space, by mpmath's tanh-sinh rule, so that it shares nothing with our quadrature."""
        kink = float(ours.cdf(np.zeros(1))[0])
        halves = ((reference.ppf, kink), (reference.isf, 1 - kink))
        with mp.workdps(13):
            return float(
                sum(
                    mp.quad(
                        lambda p, at=at: function(float(at(max(float(p), 1e-15)))), [0, min(cut, 0.5), 0.5], maxdegree=4
                    )
                    for at, cut in halves
                )
            )

    mean, sd = ours.moments
    assert (math.isnan(mean), math.isnan(sd)) == (moments < 1, moments < 2)
    if moments == 2:
        assert mean == pytest.approx(expectation(lambda x: x), abs=1e-7 * sd)
        assert sd**2 == pytest.approx(expectation(lambda x: (x - mean) ** 2), rel=1e-5)
    if rate:
        t = min(rate / 4, 0.5 / (reference.isf(0.25) - reference.ppf(0.25)))
        assert math.exp(ours.log_mgf(np.array([t]))[0]) == pytest.approx(
            expectation(lambda x: math.exp(t * x)), rel=1e-7
        )
    if rate < INF:
        assert np.isnan(ours.log_mgf(np.array([rate or 1e-9, 2 * rate + 1]))).all()


def limit(exponent, near, far):
    """The limit of exponent(x) as x goes from `near` through `far` and on: inf if it is still growing there."""
    first, second = exponent(near), exponent(far)
    # It is nan where the log density has itself overflowed, as in a tail that falls like exp(−exp(x)).
    return INF if math.isnan(second) or second > max(1.5 * first, 1e-6) else pytest.approx(second, rel=1e-5, abs=1e-6)


def fall(base, start, end):
    """By how much the log density falls from one point to another."""
    return -np.diff(base.logpdf(np.array([start, end])))[0]


@each_family
@pytest.mark.parametrize("mirror", [False, True])
def test_the_stated_tails_and_edge_power_are_those_of_the_density(ours, reference, moments, rate, mirror):
    base = prior(ours[0], **ours[1]).components[0].base
    base = base.mirrored if mirror else base
    # Further out, the log of a hazard ratio computes its density from the very rates that are being checked.
    near, far = (40.0, 100.0) if "hazard_ratio_for" in ours[1] else (1e50, 1e100)
    for side, end, power, tail_rate in zip((-1, 1), base.support, base.tail_powers, base.tail_rates, strict=True):
        if math.isfinite(end):
            assert (power, tail_rate) == (INF, INF)
        else:
            assert tail_rate == limit(lambda x, side=side: fall(base, side * x, side * 2 * x) / x, near, far)
            assert power == limit(lambda x, side=side: fall(base, side * x, side * 2 * x) / math.log(2) - 1, near, far)
    if not mirror and math.isfinite(end := base.support[0]):
        near, far = (1e-8, 1e-11) if end else (1e-50, 1e-100)
        assert base.edge_power == limit(lambda d: 1 + fall(base, end + 2 * d, end + d) / math.log(2), near, far)


@each_family
def test_the_stated_score_and_smoothness_are_those_of_the_density(ours, reference, moments, rate):
    base = prior(ours[0], **ours[1]).components[0].base

    def slope(x):
        step = 1e-6 * abs(x)
        return fall(base, x + step, x - step) / (2 * step)

    # A truncation has no score of its own: that of the whole family is used.
    if not isinstance(base, Truncated) and (base.smooth or base.support[1] == INF):
        x = base.ppf(np.array([0.01, 0.3, 0.8, 0.999]))
        assert base.score(x) == pytest.approx([*map(slope, x)], rel=1e-6, abs=1e-8)
    if base.smooth:
        information = integrate.quad(lambda p: slope(base.ppf(np.array([p]))[0]) ** 2, 0, 1, points=[0.5], epsrel=1e-5)
        assert base.information == pytest.approx(information[0], rel=1e-4)
        assert all(base.pdf(np.array([end]))[0] == 0 for end in base.support if math.isfinite(end))


def test_a_normal_truncated_a_thousand_sds_out():
    ours = prior("normal", mean=0, sd=1, lower=1000)
    with mp.workdps(60):
        tail = mp.ncdf(-1000)
        median = mp.findroot(lambda x: mp.log(mp.ncdf(-x) / tail * 2), 1000.0007)
        mean = mp.npdf(1000) / tail
        sd = mp.sqrt(1 + 1000 * mean - mean**2)
    assert ours.median == pytest.approx(float(median), rel=1e-14)
    assert ours.moments == pytest.approx((float(mean), float(sd)), rel=1e-7)


def test_a_vague_normal_between_close_bounds_is_uniform():
    ours = prior("normal", mean=0, sd=1e12, lower=-1, upper=3)
    assert ours.quartiles == pytest.approx([0, 1, 2], abs=1e-12)
    assert ours.moments == pytest.approx((1, 4 / math.sqrt(12)), rel=1e-12)
    assert math.exp(ours.log_mgf(np.ones(1))[0]) == pytest.approx((math.exp(3) - math.exp(-1)) / 4, rel=1e-11)


def test_a_t_tail_where_scipy_overflows():
    with mp.workdps(30):
        tail = mp.betainc(1.5, 0.5, 0, 3 / (3 + mp.mpf("1e80") ** 2), regularized=True) / 2
    ours = prior("student_t", df=3, location=0, scale=1)
    assert ours.cdf(np.array([-1e80]))[0] == pytest.approx(float(tail), rel=1e-12, abs=0)
    assert ours.quantiles(Probabilities.of(np.array([float(tail)])))[0] == pytest.approx(-1e80, rel=1e-12)


def test_a_variance_on_the_edge_of_existing():
    mean, sd = prior("half_student_t", df=2.001, scale=1).moments
    assert mean**2 + sd**2 == pytest.approx(2.001 / 0.001, rel=1e-9)


def test_a_vague_gamma_on_a_hazard_ratio_reaches_below_the_doubles():
    ours = prior("gamma", shape=0.001, rate=0.001, hazard_ratio_for={"by": 1})
    # Near zero, the gamma cdf is x^a / Γ(a + 1).
    assert ours.median == pytest.approx((math.log(0.5) + math.lgamma(1.001)) / 0.001 + math.log(1000), rel=1e-12)
    assert ours.moments == pytest.approx(
        (float(mp.psi(0, 0.001)) + math.log(1000), math.sqrt(mp.psi(1, 0.001))), rel=1e-9
    )


def test_a_ratio_truncated_at_zero_keeps_its_digits_beside_zero():
    ours = prior("student_t", df=2, location=1, scale=0.4, lower=0, hazard_ratio_for={"by": 1})
    with mp.workdps(50):

        def cdf(x):
            z = (mp.mpf(x) - 1) / mp.mpf(0.4)
            return (1 + z / mp.sqrt(2 + z * z)) / 2

        expected = [float((cdf(x) - cdf(0)) / (1 - cdf(0))) for x in (1e-4, 1e-6, 1e-10, 1e-25)]
    assert ours.cdf(np.log([1e-4, 1e-6, 1e-10, 1e-25])) == pytest.approx(expected, rel=1e-9, abs=0)


def component(weight, family, **parameters):
    return {"family": family, "weight": weight, **parameters}


def test_the_median_between_far_components_of_equal_weight():
    parts = [component(0.5, "normal", mean=-1, sd=0.001), component(0.5, "normal", mean=1, sd=0.003)]
    # The two tails balance where (x + 1) / 0.001 = (1 − x) / 0.003.
    assert prior("mixture", components=parts).median == pytest.approx(-0.5, abs=1e-12)


def test_a_quantile_in_a_gap_is_its_midpoint():
    gapped = prior(
        "mixture", components=[component(0.5, "uniform", lower=0, upper=1), component(0.5, "uniform", lower=2, upper=3)]
    )
    assert (gapped.median, gapped.mirrored.median) == pytest.approx((1.5, -1.5), abs=1e-12)
    spiked = prior("mixture", components=[component(0.6, "fixed", value=0.3), component(0.4, "normal", mean=0, sd=1)])
    assert spiked.median == 0.3


def test_truncating_a_mixture_reweights_it():
    parts = [component(0.5, "uniform", lower=-3, upper=1), component(0.5, "uniform", lower=0, upper=2)]
    # A quarter of the first is left, so the weights become 1/5 and 4/5.
    assert prior("mixture", components=parts, lower=0).cdf(np.ones(1))[0] == pytest.approx(0.2 + 0.4)


def test_a_quantile_at_the_very_edge_of_an_atom_is_the_atom():
    halves = [component(0.5, "normal", mean=0, sd=1), component(0.5, "fixed", value=0)]
    assert prior("mixture", components=halves).quartiles.tolist() == [0, 0, 0]


@pytest.mark.parametrize("df", [4, 6])
def test_a_t_quantile_beside_the_median(df):
    x = prior("student_t", df=df, location=0, scale=1).quantiles(Probabilities.of(np.array([0.5 - 2.0**-30])))
    assert x[0] == pytest.approx(-(2.0**-30) / stats.t.pdf(0, df), rel=1e-12, abs=0)


@pytest.mark.parametrize(
    ("weight", "other", "expected"),
    [
        (0.5, {"family": "fixed", "value": 1}, [0, 0.5, 1]),
        (0.025, {"family": "fixed", "value": 1}, [0.5, 1, 1]),
        (0.975, {"family": "uniform", "lower": 2, "upper": 3}, [0, 0, 1]),
        (0.5, {"family": "half_normal", "scale": 1}, [0, 0, stats.halfnorm.ppf(0.95)]),
        (0.5, {"family": "lognormal", "meanlog": 0, "sdlog": 0.01}, [0, 0, stats.lognorm.ppf(0.95, 0.01)]),
        # These slabs have mass beside the spike, though less than the least double.
        (0.5, {"family": "gamma", "shape": 1e4, "rate": 1e4}, [0, 0, stats.gamma.ppf(0.95, 1e4) / 1e4]),
        (
            0.5,
            {"family": "student_t", "df": 1e3, "location": 1, "scale": 1e-3},
            [0, 0, stats.t.ppf(0.95, 1e3, 1, 1e-3)],
        ),
    ],
)
def test_a_probability_at_the_edge_of_a_spike_mirrors(weight, other, expected):
    ours = prior("mixture", components=[component(weight, "fixed", value=0), component(1 - weight, **other)])
    assert ours.quantiles(central([0.95])) == pytest.approx(expected, rel=1e-10, abs=0)
    assert -ours.mirrored.quantiles(central([0.95]))[::-1] == pytest.approx(expected, rel=1e-10, abs=0)


def test_a_median_between_tails_that_both_underflow():
    parts = [component(0.5, "gamma", shape=1e4, rate=1e4), component(0.5, "gamma", shape=1e4, rate=2.5e3)]
    with mp.workdps(30):

        def imbalance(x):
            return mp.log(mp.gammainc(1e4, 1e4 * x, mp.inf) / mp.gammainc(1e4, 0, 2.5e3 * x))

        expected = float(mp.findroot(imbalance, (1.84, 1.85)))
    ours = prior("mixture", components=parts)
    assert (ours.median, -ours.mirrored.median) == pytest.approx((expected, expected), rel=1e-11)


@pytest.mark.parametrize("shape", [2000, 60_000, 1_000_000])
@pytest.mark.parametrize("sds", [-25, -6, -4.6, -4])
def test_the_lower_tail_of_a_gamma_of_large_shape(shape, sds):
    x = np.array([shape + sds * math.sqrt(shape)])
    with mp.workdps(40):
        density = mp.exp((shape - 1) * mp.log(x[0]) - x[0] - mp.loggamma(shape))
        tail = float(density * x[0] / shape * mp.hyp1f1(1, shape + 1, x[0], maxterms=10**5))
    ours = prior("gamma", shape=shape, rate=1)
    assert (ours.cdf(x)[0], ours.pdf(x)[0]) == pytest.approx((tail, float(density)), rel=1e-10, abs=0)
    assert ours.sf(x)[0] == pytest.approx(1 - tail, abs=1e-15)
    assert ours.quantiles(Probabilities.of(np.array([tail]))) == pytest.approx(x, rel=1e-13)
