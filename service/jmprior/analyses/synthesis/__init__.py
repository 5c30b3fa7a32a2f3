"""From earlier studies of one coefficient to the prior for a new study: a meta-analytic predictive prior.

`heterogeneity` integrates over the SD between studies, which leaves a long mixture of normals. `shortening` finds a
short one that is close to it, and `predictive` puts the two together.
"""
