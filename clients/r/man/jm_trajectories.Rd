\name{jm_trajectories}
\alias{jm_trajectories}
\alias{jm_subject}
\alias{jm_stein_fojo}
\title{The hazard ratio over time}
\description{
Compares two subjects' latent trajectories. \code{jm_subject()} describes one.
}
\usage{
jm_trajectories(terms, trajectories, time_unit, at = NULL, ...,
                joint_prior = NULL, service = jm_service())
jm_subject(subject, coefficients = NULL, ..., times = NULL, values = NULL)
jm_stein_fojo(baseline, shrinkage_rate, growth_rate)
}
\arguments{
\item{terms}{A \link[=jm_term]{term}, a list of terms, a \link[=jm_fitted]{fit}, or a result that holds terms.}
\item{trajectories}{A list with subject A's and subject B's trajectory, for each marker that differs.}
\item{time_unit}{The unit of every time here.}
\item{at}{The times at which to compare.}
\item{subject}{\code{"A"} or \code{"B"}.}
\item{coefficients}{A polynomial's intercept, slope, and so on; or a \code{jm_stein_fojo()} curve.}
\item{times, values}{In its place, points that are joined by lines.}
\item{baseline, shrinkage_rate, growth_rate}{The curve is
  \code{baseline * (exp(-shrinkage_rate * t) + exp(growth_rate * t) - 1)}, with rates per \code{time_unit}.}
\item{...}{For \code{jm_trajectories()}: \code{follow_up} and \code{points} in place of \code{at}; \code{levels}. For \code{jm_subject()}:
  \code{marker} and \code{unit}.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with \code{hazard_ratios} and \code{features} at each time.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
glucose <- jm_term("glucose", "mg/dL", jm_normal(0, 0.02), reference_sd = 12)
subjects <- list(jm_subject("A", 100), jm_subject("B", c(100, 4)))
jm_trajectories(glucose, subjects, "year", at = 0:5)
\dontshow{\})}
}
