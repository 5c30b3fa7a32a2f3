"""Figures and reports of a fit, alone and beside its prior. Expected numbers come from numpy, scipy and ArviZ."""

import hashlib
import json
import re

import numpy as np
import pytest
from arviz_stats.base import array_stats
from scipy import stats

from tests.render.documents import BILIRUBIN, CAUSES, COMPETING, DIVERGING, Drawing, Report, document
from tests.support import answer, normal, refusal

RANDOM = np.random.default_rng(12)
# Skewed, so that a normal summary would give other numbers. The quotes are as in a fitter's own names.
ALPHA, BETA = RANDOM.gamma(4, 0.05, 2000) - 0.05, RANDOM.normal(0.03, 0.01, 2000)
COLUMNS = {'value("bili")': ALPHA.tolist(), "age": BETA.tolist()}
DRAWS = {"draws": {**COLUMNS, "chain": [1] * 1000 + [2] * 1000}, "columns": list(COLUMNS)}
SUMMARY, ESTIMATE = {"mean": [0.2, 0.03], "sd": [0.05, 0.01]}, {"estimate": [0.2, 0.03], "se": [0.08, 0.01]}
FITS = [(DRAWS, "credible"), (SUMMARY, "credible"), (ESTIMATE, "confidence")]
AGE = {"marker": "age", "unit": "year", "feature": "covariate"}
ALONE = [BILIRUBIN, AGE]
BY_TWO = [{"marker": "bilirubin", "by": 2}]
SETTINGS = {
    "contrasts": BY_TWO,
    "curve": {"marker": "bilirubin", "reference": 1, "range": {"lower": 1, "upper": 5}},
    "trajectory": {**DIVERGING, "trajectories": [{**row, "marker": "bilirubin"} for row in DIVERGING["trajectories"]]},
}
Z = stats.norm.ppf(0.975)
FIT_BAND, PRIOR_BAND = "fill: #d3e4f1", "fill: #fbeadb"


def with_prior(mean, sd):
    return [{**BILIRUBIN, "prior": normal(mean, sd)}, AGE]


def figure(kind, terms=ALONE, fitted=DRAWS, **more):
    return Drawing(document("figures", figure=kind, terms=terms, fitted=fitted, **SETTINGS | more))


def report(terms=ALONE, fitted=DRAWS, **more):
    return document("report", terms=terms, fitted=fitted, **{"contrasts": BY_TWO} | more)


def numbers(text):
    return [float(each) for each in re.findall(r"\d+\.\d+", text)]


def shown(logs):
    """The median and the 95% interval of these draws' ratios, as three digits give them."""
    return pytest.approx(np.exp(np.quantile(logs, [0.5, 0.025, 0.975])), rel=5e-3)


def logs_at(drawing, heights):
    ticks = drawing.ticks("y")
    logs = np.log([float(label.replace(",", "")) for label in ticks])
    return np.polyval(np.polyfit(list(ticks.values()), logs, 1), heights)


def band_end(panel, style, axis=None):
    """The band's lower and upper log hazard ratio at its right end."""
    x, y = np.array(panel.paths(style)[0]).T
    ends = logs_at(axis or panel, y[x == x.max()])
    return [ends.min(), ends.max()]


def mentions_prior(text):
    return re.findall(r".{0,40}(?<!jm)prior.{0,40}", text, re.IGNORECASE)


@pytest.mark.parametrize("kind", ["forest", "density", "curve", "trajectory"])
@pytest.mark.parametrize(("fitted", "interval"), FITS)
def test_a_fit_alone_is_drawn_in_its_own_words(kind, fitted, interval):
    if kind == "density" and fitted is ESTIMATE:
        error = refusal("figures", figure=kind, terms=ALONE, fitted=fitted, contrasts=BY_TWO)
        assert (error["path"], "no probability distribution" in error["message"]) == ("figure", True)
        return
    text = figure(kind, fitted=fitted).text
    assert f"95% {interval} interval" in text
    assert not mentions_prior(text)
    assert fitted is not ESTIMATE or not re.search("posterior|median|credible", text, re.IGNORECASE)


@pytest.mark.parametrize("kind", ["forest", "density"])
def test_the_fit_comes_before_the_prior_with_the_numbers_of_both(kind):
    drawing = figure(kind, with_prior(0, 0.5))
    fit, prior = (numbers(text) for text in drawing.texts if " to " in text)
    assert fit == shown(2 * ALPHA)
    assert prior == pytest.approx(np.exp([0, -Z, Z]), rel=5e-3)
    assert drawing.text.index("posterior") < drawing.text.index("prior (stated)")


