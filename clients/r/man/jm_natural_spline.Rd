\name{jm_natural_spline}
\alias{jm_natural_spline}
\alias{jm_b_spline}
\alias{jm_restricted_cubic}
\alias{jm_steps}
\title{Splines and steps, of a marker or of time}
\description{
The columns of \code{splines::ns()}, \code{splines::bs()} and \code{rms::rcs()}, or an indicator for each interval
from the first knot on. Their coefficients are named \code{name[1]}, \code{name[2]} and so on.
}
\usage{
jm_natural_spline(knots, boundary = NULL)
jm_b_spline(knots, boundary = NULL, degree = NULL)
jm_restricted_cubic(knots)
jm_steps(knots)
}
\arguments{
\item{knots}{Ascending, and only the inner ones where there is a \code{boundary}; \code{numeric()} for none. Or what
  \code{ns()}, \code{bs()} or \code{rcs()} returned, which then gives every argument.}
\item{boundary}{The two boundary knots. A natural spline is linear beyond them, and a B-spline ends there.}
\item{degree}{3 by default.}
}
\details{
In a \code{basis}, knots are in the units of what the term's \code{modeled_as} and \code{transform} give, so
\code{ns(log(x))} goes with a log. In \code{over_time}, they are in the term's \code{time_unit}.

Bases with other columns are refused: \code{intercept = TRUE}, \code{options(rcspc = TRUE)}, and those of other
functions.
}
\value{A \code{basis} or an \code{over_time} for \code{\link{jm_term}}.}
\examples{
jm_term("albumin", "g/dL", jm_normal(0, 0.5), basis = jm_natural_spline(c(3.2, 3.7), c(2, 4.6)))
jm_term("albumin", "g/dL", jm_normal(0, 0.5), basis = splines::ns(c(2, 3.1, 3.4, 3.9, 4.6), df = 3))
jm_term("albumin", "g/dL", jm_normal(0, 0.2), over_time = jm_steps(2), time_unit = "year")
}
