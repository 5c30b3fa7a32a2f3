"""The OpenAPI spec is current, complete, and true of the answers."""

import json
import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from pydantic import TypeAdapter

from jmprior.api.app import create_app
from jmprior.core.findings import FINDINGS
from jmprior.operations.examples import EXAMPLES
from jmprior.operations.registry import OPERATIONS, to_json
from tests.support import ROOT, answer

SPEC = json.loads((ROOT / "openapi" / "openapi.json").read_text())


def test_the_committed_spec_is_current():
    assert json.loads(json.dumps(create_app().openapi())) == SPEC, "Run `make openapi`."


def holds_numbers(schema):
    members = [*schema.get("anyOf", []), *([schema["items"]] if "items" in schema else [])]
    return schema.get("type") in ("number", "integer") or any(map(holds_numbers, members))


def test_every_field_has_a_description_and_every_number_a_unit():
    fields = {
        f"{name}.{field}": described
        for name, schema in SPEC["components"]["schemas"].items()
        for field, described in schema["properties"].items()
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
    assert json.loads(to_json(TypeAdapter(OPERATIONS[name].response).validate_python(result))) == result


def test_the_catalog_lists_exactly_the_findings_that_the_code_raises():
    source = "".join(path.read_text() for path in (ROOT / "service").rglob("*.py") if path.name != "findings.py")
    assert set(re.findall(r'Finding\(\s*"(\w+)"', source)) <= set(FINDINGS)
    assert [code for code in FINDINGS if f'"{code}"' not in source] == []


@pytest.mark.system
def test_generated_requests_meet_no_server_error_and_no_undocumented_answer(service_url, tmp_path):
    # The generator gives up on a recursive schema, so here a mixture holds no mixtures.
    spec = json.loads(json.dumps(SPEC))
    components = spec["components"]["schemas"]["MixturePrior"]["properties"]["components"]
    components["items"] = {"oneOf": [each for each in components["items"]["oneOf"] if "Mixture" not in each["$ref"]]}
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
        os.environ.get("SCHEMATHESIS_EXAMPLES", "10"),
        "--phases",
        "examples,fuzzing",
        "--suppress-health-check",
        "all",
        "--no-shrink",
    ]
    result = subprocess.run([*command, *settings], capture_output=True, text=True, cwd=tmp_path)
    print(result.stdout[-4000:])
    assert result.returncode == 0
