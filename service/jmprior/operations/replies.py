"""An answer as bytes, with its status. Every JSON answer gets the service's version here."""

from collections.abc import Mapping
from typing import NamedTuple

import orjson
from pydantic import BaseModel

from jmprior.operations.columns import Table
from jmprior.schemas import problems
from jmprior.schemas.versions import with_version

# The `fault` of a refusal that a larger budget might lift.
OVER_BUDGET = "over_budget"


class Reply(NamedTuple):
    status: int
    body: bytes
    media_type: str = "application/json"
    # For the caller's log: a problem's code, and where an internal error arose. Never the request's content.
    code: str = ""
    fault: str = ""
    # Only a figure or a report has one.
    file_name: str = ""

    @staticmethod
    def answering(answer: Mapping[str, object]) -> "Reply":
        return Reply(200, to_json(with_version(answer)))

    @staticmethod
    def of(problem: problems.Problem, fault: str = "") -> "Reply":
        return Reply(problem["status"], to_json(with_version(problem)), problems.MEDIA_TYPE, problem["code"], fault)


def _writable(value: BaseModel | Table) -> object:
    return value.as_rows() if isinstance(value, Table) else value.model_dump()


def to_json(value: object) -> bytes:
    """Figures that are not finite are written as null."""
    return orjson.dumps(value, default=_writable, option=orjson.OPT_SERIALIZE_NUMPY)
