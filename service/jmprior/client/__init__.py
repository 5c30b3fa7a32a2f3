"""Call jmprior from Python: over HTTP with `Client`, or with no server with `InProcess`.

Both take a request's fields as keywords, or one of the service's own request models, and return the same answers.
"""

import json
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from pathlib import Path
from typing import TYPE_CHECKING, Any, Protocol, Self, TypeVar, cast

import httpx
import orjson
from pydantic import BaseModel

from jmprior.client.names import fields_of, has_labels, keywords_of, matched

if TYPE_CHECKING:
    from jmprior.schemas.arms import ArmsRequest, ArmsResponse
    from jmprior.schemas.batch import AnswerRow, BatchResponse
    from jmprior.schemas.catalog import Catalog, Health
    from jmprior.schemas.compare import CompareRequest, CompareResponse
    from jmprior.schemas.curves import CurvesRequest, CurvesResponse
    from jmprior.schemas.densities import DensitiesRequest, DensitiesResponse
    from jmprior.schemas.design import DesignRequest, DesignResponse
    from jmprior.schemas.diagnostics import DiagnosticsRequest, DiagnosticsResponse
    from jmprior.schemas.draws import DrawsRequest, DrawsResponse
    from jmprior.schemas.elicit import ElicitRequest, ElicitResponse
    from jmprior.schemas.export import ExportRequest, ExportResponse
    from jmprior.schemas.hazard_ratios import HazardRatiosRequest, HazardRatiosResponse
    from jmprior.schemas.importing import ImportRequest, ImportResponse
    from jmprior.schemas.problems import Problem
    from jmprior.schemas.report import ReportRequest
    from jmprior.schemas.rescale import CompleteTerms, RescaleRequest, RescaleResponse
    from jmprior.schemas.synthesize import SynthesizeRequest, SynthesizeResponse
    from jmprior.schemas.trajectories import TrajectoriesRequest, TrajectoriesResponse
    from jmprior.schemas.update import UpdateRequest, UpdateResponse

__all__ = ["Client", "InProcess", "Operations", "ProblemError"]

_Request = TypeVar("_Request", contravariant=True)
_Response = TypeVar("_Response", covariant=True)

_LONGEST_WAIT = 30.0

# A proxy's sign-in page has status 200 too, and may echo any header. So an answer must have a media type that its path
# gives, and hold the text that the service always writes in it.
_MARKS = {
    "v1/report": {
        "text/html": b'<meta name="generator" content="jmprior ',
        "application/vnd.openxmlformats-officedocument.wordprocessingml.document": b"word/document.xml",
    },
    "v1/figures": {"image/png": b"IHDR", "image/svg+xml": b"<svg"},
    "v1/batch": {"application/json": b'"answers"'},
    "v1/catalog": {"application/json": b'"finding_codes"'},
    "healthz": {"application/json": b'"jmprior"'},
}
_REPORT_FORMATS = {".docx": "docx", ".html": "html", ".htm": "html"}
_OPERATION_MARKS = {"application/json": b'"findings"'}
_PROBLEM_FIELDS = {"status", "code", "detail", "errors"}
_ONLY_JSON_TYPES = orjson.OPT_PASSTHROUGH_DATACLASS | orjson.OPT_PASSTHROUGH_DATETIME


class ProblemError(Exception):
    """The service refused a request. The text is its own explanation."""

    def __init__(self, problem: "Problem") -> None:
        super().__init__(problem)
        self.problem = problem
        self.status, self.code, self.errors = problem["status"], problem["code"], problem["errors"]

    def __str__(self) -> str:
        return self.problem["detail"]


def _plain(value: Any) -> Any:
    if isinstance(value, BaseModel):
        return value.model_dump()
    return _listed(value)


def _listed(value: Any) -> Any:
    """numpy's arrays and scalars, and pandas's series, unless that would lose a unit of time or labels."""
    if not hasattr(value, "tolist"):
        raise TypeError(f"A request cannot hold a {type(value).__name__}. For a data frame, use to_dict('records').")
    if getattr(getattr(value, "dtype", None), "kind", None) in ("m", "M"):
        raise TypeError("A request cannot hold a duration or a date. Give a number in the time_unit.")
    if has_labels(value):
        raise ValueError(
            f"The labels {list(value.index[:3])} cannot be matched here. Put the series in order, and use to_numpy()."
        )
    return value.tolist()


