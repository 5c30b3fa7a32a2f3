"""JMbayes2, on its own PBC data.

Its sampler overstates the spread of the first coefficient that it updates, so every event model starts with sex, which
no test states a prior for.
"""

import numpy as np
import pytest

from tests.fitters.fits import assert_came_back, fit
from tests.render.export_cases import LINEAR, LOG, MONTHS, basis, prior
from tests.support import answer, normal, standardize, term

pytestmark = pytest.mark.fitters("JMbayes2")

PBC = """
    library(JMbayes2)
    coded <- function(data) transform(data[as.integer(data$id) <= 120, ], trt = as.integer(drug != "placebo"))
    long_data <- droplevels(coded(pbc2))
    event_data <- droplevels(coded(pbc2.id))
    time_var <- "year"
    long_serBilir <- lme(log(serBilir) ~ year, long_data, ~ year | id)
    jm <- function(..., n_chains = 1L, n_iter = 8000L, n_burnin = 3000L)
      JMbayes2::jm(..., n_chains = n_chains, n_iter = n_iter, n_burnin = n_burnin)
"""
BILI = {"marker": "serBilir", "modeled_as": "log"}
YEARS = {"time_unit": "year"}
SLOPE = {"feature": "slope", **BILI, **YEARS}
WINDOWED = {"window": 20, "time_unit": "month", **BILI}
COVARIATE = {"unit": None, "feature": "covariate"}


def jmbayes2_fit(folder, covariates, models="", check="", **request):
    exported = answer("export", target="jmbayes2", **request)
    event = f"event_model <- coxph(Surv(years, status2) ~ {covariates}, event_data)"
    ending = "draws <- cbind(as.matrix(fit$mcmc$alphas), as.matrix(fit$mcmc$gammas))"
    return fit(exported, "\n".join([PBC, models, event, exported["code"], check, ending]), folder)


def test_products_and_covariates_come_back_under_their_names(tmp_path):
    """R respells the numbers and reorders the factors of these terms."""
    stated = {
        "value_trt": (0.1, 0.002, {"times": "trt", **BILI}),
        "change_trt": (0.3, 0.003, {"feature": "change", "times": "trt", **WINDOWED}),
        "slope": (0.4, 0.004, SLOPE),
        "value_slope": (-0.2, 0.002, {"times": "slope", **BILI}),
        "average": (0.7, 0.003, {"feature": "average", **WINDOWED}),
        "trt": (-0.3, 0.005, {"marker": "trt", **COVARIATE}),
        "age": (0.2, 0.003, {"marker": "age", "transform": [standardize(50, 100 / 7)], **COVARIATE}),
    }
    terms = [term(normal(mean, sd), name=name, **fields) for name, (mean, sd, fields) in stated.items()]
    draws, everything = jmbayes2_fit(tmp_path, "sex + I((age - 50) / 14.2857142857143) + trt", terms=terms, **YEARS)
    assert_came_back(draws, {name: (mean, sd) for name, (mean, sd, _) in stated.items()})
    assert np.std(everything["sexfemale"]) > 0.1


def test_a_moved_joint_prior_keeps_its_correlation(tmp_path):
    terms = [term(None, standardize(1, 2), **BILI), term(None, feature="slope", time_unit="month", **BILI)]
    joint = prior("multivariate_normal", mean=[1, 6], sd=[0.01, 0.12], correlation=0.6)
    draws, _ = jmbayes2_fit(tmp_path, "sex", terms=terms, joint_prior=joint, **YEARS)
    assert_came_back(draws, {"serBilir": (0.5, 0.005), "serBilir_slope": (0.5, 0.01)})
    assert np.corrcoef(*draws.values())[0, 1] == pytest.approx(0.6, abs=0.15)


HEPATOMEGALY = {
    "terms": [
        term(normal(0.8, 0.004), **BILI),
        term(normal(0.1, 0.001), marker="hepatomegaly", unit="fraction", modeled_as="logit"),
    ],
    "glmms": [{"marker": "hepatomegaly", "family": "binomial"}],
}
GLMM = (
    'long_hepatomegaly <- mixed_model(hepatomegaly ~ year, data = long_data, random = ~1|id, family = binomial("{}"))'
)


def test_a_glmm_is_fitted_beside_a_linear_model(tmp_path):
    draws, _ = jmbayes2_fit(tmp_path, "sex", GLMM.format("logit"), **HEPATOMEGALY)
    assert_came_back(draws, {"serBilir": (0.8, 0.004), "hepatomegaly": (0.1, 0.001)})


def test_a_glmm_with_another_link_stops_the_code(tmp_path):
    with pytest.raises(AssertionError, match=r"family\$link, .logit.\) is not TRUE"):
        jmbayes2_fit(tmp_path, "sex", GLMM.format("probit"), **HEPATOMEGALY)


