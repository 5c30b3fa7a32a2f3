"""The screen that reads a fit. Its numbers are checked against numpy's quantiles and the normal's closed forms."""

import csv
import io
import math
import sys
import zipfile
from statistics import NormalDist

import numpy as np
import pytest

from tests.workbench import fits
from tests.workbench.copied import run
from tests.workbench.driver import HOSTILE, PHONE, between, interval
from tests.workbench.fits import DRAWS, VALUE, WINDOW, from_cmdstan, saved

pytestmark = pytest.mark.system

LOG2 = math.log(2)
# Subject A stays at 1, and B rises from 2 to 4 in two years.
LINES = {"a[0]": 1, "a[1]": 0, "b[0]": 2, "b[1]": 1}


def of_draws(logs):
    return between(*np.exp(np.quantile(logs, [0.025, 0.975])))


def updated(mean, sd, estimate=0.31, se=0.17):
    """The example's doubling, under a normal prior."""
    precision = sd**-2 + se**-2
    return interval(LOG2 * (mean / sd**2 + estimate / se**2) / precision, LOG2 / math.sqrt(precision))


@pytest.fixture
def screen(bench):
    bench.screen("Read a fit")
    return bench


def choose_files(screen, *contents):
    files = [{"name": f"{at}.csv", "mimeType": "", "buffer": each} for at, each in enumerate(contents, 1)]
    screen.page.get_by_label("Choose files").set_input_files(files)


def paste(screen, text):
    screen.choose("Summary table")
    screen.enter(summary=text)


def shows(screen, *intervals):
    screen.sees(".answers[data-state=current] .interval", intervals[0])
    assert screen.intervals() == list(intervals)


def jargon(screen):
    """Other than in the fitter's own names."""
    return [each for each in screen.jargon() if each not in WINDOW]


def posteriors(screen):
    screen.page.wait_for_selector("#fit-update[data-state=current]")
    return screen.page.locator("#fit-update .posterior").all_inner_texts()


def read_draws(screen, content=None):
    choose_files(screen, content or saved().encode())
    screen.sees(".trouble", "Give the unit of bili in its field")
    screen.enter(**{"units[0].unit": "mg/dL"})
    assert "Time unit" in screen.error_at("time_unit")
    screen.enter(time_unit="year")
    screen.page.wait_for_selector("#fit-contrasts")


def test_the_example_by_keyboard_and_at_phone_width(screen):
    assert "Choose a file of draws" in screen.text(".answers .hint")
    screen.tab_to("Show an example")
    screen.page.keyboard.press("Enter")
    shows(screen, interval(0.31 * LOG2, 0.17 * LOG2))
    assert posteriors(screen) == [updated(0.5, 0.2), updated(0, 0.2)]
    p_value = 2 * NormalDist().cdf(-0.19 / math.hypot(0.2, 0.17))
    assert screen.text("#fit-conflict .p-value") == f"{p_value:.2g}"
    assert "holds" in screen.text("#fit-tipping p")
    assert b"skeptical" in screen.downloaded("Download the posteriors as CSV")
    screen.tab_to("priors[0].prior.sd")
    screen.page.keyboard.type("0.4")
    screen.sees("#fit-update .posterior", updated(0.5, 0.4))
    screen.enter("alternatives[0]", name=HOSTILE)
    screen.sees("#fit-posteriors", "<img src=x")
    screen.page.set_viewport_size(PHONE)
    assert not screen.scrolls_sideways()
    assert not screen.nameless_controls()


def test_draws_are_in_the_saved_file_and_a_link_says_that_they_are_missing(screen):
    read_draws(screen, saved(separator="\t", mark=",", end="\r\n").encode("utf-16"))
    assert screen.field("contrasts[0].moves[0].ratio").input_value() == "2"
    screen.press("Remove contrast 2")
    screen.press("Also move")
    screen.enter("contrasts[0].moves[1]", by=1, unit="modeled")
    expected = of_draws(LOG2 * DRAWS[VALUE] + DRAWS[WINDOW])
    shows(screen, expected)
    assert not jargon(screen)
    file = screen.downloaded("Save")
    screen.reload()
    screen.sees(".trouble", 'The draws are missing, since a link does not hold them. Choose "1.csv" again.')
    assert len(screen.page.url) < 3000
    choose_files(screen, saved(row_names='"",').encode())
    shows(screen, expected)
    screen.press("Remove the draws")
    screen.upload("Open", file)
    shows(screen, expected)


def test_contrasts_stay_with_their_quantity_when_another_fit_comes(screen):
    read_draws(screen)
    screen.enter("contrasts[0].moves[0]", ratio=3)
    choose_files(screen, saved({"age": DRAWS["age"], VALUE: DRAWS[VALUE]}).encode())
    screen.sees("#notice", "have replaced")
    assert "does not have that quantity" in screen.error_at("contrasts[1].moves[0].term")
    screen.press("Remove contrast 2")
    shows(screen, of_draws(math.log(3) * DRAWS[VALUE]))


