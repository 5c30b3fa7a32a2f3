# plot() puts the service's own figure on the current device.

plot.jmprior_figure <- function(x, ...) {
  if (x$format != "png") refuse("format", "plot() shows png figures only.")
  rlang::check_installed("png", "to show a figure. jm_figure(file = ) saves one without it.")
  image <- png::readPNG(x$bytes, native = TRUE)
  margins <- graphics::par(mar = c(0, 0, 0, 0))
  on.exit(graphics::par(margins))
  graphics::plot.new()
  graphics::plot.window(c(0, ncol(image)), c(0, nrow(image)), asp = 1, xaxs = "i", yaxs = "i")
  graphics::rasterImage(image, 0, 0, ncol(image), nrow(image))
  invisible(x)
}

plot.jmprior_result <- function(x, ..., service = NULL) {
  given <- list(...)
  arguments <- answer_arguments(x, given[["figure"]]) %||% figure_arguments(x)
  plot(figure_with(arguments, given, service %||% service_of(x)))
}

# What is given replaces the result's own arguments, apart from `figure`, which those may have spelled out.
figure_with <- function(arguments, given, service) {
  if (!is.null(attr(arguments, "of_answer"))) given[["figure"]] <- NULL
  rlang::exec(jm_figure, !!!arguments[!names(arguments) %in% names(given)], !!!given, service = service)
}

# The service draws these answers from their own requests. NULL for any other, and for a figure of the resulting prior.
answer_arguments <- function(result, figure) {
  operation <- attr(result, "operation")
  request <- attr(result, "request")
  usual <- switch(operation,
    synthesize = "forest",
    elicit = if (length(unique(result[["experts"]]$expert)) > 1) "density",
    update = if (NROW(result[["tipping_curve"]])) "tipping" else "posterior_forest",
    design = "power",
    arms = "survival"
  )
  figure <- tolower(figure %||% usual)
  if (is.null(usual) || operation %in% c("synthesize", "elicit") && figure %in% c("curve", "trajectory")) {
    return(NULL)
  }
  if (operation == "update" && figure %in% c("forest", "density")) figure <- paste0("posterior_", figure)
  structure(c(request, list(figure = figure)), of_answer = TRUE)
}

# The arguments of jm_figure() that show the hazard ratios of a result's terms.
figure_arguments <- function(result) {
  operation <- attr(result, "operation")
  request <- attr(result, "request")
  # Rescaling keeps its old terms, because its contrasts are in their units.
  model <- if (operation %in% c("elicit", "synthesize")) result else request
  specification <- c("terms", "joint_prior", "causes", "fitted")
  common <- c(model[names(model) %in% specification], list(level = request[["levels"]][[1]]))
  settings <- request[!names(request) %in% c(specification, "levels")]
  if (operation == "curves") {
    return(c(common, list(figure = "curve", curve = settings)))
  }
  if (operation == "trajectories") {
    return(c(common, list(figure = "trajectory", trajectory = settings)))
  }
  if (is.null(request[["contrasts"]])) {
    refuse("contrasts", "This result has no contrasts to plot. Use jm_figure() with its terms and a contrast.")
  }
  in_rows <- operation == "compare" || length(unique(result[["hazard_ratios"]]$label)) > 1
  c(common, list(
    figure = if (in_rows) "forest",
    contrasts = request[["contrasts"]],
    alternatives = request[["alternatives"]],
    name = request[["name"]]
  ))
}
