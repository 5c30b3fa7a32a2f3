\name{jm_import}
\alias{jm_import}
\title{Read a fitter's column names as terms}
\description{
For when only the names are at hand. \code{\link{jm_fitted}} does this itself, with what the fit holds.
}
\usage{
jm_import(source, columns, units = NULL, ..., service = jm_service())
}
\arguments{
\item{source}{\code{"jmbayes2"}, \code{"rstanarm"}, \code{"jm"}, \code{"inlajoint"}, \code{"jmpost"} or \code{"coxph"}.}
\item{columns}{The fitter's names of its coefficients.}
\item{units}{Each marker's natural unit, named after its variable: \code{c(serBilir = "mg/dL")}.}
\item{...}{What names cannot show, such as \code{time_unit}, \code{time_variable}, \code{cause_variable}, \code{responses},
  \code{factors} and \code{bases}. A refusal says which is needed.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with \code{terms}, \code{causes}, \code{imported}, \code{passed_over} and \code{columns}, which
is \code{NA} for a coefficient that the fit holds at 0. \code{\link{jm_fitted}} takes it as \code{terms}.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
jm_import("jmbayes2", c("value(log(y))", "slope(log(y))"), c(y = "mg/dL"), time_unit = "year")
\dontshow{\})}
}
