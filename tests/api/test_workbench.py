"""The workbench in a real browser. Every test also fails on a script error, a CSP violation or an outside request."""

import base64
import html
import json
import math
import os
import re
import subprocess
import sys
from contextlib import contextmanager
from statistics import NormalDist

import pytest

from tests.browser import chromium
from tests.clients.strangers import STRANGERS
from tests.support import ROOT, running_service

pytestmark = pytest.mark.system

SD = "terms[0].prior.sd"
OPENING = "0.549 to 1.821"
HOSTILE = """<img src=x onerror=alert(1)> it's "$HOME" `id` $(id) \\n \\ µ 𝛼 %s"""

# A link as version 1 wrote it. Users hold links like it: never edit this one, and add one for each new version.
FROZEN_V1 = (
    "#v1=eyJ0ZXJtcyI6W3sibWFya2VyIjoiYmlsaXJ1YmluIiwidW5pdCI6IsK1bW9sL0wiLCJtb2RlbGVkX2FzIjoibG9nIiwiZmVhdHVyZSI6InZh"
    "bHVlIiwicmFuZ2UiOnsibG93ZXIiOiI1IiwidXBwZXIiOiI0MDAifSwidHJhbnNmb3JtIjpbeyJraW5kIjoic3RhbmRhcmRpemUiLCJjZW50ZXIi"
    "OiIzIiwic2NhbGUiOiIyIn1dLCJwcmlvciI6eyJmYW1pbHkiOiJtaXh0dXJlIiwiY29tcG9uZW50cyI6W3sid2VpZ2h0IjoiMSIsImZhbWlseSI6"
    "Im5vcm1hbCIsIm1lYW4iOiIwLjQiLCJzZCI6IjAuNSJ9XX19LHsibWFya2VyIjoiYWxidW1pbiIsInVuaXQiOiJnL0wiLCJtb2RlbGVkX2FzIjoi"
    "aWRlbnRpdHkiLCJmZWF0dXJlIjoidmFsdWUiLCJwcmlvciI6eyJmYW1pbHkiOiJqb2ludCJ9fSx7Im1hcmtlciI6ImFsYnVtaW4iLCJ1bml0Ijoi"
    "Zy9MIiwibW9kZWxlZF9hcyI6ImlkZW50aXR5IiwiZmVhdHVyZSI6InNsb3BlIiwidGltZV91bml0IjoieWVhciIsInByaW9yIjp7ImZhbWlseSI6"
    "ImpvaW50In19LHsibWFya2VyIjoiYWdlIiwidW5pdCI6InllYXIiLCJtb2RlbGVkX2FzIjoiaWRlbnRpdHkiLCJmZWF0dXJlIjoiY292YXJpYXRl"
    "IiwicHJpb3IiOnsiZmFtaWx5IjoibG9nbm9ybWFsIiwiZGlyZWN0aW9uIjoicG9zaXRpdmUiLCJoYXphcmRfcmF0aW9fZm9yIjp7ImJ5IjoiMTAi"
    "fX19XSwiam9pbnRfcHJpb3IiOnsiZmFtaWx5IjoibXVsdGl2YXJpYXRlX25vcm1hbCIsIm1lYW4iOlsiMCIsIjAiXSwic2QiOlsiMC4wMyIsIjAu"
    "MDQiXSwiY29ycmVsYXRpb24iOltbIjEiXSxbIjAuNSIsIjEiXV19LCJjb250cmFzdHMiOlt7ImxhYmVsIjoiRG91YmxlZCIsIm1vdmVzIjpbeyJ0"
    "ZXJtIjoiMCIsInJhdGlvIjoiMiJ9XX0seyJsYWJlbCI6IkJvdGgiLCJtb3ZlcyI6W3sidGVybSI6IjEiLCJmcm9tIjoiMzAiLCJ0byI6IjQwIn0s"
    "eyJ0ZXJtIjoiMiIsImJ5IjoiNSJ9XX0seyJtb3ZlcyI6W3sidGVybSI6IjMiLCJieSI6IjEwIn1dfV0sImJlbGllZnMiOlt7ImNvbnRyYXN0Ijoi"
    "MiIsImtpbmQiOiJpbnRlcnZhbCIsImxvd2VyIjoiMS4yIiwidXBwZXIiOiIxLjgiLCJsZXZlbCI6IjAuOSJ9XSwibGV2ZWwiOiIwLjkiLCJmaWd1"
    "cmUiOiJmb3Jlc3QiLCJkZWZhdWx0cyI6eyJqbXBvc3QiOiJ5ZXMifSwiY3VydmUiOnsidGVybSI6IjAiLCJyZWZlcmVuY2UiOiIxNyJ9LCJ0cmFq"
    "ZWN0b3J5Ijp7InRlcm0iOiIxIiwiZm9sbG93X3VwIjoiNSIsInRpbWVfdW5pdCI6InllYXIiLCJhIjpbIjQwIiwiMCJdLCJiIjpbIjQwIiwiLTIi"
    "XX0sInRpdGxlIjoiU2F2ZWQiLCJyYXRpb25hbGUiOiJCZWNhdXNlLiJ9"
)


