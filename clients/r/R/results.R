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

service_of <- function(result) rlang::wref_value(attr(result, "service")$reference) %||% jm_service()

as.data.frame.jmprior_result <- function(x, row.names = NULL, optional = FALSE, ...) {
  x[[names(TABLES[[attr(x, "operation")]])[1]]]
}
