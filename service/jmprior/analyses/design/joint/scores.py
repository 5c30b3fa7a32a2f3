"""The jumps of a subject's score, by Gauss-Hermite quadrature about what their own measurements say."""

import math
from functools import cache, reduce
from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import special

from jmprior.analyses.design.joint.hazards import Cells, Hazards
from jmprior.analyses.design.joint.measurements import Measurements
from jmprior.analyses.design.joint.sampling import SCRAMBLES, Instants
from jmprior.core import work
from jmprior.core.arrays import Array, Mask, slices
from jmprior.core.trials.cohort import Shifts

# Instants are taken in this many groups by time, each with the nodes that it needs, and so many numbers at once.
_GROUPS, _LARGEST_GROUP, _AT_ONCE = 6, 1500, 400_000
# The posterior SDs of a log hazard beyond which the nodes grow no more, and beyond which they would miss its shape.
_WIDE, _TOO_WIDE = 4.0, 6.0
_MOST_NODES = 20_000
# Along an axis, an SD of the log hazards that is as good as none. Every cell has at least this weight in that SD.
_FLAT_SD, _LEAST_CELL_WEIGHT = 1e-5, 1e-4
# A mean is moved by this share of its marker's SD, to see how the hazard depends on it.
_MEAN_STEP = 0.05


class Unresolved(Exception):
    """Subjects' hazards vary too much for the nodes, or for the cells of time."""


class _Quadrature(NamedTuple):
    """Nodes for standard normals, whose axes run from the direction that matters most to the one that matters least.

    For a direction d of the latent normals, dᵀ `importance` d is the square of how much the integrand changes.
    """

    importance: Array
    # The largest SD that the measurements leave in a log hazard.
    widest: float
    # The axes on which no hazard depends. They keep their standard normal posterior, and every node is 0 there.
    flat: Mask
    nodes: Array
    log_weights: Array


class _MeanChange(NamedTuple):
    """`step` times a change of one mean, whose place among the mixed models' parameters is `place`."""

    place: int
    step: float
    shifts: Shifts
    # What it takes from the subject's effects.
    effects: Array


