# The service reads arrays by position, and JSON arrays have no names. So whatever has names in R is put in order by
# them here, or refused. Whatever has none keeps its order.

JOINT_ARRAYS <- c("mean", "sd", "location", "covariance", "correlation", "scale_matrix")

matched_by_name <- function(request, service) {
  terms <- several(request[["terms"]])
  causes <- request[["causes"]]
  # Assigned lazily, because only a request with names needs to ask for the terms' own.
  delayedAssign("namings", term_namings(terms, "terms", causes, service))
  request$terms <- terms
  request <- with_terms_matched(request, "", namings, without_prior(terms))
  if (is_plain_list(request[["fitted"]])) request$fitted <- matched_fit(request[["fitted"]], namings)
  request$alternatives <- each_part(request[["alternatives"]], "alternatives", "name", function(alternative, path) {
    own <- alternative$terms <- several(alternative[["terms"]])
    if (is.null(own)) {
      return(with_terms_matched(alternative, path, namings, in_joint_prior(alternative, terms, namings)))
    }
    delayedAssign("own_namings", term_namings(own, field_path(path, "terms"), causes %||% namings$causes, service))
    with_terms_matched(alternative, path, own_namings, without_prior(own))
  })
  if (is_plain_list(request[["trajectory"]])) {
    request$trajectory <- with_parts_matched(request[["trajectory"]], "trajectory")
  }
  with_parts_matched(request, "")
}

field_path <- function(path, field) paste0(path, if (nzchar(path)) ".", field)

# Terms ----------------------------------------------------------------------------------------------------------------

without_prior <- function(terms) vapply(terms, function(term) !is.list(term) || !length(term[["prior"]]), NA)

# The ways to name the `terms` and the `coefficients`, each coefficient's term (`owners`), and the `causes` that the
# terms name. A term goes by the name that the service gives it, and by its name in the list, if it has one.
term_namings <- function(terms, path, causes, service) {
  # Any answer has the service's names, and one draw of fixed coefficients is the least work. With each fixed at its
  # term's position, the draw also says which term owns it.
  fixed <- Map(function(term, position) {
    if (is_plain_list(term)) replace(term, "prior", list(jm_fixed(position))) else term
  }, unname(terms), seq_along(terms))
  answer <- tryCatch(
    from_json(exchange(service, "/v1/draws", list(terms = fixed, causes = causes, n = 1, seed = 1))),
    jmprior_error = function(error) {
      error$errors$path <- sub("^terms", path, error$errors$path)
      error$message <- sub("^terms", path, error$message)
      stop(error)
    }
  )
  draw <- as_table(answer$coefficient_draws, TABLES$draws$coefficient_draws)
  owners <- draw$coefficient
  own <- draw$name[!duplicated(owners)]
  # Where a term expands, its first coefficient has its name and then [1]. The name itself may end so too.
  expands <- tabulate(owners) > 1 | vapply(unname(terms), has_knots, NA)
  own[expands] <- sub("\\[1\\]$", "", own[expands])
  listed <- ifelse(nzchar(rlang::names2(terms)), rlang::names2(terms), own)
  numbers <- substring(draw$name, nchar(own[owners]) + 1)
  list(
    terms = unique(list(own, listed)),
    coefficients = unique(list(draw$name, paste0(listed[owners], numbers))),
    owners = owners,
    causes = if (length(causes <- stats::na.omit(column_values(answer$coefficients$cause)))) unique(c(causes))
  )
}

has_knots <- function(term) !is.null(term[["basis"]][["knots"]]) || !is.null(term[["over_time"]][["knots"]])

# `part` is a request or an alternative. `joint` says which of the terms its joint prior covers.
with_terms_matched <- function(part, path, namings, joint) {
  for (field in names(part)[names(part) %in% c("to", "priors")]) {
    part[[field]] <- in_order(several(part[[field]]), field_path(path, field), order_among(namings$terms, "the terms"))
  }
  if (!is.null(sds <- part[["term_sds"]])) {
    part$term_sds <- in_order(sds, field_path(path, "term_sds"), order_among(namings$coefficients, "the coefficients"))
  }
  if (is_plain_list(prior <- part[["joint_prior"]])) {
    order_of <- order_among(
      lapply(namings$coefficients, `[`, joint[namings$owners]), "the coefficients of the joint prior"
    )
    part$joint_prior <- in_one_order(prior, joint_arrays(prior), field_path(path, "joint_prior"), order_of)
  }
  if (is_plain_list(part[["terms"]])) part$terms <- unname(part[["terms"]])
  part
}

