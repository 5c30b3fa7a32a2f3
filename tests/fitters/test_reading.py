"""JMbayes2's fits through the R package, with short chains. The models are those of JMbayes2's vignettes on
time-varying effects and competing risks, and R works out each hazard ratio from the fit's draws."""

import numpy as np
import pytest

from tests.render.export_cases import run_r
from tests.support import ROOT

pytestmark = pytest.mark.fitters("JMbayes2")

START = """
    library(JMbayes2)
    install.packages("{package}", lib = tempdir(), repos = NULL, type = "source", quiet = TRUE)
    library(jmprior, lib.loc = tempdir())
    Sys.setenv(JMPRIOR_URL = "{url}")
    set.seed(1)
    short <- function(...) jm(..., time_var = "year", n_chains = 2L, n_iter = 200L, n_burnin = 100L, cores = 1L)
    bands <- function(sums) c(t(exp(apply(sums, 2, quantile, c(0.025, 0.5, 0.975)))))
    ends <- function(rows) c(rows$lower, rows$median, rows$upper)
"""


@pytest.fixture
def read(service_url, tmp_path):
    """Runs a script that leaves pairs of `ours` and `theirs` in `result`, and holds each pair equal."""

    def run(script):
        pairs = run_r(START.format(package=ROOT / "clients/r", url=service_url) + script, tmp_path)
        assert pairs
        for name, (ours, theirs) in pairs.items():
            assert np.size(theirs), name
            assert ours == pytest.approx(theirs, rel=1e-8), name

    return run


def test_a_time_varying_effect(read):
    read("""
        events <- transform(pbc2.id, event = as.integer(status != "alive"))
        bilirubin <- lme(log(serBilir) ~ poly(year, 2) * sex, pbc2, ~ poly(year, 2) | id, control = list(opt = "optim"))
        fit <- short(
          coxph(Surv(years, event) ~ sex, events), bilirubin, data_Surv = events,
          functional_forms = ~ value(log(serBilir)) * ns(year, k = c(3, 6, 9), B = c(0, 14.5))
        )
        times <- seq(0.001, 12, length.out = 501)
        design <- cbind(1, ns(times, knots = c(3, 6, 9), Boundary.knots = c(0, 14.5)))
        ours <- jm_fitted(fit, c(serBilir = "mg/dL"), "year")
        curve <- jm_curves(ours, contrast = list(ratio = 2), at = times)$curve
        result <- list(curve = list(ends(curve), bands(log(2) * as.matrix(fit$mcmc$alphas) %*% t(design))))
    """)


def test_competing_risks(read):
    read("""
        events <- crisk_setup(pbc2.id, "status", "alive", nameStrata = "CR")
        markers <- list(
          lme(log(serBilir) ~ poly(year, 2) * drug, pbc2, ~ poly(year, 2) | id),
          lme(prothrombin ~ year * drug, pbc2, ~ year | id)
        )
        fit <- short(
          coxph(Surv(years, status2) ~ (age + drug):strata(CR), events), markers, data_Surv = events,
          functional_forms = ~ value(log(serBilir)):CR + value(prothrombin):CR
        )
        ours <- jm_fitted(fit, c(serBilir = "mg/dL", prothrombin = "s"))
        draws <- cbind(as.matrix(fit$mcmc$alphas), as.matrix(fit$mcmc$gammas))
        pair <- function(contrast, stem, difference) {
          rows <- jm_hazard_ratios(ours, contrast)$hazard_ratios
          stopifnot(identical(rows$cause, c("transplanted", "dead")))
          columns <- sapply(rows$cause, grep, grep(stem, colnames(draws), value = TRUE), value = TRUE)
          list(ends(rows), bands(difference * draws[, columns]))
        }
        result <- list(
          bilirubin = pair(list(marker = "serBilir", ratio = 2), "serBilir", log(2)),
          prothrombin = pair(list(marker = "prothrombin", by = 1.5), "prothrombin", 1.5),
          age = pair(list(marker = "age", by = 10), "age", 10),
          drug = pair(list(marker = "drugD-penicil", by = 1), "penicil", 1)
        )
    """)


