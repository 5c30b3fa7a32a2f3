"""The example app, in a browser."""

import json
import math
import random
import re
import signal
import subprocess
import zipfile
from contextlib import contextmanager

import pytest

from jmprior.core.wording import number, percent
from jmprior.render.figures.plots import Estimate
from jmprior.render.figures.rounding import shortened
from jmprior.render.figures.wording import interval_text
from tests.browser import chromium
from tests.support import ROOT, free_port, running_service, wait_until_up

pytestmark = pytest.mark.system

KEY = "a-key-for-the-shiny-tests"
API_WORDS = re.compile(r"null|\w_\w|\[\d\]|column|\d{10}|100\.0+%|\b[Ss]end\b|\btargets?\b")
# The tests rewrite the app's settings in a file, which it reads as each page opens, so that R starts only once.
START = """
app <- shiny::shinyAppDir(system.file("shiny", package = "jmprior"))
server <- app$serverFuncSource
app$serverFuncSource <- function() {{ source("{settings}"); server() }}
shiny::runApp(app, port = {port})
"""


@pytest.fixture
def expect():
    # Imported late, because the tests that need only Python are collected without Playwright.
    from playwright.sync_api import expect

    expect.set_options(timeout=20_000)
    return expect


@pytest.fixture(scope="module")
def opened(r_environment, service_url, tmp_path_factory):
    folder, port = tmp_path_factory.mktemp("shiny"), free_port()
    (settings := folder / "settings.R").touch()
    (script := folder / "start.R").write_text(START.format(settings=settings, port=port))

    @contextmanager
    def open_page(url=service_url, key=KEY, timeout=20, width=1200):
        variables = f'JMPRIOR_URL = "{url}", JMPRIOR_API_KEY = "{key}"'
        settings.write_text(f"Sys.setenv({variables}); options(jmprior.app_timeout = {timeout})")
        with context.new_page() as page:
            page.set_viewport_size({"width": width, "height": 800})
            page.goto(address)
            page.wait_for_selector("#summary > *")
            yield page
            assert not page.locator(".shiny-output-error:not(:empty)").count(), log.read_text()

    with (log := folder / "log").open("wb") as output:
        process = subprocess.Popen(["Rscript", script], env=r_environment, stdout=output, stderr=output)
    try:
        with chromium() as browser, browser.new_context() as context:
            wait_until_up(address := f"http://127.0.0.1:{port}", process, log, "/")
            yield open_page
    finally:
        process.kill()
        process.wait()


def enter(page, **values):
    """In order. A number counts as typed for the settings before it."""
    for name, value in values.items():
        (page.select_option if name in ("link", "move", "family", "target") else page.fill)(f"#{name}", str(value))
        page.locator(f"#{name}").blur()


def keep(page, expect):
    """Waits for the answer, since an edit in the same instant would reach Shiny with the click, and be kept too."""
    page.click("#keep")
    expect(page.locator("#notice")).to_contain_text("The numbers were kept")


def downloaded(page):
    with page.expect_download() as download:
        # Neither a pause nor a change of focus sends the last edit.
        page.locator("#report").dispatch_event("click")
    return download.value


def test_the_report_is_of_what_the_form_holds_now(opened, expect):
    with opened() as page:
        expect(page.locator("#interval")).to_have_text("1.20 to 4.00")
        expect(page.locator("#median")).to_have_text(f"{math.sqrt(1.2 * 4):.3g}")
        expect(page.locator("#code")).to_contain_text("Tau_alphas")
        code = page.locator("#script").text_content()
        assert code.startswith("library(JMbayes2)")
        assert f"alpha_mean <- {math.log2(1.2 * 4) / 2:.6g}\n" in code
        expect(page.locator("#code details pre")).to_be_hidden()
        page.wait_for_function("document.querySelector('#figure img')?.naturalWidth > 0")

        enter(page, rationale="No <b>earlier</b> study.", marker="<i>null</i> µ")
        page.fill("#upper", "5")
        report = downloaded(page).path().read_text("utf-8")
        assert all(text in report for text in ("1.20 to 5.00", "No &lt;b&gt;earlier", "null&lt;/i&gt; µ"))
        expect(page.locator(".contrast")).to_have_text("<i>null</i> µ ×2")

        page.select_option("#format", "docx")
        word = downloaded(page)
        assert word.suggested_filename == "prior-report.docx"
        assert "1.20 to 5.00" in zipfile.ZipFile(word.path()).read("word/document.xml").decode()

        files = []
        page.on("download", lambda download: files.append(download))
        page.fill("#upper", "1")
        page.locator("#report").dispatch_event("click")
        expect(page.locator("#not_saved")).to_contain_text("Lower: This must be less than")
        expect(page.locator("#interval, #figure img, #code pre")).to_have_count(0)
        assert not files


