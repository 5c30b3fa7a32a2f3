\name{jm_trial}
\alias{jm_trial}
\title{A planned trial}
\description{
Subjects enter at a steady rate, and are followed until the event, dropout or the trial's end. A trial goes to
\code{\link{jm_arms}} and \code{\link{jm_design}}.
}
\usage{
jm_trial(time_unit, accrual, follow_up, median_time, visits = NULL,
         dropout_rate = NULL)
}
\arguments{
\item{time_unit}{The unit of every time here, such as \code{"year"}.}
\item{accrual}{How long subjects take to enter.}
\item{follow_up}{How long the trial goes on after the last entry.}
\item{median_time}{The population's median time to the event. With two arms it is the control arm's.}
\item{visits}{When the markers are measured, counted from entry. \code{jm_arms()} does not need them.}
\item{dropout_rate}{The constant hazard of dropping out, per \code{time_unit}.}
}
\value{
A list under the service's own field names.
}
\examples{
jm_trial("year", accrual = 2, follow_up = 4, median_time = 9, visits = 0:6, dropout_rate = -log(0.95))
}
