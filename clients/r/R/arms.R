# A planned trial, and the comparison of its two arms.

jm_trial <- function(time_unit, accrual, follow_up, median_time, visits = NULL, dropout_rate = NULL) {
  fields <- list(
    time_unit = time_unit, visits = visits, accrual = accrual, follow_up = follow_up, median_time = median_time,
    dropout_rate = dropout_rate
  )
  new_part(fields, "trial")
}

jm_shift <- function(coefficients, marker = NULL, unit = NULL, time_unit = NULL) {
  new_part(list(marker = marker, coefficients = coefficients, unit = unit, time_unit = time_unit), "shift")
}

jm_arms <- function(terms, trial, populations = NULL, treatment, events = NULL, ..., at = NULL, power = NULL,
                    joint_prior = NULL, service = jm_service()) {
  fields <- list(
    trial = trial, populations = populations, treatment = treatment, events = events, at = at, power = power, ...
  )
  run("arms", service, terms, joint_prior, fields)
}