class Scores:
    """The parameters are the columns' coefficients, then each cause's baseline in each cell, then the mixed models'."""

    def __init__(
        self, hazards: Hazards, cells: Cells, measurements: Measurements, spreads: Array, fineness: float
    ) -> None:
        self.hazards, self.cells, self.measurements = hazards, cells, measurements
        self.spreads, self.fineness, self.cohort = spreads, fineness, hazards.cohort
        model = self.cohort.model
        latent = [[each for each in model.factors(place) if not each.covariate] for place in range(len(model.columns))]
        # The columns that are not linear in a subject's random effects.
        self.curved = np.array([len(own) > 1 or not all(each.linear for each in own) for own in latent])
        stepped = {
            place
            for index in self.cohort.jumps
            if not model.terms[index].covariate
            for place in model.columns_of[index]
        }
        jumps = [place in stepped or column.partner in stepped for place, column in enumerate(model.columns)]
        # Gauss's rule converges slowly across a jump, so a column that has one counts for more in choosing the nodes.
        self.roughness = np.where(jumps, 3.0, 1.0)
        self.mean_changes = self._mean_changes() if self.curved.any() or model.has_interactions else []

    def _mean_changes(self) -> list[_MeanChange]:
        """The hazard depends on a mean that has no random effect, and on one from which a term reads a deviation.

        For a linear term that is the same for all subjects, so the baseline takes it up.
        """
        cohort, measurements, changes = self.cohort, self.measurements, []
        for place, (marker, part) in enumerate(measurements.fixed):
            change = measurements.fixed_step(marker, part)
            step = _MEAN_STEP * measurements.sizes[marker] / (change[part] * cohort.trial.duration**part)
            shifts = {cohort.markers[measurements.places[marker]]: step * change}
            changes.append(_MeanChange(place, step, shifts, cohort.mean_subject))
        deviating = {term.marker for term in cohort.model.terms if term.feature.random}
        for place, loading in enumerate(_MEAN_STEP * measurements.loadings.transpose(2, 0, 1)):
            own = int(loading.any(axis=1).argmax())
            if cohort.markers[own] in deviating:
                shifts = {cohort.markers[own]: loading[own]}
                changes.append(_MeanChange(len(measurements.fixed) + place, _MEAN_STEP, shifts, loading))
        return changes

    def squared_jumps(self, instants: Instants) -> Array:
        """For each scramble, Σ weight × jump jumpᵀ."""
        total: Array | float = 0.0
        count = instants.times.size
        ends = np.unique(np.linspace(0, count, max(_GROUPS, count // _LARGEST_GROUP) + 1).astype(int))
        for group in (instants.take(slice(*pair)) for pair in pairwise(ends)):
            middles = self.cells.middles[: group.cells.max() + 1]
            quadrature = self._quadrature(group.take(slice(None, None, -(-group.times.size // 64))), middles)
            if (
                quadrature.widest > _TOO_WIDE
                and group.causes.size
                and group.weights.sum() > 1e-3 * instants.weights.sum()
            ):
                raise Unresolved
            each = (
                max(len(quadrature.nodes), quadrature.flat.size)
                * middles.size
                * (self.curved.size + len(self.hazards.rates))
            )
            work.expect(work.Cost.SCORE_CELL * each * group.times.size)
            parts = [group.take(part) for part in slices(group.times.size, max(_AT_ONCE // each, 1))]
            jumps = np.concatenate([self._jumps(part, quadrature) for part in work.each(parts)])
            own = [jumps[group.scramble == scramble].reshape(-1, jumps.shape[2]) for scramble in range(SCRAMBLES)]
            total = total + np.array([rows.T @ rows for rows in own])
        return np.asarray(total)

    def _jumps(self, instants: Instants, quadrature: _Quadrature) -> Array:
        """By instant, outcome and parameter, times the root of the outcome's weight."""
        before, *after = self._expected(instants, quadrature, new=False)
        if after:
            weights = instants.weights[:, None] * instants.causes
        else:
            after, weights = self._expected(instants, quadrature, new=True), instants.weights[:, None]
        return np.sqrt(weights)[:, :, None] * (np.stack(after, axis=1) - before[:, None])

    def _gradients(self, effects: Array, middles: Array) -> tuple[Array, Array]:
        """The columns, and by subject, latent normal, cell and column what one more unit of that normal adds."""
        steps = np.concatenate([self.cohort.mean_subject, self.measurements.loadings.transpose(2, 0, 1)])
        if self.curved.any() or self.cohort.model.has_interactions:
            columns = self._columns(effects[:, None] + steps, middles)
            return columns[:, 0], columns[:, 1:] - columns[:, :1]
        shared = self.cohort.columns(steps[1:], middles)
        own = self.cohort.columns(effects, middles)
        return own, np.broadcast_to(shared, (len(effects), len(shared), *own.shape[1:]))

    def _columns(self, effects: Array, middles: Array, change: _MeanChange | None = None) -> Array:
        flat = effects.reshape(-1, *effects.shape[2:])
        if change:
            columns = self.cohort.columns(flat - change.effects, middles, change.shifts)
        else:
            columns = self.cohort.columns(flat, middles)
        return columns.reshape(*effects.shape[:2], *columns.shape[1:])

    def _quadrature(self, some: Instants, middles: Array) -> _Quadrature:
        """More nodes in the directions in which the measurements leave a log hazard, or a curved column, unsure."""
        gradients, curved = self._gradients(some.effects, middles)[1], self.curved & (self.spreads > 0)
        # A subject's current cell has as much weight as all the cells so far together.
        past = (np.arange(middles.size) <= some.cells[:, None]) / (some.cells[:, None] + 1)
        weights = (np.eye(middles.size)[some.cells] + past) * some.weights[:, None] / (2 * some.weights.sum())
        weights += _LEAST_CELL_WEIGHT / weights.size
        # A jump at a visit needs the wider of its two posteriors, which is the one before it.
        root = self.measurements.roots(some.visits)

        def importance_of(changes: Array) -> Array:
            return np.asarray(np.einsum("nijc,nkjc,nj->ik", changes, changes, weights, optimize=True))

        def sds(importance: Array) -> Array:
            return np.asarray(np.sqrt(np.linalg.eigvalsh(root.mT @ importance @ root).clip(0.0)).max(axis=0)[::-1])

        of_hazards = importance_of(gradients @ self.hazards.coefficients.T)
        bends = gradients[..., curved] * (self.roughness[curved] / self.spreads[curved])
        importance = of_hazards + importance_of(bends) / max(curved.sum(), 1)
        along = np.minimum(sds(importance), _WIDE)
        orders = [
            math.ceil(self.fineness * (1.9 + 2 * sd + 2 * sd**2))
            for place, sd in enumerate(along)
            if sd * self.fineness > (0.03 if place < 2 else 0.4)
        ]
        if math.prod(orders) > _MOST_NODES:
            raise Unresolved
        # The values and slopes of any number of markers move a linear log hazard in only two directions.
        flat = (along < _FLAT_SD) & ~self.curved.any()
        nodes, log_weights = _nodes(orders, int((~flat).sum()) - len(orders))
        nodes = np.pad(nodes, ((0, 0), (0, flat.sum())))
        return _Quadrature(importance, sds(of_hazards).max(initial=0.0), flat, nodes, log_weights)

    def _expected(self, instants: Instants, quadrature: _Quadrature, new: bool) -> list[Array]:
        """The scores of subjects who have had no event so far; and at an event, of those who have each cause now."""
        hazards, count = self.hazards, instants.times.size
        posterior = self.measurements.posterior(
            instants.normals, instants.visits, instants.noise, new, quadrature.importance
        )
        middles, now = self.cells.middles[: instants.cells.max() + 1], (np.arange(count), slice(None), instants.cells)
        offsets = posterior.offset[:, None] + quadrature.nodes @ posterior.root.mT
        # Columns are by subject, node, cell and column.
        if self.curved.any() or self.mean_changes:
            effects = instants.effects[:, None] + np.tensordot(offsets, self.measurements.loadings, (2, 2))
            columns = self._columns(effects, middles)
        else:
            own, gradients = self._gradients(instants.effects, middles)
            columns = offsets @ gradients.reshape(count, offsets.shape[2], own[0].size)
            columns = columns.reshape(count, len(quadrature.nodes), *own.shape[1:])
            columns += own[:, None]
        moved = [(self._columns(effects, middles, each) - columns) / each.step for each in self.mean_changes]
        squares = (quadrature.nodes[:, :, None] * quadrature.nodes[:, None]).reshape(len(quadrature.nodes), -1)
        per_cause = columns.size + count * posterior.design[0].size * offsets.shape[2] / 8
        work.spend(work.Cost.SCORE_ROUND + squares.size + work.Cost.SCORE_CELL * per_cause * len(hazards.rates))
        spent = hazards.at(columns)
        at_event = [np.log(own[now]) for own in spent[: instants.causes.shape[1]]]
        spent *= self.cells.lived(instants.times)[:, None, : middles.size]
        log_alive = quadrature.log_weights - spent.sum(axis=0) @ np.ones(middles.size)

        def score(cause: int | None) -> Array:
            weights = special.softmax(log_alive if cause is None else log_alive + at_event[cause], axis=1)
            weighted = spent * weights[:, :, None]

            def by_cause(values: Array) -> Array:
                """The score of a coefficient of these values in each cause's hazard: at the event, less ∫ hazard."""
                own: Array = -(
                    weighted.reshape(-1, count, 1, spent[0, 0].size) @ values.reshape(count, -1, values.shape[3])
                )
                if cause is not None:
                    own[cause] += weights[:, None] @ values[now]
                return own[:, :, 0]

            baselines = np.zeros((count, len(spent), self.cells.widths.size))
            baselines[:, :, : middles.size] = -(weights[:, None] @ spent)[:, :, 0].transpose(1, 0, 2)
            if cause is not None:
                baselines[np.arange(count), cause, instants.cells] += 1
            square = (weights @ squares).reshape(posterior.root.shape) + np.diag(quadrature.flat)
            mixed = self.measurements.scores(instants.normals, posterior, weights @ quadrature.nodes, square)
            for change, values in zip(self.mean_changes, moved, strict=True):
                mixed[:, change.place] += (by_cause(values) * hazards.coefficients[:, None]).sum(axis=(0, 2))
            coefficients = (by_cause(columns) * hazards.has[:, None]).sum(axis=0)
            return np.hstack([coefficients, baselines.reshape(count, -1), mixed])

        return [score(cause) for cause in (None, *range(len(at_event)))]


@cache
def _gauss_hermite(order: int) -> tuple[Array, Array]:
    nodes, weights = np.polynomial.hermite_e.hermegauss(order)
    return nodes[:, None], np.log(weights / weights.sum())


def _nodes(orders: list[int], rest: int) -> tuple[Array, Array]:
    """Gauss-Hermite rules of these orders, and in the `rest` of the dimensions one that is exact for a cubic."""
    rules = [_gauss_hermite(order) for order in orders]
    if rest:
        rules.append((math.sqrt(rest) * np.vstack([np.eye(rest), -np.eye(rest)]), np.zeros(2 * rest)))

    def crossed(first: tuple[Array, Array], second: tuple[Array, Array]) -> tuple[Array, Array]:
        nodes = np.hstack([first[0].repeat(second[1].size, axis=0), np.tile(second[0], (first[1].size, 1))])
        log_weights = (first[1][:, None] + second[1]).ravel()
        # The far corners of a product hold nothing.
        kept = log_weights > log_weights.max() - 20
        return nodes[kept], log_weights[kept]

    return reduce(crossed, rules, (np.zeros((1, 0)), np.zeros(1)))
