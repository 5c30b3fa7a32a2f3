# Errors and warnings, classed so that a caller can catch one code or all of them.

# No condition carries a call: a call can spell out an API key.
fail <- function(code, message, status = NA_integer_, errors = NULL, request_id = NULL) {
  stop(errorCondition(
    message,
    code = code,
    status = status,
    errors = errors %||% error_row("", code, message),
    request_id = request_id,
    class = c(paste0("jmprior_error_", code), "jmprior_error")
  ))
}

# A refusal before anything is sent has the same shape as one from the service.
refuse <- function(path, ...) {
  errors <- error_row(path, "invalid_request", paste0(...))
  fail("invalid_request", with_path(errors), errors = errors)
}

error_row <- function(path, code, message) {
  data.frame(path = path, code = code, message = message, r_hint = NA_character_)
}

with_path <- function(rows) {
  paste0(rows$path, ifelse(nzchar(rows$path), ": ", ""), rows$message)
}

warn_of <- function(findings) {
  for (row in which(findings$severity != "info")) {
    finding <- lapply(findings, `[`, row)
    warning(warningCondition(
      with_path(finding),
      code = finding$code,
      severity = finding$severity,
      path = finding$path,
      class = c(paste0("jmprior_warning_", finding$code), "jmprior_warning")
    ))
  }
}

`%||%` <- function(x, y) if (is.null(x)) y else x