def interval(mean, sd, level=0.95):
    """The closed form for a normal log hazard ratio, as the page writes it."""
    reach = NormalDist().inv_cdf((1 + level) / 2) * sd
    return f"{math.exp(mean - reach):.3f} to {math.exp(mean + reach):.3f}"


def opening_interval(sd):
    return interval(0, math.hypot(1.2 * sd, 0.4 * 0.15))


def link_to(draft):
    return "#v1=" + base64.urlsafe_b64encode(json.dumps(draft).encode()).decode().rstrip("=")


def one_term(fields, **move):
    term = {"marker": "m", "unit": "g", "prior": {"family": "normal", "mean": 0, "sd": 0.3}}
    return {"terms": [term | fields], "contrasts": [{"moves": [{"by": 1, **move}]}]}


class Workbench:
    def __init__(self, page, url):
        self.page, self.url = page, url

    def open(self, fragment=""):
        self.page.goto("about:blank")
        self.page.goto(self.url + fragment)
        self.page.wait_for_selector("#results[data-state]")

    def example(self, name):
        self.page.select_option("#example", label=name)

    def field(self, path):
        return self.page.locator(f'[data-path="{path}"], [data-key="{path}"]')

    def enter(self, prefix="", /, **values):
        for name, value in values.items():
            field = self.field(f"{prefix}.{name}" if prefix else name)
            if field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(str(value))
            else:
                field.fill(str(value))

    def choose(self, name):
        self.page.get_by_role("radio", name=name, exact=True).click()

    def press(self, name, index=0):
        self.page.get_by_role("button", name=name, exact=True).nth(index).click()

    def unfold(self, index=0):
        self.page.get_by_text("Truncation, range, lag and more").nth(index).click()

    def intervals(self):
        self.page.wait_for_selector("#results:not([data-state=waiting])")
        return self.page.locator(".interval").all_inner_texts()

    def text(self, selector):
        return self.page.locator(selector).filter(has_text=re.compile(r"\S")).first.text_content()

    def error_at(self, path):
        field = self.field(path).and_(self.page.locator("[aria-invalid=true]"))
        return field.locator("xpath=../..").locator("#" + field.get_attribute("aria-describedby")).inner_text()

    def code(self, language):
        self.choose("R, Python, curl")
        self.choose(language)
        return self.text("#request-code")

    def downloaded(self, button):
        with self.page.expect_download() as download:
            self.press(button)
        return download.value.path().read_bytes()

    def has_figure(self):
        self.page.wait_for_selector("#figure:not([data-state=waiting])")
        return self.page.locator("#figure img").is_visible()


@pytest.fixture(scope="module")
def browser():
    with chromium() as browser:
        yield browser


@contextmanager
def watched(browser, url):
    faults = []
    with browser.new_context(viewport={"width": 1400, "height": 900}) as context:
        page = context.new_page()
        page.set_default_timeout(20_000)
        page.on("pageerror", faults.append)
        page.on("dialog", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith((url, "blob:")) or faults.append(sent.url))
        yield Workbench(page, url)
    assert not faults


@pytest.fixture
def bench(browser, service_url):
    with watched(browser, service_url + "/") as bench:
        bench.open()
        assert bench.intervals()[0] == OPENING
        yield bench


