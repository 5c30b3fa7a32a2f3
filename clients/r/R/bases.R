# A term's `basis` and its `over_time`: stated by their knots, or read from the columns that a model was fitted with.

jm_natural_spline <- function(knots, boundary = NULL) new_basis("natural_spline", knots, boundary = boundary)
jm_restricted_cubic <- function(knots) new_basis("restricted_cubic", knots)
jm_steps <- function(knots) new_basis("steps", knots)

jm_b_spline <- function(knots, boundary = NULL, degree = NULL) {
  new_basis("b_spline", knots, boundary = boundary, degree = degree)
}

new_basis <- function(kind, knots, ...) {
  others <- without_nulls(list(...))
  if (!is.matrix(knots)) {
    # quantile() gives names, which mean nothing here.
    return(new_part(c(list(kind = kind), lapply(c(list(knots = knots), others), unname)), "basis"))
  }
  basis <- basis_of_columns(knots, "knots")
  if (basis$kind != kind) refuse("knots", "These columns are those of a ", basis$kind, ", not of a ", kind, ".")
  if (length(others)) refuse(names(others)[1], "The columns have their own. Leave this out.")
  basis
}

as_basis <- function(x, path) {
  if (rlang::is_string(x)) {
    new_part(list(kind = x), "basis")
  } else if (is.numeric(x)) {
    basis_of_columns(x, path)
  } else {
    x
  }
}

# Only the first class counts: survival::nsk(), for one, has the attributes of ns() and other columns.
basis_of_columns <- function(columns, path) {
  read <- function(name) attr(columns, name, exact = TRUE)
  maker <- class(columns)[1]
  if (!is.null(read("scaled:scale"))) {
    refuse(path, "scale() has changed these columns. Give the basis itself, and divide each coefficient by its scale.")
  }
  if (maker == "rms" && identical(read("assume"), "rcspline")) {
    knots <- rcs_knots(read("parms"), path)
    check_unchanged(columns, function(rows) rcs_columns(rows[, 1], knots), path)
    return(jm_restricted_cubic(knots))
  }
  if (!maker %in% c("ns", "bs")) {
    refuse(
      path, "Give what splines::ns(), splines::bs() or rms::rcs() returned, whole, ",
      "or state the knots with jm_natural_spline() and the like."
    )
  }
  if (read("intercept")) {
    refuse(path, "A basis with intercept = TRUE has other columns. Use the default, and a term for a constant part.")
  }
  # ns() and bs() sort the knots for their columns, but not in the attribute.
  knots <- sort(as.double(read("knots")))
  boundary <- as.double(read("Boundary.knots"))
  check_unchanged(columns, function(rows) spline_columns(rows, columns, c(knots, boundary)), path)
  if (maker == "ns") jm_natural_spline(knots, boundary) else jm_b_spline(knots, boundary, as.double(read("degree")))
}

# Arithmetic keeps a matrix's class and knots, so 2 * ns(x) still looks like ns(x). Only its numbers show the change.
# `rebuilt(rows)` gives what the basis would have in those rows.
check_unchanged <- function(columns, rebuilt, path) {
  rows <- matrix(as.double(columns), NROW(columns))
  rows <- rows[stats::complete.cases(rows), , drop = FALSE]
  is_same <- function(own) identical(dim(own), dim(rows)) && all(abs(own - rows) <= 1e-7 * max(abs(rows)))
  if (!length(rows) || !all(is.finite(rows)) || !is_same(rebuilt(rows))) {
    refuse(
      path, "These columns cannot be confirmed from their knots: arithmetic, as in 2 * ns(x), changes what their ",
      "coefficients mean. Give the basis unchanged, or state its knots with jm_natural_spline() and the like."
    )
  }
}

# ns() and bs() do not keep x. But a straight line is one of their splines, so x is a weighted sum of 1 and the columns.
spline_columns <- function(rows, columns, breaks) {
  at <- function(x) {
    given <- attributes(columns)[c("knots", "Boundary.knots", if (inherits(columns, "bs")) "degree")]
    # bs() warns of an x beyond its boundary.
    suppressWarnings(do.call(if (inherits(columns, "bs")) splines::bs else splines::ns, c(list(x), given)))
  }
  breaks <- sort(unique(breaks))
  grid <- stats::approx(breaks, n = (length(breaks) - 1) * (attr(columns, "degree") + 1) + 1)$y
  weights <- qr.coef(qr(cbind(1, at(grid))), grid)
  if (length(weights) != ncol(rows) + 1) {
    return(NULL)
  }
  x <- drop(cbind(1, rows) %*% replace(weights, is.na(weights), 0))
  # Any multiple of a single column is that column at another x. But the boundary is by default the range of the true x.
  if (ncol(rows) > 1 || all(abs(range(x) - range(breaks)) <= 1e-7 * diff(range(breaks)))) at(x)
}

# Harrell's columns: x, and for each knot but the last two a cubic that is linear beyond the last.
rcs_columns <- function(x, knots) {
  last <- length(knots)
  cube <- function(knot) pmax(x - knot, 0)^3 / (knots[last] - knots[1])^2
  cbind(x, do.call(cbind, lapply(knots[seq_len(last - 2)], function(knot) {
    share <- (knots[last] - knot) / (knots[last] - knots[last - 1])
    cube(knot) - share * cube(knots[last - 1]) + (share - 1) * cube(knots[last])
  })))
}

rcs_knots <- function(parms, path) {
  if (!is.null(attr(parms, "pcparms"))) {
    refuse(path, "Under options(rcspc = TRUE), rcs() gives principal components, whose coefficients are others.")
  }
  as.double(parms)
}
