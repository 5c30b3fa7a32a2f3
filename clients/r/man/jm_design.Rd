\name{jm_design}
\alias{jm_design}
\title{What a prior means for a trial}
\description{
The prior's worth in events, assurance, and the events needed. These are large-sample figures. A marker's
latent term needs \code{pilot} or \code{marker_known_exactly}, and is otherwise refused as \code{measurement_required}.
}
\usage{
jm_design(terms, events = NULL, ..., term = NULL, joint_prior = NULL,
          service = jm_service())
}
\arguments{
\item{terms}{A \link[=jm_term]{term}, a list of terms, a \link[=jm_fitted]{fit}, or a result that holds terms.}
\item{events}{Numbers of events.}
\item{...}{\code{pilot}, a list of the \code{se} and \code{events} of an earlier fit of this coefficient, or
  \code{marker_known_exactly = TRUE}; \code{term_sd}, \code{r_squared} and \code{one_sided_level}; \code{direction}, by default
  the sign of the effect, or else of the prior's median; \code{power} with \code{effect_coefficient}, or
  with \code{effect_hazard_ratio} and \code{contrasts}.}
\item{term}{The term's name, where there are several.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with \code{design}, \code{prior_events}, \code{p_claim} and \code{events_needed}.
}
\examples{
\dontrun{
glucose <- jm_term("glucose", "mg/dL", jm_normal(0, 0.02), reference_sd = 12)
jm_design(glucose, c(100, 400), pilot = list(se = 0.012, events = 80), power = 0.9, effect_coefficient = 0.02)
}
}
