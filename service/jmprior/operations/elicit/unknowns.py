"""Priors with parameters left out, as vectors that a search can move, with a first guess from the beliefs."""

import math
from collections.abc import Sequence
from typing import NamedTuple, Protocol

import numpy as np
from scipy import special

from jmprior.core.arrays import Array
from jmprior.core.distributions.blend import standard_quantiles
from jmprior.core.distributions.symmetric import NORMAL, student_t
from jmprior.core.elicitation import Belief, by_contrast, fit_linear, probabilities
from jmprior.core.errors import within
from jmprior.schemas import limits
from jmprior.schemas.joint_priors import AnyJointPrior, joint_schema
from jmprior.schemas.priors import (
    DifferenceFor,
    FixedPrior,
    LogNormalPrior,
    MixturePrior,
    OneSidedPrior,
    PriorBase,
    UniformPrior,
)

# Parameters that are searched on the log scale, with their limits. The others move in steps of the prior's spread.
_WIDEST = (1 / limits.MAGNITUDE, limits.MAGNITUDE)
_POSITIVE = {
    "sd": _WIDEST,
    "scale": _WIDEST,
    "rate": _WIDEST,
    "df": (limits.LEAST_DF, 1e6),
    "shape": limits.SHAPES,
    "sdlog": limits.SDLOGS,
}
_USUAL_DF = 4.0


class Guess(NamedTuple):
    prior: PriorBase
    # The step for parameters that are not positive.
    spread: float
    # Whether it is the least-squares solution itself, and what rules any solution out.
    final: bool = False
    flaw: str = ""


def guess(
    prior: PriorBase, beliefs: Sequence[Belief], weights: Array, difference_for: DifferenceFor, attempt: int = 0
) -> Guess:
    """`beliefs` are about the coefficient. Later attempts try other shapes."""
    if prior.hazard_ratio_for is not None:
        with within("hazard_ratio_for"):
            moved = [belief.moved(0.0, difference_for(prior.hazard_ratio_for)[0]) for belief in beliefs]
        beliefs = [belief._replace(x=math.exp(min(max(belief.x, -200), 200))) for belief in moved]
    if isinstance(prior, OneSidedPrior) and prior.direction == "negative":
        beliefs = [belief.moved(0.0, -1.0) for belief in beliefs]
    x = np.array([belief.x for belief in beliefs])
    spread = float(np.ptp(x) / 4 or np.abs(x).max() or 1.0)
    if isinstance(prior, MixturePrior):
        components = []
        for place, component in enumerate(prior.components):
            # Components that started alike would stay alike.
            widened = [
                belief._replace(x=x.mean() + (belief.x - x.mean()) * 2.0 ** (place + attempt - 1)) for belief in beliefs
            ]
            components.append(
                guess(component, widened, weights, difference_for).prior if component.missing else component
            )
        return Guess(prior.model_copy(update={"components": components}), spread)

    values = _solved(prior, beliefs, x, weights, attempt)
    flaw = "too few" if any(math.isnan(value) for value in values.values()) else ""
    for name, value in values.items():
        if name in _POSITIVE:
            flaw = flaw or ("reversed" if value <= 0 else "")
            usable = value if value > 0 else 1 / spread if name == "rate" else spread
            values[name] = min(max(usable, _POSITIVE[name][0]), _POSITIVE[name][1])
        elif math.isnan(value):
            values[name] = (
                float(x.mean()) + spread * {"lower": -2, "upper": 2}.get(name, 0) if name != "meanlog" else 0.0
            )
    exact = not prior.truncated and not {"df", "shape"} & set(prior.missing)
    linear = exact and prior.hazard_ratio_for is None and not isinstance(prior, LogNormalPrior)
    completed = prior.model_copy(update={name: values[name] for name in prior.missing})
    return Guess(completed, spread, linear, flaw if exact else "")


def _solved(prior: PriorBase, beliefs: Sequence[Belief], x: Array, weights: Array, attempt: int) -> dict[str, float]:
    """The missing parameters. Once a shape is chosen, a family's quantiles are linear in the rest."""
    target, ones = probabilities(beliefs), np.ones(x.size)
    given = {name: getattr(prior, name) for name in prior.parameters}

    def line(names: Sequence[str], columns: Sequence[Array], y: Array) -> dict[str, float]:
        fitted = fit_linear(np.array(columns).T, y, [given.get(name) for name in names], weights)
        return dict(zip(names, fitted, strict=True))

    if isinstance(prior, FixedPrior):
        return line(["value"], [ones], x)
    if isinstance(prior, UniformPrior):
        p = np.array([belief.p_below for belief in beliefs])
        return line(["lower", "upper"], [1 - p, p], x)
    logs = np.log(np.maximum(x, 1e-3 * np.abs(x).min() or 1e-100))
    if isinstance(prior, LogNormalPrior):
        return line(["meanlog", "sdlog"], [ones, standard_quantiles(NORMAL, target)], logs)

    shape = {}
    if "df" in prior.missing:
        shape["df"] = _USUAL_DF * (1, 0.2, 10)[attempt]
    if "shape" in prior.missing:
        if given["rate"]:
            near = float(np.nan_to_num(special.gdtrib(given["rate"], beliefs[0].p_below, np.exp(logs[0])), nan=2.0))
        else:
            # A gamma is close to a lognormal of this spread.
            sdlog = line(["meanlog", "sdlog"], [ones, standard_quantiles(NORMAL, target)], logs)["sdlog"]
            near = sdlog**-2 + 0.3 / max(sdlog, 1) if sdlog > 0 else 2.0
        shape["shape"] = min(max(near * (1, 0.1, 10)[attempt], limits.SHAPES[0]), limits.SHAPES[1])
    *leading, last = (name for name, power in prior.parameters.items() if power)
    unit = dict.fromkeys(leading, 0.0) | {last: 1.0} | shape
    bare = prior.model_copy(update={**unit, "lower": None, "upper": None, "hazard_ratio_for": None})
    base = bare.build(_no_rows).pieces[0].base
    z = standard_quantiles(base.mirrored if getattr(prior, "direction", "") == "negative" else base, target)
    if last != "rate":
        return shape | line([*leading, last], [ones] * len(leading) + [z], x)
    return shape | {"rate": given["rate"] or 1 / (line(["scale"], [z], x)["scale"] or math.nan)}


