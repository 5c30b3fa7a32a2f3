"""The Design screen: a trial, what it can show of an association, and its two arms."""

import csv
import io
import json
import math
import re
import sys
import zipfile
from statistics import NormalDist

import pytest

from tests.workbench.copied import reopen_by_link, run, run_r
from tests.workbench.driver import HOSTILE, PHONE, interval

pytestmark = pytest.mark.system

Z = NormalDist()
TEST_CSV = "Download the operating characteristics as CSV"


@pytest.fixture
def design(bench):
    bench.screen("Design")
    bench.settle()
    return bench


def at(bench, end, index=0):
    """The control whose path ends so. A marker's or a coefficient's path begins with a check value."""
    return bench.page.locator(f'[data-path$="{end}"]').nth(index)


def fill(bench, **values):
    for name, value in values.items():
        at(bench, "." + name.replace("__", ".")).fill(str(value))


def unfold(bench):
    bench.page.locator("details").evaluate_all("all => all.forEach((fold) => fold.open = true)")


def table(bench, name):
    bench.settle()
    read = "rows => rows.map((row) => [...row.cells].map((cell) => cell.textContent))"
    head, *rows = bench.page.locator(f"#{name} tr").evaluate_all(read)
    return [dict(zip(head, row, strict=True)) for row in rows]


def headlines(bench):
    bench.settle()
    return bench.page.locator(".headlines dd").all_inner_texts()


def sent(bench, operation="design"):
    bench.settle()
    return bench.page.evaluate("(operation) => window.sent[operation]", operation)


def percent(p):
    return f"{round(100 * p, 1):g}%"


def use_pilot(bench):
    """One event then has a standard error of 1."""
    bench.page.get_by_role("radio", name="A pilot fit").click()
    fill(bench, pilot__se=0.1, pilot__events=100)


def on_prior_screen(bench, edit):
    bench.screen("Prior")
    edit()
    bench.settle()
    bench.screen("Design")
    bench.settle()


def test_a_pilot_gives_the_closed_forms_of_the_test_and_the_rule(design):
    use_pilot(design)
    unfold(design)
    fill(design, success_probability=0.975)
    at(design, ".separate").check()
    fill(design, design_prior__mean=0.1, design_prior__sd=0.05)
    z, se = Z.inv_cdf(0.975), 0.1
    needed = math.ceil(((z + Z.inv_cdf(0.8)) / 0.2) ** 2)
    assert headlines(design)[::2] == [f"{needed} events", "16 events"]
    assert table(design, "operating-characteristics")[0] == {
        "Events": "100",
        "Standard error": "0.1",
        "Power": percent(Z.cdf(0.2 / se - z)),
        "Assurance": percent(Z.cdf((0.1 - z * se) / math.hypot(se, 0.05))),
    }
    critical = z * se**2 * math.sqrt(se**-2 + 0.25**-2)
    rule = table(design, "bayesian-rule")[0]
    assert (rule["Critical estimate"], rule["Type I error"]) == (f"{critical:.3f}", percent(Z.cdf(-critical / se)))
    rows = list(csv.DictReader(io.StringIO(design.downloaded(TEST_CSV).decode("utf-8-sig"))))
    assert float(rows[0]["critical_estimate"]) == pytest.approx(critical, rel=1e-5)

    # The contrast "Higher" is 2 mg/dL.
    at(design, ".contrast").select_option(label="a hazard ratio: Higher")
    fill(design, effect_hazard_ratio=1.5, true_hazard_ratios="1 2")
    unfold(design)
    assert table(design, "operating-characteristics")[0]["Power"] == percent(Z.cdf(math.log(1.5) / 2 / se - z))
    assert table(design, "success-by-true-effect")[1]["Test succeeds"] == percent(Z.cdf(math.log(2) / 2 / se - z))
    assert not design.jargon()


def test_a_mixed_model_visits_and_dropout_are_sent_as_typed(design):
    unfold(design)
    design.paste("schedules[0].label", f"Label\tVisits at\tThen every\n={HOSTILE}\t0 0.5\t2\n")
    fill(design, dropout=5)
    request = sent(design)
    assert request["trial"]["visits"] == [0, 1, 2, 3, 4, 5]
    assert request["trial"]["dropout_rate"] == pytest.approx(-math.log(0.95))
    assert request["schedules"] == [{"label": f"={HOSTILE}", "visits": [0, 0.5, 2.5, 4.5]}]
    assert request["populations"][0]["covariance"] == [[1.44, 0.144], [0.144, 0.09]]
    assert table(design, "schedules")[1]["Schedule"] == f"={HOSTILE}"
    assert b"\"'=<img" in design.downloaded("Download the schedules as CSV")


