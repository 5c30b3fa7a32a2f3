\name{jm_multivariate_normal}
\alias{jm_multivariate_normal}
\alias{jm_multivariate_student_t}
\title{Joint priors}
\description{
One prior for all the terms that have none of their own. Vectors and matrices are matched to their coefficients
\link[=jmprior-package]{by name}, such as \code{albumin[2]}, or follow their order if they have no names.
}
\usage{
jm_multivariate_normal(mean = NULL, covariance = NULL, sd = NULL,
                       correlation = NULL)
jm_multivariate_student_t(df = NULL, location = NULL, scale_matrix = NULL)
}
\arguments{
\item{mean, location}{The centers.}
\item{covariance}{The covariance matrix. Give this, or \code{sd} with \code{correlation}.}
\item{sd}{The standard deviations.}
\item{correlation}{The correlation matrix; for two terms, one number.}
\item{df}{Degrees of freedom.}
\item{scale_matrix}{The scale matrix, which is not the covariance.}
}
\value{
A prior for any operation's \code{joint_prior}.
}
\examples{
jm_multivariate_normal(c(0, 0), sd = c(0.25, 0.15), correlation = 0.5)
}