def test_a_vague_prior_leaves_a_forest_to_the_fit():
    drawing = figure("forest", with_prior(0, 100))
    assert max(map(float, drawing.ticks("x"))) < 10
    assert "An arrow marks" in drawing.text


@pytest.mark.parametrize(("kind", "difference"), [("curve", 4), ("trajectory", 2.5)])
def test_the_priors_band_lies_behind_the_fits(kind, difference):
    drawing = figure(kind, with_prior(0.1, 0.1))
    assert band_end(drawing, FIT_BAND) == pytest.approx(difference * np.quantile(ALPHA, [0.025, 0.975]), abs=1e-3)
    assert band_end(drawing, PRIOR_BAND) == pytest.approx(difference * (0.1 + 0.1 * np.array([-Z, Z])), abs=1e-3)
    assert {"Posterior median", "95% credible interval", "Prior median", "95% prior interval"} <= set(drawing.texts)
    assert "runs past" not in drawing.text


def test_a_vague_prior_leaves_a_curve_to_the_fit():
    drawing = figure("curve", with_prior(0, 1000))
    lower, upper = band_end(drawing, FIT_BAND)
    assert upper - lower > 0.4 * np.ptp(logs_at(drawing, list(drawing.ticks("y").values())))
    assert "The prior’s band runs past the axis." in drawing.texts


def test_each_cause_has_its_own_fit_and_prior():
    panels = figure("curve", COMPETING, {"estimate": [0.4, -0.1], "se": [0.03, 0.1]}, causes=CAUSES).panels()
    for panel, fit, prior in zip(panels, [(0.4, 0.03), (-0.1, 0.1)], [(0.3, 0.1), (-0.2, 0.2)], strict=True):
        for style, (center, spread) in ((FIT_BAND, fit), (PRIOR_BAND, prior)):
            expected = 4 * (center + spread * np.array([-Z, Z]))
            assert band_end(panel, style, panels[0]) == pytest.approx(expected, abs=1e-3)


def test_a_curve_shows_no_prior_for_a_term_that_has_none():
    curve = {"marker": "age", "reference": 50, "range": {"lower": 40, "upper": 70}}
    assert not mentions_prior(figure("curve", with_prior(0, 1), curve=curve).text)


def test_steps_of_a_fit_and_of_its_prior_are_drawn_at_their_knots():
    terms = [{**BILIRUBIN, "basis": {"kind": "steps", "knots": [2.51]}, "prior": normal(0.2, 0.1)}]
    drawing = figure("curve", terms, {"draws": {"a": ALPHA.tolist()}, "columns": ["a"]})
    assert band_end(drawing, FIT_BAND) == pytest.approx(np.quantile(ALPHA, [0.025, 0.975]), abs=1e-3)
    assert band_end(drawing, PRIOR_BAND) == pytest.approx(0.2 + 0.1 * np.array([-Z, Z]), abs=1e-3)


@pytest.mark.parametrize(("fitted", "interval"), FITS)
def test_a_report_of_results_says_nothing_of_priors(fitted, interval):
    html = report(fitted=fitted, **SETTINGS)
    page = Report(html)
    assert not mentions_prior(re.sub('base64,[^"]*', "", html.decode()))
    assert [mentions_prior(each.text) for each in page.figures] == [[]] * 3
    assert not {"code", "worth", "sensitivity", "paragraph"} & page.text.keys()
    assert f"95% {interval} interval" in page.text["results-paragraph"]
    assert re.findall(r"<h2><span>(\d)", html.decode()) == list("123456")


def test_a_report_of_a_spline_and_of_causes_says_nothing_of_priors():
    spline = {"kind": "natural_spline", "knots": [3], "boundary": [1, 5]}
    terms = [{**BILIRUBIN, "cause": "death", "basis": spline}, {**BILIRUBIN, "cause": "transplant"}]
    fitted = {"estimate": [1, 0.5, -0.1], "covariance": (0.01 * np.eye(3)).tolist()}
    page = Report(report(terms, fitted, causes=CAUSES, contrasts=[{"from": 1, "to": 3}], curve=SETTINGS["curve"]))
    assert not mentions_prior(" ".join([*page.text.values(), *(each.text for each in page.figures)]))
    assert "natural spline" in page.text["results-paragraph"]
    assert numbers(" ".join(page.rows["fitted-ratios"][2][-3:-1])) == pytest.approx(
        np.exp(-0.2 + 0.2 * np.array([0, -Z, Z])), rel=5e-3
    )


