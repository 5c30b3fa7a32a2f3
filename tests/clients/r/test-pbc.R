# The Mayo Clinic's primary biliary cirrhosis trial, as the survival package ships it.
pbc <- transform(survival::pbcseq, year = day / 365.25)
fit <- nlme::lme(bili ~ year, random = ~ year | id, data = pbc, control = nlme::lmeControl(opt = "optim"))
values <- data.frame(subject = pbc$id, time = pbc$year, value = fitted(fit))
per_mg_dl <- 1e4 / 584.67

test_that("a log link fails for raw bilirubin, although every measurement is positive", {
  expect_gt(min(pbc$bili), 0)
  term <- jm_term("bilirubin", "mg/dL", jm_normal(1, 0.5), transform = "log")
  population <- jm_population(nlme::fixef(fit), nlme::getVarCov(fit), 10, "year")
  warned <- character()
  result <- withCallingHandlers(
    jm_diagnostics(term, list(ratio = 2), values, population),
    jmprior_warning = function(warning) {
      warned <<- c(warned, warning$code)
      invokeRestart("muffleWarning")
    }
  )
  expect_true("outside_domain" %in% warned)

  outside <- values[values$value <= 0, ]
  expect_gt(nrow(outside), 0)
  expect_identical(result$domain$n_values, nrow(pbc))
  expect_identical(result$domain$n_outside, nrow(outside))
  expect_identical(result$domain$n_subjects_outside, length(unique(outside$subject)))
  expect_identical(result$domain$first_time, min(outside$time))
  expect_setequal(result$subjects_outside$subject, as.character(outside$subject))

  # A line stays positive if it is positive at both ends. Integrate the end's chance over the start.
  ends <- rbind(c(1, 0), c(1, 10))
  mean <- drop(ends %*% nlme::fixef(fit))
  v <- ends %*% nlme::getVarCov(fit) %*% t(ends)
  stays <- integrate(function(start) {
    end <- mean[2] + v[1, 2] / v[1, 1] * (start - mean[1])
    dnorm(start, mean[1], sqrt(v[1, 1])) * pnorm(end / sqrt(v[2, 2] - v[1, 2]^2 / v[1, 1]))
  }, 0, Inf, rel.tol = 1e-11)$value
  expect_close(result$domain$p_outside, 1 - stays, 1e-8)
  expect_identical(round(1 - stays, 1), 0.3)
  expect_close(interval(result), 2^qnorm(c(0.025, 0.975), 1, 0.5))
})

test_that("a prior keeps its hazard ratios from mg/dL to \u00b5mol/L", {
  terms <- value_and_slope(jm_normal(0.1, 0.05), jm_normal(0.2, 0.15))
  moves <- transform(both, by = sqrt(diag(nlme::getVarCov(fit))))
  mean <- sum(moves$by * c(0.1, 0.2))
  sd <- sqrt(sum((moves$by * c(0.05, 0.15))^2))
  expected <- qlnorm(c(0.025, 0.975), mean, sd)
  expect_close(interval(jm_hazard_ratios(terms, moves)), expected)

  si <- suppressWarnings(jm_rescale(terms, value_and_slope(unit = "\u00b5mol/L"), moves))
  expect_close(si$changes$factor, rep(1 / per_mg_dl, 2))
  expect_close(vapply(si$terms, function(term) term$prior$sd, 0), c(0.05, 0.15) / per_mg_dl)
  expect_close(si$if_unchanged$log_upper, qnorm(0.975, mean, sd) * per_mg_dl)
  expect_close(interval(jm_hazard_ratios(si$terms, transform(moves, by = by * per_mg_dl))), expected)
  expect_close(interval(jm_hazard_ratios(si$terms, cbind(moves, unit = "mg/dL"))), expected)
})
