test_that("hazard ratios of a value and a slope", {
  terms <- value_and_slope(jm_normal(0, 0.25), jm_normal(0, 0.15))
  expect_close(interval(jm_hazard_ratios(terms, both)), c(0.5490127156933123, 1.8214514371259423), 1e-14)
  sd <- sqrt((1.2 * 0.25)^2 + (0.4 * 0.15)^2)
  result <- jm_hazard_ratios(terms, both, c(0.5, 0.9), thresholds = 1.5)
  expect_close(interval(result), qlnorm(c(0.25, 0.05, 0.75, 0.95), 0, sd))
  expect_close(result$probabilities$p_below, plnorm(1.5, 0, sd))
  expect_identical(as.data.frame(result), result$hazard_ratios)
  expect_output(print(result), "both +0.9 +0.6046")
})

test_that("each family's constructor means what R's distribution does", {
  median_and_upper <- function(prior) {
    row <- suppressWarnings(jm_hazard_ratios(jm_term("m", "u", prior), list(by = 1), 0.8))$hazard_ratios
    c(row$log_median, row$log_upper)
  }
  p <- c(0.5, 0.9)
  half <- (1 + p) / 2
  cases <- list(
    list(jm_normal(0.1, precision = 25), qnorm(p, 0.1, 0.2)),
    list(jm_normal(0, 0.2, lower = 0, upper = Inf), qnorm(half, 0, 0.2)),
    list(jm_student_t(3, 0.1, 0.2), 0.1 + 0.2 * qt(p, 3)),
    list(jm_cauchy(0.1, 0.2), qcauchy(p, 0.1, 0.2)),
    list(jm_laplace(0.1, 0.2), 0.1 + qexp(2 * p - 1, 5)),
    list(jm_logistic(0.1, 0.2), qlogis(p, 0.1, 0.2)),
    list(jm_half_normal(0.2), qnorm(half, 0, 0.2)),
    list(jm_half_cauchy(0.2), qcauchy(half, 0, 0.2)),
    list(jm_half_student_t(3, 0.2), 0.2 * qt(half, 3)),
    list(jm_exponential(5, direction = "negative"), -qexp(1 - p, 5)),
    list(jm_gamma(2, 5), qgamma(p, 2, 5)),
    list(jm_lognormal(-1, 0.5), qlnorm(p, -1, 0.5)),
    list(jm_lognormal(0.1, 0.2, hazard_ratio_for = list(by = 2)), qnorm(p, 0.05, 0.1)),
    list(jm_uniform(-1, 2), qunif(p, -1, 2)),
    list(jm_fixed(0.3), c(0.3, 0.3)),
    list(jm_mixture(list(jm_uniform(0, 1), jm_uniform(1, 2)), c(0.8, 0.2)), c(0.625, 1.5))
  )
  for (case in cases) expect_close(median_and_upper(case[[1]]), case[[2]], 1e-9)
})

test_that("each step's constructor means what R's function does", {
  cases <- list(
    list(jm_standardize(1, 4), function(x) (x - 1) / 4), list(jm_log(3, 2), function(x) log2(x / 3)),
    list(jm_power(3), function(x) x^3), list(jm_hinge(1), function(x) pmax(x - 1, 0)),
    list(jm_sqrt(), sqrt), list(jm_exp(), exp), list(jm_expit(), plogis), list("log", log),
    list(list(jm_standardize(1, 1), jm_abs()), function(x) abs(x - 1)),
    list(list("log", jm_square()), function(x) log(x)^2)
  )
  for (case in cases) {
    term <- jm_term("m", "u", jm_fixed(1), transform = case[[1]])
    result <- suppressWarnings(jm_hazard_ratios(term, list(from = 0.5, to = 3)))
    expect_close(result$hazard_ratios$log_median, diff(case[[2]](c(0.5, 3))))
  }
})

