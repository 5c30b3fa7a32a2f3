\name{jm_standardize}
\alias{jm_standardize}
\alias{jm_log}
\alias{jm_power}
\alias{jm_hinge}
\alias{jm_square}
\alias{jm_sqrt}
\alias{jm_exp}
\alias{jm_expit}
\alias{jm_abs}
\title{Steps of a term's transform}
\description{Functions that a term applies to its feature \code{x}, in order.}
\usage{
jm_standardize(center, scale)
jm_log(reference = NULL, base = NULL)
jm_power(exponent)
jm_hinge(knot)
jm_square()
jm_sqrt()
jm_exp()
jm_expit()
jm_abs()
}
\arguments{
\item{center, scale}{The step is \code{(x - center) / scale}.}
\item{reference, base}{The step is \code{log(x / reference, base)}. By default they are 1 and e.}
\item{exponent}{The step is \code{x^exponent}.}
\item{knot}{The step is \code{max(x - knot, 0)}.}
}
\value{A step for \code{\link{jm_term}}'s \code{transform}.}
\examples{
jm_term("glucose", "mg/dL", jm_normal(0, 0.1), transform = list(jm_standardize(100, 12), jm_square()))
}
