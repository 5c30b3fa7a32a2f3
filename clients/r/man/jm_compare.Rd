\name{jm_compare}
\alias{jm_compare}
\alias{jm_alternative}
\title{Compare priors}
\description{
The same contrasts under several specifications. \code{jm_alternative()} describes one by \code{changes} to some priors, its own \code{priors}, its own
\code{terms} and \code{joint_prior}, or a package's default.
}
\usage{
jm_compare(terms, contrasts, alternatives = NULL, levels = 0.95, ...,
           joint_prior = NULL, service = jm_service())
jm_alternative(name = NULL, priors = NULL, ..., terms = NULL,
               joint_prior = NULL, default_of = NULL, changes = NULL)
}
\arguments{
\item{terms}{A \link[=jm_term]{term}, a list of terms, a \link[=jm_fitted]{fit}, or a result that holds terms.}
\item{contrasts}{A \link[=jmprior-package]{table} of moves, as for \code{\link{jm_hazard_ratios}}.}
\item{alternatives}{An alternative, or a list of them. A \link[=jm_fitted]{fit} that has priors needs none.}
\item{levels}{The levels of the central intervals.}
\item{name}{The alternative's name in the table.}
\item{priors}{A prior for each term, \link[=jmprior-package]{by name} or in order.}
\item{changes}{Other priors for some terms, in a list that is named by term. The rest keep the request's.}
\item{default_of}{A fitting package, such as \code{"jmbayes2"}.}
\item{...}{For \code{jm_compare()}: \code{name}, \code{thresholds} and \code{plausibility}. For \code{jm_alternative()}: \code{term_sds},
  for a default that scales by the SD of what each coefficient multiplies.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with \code{hazard_ratios} and \code{probabilities} for each \code{specification}.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
glucose <- jm_term("glucose", "mg/dL", jm_normal(0, 0.02), reference_sd = 12)
others <- list(
  jm_alternative("heavier tails", jm_student_t(3, 0, 0.02)),
  jm_alternative(default_of = "jmbayes2")
)
jm_compare(glucose, list(by = 10), others)
\dontshow{\})}
}
