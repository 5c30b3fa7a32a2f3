glucose <- jm_term("glucose", "mg/dL", jm_normal(0.015, 0.005), reference_sd = 12)
open <- jm_term("glucose", "mg/dL")
by_ten <- list(by = 10)

says <- function(result, text, ...) {
  expect_match(rawToChar(jm_figure(result, ..., format = "svg")$bytes), text, fixed = TRUE, useBytes = TRUE)
}
shown <- function(result, ...) {
  pdf(NULL)
  on.exit(dev.off())
  expect_identical(plot(result, ..., dpi = 60)$bytes, jm_figure(result, ..., dpi = 60)$bytes)
}
interval <- function(mean, sd) {
  ratios <- formatC(exp(qnorm(c(0.5, 0.025, 0.975), mean, sd)), digits = 3, format = "fg", flag = "#")
  sprintf("%s (%s to %s)", ratios[1], ratios[2], ratios[3])
}

test_that("a synthesis is its studies' forest, and its prior is still at hand", {
  studies <- data.frame(name = c("A", "B"), estimate = c(0.02, 0.04), se = 0.01)
  pooled <- jm_synthesize(open, by_ten, studies, jm_half_normal(0.1))
  says(pooled, interval(0.4, 0.1))
  says(pooled, "earlier studies give a new one", figure = "density")
  says(pooled, "glucose +20 mg/dL", contrasts = list(by = 20))
  shown(pooled)
  shown(pooled, figure = "curve", curve = list(reference = 100, range = c(70, 180)))
})

test_that("experts are drawn beside their pool", {
  beliefs <- data.frame(expert = c("Ann", "Bo"), lower = c(1, 1.2), upper = c(2, 3), level = 0.95)
  pooled <- jm_elicit(open, by_ten, beliefs)
  says(pooled, "Ann (50%): 1.41 (1.00 to 2.00)")
  shown(pooled, figure = "forest")
})

test_that("an update shows its posteriors, or the tipping point that it was asked for", {
  fitted <- list(estimate = 0.03, se = 0.02)
  wide <- jm_term("glucose", "mg/dL", jm_normal(0.05, 0.02))
  updated <- jm_update(wide, by_ten, jm_alternative("skeptical", jm_normal(0, 0.02)), fitted = fitted)
  says(updated, interval(0.4, sqrt(0.02)))
  says(updated, "Posterior (skeptical)", figure = "density")
  shown(updated, figure = "forest")
  says(jm_update(wide, by_ten, fitted = fitted, tipping = list(vary = "discount")), "be weakened")
  for (tipping in list(list(), list(vary = NULL))) {
    empty <- jm_update(wide, by_ten, fitted = fitted, tipping = tipping)
    expect_true("empty_settings" %in% empty$findings$code)
    says(empty, "owe to the prior")
  }
})

test_that("a design and two arms are drawn from their own requests", {
  sizes <- jm_design(glucose, 100, term = "glucose", marker_known_exactly = TRUE, effect_coefficient = 0.02, power = 0.8)
  says(sizes, sprintf("the test: %d.", ceiling((qnorm(0.975) + qnorm(0.8))^2 / (0.02 * 12)^2)))
  shown(sizes, figure = "success")
  population <- jm_population(c(100, 1), diag(c(144, 4)), time_unit = "year")
  arms <- jm_arms(glucose, jm_trial("year", 2, 4, 9), population, jm_shift(c(0, -5)), events = 300)
  says(arms, "Marginal ratio")
  says(arms, "log-rank test", figure = "power")
  shown(arms)
})