matched_fit <- function(fitted, namings) {
  if (is.data.frame(fitted[["draws"]])) fitted$draws <- as.list(fitted[["draws"]])
  if (!is.null(names(fitted[["columns"]]))) {
    fitted$columns <- in_order(fitted$columns, "fitted.columns", order_among(namings$coefficients, "the coefficients"))
  }
  columns <- fitted[["columns"]]
  order_of <- order_among(if (is.null(columns)) namings$coefficients else list(columns[!is.na(columns)]), "the columns")
  if (!is.null(fitted[["matrix"]])) fitted$matrix <- matched_matrix(fitted, namings, order_of)
  in_one_order(fitted, FITTED_ARRAYS, "fitted", order_of)
}

# Its rows are the terms' coefficients, and its columns are the fit's.
matched_matrix <- function(fitted, namings, column_order) {
  x <- fitted[["matrix"]]
  path <- "fitted.matrix"
  if (is_square(x) && length(without_nulls(dimnames(x)))) {
    if (is.null(rownames(x)) || is.null(colnames(x))) refuse(path, "Name both its rows and its columns, or neither.")
    # A neighbor without names could be meant to follow its columns.
    fitted$matrix <- rlang::set_names(colnames(x))
    in_one_order(fitted, c(FITTED_ARRAYS, "matrix"), "fitted", column_order)
    row_order <- order_among(namings$coefficients, "the coefficients")
    return(reordered(x, list(row_order(rownames(x), path), column_order(colnames(x), path))))
  }
  refuse_named_rows(x, path)
  # Stated columns say which order a matrix without names follows. Otherwise its neighbors must leave no doubt.
  if (is.null(fitted[["columns"]])) {
    draws <- fitted[["draws"]]
    drawn <- names(draws) %||% colnames(draws) %||% if (is.list(draws) && length(draws)) names(draws[[1]])
    if (length(drawn)) fitted$draws <- rlang::set_names(intersect(drawn, namings$coefficients[[1]]))
    in_one_order(fitted, c(FITTED_ARRAYS, if (length(drawn)) "draws", "matrix"), "fitted", column_order)
  }
  x
}

# One number for the correlation of two coefficients belongs to neither.
joint_arrays <- function(prior) {
  setdiff(intersect(JOINT_ARRAYS, names(prior)), if (length(prior[["correlation"]]) == 1) "correlation")
}

# An answer's joint prior and fit, named so that they follow their terms into any order. Those terms get their names for
# good, because generated ones such as x_hinge and x_hinge_2 go by position themselves.
with_names_kept <- function(answer, service) {
  prior <- answer[["joint_prior"]]
  has_fit <- !is.null(answer[["fitted"]])
  if (is.null(prior) && !has_fit) {
    return(answer)
  }
  namings <- term_namings(answer$terms, "terms", answer[["causes"]], service)
  joint <- without_prior(answer$terms)
  named <- joint | has_fit
  answer$terms[named] <- Map(`[[<-`, answer$terms[named], "name", namings$terms[[1]][named])
  if (has_fit) answer$fitted <- as_fitted(answer$fitted, namings$coefficients[[1]])
  names <- namings$coefficients[[1]][joint[namings$owners]]
  for (field in joint_arrays(prior)) {
    if (is.matrix(prior[[field]])) dimnames(prior[[field]]) <- list(names, names) else names(prior[[field]]) <- names
  }
  answer["joint_prior"] <- list(prior)
  answer
}

# Lists of parts -------------------------------------------------------------------------------------------------------

# `fields` is a request, or the settings of a trial or a trajectory inside one.
with_parts_matched <- function(fields, path) {
  for (field in names(fields)) {
    each <- function(identity, match) each_part(fields[[field]], field_path(path, field), identity, match)
    parts <- switch(field,
      smoothness = each("term", function(row, path) row),
      populations = each("marker", matched_population),
      treatment = each("marker", matched_line),
      trajectories = each("subject", matched_subject)
    )
    if (!is.null(parts)) fields[[field]] <- parts
  }
  fields
}

# Applies `match(part, path)` to each part. A part's name in the list becomes its `identity` field, unless it has one.
each_part <- function(parts, path, identity, match) {
  if (!is_plain_list(parts <- several(parts))) {
    return(parts)
  }
  listed <- rlang::names2(parts)
  stated <- lapply(parts, function(part) if (is.list(part)) part[[identity]])
  lapply(seq_along(parts), function(i) {
    part <- parts[[i]]
    place <- sprintf("%s[%d]", path, i - 1L)
    if (!is_plain_list(part)) {
      return(part)
    }
    if (nzchar(listed[i]) && is.null(stated[[i]])) {
      part[[identity]] <- listed[i]
    } else if (listed[i] %in% setdiff(unlist(stated), stated[[i]])) {
      refuse(place, "The list calls this ", quoted(listed[i]), ", but its ", identity, " is ", quoted(stated[[i]]), ".")
    }
    match(part, place)
  })
}

