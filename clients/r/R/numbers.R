# A fit's numbers, as the service's `fitted`: `draws`, a list of columns; or a center, and then its spread.

FITTED_ARRAYS <- c("estimate", "mean", "se", "sd", "covariance")

is_chain <- function(names) grepl("^[._]*chain[._]*$", names, ignore.case = TRUE)

column_names <- function(numbers) {
  names <- names(numbers[[1]])
  if (is.null(numbers[["draws"]])) names else names[!is_chain(names)]
}

draws_of <- function(x) {
  if (inherits(x, "draws")) {
    rlang::check_installed("posterior", "to read its draws.")
    x <- posterior::order_draws(posterior::as_draws_df(x))
    x <- as.data.frame(x)[setdiff(names(x), c(".iteration", ".draw"))]
  }
  chains <- if (inherits(x, "mcmc.list")) {
    lapply(x, unclass)
  } else if (is.numeric(x) && length(dim(x)) == 3) {
    # Stan's order: iterations, chains, parameters.
    asplit(x, 2)
  }
  if (!is.null(chains)) x <- do.call(rbind, lapply(chains, as.matrix))
  if (!is.matrix(x) && !is.data.frame(x)) {
    refuse(
      "fit", "This has class ", class(x)[1], ". Give a fit of JMbayes2's jm(), stan_jm() or coxph(); draws as a ",
      "matrix, data frame, mcmc.list or draws object; or a vector of estimates."
    )
  }
  columns <- if (is.matrix(x)) lapply(seq_len(ncol(x)), function(j) unname(unclass(x)[, j])) else as.list(x)
  names(columns) <- colnames(x)
  if (".log_weight" %in% names(columns)) {
    refuse("fit", "These draws are weighted. Resample them first, with posterior::resample_draws().")
  }
  own <- columns[is_chain(names(columns))][1][[1]]
  list(draws = columns, chain = if (is.null(chains)) own else rep(seq_along(chains), vapply(chains, NROW, 0)))
}

estimates_of <- function(estimate, se, vcov, posterior = FALSE) {
  if (is.null(se) == is.null(vcov)) refuse("vcov", "Beside estimates, give either vcov or se.")
  field <- if (is.null(vcov)) "se" else "vcov"
  spread <- se %||% as.matrix(vcov)
  if (!is.numeric(spread) || !all((dim(spread) %||% length(spread)) == length(estimate))) {
    refuse(field, "This must have ", length(estimate), if (is.null(se)) " rows and columns" else " numbers", ".")
  }
  if (is.null(names(estimate)) && length(names_by_side(spread))) {
    refuse("fit", "This has no names, while ", field, " has. Name both, or neither.")
  }
  spread <- in_order(spread, field, order_among(list(names(estimate)), "the estimates"))
  fields <- if (posterior) c("mean", "sd") else c("estimate", "se")
  rlang::set_names(list(estimate, spread), c(fields[1], if (is.null(se)) "covariance" else fields[2]))
}

# The fit's `columns` under the coefficients' `names`, so that they follow the terms into any order. A column that is NA
# is a coefficient that the fit lacks. It stays NA, because the service could not tell a 0 from an estimate.
selected <- function(numbers, columns, names) {
  available <- names(numbers[[1]])
  if (length(twice <- intersect(columns, available[duplicated(available)]))) {
    refuse("fit", "Two columns are named ", quoted(twice), ".")
  }
  places <- if (is.character(columns)) match(columns, available) else columns
  if (any(lost <- is.na(places) & !is.na(columns))) refuse("columns", "The fit has no ", quoted(columns[lost]), ".")
  held <- is.na(places)
  stated <- if (any(held)) list(columns = rlang::set_names(replace(names, held, NA), names))
  places <- places[!held]
  names <- names[!held]

  if (!is.null(draws <- numbers[["draws"]])) {
    draws <- rlang::set_names(draws[places], names)
    return(c(list(draws = without_nulls(c(list(.chain = numbers[["chain"]]), draws))), stated))
  }
  if (any(lost <- is.na(numbers[[1]][places]))) {
    refuse("fit", "The fit has no estimate of ", quoted(columns[!held][lost]), ". Refit without what is redundant.")
  }
  arrays <- lapply(numbers, function(x) {
    if (is.matrix(x)) {
      matrix(x[places, places], length(names), dimnames = list(names, names))
    } else {
      rlang::set_names(c(x)[places], names)
    }
  })
  c(arrays, stated)
}

# An answer's `fitted`, whose coefficients are `names`.
as_fitted <- function(fields, names) {
  fields <- without_nulls(fields)
  columns <- vapply(fields[["columns"]] %||% names, function(column) column %||% NA_character_, "", USE.NAMES = FALSE)
  if (is.null(fields[["draws"]])) {
    arrays <- lapply(fields[intersect(FITTED_ARRAYS, names(fields))], function(x) as.double(unlist(x)))
    if (!is.null(arrays[["covariance"]])) dim(arrays$covariance) <- rep(sum(!is.na(columns)), 2)
    return(selected(arrays, match(columns, stats::na.omit(columns)), names))
  }
  draws <- lapply(fields$draws, function(column) as.double(unlist(column)))
  chain <- unlist(draws[setdiff(names(draws), columns)], use.names = FALSE)
  selected(list(draws = draws, chain = chain), columns, names)
}