def test_a_report_gives_the_numbers_of_the_draws():
    page = Report(report())
    *_, median, interval, above, error = page.rows["fitted-ratios"][1]
    assert numbers(f"{median} {interval}") == shown(2 * ALPHA)
    assert float(above.rstrip("%")) == pytest.approx(100 * np.mean(ALPHA > 0), abs=0.051)
    # The large-sample error of the upper quantile, which is the least certain.
    posterior = stats.gamma(4, scale=0.1)
    assert float(error) == pytest.approx(np.sqrt(0.975 * 0.025 / 2000) / posterior.pdf(posterior.ppf(0.975)), rel=0.5)
    assert numbers(page.text["results-paragraph"])[:3] == shown(2 * ALPHA)
    for row, own in zip(page.rows["coefficients"][1:], (ALPHA, BETA), strict=True):
        chains = own.reshape(2, -1)
        sizes = array_stats.ess(chains), array_stats.ess(chains, method="tail", prob=0.05)
        expected = [own.mean(), own.std(ddof=1), array_stats.rhat(chains), *sizes]
        assert [float(cell.replace(",", "")) for cell in row[3:]] == pytest.approx(np.array(expected), rel=5e-3)
    assert "mixed poorly" not in page.text["results-paragraph"]


def test_the_paragraph_says_when_chains_disagree():
    apart = {**DRAWS, "draws": {**DRAWS["draws"], "age": np.sort(BETA).tolist()}}
    page = Report(report(fitted=apart))
    assert "The draws mixed poorly" in page.text["results-paragraph"]
    assert "poor_mixing" in page.text["findings"]


def test_an_estimate_has_a_two_sided_p_value_and_no_probability():
    page, p = Report(report(fitted=ESTIMATE)), f"{2 * stats.norm.sf(0.2 / 0.08):.3f}"
    assert page.rows["fitted-ratios"][1][-1] == p
    assert f"p = {p})" in page.text["results-paragraph"]
    assert not re.search("probability|posterior|median", " ".join(page.text.values()), re.IGNORECASE)


@pytest.mark.parametrize(
    "more",
    [
        {"rationale": "Earlier cohorts."},
        {"name": "mine"},
        {"alternatives": [{"default_of": "jmbayes2"}]},
        {"plausibility": {"widest": 5}},
        {"design": {"events": [100]}},
        {"targets": ["stan"]},
        {"time_unit": "year"},
        {"glmms": [{"marker": "bilirubin", "family": "poisson"}]},
    ],
)
def test_a_fit_alone_refuses_what_is_about_a_prior(more):
    error = refusal("report", terms=ALONE, fitted=ESTIMATE, contrasts=BY_TWO, **more)
    assert ([error["path"]], "only a fit" in error["message"]) == (list(more), True)


def test_a_figure_of_a_fit_alone_has_no_prior_to_name():
    assert refusal("figures", figure="forest", terms=ALONE, fitted=DRAWS, contrasts=BY_TWO, name="x")["path"] == "name"


def test_a_priors_report_shows_the_fit_beside_it():
    page = Report(report(with_prior(0, 2), **SETTINGS))
    _, prior, median, interval, *_ = page.rows["fitted-ratios"][1]
    assert numbers(prior)[:2] == pytest.approx(np.exp([0, -4 * Z]), abs=1e-6)
    assert numbers(f"{median} {interval}") == shown(2 * ALPHA)
    assert "prior median of 1.00" in page.text["paragraph"]
    of_fit, _, against_prior = page.text["results-paragraph"].partition("Whether the data conflict")
    assert not mentions_prior(of_fit)
    assert "other priors needs a refit" in against_prior
    assert page.rows["prior"][2][-1] == "none stated"
    assert "prior_too_wide" in page.text["findings"]
    assert "To document age" not in page.text["findings"]
    assert [cell.partition("Implausibly")[0] for cell in page.rows["sensitivity"][3]] == [
        "twice the spread",
        "α₁: normal with mean 0 and SD 4",
    ]
    assert "none was stated for age" in page.text["code"]
    assert "Every interval here is prior" not in page.text["limits"]
    assert all("prior" in each.text and "credible" in each.text for each in page.figures[:3])


def test_a_spline_without_a_prior_does_not_stop_the_priors_report():
    age = {**AGE, "basis": {"kind": "natural_spline", "knots": [50], "boundary": [30, 70]}}
    page = Report(report([with_prior(0, 0.2)[0], age], {"mean": [0.2, 1, 1], "sd": [0.05, 1, 1]}))
    assert numbers(page.rows["fitted-ratios"][1][2]) == pytest.approx([np.exp(0.4)], rel=5e-3)