matched_population <- function(population, path) {
  arrays <- c("mean", "covariance")
  slopes <- grep(INTERCEPT_OR_SLOPE, unlist(lapply(population[arrays], names_by_side)), value = TRUE, invert = TRUE)
  population <- in_one_order(population, arrays, path, intercept_first)
  if (length(unique(slopes)) > 1) {
    refuse(path, "The mean and the covariance name different slopes: ", quoted(unique(slopes)), ".")
  }
  population
}

matched_line <- function(part, path) in_one_order(part, "coefficients", path, intercept_first)

matched_subject <- function(subject, path) {
  subject <- matched_line(subject, path)
  # Names on only one of these are row names, which say nothing about the other.
  if (is.null(times <- names(subject[["times"]]))) {
    return(subject)
  }
  in_one_order(subject, "values", path, order_among(list(times), "the times"))
}

# Orders ---------------------------------------------------------------------------------------------------------------
# An `order_of(given, path)` takes the names that were given, and says where each wanted item is among them.

quoted <- function(names) toString(dQuote(names, FALSE))

# `namings` lists the ways to name the wanted items, each in their order.
order_among <- function(namings, what) {
  function(given, path) {
    orders <- lapply(namings, function(wanted) if (identical(wanted, given)) seq_along(given) else match(wanted, given))
    orders <- unique(Filter(function(order) identical(sort(order, na.last = TRUE), seq_along(given)), orders))
    if (length(orders) == 1) {
      return(orders[[1]])
    }
    known <- paste(vapply(Filter(length, namings), quoted, ""), collapse = "; or ")
    refuse(
      path, "The names ", quoted(given), if (length(orders)) " fit " else " are not those of ", what,
      if (length(orders)) " in two orders", " (", if (nzchar(known)) known else "which have none", "). ",
      "Make the names agree, or use unname() to go by position."
    )
  }
}

# Fitting packages write "(Intercept)" or "Intercept", and name the slope after the variable for time.
INTERCEPT_OR_SLOPE <- "(?i)^([(]?intercept[)]?|slope)$"

intercept_first <- function(given, path) {
  intercept <- grepl(INTERCEPT_OR_SLOPE, given) & tolower(given) != "slope"
  if (sum(intercept) != 1 || length(given) > 2) {
    refuse(
      path, "The names ", quoted(given), " are not those of an intercept and a slope. Name the intercept ",
      "\"intercept\", or use unname() to go by position: intercept, slope, and so on up."
    )
  }
  order(!intercept)
}

# Arrays ---------------------------------------------------------------------------------------------------------------

is_square <- function(x) is.matrix(x) && nrow(x) == ncol(x)

# The names of a vector, or those of a square matrix's rows and columns. One side's names stand for the other's.
names_by_side <- function(x) {
  if (is_square(x)) {
    without_nulls(list(rownames(x) %||% colnames(x), colnames(x) %||% rownames(x)))
  } else if (!is.data.frame(x)) {
    without_nulls(list(names(drop(x))))
  }
}

reordered <- function(x, orders) {
  unname(if (is_square(x)) x[orders[[1]], orders[[length(orders)]], drop = FALSE] else x[orders[[1]]])
}

in_order <- function(x, path, order_of) {
  orders <- lapply(names_by_side(x), order_of, path)
  if (length(orders)) reordered(x, orders) else x
}

refuse_named_rows <- function(x, path) {
  if (is.list(x) && any(lengths(x) > 1) && !is.null(names(unlist(x)))) {
    refuse(path, "Give this as a matrix, so that its names can be matched.")
  }
}

# For `fields` of `part` that run over the same items.
in_one_order <- function(part, fields, path, order_of) {
  arrays <- without_nulls(unclass(part)[intersect(fields, names(part))])
  orders <- Map(function(x, field) {
    refuse_named_rows(x, field_path(path, field))
    lapply(names_by_side(x), order_of, field_path(path, field))
  }, arrays, names(arrays))
  moves <- Filter(is.unsorted, unlist(orders, recursive = FALSE))
  for (field in names(arrays)) {
    x <- arrays[[field]]
    if (length(orders[[field]])) {
      part[[field]] <- reordered(x, orders[[field]])
    } else if (!all(vapply(moves, is_unchanged_by, NA, x))) {
      refuse(
        field_path(path, field), "This has no names, while its neighbors are named in another order, ",
        "so it could follow either. Name it too."
      )
    }
  }
  part
}

is_unchanged_by <- function(order, x) {
  !(is.list(x) && any(lengths(x) > 1)) && NROW(x) == length(order) && identical(c(reordered(x, list(order))), c(x))
}
