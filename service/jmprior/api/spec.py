"""The OpenAPI spec. FastAPI writes it from the operations' types, and this adds what the types do not say."""

import inspect
import json
from collections.abc import Collection
from typing import Any

from fastapi import Response
from fastapi.openapi.utils import get_openapi
from fastapi.routing import APIRoute
from pydantic import TypeAdapter

from jmprior.api.app import fastapi_app
from jmprior.api.dispatch import BUSY
from jmprior.api.gateway import VERSION_HEADER
from jmprior.api.keys import SECURITY_SCHEMES, UNAUTHORIZED
from jmprior.api.routes import LATE, too_large
from jmprior.operations import batch
from jmprior.operations.examples import EXAMPLES
from jmprior.operations.registry import BATCH, OPERATIONS, execute
from jmprior.schemas import limits
from jmprior.schemas.batch import BatchRequest, BatchResponse, BatchRow, FileAnswer
from jmprior.schemas.problems import MEDIA_TYPE, Problem
from jmprior.schemas.versions import VERSION_FIELD

Json = dict[str, Any]

# The headings of /docs, each with its description and the last part of its operations' paths, in the order shown.
GROUPS = {
    "Hazard ratios": (
        "What a prior or a fit implies.",
        ["hazard-ratios", "densities", "curves", "trajectories", "diagnostics"],
    ),
    "Choosing a prior": (
        "From beliefs or earlier studies to a prior, on any scale.",
        ["elicit", "synthesize", "update", "compare", "rescale"],
    ),
    "Designing a trial": ("Events, assurance, treatment effects and simulation.", ["design", "arms", "draws"]),
    "Fitting software": ("Code for a fitter, and terms from its output.", ["export", "import"]),
    "Documents": ("Files for a protocol.", ["figures", "report"]),
    "Service": ("Many requests at once, and what the service knows.", [BATCH, "catalog", "healthz"]),
}

_PROBLEMS = {
    401: "The service has API keys, and none of them was sent.",
    408: "The body did not arrive in time.",
    413: "The body is larger than the limit.",
    422: "The request cannot be answered rightly. The problem names the field and says what to send.",
    503: "The service is busy. Retry after the seconds in Retry-After.",
}
_EXAMPLES = EXAMPLES | {BATCH: batch.EXAMPLE}
_JSON = "application/json"
_REFERENCE = "#/components/schemas/{model}"
_TEXT = {"type": "string"}
_VERSION = "The version of jmprior that made this answer."
# Not listed as a parameter: a generated client would offer it, and then expect rows.
_BY_COLUMNS = "With ?tables=columns in the address, each table comes as an object of columns instead."
_SHOWN_ROWS, _SHOWN_DIGITS, _SHOWN_DECIMALS = 6, 4, 7


def openapi_spec() -> Json:
    app = fastapi_app()
    routes = [_route(name, each.run, each.response, each.media_types) for name, each in OPERATIONS.items()]
    spec = get_openapi(
        title=app.title,
        version=app.version,
        summary=app.summary,
        description=app.description,
        routes=[*routes, _route(BATCH, _batch, BatchResponse), *app.routes],
        separate_input_output_schemas=False,
    )
    spec["components"]["securitySchemes"] = SECURITY_SCHEMES
    schemas = spec["components"]["schemas"]
    for kind in (Problem, FileAnswer):
        schema = TypeAdapter(kind).json_schema(ref_template=_REFERENCE)
        schemas.update(schema.pop("$defs", {}), **{kind.__name__: schema})
    _type_the_batch(schemas)
    for schema in schemas.values():
        _move_defaults(schema)
    _add_versions(spec)
    _add_examples(spec)
    _group(spec)
    return spec


def _reference(kind: type) -> Json:
    return {"$ref": _REFERENCE.format(model=kind.__name__)}


def _batch(request: BatchRequest) -> None:
    """FastAPI reads a request's type from a signature, and the batch's own function has further parameters."""


def _route(name: str, run: Any, response: type, media_types: Collection[str] = ()) -> APIRoute:
    """A route that is only described. `routes.py` serves it."""
    summary, _, description = (inspect.getdoc(batch if name == BATCH else inspect.getmodule(run)) or "").partition("\n")
    refused = {MEDIA_TYPE: {"schema": _reference(Problem)}}
    responses: dict[int | str, Json] = {
        code: {"description": text, "content": refused} for code, text in _PROBLEMS.items()
    }
    shape: Json = {
        "response_model": response,
        "response_description": f"The answer. The example is shortened and rounded. {_BY_COLUMNS}",
    }
    if media_types:
        responses[200] = {
            "description": "The file.",
            "content": {media_type: {"schema": _TEXT | {"format": "binary"}} for media_type in media_types},
            "headers": {"Content-Disposition": {"description": "The file's name.", "schema": _TEXT}},
        }
        shape = {"response_model": None, "response_class": Response}
    return APIRoute(
        f"/v1/{name}",
        run,
        methods=["POST"],
        operation_id=name.replace("-", "_"),
        summary=summary.rstrip("."),
        description=description.strip() or summary,
        responses=responses,
        openapi_extra={"security": [{}, *({scheme: []} for scheme in SECURITY_SCHEMES)]},
        **shape,
    )


