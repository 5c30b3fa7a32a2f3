asking <- function(operation, ...) list(operation = operation, body = list(...))
tables_of <- function(result) unclass(result)[names(result)]

test_that("each result is that of the operation's own function", {
  belief <- list(lower = 1, upper = 4, level = 0.95)
  unknown <- jm_term("glucose", "mg/dL", jm_normal())
  elicited <- jm_elicit(unknown, by_ten, belief)
  results <- jm_batch(list(
    ratios = asking("hazard_ratios", terms = glucose, contrasts = data.frame(by = c(10, 20))),
    prior = asking("elicit", terms = unknown, contrasts = by_ten, beliefs = belief),
    passed_on = asking("hazard-ratios", terms = elicited, contrasts = by_ten),
    figure = asking("figures", terms = glucose, contrasts = by_ten, figure = "density", format = "png"),
    imported = asking("import", source = "jmbayes2", columns = "value(log(y))", units = list(marker = "y", unit = "g/L"))
  ))
  expect_named(results, c("ratios", "prior", "passed_on", "figure", "imported"))
  expect_close(results$ratios$hazard_ratios$upper, exp(z * 0.02 * c(10, 20)))
  expect_identical(tables_of(results$prior), tables_of(elicited))
  expect_close(interval(results$passed_on), c(1, 4), 1e-9)
  expect_identical(results$figure$bytes, jm_figure(glucose, by_ten)$bytes)
  expect_identical(results$imported$terms[[1]]$marker, "y")
  expect_identical(results$ratios$jmprior_version, jm_health()$versions$jmprior)
})

test_that("a request that fails, here or in the service, leaves its error in its place", {
  requests <- list(
    asking("hazard-ratios", terms = glucose, contrasts = list(by = NA)),
    asking("nothing", terms = glucose),
    asking("hazard-ratios", terms = glucose, contrasts = list(ratio = 2)),
    list(operation = "design"),
    asking("hazard-ratios", terms = glucose, contrasts = by_ten)
  )
  expect_warning(results <- jm_batch(requests), "4 of 5", class = "jmprior_warning_requests_failed")
  expect_identical(results[[1]]$errors$path, "contrasts.by")
  expect_identical(results[[2]]$errors$path, "requests[1].operation")
  expect_identical(results[[3]]$errors, error_of(jm_hazard_ratios(glucose, list(ratio = 2)))$errors)
  expect_s3_class(results[[4]], "jmprior_error_invalid_request")
  expect_close(interval(results[[5]]), exp(c(-1, 1) * z * 0.2))
  expect_warning(jm_batch(requests[2]), "Unknown operation")
  expect_error(jm_batch(requests[[5]]), "list of requests", class = "jmprior_error")
})
