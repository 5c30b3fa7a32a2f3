# Cox models of the Mayo Clinic's PBC trial. Each curve is R's own: a row of the fit's design matrix, less the
# reference's, with coef() and vcov().
library(survival)
library(splines)

trial <- transform(pbc[1:312, ], year = time / 365.25, died = status == 2)

prior_of <- function(fit) jm_multivariate_normal(unname(coef(fit)), unname(vcov(fit)))

expect_curve <- function(rows, center, se) {
  expected <- exp(c(center - z * se, center, center + z * se))
  actual <- unlist(rows[c("lower", "median", "upper")])
  expect_length(actual, length(expected))
  expect_lt(max(abs(actual / expected - 1)), 1e-9)
}

expect_curve_of <- function(rows, fit, differences) {
  expect_curve(rows, differences %*% coef(fit), sqrt(rowSums((differences %*% vcov(fit)) * differences)))
}

expect_marker_curve <- function(fit, term, variable, reference, at) {
  design <- model.matrix(fit, data = setNames(data.frame(c(reference, at)), variable))
  result <- suppressWarnings(jm_curves(term, reference, at, joint_prior = prior_of(fit)), classes = "jmprior_warning")
  expect_curve_of(result$curve, fit, sweep(design[-1, , drop = FALSE], 2, design[1, ]))
}

# Bilirubin runs from 0.3 to 28 mg/dL in the trial, and albumin from 1.96 to 4.64 g/dL.
bilirubin <- c(0.1, 0.3, 0.55, 1, 2, 3.4, 9, 28, 45)

test_that("a fit with ns() is reproduced, also beyond the boundary", {
  fit <- coxph(Surv(year, died) ~ ns(log(bili), df = 4), trial)
  term <- jm_term("bilirubin", "mg/dL", modeled_as = "log", basis = model.frame(fit)[[2]])
  expect_marker_curve(fit, term, "bili", 1, bilirubin)
})

test_that("so is one with no inner knot, with one, and with knots out of order", {
  for (knots in list(numeric(), 2, c(6, 1.5))) {
    fit <- coxph(Surv(year, died) ~ ns(bili, knots = knots), trial)
    expect_marker_curve(fit, jm_term("bilirubin", "mg/dL", basis = ns(trial$bili, knots = knots)), "bili", 1, bilirubin)
  }
})

test_that("a fit with rcs() is reproduced, also beyond the outer knots", {
  rcs <- rms::rcs
  # On the raw scale these columns are so nearly collinear that R's own variances keep only seven digits.
  columns <- rcs(log(trial$bili), 5)
  knots <- attr(columns, "parms")
  fit <- coxph(Surv(year, died) ~ rcs(log(bili), knots), trial)
  expect_marker_curve(fit, jm_term("bilirubin", "mg/dL", modeled_as = "log", basis = columns), "bili", 1, bilirubin)

  expect_identical(jm_restricted_cubic(columns), jm_restricted_cubic(knots))
  expect_error(jm_term("bilirubin", "mg/dL", basis = rms::lsp(trial$bili, 2)), "rms::rcs", class = "jmprior_error")
  rlang::local_options(rcspc = TRUE)
  expect_error(jm_restricted_cubic(rcs(trial$bili, 5)), "principal components", class = "jmprior_error")
})

test_that("a fit with bs() is reproduced up to its boundary, and refused beyond it", {
  for (degree in 2:3) {
    fit <- coxph(Surv(year, died) ~ bs(albumin, df = 5, degree = degree), trial)
    term <- jm_term("albumin", "g/dL", basis = model.frame(fit)[[2]])
    expect_marker_curve(fit, term, "albumin", 3.5, c(1.96, 2.4, 3, 3.5, 3.9, 4.64))
  }
  beyond <- list(from = 3.5, to = 5)
  expect_error(jm_hazard_ratios(term, beyond, joint_prior = prior_of(fit)), class = "jmprior_error_outside_domain")
})

test_that("a fit with tt() is reproduced over time, as a curve and as contrasts", {
  spline <- ns(trial$year[trial$died], df = 3)
  times <- c(0.05, 1, 2.5, 6, 11, 14)
  cases <- list(
    list(spline, function(t) unclass(predict(spline, t))),
    list("log", log),
    list("linear", identity),
    list(jm_steps(2.5), function(t) t >= 2.5)
  )
  for (case in cases) {
    of_time <- case[[2]]
    fit <- coxph(Surv(year, died) ~ log(bili) + tt(bili), trial, tt = function(x, t, ...) log(x) * of_time(t))
    terms <- list(
      jm_term("bilirubin", "mg/dL", modeled_as = "log"),
      jm_term("bilirubin", "mg/dL", modeled_as = "log", over_time = case[[1]], time_unit = "year")
    )
    suppressWarnings(classes = "jmprior_warning", {
      curve <- jm_curves(terms, contrast = list(ratio = 2), at = times, joint_prior = prior_of(fit))
      rows <- jm_hazard_ratios(terms, data.frame(ratio = 2, time = times), joint_prior = prior_of(fit))
    })
    expect_curve_of(curve$curve, fit, log(2) * cbind(1, of_time(times)))
    expect_curve_of(rows$hazard_ratios, fit, log(2) * cbind(1, of_time(times)))
  }
})

test_that("a fit of competing risks gives each cause its hazard ratio", {
  fit <- coxph(Surv(year, factor(status, 0:2, c("none", "transplant", "death"))) ~ log(bili), trial, id = id)
  terms <- lapply(fit$states[-1], function(cause) jm_term("bilirubin", "mg/dL", modeled_as = "log", cause = cause))
  rows <- jm_hazard_ratios(terms, list(ratio = 2), joint_prior = prior_of(fit))$hazard_ratios
  expect_identical(rows$cause, c("transplant", "death"))
  expect_curve_of(rows, fit, diag(log(2), 2))
})
