\name{jm_diagnostics}
\alias{jm_diagnostics}
\alias{jm_population}
\title{Check a link and a prior before fitting}
\description{
Checks each link's domain against a longitudinal fit, and each prior against meaningful contrasts.
\code{jm_population()} describes a linear mixed model with a random intercept and slope.
}
\usage{
jm_diagnostics(terms, contrasts = NULL, values = NULL, populations = NULL, ...,
               joint_prior = NULL, service = jm_service())
jm_population(mean = NULL, covariance = NULL, follow_up = NULL,
              time_unit = NULL, marker = NULL, residual_sd = NULL,
              unit = NULL, share = NULL)
}
\arguments{
\item{terms}{A \link[=jm_term]{term}, a list of terms, a \link[=jm_fitted]{fit}, or a result that holds terms.}
\item{contrasts}{A \link[=jmprior-package]{table} of moves, as for \code{\link{jm_hazard_ratios}}.}
\item{values}{A table of fitted values on the modeled scale: \code{value}, and optionally \code{subject}, \code{time},
  \code{marker} and \code{feature}.}
\item{populations}{A population, or a list of them.}
\item{residual_sd}{The SD of a measurement about the latent trajectory, for a \link[=jm_trial]{trial}.}
\item{unit}{The marker's unit in the mixed model, if it is not the terms'.}
\item{share}{For a 0/1 covariate, the share of 1s, in place of \code{mean} and \code{covariance}.}
\item{...}{\code{values_are = "observed"}; \code{plausibility}.}
\item{mean}{The mean intercept and slope, \link[=jmprior-package]{by name} or in that order.}
\item{covariance}{The random effects' covariance matrix.}
\item{follow_up}{How long subjects are followed.}
\item{time_unit}{The unit of \code{follow_up} and of the slope.}
\item{marker}{Which marker, where the terms have several.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with \code{domain}, \code{subjects_outside} and \code{hazard_ratios}.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
bilirubin <- jm_term("bilirubin", "mg/dL", jm_normal(1, 0.5), transform = "log")
population <- jm_population(c(2.8, 1.2), matrix(c(14.8, 4.5, 4.5, 2.5), 2), 10, "year")
jm_diagnostics(bilirubin, list(ratio = 2), populations = population)
\dontshow{\})}
}
