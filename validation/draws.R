# Reads sets of draws as JSON, and writes what R and its package posterior say of each.

figures <- function(case) {
  draws <- sapply(case$chains, unlist)
  if (!is.null(case$point)) {
    return(c(density_log_hazard_ratio = mean(dnorm(case$point, draws, density(draws)$bw))))
  }
  if (!is.null(case$probabilities)) {
    p <- unlist(case$probabilities)
    quantiles <- setNames(quantile(draws, p, type = 7), names(p))
    return(c(quantiles, error_estimate = max(posterior::mcse_quantile(draws, p))))
  }
  c(
    r_hat = if (ncol(draws) > 1) posterior::rhat(draws),
    ess_bulk = posterior::ess_bulk(draws),
    ess_tail = posterior::ess_tail(draws)
  )
}

# As text, since jsonlite writes at most 15 digits.
written <- function(numbers) lapply(numbers, sprintf, fmt = "%.17g")

cases <- jsonlite::parse_json(file("stdin"))
reply <- list(
  version = paste("posterior", packageVersion("posterior")),
  figures = lapply(cases, function(case) written(suppressWarnings(figures(case))))
)
cat(jsonlite::toJSON(reply, auto_unbox = TRUE))