def test_opens_on_value_and_slope_and_follows_edits(bench):
    assert bench.intervals() == [opening_interval(0.25), interval(0, 0.15), interval(0, 2 * 0.25)]
    assert bench.has_figure()
    before = bench.page.get_attribute("#figure img", "src")
    bench.field(SD).fill("0.5")
    assert bench.intervals()[0] == opening_interval(0.5)
    assert bench.has_figure()
    assert bench.page.get_attribute("#figure img", "src") != before
    assert "0.5" in bench.text("#fitter-code")
    bench.enter(level=0.8)
    assert bench.intervals()[1] == interval(0, 0.15, 0.8)
    bench.enter("contrasts[1].moves[0]", time_unit="month", by=0.25)
    assert bench.intervals()[1] == interval(0, 3 * 0.15, 0.8)


def test_every_example_has_numbers_and_a_figure(bench):
    for name in bench.page.locator("#example option:enabled").all_inner_texts():
        bench.example(name)
        assert " to " in bench.intervals()[0], name
        for kind in ("Curve", "Over time"):
            bench.choose(kind)
            assert bench.has_figure(), (name, kind)
    assert "beyond 30-fold" in bench.text("#findings")


def test_a_bad_number_is_named_beside_its_field_and_leaves_no_answer(bench):
    complaints = {
        "1,5": "point",
        "": "Enter a number",
        "0x10": "must be a number",
        "1e-999": "close to 0",
        "-1": "positive",
    }
    for typed, complaint in complaints.items():
        bench.field(SD).fill(typed)
        assert bench.intervals() == ["–"] * 3
        bench.page.locator("#model .error", has_text=complaint).wait_for()
        assert complaint in bench.error_at(SD)
    assert not bench.has_figure()
    assert bench.page.inner_text("#fitter-code") == ""
    bench.field(SD).fill(" .25 ")
    assert bench.intervals()[0] == OPENING
    assert bench.page.locator(".error, [aria-invalid]").count() == 0


def test_errors_find_their_contrast_and_their_folded_field(bench):
    bench.enter("contrasts[1].moves[0]", unit="kg")
    assert "kg" in bench.error_at("contrasts[1].moves[0].unit")
    bench.enter("contrasts[1].moves[0]", unit="")
    bench.enter("contrasts[1]", label="Higher, but rising more slowly")
    assert "Another contrast" in bench.error_at("contrasts[1].label")
    bench.enter("contrasts[1]", label="")
    bench.unfold()
    bench.enter("terms[0].range", lower=5, upper=1)
    bench.unfold()
    assert "less than upper" in bench.error_at("terms[0].range.lower")
    assert bench.field("terms[0].range.lower").is_visible()


def test_every_family_can_be_typed(bench):
    bench.example("One marker, per 10 units")
    numbers = {"df": 3, "shape": 2, "rate": 100, "meanlog": -4, "sdlog": 0.5, "lower": 0, "upper": 0.04}
    for family in bench.page.request.get(bench.url + "v1/catalog").json()["families"]:
        if family["name"] != "mixture":
            bench.enter("terms[0].prior", family=family["name"])
            bench.enter("terms[0].prior", **{name: numbers.get(name, 0.02) for name in family["parameters"]})
            assert " to " in bench.intervals()[0]
            assert f"~ {family['name']}(" in bench.text(".understood")


def test_direction_truncation_mixture_and_a_prior_on_a_hazard_ratio(bench):
    bench.example("One marker, per 10 units")
    half = " to ".join(f"{math.exp(-0.2 * NormalDist().inv_cdf(p)):.3f}" for p in (0.9875, 0.5125))
    bench.enter("terms[0].prior", family="half_normal", direction="negative")
    assert bench.intervals()[0] == half
    bench.unfold()
    bench.enter("terms[0].prior", family="normal", mean=0, lower="-Inf", upper=0)
    assert bench.intervals()[0] == half
    bench.enter("terms[0].prior", family="mixture")
    bench.enter("terms[0].prior.components[1]", mean=0, sd=0.02)
    assert bench.intervals()[0] == half
    bench.enter("terms[0].prior", family="uniform", lower=0.5, upper=2.5, describes="ratio")
    bench.enter("terms[0].prior.hazard_ratio_for", by=10)
    assert bench.intervals()[0] == "0.550 to 2.450"


def test_joint_numbers_and_contrasts_stay_with_their_term(bench):
    bench.example("Correlated coefficients")
    assert bench.intervals()[0] == interval(0.54, 0.15 * math.sqrt(3))
    bench.press("Remove term 1")
    assert bench.intervals() == [interval(0.24, 0.15)] * 2
    bench.press("Add a term")
    bench.enter("terms[1].prior", mean=0, sd=0.01)
    bench.press("Transform", 1)
    bench.enter("terms[1].transform[0]", center=60, scale=0.5)
    bench.press("Also move")
    bench.enter("contrasts[0].moves[1]", by=10)
    assert bench.intervals()[0] == interval(0.24, 0.25)


