# R values as JSON. Whatever JSON would lose or change is refused, with its place in the request.

# In these fields a missing value must never become a default, so they take no data frames, which leave NA cells out.
MODEL_FIELDS <- c("terms", "to", "prior", "priors", "joint_prior", "design_prior", "vague")

to_json <- function(x, path = "", in_model = FALSE) {
  if (is.data.frame(x)) {
    if (in_model) refuse(path, "Terms and priors are lists, not data frames. Build them with jm_term() and the like.")
    return(table_json(x, path))
  }
  if (is.list(x) && !inherits(x, "POSIXlt")) {
    return(list_json(unclass(x), path, in_model))
  }
  values <- plain_vector(x, path)
  # Here NA is a coefficient that the fit lacks, as in jm_import()'s columns.
  if (path == "fitted.columns" && is.character(values)) {
    return(array_json(replace(cells_json(values), is.na(values), "null")))
  }
  if (anyNA(values)) {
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

array_json <- function(items) paste0("[", paste(items, collapse = ","), "]")

# Making a string for each of a fit's draws takes longer than writing the digits, so each string holds `width` of them.
numbers_json <- function(values, width = 64) {
  rest <- length(values) %% width
  block <- matrix(utils::head(values, length(values) - rest), width)
  runs <- do.call(sprintf, c(paste(rep("%.17g", width), collapse = ","), unname(split(block, seq_len(width)))))
  array_json(c(runs, cells_json(utils::tail(values, rest))))
}

list_json <- function(x, path, in_model) {
  if (is.null(names(x))) {
    return(array_json(vapply(seq_along(x), function(i) {
      place <- sprintf("%s[%d]", path, i - 1L)
      to_json(x[[i]] %||% refuse(place, "This is NULL."), place, in_model)
    }, "")))
  }
  check_names(names(x), path)
  x <- without_nulls(x)
  # Knots are an array even when there is one, or none.
  if (is.numeric(x[["knots"]])) x$knots <- unname(as.list(x[["knots"]]))
  paths <- field_path(path, names(x))
  in_model <- in_model | names(x) %in% MODEL_FIELDS
  values <- vapply(seq_along(x), function(i) to_json(x[[i]], paths[i], in_model[i]), "")
  paste0("{", paste(cells_json(as_utf8(as.character(names(x)))), values, sep = ":", collapse = ","), "}")
}

# A row for each row, without its NA cells. Making strings is what takes the time, so all the pieces are pasted once.
table_json <- function(table, path) {
  check_names(names(table), path)
  begun <- logical(nrow(table))
  pieces <- list(c("{", ",{")[1 + (seq_along(begun) > 1)])
  for (name in names(table)) {
    cells <- column_json(table[[name]], sprintf("%s$%s", path, name))
    used <- !is.na(cells)
    keys <- c("", paste0(c("", ","), cells_json(as_utf8(name)), ":"))
    pieces <- c(pieces, list(keys[1 + used + (used & begun)], replace(cells, !used, "")))
    begun <- begun | used
  }
  paste(c("[", if (nrow(table)) do.call(rbind, c(pieces, "}")), "]"), collapse = "")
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
  cells <- paste0('"', values, '"', recycle0 = TRUE)
  if (any(special)) cells[special] <- vapply(values[special], jsonlite::toJSON, "", auto_unbox = TRUE)
  cells
}

plain_vector <- function(x, path) {
  if (is.factor(x) || is.character(x)) {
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
