\name{jm_fitted}
\alias{jm_fitted}
\alias{print.jmprior_fitted}
\title{Read a fitted model}
\description{
A fit with its terms, which every operation takes in place of \code{terms}. Response scales, links, lags, knots, factor
levels, causes, chains, reference SDs and ranges come from the fit. Anything uncertain is refused by name.
}
\usage{
jm_fitted(fit, units = NULL, time_unit = NULL, ..., stands_for = NULL,
          priors = NULL, joint_prior = NULL, terms = NULL, columns = NULL,
          source = NULL, se = NULL, vcov = NULL, posterior = FALSE,
          service = jm_service())
\method{print}{jmprior_fitted}(x, digits = 4, rows = NULL, ...)
}
\arguments{
\item{fit}{A fit of \code{JMbayes2::jm()}, \code{rstanarm::stan_jm()} or \code{survival::coxph()}. Or, with \code{terms} or
  \code{source}: draws as a matrix, a data frame, an array of iterations by chains by parameters, an \code{mcmc.list} or a
  \pkg{posterior} object; or a vector of estimates. Or a fit that has been read, to give it \code{priors}.}
\item{units}{Each marker's natural unit, named after its variable: \code{c(serBilir = "mg/dL")}.}
\item{time_unit}{The unit in which the data count time, if a term depends on it.}
\item{...}{Further fields of \code{\link{jm_import}}, which replace what the fit says. With \code{terms}, only \code{causes}.}
\item{stands_for}{How a response was computed before the fit: \code{c(logBili = "log(bili)")}.}
\item{priors}{Priors to show beside the fit: a list named by term, one for each of the markers' terms in order, or a
  result of \code{\link{jm_elicit}} or \code{\link{jm_synthesize}} on the same terms.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of all the terms that have none.}
\item{terms}{The terms, where the fit's names are not to be read, or a result of \code{\link{jm_import}}.}
\item{columns}{With \code{terms}, the fit's name for each coefficient. By default the coefficients' own names are looked
  for, and a fit without names goes by position.}
\item{source}{The package that named the draws or estimates, as in \code{\link{jm_import}}.}
\item{se, vcov}{The standard errors of the estimates, or their covariance, which a contrast of several needs.}
\item{posterior}{Whether the estimates are posterior means.}
\item{service}{From \code{\link{jm_service}}.}
\item{x}{A fit that has been read.}
\item{digits, rows}{The significant digits, and the most coefficients, to print.}
}
\details{
A contrast that names no marker moves the one longitudinal marker, or in a Cox model the one variable in \code{units}.
Otherwise give it \code{marker}. A factor's level is a marker named as its column is, such as \code{"sexfemale"}.

\code{\link{jm_elicit}}, \code{\link{jm_export}}, \code{\link{jm_design}} and \code{\link{jm_draws}} are about priors, and use
only the terms. They leave out a covariate that has no prior, is in no product and is in no contrast.
}
\value{
A list of class \code{jmprior_fitted}, with \code{terms}, \code{joint_prior}, \code{causes}, \code{fitted}, the fit's
\code{columns}, \code{coefficients} with their R-hat and effective draws, and \code{findings}.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
cox <- survival::coxph(survival::Surv(time, status == 2) ~ log(bili) + age, survival::pbc)
fit <- jm_fitted(cox, units = c(bili = "mg/dL"))
jm_hazard_ratios(fit, list(ratio = 2))
jm_compare(jm_fitted(fit, priors = jm_normal(0, 1)), list(ratio = 2))
\dontshow{\})}
}