def test_terms_that_differ_only_in_lag_are_told_apart(bench):
    bench.enter("terms[1]", feature="value")
    bench.unfold(1)
    bench.enter("terms[1]", lag=1)
    bench.enter("contrasts[0].moves[1]", term=1)
    bench.enter("contrasts[1].moves[0]", term=1)
    assert bench.intervals() == [OPENING, interval(0, 0.15), interval(0, 2 * 0.25)]


def test_a_belief_sets_the_prior(bench):
    bench.example("One marker, per 10 units")
    bench.intervals()
    bench.choose("State a belief")
    bench.enter("beliefs[0]", lower=3, upper=2)
    assert "less than upper" in bench.error_at("beliefs[0].lower")
    bench.enter("beliefs[0]", lower=0.5)
    assert bench.intervals()[0] == "0.500 to 2.000"
    bench.enter("beliefs[0]", kind="skeptical", hazard_ratio=1.5, tail=0.7)
    assert "less than 0.5" in bench.error_at("beliefs[0].tail")
    bench.enter("beliefs[0]", tail=0.025)
    assert bench.intervals()[0] == "0.667 to 1.500"
    bench.choose("Set a prior")
    assert float(bench.field(SD).input_value()) == pytest.approx(math.log(1.5) / 10 / 1.959963984540054)


def controls(bench):
    read = "all => all.map((control) => [control.dataset.path, control.value])"
    return bench.page.locator("#model [data-path]").evaluate_all(read)


def there_and_back(bench, between=lambda: None):
    modes = ["Set a prior", "State a belief"]
    for mode in modes if bench.field("beliefs[0].kind").count() else reversed(modes):
        bench.choose(mode)
        bench.intervals()
        between()


def test_a_round_trip_through_the_modes_changes_no_example(bench):
    for name in bench.page.locator("#example option:enabled").all_inner_texts():
        bench.example(name)
        before = bench.intervals(), controls(bench)
        there_and_back(bench)
        assert (bench.intervals(), controls(bench)) == before, name
        assert bench.page.is_hidden("#notice")


def test_a_round_trip_keeps_what_was_typed_across_a_reload(bench):
    bench.example("A quadratic")
    bench.enter("terms[0].prior", family="laplace", scale="0.123456789")
    bench.intervals()
    before = controls(bench)
    there_and_back(bench, lambda: (bench.page.reload(), bench.page.wait_for_selector("#results[data-state]")))
    assert controls(bench) == before

    bench.example("A belief to elicit")
    bench.enter("beliefs[0]", kind="skeptical", hazard_ratio=1.5, tail=0.025)
    assert bench.intervals()[0] == "0.667 to 1.500"
    before = controls(bench)
    there_and_back(bench)
    assert controls(bench) == before


def test_a_switch_that_replaces_the_prior_says_so(bench):
    bench.example("One marker, per 10 units")
    bench.intervals()
    bench.choose("State a belief")
    assert "can differ" in bench.text("#notice")
    bench.enter("beliefs[0]", lower=0.5, upper=2)
    assert bench.intervals()[0] == "0.500 to 2.000"
    bench.choose("Set a prior")
    assert "solved from the beliefs" in bench.text("#notice")
    assert bench.intervals()[0] == "0.500 to 2.000"
    bench.choose("State a belief")
    bench.enter("beliefs[0]", lower=3)
    bench.intervals()
    bench.choose("Set a prior")
    assert "no prior to keep" in bench.text("#notice")


def test_the_report_carries_a_belief_that_cannot_be_met(bench):
    bench.example("A belief to elicit")
    bench.press("Add a belief")
    bench.enter("beliefs[1]", kind="above", hazard_ratio=3, p_above=0.02)
    bench.intervals()
    warning = bench.text("#findings [data-severity=warning]")
    bench.choose("Report")
    report = html.unescape(bench.downloaded("Download the report").decode())
    assert warning.removeprefix("Warning ").partition(". ")[0] in report
    assert "gave no warning" not in report
    assert all(label in report for label in bench.page.locator("#numbers tbody th").all_inner_texts())


