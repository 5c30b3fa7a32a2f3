# The mock counts and times these calls.
meet <- function(trouble, ...) error_of(jm_health(jm_service(paste0(Sys.getenv("JMPRIOR_URL"), "/", trouble), ...)))

test_that("503 is retried, without touching R's random numbers", {
  set.seed(1)
  before <- .Random.seed
  expect_identical(meet("recovers")$status, "ok")
  expect_identical(conditionMessage(meet("busy", retries = 2)), "The service is busy.")
  expect_identical(meet("closed")$code, "overloaded")
  expect_identical(meet("proxy", retries = 1)$status, 503L)
  expect_identical(.Random.seed, before)
})

test_that("a silent service times out", {
  expect_s3_class(meet("silent", timeout = 0.5), "jmprior_error_timeout")
})

test_that("a call prints nothing of httr2's", {
  expect_silent(jmprior:::new_request(jm_service(), "/healthz"))
})

test_that("each request has its own service's address and time limit", {
  for (timeout in c(5, 7)) {
    for (url in c("http://127.0.0.1:1", "http://127.0.0.1:1/prefix")) {
      request <- jmprior:::new_request(jm_service(url, timeout = timeout), "/healthz")
      expect_identical(request$url, paste0(url, "/healthz"))
      expect_identical(request$options$timeout_ms, 1000 * timeout)
    }
  }
})

test_that("another program's answer is not taken for the service's", {
  for (trouble in c("broken", "login", "moved")) expect_s3_class(meet(trouble), "jmprior_error_unexpected_answer")
})
