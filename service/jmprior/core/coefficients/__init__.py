"""The distribution of the coefficients, and the priors that state it."""
