\name{jm_arms}
\alias{jm_arms}
\alias{jm_shift}
\title{What the priors imply for a treatment comparison}
\description{
Treatment shifts a marker's trajectory, and may act directly too. \code{jm_arms()} gives the conditional and the
marginal hazard ratio over time, each arm's survival, and the log-rank test's power and assurance. To size a test of
the marker's association instead, use \code{\link{jm_design}}. \code{jm_shift()} says what treatment adds to one marker.
}
\usage{
jm_arms(terms, trial, populations = NULL, treatment, events = NULL, ...,
        at = NULL, power = NULL, joint_prior = NULL, service = jm_service())
jm_shift(coefficients, marker = NULL, unit = NULL, time_unit = NULL)
}
\arguments{
\item{terms}{A \link[=jm_term]{term}, a list of terms, or a result that holds terms. Each needs a prior.}
\item{trial}{From \code{\link{jm_trial}}.}
\item{populations}{The control arm's \link[=jm_population]{population}, for each marker and each covariate that is not
  the treatment. They need no \code{follow_up}.}
\item{treatment}{A shift, or a list of them, whose names may be their markers.}
\item{events}{Numbers of events in both arms together.}
\item{...}{\code{one_sided_level}; \code{direction}, which is \code{"lower"} or \code{"higher"} for the treated arm's
  hazard; \code{levels}; \code{points}.}
\item{at}{Times since entry. By default 25 cover the trial.}
\item{power}{The power for \code{events_needed}.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
\item{coefficients}{The intercept, the slope and so on that are added, on the modeled scale. A covariate takes one
  constant.}
\item{marker}{Which marker, where the terms have several.}
\item{unit, time_unit}{The coefficients' units, if they are not the terms' and the trial's.}
}
\value{
A \link[=jmprior-results]{result} with the tables \code{marginal}, \code{hazard_ratios} and \code{design}, and with
\code{events_needed} and \code{subjects_needed}.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
bilirubin <- jm_term("bilirubin", "mg/dL", jm_normal(1.2, 0.2), modeled_as = "log")
control <- jm_population(c(0.5, 0.2), matrix(c(0.995, 0.0716, 0.0716, 0.0293), 2), time_unit = "year")
trial <- jm_trial("year", accrual = 2, follow_up = 4, median_time = 9)
jm_arms(bilirubin, trial, control, jm_shift(c(0, -0.1)), events = 350, power = 0.8)
\dontshow{\})}
}
