"""A service that is slow, absent, behind a proxy or wants a key."""

import base64
import json
import os
import subprocess

import pytest

from tests.clients.strangers import STRANGERS
from tests.support import running_service
from tests.workbench.driver import (
    OPENING,
    SD,
    opening_interval,
    watched,
)

pytestmark = pytest.mark.system


def test_a_proxys_answer_is_never_shown_or_saved(bench, drawing):
    refusal = "did not come from the jmprior service"
    assert bench.has_figure()
    bench.choose("Report")
    for status, headers, body in STRANGERS.values():
        answer = {"status": status, "headers": headers, "body": body}
        bench.page.route("**/v1/*", lambda route, _, answer=answer: route.fulfill(**answer))
        for what, name in [("as HTML", "prior-report.html"), ("the figure as PNG", "density.png")]:
            bench.button(f"Download {what}").dispatch_event("click")
            bench.sees("#notice", f"There is no {name}")
            assert refusal in bench.text("#notice")
    bench.field(SD).fill("0.3")
    assert refusal in bench.text("#results .trouble")
    assert bench.page.is_hidden("#key-panel")


def test_a_late_answer_is_dropped_and_a_hung_figure_blocks_no_other(bench, drawing):
    assert bench.has_figure()
    numbers, figures = [], []
    bench.page.route("**/v1/figures", lambda route: figures.append(route), times=1)
    bench.page.route("**/v1/hazard-ratios", lambda route: numbers.append(route), times=1)
    with bench.page.expect_request("**/v1/hazard-ratios"):
        bench.field(SD).fill("0.9")
    bench.page.wait_for_selector("#results[aria-busy=true]")
    assert bench.button("Download the hazard ratios as CSV").is_disabled()
    with bench.page.expect_request("**/v1/figures"):
        bench.field(SD).fill("0.3")
    with bench.page.expect_request("**/v1/figures") as following:
        bench.field(SD).fill("0.5")
    assert following.value.post_data_json["terms"][0]["prior"]["sd"] == 0.5
    numbers[0].continue_()
    assert bench.has_figure()
    assert bench.intervals()[0] == opening_interval(0.5)


def test_a_busy_service_is_asked_again_and_an_absent_one_is_reported(bench):
    bench.page.route(
        "**/v1/hazard-ratios", lambda route: route.fulfill(status=503, headers={"Retry-After": "0"}), times=2
    )
    bench.field(SD).fill("0.3")
    assert bench.intervals()[0] == opening_interval(0.3)
    bench.page.route("**/v1/hazard-ratios", lambda route: route.abort())
    bench.field(SD).fill("0.4")
    assert "cannot be reached" in bench.text("#results .trouble")
    assert bench.intervals() == ["–"] * 3
    assert bench.button("Try again").is_visible()
    bench.page.unroute_all()
    # On a slow machine, the page may have asked again by itself.
    bench.button("Try again").evaluate_all("all => all.forEach((button) => button.click())")
    assert bench.intervals()[0] == opening_interval(0.4)


def test_everything_recovers_by_itself_and_a_hung_request_times_out(own):
    page = own.page
    page.clock.install()
    page.route("**/v1/catalog", lambda route: route.abort(), times=1)
    for operation in ("figures", "export"):
        page.route(f"**/v1/{operation}", lambda route: route.abort())
    own.open()
    page.clock.fast_forward(2000)
    for part in (".figure", "#fitter-notes"):
        own.sees(part, "cannot be reached")
    page.unroute_all()
    page.clock.fast_forward(30_000)
    page.wait_for_selector(".figure img")
    assert own.text("#fitter-code")

    page.route("**/v1/hazard-ratios", lambda route: None, times=1)
    with page.expect_request("**/v1/hazard-ratios"):
        own.field(SD).fill("0.4")
    page.clock.fast_forward(10_000)
    own.sees("#results .trouble", "has not answered yet")
    assert page.locator(".interval").all_inner_texts() == ["–"] * 3
    # The clock is stopped, or the next try could take the message away before it is seen.
    page.clock.pause_at(page.evaluate("() => Date.now()") / 1000 + 70)
    own.settle()
    page.clock.fast_forward(500)
    own.sees("#results .trouble", "did not answer in time")
    page.clock.fast_forward(2000)
    own.sees(".interval", opening_interval(0.4))


def test_the_opening_screen_works_before_the_others_have_come(own):
    held = []
    own.page.route("**/screens/borrow/screen.js", lambda route: held.append(route))
    with own.page.expect_request("**/screens/borrow/screen.js"):
        own.page.goto(own.url, wait_until="commit")
    own.field(SD).fill("0.4")
    assert own.intervals()[0] == opening_interval(0.4)
    held[0].continue_()
    own.screen("Borrow")
    own.sees("[data-screen=borrow]", "made up")
    own.press("Undo")
    assert own.intervals()[0] == OPENING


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
        page.get_by_label("API key").wait_for()
        bench.field(SD).fill("")
        page.keyboard.type("0.2500", delay=60)
        assert bench.field(SD).input_value() == "0.2500"
        page.get_by_label("API key").fill("wrong")
        bench.press("Use this key")
        bench.sees("#key-refused", "did not accept")
        assert page.get_by_label("API key").input_value() == ""
        page.get_by_label("API key").fill(key)
        page.keyboard.press("Enter")
        bench.sees(".interval", OPENING)
        page.wait_for_selector(".figure[data-state=current]")

        bench.choose("R, Python, curl")
        for language in ("R", "Python", "curl"):
            bench.choose(language)
            code = bench.text("#request-code")
            assert url.rstrip("/") in code
            assert "JMPRIOR_API_KEY" in code
            assert key not in code
        direct = code.replace(url, service.url + "/")
        keyed = os.environ | {"JMPRIOR_API_KEY": key}
        assert "hazard_ratios" in json.loads(subprocess.check_output(["sh", "-c", direct], env=keyed))

        bench.choose("Share")
        link = bench.text("#link")
        assert key.encode() not in base64.urlsafe_b64decode(link.partition("#v2=")[2].partition(".")[0] + "==")
        assert page.evaluate("() => navigator.clipboard") is None
        bench.press("Copy link")
        bench.choose("Report")
        bench.field("title").press("ControlOrMeta+V")
        assert bench.field("title").input_value() == link
