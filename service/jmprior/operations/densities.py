"""The densities of the coefficient, the log hazard ratio and the hazard ratio, with the Jacobian between them."""

from collections.abc import Iterator

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Mask
from jmprior.core.checks.links import extrapolation, link_findings
from jmprior.core.checks.priors import sign_restrictions
from jmprior.core.contrasts import Contrasts
from jmprior.core.density_grids import chosen_profile
from jmprior.core.distributions.sums import WeightedSums
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.summaries import exponentiated
from jmprior.operations import tables
from jmprior.schemas.answers import INTERPRETATION
from jmprior.schemas.base import require_one_of_at_and_points, require_rows_out
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.densities import DensitiesRequest, DensitiesResponse

_USUAL_POINTS = 200
_WORK_PER_ROW, _WORK_PER_GRID = 30, 10_000


def densities(request: DensitiesRequest) -> DensitiesResponse:
    model, priors = built = request.build()
    contrasts = build_contrasts(model, request.contrasts)
    differences = contrasts.differences
    require_one_of_at_and_points(request.at, request.points)
    points = len(request.at) if request.at else request.points or _USUAL_POINTS
    require_rows_out(len(differences) * points, "contrasts", contrasts.labels)
    work.spend(_WORK_PER_ROW * len(differences) * points)
    sums = priors.log_hazard_ratios(differences)
    require_density(contrasts, sums)

    if request.at:
        ratio = np.tile(request.at, (len(differences), 1))
        x = np.log(ratio)
        density, cdf = sums.density(x), sums.tails(x)[0]
    else:
        work.expect(_WORK_PER_GRID * len(differences))
        profiles = [chosen_profile(priors.log_hazard_ratios(row[None]), points) for row in differences]
        x, density, cdf = np.array(profiles).swapaxes(0, 1)
        ratio = exponentiated(x)
    lone = np.count_nonzero(differences, axis=1) == 1
    difference = np.where(lone, differences.sum(axis=1), np.nan)[:, None]
    per_ratio = np.where(np.isinf(ratio), np.inf, density / ratio)
    jacobian = np.where(np.isinf(ratio), np.inf, 1 / (ratio * np.abs(difference)))
    return {
        "densities": tables.rows_of(
            label=tables.each_repeated(contrasts.labels, points),
            hazard_ratio=ratio,
            log_hazard_ratio=x,
            coefficient=x / difference + 0.0,
            density_hazard_ratio=per_ratio,
            density_log_hazard_ratio=density,
            density_coefficient=density * np.abs(difference),
            jacobian=jacobian,
            cdf=cdf,
        ),
        "coefficients": tables.coefficient_rows(request, built),
        "conversions": tables.conversion_rows(model, contrasts.conversions),
        "findings": tables.finding_rows(
            sign_restrictions(model, priors),
            link_findings(model, priors),
            extrapolation(model, contrasts),
            _null_figures(contrasts, sums.has_atoms, density, np.isinf(per_ratio) | np.isinf(jacobian)),
        ),
        "interpretation": INTERPRETATION,
    }


def require_density(contrasts: Contrasts, sums: WeightedSums) -> None:
    if (discrete := sums.discrete).any():
        first = int(discrete.argmax())
        label, path = repr(contrasts.labels[first]), f"contrasts[{contrasts.first_rows[first]}]"
        if not contrasts.differences[first].any():
            message = f"{label} changes no term, so its hazard ratio is exactly 1. A point mass has no density."
            raise Refusal("zero_contrast", message, path)
        message = f"The prior for {label} puts all its mass on single points, which have no density. Use hazard-ratios."
        raise Refusal("not_expressible", message, path)


def _null_figures(contrasts: Contrasts, has_atoms: Mask, density: Array, overflowed: Mask) -> Iterator[Finding]:
    pole = np.isinf(density)
    for flagged, code, text in (
        (
            has_atoms,
            "point_mass",
            "has a point mass, which has no density. The densities show the rest; the cdf has both",
        ),
        (pole.any(axis=1), "undefined_figure", "has an infinite density at one of the points, which is null"),
        (
            (overflowed & ~pole).any(axis=1),
            "overflow",
            "has figures beyond a double, which are null. Read the log scale",
        ),
    ):
        if np.any(flagged):
            first = int(flagged.argmax())
            message = f"The prior for {contrasts.labels[first]!r} {text}."
            yield Finding(code, "warning", f"contrasts[{contrasts.first_rows[first]}]", message)