def _field_json(value: Any) -> Any:
    """orjson is many times as fast, but writes NaN as null, and so would make a missing number an absent field.

    So the standard library writes whatever has a null in it, and whatever orjson cannot. A dict goes entry by entry, so
    that a null beside a fit's draws does not slow them.
    """
    if isinstance(value, dict):
        return {name: _field_json(entry) for name, entry in value.items()}
    try:
        text = orjson.dumps(value, default=_listed, option=_ONLY_JSON_TYPES)
    except TypeError:
        text = b"null"
    return orjson.Fragment(json.dumps(value, default=_plain) if b"null" in text else text)


def _encoded(body: dict[str, Any]) -> bytes:
    return orjson.dumps(_field_json(body), option=orjson.OPT_NON_STR_KEYS)


class _Method(Protocol[_Request, _Response]):
    def __call__(self, request: _Request | None = None, /, **fields: Any) -> _Response: ...


def _method(operation: str) -> Any:
    """The method of an operation that answers with JSON."""

    def call(self: "Operations", request: BaseModel | None = None, /, **fields: Any) -> Any:
        return orjson.loads(self._document(operation, request, fields))

    return call


class Operations(ABC):
    """One method for each operation."""

    hazard_ratios: "_Method[HazardRatiosRequest, HazardRatiosResponse]" = _method("hazard-ratios")
    rescale: "_Method[RescaleRequest, RescaleResponse]" = _method("rescale")
    densities: "_Method[DensitiesRequest, DensitiesResponse]" = _method("densities")
    curves: "_Method[CurvesRequest, CurvesResponse]" = _method("curves")
    trajectories: "_Method[TrajectoriesRequest, TrajectoriesResponse]" = _method("trajectories")
    diagnostics: "_Method[DiagnosticsRequest, DiagnosticsResponse]" = _method("diagnostics")
    elicit: "_Method[ElicitRequest, ElicitResponse]" = _method("elicit")
    synthesize: "_Method[SynthesizeRequest, SynthesizeResponse]" = _method("synthesize")
    compare: "_Method[CompareRequest, CompareResponse]" = _method("compare")
    update: "_Method[UpdateRequest, UpdateResponse]" = _method("update")
    export: "_Method[ExportRequest, ExportResponse]" = _method("export")
    # Python keeps the name import for itself.
    import_: "_Method[ImportRequest, ImportResponse]" = _method("import")
    design: "_Method[DesignRequest, DesignResponse]" = _method("design")
    arms: "_Method[ArmsRequest, ArmsResponse]" = _method("arms")
    draws: "_Method[DrawsRequest, DrawsResponse]" = _method("draws")

    @abstractmethod
    def _post(self, operation: str, body: bytes) -> bytes: ...

    def _document(self, operation: str, request: BaseModel | None, fields: Mapping[str, Any]) -> bytes:
        body = {**(request.model_dump() if request else {}), **fields}
        return self._post(operation, _encoded(matched(body, self._owners)))

    def _owners(self, terms: Sequence[Any], causes: Sequence[str] | None) -> dict[str, int]:
        """Each coefficient's name, with its term's position.

        No answer lists those positions. So each term's prior is fixed at its position, and one draw shows them.
        """
        fixed = [fields_of(term) | {"prior": {"family": "fixed", "value": place}} for place, term in enumerate(terms)]
        draw = self.draws(terms=fixed, causes=causes, n=1, seed=1)["coefficient_draws"]
        return {row["name"]: int(cast(float, row["coefficient"])) for row in draw}

    def specification(self, answer: "CompleteTerms") -> dict[str, Any]:
        """The `terms`, `joint_prior`, `causes` and any `fitted` of an answer of `elicit` or `rescale`, as keywords.

        The joint prior and the fit are named by coefficient, so that they follow their terms into any order.
        """
        return keywords_of(answer, self._owners)

    def figures(self, request: BaseModel | None = None, /, **fields: Any) -> bytes:
        """An SVG or a PNG file's content. With `figure`, another operation's request draws that one's answer."""
        return self._document("figures", request, fields)

    def report(
        self, request: "ReportRequest | None" = None, /, *, file: str | os.PathLike[str] | None = None, **fields: Any
    ) -> str | bytes:
        """An HTML document's text, or a Word file's bytes. `file` saves it, as Word if its name ends in .docx."""
        if file is not None and (named := _REPORT_FORMATS.get(Path(file).suffix.lower())):
            stated = fields.get("format") or (request and "format" in request.model_fields_set and request.format)
            if stated and str(stated).strip().lower() != named:
                raise ValueError(f"file: This name is that of a {named} file, but format is {stated!r}.")
            fields["format"] = named
        content = self._document("report", request, fields)
        if file is not None:
            Path(file).write_bytes(content)
        return content if content.startswith(b"PK") else content.decode()

    def batch(self, requests: Iterable[Mapping[str, Any]] = ()) -> "BatchResponse":
        """Rows of `operation` and `body`. A refused request raises nothing, so check each answer's `status`."""
        rows: list[Any] = list(requests)
        refused: dict[int, AnswerRow] = {}
        for place, row in enumerate(rows):
            if isinstance(row, Mapping) and isinstance(row.get("body"), Mapping | BaseModel):
                try:
                    rows[place] = {**row, "body": matched(fields_of(row["body"]), self._owners)}
                except ProblemError as error:
                    # Matching by name sends the terms ahead, and they were refused. An empty row keeps their place.
                    rows[place], refused[place] = {}, {"status": error.status, "body": error.problem}
        answer = orjson.loads(self._post("batch", _encoded({"requests": rows})))
        answer["answers"] = [refused.get(place, row) for place, row in enumerate(answer["answers"])]
        return cast("BatchResponse", answer)

    @abstractmethod
    def catalog(self) -> "Catalog": ...


