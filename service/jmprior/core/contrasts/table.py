"""A tidy table of rows, read into labeled contrasts."""

from collections.abc import Callable, Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array, Index
from jmprior.core.contrasts.differences import ModeledMove, TermMove, difference_matrix
from jmprior.core.contrasts.moves import Converted, Numbers, StatedMove
from jmprior.core.contrasts.quantities import SD, StatedQuantity
from jmprior.core.contrasts.restating import restated
from jmprior.core.errors import Refusal
from jmprior.core.terms.model import Model
from jmprior.core.terms.term import Term
from jmprior.core.wording import suggestion


class RowGroup(NamedTuple):
    """Rows that name the same quantity and give the same fields. `rows` are their positions in the table."""

    rows: Index
    quantity: StatedQuantity
    numbers: Numbers


# Gives the request path of a table row's field.
PathOf = Callable[[int, str], str]


def in_contrasts(row: int, field: str) -> str:
    return f"contrasts[{row}].{field}" if field else f"contrasts[{row}]"


class Contrasts(NamedTuple):
    labels: list[str]
    differences: Array
    moves: list[ModeledMove]
    # Each table row's contrast, each contrast's first row, and how each group of rows was read.
    contrast_of: Index
    first_rows: Index
    stated: Sequence[tuple[Index, StatedMove]] = ()

    @property
    def conversions(self) -> list[Converted]:
        return [*dict.fromkeys(conversion for _, stated in self.stated for conversion in stated.conversions)]

    def path(self, contrast: int) -> str:
        return f"{'contrasts' if self.labels else 'at'}[{self.first_rows[contrast]}]"

    def labeled(self, label: str | None) -> int:
        """The contrast of this label, which may be left out where there is only one."""
        if label is None and len(self.labels) == 1:
            return 0
        if label is None or label not in self.labels:
            advice = suggestion(label or "", self.labels)
            raise Refusal("invalid_request", f"Say which contrast this is about. {advice}")
        return self.labels.index(label)


def read_contrasts(
    model: Model, groups: Sequence[RowGroup], labels: Sequence[str | None] | None, path_of: PathOf = in_contrasts
) -> Contrasts:
    """`labels` has an entry per row, or is None if no row has a label."""
    size = sum(group.rows.size for group in groups)
    contrasts = read_rows(model, groups, *_grouped_by_label(labels, size), path_of)
    if labels is None and len(groups) == 1:
        return contrasts._replace(labels=descriptions(contrasts.stated[0][1]))
    described = row_descriptions(contrasts) if labels is None or None in labels else []
    return contrasts._replace(
        labels=[(labels and labels[row]) or described[row] for row in contrasts.first_rows.tolist()]
    )


def read_rows(
    model: Model,
    groups: Sequence[RowGroup],
    contrast_of: Index,
    first_rows: Index,
    path_of: PathOf,
    drop_tiny: bool = False,
) -> Contrasts:
    """Contrasts with no labels, from rows whose grouping is known."""
    moves: list[TermMove] = []
    read = []
    # For each quantity, the row that moves it in each contrast.
    moved_by: dict[int, Index] = {}
    for rows, quantity, numbers in groups:
        try:
            stated = StatedMove.of(model, quantity, numbers)
            moves += _term_moves(stated, rows, contrasts := contrast_of[rows], path_of)
        except Refusal as refusal:
            refusal.path = path_of(int(rows[0]), refusal.path)
            raise
        read.append((rows, stated))
        if first_rows.size < contrast_of.size:
            if stated.readers[0] not in moved_by:
                moved_by[stated.readers[0]] = np.full(first_rows.size, -1)
            _require_one_row_each(moved_by[stated.readers[0]], contrasts, rows, path_of)
    differences, modeled = difference_matrix(
        model, moves, first_rows.size, lambda contrast: path_of(int(first_rows[contrast]), ""), drop_tiny
    )
    return Contrasts([], differences, modeled, contrast_of, first_rows, read)


