"""What a schedule of visits says about a subject's random effects, and the scores of the mixed models' parameters."""

from typing import NamedTuple

import numpy as np

from jmprior.core.arrays import Array, Index
from jmprior.core.errors import Refusal
from jmprior.core.trials.cohort import Cohort
from jmprior.core.wording import number

# A residual SD below this share of the marker's own changes no answer, and would cost the posterior its digits.
_LEAST_NOISE = 1e-4


class EffectsPosterior(NamedTuple):
    """Given the measurements alone, each subject's latent normals are the true ones + `offset` + `root` @ u.

    u is standard normal. At u = 0 each marker has three `residuals`, in residual SDs, and a change of the normals
    takes `design` @ that change from them.
    """

    offset: Array
    root: Array
    residuals: Array
    design: Array
    # Each measurement's row in the mixed model's design, and whether the last of them is a new visit.
    rows: Array
    new: bool


class Measurements:
    """Every marker that is no covariate is measured at each of `times`.

    However many visits have passed, they say what two measurements would whose design U has UᵀU = XᵀX. The rest of
    the residual sum of squares is the same before and after any jump of the score, and so drops out.
    """

    def __init__(self, cohort: Cohort, visits: Array, path: str) -> None:
        covariates = {term.marker for term in cohort.model.terms if term.covariate}
        self.places = [place for place, marker in enumerate(cohort.markers) if marker not in covariates]
        self.markers = len(self.places)
        # A visit at the trial's very end is attended, or is not, however its unit of time was rounded.
        attended = cohort.trial.followed(visits * (1 - 1e-9)) > 1e-6
        self.times = np.minimum(visits[attended & bool(self.places)], cohort.trial.duration)
        _require_residual_sds(cohort, self.places)
        for place in self.places:
            _require_enough(cohort, place, self.times, visits, path)
        self._duration = cohort.trial.duration
        roots = cohort.root.reshape(len(cohort.markers), 2, -1)
        # Which of the cohort's normals are latent, and what each adds to the effects.
        self.latent = np.flatnonzero(roots[self.places].any(axis=(0, 1)))
        self.loadings = roots[:, :, self.latent]
        # The same for the measured markers, with the trial's length as the unit of time.
        own = self.loadings[self.places] * np.array([[1.0], [self._duration]])
        self.sizes = np.sqrt((own**2).sum(axis=(1, 2)))
        sds = np.array([cohort.populations[place].residual_sd for place in self.places], dtype=float)
        self._noisy = sds > 0
        self._in_sds = own / np.maximum(sds, _LEAST_NOISE * np.where(self.sizes > 0, self.sizes, 1.0))[:, None, None]
        self._sds = np.maximum(sds, _LEAST_NOISE * self.sizes)
        # The intercepts (0) and slopes (1) that no random effect stands for: the marker's position, and which.
        self.fixed = [
            (marker, part)
            for marker, root in enumerate(own)
            if root.any(axis=0).sum() == 1
            for part in [1 if root[0].any() else 0]
        ]
        self._designs = _designs(self.times / self._duration)

    def fixed_step(self, marker: int, part: int) -> Array:
        """The change of intercept and slope for which `scores` is the derivative: a residual SD over the trial."""
        return self._sds[marker] * np.eye(2)[part] / self._duration**part  # type: ignore[no-any-return]

    def roots(self, visits: Index) -> Array:
        """For each distinct number of visits, a root of the covariance that is left in the latent normals."""
        return _root(self._design(np.unique(visits), new=False)[1])

    def _design(self, visits: Index, new: bool) -> tuple[Array, Array]:
        """A posterior's `rows` and `design`."""
        rows = np.zeros((visits.size, 3, 2))
        rows[:, :2] = self._designs[visits]
        if new:
            rows[:, 2, 0], rows[:, 2, 1] = 1.0, self.times[visits] / self._duration
        return rows, (rows[:, None] @ self._in_sds).reshape(visits.size, 3 * self.markers, self.latent.size)

    def posterior(self, normals: Array, visits: Index, noise: Array, new: bool, importance: Array) -> EffectsPosterior:
        """After so many `visits`, and if `new` after the next one too.

        The axes of u are turned to run from the direction d with the largest dᵀ `importance` d to that with the least.
        """
        # The covariance depends on the visits alone, so subjects share it.
        distinct, which = np.unique(visits, return_inverse=True)
        rows, design = self._design(distinct, new)
        root = _root(design)
        root = root @ np.linalg.eigh(root.mT @ importance @ root)[1][:, :, ::-1]
        rows, design, root = rows[which], design[which], root[which]
        errors = (noise * [1.0, 1.0, new]).reshape(visits.size, 3 * self.markers, 1)
        offset = root @ (root.mT @ (design.mT @ errors - normals[:, self.latent, None]))
        return EffectsPosterior(
            offset[..., 0], root, (errors - design @ offset).reshape(noise.shape), design, rows, new
        )

    def scores(self, normals: Array, posterior: EffectsPosterior, mean: Array, square: Array) -> Array:
        """From the moments E u and E u uᵀ, and up to terms that are the same before and after a jump.

        The parameters are, in order: the means that are `fixed`, the random effects' means and their whole covariance,
        and the logs of the residual SDs.
        """
        moved = posterior.root @ mean[..., None]
        spread = posterior.root @ square @ posterior.root.mT - moved @ moved.mT
        effects = normals[:, self.latent] + posterior.offset + moved[..., 0]
        products = (spread + effects[:, :, None] * effects[:, None])[:, *np.triu_indices(self.latent.size)]
        shape = posterior.residuals.shape
        residuals = posterior.residuals - (posterior.design @ moved).reshape(shape)
        variances = ((posterior.design @ spread) * posterior.design).sum(axis=2).reshape(shape)
        squares = (residuals**2 + variances).sum(axis=2) - posterior.new
        fixed = [(residuals[:, marker] * posterior.rows[:, :, part]).sum(axis=1) for marker, part in self.fixed]
        return np.column_stack([*fixed, effects, products, squares[:, self._noisy]])


