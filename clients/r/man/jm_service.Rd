\name{jm_service}
\alias{jm_service}
\alias{jm_health}
\alias{jm_catalog}
\title{Locate the service}
\description{
\code{jm_service()} says where the service is and how to call it; it makes no request.
\code{jm_health()} checks that it is up. \code{jm_catalog()} lists the names that requests can use.
}
\usage{
jm_service(url = Sys.getenv("JMPRIOR_URL", "http://127.0.0.1:8000"),
           api_key = Sys.getenv("JMPRIOR_API_KEY"), timeout = 90, retries = 3)
jm_health(service = jm_service())
jm_catalog(service = jm_service())
}
\arguments{
\item{url}{The service's address, with any path prefix. Redirects are not followed.}
\item{api_key}{Sent as \code{X-API-Key}, unless empty or \code{NULL}. This package never prints it,
  and leaves it out of errors and saved results.}
\item{timeout}{Seconds to wait for each attempt.}
\item{retries}{How often to try again after status 503, waiting as \code{Retry-After} asks. A wait
  longer than \code{timeout} ends the retries. No other failure is retried.}
\item{service}{From \code{jm_service()}.}
}
\value{
A service; a list of \code{status} and \code{versions}; a list of data frames and vectors.
}
\examples{
jm_service("https://priors.example.org/jmprior", timeout = 10)
}
