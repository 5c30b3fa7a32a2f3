"""The docs' examples run, and give the answers that are printed beside them."""

import json
import os
import re
import subprocess
from decimal import Decimal
from itertools import pairwise

import pytest

from jmprior.api.settings import Settings
from jmprior.core.findings import FINDINGS
from jmprior.operations.catalog import catalog
from jmprior.operations.registry import execute
from tests.support import ROOT

PAGES = [ROOT / "README.md", *sorted((ROOT / "docs").glob("*.md"))]


def blocks(page):
    """Each fenced block's info string and text."""
    return re.findall(r"^```(.*)\n((?:.*\n)*?)```$", page.read_text(encoding="utf-8"), re.MULTILINE)


def with_answers(page):
    for (info, text), (next_info, next_text) in pairwise([*blocks(page), ("", "")]):
        yield info, text, json.loads(next_text, parse_float=Decimal) if next_info == "json answer" else None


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
        pytest.param(info.removeprefix("json POST /v1/"), text, shown, id=f"{page.stem}-{place}")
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


@pytest.mark.parametrize("page", [page for page in PAGES if "python" in dict(blocks(page))], ids=lambda page: page.stem)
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


@pytest.mark.system
def test_the_readmes_r_block(service_url, tmp_path):
    subprocess.run(
        ["R", "CMD", "INSTALL", f"--library={tmp_path}", ROOT / "clients" / "r"], check=True, capture_output=True
    )
    (tmp_path / "readme.R").write_text(code := dict(blocks(PAGES[0]))["r"])
    environment = os.environ | {"R_LIBS": str(tmp_path), "JMPRIOR_URL": service_url}
    printed = subprocess.check_output(["Rscript", "readme.R"], env=environment, cwd=tmp_path, text=True)
    assert printed.splitlines() == re.findall(r"^#> (.*)", code, re.MULTILINE)
    assert "0.549" in (tmp_path / "prior.html").read_text(encoding="utf-8")


@pytest.mark.parametrize("page", PAGES, ids=lambda page: page.stem)
def test_links_lead_somewhere(page):
    targets = re.findall(r"\]\((?!http)([^)#]+)", page.read_text(encoding="utf-8"))
    assert [target for target in targets if not (page.parent / target).exists()] == []


@pytest.mark.parametrize(
    ("page", "names"),
    [
        ("diagnostics", FINDINGS),
        ("errors", catalog()["error_codes"]),
        ("deployment", [name.upper() for name in Settings.model_fields]),
    ],
)
def test_every_code_and_setting_is_documented(page, names):
    text = (ROOT / "docs" / f"{page}.md").read_text(encoding="utf-8")
    assert [name for name in names if f"`{name}`" not in text] == []
