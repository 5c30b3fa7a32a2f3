"""A Cholesky factor that needs no positive definite matrix."""

import numpy as np

from jmprior.core.arrays import Array, without_residue


def triangular_root(root: Array) -> Array:
    """Lower triangular L with L Lᵀ = root rootᵀ, and no more columns than its rank, by Gram-Schmidt on the rows."""
    basis = np.empty((0, root.shape[1]))
    lengths = np.hypot.reduce(root, axis=1, initial=0.0)
    triangle = np.zeros(root.shape)
    for position in np.flatnonzero(lengths):
        rest = direction = root[position] / lengths[position]
        # The second pass removes what rounding left of the first.
        for _ in range(2):
            rest = rest - basis @ rest @ basis
        if (size := np.linalg.norm(rest)) > 1e-12:
            basis = np.vstack([basis, rest / size])
        triangle[position, : len(basis)] = lengths[position] * without_residue(basis @ direction, np.array(4.0))
    return triangle[:, : len(basis)]