@pytest.mark.parametrize("stranger", STRANGERS)
def test_a_proxys_answer_is_never_shown_or_saved(bench, stranger):
    status, headers, body = STRANGERS[stranger]
    downloads = []
    bench.page.on("download", lambda download: downloads.append(download))
    assert bench.has_figure()
    bench.choose("Report")
    bench.page.route("**/v1/*", lambda route: route.fulfill(status=status, headers=headers, body=body))
    refusal = "did not come from the jmprior service"
    bench.press("Download the report")
    bench.page.locator("#tool-status", has_text=refusal).wait_for()
    bench.press("Download the figure as PNG")
    bench.page.locator("#figure", has_text=refusal).wait_for()
    bench.field(SD).fill("0.3")
    assert refusal in bench.text("#trouble")
    assert bench.page.is_hidden("#key-panel")
    assert not downloads
    bench.page.reload()
    assert refusal in bench.text("#notice")


def test_rescaling_keeps_the_hazard_ratios_and_can_be_undone(bench):
    bench.choose("Rescale")
    bench.enter("to[0]", unit="kg")
    assert "kg" in bench.error_at("to[0].unit")
    bench.enter("to[0]", unit="umol/L")
    bench.enter("to[1]", unit="umol/L", time_unit="month")
    bench.page.locator("#rescale-answer", has_text="per month").wait_for()
    bench.press("Use these terms")
    micromoles = 1e4 / 584.67
    assert float(bench.field(SD).input_value()) == pytest.approx(0.25 / micromoles)
    assert float(bench.field("terms[1].prior.sd").input_value()) == pytest.approx(0.15 * 12 / micromoles)
    assert bench.intervals() == [OPENING, interval(0, 0.15), interval(0, 2 * 0.25)]
    bench.page.go_back()
    bench.page.locator(".understood", has_text="sd = 0.25").first.wait_for()


def test_rescaling_never_rereads_a_number_on_the_modeled_scale(bench):
    bench.enter("terms[0]", modeled_as="log")
    bench.enter("terms[1]", modeled_as="log")
    bench.press("Remove contrast 3")
    bench.press("Remove contrast 1")
    bench.enter("contrasts[0].moves[0]", unit="modeled")
    assert bench.intervals() == [interval(0, 0.15)]
    bench.choose("Rescale")
    bench.enter("to[0]", modeled_as="log2")
    bench.enter("to[1]", modeled_as="log2")
    bench.press("Use these terms")
    assert "Enter a number" in bench.error_at("contrasts[0].moves[0].by")


def test_a_link_and_a_reload_bring_the_work_back(bench):
    bench.field(SD).fill("0.4")
    bench.enter("contrasts[0]", label=HOSTILE)
    bench.choose("Share")
    link = bench.text("#link")
    bench.page.wait_for_url(lambda url: url == link)
    bench.open(link.removeprefix(bench.url))
    assert bench.intervals()[0] == opening_interval(0.4)
    assert bench.text("#numbers tbody th") == HOSTILE
    assert bench.page.is_hidden("#notice")


def test_a_version_1_link_still_opens(bench):
    bench.open(FROZEN_V1)
    doubling = math.log(2) / 2
    both = math.sqrt(0.3**2 + 0.2**2 + 0.3 * 0.2)
    assert bench.intervals() == [
        interval(0.4 * doubling, 0.5 * doubling, 0.9),
        interval(0, both, 0.9),
        "1.200 to 1.800",
    ]
    assert bench.page.is_hidden("#notice")


def test_a_bad_link_says_so_and_shows_nothing_of_itself(bench):
    unreadable = [FROZEN_V1[:300], "#%zz", link_to(None), link_to({"terms": 5})]
    without_control = {
        "terms[0].decay": one_term({"decay": 2}),
        "terms[0].modeled_as": one_term({"modeled_as": "probit"}),
        "terms[0].basis.kind": one_term({"basis": {"kind": "steps", "knots": [1]}}),
        "terms[0].over_time.kind": one_term({"over_time": {"kind": "linear"}, "time_unit": "year"}),
        "terms[0].cause": one_term({"cause": "death"}),
        "causes[0]": one_term({}) | {"causes": ["death", "transplant"]},
        "fitted.estimate[0]": one_term({}) | {"fitted": {"estimate": [1.2], "se": [0.1]}},
        "fitted.draws.m[0]": one_term({}) | {"fitted": {"draws": {"m": [0, 0.1]}}},
        "contrasts[0].moves[0].time": one_term({}, time=2),
    }
    notices = dict.fromkeys(unreadable, "cannot be read") | {"#v2=abc": "newer"}
    notices |= {link_to(draft): f"{path} that the workbench cannot" for path, draft in without_control.items()}
    for fragment, notice in notices.items():
        bench.page.evaluate("() => document.getElementById('notice').replaceChildren()")
        bench.page.goto(bench.url + fragment)
        assert notice in bench.text("#notice")
        assert bench.intervals()[0] == OPENING


