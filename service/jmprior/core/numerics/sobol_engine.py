"""SciPy's Sobol engine, ready for use. Importing it takes half a second."""

from scipy.stats.qmc import Sobol

__all__ = ["Sobol"]

# The first engine fills SciPy's shared tables. If that is interrupted, SciPy goes on with the tables empty, and every
# later point is wrong. The service interrupts a slow request, but never an import.
Sobol(1)
