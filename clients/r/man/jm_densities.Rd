\name{jm_densities}
\alias{jm_densities}
\title{Densities on three scales}
\description{
The density of the coefficient, the log hazard ratio and the hazard ratio, with the Jacobian.
}
\usage{
jm_densities(terms, contrasts, at = NULL, ..., joint_prior = NULL,
             service = jm_service())
}
\arguments{
\item{terms}{A \link[=jm_term]{term}, a list of terms, a \link[=jm_fitted]{fit}, or a result that holds terms.}
\item{contrasts}{A \link[=jmprior-package]{table} of moves, as for \code{\link{jm_hazard_ratios}}.}
\item{at}{The hazard ratios at which to evaluate. By default the service chooses them.}
\item{...}{\code{points}: how many to choose.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with \code{densities}.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
glucose <- jm_term("glucose", "mg/dL", jm_normal(0, 0.02), reference_sd = 12)
jm_densities(glucose, list(by = 10), at = c(0.8, 1, 1.25))
\dontshow{\})}
}