NAMED_TIME = """
    long_data$time <- long_data$year
    time_var <- "time"
    long_serBilir <- lme(log(serBilir) ~ time, long_data, ~ time | id)
"""
COMPETING = f"""{NAMED_TIME}
    event_data <- crisk_setup(event_data, "status", "alive", "CR")
    event_data <- transform(event_data, cause_death = 1 * (CR == "dead"), cause_transplant = 1 * (CR != "dead"))
"""
CAUSES = {"causes": ["transplant", "death"], **YEARS}


def test_a_joint_prior_across_causes_comes_back(tmp_path):
    terms = [
        term(cause="death", **BILI),
        term(cause="transplant", **BILI),
        term(normal(0.4, 0.004), **SLOPE),
        term(normal(0.1, 0.002), times="trt", cause="death", name="product", **BILI),
        term(normal(-0.3, 0.005), marker="trt", cause="death", name="trt", **COVARIATE),
        term(normal(0.05, 0.001), over_time=LINEAR, cause="transplant", name="trend", **BILI, **YEARS),
    ]
    check = """
        expected <- with(event_data, cbind(1, cause_death, cause_transplant, trt * cause_death, years * (CR != "dead")))
        stopifnot(fit$model_data$U_h[[1]] == expected)
    """
    joint = prior("multivariate_normal", mean=[1.2, 0.8], sd=[0.005, 0.004], correlation=0.6)
    covariates = "sex + I(trt * cause_death) + strata(CR)"
    draws, _ = jmbayes2_fit(tmp_path, covariates, COMPETING, check, terms=terms, joint_prior=joint, **CAUSES)
    causes = {"serBilir_death": (1.2, 0.005), "serBilir_transplant": (0.8, 0.004)}
    others = {"serBilir_slope": (0.4, 0.004), "product": (0.1, 0.002), "trt": (-0.3, 0.005), "trend": (0.05, 0.001)}
    assert_came_back(draws, causes | others)
    assert np.corrcoef(*(draws[name] for name in causes))[0, 1] == pytest.approx(0.6, abs=0.15)


def test_a_column_that_marks_no_stratum_stops_the_code(tmp_path):
    miscoded = COMPETING + 'event_data$cause_death <- 1 * (event_data$status == "dead")'
    terms = [term(normal(), cause="death", **BILI)]
    with pytest.raises(AssertionError, match=r"crossprod\(rowsum\(marked.* not all TRUE"):
        jmbayes2_fit(tmp_path, "age + strata(CR)", miscoded, terms=terms, **CAUSES)


def test_time_varying_coefficients_a_rate_and_a_covariates_spline_come_back(tmp_path):
    terms = [
        term(normal(1, 0.004), **BILI),
        term(None, over_time=basis("natural_spline", 48, boundary=[0, 180]), name="curve", **BILI, **MONTHS),
        term(normal(0.2, 0.003), feature="rate", **WINDOWED),
        term(normal(-0.1, 0.002), over_time=LOG, name="log", **SLOPE),
        term(None, feature="rate", over_time=basis("steps", 36), name="late", **WINDOWED),
        term(None, marker="age", basis=basis("b_spline", 50, boundary=[20, 80], degree=1), **COVARIATE),
    ]
    means = {"curve[1]": 0.3, "curve[2]": -0.2, "late[1]": 0.6, "age[1]": 0.5, "age[2]": 1.5}
    joint = prior("multivariate_normal", mean=list(means.values()), covariance=(0.003**2 * np.eye(5)).tolist())
    age = "I(splines::bs(age, knots = 50, Boundary.knots = c(20, 80), degree = 1)[, {}])"
    # jm() multiplies its forms, in X_h and Z_h, by U_h. A straight line's rate is its slope.
    check = """
        t <- fit$model_data$Time_right
        expected <- cbind(1, 1, ns(12 * t, knots = 48, Boundary.knots = c(0, 180)), log(t), t >= 3)
        stopifnot(abs(fit$model_data$U_h[[1]] - expected) < 1e-12)
        for (Z in fit$model_data[c("Z_h", "Z_H")]) stopifnot(abs(Z[[1]]$Delta - Z[[1]]$slope) < 1e-9)
    """
    covariates = f"sex + {age.format(1)} + {age.format(2)}"
    draws, _ = jmbayes2_fit(tmp_path, covariates, NAMED_TIME, check, terms=terms, joint_prior=joint, **YEARS)
    expected = {name: (mean, 0.003) for name, mean in means.items()} | {"serBilir": (1, 0.004), "log": (-0.1, 0.002)}
    # A rate per year is 12 times that per month.
    expected |= {"serBilir_rate_window20": (0.2 / 12, 0.003 / 12), "late[1]": (0.6 / 12, 0.003 / 12)}
    assert_came_back(draws, expected)
