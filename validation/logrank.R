# survdiff's log-rank statistic for each simulated trial, signed so that more events than expected among the treated is
# positive. Each case names a file of doubles: for each trial its subjects' times, and then whether each had the event.
# The first half of a trial's subjects are controls.
cases <- jsonlite::fromJSON(file("stdin"), simplifyDataFrame = FALSE)

statistics <- lapply(cases, function(case) {
  shape <- c(case$subjects, 2, case$trials)
  data <- array(readBin(case$file, "double", prod(shape)), shape)
  arm <- rep(0:1, each = case$subjects / 2)
  vapply(seq_len(case$trials), function(trial) {
    outcome <- survival::Surv(data[, 1, trial], data[, 2, trial])
    test <- survival::survdiff(outcome ~ arm)
    (test$obs[2] - test$exp[2]) / sqrt(test$var[2, 2])
  }, 0)
})

version <- paste("survival", utils::packageVersion("survival"))
cat(jsonlite::toJSON(list(version = version, statistics = statistics), auto_unbox = TRUE, digits = NA))
