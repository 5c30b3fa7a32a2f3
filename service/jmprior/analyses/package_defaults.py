"""The prior that each fitting package puts on a coefficient when its user sets none: a normal at zero."""

import math
from collections.abc import Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jmprior.core.coefficients.elliptical import Elliptical
from jmprior.core.coefficients.priors import Prior
from jmprior.core.coefficients.specification import Specification, columns_without_prior
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.distributions.families import FAMILIES
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding
from jmprior.core.terms.model import Model


class PackageDefault(NamedTuple):
    title: str
    sd: float
    # The SD is per SD of the term, not per unit of the package's own column.
    per_term_sd: bool
    # The SD for a shared random effect, where that differs.
    random_effect_sd: float | None = None
    # A covariate's SD, per raw unit. None where the default is centered on the covariate's estimate in a Cox fit.
    covariate_sd: float | None = None

    @property
    def name(self) -> str:
        return f"{self.title} default"


PACKAGE_DEFAULTS = {
    "jmbayes2": PackageDefault("JMbayes2", 2.0, per_term_sd=True),
    "rstanarm": PackageDefault("rstanarm", 2.5, per_term_sd=True, covariate_sd=2.5),
    "inlajoint": PackageDefault("INLAjoint", 10.0, per_term_sd=False, random_effect_sd=1.0, covariate_sd=10.0),
    "jmpost": PackageDefault("jmpost", 2.0, per_term_sd=False, covariate_sd=2.0),
}


class DefaultUnknown(Refusal):
    """The request is sound, but the default depends on data that the service does not have."""


class Default(NamedTuple):
    specification: Specification
    # The covariates whose default is not known. No contrast moves them, so a stand-in does no harm, but is not shown.
    unknown: list[int]
    findings: list[Finding]


def default_priors(
    package: PackageDefault,
    model: Model,
    contrasts: Contrasts,
    factors: Mapping[int, float],
    column_sds: Sequence[float | None],
) -> Default:
    """`factors` has, for each column, the package's own coefficient over ours."""
    sds, unknown = [], []
    for index, column in enumerate(model.columns):
        if package.covariate_sd and not model.is_latent(index):
            # A package may multiply out a linear covariate. Any other is a column of the data as it stands.
            linear = column.term.linear and not column.term.scale.onto and column.partner is None
            sds.append(package.covariate_sd / abs(factors.get(index, 1.0) if linear else 1.0))
        elif not model.is_latent(index):
            if contrasts.differences[:, index].any():
                raise DefaultUnknown(
                    "not_expressible",
                    f"A contrast moves the covariate {column.name}, and {package.title}'s default prior for a "
                    "covariate is centered on its estimate in the Cox fit, which only the data can tell. State that "
                    "prior as an alternative of its own.",
                    "default_of",
                )
            unknown.append(index)
            sds.append(1.0)
        elif package.per_term_sd:
            with within("term_sds"):
                sds.append(package.sd / (column_sds[index] or _column_sd(package, model, index)))
        else:
            random_effect = package.random_effect_sd if column.term.feature.random else None
            sds.append((random_effect or package.sd) / abs(factors[index]))
    # A basis's columns each have their own SD, which only a joint prior can hold.
    priors = [
        Prior(FAMILIES["normal"], {"mean": 0.0, "sd": sds[columns[0]]}) if len(columns) == 1 else None
        for columns in model.columns_of
    ]
    shared = np.array(sds)[columns_without_prior(model, priors)]
    joint = Elliptical(math.inf, np.zeros(shared.size), np.diag(shared)) if shared.size else None
    message = (
        f"{package.title} scales its default by each term's SD in its own fit. The SD that is used here is only an "
        "estimate of that, so these hazard ratios are approximate."
    )
    approximate = package.per_term_sd and any(map(model.is_latent, range(len(sds))))
    findings = [Finding("package_caveat", "info", "term_sds", message)] if approximate else []
    return Default(Specification.of(model, priors, joint), unknown, findings)


def _column_sd(package: PackageDefault, model: Model, column: int) -> float:
    """A cause's own term is 0 in the other causes' rows, so its SD depends on the marker's mean too."""
    if (cause := model.columns[column].term.cause) and len(model.causes) > 1:
        raise Refusal(
            "invalid_request",
            f"Give the SD of {model.formula(column)} over the rows of all causes, with 0 in those that are not for "
            f"{cause}. {package.title} scales its default by that, and the marker's SD does not fix it.",
        )
    return model.column_sd(column)
