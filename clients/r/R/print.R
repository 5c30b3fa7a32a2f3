# Printing rounds and abridges. The objects keep every digit and column.

DETAIL_COLUMNS <- "^(log_(lower|median|upper|mean|sd)|mean|method|error_estimate|formula|local_.*|first_order_.*)$"
INTERVALS <- c(prior = "prior", posterior = "credible", estimate = "confidence")

print.jmprior_result <- function(x, digits = 4, rows = 10, ...) {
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

print.jmprior_fitted <- function(x, digits = 4, rows = 20, ...) {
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
  shown <- utils::head(table[!grepl(DETAIL_COLUMNS, names(table))], rows)
  sources <- if ("level" %in% names(table)) unique(table[["source"]])
  intervals <- if (length(sources)) sprintf(" (%s intervals)", paste(INTERVALS[sources], collapse = " and "))
  cat("$", field, intervals, "\n", sep = "")
  if (length(sources) == 1) shown$source <- NULL
  if (identical(sources, "estimate")) {
    names(shown)[names(shown) == "median"] <- "estimate"
    # It is a p-value here, and would be read as a probability.
    shown$p_above_one <- NULL
  }
  # For draws it is a sentence, which would push their mixing off the line.
  if (!all(is.na(table[["ess_bulk"]]))) shown$fitted <- NULL
  for (column in intersect(c("prior", "fitted", "r_hat", "ess_bulk", "ess_tail"), names(table))) {
    if (all(is.na(table[[column]]))) shown[[column]] <- NULL
  }
  if (all(is.na(table[["cause"]]))) {
    shown$cause <- NULL
  } else if (field == "coefficients") {
    shown$cause[is.na(shown$cause)] <- "(all)"
  }
  print(shown, digits = digits, row.names = FALSE, right = FALSE)
  if (nrow(table) > rows) cat(" and", format(nrow(table) - rows, big.mark = ","), "more rows\n")
  cat("\n")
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
