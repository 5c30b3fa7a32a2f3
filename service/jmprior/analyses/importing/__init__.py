"""A fitter's column names as terms. What cannot be read for certain is refused."""
