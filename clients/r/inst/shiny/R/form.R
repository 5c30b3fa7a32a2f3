# The form's fields, and the request that they state.

LABELS <- c(
  marker = "Name", unit = "Unit", link = "The hazard depends on", least = "Plausibly from", most = "Up to",
  move = "Subjects differ by", size = "Of", from = "Starting from", source = "Prior",
  lower = "Lower", upper = "Upper", center = "Center", scale = "Scale", family = "Tails",
  target = "Fitter", rationale = "Why this prior?", format = "Format"
)
# The fields that the hazard ratio depends on.
FIELDS <- setdiff(names(LABELS), c("target", "rationale", "format"))

numbers_shown <- function(f) {
  c("least", "most", "size", "from", if (f$source == "belief") c("lower", "upper") else c("center", "scale"))
}

# NULL for an empty field. Anything else must be a number.
read_number <- function(f, id) {
  text <- sub("\u2212", "-", f[[id]])
  if (!nzchar(text)) {
    return(NULL)
  }
  if (!grepl("^[+-]?([0-9]+[.]?[0-9]*|[.][0-9]+)([eE][+-]?[0-9]+)?$", text)) {
    halt(id, sprintf('"%s" is not a number. Write it like 0.25 or 1e-4, with no comma.', f[[id]]))
  }
  size <- abs(as.numeric(text))
  if (size > 1e100) halt(id, "This number is too large.")
  if (size < 1e-100 && grepl("^[^eE]*[1-9]", text)) halt(id, "This number is too close to 0.")
  as.numeric(text)
}

# The term, the contrast, and any belief.
stated <- function(f) {
  needed <- setdiff(c("marker", "unit", numbers_shown(f)), c("least", "most", "from"))
  if (length(empty <- needed[f[needed] == ""])) halt(empty, "Fill this in.")
  n <- sapply(numbers_shown(f), read_number, f = f, simplify = FALSE)
  if (f$link == "slope" && f$move == "ratio") halt("move", "Slopes are compared by a difference.")
  prior <- if (f$family == "normal") jm_normal else function(...) jm_student_t(4, ...)
  term <- jm_term(
    f$marker, f$unit,
    prior = if (f$source == "belief") prior() else prior(n$center, n$scale),
    modeled_as = if (f$link == "modeled_log") "log",
    transform = if (f$link == "log_link") "log",
    feature = if (f$link == "slope") "slope",
    time_unit = if (f$link == "slope") "year",
    range = c(lower = n$least, upper = n$most)
  )
  contrast <- list(from = n$from)
  contrast[[f$move]] <- n$size
  belief <- if (f$source == "belief") list(lower = n$lower, upper = n$upper, level = 0.95)
  list(terms = term, contrast = contrast, belief = belief)
}
