# A time-varying band as an R user makes it from draws: a matrix product, its row means, and apply() with quantile()
# for each end. jmprior also gives medians, local slopes with their own band, Monte Carlo errors and R-hat.
# Reads a curves request on standard input. Only the computation is timed.
request <- jsonlite::fromJSON(file("stdin"), simplifyDataFrame = FALSE)
draws <- do.call(cbind, request$fitted$draws[request$fitted$columns])
spline <- request$terms[[2]]$over_time

band <- function() {
  times <- seq(spline$boundary[1], spline$boundary[2], length.out = request$points)
  basis <- cbind(1, splines::ns(times, knots = spline$knots, Boundary.knots = spline$boundary))
  logs <- log(2) * basis %*% t(draws)
  rbind(apply(logs, 1, quantile, 0.025), rowMeans(logs), apply(logs, 1, quantile, 0.975))
}

seconds <- median(replicate(5, system.time(band())[["elapsed"]]))
cat(jsonlite::toJSON(list(seconds = seconds, log_upper = band()[3, ]), auto_unbox = TRUE, digits = NA))
