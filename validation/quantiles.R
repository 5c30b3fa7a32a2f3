# Quantiles of a log hazard ratio from base R alone: its p* and q* functions, integrate() and uniroot().
# Reads cases as JSON on standard input. Writes, for each claim, R's quantile, or null where R cannot vouch for it.

family_of <- function(prior) {
  name <- sub("^half_", "", prior[["family"]])
  location <- c(prior[["location"]], prior[["mean"]], 0)[1]
  scale <- c(prior[["scale"]], prior[["sd"]], prior[["variance"]]^0.5, prior[["precision"]]^-0.5, 1)[1]
  from <- function(p, q, ...) list(
    p = function(x, lower) p((x - location) / scale, ..., lower.tail = lower),
    q = function(u, lower) location + scale * q(u, ..., lower.tail = lower)
  )
  switch(name,
    normal = from(pnorm, qnorm),
    student_t = from(pt, qt, prior[["df"]]),
    cauchy = from(pcauchy, qcauchy),
    logistic = from(plogis, qlogis),
    laplace = from(
      function(z, lower.tail) ifelse((z < 0) == lower.tail, exp(-abs(z)) / 2, 1 - exp(-abs(z)) / 2),
      function(u, lower.tail) ifelse(u < 0.5, log(2 * u), -log(2 - 2 * u)) * (if (lower.tail) 1 else -1)
    ),
    exponential = from(pexp, qexp, prior[["rate"]]),
    gamma = from(pgamma, qgamma, prior[["shape"]], prior[["rate"]]),
    lognormal = from(plnorm, qlnorm, prior[["meanlog"]], prior[["sdlog"]]),
    uniform = from(punif, qunif, prior[["lower"]], prior[["upper"]])
  )
}

bounds_of <- function(prior) c(max(prior[["lower"]], -Inf), min(prior[["upper"]], Inf))

# The distribution of factor * X, or of factor * log(X), for a prior that is not a mixture.
piece_of <- function(prior, factor, logged) {
  link <- if (logged) log else identity
  if (prior[["family"]] == "fixed") {
    value <- factor * link(prior[["value"]])
    return(list(p = function(x, lower) as.numeric((x >= value) == lower), q = function(u, lower) value + 0 * u))
  }
  family <- family_of(prior)
  bounds <- bounds_of(prior)
  if (identical(prior[["direction"]], "negative")) {
    bounds <- -rev(bounds)
    factor <- -factor
  }
  if (startsWith(prior[["family"]], "half_")) bounds[1] <- max(bounds[1], 0)
  # Each tail is measured from its own bound, on the side of the family where that bound's probability is small.
  side_of <- function(lower) {
    end <- if (lower == (factor > 0)) 1 else 2
    from_below <- family$p(bounds[end], TRUE) <= 0.5
    ends <- family$p(bounds, from_below)
    list(from_below = from_below, start = ends[end], span = ends[3 - end] - ends[end])
  }
  sides <- list(side_of(FALSE), side_of(TRUE))
  confine <- function(y) pmin(pmax(y, bounds[1]), bounds[2])
  list(
    p = function(x, lower) {
      side <- sides[[lower + 1]]
      (family$p(confine(if (logged) exp(x / factor) else x / factor), side$from_below) - side$start) / side$span
    },
    q = function(u, lower) {
      side <- sides[[lower + 1]]
      factor * link(confine(family$q(side$start + u * side$span, side$from_below)))
    }
  )
}

pieces_of <- function(summand) {
  prior <- summand$prior
  logged <- !is.null(prior[["hazard_ratio_for"]])
  if (prior[["family"]] != "mixture") return(list(c(piece_of(prior, summand$factor, logged), weight = 1)))
  # A mixture's own bounds cut each component, and weigh it by what they keep.
  bounds <- bounds_of(prior)
  components <- lapply(prior[["components"]], function(component) {
    whole <- piece_of(component, 1, FALSE)
    from_below <- whole$p(bounds[1], TRUE) <= 0.5
    component[["weight"]] <- component[["weight"]] * abs(diff(whole$p(bounds, from_below)))
    component[c("lower", "upper")] <- list(max(component[["lower"]], bounds[1]), min(component[["upper"]], bounds[2]))
    component
  })
  weights <- sapply(components, `[[`, "weight")
  Map(function(component, weight) c(piece_of(component, summand$factor, logged), weight = weight),
      components[weights > 0], weights[weights > 0] / sum(weights))
}

# A tail of a + b and its error: b's tail averaged over a's quantiles, in log probability from each of a's ends.
convolved <- function(a, b, x, lower) {
  spread <- function(piece) diff(piece$q(c(0.25, 0.75), TRUE))
  if (spread(a) > spread(b)) return(convolved(b, a, x, lower))
  if (spread(a) == 0) return(c(b$p(x - a$q(0.5, TRUE), lower), 0))
  steps <- c(0, 1e-9, 1e-4, 0.02, 0.5)
  marks <- c(x - c(b$q(steps, TRUE), b$q(steps, FALSE)), a$q(0.5, TRUE))
  total <- c(0, 1e-14)
  for (end in c(TRUE, FALSE)) {
    cuts <- log(sort(unique(pmin(pmax(c(0, 1, a$p(marks, end)), 1e-15), 0.5))))
    for (i in seq_along(cuts)[-1]) {
      part <- integrate(function(v) exp(v) * b$p(x - a$q(exp(v), end), lower), cuts[i - 1], cuts[i],
                        rel.tol = 1e-11, abs.tol = 1e-15, stop.on.error = FALSE)
      total <- total + c(part$value, part$abs.error)
    }
  }
  total
}

tail_of <- function(laws, x, lower) {
  total <- c(0, 0)
  for (a in laws[[1]]) {
    if (length(laws) == 1) total <- total + a$weight * c(a$p(x, lower), 0)
    else for (b in laws[[2]]) total <- total + a$weight * b$weight * convolved(a, b, x, lower)
  }
  total
}

quantile_of <- function(laws, claim) {
  lower <- !claim$upper
  gap <- function(x) (tail_of(laws, x, lower) - c(claim$tail, 0)) * c(if (lower) 1 else -1, 1)
  # R vouches for a quantile if its distribution function crosses the level within `doubt`, by more than its error.
  vouches <- function(x) {
    before <- gap(x - claim$doubt)
    after <- gap(x + claim$doubt)
    isTRUE(before[1] < -before[2] - 1e-14 * claim$tail && after[1] > after[2] + 1e-14 * claim$tail)
  }
  if (length(laws) == 1 && length(laws[[1]]) == 1) {
    x <- laws[[1]][[1]]$q(claim$tail, lower)
    if (vouches(x)) return(x)
  }
  x <- uniroot(function(x) gap(x)[1], claim$value + c(-7, 13) * claim$doubt, extendInt = "upX",
               tol = claim$doubt / 1e4)$root
  if (vouches(x)) x else NA
}

cases <- jsonlite::fromJSON(file("stdin"), simplifyVector = FALSE)
answers <- lapply(cases, function(case) {
  laws <- lapply(case$summands, pieces_of)
  lapply(case$claims, function(claim) {
    x <- tryCatch(suppressWarnings(quantile_of(laws, claim)), error = function(problem) NA)
    # As text, because jsonlite writes at most 15 digits.
    if (is.na(x)) NA else sprintf("%.17g", x)
  })
})
cat(jsonlite::toJSON(list(version = R.version.string, quantiles = answers), auto_unbox = TRUE))
