"""The Borrow screen. With τ fixed, pooling has a closed form; so has a normal that meets an expert's quantiles."""

import csv
import io
import json
import math
import sys
import zipfile
from statistics import NormalDist

import pytest

from tests.workbench.copied import reopen_by_link, run, run_r
from tests.workbench.driver import DESKTOP, HOSTILE, OPENING, PHONE, between, interval

pytestmark = pytest.mark.system

quantile = NormalDist().inv_cdf
Z = quantile(0.975)


def reported(ratio, lower, upper, to_contrast=1.0, level=0.95):
    """A printed result's log hazard ratio and standard error, for the screen's contrast."""
    se = math.log(upper / lower) / (2 * quantile((1 + level) / 2))
    return math.log(ratio) * to_contrast, se * abs(to_contrast)


def new_study(studies, tau=0.0):
    precision = sum(1 / (se**2 + tau**2) for _, se in studies)
    mean = sum(estimate / (se**2 + tau**2) for estimate, se in studies) / precision
    return mean, math.sqrt(1 / precision + tau**2)


EXAMPLE = [reported(1.082, 1.058, 1.107), reported(2.2, 1.41, 3.43, 1 / 5), reported(1.116, 1.073, 1.161)]
PASTED = [reported(1.2, 1.1, 1.31), reported(2.2, 1.41, 3.43, 1 / 5)]

# Puts fields in the screen's slice at once, as a link would.
STATE = """async (edits) => {
    const [{ replace }, { openingDraft }, { setIn, keysOf }] = await Promise.all(
        ["draft/store.js", "page/work.js", "draft/place.js"].map((module) => import(`./workbench/${module}`)));
    const draft = { ...openingDraft(), screen: "borrow" };
    for (const [path, value] of Object.entries(edits)) setIn(draft.borrow, keysOf(path), value);
    replace(draft, { anew: true });
}"""


def start(bench, edits=None, tau=0):
    bench.page.evaluate(STATE, {"heterogeneity.prior": {"family": "fixed", "value": str(tau)}} | (edits or {}))


def sent(bench, operation):
    bench.settle()
    return bench.page.evaluate("(name) => window.sent[name]", operation)


def cells(bench, table):
    bench.settle()
    return [row.split("\t") for row in bench.page.locator(f"#{table} tbody tr").all_inner_texts()]


def table_in(bench, name):
    bench.settle()
    return list(csv.DictReader(io.StringIO(bench.downloaded(f"Download the {name} as CSV").decode("utf-8-sig"))))


def test_the_example_pools_converts_and_shrinks(bench, drawing):
    bench.screen("Borrow")
    assert " to " in bench.intervals()[0]
    assert between(*(math.exp(sign * Z * 0.05 * quantile(0.75)) for sign in (-1, 1))) in bench.text(
        "#heterogeneity-meaning"
    )
    assert bench.has_figure()
    assert not bench.jargon()
    bench.choose("Density")
    assert bench.has_figure()
    bench.press("Clear the studies")
    bench.sees("#heterogeneity-form", "still the example’s")
    bench.choose("From experts")
    assert bench.has_figure()


@pytest.mark.parametrize("sign", [1, -1])
def test_results_are_for_the_contrast_and_follow_a_discount(bench, sign):
    tau = 0.03
    start(bench, {"contrast.by": str(10 * sign), "studies[1].discount": "25%"}, tau)
    own = [(sign * estimate, se) for estimate, se in EXAMPLE]
    kept = [own[0], (own[1][0], 2 * own[1][1]), own[2]]
    mean, sd = new_study(kept, tau)
    sd_of_mean = math.sqrt(sd**2 - tau**2)
    assert bench.intervals() == [interval(mean, sd), interval(mean, sd_of_mean)]
    estimate, se = kept[1]
    pull = se**2 / (se**2 + tau**2)
    shrunk = estimate + pull * (mean - estimate), math.sqrt(pull * tau**2 + (pull * sd_of_mean) ** 2)
    assert cells(bench, "studies")[1][1:4] == ["Tumor size +5 cm", interval(*own[1]), interval(*shrunk)]
    row = table_in(bench, "studies")[1]
    assert float(row["shrunk_hazard_ratio_upper"]) == pytest.approx(math.exp(shrunk[0] + Z * shrunk[1]), rel=1e-6)


