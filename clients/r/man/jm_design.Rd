\name{jm_design}
\alias{jm_design}
\title{What a prior means for a trial}
\description{
Whether a trial can show the sign of one coefficient: the prior's worth in events, a test's power and assurance, what
a Bayesian decision rule does, and the events needed. This is a test of an association, not a comparison of treatment
arms. These are large-sample figures. A marker's latent term needs a \code{trial} with its \code{populations}, or
\code{pilot}, or \code{marker_known_exactly}, and is otherwise refused as \code{measurement_required}.
}
\usage{
jm_design(terms, events = NULL, ..., term = NULL, trial = NULL,
          populations = NULL, schedules = NULL, cause_shares = NULL,
          success_probability = NULL, design_prior = NULL,
          joint_prior = NULL, service = jm_service())
}
\arguments{
\item{terms}{A \link[=jm_term]{term}, a list of terms, a \link[=jm_fitted]{fit}, or a result that holds terms.}
\item{events}{Numbers of events.}
\item{...}{\code{pilot}, a list of the \code{se} and \code{events} of an earlier fit of this coefficient, or
  \code{marker_known_exactly = TRUE}; \code{term_sd}, \code{r_squared} and \code{one_sided_level}; \code{direction}, by default
  the sign of the effect, or else of the prior's median; \code{power} with \code{effect_coefficient}, or
  with \code{effect_hazard_ratio} and \code{contrasts}; the true effects for \code{by_effect}, as
  \code{true_coefficients}, or as \code{true_hazard_ratios} with \code{contrasts}; \code{include_bias = FALSE}, which
  saves time.}
\item{term}{The term's name, where there are several.}
\item{trial}{From \code{\link{jm_trial}}, with its \code{visits}. The standard error is then that of its joint model.}
\item{populations}{From \code{\link{jm_population}}, with \code{residual_sd} for each marker. A list may be named by marker.}
\item{schedules}{Visits to compare with the trial's own: a list of vectors of times, named by their labels.}
\item{cause_shares}{With competing causes, each one's share of the trial's events: a vector named by cause.}
\item{success_probability}{Adds a Bayesian rule: the claim succeeds when its posterior probability reaches this.}
\item{design_prior}{\link[=jm_normal]{A prior} for assurance to average over. By default, the term's own.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A \link[=jmprior-results]{result} with \code{design}, \code{prior_events}, \code{p_claim} and \code{events_needed}.
A Bayesian rule fills the columns of \code{design} from \code{critical_estimate} on, among them \code{type_one_error},
\code{bayes_power} and \code{bayes_assurance}. It also gives \code{bayes_events_needed}, and in \code{by_effect} the
chance of success and the bias of the posterior median at each true effect.
A trial fills \code{subjects} and \code{subjects_needed}, and \code{schedules} and \code{by_schedule} compare its visits.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
glucose <- jm_term("glucose", "mg/dL", jm_normal(0, 0.02), reference_sd = 12)
jm_design(glucose, c(100, 400), pilot = list(se = 0.012, events = 80), power = 0.9, effect_coefficient = 0.02)

bilirubin <- jm_term("bilirubin", "mg/dL", jm_normal(1.2, 0.6), modeled_as = "log")
mixed <- jm_population(c(0.5, 0.2), matrix(c(0.995, 0.0716, 0.0716, 0.0293), 2), time_unit = "year", residual_sd = 0.349)
trial <- jm_trial("year", accrual = 2, follow_up = 4, median_time = 9, visits = 0:5)
jm_design(bilirubin, 100, trial = trial, populations = mixed, schedules = list(quarterly = seq(0, 5.75, 0.25)))

treated <- jm_term("treated", feature = "covariate", prior = jm_normal(-0.2, 0.2), reference_sd = 0.5)
jm_design(treated, 400, success_probability = 0.975, design_prior = jm_normal(-0.1, 0.15))
\dontshow{\})}
}
