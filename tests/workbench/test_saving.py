"""Links and files."""

import json
import math
import zlib
from pathlib import Path

import pytest

from tests.workbench.driver import HOSTILE, SD, between, interval, link_to, one_term, opening_interval

pytestmark = pytest.mark.system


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

# Links that version 0.1.0 wrote, each with the requests that it then sent. Never edit them.
RELEASED = json.loads(Path(__file__).with_name("version1_links.json").read_text())


def test_a_version_1_link_still_opens(bench):
    bench.visit(FROZEN_V1)
    doubling = math.log(2) / 2
    both = math.sqrt(0.3**2 + 0.2**2 + 0.3 * 0.2)
    assert bench.intervals() == [
        interval(0.4 * doubling, 0.5 * doubling, 0.9),
        interval(0, both, 0.9),
        between(1.2, 1.8),
    ]


def test_released_links_ask_the_service_what_they_asked_then(bench):
    for name, saved in RELEASED.items():
        bench.button("New").dispatch_event("click")
        bench.page.evaluate("() => window.sent = {}")
        bench.visit(saved["link"])
        bench.page.wait_for_selector(".figure:not([data-state=waiting])", state="attached")
        sent = bench.page.evaluate("() => window.sent")
        assert sent.keys() >= saved["requests"].keys(), name
        assert "has replaced" in bench.text("#notice"), name
        # After elicit the terms are the service's own answer, so there only what was typed is compared.
        solved = ("terms", "joint_prior") if "elicit" in sent else ()
        for operation, request in saved["requests"].items():
            for field in {*request, *sent[operation]} - set(() if operation == "elicit" else solved):
                assert sent[operation].get(field) == request.get(field), (name, operation, field)


def test_a_released_link_keeps_what_no_request_shows(bench):
    bench.visit(RELEASED["unfinished"]["link"])
    typed = {"terms[0].marker": "", "joint_prior.mean.t1_1": "", "joint_prior.mean.t2_1": "-0.08"}
    typed |= {"joint_prior.sd.t2_1": "1,5", "terms[2].unit": "mL/min/1.73m2"}
    assert bench.controls().items() >= typed.items()
    bench.visit(RELEASED["folded fields"]["link"])
    bench.choose("Report")
    assert bench.controls("#report-fields") == {"title": "A title", "rationale": "Two\nlines"}


def shared_link(bench):
    bench.choose("Share")
    return bench.text("#link").removeprefix(bench.url)


def test_a_link_brings_the_work_back_and_no_changed_character_opens(bench):
    bench.field(SD).fill("0.4")
    link = shared_link(bench)
    bench.page.wait_for_url(lambda url: url == bench.url + link)
    payload, check = link.removeprefix("#v2=").split(".")
    assert int(check, 16) == zlib.crc32(payload.encode())
    opens = """async (link) => {
        const { decodeLink } = await import("./workbench/draft/link.js");
        const changed = [...link].flatMap((old, at) =>
            ["1", "A"].filter((each) => each !== old).map((each) => link.slice(0, at) + each + link.slice(at + 1)));
        return [link, ...changed].filter((each) => { try { return decodeLink(each); } catch { return false; } });
    }"""
    assert bench.page.evaluate(opens, link) == [link]
    bench.open(link)
    assert bench.intervals()[0] == opening_interval(0.4)
    assert bench.page.is_hidden("#notice")
    bench.open(link[:-1])
    assert "What you see is the opening example" in bench.text("#notice")


def test_a_link_that_is_followed_just_after_an_edit_is_not_overwritten_by_it(bench):
    """The edit's timer runs when the address has changed, but before the page hears of that."""
    follow = """(hash) => {
        const [field, later] = [document.querySelector('[data-path="terms[0].prior.sd"]'), setTimeout];
        const timers = [];
        window.setTimeout = (act) => void timers.push(act);
        field.value = "0.4";
        field.dispatchEvent(new Event("input"));
        window.setTimeout = later;
        location.hash = hash;
        for (const act of timers) act();
    }"""
    bench.page.evaluate(follow, link_to(one_term({})))
    bench.sees("#notice", "has replaced")
    assert bench.intervals() == [interval(0, 0.3)]


def test_a_bad_link_says_so_and_leaves_the_work_alone(bench):
    bench.field(SD).fill("0.4")
    notices = dict.fromkeys([FROZEN_V1[:300], "#%zz", link_to(None), link_to({"terms": 5})], "cannot be read") | {
        "#v3=abc": "newer",
        link_to(one_term({"decay": 2})): "no field for (terms 1 decay)",
        link_to(one_term({"modeled_as": "probit"})): "no field for (terms 1 modeled as)",
        link_to(one_term({}) | {"fitted": {"estimate": [1.2]}}): "no field for (fitted estimate 1)",
    }
    for fragment, notice in notices.items():
        bench.visit(fragment)
        assert notice in bench.text("#notice")
        assert bench.intervals()[0] == opening_interval(0.4)
        bench.press("Close the notice")


def test_the_work_is_saved_to_a_file_and_opened(bench):
    bench.enter("contrasts[0]", label=HOSTILE)
    bench.field(SD).fill("0.4")
    before, saved = bench.controls(), bench.downloaded("Save")
    bench.press("New")
    refused = {saved.replace(b'"0.4"', b'"0.5"'): "was changed", saved[:99]: "cannot be read", b"{}": "not saved by"}
    for content, notice in refused.items():
        bench.upload("Open", content)
        bench.sees("#notice", notice)
    bench.upload("Open", b"\xef\xbb\xbf" + saved.replace(b"\n", b"\r\n"))
    bench.sees("#notice", "has replaced")
    assert bench.controls() == before
