# Cox models of the Mayo Clinic's PBC trial. Each curve is R's own: a row of the fit's design matrix, less the
# reference's, with coef() and vcov().
library(survival)
library(splines)

trial <- transform(pbc[1:312, ], year = time / 365.25, died = status == 2)

mg <- c(bili = "mg/dL")
quietly <- function(call) suppressWarnings(call, classes = "jmprior_warning")

expect_curve <- function(rows, center, se) {
  expected <- exp(c(center - z * se, center, center + z * se))
  actual <- unlist(rows[c("lower", "median", "upper")])
  expect_length(actual, length(expected))
  expect_lt(max(abs(actual / expected - 1)), 1e-9)
}

expect_curve_of <- function(rows, fit, differences) {
  expect_curve(rows, differences %*% coef(fit), sqrt(rowSums((differences %*% vcov(fit)) * differences)))
}

expect_marker_curve <- function(fit, units, reference, at) {
  design <- model.matrix(fit, data = setNames(data.frame(c(reference, at)), names(units)))
  result <- quietly(jm_curves(jm_fitted(fit, units), reference, at))
  expect_curve_of(result$curve, fit, sweep(design[-1, , drop = FALSE], 2, design[1, ]))
}

# Bilirubin runs from 0.3 to 28 mg/dL in the trial, and albumin from 1.96 to 4.64 g/dL.
bilirubin <- c(0.1, 0.3, 0.55, 1, 2, 3.4, 9, 28, 45)

test_that("a fit with ns() is reproduced, also beyond the boundary", {
  fit <- coxph(Surv(year, died) ~ ns(log(bili), df = 4), trial)
  expect_marker_curve(fit, mg, 1, bilirubin)
})

test_that("so is one with no inner knot, with one, and with knots out of order", {
  for (knots in list(numeric(), 2, c(6, 1.5))) {
    fit <- coxph(Surv(year, died) ~ ns(bili, knots = knots), trial)
    expect_marker_curve(fit, mg, 1, bilirubin)
  }
})

test_that("a fit with rcs() is reproduced, also beyond the outer knots", {
  rcs <- rms::rcs
  # On the raw scale these columns are so nearly collinear that R's own variances keep only seven digits.
  columns <- rcs(log(trial$bili), 5)
  knots <- attr(columns, "parms")
  fit <- coxph(Surv(year, died) ~ rcs(log(bili), 5), trial)
  expect_marker_curve(fit, mg, 1, bilirubin)

  expect_identical(jm_restricted_cubic(columns), jm_restricted_cubic(knots))
  expect_error(jm_term("bilirubin", "mg/dL", basis = rms::lsp(trial$bili, 2)), "rms::rcs", class = "jmprior_error")
  rlang::local_options(rcspc = TRUE)
  expect_error(jm_restricted_cubic(rcs(trial$bili, 5)), "principal components", class = "jmprior_error")
})

test_that("a fit with bs() is reproduced up to its boundary, and refused beyond it", {
  for (formula in c(Surv(year, died) ~ bs(albumin, df = 5, degree = 2), Surv(year, died) ~ bs(albumin, df = 5))) {
    fit <- coxph(formula, trial)
    expect_marker_curve(fit, c(albumin = "g/dL"), 3.5, c(1.96, 2.4, 3, 3.5, 3.9, 4.64))
  }
  beyond <- list(from = 3.5, to = 5)
  expect_error(jm_hazard_ratios(jm_fitted(fit), beyond), class = "jmprior_error_outside_domain")
})

test_that("a fit with tt() is reproduced over time, as a curve and as contrasts", {
  spline <- ns(trial$year[trial$died], df = 3)
  times <- c(0.05, 1, 2.5, 6, 11, 14)
  cases <- list(
    list(spline, function(t) unclass(predict(spline, t))),
    list("log", log),
    list("linear", identity),
    list(jm_steps(2.5), function(t) t >= 2.5)
  )
  for (case in cases) {
    of_time <- case[[2]]
    fit <- coxph(Surv(year, died) ~ log(bili) + tt(bili), trial, tt = function(x, t, ...) log(x) * of_time(t))
    terms <- list(
      jm_term("bilirubin", "mg/dL", modeled_as = "log"),
      jm_term("bilirubin", "mg/dL", modeled_as = "log", over_time = case[[1]], time_unit = "year")
    )
    expect_error(jm_fitted(fit, mg), "tt\\(", class = "jmprior_error")
    read <- jm_fitted(fit, terms = terms, columns = names(coef(fit)))
    curve <- quietly(jm_curves(read, contrast = list(ratio = 2), at = times))
    rows <- quietly(jm_hazard_ratios(read, data.frame(ratio = 2, time = times)))
    expect_curve_of(curve$curve, fit, log(2) * cbind(1, of_time(times)))
    expect_curve_of(rows$hazard_ratios, fit, log(2) * cbind(1, of_time(times)))
  }
})

