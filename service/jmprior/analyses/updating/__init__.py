"""What a fit says under each of several priors: the posteriors, their conflict with the data, and tipping points."""
