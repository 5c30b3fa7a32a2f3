key <- Sys.getenv("JMPRIOR_API_KEY")
holds <- function(object, text) length(grepRaw(text, serialize(object, NULL), fixed = TRUE)) > 0

test_that("the key comes from the environment, and a result does not keep it", {
  result <- jm_hazard_ratios(glucose, by_ten)
  expect_close(result$hazard_ratios$log_sd, 0.2)
  expect_true(holds(jm_service(), key))
  expect_false(holds(result, key))
  expect_false(any(grepl(key, capture.output(print(result), str(result)))))
})

test_that("a result remembers its service until it is saved", {
  result <- jm_hazard_ratios(glucose, by_ten, service = jm_service(timeout = 17))
  gc()
  expect_identical(jmprior:::service_of(result)$timeout, 17)
  expect_identical(jmprior:::service_of(unserialize(serialize(result, NULL)))$timeout, jm_service()$timeout)
})

test_that("a missing or wrong key is refused, and not repeated", {
  for (wrong in list(NULL, "another-key-of-some-length")) {
    error <- error_of(jm_hazard_ratios(glucose, by_ten, service = jm_service(api_key = wrong)))
    expect_s3_class(error, "jmprior_error_unauthorized")
    expect_match(conditionMessage(error), "JMPRIOR_API_KEY")
    expect_false(holds(error, "another-key"))
  }
})
