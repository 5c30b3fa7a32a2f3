"""The limits that the mathematics itself sets. Settings read them too, so this imports no numerics."""

# Numbers beyond this size, or positive parameters below its inverse, are mistakes in any unit.
MAGNITUDE = 1e100
LEAST_DF = 0.1


# Of one model, once its terms are expanded.
COEFFICIENTS = 128
CAUSES = 16
