"""The prior for a new study, with what the earlier ones say of the mean, the heterogeneity and themselves."""

import math
from collections.abc import Iterator, Sequence
from typing import Literal, NamedTuple

import numpy as np
from scipy import special

from jmprior.analyses.elicitation.studies import default_vague, normal_quantile
from jmprior.analyses.rounding import each_significant, rounded_weights
from jmprior.analyses.synthesis.heterogeneity import Estimates, TauPosterior
from jmprior.analyses.synthesis.shortening import TOLERANCE, Normals, Shortening
from jmprior.core.arrays import Array
from jmprior.core.coefficients.priors import Prior, mixture_of
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.moves import Converted
from jmprior.core.distributions.closed_form import ClosedForm, Stack
from jmprior.core.distributions.families import FAMILIES
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.symmetric import NORMAL
from jmprior.core.findings import Finding
from jmprior.core.summaries import central, exponentiated
from jmprior.core.terms.model import Model
from jmprior.core.wording import counted

# The studies conflict with the heterogeneity prior if it leaves less than this beyond their posterior median, or if at
# that median Cochran's Q has a smaller p-value than the second.
_PRIOR_TAIL, _Q_TAIL = 0.01, 0.001
# Rounding is worth a warning once it moves a probability by this much.
_COARSE = 0.01


class ConvertedStudy(NamedTuple):
    """One study, in the coefficient's unit. `se` is before the discount."""

    name: str
    estimate: float
    se: float
    discount: float
    conversions: Sequence[Converted] = ()

    @property
    def discounted_se(self) -> float:
        return self.se / math.sqrt(self.discount)


class Heterogeneity(NamedTuple):
    """`prior` is on the SD between studies of a contrast's log hazard ratio: `difference` × the coefficient."""

    prior: Prior
    label: str
    difference: float


class Output(NamedTuple):
    """How the prior is to be stated."""

    most_components: int
    robust_weight: float | None = None
    vague: Prior | None = None
    digits: int | None = None


class Band(NamedTuple):
    """A central interval and the median, in the coefficient's unit."""

    lower: float
    median: float
    upper: float


class Spread(NamedTuple):
    """What one SD between studies means: the central studies' hazard ratios, as multiples of the typical one."""

    source: Literal["prior", "posterior"]
    p_below: float
    sd: float
    lower: float
    upper: float
    fold_range: float


class Synthesis(NamedTuple):
    """`specification` has the prior to use. All else describes the studies, before any vague part is mixed in."""

    specification: Specification
    coverage: float
    heterogeneity: Heterogeneity
    studies: Sequence[ConvertedStudy]
    # For each study: its own interval (undiscounted), its posterior, and its mean share in the pooled mean.
    converted: list[Band]
    shrunk: list[Band]
    shares: list[float]
    new_study: Band
    mean: Band
    tau: Band
    spreads: list[Spread]
    # The number of normals that stand for the new study, and the largest error of their distribution function.
    components: int
    error: float
    findings: list[Finding]


def synthesize(
    model: Model,
    studies: Sequence[ConvertedStudy],
    heterogeneity: Heterogeneity,
    mean_prior: tuple[float, float] | None,
    coverage: float,
    output: Output,
) -> Synthesis:
    """`mean_prior` is the mean and SD of a normal, or None for a flat prior."""
    y, se = np.array([(each.estimate, each.discounted_se) for each in studies] + [mean_prior] * bool(mean_prior)).T
    # The work is done about the fixed-effect estimate and in its standard errors, so that no unit matters.
    precisions = (se.min() / se) ** 2
    origin, unit = float(precisions @ y / precisions.sum()), float(se.min() / math.sqrt(precisions.sum()))
    estimates = Estimates((y - origin) / unit, (se / unit) ** 2, np.where(np.arange(y.size) < len(studies), 1.0, 0.0))
    size = abs(heterogeneity.difference)
    tau_prior = heterogeneity.prior.distribution()
    posterior = TauPosterior(estimates, tau_prior.moved(0.0, 1 / size / unit))

    means, sds, shares = _given_tau(estimates, len(studies), posterior.tau)
    target = central([coverage])
    quantiles = ClosedForm([Stack(NORMAL, posterior.weights, means, sds)]).quantiles(target)[0]
    new_study, mean, *shrunk = map(Band._make, (origin + unit * quantiles).tolist())
    tau = unit * posterior.quantiles(target.below)
    z = normal_quantile(coverage)
    spreads = [
        *_spreads("prior", target.below, tau_prior.quantiles(target), z),
        *_spreads("posterior", target.below, size * tau, z),
    ]

    shortening = Shortening(Normals(posterior.weights, means[:, 0], sds[:, 0]))
    short, error = shortening.shortest(output.most_components)
    prior, stated = _as_prior(Normals(short.weights, origin + unit * short.means, unit * short.sds), output)
    if output.digits:
        error = shortening.error(Normals(stated.weights, (stated.means - origin) / unit, stated.sds / unit))
    findings = [
        *_conflict(estimates, studies, tau_prior, tau[1] / unit, size * tau[1]),
        *_remarks(studies, heterogeneity, spreads),
        *_of_rounding(output.digits, error),
    ]
    return Synthesis(
        Specification.of(model, [prior]),
        coverage,
        heterogeneity,
        studies,
        [Band(each.estimate - z * each.se, each.estimate, each.estimate + z * each.se) for each in studies],
        shrunk,
        (posterior.weights @ shares).tolist(),
        new_study,
        mean,
        Band._make(tau.tolist()),
        spreads,
        short.weights.size,
        error,
        findings,
    )


