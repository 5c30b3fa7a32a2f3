\name{jm_synthesize}
\alias{jm_synthesize}
\title{Turn earlier studies into a prior}
\description{
Pools studies of one coefficient, each in its own unit and contrast, into the prior for a new study: the
meta-analytic predictive prior. One study is enough.
}
\usage{
jm_synthesize(terms, contrasts, studies, heterogeneity, ...,
              robust_weight = NULL, vague = NULL, digits = NULL,
              service = jm_service())
}
\arguments{
\item{terms}{One \link[=jm_term]{term}, or a \link[=jm_fitted]{fit} whose marker has one. If it has a normal prior, that is the prior of the studies' mean; else the
  mean's prior is flat.}
\item{contrasts}{A \link[=jmprior-package]{table} of moves, as for \code{\link{jm_hazard_ratios}}.}
\item{studies}{A table with a row for each study: a \code{hazard_ratio} with \code{lower}, \code{upper}, \code{level}
  and its contrast's \code{label}; or an \code{estimate} with \code{se}, and its \code{unit} and \code{time_unit}. Each
  may have a \code{name} and a \code{discount}.}
\item{heterogeneity}{The \link[=jm_normal]{prior} on the SD between studies of a contrast's log hazard ratio. With
  several contrasts, a list of that contrast's \code{label} and the \code{prior}.}
\item{...}{\code{level}: that of the result's intervals.}
\item{robust_weight, vague}{The weight of a vague prior to mix in, and that prior: by default a normal at zero, ten
  times as wide as the rest.}
\item{digits}{Rounds the prior to this many significant digits.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with \code{terms}, whose prior is a short mixture of normals; \code{pooled}, the
exact intervals of a new study, the mean and the heterogeneity; \code{studies}, as converted and as shrunk;
\code{heterogeneity}, as ranges of hazard ratios between studies; and \code{mixture_error}.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
studies <- data.frame(estimate = c(0.008, 0.11), se = c(0.001, 0.02), unit = c("mm", "cm"))
jm_synthesize(jm_term("SLD", "mm"), list(by = 10), studies, jm_half_normal(0.05))
\dontshow{\})}
}
