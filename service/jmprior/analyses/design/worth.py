"""What a prior is worth in events."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np

from jmprior.core.arrays import Array
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.findings import Finding
from jmprior.core.numerics.quadrature import integral


class Worth(NamedTuple):
    """A prior's worth in events by two measures, each None where it is undefined."""

    elir: float | None
    moment: float | None


def worth(prior: Mixture, information_per_event: float) -> Worth:
    local, sd = _local_information(prior), prior.moments[1]
    per_event = np.float64(information_per_event)
    return Worth(
        None if local is None else float(local / per_event), float(1 / per_event / sd / sd) if sd > 0 else None
    )


def _local_information(prior: Mixture) -> float | None:
    """The prior mean of −(log p)″, or None where the density has a kink, a jump or an atom."""
    if not all(component.base.smooth for component in prior.components):
        return None
    own = sum(component.weight * component.base.information / component.scale**2 for component in prior.components)
    if len(prior.components) == 1 or own == np.inf:
        return own
    # A mixture's information is its components' less the mean variance of their scores, integrated on a unit scale.
    size = min(component.scale for component in prior.components)
    unit = prior.moved(-prior.components[0].shift / size if prior.components[0].base.symmetric else 0.0, 1 / size)

    def lost(x: Array) -> Array:
        standard = [(each, each.standard(x)) for each in unit.components]
        shares = np.array([each.weight * each.base.pdf(z) / each.scale for each, z in standard])
        scores = np.where(shares > 0, [each.base.score(z) / each.scale for each, z in standard], 0.0)
        mean = (shares * scores).sum(axis=0) / shares.sum(axis=0)
        spread = (shares * (scores - mean) ** 2).sum(axis=0)
        return np.where(np.isfinite(spread), spread, 0.0)  # Far out, there is no density left to divide by.

    return own - integral(lost, unit.landmarks, unit.support, negligible=1e-12 * own * size**2) / size**2


def undefined_worth(own: Worth, prior: Mixture, path: str) -> Iterator[Finding]:
    if own.elir is None:
        message = "elir is null: it needs a smooth density, and this prior has a kink, a jump, a pole or a point mass."
        yield Finding("undefined_figure", "info", path, message)
    if own.moment is None:
        fixed = prior.moments[1] == 0
        cause = "a fixed value is worth infinitely many events" if fixed else "the prior has no finite variance"
        yield Finding("moment_undefined", "info", path, f"moment is null: {cause}.")
