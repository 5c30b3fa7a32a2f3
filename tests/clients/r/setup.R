library(jmprior)
local_edition(3, teardown_env())

`%||%` <- rlang::`%||%`
z <- qnorm(0.975)
glucose <- jm_term("glucose", "mg/dL", jm_normal(0, 0.02), reference_sd = 12)
by_ten <- list(by = 10)
value_and_slope <- function(value = NULL, slope = NULL, unit = "mg/dL", time_unit = "year") {
  list(
    jm_term("bilirubin", unit, value),
    jm_term("bilirubin", unit, slope, feature = "slope", time_unit = time_unit)
  )
}
both <- data.frame(label = "both", feature = c("value", "slope"), by = c(1.2, -0.4))

expect_close <- function(actual, expected, tolerance = 1e-12) expect_equal(actual, expected, tolerance = tolerance)
interval <- function(result) c(result$hazard_ratios$lower, result$hazard_ratios$upper)
error_of <- function(call) tryCatch(call, jmprior_error = identity)
