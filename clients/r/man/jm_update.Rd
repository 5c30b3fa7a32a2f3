\name{jm_update}
\alias{jm_update}
\title{The posterior under several priors}
\description{
Combines an estimate with each prior, or reweights posterior draws from the prior that they were fitted under to each
alternative. It also says whether the data conflict with each prior, and where a conclusion changes as one is weakened.
}
\usage{
jm_update(terms, contrasts, alternatives = NULL, levels = 0.95, ...,
          fitted = NULL, tipping = NULL, joint_prior = NULL,
          service = jm_service())
}
\arguments{
\item{terms}{A \link[=jm_fitted]{fit} with its priors. Or, with \code{fitted}, a \link[=jm_term]{term}, a list of terms,
  or a result that holds terms. With draws, the priors are those that the model was fitted under.}
\item{contrasts}{A \link[=jmprior-package]{table} of moves, as for \code{\link{jm_hazard_ratios}}.}
\item{alternatives}{An \link[=jm_alternative]{alternative}, or a list of them.}
\item{levels}{The levels of the central intervals.}
\item{...}{\code{name}, \code{thresholds} and \code{time_unit}.}
\item{fitted}{A list of \code{estimate} with \code{se} or \code{covariance}, or of \code{draws}.}
\item{tipping}{A list that states a conclusion (\code{label}, \code{cause}, \code{direction}, \code{hazard_ratio},
  \code{probability}) and how to weaken the prior (\code{vary}, which is \code{"robust_weight"} or \code{"discount"};
  \code{term}, \code{vague}, \code{specification}, \code{points}). Give at least one.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with \code{hazard_ratios}, \code{probabilities}, \code{conflict}, \code{components}
and \code{reweighting} for each \code{specification}, and \code{tipping_points} and \code{tipping_curve}. Where
reweighting cannot be trusted, the figures are \code{NA}, with a warning.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
glucose <- jm_term("glucose", "mg/dL", jm_normal(0.02, 0.005))
jm_update(glucose, list(by = 10), fitted = list(estimate = 0.01, se = 0.008),
          alternatives = jm_alternative("vague", changes = list(glucose = jm_normal(0, 0.1))),
          tipping = list(vary = "discount", probability = 0.975))
\dontshow{\})}
}
