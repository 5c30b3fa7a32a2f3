# What an R user would write by hand for one normal term: vectorized, with the same columns as jmprior's answer.
# Usage: Rscript plumber.R PORT
library(plumber)

hazard_ratios <- function(req) {
  term <- req$body$terms
  by <- req$body$contrasts$by
  level <- 0.95
  mean <- by * term$prior$mean
  sd <- abs(by) * term$prior$sd
  reach <- qnorm((1 + level) / 2) * sd
  table <- data.frame(
    label = sprintf("%s %+.10g %s", term$marker, by, term$unit), cause = NA, source = "prior", level = level,
    lower = exp(mean - reach), median = exp(mean), upper = exp(mean + reach), mean = exp(mean + sd^2 / 2),
    p_above_one = pnorm(mean / sd), log_lower = mean - reach, log_median = mean, log_upper = mean + reach,
    log_mean = mean, log_sd = sd, method = "closed_form", error_estimate = 0
  )
  list(hazard_ratios = if (identical(req$argsQuery$tables, "columns")) as.list(table) else table)
}

pr() |>
  pr_post("/v1/hazard-ratios", hazard_ratios, serializer = serializer_json(digits = NA, na = "null")) |>
  pr_get("/healthz", function() "ok") |>
  pr_run(host = "127.0.0.1", port = as.integer(commandArgs(TRUE)[1]), docs = FALSE, quiet = TRUE)