@pytest.mark.parametrize(
    ("feature", "blank_unit", "factor"),
    [("rate", "g", 12_000), ("growth_rate", "time only", 12), ("time_to_growth", "time only", 1 / 12)],
)
def test_a_rate_or_a_kinetic_feature_shows_its_unit_and_keeps_it_through_rescaling(bench, feature, blank_unit, factor):
    bench.open(link_to(one_term({"feature": feature, "time_unit": "year"})))
    assert bench.intervals() == [interval(0, 0.3)]
    assert bench.field("contrasts[0].moves[0].unit").get_attribute("placeholder") == blank_unit
    bench.choose("Rescale")
    bench.enter("to[0]", unit="kg", time_unit="month")
    bench.page.locator("#rescale-answer", has_text="month").wait_for()
    bench.press("Use these terms")
    assert float(bench.field(SD).input_value()) == pytest.approx(0.3 * factor)
    assert bench.intervals() == [interval(0, 0.3)]


def run(*command, **options):
    return subprocess.run(command, capture_output=True, encoding="utf-8", check=True, **options).stdout


def test_copied_code_runs_and_keeps_hostile_text_as_text(bench, tmp_path):
    bench.enter("terms[0]", marker=HOSTILE)
    bench.enter("terms[1]", marker=HOSTILE)
    bench.enter("contrasts[0]", label=HOSTILE)
    assert bench.intervals()[0] == OPENING
    assert bench.text("#numbers tbody th") == HOSTILE
    assert bench.page.locator("main img").count() == 1

    row = json.loads(run("sh", "-c", bench.code("curl")))["hazard_ratios"][0]
    from_python = run(sys.executable, "-c", bench.code("Python")).splitlines()[0]
    run("R", "CMD", "INSTALL", "--no-docs", "--no-byte-compile", "--no-test-load", "-l", tmp_path, ROOT / "clients/r")
    script = tmp_path / "copied.R"
    script.write_text(bench.code("R") + 'with(answer$hazard_ratios[1, ], cat("\\n", label, lower, upper))')
    from_r = run("Rscript", script, env=os.environ | {"R_LIBS": str(tmp_path), "LC_ALL": "C.UTF-8"}).splitlines()[-1]
    for line in (f"{row['label']} {row['lower']} {row['upper']}", from_python, from_r):
        label, lower, upper = line.strip().rsplit(" ", 2)
        assert (label, f"{float(lower):.3f} to {float(upper):.3f}") == (HOSTILE, OPENING)


def test_downloads_and_fitter_code(bench):
    assert b"<svg" in bench.downloaded("Download the figure as SVG")
    assert bench.downloaded("Download the figure as PNG").startswith(b"\x89PNG")
    bench.enter(target="jags")
    assert "dnorm(0, 16)" in bench.text("#fitter-code")
    bench.enter(target="inlajoint")
    assert "INLAjoint" in bench.text("#fitter-notes")
    assert bench.page.get_by_role("button", name="Copy code").is_disabled()
    bench.choose("Report")
    bench.enter(title="Our prior", rationale="From the pilot study.")
    report = bench.downloaded("Download the report").decode()
    assert all(text in report for text in ("Our prior", "From the pilot study.", "0.549"))


def test_late_answers_are_dropped_and_figures_never_pile_up(bench):
    assert bench.has_figure()
    numbers, figures = [], []
    bench.page.route("**/v1/figures", lambda route: figures.append(route))
    bench.page.route("**/v1/hazard-ratios", lambda route: numbers.append(route), times=1)
    bench.field(SD).fill("0.9")
    bench.page.wait_for_selector("#results[aria-busy=true]")
    for sd in (0.3, 0.4, 0.5):
        bench.field(SD).fill(str(sd))
        assert bench.intervals()[0] == opening_interval(sd)
    numbers[0].continue_()
    assert len(figures) == 1
    with bench.page.expect_request("**/v1/figures") as following:
        figures[0].continue_()
    assert following.value.post_data_json["terms"][0]["prior"]["sd"] == 0.5
    assert bench.page.get_attribute("#figure", "data-state") == "waiting"
    assert bench.intervals()[0] == opening_interval(0.5)
    bench.page.unroute_all(behavior="ignoreErrors")


