"""The vocabulary of field types, and the reading of JSON as R sends it."""

import math
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from types import UnionType
from typing import Annotated, Any, NoReturn, Union, get_args, get_origin, get_type_hints

import orjson
from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    GetCoreSchemaHandler,
    PlainSerializer,
    StringConstraints,
    ValidationError,
    ValidatorFunctionWrapHandler,
    WithJsonSchema,
    WrapValidator,
    model_validator,
)
from pydantic_core import CoreSchema, PydanticCustomError, core_schema

from jmprior.core.errors import Refusal, RefusalCode
from jmprior.core.terms import FEATURES, SCALES
from jmprior.core.units import DAYS_PER, time_unit_named
from jmprior.core.wording import suggestion
from jmprior.schemas import limits

# So few rows cannot pass the limit on text, however long their labels are.
_FEW_ROWS = 5000


def about(description: str, unit: str | None = None, **settings: Any) -> Any:
    """A field's documentation. Every number states its unit, if only as "none"."""
    if unit is None:
        return Field(description=description, **settings)
    return Field(description=f"{description} Unit: {unit}.", json_schema_extra={"x-unit": unit}, **settings)


def refuse(message: str, *location: str | int, code: RefusalCode = "invalid_request") -> NoReturn:
    """Fail validation at `location`, relative to the value being validated."""
    error = PydanticCustomError(code, "{message}", {"message": message})
    raise ValidationError.from_exception_data("request", [{"type": error, "loc": location, "input": None}])


def fixed_name(value: Any) -> Any:
    """A name from a fixed list, in its one spelling."""
    if isinstance(value, str) and len(value) <= limits.TEXT:
        return value.strip().lower().replace("-", "_").replace(" ", "_")
    return value


class OneOf:
    """Marks text that must be a key of one of the code's own tables, in any letter case."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)

    def _known(self, value: Any) -> Any:
        name = fixed_name(value)
        if isinstance(name, str) and name not in self.names:
            refuse(f"Unknown name {name[:60]!r}. {suggestion(name, self.names)}")
        return name

    def __get_pydantic_core_schema__(self, source: Any, handler: GetCoreSchemaHandler) -> CoreSchema:
        return core_schema.no_info_before_validator_function(self._known, core_schema.literal_schema(self.names))


def _infinity_as_text(value: Any) -> Any:
    if isinstance(value, str):
        return {"inf": math.inf, "+inf": math.inf, "-inf": -math.inf}.get(value.lower().removesuffix("inity"), value)
    if isinstance(value, float) and math.isnan(value):
        refuse("This must be a number, not NaN.")
    return value


def _time_unit(value: Any) -> Any:
    if isinstance(value, str) and value not in DAYS_PER:
        try:
            return time_unit_named(value[: limits.TEXT])
        except Refusal as refusal:
            refuse(refusal.message, code=refusal.code)
    return value


_LARGEST = limits.MAGNITUDE
Number = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=-_LARGEST, le=_LARGEST)]
Positive = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=1 / _LARGEST, le=_LARGEST)]
NonNegative = Annotated[float, Field(strict=True, allow_inf_nan=False, ge=0, le=_LARGEST)]
HazardRatio = Annotated[float, Field(strict=True, allow_inf_nan=False, gt=0)]
Probability = Annotated[float, Field(strict=True, allow_inf_nan=False, gt=0, lt=1)]
Level = Annotated[float, Field(strict=True, allow_inf_nan=False, gt=0, le=limits.HIGHEST_LEVEL)]
# For a whole number, after its bounds so that the spec states them. R writes 100000 as 1e+05, so it cannot be strict.
NOT_BOOLEAN = BeforeValidator(lambda value: str(value) if isinstance(value, bool) else value)
# A bound or a df may be infinite, which R writes as "Inf".
Unbounded = Annotated[
    float,
    Field(strict=True),
    BeforeValidator(_infinity_as_text),
    PlainSerializer(lambda value: value if math.isfinite(value) else "Inf" if value > 0 else "-Inf"),
    WithJsonSchema({"anyOf": [{"type": "number"}, {"type": "string", "enum": ["Inf", "-Inf"]}]}),
]
Text = Annotated[str, StringConstraints(strip_whitespace=True, min_length=1, max_length=limits.TEXT)]
# An R column of labels or subjects is often numeric.
Label = Annotated[Text, Field(coerce_numbers_to_str=True)]
TimeUnit = Annotated[str, BeforeValidator(_time_unit), WithJsonSchema({"type": "string", "examples": list(DAYS_PER)})]
FeatureName = Annotated[str, OneOf(FEATURES)]
ScaleName = Annotated[str, OneOf(SCALES)]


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


def unboxed(value: Any) -> Any:
    return value[0] if type(value) is list and len(value) == 1 else value


def _shaped(value: Any, depth: int) -> Any:
    if depth == 0:
        return unboxed(value)
    items = value if type(value) is list else [value]
    if depth == 1 and (not items or (type(items[0]) is not list and type(items[-1]) is not list)):
        return items
    return [_shaped(item, depth - 1) for item in items[: limits.ROWS_IN + 1]]


def tidy(data: Any, schema: type, *location: int) -> Any:
    """Undo R's habits: boxed scalars, unboxed one-element lists, `{}` for NULL, and row names."""
    if type(data) is not dict:
        return data
    depths, tidied = _depths(schema), {}
    for key, value in data.items():
        depth = depths.get(key)
        if type(value) is list and not depth:
            value = unboxed(value) if value else None
        if value is None or value == {} or value == "" or key == "_row":
            continue
        if depth is None:
            shown = key[:60].encode(errors="replace").decode()
            # The nearest name to a gamma's scale is its shape, and taking that advice would state another prior.
            advice = (
                "Give rate, which is 1 / scale." if key == "scale" and "rate" in depths else suggestion(shown, depths)
            )
            refuse(f"Unknown field {shown!r}. {advice}", *location, shown)
        tidied[key] = _shaped(value, depth) if depth else value
    return tidied


