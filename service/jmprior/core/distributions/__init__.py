"""Families, and the distribution of their weighted sums.

A `Distribution` is a family in standard form. A `Component` shifts and scales one, and every prior is a `Mixture` of
components, most often of one. `sums.WeightedSums` takes the cheapest exact route to each sum of priors: `closed_form`,
or `numerical` with its `convolution` and `tabulation`.
"""