def test_a_busy_service_is_asked_again_and_an_absent_one_is_reported(bench):
    bench.page.route(
        "**/v1/hazard-ratios", lambda route: route.fulfill(status=503, headers={"Retry-After": "0"}), times=2
    )
    bench.field(SD).fill("0.3")
    assert bench.intervals()[0] == opening_interval(0.3)
    bench.page.route("**/v1/hazard-ratios", lambda route: route.abort(), times=1)
    bench.field(SD).fill("0.4")
    assert "cannot be reached" in bench.text("#trouble")
    assert bench.intervals() == ["–"] * 3
    bench.press("Try again")
    assert bench.intervals()[0] == opening_interval(0.4)


def test_works_by_keyboard_and_every_control_has_a_name(bench):
    keyboard = bench.page.keyboard

    def tab_to(name):
        focused = "() => document.activeElement.dataset.path ?? document.activeElement.textContent"
        for _ in range(80):
            keyboard.press("Tab")
            if bench.page.evaluate(focused) == name:
                return
        pytest.fail(f"Tab never reached {name}")

    tab_to("terms[0].prior.family")
    keyboard.press("ArrowDown")
    for typed in ("Inf", "0", "0.5"):
        keyboard.press("Tab")
        keyboard.type(typed)
    assert bench.intervals()[0] == opening_interval(0.5)
    assert opening_interval(0.5) in bench.text("#glance[role=status]")
    tab_to("Add a contrast")
    keyboard.press("Enter")
    keyboard.type("One more")
    assert bench.intervals()[3] == interval(0, 0.5)
    assert bench.page.locator("#numbers tbody th").last.inner_text() == "One more"
    nameless = """() => [...document.querySelectorAll("input, select, textarea, button")]
        .filter((each) => !(each.ariaLabel || each.labels[0]?.textContent || each.matches("button:not(:empty)")))"""
    assert bench.page.evaluate(nameless) == []


def test_a_narrow_screen_never_scrolls_sideways(bench):
    bench.page.set_viewport_size({"width": 360, "height": 740})
    bench.open(FROZEN_V1)
    bench.enter("contrasts[0]", label="W" * 150)
    for summary in bench.page.locator("#model details:not([open]) > summary").element_handles():
        summary.click()
    for choice in ("Curve", "Over time", "R, Python, curl", "Rescale", "Report", "Share"):
        bench.choose(choice)
        assert " to " in bench.intervals()[0]
        assert bench.page.evaluate("() => document.documentElement.scrollWidth") == 360, choice


def test_behind_a_prefix_on_plain_http_with_a_key(browser):
    key, url = "a-key-for-this-test", "http://platform.test/tools/jmprior/"
    with running_service(root_path="/tools/jmprior", api_keys=key) as service, watched(browser, url) as bench:
        page = bench.page

        def strip_prefix(route):
            """Stands in for the platform's proxy, so that the host name is never looked up."""
            if not route.request.url.startswith(url):
                return route.abort()
            return route.fulfill(response=route.fetch(url=route.request.url.replace(url, service.url + "/")))

        page.route("http://**/*", strip_prefix)
        bench.open()
        page.get_by_label("API key").fill("wrong")
        bench.press("Use this key")
        page.locator("#trouble", has_text="did not accept").wait_for()
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        assert bench.intervals()[0] == OPENING
        page.wait_for_selector("#figure[data-state=current]")

        for language in ("R", "Python", "curl"):
            code = bench.code(language)
            assert url.rstrip("/") in code
            assert "JMPRIOR_API_KEY" in code
            assert key not in code
        direct = code.replace(url, service.url + "/")
        assert "hazard_ratios" in json.loads(run("sh", "-c", direct, env=os.environ | {"JMPRIOR_API_KEY": key}))

        bench.choose("Share")
        link = bench.text("#link")
        assert key.encode() not in base64.urlsafe_b64decode(link.partition("#v1=")[2] + "==")
        assert page.evaluate("() => navigator.clipboard") is None
        bench.press("Copy link")
        bench.choose("Report")
        bench.field("title").press("ControlOrMeta+V")
        assert bench.field("title").input_value() == link
