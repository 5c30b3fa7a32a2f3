\name{jm_export}
\alias{jm_export}
\title{Code for a fitting package}
\description{
The association structure and its prior, in a fitting package's own conventions.
}
\usage{
jm_export(terms, target, ..., cover = NULL, contrasts = NULL,
          joint_prior = NULL, service = jm_service())
}
\arguments{
\item{terms}{A \link[=jm_term]{term}, a list of terms, a \link[=jm_fitted]{fit}, or a result that holds terms.}
\item{target}{One of \code{jm_catalog()$export_targets}, such as \code{"jmbayes2"}.}
\item{...}{\code{time_unit}: that of the data.}
\item{cover}{With \code{TRUE}, a prior that the package cannot take, such as a mixture, is replaced by a covering one.
The fit is then not under the stated prior. The code ends by reweighting its draws to that with \code{\link{jm_update}}.}
\item{contrasts}{With \code{cover}: those that the reweighting reports. By default, a rise of one unit or a doubling.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with \code{code}, \code{language} and \code{exported}.
With \code{cover}, \code{terms} has the priors that the code fits, and \code{covers} those that were replaced. If any
was, \code{update} has the arguments of \code{jm_update()}, but for \code{fitted$draws}.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
glucose <- jm_term("glucose", "mg/dL", jm_normal(0, 0.02), reference_sd = 12)
cat(jm_export(glucose, "rstanarm")$code)

glucose$prior <- jm_laplace(0, 0.02)
cat(jm_export(glucose, "jmbayes2", cover = TRUE, contrasts = list(by = 10))$code)
\dontshow{\})}
}
