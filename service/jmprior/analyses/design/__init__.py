"""What a prior is worth in events, and what a number of events can show about one coefficient.

With D events, the coefficient's estimate is taken as normal with variance 1 / (D × the information per event).
"""
