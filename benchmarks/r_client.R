# Median milliseconds per call of the installed R package, from data frame to data frame.
# Usage: Rscript benchmarks/r_client.R URL
library(jmprior)

url <- commandArgs(trailingOnly = TRUE)
if (length(url) != 1) stop("Give the service's URL as the only argument.")
service <- jm_service(url)
glucose <- jm_term("glucose", "mg/dL", jm_normal(0, 0.02))

median_ms <- function(rows, calls) {
  contrasts <- data.frame(by = seq(1, 50, length.out = rows))
  timed <- function() {
    start <- Sys.time()
    result <- jm_hazard_ratios(glucose, contrasts, service = service)
    elapsed <- difftime(Sys.time(), start, units = "secs")
    stopifnot(nrow(result$hazard_ratios) == rows)
    1000 * as.numeric(elapsed)
  }
  timed() # The first call loads code on both sides.
  median(replicate(calls, timed()))
}

cat(sprintf('{"one_contrast_ms": %.2f, "ten_thousand_contrasts_ms": %.1f}\n', median_ms(1, 200), median_ms(10000, 15)))
