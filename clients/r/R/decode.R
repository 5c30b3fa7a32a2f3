# The service's JSON as R values.

from_json <- function(bytes, ...) {
  force(bytes) # Outside the handler, which is for the parser's errors only.
  parsed <- tryCatch(jsonlite::parse_json(utf8_text(bytes), ...), error = function(error) NULL)
  if (!is.list(parsed) || is.null(names(parsed))) {
    fail("unexpected_answer", "The answer is not the jmprior service's JSON. Check the service's address.")
  }
  parsed
}

utf8_text <- function(bytes) {
  text <- rawToChar(bytes)
  Encoding(text) <- "UTF-8"
  text
}

# `tables` names the answer's tables, each with its columns.
as_answer <- function(answer, tables) {
  if (!all(names(tables) %in% names(answer))) {
    fail("unexpected_answer", "The answer lacks tables that this package expects. Check the service's version.")
  }
  Map(function(value, field) {
    if (field %in% names(tables)) {
      as_table(value, tables[[field]])
    } else if (field == "terms") {
      lapply(value, as_term)
    } else if (field == "joint_prior") {
      as_prior(value)
    } else if (field == "causes") {
      unlist(value)
    } else if (field == "columns") {
      as.character(unlist(nulls_as_na(value)))
    } else if (field %in% c("fitted", "update")) {
      value
    } else {
      nulls_as_na(value)
    }
  }, answer, names(answer))
}

# `sent` has each column that the service sent.
as_table <- function(sent, columns) {
  if (length(sent) && is.null(names(sent))) {
    fail("unexpected_answer", "The answer's tables are not by columns. Check the service's version.")
  }
  values <- lapply(sent, column_values)
  rows <- max(lengths(values), 0)
  columns <- union(columns, names(sent))
  list2DF(sapply(columns, function(name) typed_column(values[[name]], name, rows), simplify = FALSE), rows)
}

# A packed column is the bytes of its doubles, or one cell with a count, or else a list of cells.
column_values <- function(column) {
  if (!is.null(column[["float64"]])) {
    bytes <- jsonlite::base64_dec(column$float64)
    values <- readBin(bytes, "double", length(bytes) / 8, endian = "little")
    replace(values, is.nan(values), NA)
  } else if (!is.null(column[["times"]])) {
    rep(column[["repeat"]] %||% NA, column$times)
  } else {
    unlist(replace(column, lengths(column) == 0, NA))
  }
}

typed_column <- function(values, name, rows) {
  values <- values %||% rep(NA, rows)
  if (name %in% TEXT_COLUMNS || is.character(values)) {
    as.character(values)
  } else if (name %in% COUNT_COLUMNS) {
    as.integer(values)
  } else if (name %in% LOGICAL_COLUMNS) {
    as.logical(values)
  } else {
    as.double(values)
  }
}

nulls_as_na <- function(value) {
  if (is.list(value)) lapply(value, nulls_as_na) else value %||% NA_real_
}

as_term <- function(fields) {
  fields$transform <- if (length(fields[["transform"]])) lapply(fields[["transform"]], as_part, "step")
  fields$range <- if (!is.null(fields[["range"]])) as_part(fields[["range"]], "range")
  for (field in intersect(names(without_nulls(fields)), c("basis", "over_time"))) {
    basis <- without_nulls(fields[[field]])
    numbers <- names(basis) != "kind"
    fields[[field]] <- new_part(replace(basis, numbers, lapply(basis[numbers], as.double)), "basis")
  }
  fields$prior <- as_prior(fields[["prior"]])
  new_part(fields, "term")
}

as_prior <- function(fields) {
  if (is.null(fields)) {
    return(NULL)
  }
  for (field in intersect(names(without_nulls(fields)), c("mean", "sd", "location"))) {
    fields[[field]] <- unlist(fields[[field]])
  }
  for (field in intersect(names(without_nulls(fields)), c("covariance", "correlation", "scale_matrix"))) {
    fields[[field]] <- do.call(rbind, lapply(fields[[field]], unlist))
  }
  fields$components <- if (length(fields[["components"]])) lapply(fields[["components"]], as_prior)
  as_part(fields, "prior")
}

as_part <- function(fields, kind) {
  fields <- without_nulls(fields)
  # JSON has no infinity, so these arrive as "Inf".
  unbounded <- intersect(names(fields), c("lower", "upper", "df"))
  fields[unbounded] <- lapply(fields[unbounded], as.double)
  new_part(fields, kind)
}