def _given_tau(estimates: Estimates, count: int, tau: Array) -> tuple[Array, Array, Array]:
    """The means and SDs of a new study, of μ and of each study, with a row for each τ; and each study's share in μ.

    With B = se² / (se² + τ²), a study's θ | τ ~ N(B E[μ] + (1 − B) y, B τ² + B² Var[μ]).
    """
    given, squares = estimates.given(tau), tau[:, None] ** 2
    mean, variance, own = given.mean[:, None], given.variance[:, None], estimates.variance[:count]
    pull = own / (own + squares)
    means = np.hstack([mean, mean, pull * mean + squares / (own + squares) * estimates.y[:count]])
    variances = np.hstack([variance + squares, variance, pull * (squares + pull * variance)])
    return means, np.sqrt(variances), variance / (own + squares)


def _spreads(source: Literal["prior", "posterior"], below: Array, sds: Array, z: float) -> list[Spread]:
    rows = np.vstack([below, sds, exponentiated(z * np.outer([-1, 1, 2], sds))]).T.tolist()
    return [Spread(source, *row) for row in rows]


def _as_prior(normals: Normals, output: Output) -> tuple[Prior, Normals]:
    """The prior to return, with any vague part as its last component; and its normals as they were rounded."""
    means, sds = (each_significant(each, output.digits) for each in normals[1:])
    parts = [Prior(FAMILIES["normal"], {"mean": mean, "sd": sd}) for mean, sd in np.array([means, sds]).T.tolist()]
    weights = normals.weights.tolist()
    if output.robust_weight:
        parts.append(output.vague or _vague_for(normals, output.digits))
        weights = [*(weight * (1 - output.robust_weight) for weight in weights), output.robust_weight]
    weights = rounded_weights(weights, output.digits)
    own = np.array(weights[: means.size])
    prior = mixture_of(zip(weights, parts, strict=True)) if len(parts) > 1 else parts[0]
    return prior, Normals(own / own.sum(), means, sds)


def _vague_for(normals: Normals, digits: int | None) -> Prior:
    """A heavy tail would decide the mixture's SD, so its spread is read from its 95% interval."""
    stack = Stack(NORMAL, normals.weights, normals.means[:, None], normals.sds[:, None])
    lower, median, upper = ClosedForm([stack]).quantiles(central([0.95]))[0][0]
    return default_vague(median, (upper - lower) / (2 * normal_quantile(0.95)), digits)


def _conflict(
    estimates: Estimates, studies: Sequence[ConvertedStudy], prior: Mixture, median: float, median_sd: float
) -> Iterator[Finding]:
    """The posterior median of τ is given twice: in the estimates' unit, and in the prior's."""
    if (df := estimates.y.size - 1) == 0:
        return
    given = estimates.given(np.array([median]))
    # The margin keeps a point mass at the median itself.
    if (
        prior.sf(np.array([median_sd * (1 - 1e-9) - 1e-300]))[0] < _PRIOR_TAIL
        or special.chdtrc(df, given.q[0]) < _Q_TAIL
    ):
        misses = (estimates.y - given.mean[0]) ** 2 / (estimates.variance + median**2)
        place = int(misses[: len(studies)].argmax())
        others = "each other, or from the mean's prior," if estimates.y.size > len(studies) else "each other"
        yield Finding(
            "studies_conflict",
            "warning",
            f"studies[{place}]",
            f"The studies differ from {others} by more than the heterogeneity prior expects, and "
            f"{studies[place].name!r} lies furthest out. Check its unit and contrast, or widen that prior.",
        )


def _remarks(
    studies: Sequence[ConvertedStudy], heterogeneity: Heterogeneity, spreads: list[Spread]
) -> Iterator[Finding]:
    if len(studies) < 3:
        typical = spreads[1]
        yield Finding(
            "few_studies",
            "info",
            "heterogeneity.prior",
            "With so few studies, this prior largely sets the result's width. At its "
            f"median, studies' hazard ratios for {heterogeneity.label!r} span a "
            f"{typical.fold_range:.3g}-fold range. Try a wider one too.",
        )
    if any(math.inf in spread for spread in spreads):
        message = "A range of hazard ratios between studies is beyond the range of a double, and is null."
        yield Finding("overflow", "warning", "heterogeneity.prior", message)


def _of_rounding(digits: int | None, error: float) -> Iterator[Finding]:
    if digits and error > TOLERANCE:
        yield Finding(
            "rounded_prior",
            "warning" if error > _COARSE else "info",
            "digits",
            f"Rounded to {counted(digits, 'digit')}, the prior's probabilities are up to {error:.2g} from the exact "
            "ones. More digits bring it closer.",
        )
