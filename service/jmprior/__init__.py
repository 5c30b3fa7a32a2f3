"""What a prior on a joint model's association coefficient says about hazard ratios."""

__version__ = "0.2.0"
