"""A model's columns multiplied out into bare ones, which are all that a fitting package has.

Packages do not standardize a latent feature or choose a log's base. Multiplied out, such a column is a constant, which
the baseline hazard absorbs, plus multiples of bare columns. One multiple rescales any prior. Several mix the
coefficients, which keeps only a normal prior in its family.
"""

from collections.abc import Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from jmprior.core.arrays import Array
from jmprior.core.errors import Refusal
from jmprior.core.terms.algebra import Expression, Monomial
from jmprior.core.terms.model import Model
from jmprior.core.terms.relations import Symbols
from jmprior.core.terms.steps import Step
from jmprior.core.terms.transforms import Power


class Variable(NamedTuple):
    """A column of the data."""

    marker: str
    covariate: bool


class Input(NamedTuple):
    """What a term reads: a covariate, or a feature of a modeled trajectory, in the data's unit of time."""

    variable: Variable
    feature: str
    lag: float
    window: float | None


class Factor(NamedTuple):
    read: Input
    steps: tuple[Step, ...] = ()


# A product of factors, markers before covariates.
Product = tuple[Factor, ...]


class BareColumns(NamedTuple):
    """the model's columns = `matrix`.T @ `products` + `offsets`, and so their coefficients = `matrix` @ the model's."""

    products: list[Product]
    matrix: Array
    offsets: list[float]


def bare_columns(model: Model, factors: Sequence[Factor], bare_covariates: bool) -> BareColumns:
    """`factors` has each column's own. A covariate keeps its steps, as a formula can, unless `bare_covariates`."""
    symbols, inputs = Symbols(), [factor.read for factor in factors]

    def factor_of(atom: int, exponent: float) -> Factor | None:
        """An input or one step of it, to some power. None for anything more."""
        kind, argument = symbols.atoms[atom]
        power = () if exponent == 1 else (Power(exponent),)
        if isinstance(kind, Factor):
            return Factor(kind.read, kind.steps + power)
        inner = next((factor for factor in bare if bare[factor] == argument), None)
        return Factor(inner.read, (kind, *power)) if inner and isinstance(kind, Step) else None

    def expression_of(factor: Factor) -> Expression:
        """A factor that does not reduce is left whole, for the package to refuse."""
        if bare_covariates or not factor.read.variable.covariate:
            with suppress(Refusal):
                x = symbols.through(factor.steps, bare[Factor(factor.read)])
                if all(factor_of(*power) for monomial in x for power in monomial):
                    return x
        return symbols.atom(factor)

    def product_of(monomial: Monomial) -> Product:
        own = [factor for power in monomial if (factor := factor_of(*power))]
        return tuple(
            sorted(own, key=lambda each: (each.read.variable.covariate, inputs.index(each.read), repr(each.steps)))
        )

    bare = {Factor(read): symbols.atom(Factor(read)) for read in inputs}
    columns = model.multiplied(symbols, list(map(expression_of, factors)))
    # Within one column, lower powers come first.
    monomials = [
        *dict.fromkeys(m for column in columns for m in sorted(column, key=lambda m: sum(p for _, p in m)) if m)
    ]
    matrix = np.array([[column.get(monomial, 0.0) for column in columns] for monomial in monomials])
    return BareColumns(list(map(product_of, monomials)), matrix, [column.get((), 0.0) for column in columns])
