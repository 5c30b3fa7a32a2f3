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

test_that("knots are sent as an array, however few, and never with NA", {
  expect_identical(to_json(jm_steps(c(`50%` = 2))), '{"kind":"steps","knots":[2]}')
  expect_match(to_json(list(terms = jm_term("m", basis = splines::ns(x)))), '"knots":[],', fixed = TRUE)
  expect_error(to_json(jm_steps(c(1, NA))), "knots[1]", fixed = TRUE)
})
