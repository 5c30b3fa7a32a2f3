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
\code{\link{jm_service}} locates. \link{jmprior-results} describes results, errors and warnings.
}
\section{Tables}{
A table is a data frame, a named list for one row, or a list of such rows. Factors are sent as their
labels and row names are ignored. An \code{NA} cell means that its row does not use that column.
Anywhere else \code{NA} is an error, and so are \code{NaN}, dates and time differences everywhere.
Numbers travel in both directions without rounding.
}
\examples{
# An app to copy. Run it with shiny::runApp().
system.file("shiny", package = "jmprior")
}
