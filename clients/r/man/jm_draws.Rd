\name{jm_draws}
\alias{jm_draws}
\title{Draw from the prior}
\description{
Draws for a trial simulator. R's own random numbers are not touched.
}
\usage{
jm_draws(terms, n, seed, contrasts = NULL, ..., joint_prior = NULL,
         service = jm_service())
}
\arguments{
\item{terms}{A \link[=jm_term]{term}, a list of terms, a \link[=jm_fitted]{fit}, or a result that holds terms.}
\item{n}{How many draws.}
\item{seed}{The same seed gives the same draws.}
\item{contrasts}{A \link[=jmprior-package]{table} of moves, as for \code{\link{jm_hazard_ratios}}.}
\item{...}{Further fields of the request.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with \code{coefficient_draws} and \code{contrast_draws}.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
glucose <- jm_term("glucose", "mg/dL", jm_normal(0, 0.02), reference_sd = 12)
jm_draws(glucose, n = 1000, seed = 1)
\dontshow{\})}
}
