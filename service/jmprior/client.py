"""Call jmprior from Python: over HTTP with `Client`, or with no server with `InProcess`.

Both take a request's fields as keywords, or one of the service's own request models, and return the same answers.
"""

import json
import os
import time
from abc import ABC, abstractmethod
from collections.abc import Iterable, Mapping, Sequence
from functools import cache
from operator import methodcaller
from pathlib import Path
from typing import TYPE_CHECKING, Any, Self, cast

import httpx
import orjson
from pydantic import BaseModel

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
_JOINT_ARRAYS = ("mean", "sd", "location", "covariance", "correlation", "scale_matrix")
_FITTED_ARRAYS = ("estimate", "mean", "se", "sd", "covariance")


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


def _field_json(value: Any) -> Any:
    """orjson is many times as fast, but writes NaN as null, and so would make a missing number an absent field.

    So the standard library writes whatever has a null in it, and whatever orjson cannot. A dict goes entry by entry, so
    that a null beside a fit's draws does not slow them.
    """
    if isinstance(value, dict):
        return {name: _field_json(entry) for name, entry in value.items()}
    try:
        text = orjson.dumps(value, default=methodcaller("tolist"), option=_ONLY_JSON_TYPES)
    except TypeError:
        text = b"null"
    return orjson.Fragment(json.dumps(value, default=_plain) if b"null" in text else text)


def _encoded(body: dict[str, Any]) -> bytes:
    return orjson.dumps(_field_json(body), option=orjson.OPT_NON_STR_KEYS)


def _labeled(value: Any) -> Any:
    """A pandas series or frame as a dict by its labels, unless these are only positions."""
    if hasattr(value, "axes"):
        if not any(isinstance(label, str) for axis in value.axes for label in axis):
            return value.to_numpy()
        if any(axis.has_duplicates for axis in value.axes):
            raise ValueError("A label is repeated, so the numbers cannot be matched to coefficients.")
        return value.to_dict()
    return value


def _in_order(value: Any, names: Sequence[str], path: str) -> Any:
    """A dict by coefficient, or a dict of such dicts, as lists in the order of `names`."""
    if not isinstance(value := _labeled(value), Mapping):
        return value
    if set(value) != set(names):
        raise ValueError(f"{path}: The names {list(value)} are not those of its coefficients, {list(names)}.")
    entries = [_labeled(value[name]) for name in names]
    if any(not isinstance(entry, Mapping | str) and hasattr(entry, "__len__") for entry in entries):
        raise ValueError(f"{path}: Name both the rows and the columns, or neither.")
    return [_in_order(entry, names, path) for entry in entries]


def _is_unchanged(value: Any, order: Sequence[int]) -> bool:
    """Whether a vector, or a matrix's rows and columns, would be the same in this order."""
    import numpy as np

    array = np.asarray(value, dtype=object)
    # One number, such as the correlation of two coefficients, has no order.
    if array.size == 1:
        return True
    return set(array.shape) == {len(order)} and bool((array[np.ix_(*[order] * array.ndim)] == array).all())


def _arrays_in_order(arrays: Mapping[str, Any], names: Sequence[str], path: str) -> dict[str, Any]:
    """Arrays over the same coefficients. One without names must not depend on which order it was meant to follow."""
    ordered = {field: _in_order(value, names, path + field) for field, value in arrays.items()}
    orders = [[list(value).index(name) for name in names] for value in arrays.values() if isinstance(value, Mapping)]
    moves = [order for order in orders if order != sorted(order)]
    for field, value in arrays.items():
        if not isinstance(value, Mapping) and not all(_is_unchanged(value, order) for order in moves):
            raise ValueError(f"{path}{field}: This has no names, and its neighbors are named in another order.")
    return ordered


