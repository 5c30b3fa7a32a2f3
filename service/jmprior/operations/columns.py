"""Tables that are held by columns, and how any answer's tables are written by rows or by columns."""

import math
from base64 import b64encode
from collections.abc import Iterable, Iterator, Mapping, Sequence
from functools import cache
from itertools import chain, repeat
from typing import Any, Literal, get_args, get_origin, get_type_hints

import numpy as np
import orjson
from typing_extensions import is_typeddict

from jmprior.core.arrays import Array

Column = Sequence[Any] | Array
# How a caller wants an answer's tables.
Form = Literal["rows", "columns", "packed"]

# So many rows stay in the processor's cache, and their memory is reused by the next.
ROWS_AT_ONCE = 500
# Below this, making a dict for each row takes less time than setting up a template.
FEW_ROWS = 20
# JSON text never holds this byte.
_FIGURE = b"\0"


class Table(Sequence[Any]):
    """Reads as a sequence of rows, each made when it is asked for.

    A column is a flat array of floats, or a sequence of texts, numbers and None. At least one is an array.
    """

    def __init__(self, columns: Mapping[str, Column]) -> None:
        self.columns = columns
        (self._size,) = set(map(len, columns.values()))

    def __len__(self) -> int:
        return self._size

    def __getitem__(self, place: int | slice) -> Any:
        if isinstance(place, slice):
            return Table({name: column[place] for name, column in self.columns.items()})
        place = range(self._size)[place]
        return next(iter(self[place : place + 1]))

    def __iter__(self) -> Iterator[Any]:
        return self._rows([each.tolist() if isinstance(each, np.ndarray) else each for each in self.columns.values()])

    def _rows(self, cells: Iterable[Column]) -> Iterator[Any]:
        return map(dict, map(zip, repeat(self.columns), zip(*cells, strict=False)))

    def as_rows(self) -> object:
        """What orjson writes as the array of rows."""
        if self._size < FEW_ROWS:
            return [*self._rows(self.columns.values())]  # orjson takes numpy's floats as they are.
        starts = range(0, self._size, ROWS_AT_ONCE)
        return [orjson.Fragment(_rows_json(self[first : first + ROWS_AT_ONCE])) for first in starts]


def _rows_json(table: Table) -> bytes:
    """The rows, between commas, with no Python object made for a row or for a figure.

    orjson writes all the figures as one array. Each of its commas is replaced by what a row has between those two
    figures: a key, and any columns of text. A text that varies is left as %b there, and is filled in last.
    """
    figures: list[Array] = []
    texts, fields = [], []
    for name, column in table.columns.items():
        if isinstance(column, np.ndarray):
            # A column that is null throughout is written as a constant.
            null = bool(figures) and math.isnan(column[0]) and np.isnan(column).all()
            figures += [] if null else [column]
            cell = b"null" if null else _FIGURE
        elif _is_constant(column):
            cell = orjson.dumps(column[0]).replace(b"%", b"%%")
        else:
            # Indented, each cell has a line of its own. A line break inside a text is escaped.
            texts.append(orjson.dumps(column, option=orjson.OPT_INDENT_2)[4:-2].split(b",\n  "))
            cell = b"%b"
        fields.append(b'"%b":%b' % (name.encode(), cell))
    head, *inner, tail = (b"{%b}" % b",".join(fields)).split(_FIGURE)
    gaps = (*inner, tail + b"," + head) * len(table)
    numbers = orjson.dumps(np.array(figures).T.ravel(), option=orjson.OPT_SERIALIZE_NUMPY)[1:-1]
    template = b"".join([head, numbers.replace(b",", b"%b") % gaps[:-1], tail])
    return template % tuple(chain.from_iterable(zip(*texts, strict=True)))


@cache
def _table_columns(response: type) -> dict[str, list[str]]:
    """The fields of an answer that are tables, each with its columns. Terms are models, and so are not among them."""
    hints = get_type_hints(response).items()
    items = {field: get_args(hint)[0] for field, hint in hints if get_origin(hint) in (list, Sequence)}
    return {field: list(item.__annotations__) for field, item in items.items() if is_typeddict(item)}


def in_form(answer: Mapping[str, Any], response: type, form: Form) -> Mapping[str, object]:
    """An answer of type `response`, with its tables in this form. An empty table still has all its columns."""
    if form == "rows":
        return answer
    written = _packed if form == "packed" else _plain
    tables = {
        field: {name: written(column) for name, column in _columns(answer[field], names).items()}
        for field, names in _table_columns(response).items()
    }
    return {**answer, **tables}


def _columns(table: Sequence[Any], names: Sequence[str]) -> Mapping[str, Column]:
    if isinstance(table, Table):
        return table.columns
    # In the rows' own order. Beside a prior's rows, only those of a fit have its columns.
    return {name: [row.get(name) for row in table] for name in dict.fromkeys(chain(*table[:1], names))}


def _plain(column: Column) -> object:
    # orjson takes only arrays whose numbers lie side by side.
    return np.ascontiguousarray(column) if isinstance(column, np.ndarray) else column


def _packed(column: Column) -> object:
    """For R, which spends most of a large call on reading digits and on making an object of each cell."""
    if isinstance(column, np.ndarray):
        figures = np.where(np.isfinite(column), column, np.nan).astype("<f8", copy=False)
        return {"float64": b64encode(figures.data).decode()}
    return {"repeat": column[0], "times": len(column)} if len(column) >= FEW_ROWS and _is_constant(column) else column


def _is_constant(column: Sequence[Any]) -> bool:
    return column[0] == column[-1] and column.count(column[0]) == len(column)
