trial <- jm_trial("year", accrual = 2, follow_up = 4, median_time = 9, visits = 0:5)
mixed <- jm_population(c(0.5, 0.2), matrix(c(0.995, 0.0716, 0.0716, 0.0293), 2), time_unit = "year", residual_sd = 0.349)

test_that("a trial gives the joint model's standard error, under each named schedule", {
  value <- jm_term("m", "mg/dL", jm_normal(1.2, 0.6))
  result <- jm_design(value, 100, trial = trial, populations = mixed, schedules = list(dense = seq(0, 5.5, 0.5)))
  expect_equal(result$design$standard_error, 0.119, tolerance = 0.03)
  expect_identical(result$schedules$label, c("trial", "dense"))
  expect_lt(result$by_schedule$standard_error[2], result$by_schedule$standard_error[1])
})

test_that("causes' shares are matched by name", {
  terms <- lapply(c("death", "graft"), function(cause) jm_term("m", "mg/dL", jm_normal(0, 1), cause = cause, name = cause))
  design <- function(shares) jm_design(terms, term = "death", trial = trial, populations = mixed, cause_shares = shares)
  any_event <- 1 - integrate(function(t) 0.5^(t / 9), 4, 6)$value / 2
  expect_equal(design(c(graft = 0.25, death = 0.75))$events_per_subject, 0.75 * any_event, tolerance = 1e-3)
  expect_error(design(c(0.25, 0.75)), "Name each share")
})
