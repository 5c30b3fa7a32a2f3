# A fit with its terms, which every operation takes in place of `terms`.

jm_fitted <- function(fit, units = NULL, time_unit = NULL, ..., stands_for = NULL, priors = NULL, joint_prior = NULL,
                      terms = NULL, columns = NULL, source = NULL, se = NULL, vcov = NULL, posterior = FALSE,
                      service = jm_service()) {
  given <- setdiff(names(match.call())[-1], c("fit", "service"))
  only <- function(allowed, when) {
    if (length(extra <- setdiff(given, c(allowed, "priors", "joint_prior")))) {
      refuse(extra[1], "This is not used ", when, ". Leave it out.")
    }
  }
  if (is_holder(fit)) {
    only(NULL, "for a fit that has been read")
    if (is.null(fit[["fitted"]])) refuse("fit", "This result holds no fit.")
    return(new_fitted(fit, priors, joint_prior, service))
  }
  adapter <- FITTERS[[class(fit)[1]]]
  is_estimate <- is.null(adapter) && is.numeric(fit) && is.null(dim(fit)) && !inherits(fit, "mcmc")
  if (!is_estimate) only(setdiff(given, c("se", "vcov", "posterior")), "unless the fit is a vector of estimates")
  if (!is.null(adapter)) only(setdiff(given, "source"), "for a fitted model, whose class says what fitted it")
  numbers <- if (is_estimate) estimates_of(fit, se, vcov, posterior) else (adapter$numbers %||% draws_of)(fit)

  if (is.null(terms)) {
    only(setdiff(given, "columns"), "without terms")
    facts <- if (is.null(adapter)) list(source = source) else adapter$facts(fit)
    held <- imported(numbers, facts, units, time_unit, stands_for, list(...), service)
  } else {
    only(c("terms", "columns", "causes", "se", "vcov", "posterior"), "beside terms, which say it themselves")
    held <- stated(numbers, terms, columns, list(...)[["causes"]], service)
  }
  held$fitted <- selected(numbers, held$columns, held$names)
  held$columns <- if (is.character(held$columns)) rlang::set_names(held$columns, held$names)
  new_fitted(held, priors, joint_prior, service)
}

jm_import <- function(source, columns, units = NULL, ..., service = jm_service()) {
  result <- import(list(source = source, columns = unname(columns), units = unit_rows(units), ...), service)
  warn_of(result$findings)
  result
}

import <- function(request, service) {
  answer <- as_answer(from_json(exchange(service, "/v1/import", request)), TABLES$import)
  names(answer$columns) <- answer$imported$name
  new_result(with_causes_kept(answer), "import", request, service)
}

unit_rows <- function(units) {
  if (is.null(units) || is.data.frame(units)) {
    return(units)
  }
  if (!rlang::is_named(units) || !all(vapply(units, rlang::is_string, NA))) {
    refuse("units", "Name each unit after its variable, as in c(serBilir = \"mg/dL\").")
  }
  data.frame(marker = names(units), unit = unlist(units, use.names = FALSE))
}

# Terms, from a fitter's names or from the caller. Both give the `names` of the coefficients and the fit's `columns`. --

imported <- function(numbers, facts, units, time_unit, stands_for, more, service) {
  if (is.null(facts$source) || is.null(columns <- column_names(numbers))) {
    refuse("terms", "Give terms, or give named columns and the source that named them, such as \"jmbayes2\".")
  }
  if (length(more)) check_names(rlang::names2(more), "")
  facts[names(more)] <- more
  strata <- setdiff(facts[["strata"]], facts[["cause_variable"]])
  facts$strata <- NULL
  if (length(strata)) {
    refuse(
      "fit", quoted(strata), " defines strata too. Each stratum has its own baseline hazard, so the ",
      "coefficients do not give its hazard ratio. Refit with it as a covariate or in strata(), not both."
    )
  }
  if (!is.null(stands_for)) {
    written <- if (is.data.frame(facts$responses)) facts$responses$response
    if (!rlang::is_named(stands_for) || !all(names(stands_for) %in% written)) {
      refuse("stands_for", "Name each entry after one of the fit's responses (", quoted(written), ").")
    }
    facts$responses$stands_for <- unname(unlist(stands_for)[written])
  }
  units <- unit_rows(units)
  answer <- import(c(facts, list(columns = columns, units = units, time_unit = time_unit)), service)
  if (length(unused <- setdiff(units$marker, markers <- field_of(answer$terms, "marker")))) {
    refuse("units", "No term reads ", quoted(unused), ". The fit's variables are ", quoted(unique(markers)), ".")
  }
  # The one warning is that estimates must be reordered, which selected() does.
  notes <- answer$findings[answer$findings$severity == "info", ]
  c(answer[c("terms", "causes", "columns")], list(names = answer$imported$name, findings = notes))
}

