"""How the numbers of a contrast row are read: in what unit, and on what scale."""

import math
import re
from collections.abc import Mapping, Sequence
from contextlib import suppress
from typing import NamedTuple

import numpy as np

from jmprior.core.arrays import Array, without_residue
from jmprior.core.contrasts.quantities import MODELED, SD, StatedQuantity, readers_of
from jmprior.core.errors import Refusal, within
from jmprior.core.terms.model import Model
from jmprior.core.terms.steps import Move, Step, carry
from jmprior.core.terms.term import FEATURES, Term
from jmprior.core.terms.transforms import Standardize
from jmprior.core.units import DAYS_PER, Conversion, convert, split_time, time_unit_named
from jmprior.core.wording import listed

_SAME = Conversion(1.0)


class Numbers(NamedTuple):
    """Columns of rows that all give the same fields."""

    start: Array | None = None
    to: Array | None = None
    by: Array | None = None
    ratio: Array | None = None

    @staticmethod
    def of(move: Move) -> "Numbers":
        if move.delta is None and move.log_ratio is not None:
            return Numbers(ratio=np.exp(move.log_ratio))
        return Numbers(move.start, by=move.delta)

    def move(self) -> Move:
        start, to, by, ratio = self
        if (to is not None) + (by is not None) + (ratio is not None) != 1:
            raise Refusal("invalid_request", 'A row needs exactly one of by, ratio and to, such as {"by": 10}.')
        if start is None:
            if to is not None:
                raise Refusal("start_required", "A move to a level needs the level that it starts from.", "from")
            return Move(delta=by, log_ratio=None if ratio is None else np.log(ratio))
        if to is not None:
            return Move.between(start, to)
        if ratio is not None:
            return Move(start, start * ratio, start * (ratio - 1))
        assert by is not None
        return Move(start, without_residue(start + by, np.abs(start)), by)


_ANY_LEVELS = Numbers(np.zeros(1), np.zeros(1))


class Converted(NamedTuple):
    """A conversion that was applied: a number in `target` is `factor` × the number in `source`, + `offset`."""

    term: int
    source: str
    target: str
    factor: float
    offset: float


def _time_factor(time_unit: str | None, term: Term) -> float:
    if not term.feature.time_power or time_unit is None or term.time_unit is None:
        return 1.0
    return (DAYS_PER[time_unit] / DAYS_PER[term.time_unit]) ** term.feature.time_power


def unit_steps(term: Term, steps: tuple[Step, ...]) -> tuple[Step, ...]:
    """Those of a level's steps that only bring it into the term's units."""
    return steps[: len(steps) - len(term.level_steps)]


def takes_growth_ratio(term: Term) -> bool:
    """Only the slope, the change or the rate of an unshifted log is a rate of growth."""
    return term.scale.log_base is not None and not term.shift and term.feature.name in ("slope", "change", "rate")


def _converts(unit: str, term: Term) -> bool:
    with suppress(Refusal):
        return bool(convert(unit, term.unit or "", term.substance))
    return False


def _without_time(quantity: StatedQuantity, term: Term) -> StatedQuantity:
    """A slope's unit may be written whole, as mg/dL/year. A unit that converts to the marker's is the marker's."""
    parts: tuple[str | None, str] | None
    if term.feature.kinetic and quantity.unit and not quantity.scale_word:
        if not (
            match := re.fullmatch(r"(?i)(?:1? ?/|per )(.+)" if term.feature.time_power < 0 else "(.+)", quantity.unit)
        ):
            message = f"A {term.feature.name} is per unit of time, whatever the marker's unit. Give time_unit alone."
            raise Refusal("incompatible_units", message, "unit")
        with within("unit"):
            parts = None, time_unit_named(match[1])
    elif quantity.unit and term.unit and (parts := split_time(quantity.unit, term.feature.time_power)):
        if _converts(quantity.unit, term):
            term.require_time_once(quantity.unit, quantity.time_unit)
            return quantity
    else:
        return quantity
    if quantity.time_unit not in (None, parts[1]):
        message = f"unit counts time in {parts[1]}s, and time_unit in {quantity.time_unit}s. Make them agree."
        raise Refusal("ambiguous_unit", message, "time_unit")
    return quantity._replace(unit=parts[0], time_unit=parts[1])


