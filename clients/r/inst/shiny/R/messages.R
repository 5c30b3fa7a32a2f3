# The service writes for callers of its API. Here its errors and findings get the words and controls of the screen.

# The first pattern that a path matches gives its control.
CONTROLS <- c(
  "\\.marker$" = "marker", "unit$" = "unit", "range\\.upper$" = "most", "\\.range" = "least",
  "\\.transform" = "link", "\\.from$" = "from", "^beliefs.*lower$" = "lower", "^beliefs.*upper$" = "upper",
  "\\.(mean|location)$" = "center", "\\.(sd|scale)$" = "scale", "^(contrasts|beliefs)" = "size",
  "^target" = "target", "^rationale" = "rationale"
)

# Patterns are whole phrases, so that a marker's name is left alone.
PHRASES <- c(
  "^lower must be less than upper" = "This must be less than the number beside it",
  "Give from as well" = "Fill this in",
  " A coefficient that is known has the family fixed\\." = "",
  "This level gives log\\(x\\) an x of (\\S+), and x must.*" = "This gives a level of \\1, which has no log.",
  "changes no term" = "compares equal subjects",
  "^In 1 contrast \\(first (.*)\\), " = "In \\1, ",
  " \\(it is [^']*\\)\\. If the contrast" = ". If the comparison",
  "add a contrast that moves it" = "compare subjects who differ",
  "give a range or (a reference_sd|fitted values of its value)" =
    "fill in \u201cPlausibly from\u201d and \u201cUp to\u201d",
  " \\(modeled_as: log\\)" = "",
  "modeled_as log is" = "a marker modeled on the log scale is",
  "(\\(-|to )inf\\b" = "\\1\u221e",
  "normal\\(mean = (\\S+), sd =" = "normal(center = \\1, scale =",
  "student_t\\(df = 4, location =" = "t(4 df, center =",
  "; a lognormal on a hazard ratio is one" = "",
  "The targets jags, nimble and pymc take any term and prior, and stan nearly any" =
    "Choose Stan, JAGS, NIMBLE or PyMC",
  " Or send cover: true[^.]*\\." = "",
  "The target stan" = "Stan",
  "Send a known analyte, or molar_mass in g/mol" = "One is known only if \u201cName\u201d is that of a common analyte",
  "Send (m, mol/L|units of|one unit|it with)" = "Use \\1",
  "(?<=[.]) (Send|Check the multiples) [^']*$" = ""
)

plain <- function(message, marker) {
  for (pattern in names(PHRASES)) message <- gsub(pattern, PHRASES[[pattern]], message, perl = TRUE)
  for (term_name in paste0(marker, c("_log", "_slope"))) message <- gsub(term_name, marker, message, fixed = TRUE)
  shortened(message)
}

control_of <- function(code, path, message, f) {
  switch(code,
    prior_too_wide = ,
    prior_too_narrow = if (f$source == "belief") "upper" else "scale",
    not_expressible = ,
    package_caveat = "target",
    undocumented_scale =
      if (grepl("real unit", message)) "unit" else if (grepl("a range", message)) "least" else "size",
    unname(CONTROLS[vapply(names(CONTROLS), grepl, NA, path)][1])
  )
}

# A message, with a link to its control. www/app.js marks the control.
note <- function(id, message, severity = "error") {
  link <- if (!is.na(id)) tagList(a(href = paste0("#", id), LABELS[[id]], .noWS = "after"), ":")
  p(class = paste("finding", severity), strong(tools::toTitleCase(severity)), link, message)
}

notes <- function(rows, f) {
  # These two are about the mean and other columns that the app does not show.
  rows <- rows[!duplicated(rows$message) & !rows$code %in% c("moment_undefined", "overflow"), ]
  lapply(seq_len(NROW(rows)), function(i) {
    id <- control_of(rows$code[i], rows$path[i], rows$message[i], f)
    note(id, plain(rows$message[i], f$marker), if (is.null(rows$severity)) "error" else rows$severity[i])
  })
}

# Stops the work. or_notes() shows the message in its place.
halt <- function(ids, message, shown = lapply(ids, note, message)) {
  stop(errorCondition("See the notes.", notes = shown, class = "halted"))
}
or_notes <- function(value) tryCatch(value, halted = function(halted) halted$notes)
or_blank <- function(value) tryCatch(value, halted = function(halted) NULL)

# NULL unless the fault lies with the service or the way to it.
service_trouble <- function(error) {
  setting <- function(text) paste(text, "If you change it, restart the app.")
  switch(if (error$errors$path[1] %in% c("url", "api_key")) error$errors$path[1] else error$code,
    url = setting("JMPRIOR_URL must be an address such as http://127.0.0.1:8000, with no password or query."),
    api_key = setting("JMPRIOR_API_KEY must be one line of text."),
    unauthorized = setting("The service wants a key, and JMPRIOR_API_KEY does not hold one that it accepts."),
    not_found = ,
    method_not_allowed = ,
    unexpected_answer = setting(sprintf("%s does not answer as jmprior does. Check JMPRIOR_URL.", service()$url)),
    unreachable = sprintf("The service at %s could not be reached. Start it, or check JMPRIOR_URL.", service()$url),
    timeout = sprintf("The service at %s (JMPRIOR_URL) did not answer in time.", service()$url),
    request_timeout = ,
    overloaded = "The service is busy.",
    internal_error = "The service failed. Its log has the cause."
  )
}

service <- function() jm_service(timeout = getOption("jmprior.app_timeout", 20), retries = 0)

# Calls the service. While the service is at fault, the reactive that asked runs again every two seconds.
ask <- function(call, f, again = TRUE) {
  tryCatch(suppressWarnings(call, classes = "jmprior_warning"), jmprior_error = function(error) {
    trouble <- service_trouble(error)
    if (is.null(trouble)) {
      halt(shown = if (nrow(error$errors)) notes(error$errors, f) else note(NA, conditionMessage(error)))
    }
    if (again) invalidateLater(2000)
    halt(NA, paste(trouble, if (again) "The app keeps trying."))
  })
}
