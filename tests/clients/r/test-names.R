# The service names these terms bilirubin and bilirubin_slope. Everything below names them in the other order.
terms <- value_and_slope()
backwards <- c("bilirubin_slope", "bilirubin")
mean <- c(bilirubin_slope = 0.3, bilirubin = 0.1)
sd <- c(bilirubin_slope = 0.15, bilirubin = 0.25)
covariance <- matrix(c(0.15^2, 0.01, 0.01, 0.25^2), 2, dimnames = list(backwards, backwards))
each <- data.frame(feature = c("value", "slope"), by = 1)

moments <- function(result) c(result$hazard_ratios$log_mean, result$hazard_ratios$log_sd)
jointly <- function(joint_prior, with = terms) moments(jm_hazard_ratios(with, each, joint_prior = joint_prior))
right <- c(0.1, 0.3, 0.25, 0.15)
refused_at <- function(call) error_of(call)$errors$path

test_that("a joint prior's vectors and matrices are matched by name", {
  expect_close(jointly(jm_multivariate_normal(mean, covariance)), right)
  expect_close(jointly(jm_multivariate_normal(mean, sd = rev(sd), correlation = c(rho = 0.5))), right)
  expect_close(jointly(jm_multivariate_normal(as.list(mean), covariance[, 2:1])), right)
  expect_close(jointly(jm_multivariate_normal(cbind(estimate = mean), `rownames<-`(covariance, NULL))), right)
  expect_close(jointly(list(family = "multivariate_normal", mean = mean, covariance = covariance)), right)
  expect_close(jointly(jm_multivariate_student_t(4, mean, covariance)), right * c(1, 1, sqrt(2), sqrt(2)))
})

test_that("three terms are permuted the right way round, around a term with its own prior", {
  four <- lapply(c("a", "own", "b", "c"), function(x) jm_term(x, "u", if (x == "own") jm_fixed(0)))
  correlation <- matrix(c(1, 0.1, 0.2, 0.1, 1, 0.3, 0.2, 0.3, 1), 3, dimnames = rep(list(c("b", "c", "a")), 2))
  joint <- jm_multivariate_normal(c(b = 2, c = 3, a = 1) / 10, NULL, c(c = 6, a = 4, b = 5) / 10, correlation)
  result <- jm_hazard_ratios(four, data.frame(label = "x", marker = c("a", "b"), by = c(1, 2)), joint_prior = joint)
  expect_close(moments(result), c(0.1 + 2 * 0.2, sqrt(0.4^2 + 1 + 2 * 0.2 * 0.4 * 1)))
})

test_that("terms also go by their names in the list, and by their own", {
  joint <- jm_multivariate_normal(c(s = 0.3, v = 0.1), sd = c(s = 0.15, v = 0.25), correlation = 0)
  expect_close(jointly(joint, setNames(terms, c("v", "s"))), right)
  expect_close(jointly(joint, Map(`[[<-`, terms, "name", c("v", "s"))), right)
  expect_close(jointly(jm_multivariate_normal(mean, covariance), setNames(terms, c("v", "s"))), right)
  expect_error(jointly(jm_multivariate_normal(mean, covariance), setNames(terms, backwards)), "two orders")
})

test_that("a fit's matrix follows its names, or is refused beside reordered estimates", {
  through <- function(matrix, ...) {
    jm_hazard_ratios(terms, each, fitted = list(estimate = mean, covariance = covariance, matrix = matrix, ...))
  }
  mixing <- matrix(c(5, 1, 0, 3), 2, dimnames = list(backwards, backwards))
  expect_close(through(mixing)$hazard_ratios$log_median, c(3 * 0.1 + 0.3, 5 * 0.3))
  expect_close(through(mixing, columns = backwards)$hazard_ratios$log_median, c(3 * 0.1 + 0.3, 5 * 0.3))
  expect_identical(refused_at(through(unname(mixing))), "fitted.matrix")
  expect_identical(refused_at(through(`colnames<-`(mixing, NULL))), "fitted.matrix")
  expect_identical(refused_at(through(asplit(mixing, 1), columns = backwards)), "fitted.matrix")
  unnamed <- list(estimate = unname(mean), covariance = diag(2), matrix = mixing)
  expect_identical(refused_at(jm_hazard_ratios(terms, each, fitted = unnamed)), "fitted.estimate")
  drawn <- list(draws = data.frame(bilirubin_slope = sin(1:200), bilirubin = cos(1:200)), matrix = unname(mixing))
  expect_identical(refused_at(jm_hazard_ratios(terms, each, fitted = drawn)), "fitted.matrix")
})

test_that("names that do not fit are refused, with those that would", {
  for (names in list(c("value", "slope"), c("bilirubin", ""), c("bilirubin", "bilirubin"))) {
    error <- error_of(jointly(jm_multivariate_normal(setNames(mean, names), covariance)))
    expect_identical(error$errors$path, "joint_prior.mean")
    expect_match(conditionMessage(error), '"bilirubin", "bilirubin_slope"', fixed = TRUE)
  }
  expect_identical(refused_at(jointly(jm_multivariate_normal(c(mean, age = 0), covariance))), "joint_prior.mean")
  rows <- list(covariance[1, ], covariance[2, ])
  expect_identical(refused_at(jointly(jm_multivariate_normal(c(0, 0), rows))), "joint_prior.covariance")
})

