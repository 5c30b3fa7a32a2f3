# Results as parts of a report. The service computes each again from its request, so none may change its meaning.

# What a result of each operation depends on, whether its request gave it or not.
REPORTED <- list(
  elicit = c("beliefs", "chips", "stances", "studies", "smoothness", "experts", "digits", "heterogeneity"),
  synthesize = c("digits", "robust_weight", "vague", "level"),
  update = character(), design = "design", arms = "arms"
)
SHARED <- c("terms", "joint_prior", "causes", "contrasts")

with_request_of <- function(result, fields) {
  operation <- attr(result, "operation")
  request <- attr(result, "request")
  fields <- with_level_of(request, fields)
  request$levels <- NULL
  if (operation %in% c("design", "arms")) {
    shared <- names(request) %in% SHARED
    request <- c(request[shared], rlang::set_names(list(request[!shared]), operation))
  }
  if (length(again <- intersect(names(fields), c(names(request), "joint_prior", "causes", REPORTED[[operation]])))) {
    refuse(again[1], sprintf("The result depends on this. Give it to jm_%s() instead.", operation))
  }
  c(request, fields)
}

with_level_of <- function(request, fields) {
  levels <- unique(unlist(request[["levels"]]))
  if (length(levels) > 1 && is.null(fields[["level"]])) {
    refuse("level", "A report has one level, and the result has ", toString(levels), ". Say which, with level = .")
  }
  fields$level <- fields[["level"]] %||% levels
  fields
}

same <- function(a, b) if (is.null(a) || is.null(b)) identical(a, b) else identical(to_json(a), to_json(b))

# The terms of a result, as far as they say what was computed.
model_of <- function(x) {
  if (isTRUE(attr(x, "operation") %in% c("update", "design", "arms"))) x <- attr(x, "request")
  if (is_holder(x) || !is.null(x[["terms"]])) x[["terms"]] else several(x)
}

# `design` and `arms` may be results, if they are of the report's own prior.
with_trials_of_results <- function(fields, first) {
  for (field in c("design", "arms")) {
    if (!inherits(result <- fields[[field]], "jmprior_result")) next
    if (attr(result, "operation") != field) refuse(field, sprintf("This is not a result of jm_%s().", field))
    request <- attr(result, "request")
    joint <- fields[["joint_prior"]] %||% if (is_holder(first)) first[["joint_prior"]]
    if (!same(unname(request$terms), unname(model_of(first))) || !same(request[["joint_prior"]], joint)) {
      refuse(field, sprintf("This result has other terms or priors than the report. Run jm_%s() on the same.", field))
    }
    settings <- request[!names(request) %in% c(SHARED, "levels")]
    if (field == "design" && !is.null(request[["contrasts"]])) {
      if (is.null(fields[["contrasts"]])) fields$contrasts <- request[["contrasts"]]
      if (!same(request[["contrasts"]], fields[["contrasts"]])) settings <- with_coefficients(settings, result)
    }
    fields[[field]] <- settings
  }
  fields
}

# A design's hazard ratios are for its own contrast. As coefficients they mean the same beside any other.
with_coefficients <- function(settings, result) {
  if (!is.null(settings[["effect_hazard_ratio"]])) settings$effect_coefficient <- result$effect_coefficient
  if (!is.null(settings[["true_hazard_ratios"]])) {
    settings$true_coefficients <- as.list(unique(result$by_effect$true_coefficient))
  }
  settings[!names(settings) %in% c("effect_hazard_ratio", "true_hazard_ratios")]
}

# A fit brings its other terms, such as covariates. Those of the first argument take their places among them.
with_terms_of_fit <- function(fields, first) {
  fit <- fields$fitted
  if (is_holder(first) && !is.null(first[["fitted"]])) refuse("fitted", "The first argument has this already.")
  if (!is.null(fields[["joint_prior"]] %||% fit[["joint_prior"]] %||% if (is_holder(first)) first[["joint_prior"]])) {
    refuse("fitted", "With a joint prior, give the fit first, and its priors in jm_fitted(fit, priors = ).")
  }
  found <- model_of(first)
  places <- places_in_fit(fit$terms, found, "fitted")
  held <- lapply(fit$terms[places], `[[`, "prior")
  differs <- function(prior, term) !is.null(prior) && !same(prior, term[["prior"]])
  if (any(mapply(differs, held, found))) {
    refuse("fitted", "This fit has another prior than the report. Read it without priors, or give it the same.")
  }
  # As they were asked for, so that the service finds the prior again from its sources.
  asked <- if (is.null(fields[["terms"]])) found else several(fields[["terms"]])
  # A contrast or a study in SDs means those that were stated, and not the fit's.
  own <- Map(function(term, from) {
    term$prior <- from[["prior"]]
    for (field in c("reference_sd", "range")) term[[field]] <- from[[field]] %||% term[[field]]
    term
  }, fit$terms[places], asked)
  fit$terms <- replace(fit$terms, places, own)
  if (length(marker <- unique(field_of(found, "marker"))) == 1) fields <- with_marker(fields, marker, "report")
  fields$terms <- fit
  fields[!names(fields) %in% c("fitted", "causes")]
}
