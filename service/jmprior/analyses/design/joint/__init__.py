"""The information in the joint likelihood of a planned trial.

A subject's likelihood is a product over time: of each visit's measurements given the past, and of the hazard given
the past. So the score is a martingale, and its variance is the expected sum of its squared jumps:

    I = E Σ_visits (s after − s before)(…)ᵀ + E [event] (s with the event − s without it)(…)ᵀ

Here s is the score of all that has been seen of a subject, which by Fisher's identity is the posterior mean of the
score that known random effects would give. Visits and events are sampled apart, so rare events are no noisier.
"""