SHEETS = {
    "in the table's order": "A\t1.2\t1.1\t1.31\t10\tmm\r\nB\t2.2\t1.41\t3.43\t5\tcm\r\n",
    "intervals in one cell": "A\t1.2 (1.1-1.31)\t10\tmm\nB\t2·2 [1·41–3·43]\tper 5 cm\n",
    "ends in one cell": "Study 1\t1,2\t1,1-1,31\t10\nStudy 2\t2,2\t(1,41; 3,43)\t5 cm",
    "headings": "N\tUnit\tHR (95% CI)\tTrial\tPer\n80\tmm\t1,2 (1,1 to 1,31)\tA\t10\n95\tcm\t2.2 (1.41, 3.43)\tB\t5",
    "semicolons": "study;HR;lower;upper;per\nA;1,2;1,1;1,31;20 to 30\nB;2,2;1,41;3,43;60 vs 10 mm",
    "from R": '"","hr","ci.lb","ci.ub","by","unit"\n"A",1.2,1.1,1.31,10,NA\n"B",2.2,1.41,3.43,5,"cm"',
    "logs": "Study\tlog HR\tSE\tPer\nA\t{}\t{}\t1 cm\nB\t{}\t{}\t10".format(*PASTED[0], *PASTED[1]),
}


def test_sheets_as_people_have_them_give_the_same_prior(bench):
    for name, sheet in SHEETS.items():
        start(bench)
        bench.paste("studies[0].name", sheet)
        assert "Pasted 2 studies" in bench.text("#notice"), name
        assert bench.intervals()[:1] == [interval(*new_study(PASTED))], name
    bench.press("Undo this")
    assert bench.intervals()[0] == interval(*new_study(EXAMPLE))


def test_a_heading_gives_its_level_and_contrast_and_a_pasted_study_inherits_nothing(bench):
    start(bench, {"studies[0].discount": "0.5", "studies[2].name": "Mine"})
    bench.paste("studies[0].name", "Study\tN\tHR per 2 cm (90% CI)\nA\t310\t1.20 (1.10-1.31)")
    assert all(words in bench.text("#notice") for words in ("“N”", "example’s studies", "1 study from before"))
    assert bench.intervals()[0] == interval(*new_study([reported(1.2, 1.1, 1.31, 1 / 2, 0.9), EXAMPLE[2]]))
    bench.paste("studies[0].per", "1\tcm\n2\tcm")
    assert bench.intervals()[0] == interval(
        *new_study([reported(1.2, 1.1, 1.31, 1, 0.9), reported(1.116, 1.073, 1.161, 1 / 2)])
    )


def test_nothing_in_a_heading_is_passed_over(bench):
    sheets = {
        "HR per 10 mm (decrease)\t95% CI\n1.2\t1.1-1.31": reported(1.2, 1.1, 1.31, -1),
        "HR per 10 mm, 90% CI\n1.2 (1.1-1.31)": reported(1.2, 1.1, 1.31, level=0.9),
        "HR (per 10 mm)\t97.5% CI\n1.2\t1.1-1.31": reported(1.2, 1.1, 1.31, level=0.975),
        "HR\tLower 2,5%\tUpper 97,5%\tPer (cm)\n1,2\t1,1\t1,31\t2": reported(1.2, 1.1, 1.31, 1 / 2),
    }
    for sheet, study in sheets.items():
        start(bench)
        bench.paste("studies[0].name", "Study\t" + sheet.replace("\n", "\nA\t"))
        assert bench.intervals()[:1] == [interval(*study)], sheet


def test_a_paste_with_two_readings_changes_nothing(bench):
    start(bench)
    before = bench.controls(".grid")
    refused = {
        "Study\tEstimate\tSE\nA\t0.2\t0.1": "hazard ratio or its log",
        "Study,HR,Lower,Upper\nA,1,2,1,1,1,3": "decimal comma",
        "A,1,2,1,1,1,3\nB,1,2,1,1,1,3": "cells or digits",
        "Study\tHR\tLower\nA\t1.2 (1.1-1.3)\t1.0": "“Lower”",
        "A\t1\t2\t3\t4\t5\t6\t7": "more columns",
        "Study\tHR": "no study",
        "Study\tHR (50 mm)\t95% CI\nA\t1.2\t1.1-1.3": "“HR (50 mm)” is not understood",
        "Study\t1/HR\t95% CI\nA\t1.2\t1.1-1.3": "“1/HR” is not understood",
        "Study\tlog10 HR\tSE\nA\t0.2\t0.1": "natural",
        "Study\tlog HR\tSE²\nA\t0.2\t0.01": "standard error itself",
        "Study\tlog HR\tSE^2\nA\t0.2\t0.01": "standard error itself",
        "Study\tHR\tCI\tUnits of marker\nA\t1.2\t1.1-1.3\tcm": "Head it “Unit”",
    }
    for sheet, cause in refused.items():
        bench.paste("studies[0].name", sheet)
        assert cause in bench.text("#notice")
        assert bench.controls(".grid") == before


