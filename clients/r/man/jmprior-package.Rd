\name{jmprior-package}
\alias{jmprior-package}
\alias{jmprior}
\docType{package}
\title{Hazard ratios implied by priors in joint models}
\description{
A client for the jmprior service. Describe a model with \code{\link{jm_term}} and
\link[=jm_normal]{a prior}, then ask for \link[=jm_hazard_ratios]{hazard ratios}, an
\link[=jm_rescale]{equivalent prior}, \link[=jm_diagnostics]{diagnostics}, or a
\link[=jm_figure]{figure or report}. Every number and figure comes from the service, which
\code{\link{jm_start}} starts or \code{\link{jm_service}} locates. \code{vignette("jmprior")} goes from a prior to a
protocol. \link{jmprior-results} describes results, errors and warnings.
}
\section{Tables}{
A table is a data frame, a named list for one row, or a list of such rows. Factors are sent as their
labels and row names are ignored. An \code{NA} cell means that its row does not use that column.
Anywhere else \code{NA} is an error, and so are \code{NaN}, dates and time differences everywhere.
Numbers travel in both directions without rounding.
}
\section{Causes}{
Every operation takes \code{causes}, which lists the competing events where the terms do not name them all. The
\code{terms} of a result carry theirs along. Tables have a column \code{cause}, which is \code{NA} without causes, and
for a coefficient that all causes share.
}
\section{Names}{
Vectors, matrices and lists with names are matched by name, and those without go by position. Names that do not
fit are an error.

A joint prior's arrays and an alternative's \code{term_sds} are matched to the coefficients. An alternative's
\code{priors}, and \code{to} in \code{\link{jm_rescale}}, are matched to the terms. A term goes by the name that
\code{$coefficients} shows, or by its name in the list of terms; the coefficients of a basis add \code{[1]},
\code{[2]} and so on. A result's \code{joint_prior} is named, so its \code{terms} can be put in any order.
A mixture's \code{weights} are matched to the names of its \code{components}, and a subject's \code{values} to
those of its \code{times}. A population's arrays and a subject's \code{coefficients} must name one entry
\code{intercept} or \code{(Intercept)}; the other is the slope.

In a named list of alternatives, populations or subjects, each name becomes the \code{name}, \code{marker} or
\code{subject} that is left out.
}
\examples{
# An app to copy. Run it with shiny::runApp().
system.file("shiny", package = "jmprior")
}