stated <- function(numbers, terms, columns, causes, service) {
  held <- if (is_holder(terms)) terms else list(terms = several(terms))
  causes <- causes %||% held[["causes"]] %||% causes_of(held$terms)
  namings <- term_namings(held$terms, "terms", causes, service)
  names <- namings$coefficients[[1]]
  columns <- in_order(columns %||% held[["columns"]], "columns", order_among(namings$coefficients, "the coefficients"))
  available <- column_names(numbers)
  if (is.null(available)) {
    if (!is.null(columns) || length(numbers[[1]]) != length(names)) {
      refuse("fit", "Without names, give exactly these coefficients, in order: ", quoted(names), ".")
    }
    columns <- seq_along(names)
  } else if (is.null(columns)) {
    fitting <- Filter(function(naming) all(naming %in% available), namings$coefficients)
    if (length(fitting) != 1) {
      refuse(
        "columns", "Say which column holds each of ", quoted(names), ", in that order. The fit has ",
        quoted(utils::head(available, 20)), if (length(available) > 20) " and more", "."
      )
    }
    columns <- fitting[[1]]
  } else if (!is.character(columns) || length(columns) != length(names) || anyDuplicated(stats::na.omit(columns))) {
    refuse("columns", "Name one column for each of ", quoted(names), ", each once.")
  } else if (anyNA(columns) && !setequal(columns, held[["columns"]])) {
    refuse("columns", "This holds NA. Name a column for each of ", quoted(names), ".")
  }
  terms <- unname(Map(`[[<-`, held$terms, "name", namings$terms[[1]]))
  list(terms = terms, joint_prior = held[["joint_prior"]], causes = causes, columns = columns, names = names)
}

# The object -----------------------------------------------------------------------------------------------------------

new_fitted <- function(held, priors, joint_prior, service) {
  fit <- list(
    terms = with_priors(held$terms, priors),
    joint_prior = joint_prior %||% if (is_holder(priors)) priors[["joint_prior"]] else held[["joint_prior"]],
    causes = held[["causes"]],
    fitted = held$fitted
  )
  # Asking now finds a faulty draw at once, and gives the mixing to print. Priors may yet be for jm_elicit() to finish.
  request <- list(terms = lapply(fit$terms, `[[<-`, "prior", NULL), causes = fit$causes, fitted = fit$fitted)
  request <- matched_by_name(without_nulls(request), service)
  checked <- as_answer(from_json(exchange(service, "/v1/diagnostics", request)), TABLES$diagnostics)
  findings <- rbind(checked$findings, held[["findings"]])
  fit$columns <- held[["columns"]]
  fit$coefficients <- checked$coefficients
  fit$findings <- unique(findings[findings$code %in% c("poor_mixing", "package_caveat"), ])
  structure(fit, class = "jmprior_fitted")
}

with_priors <- function(terms, priors) {
  if (is.null(priors)) {
    return(terms)
  }
  names <- field_of(terms, "name")
  if (is_holder(priors)) {
    priors <- priors_for(terms, priors$terms)
  } else if (!rlang::is_named(priors <- several(priors))) {
    # Without names, they are for all the terms, or else for those of the markers.
    own <- length(priors) == length(terms) | field_of(terms, "marker") %in% main_markers(terms)
    if (sum(own) != length(priors) || any(nzchar(rlang::names2(priors)))) {
      refuse("priors", "Name each prior after its term. The terms are ", quoted(names), ".")
    }
    names(priors) <- names[own]
  }
  check_names(names(priors), "priors")
  if (length(unknown <- setdiff(names(priors), names))) {
    refuse("priors", "No term is named ", quoted(unknown), ". The terms are ", quoted(names), ".")
  }
  places <- match(names(priors), names)
  replace(terms, places, Map(`[[<-`, terms[places], "prior", priors))
}

priors_for <- function(terms, others) {
  rlang::set_names(lapply(others, `[[`, "prior"), field_of(terms, "name")[places_in_fit(terms, others, "priors")])
}

# Which of a fit's `terms` each of the `others` is. A prior means the same only on the same term.
places_in_fit <- function(terms, others, path) {
  defining <- function(term) setdiff(names(term), c("name", "prior", "reference_sd", "range"))
  meaning <- function(term) {
    # An answer spells out these defaults.
    term <- utils::modifyList(list(modeled_as = "identity", modeled_shift = 0, feature = "value"), unclass(term))
    to_json(term[sort(defining(term))])
  }
  places <- match(vapply(others, meaning, ""), vapply(terms, meaning, ""))
  if (anyNA(places)) {
    own <- terms[field_of(terms, "marker") %in% main_markers(terms)]
    shown <- function(term) format_fields(unclass(term)[defining(term)])
    refuse(
      path, "The fit has no such term as (", shown(others[is.na(places)][[1]]), "). It has (",
      paste(vapply(own, shown, ""), collapse = "), ("), "). Give jm_elicit() or jm_synthesize() the fit itself, or ",
      "carry the prior to the fit's terms with jm_rescale()."
    )
  }
  places
}
