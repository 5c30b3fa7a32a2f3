"""A prior on one coefficient as it is stated: a family, its parameters, and what bounds or mirrors it."""

import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from jmprior.core.contrasts.moves import Row
from jmprior.core.contrasts.quantities import with_defaults_of
from jmprior.core.contrasts.table import RowGroup, read_contrasts
from jmprior.core.distributions.families import MIXTURE, Family, Parameter, Values
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.errors import Refusal, each_within, within
from jmprior.core.terms.domains import Interval
from jmprior.core.terms.model import Model
from jmprior.core.wording import listed, number

UNBOUNDED = (-math.inf, math.inf)


class RatioFor(NamedTuple):
    """Says that a prior describes the hazard ratio exp(difference × coefficient) of one row."""

    # `row` is as it was sent. `full_row` adds the quantity and the units that were left to their defaults.
    row: Row
    full_row: Row
    difference: float
    label: str

    @staticmethod
    def read(model: Model, term: int, row: Row) -> "RatioFor":
        full = row._replace(quantity=with_defaults_of(model.terms[term], model, row.quantity))
        with within("hazard_ratio_for"):
            contrast = read_contrasts(
                model, [RowGroup(np.arange(1), *full[:2], row.time)], [row.label], lambda _, field: field
            )
            own, cause = model.columns_of[term][0], model.terms[term].cause
            # A shared term's hazard ratio is every cause's.
            differences = contrast.differences[[model.causes.index(cause)] if cause else slice(None)]
            moved = np.flatnonzero(differences.any(axis=0)).tolist()
            if len(model.columns_of[term]) > 1:
                message = "This term has several coefficients, and one hazard ratio cannot describe each. Use elicit."
                raise Refusal("invalid_request", message)
            if others := [model.columns[column].name for column in moved if column != own]:
                raise Refusal(
                    "invalid_request",
                    f"This row moves {listed(others)}, so its hazard ratio does not belong to this term alone. State "
                    "the prior on the coefficient, or use elicit with a contrast for each term.",
                )
            if not moved:
                message = "This row does not change the term, so its hazard ratio is 1 under any prior."
                raise Refusal("zero_contrast", message)
        return RatioFor(row, full, float(differences[0, own]), contrast.labels[0])


class Prior(NamedTuple):
    """The family's X is mirrored if `negative`, then cut to `bounds`, and is then the coefficient or a hazard ratio."""

    family: Family
    # Those that are left out are for elicitation to find.
    values: Values
    bounds: Interval = UNBOUNDED
    negative: bool = False
    ratio_for: RatioFor | None = None
    components: tuple["Prior", ...] = ()
    # Its weight as a component of a mixture.
    weight: float | None = None

    @property
    def truncated(self) -> bool:
        return self.bounds != UNBOUNDED

    def parts(self) -> Iterator["Prior"]:
        """This prior and its components, at any depth."""
        yield self
        for component in self.components:
            yield from component.parts()

    @property
    def missing(self) -> list[Parameter]:
        return [each for part in self.parts() for each in part.family.parameters if each.name not in part.values]

    @property
    def weights(self) -> list[float]:
        for index, component in enumerate(self.components):
            if component.weight is None:
                raise Refusal("invalid_request", "Each component needs a weight.", f"components[{index}].weight")
        weights = [component.weight or 0.0 for component in self.components]
        if abs((total := math.fsum(weights)) - 1) > 0.001 + 1e-12:
            raise Refusal("invalid_request", f"The weights must sum to 1, not {number(total)}.", "components")
        return [weight / total for weight in weights]

    def distribution(self) -> Mixture:
        """The coefficient's distribution."""
        if self.family is MIXTURE:
            weights = self.weights
            built = each_within("components[{}]", Prior.distribution, self.components)
            x = Mixture.mixing(zip(weights, built, strict=True))
        elif len(self.values) < len(self.family.parameters):
            names = [parameter.name for parameter in self.missing]
            raise Refusal("invalid_request", f"A {self.family.name} prior needs {' and '.join(names)}.", names[0])
        else:
            x = self.family.distribution(self.values)
        if self.negative:
            x = x.mirrored
        if self.truncated:
            x = x.truncated(*self.bounds)
        return x if self.ratio_for is None else x.logged().moved(0.0, 1 / self.ratio_for.difference)

    def origins(self, whole: Mixture) -> list[int]:
        """For each component of `whole`, this mixture's distribution, the position of the stated one that gave it."""
        candidates = []
        for index, (weight, component) in enumerate(zip(self.weights, self.components, strict=True)):
            with suppress(Refusal):  # The mixture's bounds may leave nothing of one component.
                own = self._replace(components=(component._replace(weight=1.0),)).distribution()
                candidates += [(index, (each.shift, each.scale, each.support)) for each in own.components if weight]
        rest = iter(candidates)
        return [
            next((index for index, key in rest if key == (each.shift, each.scale, each.support)), candidates[-1][0])
            for each in whole.components
        ]

    @property
    def allowed(self) -> Interval:
        """The coefficients that the family's side and the given bounds allow, whatever the other parameters are."""
        lower, upper = self.values.get("lower", -math.inf), self.values.get("upper", math.inf)
        if self.components:
            lowers, uppers = zip(*(component.allowed for component in self.components), strict=True)
            lower, upper = min(lowers), max(uppers)
        elif self.family.one_sided:
            lower, upper = (-math.inf, 0.0) if self.negative else (0.0, math.inf)
        lower, upper = max(lower, self.bounds[0]), min(upper, self.bounds[1])
        if self.ratio_for:
            lower, upper = sorted((np.log(np.maximum([lower, upper], 0.0)) / self.ratio_for.difference).tolist())
        return lower, upper

    def describe(self) -> str:
        if self.family is MIXTURE:
            pairs = zip(self.weights, self.components, strict=True)
            inside = " + ".join(f"{number(weight)} × {component.describe()}" for weight, component in pairs)
        else:
            inside = ", ".join([f"{each.name} = {number(self.values[each.name])}" for each in self.family.parameters])
        text = f"{'negative ' * self.negative}{self.family.name}({inside})"
        if self.truncated:
            text += f" truncated to [{', '.join(map(number, self.bounds))}]"
        return f"{text} on the hazard ratio for {self.ratio_for.label}" if self.ratio_for else text

    def scaled(self, factor: float) -> "Prior":
        """The prior on factor × the coefficient. One on a hazard ratio keeps its numbers."""
        if self.ratio_for:
            return self
        lower, upper = sorted(bound * factor + 0.0 for bound in self.bounds)
        return self._replace(
            values=self.family.scaled(self.values, factor),
            bounds=(lower, upper),
            negative=self.family.one_sided and self.negative != (factor < 0),
            components=tuple(component.scaled(factor) for component in self.components),
        )

    def with_rows(self, read: Callable[[RatioFor], RatioFor]) -> "Prior":
        """This prior with `read` applied to its `ratio_for`, and to that of each component."""
        components = tuple(component.with_rows(read) for component in self.components)
        return self._replace(ratio_for=self.ratio_for and read(self.ratio_for), components=components)


def mixture_of(parts: Iterable[tuple[float, Prior]]) -> Prior:
    """Each prior becomes a component, with the weight beside it."""
    return Prior(MIXTURE, {}, components=tuple(prior._replace(weight=weight) for weight, prior in parts))
