\name{jm_export}
\alias{jm_export}
\title{Code for a fitting package}
\description{
The association structure and its prior, in a fitting package's own conventions.
}
\usage{
jm_export(terms, target, ..., joint_prior = NULL, service = jm_service())
}
\arguments{
\item{terms}{A \link[=jm_term]{term}, a list of terms, a \link[=jm_fitted]{fit}, or a result that holds terms.}
\item{target}{One of \code{jm_catalog()$export_targets}, such as \code{"jmbayes2"}.}
\item{...}{\code{time_unit}: that of the data.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with \code{code}, \code{language} and \code{exported}.
}
\examples{
\dontrun{
glucose <- jm_term("glucose", "mg/dL", jm_normal(0, 0.02), reference_sd = 12)
cat(jm_export(glucose, "rstanarm")$code)
}
}