test_that("rescaled terms and joint priors go straight back", {
  scale <- matrix(c(0.0625, 0.01, 0.01, 0.0225), 2)
  sd <- sqrt(drop(both$by %*% scale %*% both$by))
  in_old_units <- cbind(both, unit = "mg/dL", time_unit = "year")
  to <- value_and_slope(unit = "mg/L", time_unit = "month")
  for (df in c(Inf, 5)) {
    joint <- if (df == 5) jm_multivariate_student_t(5, c(0, 0), scale) else jm_multivariate_normal(c(0, 0), scale)
    moved <- jm_rescale(value_and_slope(), to, joint_prior = joint)
    expect_close(moved$changes$factor, c(0.1, 1.2))
    factors <- c(bilirubin = 0.1, bilirubin_slope = 1.2)
    expect_close(moved$joint_prior$covariance %||% moved$joint_prior$scale_matrix, scale * outer(factors, factors))
    again <- jm_hazard_ratios(moved$terms, in_old_units, joint_prior = moved$joint_prior)
    expect_close(interval(again), exp(qt(c(0.025, 0.975), df) * sd))
  }
})

test_that("densities", {
  at <- c(0.8, 1, 1.25)
  table <- jm_densities(glucose, by_ten, at)$densities
  expect_close(table$density_hazard_ratio, dlnorm(at, 0, 0.2))
  expect_close(table$density_coefficient, dnorm(log(at) / 10, 0, 0.02))
})

test_that("curves", {
  curve <- jm_curves(glucose, 100, range = c(80, 140), points = 7)$curve
  expect_identical(range(curve$at), c(80, 140))
  expect_close(curve$upper, exp(z * 0.02 * abs(curve$at - 100)))
})

test_that("trajectories", {
  terms <- value_and_slope(jm_normal(0, 0.25), jm_normal(0, 0.15))
  subjects <- list(jm_subject("A", times = c(0, 5), values = c(1, 1)), jm_subject("B", c(1, 0.5)))
  result <- jm_trajectories(terms, subjects, "year", at = 1:4)
  expect_close(result$hazard_ratios$log_sd, 0.5 * sqrt((0.25 * 1:4)^2 + 0.15^2))
})

test_that("elicited terms go straight back", {
  belief <- data.frame(lower = 0.8, upper = 2, level = 0.9)
  result <- jm_elicit(jm_term("glucose", "mg/dL", jm_student_t(4)), by_ten, belief)
  expect_close(result$terms[[1]]$prior$scale, log(2 / 0.8) / (20 * qt(0.95, 4)), 1e-8)
  again <- jm_hazard_ratios(result$terms, by_ten, 0.9, joint_prior = result$joint_prior)
  expect_close(interval(again), c(0.8, 2), 1e-8)
})

test_that("elicit pools experts' chips", {
  chips <- data.frame(
    expert = rep(c("A", "B"), each = 3), lower = c(0, 1, 2, NA, 2, 4), upper = c(1, 2, Inf, 2, 4, NA), count = c(1, 2, 1)
  )
  weights <- data.frame(name = c("A", "B"), weight = c(3, 1))
  result <- jm_elicit(jm_term("glucose", "mg/dL"), by_ten, chips = chips, experts = weights, digits = 3)
  expect_identical(result$experts$expert, c("A", "B"))
  expect_close(result$experts$median, exp(signif(log(c(2, 8)) / 2, 3)), 1e-3)
  expect_identical(result$terms[[1]]$prior$components[[2]]$weight, 0.25)
})

test_that("synthesize", {
  studies <- data.frame(name = c("A", "B"), estimate = c(0.008, 0.11), se = c(0.001, 0.02), unit = c("mm", "cm"))
  result <- jm_synthesize(jm_term("SLD", "mm"), by_ten, studies, jm_fixed(0))
  expect_close(result$studies$estimate, c(0.008, 0.011))
  expect_close(as.data.frame(result)$median[1], weighted.mean(c(0.008, 0.011), c(4, 1)))
  robust <- jm_synthesize(jm_term("SLD", "mm"), by_ten, studies, list(prior = jm_half_normal(0.05)), robust_weight = 1e-6)
  expect_close(jm_hazard_ratios(robust, by_ten)$hazard_ratios$log_upper, 10 * robust$pooled$upper[1], 2e-3)
})

test_that("compare", {
  others <- list(jm_alternative("t", jm_student_t(3, 0, 0.02)), jm_alternative("package", default_of = "jmbayes2"))
  table <- suppressWarnings(jm_compare(glucose, by_ten, others))$hazard_ratios
  expect_identical(table$specification, c("stated", "t", "package"))
  expect_close(table$log_upper, c(0.2 * z, 0.2 * qt(0.975, 3), 10 * z * 2 / 12))
})