def test_an_event_model_of_strata_alone_and_a_factor_under_sum_contrasts(read):
    read("""
        events <- transform(pbc2.id, arm = factor(as.integer(drug)))
        fit_with <- function(forms) short(
          coxph(Surv(years, status2) ~ strata(sex), events), lme(log(serBilir) ~ year, pbc2, ~ year | id),
          data_Surv = events, functional_forms = forms
        )
        fit <- fit_with(~ value(log(serBilir)))
        rows <- jm_hazard_ratios(jm_fitted(fit, c(serBilir = "mg/dL")), list(ratio = 2))$hazard_ratios
        result <- list(rows = list(ends(rows), bands(log(2) * as.matrix(fit$mcmc$alphas))))

        usual <- options(contrasts = c("contr.sum", "contr.poly"))
        fit <- fit_with(~ value(log(serBilir)) * arm)
        options(usual)
        stopifnot(grepl("The factor arm", tryCatch(jm_fitted(fit, c(serBilir = "mg/dL")), error = conditionMessage)))
    """)


def test_links_knots_and_spreads_come_from_the_fit(read):
    read("""
        markers <- list(
          lme(log(serBilir) ~ year + sex, pbc2, ~ year | id),
          mixed_model(hepatomegaly ~ year, data = pbc2, random = ~ 1 | id, family = binomial())
        )
        fit <- short(
          coxph(Surv(years, status2) ~ ns(age, 2), pbc2.id), markers, data_Surv = pbc2.id,
          functional_forms = ~ value(log(serBilir)) + slope(log(serBilir)) + value(hepatomegaly)
        )
        ours <- jm_fitted(fit, c(serBilir = "mg/dL", hepatomegaly = "fraction"), "year")
        contrasts <- data.frame(marker = c("hepatomegaly", "age"), from = c(0.2, 40), to = c(0.6, 60))
        rows <- jm_hazard_ratios(ours, contrasts)
        older <- diff(predict(ns(pbc2.id$age, 2), c(40, 60)))
        sums <- cbind(
          as.matrix(fit$mcmc$alphas)[, 3] * diff(qlogis(c(0.2, 0.6))), as.matrix(fit$mcmc$gammas) %*% c(older)
        )
        betas <- fixef(fit)[[1]]
        slopes <- betas[["year"]] + ranef(fit)[, 2]
        starts <- betas[[1]] + betas[["sexfemale"]] * (pbc2.id$sex == "female") + ranef(fit)[, 1]
        values <- starts + slopes * outer(pbc2.id$years, (JMbayes2:::gaussKronrod()$sk + 1) / 2)
        value <- ours$terms[[1]]
        result <- list(
          rows = list(ends(rows$hazard_ratios), bands(sums)),
          value = list(unname(c(value$reference_sd, unlist(value$range))), c(sd(values), exp(range(values)))),
          slope = list(unname(unlist(ours$terms[[2]]$range)), range(slopes))
        )
    """)


def test_no_hazard_ratio_goes_between_strata(read):
    read("""
        marker <- lme(log(serBilir) ~ year, pbc2, ~ year | id)
        mg <- c(serBilir = "mg/dL")
        fit <- short(coxph(Surv(years, status2) ~ age + strata(age > 50), pbc2.id), marker)
        stopifnot(grepl("age. defines strata", tryCatch(jm_fitted(fit, mg), error = conditionMessage)))

        fit <- short(
          coxph(Surv(years, status2) ~ age + strata(sex), pbc2.id), marker,
          functional_forms = ~ value(log(serBilir)) * sex
        )
        ours <- jm_fitted(fit, mg)
        women <- function(from) data.frame(label = "x", marker = c("serBilir", "sexfemale"), from = from, to = 2:1)
        stopifnot(grepl("no coefficient", tryCatch(jm_hazard_ratios(ours, women(1:0)), error = conditionMessage)))
        rows <- jm_hazard_ratios(ours, women(1))$hazard_ratios
        result <- list(rows = list(ends(rows), bands(log(2) * as.matrix(fit$mcmc$alphas) %*% c(1, 1))))
    """)
