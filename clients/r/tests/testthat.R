library(testthat)
library(jmprior)

test_check("jmprior")
