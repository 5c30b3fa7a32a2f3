"""A specification as code for the software that will fit it.

A fitting package has a fixed menu of terms, and `columns` moves the prior onto them. A modeling language can state any
term, and `graph` lays out its nodes. Each target is one module that spells out one or the other.
"""

from collections.abc import Callable
from typing import NamedTuple

from jmprior.render.export import inlajoint, jags, jmbayes2, jmpost, nimble, pymc, rstanarm, stan
from jmprior.render.export.study import Script, Study


class Target(NamedTuple):
    language: str
    write: Callable[[Study], Script]


TARGETS: dict[str, Target] = {
    "jmbayes2": Target("r", jmbayes2.write),
    "rstanarm": Target("r", rstanarm.write),
    "inlajoint": Target("r", inlajoint.write),
    "jmpost": Target("r", jmpost.write),
    "stan": Target("stan", stan.write),
    "jags": Target("jags", jags.write),
    "nimble": Target("r", nimble.write),
    "pymc": Target("python", pymc.write),
}