def test_a_file_that_is_no_text_and_names_that_r_changed_are_explained(screen):
    choose_files(screen, b"PK\x03\x04\x00\x00")
    screen.sees("#notice", "Save it as CSV in UTF-8")
    choose_files(screen, saved({"value.log.bili..": DRAWS[VALUE], "age": DRAWS["age"]}).encode())
    screen.sees(".trouble", "check.names = FALSE")
    screen.press('Leave out "value.log.bili.."')
    screen.enter(source="coxph")
    shows(screen, of_draws(DRAWS["age"]))


def test_columns_match_the_opening_screen_until_its_units_change(bench):
    bench.example("One marker, per 10 units")
    bench.screen("Read a fit")
    choose_files(bench, from_cmdstan(slice(200), warmup=20).encode(), from_cmdstan(slice(200, None)).encode())
    bench.sees("#fit-data .understood", "400 draws of 1 parameter in 2 chains. The 20 warm-up draws are left out.")
    bench.choose("Match to Prior")
    bench.enter("matches[0]", column="alpha[1]")
    shows(bench, of_draws(10 * DRAWS[VALUE]), of_draws(50 * DRAWS[VALUE]))
    bench.page.get_by_label("fitted under the Prior screen’s priors").check()
    assert posteriors(bench) == bench.intervals()
    assert not bench.jargon()
    bench.screen("Prior")
    bench.enter("terms[0]", unit="mmol/L")
    bench.screen("Read a fit")
    assert "terms or units have changed" in bench.error_at("matches[1].column")
    assert not bench.intervals()
    bench.press("Undo")
    bench.screen("Read a fit")
    shows(bench, of_draws(10 * DRAWS[VALUE]), of_draws(50 * DRAWS[VALUE]))


def test_a_contrast_of_two_coefficients_asks_for_the_covariance(screen):
    paste(screen, fits.COXPH)
    screen.page.wait_for_selector("#fit-contrasts")
    screen.press("Also move")
    screen.enter("contrasts[0].moves[1]", by=10)
    assert "Paste the fit’s “Covariance”" in screen.error_at("covariance")
    screen.enter(covariance=fits.COXPH_COVARIANCE)
    variance = LOG2**2 * 6.418592e-03 + 100 * 6.099088e-05 + 20 * LOG2 * 6.962429e-05
    screen.sees(".interval", interval(LOG2 * 0.97047 + 0.4159, math.sqrt(variance)))
    screen.enter("contrasts[1].moves[0]", unit="kg")
    assert screen.error_at("contrasts[1].moves[0].unit")
    assert not jargon(screen)


def test_a_summary_outweighs_the_submodel_of_an_earlier_fit(screen):
    screen.press("Show an example")
    screen.enter(summary=fits.JMBAYES2)
    screen.sees(".trouble", 'submodel 1 is "grade", with the logit link')
    screen.press("New")
    paste(screen, fits.RSTANARM)
    screen.enter("responses[0]", stands_for="log(bili)")
    screen.page.get_by_label("Unit of bili").fill("mg/dL")
    shows(screen, interval(1.35 * LOG2, 0.24 * LOG2))
    assert "hold a prior already" in screen.text("#fit-priors .card")
    assert interval(1.35 * LOG2, 0.24 * LOG2).encode() in screen.downloaded("Download as HTML")
    assert not jargon(screen)


def test_faults_in_the_priors_mark_their_controls_and_leave_the_fit(screen):
    screen.press("Show an example")
    for path, wrong, right in [
        ("priors[0].prior.sd", -1, 0.2),
        ("alternatives[0].changes[0].prior.sd", 0, 0.2),
        ("alternatives[0].name", "stated", "skeptical"),
        ("tipping.probability", 97.5, 0.9),
    ]:
        screen.enter(**{path: wrong})
        assert screen.error_at(path)
        assert screen.intervals() == [interval(0.31 * LOG2, 0.17 * LOG2)]
        assert not jargon(screen)
        screen.enter(**{path: right})
    screen.enter("tipping", vary="robust_weight", vague_part="widest")
    screen.sees("#fit-priors .error", "is no mixture")
    screen.page.get_by_label("rstanarm").check()
    screen.sees(".grid .error", "Give the SD of log(bilirubin), as “SD of the feature”.")
    assert not jargon(screen)
    screen.enter("spreads[0]", column="Assoct", sd=10)
    screen.enter("tipping", vary="discount")
    # rstanarm's default is normal, with an SD of 2.5 over the feature's.
    screen.sees("#fit-update .posterior", updated(0, 0.25))


def test_a_term_that_the_user_did_not_name_is_spoken_of_in_words(screen):
    read_draws(screen)
    screen.press("Add a prior")
    choices = screen.field("priors[0].term").locator("option").all_inner_texts()
    assert not [choice for choice in choices if "_" in choice]
    screen.field("priors[0].term").select_option(index=1)
    screen.enter("priors[0].prior", family="half_normal", scale=1)
    screen.sees(".answers", choices[1])
    assert not jargon(screen)


