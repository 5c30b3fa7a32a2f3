# A fit from jm_fitted(), or a result that holds terms, in the place of `terms`.

PRIORS_ALONE <- c("elicit", "synthesize", "export", "design", "arms", "draws")

is_holder <- function(x) inherits(x, c("jmprior_fitted", "jmprior_result"))

field_of <- function(parts, field) vapply(unname(parts), function(part) part[[field]] %||% NA_character_, "")

# The longitudinal markers. A Cox model has only covariates, and its markers are those that were given a unit.
main_markers <- function(terms) {
  markers <- field_of(terms, "marker")
  latent <- !field_of(terms, "feature") %in% "covariate"
  unique(markers[if (any(latent)) latent else !is.na(field_of(terms, "unit"))])
}

# The marker that a row means when it names none: the only main one, where there are also covariates. Otherwise NULL.
implied_marker <- function(terms) {
  if (length(marker <- main_markers(terms)) == 1 && any(field_of(terms, "marker") != marker)) marker
}

# The request, with what its `terms` hold spelled out.
unpacked <- function(request, operation) {
  held <- request$terms
  if (is.null(terms <- held[["terms"]])) {
    refuse("terms", "This result holds no terms. Give the terms, or the fit, that it came from.")
  }
  request$terms <- terms
  for (field in c("joint_prior", "causes", if (!operation %in% PRIORS_ALONE) "fitted")) {
    if (!is.null(held[[field]]) && !is.null(request[[field]])) refuse(field, "The first argument has this already.")
    request[[field]] <- request[[field]] %||% held[[field]]
  }
  if (!is.null(marker <- implied_marker(terms))) request <- with_marker(request, marker, operation)
  if (operation == "rescale") request$to <- with_others_unchanged(several(request[["to"]]), terms)
  if (operation %in% PRIORS_ALONE && !is.null(held[["fitted"]]) && is.null(request[["joint_prior"]])) {
    # In a trial no covariate is a bystander: each spreads the subjects' hazards.
    if (is.null(request[["trial"]])) request$terms <- terms <- without_bystanders(terms, request[["contrasts"]])
    if (!operation %in% c("elicit", "synthesize") && any(lacking <- without_prior(terms))) {
      names <- field_of(terms, "name")[lacking]
      refuse(
        "terms", "This is about priors, not the fit, and there is no prior for ", quoted(names), ". Add one to each, ",
        "as in jm_fitted(fit, priors = list(", deparse1(as.name(names[1]), backtick = TRUE), " = jm_normal(...)))."
      )
    }
  }
  request
}

# A fit's covariates would otherwise make every row name the one marker.
with_marker <- function(request, marker, operation) {
  in_rows <- function(rows) {
    if (is.data.frame(rows)) {
      stated <- as.character(rows[["marker"]] %||% rep(NA, nrow(rows)))
      rows$marker <- replace(stated, is.na(stated) & !(rows[["feature"]] %||% "") %in% "covariate", marker)
    } else if (is.list(rows) && is.null(names(rows))) {
      rows <- lapply(rows, in_rows)
    } else if (is.list(rows) && is.null(rows[["marker"]]) && !"covariate" %in% rows[["feature"]]) {
      rows$marker <- marker
    }
    rows
  }
  in_parts <- function(parts) {
    if (!is_plain_list(parts <- several(parts))) {
      return(in_rows(parts))
    }
    lapply(parts, function(part) replace(part, "marker", part[["marker"]] %||% marker))
  }
  in_settings <- function(settings) {
    if (!is.null(settings[["trajectories"]])) {
      settings$trajectories <- in_parts(settings[["trajectories"]])
    } else if (!is.null(settings[["contrast"]])) {
      settings$contrast <- in_rows(settings[["contrast"]])
    } else if (!"covariate" %in% settings[["feature"]]) {
      settings$marker <- settings[["marker"]] %||% marker
    }
    settings
  }
  if (operation %in% c("curves", "trajectories")) request <- in_settings(request)
  for (field in intersect(c("curve", "trajectory"), names(request))) request[[field]] <- in_settings(request[[field]])
  for (field in intersect(c("contrasts", "values"), names(request))) request[[field]] <- in_rows(request[[field]])
  # The names of a list of populations are their markers.
  if (is.null(names(several(request[["populations"]])))) request$populations <- in_parts(request[["populations"]])
  if (is.null(names(several(request[["treatment"]])))) request$treatment <- in_parts(request[["treatment"]])
  request
}

# `to` may name only the terms that change.
with_others_unchanged <- function(to, terms) {
  names <- field_of(terms, "name")
  if (!rlang::is_named(to) || anyNA(names) || anyDuplicated(names(to)) || !all(names(to) %in% names)) {
    return(to)
  }
  to <- Map(function(term, name) replace(term, "name", term[["name"]] %||% name), to, names(to))
  replace(lapply(terms, `[[<-`, "prior", NULL), match(names(to), names), to)
}

# A covariate that has no prior, is in no product and is not moved has no part in a question about priors.
without_bystanders <- function(terms, contrasts) {
  markers <- field_of(terms, "marker")
  partners <- field_of(terms, "times")
  in_use <- !without_prior(terms) | !is.na(partners) | field_of(terms, "name") %in% partners
  cells <- rapply(list(contrasts), as.character, how = "unlist")
  terms[tolower(markers) %in% tolower(c(markers[in_use], main_markers(terms), cells))]
}
