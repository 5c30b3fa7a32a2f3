"""Call jmprior from Python: over HTTP with `Client`, or with no server with `InProcess`.

Both take a request's fields as keywords, or one of the service's own request models, and return the same answers.
"""

import json
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Mapping
from typing import TYPE_CHECKING, Any, Self, cast

import httpx
import orjson
from pydantic import BaseModel

if TYPE_CHECKING:
    from jmprior.schemas.catalog import Catalog, Health
    from jmprior.schemas.compare import CompareRequest, CompareResponse
    from jmprior.schemas.curves import CurvesRequest, CurvesResponse
    from jmprior.schemas.densities import DensitiesRequest, DensitiesResponse
    from jmprior.schemas.design import DesignRequest, DesignResponse
    from jmprior.schemas.diagnostics import DiagnosticsRequest, DiagnosticsResponse
    from jmprior.schemas.draws import DrawsRequest, DrawsResponse
    from jmprior.schemas.elicit import ElicitRequest, ElicitResponse
    from jmprior.schemas.export import ExportRequest, ExportResponse
    from jmprior.schemas.figures import FiguresRequest
    from jmprior.schemas.hazard_ratios import HazardRatiosRequest, HazardRatiosResponse
    from jmprior.schemas.problems import Problem
    from jmprior.schemas.report import ReportRequest
    from jmprior.schemas.rescale import RescaleRequest, RescaleResponse
    from jmprior.schemas.trajectories import TrajectoriesRequest, TrajectoriesResponse

__all__ = ["Client", "InProcess", "Operations", "ProblemError"]

_LONGEST_WAIT = 30.0

# A proxy's sign-in page has status 200 too, and may echo any header. So an answer must have a media type that its path
# gives, and hold the text that the service always writes in it.
_MARKS = {
    "v1/report": {"text/html": b'<meta name="generator" content="jmprior '},
    "v1/figures": {"image/png": b"IHDR", "image/svg+xml": b"<svg"},
    "v1/catalog": {"application/json": b'"finding_codes"'},
    "healthz": {"application/json": b'"jmprior"'},
}
_OPERATION_MARKS = {"application/json": b'"findings"'}
_PROBLEM_FIELDS = {"status", "code", "detail", "errors"}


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
    if hasattr(value, "tolist"):  # numpy's arrays and scalars, and pandas's series
        return value.tolist()
    raise TypeError(f"A request cannot hold a {type(value).__name__}. For a data frame, use to_dict('records').")


class Operations(ABC):
    """One method for each operation."""

    @abstractmethod
    def _post(self, operation: str, body: bytes) -> bytes: ...

    def _document(self, operation: str, request: BaseModel | None, fields: Mapping[str, Any]) -> bytes:
        # orjson would write NaN as null, and so turn a missing number into an absent field without a word.
        body = json.dumps({**(request.model_dump() if request else {}), **fields}, default=_plain)
        return self._post(operation, body.encode())

    def _answer(self, operation: str, request: BaseModel | None, fields: Mapping[str, Any]) -> Any:
        return orjson.loads(self._document(operation, request, fields))

    def hazard_ratios(self, request: "HazardRatiosRequest | None" = None, /, **fields: Any) -> "HazardRatiosResponse":
        return cast("HazardRatiosResponse", self._answer("hazard-ratios", request, fields))

    def rescale(self, request: "RescaleRequest | None" = None, /, **fields: Any) -> "RescaleResponse":
        return cast("RescaleResponse", self._answer("rescale", request, fields))

    def densities(self, request: "DensitiesRequest | None" = None, /, **fields: Any) -> "DensitiesResponse":
        return cast("DensitiesResponse", self._answer("densities", request, fields))

    def curves(self, request: "CurvesRequest | None" = None, /, **fields: Any) -> "CurvesResponse":
        return cast("CurvesResponse", self._answer("curves", request, fields))

    def trajectories(self, request: "TrajectoriesRequest | None" = None, /, **fields: Any) -> "TrajectoriesResponse":
        return cast("TrajectoriesResponse", self._answer("trajectories", request, fields))

    def diagnostics(self, request: "DiagnosticsRequest | None" = None, /, **fields: Any) -> "DiagnosticsResponse":
        return cast("DiagnosticsResponse", self._answer("diagnostics", request, fields))

    def elicit(self, request: "ElicitRequest | None" = None, /, **fields: Any) -> "ElicitResponse":
        return cast("ElicitResponse", self._answer("elicit", request, fields))

    def compare(self, request: "CompareRequest | None" = None, /, **fields: Any) -> "CompareResponse":
        return cast("CompareResponse", self._answer("compare", request, fields))

    def export(self, request: "ExportRequest | None" = None, /, **fields: Any) -> "ExportResponse":
        return cast("ExportResponse", self._answer("export", request, fields))

    def design(self, request: "DesignRequest | None" = None, /, **fields: Any) -> "DesignResponse":
        return cast("DesignResponse", self._answer("design", request, fields))

    def draws(self, request: "DrawsRequest | None" = None, /, **fields: Any) -> "DrawsResponse":
        return cast("DrawsResponse", self._answer("draws", request, fields))

    def figures(self, request: "FiguresRequest | None" = None, /, **fields: Any) -> bytes:
        """An SVG or a PNG file's content."""
        return self._document("figures", request, fields)

    def report(self, request: "ReportRequest | None" = None, /, **fields: Any) -> str:
        """One self-contained HTML document."""
        return self._document("report", request, fields).decode()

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

    def _send(self, method: str, path: str, body: bytes | None = None) -> bytes:
        response = self._http.request(method, path, content=body)
        for _ in range(self._retries):
            if response.status_code != httpx.codes.SERVICE_UNAVAILABLE:
                break
            wait = response.headers.get("Retry-After", "")
            time.sleep(min(float(wait), _LONGEST_WAIT) if wait.isdecimal() else 1.0)
            response = self._http.request(method, path, content=body)
        media_type = response.headers.get("Content-Type", "").partition(";")[0]
        if media_type == "application/problem+json" and _PROBLEM_FIELDS.issubset(problem := response.json()):
            raise ProblemError(problem)
        mark = _MARKS.get(path, _OPERATION_MARKS).get(media_type)
        if response.status_code == httpx.codes.OK and mark and mark in response.content:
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

        return catalog()
