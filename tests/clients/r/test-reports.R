marker <- jm_term("bilirubin", "mg/dL")
believed <- jm_term("bilirubin", "mg/dL", jm_normal(0.15, 0.04))
rise <- list(by = 1)
bare <- function(...) jm_report(..., targets = character())$html

test_that("a synthesis is reported from its result, or from its arguments", {
  studies <- data.frame(name = c("North", "South"), estimate = c(0.14, 0.1), se = 0.03)
  pooled <- jm_synthesize(marker, rise, studies, jm_half_normal(0.05), digits = 3)
  html <- bare(pooled, alternatives = list())
  expect_match(html, "from 2 earlier studies", fixed = TRUE)
  expect_identical(
    html, bare(marker, rise, studies = studies, heterogeneity = jm_half_normal(0.05), digits = 3, alternatives = list())
  )
  expect_identical(error_of(jm_report(pooled, robust_weight = 0.2))$errors$path, "robust_weight")
})

test_that("an update is reported at its level, with its tipping point", {
  fitted <- list(estimate = 0.07, se = 0.04)
  updated <- jm_update(believed, rise, levels = 0.9, fitted = fitted, tipping = list(vary = "discount"))
  html <- bare(updated, alternatives = list())
  expect_match(html, "90% credible interval", fixed = TRUE)
  expect_match(html, format(updated$tipping_points$value, digits = 3), fixed = TRUE)
})

test_that("a design and two arms are reported, and a population is read by its names", {
  trial <- jm_trial("year", 2, 3, 4, visits = 0:3)
  population <- list(mean = c(3, 0.8), covariance = diag(c(9, 0.5)), residual_sd = 1.5, time_unit = "year")
  named <- modifyList(population, list(mean = c(year = 0.8, "(Intercept)" = 3)))
  dimnames(named$covariance) <- rep(list(c("(Intercept)", "year")), 2)

  compared <- jm_arms(believed, trial, population, jm_shift(c(0, -0.8)), power = 0.8)
  html <- bare(compared, rise, alternatives = list())
  expect_match(html, paste("needs", format(compared$events_needed, big.mark = ","), "events"), fixed = TRUE)
  arms <- list(trial = trial, populations = named, treatment = jm_shift(c(year = -0.8, intercept = 0)), power = 0.8)
  expect_identical(bare(believed, rise, arms = arms, alternatives = list()), html)

  design <- list(trial = trial, populations = population, schedules = list(sparse = c(0, 1, 3)), events = 50)
  sized <- do.call(jm_design, c(list(believed), design))
  html <- bare(sized, rise, alternatives = list())
  expect_match(html, "sparse", fixed = TRUE)
  expect_identical(bare(believed, rise, design = design, alternatives = list()), html)
  expect_identical(error_of(jm_report(sized, rise, design = design))$errors$path, "design")
})

test_that("an update's thresholds are reported, and of several levels none is chosen unasked", {
  updated <- jm_update(believed, rise, levels = c(0.8, 0.9), thresholds = 1.1, fitted = list(estimate = 0.07, se = 0.04))
  expect_identical(error_of(jm_report(updated))$errors$path, "level")
  above <- pnorm(log(1.1), 0.11, 0.04 / sqrt(2), lower.tail = FALSE)
  expect_match(bare(updated, level = 0.9, alternatives = list()), sprintf(">%.1f%%<", 100 * above), fixed = TRUE)
})

test_that("one report holds the studies and a fit that has covariates", {
  cox <- survival::coxph(survival::Surv(time, status == 2) ~ age + bili, data = survival::pbc)
  fit <- jm_fitted(cox, units = c(bili = "mg/dL"))
  pooled <- jm_synthesize(fit, rise, list(estimate = 0.1, se = 0.02), jm_fixed(0))
  html <- bare(pooled, fitted = fit, alternatives = list())
  precisions <- 1 / c(0.02^2, vcov(cox)[2, 2])
  median <- exp(weighted.mean(c(0.1, coef(cox)[[2]]), precisions))
  expect_match(html, "from one earlier study", fixed = TRUE)
  expect_match(html, sprintf("posterior median of %.2f", median), fixed = TRUE)
  under_another <- jm_fitted(fit, priors = jm_normal(0, 1))
  expect_identical(error_of(jm_report(pooled, fitted = under_another))$errors$path, "fitted")
  expect_identical(error_of(jm_report(believed, rise, fitted = fit))$errors$path, "fitted")
})

test_that("a design's result keeps its effect beside other contrasts, and is refused beside another prior", {
  pilot <- list(se = 0.03, events = 100)
  sized <- jm_design(believed, 60, pilot = pilot, effect_hazard_ratio = 1.5, contrasts = list(by = 4))
  power <- pnorm(log(1.5) / 4 / (0.03 * sqrt(100 / 60)) - qnorm(0.975))
  expect_match(bare(believed, rise, design = sized), sprintf("a power of %.1f%%", 100 * power), fixed = TRUE)
  other <- jm_term("bilirubin", "mg/dL", jm_normal(0, 1))
  expect_identical(error_of(jm_report(other, rise, design = sized))$errors$path, "design")
})

test_that("a report is not saved under the name of another kind of file", {
  expect_identical(error_of(jm_report(believed, rise, file = tempfile(fileext = ".pdf")))$errors$path, "file")
})
