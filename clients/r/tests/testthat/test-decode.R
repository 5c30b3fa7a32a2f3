test_that("columns keep their types when null, empty or spelled like a number", {
  columns <- c("label", "mean", "n_values")
  empty <- data.frame(label = character(), mean = double(), n_values = integer())
  expect_identical(as_table(list(), columns), empty)
  sent <- jsonlite::parse_json('{"n_values":[null,2],"label":["NA","1"],"mean":[null,null]}')
  expect_identical(as_table(sent, columns), data.frame(label = c("NA", "1"), mean = NA_real_, n_values = c(NA, 2L)))
})

test_that("a column that a newer service adds is kept", {
  sent <- jsonlite::parse_json('{"at":[1.5],"note":["a"]}')
  expect_identical(as_table(sent, "at"), data.frame(at = 1.5, note = "a"))
})

test_that("packed columns are read", {
  # The doubles 1, NaN and -2, with the least significant byte first.
  bytes <- as.raw(c(rep(0, 6), 0xf0, 0x3f, rep(0, 6), 0xf8, 0x7f, rep(0, 7), 0xc0))
  sent <- list(
    mean = list(float64 = jsonlite::base64_enc(bytes)),
    label = list(`repeat` = "a", times = 3),
    cause = list(`repeat` = NULL, times = 3)
  )
  table <- as_table(sent, character())
  expect_identical(table, data.frame(mean = c(1, NA, -2), label = "a", cause = NA_character_))
  expect_false(is.nan(table$mean[2]))
  expect_identical(as_table(list(mean = list(float64 = "")), "mean"), data.frame(mean = double()))
})

test_that("a table by rows, from an older service, is never read as an empty one", {
  expect_error(as_table(list(list(at = 1.5)), "at"), "version", class = "jmprior_error_unexpected_answer")
})

test_that("a term comes back as it was built", {
  prior <- jm_mixture(list(jm_student_t(Inf, 0.1, 0.2), jm_normal(0.5, 1.5, lower = -Inf)), c(0.25, 0.75))
  term <- jm_term("a", "u", prior, transform = list(jm_standardize(0.5, 1.5), "square"), range = c(0.5, Inf))
  expect_identical(as_term(jsonlite::parse_json(to_json(term))), term)
  joint <- jm_multivariate_normal(c(0.5, 1.5), matrix(c(1.5, 0.1, 0.2, 2.5), 2))
  expect_identical(as_prior(jsonlite::parse_json(to_json(joint))), joint)
})
