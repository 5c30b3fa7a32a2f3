"""The standard ways to vary a prior, to show how much its implications rest on it."""

import math
from collections.abc import Callable
from functools import partial
from typing import NamedTuple

import numpy as np

from jmprior.core.coefficients.elliptical import Elliptical
from jmprior.core.coefficients.priors import Prior
from jmprior.core.coefficients.specification import Specification
from jmprior.core.distributions.families import FAMILIES, MIXTURE, Role
from jmprior.core.distributions.symmetric import POINT
from jmprior.core.distributions.truncated import Truncated
from jmprior.core.errors import Refusal

_HEAVY_DF = 3.0


class Variation(NamedTuple):
    name: str
    # Takes a prior that is no mixture, and whether it describes a hazard ratio. Gives None if it cannot be so varied.
    of_prior: Callable[[Prior, bool], Prior | None]
    of_joint: Callable[[Elliptical], Elliptical]

    def applied(self, stated: Specification) -> Specification | None:
        """None if it changes nothing. Refuses if any prior cannot be varied, since `name` speaks of them all."""
        names = stated.model.names
        priors = [prior and self.varied(prior, False, name) for prior, name in zip(stated.priors, names, strict=True)]
        # Beside a fit, a term that no contrast moves may have no prior.
        varied = Specification.of(stated.model, priors, stated.joint and self.of_joint(stated.joint), partial=True)
        return None if varied.prior_texts() == stated.prior_texts() else varied

    def varied(self, prior: Prior, of_ratio: bool, name: str) -> Prior:
        of_ratio = of_ratio or prior.ratio_for is not None
        if prior.family is MIXTURE:
            return prior._replace(components=tuple(self.varied(each, of_ratio, name) for each in prior.components))
        varied = self.of_prior(prior, of_ratio)
        if varied is None or any(
            not low <= varied.values[own] <= high for own, _, (low, high), _ in varied.family.parameters
        ):
            raise Refusal("not_expressible", f"The {prior.family.name} prior on {name} cannot be varied that way.")
        return varied


def _widened(factor: float, prior: Prior, of_ratio: bool) -> Prior | None:
    widened = prior.family.widened(prior.values, factor, of_ratio)
    return widened and prior._replace(family=widened[0], values=widened[1])


def widened_prior(prior: Prior, factor: float, name: str) -> Prior:
    """`factor` times the spread of each component. `name` is the term's."""
    return Variation("", partial(_widened, factor), lambda joint: joint).varied(prior, False, name)


def _heavier(prior: Prior, of_ratio: bool) -> Prior | None:
    """A t of the same center and scale. A fixed value has no tails, and those of a Cauchy, say, are heavier already."""
    base = prior.family.standard_form(prior.values)
    if base is POINT or ("df" not in prior.values and min(base.tail_powers) <= _HEAVY_DF):
        return prior
    by_role = {role: prior.values[name] for name, role, _, _ in prior.family.parameters if name != "df"}
    family = FAMILIES["half_student_t" if prior.family.one_sided else "student_t"]
    # In place of a skewed family, a t would change the center and the shape as well as the tails.
    symmetric = (base.base if isinstance(base, Truncated) else base).symmetric
    if of_ratio or not symmetric or by_role.keys() != {each.role for each in family.parameters[1:]}:
        return None
    values = {each.name: by_role[each.role] for each in family.parameters[1:]}
    return prior._replace(family=family, values={"df": min(prior.values.get("df", _HEAVY_DF), _HEAVY_DF), **values})


def _centered(prior: Prior, of_ratio: bool) -> Prior | None:
    """Moves the median to a hazard ratio of 1. A truncated prior is left out, since its bounds would stay behind."""
    role = Role.LOG_SCALE if of_ratio else Role.LOCATION
    centers = {name: prior.values[name] for name, own, _, _ in prior.family.parameters if own is role}
    if prior.truncated or not centers:
        return None
    base, _, scale, _ = prior.family.distribution(prior.values).components[0]
    middle = sum(centers.values()) / len(centers) + (math.log(base.median) if of_ratio else scale * base.median)
    return prior._replace(values={**prior.values, **{name: value - middle for name, value in centers.items()}})


VARIATIONS = (
    Variation("half the spread", partial(_widened, 0.5), lambda joint: joint._replace(root=joint.root / 2)),
    Variation("twice the spread", partial(_widened, 2.0), lambda joint: joint._replace(root=joint.root * 2)),
    Variation("heavier tails", _heavier, lambda joint: joint._replace(df=min(joint.df, _HEAVY_DF))),
    Variation(
        "centered on no association", _centered, lambda joint: joint._replace(location=np.zeros_like(joint.location))
    ),
)
