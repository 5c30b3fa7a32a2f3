"""Callers that have only the spec: a generated TypeScript client, Java's HttpClient, and a browser on /docs."""

import json
import subprocess
from pathlib import Path

import pytest

from jmprior import __version__
from jmprior.api.spec import GROUPS, openapi_spec
from jmprior.operations.examples import EXAMPLES
from jmprior.operations.registry import OPERATIONS
from tests.api.examples import EVERY_EXAMPLE, documented_requests
from tests.browser import chromium
from tests.support import ROOT, reply_to

pytestmark = pytest.mark.system

TYPES = """
import type { paths } from "./jmprior";
type Post<Path extends keyof paths> = NonNullable<paths[Path]["post"]>;
type Json<Part> = Part extends { content: { "application/json": infer Body } } ? Body : never;
type Request<Path extends keyof paths> = Json<Post<Path>["requestBody"]>;
type Answer<Path extends keyof paths> = Json<Post<Path>["responses"][200]>;
"""
# Types that took anything would pass too, so these must fail.
GLUCOSE = EXAMPLES["hazard-ratios"]["terms"][0]
WRONG = [
    ("hazard-ratios", {"terms": [GLUCOSE]}),
    ("hazard-ratios", {"terms": [GLUCOSE], "contrasts": [{"by": "ten"}]}),
    ("draws", EXAMPLES["draws"] | {"terms": [GLUCOSE | {"prior": {"mean": 0, "sd": 1}}]}),
    ("batch", {"requests": [{"operation": "design", "body": EXAMPLES["import"]}]}),
]


def run(*command, folder):
    result = subprocess.run(command, cwd=folder, capture_output=True, text=True)
    assert result.returncode == 0, result.stdout + result.stderr
    return result.stdout


def test_a_generated_typescript_client_takes_the_docs_requests_and_the_services_answers(tmp_path):
    documented = list(documented_requests())
    assert documented[0][:2] == ("README", "hazard-ratios")

    def typed(kind, operation, value):
        return f'({json.dumps(value)}) satisfies {kind}<"/v1/{operation}">;'

    lines = [typed("Request", *request) for request in [*(row[1:] for row in documented), *EVERY_EXAMPLE]]
    lines += [f"// @ts-expect-error\n{typed('Request', *request)}" for request in WRONG]
    lines += [
        typed("Answer", name, json.loads(reply_to(name, body).body))
        for name, body in EXAMPLES.items()
        if not OPERATIONS[name].media_types
    ]
    lines.append('(prior: Answer<"/v1/elicit">): Request<"/v1/draws"> => ({ terms: prior.terms, n: 1, seed: 1 });')
    (tmp_path / "calls.ts").write_text("\n".join([TYPES, *lines]))
    (tmp_path / "spec.json").write_text(json.dumps(openapi_spec()))
    tools = ROOT / "node_modules" / ".bin"
    run(tools / "openapi-typescript", "spec.json", "--output", "jmprior.ts", folder=tmp_path)
    run(tools / "tsc", "--strict", "--noEmit", "--lib", "es2020", "calls.ts", folder=tmp_path)


@pytest.mark.slow
def test_javas_http_client_gets_every_answer(service_url, tmp_path):
    examples = dict(EVERY_EXAMPLE)
    for name, body in examples.items():
        (tmp_path / f"{name}.json").write_text(json.dumps(body))
    printed = run("java", Path(__file__).parent / "callers" / "Call.java", service_url, *examples, folder=tmp_path)
    assert printed.splitlines() == [f"200 {__version__}"] * len(examples)
    for name, body in examples.items():
        assert (tmp_path / f"{name}.answer").read_bytes() == reply_to(name, body).body


@pytest.mark.slow
def test_the_docs_page_shows_groups_and_answers_and_downloads_files(service_url):
    with chromium() as browser:
        page = browser.new_page()
        page.goto(f"{service_url}/docs")
        page.locator("[id$='-hazard_ratios'] .opblock-summary-control").click()
        assert page.locator(".opblock-tag > a").all_inner_texts() == list(GROUPS)
        # exp(1.96 × 0.02 × 10)
        assert '"upper": 1.48,' in page.locator("[id$='-hazard_ratios'] [data-code='200'] .example").inner_text()

        downloads = {
            "figures": [({"format": "svg"}, "jmprior-figure.svg"), ({"format": "png"}, "jmprior-figure.png")],
            "report": [({}, "jmprior-report.html")],
        }
        for name, files in downloads.items():
            block = page.locator(f"#operations-Documents-{name}")
            block.locator(".opblock-summary-control").click()
            block.get_by_role("button", name="Try it out").click()
            for settings, file_name in files:
                block.locator("textarea").fill(json.dumps(body := EXAMPLES[name] | settings))
                block.get_by_role("button", name="Execute").click()
                with page.expect_download() as download:
                    block.locator(f"a[download='{file_name}']").click()
                assert download.value.suggested_filename == file_name
                assert Path(download.value.path()).read_bytes() == reply_to(name, body).body
