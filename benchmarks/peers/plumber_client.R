# 10,000 contrasts from a data frame to a data frame: by hand against the plumber peer, and with jmprior's package.
# Prints median seconds: by hand in rows, by hand in columns, and the package's.
# Usage: Rscript plumber_client.R PLUMBER_URL JMPRIOR_URL
library(jmprior)

urls <- commandArgs(trailingOnly = TRUE)
set.seed(1)
contrasts <- data.frame(by = round(runif(10000, -50, 50), 4))

by_hand <- function(query = "") {
  term <- list(marker = "glucose", unit = "mg/dL", prior = list(family = "normal", mean = 0.004, sd = 0.02))
  answer <- httr2::request(paste0(urls[1], "/v1/hazard-ratios", query)) |>
    httr2::req_body_json(list(terms = list(term), contrasts = contrasts), digits = NA) |>
    httr2::req_perform() |>
    httr2::resp_body_json(simplifyVector = TRUE)
  as.data.frame(answer$hazard_ratios)
}

with_package <- function() {
  term <- jm_term("glucose", "mg/dL", jm_normal(0.004, 0.02))
  # The smallest contrasts draw a finding.
  suppressWarnings(jm_hazard_ratios(term, contrasts, service = jm_service(urls[2])))$hazard_ratios
}

calls <- list(by_hand, function() by_hand("?tables=columns"), with_package)
for (call in calls) stopifnot(all.equal(call()[-2], with_package()[-2]))
# They take turns, so that a slow spell of the machine falls on all.
seconds <- replicate(11, vapply(calls, function(call) system.time(call())[["elapsed"]], 0))
cat(jsonlite::toJSON(apply(seconds, 1, median)))
