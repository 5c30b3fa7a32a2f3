"""The mathematics: numpy and scipy only, immutable objects, no JSON or HTTP."""
