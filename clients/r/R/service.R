# Where the service is, and one HTTP exchange with it.

jm_service <- function(url = Sys.getenv("JMPRIOR_URL", "http://127.0.0.1:8000"),
                       api_key = Sys.getenv("JMPRIOR_API_KEY"),
                       timeout = 90,
                       retries = 3) {
  if (!rlang::is_string(url) || !grepl("^https?://[^/?#@[:space:]]+(/[^?#[:space:]]*)?$", url)) {
    refuse("url", "This must be an address such as http://127.0.0.1:8000, with no password or query.")
  }
  api_key <- api_key %||% ""
  if (!rlang::is_string(api_key) || grepl("[[:cntrl:]]", api_key <- trimws(api_key))) {
    refuse("api_key", "This must be one line of text.")
  }
  if (!is_number(timeout) || timeout < 0.001) {
    refuse("timeout", "This must be a positive, finite number of seconds.")
  }
  if (!is_number(retries) || retries < 0 || retries != round(retries)) {
    refuse("retries", "This must be a whole number, 0 or more.")
  }
  # Inside a function, the key stays out of str(), dput() and the like.
  key <- if (nzchar(api_key)) function() api_key
  structure(list(url = sub("/+$", "", url), key = key, timeout = timeout, retries = retries), class = "jmprior_service")
}

is_number <- function(x) is.numeric(x) && length(x) == 1 && is.finite(x)

print.jmprior_service <- function(x, ...) {
  key <- if (is.null(x$key)) "no API key" else "with an API key"
  cat(sprintf("jmprior service at %s (%s, timeout %g s, retries %d)\n", x$url, key, x$timeout, x$retries))
  invisible(x)
}

# The bytes of the answer: to a POST of `fields` or of ready `json`, or without either to a GET.
exchange <- function(service, path, fields = NULL, json = if (!is.null(fields)) to_json(fields)) {
  if (!inherits(service, "jmprior_service")) {
    refuse("service", "This must come from jm_service().")
  }
  # R reads a table several times faster when it is packed.
  request <- new_request(service, paste0(path, if (!is.null(json)) "?tables=packed"))
  if (!is.null(json)) {
    request <- httr2::req_body_raw(request, charToRaw(json), "application/json")
  }
  response <- perform(request, service)
  for (retry in seq_len(service$retries)) {
    if (httr2::resp_status(response) != 503 || (wait <- seconds_to_wait(response, retry)) > service$timeout) break
    Sys.sleep(wait)
    response <- perform(request, service)
  }
  if (httr2::resp_status(response) != 200 || !is_our_answer(response, path)) {
    fail_with(response, service)
  }
  response$body
}

# A proxy's sign-in page has status 200 too, and may echo any header. So an answer must have a media type that its
# path gives, and hold the text that the service always writes in it.
is_our_answer <- function(response, path) {
  marks <- switch(path,
    "/v1/report" = c(
      "text/html" = '<meta name="generator" content="jmprior ',
      "application/vnd.openxmlformats-officedocument.wordprocessingml.document" = "word/document.xml"
    ),
    "/v1/figures" = c("image/png" = "IHDR", "image/svg+xml" = "<svg"),
    "/v1/catalog" = c("application/json" = '"finding_codes"'),
    "/v1/batch" = c("application/json" = '"answers"'),
    "/healthz" = c("application/json" = '"jmprior"'),
    c("application/json" = '"findings"')
  )
  type <- sub(";.*", "", httr2::resp_header(response, "Content-Type") %||% "")
  type %in% names(marks) && length(grepRaw(marks[[type]], response$body, fixed = TRUE)) > 0
}

# What all the requests to a service share. The key is added to each request, so that it is kept nowhere else.
base_request <- function(url, timeout) {
  httr2::request(url) |>
    httr2::req_user_agent("jmprior-r") |>
    httr2::req_timeout(timeout) |>
    httr2::req_options(
      # A redirect would carry the key to another host, and turn the POST into a GET.
      followlocation = FALSE,
      # A proxy that is set for the whole computer could not reach a service on it.
      noproxy = if (startsWith(url, "http://127.0.0.1:")) "*"
    ) |>
    httr2::req_error(is_error = function(response) FALSE) |>
    # exchange() retries instead: httr2 0.2 also repeats a request that timed out, and sleeps after its last try.
    # max_tries is left out because httr2 1.0.4 to 1.0.7 refuse 1. Later versions then print a note.
    httr2::req_retry(is_transient = function(response) FALSE, backoff = function(tries) 0) |>
    suppressMessages()
}

# The last base `request` and its `settings`. Most calls make a new jm_service() that is just like the one before.
last_base <- new.env(parent = emptyenv())

new_request <- function(service, path) {
  if (!identical(last_base$settings, settings <- list(service$url, service$timeout))) {
    last_base$request <- base_request(service$url, service$timeout)
    last_base$settings <- settings
  }
  request <- httr2::req_url(last_base$request, paste0(service$url, path))
  if (is.null(service$key)) {
    request
  } else if (".redact" %in% names(formals(httr2::req_headers))) {
    httr2::req_headers(request, `X-API-Key` = service$key(), .redact = "X-API-Key")
  } else {
    httr2::req_headers(request, `X-API-Key` = service$key())
  }
}

perform <- function(request, service) {
  # Only the text of httr2's error is kept, because the condition holds the request and so the key.
  tryCatch(httr2::req_perform(request), error = function(error) {
    cause <- conditionMessage(error$parent %||% error)
    if (grepl("Timeout was reached|timed out", cause)) {
      fail("timeout", sprintf("The service at %s did not answer within %g seconds.", service$url, service$timeout))
    }
    advice <- "Start it with jm_start() or `jmprior serve`, or set JMPRIOR_URL."
    fail("unreachable", sprintf("The service at %s could not be reached. %s\n%s", service$url, advice, cause))
  })
}

seconds_to_wait <- function(response, retry) {
  # A proxy's 503 may have no Retry-After, or one that cannot be read.
  asked <- tryCatch(httr2::resp_retry_after(response), condition = function(unreadable) NA)
  if (is.na(asked)) min(2^(retry - 2), 8) else max(asked, 0)
}

fail_with <- function(response, service) {
  status <- httr2::resp_status(response)
  request_id <- httr2::resp_header(response, "X-Request-ID")
  problem <- tryCatch(from_json(response$body), jmprior_error = function(error) NULL)
  if (!all(c("code", "detail", "errors") %in% names(problem))) {
    message <- paste(
      sprintf("%s answered with HTTP status %d, and not as the jmprior service does.", service$url, status),
      "Check the address, and whether a proxy wants you to sign in."
    )
    fail("unexpected_answer", message, status, request_id = request_id)
  }
  fail_with_problem(problem, status, request_id)
}

fail_with_problem <- function(problem, status, request_id = NULL) {
  columns <- c("path", "code", "message", "r_hint")
  # A problem's errors always come by rows.
  errors <- as_table(sapply(columns, function(name) lapply(problem[["errors"]], `[[`, name), simplify = FALSE), columns)
  # Advice about toJSON()'s rounding is for those who write their own requests. This package sends every digit.
  advice <- ifelse(is.na(errors$r_hint) | grepl("toJSON", errors$r_hint), "", paste0(" ", errors$r_hint))
  lines <- if (nrow(errors)) paste0(with_path(errors), advice) else problem[["detail"]]
  hint <- if (status == 401) "In R, set JMPRIOR_API_KEY or use jm_service(api_key = )."
  fail(problem[["code"]], paste(c(lines, hint), collapse = "\n"), status, errors, request_id)
}
