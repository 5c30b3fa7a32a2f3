"""From a tidy table of moves to the matrix of differences: one row per contrast, one column per term."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from jmprior.core import work
from jmprior.core.addresses import SD, Address
from jmprior.core.arrays import Array, Index, extremes
from jmprior.core.chains import carry
from jmprior.core.errors import Refusal, within
from jmprior.core.model import Model
from jmprior.core.readings import Converted, Numbers, Reading
from jmprior.core.transforms import Move, OutsideDomain
from jmprior.core.wording import number

# Products of two such numbers stay within a double.
_LARGEST, _SMALLEST = 1e150, 1e-200
_WORK_PER_GROUP = 500
# The size of the matrix of differences, of which several copies are held at once.
MAX_CELLS = 6_400_000


class RowGroup(NamedTuple):
    """Rows that share an address and give the same fields. `rows` are their positions in the table."""

    rows: Index
    address: Address
    numbers: Numbers


class Levels(NamedTuple):
    """How some contrasts move one term's feature, on its modeled scale."""

    term: int
    contrasts: Index
    move: Move


class Contrasts(NamedTuple):
    labels: list[str]
    differences: Array
    # The table row at which each contrast begins.
    first_rows: Index
    levels: list[Levels]
    conversions: list[Converted]


# Gives the request path of a table row's field.
PathOf = Callable[[int, str], str]


def in_table(name: str) -> PathOf:
    return lambda row, field: f"{name}[{row}].{field}" if field else f"{name}[{row}]"


def read_contrasts(
    model: Model,
    groups: Sequence[RowGroup],
    labels: Sequence[str | None] | None,
    path_of: PathOf,
    internal: bool = False,
) -> Contrasts:
    """`labels` has an entry per row, or is None if no row has a label.

    `internal` rows are the service's own: they get no generated labels, and may be as small as they like.
    """
    size = len(labels) if labels else sum(group.rows.size for group in groups)
    contrast_of, first_rows = _grouped_by_label(labels, size)
    if first_rows.size * len(model.terms) > MAX_CELLS:
        message = f"The limit is {MAX_CELLS:,} for contrasts times terms; this has {first_rows.size:,} contrasts."
        raise Refusal("limit_exceeded", message, path_of(0, ""))
    work.spend(_WORK_PER_GROUP * len(groups) * len(model.terms) + size * (4 + len(model.terms)))
    shape = (first_rows.size, len(model.terms))
    delta = np.zeros(shape)
    start = np.full(shape, np.nan) if model.partners else delta
    moved_by = np.full(shape, -1) if first_rows.size < size else None
    row_labels: list[str | None] = list(labels) if labels else [None] * size
    levels: list[Levels] = []
    conversions: list[Converted] = []
    needs_labels = not internal and None in row_labels

    for rows, address, numbers in groups:
        contrasts = contrast_of[rows]
        try:
            reading = Reading(model, address, numbers)
            for term, (move, steps) in zip(reading.readers, reading.paths(), strict=True):
                modeled = transformed = carry(steps, move)
                if transform := model.terms[term].transform:
                    transformed = carry(steps + transform, move) if move.start is None else carry(transform, modeled)
                delta[:, term][contrasts] = _difference(model, term, move, transformed)
                levels.append(Levels(term, contrasts, modeled))
                if model.partners and transformed.start is not None:
                    start[contrasts, term] = transformed.start
        except OutsideDomain as outside:
            field = (
                "from"
                if not outside.end
                else next(name for name in ("to", "by", "ratio") if getattr(numbers, name) is not None)
            )
            raise outside_domain(outside, path_of(int(rows[outside.row]), field)) from None
        except _StartRequired as missing:
            raise Refusal("start_required", missing.message, path_of(int(rows[missing.row]), "from")) from None
        except Refusal as refusal:
            refusal.path = path_of(int(rows[0]), refusal.path)
            raise
        if moved_by is not None:
            _require_one_row_each(moved_by[:, reading.readers[0]], contrasts, rows, path_of)
        conversions += reading.conversions
        if needs_labels:
            generated = _labels(reading)
            if labels is None and len(groups) == 1:
                row_labels = list(generated)
            else:
                for row, label in zip(rows.tolist(), generated, strict=True):
                    row_labels[row] = row_labels[row] or label

    differences = model.with_interactions(start, delta) if model.partners else delta
    if internal:
        zero_the_negligible(differences)
    require_usable(model, differences, lambda contrast: path_of(int(first_rows[contrast]), ""))
    names = row_labels if first_rows.size == size else [row_labels[row] for row in first_rows.tolist()]
    return Contrasts(names, differences, first_rows, levels, [*dict.fromkeys(conversions)])  # type: ignore[arg-type]


