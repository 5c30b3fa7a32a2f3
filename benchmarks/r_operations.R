# Median seconds per call of the installed R package, for each request in a file, as a JSON array.
# Usage: Rscript benchmarks/r_operations.R URL FILE
library(jmprior)

arguments <- commandArgs(trailingOnly = TRUE)
if (length(arguments) != 2) stop("Give the service's URL, and a JSON file with rows of operation and body.")
service <- jm_service(arguments[1])

# Users hold these as data frames.
as_arguments <- function(body) {
  for (field in intersect(names(body), c("contrasts", "studies", "beliefs", "units"))) {
    body[[field]] <- do.call(rbind, lapply(body[[field]], list2DF))
  }
  body
}

median_seconds <- function(case) {
  fields <- as_arguments(case$body)
  if (case$operation == "batch") {
    fields$requests <- lapply(fields$requests, function(row) replace(row, "body", list(as_arguments(row$body))))
  }
  # The other columns of the table time the service's default, where R's is PNG.
  if (case$operation == "figures") fields$format <- "svg"
  call <- match.fun(paste0("jm_", sub("figures", "figure", case$operation)))
  timed <- function() {
    start <- Sys.time()
    suppressWarnings(do.call(call, c(fields, list(service = service))))
    as.numeric(difftime(Sys.time(), start, units = "secs"))
  }
  timed() # The first call loads code on both sides.
  median(replicate(3, timed()))
}

cases <- jsonlite::read_json(arguments[2], simplifyVector = TRUE, simplifyDataFrame = FALSE)
cat(jsonlite::toJSON(vapply(cases, median_seconds, 0), digits = NA))
