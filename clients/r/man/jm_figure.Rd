\name{jm_figure}
\alias{jm_figure}
\alias{jm_report}
\title{Figures and the report}
\description{
A figure drawn by the service, and one self-contained HTML or Word document that supports a prior's justification.
Neither raises findings as warnings; \code{\link{jm_diagnostics}} does.
}
\usage{
jm_figure(terms, contrasts = NULL, figure = NULL, ..., file = NULL,
          format = NULL, joint_prior = NULL, service = jm_service())
jm_report(terms, contrasts = NULL, ..., file = NULL, format = NULL,
          joint_prior = NULL, service = jm_service())
}
\arguments{
\item{terms}{A \link[=jm_term]{term}, a list of terms, a \link[=jm_fitted]{fit}, or a result that holds terms. To the
  report, a result of \code{\link{jm_elicit}}, \code{\link{jm_synthesize}}, \code{\link{jm_update}},
  \code{\link{jm_design}} or \code{\link{jm_arms}} brings the request that it came from. Without \code{contrasts},
  \code{jm_figure} draws the answers that are listed under Details.}
\item{contrasts}{A \link[=jmprior-package]{table} of moves, as for \code{\link{jm_hazard_ratios}}.}
\item{figure}{\code{"density"}, \code{"forest"}, \code{"curve"} or \code{"trajectory"}. By default the density,
  or the forest for an estimate, which has no density. Details has the figures of answers.}
\item{...}{For both: \code{title}; \code{level}; \code{alternatives}, as for \code{\link{jm_compare}}; \code{curve} and
  \code{trajectory}, lists of the arguments of \code{\link{jm_curves}} and \code{\link{jm_trajectories}}. For a
  figure: \code{width} and \code{height} in inches, and \code{dpi}. For the report: \code{rationale}; \code{targets}, for fitter code;
  \code{design}, a list of the arguments of \code{\link{jm_design}}; \code{values} and \code{populations}, as for
  \code{\link{jm_diagnostics}}; \code{include_values = TRUE}, to keep subjects' identifiers and values in it;
  \code{beliefs}, \code{stances} and \code{studies}, as for \code{\link{jm_elicit}}, to show asked beside achieved;
  \code{heterogeneity}, \code{robust_weight} and \code{digits}, as for \code{\link{jm_synthesize}}; \code{fitted},
  \code{thresholds} and \code{tipping}, as for \code{\link{jm_update}}; \code{arms}, a list of the arguments of \code{\link{jm_arms}};
  \code{cover = TRUE}, as for \code{\link{jm_export}}. \code{design} and \code{arms} can also be results for the same
  terms and priors, and \code{fitted} a \link[=jm_fitted]{fit} that has these terms among others.}
\item{file}{Where to save it, if anywhere.}
\item{format}{\code{"png"} or \code{"svg"} for a figure, and \code{"html"} or \code{"docx"} for the report. By default
  the extension of \code{file}, or else the first of these.}
\item{joint_prior}{\link[=jm_multivariate_normal]{The prior} of the terms that have none.}
\item{service}{From \code{\link{jm_service}}.}
}
\details{
\code{jm_figure(result)} draws these results, and \code{plot(result)} shows them. The first figure is the default.
\tabular{ll}{
\code{\link{jm_synthesize}} \tab \code{"forest"} of the studies, or \code{"density"} of the prior \cr
\code{\link{jm_elicit}}, with experts \tab \code{"density"} or \code{"forest"} of each expert and the pool \cr
\code{\link{jm_update}} \tab \code{"forest"} or \code{"density"} of the posteriors, or \code{"tipping"}, which is the default
  where it was asked for \cr
\code{\link{jm_design}} \tab \code{"power"} against the events, or \code{"success"} against the true effect \cr
\code{\link{jm_arms}} \tab \code{"survival"} with both hazard ratios, or the log-rank test's \code{"power"}
}
}
\value{
A list of the figure's \code{bytes} and \code{format}, which \code{plot()} shows if it is a png; a list of the report's
\code{html}, or of a Word file's \code{bytes}. Both are invisible when saved.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
old <- setwd(tempdir())
glucose <- jm_term("glucose", "mg/dL", jm_normal(0, 0.02), reference_sd = 12)
sizes <- jm_design(glucose, c(100, 400), marker_known_exactly = TRUE, effect_coefficient = 0.02)
jm_figure(sizes, figure = "success", file = "success.svg")
jm_figure(glucose, list(by = 10), file = "prior.svg")
jm_report(glucose, list(by = 10), rationale = "No earlier study.", file = "prior.html")
jm_report(glucose, list(by = 10), file = "prior.docx")
setwd(old)
\dontshow{\})}
}
