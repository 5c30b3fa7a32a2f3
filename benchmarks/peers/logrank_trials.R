# The power of a two-arm trial by simulation, as a careful R user would find it. A hazard that reads a straight line's
# value is Gompertz, so event times come from a closed form, for all trials at once. survdiff analyzes each trial.
# Reads an arms request with its number of subjects on standard input. Only the computation is timed. It gives neither
# assurance nor the curves, which jmprior's time includes.
given <- jsonlite::fromJSON(file("stdin"), simplifyDataFrame = FALSE)
invisible(loadNamespace("survival"))
trial <- given$trial
root <- chol(given$populations[[1]]$covariance)
alpha <- given$terms[[1]]$prior$mean
direct <- given$terms[[2]]$prior$value
shift <- given$treatment[[1]]$coefficients
trials <- 1000

# Each subject's log hazard, less the baseline's, is level + growth * t.
lines <- function(arm) {
  effects <- matrix(rnorm(2 * length(arm)), ncol = 2) %*% root
  list(level = alpha * (effects[, 1] + arm * shift[1]) + arm * direct, growth = alpha * (effects[, 2] + arm * shift[2]))
}

power <- function() {
  totals <- with(lines(numeric(1e5)), exp(level) * expm1(growth * trial$median_time) / growth)
  baseline <- exp(uniroot(function(x) mean(exp(-exp(x) * totals)) - 0.5, c(-20, 20))$root)
  arm <- rep(0:1, each = given$subjects / 2)
  count <- trials * length(arm)
  event <- with(lines(rep(arm, trials)), log1p(pmax(rexp(count) * growth / (baseline * exp(level)), -1)) / growth)
  censored <- trial$follow_up + trial$accrual * runif(count)
  time <- matrix(pmin(event, censored), ncol = trials)
  status <- matrix(event < censored, ncol = trials)
  mean(vapply(seq_len(trials), function(i) {
    test <- survival::survdiff(survival::Surv(time[, i], status[, i]) ~ arm)
    (test$obs[2] - test$exp[2]) / sqrt(test$var[2, 2]) < qnorm(0.025)
  }, NA))
}

set.seed(1)
seconds <- system.time(found <- power())[["elapsed"]]
cat(jsonlite::toJSON(list(seconds = seconds, power = found), auto_unbox = TRUE, digits = NA))