def _term_moves(stated: StatedMove, rows: Index, contrasts: Index, path_of: PathOf) -> Iterator[TermMove]:
    def path_of_end(row: int, end: bool) -> str:
        given = (name for name in ("to", "by", "ratio") if getattr(stated.numbers, name) is not None)
        return path_of(int(rows[row]), next(given) if end else "from")

    work.spend(work.Cost.ROW_GROUP)
    for term, (move, steps) in zip(stated.readers, stated.onto_scales(), strict=True):
        yield TermMove(term, contrasts, move, steps, path_of_end)


def under_other_terms(contrasts: Contrasts, model: Model) -> tuple[Contrasts, list[Term]]:
    """The same contrasts for another model, and a term for each moved quantity that it does not read."""
    groups, unread = [], []
    for rows, stated in contrasts.stated:
        if readers := model.readers.get(stated.home.quantity):
            groups.append(RowGroup(rows, *restated(stated, model.terms[readers[0]])))
        else:
            unread.append(stated.home)
    if not groups:
        raise Refusal("invalid_request", "These terms read nothing that the contrasts move. Check their markers.")
    try:
        own = read_rows(model, groups, contrasts.contrast_of, contrasts.first_rows, in_contrasts, drop_tiny=True)
    except Refusal as refusal:
        raise Refusal(refusal.code, f"Under these terms, {refusal}") from None
    return own._replace(labels=contrasts.labels), unread


def _grouped_by_label(labels: Sequence[str | None] | None, size: int) -> tuple[Index, Index]:
    """Each row's contrast, and each contrast's first row."""
    if labels is None:
        rows = np.arange(size)
        return rows, rows
    first_row_of: dict[str, int] = {}
    firsts = [row if label is None else first_row_of.setdefault(label, row) for row, label in enumerate(labels)]
    first_rows, contrast_of = np.unique(firsts, return_inverse=True)
    return contrast_of, first_rows


def _require_one_row_each(moved_by: Index, contrasts: Index, rows: Index, path_of: PathOf) -> None:
    repeated = moved_by[contrasts] >= 0
    moved_by[contrasts] = rows
    repeated |= moved_by[contrasts] != rows
    if repeated.any():
        message = "Two rows with this label move the same quantity. Give each contrast a label of its own."
        raise Refusal("invalid_request", message, path_of(int(rows[repeated.argmax()]), "label"))


def row_descriptions(contrasts: Contrasts) -> list[str]:
    texts = [""] * contrasts.contrast_of.size
    for rows, stated in contrasts.stated:
        for row, text in zip(rows.tolist(), descriptions(stated), strict=True):
            texts[row] = text
    return texts


def descriptions(stated: StatedMove) -> list[str]:
    """Each row in words, such as "glucose +10 mg/dL". This is the label of a row that has none."""
    term, (start, to, by, ratio) = stated.home, stated.numbers
    what = term.read(term.marker)
    unit = stated.unit_text
    unit = f" × {unit}" if unit[:1].isdigit() else f" {unit}".rstrip()
    what, unit = what.replace("%", "%%"), unit.replace("%", "%%")
    if to is not None:
        template, columns = f"{what} %.10g to %.10g{unit}", [start, to]
    elif by is not None:
        template, columns = f"{what} %+.10g{unit}", [by]
        unit = f" {term.level_unit}".rstrip().replace("%", "%%") if stated.unit == SD else ""
    else:
        template, columns = f"{what} ×%.10g" + (f" per {stated.time_unit}" if term.feature.time_power else ""), [ratio]
    if to is None and start is not None:
        template, columns = f"{template} from %.10g{unit}", [*columns, start]
    # Labels are a fifth of a large request's time, and % formats numbers faster than an f-string does.
    return list(map(template.__mod__, zip(*[column.tolist() for column in columns if column is not None], strict=True)))
