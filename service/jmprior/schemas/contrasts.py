"""The tidy table of moves from subject A to subject B."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from operator import itemgetter
from typing import Annotated, Any, cast

import numpy as np
from pydantic import Field, with_config
from typing_extensions import TypedDict

from jmprior.core.contrasts.moves import Numbers, Row
from jmprior.core.contrasts.quantities import StatedQuantity, with_defaults_of
from jmprior.core.contrasts.table import Contrasts, RowGroup, read_contrasts
from jmprior.core.errors import Refusal
from jmprior.core.terms.model import Model
from jmprior.schemas import limits
from jmprior.schemas.base import FeatureName, Label, NonNegative, Number, Positive, Text, TimeUnit, about
from jmprior.schemas.wire import ROW, as_table

_ROW_UNIT = "the row's unit, with its time_unit for a slope, an acceleration or an area"

Marker = Annotated[Text, about("Which marker. May be left out where the terms leave one choice.")]
WhichFeature = Annotated[FeatureName, about("Which feature of it. May be left out where the terms leave one choice.")]
WhichLag = Annotated[NonNegative, about("Which lag, where the terms have several.", "time_unit")]
WhichWindow = Annotated[Positive, about("Which window, where the terms have several.", "time_unit")]
StatedUnit = Annotated[
    Text,
    about(
        'The unit of the numbers: a marker unit, "sd" (reference SDs) or "modeled". Defaults to the term\'s. '
        "A slope's may include its time, as in mg/dL/year."
    ),
]
StatedTimeUnit = Annotated[TimeUnit, about("The time unit of the numbers and of time. Defaults to the term's.")]

ContrastRow = TypedDict(
    "ContrastRow",
    {
        "label": Annotated[Label, about("Rows that share a label form one contrast. Generated if left out.")],
        "marker": Marker,
        "feature": WhichFeature,
        "lag": WhichLag,
        "window": WhichWindow,
        "from": Annotated[Number, about("Subject A's level. Needed with to, and with a nonlinear link.", _ROW_UNIT)],
        "to": Annotated[Number, about("Subject B's level.", _ROW_UNIT)],
        "by": Annotated[Number, about("Subject B's level minus subject A's.", _ROW_UNIT)],
        "ratio": Annotated[Positive, about("Subject B's level, or growth, over subject A's.", "none")],
        "time": Annotated[
            NonNegative, about("When the subjects are compared, if a coefficient varies over time.", "time_unit")
        ],
        "unit": StatedUnit,
        "time_unit": StatedTimeUnit,
    },
    total=False,
)
ContrastRow.__doc__ = "A move of one quantity from subject A to subject B, by exactly one of by, ratio and to."
with_config(ROW)(ContrastRow)

ContrastTable = Annotated[
    list[ContrastRow],
    Field(fail_fast=True, max_length=limits.ROWS_IN),
    as_table(ContrastRow),
    about("The contrasts, as a tidy table. The hazard ratio is B over A; what no row moves is held fixed."),
]

_NUMBER_FIELDS = ("from", "to", "by", "ratio", "time")


def build_contrasts(model: Model, rows: Sequence[Mapping[str, Any]]) -> Contrasts:
    used = set().union(*rows)
    labels = [row.get("label") for row in rows] if "label" in used else None
    return read_contrasts(model, row_groups(rows, used), labels)


def usual_contrasts(model: Model) -> list[ContrastRow]:
    """For each quantity, a rise by one unit or else a doubling, where the hazard ratio needs nothing more."""
    rows: dict[object, ContrastRow] = {}
    for term in model.terms:
        quantity = with_defaults_of(term, model, StatedQuantity())._asdict()
        for move in ({"by": 1.0}, {"ratio": 2.0}):
            row = cast("ContrastRow", {name: value for name, value in quantity.items() if value is not None} | move)
            with suppress(Refusal):
                if term.quantity not in rows and build_contrasts(model, [row]).differences.any():
                    rows[term.quantity] = row
    if not rows:
        message = "Give contrasts: under these terms, a hazard ratio depends on the level or the time."
        raise Refusal("start_required", message, "contrasts")
    return list(rows.values())


def build_row(row: ContrastRow) -> Row:
    _, quantity, numbers, time = _group(np.arange(1), [row])
    return Row(quantity, numbers, row.get("label"), time)


def row_fields(row: Row) -> dict[str, Any]:
    numbers = [None if column is None else column.item() for column in (*row.numbers, row.time)]
    fields = {"label": row.label, **row.quantity._asdict(), **dict(zip(_NUMBER_FIELDS, numbers, strict=True))}
    return {name: value for name, value in fields.items() if value is not None}


def row_groups(rows: Sequence[Mapping[str, Any]], used: set[str]) -> list[RowGroup]:
    """Gather rows by quantity and by which numbers they give, so that each group is read in one vectorized pass."""
    members: dict[object, list[int]] = {}
    if len(rows) > 1:
        keys = [[row.get(field) for row in rows] for field in StatedQuantity._fields if field in used]
        if sum(map(len, rows)) < len(used) * len(rows):
            keys += [[field in row for row in rows] for field in _NUMBER_FIELDS if field in used]
        if varying := [column for column in keys if column.count(column[0]) < len(rows)]:
            for index, key in enumerate(zip(*varying, strict=True)):
                members.setdefault(key, []).append(index)
    if not members:
        return [_group(np.arange(len(rows)), rows)]
    return [_group(np.array(indices), [rows[index] for index in indices]) for indices in members.values()]


def _group(indices: Any, rows: Sequence[Mapping[str, Any]]) -> RowGroup:
    first = rows[0]
    start, to, by, ratio, time = [
        np.array([*map(itemgetter(field), rows)]) if field in first else None for field in _NUMBER_FIELDS
    ]
    return RowGroup(
        indices, StatedQuantity(*map(first.get, StatedQuantity._fields)), Numbers(start, to, by, ratio), time
    )
