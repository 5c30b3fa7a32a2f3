# A constructor for each family. A parameter that is left out is for jm_elicit() to solve.

new_prior <- function(...) new_part(list(...), "prior")

jm_normal <- function(mean = NULL, sd = NULL, ...) {
  new_prior(family = "normal", mean = mean, sd = sd, ...)
}

jm_student_t <- function(df = NULL, location = NULL, scale = NULL, ...) {
  new_prior(family = "student_t", df = df, location = location, scale = scale, ...)
}

jm_cauchy <- function(location = NULL, scale = NULL, ...) {
  new_prior(family = "cauchy", location = location, scale = scale, ...)
}

jm_laplace <- function(location = NULL, scale = NULL, ...) {
  new_prior(family = "laplace", location = location, scale = scale, ...)
}

jm_logistic <- function(location = NULL, scale = NULL, ...) {
  new_prior(family = "logistic", location = location, scale = scale, ...)
}

jm_half_normal <- function(scale = NULL, ...) {
  new_prior(family = "half_normal", scale = scale, ...)
}

jm_half_cauchy <- function(scale = NULL, ...) {
  new_prior(family = "half_cauchy", scale = scale, ...)
}

jm_half_student_t <- function(df = NULL, scale = NULL, ...) {
  new_prior(family = "half_student_t", df = df, scale = scale, ...)
}

jm_exponential <- function(rate = NULL, ...) {
  new_prior(family = "exponential", rate = rate, ...)
}

jm_gamma <- function(shape = NULL, rate = NULL, ...) {
  new_prior(family = "gamma", shape = shape, rate = rate, ...)
}

jm_lognormal <- function(meanlog = NULL, sdlog = NULL, ...) {
  # R would take mean = 1.5 for meanlog = 1.5, which is another prior.
  if (any(c("mean", "sd") %in% names(match.call(function(...) NULL, sys.call(), envir = parent.frame())))) {
    refuse("prior", "A lognormal prior takes meanlog and sdlog, which describe its log, not mean and sd.")
  }
  new_prior(family = "lognormal", meanlog = meanlog, sdlog = sdlog, ...)
}

jm_uniform <- function(lower = NULL, upper = NULL, ...) {
  new_prior(family = "uniform", lower = lower, upper = upper, ...)
}

jm_fixed <- function(value = NULL, ...) {
  new_prior(family = "fixed", value = value, ...)
}

jm_mixture <- function(components, weights = NULL, ...) {
  components <- several(components)
  if (!is.null(weights)) {
    if (length(weights) != length(components)) refuse("weights", "Give one weight for each component.")
    weights <- in_order(weights, "weights", order_among(list(names(components)), "the components"))
    components <- Map(`[[<-`, components, "weight", weights)
  }
  new_prior(family = "mixture", components = unname(components), ...)
}

jm_multivariate_normal <- function(mean = NULL, covariance = NULL, sd = NULL, correlation = NULL) {
  new_prior(family = "multivariate_normal", mean = mean, covariance = covariance, sd = sd, correlation = correlation)
}

jm_multivariate_student_t <- function(df = NULL, location = NULL, scale_matrix = NULL) {
  new_prior(family = "multivariate_student_t", df = df, location = location, scale_matrix = scale_matrix)
}
