"""jmpost, on a simulated trial whose marker is linear on the log scale, with an intercept of 3."""

import numpy as np
import pytest
from scipy import stats

from tests.fitters.fits import assert_came_back, fit
from tests.render.export_cases import MONTHS, YEARS, assert_follows, basis, cut, prior
from tests.support import answer, fixed, normal, standardize, term

pytestmark = pytest.mark.fitters("jmpost")

TRIAL = """
    library(jmpost)
    library(survival)
    set.seed(1)
    n <- 20
    event_data <- data.frame(id = paste0("s", 1:n), arm = "a", study = "b", years = runif(n, 2, 4), status = 0:1,
                             age = rnorm(n, 50, 10), trt = rbinom(n, 1, 0.5), weight = rnorm(n))
    long_data <- data.frame(id = rep(event_data$id, each = 5), year = 0:4 / 2)
    long_data$m <- exp(3 + rep(rnorm(n, 0, 0.3), each = 5) * long_data$year + rnorm(5 * n, 0, 0.1))
    subjects <- DataSubject(event_data, "id", "arm", "study")
    time_var <- "year"
    long_model <- LongitudinalRandomSlope(intercept = prior_normal(3, 5), slope_mu = prior_normal(0, 1))
    event_family <- SurvivalWeibullPH
    event_model <- SurvivalWeibullPH()
    sampleStanModel <- function(...)
      jmpost::sampleStanModel(..., chains = 1, iter_warmup = 500, iter_sampling = 2000, seed = 1, sig_figs = 12)
"""
VALUE = {"modeled_as": "log"}
SLOPE = {"feature": "slope", "time_unit": "year", **VALUE}
TRT = {"marker": "trt", "unit": None, "feature": "covariate"}
AGE = TRT | {"marker": "age"}
# The draws are correlated, so they count for fewer.
EFFECTIVE_DRAWS = 400


@pytest.fixture(autouse=True)
def _one_cache_of_compiled_models(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("JMPOST_CACHE_DIR", str(tmp_path_factory.getbasetemp() / "jmpost"))


def jmpost_fit(folder, covariates, *terms, marker=""):
    exported = answer("export", target="jmpost", terms=terms, time_unit="year")
    event = f"event_formula <- Surv(years, status) ~ {covariates}"
    ending = 'draws <- cmdstanr::as.CmdStanMCMC(fit)$draws(format = "matrix")'
    return fit(exported, "\n".join([TRIAL, marker, event, exported["code"], ending]), folder)


# Bounds that jmpost's own starting values miss. The first keep 2.6e-12 of the normal, near the least that export takes.
FAR_TAILS = [
    term(normal(0.3, 0.002, lower=0.3138, upper=0.32), **VALUE),
    term(prior("student_t", df=30, location=0.5, scale=0.002, upper=0.49), **SLOPE),
]


def test_it_starts_under_truncated_priors_and_models_a_logged_marker(tmp_path):
    covariates = [term(normal(0.2, 0.003), standardize(50, 10), **AGE), term(normal(-0.4, 0.002), **TRT)]
    draws, everything = jmpost_fit(tmp_path, "I((age - 50) / 10) + trt + weight", *FAR_TAILS, *covariates)
    assert_follows(draws.pop("m"), stats.truncnorm(6.9, 10, 0.3, 0.002).cdf, "value", EFFECTIVE_DRAWS)
    assert_follows(draws.pop("m_slope"), cut(stats.t(30, 0.5, 0.002).cdf, upper=0.49), "slope", EFFECTIVE_DRAWS)
    assert_came_back(draws, {"age": (0.2, 0.003), "trt": (-0.4, 0.002)})
    assert np.std(everything["beta_os_cov[3]"]) > 0.1
    assert np.mean(everything["lm_rs_intercept[1]"]) == pytest.approx(3, abs=0.1)


def test_a_lone_covariate_takes_its_prior(tmp_path):
    draws, _ = jmpost_fit(tmp_path, "trt", *FAR_TAILS, term(normal(-0.4, 0.002), **TRT))
    assert_came_back({"trt": draws["trt"]}, {"trt": (-0.4, 0.002)})


def test_bounded_and_fixed_priors_come_back(tmp_path):
    gamma = prior("gamma", shape=100, rate=5000, upper=0.012)
    terms = [term(prior("uniform", lower=0.3, upper=0.302), **VALUE), term(fixed(0.25), **SLOPE)]
    draws, _ = jmpost_fit(
        tmp_path, "trt + weight", *terms, term(gamma, **TRT), term(gamma, **TRT | {"marker": "weight"})
    )
    assert_follows(draws["m"], stats.uniform(0.3, 0.002).cdf, "value", EFFECTIVE_DRAWS)
    assert (draws["m_slope"] == 0.25).all()
    for name in ("trt", "weight"):
        assert_follows(draws[name], cut(stats.gamma(100, scale=1 / 5000).cdf, upper=0.012), name, EFFECTIVE_DRAWS)


def test_a_marker_alone_takes_its_prior(tmp_path):
    draws, _ = jmpost_fit(tmp_path, "1", term(normal(0.3, 0.002), **VALUE))
    assert_came_back(draws, {"m": (0.3, 0.002)})


@pytest.mark.parametrize(("stated", "covariates"), [(normal(), "weight + trt"), (normal(lower=0), "trt + weight")])
def test_the_code_stops_before_a_prior_reaches_the_wrong_covariate(stated, covariates, tmp_path):
    with pytest.raises(AssertionError, match=r"identical\(covariates\(event\).* is not TRUE"):
        jmpost_fit(tmp_path, covariates, term(normal(), **VALUE), term(stated, **TRT))


STEIN_FOJO = """
    each <- function(median) rep(median * exp(rnorm(n, 0, 0.2)), each = 5)
    long_data$m <- with(long_data, each(60) * (exp(-each(1.5) * year) + exp(each(0.3) * year) - 1) + rnorm(5 * n, 0, 3))
    long_model <- LongitudinalSteinFojo(mu_ks = prior_normal(log(1.5), 0.3), mu_kg = prior_normal(log(0.3), 0.3),
                                        sigma = prior_lognormal(log(3), 0.3))
"""
GROWTH = term(normal(0.5, 0.003), {"kind": "log", "base": 2}, feature="growth_rate", name="growth", **MONTHS)


def test_kinetic_links_and_a_covariates_spline_come_back(tmp_path):
    terms = [
        term(normal(-0.01, 0.0002), feature="time_to_growth", name="nadir", **MONTHS),
        GROWTH,
        term(normal(-0.3, 0.002), "log", feature="shrinkage_rate", name="shrinkage", **YEARS),
        term(normal(0.2, 0.003), basis=basis("natural_spline", 50, boundary=[30, 70]), **AGE),
    ]
    age = "I(splines::ns(age, knots = 50, Boundary.knots = c(30, 70))[, {}])"
    draws, _ = jmpost_fit(tmp_path, f"{age.format(1)} + {age.format(2)}", *terms, marker=STEIN_FOJO)
    links = {"nadir": (-0.12, 0.0024), "growth": (0.5 / np.log(2), 0.003 / np.log(2)), "shrinkage": (-0.3, 0.002)}
    assert_came_back(draws, links | dict.fromkeys(["age[1]", "age[2]"], (0.2, 0.003)))


def test_the_code_stops_where_the_growth_link_is_no_stein_fojo_rate(tmp_path):
    with pytest.raises(AssertionError, match=r"LongitudinalSteinFojo.\) is not TRUE"):
        jmpost_fit(tmp_path, "1", GROWTH)
