\name{jm_start}
\alias{jm_start}
\alias{jm_stop}
\title{Run the service from R}
\description{
\code{jm_start()} starts the installed service on a free port that only this computer can reach, and waits until it
answers. Every function then uses it. It stops when R ends, even if R is killed, or at \code{jm_stop()}.
}
\usage{
jm_start(command = getOption("jmprior.command", "jmprior"), wait = 60)
jm_stop()
}
\arguments{
\item{command}{The name or path of the \code{jmprior} program, which \code{pip install .} installs from jmprior's source
  folder. Or a program and its first arguments, such as \code{c("python3", "-m", "jmprior")}.}
\item{wait}{The most seconds to wait for it.}
}
\details{
A second call uses the service that is running, or starts a new one if that has ended. \code{jm_start()} sets
\env{JMPRIOR_URL}, so parallel workers that start afterwards share the service. \code{jm_stop()} puts back the earlier
value.

The service takes its settings from \env{JMPRIOR_*} variables, apart from its address, workers, log level and API keys.
The errors have the codes \code{not_installed} and \code{start_failed}. The second shows what the service wrote.
}
\value{
Invisibly, the \link[=jm_service]{service} from \code{jm_start()}, and from \code{jm_stop()} whether there was one to stop.
}
\examples{
\dontshow{if (nzchar(Sys.which(getOption("jmprior.command", "jmprior")[1]))) withAutoprint(\{}
jm_start()
jm_health()$status
jm_stop()
\dontshow{\})}
}
