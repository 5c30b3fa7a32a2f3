"""A cohort in two arms: what treatment adds to the markers, and the log hazard ratios that follow."""

from collections.abc import Sequence
from functools import cached_property
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.checks.populations import Population, modeled_conversion, on_one_scale
from jmprior.core.contrasts.moves import Converted
from jmprior.core.contrasts.quantities import MODELED
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model
from jmprior.core.terms.steps import critical_points
from jmprior.core.terms.term import Term
from jmprior.core.terms.transforms import Square
from jmprior.core.trials.cohort import UNTREATED, Cohort, Shifts
from jmprior.core.trials.trial import Trial
from jmprior.core.units import DAYS_PER, Conversion
from jmprior.core.wording import number

_AS_MARKER = "If it does vary, make it a marker's value, and give it a population whose slope has mean and variance 0."


class StatedShift(NamedTuple):
    marker: str | None
    coefficients: Array
    unit: str | None
    time_unit: str | None


class Arms:
    """The control arm is `cohort`. The treated arm is the same subjects, with `shifts` added to their trajectories."""

    def __init__(
        self,
        model: Model,
        trial: Trial,
        populations: Sequence[tuple[str | None, Population]],
        treatment: Sequence[StatedShift],
    ) -> None:
        self.model, self.trial = model, trial
        # Where the request holds each marker's shift.
        self.paths: dict[str, str] = {}
        for place, shift in enumerate(treatment):
            with within(path := f"treatment[{place}]"):
                if (marker := model.terms[on_one_scale(model, shift.marker)[0]].marker) in self.paths:
                    raise Refusal("invalid_request", f"Treatment already shifts {marker}. Send one row.", "marker")
            self.paths[marker] = path
        self.cohort = Cohort(model, trial, populations, list(self.paths))
        self.conversions: list[Converted] = []
        for marker, population in zip(self.cohort.markers, self.cohort.populations, strict=True):
            self._conversion(marker, population.unit)
        self.shifts: dict[str, Array] = {}
        for (marker, path), shift in zip(self.paths.items(), treatment, strict=True):
            self._require_set_by_arm(marker)
            with within(path):
                self.shifts[marker] = self._in_model_units(marker, shift)
            self._require_spread_between_arms(marker)
        self.straight = np.array([self._is_straight(column) for column in range(len(model.columns))])

    @property
    def both(self) -> tuple[Shifts, Shifts]:
        return UNTREATED, self.shifts

    def varies(self, marker: str) -> bool:
        """Whether subjects of one arm differ in it."""
        return bool(self.cohort.population(marker).root.any())

    def _terms(self, marker: str) -> list[Term]:
        return [term for term in self.model.terms if term.marker == marker]

    def _conversion(self, marker: str, unit: str | None) -> Conversion:
        term = self._terms(marker)[0]
        if (conversion := modeled_conversion(term, unit)) != Conversion(1.0):
            source, index = term._replace(unit=unit).modeled_unit, self.model.terms.index(term)
            self.conversions.append(Converted(index, source, term.modeled_unit, conversion.factor, conversion.offset))
        return conversion

    def _require_set_by_arm(self, marker: str) -> None:
        if any(term.covariate for term in self._terms(marker)) and self.varies(marker):
            message = (
                f"{marker} is a covariate that treatment sets, so it does not vary within an arm. Leave its population "
                f"out: it is then 0 in the control arm. {_AS_MARKER}"
            )
            raise Refusal("invalid_request", message, self.cohort.paths[self.cohort.markers.index(marker)])

    def _require_spread_between_arms(self, marker: str) -> None:
        """The arms alone give a covariate an SD of at most half its shift. A sample's SD may be a little more."""
        shift = abs(self.shifts[marker].item(0))
        # Without a shift, an indicator's SD is as good as none.
        most = 0.55 * (shift or 1.0)
        for index, term in enumerate(self.model.terms):
            if term.marker == marker and term.covariate and (term.reference_sd or 0.0) > most:
                message = (
                    f"{marker} is a covariate that treatment sets, so it does not vary within an arm. But this SD is "
                    f"more than a shift of {number(shift)} between the arms can give. {_AS_MARKER}"
                )
                raise Refusal("invalid_request", message, f"terms[{index}].reference_sd")

    def _in_model_units(self, marker: str, shift: StatedShift) -> Array:
        terms, unit = self._terms(marker), shift.unit
        if any(term.covariate for term in terms) and shift.coefficients[1:].any():
            message = (
                f"{marker} is a covariate, so treatment adds one constant to it. For a direct effect that varies over "
                "time, give its term over_time."
            )
            raise Refusal("invalid_request", message, "coefficients")
        if unit and unit.lower() != MODELED and terms[0].scale.onto:
            message = f'A shift belongs on the scale of the mixed model, {terms[0].response}. Say "unit": "modeled".'
            raise Refusal("ambiguous_unit", message, "unit")
        own = self.cohort.population(marker).unit
        if (unit or MODELED).lower() == MODELED and modeled_conversion(terms[0], own).factor != 1:
            message = (
                f"The terms have {marker} in {terms[0].unit} and its population in {own}, so this shift could be in "
                f"either. {'Give both in one unit.' if terms[0].scale.onto else 'Give its unit.'}"
            )
            raise Refusal("ambiguous_unit", message, "unit")
        per_time = DAYS_PER[self.trial.time_unit] / DAYS_PER[shift.time_unit or self.trial.time_unit]
        factors = self._conversion(marker, unit).factor * per_time ** np.arange(shift.coefficients.size)
        return shift.coefficients * factors

    def _is_straight(self, column: int) -> bool:
        """Whether the column is a linear function of a subject's effects."""
        varying = [factor for factor in self.model.factors(column) if self.varies(factor.marker)]
        return len(varying) < 2 and all(factor.linear for factor in varying)

    @cached_property
    def kinks(self) -> dict[int, list[float]]:
        """For each term that subjects differ in, the levels of its feature at which its link may bend or jump."""
        levels = {
            index: [x for step, x in critical_points(term.link) if not isinstance(step, Square)]
            for index, term in enumerate(self.model.terms)
            if self.varies(term.marker)
        }
        return {index: own for index, own in levels.items() if own}

    def root_for(self, coefficients: Array, times: Array) -> Array:
        """The cohort's root, less the directions on which no hazard depends.

        Linear terms add up to one number at each time. So the values and slopes of any number of markers come to
        two directions, over which an average can be exact.
        """
        cohort, root = self.cohort, self.cohort.root
        curved = {
            factor.marker for column in np.flatnonzero(~self.straight).tolist() for factor in self.model.factors(column)
        }
        probes = np.vstack([np.zeros(len(root)), root.T]).reshape(root.shape[1] + 1, -1, 2)
        rows = [root[2 * place : 2 * place + 2] for place, marker in enumerate(cohort.markers) if marker in curved]
        rows = [row / np.maximum(np.abs(row).max(axis=1, keepdims=True, initial=0.0), 1e-300) for row in rows]
        for shifts in self.both:
            logs = cohort.columns(probes, times, shifts) @ (coefficients * self.straight)
            rows.append((logs[1:] - logs[0]).T)
        _, sizes, axes = np.linalg.svd(np.vstack(rows), full_matrices=False)
        return root @ axes[sizes > 1e-7].T  # type: ignore[no-any-return]


