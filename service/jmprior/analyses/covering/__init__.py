"""A prior that a fitting package can take, under which a fit's draws can be reweighted to the stated one.

A draw's weight is the stated density over the cover's. If that ratio is at most M, the weights have every moment, and
even where the data say nothing, one draw in M counts. So a cover is chosen to make M small.
"""