test_that("a fit of competing risks gives each cause its hazard ratio", {
  fit <- coxph(Surv(year, factor(status, 0:2, c("none", "transplant", "death"))) ~ log(bili), trial, id = id)
  rows <- jm_hazard_ratios(jm_fitted(fit, mg), list(ratio = 2))$hazard_ratios
  expect_identical(rows$cause, c("transplant", "death"))
  expect_curve_of(rows, fit, diag(log(2), 2))
})

test_that("causes may share a coefficient, or lack one", {
  trial$event <- factor(trial$status, 0:2, c("none", "transplant", "death"))
  fit <- coxph(list(Surv(year, event) ~ 1, 1:2 + 1:3 ~ log(bili) / common, 1:3 ~ sex), trial, id = id)
  read <- jm_fitted(fit, mg)
  contrast <- data.frame(label = "both", marker = c("bili", "sexf"), ratio = c(2, NA), by = c(NA, 1))
  is_sex <- startsWith(names(coef(fit)), "sex")
  differences <- rbind(log(2) * !is_sex, ifelse(is_sex, 1, log(2)))
  expect_curve_of(jm_hazard_ratios(read, contrast)$hazard_ratios, fit, differences)
})

test_that("among covariates, a contrast moves the one variable that has a unit", {
  fit <- coxph(Surv(year, died) ~ log(bili) * sex + scale(age) + factor(edema) + I(ascites > 0) + strata(trt), trial)
  read <- jm_fitted(fit, mg)
  men <- data.frame(label = "men", marker = c(NA, "sexf"), from = c(1, 0), to = c(2, 0))
  moves <- function(...) t(replace(0 * coef(fit), names(c(...)), c(...)))
  expect_curve_of(jm_hazard_ratios(read, men)$hazard_ratios, fit, moves("log(bili)" = log(2)))
  per_sd <- jm_hazard_ratios(read, list(marker = "age", by = 1, unit = "sd"))
  expect_curve_of(per_sd$hazard_ratios, fit, moves("scale(age)" = 1))
  expect_output(print(per_sd), "confidence intervals.*estimate")
  expect_equal(unlist(read$terms[[1]]$range), c(lower = 0.3, upper = 28))
  expect_error(jm_hazard_ratios(jm_fitted(fit, c(mg, age = "year")), list(ratio = 2)), "Give marker.*bili.*age")
})

test_that("a factor of a product that has no main effect can be held but not moved", {
  fit <- coxph(Surv(year, died) ~ bili + bili:albumin, trial)
  contrast <- data.frame(label = "both", marker = c("bili", "albumin"), from = c(1, 4), to = c(2, 4))
  expect_curve_of(jm_hazard_ratios(jm_fitted(fit), contrast)$hazard_ratios, fit, cbind(1, 4))
  expect_error(jm_hazard_ratios(jm_fitted(fit), transform(contrast, to = c(1, 5))), "no coefficient for albumin")
})

test_that("data that changed after the fit give no SD", {
  fit <- coxph(Surv(year, died) ~ log(bili), trial)
  expect_close(jm_fitted(fit, mg)$terms[[1]]$reference_sd, sd(trial$bili))
  trial$bili <- 17.1 * trial$bili
  expect_null(jm_fitted(fit, mg)$terms[[1]]$reference_sd)
})

test_that("what is uncertain is refused by name", {
  trial$grade <- C(factor(trial$stage), contr.sum)
  trial$twice <- 2 * trial$age
  refused <- function(right, message, ...) {
    fit <- coxph(reformulate(right, quote(Surv(year, died))), trial)
    expect_error(jm_fitted(fit, ...), message, class = "jmprior_error")
  }
  refused("grade", "factor grade")
  refused("ordered(stage)", "factor ordered")
  refused("age + twice", "no estimate of .twice")
  refused("pspline(age)", "coxph.penal")
  refused("age + strata(cut(age, c(0, 50, 100)))", "age. defines strata")
  refused("log(bili):sex + strata(trt, bili > 2)", "bili. defines strata")
  refused("bili + offset(log(bili))", "offset")
  refused("bili", "No term reads .billi", c(billi = "mg/dL"))
  refused("bili", "Name each unit", "mg/dL")
  refused("bili", "se: This is not used", se = 1)
})

