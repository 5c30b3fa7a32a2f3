# Printing rounds and abridges. The objects keep every digit and column.

DETAIL_COLUMNS <- "^(log_(lower|median|upper|mean|sd)|mean|method|error_estimate|formula|local_.*|first_order_.*)$"
INTERVALS <- c(prior = "prior", posterior = "credible", estimate = "confidence")
# A table of up to WHOLE_ROWS is there to be read. A longer one is data, and its FIRST_ROWS show its shape.
WHOLE_ROWS <- 48
FIRST_ROWS <- 10

print.jmprior_result <- function(x, digits = 4, rows = NULL, ...) {
  unlisted <- c("terms", "joint_prior", "fitted", "columns", "findings", "question", "interpretation", "approximation")
  for (field in setdiff(names(x), c(unlisted, "update", "jmprior_version"))) {
    value <- x[[field]]
    if (is.data.frame(value)) {
      print_table(value, field, digits, rows)
    } else if (field == "code") {
      cat("$code\n", value, "\n", sep = "")
    } else if (!all(is.na(value))) {
      shown <- vapply(value, format, "", digits = digits)
      cat("$", field, ": ", toString(if (is.list(value)) paste(names(value), shown) else shown), "\n", sep = "")
    }
  }
  notes <- c(
    sprintf("%s (%s): %s", x$findings$severity, x$findings$code, x$findings$message),
    if (length(x[["joint_prior"]]) || length(x[["fitted"]])) "Pass this on whole: $terms alone lacks its numbers.",
    x[["question"]],
    x[["interpretation"]],
    x[["approximation"]]
  )
  writeLines(strwrap(notes, exdent = 2))
  invisible(x)
}

print.jmprior_fitted <- function(x, digits = 4, rows = NULL, ...) {
  draws <- x$fitted[["draws"]]
  cat(if (!is.null(draws)) {
    chains <- max(length(unique(draws[[".chain"]])), 1)
    sprintf("A posterior of %d draws in %d %s.", length(draws[[1]]), chains, ngettext(chains, "chain", "chains"))
  } else if (is.null(x$fitted[["mean"]])) {
    "Maximum likelihood estimates."
  } else {
    "A normal summary of a posterior."
  }, "\n", sep = "")
  marker <- main_markers(x$terms)
  if (length(marker) == 1) cat("A contrast that names no marker moves ", marker, ".\n", sep = "")
  for (term in x$terms[!without_prior(x$terms)]) cat("Prior of ", term$name, ": ", format(term$prior), "\n", sep = "")
  if (!is.null(x[["joint_prior"]])) cat("Joint prior: ", format(x$joint_prior), "\n", sep = "")
  shown <- x[c("coefficients", "findings")]
  shown$coefficients$column <- x[["columns"]][shown$coefficients$name]
  print.jmprior_result(shown, digits, rows)
  invisible(x)
}

print_table <- function(table, field, digits, rows) {
  if (!nrow(table)) {
    return()
  }
  rows <- rows %||% if (nrow(table) <= WHOLE_ROWS) WHOLE_ROWS else FIRST_ROWS
  # A column with nothing in it was not asked for, or has a finding. A missing interval is worth seeing.
  empty <- vapply(table, function(column) all(is.na(column)), NA) & !names(table) %in% c("lower", "median", "upper")
  shown <- utils::head(table[!empty & !grepl(DETAIL_COLUMNS, names(table))], rows)
  # What every interval shares goes in the heading, so that a comparison fits on one line.
  sources <- if ("level" %in% names(table)) unique(table[["source"]])
  level <- if (length(unique(table[["level"]])) == 1) paste0(format(100 * table$level[1], digits = 12), "%")
  kinds <- c(level, if (length(sources)) paste(INTERVALS[sources], collapse = " and "))
  cat("$", field, if (length(kinds)) sprintf(" (%s intervals)", paste(kinds, collapse = " ")), "\n", sep = "")
  if (length(level)) shown$level <- NULL
  if (length(sources) == 1) shown$source <- NULL
  if (identical(sources, "estimate")) {
    names(shown)[names(shown) == "median"] <- "estimate"
    # It is a p-value here, and would be read as a probability.
    shown$p_above_one <- NULL
  }
  # For draws it is a sentence, which would push their mixing off the line.
  if ("ess_bulk" %in% names(shown)) shown$fitted <- NULL
  if (field == "coefficients" && "cause" %in% names(shown)) shown$cause[is.na(shown$cause)] <- "(all)"
  # A zero that is computed as 1e-16 would put its whole column in scientific notation.
  if ("bias" %in% names(shown)) shown$bias <- zapsmall(shown$bias)
  print_rows(shown, digits)
  if (nrow(table) > rows) cat(" and", format(nrow(table) - rows, big.mark = ","), "more rows; rows = Inf prints all\n")
  cat("\n")
}

# Priors that do not fit on their rows' lines are wrapped beneath them.
print_rows <- function(shown, digits) {
  lines_of <- function(table, ...) {
    utils::capture.output(print(table, digits = digits, row.names = FALSE, right = FALSE, max = 1e9, ...))
  }
  for (field in c("prior", "fitted")) {
    if (is.character(shown[[field]])) shown[[field]] <- with_numbers_rounded(shown[[field]], digits)
  }
  lines <- lines_of(shown)
  if (length(lines) > nrow(shown) + 1 && is.character(shown[["prior"]])) {
    lines <- lines_of(shown[names(shown) != "prior"], width = 10000)
    priors <- lapply(shown$prior, function(prior) if (!is.na(prior)) strwrap(prior, indent = 3, exdent = 5))
    lines <- c(lines[1], unlist(Map(c, lines[-1], priors)))
  }
  writeLines(lines)
}

with_numbers_rounded <- function(texts, digits) {
  known <- texts[!is.na(texts)]
  places <- gregexpr("(?<![[:alnum:]_.])[0-9]+[.][0-9]+", known, perl = TRUE)
  rounded <- function(numbers) vapply(as.double(numbers), format, "", digits = digits, scientific = FALSE)
  regmatches(known, places) <- lapply(regmatches(known, places), rounded)
  replace(texts, !is.na(texts), known)
}

format.jmprior_part <- function(x, ...) {
  fields <- unclass(x)
  tag <- names(fields) %in% c("family", "kind")
  title <- if (any(tag)) fields[tag][[1]] else sub("jmprior_", "", class(x)[1])
  paste0(title, "(", format_fields(fields[!tag]), ")")
}

format_fields <- function(fields) {
  shown <- vapply(fields, function(value) {
    if (inherits(value, "jmprior_part")) {
      format(value)
    } else if (is.matrix(value)) {
      rows <- lapply(seq_len(nrow(value)), function(row) value[row, ])
      paste0("[", format_fields(rlang::set_names(rows, rownames(value))), "]")
    } else if (is.list(value) || length(value) != 1) {
      paste0("[", format_fields(as.list(value)), "]")
    } else {
      format(value)
    }
  }, "")
  paste0(names(fields), if (length(names(fields))) " = ", shown, collapse = ", ")
}

print.jmprior_part <- function(x, ...) {
  writeLines(strwrap(format(x), exdent = 2))
  invisible(x)
}