test_that("design", {
  result <- jm_design(glucose, c(100, 400), term = "glucose", power = 0.9, effect_coefficient = 0.02,
                      marker_known_exactly = TRUE)
  se <- 1 / (12 * sqrt(c(100, 400)))
  expect_close(result$prior_events$moment, 1 / (0.02 * 12)^2)
  expect_close(result$design$assurance, pnorm(-z * se / sqrt(se^2 + 0.02^2)), 1e-8)
  expect_close(result$events_needed, ceiling(((z + qnorm(0.9)) / (0.02 * 12))^2))
  piloted <- jm_design(glucose, c(20, 320), pilot = list(se = 0.012, events = 80))
  expect_close(piloted$design$standard_error, c(0.024, 0.006))
  expect_identical(piloted$events_needed, NA_real_)
  expect_error(jm_design(glucose, 100), class = "jmprior_error_measurement_required")
})

test_that("a Bayesian rule under a normal prior has its closed forms", {
  treated <- jm_term("treated", feature = "covariate", prior = jm_normal(-0.2, 0.2), reference_sd = 0.5)
  result <- jm_design(treated, 400, success_probability = 0.975, design_prior = jm_normal(-0.1, 0.15),
                      true_coefficients = 0)
  critical <- (0.2 / 0.2^2 - qnorm(0.975) * sqrt(125)) / 100
  expect_close(result$design$critical_estimate, critical, 1e-8)
  expect_close(result$design$bayes_assurance, pnorm(critical, -0.1, sqrt(0.15^2 + 0.1^2)), 1e-8)
  expect_close(result$by_effect$bayes_power, pnorm(critical / 0.1), 1e-8)
  expect_close(result$by_effect$bias, -0.04, 1e-6)
  expect_identical(result$design$subjects, NA_real_)
  expect_output(print(result), "Can the trial show")
})

test_that("draws", {
  result <- jm_draws(glucose, 2000, seed = 1, by_ten)
  expect_identical(result$coefficient_draws$draw, 1:2000)
  expect_gt(ks.test(result$coefficient_draws$coefficient, pnorm, 0, 0.02)$p.value, 0.001)
  expect_close(result$contrast_draws$log_hazard_ratio, 10 * result$coefficient_draws$coefficient)
})

test_that("export", {
  result <- jm_export(glucose, "jags")
  expect_match(result$code, sprintf("dnorm(0, %g)", 1 / 0.02^2), fixed = TRUE)
  expect_output(print(result), "dnorm")
})

test_that("every family, step and operation of the service has a function", {
  catalog <- jm_catalog()
  names <- c(catalog$families$name, catalog$joint_families$name, catalog$transforms$kind)
  paths <- names(jsonlite::read_json(paste0(jm_service()$url, "/openapi.json"))$paths)
  operations <- sub("figures", "figure", chartr("-", "_", basename(grep("^/v1/", paths, value = TRUE))))
  expect_identical(setdiff(paste0("jm_", c(names, operations)), getNamespaceExports("jmprior")), character())
  expect_identical(jm_health()$status, "ok")
})

test_that("the package's tables have the columns and types of the OpenAPI document", {
  spec <- jsonlite::read_json(paste0(jm_service()$url, "/openapi.json"))
  resolved <- function(schema) spec$components$schemas[[basename(schema$`$ref`)]]$properties
  type_of <- function(column) (column$anyOf[[1]] %||% column)$type
  r_types <- c(string = "character", number = "double", integer = "integer", boolean = "logical")
  for (operation in names(jmprior:::TABLES)) {
    answer <- resolved(spec$paths[[paste0("/v1/", operation)]]$post$responses$`200`$content[[1]]$schema)
    tables <- Filter(function(field) !is.null(field$items$`$ref`), answer[names(answer) != "terms"])
    expect_setequal(names(jmprior:::TABLES[[operation]]), names(tables))
    for (table in names(tables)) {
      stated <- vapply(resolved(tables[[table]]$items), function(column) r_types[[type_of(column)]], "")
      ours <- vapply(jmprior:::as_table(list(), jmprior:::TABLES[[operation]][[table]]), typeof, "")
      expect_mapequal(ours, stated)
    }
  }
})
