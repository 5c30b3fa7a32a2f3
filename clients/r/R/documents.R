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
  if (identical(attr(terms, "operation"), "elicit")) {
    if (missing(service)) service <- service_of(terms)
    fields <- with_elicitation(terms, fields)
    terms <- fields[["terms"]]
  }
  others <- fields[!names(fields) %in% c("terms", "joint_prior")]
  bytes <- fetch_document("report", service, terms, fields[["joint_prior"]], others, file)
  content <- if (identical(format, "docx")) list(bytes = bytes) else list(html = utf8_text(bytes))
  report <- structure(content, class = "jmprior_report")
  if (is.null(file)) report else invisible(report)
}

# A name that says no format, such as a temporary file's, leaves it to `format` and then to the service.
report_format <- function(file, format) {
  if (!is.null(format)) format <- tolower(trimws(format))
  named <- if (is.character(file)) switch(tolower(tools::file_ext(file)), docx = "docx", html = , htm = "html")
  if (!is.null(named) && !is.null(format) && !identical(named, format)) {
    refuse("file", sprintf("This name is that of a %s file, but format is '%s'.", named, toString(format)))
  }
  format %||% named
}

# The report solves the same request again, so nothing that the solution depends on may be replaced.
with_elicitation <- function(result, fields) {
  request <- attr(result, "request")
  solved_from <- c(
    names(request), "joint_prior", "causes", "beliefs", "chips", "stances", "studies", "smoothness", "experts", "digits"
  )
  if (length(again <- intersect(names(fields), solved_from))) {
    refuse(again[1], "The elicited prior depends on this. Give it to jm_elicit() instead.")
  }
  c(request, fields)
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
