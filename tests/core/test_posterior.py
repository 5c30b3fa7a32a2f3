"""One coefficient's posterior, against scipy's densities on a fine grid."""

import numpy as np
import pytest
from scipy import integrate, interpolate, stats

from jmprior.core.distributions.families import FAMILIES
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.posterior import Posteriors, posterior_of
from jmprior.core.errors import Refusal


@pytest.fixture(autouse=True)
def quiet():
    with np.errstate(all="ignore"):
        yield


def prior(family, **values):
    return FAMILIES[family].distribution(values)


with np.errstate(all="ignore"):
    LOG_GAMMA = prior("gamma", shape=4, rate=1).logged()

# The prior, its log density, the estimate, its standard error, and a range that holds the posterior.
CASES = {
    "t": (prior("student_t", df=3, location=0, scale=0.2), stats.t(3, 0, 0.2).logpdf, 0.9, 0.15, (-1, 3)),
    "two modes": (prior("cauchy", location=0, scale=0.002), stats.cauchy(0, 0.002).logpdf, 1, 0.27, (-2, 4)),
    "sharp and far": (prior("cauchy", location=0, scale=1), stats.cauchy.logpdf, 1e4, 1e-3, (9999.99, 10000.01)),
    "between both": (prior("half_normal", scale=0.01), stats.halfnorm(0, 0.01).logpdf, 6, 0.01, (2.9, 3.1)),
    "laplace": (prior("laplace", location=0, scale=0.001), lambda x: np.log(500) - 1000 * x, 30, 0.1, (19, 21)),
    "beyond a bound": (prior("uniform", lower=0, upper=1), stats.uniform.logpdf, -2, 0.01, (0, 0.002)),
    "gamma": (prior("gamma", shape=3.5, rate=2), stats.gamma(3.5, scale=0.5).logpdf, -0.5, 0.3, (0, 3)),
    "lognormal": (prior("lognormal", meanlog=0, sdlog=0.5), stats.lognorm(0.5).logpdf, 0.1, 0.2, (0, 3)),
    "vague data": (prior("logistic", location=1, scale=0.1), stats.logistic(1, 0.1).logpdf, 0, 1e5, (-4, 6)),
    "of a ratio": (LOG_GAMMA, stats.loggamma(4).logpdf, 9, 0.1, (5, 8)),
    "normal": (prior("normal", mean=1, sd=2), stats.norm(1, 2).logpdf, 0.3, 0.5, (-5, 6)),
}


@pytest.mark.parametrize("name", CASES)
def test_the_posterior_is_the_prior_times_the_likelihood(name):
    stated, logpdf, estimate, se, ends = CASES[name]
    x = np.linspace(*ends, 100_001)
    logs = logpdf(x) + stats.norm.logpdf(estimate, x, se)
    density = np.exp(logs - logs.max())
    cdf = integrate.cumulative_simpson(density, x=x, initial=0)
    density /= cdf[-1]
    below = interpolate.CubicHermiteSpline(x, cdf / cdf[-1], density)
    mean = integrate.simpson(x * density, x=x)
    sd = np.sqrt(integrate.simpson((x - mean) ** 2 * density, x=x))

    found = posterior_of(stated, estimate, se)
    assert found.log_predictive[0] == pytest.approx(logs.max() + np.log(cdf[-1]), abs=1e-7)
    for p in (0.025, 0.5, 0.975):
        assert below(found.quantile(p)[0]) == pytest.approx(p, abs=2e-8)
    mixture = found.mixture()
    assert below(mixture.quartiles) == pytest.approx([0.25, 0.5, 0.75], abs=2e-8)
    assert mixture.moments == pytest.approx((mean, sd), rel=1e-7)
    log_mean_ratio = mean + np.log(integrate.simpson(np.exp(x - mean) * density, x=x))
    assert mixture.log_mgf(np.ones(1))[0] == pytest.approx(log_mean_ratio, abs=1e-7)


def test_many_estimates_under_a_spike_and_a_half_normal():
    stated = Mixture.mixing([(0.3, prior("fixed", value=0)), (0.7, prior("half_normal", scale=0.5))])
    estimate, se = np.linspace(-1, 2, 61), np.linspace(0.1, 0.3, 61)
    total = np.hypot(0.5, se)
    slab = stats.norm(estimate * (0.5 / total) ** 2, 0.5 * se / total)
    predictive = 0.7 * 2 * stats.norm.pdf(estimate, 0, total) * slab.sf(0)
    above = predictive / (predictive + 0.3 * stats.norm.pdf(estimate, 0, se))
    found = Posteriors(stated, estimate, se)
    assert found.tails(0.0)[1] == pytest.approx(above, rel=1e-9, abs=0)
    assert found.median == pytest.approx(np.where(above > 0.5, slab.isf(0.5 / above * slab.sf(0)), 0), rel=1e-9, abs=0)


@pytest.mark.parametrize("sds", [(0.1, 1, 0.3), (0.01, 0.01, 0.01)], ids=["overlapping", "far apart"])
def test_the_medians_under_a_mixture_of_normals(sds):
    weights, means, sds = np.array([[0.5, 0.3, 0.2], [0.25, 0, -1], sds])[:, :, None]
    parts = (prior("normal", mean=mean, sd=sd) for mean, sd in zip(means.ravel(), sds.ravel(), strict=True))
    estimate, se = np.linspace(-2, 2, 201), np.linspace(0.1, 0.5, 201)
    medians = Posteriors(Mixture.mixing(zip(weights.ravel(), parts, strict=True)), estimate, se).median
    shares, precision = weights * stats.norm.pdf(estimate, means, np.hypot(sds, se)), sds**-2 + se**-2
    below = stats.norm.cdf(medians, (means / sds**2 + estimate / se**2) / precision, precision**-0.5)
    assert (shares * below).sum(axis=0) / shares.sum(axis=0) == pytest.approx(0.5, abs=1e-9)


def test_a_far_tail_keeps_its_digits():
    found = posterior_of(prior("uniform", lower=-9, upper=9), 3, 0.1)
    assert found.tails(0.0)[0][0] == pytest.approx(stats.norm.cdf(-30), rel=1e-7, abs=0)


def test_a_sharp_likelihood_keeps_its_sd():
    sd = posterior_of(prior("cauchy", location=0, scale=1), 1e6, 1e-6).mixture().moments[1]
    assert sd == pytest.approx(1e-6, rel=1e-9, abs=0)


def test_the_mass_on_a_pole_counts():
    """With an estimate of 0, α² / (2 se²) is gamma with half the prior's shape, if the prior's rate is negligible."""
    found = posterior_of(prior("gamma", shape=0.002, rate=1e-12), 0, 1)
    assert found.tails(0.1)[1][0] == pytest.approx(stats.gamma(0.001).sf(0.005), rel=1e-8)


def test_an_estimate_absurdly_far_from_a_bounded_prior_is_refused():
    with pytest.raises(Refusal, match="same unit"):
        posterior_of(prior("uniform", lower=0, upper=1), 1e6, 1e-3)