def test_a_log_marker_takes_ratios_levels_and_its_coefficient(bench):
    studies = [
        {"hazard_ratio": "1.50 (1.20-1.88)", "per": "doubling"},
        {"hazard_ratio": "HR 2,00 (90% CI 1,50–2,67)", "per": "2 to 8", "unit": "cm"},
        {"hazard_ratio": "0.70, 95% CI 0.60 to 0.82", "per": "3-fold lower"},
        {"estimate": "0,5 (−0,1–1,1)", "per": "coefficient"},
    ]
    start(bench, {"terms[0].modeled_as": "log", "contrast": {"ratio": "2"}, "studies": studies})
    expected = [
        reported(1.5, 1.2, 1.88),
        reported(2, 1.5, 2.67, 1 / 2, 0.9),
        reported(0.7, 0.6, 0.82, -math.log(2) / math.log(3)),
        (0.5 * math.log(2), 0.6 / Z * math.log(2)),
    ]
    assert [row[2] for row in cells(bench, "studies")] == [interval(*each) for each in expected]


def test_every_unreadable_row_names_its_cause_at_its_cell(bench):
    sound = {"hazard_ratio": "1.20 (1.10-1.31)", "per": "10"}
    faults = [
        ({"hazard_ratio": "2 (1,2,5)"}, "hazard_ratio", 'could be "1 to 2,5" or "1,2 to 5"'),
        ({"hazard_ratio": "2 (1,4)"}, "hazard_ratio", "one number or two"),
        ({"hazard_ratio": "1.2 (0.05)"}, "hazard_ratio", "standard error"),
        ({"hazard_ratio": "1.200,5"}, "hazard_ratio", "not one number"),
        ({"hazard_ratio": "-0.2 (-0.3--0.1)"}, "hazard_ratio", "“Log HR”"),
        ({"hazard_ratio": "1.2"}, "lower", "both ends"),
        ({"upper": "1.5"}, "upper", "gives this too"),
        ({"estimate": "0.2"}, "estimate", "not both"),
        ({"per": "1,500"}, "per", 'could be "1500" or "1.500"'),
        ({"hazard_ratio": "1,20 (1,10-1,31)", "per": "1.000"}, "per", "thousands"),
        ({"per": "0.5-fold lower"}, "per", "twice"),
        ({"per": "10%"}, "per", "a ratio or a unit"),
        ({"per": "20-50"}, "per", "a range or a move"),
        ({"per": "high vs low"}, "per", "groups"),
        ({"per": "0"}, "per", "does not change"),
        ({"per": ""}, "per", "what this result is per"),
        ({"per": "5 cm", "unit": "mm"}, "unit", "once"),
        ({"level": "0.05"}, "level", "such as 95%"),
        ({"discount": "25"}, "discount", "up to 1"),
    ]
    start(bench, {"studies": [sound | row for row, _, _ in faults]})
    bench.error_at("studies[0].hazard_ratio")
    errors = dict(bench.page.locator(".error").evaluate_all("all => all.map((each) => [each.id, each.textContent])"))
    for place, (_, key, cause) in enumerate(faults):
        assert cause in errors[f"error-studies[{place}].{key}"]
    assert bench.button("Use this prior").is_disabled()


EXPERTS = {"source": "experts"}
CROSSED = {
    "experts[0].how": "quantiles",
    "experts[0].quantiles": [{"p_below": "0.25", "hazard_ratio": "1.2"}, {}, {"p_below": "0.75", "hazard_ratio": "1"}],
}


