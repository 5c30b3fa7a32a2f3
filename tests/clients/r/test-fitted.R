# Draws and estimates in each of R's containers. Expected values are R's own quantiles of the draws.
set.seed(1)
draws <- cbind(slope = rnorm(2000, 0.5, 0.1), other = NA, value = rgamma(2000, 20, 50))
pair <- rlang::set_names(value_and_slope(), c("value", "slope"))
expected <- unname(exp(quantile(draws[, c("value", "slope")] %*% both$by, c(0.025, 0.975))))
halves <- list(draws[1:1000, ], draws[1001:2000, ])

test_that("every container of draws gives the draws' own interval, and keeps its chains", {
  chains <- coda::mcmc.list(lapply(halves, coda::mcmc))
  cube <- array(draws, c(1000, 2, 3), list(NULL, NULL, colnames(draws)))
  r_hat <- posterior::rhat(cube[, , "value"])
  chained <- list(
    chains, cube, data.frame(draws, Chain = rep(1:2, each = 1000)),
    posterior::as_draws_array(cube), posterior::as_draws_matrix(chains), posterior::as_draws_df(cube)[sample(2000), ]
  )
  for (container in chained) {
    result <- jm_hazard_ratios(jm_fitted(container, terms = pair), both)
    expect_close(interval(result), expected)
    expect_close(result$coefficients$r_hat[1], r_hat, 1e-6)
  }
  expect_output(print(result), "credible intervals.*r_hat +ess_bulk")
  for (container in list(draws, coda::mcmc(draws), as.data.frame(draws), unname(draws[, c("value", "slope")]))) {
    expect_close(interval(jm_hazard_ratios(jm_fitted(container, terms = pair), both)), expected)
  }
  stated <- list(draws = as.data.frame(draws[, -2]), columns = c(slope = "slope", value = "value"))
  expect_close(interval(jm_hazard_ratios(pair, both, fitted = stated)), expected)
})

test_that("a source's names are imported, by jm_fitted() or beforehand", {
  named <- draws[, -2]
  colnames(named) <- c("slope(log(y))", "value(log(y))")
  imported <- jm_import("jmbayes2", colnames(named), c(y = "g"), time_unit = "year")
  expect_identical(as.data.frame(imported)$column, colnames(named))
  imported$terms <- rev(imported$terms)
  for (fit in list(jm_fitted(named, c(y = "g"), "year", source = "jmbayes2"), jm_fitted(named, terms = imported))) {
    expect_close(interval(jm_hazard_ratios(fit, cbind(both, unit = "modeled"))), expected)
  }
})

test_that("estimates are matched by name, and a rescaled fit follows its terms into any order", {
  estimate <- c(slope = 0.5, value = 0.4)
  vcov <- matrix(c(0.04, 0.01, 0.01, 0.09), 2, dimnames = rep(list(c("value", "slope")), 2))
  wald <- exp(0.28 + c(-z, z) * sqrt(drop(both$by %*% vcov %*% both$by)))
  expect_close(interval(jm_hazard_ratios(pair, both, fitted = list(estimate = estimate, covariance = vcov))), wald)
  summary <- jm_hazard_ratios(jm_fitted(estimate, vcov = vcov, terms = pair, posterior = TRUE), both)
  expect_identical(summary$hazard_ratios$source, "posterior")
  alone <- jm_fitted(estimate, se = c(value = 0.2, slope = 0.3), terms = pair)
  expect_close(interval(jm_hazard_ratios(alone, list(feature = "value", by = 1))), exp(0.4 + c(-z, z) * 0.2))
  expect_error(jm_hazard_ratios(alone, both), class = "jmprior_error_correlation_required")

  fits <- list(jm_fitted(estimate, vcov = vcov, terms = pair), jm_fitted(draws, terms = pair))
  for (case in Map(list, fits, list(wald, expected))) {
    rescaled <- jm_rescale(case[[1]], value_and_slope(unit = "mg/L", time_unit = "month"))
    rescaled$terms <- rev(rescaled$terms)
    expect_close(interval(jm_hazard_ratios(rescaled, cbind(both, unit = "mg/dL", time_unit = "year"))), case[[2]])
  }
})

test_that("draws arrive unchanged", {
  fit <- jm_fitted(draws, terms = pair)
  expect_identical(jm_rescale(fit, value_and_slope())$fitted$draws$bilirubin, draws[, "value"])
})

