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
    return(jm_restricted_cubic(rcs_knots(read("parms"), path)))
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
  if (maker == "ns") jm_natural_spline(knots, boundary) else jm_b_spline(knots, boundary, as.double(read("degree")))
}

rcs_knots <- function(parms, path) {
  if (!is.null(attr(parms, "pcparms"))) {
    refuse(path, "Under options(rcspc = TRUE), rcs() gives principal components, whose coefficients are others.")
  }
  as.double(parms)
}
