"""The OpenAPI spec is current, complete, and true of the answers."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import httpx
import jsonschema_rs
import pytest
from pydantic import TypeAdapter

from jmprior import __version__
from jmprior.api.spec import GROUPS, openapi_spec
from jmprior.core.findings import FINDINGS
from jmprior.operations.examples import EXAMPLES
from jmprior.operations.registry import OPERATIONS
from jmprior.operations.replies import to_json
from jmprior.schemas.files import file_name
from tests.api.examples import EVERY_EXAMPLE
from tests.support import ROOT, answer, reply_to

SPEC = openapi_spec()
# Shared among the operations, so that a new one does not make the test longer.
GENERATED_REQUESTS = 140


def test_the_committed_spec_is_current():
    assert json.loads((ROOT / "openapi" / "openapi.json").read_text()) == SPEC, "Run `make openapi`."


def test_the_served_spec_is_this_one(service_url):
    assert httpx.get(f"{service_url}/openapi.json", timeout=60).json() == SPEC


def test_the_docs_page_reads_a_copy_whose_batch_is_quick_to_open(service_url):
    assert '"url": "openapi.json?page"' in httpx.get(f"{service_url}/docs").text
    light = httpx.get(f"{service_url}/openapi.json?page", timeout=60).json()
    own = light["components"]["schemas"]
    assert light["paths"] == SPEC["paths"]
    assert "Response" not in json.dumps(own["AnswerRow"])
    assert "$ref" not in json.dumps(own["BatchRequest"])


def holds_numbers(schema):
    members = [*schema.get("anyOf", []), *([schema["items"]] if "items" in schema else [])]
    return schema.get("type") in ("number", "integer") or any(map(holds_numbers, members))


def test_every_field_has_a_description_and_every_number_a_unit():
    fields = {
        f"{name}.{field}": described
        for name, schema in SPEC["components"]["schemas"].items()
        for field, described in schema.get("properties", {}).items()
    }
    assert len(fields) > 400
    assert [name for name, field in fields.items() if not field.get("description")] == []
    assert [name for name, field in fields.items() if holds_numbers(field) and "x-unit" not in field] == []
    assert re.findall(r'"(?:ge|gt|le|lt)":', json.dumps(SPEC)) == [], "A bound is not in JSON Schema's words."


def test_every_operation_has_its_id_its_example_and_the_error_schema():
    for name in OPERATIONS:
        operation = SPEC["paths"][f"/v1/{name}"]["post"]
        assert operation["operationId"] == name.replace("-", "_")
        assert operation["requestBody"]["content"]["application/json"]["example"] == EXAMPLES[name]
        assert list(operation["responses"]["422"]["content"]) == ["application/problem+json"]


@pytest.mark.parametrize("name", [name for name, operation in OPERATIONS.items() if not operation.media_types])
def test_an_answer_has_exactly_the_fields_of_its_type(name):
    result = answer(name, **EXAMPLES[name])
    del result["jmprior_version"]
    assert json.loads(to_json(TypeAdapter(OPERATIONS[name].response).validate_python(result))) == result


@pytest.mark.parametrize("path", SPEC["paths"])
def test_every_operation_is_in_a_group(path):
    (operation,) = SPEC["paths"][path].values()
    assert operation.get("tags") in ([group] for group in GROUPS), "Add it to GROUPS in api/spec.py."


def test_every_kind_of_file_has_a_name():
    for name, operation in OPERATIONS.items():
        assert len({file_name(name, kind) for kind in operation.media_types}) == len(operation.media_types)


def test_a_default_is_stated_in_words_and_a_family_is_required():
    schemas = SPEC["components"]["schemas"]
    assert [
        name for name, each in schemas.items() if any("default" in own for own in each.get("properties", {}).values())
    ] == []
    assert schemas["Term"]["properties"]["feature"]["description"].endswith('Default: "value".')
    assert "family" in schemas["NormalPrior"]["required"]


def test_an_example_answer_is_the_services_own():
    responses = SPEC["paths"]["/v1/hazard-ratios"]["post"]["responses"]
    shown = responses["200"]["content"]["application/json"]["example"]
    # exp(∓1.96 × 0.02 × 10)
    assert [shown["hazard_ratios"][0][end] for end in ("lower", "upper")] == [0.6757, 1.48]
    assert shown["jmprior_version"] == __version__
    assert responses["422"]["content"]["application/problem+json"]["example"]["errors"][0]["path"] == "terms"


@pytest.mark.parametrize(("name", "example"), EVERY_EXAMPLE, ids=dict(EVERY_EXAMPLE))
def test_examples_and_their_answers_fit_the_schemas(name, example):
    def check(content, value):
        jsonschema_rs.validate(content["schema"] | {"components": SPEC["components"]}, value)

    operation = SPEC["paths"][f"/v1/{name}"]["post"]
    check(operation["requestBody"]["content"]["application/json"], example)
    for reply in (reply_to(name, example), reply_to(name, {})):
        content = operation["responses"][str(reply.status)]["content"][reply.media_type.partition(";")[0]]
        if not reply.file_name:
            check(content, json.loads(reply.body))
            assert content["example"].keys() == json.loads(reply.body).keys()


def test_the_catalog_lists_exactly_the_findings_that_the_code_raises():
    source = "".join(path.read_text() for path in (ROOT / "service").rglob("*.py") if path.name != "findings.py")
    assert set(re.findall(r'Finding\(\s*"(\w+)"', source)) <= set(FINDINGS)
    assert [code for code in FINDINGS if f'"{code}"' not in source] == []


@pytest.mark.system
@pytest.mark.slow
def test_generated_requests_meet_no_server_error_and_no_undocumented_answer(service_url, tmp_path):
    # The generator gives up on a recursive schema, so here a mixture holds no mixtures.
    spec = json.loads(json.dumps(SPEC))
    components = spec["components"]["schemas"]["MixturePrior"]["properties"]["components"]
    components["items"] = {"oneOf": [each for each in components["items"]["oneOf"] if "Mixture" not in each["$ref"]]}
    # Each operation's bodies are generated at its own path, so a batch needs only one kind.
    del spec["components"]["schemas"]["BatchRequest"]["properties"]["requests"]["items"]["oneOf"][1:]
    (tmp_path / "spec.json").write_text(json.dumps(spec))
    checks = "not_a_server_error,status_code_conformance,content_type_conformance,response_schema_conformance"
    command = [
        Path(sys.executable).with_name("schemathesis"),
        "run",
        "spec.json",
        "--url",
        service_url,
        "--checks",
        checks,
    ]
    settings = [
        "--seed",
        "1",
        "--max-examples",
        os.environ.get("SCHEMATHESIS_EXAMPLES", str(max(GENERATED_REQUESTS // len(OPERATIONS), 1))),
        "--phases",
        # The examples phase makes hundreds of requests per operation, with no limit. Examples are checked above.
        "fuzzing",
        "--suppress-health-check",
        "all",
        "--no-shrink",
    ]
    result = subprocess.run([*command, *settings], capture_output=True, text=True, cwd=tmp_path)
    print(result.stdout[-4000:])
    assert result.returncode == 0