def test_a_direct_effect_alone_gives_exponential_arms(design):
    """The example's priors are centered on 0, so at their medians the marker does nothing."""
    design.choose("Two arms")
    design.sees(".answers", "the arms do not differ")
    design.press("Add a direct effect")
    design.page.keyboard.type("-0.5")
    design.enter("terms[2].prior", sd=0.1)
    design.screen("Design")
    fill(design, shift__slope="")
    row = table(design, "two-arms")[3]
    control = 0.5 ** (3 / 9)
    assert list(row.values()) == [
        "3",
        percent(control),
        percent(control ** math.exp(-0.5)),
        "0.607",
        "0.607",
        interval(-0.5, 0.1),
    ]
    design.choose("An association")
    assert sent(design)["populations"][1] == {"marker": "treated", "share": 0.5}


def test_the_worked_trial_reaches_its_figures_and_both_reports(design, drawing):
    design.press("Open a worked trial")
    for question, other_figure in (("An association", "Against the true effect"), ("Two arms", "Power")):
        design.choose(question)
        assert design.has_figure()
        design.choose(other_figure)
        assert design.has_figure()
    # Per subject, the log hazard ratio at three years is -0.1 × 3 × the coefficient, and -0.1 more.
    assert table(design, "two-arms")[3]["Its 95% prior interval"] == interval(-0.3 * 1.2 - 0.1, 0.3 * 0.2)
    assert not design.jargon()
    events, subjects = (part.split()[0] for part in headlines(design)[0].split(", "))
    with zipfile.ZipFile(io.BytesIO(design.downloaded("Download for Word"))) as word:
        assert all(figure in word.read("word/document.xml").decode() for figure in (f"{events} events", subjects))
    design.field("both").check()
    report = design.downloaded("Download as HTML").decode()
    design.choose("An association")
    assert all(text in report for text in (f"{events} events", headlines(design)[0].split(", ")[0]))


def test_copied_code_runs(design):
    def code(language):
        design.choose(language)
        return design.text("#request-code")

    design.choose("R, Python, curl")
    script, expected = "", []
    for question, name in (("Two arms", "log-rank-test"), ("An association", "operating-characteristics")):
        design.choose(question)
        script += code("R") + 'cat("\\nassurance:", answer$design$assurance[1], "\\n")\n'
        expected.append(table(design, name)[0]["Assurance"])
    assert [percent(float(each)) for each in re.findall(r"assurance: (\S+)", run_r(script))] == expected
    assert percent(float(run(sys.executable, "-c", code("Python")).split()[3])) == expected[1]
    assert percent(json.loads(run("sh", "-c", code("curl")))["design"][0]["assurance"]) == expected[1]


def test_numbers_are_set_aside_when_their_unit_changes_and_never_reread(design):
    def in_unit(unit):
        on_prior_screen(design, lambda: [design.enter(f"terms[{index}]", unit=unit) for index in (0, 1)])

    before = design.controls(".inputs")
    in_unit("umol/L")
    assert at(design, ".intercept").input_value() == at(design, ".effect_coefficient").input_value() == ""
    assert design.page.locator(".set-aside", has_text="mg/dL").count() == 2
    assert not headlines(design)
    design.sees(".trouble[data-missing]", "Mean intercept")
    design.press("Use them here")
    assert (at(design, ".intercept").input_value(), at(design, ".unit").input_value()) == ("3", "mg/dL")
    design.press("Undo this")
    assert at(design, ".intercept").input_value() == ""
    in_unit("mg/dL")
    assert design.controls(".inputs") == before


def test_a_changed_contrast_or_a_removed_term_must_be_chosen_again(design):
    use_pilot(design)
    at(design, ".contrast").select_option(label="a hazard ratio: Higher")
    fill(design, effect_hazard_ratio=1.5)
    on_prior_screen(design, lambda: design.enter("contrasts[2].moves[0]", by=4))
    design.sees(".error", "That contrast was changed")
    assert at(design, ".effect_hazard_ratio").input_value() == "1.5"
    at(design, ".coefficient").select_option(index=1)
    on_prior_screen(design, lambda: design.press("Remove term 2"))
    design.press("Complete the Prior screen")
    design.press("Undo")
    design.enter("terms[1]", time_unit="month")
    design.screen("Design")
    assert "That coefficient was changed" in design.error_at("association.coefficient")


def test_causes_and_covariates_get_their_own_fields(design):
    def edit():
        unfold(design)
        design.enter("terms[0]", cause="death")
        design.enter("terms[1]", marker="age", unit="year", feature="covariate", cause="transplant")

    on_prior_screen(design, edit)
    design.page.get_by_label("Share of events: death").fill("0.75")
    design.page.get_by_label("Share of events: transplant").fill("0.25")
    fill(design, mean=50, sd=10, effect_coefficient=0.2)
    request = sent(design)
    assert request["cause_shares"] == [{"cause": "death", "share": 0.75}, {"cause": "transplant", "share": 0.25}]
    assert request["populations"][1] == {"marker": "age", "mean": [50], "covariance": [[100]]}
    assert headlines(design)
    design.choose("Two arms")
    design.press("Show it on the Prior screen")
    assert design.page.evaluate("() => document.activeElement.dataset.path") == "terms[1].cause"