adjusted <- jm_fitted(draws, columns = c("value", "slope"), terms = list(
  jm_term("bilirubin", "mg/dL", reference_sd = 1), jm_term("age", "year", feature = "covariate")
))
by_one <- list(by = 1)
per_unit <- unname(exp(quantile(draws[, "value"], c(0.025, 0.975))))

test_that("every operation finds the marker beside a covariate", {
  ends <- function(rows) c(rows$lower, rows$upper)
  expect_close(interval(jm_hazard_ratios(adjusted, by_one)), per_unit)
  expect_close(interval(jm_hazard_ratios(adjusted, list(by_one))), per_unit)
  expect_close(ends(jm_curves(adjusted, 1, 2)$curve), per_unit)
  subjects <- list(jm_subject("A", c(1, 0)), jm_subject("B", c(2, 0)))
  expect_close(interval(jm_trajectories(adjusted, subjects, "year", at = 1)), per_unit)
  expect_close(jm_densities(adjusted, by_one, 1.5)$densities$cdf, mean(draws[, "value"] <= log(1.5)))
  expect_identical(jm_diagnostics(adjusted, values = data.frame(value = 1:3))$domain$n_values, c(3L, 0L))
  per_litre <- jm_rescale(adjusted, list(bilirubin = jm_term("bilirubin", "mg/L")))
  expect_close(interval(jm_hazard_ratios(per_litre, by_ten)), per_unit)
  pdf(NULL)
  on.exit(dev.off())
  expect_s3_class(plot(jm_curves(adjusted, 1, 1:3)), "jmprior_figure")
})

test_that("priors go beside a fit, and operations about priors alone ask for them", {
  expect_error(jm_export(adjusted, "stan"), "no prior for .bilirubin.*priors = ", class = "jmprior_error")
  elicited <- jm_elicit(
    jm_fitted(adjusted, priors = jm_normal(mean = 0)), by_one, list(lower = 0.5, upper = 2, level = 0.95)
  )
  expect_close(interval(jm_hazard_ratios(elicited, by_one)), c(0.5, 2), 1e-9)
  prior <- jm_normal(0, log(2) / z)
  for (priors in list(elicited, prior, list(bilirubin = prior))) {
    beside <- jm_fitted(adjusted, priors = priors)
    compared <- jm_compare(beside, by_one)
    expect_close(interval(compared), c(rbind(c(0.5, 2), per_unit)), 1e-9)
  }
  expect_identical(is.na(compared$coefficients$ess_bulk), c(TRUE, TRUE, FALSE, FALSE))
  expect_output(print(compared), "prior and credible intervals")
  expect_identical(jm_export(beside, "stan")$exported$name, "bilirubin")
  expect_identical(unique(jm_draws(beside, 5, 1)$coefficient_draws$name), "bilirubin")
  expect_close(jm_design(beside, 100, marker_known_exactly = TRUE)$design$standard_error, 0.1)
  expect_match(jm_report(beside, by_one)$html, "credible")
  expect_match(rawToChar(jm_figure(beside, by_one, format = "svg")$bytes), "osterior")
  in_litres <- jm_rescale(elicited, jm_term("bilirubin", "mg/L"))
  expect_error(jm_fitted(adjusted, priors = in_litres), "no such term", class = "jmprior_error")
})

test_that("what cannot be matched is refused", {
  refused <- function(call, message) expect_error(call, message, class = "jmprior_error")
  refused(jm_fitted(draws), "Give terms")
  refused(jm_fitted(draws, terms = unname(pair)), "Say which column")
  refused(jm_fitted(unname(draws), terms = pair), "exactly these")
  refused(jm_fitted(draws, terms = pair, columns = c("value", "slop")), "has no .slop")
  refused(jm_fitted(draws, terms = pair, columns = c("value", NA)), "holds NA")
  refused(jm_fitted(draws, terms = pair, columns = c("value", "other")), "NA")
  refused(jm_fitted(cbind(draws, value = 1), terms = pair), "Two columns")
  refused(jm_fitted(draws, terms = pair, units = c(bilirubin = "g")), "units: This is not used")
  refused(jm_fitted(posterior::weight_draws(posterior::as_draws(draws), 1:2000), terms = pair), "weighted")
  refused(jm_fitted(c(1, 2), terms = pair), "vcov or se")
  refused(jm_fitted(lm(dist ~ speed, cars)), "class lm")
  refused(jm_fitted(adjusted, priors = list(bili = jm_normal(0, 1))), "No term is named")
  refused(jm_curves(jm_hazard_ratios(adjusted, by_one), 1, 2), "holds no terms")
})
