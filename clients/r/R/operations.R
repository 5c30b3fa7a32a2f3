# A function for each operation. Further fields pass through `...` under the service's own names.

request_fields <- function(operation, terms, joint_prior, fields, service) {
  request <- without_nulls(c(list(terms = terms, joint_prior = joint_prior), fields))
  check_names(names(request), "")
  if (is_holder(terms)) request <- unpacked(request, operation)
  request$causes <- request[["causes"]] %||% causes_of(several(request[["terms"]]))
  matched_by_name(request, service)
}

run <- function(operation, service, terms, joint_prior, fields) {
  request <- request_fields(operation, terms, joint_prior, fields, service)
  as_result(from_json(exchange(service, paste0("/v1/", operation), request)), operation, request, service)
}

as_result <- function(parsed, operation, request, service) {
  answer <- as_answer(parsed, TABLES[[operation]])
  if (!is.null(answer[["terms"]])) answer <- with_causes_kept(with_names_kept(answer, service))
  warn_of(answer$findings)
  new_result(answer, operation, request, service)
}

jm_hazard_ratios <- function(terms, contrasts, levels = 0.95, ..., joint_prior = NULL, service = jm_service()) {
  run("hazard-ratios", service, terms, joint_prior, list(contrasts = contrasts, levels = levels, ...))
}

jm_rescale <- function(terms, to, contrasts = NULL, ..., joint_prior = NULL, service = jm_service()) {
  run("rescale", service, terms, joint_prior, list(to = to, contrasts = contrasts, ...))
}

jm_densities <- function(terms, contrasts, at = NULL, ..., joint_prior = NULL, service = jm_service()) {
  run("densities", service, terms, joint_prior, list(contrasts = contrasts, at = at, ...))
}

jm_curves <- function(terms, reference = NULL, at = NULL, ..., contrast = NULL, time = NULL, range = NULL,
                      joint_prior = NULL, service = jm_service()) {
  fields <- list(reference = reference, contrast = contrast, time = time, at = at, range = as_range(range), ...)
  run("curves", service, terms, joint_prior, fields)
}

jm_trajectories <- function(terms, trajectories, time_unit, at = NULL, ..., joint_prior = NULL,
                            service = jm_service()) {
  fields <- list(trajectories = trajectories, time_unit = time_unit, at = at, ...)
  run("trajectories", service, terms, joint_prior, fields)
}

jm_diagnostics <- function(terms, contrasts = NULL, values = NULL, populations = NULL, ..., joint_prior = NULL,
                           service = jm_service()) {
  fields <- list(contrasts = contrasts, values = values, populations = populations, ...)
  run("diagnostics", service, terms, joint_prior, fields)
}

jm_elicit <- function(terms, contrasts = NULL, beliefs = NULL, ..., smoothness = NULL, joint_prior = NULL,
                      service = jm_service()) {
  fields <- list(contrasts = contrasts, beliefs = beliefs, smoothness = smoothness, ...)
  run("elicit", service, terms, joint_prior, fields)
}

jm_compare <- function(terms, contrasts, alternatives = NULL, levels = 0.95, ..., joint_prior = NULL,
                       service = jm_service()) {
  fields <- list(contrasts = contrasts, alternatives = alternatives, levels = levels, ...)
  run("compare", service, terms, joint_prior, fields)
}

jm_design <- function(terms, events = NULL, ..., term = NULL, trial = NULL, populations = NULL, schedules = NULL,
                      cause_shares = NULL, success_probability = NULL, design_prior = NULL, joint_prior = NULL,
                      service = jm_service()) {
  fields <- list(
    events = events, term = term, trial = trial, populations = populations, schedules = schedules,
    cause_shares = cause_shares, success_probability = success_probability, design_prior = design_prior, ...
  )
  run("design", service, terms, joint_prior, with_design_tables(fields))
}

# Schedules may be a list of vectors of visits, and the causes' shares a named vector.
with_design_tables <- function(fields, path = "") {
  if (is.list(visits <- fields[["schedules"]]) && all(vapply(visits, is.numeric, NA))) {
    fields$schedules <- lapply(seq_along(visits), function(i) list(label = names(visits)[i], visits = visits[[i]]))
  }
  if (is.numeric(shares <- fields[["cause_shares"]])) {
    if (is.null(names(shares))) refuse(field_path(path, "cause_shares"), "Name each share by its cause.")
    fields$cause_shares <- data.frame(cause = names(shares), share = as.vector(shares))
  }
  fields
}

jm_draws <- function(terms, n, seed, contrasts = NULL, ..., joint_prior = NULL, service = jm_service()) {
  run("draws", service, terms, joint_prior, list(n = n, seed = seed, contrasts = contrasts, ...))
}

jm_export <- function(terms, target, ..., cover = NULL, contrasts = NULL, joint_prior = NULL, service = jm_service()) {
  run("export", service, terms, joint_prior, list(target = target, cover = cover, contrasts = contrasts, ...))
}

jm_catalog <- function(service = jm_service()) {
  from_json(exchange(service, "/v1/catalog"), simplifyVector = TRUE, simplifyMatrix = FALSE)
}

jm_health <- function(service = jm_service()) {
  from_json(exchange(service, "/healthz"))
}
