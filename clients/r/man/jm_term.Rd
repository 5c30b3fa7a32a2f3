\name{jm_term}
\alias{jm_term}
\title{Describe a term of the log hazard}
\description{
A term is \code{coefficient * transform(feature(modeled_as(marker)))}. Combine terms with
\code{list()}. A plain named list with the same fields works wherever a term does.
}
\usage{
jm_term(marker, unit = NULL, prior = NULL, ..., feature = NULL,
        time_unit = NULL, modeled_as = NULL, transform = NULL,
        reference_sd = NULL, range = NULL, name = NULL)
}
\arguments{
\item{marker}{The latent marker's name, or the covariate's.}
\item{unit}{The marker's natural unit, such as \code{"mg/dL"}. Required, except for a covariate.}
\item{prior}{\link[=jm_normal]{The prior} on the coefficient. Without one, \code{joint_prior} applies.}
\item{...}{\code{lag} and \code{window}, in \code{time_unit}; \code{modeled_shift}, added before
  \code{modeled_as}; \code{analyte} or \code{molar_mass}, to convert between mass and moles;
  \code{times}, the name of a term to interact with.}
\item{feature}{\code{"value"} (the default), \code{"slope"}, \code{"acceleration"}, \code{"area"},
  \code{"average"}, \code{"change"}, \code{"random_intercept"}, \code{"random_slope"} or \code{"covariate"}.}
\item{time_unit}{Such as \code{"year"}. Required where the feature, a lag or a window involves time.}
\item{modeled_as}{The scale of the longitudinal model: \code{"identity"} (the default), \code{"log"},
  \code{"log2"}, \code{"log10"}, \code{"sqrt"} or \code{"logit"}.}
\item{transform}{A \link[=jm_standardize]{step}, or a list of steps applied in order. A step's name,
  such as \code{"log"}, stands for it.}
\item{reference_sd}{The feature's SD on the modeled scale, before \code{transform}.}
\item{range}{\code{c(lower, upper)}: where the feature plausibly lies.}
\item{name}{A unique name. The service generates one if it is left out.}
}
\value{A list of class \code{jmprior_term}. The service checks its content when it is sent.}
\examples{
jm_term("bilirubin", "mg/dL", jm_normal(1, 0.5), transform = "log", range = c(0.3, 30))
jm_term("bilirubin", "mg/dL", jm_normal(0, 0.15), feature = "slope", time_unit = "year")
}
