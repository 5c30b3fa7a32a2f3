spline <- jm_natural_spline(4, c(3, 6))
curved <- function(prior = NULL, ...) jm_term("m", "mg/dL", prior, basis = spline, ...)
move <- list(marker = "m", from = 4.2, to = 5.5)
columns <- function(x) unclass(splines::ns(x, knots = 4, Boundary.knots = c(3, 6)))
moved <- c(columns(5.5) - columns(4.2))
printed <- function(x) paste(capture.output(print(x)), collapse = "\n")
refused_at <- function(call) error_of(call)$errors$path
pdf(NULL)

test_that("a joint prior is matched to the coefficients of a basis, around terms with their own priors", {
  terms <- list(jm_term("own", "u", jm_normal(0, 0.1), basis = jm_steps(1:2)), s = curved(), jm_term("age", "year"))
  moments <- function(names, ...) {
    joint <- jm_multivariate_normal(setNames(3:1 / 10, names), NULL, setNames(6:4 / 10, names), diag(3))
    rows <- jm_hazard_ratios(terms, move, joint_prior = joint)$hazard_ratios
    c(rows$log_mean, rows$log_sd)
  }
  right <- c(sum(moved * c(0.1, 0.2)), sqrt(sum((moved * c(0.4, 0.5))^2)))
  expect_close(moments(c("age", "m[2]", "m[1]")), right)
  expect_close(moments(c("age", "s[2]", "s[1]")), right)
  for (names in list(c("age", "ns(m)2", "ns(m)1"), c("age", "m", "m"), c("age", "m[2]", "own[1]"))) {
    expect_error(moments(names), '"m[1]", "m[2]", "age"', fixed = TRUE, class = "jmprior_error")
  }
})

test_that("priors and new terms still go by the term's name, which may itself end in brackets", {
  terms <- list(curved(jm_normal(0, 1)), jm_term("b[1]", "u", jm_normal(0, 1)))
  other <- jm_alternative("other", list(`b[1]` = jm_normal(0, 0.1), m = jm_normal(0, 0.5)))
  expect_close(jm_compare(terms, move, other)$hazard_ratios$log_sd, c(1, 0.5) * sqrt(sum(moved^2)))
})

test_that("an elicited joint prior follows its terms into any order, even where generated names would not", {
  hinges <- lapply(c(1, 2), function(knot) jm_term("m", "u", transform = jm_hinge(knot)))
  contrasts <- data.frame(label = c("low", "high"), from = c(1, 2), to = c(2, 3))
  beliefs <- data.frame(label = contrasts$label, lower = c(1.1, 0.5), upper = c(1.5, 3), level = 0.95)
  e <- jm_elicit(hinges, contrasts, beliefs, joint_prior = jm_multivariate_normal(correlation = 0.2))
  expect_named(e$joint_prior$mean, c("m_hinge", "m_hinge_2"))
  again <- jm_hazard_ratios(rev(e$terms), contrasts, joint_prior = e$joint_prior)
  expect_close(interval(again), c(beliefs$lower, beliefs$upper), 1e-7)
  expect_identical(refused_at(jm_draws(e$terms[1], 1, 1, joint_prior = e$joint_prior)), "joint_prior.mean")
})

test_that("a rescaled basis comes back as a basis, with a named prior that means the same", {
  new <- jm_rescale(curved(jm_normal(0.1, 0.7)), jm_term("m", "mg/L", basis = "restricted_cubic"))
  expect_equal(new$terms[[1]]$basis, jm_restricted_cubic(c(30, 40, 60)))
  expect_identical(dimnames(new$joint_prior$covariance), rep(list(c("m[1]", "m[2]")), 2))
  rows <- jm_hazard_ratios(new$terms, list(from = 42, to = 55), joint_prior = new$joint_prior)$hazard_ratios
  expect_close(c(rows$log_mean, rows$log_sd), c(0.1 * sum(moved), 0.7 * sqrt(sum(moved^2))), 1e-9)
  expect_null(new$causes)

  bare <- jm_term("m", "mg/dL", jm_normal(0, 1), basis = jm_natural_spline(numeric(), c(3, 6)))
  expect_equal(jm_rescale(bare, jm_term("m", "mg/L"))$terms[[1]]$basis, jm_natural_spline(numeric(), c(30, 60)))
})

