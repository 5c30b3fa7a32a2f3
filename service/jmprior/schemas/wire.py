"""Reading JSON as R sends it: objects, table rows and tagged unions."""

from collections import Counter
from collections.abc import Collection, Mapping
from difflib import get_close_matches
from functools import cache, partial
from types import UnionType
from typing import Annotated, Any, NamedTuple, NoReturn, Union, get_args, get_origin, get_type_hints

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WrapValidator,
    model_validator,
)
from pydantic_core import PydanticCustomError

from jmprior.core.errors import RefusalCode
from jmprior.core.findings import Finding
from jmprior.schemas import limits

# Parameters that are often sent for another: the one that the family has, those that are sent, and how they differ.
_CONFUSED = [
    ("rate", {"scale"}, "Give rate, which is 1 / scale."),
    ("scale", {"rate"}, "Give scale, which is 1 / rate."),
    ("scale", {"sd", "variance", "precision"}, "Give scale, which is not this family's standard deviation."),
    ("scale_matrix", {"covariance"}, "Give scale_matrix, which is covariance × (df − 2) / df."),
    (
        "meanlog",
        {"mean", "median", "sd", "variance"},
        "Give meanlog and sdlog, which describe the log: meanlog = log(median) = log(mean) − sdlog² / 2, and "
        "sdlog² = log(1 + sd² / mean²).",
    ),
]


def refuse(
    message: str, *location: str | int, code: RefusalCode = "invalid_request", r_hint: str | None = None
) -> NoReturn:
    """Fail validation at `location`, relative to the value being validated."""
    error = PydanticCustomError(code, "{message}", {"message": message, "r_hint": r_hint})
    raise ValidationError.from_exception_data("request", [{"type": error, "loc": location, "input": None}])


def fixed_name(value: Any) -> Any:
    """A name from a fixed list, in its one spelling."""
    if isinstance(value, str) and len(value) <= limits.TEXT:
        return value.strip().lower().replace("-", "_").replace(" ", "_")
    return value


def _is_misspelling(sent: str, name: str) -> bool:
    """At most one letter is added, dropped or changed. In a short name, or in a digit, that changes the meaning."""
    added, dropped = Counter(sent) - Counter(name), Counter(name) - Counter(sent)
    return len(name) > 3 and max(added.total(), dropped.total()) <= 1 and not any(map(str.isdigit, added + dropped))


def advice_for(sent: str, known: Collection[str]) -> str:
    """What to send in place of an unknown name.

    A name that is merely similar is never suggested: with meanlog for mean, or hazard_ratio for log_hazard_ratio, the
    same number would state something else.
    """
    sent = sent.casefold()
    for parameter, confused, advice in _CONFUSED:
        if sent in confused and parameter in known and "family" in known:
            return advice
    nearest = get_close_matches(sent, [name for name in known if name == sent or _is_misspelling(sent, name)], n=1)
    return f"Did you mean {nearest[0]!r}?" if nearest else f"Use one of: {', '.join(known)}."


def _list_depth(annotation: Any) -> int:
    origin, arguments = get_origin(annotation), get_args(annotation)
    if origin is list:
        return 1 + _list_depth(arguments[0])
    if origin in (Union, UnionType):
        return max(map(_list_depth, arguments))
    return _list_depth(arguments[0]) if origin is Annotated else 0


@cache
def _depths(schema: type) -> dict[str, int]:
    """How many lists deep each field of a model or a row is."""
    if issubclass(schema, BaseModel):
        return {field.alias or name: _list_depth(field.annotation) for name, field in schema.model_fields.items()}
    return {name: _list_depth(hint) for name, hint in get_type_hints(schema).items()}


class AddsPart(NamedTuple):
    """Marks optional settings that add a part to the answer. `example` is a field of theirs.

    Empty settings count as left out, since that is how R writes NULL. Other callers may mean all the defaults by them,
    so `Wire.sent_empty` has a finding for each.
    """

    example: str


@cache
def _parts(schema: type) -> dict[str, AddsPart]:
    fields = schema.model_fields if issubclass(schema, BaseModel) else {}
    return {name: mark for name, field in fields.items() for mark in field.metadata if isinstance(mark, AddsPart)}


def unboxed(value: Any) -> Any:
    return value[0] if type(value) is list and len(value) == 1 else value


def _shaped(value: Any, depth: int) -> Any:
    items = value if type(value) is list else [value]
    if depth == 1 and (not items or (type(items[0]) is not list and type(items[-1]) is not list)):
        return items
    return [_shaped(item, depth - 1) if depth > 1 else unboxed(item) for item in items[: limits.ROWS_IN + 1]]


def tidy(schema: type, data: Any, *location: int) -> Any:
    """Undo R's habits: boxed scalars, unboxed one-element lists, `{}` for NULL, and row names."""
    if type(data) is not dict:
        return data
    depths = _depths(schema)
    tidied: dict[str, Any] = {}
    for key, value in data.items():
        depth = depths.get(key)
        if type(value) is list and not depth:
            value = unboxed(value) if value else None
        if not value and value in (None, {}, ""):
            if unboxed(data[key]) in ({}, []) and key in _parts(schema):
                tidied[key] = None  # The same as its default, but it stays among the fields that were set.
            continue
        if depth is not None:
            tidied[key] = _shaped(value, depth) if depth else value
        elif key != "_row":
            shown = key[:60].encode(errors="replace").decode()
            refuse(f"Unknown field {shown!r}. {advice_for(shown, depths)}", *location, shown)
    return tidied


class Wire(BaseModel):
    """An object in a request."""

    model_config = ConfigDict(extra="forbid", frozen=True, serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _as_r_sends_it(cls, data: Any) -> Any:
        return tidy(cls, data)

    def sent_empty(self) -> list[Finding]:
        """For the fields that are marked with `AddsPart`."""
        return [
            Finding(
                "empty_settings",
                "info",
                name,
                f"{name} is empty, which counts as left out. To ask for it, give at least one of its fields, such as "
                f"{part.example}.",
            )
            for name, part in _parts(type(self)).items()
            if name in self.model_fields_set and getattr(self, name) is None
        ]


ROW = ConfigDict(extra="forbid")


def as_row(schema: type) -> BeforeValidator:
    return BeforeValidator(partial(tidy, schema))


def as_table(schema: type) -> WrapValidator:
    """Rows are plain dicts, checked wholly in compiled code. Only a table that fails is tidied and checked again."""

    def validate(rows: Any, check: ValidatorFunctionWrapHandler) -> Any:
        if type(rows) is list and len(rows) > limits.ROWS_IN:
            refuse(f"The limit is {limits.ROWS_IN:,} rows; this has {len(rows):,}.", code="limit_exceeded")
        try:
            return check(rows)
        except ValidationError:
            if type(rows) is not list:
                raise
            return check([tidy(schema, row, index) for index, row in enumerate(rows)])

    return WrapValidator(validate)


def tagged(field: str, names: Mapping[str, object]) -> BeforeValidator:
    """Read the field that says which member of a union an object is, in any letter case, boxed or not."""

    def validate(data: Any) -> Any:
        if type(data) is not dict:
            return data
        stated = data.get(field)
        if type(stated) is str and stated in names:
            return data
        name = fixed_name(unboxed(stated))
        if not isinstance(name, str):
            refuse(f"This needs a {field}. {advice_for('', names)}", field)
        if name not in names:
            refuse(f"Unknown {field} {name[:60]!r}. {advice_for(name[:60], names)}", field)
        return {**data, field: name}

    return BeforeValidator(validate)