def _root(design: Array) -> Array:
    """R with R Rᵀ = (I + designᵀ design)⁻¹."""
    return np.linalg.inv(np.linalg.cholesky(np.eye(design.shape[2]) + design.mT @ design)).mT


def _designs(times: Array) -> Array:
    """For no visits, the first, the first two and so on: the triangular U with UᵀU = XᵀX, where X has rows (1, t)."""
    counts = np.arange(1.0, times.size + 1)
    means = times.cumsum() / counts
    designs = np.zeros((times.size + 1, 2, 2))
    designs[1:, 0, 0], designs[1:, 0, 1] = np.sqrt(counts), np.sqrt(counts) * means
    # Welford's sum of squares, which has no cancellation.
    designs[2:, 1, 1] = np.sqrt(((times[1:] - means[:-1]) ** 2 * counts[:-1] / counts[1:]).cumsum())
    return designs


def _require_residual_sds(cohort: Cohort, measured: list[int]) -> None:
    for place, (marker, population) in enumerate(zip(cohort.markers, cohort.populations, strict=True)):
        path = f"{cohort.paths[place]}.residual_sd"
        if place in measured and population.residual_sd is None:
            message = f"What a visit says about {marker} depends on its measurement error. Give its residual_sd."
            raise Refusal("invalid_request", message, path)
        if place not in measured and population.residual_sd:
            message = (
                f"{marker} is a covariate, which the event model takes as it was measured. Leave residual_sd out, or "
                "make it a marker whose value is latent."
            )
            raise Refusal("invalid_request", message, path)


def _require_enough(cohort: Cohort, place: int, times: Array, stated: Array, path: str) -> None:
    marker, population, trial = cohort.markers[place], cohort.populations[place], cohort.trial
    if not stated.size:
        raise Refusal("invalid_request", f"{marker} is latent. Give the visits at which it is measured.", path)
    late = ""
    if times.size < stated.size:
        cause = f"the trial ends {number(trial.duration)} {trial.time_unit}s after the first entry"
        if (stated < trial.duration).sum() > times.size:
            cause = f"the dropout_rate, a hazard of {number(trial.dropout_rate)} per {trial.time_unit}, leaves no one"
        late = f" Nobody is still followed at {stated.size - times.size} of them: {cause}."
    reads_slope = any(term.feature.time_power < 0 for term in cohort.model.terms if term.marker == marker)
    if (population.root[1].any() or reads_slope) and np.unique(times).size < 2:
        message = f"These visits cannot identify a slope: {marker} must be measured at two different times at least."
        raise Refusal("invalid_request", message + late, path)
    if times.size < 1 + bool(population.residual_sd):
        message = (
            f"These visits cannot tell the measurement error of {marker} from the differences among subjects. It must "
            "be measured twice at least."
        )
        raise Refusal("invalid_request", message + late, path)
