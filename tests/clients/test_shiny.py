"""The example app, in a browser."""

import math
import subprocess
from contextlib import contextmanager

import pytest

from tests.browser import chromium
from tests.support import free_port, running_service, wait_until_up

pytestmark = pytest.mark.system


@pytest.fixture
def expect():
    # Imported late, because the tests that need only Python are collected without Playwright.
    from playwright.sync_api import expect

    expect.set_options(timeout=20_000)
    return expect


@contextmanager
def opened_app(environment, log):
    port = free_port()
    start = f'shiny::runApp(system.file("shiny", package = "jmprior"), port = {port})'
    with log.open("wb") as output:
        process = subprocess.Popen(["Rscript", "-e", start], env=environment, stdout=output, stderr=output)
    try:
        wait_until_up(url := f"http://127.0.0.1:{port}", process, log, "/")
        with chromium() as browser:
            page = browser.new_page()
            page.goto(url)
            yield page
    finally:
        process.kill()
        process.wait()


def test_a_session_from_belief_to_report(r_environment, tmp_path, expect):
    with (
        running_service() as service,
        opened_app(r_environment | {"JMPRIOR_URL": service.url}, tmp_path / "log") as page,
    ):
        expect(page.locator("#interval")).to_have_text("1.20 to 4.00")
        expect(page.locator("#median")).to_have_text(f"{math.sqrt(1.2 * 4):.3g}")
        expect(page.locator("#code")).to_contain_text("Tau_alphas")
        page.wait_for_function("document.querySelector('#figure img')?.naturalWidth > 0")

        with page.expect_download() as download:
            page.click("#report")
        assert "beliefs" in download.value.path().read_text("utf-8")

        page.get_by_label("Enter a prior").check()
        page.fill("#scale", "1")
        expect(page.locator("#interval")).to_have_text(f"{2**-1.959964:.3g} to {2**1.959964:.3g}")
        page.select_option("#target", "rstanarm")
        expect(page.locator("#code")).to_contain_text("priorEvent_assoc")

        page.select_option("#link", "slope")
        expect(page.locator("#interval")).to_have_text(f"{math.exp(-2 * 1.959964):.3g} to {math.exp(2 * 1.959964):.3g}")
        page.select_option("#link", "modeled_log")
        expect(page.locator(".contrast")).to_have_text("bilirubin ×2")

        page.fill("#rationale", "No <b>earlier</b> study.")
        page.fill("#scale", "10")
        expect(page.locator("#prior")).to_contain_text("sd = 10")
        expect(page.locator("#findings .warning")).to_contain_text("narrow the prior")
        with page.expect_download() as download:
            page.click("#report")
        assert "No &lt;b&gt;earlier&lt;/b&gt; study." in download.value.path().read_text("utf-8")

        # A refusal is said once, and leaves no stale number, figure or code behind.
        page.fill("#scale", "-1")
        expect(page.locator("#summary")).to_contain_text("must be positive")
        expect(page.locator("#interval, #figure img, #code pre, #report, .finding")).to_have_count(0)
        expect(page.get_by_text("must be positive")).to_have_count(1)
        page.fill("#scale", "")
        expect(page.locator("#summary")).to_contain_text("Fill in")

        service.process.terminate()
        service.process.wait()
        page.fill("#scale", "0.5")
        expect(page.locator("#summary")).to_contain_text("could not be reached")
        expect(page.locator(".shiny-output-error:not(.shiny-output-error-validation)")).to_have_count(0)


def test_no_half_filled_input_is_dropped(r_environment, service_url, tmp_path, expect):
    with opened_app(r_environment | {"JMPRIOR_URL": service_url}, tmp_path / "log") as page:
        expect(page.locator("#interval")).to_have_text("1.20 to 4.00")
        page.select_option("#link", "log_link")
        page.fill("#least", "-5")
        expect(page.locator("#findings .error")).to_contain_text("-5")

        # The new belief shows when the answer to the cleared field has arrived.
        page.fill("#most", "")
        page.fill("#upper", "5")
        expect(page.locator("#interval")).to_have_text("1.20 to 5.00")
        expect(page.locator("#findings .error")).to_contain_text("-5")
        page.fill("#least", "")
        expect(page.locator("#findings .error")).to_have_count(0)

        for field, typed in [("#least", "-"), ("#most", "1e"), ("#from", "1,5")]:
            page.fill(field, typed)
            expect(page.locator("#summary")).to_contain_text(f'"{typed}" is not a number')
            expect(page.locator("#interval, #report")).to_have_count(0)
            page.fill(field, "")
