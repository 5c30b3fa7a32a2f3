"""The subjects who enter a trial, and the model's columns for each of them as time goes on."""

from collections.abc import Iterator, Mapping, Sequence
from itertools import product
from types import MappingProxyType
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.core import work
from jmprior.core.arrays import Array, Mask
from jmprior.core.checks.populations import Population, by_marker
from jmprior.core.contrasts.trajectories import Polynomial, feature_over_time, settled
from jmprior.core.errors import Refusal
from jmprior.core.limits import MAGNITUDE
from jmprior.core.numerics.nodes import normal_nodes, sobol_normal_nodes
from jmprior.core.terms.domains import domain
from jmprior.core.terms.model import Model
from jmprior.core.terms.steps import evaluate, inputs_giving
from jmprior.core.trials.trial import Trial
from jmprior.core.units import DAYS_PER
from jmprior.core.wording import number

# For each marker, the coefficients of the polynomial in time that is added to its trajectory.
Shifts = Mapping[str, Array]
UNTREATED: Shifts = MappingProxyType({})

_LINES = [Polynomial(line) for line in np.eye(2)]
_MOST_BINARY = 6
_BISECTIONS = 40
# The share of subjects who may lie outside a link's domain at any one time.
_MOST_OUTSIDE = 1e-4


class Subjects(NamedTuple):
    """Subjects who stand for the whole population, with weights that add up to 1."""

    effects: Array
    weights: Array


