"""A specification as code for the software that will fit it.

A fitting package has a fixed menu of terms. Its module first plans, which finds its own `columns` for the model or
refuses, and then writes. A modeling language can state any term, and `graph` lays out its nodes.
"""

from collections.abc import Callable
from typing import NamedTuple

from jmprior import __version__
from jmprior.analyses.package_defaults import PACKAGE_DEFAULTS
from jmprior.core.coefficients.specification import Specification
from jmprior.core.errors import Refusal
from jmprior.core.terms.model import Model
from jmprior.render.export import inlajoint, jags, jmbayes2, jmpost, nimble, pymc, rstanarm, stan
from jmprior.render.export.columns import PackageColumns
from jmprior.render.export.layout import Layout, Script
from jmprior.render.export.text import comment
from jmprior.schemas.export import DataSettings


class Target(NamedTuple):
    language: str
    write: Callable[[Layout, Specification], Script]
    plan: Callable[[Layout], PackageColumns] | None = None


TARGETS: dict[str, Target] = {
    "jmbayes2": Target("r", jmbayes2.write, jmbayes2.plan),
    "rstanarm": Target("r", rstanarm.write, rstanarm.plan),
    "inlajoint": Target("r", inlajoint.write, inlajoint.plan),
    "jmpost": Target("r", jmpost.write, jmpost.plan),
    "stan": Target("stan", stan.write),
    "jags": Target("jags", jags.write),
    "nimble": Target("r", nimble.write),
    "pymc": Target("python", pymc.write),
}


def script_for(
    target: str, specification: Specification, data: DataSettings, covered: dict[int, str] | None = None
) -> Script:
    language, write, _ = TARGETS[target]
    script = write(Layout(specification.model, data.time_unit, data.glmms or [], covered), specification)
    made_by = comment(f"Written by jmprior {__version__}.", "//" if language == "stan" else "#")
    return script._replace(lines=[*made_by, *script.lines])


def package_factors(package: str, model: Model, time_unit: str | None) -> dict[int, float]:
    """For each of the model's columns, the package's own coefficient over it. Refuses terms that it cannot fit."""
    plan = TARGETS[package].plan
    assert plan is not None
    columns = plan(Layout(model, time_unit))
    # A center changes the SD of a product with time or with a cause's indicator, though it mixes no coefficients.
    per_sd = PACKAGE_DEFAULTS[package].per_term_sd
    if any(
        column.factor is None or (per_sd and column.multiplied and columns.offsets[column.source])
        for column in columns.latent
    ):
        message = f"{columns.package} puts its default on uncentered terms. Give the alternative such terms."
        raise Refusal("not_expressible", message, "default_of")
    return {column.source: column.factor for column in columns.all if column.factor}
