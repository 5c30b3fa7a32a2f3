# The posterior under several priors, and alternatives that change some priors by name.

jm_update <- function(terms, contrasts, alternatives = NULL, levels = 0.95, ..., fitted = NULL, tipping = NULL,
                      joint_prior = NULL, service = jm_service()) {
  fields <- list(
    contrasts = contrasts, alternatives = alternatives, levels = levels, fitted = fitted, tipping = tipping, ...
  )
  run("update", service, terms, joint_prior, fields)
}

# A list of priors that is named by term, as rows of `term` and `prior`. Such rows themselves pass as they are.
as_changes <- function(changes) {
  if (!is_plain_list(changes <- several(changes)) || "prior" %in% names(changes) && is.character(changes[["term"]])) {
    return(changes)
  }
  unname(Map(function(change, term) {
    if (is.list(change) && is.null(change[["family"]])) change else list(term = if (nzchar(term)) term, prior = change)
  }, changes, rlang::names2(changes)))
}

# Which of the request's terms an alternative's joint prior covers. Beside changes, the others keep their priors.
in_joint_prior <- function(alternative, terms, namings) {
  if (is.null(changes <- alternative[["changes"]])) {
    return(rep(TRUE, length(terms)))
  }
  changed <- if (is.null(names(changes))) field_of(changes, "term") else changes[["term"]]
  without_prior(terms) & !namings$terms[[1]] %in% changed
}