def test_draws_are_reweighted_and_reach_the_report_and_the_code(screen, tmp_path):
    read_draws(screen)
    screen.press("Remove contrast 2")
    screen.press("Add a prior")
    screen.enter("priors[0].prior", mean=0, sd=2)
    screen.press("Compare with another prior")
    screen.enter("alternatives[0].changes[0].prior", mean=0, sd=0.01)
    screen.sees("#fit-posteriors", "needs a refit")
    assert posteriors(screen)[0] == of_draws(LOG2 * DRAWS[VALUE])
    assert not jargon(screen)
    with zipfile.ZipFile(io.BytesIO(screen.downloaded("Download for Word"))) as word:
        assert "other prior 1" in word.read("word/document.xml").decode()
    screen.choose("R, Python")
    screen.choose("Python")
    (tmp_path / "jmprior-draws.csv").write_bytes(screen.downloaded("Download the draws it reads"))
    printed = run(sys.executable, "-c", screen.text("#fit-code"), cwd=tmp_path)
    ends = [float(each) for each in printed.splitlines()[0].split()[-2:]]
    assert ends == pytest.approx(np.exp(np.quantile(LOG2 * DRAWS[VALUE], [0.025, 0.975])))


def test_what_is_past_a_limit_is_refused_at_once(screen):
    choose = """(input) => {
        const chosen = new DataTransfer();
        chosen.items.add(new File([new Uint8Array(80_000_001)], "large.csv"));
        input.files = chosen.files;
        input.dispatchEvent(new Event("change"));
    }"""
    screen.page.get_by_label("Choose files").evaluate(choose)
    screen.sees("#notice", "The limit is 80 MB")
    screen.choose("Summary table")
    screen.paste("summary", "0.5\n" * 30_000)
    screen.sees("#notice", "For draws, choose “File of draws”")


def test_a_fit_asks_in_turn_for_what_its_names_leave_out(screen):
    rows = ["value(y):CRdead", "value(y):CRgraft", "scale(age)"]
    paste(screen, "\tcoef\tSE\n" + "".join(f"{name}\t0.{at}00\t0.125\n" for at, name in enumerate(rows, 1)))
    screen.press("Add a submodel")
    screen.enter("responses[0]", response="y")
    screen.page.get_by_label("Unit of y").fill("g/L")
    screen.sees(".trouble", "scale() took its center or scale from the data. Give them under “Scalings”.")
    screen.enter("scalings[0]", call="scale(age)", center=50, scale=10)
    screen.sees(".trouble", "“Cause variable”")
    screen.enter(cause_variable="CR", causes="dead; graft")
    shows(screen, interval(0.1, 0.125), interval(0.2, 0.125))
    assert not jargon(screen)


def test_the_word_that_numbers_are_logs_holds_for_those_numbers_only(screen):
    paste(screen, "\tEstimate\tSE\nage\t0.500\t0.125")
    assert "could be hazard ratios" in screen.error_at("summary")
    screen.press("They are log hazard ratios")
    screen.enter(source="coxph")
    shows(screen, interval(0.5, 0.125))
    screen.enter(summary="\tEstimate\tSE\nage\t1.650\t0.125")
    assert "could be hazard ratios" in screen.error_at("summary")
    assert not screen.intervals()


def test_curves_download_with_their_numbers(screen):
    def rows():
        screen.settle()
        return list(csv.DictReader(io.StringIO(screen.downloaded("Download the curve as CSV").decode("utf-8-sig"))))

    screen.press("Show an example")
    screen.enter(figure="curve")
    last = rows()[-1]
    upper = 10 ** (0.31 + NormalDist().inv_cdf(0.975) * 0.17)
    assert [float(last[key]) for key in ("at", "median", "upper")] == pytest.approx([10, 10**0.31, upper])
    screen.enter(figure="trajectory")
    screen.enter(**{"trajectory.follow_up": 2}, **{f"trajectory.{key}": at for key, at in LINES.items()})
    last = rows()[-1]
    assert [float(last[key]) for key in ("time", "median")] == pytest.approx([2, 4**0.31])


def test_many_draws_are_sent_once_the_typing_pauses(screen):
    many = {name: np.tile(values, 50) for name, values in DRAWS.items()}
    read_draws(screen, saved(many).encode())
    screen.press("Remove contrast 2")
    screen.enter("contrasts[0].moves[0]", ratio=4)
    screen.enter("contrasts[0].moves[0]", ratio=3)
    shows(screen, of_draws(math.log(3) * many[VALUE]))


def test_it_recovers_when_the_service_returns(screen):
    screen.page.route("**/v1/import", lambda route: route.abort())
    screen.press("Show an example")
    # The example's own names may have been read in an earlier test, and would not be asked for again.
    screen.enter(time_unit="month")
    screen.sees(".trouble", "cannot be reached")
    screen.page.unroute("**/v1/import")
    shows(screen, interval(0.31 * LOG2, 0.17 * LOG2))


@pytest.mark.usefixtures("drawing")
def test_the_figures_are_drawn(screen):
    screen.press("Show an example")
    posteriors(screen)
    for kind in ("curve", "posterior_forest", "tipping"):
        screen.enter(figure=kind)
        screen.page.wait_for_function("kind => window.sent.figures?.figure === kind", arg=kind)
        assert screen.has_figure()