class Cohort:
    """A subject is an array of `effects`: for each of `markers`, their intercept and slope less the mean ones.

    `populations` and `paths` have an entry for each marker, on the terms' modeled scale and in the trial's time unit.
    `shares` has the share of 1s in each binary covariate.
    Markers are independent. The covariates in `at_zero` need no population: without one they are 0 for everyone.
    """

    def __init__(
        self, model: Model, trial: Trial, stated: Sequence[tuple[str | None, Population]], at_zero: Sequence[str] = ()
    ) -> None:
        _require_supported(model)
        self.model, self.trial = model, trial
        self.markers = list(dict.fromkeys(term.marker for term in model.terms))
        self.populations: list[Population] = []
        self.paths: list[str] = []
        found = by_marker(model, stated)
        for marker in self.markers:
            terms = [term for term in model.terms if term.marker == marker]
            covariate = all(term.covariate for term in terms)
            if marker in found:
                path, population = found[marker]
            elif covariate and marker in at_zero and not any(term.onto_scale for term in terms):
                path, population = "populations", Population(np.zeros(2), np.zeros((2, 2)), None, None)
            else:
                what = "its mean and covariance, or for a 0/1 covariate its share" if covariate else "its mixed model"
                message = f"The hazard depends on how {marker} varies among subjects. Add {what} to populations."
                if covariate and at_zero and marker not in at_zero:
                    message += " If it marks the treated arm, add it to treatment instead."
                raise Refusal("invalid_request", message, "populations")
            if any(term.covariate for term in terms) and (population.mean[1] or population.root[1].any()):
                message = f"{marker} is a covariate, which has no slope. Give one mean and one variance."
                raise Refusal("invalid_request", message, f"{path}.mean")
            self.populations.append(population.per(trial.time_unit))
            self.paths.append(path)
        self._marker_of = [self.markers.index(term.marker) for term in model.terms]
        self._binary = [place for place, each in enumerate(self.populations) if each.binary]
        self.shares = np.array([self.populations[place].mean[0] for place in self._binary])
        if len(self._binary) > _MOST_BINARY:
            raise Refusal("limit_exceeded", f"The limit is {_MOST_BINARY} covariates with a share.", "populations")
        # The normal effects, in one row, are root @ (standard normals).
        self.root = self._root()
        # For each term whose link is in steps, the levels of its feature at which it jumps.
        self.jumps = {
            index: [level for knot in term.basis.knots for level in inputs_giving(term.transform, knot)]
            for index, term in enumerate(model.terms)
            if term.basis and term.basis.stepped
        }

    def _root(self) -> Array:
        size, directions = 2 * len(self.markers), []
        for place, population in enumerate(self.populations):
            if population.binary:
                continue
            # Rows of length 1 make the rank the same in any units.
            sds = np.hypot.reduce(population.root, axis=1)[:, None]
            _, values, axes = np.linalg.svd(population.root / np.where(sds > 0, sds, 1.0))
            own = np.zeros((size, rank := int((values > 1e-9).sum())))
            own[2 * place : 2 * place + 2] = population.root if rank == 2 else population.root @ axes[:rank].T
            directions.append(own)
        return np.hstack([np.zeros((size, 0)), *directions])

    def subjects(
        self, count: float, radius: float, seed: int, root: Array | None = None, crowded: bool = False
    ) -> Subjects:
        """About `count` of `normal_nodes`, for each combination of the binary covariates.

        `root` replaces the cohort's own, for a caller who knows that only some directions matter.
        """
        root = self.root if root is None else root
        # A grid gains nothing on an integrand that jumps, and spends most of its points in the tails.
        if self.jumps and root.shape[1]:
            return self.subjects_at(*sobol_normal_nodes(root.shape[1], count, seed), root)
        return self.subjects_at(*normal_nodes(root.shape[1], count, radius, seed, crowded), root)

    def subjects_at(self, normals: Array, weights: Array, root: Array) -> Subjects:
        """Those whose effects are root @ each row of `normals`, for each combination of the binary covariates."""
        ones = np.array(list(product((0.0, 1.0), repeat=self.shares.size)))
        effects = self.effects(np.tile(normals @ root.T, (len(ones), 1)), ones.repeat(len(normals), axis=0))
        return Subjects(effects, np.outer(np.where(ones, self.shares, 1 - self.shares).prod(axis=1), weights).ravel())

    def effects(self, normal: Array, ones: Array | Mask) -> Array:
        """From a row per subject of their normal effects, and of whether each binary covariate is 1."""
        effects = normal.reshape(len(normal), -1, 2)
        effects[:, self._binary, 0] = ones - self.shares
        return effects

    def population(self, marker: str) -> Population:
        return self.populations[self.markers.index(marker)]

    @property
    def mean_subject(self) -> Array:
        """The effects of one subject on every mean trajectory."""
        return np.zeros((1, len(self.markers), 2))

    def feature(self, index: int, times: Array, shifts: Shifts = UNTREATED) -> tuple[Array, Array, Array]:
        """One term's feature: the mean subject's, what the shifts add, and what a unit of each effect adds (2 rows).

        A shift is a fixed effect of the mixed model, so it leaves a subject's random effects as they are.
        """
        term, unit = self.model.terms[index], self.trial.time_unit
        loadings = np.array([feature_over_time(term, line, times, unit) for line in _LINES])
        zeros = np.zeros(times.size)
        if term.feature.random:
            return zeros, zeros, loadings
        added = (
            feature_over_time(term, Polynomial(shifts[term.marker]), times, unit) if term.marker in shifts else zeros
        )
        return self.population(term.marker).mean @ loadings, added, loadings

    def mean_features(self, index: int, times: Array, shifts: Shifts) -> tuple[Array, Array, Array, Array]:
        """As `feature`, for a link to read: the mean subject's untreated, then treated, and then the other two."""
        term, unit = self.model.terms[index], self.trial.time_unit
        mean, added, loadings = self.feature(index, times, shifts)
        line = Polynomial(self.population(term.marker).mean)
        untreated = treated = settled(term, mean, [line], times, unit)
        if term.marker in shifts:
            treated = settled(term, mean + added, [line, Polynomial(shifts[term.marker])], times, unit)
        return untreated, treated, added, loadings

    def columns(self, effects: Array, times: Array, shifts: Shifts = UNTREATED) -> Array:
        """Each subject's columns less those of the untreated mean subject, by subject, time and column.

        A feature outside its link's domain counts as the mean subject's, so first call `require_defined`, which makes
        sure that this is rare. These are plain differences of two levels. `difference_matrix` would keep every digit
        of a tiny one, which a population's hazards do not need, and would take three times as long.
        """
        model, cells = self.model, len(effects) * times.size * len(self.model.columns)
        work.spend(work.Cost.ROW_GROUP * len(model.terms) + work.Cost.CELL * cells)
        levels = [level for index in range(len(model.terms)) for level in self._levels(index, effects, times, shifts)]
        columns = np.empty((len(effects), times.size, len(levels)))
        for place, (_, term, owner, partner) in enumerate(model.columns):
            level = levels[place] if partner is None else levels[place] * levels[partner]
            np.subtract(level[1:], level[0], out=columns[:, :, place])
            if term.time_steps is not None:
                columns[:, :, place] *= evaluate(term.time_steps, times * self.per_term_time(owner))
        return columns.clip(-MAGNITUDE, MAGNITUDE, out=columns)

    def _levels(self, index: int, effects: Array, times: Array, shifts: Shifts) -> Iterator[Array]:
        """Each of one term's columns by subject and time, after a first row for the untreated mean subject."""
        untreated, treated, _, loadings = self.mean_features(index, times, shifts)
        features = np.vstack([untreated, treated + effects[:, self._marker_of[index]] @ loadings])
        for place in self.model.columns_of[index]:
            steps = self.model.columns[place].term.transform
            level = evaluate(steps, features)
            if not (np.abs(level[0]) <= MAGNITUDE).all():
                message = (
                    f"On the mean trajectory, {self.model.formula(place)} is undefined or too large to compute with. "
                    "Check the units of the population and the transform."
                )
                raise Refusal("limit_exceeded", message, self.paths[self._marker_of[index]])
            yield np.where(np.isnan(level), level[0], level) if any(step.needs for step in steps) else level

    def require_defined(self, until: float, shifts: Shifts = UNTREATED) -> float:
        """The largest share of subjects outside a link's domain at a time up to `until`. Too many are refused."""
        largest = 0.0
        times = until * np.append(1e-9, np.linspace(0.0, 1.0, 129)[1:])
        for index, term in enumerate(self.model.terms):
            if term.over_time and not term.over_time.defined(times * self.per_term_time(index)).all():
                message = (
                    f"The B-spline of time is defined only {term.over_time.needs}, and the hazard is needed from time "
                    f"0 to {number(until)} ({self.trial.time_unit}s). Widen its boundary."
                )
                raise Refusal("outside_domain", message, f"terms[{index}].over_time.boundary")
            if not any(step.needs for step in term.link):
                continue
            if (outside := self._share_outside(index, times, shifts)).max() > _MOST_OUTSIDE:
                worst, whose = int(outside.argmax()), "treated subjects" if shifts else "subjects"
                message = (
                    f"At time {times[worst] if worst else 0:.3g}, {100 * outside[worst]:.3g}% of {whose} lie where "
                    f"{term.formula} is undefined, so they have no hazard. Choose a link that is defined for everyone, "
                    "or model the marker on another scale with modeled_as."
                )
                raise Refusal("outside_domain", message, "treatment" if shifts else self.paths[self._marker_of[index]])
            largest = max(largest, float(outside.max()))
        return largest

    def _share_outside(self, index: int, times: Array, shifts: Shifts) -> Array:
        link, population = self.model.terms[index].link, self.populations[self._marker_of[index]]
        mean, added, loadings = self.feature(index, times, shifts)
        center, sd = mean + added, np.hypot.reduce(population.root.T @ loadings, axis=0)
        work.spend(work.Cost.CHECKED_STEP * len(link))
        if population.binary:
            share = population.mean[0]
            at_zero, at_one = np.isnan(evaluate(link, center + np.array([[-share], [1 - share]])))
            return np.asarray((1 - share) * at_zero + share * at_one)
        inside = sum(
            special.ndtr((high - center) / sd) - special.ndtr((low - center) / sd) for low, high in domain(link)
        )
        return np.where(sd > 0, 1 - inside, np.isnan(evaluate(link, center)))

    def per_term_time(self, index: int) -> float:
        """How many of a term's time units make one of the trial's."""
        return DAYS_PER[self.trial.time_unit] / DAYS_PER[self.model.terms[index].time_unit or self.trial.time_unit]

    def breaks(self, until: float) -> Array:
        """The times before `until` at which every subject's columns may bend or jump.

        These are lags, windows and knots in time, and where the mean subject, to whom all are compared, takes a step.
        """
        times = [
            each / self.per_term_time(index)
            for index, term in enumerate(self.model.terms)
            for each in (term.lag, term.lag + (term.window or 0.0), *(term.over_time.breaks if term.over_time else ()))
        ]
        times += [time for index in self.jumps for time in self._mean_steps(index, until)]
        return np.unique([each for each in times if 0 < each < until])

    def _mean_steps(self, index: int, until: float) -> Array:
        """The times at which the mean subject's feature crosses one of its `jumps`, by bisection."""
        times, levels = np.linspace(0.0, until, 257), np.array(self.jumps[index])
        above = self.feature(index, times)[0] >= levels[:, None]
        level, cell = np.nonzero(np.diff(above))
        lower, upper = times[cell], times[cell + 1]
        for _ in range(_BISECTIONS if cell.size else 0):
            middle = (lower + upper) / 2
            crossed = (self.feature(index, middle)[0] >= levels[level]) != above[level, cell]
            lower, upper = np.where(crossed, lower, middle), np.where(crossed, middle, upper)
        # A subject who starts on a knot has not stepped.
        return upper[lower > 0]


def _require_supported(model: Model) -> None:
    if len(model.causes) > 1:
        message = (
            "A trial has one median_time, which does not say how the events divide among competing causes. Keep the "
            "terms of one cause, and count the other causes in the trial's dropout_rate."
        )
        named = [index for index, term in enumerate(model.terms) if term.cause]
        raise Refusal("invalid_request", message, f"terms[{named[-1]}].cause" if named else "causes")
    for index, term in enumerate(model.terms):
        if term.feature.kinetic:
            message = f"A {term.feature.name} belongs to a Stein-Fojo curve, and a population follows straight lines."
            raise Refusal("invalid_request", message, f"terms[{index}].feature")
