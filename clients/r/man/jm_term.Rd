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
        basis = NULL, over_time = NULL, cause = NULL,
        reference_sd = NULL, range = NULL, name = NULL)
}
\arguments{
\item{marker}{The latent marker's name, or the covariate's.}
\item{unit}{The marker's natural unit, such as \code{"mg/dL"}. Required, except for a covariate.}
\item{prior}{\link[=jm_normal]{The prior} on each of its coefficients. Without one, \code{joint_prior} applies.}
\item{...}{\code{lag} and \code{window}, in \code{time_unit}; \code{modeled_shift}, added before
  \code{modeled_as}; \code{analyte} or \code{molar_mass}, to convert between mass and moles;
  \code{times}, the name of a term to interact with.}
\item{feature}{\code{"value"} (the default), \code{"slope"}, \code{"acceleration"}, \code{"area"},
  \code{"average"}, \code{"change"}, \code{"rate"}, \code{"random_intercept"}, \code{"random_slope"},
  \code{"covariate"}, or a Stein-Fojo curve's \code{"growth_rate"}, \code{"shrinkage_rate"} or \code{"time_to_growth"}.}
\item{time_unit}{Such as \code{"year"}. Required where the feature, a lag, a window or \code{over_time} involves time.}
\item{modeled_as}{The scale of the longitudinal model: \code{"identity"} (the default), \code{"log"},
  \code{"log2"}, \code{"log10"}, \code{"sqrt"} or \code{"logit"}.}
\item{transform}{A \link[=jm_standardize]{step}, or a list of steps applied in order. A step's name,
  such as \code{"log"}, stands for it.}
\item{basis}{A \link[=jm_natural_spline]{spline or steps} of the transformed feature, or what \code{splines::ns()},
  \code{splines::bs()} or \code{rms::rcs()} returned.}
\item{over_time}{Functions of follow-up time that multiply the term: \code{"linear"}, \code{"log"}, or anything that
  \code{basis} takes. A constant part is a term of its own.}
\item{cause}{The competing event whose hazard has this term. Left out, every cause's has.
  See \link[=jmprior-package]{Causes}.}
\item{reference_sd}{The feature's SD on the modeled scale, before \code{transform}.}
\item{range}{\code{c(lower, upper)}: where the feature plausibly lies.}
\item{name}{A unique name. The service generates one if it is left out.}
}
\value{A list of class \code{jmprior_term}. The service checks its content when it is sent.}
\examples{
jm_term("bilirubin", "mg/dL", jm_normal(1, 0.5), transform = "log", range = c(0.3, 30))
jm_term("bilirubin", "mg/dL", jm_normal(0, 0.15), feature = "slope", time_unit = "year")
jm_term("bilirubin", "mg/dL", jm_normal(0, 0.05), over_time = "linear", time_unit = "year", cause = "death")
}
