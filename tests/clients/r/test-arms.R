trial <- jm_trial("year", accrual = 2, follow_up = 4, median_time = 9)
treated <- jm_term("treated", prior = jm_fixed(log(0.7)), feature = "covariate")

test_that("a direct effect alone gives exponential arms", {
  result <- jm_arms(treated, trial, treatment = jm_shift(1), events = 250, at = c(3, 9), power = 0.8)
  expect_equal(as.data.frame(result)$survival_treated, 0.5^(0.7 * c(3, 9) / 9))
  expect_equal(result$marginal$hazard_ratio, c(0.7, 0.7))
  expect_equal(result$events_needed, 4 * (qnorm(0.975) + qnorm(0.8))^2 / log(0.7)^2, tolerance = 0.02)
  expect_identical(result$direction, "lower")
})

test_that("shifts and populations are matched by their names", {
  terms <- list(jm_term("m", "mg/dL", jm_fixed(1.2)), treated, jm_term("sex", prior = jm_fixed(1), feature = "covariate"))
  populations <- list(sex = jm_population(share = 0.4), m = jm_population(c(0.5, 0.2), diag(c(1, 0.03)), time_unit = "year"))
  treatment <- list(treated = jm_shift(1), m = jm_shift(c(time = -0.1, `(Intercept)` = 0)))
  result <- jm_arms(terms, trial, populations, treatment, at = c(3, 9))
  expect_equal(result$hazard_ratios$median, 0.7 * exp(-0.12 * c(3, 9)))
  expect_equal(result$marginal$survival_control[2], 0.5, tolerance = 1e-6)
  expect_identical(nrow(result$design), 0L)
})
