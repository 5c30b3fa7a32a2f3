# The end of a cover's code, run on a stand-in for JMbayes2's fit whose draws are the cover's own quantiles.

reweighted_by <- function(exported, draws) {
  chains <- lapply(split(seq_len(nrow(draws)), rep(1:2, each = nrow(draws) / 2)), function(rows) {
    draws[rows, , drop = FALSE]
  })
  fit <- list(mcmc = list(alphas = coda::as.mcmc.list(lapply(chains, coda::mcmc))))
  ending <- sub("(?s).*\n(chain <- )", "\\1", exported$code, perl = TRUE)
  utils::capture.output(suppressWarnings(eval(parse(text = ending))))
  subset(reweighted$hazard_ratios, specification == "stated")
}

test_that("a cover's code reweights the package's draws to the stated prior", {
  skip_if_not_installed("coda")
  stated <- jm_term("m", "mg/dL", jm_half_normal(1), transform = jm_standardize(5, 4))
  expect_warning(
    exported <- suppressWarnings(
      jm_export(stated, "jmbayes2", cover = TRUE, contrasts = list(by = 4)), "jmprior_warning_sign_restricted"
    ),
    class = "jmprior_warning_prior_covered"
  )
  expect_true(exported$covers$bounded)
  expect_output(print(exported), "largest_ratio")
  cover <- exported$terms[[1]]$prior
  set.seed(1)
  draws <- cbind(`value(m)` = sample(qnorm(ppoints(4000), cover$mean, cover$sd)) / 4)
  expect_equal(reweighted_by(exported, draws)$log_median, qnorm(0.75), tolerance = 0.005)

  request <- exported$update
  request$fitted$draws <- as.data.frame(draws)
  rows <- suppressWarnings(do.call(jm_update, request))$hazard_ratios
  expect_equal(rows$log_median[rows$specification == "stated"], qnorm(0.75), tolerance = 0.005)
})

test_that("a cover of a joint prior is reweighted too", {
  skip_if_not_installed("coda")
  terms <- list(jm_term("m", "mg/dL"), jm_term("m", "mg/dL", feature = "slope", time_unit = "year"))
  joint <- jm_multivariate_student_t(df = 8, location = c(1, 0), scale_matrix = rbind(c(1, 0.5), c(0.5, 1)))
  exported <- suppressWarnings(jm_export(terms, "jmbayes2", cover = TRUE, joint_prior = joint))
  set.seed(1)
  draws <- t(exported$joint_prior$mean + t(matrix(rnorm(16000), ncol = 2) %*% chol(exported$joint_prior$covariance)))
  colnames(draws) <- exported$exported$parameter
  expect_equal(reweighted_by(exported, draws)$log_upper, c(1, 0) + qt(0.975, 8), tolerance = 0.05)
})
