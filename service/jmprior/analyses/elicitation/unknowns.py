"""A prior with parameters left out, as a vector that a search can move, with a first guess from the beliefs."""

import math
from collections.abc import Iterator, Sequence
from typing import Protocol, TypeVar

import numpy as np

from jmprior.analyses.elicitation.beliefs import Belief, infeasible, probabilities, require_reconcilable, spread_of
from jmprior.core.arrays import Array
from jmprior.core.coefficients.blocks import Block
from jmprior.core.coefficients.priors import Prior
from jmprior.core.coefficients.specification import blocks_of
from jmprior.core.distributions.families import MIXTURE, Role
from jmprior.core.errors import Refusal, within

# A truncated prior has run off if its center or scale is this many times as far out as the beliefs reach.
_RUN_OFF = 100
# The relative miss of a quantile that is only rounding.
_EXACT = 1e-11

_Found = TypeVar("_Found", covariant=True)


class Unknown(Protocol[_Found]):
    """A prior with parameters left out. Offsets of zero give a first guess, and an offset of 1 is a large step."""

    columns: Sequence[int]
    size: int
    what: str
    # Whether a location is left out, and whether any other parameter is.
    free: tuple[bool, bool]
    # Whether quite different parameters may meet the same beliefs, so that a search must try every start.
    ambiguous: bool

    def start(self, beliefs: Sequence[Sequence[Belief]]) -> None:
        """Takes each column's share of the beliefs."""

    def at(self, offsets: Array, attempt: int) -> tuple[_Found, list[Block]]: ...


class UnknownPrior:
    def __init__(self, stated: Prior, columns: Sequence[int], name: str, path: str) -> None:
        self.stated, self.columns, self.name, self.path = stated, columns, name, path
        missing, parts = stated.missing, list(stated.parts())
        names = " and ".join(", ".join(dict.fromkeys(each.name for each in missing)).rsplit(", ", 1))
        self.size, self.what = len(missing), f"the {names} of {name}"
        centers = [each.role is Role.LOCATION for each in missing]
        self.free = (any(centers), not all(centers))
        self.truncated = any(part.truncated for part in parts)
        self.ambiguous = stated.family is MIXTURE or (self.truncated and bool(stated.values))
        self._guesses: dict[int, tuple[Prior, float]] = {}

    def start(self, beliefs: Sequence[Sequence[Belief]]) -> None:
        self.beliefs = [belief for own in beliefs for belief in own]

    def at(self, offsets: Array, attempt: int) -> tuple[Prior, list[Block]]:
        if attempt not in self._guesses:
            self._guesses[attempt] = _guess(self.stated, self.beliefs, attempt)
        first, step = self._guesses[attempt]
        prior = _offset(self.stated, first, step, iter(offsets.tolist()))
        with within(self.path):
            return prior, blocks_of(self.columns, prior)

    def in_closed_form(self) -> Prior | None:
        """The family's own guess, where that is the solution and no search is needed.

        Beliefs that this prior cannot meet are refused. Call it only if the contrasts move no other uncertain term.
        """
        require_reconcilable(self.beliefs)
        prior, (lower, upper) = self.stated, self.stated.allowed
        for belief in self.beliefs:
            if not lower < belief.x < upper:
                raise infeasible(
                    f"This belief needs the coefficient of {self.name} to reach {belief.x:.4g}, but under this "
                    f"{prior.family.name} prior it lies between {lower:g} and {upper:g}. Use another family or "
                    "direction.",
                    belief.path,
                )
        if prior.truncated or prior.family is MIXTURE:
            return None
        own, missing = _on_own_scale(prior, self.beliefs), prior.missing
        roles, x, target = {each.role for each in missing}, np.array([belief.x for belief in own]), probabilities(own)
        values = prior.family.guess(prior.values, x, target, 0)
        if Role.SHAPE not in roles:
            if any(math.isnan(values[each.name]) for each in missing):
                raise too_few(self.what)
            crossed = values.get("lower", 0) >= values.get("upper", math.inf)
            if crossed or any(values[each.name] < each.limits[0] for each in missing):
                raise infeasible(
                    f"These beliefs contradict each other or the given parameters, whatever {self.what} may be."
                )
        if not all(each.limits[0] <= values[each.name] <= each.limits[1] for each in missing):
            return None
        found = prior._replace(values={**prior.values, **{each.name: values[each.name] for each in missing}})
        if prior.ratio_for is None and not roles & {Role.SHAPE, Role.LOG_SCALE}:
            return found
        # Any other guess is not least squares on the coefficient's scale, so it counts only if it misses nothing. It is
        # then the only solution for a family without a location, whose shape the ratio of two quantiles sets.
        if prior.family.one_sided and len(own) == len({belief.p_below for belief in own}) == self.size:
            misses = prior.family.distribution(found.values).quantiles(target) / x - 1
            return found if all(abs(miss) < _EXACT for miss in misses.tolist()) else None
        return None

    def ran_off(self, found: Prior) -> bool:
        """Far enough out, a truncated family is an exponential or a uniform, whatever its parameters are."""
        x = np.array([belief.x for belief in _on_own_scale(self.stated, self.beliefs)])
        reach = _RUN_OFF * np.abs([*(x - x[0]), *(end - x[0] for end in found.bounds if math.isfinite(end))]).max()
        centers = {Role.LOCATION: x[0], Role.SCALE: 0.0}
        own = [each for each in self.stated.missing if each.role in centers and each.name in found.values]
        return found.truncated and any(abs(found.values[each.name] - centers[each.role]) > reach for each in own)


