\name{jm_normal}
\alias{jm_normal}
\alias{jm_student_t}
\alias{jm_cauchy}
\alias{jm_laplace}
\alias{jm_logistic}
\alias{jm_half_normal}
\alias{jm_half_cauchy}
\alias{jm_half_student_t}
\alias{jm_exponential}
\alias{jm_gamma}
\alias{jm_lognormal}
\alias{jm_uniform}
\alias{jm_fixed}
\alias{jm_mixture}
\title{Priors on one coefficient}
\description{
No parameter has a default. One that is left out is for \code{\link{jm_elicit}} to solve, and an error
anywhere else.
}
\usage{
jm_normal(mean = NULL, sd = NULL, ...)
jm_student_t(df = NULL, location = NULL, scale = NULL, ...)
jm_cauchy(location = NULL, scale = NULL, ...)
jm_laplace(location = NULL, scale = NULL, ...)
jm_logistic(location = NULL, scale = NULL, ...)
jm_half_normal(scale = NULL, ...)
jm_half_cauchy(scale = NULL, ...)
jm_half_student_t(df = NULL, scale = NULL, ...)
jm_exponential(rate = NULL, ...)
jm_gamma(shape = NULL, rate = NULL, ...)
jm_lognormal(meanlog = NULL, sdlog = NULL, ...)
jm_uniform(lower = NULL, upper = NULL, ...)
jm_fixed(value = NULL, ...)
jm_mixture(components, weights = NULL, ...)
}
\arguments{
\item{mean, sd}{The normal's mean and SD. \code{variance} or \code{precision} may be named in place of \code{sd}.}
\item{df}{Degrees of freedom.}
\item{location, scale}{The center and the scale, in the coefficient's unit.}
\item{shape, rate}{The shape, and 1 over the scale.}
\item{meanlog, sdlog}{The mean and SD of the log.}
\item{lower, upper}{The uniform's ends.}
\item{value}{The known coefficient.}
\item{components}{A list of priors.}
\item{weights}{A weight for each component, by name or in order, summing to 1.}
\item{...}{\code{lower} and \code{upper} truncate a continuous prior. \code{direction = "negative"} mirrors a positive
  family. \code{hazard_ratio_for = list(by = 10)} says that the prior describes the hazard ratio of that contrast,
  not the coefficient.}
}
\value{
A prior for \code{\link{jm_term}}.
}
\examples{
jm_normal(0, 0.02, lower = 0)
jm_lognormal(0, 0.2, hazard_ratio_for = list(by = 10))
jm_mixture(list(jm_normal(0.3, 0.1), jm_normal(0, 1)), weights = c(0.8, 0.2))
}