test_that("a smoothness prior with next to no departure has the trend's interval", {
  smooth <- jm_smoothness(move, lower = 0.8, upper = 2, departure = 1.000001, level = 0.95)
  for (smoothness in list(smooth, list(m = smooth))) {
    e <- jm_elicit(curved(), smoothness = smoothness)
    expect_close(interval(jm_hazard_ratios(e$terms, move, joint_prior = e$joint_prior)), c(0.8, 2), 1e-8)
  }
  expect_identical(refused_at(jm_elicit(curved(), smoothness = list(other = smooth))), "smoothness[0].term")
  expect_identical(refused_at(jm_report(e, smoothness = smooth)), "smoothness")
})

test_that("a result's terms keep causes that none of them names", {
  causes <- c("transplant", "death")
  terms <- list(jm_term("m", "u", jm_normal()), jm_term("m", "u", jm_normal(), cause = "death"))
  beliefs <- data.frame(cause = causes, lower = c(0.8, 0.9), upper = c(1.25, 2), level = 0.95)
  e <- jm_elicit(terms, list(by = 1), beliefs, causes = causes)
  expect_identical(e$causes, causes)
  again <- jm_hazard_ratios(rev(e$terms), list(by = 1), joint_prior = e$joint_prior)
  expect_identical(again$hazard_ratios$cause, causes)
  expect_close(interval(again), c(beliefs$lower, beliefs$upper), 1e-7)
  expect_match(printed(again), "transplant")
  expect_match(printed(again), "m +[(]all[)]")
  for (result in list(e, again, jm_curves(e$terms, 0, 0:2, joint_prior = e$joint_prior))) {
    expect_s3_class(plot(result), "jmprior_figure")
  }

  joint <- jm_multivariate_normal(c(m_death = 0.3, m = 0.1), diag(0.01, 2))
  unstated <- lapply(terms, replace, "prior", NULL)
  rows <- jm_hazard_ratios(unstated, list(by = 1), causes = causes, joint_prior = joint)$hazard_ratios
  expect_close(rows$log_mean, c(0.1, 0.4))
})

test_that("without causes, the column is there and is not printed", {
  result <- jm_hazard_ratios(glucose, by_ten, thresholds = 2)
  expect_identical(result$hazard_ratios$cause, NA_character_)
  expect_no_match(printed(result), "\\bcause\\b")
})

test_that("a curve is taken at a time or over time, and either is plotted", {
  terms <- list(glucose, jm_term("glucose", "mg/dL", jm_normal(0, 0.005), over_time = "linear", time_unit = "year"))
  at_time <- jm_curves(terms, 100, c(110, 120), time = 3)
  expect_close(at_time$curve$log_sd, c(10, 20) * sqrt(0.02^2 + 0.015^2))
  over_time <- jm_curves(terms, contrast = data.frame(by = 10), range = c(0, 4), points = 3)
  expect_close(over_time$curve$log_sd, 10 * sqrt(0.02^2 + (0.005 * c(0, 2, 4))^2))
  for (result in list(at_time, over_time)) expect_s3_class(plot(result), "jmprior_figure")
})

test_that("Stein-Fojo subjects give their sizes and their kinetic features", {
  terms <- list(
    jm_term("tumor", "mm", jm_normal(0, 0.01)),
    jm_term("tumor", "mm", jm_normal(0, 0.3), feature = "time_to_growth", time_unit = "year")
  )
  subjects <- list(jm_subject("A", jm_stein_fojo(60, 1.2, 0.2)), jm_subject("B", jm_stein_fojo(50, 0.9, 0.4)))
  features <- jm_trajectories(terms, subjects, "year", at = 2)$features
  expect_close(features$a, c(60 * (exp(-2.4) + exp(0.4) - 1), log(6) / 1.4))
  expect_close(features$b, c(50 * (exp(-1.8) + exp(0.8) - 1), log(2.25) / 1.3))
})

test_that("every basis of the service has a function", {
  expect_identical(setdiff(paste0("jm_", jm_catalog()$bases), getNamespaceExports("jmprior")), character())
})