def test_the_values_of_a_spline_without_a_prior_are_checked_for_the_fit_alone():
    age = {**AGE, "basis": {"kind": "natural_spline", "knots": [50], "boundary": [30, 70]}}
    values = [{"marker": "age", "value": value} for value in range(30, 71)]
    page = Report(report([with_prior(0, 0.2)[0], age], {"mean": [0.2, 1, -1], "sd": [0.05, 1, 1]}, values=values))
    assert "Give this term a prior" not in page.text["findings"]
    assert "changes direction" in page.text["findings"].partition("What the checks found")[2]


def test_an_elicited_prior_stands_beside_the_fit():
    beliefs = [{"lower": 0.5, "upper": 2, "level": 0.95}]
    page = Report(report([BILIRUBIN], {"mean": [0.2], "sd": [0.05]}, beliefs=beliefs))
    assert page.rows["fitted-ratios"][1][1:3] == ["1.00 (0.500 to 2.00)", f"{np.exp(0.4):.2f}"]


def test_a_contrast_needs_the_prior_of_what_it_moves():
    error = refusal("report", terms=with_prior(0, 1), fitted=DRAWS, contrasts=[{"marker": "age", "by": 10}])
    assert error["path"] == "terms[1].prior"


@pytest.mark.parametrize("terms", [ALONE, with_prior(0, 1)])
@pytest.mark.parametrize("fitted", [DRAWS, ESTIMATE])
def test_the_saved_request_reproduces_the_report(terms, fitted):
    html = report(terms, fitted)
    assert document("report", **json.loads(Report(html).text["request"])) == html


def test_the_file_keeps_only_the_columns_that_were_read():
    # As rows, with the chains interleaved and a column about one subject.
    rows = [
        {".chain": "AB"[chain], "b[patient 17]": 0.5, **{name: own[1000 * chain + at] for name, own in COLUMNS.items()}}
        for at in range(1000)
        for chain in (0, 1)
    ]
    assert report(fitted={"draws": rows, "columns": list(COLUMNS)}) == report()


def test_too_many_draws_are_left_out_and_identified():
    values = np.random.default_rng(1).normal(0.1, 0.05, (2, 50_001))
    draws = dict(zip(["bilirubin", "age"], values.tolist(), strict=True))
    html = report(fitted={"draws": draws})
    page = Report(html)
    assert len(html) < 100_000
    assert hashlib.sha256(values.astype("<f8").tobytes()).hexdigest() in page.text["reproduction"]
    saved = json.loads(page.text["request"])
    assert refusal("report", **saved)["path"].startswith("fitted")
    assert document("report", **saved | {"fitted": saved["fitted"] | {"draws": draws}}) == html


COVARIATES = [{**BILIRUBIN, "feature": "covariate"}, AGE]
JOINT_WORDS = {"joint model", "latent", "random effect", "measurement"}


def joint_words(*texts):
    return {word for word in JOINT_WORDS if word in " ".join(texts).lower()}


def report_texts(html):
    return [re.sub('base64,[^"]*', "", html.decode()), *(each.text for each in Report(html).figures)]


@pytest.mark.parametrize("prior", [{}, {"prior": normal(0, 0.2)}])
@pytest.mark.parametrize("fitted", [DRAWS, ESTIMATE])
def test_a_fit_of_covariates_alone_is_not_called_a_joint_model(fitted, prior):
    terms = [COVARIATES[0] | prior, AGE]
    for operation in ("hazard-ratios", "densities", "compare"):
        more = {"alternatives": [{"priors": [normal(), normal()]}]} if operation == "compare" else {}
        assert not joint_words(str(answer(operation, terms=terms, fitted=fitted, contrasts=BY_TWO, **more)))
    # Beside a prior, the report says that JMbayes2 and rstanarm fit joint models. That is about them, not this fit.
    texts = report_texts(report(terms, fitted, **SETTINGS))
    assert not joint_words(*(text.replace("fits joint models, so it needs a term", "") for text in texts))
    kinds = ["forest", "curve", "trajectory", *["density"] * (fitted is DRAWS)]
    assert not joint_words(*(figure(kind, terms, fitted).text for kind in kinds))


@pytest.mark.parametrize(
    "body", [{"terms": ALONE, "fitted": ESTIMATE}, {"terms": [COVARIATES[0] | {"prior": normal(0, 0.2)}]}]
)
def test_a_latent_fit_and_a_prior_alone_speak_of_a_joint_model(body):
    result = answer("hazard-ratios", contrasts=BY_TWO, **body)
    assert "given their random effects" in result["interpretation"]
    assert joint_words(*report_texts(document("report", contrasts=BY_TWO, **body))) == JOINT_WORDS


def test_the_density_of_an_estimate_is_called_a_confidence_distribution():
    result = answer("densities", terms=ALONE, fitted=ESTIMATE, contrasts=BY_TWO)
    assert "Wald approximation: a confidence distribution, not a belief" in result["interpretation"]