test_that("strata are groups, unless they are said to be causes", {
  stacked <- merge(trial[c("year", "status", "bili")], data.frame(CR = gl(2, 1, labels = c("transplant", "death"))))
  fit <- coxph(Surv(year, status == as.integer(CR)) ~ log(bili):strata(CR), stacked)
  rows <- jm_hazard_ratios(jm_fitted(fit, mg, cause_variable = "CR"), list(ratio = 2))$hazard_ratios
  expect_identical(rows$cause, c("transplant", "death"))
  expect_curve_of(rows, fit, diag(log(2), 2))

  fit <- coxph(Surv(year, died) ~ log(bili) * strata(sex), trial)
  women <- data.frame(label = "women", marker = c("bili", "strata(sex)f"), from = 1, to = c(2, 1))
  expect_curve_of(jm_hazard_ratios(jm_fitted(fit, mg), women)$hazard_ratios, fit, matrix(log(2), 1, 2))
})

test_that("causes and periods may be both strata and factors of a product", {
  stacked <- merge(trial[c("year", "status", "bili")], data.frame(CR = gl(2, 1, labels = c("transplant", "death"))))
  fit <- coxph(Surv(year, status == as.integer(CR)) ~ log(bili) * CR + strata(CR), stacked)
  rows <- jm_hazard_ratios(jm_fitted(fit, mg, cause_variable = "CR"), list(ratio = 2))$hazard_ratios
  expect_equal(rows$log_median, log(2) * unname(cumsum(coef(fit)[c(1, 3)])))

  split <- survSplit(Surv(year, died) ~ bili, trial, cut = 3, episode = "period")
  fit <- coxph(Surv(tstart, year, died) ~ log(bili):factor(period) + strata(period), split)
  expect_setequal(stats::na.omit(jm_fitted(fit, mg)$columns), names(coef(fit)))
})

across <- function(marker) data.frame(label = "across", marker = c("bili", marker), from = c(2, 0), to = c(2, 1))

test_that("a coefficient that the fit lacks is sent as null, from estimates and from draws", {
  fit <- coxph(Surv(year, died) ~ log(bili) + log(bili):sex + strata(sex), trial)
  read <- jm_fitted(fit, mg)
  draws <- outer(sin(1:400), coef(fit))
  for (held in list(read, jm_fitted(draws, terms = read), jm_fitted(coef(fit), vcov = vcov(fit), terms = read))) {
    request <- attr(quietly(jm_diagnostics(held)), "request")
    sent <- jsonlite::fromJSON(jmprior:::to_json(request))$fitted
    expect_identical(is.na(sent$columns), unname(is.na(read$columns)))
    expect_length(c(sent$draws, sent$estimate), 2)
    moved <- quietly(jm_rescale(held, rlang::set_names(held$terms[1], held$terms[[1]]$name)))
    for (each in list(held, moved)) {
      expect_error(jm_hazard_ratios(each, across("sexf")), "no coefficient for")
    }
  }
})

test_that("no contrast goes between strata, however the product is written", {
  markers <- c(
    "log(bili):sex + strata(sex)" = "sexf",
    "log(bili) * strata(sex)" = "strata(sex)f",
    "log(bili) + log(bili):ascites + strata(ascites)" = "ascites",
    "log(bili) + log(bili):factor(edema) + strata(edema, trt)" = "factor(edema)1"
  )
  for (right in names(markers)) {
    read <- jm_fitted(coxph(as.formula(paste("Surv(year, died) ~", right)), trial), mg)
    expect_error(jm_hazard_ratios(read, across(markers[[right]])), "no coefficient for")
  }
})

test_that("an estimate's default figure is the forest", {
  read <- jm_fitted(coxph(Surv(year, died) ~ log(bili), trial), mg)
  forest <- jm_figure(read, list(ratio = 2), "forest")
  expect_identical(jm_figure(read, list(ratio = 2)), forest)
  grDevices::pdf(NULL)
  on.exit(grDevices::dev.off())
  expect_identical(plot(jm_hazard_ratios(read, list(ratio = 2))), forest)
})