def _type_the_batch(schemas: Json) -> None:
    """Pair each operation's name with its own request, so that a generated client checks every body."""
    row = BatchRow.model_json_schema()
    described = {field: {"description": own["description"]} for field, own in row["properties"].items()}
    schemas["BatchRequest"]["properties"]["requests"]["items"] = {
        "oneOf": [
            row
            | {
                "title": name,
                "properties": {
                    "operation": described["operation"] | _TEXT | {"const": name},
                    "body": described["body"] | _reference(operation.request),
                },
            }
            for name, operation in OPERATIONS.items()
        ]
    }
    answers = [operation.response for operation in OPERATIONS.values() if not operation.media_types]
    schemas["AnswerRow"]["properties"]["body"]["anyOf"] = [*map(_reference, [*answers, FileAnswer, Problem])]


def _move_defaults(schema: Json) -> None:
    """Generators such as openapi-typescript make a field with a `default` required, so defaults go in the text."""
    for name, field in schema.get("properties", {}).items():
        if (default := field.pop("default", None)) is None:
            continue
        if "const" in field:
            # A family or a kind has a default only in Python, where the class says it. JSON must state it.
            schema["required"] = [name, *schema.get("required", [])]
        else:
            field["description"] += f" Default: {json.dumps(default)}."
            field["x-default"] = default


def _add_versions(spec: Json) -> None:
    answers = {FileAnswer.__name__}
    spec["components"]["headers"] = {"Version": {"description": _VERSION, "schema": _TEXT}}
    for methods in spec["paths"].values():
        for response in (response for operation in methods.values() for response in operation["responses"].values()):
            response.setdefault("headers", {})[VERSION_HEADER] = {"$ref": "#/components/headers/Version"}
            if _JSON in response["content"]:
                answers.add(response["content"][_JSON]["schema"]["$ref"].rpartition("/")[2])
    fields: dict[str, Json] = dict.fromkeys(answers, _TEXT | {"description": _VERSION})
    fields["Problem"] = {"anyOf": [_TEXT, {"type": "null"}], "description": f"{_VERSION} Null if a proxy made it."}
    for name, field in fields.items():
        schema = spec["components"]["schemas"][name]
        schema["properties"][VERSION_FIELD] = field
        schema["required"].append(VERSION_FIELD)


def _add_examples(spec: Json) -> None:
    """Each operation's example, with the service's own answer to it and its own problems."""
    for name, example in _EXAMPLES.items():
        operation = spec["paths"][f"/v1/{name}"]["post"]
        operation["requestBody"]["content"][_JSON]["example"] = example
        is_file = name != BATCH and OPERATIONS[name].media_types
        replies = [UNAUTHORIZED, LATE, too_large(limits.BODY_BYTES), BUSY, execute(name, b"{}")]
        for reply in replies if is_file else [*replies, execute(name, json.dumps(example).encode())]:
            content = operation["responses"][str(reply.status)]["content"][reply.media_type]
            content["example"] = _shortened(json.loads(reply.body))


def _shortened(value: Any, key: str = "") -> Any:
    """The first rows of each table, with rounded numbers, so that the spec is the same on every machine."""
    if isinstance(value, dict):
        return {name: _shortened(item, name) for name, item in value.items()}
    if isinstance(value, list):
        # Part of a prior would be another prior.
        is_table = key not in ("terms", "components") and all(isinstance(item, dict) for item in value)
        return [_shortened(item) for item in (value[:_SHOWN_ROWS] if is_table else value)]
    if isinstance(value, float):
        return round(float(f"{value:.{_SHOWN_DIGITS}g}"), _SHOWN_DECIMALS) + 0.0
    return value


def _group(spec: Json) -> None:
    """Swagger UI shows groups and paths in the spec's order."""
    spec["tags"] = [{"name": group, "description": description} for group, (description, _) in GROUPS.items()]
    group_of = {name: group for group, (_, names) in GROUPS.items() for name in names}
    paths = {path.rpartition("/")[2]: path for path in spec["paths"]}
    grouped = {paths[name]: spec["paths"][paths[name]] for name in group_of if name in paths}
    for path, methods in grouped.items():
        for operation in methods.values():
            operation["tags"] = [group_of[path.rpartition("/")[2]]]
    spec["paths"] = grouped | spec["paths"]
