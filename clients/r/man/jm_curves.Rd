\name{jm_curves}
\alias{jm_curves}
\title{The hazard ratio across a marker's range}
\description{
The hazard ratio against a reference level, with prior bands and the local slope.
}
\usage{
jm_curves(terms, reference, at = NULL, ..., range = NULL, joint_prior = NULL,
          service = jm_service())
}
\arguments{
\item{terms}{A \link[=jm_term]{term}, or a list of terms.}
\item{reference}{Subject A's level.}
\item{at}{Subject B's levels. By default they cover \code{range}.}
\item{...}{\code{marker}, \code{feature}, \code{lag}, \code{window}, \code{unit} and \code{time_unit}, as in a contrast; \code{points}; \code{levels};
  \code{holding}, a table of the other quantities of an interaction, each with its level \code{at}.}
\item{range}{\code{c(lower, upper)}. By default, the term's.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with \code{curve}, \code{turning_points} and \code{undefined}.
}
\examples{
\dontrun{
glucose <- jm_term("glucose", "mg/dL", jm_normal(0, 0.02), reference_sd = 12)
plot(jm_curves(glucose, reference = 100, range = c(70, 180)))
}
}