def _no_rows(_: object) -> tuple[float, str]:
    raise AssertionError("A bare family has no hazard_ratio_for.")


class Draft(NamedTuple):
    """A specification's priors while they are being solved."""

    priors: list[PriorBase | None]
    joint: AnyJointPrior | None


class Unknowns(Protocol):
    size: int

    def write(self, draft: Draft, offsets: Array) -> Draft:
        """The draft with these unknowns set. Offsets of zero give the first guess."""


class TermUnknowns:
    def __init__(self, index: int, stated: PriorBase, first: Guess) -> None:
        self.index, self.stated, self.first, self.size = index, stated, first, len(stated.missing)

    def write(self, draft: Draft, offsets: Array) -> Draft:
        prior = (
            self._offset(self.stated, self.first.prior, offsets.tolist()[::-1]) if offsets.any() else self.first.prior
        )
        return draft._replace(priors=[prior if index == self.index else own for index, own in enumerate(draft.priors)])

    def _offset(self, stated: PriorBase, first: PriorBase, offsets: list[float]) -> PriorBase:
        if isinstance(stated, MixturePrior) and isinstance(first, MixturePrior):
            pairs = zip(stated.components, first.components, strict=True)
            return first.model_copy(update={"components": [self._offset(*pair, offsets) for pair in pairs]})
        values = {}
        for name in stated.missing:
            start, offset = getattr(first, name), offsets.pop()
            if name in _POSITIVE:
                values[name] = float(np.clip(start * np.exp(offset), *_POSITIVE[name]))
            else:
                values[name] = (
                    float(np.clip(start + offset, -230, 230))
                    if name == "meanlog"
                    else start + offset * self.first.spread
                )
        return first.model_copy(update=values)


class ContrastUnknowns:
    """A joint prior under which k contrasts have their own centers and spreads, and the given `correlation`."""

    def __init__(
        self, differences: Array, beliefs: Sequence[Belief], df: float, location: Array | None, correlation: Array
    ) -> None:
        """`differences` has a row for each contrast that `beliefs` mention, in their order, and a column per term."""
        # Each coefficient is brought to a like size first, so that units do not decide the rounding.
        size = np.abs(differences).max(axis=0)
        self.inverse = np.linalg.inv(differences / size) / size[:, None]
        self.df, self.location, self.correlation = df, location, correlation
        centers = [None] * len(differences) if location is None else (differences @ location).tolist()
        self.center, self.spread = np.array(list(map(self._fitted, by_contrast(beliefs).values(), centers))).T
        self.size = len(differences) * (2 if location is None else 1)

    def _fitted(self, beliefs: Sequence[Belief], center: float | None) -> list[float]:
        z = standard_quantiles(student_t(self.df), probabilities(beliefs))
        return fit_linear(np.array([np.ones(z.size), z]).T, np.array([belief.x for belief in beliefs]), [center, None])

    def correlate(self, differences: Array, beliefs: Sequence[Sequence[Belief]]) -> None:
        """Take the least correlations that give further contrasts their spreads, as far as a matrix can hold them."""
        shares = differences @ self.inverse
        spreads = np.array(
            [self._fitted(own, center)[1] for own, center in zip(beliefs, shares @ self.center, strict=True)]
        )
        known = spreads > 0
        parts = (shares * self.spread)[known] / spreads[known, None]
        first, second = np.triu_indices(self.spread.size, 1)
        between = np.zeros(self.correlation.shape)
        between[first, second] = np.linalg.lstsq(2 * parts[:, first] * parts[:, second], 1 - (parts**2).sum(axis=1))[0]
        between += between.T
        self.correlation = np.eye(self.spread.size) + between / max(1.0, -np.linalg.eigvalsh(between)[0])

    def write(self, draft: Draft, offsets: Array) -> Draft:
        count = self.spread.size
        root = self.inverse * (self.spread * np.exp(offsets[:count]))
        location = (
            self.inverse @ (self.center + self.spread * offsets[count:]) if self.location is None else self.location
        )
        return draft._replace(joint=joint_schema(self.df, location, root @ self.correlation @ root.T))


class JointUnknowns:
    """A joint prior's centers or SDs, where its matrix or its correlation is given."""

    def __init__(self, stated: AnyJointPrior, fields: Sequence[str], center: Array, spread: Array) -> None:
        self.stated, self.fields, self.center, self.spread = stated, fields, center, spread
        self.size = center.size * len(fields)

    def write(self, draft: Draft, offsets: Array) -> Draft:
        values = {
            field: (self.spread * np.exp(own) if field == "sd" else self.center + self.spread * own).tolist()
            for field, own in zip(self.fields, offsets.reshape(len(self.fields), -1), strict=True)
        }
        return draft._replace(joint=self.stated.model_copy(update=values))
