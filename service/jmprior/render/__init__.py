"""Results as fitter code, figures and the report."""
