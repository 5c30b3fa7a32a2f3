# A real stan_jm() fit, far too short to mix. Expected values are R's own quantiles of its draws.
suppressMessages(library(rstanarm))
long <- transform(pbcLong, bili = exp(logBili))
capture.output(fit <- suppressWarnings(suppressMessages(stan_jm(
  log(bili) ~ year + (year | id), long, survival::Surv(futimeYears, death) ~ sex + age, pbcSurv,
  time_var = "year", assoc = c("etavalue", "etaslope"), lag_assoc = 0.5, qnodes = 7, max_treedepth = 5,
  chains = 2, iter = 120, seed = 1, refresh = 0
))))
draws <- as.matrix(fit)
read <- jm_fitted(fit, c(bili = "mg/dL"), "year")

test_that("hazard ratios are those of the fit's own draws", {
  contrast <- data.frame(
    label = "three", marker = c(NA, NA, "age"), feature = c("value", "slope", NA),
    ratio = c(2, 1.1, NA), by = c(NA, NA, 5)
  )
  sums <- draws[, c("Assoc|Long1|etavalue", "Assoc|Long1|etaslope", "Event|age")] %*% c(log(2), log(1.1), 5)
  result <- suppressWarnings(jm_hazard_ratios(read, contrast), classes = "jmprior_warning")
  expect_close(interval(result), unname(exp(quantile(sums, c(0.025, 0.975)))))
  expect_output(print(read), "120 draws in 2 chains.*poor_mixing")
})

test_that("the terms have the fit's lag, and the spread of its trajectories", {
  value <- read$terms[[match("Assoc|Long1|etavalue", read$columns)]]
  slope <- read$terms[[match("Assoc|Long1|etaslope", read$columns)]]
  lines <- coef(fit)$Long1$id[as.character(fit$survmod$cids), ]
  values <- lines[["(Intercept)"]] + lines$year * pmax(fit$survmod$cpts - 0.5, 0)
  expect_identical(value$lag, 0.5)
  expect_close(c(value$reference_sd, slope$reference_sd), c(sd(values), sd(lines$year)), 1e-6)
  expect_close(unname(unlist(value$range)), exp(range(values)), 1e-6)
})

test_that("a response that was computed beforehand is what the caller says", {
  fit$formula$Long1[[2]] <- quote(logBili)
  expect_error(jm_fitted(fit, c(bili = "mg/dL"), "year"), "unit of logBili", class = "jmprior_error")
  expect_identical(jm_fitted(fit, c(bili = "mg/dL"), "year", stands_for = c(logBili = "log(bili)"))$terms, read$terms)
})