def _grouped_by_label(labels: Sequence[str | None] | None, size: int) -> tuple[Index, Index]:
    """Each row's contrast, and each contrast's first row."""
    if labels is None:
        rows = np.arange(size)
        return rows, rows
    first_row_of: dict[str, int] = {}
    firsts = [row if label is None else first_row_of.setdefault(label, row) for row, label in enumerate(labels)]
    first_rows, contrast_of = np.unique(firsts, return_inverse=True)
    return contrast_of, first_rows


class _StartRequired(Exception):
    def __init__(self, message: str, row: int) -> None:
        self.message, self.row = message, row


def _difference(model: Model, term: int, stated: Move, transformed: Move) -> Array | float:
    if transformed.delta is not None:
        return transformed.delta
    size = stated.delta if stated.delta is not None else stated.log_ratio
    if size is not None and not size.any():
        return 0.0  # No move is no difference, wherever it starts.
    message = f"The change in {model.terms[term].formula} depends on where the move starts. Give from as well"
    in_ratios = carry(model.terms[term].steps, Move(log_ratio=np.ones(1))).delta is not None
    hint = ", or state the move as a ratio." if in_ratios and model.terms[term].feature.natural else "."
    raise _StartRequired(message + hint, 0 if size is None else int((size != 0).argmax()))


def outside_domain(outside: OutsideDomain, path: str) -> Refusal:
    step = outside.step
    return Refusal(
        "outside_domain",
        f"This level gives {step.formula('x')} an x of {number(outside.value)}, and x must be {step.needs}. Send a "
        "level inside the link's domain, or choose another link.",
        path,
    )


def _require_one_row_each(moved_by: Index, contrasts: Index, rows: Index, path_of: PathOf) -> None:
    repeated = moved_by[contrasts] >= 0
    moved_by[contrasts] = rows
    repeated |= moved_by[contrasts] != rows
    if repeated.any():
        message = "Two rows with this label move the same quantity. Give each contrast a label of its own."
        raise Refusal("invalid_request", message, path_of(int(rows[repeated.argmax()]), "label"))


def zero_the_negligible(differences: Array) -> None:
    """For rows that the service chose itself, where a difference too small to use is no mistake of the caller's."""
    differences[np.abs(differences) < _SMALLEST] = 0.0


def require_usable(model: Model, differences: Array, path_of: Callable[[int], str]) -> None:
    size = np.abs(differences)
    least, greatest = extremes(size)
    if greatest <= _LARGEST and (least >= _SMALLEST or size[size > 0].min(initial=1.0) >= _SMALLEST):
        return
    contrast, term = map(int, np.argwhere(~(size <= _LARGEST) | ((size > 0) & (size < _SMALLEST)))[0])
    with within(path_of(contrast)):
        if term in model.partners and np.isnan(size[contrast, term]):
            raise Refusal(
                "start_required",
                f"The change in {model.formula(term)} depends on the levels of both quantities. Give from for the one "
                "that moves, and under the same label a row with from equal to to for one that is held fixed.",
            )
        raise Refusal(
            "limit_exceeded",
            f"This changes {model.formula(term)} by {differences[contrast, term]:.3g}; the size of a change must lie "
            f"between {_SMALLEST:g} and {_LARGEST:g}. Check the units and the transform.",
        )


def _labels(reading: Reading) -> list[str]:
    term, (start, to, by, ratio) = reading.home, reading.numbers
    what = term.read(term.marker)
    unit = reading.unit_text
    unit = f" × {unit}" if unit[:1].isdigit() else f" {unit}".rstrip()
    what, unit = what.replace("%", "%%"), unit.replace("%", "%%")
    if to is not None:
        template, columns = f"{what} %.10g to %.10g{unit}", [start, to]
    elif by is not None:
        template, columns = f"{what} %+.10g{unit}", [by]
        unit = f" {term.level_unit}".rstrip().replace("%", "%%") if reading.unit == SD else ""
    else:
        template, columns = f"{what} ×%.10g" + (f" per {reading.time_unit}" if term.feature.time_power else ""), [ratio]
    if to is None and start is not None:
        template, columns = f"{template} from %.10g{unit}", [*columns, start]
    # Labels are a fifth of a large request's time, and % formats numbers faster than an f-string does.
    return list(map(template.__mod__, zip(*[column.tolist() for column in columns if column is not None], strict=True)))