class LogRatios:
    """α · x in one arm at some times: each subject's log hazard ratio to the untreated mean subject."""

    def __init__(self, arms: Arms, times: Array, shifts: Shifts) -> None:
        self._cohort, self.times, self._shifts = arms.cohort, times, shifts
        self._plane: Array | None = None
        self._columns = len(arms.model.columns)
        if arms.straight.all():
            # Columns that are linear in the effects are fixed by the mean subject and by a step in each effect.
            sds = np.concatenate([np.hypot.reduce(each.root, axis=1) for each in arms.cohort.populations])
            self._varying, self._sds = sds > 0, sds[sds > 0]
            probes = np.vstack([np.zeros(sds.size), np.diag(sds)[self._varying]])
            self._plane = arms.cohort.columns(probes.reshape(len(probes), -1, 2), times, shifts)
            self._plane[1:] -= self._plane[0]

    def cost(self, sets: int, subjects: float) -> float:
        """The work for so many sets of coefficients and subjects, with that of turning the result into survival."""
        columns = 0 if self._plane is not None else 4 + self._columns
        return work.Cost.CELL * self.times.size * subjects * (sets * (0.5 + columns / 100) + columns)

    def __call__(self, coefficients: Array, effects: Array) -> Array:
        """By set of coefficients (a row each), time and subject."""
        work.spend(self.cost(len(coefficients), len(effects)) - self.cost(0, len(effects)))  # Columns charge their own.
        if self._plane is None:
            columns = self._cohort.columns(effects, self.times, self._shifts).T.reshape(self._columns, -1)
            logs = np.dot(coefficients, columns)
        else:
            steps = effects.reshape(len(effects), -1)[:, self._varying] / self._sds
            planes = (self._plane @ coefficients.T).T.reshape(-1, len(self._plane))
            logs = np.dot(planes, np.vstack([np.ones(len(effects)), steps.T]))
        return logs.reshape(len(coefficients), self.times.size, len(effects))  # type: ignore[no-any-return]
