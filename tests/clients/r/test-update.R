# jm_update(), against conjugate formulas, the loo package and refits in JAGS.

robust <- jm_mixture(list(jm_normal(0.9, 0.15), jm_normal(0, 2)), weights = c(0.8, 0.2))

test_that("a Cox fit is updated, and an alternative changes one prior by name", {
  cox <- survival::coxph(survival::Surv(time, status == 2) ~ bili + age, survival::pbc)
  fit <- jm_fitted(cox, units = c(bili = "mg/dL"), priors = list(bili = jm_normal(0.1, 0.05)))
  vague <- jm_alternative("vague", changes = list(bili = jm_normal(0, 1)))
  result <- jm_update(fit, list(by = 1), vague, tipping = list(vary = "discount", hazard_ratio = 1.125))
  precision <- 1 / vcov(cox)[1, 1] + 1 / c(0.05, 1)^2
  expect_close(result$hazard_ratios$log_median, (coef(cox)[[1]] / vcov(cox)[1, 1] + c(40, 0)) / precision, 1e-10)
  expect_close(result$conflict$p_value[1], 2 * pnorm(-abs(coef(cox)[[1]] - 0.1) / sqrt(vcov(cox)[1, 1] + 0.05^2)))
  expect_type(result$tipping_curve$holds, "logical")
  expect_type(result$reweighting$refit_needed, "logical")
})

test_that("k, the effective draws and the weighted mean are loo's", {
  set.seed(1)
  draws <- as.numeric(0.4 + 0.15 * arima.sim(list(ar = 0.6), 4000, sd = 0.8))
  for (other in list(c(0.3, 0.2), c(1, 0.35), c(0, 5))) {
    result <- suppressWarnings(jm_update(
      jm_term("m", "mg/dL", jm_normal(0.2, 0.3)), list(by = 1),
      jm_alternative(priors = jm_normal(other[1], other[2])),
      fitted = list(draws = list(m = draws))
    ))
    ours <- result$reweighting[2, ]
    ratios <- dnorm(draws, other[1], other[2], log = TRUE) - dnorm(draws, 0.2, 0.3, log = TRUE)
    theirs <- suppressWarnings(loo::psis(ratios, r_eff = ours$relative_efficiency))
    terms <- exp(ratios) * (draws - weighted.mean(draws, exp(ratios)))
    expect_close(ours$relative_efficiency, min(1, loo::relative_eff(terms, chain_id = rep(1, 4000))), 0.05)
    expect_close(ours$pareto_k, loo::pareto_k_values(theirs), 1e-8)
    expect_close(ours$effective_draws, loo::psis_n_eff_values(theirs), 1e-8)
    if (!ours$refit_needed) {
      expect_close(result$hazard_ratios$log_mean[2], sum(weights(theirs, log = FALSE) * draws), 1e-8)
    }
  }
})

test_that("reweighted draws agree with refits of a survival model", {
  trial <- survival::pbc[1:50, ]
  data <- list(
    event = as.numeric(trial$status == 2), years = trial$time / 365.25,
    x = log(trial$bili) - mean(log(trial$bili)), age = trial$age - mean(trial$age)
  )
  fit <- function(prior) {
    code <- paste("model {
      for (i in 1:50) { event[i] ~ dpois(years[i] * exp(base + m * x[i] + slope * age[i])) }
      base ~ dnorm(0, 0.01); slope ~ dnorm(0, 1);", prior, "}")
    seed <- list(.RNG.name = "base::Mersenne-Twister", .RNG.seed = 1, base = -2)
    model <- rjags::jags.model(textConnection(code), data, seed, quiet = TRUE)
    stats::update(model, 500, progress.bar = "none")
    as.data.frame(rjags::coda.samples(model, c("m", "slope"), 8000, progress.bar = "none")[[1]])
  }
  terms <- function(prior) list(jm_term("m", "mg/dL", prior), jm_term("age", "year", feature = "covariate"))
  as_fit <- function(draws) list(draws = draws, columns = c("m", "slope"))
  contrasts <- data.frame(marker = c("m", "age"), by = c(1, 10))
  covering <- as_fit(fit("m ~ dnorm(0, 0.25)"))
  refits <- list(
    list(robust, "vague ~ dbern(0.2); m ~ dnorm(0.9 * (1 - vague), ifelse(vague, 0.25, 1 / 0.15^2))"),
    list(jm_student_t(3, 0.5, 0.3), "m ~ dt(0.5, 1 / 0.09, 3)")
  )
  for (refit in refits) {
    other <- jm_alternative(changes = list(m = refit[[1]]))
    ours <- jm_update(terms(jm_normal(0, 2)), contrasts, other, fitted = covering)
    theirs <- jm_update(terms(refit[[1]]), contrasts, fitted = as_fit(fit(refit[[2]])))
    ends <- c("log_lower", "log_median", "log_upper")
    error <- sqrt(ours$hazard_ratios$error_estimate[3:4]^2 + theirs$hazard_ratios$error_estimate^2)
    expect_lt(max(abs(ours$hazard_ratios[3:4, ends] - theirs$hazard_ratios[ends]) / error), 4)
    # Both sets of draws come from one likelihood.
    expect_close(ours$conflict$log_estimate[1], theirs$conflict$log_estimate[1], 0.05)
  }
})
