"""The docs' examples run, and give the answers that are printed beside them."""

import json
import re
import subprocess
from decimal import Decimal
from xml.etree import ElementTree

import pytest

from jmprior.api.settings import Settings
from jmprior.core.findings import FINDINGS
from jmprior.operations.catalog import catalog
from jmprior.operations.registry import execute
from tests.manual import DOCS, PAGES, anchors, blocks, drawn, figures, name_of, pages_with, prose, with_answers
from tests.support import ROOT
from validation.operations import SUITES


def assert_shows(shown, actual):
    """`shown` may leave out keys and later rows, and its numbers are right to the digits that it has."""
    if isinstance(shown, dict):
        for key, value in shown.items():
            assert_shows(value, actual[key])
    elif isinstance(shown, list):
        assert len(actual) >= len(shown) if shown else not actual
        for value, own in zip(shown, actual, strict=False):
            assert_shows(value, own)
    elif isinstance(shown, Decimal):
        assert actual == pytest.approx(float(shown), abs=0.51 * 10 ** shown.as_tuple().exponent)
    else:
        assert actual == (pytest.approx(shown) if type(shown) is int else shown)


@pytest.mark.parametrize(
    ("operation", "body", "shown"),
    [
        pytest.param(info.removeprefix("json POST /v1/"), text, shown, id=f"{name_of(page)}-{place}")
        for page in PAGES
        for place, (info, text, shown) in enumerate(with_answers(page))
        if info.startswith("json POST")
    ],
)
def test_requests(operation, body, shown):
    reply = execute(operation, body.encode())
    assert reply.status == (shown or {}).get("status", 200), reply.body
    if shown:
        assert_shows(shown, json.loads(reply.body))


@pytest.mark.parametrize("page", pages_with("python"), ids=name_of)
def test_python_blocks_print_what_they_show(page, service_url, monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("JMPRIOR_URL", service_url)
    monkeypatch.chdir(tmp_path)
    names = {}
    for info, text in blocks(page):
        if info == "python":
            exec(text, names)
            assert capsys.readouterr().out.splitlines() == re.findall(r"^# > (.*)", text, re.MULTILINE)


@pytest.mark.system
@pytest.mark.parametrize(("command", "shown"), [row[1:] for row in with_answers(PAGES[0]) if row[1].startswith("curl")])
def test_the_readmes_curl_calls(service_url, command, shown):
    assert_shows(
        shown, json.loads(subprocess.check_output(["sh", "-c", command.replace("http://127.0.0.1:8000", service_url)]))
    )


def links(page):
    """Each link's file and anchor."""
    found = re.findall(r"\]\((?!http)([^)#]*)#?([^)]*)\)", prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


@pytest.mark.parametrize("page", [*PAGES, ROOT / "CHANGELOG.md"], ids=name_of)
def test_links_lead_somewhere(page):
    assert [file for file, _ in links(page) if not file.exists()] == []
    assert [(file, anchor) for file, anchor in links(page) if anchor and anchor not in anchors(file)] == []


def test_the_contents_list_every_page():
    contents = DOCS / "README.md"
    assert set(PAGES) - {file for file, _ in links(contents)} == {contents}


def lettering(svg):
    return ["".join(text.itertext()) for text in ElementTree.fromstring(svg).iterfind(".//{*}text")]


@pytest.mark.parametrize("file", sorted({*figures(), *DOCS.rglob("*.svg")}), ids=name_of)
def test_figures_are_current(file):
    """Words and numbers are compared, since the last digits of a line's points may differ between machines."""
    assert lettering(file.read_bytes()) == lettering(drawn(figures()[file])), "Run `make figures`."


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("errors", FINDINGS),
        ("validation", SUITES),
        ("errors", catalog()["error_codes"]),
        ("deployment", [name.upper() for name in Settings.model_fields]),
    ],
)
def test_every_code_validator_and_setting_is_documented(page, names):
    text = (DOCS / "reference" / f"{page}.md").read_text(encoding="utf-8")
    assert [name for name in names if f"`{name}`" not in text] == []