class StatedMove:
    """Rows that move one quantity. `onto_scales()` gives each term that reads it the move and the steps to apply."""

    def __init__(self, readers: Mapping[int, Term], quantity: StatedQuantity, numbers: Numbers) -> None:
        self.readers, self.terms, self._each = list(readers), list(readers.values()), readers.items()
        # The first of them supplies the default units.
        self.home = self.terms[0]
        if self.home.feature.time_power:
            quantity = _without_time(quantity, self.home)
            if quantity.time_unit is None:
                self._require_alike([term.time_unit for term in self.terms], "time_unit")
        self.quantity, self.numbers, self.move = quantity, numbers, numbers.move()
        self.conversions: list[Converted] = []
        self.time_unit = quantity.time_unit or self.home.time_unit
        self.unit = quantity.scale_word or quantity.unit or (None if self.home.feature.kinetic else self.home.unit)

    @classmethod
    def of(cls, model: Model, quantity: StatedQuantity, numbers: Numbers = _ANY_LEVELS) -> "StatedMove":
        """Without `numbers`, for a caller that wants only the steps that levels take."""
        return cls({index: model.terms[index] for index in readers_of(model, quantity)}, quantity, numbers)

    @classmethod
    def of_values(cls, model: Model, readers: Sequence[int], quantity: StatedQuantity) -> "StatedMove":
        """For levels of the marker itself, such as a trajectory's, whichever features these terms read."""
        values = {
            index: model.terms[index]._replace(feature=FEATURES["value"], unit=model.terms[index].unit or "unit")
            for index in readers
        }
        return cls(values, quantity, _ANY_LEVELS)

    @property
    def unit_text(self) -> str:
        """The unit of the rows' numbers, with its time unit."""
        if self.unit == SD:
            return "SD"
        unit = self.home.modeled_unit if self.unit == MODELED else self.unit
        return self.home.with_time(unit or "", self.time_unit) if unit or self.home.feature.kinetic else ""

    def _require_alike(self, units: Sequence[str | None], field: str) -> None:
        if len(set(units)) > 1:
            message = (
                f"The terms that read this quantity differ in {field} ({listed(map(str, units))}): state the row's."
            )
            raise Refusal("ambiguous_unit", message, field)

    @property
    def natural(self) -> bool:
        """Whether the numbers are levels of the marker in a natural unit, whatever its modeled scale."""
        if self.quantity.scale_word:
            return False
        # A bare number for a logged covariate could be on either scale. A ratio, or a number with a unit, cannot.
        explicit = self.numbers.ratio is not None or self.quantity.unit is not None
        return self.home.feature.natural or self.home.feature.kinetic or (self.home.covariate and explicit)

    def onto_scales(self) -> list[tuple[Move, tuple[Step, ...]]]:
        if not self.natural:
            if self.numbers.ratio is not None:
                return self._growth_ratio()
            if self.quantity.scale_word:
                return self._on_modeled_scale()
            if any(term.scale.onto for term in self.terms):
                raise self._needs_scale_word()
        # A ratio alone is the same in any unit, unless the units' zeros differ.
        unstated = self.quantity.unit is None and len(self.terms) > 1
        if unstated and (self.move.delta is not None or any(self._conversion(term).offset for term in self.terms)):
            self._require_alike([term.unit for term in self.terms], "unit")
        return [
            (self.move, self._converting(index, term, self._conversion(term)) + term.level_steps)
            for index, term in self._each
        ]

    def _needs_scale_word(self) -> Refusal:
        term = next(term for term in self.terms if term.scale.onto)
        message = (
            f"The {term.feature.name} of {term.marker} is modeled in {term.feature_unit}, so a number in the marker's "
            'own unit cannot describe it. Say "unit": "modeled" or "sd"'
        )
        return Refusal("ambiguous_unit", message + (", or give a ratio." if takes_growth_ratio(term) else "."), "unit")

    def _conversion(self, term: Term, source: str | None = None) -> Conversion:
        source = source or self.unit
        if source == term.unit or term.feature.kinetic:
            return _SAME
        with within("unit"):
            if source is None or term.unit is None:
                raise Refusal("incompatible_units", f"{term.marker} has a unit in one place and none in another.")
            return convert(source, term.unit, term.substance)

    def _converting(
        self, index: int, term: Term, conversion: Conversion, time_unit: str | None = None
    ) -> tuple[Step, ...]:
        """The step into the term's units, if one is needed. `time_unit` is the move's, where that is not the row's."""
        if conversion is _SAME and not term.feature.time_power:
            return ()
        time_unit = time_unit or self.time_unit
        if conversion.offset and term.feature.name == "area" and self.move.start is not None:
            message = (
                f"{self.unit} and {term.unit} have different zeros, so an area's level does not convert. "
                f"State it in {term.unit}."
            )
            raise Refusal("incompatible_units", message, "unit")
        factor = conversion.factor * _time_factor(time_unit, term)
        offset = conversion.offset if term.feature.keeps_offset else 0.0
        if factor == 1 and not offset:
            return ()
        units = (
            (self.unit, term.unit) if conversion is not _SAME else (term.unit if not term.scale.onto else MODELED,) * 2
        )
        source, target = term.with_time(str(units[0]), time_unit), term.with_time(str(units[1]), term.time_unit)
        self.conversions.append(Converted(index, source, target, factor, offset))
        return (Standardize(-offset / factor, 1 / factor),)

    def _growth_ratio(self) -> list[tuple[Move, tuple[Step, ...]]]:
        """A ratio on the slope or change of a log marker is a difference of log r."""
        ratio, start = self.numbers.ratio, self.numbers.start
        assert ratio is not None
        if not all(map(takes_growth_ratio, self.terms)) or self.quantity.scale_word == SD:
            message = (
                "A ratio multiplies the natural level of a value, an average or a covariate, or the growth (slope or "
                "change) of a marker modeled as an unshifted log. Here use by, or from and to."
            )
            raise Refusal("invalid_request", message, "ratio")
        if start is not None:
            if self.quantity.scale_word != MODELED:
                raise self._needs_scale_word()
            self._require_one_scale()
        paths = []
        for index, term in self._each:
            if self.quantity.unit and not self.quantity.scale_word and self._conversion(term).offset:
                message = f"{self.unit} and {term.unit} have different zeros, so a ratio does not convert between them."
                raise Refusal("incompatible_units", message, "unit")
            move = Numbers(start, by=np.log(ratio) / math.log(term.scale.log_base or math.e)).move()
            paths.append((move, self._converting(index, term, _SAME)))
        return paths

    def _require_one_scale(self) -> None:
        if len({term.modeled_scale for term in self.terms}) > 1:
            message = f"The terms that read this quantity differ in their scale or unit, so {self.unit!r} is ambiguous."
            raise Refusal("ambiguous_unit", message, "unit")

    def _on_modeled_scale(self) -> list[tuple[Move, tuple[Step, ...]]]:
        if self.quantity.scale_word == MODELED:
            self._require_one_scale()
            return [(self.move, self._converting(index, term, _SAME)) for index, term in self._each]

        home, move = self._move_in_sds()
        paths: list[tuple[Move, tuple[Step, ...]]] = []
        for index, term in self._each:
            if term.modeled_scale == home.modeled_scale:
                paths.append((move, self._converting(index, term, _SAME, home.time_unit)))
                continue
            if not home.feature.keeps_offset and (home.scale.onto or term.scale.onto):
                self._require_one_scale()
            back = home.off_scale if home.level_steps else ()
            paths.append(
                (
                    move,
                    back
                    + self._converting(index, term, self._conversion(term, home.unit), home.time_unit)
                    + term.level_steps,
                )
            )
        return paths

    def _move_in_sds(self) -> tuple[Term, Move]:
        """The term whose `reference_sd` is meant, and the move on that term's modeled scale."""
        start, by = self.numbers.start, self.numbers.by
        if by is None:
            raise Refusal("invalid_request", 'A move in "sd" is given with by.', "to")
        stating = [term for term in self.terms if term.reference_sd is not None]
        if not stating:
            raise Refusal(
                "invalid_request", f'A move in "sd" needs a reference_sd on a term of {self.home.marker}.', "unit"
            )
        if len({(term.reference_sd, term.feature_unit, term.shift) for term in stating}) > 1:
            message = 'Several terms give this quantity different reference_sd, so "sd" is ambiguous. Keep one.'
            raise Refusal("ambiguous_unit", message, "unit")
        home = stating[0]
        assert home.reference_sd is not None
        if start is not None:
            self._require_alike([term.unit for term in self.terms], "unit")
            level = Move.between(*[start * _time_factor(self.time_unit, home)] * 2)
            start = carry(home.level_steps, level).start
        return home, Numbers(start, by=by * home.reference_sd).move()


class Row(NamedTuple):
    """One row that stands alone, as a prior's `hazard_ratio_for` does."""

    quantity: StatedQuantity
    numbers: Numbers
    label: str | None = None
    time: Array | None = None
