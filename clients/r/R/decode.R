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
  # A batch has thousands of small tables, so as little as possible is done column by column.
  columns <- unique(c(columns, names(sent)))
  values <- lapply(sent[lengths(sent) > 0], column_values)[columns]
  rows <- max(lengths(values), 0L)
  values[lengths(values) == 0] <- list(rep(NA, rows))
  types <- rep("double", length(columns))
  types[columns %in% LOGICAL_COLUMNS] <- "logical"
  types[columns %in% COUNT_COLUMNS] <- "integer"
  types[columns %in% TEXT_COLUMNS | vapply(values, is.character, NA)] <- "character"
  for (i in seq_along(values)) values[[i]] <- as.vector(values[[i]], types[i])
  names(values) <- columns
  list2DF(values, rows)
}

# A packed column is the bytes of its doubles, or one cell with a count, or else a list of cells.
column_values <- function(column) {
  if (!is.null(column[["float64"]])) {
    bytes <- jsonlite::base64_dec(column$float64)
    values <- readBin(bytes, "double", length(bytes) / 8, endian = "little")
    values[is.nan(values)] <- NA
    values
  } else if (!is.null(column[["times"]])) {
    rep(column[["repeat"]] %||% NA, column$times)
  } else {
    column[lengths(column) == 0] <- NA
    unlist(column)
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
