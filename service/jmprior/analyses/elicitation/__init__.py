"""From statements about hazard ratios to the priors that they determine.

Every statement becomes quantiles of a contrast's log hazard ratio (`beliefs`, `chips`, `studies`). `solver` works out
which priors each bears on. `search` then finds a family's parameters, and `joint` a joint normal or t. `experts` does
that for each expert, and pools the results.
"""
