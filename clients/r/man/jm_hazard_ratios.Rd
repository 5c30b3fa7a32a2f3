\name{jm_hazard_ratios}
\alias{jm_hazard_ratios}
\title{Hazard ratios that a prior implies}
\description{
The prior distribution of the hazard ratio of subject B over subject A. It is conditional on the random
effects, and neither marginal nor causal.
}
\usage{
jm_hazard_ratios(terms, contrasts, levels = 0.95, ..., joint_prior = NULL,
                 service = jm_service())
}
\arguments{
\item{terms}{A \link[=jm_term]{term}, a list of terms, a \link[=jm_fitted]{fit}, or a result that holds terms.}
\item{contrasts}{A \link[=jmprior-package]{table} whose rows each move one quantity: \code{by} a difference, by a
  \code{ratio}, or \code{from} one level \code{to} another. \code{marker}, \code{feature}, \code{lag} and \code{window} say which quantity, where
  there are several. \code{unit} and \code{time_unit} default to the term's. Rows that share a \code{label} form one
  contrast. \code{time} says when the subjects are compared, if a coefficient varies over time.}
\item{levels}{The levels of the central intervals.}
\item{...}{\code{thresholds}: hazard ratios whose tail probabilities are wanted. \code{plausibility}: a list of \code{widest},
  \code{narrowest} and \code{swing}, which set when a prior draws a warning.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with \code{hazard_ratios} (a row per contrast, cause and level) and \code{probabilities} (a
row per contrast, cause and threshold).
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
glucose <- jm_term("glucose", "mg/dL", jm_normal(0, 0.02), reference_sd = 12)
jm_hazard_ratios(glucose, data.frame(by = c(10, 20)), thresholds = 1.5)
\dontshow{\})}
}
