# Facts for import, read from the parts that all of R's model fits have.

# The knots and scalings of a terms object. R writes what it took from the data into the calls of "predvars".
formula_facts <- function(terms) {
  written <- as.list(attr(terms, "variables"))[-1]
  offsets <- seq_along(written) %in% attr(terms, "offset")
  variables <- function(calls) unlist(lapply(calls, all.vars))
  if (length(shared <- intersect(variables(written[offsets]), variables(written[!offsets])))) {
    refuse("fit", quoted(shared), " is in an offset too, which adds to its hazard ratio and has no coefficient.")
  }
  facts <- list(bases = list(), scalings = list())
  for (i in seq_along(written)) {
    settled <- attr(terms, "predvars")[[i + 1]]
    if (!is.call(settled) || identical(settled, written[[i]])) next
    call <- deparse1(written[[i]])
    number <- function(name, none = numeric()) if (is.numeric(settled[[name]])) as.double(settled[[name]]) else none
    maker <- sub(".*::", "", deparse1(settled[[1]]))
    if (maker == "scale") {
      facts$scalings[[call]] <- list(call = call, center = number("center", 0), scale = number("scale", 1))
    } else if (maker %in% c("ns", "bs")) {
      facts$bases[[call]] <- list(call = call, knots = number("knots"), boundary = number("Boundary.knots"))
    } else if (maker == "rcs") {
      facts$bases[[call]] <- list(call = call, knots = rcs_knots(settled[["parms"]], "fit"))
    }
  }
  lapply(facts, unname)
}

# The variables that define strata and also have an effect of their own. A product with the strata themselves, as in
# x:g + strata(g), only gives x a coefficient in each stratum.
strata_covariates <- function(terms) {
  written <- as.list(attr(terms, "variables"))[-1]
  is_strata <- seq_along(written) %in% attr(terms, "specials")$strata
  groups <- unlist(lapply(written[is_strata], function(call) as.list(call)[-1]))
  variables <- unlist(lapply(groups, all.vars))
  alone <- attr(terms, "term.labels")[attr(terms, "order") == 1]
  covariates <- lapply(written[!is_strata], function(call) {
    is_group <- any(vapply(groups, identical, NA, call)) || all(all.vars(call) %in% Filter(is.name, groups))
    if (!is_group || deparse1(call, backtick = TRUE) %in% alone) intersect(all.vars(call), variables)
  })
  unlist(covariates)
}

# The factors among `variables`, for a fit that keeps its `designs` and no record of how it coded them.
factor_rows <- function(variables, designs) {
  factors <- Filter(function(x) is.factor(x) || is.character(x) || is.logical(x), variables)
  columns <- unlist(lapply(designs, colnames))
  factors <- factors[is_in_columns(names(factors), columns)]
  for (name in names(factors)) {
    # Sum and Helmert contrasts number their columns, which can look like levels. Each then holds a negative number.
    signed <- vapply(designs, function(design) {
      numbered <- grepl(sprintf("(^|:)\\Q%s\\E[0-9]+(:|$)", name), colnames(design), perl = TRUE)
      any(numbered) && all(colSums(design[, numbered, drop = FALSE] < 0) > 0)
    }, NA)
    if (any(signed) || is.ordered(factors[[name]]) || !is.null(attr(factors[[name]], "contrasts"))) refuse_coding(name)
  }
  level_rows(lapply(factors, function(x) if (is.logical(x)) c("FALSE", "TRUE") else levels(as.factor(x))), columns)
}

is_in_columns <- function(names, columns) vapply(names, function(name) any(grepl(name, columns, fixed = TRUE)), NA)

level_rows <- function(levels, columns) {
  levels <- levels[is_in_columns(names(levels), columns)]
  unname(Map(function(variable, levels) list(variable = variable, levels = levels), names(levels), levels))
}

refuse_coding <- function(name) {
  refuse(
    "fit", "The factor ", name, " is ordered or has contrasts of its own, so its columns are not its levels. ",
    "Refit with a plain factor under contr.treatment; relevel() sets the reference."
  )
}

spread_row <- function(column, values) {
  sd <- stats::sd(values)
  c(list(column = column), if (isTRUE(sd > 0)) list(sd = sd, lower = min(values), upper = max(values)))
}

covariate_spreads <- function(data, variables, prefix = "") {
  numeric <- Filter(function(x) is.numeric(x) && is.null(dim(x)), as.list(data)[intersect(variables, names(data))])
  lapply(names(numeric), function(name) {
    spread_row(paste0(prefix, deparse1(as.name(name), backtick = TRUE)), stats::na.omit(numeric[[name]]))
  })
}
