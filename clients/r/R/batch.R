# Many requests in one exchange. Each is written and read as its own function would do it.

jm_batch <- function(requests, service = jm_service()) {
  if (!is.list(requests) || is.data.frame(requests) || !length(requests) || !all(vapply(requests, is.list, NA))) {
    refuse("requests", "This must be a list of requests, each as list(operation = , body = ).")
  }
  results <- lapply(requests, function(row) or_error(batch_row(row, service)))
  sent <- !vapply(results, inherits, NA, "jmprior_error")
  if (any(sent)) {
    # A refused row is sent empty, so that the service's messages count the rows as the caller does.
    rows <- replace(rep("{}", length(sent)), sent, vapply(results[sent], `[[`, "", "json"))
    answers <- from_json(exchange(service, "/v1/batch", json = paste0('{"requests":', array_json(rows), "}")))$answers
    read <- function(row, answer) or_error(batch_result(row, answer, service))
    results[sent] <- Map(read, results[sent], answers[sent])
  }
  if (length(failed <- which(vapply(results, inherits, NA, "jmprior_error")))) {
    message <- sprintf(
      "%d of %d requests failed. The first is number %d: %s",
      length(failed), length(results), failed[1], conditionMessage(results[[failed[1]]])
    )
    warning(warningCondition(message, class = c("jmprior_warning_requests_failed", "jmprior_warning")))
  }
  results
}

or_error <- function(value) tryCatch(value, jmprior_error = identity)

batch_row <- function(row, service) {
  if (length(row) != 2 || !rlang::is_string(row[["operation"]]) || !is.list(row[["body"]])) {
    refuse("requests", "Each must be list(operation = , body = ), with one name and a list of fields.")
  }
  operation <- chartr("_ ", "--", tolower(trimws(row$operation)))
  check_names(names(body <- row$body), "")
  others <- body[!names(body) %in% c("terms", "joint_prior")]
  request <- request_fields(operation, body[["terms"]], body[["joint_prior"]], others, service)
  json <- sprintf('{"operation":%s,"body":%s}', to_json(operation), to_json(request))
  list(operation = operation, request = request, json = json)
}

batch_result <- function(row, answer, service) {
  if (answer$status != 200) fail_with_problem(answer$body, answer$status)
  if (is.null(answer$body[["base64"]])) {
    return(as_result(answer$body, row$operation, row$request, service))
  }
  c(list(bytes = jsonlite::base64_dec(answer$body$base64)), answer$body[names(answer$body) != "base64"])
}
