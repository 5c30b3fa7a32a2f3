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
  for (field in names(answer)) {
    value <- answer[[field]]
    answer[field] <- list(if (is.null(columns <- tables[[field]])) as_field(value, field) else as_table(value, columns))
  }
  answer
}

as_field <- function(value, field) {
  switch(field,
    terms = lapply(value, as_term),
    joint_prior = as_prior(value),
    causes = unlist(value),
    columns = as.character(unlist(nulls_as_na(value))),
    fitted = ,
    update = value,
    nulls_as_na(value)
  )
}

# `sent` has each column that the service sent. A batch has thousands of small tables, most of them empty, so each
# starts as an empty table and only the columns with cells are visited.
as_table <- function(sent, columns) {
  if (length(sent) && is.null(names(sent))) {
    fail("unexpected_answer", "The answer's tables are not by columns. Check the service's version.")
  }
  columns <- c(columns, names(sent)[!names(sent) %in% columns])
  table <- EMPTY_COLUMNS[match(columns, names(EMPTY_COLUMNS), nomatch = length(EMPTY_COLUMNS))]
  names(table) <- columns
  for (name in names(sent)[lengths(sent) > 0]) {
    values <- column_values(sent[[name]])
    table[[name]] <- if (is.character(values)) values else as.vector(values, typeof(table[[name]]))
  }
  rows <- max(sizes <- lengths(table), 0L)
  for (i in seq_along(table)[sizes == 0 & rows > 0]) length(table[[i]]) <- rows
  list2DF(table, rows)
}

# A packed column is the bytes of its doubles, or one cell with a count. Any other is a list of cells.
column_values <- function(column) {
  if (is.null(names(column))) {
    column[lengths(column) == 0] <- NA
    unlist(column)
  } else if (is.null(column[["float64"]])) {
    rep(column[["repeat"]] %||% NA, column$times)
  } else {
    bytes <- jsonlite::base64_dec(charToRaw(column$float64))
    values <- readBin(bytes, "double", length(bytes) / 8, endian = "little")
    if (anyNA(values)) values[is.na(values)] <- NA
    values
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
