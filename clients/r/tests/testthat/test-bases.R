x <- c(1, 2, 4, 7, 9)

test_that("the columns of ns() and bs() stand for their knots", {
  expect_identical(jm_natural_spline(splines::ns(x, df = 2)), jm_natural_spline(4, c(1, 9)))
  expect_identical(jm_term("m", basis = splines::bs(x, df = 3, degree = 2))$basis, jm_b_spline(4, c(1, 9), 2))
  expect_identical(jm_term("m", over_time = splines::ns(x))$over_time, jm_natural_spline(numeric(), c(1, 9)))
})

test_that("columns that the service would not reproduce are refused", {
  refused <- function(call, text) expect_error(call, text, class = "jmprior_error_invalid_request")
  refused(jm_term("m", basis = splines::ns(x, df = 3, intercept = TRUE)), "intercept")
  refused(jm_term("m", basis = splines::ns(x, df = 3)[, 1:2]), "whole")
  refused(jm_term("m", basis = stats::poly(x, 2)), "splines::ns")
  refused(jm_term("m", over_time = c(2, 4)), "over_time: .*state the knots")
  refused(jm_natural_spline(splines::bs(x, df = 4)), "those of a b_spline")
  refused(jm_natural_spline(splines::ns(x, df = 2), c(0, 10)), "boundary")
})

test_that("a basis that arithmetic has changed is refused, and one that it has not is read", {
  wide <- c(NA, 1e6 + seq(0, 50, length.out = 40)^2)
  bases <- list(
    splines::ns(x), splines::ns(x, df = 3), splines::ns(wide, df = 6), splines::bs(x, degree = 1), splines::bs(x),
    splines::ns(x, knots = 4, Boundary.knots = c(2, 6)), splines::bs(wide, df = 8, degree = 1),
    splines::bs(x, knots = c(4, 4), degree = 2), stats::predict(splines::ns(x, df = 2), c(-3, 5, 20))
  )
  for (basis in bases) {
    expect_s3_class(jm_term("m", basis = basis)$basis, "jmprior_basis")
    centered <- sweep(basis, 2, colMeans(basis, na.rm = TRUE))
    for (changed in list(2 * basis, basis / 1.001, -basis, basis + 1, exp(basis), centered, basis * NA)) {
      expect_error(jm_term("m", basis = changed), "basis: .*arithmetic", class = "jmprior_error_invalid_request")
    }
  }
  expect_error(jm_term("m", over_time = 2 * splines::ns(x, 2)), "over_time: .*arithmetic")
  expect_error(jm_natural_spline(2 * splines::ns(x, 2)), "arithmetic")
})

test_that("knots are sent as an array, however few, and never with NA", {
  expect_identical(to_json(jm_steps(c(`50%` = 2))), '{"kind":"steps","knots":[2]}')
  expect_match(to_json(list(terms = jm_term("m", basis = splines::ns(x)))), '"knots":[],', fixed = TRUE)
  expect_error(to_json(jm_steps(c(1, NA))), "knots[1]", fixed = TRUE)
})