@pytest.mark.parametrize(
    ("edits", "path", "words"),
    [
        ({"studies[0]": {}, "studies[1].unit": "kg"}, "studies[1].unit", "Give units of the same kind"),
        ({"studies[0]": {}, "studies[2].per": "doubling"}, "studies[2].per", '"20 to 50"'),
        ({"studies": [{"hazard_ratio": "2 (1.9-9)", "per": "1"}]}, "studies[0].hazard_ratio", "symmetric"),
        ({"contrast.unit": "kg"}, "contrast.unit", "kg"),
        ({"mean_prior": {"mean": "0", "sd": "-1"}}, "mean_prior.sd", "positive"),
        ({"digits": "2.5"}, "digits", "such as 3"),
        (EXPERTS | {"experts[0].level": "95"}, "experts[0].level", "under 1"),
        (EXPERTS | {"experts[1].name": "example 1"}, "experts[1].name", "Another expert"),
        (EXPERTS | {"experts[1].chips.1_1p05": "-1"}, "experts[1].chips.1_1p05", "at least 0"),
        (EXPERTS | CROSSED, "experts[0].quantiles[2]", "expert 1’s quantile 1"),
    ],
)
def test_the_services_refusals_mark_their_control_in_the_screens_words(bench, edits, path, words):
    start(bench, edits)
    bench.sees(f'[id="error-{path}"]', words)
    assert bench.page.locator(f'[data-path="{path}"][aria-invalid], [data-group="{path}"]').is_visible()
    assert not bench.jargon()


def test_a_robust_rounded_prior_arrives_exactly_and_can_be_undone(bench):
    start(bench, {"digits": "4"}, tau=0.03)
    bench.enter(robust_weight=0.2, vague_kind="own")
    bench.enter("vague", mean=0, sd=0.125)
    mean, sd = (float(f"{value / 10:.4g}") for value in new_study(EXAMPLE, 0.03))
    here = bench.intervals()
    assert here[1] == interval(*new_study(EXAMPLE, 0.03))
    assert f"mean = {mean}, sd = {sd}" in bench.text("#borrowed-prior")
    bench.press("Use this prior")
    assert bench.intervals() == here[:1]
    parts = sent(bench, "hazard-ratios")["terms"][0]["prior"]["components"]
    assert [(part["weight"], part["mean"], part["sd"]) for part in parts] == [(0.8, mean, sd), (0.2, 0, 0.125)]
    bench.press("Undo this")
    assert bench.intervals() == here
    bench.screen("Prior")
    assert bench.intervals()[0] == OPENING


@pytest.mark.parametrize(("source", "operation"), [("studies", "synthesize"), ("experts", "elicit")])
def test_an_unrounded_prior_arrives_with_every_digit(bench, source, operation):
    bench.page.evaluate(STATE, {"source": source})
    answer = bench.page.request.post(f"{bench.url}v1/{operation}", data=sent(bench, operation)).json()
    bench.press("Use this prior")
    arrived = sent(bench, "hazard-ratios")["terms"][0]["prior"]["components"]
    returned = answer["terms"][0]["prior"]["components"]
    assert len(returned) > 1
    assert arrived == [{key: value for key, value in part.items() if value is not None} for part in returned]


def test_experts_are_weighted_and_their_disagreement_is_shown(bench):
    start(bench, EXPERTS)
    bench.enter("experts[0]", weight=3)
    bench.enter("experts[1]", how="quantiles")
    for place, ratio in enumerate((1.6, 2, 2.5)):
        bench.enter(f"experts[1].quantiles[{place}]", hazard_ratio=ratio)
    assert [row[:3] for row in cells(bench, "experts")] == [
        ["Example 1", "75%", between(1.02, 1.2)],
        ["Example 2", "25%", interval(math.log(2), math.log(1.25) / quantile(0.75))],
    ]
    assert cells(bench, "disagreements")[0][:3] == ["Example 2", "2.00", "Example 1"]
    bench.sees(".findings", "The pool covers both views")
    assert not bench.jargon()
    bench.enter("experts[1]", how="chips")
    assert bench.field("experts[1].chips.1p1_1p15").input_value() == "8"


# A quarter of the chips on each side of the middle bin states the two quartiles.
BINS = EXPERTS | {"experts": [{"name": "A", "how": "chips", "edges": "1 1.44"}]}
QUARTILES = interval(math.log(1.2), math.log(1.2) / quantile(0.75))


def slot(bench, bin, height):
    return bench.page.locator(".bin").nth(bin).locator(".stack span").nth(height - 1)


