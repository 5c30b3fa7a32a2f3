"""The density of each contrast's log hazard ratio, at given points or at points where it plots well."""

from collections.abc import Iterator
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.core import work
from jmprior.core.arrays import Array, Index, Mask
from jmprior.core.checks.hazard_ratios import first_of
from jmprior.core.coefficients.protocol import Coefficients, Source, Sums
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.numerics.roots import Probabilities
from jmprior.core.summaries import exponentiated
from jmprior.core.wording import listed

# The grid leaves out this much at an unbounded end, and stops where the hazard ratio would leave a double's range.
_TAIL = 5e-4
_LARGEST_LOG = 700.0
_SEEDS = 13
_SMOOTHED = Finding(
    "smoothed_density",
    "info",
    "fitted.draws",
    "The densities are kernel estimates, with the bandwidth of R's density(). The cdf is that of the draws themselves.",
)


class Profile(NamedTuple):
    """One log hazard ratio's density and cdf at ascending points."""

    x: Array
    density: Array
    cdf: Array


class Densities(NamedTuple):
    """A row per contrast and a column per point. The coefficient's figures are nan unless just one column moves."""

    hazard_ratio: Array
    log_hazard_ratio: Array
    coefficient: Array
    density_hazard_ratio: Array
    density_log_hazard_ratio: Array
    density_coefficient: Array
    jacobian: Array
    cdf: Array


def densities(
    coefficients: Coefficients, contrasts: Contrasts, at: list[float] | int
) -> tuple[Densities, Index, list[Finding]]:
    """`at` is the hazard ratios, or how many to choose. With h = exp(d α), p(h) = p(α) / (h |d|) = p(log h) / h.

    Also returns the rows of `contrasts` that are shown.
    """
    differences = contrasts.differences
    work.spend(work.Cost.ROW * len(differences) * (at if isinstance(at, int) else len(at)))
    sums = coefficients.project(differences)
    shown, findings = _with_density(contrasts, sums.discrete)
    if shown.size < len(differences):
        sums = coefficients.project(differences := differences[shown])
    if isinstance(at, int):
        rows = work.each(list(differences))
        profiles = [chosen_profile(coefficients.project(row[None]), at, coefficients.source) for row in rows]
        x, density, cdf = np.array(profiles).swapaxes(0, 1)
        ratio = exponentiated(x)
    else:
        x = np.log(ratio := np.tile(at, (len(differences), 1)))
        density, cdf = sums.density(x), sums.tails(x)[0]
    d = np.where(np.count_nonzero(differences, axis=1) == 1, differences.sum(axis=1), np.nan)[:, None]
    per_ratio = np.where(np.isinf(ratio), np.inf, density / ratio)
    jacobian = np.where(np.isinf(ratio), np.inf, 1 / (ratio * np.abs(d)))
    findings += _findings(contrasts, shown, sums, np.isinf(density), np.isinf(per_ratio) | np.isinf(jacobian))
    if coefficients.source.sampled:
        findings.append(_SMOOTHED)
    return Densities(ratio, x, x / d + 0.0, per_ratio, density, density * np.abs(d), jacobian, cdf), shown, findings


def _with_density(contrasts: Contrasts, discrete: Mask) -> tuple[Index, list[Finding]]:
    """A contrast must have a density for some cause. A marker need not be in every cause's hazard."""
    per_contrast = len(contrasts.causes) or 1
    if (without := discrete.reshape(-1, per_contrast).all(axis=1)).any():
        own = int(without.argmax()) * per_contrast + np.arange(per_contrast)
        first = int(own[contrasts.differences[own].any(axis=1).argmax()])
        label, path = repr(contrasts.title(first)), contrasts.path(first)
        if not contrasts.differences[first].any():
            message = f"{label} changes no term, so its hazard ratio is exactly 1. A point mass has no density."
            raise Refusal("zero_contrast", message, path)
        message = f"The hazard ratio of {label} takes only single values, which have no density. Use hazard-ratios."
        raise Refusal("not_expressible", message, path)
    findings = []
    if left_out := np.flatnonzero(discrete).tolist():
        titles = listed(repr(contrasts.title(row)) for row in left_out)
        message = f"The table leaves out {titles}, where the hazard ratio takes only single values and has no density."
        findings.append(Finding("point_mass", "warning", contrasts.path(left_out[0]), message))
    return np.flatnonzero(~discrete), findings