class Client(Operations):
    """`url` and `api_key` default to JMPRIOR_URL and JMPRIOR_API_KEY. A busy service is tried `retries` more times."""

    def __init__(
        self, url: str | None = None, api_key: str | None = None, timeout: float = 75.0, retries: int = 3
    ) -> None:
        key = api_key or os.environ.get("JMPRIOR_API_KEY")
        self._retries = retries
        self._http = httpx.Client(
            base_url=url or os.environ.get("JMPRIOR_URL", "http://127.0.0.1:8000"),
            headers={"Content-Type": "application/json", **({"X-API-Key": key} if key else {})},
            timeout=timeout,
        )
        # Parsing an address is a tenth of the client's work on a small request.
        self._url = cache(self._http.base_url.join)

    def _send(self, method: str, path: str, body: bytes | None = None) -> bytes:
        response = self._http.request(method, self._url(path), content=body)
        for _ in range(self._retries):
            if response.status_code != httpx.codes.SERVICE_UNAVAILABLE:
                break
            wait = response.headers.get("Retry-After", "")
            time.sleep(min(float(wait), _LONGEST_WAIT) if wait.isdecimal() else 1.0)
            response = self._http.request(method, self._url(path), content=body)
        media_type = response.headers.get("Content-Type", "").partition(";")[0]
        if media_type == "application/problem+json" and _PROBLEM_FIELDS.issubset(problem := response.json()):
            raise ProblemError(problem)
        mark = _MARKS.get(path, _OPERATION_MARKS).get(media_type)
        # From the end, where a large answer has its findings.
        if response.status_code == httpx.codes.OK and mark and response.content.rfind(mark) >= 0:
            return response.content
        message = (
            f"{response.url.copy_with(userinfo=b'')} answered with HTTP status {response.status_code}, and not as the "
            "jmprior service does. Check the address, and whether a proxy wants you to sign in."
        )
        raise httpx.HTTPStatusError(message, request=response.request, response=response)

    def _post(self, operation: str, body: bytes) -> bytes:
        return self._send("POST", f"v1/{operation}", body)

    def catalog(self) -> "Catalog":
        return cast("Catalog", orjson.loads(self._send("GET", "v1/catalog")))

    def health(self) -> "Health":
        return cast("Health", orjson.loads(self._send("GET", "healthz")))

    def close(self) -> None:
        self._http.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()


class InProcess(Operations):
    """The same operations, checks and limits, computed here. The numerics are imported on first use."""

    def _post(self, operation: str, body: bytes) -> bytes:
        from jmprior.operations.registry import execute

        reply = execute(operation, body)
        if reply.status != httpx.codes.OK:
            error = ProblemError(orjson.loads(reply.body))
            if reply.status == httpx.codes.INTERNAL_SERVER_ERROR:
                error.add_note(reply.fault)
            raise error
        return reply.body

    def catalog(self) -> "Catalog":
        from jmprior.operations.catalog import catalog
        from jmprior.schemas.versions import with_version

        return cast("Catalog", with_version(catalog()))
