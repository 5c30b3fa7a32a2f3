"""What the manual of version 0.1.0 showed still works, and so do the requests that its reports saved.

The folder released/ holds them, with that version's own answers: the first 12 rows of each table, without sentences.
The only differences that are allowed are the changelog's upgrade steps, which are made here.
"""

import json
import os
import re
import subprocess

import pytest

from tests.manual import blocks
from tests.render.documents import Report, document
from tests.support import ROOT, reply_to

FOLDER = ROOT / "tests" / "released"
UPGRADES = {
    "jm.design(terms=terms)": "jm.design(terms=terms, marker_known_exactly=True)",
    '"parameter": "Long1|etavalue"': '"parameter": "Assoc|Long1|etavalue"',
}


def upgraded(text):
    for old, new in UPGRADES.items():
        text = text.replace(old, new)
    return text


def recorded(name):
    return json.loads(upgraded((FOLDER / name).read_text(encoding="utf-8")))


def examples(language):
    return [upgraded(text) for info, text in blocks(FOLDER / "examples.md") if info == language]


def statements(code):
    return [line for line in code.splitlines() if line.strip() and not line.lstrip().startswith("#")]


def assert_holds(old, new, key=""):
    """A new answer may have more fields, more findings and other comments in its code."""
    if key == "findings":
        assert {(row["code"], row["path"]) for row in old} <= {(row["code"], row["path"]) for row in new}
    elif isinstance(old, dict):
        for name, value in old.items():
            assert_holds(value, new[name], name)
    elif isinstance(old, list):
        for value, own in zip(old, new[:12], strict=True):
            assert_holds(value, own)
    elif key == "code":
        assert statements(new) == statements(old)
    else:
        assert new == (pytest.approx(old, rel=1e-7, abs=1e-12) if isinstance(old, float) else old)


@pytest.mark.parametrize("old", recorded("requests.json"), ids=lambda old: f"{old['page']}-{old['operation']}")
def test_a_request_gives_its_answer(old):
    reply = reply_to(old["operation"], old["request"])
    assert reply.status == old["status"], reply.body
    if "answer" in old:
        assert_holds(old["answer"], json.loads(reply.body))
    else:
        assert reply.media_type == old["media_type"]


@pytest.mark.parametrize("old", recorded("reports.json"))
def test_a_saved_request_gives_its_report(old):
    rows = Report(document("report", **old["request"])).rows["hazard-ratios"][1:]
    assert [row[-3:] for row in rows] == old["hazard_ratios"]


@pytest.mark.parametrize("code", examples("python"), ids=["README", "guide", "python"])
def test_python_prints_what_it_did(code, service_url, monkeypatch, tmp_path, capsys):
    monkeypatch.setenv("JMPRIOR_URL", service_url)
    monkeypatch.chdir(tmp_path)
    exec(code, {})
    assert capsys.readouterr().out.splitlines() == re.findall(r"^# > (.*)", code, re.MULTILINE)


@pytest.mark.system
def test_r_prints_what_it_did(service_url, tmp_path):
    install = ["R", "CMD", "INSTALL", f"--library={tmp_path}", ROOT / "clients" / "r"]
    subprocess.run(install, check=True, capture_output=True)
    (tmp_path / "examples.R").write_text(code := "".join(examples("r")))
    environment = os.environ | {"R_LIBS": str(tmp_path), "JMPRIOR_URL": service_url}
    printed = subprocess.check_output(["Rscript", "examples.R"], env=environment, cwd=tmp_path, text=True)
    shown = re.findall(r"^#> (.*)", code, re.MULTILINE)
    assert [line for line in printed.splitlines() if line in shown] == shown