def test_no_number_changes_its_meaning_unasked_by_keyboard_on_a_phone(opened, expect):
    with opened(width=360) as page:
        interval, notice = page.locator("#interval"), page.locator("#notice")
        page.get_by_label("Enter a prior").check()
        enter(page, link="identity", move="by", size=3, scale=0.1)
        same = f"{math.exp(-0.3 * 1.959964):.3f} to {math.exp(0.3 * 1.959964):.2f}"
        expect(interval).to_have_text(same)

        enter(page, unit="µmol/L")
        expect(notice).to_contain_text("0.1 was an SD per mg/dL, and would be an SD per µmol/L")
        expect(notice).to_be_in_viewport()
        expect(interval).to_have_count(0)
        page.click("#report")
        expect(page.locator("#not_saved")).to_contain_text("Its meaning would change")
        enter(page, most=500)  # Already in the new unit.
        expect(notice).not_to_contain_text("Up to")
        page.focus("#most")
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        # Bilirubin has 584.67 g/mol.
        expect(page.locator("#scale")).to_have_value("0.0058467")
        assert [page.input_value(name) for name in ("#size", "#most")] == [f"{3 / 0.058467:.6g}", "500"]
        expect(interval).to_have_text(same)
        page.keyboard.press("Tab")
        page.keyboard.press("Enter")
        expect(page.locator("#scale")).to_have_value("0.1")
        expect(page.locator("#unit")).to_have_value("mg/dL")
        expect(notice).to_contain_text("500 was in µmol/L")
        keep(page, expect)

        enter(page, unit="<b>kg")
        page.click("#convert")
        expect(notice).to_contain_text("Unit: Cannot convert 'mg/dL' to '<b>kg'")
        page.click("#back")
        expect(page.locator("#unit")).to_have_value("mg/dL")

        for name, value, meaning in [
            ("family", "student_t", "a t scale"),
            ("move", "ratio", "a ratio of"),
            ("link", "slope", "mg/dL per year"),
        ]:
            before = page.input_value(f"#{name}")
            enter(page, **{name: value})
            expect(notice).to_contain_text(meaning)
            expect(page.locator("#convert")).to_have_count(0)
            keep(page, expect)
            page.click("#undo")
            expect(page.locator(f"#{name}")).to_have_value(before)
            expect(notice).to_be_empty()
        expect(interval).to_have_text(same)
        assert page.evaluate("document.documentElement.scrollWidth") <= 360


def test_conversion_reaches_hidden_numbers_and_units_with_another_zero(opened, expect):
    with opened() as page:
        enter(page, unit="")
        expect(page.locator("#summary")).to_contain_text("Unit: Fill this in")
        enter(page, unit="g/L")
        page.click("#convert")
        expect(page.locator("#most")).to_have_value("0.3")
        page.get_by_label("Enter a prior").check()
        expect(page.locator("#notice")).to_contain_text("“Scale” 0.5 was")
        page.click("#convert")
        expect(page.locator("#interval")).to_have_text(f"{2**-0.979982:.3g} to {2**0.979982:.3g}")

        # The NGSP equation is percent = 0.09148 mmol/mol + 2.152, so levels convert and ratios do not.
        enter(page, marker="HbA1c", unit="%", least=5, most=12)
        expect(page.locator("#notice")).not_to_contain_text("Up to")
        keep(page, expect)
        enter(page, unit="mmol/mol")
        page.click("#convert")
        expect(page.locator("#notice")).to_contain_text("different zeros")
        enter(page, link="identity", move="by", size=10, scale=0.02)
        expect(page.locator("#notice li")).to_have_count(2)
        page.click("#convert")
        expect(page.locator("#least")).to_have_value(f"{(5 - 2.152) / 0.09148:.6g}")


