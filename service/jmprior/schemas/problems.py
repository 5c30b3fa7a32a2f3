"""Errors as RFC 9457 problem documents, in words that say what to send."""

import re
from collections.abc import Sequence
from http import HTTPStatus
from typing import Annotated, get_args

from pydantic import ValidationError
from pydantic_core import ErrorDetails
from typing_extensions import TypedDict

from jmprior.core.errors import Refusal, RefusalCode
from jmprior.schemas import limits
from jmprior.schemas.base import about
from jmprior.schemas.joint_priors import JOINT_FAMILIES
from jmprior.schemas.priors import PRIOR_SCHEMAS
from jmprior.schemas.transforms import KINDS

MEDIA_TYPE = "application/problem+json"
_MOST_ERRORS = 10
_EXAMPLES = {
    "contrasts": '{"by": 10}',
    "terms": '{"marker": "glucose", "unit": "mg/dL", "prior": {...}}',
    "requests": '{"operation": "hazard-ratios", "body": {...}}',
    "to": '{"marker": "glucose", "unit": "mmol/L"}',
    "prior": '{"family": "normal", "mean": 0, "sd": 0.02}',
    "transform": '{"kind": "log"}',
    "range": '{"lower": 60, "upper": 250}',
}
_NOT_AN_OBJECT = ("model_type", "model_attributes_type", "dict_type")
_TABLES = ("contrasts", "values", "beliefs", "stances", "studies")
_NUMERAL = re.compile(r"\s*[-+]?(\d+(\.\d*)?|\.\d+)([eE][-+]?\d+)?\s*")
# By default, jsonlite writes any smaller number as 0.
_ROUNDED_TO_ZERO = 5e-5
_UNION_TAGS = {*PRIOR_SCHEMAS, *JOINT_FAMILIES, *KINDS}
_UNION_HOLDERS = ("prior", "joint_prior", "design_prior", "components", "transform", "vague", "priors")


class ErrorRow(TypedDict):
    """One fault in the request."""

    path: Annotated[str, about("The field, such as terms[0].prior.sd. Empty for the request as a whole.")]
    code: Annotated[str, about("A stable code.")]
    message: Annotated[str, about("What is wrong, and what to send.")]
    r_hint: Annotated[str | None, about("How this usually comes about in R, if it does. Other callers can ignore it.")]


class Problem(TypedDict):
    """Why a request was not answered (RFC 9457)."""

    type: Annotated[str, about("Always about:blank; code tells problems apart.")]
    title: Annotated[str, about("The HTTP status in words.")]
    status: Annotated[int, about("The HTTP status.", "none")]
    detail: Annotated[str, about("The cause, for a person to read.")]
    code: Annotated[str, about("A stable code: that of the first error.")]
    errors: Annotated[list[ErrorRow], about("Each fault that was found.")]


def problem(status: int, code: str, message: str, path: str = "", r_hint: str | None = None) -> Problem:
    return _problem(status, [ErrorRow(path=path, code=code, message=message, r_hint=r_hint)])


def _problem(status: int, errors: list[ErrorRow]) -> Problem:
    detail = " ".join(f"{row['path']}: {row['message']}" if row["path"] else row["message"] for row in errors[:3])
    # Python versions disagree on the names of 413 and 422.
    title = {413: "Content Too Large", 422: "Unprocessable Content"}.get(status) or HTTPStatus(status).phrase
    return Problem(type="about:blank", title=title, status=status, detail=detail, code=errors[0]["code"], errors=errors)


def from_refusal(refusal: Refusal) -> Problem:
    return problem(422, refusal.code, refusal.message, refusal.path, refusal.r_hint)


def from_validation(error: ValidationError, *within: str | int) -> Problem:
    """`within` is the place in the request of what was validated, if that was only a part."""
    details = error.errors(include_url=False)[:_MOST_ERRORS]
    for detail in details:
        detail["loc"] = (*within, *detail["loc"])
    return _problem(422, [_row(detail) for detail in details])


