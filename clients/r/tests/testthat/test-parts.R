test_that("terms may be one, a list, or a named list", {
  term <- jm_term("a", "u", jm_normal(0, 1))
  expect_identical(several(term), list(term))
  expect_identical(several(list(value = term, slope = term)), list(value = term, slope = term))
  alternative <- jm_alternative(priors = jm_normal(0, 1))
  expect_identical(several(alternative), list(alternative))
  expect_identical(several(list(marker = "a", prior = list())), list(list(marker = "a", prior = list())))
})

test_that("partial matching never gives another parameter", {
  expect_null(jm_lognormal(0, 1)$mean)
  expect_error(jm_lognormal(mean = 1.5, sd = 0.2), "meanlog and sdlog")
  wrapper <- function(...) jm_lognormal(...)
  expect_error(wrapper(mean = 1.5), "meanlog and sdlog")
  expect_identical(wrapper(meanlog = 1.5)$meanlog, 1.5)
})

test_that("a range is read by its names, or else in order", {
  expect_identical(jm_term("a", range = c(upper = 2))$range$upper, 2)
  expect_identical(unclass(jm_term("a", range = quantile(0:4, c(0.25, 0.75)))$range), list(lower = 1, upper = 3))
  expect_error(jm_term("a", range = 1:3), "c(lower, upper)", fixed = TRUE)
})

test_that("parts print their fields", {
  expect_output(print(jm_term("a", "u", jm_normal(0, 4e-5))), "prior = normal(mean = 0, sd = 4e-05)", fixed = TRUE)
  expect_identical(format(jm_normal()), "normal()")
  joint <- jm_multivariate_normal(c(b = 1, a = 2), matrix(c(4, 1, 1, 9), 2, dimnames = list(c("b", "a"), NULL)))
  expect_identical(format(joint), "multivariate_normal(mean = [b = 1, a = 2], covariance = [b = [4, 1], a = [1, 9]])")
})

test_that("a mixture's weights go to the components that they name", {
  components <- list(trial = jm_normal(1, 0.1), vague = jm_normal(0, 1))
  expected <- jm_mixture(list(jm_normal(1, 0.1, weight = 0.8), jm_normal(0, 1, weight = 0.2)))
  expect_identical(jm_mixture(components, c(vague = 0.2, trial = 0.8)), expected)
  expect_identical(jm_mixture(components, c(0.8, 0.2)), expected)
  expect_error(jm_mixture(components, c(flat = 0.2, trial = 0.8)), "not those of the components")
  expect_error(jm_mixture(unname(components), c(vague = 0.2, trial = 0.8)), "which have none")
})

test_that("a service is checked, and does not show its key", {
  service <- jm_service("http://127.0.0.1:8000/prefix/", "a-key-to-keep-quiet")
  expect_identical(service$url, "http://127.0.0.1:8000/prefix")
  expect_false(any(grepl("keep-quiet", capture.output(print(service), str(service), dput(service)))))
  for (wrong in list(list(url = "127.0.0.1"), list(api_key = "a\nb"), list(timeout = 0), list(retries = 0.5))) {
    expect_error(do.call(jm_service, wrong), names(wrong), class = "jmprior_error_invalid_request")
  }
})