def test_chips_by_mouse_and_keyboard_stay_in_their_bins(bench):
    start(bench, BINS)
    slot(bench, 0, 3).click()
    slot(bench, 0, 3).click()
    bench.field("experts[0].edges").focus()
    bench.tab_to("experts[0].chips.1_1p44")
    for key in ("3", "ArrowUp", "Tab", "ArrowDown", "ArrowUp", "ArrowUp"):
        bench.page.keyboard.press(key)
    assert bench.intervals() == [QUARTILES]
    assert bench.page.locator("[data-filled]").count() == 8
    bench.enter("experts[0]", edges="0.5 1 1.44")
    assert "no longer make" in bench.error_at("experts[0].edges")
    bench.press("Remove those chips")
    assert bench.page.locator("[data-filled]").count() == 6
    bench.press("Undo this")
    bench.enter("experts[0]", edges="1.0 1.44")
    assert bench.intervals() == [QUARTILES]


def test_on_a_phone_chips_are_placed_by_touch_and_nothing_scrolls_sideways(bench):
    bench.page.set_viewport_size(PHONE)
    start(bench, BINS)
    device = bench.page.context.new_cdp_session(bench.page)
    for bin, height in enumerate((2, 4, 2)):
        slot(bench, bin, height).evaluate("slot => slot.scrollIntoView({ block: 'center' })")
        box = slot(bench, bin, height).bounding_box()
        assert min(box["width"], box["height"]) >= 24
        finger = {"x": box["x"] + box["width"] / 2, "y": box["y"] + box["height"] / 2}
        device.send("Input.dispatchTouchEvent", {"type": "touchStart", "touchPoints": [finger]})
        device.send("Input.dispatchTouchEvent", {"type": "touchEnd", "touchPoints": []})
        slot(bench, bin, height).and_(bench.page.locator("[data-filled]")).wait_for()
    device.detach()
    assert bench.intervals() == [QUARTILES]
    for source in ("studies", "experts"):
        start(bench, {"source": source, "all_columns": "yes", f"{source}[0].name": "W" * 150})
        assert bench.intervals()
        assert not bench.scrolls_sideways()
        assert not bench.nameless_controls()
    bench.page.set_viewport_size(DESKTOP)


def test_the_work_is_in_the_link_and_the_file_and_returns_with_the_service(bench):
    start(bench, BINS)
    bench.enter("experts[0].chips", **{"_1": 1, "1_1p44": 2, "1p44_": 1})
    saved = bench.downloaded("Save")
    reopen_by_link(bench)
    assert bench.intervals() == [QUARTILES]
    bench.press("New")
    bench.screen("Borrow")
    bench.choose("From experts")
    assert bench.button("Use this prior").is_disabled()
    bench.page.route("**/v1/elicit", lambda route: route.abort())
    bench.upload("Open", saved)
    bench.sees(".trouble", "cannot be reached")
    bench.page.unroute("**/v1/elicit")
    bench.sees(".interval", QUARTILES)


@pytest.mark.parametrize("source", ["studies", "experts"])
def test_names_stay_text_in_the_page_the_csv_and_the_report(bench, source):
    start(bench, {"source": source, f"{source}[0].name": "=1+1", f"{source}[1].name": HOSTILE})
    assert cells(bench, source)[1][0] == HOSTILE
    assert next(iter(table_in(bench, source)[0].values())) == "'=1+1"
    if source == "studies":
        report = bench.downloaded("Download as HTML").decode()
    else:
        report = zipfile.ZipFile(io.BytesIO(bench.downloaded("Download for Word"))).read("word/document.xml").decode()
    assert all(text in report for text in ("Where the prior comes from", "=1+1", "&lt;img src=x", bench.intervals()[0]))


def test_the_code_asks_for_the_same_prior(bench):
    def code(edits, language):
        start(bench, edits | {"tool": "request", "language": language})
        bench.settle()
        return bench.text("#request-code")

    mean, _ = new_study(EXAMPLE)
    assert float(run(sys.executable, "-c", code({}, "Python")).split()[2]) == pytest.approx(mean / 10)
    assert json.loads(run("sh", "-c", code(EXPERTS, "curl")))["experts"][0]["upper"] == pytest.approx(1.2)
    shown = 'cat("\\n", median, answer$experts$upper[1])'
    script = f"{code({}, 'R')}median <- answer$pooled$median[1]\n{code(EXPERTS, 'R')}{shown}"
    assert [float(each) for each in run_r(script).split()[-2:]] == pytest.approx([mean / 10, 1.2], rel=1e-6)
