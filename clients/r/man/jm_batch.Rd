\name{jm_batch}
\alias{jm_batch}
\title{Send many requests at once}
\description{
Up to 10,000 requests in one call, which share one request's limits on work, time and size.
One that fails does not stop the rest.
}
\usage{
jm_batch(requests, service = jm_service())
}
\arguments{
\item{requests}{A list, each element of which is \code{list(operation = , body = )}. \code{operation} is a name
such as \code{"hazard-ratios"}, and \code{body} a list of that operation's fields, such as \code{terms} and
\code{contrasts}.}
\item{service}{From \code{\link{jm_service}}.}
}
\value{
A list with the order and names of \code{requests}. Each element is a \link[=jmprior-results]{result}, or for a
request that failed its error, of class \code{jmprior_error}. One warning says how many failed.
A figure or a report is a list of \code{bytes}, \code{media_type} and \code{file_name}.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
requests <- lapply(c(narrow = 0.01, wide = 0.05), function(sd) {
  glucose <- jm_term("glucose", "mg/dL", jm_normal(0, sd))
  list(operation = "hazard-ratios", body = list(terms = glucose, contrasts = list(by = 10)))
})
do.call(rbind, lapply(jm_batch(requests), as.data.frame))
\dontshow{\})}
}
