# Reads a synthesize request on standard input; prints bayesmeta's seconds, in process, and its predictive quantiles.
suppressMessages(library(bayesmeta))
request <- jsonlite::fromJSON(file("stdin"))
scale <- request$heterogeneity$prior$scale

pooled <- function() {
  fit <- bayesmeta(request$studies$estimate, request$studies$se, interval.type = "central",
                   tau.prior = function(tau) dhalfnormal(tau, scale = scale))
  fit$summary[c("95% lower", "median", "95% upper"), "theta"]
}
quantiles <- pooled()
seconds <- median(replicate(3, system.time(pooled())[["elapsed"]]))
cat(jsonlite::toJSON(list(seconds = seconds, new_study = unname(quantiles)), auto_unbox = TRUE, digits = NA))
