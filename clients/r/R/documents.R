# Figures and the report. The service draws and writes them; R only saves or shows its bytes.

jm_figure <- function(terms, contrasts = NULL, figure = NULL, ..., file = NULL, format = NULL,
                      joint_prior = NULL, service = jm_service()) {
  if (inherits(terms, "jmprior_result") && is.null(contrasts) && !is.null(own <- answer_arguments(terms, figure))) {
    given <- without_nulls(list(..., file = file, format = format, joint_prior = joint_prior))
    return(figure_with(own, given, if (missing(service)) service_of(terms) else service))
  }
  format <- tolower(format %||% if (is.null(file)) "png" else tools::file_ext(file))
  if (identical(format, "")) refuse("file", "End the name in .png or .svg, or give format.")
  # An estimate has no density.
  fitted <- (if (is_holder(terms)) terms[["fitted"]]) %||% list(...)[["fitted"]]
  figure <- figure %||% if ("estimate" %in% names(fitted)) "forest" else "density"
  fields <- list(contrasts = contrasts, figure = figure, format = format, ...)
  bytes <- fetch_document("figures", service, terms, joint_prior, fields, file)
  image <- structure(list(bytes = bytes, format = format), class = "jmprior_figure")
  if (is.null(file)) image else invisible(image)
}

jm_report <- function(terms, contrasts = NULL, ..., file = NULL, format = NULL, joint_prior = NULL,
                      service = jm_service()) {
  format <- report_format(file, format)
  fields <- without_nulls(list(contrasts = contrasts, format = format, joint_prior = joint_prior, ...))
  is_reported <- isTRUE(attr(terms, "operation") %in% names(REPORTED))
  if (is_reported && missing(service)) service <- service_of(terms)
  if (is_reported) fields <- with_request_of(terms, fields)
  fields <- with_trials_of_results(fields, terms)
  if (inherits(fields[["fitted"]], "jmprior_fitted")) fields <- with_terms_of_fit(fields, terms)
  terms <- fields[["terms"]] %||% terms
  fields$heterogeneity <- as_heterogeneity(fields[["heterogeneity"]])
  others <- with_trials_matched(fields[!names(fields) %in% c("terms", "joint_prior")], terms)
  bytes <- fetch_document("report", service, terms, fields[["joint_prior"]], others, file)
  content <- if (identical(format, "docx")) list(bytes = bytes) else list(html = utf8_text(bytes))
  report <- structure(content, class = "jmprior_report")
  if (is.null(file)) report else invisible(report)
}

# A name that says no format, such as a temporary file's, leaves it to `format` and then to the service.
report_format <- function(file, format) {
  if (!is.null(format)) format <- tolower(trimws(format))
  ending <- if (is.character(file)) tolower(tools::file_ext(file)) else ""
  if (ending %in% c("pdf", "doc", "rtf", "odt")) {
    refuse("file", "A report is .html or .docx. For a .", ending, " file, open one of those and save it as that.")
  }
  named <- switch(ending, docx = "docx", html = , htm = "html")
  if (!is.null(named) && !is.null(format) && !identical(named, format)) {
    refuse("file", sprintf("This name is that of a %s file, but format is '%s'.", named, toString(format)))
  }
  format %||% named
}

# `design` and `arms` hold the arguments of jm_design() and jm_arms(), which are read as they are there.
with_trials_matched <- function(fields, terms) {
  marker <- if (is_holder(terms)) implied_marker(terms[["terms"]])
  for (field in c("design", "arms")) {
    if (!is_plain_list(settings <- fields[[field]])) next
    if (!is.null(marker)) settings <- with_marker(settings, marker, field)
    fields[[field]] <- with_design_tables(with_parts_matched(settings, field), field)
  }
  fields
}

fetch_document <- function(operation, service, terms, joint_prior, fields, file) {
  if (is.list(fields[["curve"]])) fields$curve$range <- as_range(fields$curve[["range"]])
  request <- request_fields(operation, terms, joint_prior, fields, service)
  bytes <- exchange(service, paste0("/v1/", operation), request)
  if (!is.null(file)) writeBin(bytes, file)
  bytes
}

print.jmprior_figure <- function(x, ...) {
  cat(sprintf("A jmprior figure (%s, %d bytes). plot() shows a png; file = saves it.\n", x$format, length(x$bytes)))
  invisible(x)
}

print.jmprior_report <- function(x, ...) {
  if (is.null(x$html)) {
    cat(sprintf("A jmprior report (Word, %d bytes). It is in $bytes; file = saves it.\n", length(x$bytes)))
  } else {
    cat(sprintf("A jmprior report (HTML, %d bytes). It is in $html; file = saves it.\n", nchar(x$html, "bytes")))
  }
  invisible(x)
}