def test_errors_mark_their_control_in_the_words_of_the_screen(design):
    unfold(design)
    at(design, ".separate").check()
    fill(design, design_prior__mean=0, design_prior__sd=1)
    faults = [
        ("power", 0.01, "more than “One-sided level”"),
        ("effect_coefficient", "", "Give an effect to detect"),
        ("design_prior__sd", -1, "must be positive"),
        ("dropout", 100, "less than 100"),
        ("every", 1e-6, "more than 5,000 visits"),
        ("slope_sd", -0.3, "cannot be negative"),
        ("correlation", 1.1, "between −1 and 1"),
        ("median_time", 1e30, "Check the median time"),
        ("unit", "kg", "Cannot convert"),
    ]
    # One fault takes another's place in one step, so that no trial is calculated in between.
    type_all = """(texts) => Object.entries(texts).forEach(([path, value]) => {
        const field = document.querySelector(`[data-path="${path}"]`);
        field.value = value;
        field.dispatchEvent(new Event("input"));
    })"""
    sound, mended = design.controls(".inputs"), {}
    for name, wrong, words in faults:
        path = at(design, "." + name.replace("__", ".")).get_attribute("data-path")
        design.page.evaluate(type_all, mended | {path: str(wrong)})
        assert words in design.error_at(path)
        assert not design.jargon()
        assert not headlines(design)
        mended = {path: sound[path]}
    design.page.evaluate(type_all, mended)
    design.press("Add a schedule")
    design.settle()
    # In one step, so that the fold is shut before the error can come.
    type_and_shut = """(field) => {
        field.value = "0";
        field.dispatchEvent(new Event("input"));
        requestAnimationFrame(() => (field.closest("details").open = false));
    }"""
    design.field("schedules[1].visits").evaluate(type_and_shut)
    assert "cannot identify a slope" in design.error_at("schedules[1].visits")


def test_findings_name_no_field_of_the_api(design):
    on_prior_screen(design, lambda: design.enter("terms[1].prior", family="half_cauchy"))
    at(design, ".coefficient").select_option(index=1)
    use_pilot(design)
    fill(design, effect_coefficient=0.5, success_probability=0.9)
    design.sees(".findings", "the calibrated threshold are not shown")
    unfold(design)
    assert "slope(bilirubin) is positive" in design.text(".question")
    assert not design.jargon()


def test_an_old_answer_never_looks_current_and_the_screen_recovers(design):
    use_pilot(design)
    design.settle()
    held = []
    design.page.route("**/v1/design", lambda route: held.append(route), times=1)
    with design.page.expect_request("**/v1/design"):
        design.enter("association", events=25)
    opacity = "all => all.map((each) => getComputedStyle(each).opacity)"
    assert set(design.page.locator(".summary, .tables").evaluate_all(opacity)) == {"0.25"}
    assert design.text(".glance") == "Calculating…"
    assert design.button(TEST_CSV).is_disabled()
    assert design.button("Download for Word").is_disabled()
    design.page.route("**/v1/design", lambda route: route.abort())
    held[0].abort()
    design.sees(".trouble", "cannot be reached")
    design.page.unroute("**/v1/design")
    design.sees("#operating-characteristics td", "0.2")


def test_the_link_and_the_file_hold_both_questions(design):
    use_pilot(design)
    design.choose("Two arms")
    fill(design, shift__level=-0.25, accrual=" 1.50")
    typed, saved = design.controls(".inputs"), design.downloaded("Save")
    reopen_by_link(design)
    design.settle()
    assert design.controls(".inputs") == typed
    design.press("New")
    design.sees(".answers", "Complete the Prior screen")
    design.upload("Open", saved)
    design.sees("#two-arms", "Survival")
    assert design.controls(".inputs") == typed
    design.choose("An association")
    assert at(design, "pilot.se").input_value() == "0.1"


def test_works_by_keyboard_on_a_phone(design):
    design.page.set_viewport_size(PHONE)
    keyboard = design.page.keyboard
    design.field("association.events").focus()
    design.tab_to("association.success_probability")
    keyboard.type("0.975")
    design.tab_to("association.source")
    keyboard.press("ArrowRight")
    for typed in ("0.1", "100"):
        keyboard.press("Tab")
        keyboard.type(typed)
    design.sees(".glance", f"80% power: {math.ceil(((Z.inv_cdf(0.975) + Z.inv_cdf(0.8)) / 0.2) ** 2)} events")
    for choice in ("Visits and a mixed model", "Two arms"):
        design.choose(choice)
        unfold(design)
        assert not design.scrolls_sideways(), choice
        assert not design.nameless_controls(), choice