def _on_own_scale(prior: Prior, beliefs: Sequence[Belief]) -> Sequence[Belief]:
    """From beliefs about the coefficient to beliefs about the family's own variable."""
    if prior.ratio_for:
        logs = [belief.moved(0.0, prior.ratio_for.difference) for belief in beliefs]
        beliefs = [belief._replace(x=math.exp(min(max(belief.x, -200), 200))) for belief in logs]
    return [belief.moved(0.0, -1.0) for belief in beliefs] if prior.negative else beliefs


def _guess(prior: Prior, beliefs: Sequence[Belief], attempt: int) -> tuple[Prior, float]:
    """A complete prior near the beliefs, and a large step for its center. Later attempts try other shapes."""
    beliefs = _on_own_scale(prior, beliefs)
    x, step = np.array([belief.x for belief in beliefs]), spread_of(beliefs)
    components = []
    for place, component in enumerate(prior.components):
        # Components that started alike would stay alike.
        factor = 2.0 ** (place + attempt - 1)
        widened = [belief.moved(x.mean() * (1 - factor), factor) for belief in beliefs]
        components.append(_guess(component, widened, 0)[0] if component.missing else component)
    values = dict(prior.values)
    if len(values) < len(prior.family.parameters):
        fitted = prior.family.guess(values, x, probabilities(beliefs), attempt)
        for name, role, limits, _ in (each for each in prior.family.parameters if each.name not in prior.values):
            center = x.mean() + step * {"lower": -2, "upper": 2}.get(name, 0)
            fallback = {Role.LOCATION: center, Role.SCALE: step, Role.RATE: 1 / step, Role.LOG_SCALE: math.log(step)}
            values[name] = float(
                np.clip(fitted[name] if fitted[name] >= limits[0] else fallback.get(role, 1.0), *limits)
            )
    return prior._replace(values=values, components=tuple(components)), step


def _offset(stated: Prior, first: Prior, step: float, offsets: Iterator[float]) -> Prior:
    values = dict(first.values)
    for name, role, (least, most), _ in (each for each in stated.family.parameters if each.name not in stated.values):
        offset = next(offsets)
        if role in (Role.LOCATION, Role.LOG_SCALE):
            moved = values[name] + offset * (step if role is Role.LOCATION else 1.0)
        else:
            moved = values[name] * math.exp(min(offset, 230))
        values[name] = min(max(moved, least), most)
    pairs = zip(stated.components, first.components, strict=True)
    return first._replace(values=values, components=tuple(_offset(*pair, step, offsets) for pair in pairs))


def too_few(what: str) -> Refusal:
    return infeasible(
        f"These beliefs do not determine {what}. Add a belief at another probability, or give a parameter."
    )
