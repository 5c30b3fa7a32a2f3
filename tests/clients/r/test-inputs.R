test_that("numbers make the round trip unchanged", {
  tiny <- jm_term("platelets", "cells/uL", jm_normal(0, 0.00004))
  expect_close(interval(jm_hazard_ratios(tiny, list(by = 5000))), qlnorm(c(0.025, 0.975), 0, 0.2))
  set.seed(1)
  by <- runif(10000, 0.1, 1)
  table <- jm_hazard_ratios(jm_term("m", "u", jm_fixed(1)), data.frame(by = by))$hazard_ratios
  expect_identical(table$log_median, by)
})

test_that("tables may be tibbles, subsets, factors with NA cells, or plain lists", {
  table <- data.frame(label = c("skip", "z", "NA"), by = c(1, 10, NA), from = c(NA, NA, 90), to = c(NA, NA, 110))
  expected <- data.frame(label = c("z", "NA"), log_sd = c(0.2, 0.4))
  plain_terms <- list(list(marker = "glucose", unit = "mg/dL", prior = list(family = "normal", mean = 0, sd = 0.02)))
  forms <- list(
    table[-1, ],
    tibble::as_tibble(table[-1, ]),
    data.table::as.data.table(table[-1, ]),
    transform(table, label = factor(label))[-1, ],
    list(list(label = "z", by = 10), list(label = "NA", from = 90, to = 110))
  )
  for (form in forms) expect_close(jm_hazard_ratios(plain_terms, form)$hazard_ratios[names(expected)], expected)
})

test_that("null and empty tables are typed", {
  result <- jm_hazard_ratios(jm_term("m", "u", jm_cauchy(0, 0.1)), list(by = 1))
  expect_identical(result$hazard_ratios$mean, NA_real_)
  expect_identical(result$probabilities$p_below, double())
  expect_identical(result$probabilities$label, character())
})

test_that("a refusal is an error with the service's code, message and path", {
  error <- error_of(jm_hazard_ratios(jm_term("m", "u", jm_normal(0, 1), featur = "slope"), by_ten))
  expect_s3_class(error, "jmprior_error_invalid_request")
  expect_identical(error$status, 422L)
  expect_identical(error$errors$path, "terms[0].featur")
  expect_match(conditionMessage(error), error$errors$message, fixed = TRUE)
  expect_match(error$request_id, ".")
  log_link <- jm_term("m", "u", jm_normal(0, 1), transform = "log")
  expect_error(jm_hazard_ratios(log_link, list(from = -1, to = 1)), class = "jmprior_error_outside_domain")
  expect_error(jm_hazard_ratios(glucose, data.frame(by = 1, from = Inf)), "contrasts[0].from", fixed = TRUE)
  expect_error(jm_hazard_ratios(jm_term("m", "u", jm_normal(sd = 1)), by_ten), "needs mean")
})

test_that("advice for R is shown, unless it is about a rounding that this package does not do", {
  error <- error_of(jm_hazard_ratios(jm_term("m", "u", c(mean = 0, sd = 1)), by_ten))
  expect_match(error$errors$r_hint, "list()", fixed = TRUE)
  expect_match(conditionMessage(error), error$errors$r_hint, fixed = TRUE)
  error <- error_of(jm_hazard_ratios(jm_term("m", "u", jm_normal(0, 0)), by_ten))
  expect_match(error$errors$r_hint, "toJSON")
  expect_identical(conditionMessage(error), paste0("terms[0].prior.sd: ", error$errors$message))
})

test_that("findings warn, unless they only inform", {
  expect_warning(result <- jm_hazard_ratios(glucose, list(by = 1000)), class = "jmprior_warning_prior_too_wide")
  expect_output(print(result), "warning (prior_too_wide)", fixed = TRUE)
  expect_silent(result <- jm_hazard_ratios(jm_term("m", "u", jm_student_t(3, 0, 0.02)), by_ten))
  expect_identical(unique(result$findings$severity), "info")
})

test_that("the service takes what plain jsonlite::toJSON() sends", {
  terms <- lapply(value_and_slope(), function(term) c(unclass(term), list(lag = NULL)))
  terms[[1]]$prior <- list(family = "normal", mean = 0, sd = 0.25, upper = Inf)
  terms[[2]]$prior <- list(family = "normal", mean = 0, sd = 0.15)
  json <- jsonlite::toJSON(list(terms = terms, contrasts = `row.names<-`(both, c("a", "b")), joint_prior = NULL))
  for (habit in c('"family":["normal"]', '"lag":{}', '"_row":"a"', '["Inf"]')) expect_match(json, habit, fixed = TRUE)
  answer <- httr2::request(paste0(jm_service()$url, "/v1/hazard-ratios")) |>
    httr2::req_body_raw(charToRaw(json), "application/json") |>
    httr2::req_perform() |>
    httr2::resp_body_json(simplifyVector = TRUE)
  expect_close(interval(answer), c(0.5490127156933123, 1.8214514371259423))
})
