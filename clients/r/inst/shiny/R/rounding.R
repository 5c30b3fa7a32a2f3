# Numbers as the service's figures and report write them, so that the screen and the report agree.

# Three significant digits, or a whole number.
number_text <- function(x) {
  size <- abs(x)
  text <- if (size != 0 && (size < 1e-4 || size >= 1e7)) {
    power_of_ten(log10(size), as.numeric)
  } else if (signif(size, 3) < 1000) {
    sprintf("%.3g", size)
  } else {
    formatC(size, format = "f", digits = 0, big.mark = ",")
  }
  paste0(if (x < 0) "\u2212", text)
}

power_of_ten <- function(decades, trim = identity) {
  parts <- strsplit(sprintf("%.2e", 10^(decades %% 1)), "e")[[1]]
  exponent <- as.character(floor(decades) + as.numeric(parts[2]))
  raised <- chartr("0123456789-", "\u2070\u00b9\u00b2\u00b3\u2074\u2075\u2076\u2077\u2078\u2079\u207b", exponent)
  paste0(if (trim(parts[1]) != "1") paste0(trim(parts[1]), "\u00d7"), "10", raised)
}

# exp(log) to three digits, or to as many as tell apart the ends of an interval whose logs are `spread` apart.
ratio_text <- function(log, spread) {
  if (abs(log) < min(1e-3 * spread, 1e-4)) log <- 0
  decades <- log / log(10)
  if (log != 0 && (abs(log) < 1e-7 || abs(log) >= 1e4)) {
    return(sprintf("exp(%s)", number_text(log)))
  }
  if (decades < -4 || decades >= 5) {
    return(power_of_ten(decades))
  }
  sizes <- c(if (spread > 0) spread else abs(log), 1)
  digits <- max(3, 2 - floor(log10(2 * min(sizes[sizes >= 1e-7]))))
  digits <- digits - (digits > 3 && log < 0) # As many decimals below 1 as above it.
  ratio <- signif(exp(log), digits)
  formatC(ratio, format = "f", digits = max(digits - 1 - floor(log10(ratio)), 0), big.mark = ",")
}

interval_text <- function(log_lower, log_upper) {
  ends <- vapply(c(log_lower, log_upper), ratio_text, "", log_upper - log_lower)
  if (ends[1] == ends[2]) paste(ends[1], "only") else paste(ends[1], "to", ends[2])
}

# Never rounded to certainty. `certain` says that a 0 or a 1 is exact.
percent_text <- function(p, certain = FALSE) {
  if (certain && p %in% 0:1) {
    return(paste0(100 * p, "%"))
  }
  if (p < 0.001) "<0.1%" else if (p > 0.999) ">99.9%" else sub(".0%", "%", sprintf("%.1f%%", 100 * p), fixed = TRUE)
}

# In a text, a number of over six digits gets three, or as many as keep it apart from the other numbers there.
shortened <- function(text) {
  found <- gregexpr("(?<![\\w.])\\d+(\\.\\d+(e[-+]\\d+)?)?(?!\\w|\\.\\d)", text, perl = TRUE)
  written <- regmatches(text, found)[[1]]
  values <- as.numeric(written)
  for (i in which(grepl(".", written, fixed = TRUE) & sprintf("%.6g", values) != sprintf("%.12g", values))) {
    x <- values[i]
    gaps <- abs(values - x)
    digits <- max(3, if (x < 1e7) nchar(sprintf("%.0f", x)))
    while (digits < 12 && abs(signif(x, digits) - x) > min(gaps[gaps > 1e-9 * x], Inf) / 20) digits <- digits + 1
    written[i] <- sprintf("%.12g", signif(x, digits))
    # 1.0986 is 1.10, since 1.1 would read as exact.
    if (x >= 1e-4 && signif(x, digits) < 10^(digits - 1)) written[i] <- sprintf("%#.*g", digits, x)
  }
  regmatches(text, found) <- list(written)
  text
}
