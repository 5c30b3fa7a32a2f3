"""The two axes of a curve: a quantity's levels against a reference, and follow-up time for one contrast."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jmprior.core.arrays import Array
from jmprior.core.contrasts.axis import Axis
from jmprior.core.contrasts.moves import Numbers, StatedMove, unit_steps
from jmprior.core.contrasts.quantities import SD, StatedQuantity, readers_of
from jmprior.core.contrasts.table import Contrasts, RowGroup, read_rows, require_one_use_of_time_unit, time_unit_of
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.domains import Interval
from jmprior.core.terms.model import Model
from jmprior.core.terms.steps import Move, Step, carry, evaluate, inputs_giving
from jmprior.core.terms.transforms import Standardize
from jmprior.core.units import DAYS_PER


class Held(NamedTuple):
    """Another quantity and the level at which it stays, which an interaction needs to know."""

    quantity: StatedQuantity
    level: float


def _path_of(group: int, point: int, field: str) -> str:
    """Group 0 is the axis itself, and the held quantities follow."""
    if group:
        return f"holding[{group - 1}].{'at' if field in ('from', 'to') else field}".rstrip(".")
    return {"from": "reference", "to": f"at[{point}]", "by": f"at[{point}]", "": f"at[{point}]"}.get(field, field)


class LevelAxis(Axis):
    """Subject B's level against subject A's `reference`, in the units of `quantity`, and at `time` if one is given."""

    def __init__(
        self,
        model: Model,
        quantity: StatedQuantity,
        reference: float,
        held: Sequence[Held] = (),
        time: float | None = None,
    ) -> None:
        if quantity.scale_word == SD:
            raise Refusal("invalid_request", 'A curve runs over levels, and "sd" measures only differences.', "unit")
        self.model, self.quantity, self.held = model, quantity, held
        stated = StatedMove.of(model, quantity)
        if time is not None and model.varies_over_time:
            timed = RowGroup(np.arange(1), quantity, stated.numbers, np.array([time]))
            require_one_use_of_time_unit(timed, stated, lambda _, field: field)
        placed = [stated.readers]
        for place, (other, _) in enumerate(held):
            with within(f"holding[{place}]"):
                if (readers := readers_of(model, other)) in placed:
                    raise Refusal("invalid_request", "This is the quantity that is swept, or one that is held already.")
            placed.append(readers)
        self.title, self.unit = stated.home.read(stated.home.marker), stated.unit_text
        self.reference, self._modeled = reference, stated.quantity.scale_word
        self._days = np.nan if time is None else time * DAYS_PER[time_unit_of(model, quantity.time_unit)]
        # For each term that reads the quantity, the steps onto its scale; for each column, those to its value.
        self._onto_scales = [(term, steps) for term, (_, steps) in zip(stated.terms, stated.onto_scales(), strict=True)]
        self.links = [
            steps + model.columns[column].term.transform
            for index, (_, steps) in zip(stated.readers, self._onto_scales, strict=True)
            for column in model.columns_of[index]
        ]
        self.stated_range = self._stated_range()

    def _stated_range(self) -> Interval | None:
        for term, steps in self._onto_scales:
            if term.range is not None:
                if self._modeled and term.level_steps:
                    lower, upper = evaluate(term.level_steps, np.array(term.range)).tolist()
                    return lower, upper
                ends = [inputs_giving(unit_steps(term, steps), end) for end in term.range]
                return (ends[0][0], ends[1][0]) if all(ends) else None
        return None

    def is_link_gap(self, gap: Interval) -> bool:
        """Whether the gap is a transform's. The marker never reaches a gap of its modeled scale, such as a log's."""
        inside = np.array([gap[0] / 2 + gap[1] / 2])
        return not any(np.isnan(evaluate(steps, inside)[0]) for _, steps in self._onto_scales)

    def _read(self, numbers: Numbers, size: int) -> Contrasts:
        points = np.arange(size)
        groups = [RowGroup(points, self.quantity, numbers)]
        for group, (quantity, level) in enumerate(self.held, start=1):
            levels = np.full(size, level)
            groups.append(RowGroup(group * size + points, quantity, Numbers(levels, levels)))

        def path_of(row: int, field: str) -> str:
            return _path_of(*divmod(row, size), field)

        try:
            return read_rows(
                self.model,
                groups,
                np.tile(points, len(groups)),
                points,
                np.full(size, self._days),
                path_of,
                drop_tiny=True,
            )
        except Refusal as refusal:
            if refusal.code == "start_required" and refusal.path != "time":
                message = "An interaction makes this curve depend on another quantity. Give its level in holding."
                raise Refusal(refusal.code, message, "holding") from None
            raise

    def contrasts(self, at: Array) -> Contrasts:
        return self._read(Numbers(np.full(at.size, self.reference), to=at), at.size)

    def rises(self, at: Array, by: Array) -> Array:
        return self._read(Numbers(at, by=by), at.size).differences


class TimeAxis(Axis):
    """Follow-up time, for the one contrast that `groups` state."""

    title = "time"

    def __init__(self, model: Model, groups: Sequence[RowGroup], time_unit: str | None) -> None:
        self.model, self.groups, self.unit = model, groups, time_unit_of(model, time_unit)
        self._rows = sum(group.rows.size for group in groups)
        self._untimed = self._read(None).differences
        self._links: dict[int, tuple[Step, ...]] = {}
        breaks: list[float] = []
        for place, (_, term, _, _) in enumerate(model.columns):
            if term.over_time and self._untimed[:, place].any():
                per_own = DAYS_PER[term.time_unit or self.unit] / DAYS_PER[self.unit]
                self._links[place] = (Standardize(0.0, per_own), *(term.time_steps or ()))
                # A restricted cubic spline's outer knots are its boundary.
                ends = term.over_time.breaks if term.over_time.natural else term.over_time.boundary
                breaks += [per_own * each for each in ends]
        self.links = [*self._links.values(), ()]
        self.stated_range = (max(min(breaks), 0.0), max(breaks)) if breaks else None

    def _read(self, days: Array | None) -> Contrasts:
        """The rows, once for each time."""
        size, groups = 1 if days is None else days.size, []
        for rows, quantity, numbers, _ in self.groups:
            tiled = Numbers._make(None if column is None else np.tile(column, size) for column in numbers)
            groups.append(RowGroup((self._rows * np.arange(size)[:, None] + rows).ravel(), quantity, tiled))

        def path_of(row: int, field: str) -> str:
            return (
                f"at[{row // self._rows}]" if field == "time" else f"contrast[{row % self._rows}].{field}".rstrip(".")
            )

        points = np.arange(size)
        contrasts = read_rows(self.model, groups, points.repeat(self._rows), points * self._rows, days, path_of, True)
        return contrasts._replace(first_rows=contrasts.first_rows // self._rows)

    def contrasts(self, at: Array) -> Contrasts:
        return self._read(at * DAYS_PER[self.unit])

    def rises(self, at: Array, by: Array) -> Array:
        changes = np.zeros((at.size, 1, len(self.model.columns)))
        for column, link in self._links.items():
            changes[:, 0, column] = carry(link, Move(at, at + by, by)).delta
        return (changes * self._untimed).reshape(-1, len(self.model.columns))

    def is_link_gap(self, gap: Interval) -> bool:
        return gap[1] > 0  # That log time is undefined at entry is no fault of the model.
