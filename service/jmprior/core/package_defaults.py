"""The prior that each fitting package puts on an association coefficient when its user sets none: a normal at zero."""

from typing import NamedTuple


class PackageDefault(NamedTuple):
    title: str
    sd: float
    # The SD is per SD of the term, not per unit of the package's own column.
    per_term_sd: bool
    # The SD for a shared random effect, where that differs.
    random_effect_sd: float | None = None


PACKAGE_DEFAULTS = {
    "jmbayes2": PackageDefault("JMbayes2", 2.0, per_term_sd=True),
    "rstanarm": PackageDefault("rstanarm", 2.5, per_term_sd=True),
    "inlajoint": PackageDefault("INLAjoint", 10.0, per_term_sd=False, random_effect_sd=1.0),
    "jmpost": PackageDefault("jmpost", 2.0, per_term_sd=False),
}