def _row(error: ErrorDetails) -> ErrorRow:
    return ErrorRow(path=_path(error["loc"]), code=_code(error), message=_message(error), r_hint=_r_hint(error))


def _path(location: Sequence[str | int]) -> str:
    path, holder = "", ""
    for part in location:
        if isinstance(part, int):
            path += f"[{part}]"
        elif part in _UNION_TAGS and holder in _UNION_HOLDERS:
            holder = ""  # Pydantic names the member of a union, which is no field of the request.
        else:
            path, holder = f"{path}.{part}" if path else part, part
    return path


def _code(error: ErrorDetails) -> str:
    if error["type"] in get_args(RefusalCode):
        return error["type"]
    too_many = error["type"] == "less_than_equal" and error["loc"][-1] in ("points", "n")
    return "limit_exceeded" if error["type"] in ("too_long", "string_too_long") or too_many else "invalid_request"


def _message(error: ErrorDetails) -> str:
    kind, sent, context = error["type"], error.get("input"), error.get("ctx", {})
    if kind in get_args(RefusalCode):
        return error["msg"]
    if kind == "missing":
        return "This field is required."
    if kind in ("too_long", "string_too_long"):
        return f"The limit is {context['max_length']:,} {'items' if kind == 'too_long' else 'characters'}."
    if kind == "too_short":
        return f"This needs at least {context['min_length']} {'item' if context['min_length'] == 1 else 'items'}."
    if kind == "finite_number" or (kind == "float_type" and sent in ("NA", "NaN", "Inf", "-Inf")):
        return "This must be a finite number, not NA, NaN or Inf. Send a number, or leave out a field that is optional."
    if kind in _NOT_AN_OBJECT:
        example = _EXAMPLES.get(next((part for part in reversed(error["loc"]) if isinstance(part, str)), ""))
        return f"This must be an object with named fields{f', such as {example}' if example else ''}."
    if kind == "float_type" and isinstance(sent, list):
        return "This must be one number, not several."
    if kind == "float_type" and isinstance(sent, str) and _NUMERAL.fullmatch(sent):
        return "This must be a number, without quotes."
    if kind == "float_type":
        return "This must be a number in digits, such as 10 or 0.5, with no words or unit."
    if kind in ("int_type", "int_parsing", "int_from_float"):
        return "This must be one whole number in digits, such as 10."
    if context.get("ge") == 1 / limits.MAGNITUDE:
        known = " A coefficient that is known has the family fixed." * (
            sent == 0 and error["loc"][-1] in ("sd", "scale") and "transform" not in error["loc"]
        )
        return f"This must be positive, and at least {1 / limits.MAGNITUDE:g}.{known}"
    if context.get("le") == limits.HIGHEST_LEVEL:
        return f"A level is a probability such as 0.95, and at most {limits.HIGHEST_LEVEL}."
    for bound, words in (("ge", "at least"), ("le", "at most"), ("gt", "more than"), ("lt", "less than")):
        if bound in context:
            return f"This must be {words} {context[bound]:g}."
    return error["msg"].replace("Input should", "This must") + "."


def _r_hint(error: ErrorDetails) -> str | None:
    kind, sent, context = error["type"], error.get("input"), error.get("ctx", {})
    if kind in _NOT_AN_OBJECT and isinstance(sent, list | float | int):
        return "A named vector loses its names in JSON: use list(), not c()."
    if kind == "float_type" and isinstance(sent, list) and len(error["loc"]) > 2 and error["loc"][-3] in _TABLES:
        return "Send a table as a data frame, not as a list of columns."
    if sent == 0 and context.get("gt", context.get("ge", 1)) < _ROUNDED_TO_ZERO:
        return "toJSON() rounds small numbers to 0 unless it is given digits = NA."
    return context.get("r_hint")
