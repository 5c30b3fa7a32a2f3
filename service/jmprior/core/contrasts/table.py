"""A tidy table of rows, read into labeled contrasts."""

from collections.abc import Callable, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Index
from jmprior.core.contrasts.differences import ModeledMove, TermMove, Times, difference_matrix
from jmprior.core.contrasts.moves import Converted, Numbers, StatedMove
from jmprior.core.contrasts.quantities import SD, StatedQuantity
from jmprior.core.contrasts.restating import restated
from jmprior.core.errors import Refusal
from jmprior.core.terms.model import Model
from jmprior.core.terms.term import Term
from jmprior.core.units import DAYS_PER
from jmprior.core.wording import listed, suggestion


class RowGroup(NamedTuple):
    """Rows that name the same quantity and give the same fields. `rows` are their positions in the table."""

    rows: Index
    quantity: StatedQuantity
    numbers: Numbers
    time: Array | None = None


# Gives the request path of a table row's field.
PathOf = Callable[[int, str], str]


def in_contrasts(row: int, field: str) -> str:
    return f"contrasts[{row}].{field}" if field else f"contrasts[{row}]"


class Contrasts(NamedTuple):
    """`labels`, `differences` and `first_rows` have an entry for each contrast and cause, causes varying fastest."""

    labels: list[str]
    differences: Array
    moves: list[ModeledMove]
    causes: Sequence[str]
    # Each contrast's first row in the table, and each table row's contrast, not counting causes.
    first_rows: Index
    contrast_of: Index
    # How each group of rows was read, and each contrast's time in days.
    stated: Sequence[tuple[RowGroup, StatedMove]] = ()
    days: Array | None = None

    @property
    def conversions(self) -> list[Converted]:
        return [*{conversion: None for _, stated in self.stated for conversion in stated.conversions}]

    @property
    def cause_column(self) -> list[str | None]:
        """Each row's cause."""
        rows = len(self.differences)
        return [*self.causes] * (rows // len(self.causes)) if self.causes else [None] * rows

    def cause(self, row: int) -> str | None:
        return self.causes[row % len(self.causes)] if self.causes else None

    def title(self, row: int) -> str:
        """The label, with the cause."""
        return f"{self.labels[row]} ({self.cause(row)})" if self.causes else self.labels[row]

    def path(self, row: int) -> str:
        return f"{'contrasts' if self.labels else 'at'}[{self.first_rows[row]}]"

    def with_labels(self, labels: list[str]) -> "Contrasts":
        return Contrasts([label for label in labels for _ in self.causes] if self.causes else labels, *self[1:])

    def find(self, label: str | None, cause: str | None, label_field: str = "label") -> int:
        """The row of this label and cause. Either may be left out where that leaves one hazard ratio."""
        per_contrast = len(self.causes) or 1
        if label not in self.labels and (label is not None or len(self.labels) > per_contrast):
            fault = "Say which contrast this is about" if label is None else f"No contrast is labeled {label!r}"
            raise Refusal("invalid_request", f"{fault}. {suggestion(label or '', self.labels)}", label_field)
        first = 0 if label is None else self.labels.index(label)
        if cause in self.causes:
            return first + self.causes.index(str(cause))
        if cause is not None or (self.causes and np.ptp(self.differences[first : first + per_contrast], axis=0).any()):
            advice = suggestion(cause or "", self.causes) if self.causes else "These terms have no causes."
            fault = "Say which cause this is about" if cause is None else f"Unknown cause {cause!r}"
            raise Refusal("invalid_request", f"{fault}. {advice}", "cause")
        return first


def read_contrasts(
    model: Model, groups: Sequence[RowGroup], labels: Sequence[str | None] | None, path_of: PathOf = in_contrasts
) -> Contrasts:
    """`labels` has an entry per row, or is None if no row has a label."""
    if labels is None:
        contrast_of = first_rows = (
            groups[0].rows if len(groups) == 1 else np.arange(sum(len(each.rows) for each in groups))
        )
    else:
        contrast_of, first_rows = _grouped_by_label(labels)
    days = contrast_times(model, groups, contrast_of, first_rows.size, path_of)
    contrasts = read_rows(model, groups, contrast_of, first_rows, days, path_of)
    for group, stated in contrasts.stated if model.varies_over_time else ():
        require_one_use_of_time_unit(group, stated, path_of)
    if labels is None and len(groups) == 1:
        return contrasts.with_labels(descriptions(model, *contrasts.stated[0]))
    described = row_descriptions(model, contrasts) if labels is None or None in labels else []
    return contrasts.with_labels([(labels and labels[row]) or described[row] for row in first_rows.tolist()])


def require_one_use_of_time_unit(group: RowGroup, stated: StatedMove, path_of: PathOf) -> None:
    """Whoever gives a time in months seldom means that a yearly slope is then per month too."""
    term, spelled_out = stated.home, stated.quantity.unit != group.quantity.unit
    # A move in SDs, or a ratio of kinetic rates, is the same in any unit of time.
    unitless = stated.unit == SD or (term.feature.kinetic and group.numbers.ratio is not None)
    if group.time is None or spelled_out or (unitless and group.numbers.start is None):
        return
    if term.feature.time_power and stated.time_unit != term.time_unit:
        whole = term.with_time(stated.unit or "", stated.time_unit)
        message = (
            f"time_unit would put both the time and the {term.feature.name} in {stated.time_unit}s. Give both in "
            f"{term.time_unit}s, as the term does, or confirm it by writing the unit whole, as {whole}."
        )
        raise Refusal("ambiguous_unit", message, path_of(int(group.rows[0]), "time_unit"))


def time_unit_of(model: Model, stated: str | None) -> str:
    """That of a stated time. It defaults to the terms', if they have only one."""
    units = [stated] if stated else [*dict.fromkeys(term.time_unit for term in model.terms if term.time_unit)]
    if len(units) != 1:
        known = f", since the terms count time in {listed(units)}" if units else ""
        raise Refusal("ambiguous_unit", f"Give the unit of this time{known}.", "time_unit")
    return units[0]


def contrast_times(
    model: Model, groups: Sequence[RowGroup], contrast_of: Index, size: int, path_of: PathOf
) -> Array | None:
    """Each contrast's time in days, or nan. None if no time is given or needed."""
    days = np.full(size, np.nan) if model.varies_over_time else None
    for rows, quantity, _, time in groups:
        if time is None:
            continue
        days = np.full(size, np.nan) if days is None else days
        try:
            own = time * DAYS_PER[time_unit_of(model, quantity.time_unit)]
        except Refusal as refusal:
            refusal.path = path_of(int(rows[0]), refusal.path)
            raise
        contrasts = contrast_of[rows]
        # Written in reverse, so that a contrast keeps the time of its first row.
        days[contrasts[::-1]] = np.where(np.isnan(days[contrasts]), own, days[contrasts])[::-1]
        if (differs := np.abs(own - days[contrasts]) > 1e-12 * own).any():
            message = "Another row with this label has another time. A contrast compares two subjects at one time."
            raise Refusal("invalid_request", message, path_of(int(rows[differs.argmax()]), "time"))
    return days


def read_rows(
    model: Model,
    groups: Sequence[RowGroup],
    contrast_of: Index,
    first_rows: Index,
    days: Array | None,
    path_of: PathOf,
    drop_tiny: bool = False,
) -> Contrasts:
    """Contrasts with no labels, from rows whose grouping is known. Without `days`, no function of time is applied."""
    moves: list[TermMove] = []
    read = []
    # For each quantity, the row that moves it in each contrast.
    moved_by: dict[int, Index] = {}
    for group in groups:
        rows, quantity, numbers, _ = group
        try:
            stated = StatedMove.of(model, quantity, numbers)
            moves += _term_moves(stated, rows, contrasts := contrast_of[rows], path_of)
        except Refusal as refusal:
            refusal.path = path_of(int(rows[0]), refusal.path)
            raise
        read.append((group, stated))
        if first_rows.size < contrast_of.size:
            if stated.readers[0] not in moved_by:
                moved_by[stated.readers[0]] = np.full(first_rows.size, -1)
            _require_one_row_each(moved_by[stated.readers[0]], contrasts, rows, path_of)

    def path_at(contrast: int, field: str = "") -> str:
        return path_of(int(first_rows[contrast]), field)

    times = None if days is None else Times(days, partial(path_at, field="time"))
    differences, modeled = difference_matrix(model, moves, first_rows.size, path_at, times, drop_tiny)
    each_first = first_rows.repeat(len(model.causes)) if model.causes else first_rows
    return Contrasts([], differences, modeled, model.causes, each_first, contrast_of, read, days)


def _term_moves(stated: StatedMove, rows: Index, contrasts: Index, path_of: PathOf) -> list[TermMove]:
    def path_of_end(row: int, end: bool) -> str:
        given = (name for name in ("to", "by", "ratio") if getattr(stated.numbers, name) is not None)
        return path_of(int(rows[row]), next(given) if end else "from")

    work.spend(work.Cost.ROW_GROUP)
    moves = []
    for index, term, (move, steps) in zip(stated.readers, stated.terms, stated.onto_scales(), strict=True):
        own = move
        summed = stated.numbers.by is not None and (term.basis or term.transform or term.shift)
        if summed and move.start is not None and move.end is not None:
            own = move._replace(end=term.onto_breaks(move.end, np.abs(move.start), steps))
        moves.append(TermMove(index, contrasts, own, steps, path_of_end))
    return moves


def under_other_terms(contrasts: Contrasts, model: Model) -> tuple[Contrasts, list[Term]]:
    """The same contrasts for another model, and a term for each moved quantity that it does not read."""
    groups, unread = [], []
    for group, stated in contrasts.stated:
        if readers := model.readers.get(stated.home.quantity):
            groups.append(RowGroup(group.rows, *restated(stated, model.terms[readers[0]])))
        else:
            unread.append(stated.home)
    if not groups:
        advice = "Check their markers and features, and any lag or window, which is in its own term's time_unit."
        raise Refusal("invalid_request", "These terms read nothing that the contrasts move. " + advice)
    each = slice(None, None, len(contrasts.causes) or 1)
    first_rows = contrasts.first_rows[each]
    days = np.full(first_rows.size, np.nan) if contrasts.days is None else contrasts.days
    try:
        own = read_rows(model, groups, contrasts.contrast_of, first_rows, days, in_contrasts, drop_tiny=True)
    except Refusal as refusal:
        raise Refusal(refusal.code, f"Under these terms, {refusal}") from None
    return own.with_labels(contrasts.labels[each]), unread


def _grouped_by_label(labels: Sequence[str | None]) -> tuple[Index, Index]:
    """Each row's contrast, and each contrast's first row. A row without a label is a contrast of its own."""
    first_row_of: dict[str, int] = {}
    firsts = np.array(
        [row if label is None else first_row_of.setdefault(label, row) for row, label in enumerate(labels)]
    )
    (first_rows,) = (firsts == np.arange(firsts.size)).nonzero()
    return first_rows.searchsorted(firsts), first_rows


def _require_one_row_each(moved_by: Index, contrasts: Index, rows: Index, path_of: PathOf) -> None:
    repeated = moved_by[contrasts] >= 0
    moved_by[contrasts] = rows
    repeated |= moved_by[contrasts] != rows
    if repeated.any():
        message = "Two rows with this label move the same quantity. Give each contrast a label of its own."
        raise Refusal("invalid_request", message, path_of(int(rows[repeated.argmax()]), "label"))


def row_descriptions(model: Model, contrasts: Contrasts) -> list[str]:
    texts = [""] * contrasts.contrast_of.size
    for group, stated in contrasts.stated:
        for row, text in zip(group.rows.tolist(), descriptions(model, group, stated), strict=True):
            texts[row] = text
    return texts


def descriptions(model: Model, group: RowGroup, stated: StatedMove) -> list[str]:
    """Each row in words, such as "glucose +10 mg/dL". This is the label of a row that has none."""
    term, (start, to, by, ratio) = stated.home, stated.numbers
    what = term.read(term.marker)
    unit = stated.unit_text
    unit = f" × {unit}" if unit[:1].isdigit() and not term.feature.kinetic else f" {unit}".rstrip()
    unit = unit.replace(" 1/", " per ") if term.feature.kinetic else unit
    what, unit = what.replace("%", "%%"), unit.replace("%", "%%")
    if to is not None:
        template, columns = f"{what} %.10g to %.10g{unit}", [start, to]
    elif by is not None:
        template, columns = f"{what} %+.10g{unit}", [by]
        unit = f" {term.level_unit}".rstrip().replace("%", "%%") if stated.unit == SD else ""
    else:
        template, columns = (
            f"{what} ×%.10g"
            + (f" per {stated.time_unit}" if term.feature.time_power and not term.feature.kinetic else ""),
            [ratio],
        )
    if to is None and start is not None:
        template, columns = f"{template} from %.10g{unit}", [*columns, start]
    if group.time is not None:
        template, columns = (
            f"{template} at {time_unit_of(model, group.quantity.time_unit)} %.10g",
            [*columns, group.time],
        )
    # Labels are a fifth of a large request's time, and % formats numbers faster than an f-string does.
    return list(map(template.__mod__, zip(*[column.tolist() for column in columns if column is not None], strict=True)))
