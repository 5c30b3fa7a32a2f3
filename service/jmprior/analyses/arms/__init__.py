"""What the priors imply for the comparison of a treated arm with a control arm."""
