test_that("a figure is saved in the format of its name", {
  file <- tempfile(fileext = ".SVG")
  jm_figure(glucose, by_ten, title = "A title of ours", file = file)
  expect_match(paste(readLines(file, warn = FALSE), collapse = ""), "<svg.*A title of ours")
  file <- tempfile(fileext = ".png")
  jm_figure(glucose, by_ten, width = 6, height = 4, dpi = 100, file = file)
  expect_identical(dim(png::readPNG(file))[1:2], c(400L, 600L))
  expect_error(jm_figure(glucose, by_ten, file = tempfile(fileext = ".pdf")), "format", class = "jmprior_error")
})

test_that("plot() shows the service's figure for each kind of result", {
  pdf(NULL)
  on.exit(dev.off())
  shows <- function(result, ...) expect_identical(plot(result, dpi = 72)$bytes, jm_figure(..., dpi = 72)$bytes)
  two <- data.frame(by = c(10, 20))
  heavy <- jm_alternative("t", jm_student_t(3, 0, 0.02))
  subjects <- list(jm_subject("A", 100), jm_subject("B", c(100, 4)))
  elicited <- jm_elicit(jm_term("glucose", "mg/dL"), by_ten, list(lower = 0.8, upper = 2, level = 0.9))

  shows(jm_hazard_ratios(glucose, by_ten, 0.8), glucose, by_ten, level = 0.8)
  shows(jm_hazard_ratios(glucose, two), glucose, two, "forest")
  shows(jm_rescale(glucose, jm_term("glucose", "mmol/L"), by_ten), glucose, by_ten)
  shows(elicited, elicited$terms, by_ten)
  shows(jm_compare(glucose, by_ten, heavy), glucose, by_ten, "forest", alternatives = heavy)
  shows(
    jm_curves(glucose, 100, range = c(70, 180)),
    glucose, figure = "curve", curve = list(reference = 100, range = c(70, 180))
  )
  shows(
    jm_trajectories(glucose, subjects, "year", follow_up = 5),
    glucose, figure = "trajectory", trajectory = list(trajectories = subjects, time_unit = "year", follow_up = 5)
  )
  expect_error(plot(jm_export(glucose, "stan")), "no contrasts")
})

test_that("plot() puts the figure's own pixels on the device", {
  figure <- jm_figure(glucose, by_ten, width = 6, height = 4, dpi = 100)
  png(file <- tempfile(), 600, 400)
  plot(figure)
  dev.off()
  expect_gt(cor(c(png::readPNG(file)[, , 1]), c(png::readPNG(figure$bytes)[, , 1])), 0.99)
})

test_that("the report holds the interval and the rationale", {
  file <- tempfile(fileext = ".html")
  report <- jm_report(glucose, by_ten, rationale = "Within 5 \u00b5mol/L", targets = "jags", file = file)
  expect_identical(readBin(file, "raw", file.size(file)), charToRaw(report$html))
  for (text in c("Within 5 \u00b5mol/L", sprintf("%.2f", exp(0.2 * z)), "dnorm")) {
    expect_match(report$html, text, fixed = TRUE)
  }
})

test_that("the report takes statements, or the result of eliciting them, and carries their findings", {
  unknown <- jm_term("glucose", "mg/dL")
  # No normal prior has these three quantiles.
  beliefs <- data.frame(hazard_ratio = c(1.1, 1.2, 3), p_below = c(0.025, 0.5, 0.975))
  elicited <- suppressWarnings(jm_elicit(unknown, by_ten, beliefs))
  html <- jm_report(elicited, targets = character())$html
  expect_identical(html, jm_report(unknown, by_ten, beliefs = beliefs, targets = character())$html)
  warning <- elicited$findings$message[elicited$findings$severity == "warning"][1]
  expect_match(html, substr(warning, 1, 30), fixed = TRUE)
  expect_false(grepl("gave no warning", html))
})

test_that("the report of an elicited prior takes nothing that would change the prior", {
  elicited <- jm_elicit(jm_term("glucose", "mg/dL"), by_ten, list(lower = 0.8, upper = 2, level = 0.9))
  expect_identical(error_of(jm_report(elicited, list(by = 20)))$errors$path, "contrasts")
  expect_identical(error_of(jm_report(elicited, studies = list(estimate = 0, se = 1)))$errors$path, "studies")
  expect_identical(error_of(jm_report(jm_hazard_ratios(glucose, by_ten)))$errors$path, "terms")
})

test_that("a report is saved as Word by its name", {
  file <- tempfile(fileext = ".DOCX")
  report <- jm_report(glucose, by_ten, alternatives = list(), targets = character(), file = file)
  expect_identical(readBin(file, "raw", file.size(file)), report$bytes)
  expect_true("word/document.xml" %in% unzip(file, list = TRUE)$Name)
  expect_output(print(report), "Word")
  expect_identical(error_of(jm_report(glucose, by_ten, file = file, format = "html"))$errors$path, "file")
})
