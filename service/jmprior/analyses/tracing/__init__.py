"""An analysis's result with the further points that a figure's lines need."""

# Fewer points are not joined: a straight line between them could be far from the curve.
FEWEST_JOINED = 15
