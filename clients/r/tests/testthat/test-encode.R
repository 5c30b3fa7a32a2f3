sent <- function(...) jsonlite::parse_json(to_json(list(...)))

test_that("doubles arrive unchanged, in vectors, matrices and tables", {
  set.seed(1)
  x <- c(0.00004, 0.1 + 0.2, 1 / 3, 5e-324, .Machine$double.xmax, rnorm(995) * 10^runif(995, -300, 300))
  expect_identical(unlist(sent(at = x)$at), x)
  expect_identical(unname(unlist(sent(contrasts = data.frame(by = x))$contrasts)), x)
  expect_identical(do.call(rbind, lapply(sent(m = matrix(x, 10))$m, unlist)), matrix(x, 10))
})

test_that("numbers ignore the session's printing options", {
  old <- options(OutDec = ",", digits = 3, scipen = -5)
  on.exit(options(old))
  expect_identical(to_json(list(by = 1234.5, n = 100000L, df = Inf)), '{"by":1234.5,"n":100000,"df":"Inf"}')
})

test_that("text stays text", {
  text <- c('say "no"', "back\\slash", "two\nlines\t\001", "\u00b5mol/L", "NA", "a,b", "</p>")
  expect_identical(unlist(sent(x = text)$x), text)
  expect_identical(unname(unlist(sent(x = data.frame(label = text))$x)), text)
  expect_identical(sent(unit = iconv("\u00b5mol/L", "UTF-8", "latin1"))$unit, "\u00b5mol/L")
})

test_that("a table sends factors' labels, and neither NA cells nor row names", {
  table <- data.frame(label = factor(c("b", NA)), by = c(NA, 2), to = NA, row.names = c("x", "y"))
  expect_identical(to_json(table), '[{"label":"b"},{"by":2}]')
  expect_identical(to_json(table[0, ]), "[]")
  expect_identical(to_json(data.frame(x = I(list(1:2, NA, NULL)), y = 1)), '[{"x":[1,2],"y":1},{"y":1},{"y":1}]')
  expect_identical(to_json(data.frame(by = scale(c(1, 3), scale = FALSE))), '[{"by":-1},{"by":1}]')
})

test_that("nothing missing in a term or a prior becomes a default", {
  place <- function(...) tryCatch(sent(...), jmprior_error = function(error) error$errors$path)
  expect_identical(place(terms = list(jm_term("a", "u", jm_normal(0, 1, lower = NA)))), "terms[0].prior.lower")
  expect_identical(place(terms = list(jm_term("a", "u", modeled_as = NA_character_))), "terms[0].modeled_as")
  expect_identical(place(terms = list(jm_term("a", "u", modeled_as = ""))), "terms[0].modeled_as")
  expect_identical(place(terms = list(jm_term("a", "u", lag = numeric()))), "terms[0].lag")
  expect_identical(place(terms = list(jm_term("a", "u", transform = NA_character_))), "terms[0].transform[0].kind")
  expect_identical(place(to = list(jm_term("a", "u", range = c(0, NA)))), "to[0].range.upper")
  expect_identical(place(terms = data.frame(marker = "a", feature = NA)), "terms")
  expect_identical(place(terms = list(jm_term("a"), NULL)), "terms[1]")
  expect_identical(place(joint_prior = jm_multivariate_normal(c(0, NaN))), "joint_prior.mean")
})

test_that("what JSON would change is refused", {
  expect_error(sent(contrasts = data.frame(by = 1, from = c(1, NaN))), "Row 2 is NaN")
  expect_error(sent(values = data.frame(time = as.difftime(1, units = "weeks"))), "difftime")
  expect_error(sent(follow_up = Sys.Date()), "Date")
  expect_error(sent(terms = c(jm_term("a"), jm_term("b"))), "not c()", fixed = TRUE)
  expect_error(sent(terms = jm_term("a", "u", jm_normal(0, 1, 2))), "no name")
})

test_that("a long vector keeps its order and every digit", {
  for (count in c(1024, 1025, 1087)) {
    values <- sin(seq_len(count)) / 3
    expect_identical(jsonlite::fromJSON(to_json(values)), values)
  }
})
