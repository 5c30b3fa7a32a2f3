"""What is taken away: code, figures, CSV and the report."""

import csv
import html
import io
import json
import os
import subprocess
import sys
import zipfile
from statistics import NormalDist

import pytest

from tests.support import ROOT
from tests.workbench.driver import HOSTILE, OPENING, between

pytestmark = pytest.mark.system


def code_in(bench, language):
    bench.choose("R, Python, curl")
    bench.choose(language)
    return bench.text("#request-code")


def run(*command, **options):
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True, **options).stdout


def test_copied_code_runs_and_keeps_hostile_text_as_text(bench, tmp_path):
    bench.enter("terms[0]", marker=HOSTILE)
    bench.enter("terms[1]", marker=HOSTILE)
    bench.enter("contrasts[0]", label=HOSTILE)
    assert bench.intervals()[0] == OPENING
    assert bench.text("#results tbody th") == HOSTILE
    assert bench.page.locator("main img:not(.figure img)").count() == 0

    row = json.loads(run("sh", "-c", code_in(bench, "curl")))["hazard_ratios"][0]
    from_python = run(sys.executable, "-c", code_in(bench, "Python")).splitlines()[0]
    run("R", "CMD", "INSTALL", "--no-docs", "--no-byte-compile", "--no-test-load", "-l", tmp_path, ROOT / "clients/r")
    script = tmp_path / "copied.R"
    script.write_text(code_in(bench, "R") + 'with(answer$hazard_ratios[1, ], cat("\\n", label, lower, upper))')
    from_r = run("Rscript", script, env=os.environ | {"R_LIBS": str(tmp_path), "LC_ALL": "C.UTF-8"}).splitlines()[-1]
    for line in (f"{row['label']} {row['lower']} {row['upper']}", from_python, from_r):
        label, lower, upper = line.strip().rsplit(" ", 2)
        assert (label, between(float(lower), float(upper))) == (HOSTILE, OPENING)


def test_downloads_and_fitter_code(bench, drawing):
    assert b"<svg" in bench.downloaded("Download the figure as SVG")
    assert bench.downloaded("Download the figure as PNG").startswith(b"\x89PNG")
    bench.enter(target="jags")
    bench.sees("#fitter-code", "dnorm(0, 16)")
    bench.enter(target="inlajoint")
    bench.sees("#fitter-notes", "INLAjoint")
    assert bench.page.get_by_role("button", name="Copy code").is_disabled()
    bench.choose("Report")
    bench.enter(title="Our prior", rationale="From the pilot study.")
    report = bench.downloaded("Download as HTML").decode()
    assert all(text in report for text in ("Our prior", "From the pilot study.", OPENING))
    with zipfile.ZipFile(io.BytesIO(bench.downloaded("Download for Word"))) as word:
        assert OPENING in word.read("word/document.xml").decode()


def test_code_opens_on_code_and_is_copied_with_its_comment(bench):
    code = bench.text("#fitter-code")
    assert code.startswith("library(JMbayes2)")
    bench.press("Copy code")
    bench.choose("Report")
    bench.field("rationale").press("ControlOrMeta+V")
    copied = bench.field("rationale").input_value()
    assert "# Define these first" in copied
    assert copied.endswith(code)


def test_a_ticked_default_leaves_the_reports_standard_alternatives(bench):
    bench.example("One marker, per 10 units")
    bench.choose("Forest")
    bench.field("defaults.jmpost").check()
    bench.choose("Density")
    bench.enter(target="jags")
    bench.choose("Report")
    report = bench.downloaded("Download as HTML").decode()
    standard = ("half the spread", "heavier tails", "JMbayes2 default", "library(JMbayes2)")
    assert all(text in report for text in (*standard, "jmpost default", "dnorm("))


def test_csv_has_every_digit_and_text_stays_text(bench):
    labels = ['=HYPERLINK("x","y")', "-2, or µ", HOSTILE]
    for index, label in enumerate(labels):
        bench.enter(f"contrasts[{index}]", label=label)
    bench.settle()
    rows = list(csv.DictReader(io.StringIO(bench.downloaded("Download the hazard ratios as CSV").decode("utf-8-sig"))))
    assert [row["label"] for row in rows] == ["'" + labels[0], "'" + labels[1], HOSTILE]
    assert float(rows[1]["log_lower"]) == pytest.approx(0.15 * NormalDist().inv_cdf(0.025), rel=1e-12)
    assert rows[1]["cause"] == ""


def test_the_report_carries_a_belief_that_cannot_be_met(bench):
    bench.example("A belief to elicit")
    bench.press("Add a belief")
    bench.enter("beliefs[1]", kind="above", hazard_ratio=3, p_above=0.02)
    bench.intervals()
    warning = bench.text("#results .findings [data-severity=warning]")
    bench.choose("Report")
    report = html.unescape(bench.downloaded("Download as HTML").decode())
    assert warning.removeprefix("Warning ").partition(". ")[0] in report
    assert "gave no warning" not in report
    assert all(label in report for label in bench.page.locator("#results tbody th").all_inner_texts())
