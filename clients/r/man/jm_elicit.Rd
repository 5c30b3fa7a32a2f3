\name{jm_elicit}
\alias{jm_elicit}
\alias{jm_smoothness}
\title{Turn a belief into a prior}
\description{
Solves for the parameters that the priors leave out. Those that are given stay fixed. Statements that do not
determine the prior are refused, and so are several studies of one coefficient, which \code{\link{jm_synthesize}} pools.
}
\usage{
jm_elicit(terms, contrasts = NULL, beliefs = NULL, ..., smoothness = NULL,
          joint_prior = NULL, service = jm_service())
jm_smoothness(contrast, lower, upper, departure, level, term = NULL)
}
\arguments{
\item{terms}{A \link[=jm_term]{term}, a list of terms, a \link[=jm_fitted]{fit}, or a result that holds terms.}
\item{contrasts}{A \link[=jmprior-package]{table} of moves, as for \code{\link{jm_hazard_ratios}}.}
\item{beliefs}{A table of \code{label} and either \code{lower}, \code{upper} and \code{level}, or \code{hazard_ratio} and \code{p_below}.
  A belief, a stance or a study takes a \code{cause} where the hazard ratio differs between causes.
  Beliefs, stances and chips take an \code{expert}: each expert gets a prior, and the result is their mixture.}
\item{...}{\code{stances}: a table of \code{stance}, \code{hazard_ratio} and \code{tail}. \code{studies}: a table of earlier results,
  each a \code{hazard_ratio} with \code{lower}, \code{upper} and \code{level}, an \code{estimate} with \code{se}, or \code{draws}.
  \code{chips}: a table of bins of a hazard ratio, with \code{lower}, \code{upper} and \code{count}.
  \code{experts}: a table of \code{name} and \code{weight}, if the weights are not equal.
  \code{digits}: rounds the parameters that were found to this many significant digits.}
\item{smoothness}{A \code{jm_smoothness()}, or a list of them: one for each term whose basis is to get its prior this way.}
\item{contrast}{The one row, such as \code{list(from = 3, to = 4)}, that the statements are about.}
\item{lower, upper}{The interval for that row's hazard ratio along the linear trend; over time, for its last value
  over its first.}
\item{departure}{The curve lies within this many fold of the line, where it is least certain.}
\item{level}{The probability of each of those two statements.}
\item{term}{The term's name, where there are several.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with complete \code{terms}, \code{joint_prior} and \code{causes}, and \code{fit}: each belief, asked
beside achieved. \code{experts} has each expert's own prior, and \code{disagreements} the medians that lie outside
another's 95\% interval. \code{\link{jm_report}} takes the whole result.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
unknown <- jm_term("glucose", "mg/dL", jm_normal())
jm_elicit(unknown, list(by = 10), list(lower = 0.8, upper = 1.6, level = 0.95))
\dontshow{\})}
}
