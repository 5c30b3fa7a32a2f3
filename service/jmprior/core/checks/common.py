"""The findings that every operation gives."""

from collections.abc import Iterator, Mapping

from jmprior.core.checks.fits import many_sds, poor_mixing
from jmprior.core.checks.links import extrapolation, link_findings
from jmprior.core.coefficients.fits import Draws
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.ranges import ModeledRange, stated_ranges
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.findings import Finding


def common_findings(
    specification: Specification, contrasts: Contrasts | None = None, ranges: Mapping[int, ModeledRange] | None = None
) -> list[Finding]:
    """`ranges` default to those that the terms state."""
    model = specification.model
    ranges = stated_ranges(model) if ranges is None else ranges
    return [
        *(_of_fit(specification, contrasts) if specification.fit else sign_restrictions(specification)),
        *link_findings(model, specification.coefficients, ranges),
        *(extrapolation(model, contrasts, ranges) if contrasts and ranges else ()),
    ]


def _of_fit(specification: Specification, contrasts: Contrasts | None) -> Iterator[Finding]:
    if isinstance(specification.fit, Draws):
        yield from poor_mixing(specification.fit)
    if contrasts and contrasts.labels:
        yield from many_sds(specification, contrasts)


def sign_restrictions(specification: Specification) -> Iterator[Finding]:
    model = specification.model
    for index, prior in enumerate(specification.priors):
        if prior is None:
            continue
        lower, upper = specification.prior.marginal(model.columns_of[index][0]).support
        if lower < upper and (lower >= 0 or upper <= 0):
            yield Finding(
                "sign_restricted",
                "warning",
                f"terms[{index}].prior",
                f"The prior on {model.names[index]} rules out a {'negative' if lower >= 0 else 'positive'} "
                "coefficient, and no data can overturn that. Justify the direction, or use a prior that allows both "
                "signs.",
            )
