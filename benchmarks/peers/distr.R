# Two Student t terms by R's distr, in process. Reads a request on standard input; prints seconds and upper quantiles.
suppressMessages(library(distr))
request <- jsonlite::fromJSON(file("stdin"))
prior <- request$terms$prior
weights <- matrix(request$contrasts$by, ncol = 2, byrow = TRUE)

summarize <- function(by) {
  total <- by[1] * (prior$location[1] + prior$scale[1] * Td(prior$df[1])) +
    by[2] * (prior$location[2] + prior$scale[2] * Td(prior$df[2]))
  c(q.l(total)(c(0.025, 0.5, 0.975)), 1 - p(total)(0))
}
invisible(summarize(weights[1, ]))
seconds <- system.time(results <- apply(weights, 1, summarize))[["elapsed"]]
cat(jsonlite::toJSON(list(seconds = seconds, log_upper = results[3, ]), auto_unbox = TRUE, digits = NA))