def _findings(contrasts: Contrasts, shown: Index, sums: Sums, pole: Mask, overflowed: Mask) -> Iterator[Finding]:
    atom = "a point mass, which has no density. The densities show the rest; the cdf has both"
    for flagged, code, text in (
        (sums.has_atoms, "point_mass", atom),
        (pole.any(axis=1), "undefined_figure", "an infinite density at one of the points, which is null"),
        ((overflowed & ~pole).any(axis=1), "overflow", "figures beyond a double, which are null. Read the log scale"),
    ):
        if np.any(flagged):
            names = first_of(np.asarray(flagged), lambda place: repr(contrasts.title(int(shown[place]))))
            path = contrasts.path(int(shown[flagged.argmax()]))
            yield Finding(code, "warning", path, f"For {names}, the distribution has {text}.")


def profile_at(sums: Sums, x: Array) -> Profile:
    return Profile(x, sums.density(x[None])[0], sums.tails(x[None])[0][0])


def chosen_profile(sums: Sums, points: int, source: Source) -> Profile:
    """For a single sum. Starts from quantiles, then splits the gaps that straight lines would draw worst."""
    if source.sampled:  # A kernel estimate has no narrow peaks to find.
        ends = sums.quantiles(Probabilities.of(np.array([_TAIL, 1 - _TAIL])))[0][0]
        return profile_at(sums, np.linspace(ends[0], ends[1], points))
    profile = profile_at(sums, _seeds(sums, min(points, _SEEDS)))
    sizes = [profile.x.size]
    while sizes[-1] < points:
        sizes.append(min(sizes[-1] + max(sizes[-1] // 2, 1), points))
    rounds = np.diff(sizes).tolist()
    for wanted in work.each(rounds, rounds):
        work.spend(work.Cost.GRID_ROUND + 4 * work.Cost.CELL * profile.x.size)
        x, density, cdf = profile
        width, mass = np.diff(x), np.diff(cdf)
        drawn = width * np.nan_to_num(density[1:] + density[:-1], posinf=0.0) / 2
        # Where the line's area far exceeds the mass, there is a peak at one end, and the new point goes near it.
        near = np.clip(np.nan_to_num(mass / drawn, nan=1.0), 0.01, 0.5)
        middle = x[:-1] + width * np.where(density[:-1] > density[1:], near, 1 - near)
        need = np.cbrt(np.abs(drawn - mass)) + 0.3 * width / (x[-1] - x[0]) + 0.3 * mass
        # Tiny gaps come last, or an atom or a jump would attract every new point.
        need[width <= 1e-9 * (x[-1] - x[0])] *= 1e-9
        split = np.argsort(-need, kind="stable")[:wanted]
        added = middle[split]
        # Mass that the density at a gap's ends does not explain is a narrow component, and a quantile lands on it.
        if (hidden := (mass[split] > 3 * drawn[split]) & (mass[split] > 1e-7)).any() and not sums.has_atoms[0]:
            inside = sums.quantiles(Probabilities.of(cdf[split[hidden]] + 0.47 * mass[split[hidden]]))[0][0]
            added[hidden] = np.clip(inside, x[split[hidden]], x[split[hidden] + 1])
        merged = [np.concatenate(pair) for pair in zip(profile, profile_at(sums, added), strict=True)]
        profile = Profile(*(column[np.argsort(merged[0], kind="stable")] for column in merged))
    return profile


def _seeds(sums: Sums, count: int) -> Array:
    # Slightly off center: an exact 1/2 can fall in the gap of an even mixture, where a quantile is ill-conditioned.
    scores = np.linspace(1, -1, count) * special.ndtri(_TAIL)
    scores[1:-1] += 0.0123
    x = sums.quantiles(Probabilities.of(special.ndtr(scores)))[0][0]
    if x[0] == x[-1]:
        x = x + np.linspace(-1, 1, count) * max(abs(x[0]), 1.0) * 1e-3  # An atom holds nearly everything.
    for end, bound in zip((0, -1), sums.supports()[:, 0], strict=True):
        if abs(bound - x[end]) < 0.25 * (x[-1] - x[0]):
            # A bound is shown, from just inside, unless the density has a pole there.
            inside = bound + 1e-9 * (x[end] - bound) + np.sign(x[end] - bound) * 16 * np.spacing(abs(bound))
            at_bound, at_quantile = sums.density(np.array([[inside, x[end]]]))[0]
            x[end] = inside if at_bound <= 2 * at_quantile else x[end]
    if abs(x[count // 2]) < _LARGEST_LOG:
        x = np.clip(x, -_LARGEST_LOG, _LARGEST_LOG)
    return np.unique(np.clip(x, -1e300, 1e300))
