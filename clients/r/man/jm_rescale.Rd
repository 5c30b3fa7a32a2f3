\name{jm_rescale}
\alias{jm_rescale}
\title{Carry a prior to other units or scales}
\description{
The priors that mean the same for terms described anew.
}
\usage{
jm_rescale(terms, to, contrasts = NULL, ..., joint_prior = NULL,
           service = jm_service())
}
\arguments{
\item{terms}{A \link[=jm_term]{term}, a list of terms, a \link[=jm_fitted]{fit}, or a result that holds terms.}
\item{to}{Each term described anew, \link[=jmprior-package]{by name} or in order, without a prior. For a fit or a result,
  a named list may hold only the terms that change. Knots, \code{over_time} and
  \code{cause} carry over if left out. A kind alone, as in \code{basis = "restricted_cubic"}, takes the old knots.}
\item{contrasts}{A \link[=jmprior-package]{table} of moves, as for \code{\link{jm_hazard_ratios}}. Its numbers
  are in the old terms' units.}
\item{...}{\code{levels}.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with \code{terms}, \code{joint_prior}, \code{causes} and \code{fitted}, which any operation takes whole;
\code{changes}; \code{hazard_ratios}; and \code{if_unchanged}, the hazard ratios that keeping the old numbers would imply.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
glucose <- jm_term("glucose", "mg/dL", jm_normal(0, 0.02), reference_sd = 12)
jm_rescale(glucose, jm_term("glucose", "mmol/L"))$terms
\dontshow{\})}
}
