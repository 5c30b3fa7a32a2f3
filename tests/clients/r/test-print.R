printed <- function(...) capture_output_lines(print(...), width = 80)

test_that("a comparison of 12 rows is printed whole, a line to a row", {
  others <- lapply(1:3, function(i) jm_alternative(paste("heavier tails", i), jm_student_t(i + 2, 0, 0.02)))
  lines <- printed(jm_compare(glucose, data.frame(by = c(5, 10, 20)), others))
  expect_identical(lines[1], "$hazard_ratios (95% prior intervals)")
  expect_match(lines[2], "specification +label +lower +median +upper +p_above_one")
  expect_match(lines[3:14], "glucose [+](5|10|20) mg/dL .* 0[.]5")
  expect_identical(lines[15], "")
})

test_that("a long table gives its first rows, or as many as are asked for", {
  result <- jm_hazard_ratios(glucose, data.frame(by = 10:69))
  expect_close(result$hazard_ratios$upper, exp(z * 0.02 * 10:69))
  expect_match(printed(result), "and 50 more rows", all = FALSE)
  expect_length(grep("glucose [+]", printed(result, rows = Inf)), 60)
  expect_length(grep("glucose [+]", printed(result, rows = 3)), 3)
  expect_match(printed(jm_hazard_ratios(glucose, by_ten, c(0.5, 0.9)))[2], "level")
})

test_that("columns that were not asked for are left out, and a long prior is rounded and wrapped", {
  expect_false(any(grepl("bayes_power", printed(jm_design(glucose, 100, marker_known_exactly = TRUE)))))
  mixture <- jm_mixture(lapply(1:4, function(i) jm_normal(0, i / 70)), rep(0.25, 4))
  lines <- printed(jm_hazard_ratios(jm_term("glucose", "mg/dL", mixture), by_ten))
  expect_lte(max(nchar(lines)), 80)
  expect_match(lines, "sd = 0.01429)", fixed = TRUE, all = FALSE)
})