class Wire(BaseModel):
    """An object in a request."""

    model_config = ConfigDict(extra="forbid", frozen=True, serialize_by_alias=True)

    @model_validator(mode="before")
    @classmethod
    def _as_r_sends_it(cls, data: Any) -> Any:
        return tidy(data, cls)


ROW = ConfigDict(extra="forbid")


def as_row(schema: type) -> BeforeValidator:
    return BeforeValidator(lambda data: tidy(data, schema))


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
            return check([tidy(row, schema, index) for index, row in enumerate(rows)])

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
            refuse(f"This needs a {field}. {suggestion('', names)}", field)
        if name not in names:
            refuse(f"Unknown {field} {name[:60]!r}. {suggestion(name, names)}", field)
        return {**data, field: name}

    return BeforeValidator(validate)


def require_rows_out(count: int, path: str, *columns: Sequence[str]) -> None:
    """`columns` hold the texts that the rows will repeat. Each is held once, but is written in every row."""
    if count > limits.ROWS_OUT:
        message = f"The answer would have {count:,} rows; the limit is {limits.ROWS_OUT:,}. Split the request."
        raise Refusal("limit_exceeded", message, path)
    if (
        count > _FEW_ROWS
        and count * sum(max(map(len, map(orjson.dumps, texts)), default=0) for texts in columns) > limits.TEXT_OUT
    ):
        message = f"Repeated in {count:,} rows, labels and names would pass the limit of {limits.TEXT_OUT:,} bytes."
        raise Refusal("limit_exceeded", f"{message} Shorten the longest.", path)


def require_one_of_at_and_points(at: object, points: object) -> None:
    if at is not None and points is not None:
        raise Refusal("invalid_request", "Give at, or let the service choose the points, but not both.", "points")
