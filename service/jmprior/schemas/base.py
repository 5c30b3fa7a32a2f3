"""The types of fields that requests share, with their documentation and their limits."""

import math
from collections.abc import Iterable, Iterator, Sequence
from contextlib import contextmanager
from typing import Annotated, Any

import orjson
from pydantic import (
    BeforeValidator,
    Field,
    GetCoreSchemaHandler,
    PlainSerializer,
    StringConstraints,
    WithJsonSchema,
)
from pydantic_core import CoreSchema, core_schema

from jmprior.core.errors import Refusal
from jmprior.core.terms.term import FEATURES, SCALES
from jmprior.core.units import DAYS_PER, time_unit_named
from jmprior.schemas import limits
from jmprior.schemas.wire import Wire, advice_for, fixed_name, refuse

# Up to this many rows, the limit on text cannot be reached, however long the labels are.
_FEW_ROWS = 5000


def about(description: str, unit: str | None = None, **settings: Any) -> Any:
    """A field's documentation. Every number states its unit, if only as "none"."""
    if unit is None:
        return Field(description=description, **settings)
    return Field(description=f"{description} Unit: {unit}.", json_schema_extra={"x-unit": unit}, **settings)


class OneOf:
    """Marks text that must be a key of one of the code's own tables, in any letter case."""

    def __init__(self, names: Iterable[str]) -> None:
        self.names = list(names)

    def _known(self, value: Any) -> Any:
        name = fixed_name(value)
        if isinstance(name, str) and name not in self.names:
            refuse(f"Unknown name {name[:60]!r}. {advice_for(name[:60], self.names)}")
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
Label = Annotated[
    Text,
    Field(coerce_numbers_to_str=True),
    WithJsonSchema({"type": ["string", "number"], "minLength": 1, "maxLength": limits.TEXT}),
]
TimeUnit = Annotated[str, BeforeValidator(_time_unit), WithJsonSchema({"type": "string", "examples": list(DAYS_PER)})]
FeatureName = Annotated[str, OneOf(FEATURES)]
ScaleName = Annotated[str, OneOf(SCALES)]


def require_rows_out(count: int, path: str, *columns: Sequence[str]) -> None:
    """`columns` hold the texts that the rows will repeat. Each is held once, but is written in every row."""
    if count > limits.ROWS_OUT:
        message = f"The answer would have {count:,} rows; the limit is {limits.ROWS_OUT:,}. Split the request."
        raise Refusal("limit_exceeded", message, path)
    # JSON takes at most six bytes for a character, so only a near case needs the exact count.
    near = count > _FEW_ROWS and 6 * count * sum(max(map(len, texts), default=0) for texts in columns) > limits.TEXT_OUT
    if near and count * sum(max(map(len, map(orjson.dumps, texts)), default=0) for texts in columns) > limits.TEXT_OUT:
        message = f"Repeated in {count:,} rows, labels and names would pass the limit of {limits.TEXT_OUT:,} bytes."
        raise Refusal("limit_exceeded", f"{message} Shorten the longest.", path)


def at_or_count(at: list[float] | None, points: int | None, usual: int) -> list[float] | int:
    if at is not None and points is not None:
        raise Refusal("invalid_request", "Give at, or let the service choose the points, but not both.", "points")
    return at or points or usual


@contextmanager
def nested(field: str, settings: Wire) -> Iterator[None]:
    """For an operation's own fields that a request holds under `field`. Paths into the terms stay as they are."""
    try:
        yield
    except Refusal as refusal:
        if refusal.path.split(".")[0].split("[")[0] in type(settings).model_fields:
            refusal.path = f"{field}.{refusal.path}"
        refusal.path = refusal.path or field
        raise
