# The parts of a request are lists under the service's own field names. Only the service judges their content.

new_part <- function(fields, kind) {
  structure(without_nulls(fields), class = c(paste0("jmprior_", kind), "jmprior_part"))
}

# Exact, since a list's partial matching would give a lognormal prior's meanlog for $mean.
`$.jmprior_part` <- function(x, name) .subset2(x, name)

is_plain_list <- function(x) is.list(x) && !is.data.frame(x)

# One part or several, as a list of parts. The list keeps its names, for names.R to read.
several <- function(x) {
  if (!is_plain_list(x)) {
    return(x)
  }
  if (inherits(x, "jmprior_part") || (!is.null(names(x)) && !all(vapply(x, is.list, NA)))) list(x) else x
}

jm_term <- function(marker, unit = NULL, prior = NULL, ..., feature = NULL, time_unit = NULL, modeled_as = NULL,
                    transform = NULL, basis = NULL, over_time = NULL, cause = NULL, reference_sd = NULL, range = NULL,
                    name = NULL) {
  new_part(list(
    marker = marker, unit = unit, name = name, modeled_as = modeled_as, feature = feature, time_unit = time_unit, ...,
    transform = as_steps(transform), basis = as_basis(basis, "basis"), over_time = as_basis(over_time, "over_time"),
    cause = cause, reference_sd = reference_sd, range = as_range(range), prior = prior
  ), "term")
}

as_steps <- function(transform) {
  if (!length(transform)) {
    return(NULL)
  }
  unname(lapply(several(transform), function(step) if (is.character(step)) new_step(step) else step))
}

as_range <- function(range) {
  if (!is.numeric(range)) {
    return(range)
  }
  if (!any(names(range) %in% c("lower", "upper"))) {
    if (length(range) != 2) refuse("range", "This must be c(lower, upper). An open side is -Inf or Inf.")
    names(range) <- c("lower", "upper")
  }
  new_part(as.list(range), "range")
}

new_step <- function(kind, ...) new_part(list(kind = kind, ...), "step")

jm_standardize <- function(center, scale) new_step("standardize", center = center, scale = scale)
jm_log <- function(reference = NULL, base = NULL) new_step("log", reference = reference, base = base)
jm_power <- function(exponent) new_step("power", exponent = exponent)
jm_hinge <- function(knot) new_step("hinge", knot = knot)
jm_square <- function() new_step("square")
jm_sqrt <- function() new_step("sqrt")
jm_exp <- function() new_step("exp")
jm_expit <- function() new_step("expit")
jm_abs <- function() new_step("abs")

jm_alternative <- function(name = NULL, priors = NULL, ..., terms = NULL, joint_prior = NULL, default_of = NULL,
                           changes = NULL) {
  if (is_holder(terms)) {
    if (!is.null(terms[["fitted"]])) refuse("terms", "An alternative holds priors, not a fit. Give its $terms.")
    held <- unpacked(without_nulls(list(terms = terms, joint_prior = joint_prior)), "compare")
    terms <- held$terms
    joint_prior <- held[["joint_prior"]]
  }
  new_part(list(
    name = name, priors = several(priors), ..., terms = several(terms), joint_prior = joint_prior,
    default_of = default_of, changes = as_changes(changes)
  ), "alternative")
}

jm_population <- function(mean = NULL, covariance = NULL, follow_up = NULL, time_unit = NULL, marker = NULL,
                          residual_sd = NULL, unit = NULL, share = NULL) {
  fields <- list(
    marker = marker, mean = mean, covariance = covariance, share = share, residual_sd = residual_sd, unit = unit,
    follow_up = follow_up, time_unit = time_unit
  )
  new_part(fields, "population")
}

jm_subject <- function(subject, coefficients = NULL, ..., times = NULL, values = NULL) {
  fields <- list(subject = subject, coefficients = coefficients, times = times, values = values, ...)
  if (inherits(coefficients, "jmprior_stein_fojo")) names(fields)[2] <- "stein_fojo"
  new_part(fields, "subject")
}

jm_stein_fojo <- function(baseline, shrinkage_rate, growth_rate) {
  new_part(list(baseline = baseline, shrinkage_rate = shrinkage_rate, growth_rate = growth_rate), "stein_fojo")
}

jm_smoothness <- function(contrast, lower, upper, departure, level, term = NULL) {
  fields <- list(term = term, contrast = contrast, lower = lower, upper = upper, departure = departure, level = level)
  new_part(fields, "smoothness")
}