test_that("an array without names beside reordered ones is taken only if its order cannot matter", {
  expect_identical(refused_at(jointly(jm_multivariate_normal(mean, unname(covariance)))), "joint_prior.covariance")
  expect_identical(refused_at(jointly(jm_multivariate_normal(unname(mean), covariance))), "joint_prior.mean")
  expect_close(jointly(jm_multivariate_normal(c(0, 0), covariance)), right * c(0, 0, 1, 1))
  expect_close(jointly(jm_multivariate_normal(mean, sd = sd, correlation = diag(2))), right)
  expect_close(jointly(jm_multivariate_normal(rev(mean), unname(covariance[2:1, 2:1]))), right)
})

test_that("an alternative's priors, joint prior and SDs are matched by name, and it takes its name from the list", {
  priors <- Map(jm_normal, mean, sd)
  alternatives <- list(
    priors = jm_alternative(priors = priors),
    plain = list(name = "plain", priors = priors),
    joint = jm_alternative(joint_prior = jm_multivariate_normal(mean, covariance)),
    own = jm_alternative(terms = rev(terms), priors = rev(priors))
  )
  table <- jm_compare(terms, each, alternatives)$hazard_ratios
  expect_identical(table$specification, rep(names(alternatives), each = 2))
  expect_close(c(table$log_mean, table$log_sd), c(rep(right[1:2], 4), rep(right[3:4], 4)))

  # JMbayes2 gives each coefficient an SD of 2 over its term's.
  default <- jm_alternative(default_of = "jmbayes2", term_sds = c(bilirubin_slope = 4, bilirubin = 10))
  expect_close(suppressWarnings(jm_compare(terms, each, default))$hazard_ratios$log_sd, 2 / c(10, 4))
  wrong <- jm_alternative(priors = setNames(priors, c("a", "b")))
  expect_identical(refused_at(jm_compare(terms, each, wrong)), "alternatives[0].priors")
  expect_identical(refused_at(jm_figure(terms, each, "forest", alternatives = wrong)), "alternatives[0].priors")
  unitless <- jm_alternative(terms = jm_term("bilirubin"), priors = priors[2])
  expect_match(refused_at(jm_compare(terms, each, unitless)), "alternatives[0].terms[0]", fixed = TRUE)
})

test_that("rescale's new terms are matched by name", {
  to <- setNames(rev(value_and_slope(unit = "mg/L", time_unit = "month")), backwards)
  old <- value_and_slope(jm_normal(0, 0.25), jm_normal(0, 0.15))
  expect_close(jm_rescale(old, to)$changes$factor, c(0.1, 1.2))
  expect_identical(refused_at(jm_rescale(old, setNames(to, c("a", "b")))), "to")
})

test_that("a population's intercept and its marker are found by name", {
  logs <- lapply(c("a", "b"), jm_term, "u", jm_normal(0, 0.1), transform = "log")
  outside <- function(...) suppressWarnings(jm_diagnostics(logs, populations = list(...)))$domain$p_outside
  # With a known, rising slope, only the start can be below zero.
  population <- function(intercept, names = c("year", "(Intercept)"), ...) {
    covariance <- matrix(c(0, 0, 0, 4), 2, dimnames = rep(list(c("year", "(Intercept)")), 2))
    jm_population(setNames(c(0.5, intercept), names), covariance, 5, "year", ...)
  }
  expect_close(outside(b = population(3), a = population(1, c("slope", "intercept"))), pnorm(0, c(1, 3), 2), 1e-8)
  expect_identical(refused_at(outside(a = population(1, c("b1", "b0")))), "populations[0].mean")
  expect_error(outside(a = population(1, c("age", "(Intercept)"))), "different slopes")
  expect_error(outside(a = population(1, marker = "b"), b = population(1, marker = "a")), "its marker is")
})

test_that("a subject's coefficients and values are matched by name", {
  at_two <- function(...) {
    jm_trajectories(glucose, list(jm_subject("A", 100), jm_subject("B", ...)), "year", at = 2)$features$b
  }
  expect_close(at_two(c(slope = 4, intercept = 90)), 98)
  expect_close(at_two(times = c(first = 0, last = 8), values = c(last = 122, first = 90)), 98)
  expect_close(at_two(times = c(0, 8), values = c(`7` = 90, `7` = 122)), 98)
  expect_identical(refused_at(at_two(c(slope = 4))), "trajectories[1].coefficients")
  subjects <- list(jm_subject("A", 100), jm_subject("B", c(intercept = 1, squared = 2, linear = 3)))
  settings <- list(trajectories = subjects, time_unit = "year", follow_up = 5)
  path <- refused_at(jm_figure(glucose, figure = "trajectory", trajectory = settings))
  expect_identical(path, "trajectory.trajectories[1].coefficients")
})
