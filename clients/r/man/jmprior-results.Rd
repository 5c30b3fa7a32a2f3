\name{jmprior-results}
\alias{jmprior-results}
\alias{print.jmprior_result}
\alias{plot.jmprior_result}
\title{Results, errors and warnings}
\description{
A result is a list under the service's field names. Its tables are data frames whose columns have the
same types even when empty; a figure that is infinite or undefined is \code{NA}, and \code{findings}
says why. \code{coefficients} shows how each term was understood. \code{as.data.frame()} gives the main
table. \code{print()} rounds, and leaves out details and empty columns. \code{plot()} shows the service's figure and needs the \pkg{png} package.
}
\usage{
\method{print}{jmprior_result}(x, digits = 4, rows = NULL, ...)
\method{plot}{jmprior_result}(x, ..., service = NULL)
}
\arguments{
\item{x}{A result.}
\item{digits, rows}{The significant digits, and the most rows of each table, to print. By default a table of up to
  48 rows is printed whole, and a longer one gives its first 10.}
\item{...}{For \code{plot()}, arguments of \code{\link{jm_figure}}, such as \code{figure} or \code{title}.}
\item{service}{By default the service that gave the result; for one that was saved and read back,
  \code{jm_service()}.}
}
\value{Invisibly, \code{x} from \code{print()} and the figure from \code{plot()}.}
\section{Errors}{
Errors have the classes \code{jmprior_error} and \code{jmprior_error_<code>}, and the fields \code{code},
\code{status}, \code{request_id} and \code{errors}: a data frame of \code{path}, \code{code},
\code{message} and \code{r_hint}, which is advice for R or else \code{NA}. Paths count from 0, so \code{terms[0]} is the first term. To the service's codes the
package adds \code{not_installed}, \code{start_failed}, \code{unreachable}, \code{timeout} and \code{unexpected_answer}, which is for any answer that is not the
service's, such as a proxy's sign-in page. No file is then written.
}
\section{Warnings}{
Each finding of severity \code{warning} or \code{error} is also an R warning, with the classes
\code{jmprior_warning} and \code{jmprior_warning_<code>}, and the fields \code{code}, \code{severity} and
\code{path}.
}
\examples{
term <- jm_term("glucose", "mg/dL", jm_normal(0, NA))
tryCatch(jm_hazard_ratios(term, list(by = 10)), jmprior_error = function(error) error$errors)
}
