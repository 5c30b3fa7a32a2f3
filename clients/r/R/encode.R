# R values as JSON. Whatever JSON would lose or change is refused, with its place in the request.

# In these fields a missing value must never become a default, so they take no data frames, which leave NA cells out.
MODEL_FIELDS <- c("terms", "to", "prior", "priors", "joint_prior", "design_prior", "vague")

# R evaluates an argument only when it is used, so a `path` costs nothing unless there is a refusal.
to_json <- function(x, path = "", in_model = FALSE) {
  if (is.list(x) && !inherits(x, "POSIXlt")) {
    if (!inherits(x, "data.frame")) {
      return(list_json(unclass(x), path, in_model))
    }
    if (in_model) refuse(path, "Terms and priors are lists, not data frames. Build them with jm_term() and the like.")
    return(table_json(x, path))
  }
  values <- plain_vector(x, path)
  if (anyNA(values)) {
    # Here NA is a coefficient that the fit lacks, as in jm_import()'s columns.
    if (path == "fitted.columns" && is.character(values)) {
      return(array_json(replace(cells_json(values), is.na(values), "null")))
    }
    refuse(path, "This is or holds NA. Give a value, or leave the field out.")
  }
  if (in_model && (!length(values) || identical(values, ""))) {
    refuse(path, "This is empty. Give a value, or leave the field out.")
  }
  if (is.double(values) && length(values) >= 1000 && !is.matrix(x) && all(is.finite(values))) {
    return(numbers_json(values))
  }
  cells <- cells_json(values)
  if (is.matrix(x)) {
    array_json(apply(matrix(cells, nrow(x)), 1, array_json))
  } else if (length(cells) == 1) {
    cells
  } else {
    array_json(cells)
  }
}

array_json <- function(items) sprintf("[%s]", paste(items, collapse = ","))

# Making a string for each of a fit's draws takes longer than writing the digits, so each string holds `width` of them.
numbers_json <- function(values, width = 64) {
  rest <- length(values) %% width
  block <- matrix(utils::head(values, length(values) - rest), width)
  runs <- do.call(sprintf, c(paste(rep("%.17g", width), collapse = ","), unname(split(block, seq_len(width)))))
  array_json(c(runs, cells_json(utils::tail(values, rest))))
}

list_json <- function(x, path, in_model) {
  items <- character(length(x))
  if (is.null(fields <- names(x))) {
    place <- function(i) sprintf("%s[%d]", path, i - 1L)
    for (i in seq_along(x)) items[i] <- to_json(x[[i]] %||% refuse(place(i), "This is NULL."), place(i), in_model)
    return(array_json(items))
  }
  check_names(fields, path)
  # Knots are an array even when there is one, or none.
  if (is.numeric(x[["knots"]])) x$knots <- unname(as.list(x[["knots"]]))
  in_model <- in_model | fields %in% MODEL_FIELDS
  for (i in seq_along(x)) {
    if (!is.null(x[[i]])) items[i] <- to_json(x[[i]], field_path(path, fields[i]), in_model[i])
  }
  sprintf("{%s}", paste(sprintf("%s:%s", cells_json(as_utf8(fields)), items)[nzchar(items)], collapse = ","))
}

# A row for each row, without its NA cells. Making strings is what takes the time, so all the pieces are pasted once.
table_json <- function(table, path) {
  check_names(fields <- names(table), path)
  keys <- cells_json(as_utf8(fields))
  begun <- logical(nrow(table))
  pieces <- list(c("{", ",{")[1 + (seq_along(begun) > 1)])
  for (i in seq_along(fields)) {
    cells <- column_json(.subset2(table, i), sprintf("%s$%s", path, fields[i]))
    used <- !is.na(cells)
    cells[!used] <- ""
    pieces <- c(pieces, list(c("", sprintf(c("%s:", ",%s:"), keys[i]))[1 + used + (used & begun)], cells))
    begun <- begun | used
  }
  paste(c("[", if (length(begun)) do.call(rbind, c(pieces, "}")), "]"), collapse = "")
}

column_json <- function(column, path) {
  if (NCOL(column) != 1 || is.data.frame(column)) {
    refuse(path, "This column is itself a table. For a vector or a matrix in each row, use a list column.")
  }
  if (is.list(column) && !inherits(column, "POSIXlt")) {
    cell_json <- function(cell) if (is.null(cell) || rlang::is_na(cell)) NA_character_ else to_json(cell, path)
    return(vapply(column, cell_json, ""))
  }
  values <- plain_vector(column, path)
  if (is.double(values) && length(rows <- which(is.nan(values)))) {
    refuse(path, "Row ", rows[1], " is NaN. Give a number, or NA for a cell that is not used.")
  }
  replace(cells_json(values), is.na(values), NA)
}

cells_json <- function(values) {
  if (is.logical(values)) {
    return(tolower(values))
  }
  if (is.numeric(values)) {
    # A double needs 17 significant digits to arrive unchanged. jsonlite 1.8.4 writes at most 15, whatever it is asked.
    cells <- sprintf("%.17g", as.double(values))
    if (any(infinite <- is.infinite(values))) cells[infinite] <- sprintf('"%s"', cells[infinite])
    return(cells)
  }
  special <- grepl('["\\\\\\x01-\\x1f]', values, perl = TRUE)
  cells <- sprintf('"%s"', values)
  if (any(special)) cells[special] <- vapply(values[special], jsonlite::toJSON, "", auto_unbox = TRUE)
  cells
}

plain_vector <- function(x, path) {
  if (is.character(x) || inherits(x, "factor")) {
    return(as_utf8(as.character(x)))
  }
  # The bare number of a date, a difftime or a quantity with units would be read in some other unit.
  if (!(is.numeric(x) || is.logical(x)) || inherits(x, c("units", "integer64")) || length(dim(x)) > 2) {
    refuse(path, "This has class ", class(x)[1], ". Give plain numbers or text.")
  }
  as.vector(unclass(x))
}

as_utf8 <- function(text) {
  # Under the C locale, as in many containers, enc2utf8() alone would garble a micro sign typed in a script.
  unmarked <- Encoding(text) == "unknown" & validUTF8(text)
  if (any(unmarked)) Encoding(text[unmarked]) <- "UTF-8"
  enc2utf8(text)
}

check_names <- function(fields, path) {
  if (anyNA(fields) || !all(nzchar(fields))) {
    refuse(path, "A value has no name. Name every field, and every argument after the first few.")
  }
  if (twice <- anyDuplicated(fields)) {
    refuse(path, "The field ", fields[twice], " is given twice. Combine terms or rows with list(), not c().")
  }
}

without_nulls <- function(x) x[!vapply(x, is.null, NA)]
