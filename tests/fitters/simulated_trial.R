# A simulated trial of a marker like log bilirubin, with yearly visits, and JMbayes2's fit to it.
library(JMbayes2)

simulate_trial <- function(subjects, value, slope) {
  effects <- function(n) MASS::mvrnorm(n, c(0, 0), matrix(c(0.995, 0.0716, 0.0716, 0.0293), 2))
  # Given the random effects, the hazard is rate * level * exp(growth * t).
  level <- function(b) exp(value * b[, 1] + slope * b[, 2])
  growth <- function(b) value * b[, 2] + 1e-12
  many <- effects(2e5)
  by_median <- level(many) * expm1(9 * growth(many)) / growth(many)
  rate <- exp(uniroot(function(x) mean(exp(-exp(x) * by_median)) - 0.5, c(-12, 3))$root)

  b <- effects(subjects)
  time <- log1p(pmax(-1, rexp(subjects) * growth(b) / (rate * level(b)))) / growth(b)
  end <- runif(subjects, 4, 6)
  events <- data.frame(id = seq_len(subjects), time = pmin(time, end), event = time < end, noise = rnorm(subjects))
  visits <- expand.grid(year = 0:6, id = events$id)
  visits <- visits[visits$year < events$time[visits$id], ]
  visits$y <- 0.5 + b[visits$id, 1] + (0.2 + b[visits$id, 2]) * visits$year + rnorm(nrow(visits), 0, 0.349)
  list(events = events, visits = visits)
}

# The number of events, and each association's posterior mean and SD under a flat prior.
fit_trial <- function(subjects, value, slope, forms, seed) {
  set.seed(seed)
  trial <- simulate_trial(subjects, value, slope)
  mixed <- lme(y ~ year, trial$visits, ~ year | id, control = lmeControl(opt = "optim"))
  # The sampler overstates the spread of the first coefficient that it updates, so that one is of pure noise.
  cox <- coxph(Surv(time, event) ~ noise, trial$events, model = TRUE)
  flat <- lapply(attr(terms(forms), "term.labels"), function(form) matrix(1e-4))
  if (length(flat) > 1) flat <- list(diag(1e-4, length(flat)))
  fit <- jm(cox, mixed, time_var = "year", functional_forms = forms, priors = list(Tau_alphas = flat),
            data_Surv = trial$events, n_chains = 1L, n_iter = 6000L, n_burnin = 1500L, seed = seed)
  draws <- as.matrix(fit$mcmc$alphas)
  list(events = sum(trial$events$event), mean = unname(colMeans(draws)), sd = unname(apply(draws, 2, sd)))
}