def _draws_of(table: Any, columns: Sequence[str], names: Sequence[str]) -> dict[str, Any]:
    """Only the coefficients' columns and the chain's: a sampler's table can have thousands more, of any type."""
    import numpy as np

    if hasattr(table, "axes"):
        if table.columns.has_duplicates:
            raise ValueError("fitted.draws: A label is repeated, so the columns cannot be matched to coefficients.")
        table = table.reset_index("chain") if "chain" in table.index.names and "chain" not in table else table
    if missing := [column for column in columns if column not in table]:
        raise ValueError(f"fitted.draws: No column is named {missing[0]!r}. Name each coefficient's in fitted.columns.")
    chain = [label for label in table if str(label).strip("._").lower() == "chain" and label not in columns]
    draws = {name: table[own] for name, own in zip(names, columns, strict=True)}
    for column in (*columns, *chain[:1]):
        # Samplers differ in whether chains or draws come first, so neither is assumed.
        if len(shape := np.shape(table[column])) > 1:
            raise ValueError(
                f"fitted.draws: {column!r} has shape {shape}, and a column must have one dimension. Flatten each with "
                "ravel(), and give each draw's chain in a column named chain."
            )
    return draws | ({".chain": table[chain[0]]} if chain else {})


def _picked(value: Any, columns: Sequence[str], path: str) -> Any:
    """The entries that a labeled vector or matrix has for `columns`, in the labels' order."""
    if not isinstance(value := _labeled(value), Mapping):
        return value
    if missing := [column for column in columns if column not in value]:
        raise ValueError(f"{path}: Nothing is labeled {missing[0]!r}. Name each coefficient's label in fitted.columns.")
    return {label: _picked(entry, columns, path) for label, entry in value.items() if label in columns}


def _by_name(array: Sequence[Any], names: Sequence[str]) -> dict[str, Any]:
    rows = (_by_name(row, names) if isinstance(row, list) else row for row in array)
    return dict(zip(names, rows, strict=True))


def _fields(part: Any) -> dict[str, Any]:
    return part.model_dump() if isinstance(part, BaseModel) else dict(part)


