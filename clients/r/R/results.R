# An operation's answer, with what plot() needs to ask for its figure.

new_result <- function(answer, operation, request, service) {
  # A weak reference is saved empty, so saveRDS() and report caches never hold the API key.
  anchor <- new.env(parent = emptyenv())
  structure(
    answer,
    class = "jmprior_result",
    operation = operation,
    request = request,
    service = list(anchor = anchor, reference = rlang::new_weakref(anchor, service))
  )
}

# Where a result's terms do not name its causes, in their order, each term carries them to the next call.
with_causes_kept <- function(answer) {
  if (!identical(unique(unlist(lapply(answer$terms, `[[`, "cause"))), answer[["causes"]])) {
    answer$terms <- lapply(answer$terms, structure, causes = answer[["causes"]])
  }
  answer
}

causes_of <- function(terms) unique(unlist(lapply(terms, attr, "causes")))

service_of <- function(result) {
  service <- rlang::wref_value(attr(result, "service")$reference)
  if (is.null(service) || service$url %in% started$stopped) jm_service() else service
}

as.data.frame.jmprior_result <- function(x, row.names = NULL, optional = FALSE, ...) {
  x[[names(TABLES[[attr(x, "operation")]])[1]]]
}
