"""A specification as code for the software that will fit it.

A fitting package has a fixed menu of terms. It first plans, which finds its own columns for the model or refuses, and
then writes a prior on those. A modeling language can state any term, and `graph` lays out its nodes.
"""

from collections.abc import Callable
from typing import NamedTuple

from jmprior.analyses.package_defaults import PACKAGE_DEFAULTS
from jmprior.core.coefficients.specification import Specification
from jmprior.core.errors import Refusal
from jmprior.core.terms.model import Model
from jmprior.render.export import inlajoint, jags, jmbayes2, jmpost, nimble, pymc, rstanarm, stan
from jmprior.render.export.columns import Package
from jmprior.render.export.layout import Layout, Script


class Language(NamedTuple):
    write: Callable[[Layout, Specification], Script]
    language: str


TARGETS: dict[str, Package | Language] = {
    "jmbayes2": jmbayes2.PACKAGE,
    "rstanarm": rstanarm.PACKAGE,
    "inlajoint": inlajoint.PACKAGE,
    "jmpost": jmpost.PACKAGE,
    "stan": Language(stan.write, "stan"),
    "jags": Language(jags.write, "jags"),
    "nimble": Language(nimble.write, "r"),
    "pymc": Language(pymc.write, "python"),
}


def package_factors(name: str, model: Model, time_unit: str | None) -> dict[int, float]:
    """For each of the model's columns, the package's own coefficient over it. Refuses terms that it cannot fit."""
    package = TARGETS[name]
    assert isinstance(package, Package)
    columns = package.plan(Layout(model, time_unit))
    # A center changes the SD of a product with time or with a cause's indicator, though it mixes no coefficients.
    per_sd = PACKAGE_DEFAULTS[name].per_term_sd
    if any(
        column.factor is None or (per_sd and column.multiplied and columns.offsets[column.source])
        for column in columns.latent
    ):
        message = f"{columns.package} puts its default on uncentered terms. Give the alternative such terms."
        raise Refusal("not_expressible", message, "default_of")
    return {column.source: column.factor for column in columns.all if column.factor}
