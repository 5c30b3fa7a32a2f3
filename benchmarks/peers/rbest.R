# RBesT's oc1S under a mixture of normals, in process. Reads a design request on standard input, and prints the seconds
# and the chance of success for each number of events and true effect.
suppressMessages(library(RBesT))
request <- jsonlite::fromJSON(file("stdin"))
parts <- request$terms$prior$components[[1]]
sigma <- 1 / request$terms$reference_sd
prior <- do.call(mixnorm, c(Map(c, parts$weight, parts$mean, parts$sd), sigma = sigma))
rule <- decision1S(request$success_probability, 0, lower.tail = FALSE)

chances <- function() {
  c(sapply(request$events, function(events) oc1S(prior, events, rule, sigma = sigma)(request$true_coefficients)))
}
success <- chances()
seconds <- median(replicate(5, system.time(chances())[["elapsed"]]))
cat(jsonlite::toJSON(list(seconds = seconds, success = success), auto_unbox = TRUE, digits = NA))
