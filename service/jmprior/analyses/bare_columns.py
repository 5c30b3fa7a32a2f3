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
from jmprior.core.terms.algebra import Expression, Monomial, product
from jmprior.core.terms.model import Model
from jmprior.core.terms.relations import Symbols
from jmprior.core.terms.steps import Step
from jmprior.core.terms.transforms import Power, Standardize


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


class PackageColumn(NamedTuple):
    """A bare product, times a function of time, in the hazard of one cause or of all."""

    position: int
    product: Product
    # The model's column that it stands for, and its coefficient over that column's: None where coefficients mix.
    source: int
    factor: float | None
    # The steps from follow-up time, or None if it is constant over time.
    time: tuple[Step, ...] | None
    cause: str | None

    @property
    def markers(self) -> Product:
        return tuple(factor for factor in self.product if not factor.read.variable.covariate)

    @property
    def covariates(self) -> Product:
        return self.product[len(self.markers) :]

    @property
    def multiplied(self) -> bool:
        """Whether it has a factor that is no marker's."""
        return bool(self.covariates or self.cause) or self.time is not None


class BareColumns(NamedTuple):
    """the model's columns = `matrix`.T @ `columns` + `offsets`, and so their coefficients = `matrix` @ the model's."""

    columns: list[PackageColumn]
    matrix: Array
    offsets: list[float]
    # The model's columns that are not each a multiple of a bare column of their own.
    mixed: list[int]


def bare_columns(
    model: Model,
    factors: Sequence[Factor],
    times: Sequence[tuple[Step, ...] | None],
    causes: Sequence[str | None],
    bare_covariates: bool,
) -> BareColumns:
    """The sequences have an entry per column. A package multiplies by time and cause itself, so those stay whole."""
    sums, offsets = _multiplied_out(model, factors, bare_covariates)
    # For each bare column, its multiple in each of the model's columns that has it.
    rows: dict[tuple[Product, tuple[Step, ...] | None, str | None], dict[int, float]] = {}
    for source, (summands, time, cause) in enumerate(zip(sums, times, causes, strict=True)):
        time_scale = 1.0
        if time and isinstance(unit := time[-1], Standardize):  # Time itself, in another unit than the data's.
            time, time_scale = (), unit.scale
        for own, multiple in summands.items():
            rows.setdefault((own, time, cause), {})[source] = multiple / time_scale
    mixed = sorted({source for row in rows.values() for source in row if len(row) > 1 or len(sums[source]) > 1})
    columns, matrix = [], np.zeros((len(rows), len(sums)))
    for position, ((own, time, cause), row) in enumerate(rows.items()):
        matrix[position, list(row)] = list(row.values())
        source = min(row, key=lambda source: len(sums[source]))
        columns.append(PackageColumn(position, own, source, None if source in mixed else row[source], time, cause))
    return BareColumns(columns, matrix, offsets, mixed)


def _multiplied_out(
    model: Model, factors: Sequence[Factor], bare_covariates: bool
) -> tuple[list[dict[Product, float]], list[float]]:
    """Each column's multiples of bare products, and its constant.

    A covariate keeps its steps, as a formula can, unless `bare_covariates`.
    """
    symbols, inputs = Symbols(), [factor.read for factor in factors]

    def factor_of(symbol: int, exponent: float) -> Factor | None:
        """An input or one step of it, to some power. None for anything more."""
        kind, argument = symbols.known[symbol]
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
        return symbols.symbol(factor)

    def product_of(monomial: Monomial) -> Product:
        own = [factor for power in monomial if (factor := factor_of(*power))]
        return tuple(
            sorted(own, key=lambda each: (each.read.variable.covariate, inputs.index(each.read), repr(each.steps)))
        )

    bare = {Factor(read): symbols.symbol(Factor(read)) for read in inputs}
    alone = list(map(expression_of, factors))
    columns = [
        x if column.partner is None else product(x, alone[column.partner])
        for x, column in zip(alone, model.columns, strict=True)
    ]
    # Products keep the order in which they are first met. Within one column, lower powers come first.
    met = dict.fromkeys(m for x in columns for m in sorted(x, key=lambda m: sum(power for _, power in m)) if m)
    products = {monomial: product_of(monomial) for monomial in met}
    sums = [{own: x[monomial] for monomial, own in products.items() if monomial in x} for x in columns]
    return sums, [x.get((), 0.0) for x in columns]