def test_messages_use_the_screens_words_and_mark_their_control(opened, expect):
    with opened() as page:
        page.get_by_label("Enter a prior").check()
        for values, control, words in [
            ({"scale": 0}, "scale", "Scale: This must be positive"),
            ({"scale": ""}, "scale", "Fill this in"),
            ({"scale": 1, "from": "1,5"}, "from", '"1,5" is not a number'),
            ({"from": -1}, "from", "a level of -1"),
            ({"from": "", "least": 40}, "least", "less than the number beside it"),
            ({"link": "log_link", "least": -5, "most": ""}, "least", "(-5 to ∞ mg/dL)"),
            ({"least": 10, "most": 10.1, "scale": "1e4"}, "link", ">99.9%"),
            ({"least": "", "most": "", "family": "student_t", "scale": 9}, "target", "cannot give bilirubin the"),
            ({"move": "by", "size": 1}, "from", "Fill this in"),
        ]:
            enter(page, **values)
            expect(page.locator(f".finding:has(a[href='#{control}'])", has_text=words)).to_be_visible()
            expect(page.locator(f"#{control}")).to_have_accessible_description(re.compile(re.escape(words)))
            assert not API_WORDS.search(" ".join(page.locator(".finding").all_inner_texts()))
        expect(page.locator("[aria-invalid]")).to_have_count(1)
        page.click("#summary a")
        expect(page.locator("#from")).to_be_focused()


def test_a_wrong_setting_is_named(opened, service_url, expect):
    for setting, words in [
        ({"url": "127.0.0.1"}, "JMPRIOR_URL must be"),
        ({"url": f"{service_url}/v1"}, "Check JMPRIOR_URL"),
    ]:
        with opened(**setting) as page:
            expect(page.locator("#summary")).to_contain_text(words)


@pytest.mark.slow
def test_it_recovers_when_a_service_with_keys_starts_or_stops_hanging(opened, expect):
    port = free_port()
    with opened(url=f"http://127.0.0.1:{port}", timeout=1) as page:
        expect(page.locator("#summary")).to_contain_text("could not be reached. Start it, or check JMPRIOR_URL")
        with running_service(port=port, api_keys=KEY) as late:
            expect(page.locator("#interval")).to_have_text("1.20 to 4.00")
            late.process.send_signal(signal.SIGSTOP)
            try:
                enter(page, upper=5)
                expect(page.locator("#summary")).to_contain_text("did not answer in time")
            finally:
                late.process.send_signal(signal.SIGCONT)
            expect(page.locator("#interval")).to_have_text("1.20 to 5.00")
            with opened(url=late.url, key="wrong") as other:
                expect(other.locator("#summary")).to_contain_text("JMPRIOR_API_KEY does not hold")
        enter(page, upper=6)
        expect(page.locator("#summary")).to_contain_text("could not be reached")


def test_rounding_is_the_reports(run_r, tmp_path):
    draw = random.Random(1)
    sizes = [draw.choice((-1, 1)) * 10 ** draw.uniform(-9, 8) for _ in range(600)]
    logs = [
        (center - abs(half), center + abs(half)) for center, half in zip([0] * 50 + sizes, sizes[::-1], strict=False)
    ]
    texts = [f"t(center = {number(lower)}, scale = {number(upper)})" for lower, upper in logs]
    chances = [0, 1e-9, 0.001, 0.5, 0.9991, 1, *(draw.random() for _ in range(50))]
    (tmp_path / "in.json").write_text(json.dumps({"logs": logs, "texts": texts, "chances": chances}))
    script = f"""source("{ROOT}/clients/r/inst/shiny/R/rounding.R"); x <- jsonlite::fromJSON("in.json")
    writeLines(c(mapply(interval_text, x$logs[, 1], x$logs[, 2]), sapply(x$texts, shortened)))
    writeLines(sapply(x$chances, percent_text))"""
    assert run_r("Rscript", "-e", script).splitlines() == [
        *(interval_text(Estimate(lower, 0, upper)) for lower, upper in logs),
        *map(shortened, texts),
        *(percent(chance, certain=False) for chance in chances),
    ]
