\name{jm_curves}
\alias{jm_curves}
\title{The hazard ratio across a marker's range, or over time}
\description{
The hazard ratio against a reference level, or that of one contrast over time, with prior bands and the local slope.
}
\usage{
jm_curves(terms, reference = NULL, at = NULL, ..., contrast = NULL,
          time = NULL, range = NULL, joint_prior = NULL, service = jm_service())
}
\arguments{
\item{terms}{A \link[=jm_term]{term}, a list of terms, a \link[=jm_fitted]{fit}, or a result that holds terms.}
\item{reference}{Subject A's level.}
\item{at}{Subject B's levels, or with \code{contrast} the times. By default they cover \code{range}.}
\item{...}{\code{marker}, \code{feature}, \code{lag}, \code{window}, \code{unit} and \code{time_unit}, as in a contrast; \code{points}; \code{levels};
  \code{holding}, a table of the other quantities of an interaction, each with its level \code{at}.}
\item{contrast}{In place of \code{reference}: the \link[=jm_hazard_ratios]{rows} of one contrast, to follow over time.}
\item{time}{With \code{reference}: when the subjects are compared, if a coefficient varies over time.}
\item{range}{\code{c(lower, upper)}. By default the term's, or over time a spline's boundary.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with \code{curve}, \code{turning_points} and \code{undefined}.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
glucose <- jm_term("glucose", "mg/dL", jm_normal(0, 0.02), reference_sd = 12)
plot(jm_curves(glucose, reference = 100, range = c(70, 180)))
fading <- jm_term("glucose", "mg/dL", jm_normal(0, 0.002), over_time = "linear", time_unit = "year")
plot(jm_curves(list(glucose, fading), contrast = list(by = 10), range = c(0, 8)))
\dontshow{\})}
}