class Operations(ABC):
    """One method for each operation."""

    @abstractmethod
    def _post(self, operation: str, body: bytes) -> bytes: ...

    def _document(self, operation: str, request: BaseModel | None, fields: Mapping[str, Any]) -> bytes:
        return self._post(operation, _encoded(self._body({**(request.model_dump() if request else {}), **fields})))

    def _body(self, body: Any) -> Any:
        body = self._matched(body, body, "")
        if isinstance(body.get("fitted"), Mapping) and body.get("terms"):
            body["fitted"] = self._matched_fit(body["fitted"], body)
        if isinstance(others := body.get("alternatives"), list | tuple):
            body["alternatives"] = [self._matched(each, body, f"alternatives[{i}].") for i, each in enumerate(others)]
        return body

    def _coefficients(self, terms: Sequence[Any], causes: Sequence[str] | None) -> dict[str, int]:
        """Each coefficient's name, with its term's position. One draw, of priors fixed at those positions, has both."""
        fixed = [_fields(term) | {"prior": {"family": "fixed", "value": place}} for place, term in enumerate(terms)]
        draw = self.draws(terms=fixed, causes=causes, n=1, seed=1)["coefficient_draws"]
        return {row["name"]: int(cast(float, row["coefficient"])) for row in draw}

    def _matched(self, part: Any, request: Mapping[str, Any], path: str) -> Any:
        """A request or an alternative, with whatever is named by coefficient put in the service's order."""
        if not isinstance(part, Mapping):
            return part
        part = dict(part)
        prior = part["joint_prior"] if isinstance(part.get("joint_prior"), Mapping) else {}
        arrays = {field: _labeled(prior[field]) for field in _JOINT_ARRAYS if prior.get(field) is not None}
        sds = _labeled(part.get("term_sds"))
        names: list[str] = []
        joint: list[str] = []
        if any(isinstance(value, Mapping) for value in (sds, *arrays.values())):
            terms = part.get("terms") or request["terms"]
            owners = self._coefficients(terms, request.get("causes"))
            names = list(owners)
            # An alternative that borrows the request's terms borrows their priors only beside changes.
            changed = [_fields(change).get("term") for change in part.get("changes") or ()]
            own = {owners[name] for name in names if name in changed or name.removesuffix("[1]") in changed}
            if changed or part.get("terms"):
                own |= {place for place, term in enumerate(terms) if _fields(term).get("prior")}
            joint = [name for name in names if owners[name] not in own]
        if arrays:
            part["joint_prior"] = {**prior, **_arrays_in_order(arrays, joint, f"{path}joint_prior.")}
        if sds is not None:
            part["term_sds"] = _in_order(sds, names, f"{path}term_sds")
        return part

    def _matched_fit(self, fitted: Mapping[str, Any], request: Mapping[str, Any]) -> Mapping[str, Any]:
        """A fit with its labeled numbers in the service's order. A None in `columns` stays: the fit lacks that one."""
        arrays = {field: _labeled(fitted[field]) for field in _FITTED_ARRAYS if fitted.get(field) is not None}
        has_columns = isinstance(draws := fitted.get("draws"), Mapping) or hasattr(draws, "columns")
        if not has_columns and not any(isinstance(value, Mapping) for value in arrays.values()):
            return {**fitted, **arrays}
        names = list(self._coefficients(request["terms"], request.get("causes")))
        stated = fitted.get("columns")
        columns = names if stated is None else list(_in_order(stated, names, "fitted.columns"))
        labels = [column for column in columns if column is not None]
        if len(columns) != len(names) or not 0 < len(set(labels)) == len(labels):
            raise ValueError(f"fitted.columns: Name one column for each of {names}, each once.")
        sent = [None if column is None else name for name, column in zip(names, columns, strict=True)]
        if has_columns:
            return {**fitted, "draws": _draws_of(draws, labels, list(filter(None, sent))), "columns": sent}
        picked = {field: _picked(value, labels, f"fitted.{field}") for field, value in arrays.items()}
        return {**fitted, **_arrays_in_order(picked, labels, "fitted."), "columns": sent}

    def specification(self, answer: "CompleteTerms") -> dict[str, Any]:
        """The `terms`, `joint_prior`, `causes` and any `fitted` of an answer of `elicit` or `rescale`, as keywords.

        The joint prior and the fit are named by coefficient, so that they follow their terms into any order. Those
        terms get their names for good, because generated ones such as x_hinge and x_hinge_2 go by position themselves.
        """
        terms = [_fields(term) for term in answer["terms"]]
        prior = _fields(answer["joint_prior"] or {})
        fitted = _fields(answer.get("fitted") or {})
        owners = self._coefficients(terms, answer["causes"]) if prior or fitted else {}
        names = [name for name, place in owners.items() if not terms[place]["prior"]]
        for name in owners if fitted else names:
            term = terms[owners[name]]
            expands = term["basis"] or term["over_time"] or term["times"]
            term["name"] = term["name"] or (name.removesuffix("[1]") if expands else name)
        for field in _JOINT_ARRAYS:
            # A lone correlation of two coefficients belongs to neither.
            if len(prior.get(field) or ()) == len(names) > 0:
                prior[field] = _by_name(prior[field], names)
        keywords = {"terms": terms, "joint_prior": prior or None, "causes": answer["causes"]}
        labels = list(filter(None, fitted.get("columns") or owners))
        for field in (*_FITTED_ARRAYS, "columns"):
            if fitted.get(field):
                fitted[field] = _by_name(fitted[field], list(owners) if field == "columns" else labels)
        return keywords | ({"fitted": fitted} if fitted else {})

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

    def synthesize(self, request: "SynthesizeRequest | None" = None, /, **fields: Any) -> "SynthesizeResponse":
        return cast("SynthesizeResponse", self._answer("synthesize", request, fields))

    def compare(self, request: "CompareRequest | None" = None, /, **fields: Any) -> "CompareResponse":
        return cast("CompareResponse", self._answer("compare", request, fields))

    def update(self, request: "UpdateRequest | None" = None, /, **fields: Any) -> "UpdateResponse":
        return cast("UpdateResponse", self._answer("update", request, fields))

    def export(self, request: "ExportRequest | None" = None, /, **fields: Any) -> "ExportResponse":
        return cast("ExportResponse", self._answer("export", request, fields))

    def import_(self, request: "ImportRequest | None" = None, /, **fields: Any) -> "ImportResponse":
        """The operation `import`, whose own name Python keeps for itself."""
        return cast("ImportResponse", self._answer("import", request, fields))

    def design(self, request: "DesignRequest | None" = None, /, **fields: Any) -> "DesignResponse":
        return cast("DesignResponse", self._answer("design", request, fields))

    def arms(self, request: "ArmsRequest | None" = None, /, **fields: Any) -> "ArmsResponse":
        return cast("ArmsResponse", self._answer("arms", request, fields))

    def draws(self, request: "DrawsRequest | None" = None, /, **fields: Any) -> "DrawsResponse":
        return cast("DrawsResponse", self._answer("draws", request, fields))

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
                    rows[place] = {**row, "body": self._body(_fields(row["body"]))}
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
