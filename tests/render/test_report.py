import hashlib
import json
import math
import re
import subprocess
from random import Random

import httpx
import numpy as np
import pytest
from scipy import stats

from jmprior.core.findings import Finding
from jmprior.operations.report import sections
from jmprior.render.report.content import Section
from tests.browser import chromium
from tests.render.documents import (
    BILIRUBIN,
    COMPETING,
    DIVERGING,
    GLUCOSE,
    LOG_LINK,
    REGROWING,
    TUMOR,
    VALUE_AND_SLOPE,
    WANING,
    Report,
    document,
)
from tests.support import answer, fixed, normal, refusal, standardize, term
from validation.specifications import specification

SIMPLE = {"terms": [GLUCOSE], "contrasts": [{"by": 10}]}
EXACT = {"marker_known_exactly": True}
FALLING = [{"label": "falling", "feature": "value", "by": 1.2}, {"label": "falling", "feature": "slope", "by": -0.4}]
FULL = {
    "title": "Bilirubin and death",
    "rationale": "Earlier cohorts.\r\n\r\nA wide margin.",
    "terms": [LOG_LINK],
    "contrasts": [{"ratio": 2, "label": "doubling"}, {"from": 17, "to": 51, "unit": "umol/L"}],
    "curve": {"reference": 1},
    "trajectory": DIVERGING,
    "design": {"term_sd": 1.1, "events": [50], "power": 0.9, "effect_hazard_ratio": 1.5, "contrast": "doubling"}
    | EXACT,
    "include_values": True,
    "populations": [
        {"mean": [2.83, 1.21], "covariance": [[14.8, 4.45], [4.45, 2.53]], "follow_up": 10, "time_unit": "year"}
    ],
    "values": [{"subject": number // 3, "value": number - 2} for number in range(30)],
}
Z = stats.norm.ppf(0.975)
TWO_CAUSES = {"terms": COMPETING, "contrasts": [{"by": 1, "label": "rise"}, {"by": 2}]}
SPLINE = {**BILIRUBIN, "modeled_as": "log"} | {
    "basis": {"kind": "natural_spline", "knots": [-0.4, 0.2, 0.8, 1.8], "boundary": [-1.2, 3.4]}
}
TRENDS = {"death": (1.2, 3), "transplant": (0.7, 1.4), "relapse": (0.7, 1.4)}
SMOOTH = {
    "terms": [SPLINE | {"name": cause, "cause": cause} for cause in TRENDS],
    # From end to end the curve is its trend, whatever it does between.
    "contrasts": [{"label": "whole range", "from": -1.2, "to": 3.4, "unit": "modeled"}],
    "smoothness": [
        {"term": cause, "contrast": {"ratio": 2}, "lower": lower, "upper": upper, "departure": 1.5, "level": 0.95}
        for cause, (lower, upper) in TRENDS.items()
    ],
}
OVER_TIME = {
    "terms": WANING,
    "contrasts": [{"by": 2, "time": 0, "label": "entry"}, {"by": 2, "time": 36, "time_unit": "month"}],
    "curve": {"contrast": [{"from": 1, "to": 3}], "range": {"lower": 0, "upper": 5}},
}
KINETIC = {
    "terms": [TUMOR | {"feature": "growth_rate", "time_unit": "year", "prior": normal(1, 0.5)}],
    "contrasts": [{"by": 0.2}],
    "trajectory": REGROWING,
}


def report(body=SIMPLE, **more):
    return Report(document("report", **body | more))


def compared_priors(page):
    return {row[0]: row[1] for row in page.rows["sensitivity"][1:] if len(row) == 2}


def test_terms_and_contrasts_alone_give_a_whole_report():
    page = report(design=EXACT)
    assert "exp{ γ′wi + α × glucose }" in " ".join(page.text["model"].split())
    assert page.rows["prior"][1] == ["α", "glucose", "log hazard ratio per mg/dL", "normal with mean 0 and SD 0.02"]
    assert page.rows["hazard-ratios"][1] == ["glucose +10 mg/dL", "10 α", "1.00", "0.676 to 1.48", "50%"]
    assert page.rows["worth"][1][-2:] == [f"{1 / (0.02 * 12) ** 2:.3g}"] * 2
    assert answer("export", terms=[GLUCOSE], target="jmbayes2")["code"] in page.text["code"]
    assert "No rationale was given" in page.text["prior"]
    assert "Conditional, not marginal" in page.text["limits"]
    assert len(page.figures) == 2
    for words in ("a normal prior with mean 0 and SD 0.02", "interval of 0.676 to 1.48", "17 events", "nor causal"):
        assert words in page.text["paragraph"]


def test_a_labeled_contrast_says_what_it_moves():
    page = report(terms=VALUE_AND_SLOPE, contrasts=FALLING, design=EXACT)
    label, *numbers = page.rows["hazard-ratios"][1]
    assert numbers == ["1.2 α₁ − 0.4 α₂", "1.00", "0.549 to 1.82", "50%"]
    assert label.endswith("bilirubin +1.2 mg/dL; slope(bilirubin) -0.4 mg/dL per year")
    assert [row[-1] for row in page.rows["worth"][1:]] == ["16 / s²", "44.4 / s²"]
    assert "reference_sd" in page.text["worth"]
    assert "Not shown: the JMbayes2 default" in page.text["sensitivity"]
    assert "events" not in page.text["paragraph"]


def test_units_centering_and_time_are_stated():
    fields = {"feature": "average", "window": 2, "lag": 1, "time_unit": "month", "modeled_as": "log"}
    page = report(terms=[term(normal(), standardize(1.5, 2), **fields)], contrasts=[{"ratio": 2}])
    reads = "running mean of log(m) over the preceding 2 months, 1 month earlier"
    assert page.rows["model"][1][1:5] == [reads, "mg/dL", "month", "centered at 1.5, divided by 2"]


def test_the_standard_alternatives_have_their_closed_forms():
    rows = {row[0]: row[1:] for row in report(terms=[{**GLUCOSE, "prior": normal(0.01, 0.02)}]).rows["sensitivity"]}
    for name, log_ratio in {
        "stated": stats.norm(0.1, 0.2),
        "half the spread": stats.norm(0.1, 0.1),
        "twice the spread": stats.norm(0.1, 0.4),
        "heavier tails": stats.t(3, 0.1, 0.2),
        "centered on no association": stats.norm(0, 0.2),
        "JMbayes2 default": stats.norm(0, 2 / 12 * 10),
    }.items():
        ratios = [math.exp(log_ratio.ppf(p)) for p in (0.5, 0.025, 0.975)]
        assert list(map(float, re.findall(r"[\d.]+", rows[name][0]))) == pytest.approx(ratios, rel=5e-3)
        chances = [log_ratio.cdf(-math.log(2)), log_ratio.sf(0), log_ratio.sf(math.log(2))]
        assert [float(cell.strip("<>%")) / 100 for cell in rows[name][1:]] == pytest.approx(chances, abs=1e-3)


@pytest.mark.parametrize(
    ("prior", "wider"),
    [
        ({"family": "gamma", "shape": 8, "rate": 16}, "gamma with shape 2 and rate 4"),
        ({"family": "uniform", "lower": 1, "upper": 3}, "uniform from 0 to 4"),
        ({"family": "exponential", "rate": 4, "direction": "negative"}, "exponential with rate 2, mirrored"),
        ({"family": "lognormal", "meanlog": 1, "sdlog": 0.25, "hazard_ratio_for": {"by": 1}}, "1 and SD 0.5 on"),
        ({"family": "uniform", "lower": 0.5, "upper": 2, "hazard_ratio_for": {"by": 1}}, "from 0.25 to 4"),
        ({"family": "mixture", "components": [{**fixed(0), "weight": 0.5}, normal(1, 1, weight=0.5)]}, "1 and SD 2"),
    ],
)
def test_a_wider_prior_keeps_its_center(prior, wider):
    assert wider in compared_priors(report(terms=[term(prior)], targets=[]))["twice the spread"]


def test_a_joint_prior_is_varied_with_its_correlation():
    terms = [{**each, "prior": None} for each in VALUE_AND_SLOPE]
    joint = {"family": "multivariate_normal", "mean": [0, 0], "sd": [0.25, 0.15], "correlation": 0.5}
    page = report(terms=terms, joint_prior=joint, contrasts=FALLING)
    upper = math.exp(2 * stats.norm.ppf(0.975) * math.sqrt(0.09 + 0.0036 - 0.3 * 0.06))
    assert ["twice the spread", f"1.00 ({1 / upper:.3f} to {upper:.2f})"] in [r[:2] for r in page.rows["sensitivity"]]
    assert "α₁ and α₂ share one multivariate normal prior, with correlation 0.5." in page.text["paragraph"]


def test_alternatives_and_targets_can_be_named_or_left_empty():
    page = report(alternatives=[{"name": "vague", "priors": [normal(0, 1)]}], targets="JAGS")
    assert list(compared_priors(page)) == ["stated", "vague"]
    assert "Implausibly wide" in compared_priors(page)["vague"]
    assert "dnorm(0, 2500)" in page.text["code"]
    bare = report(alternatives=[], targets=[])
    assert "No other prior was compared" in bare.text["sensitivity"]
    assert "code" not in bare.text


def test_the_stated_prior_is_reported_even_when_every_term_is_a_covariate():
    page = report(terms=[term(normal(0, 0.02), feature="covariate")], alternatives=[{"priors": [normal(0, 1)]}])
    assert page.rows["hazard-ratios"][1][3] == "0.676 to 1.48"


def test_a_package_that_cannot_take_the_prior_is_explained_and_another_is_given():
    terms = [term({"family": "gamma", "shape": 2, "rate": 100})]
    page = report(terms=terms)
    assert refusal("export", terms=terms, target="rstanarm")["message"] in page.text["code"]
    assert answer("export", terms=terms, target="stan")["code"] in page.text["code"]


def test_certainty_comes_only_from_the_priors_bounds():
    def chance(prior):
        return report(terms=[term(prior)], alternatives=[], targets=[]).rows["hazard-ratios"][1][-1]

    assert chance({"family": "half_normal", "scale": 0.01}) == "100%"
    assert chance(normal(0.1, 0.001)) == ">99.9%"


def test_everything_that_was_asked_for_is_there():
    page = report(FULL)
    effect = math.log(1.5) / math.log(2)
    events = math.ceil((stats.norm.ppf(0.975) + stats.norm.ppf(0.9)) ** 2 / (1.1 * effect) ** 2)
    assert f"needs {events} events" in page.text["design"]
    assert f"Its prior probability is {stats.norm.cdf(2):.1%}" in page.text["design"]
    error = 1 / 1.1 / math.sqrt(50)
    assurance = stats.norm.cdf((1 - stats.norm.ppf(0.975) * error) / math.hypot(error, 0.5))
    assert page.rows["test"][-1][:3] == ["50", f"{error:.3f}", f"{assurance:.1%}"]
    assert page.rows["domain"][1][2:4] == ["3 of 30", "1"]
    assert "before using this paragraph" in page.text["summary"]
    assert "B: bilirubin (mg/dL) = 1 + 0.5 t." in page.text["hazard-ratios"]
    assert "JMbayes2 default" in compared_priors(page)
    assert len(page.figures) == 5
    assert all(link.startswith(("data:image/svg+xml;", "#")) for link in page.links)


HOSTILE = "</pre><script>alert(1)</script> {{ 7*7 }} \"' onload=x &amp; $a$"


def test_users_text_stays_text():
    text = f"{HOSTILE}\x00\u202e"
    page = report(
        terms=[term(normal(), marker=text, unit=text, name=text)],
        contrasts=[{"by": 1, "label": text}],
        alternatives=[{"name": text, "priors": [normal(0, 2)]}],
        title=text,
        rationale=text,
        targets=["stan", "jmbayes2"],
    )
    assert page.tags <= report(FULL).tags
    for section in ("paragraph", "model", "prior", "hazard-ratios", "sensitivity", "worth"):
        assert f"{HOSTILE}\ufffd\ufffd" in page.text[section]
    assert json.loads(page.text["request"])["rationale"] == text


@pytest.mark.parametrize(
    "body",
    [
        FULL,
        SMOOTH,
        OVER_TIME,
        KINETIC,
        {"terms": COMPETING[:1], "causes": ["other", "death"], "contrasts": [{"by": 1}]},
        {
            "terms": [term(normal(), basis={"kind": "b_spline", "knots": [], "boundary": [0, 9]})],
            "contrasts": [{"from": 0, "to": 3}],
        },
        {**SIMPLE, "terms": [term({"family": "Normal", "mean": [0], "precision": 3})], "alternatives": []},
        {**SIMPLE, "design": {"r_squared": 0}, "rationale": " ", "targets": [], "level": 0.9},
        {**SIMPLE, "terms": [term({"family": "student_t", "df": "Inf", "location": 0, "scale": 1, "upper": "Inf"})]},
    ],
)
def test_the_request_inside_gives_the_same_bytes(body):
    html = document("report", **body)
    text = Report(html).text
    assert document("report", **json.loads(text["request"])) == html
    assert hashlib.sha256(text["request"].encode()).hexdigest() in text["reproduction"]


@pytest.mark.parametrize("body", [specification(Random(seed)) for seed in range(10, 18)])
def test_any_prior_is_reported_as_hazard_ratios_gives_it(body):
    body = {key: body[key] for key in ("terms", "joint_prior", "contrasts") if key in body}
    row = answer("hazard-ratios", **body)["hazard_ratios"][0]
    shown = report(body, alternatives=[]).rows["hazard-ratios"][1]
    assert float(shown[-1].strip("<>%")) / 100 == pytest.approx(row["p_above_one"], abs=1.01e-3)


@pytest.mark.parametrize(
    ("change", "path"),
    [
        ({"contrasts": None}, "contrasts"),
        ({"contrasts": [{"by": 1}] * 41}, "contrasts"),
        ({"rationale": "x" * 10_001}, "rationale"),
        ({"targets": ["winbugs"]}, "targets[0]"),
        ({"curve": {"reference": 100}}, "curve.at"),
        ({"design": {"term": "x"}}, "design.term"),
        ({"design": {"power": 0.9}}, "design.effect_coefficient"),
        ({"design": {"events": [10] * 41}}, "design.events"),
        ({"design": {"effect_hazard_ratio": 2}, "contrasts": [{"by": 1}, {"by": 2}]}, "design.contrast"),
        ({"alternatives": [{"priors": [{"family": "normal"}]}]}, "alternatives[0].priors[0].mean"),
    ],
)
def test_refusals_name_the_field(change, path):
    assert refusal("report", **SIMPLE | change)["path"] == path


def test_the_server_sends_the_same_document(service_url):
    response = httpx.post(f"{service_url}/v1/report", json=SIMPLE, timeout=60, trust_env=False)
    assert response.headers["content-type"] == "text/html; charset=utf-8"
    assert response.content == document("report", **SIMPLE)


@pytest.mark.system
def test_it_prints_with_its_figures(tmp_path):
    (html := tmp_path / "report.html").write_bytes(document("report", **SIMPLE))
    with chromium() as browser:
        page = browser.new_page()
        page.goto(html.as_uri())
        page.pdf(path=(pdf := tmp_path / "report.pdf"), prefer_css_page_size=True)
    pages = subprocess.check_output(["pdftotext", pdf, "-"], text=True).split("\f")[:-1]
    assert len(pages) <= 6
    assert "Summary for the protocol" in pages[0]
    assert "".join(pages).count("Hazard ratio (log scale)") == 2


def test_a_latent_terms_worth_is_not_given_without_its_measurement():
    """This is also how a request that an earlier version saved, with a design and no pilot, is rendered."""
    page = report(design={"events": [100], "power": 0.8, "effect_hazard_ratio": 1.2})
    assert page.rows["worth"][1][-2:] == ["not computed"] * 2
    assert ("design.pilot" in page.text["design"], "needs" in page.text["design"]) == (True, False)
    assert "event" not in page.text["paragraph"]


def test_a_section_is_numbered_and_adds_to_the_paragraph_and_the_findings(monkeypatch):
    finding = Finding("few_subjects", "warning", "", "From a section.")
    added = Section("code", "Another", [], ["A sentence of its own."], [finding])
    monkeypatch.setattr(sections, "_OF_PRIOR", (lambda subject: added, lambda subject: None, *sections._OF_PRIOR))
    page = report(alternatives=[], targets=[])
    assert "A sentence of its own." in page.text["paragraph"]
    assert "Read section 6 before" in page.text["summary"]
    assert page.text["findings"].startswith("\n6 Findings")
    assert "From a section." in page.text["findings"]


def test_a_pilot_gives_the_worth():
    page = report(design={"pilot": {"se": 0.01, "events": 120}, "events": [480]})
    assert "as much information as 30 events" in page.text["paragraph"]
    assert page.rows["test"][-1][:2] == ["480", "0.005"]


TREATED = {"marker": "treated", "feature": "covariate", "reference_sd": 0.5, "prior": normal(-0.2, 0.2)}
WITH_TREATMENT = {"terms": [GLUCOSE, TREATED], "contrasts": [{"marker": "treated", "by": 1}]}


def test_a_covariates_prior_is_varied_too():
    page = report(WITH_TREATMENT)
    assert "normal with mean −0.2 and SD 0.4" in compared_priors(page)["twice the spread"]
    assert "JMbayes2 default" not in compared_priors(page)
    assert "centered on its estimate in the Cox fit" in page.text["sensitivity"]
    assert (
        "α₂: normal with mean 0 and SD 2"
        in compared_priors(report(WITH_TREATMENT, targets=["jmpost"]))["jmpost default"]
    )


def test_the_default_of_each_target_is_compared():
    names = compared_priors(report(WITH_TREATMENT, targets=["jmpost", "stan", "inlajoint"]))
    assert [name for name in names if name.endswith("default")] == ["jmpost default", "INLAjoint default"]


def test_a_named_default_that_only_the_data_can_tell_is_left_out_with_the_reason():
    page = report(WITH_TREATMENT, alternatives=[{"default_of": "jmbayes2"}])
    assert "Not shown: JMbayes2 default. A contrast moves the covariate treated" in page.text["sensitivity"]


def test_a_variation_that_one_prior_cannot_take_is_left_out_with_the_reason():
    page = report(
        terms=[GLUCOSE | {"prior": normal(1, 1)}, TREATED | {"prior": {"family": "half_normal", "scale": 1}}],
        contrasts=WITH_TREATMENT["contrasts"],
    )
    assert "centered on no association" not in compared_priors(page)
    assert "The half_normal prior on treated cannot be varied that way" in page.text["sensitivity"]


def test_statements_are_shown_asked_beside_achieved_with_their_findings():
    beliefs = [{"lower": 0.5, "upper": 2, "level": 0.95}, {"hazard_ratio": 1.6, "p_below": 0.5}]
    body = {"terms": [term()], "contrasts": [{"by": 10}], "beliefs": beliefs}
    page, elicited = report(body), answer("elicit", **body)
    achieved = stats.norm.cdf(math.log(1.6) * 2 / 3 / (math.log(2) / stats.norm.ppf(0.975)))
    assert page.rows["fit"][3][2:] == ["1.60", "50%", f"{achieved:.1%} missed"]
    for shown in (page, report(body, terms=elicited["terms"])):
        assert elicited["findings"][0]["message"] in shown.text["findings"]
        assert "gave no warning" not in shown.text["summary"]


def test_by_default_the_file_holds_nothing_of_any_subject():
    values = [{"subject": f"PATIENT-{n}", "time": 7.7531, "value": 31.4159 + n / 7} for n in range(60)]
    values += [{"subject": "PATIENT-X", "time": 7.7531, "value": value} for value in (-2.71828, 0.0123457, 987.654)]
    body = {"terms": [LOG_LINK], "contrasts": [{"ratio": 2}], "values": values}
    private, whole = (document("report", **body, **more).decode() for more in ({}, {"include_values": True}))
    for text in ("PATIENT", "7.7531", "31.4159", "2.71828", "0.0123457", "987.654"):
        assert (text in private, text in whole) == (False, True)
    assert Report(private.encode()).rows["domain"][1][2:4] == ["1 of 63", "1"]


def numbers(*cells):
    return [float(each.replace(",", "")) for each in re.findall(r"\d[\d,]*\.?\d*", " ".join(cells))]


def ratios(mean, sd):
    """The median and the 95% interval, as three digits give them."""
    return pytest.approx(np.exp([mean, mean - Z * sd, mean + Z * sd]).tolist(), rel=5e-3)


def test_a_stated_r_squared_is_shown_even_where_no_worth_follows():
    assert report(design={"r_squared": 0.2, "term_sd": 1}).rows["worth"][1][2:5] == ["1", "0.2", "not computed"]


def test_each_cause_has_its_hazard_and_its_rows():
    page = report(TWO_CAUSES)
    model = " ".join(page.text["model"].split())
    assert "death hi1(t) = h0,1(t) exp{ γ1′wi + α₁ × bilirubin }" in model
    assert "transplant hi2(t) = h0,2(t) exp{ γ2′wi + α₂ × bilirubin }" in model
    expected = [("death", 0.3, 0.1), ("transplant", -0.2, 0.2), ("death", 0.6, 0.2), ("transplant", -0.4, 0.4)]
    for row, (cause, mean, sd) in zip(page.rows["hazard-ratios"][1:], expected, strict=True):
        assert (row[-5], numbers(*row[-3:-1])) == (cause, ratios(mean, sd))
    rows = page.rows["sensitivity"]
    name, estimate, *_ = rows[rows.index(["rise (transplant)"]) + 3]
    assert (name, numbers(estimate)) == ("twice the spread", ratios(-0.2, 0.4))
    assert "for death, has a prior median of 1.35 and" in page.text["paragraph"]
    assert "the median is 0.819 (0.553 to 1.21; probability above 1, 15.9%) for transplant" in page.text["paragraph"]
    assert "no subdistribution hazard ratio" in page.text["limits"]


def test_a_cause_that_no_term_reaches_is_said_to_be_unaffected():
    text = report(terms=COMPETING[:1], causes=["other", "death"]).text["paragraph"]
    assert "death depends on the current value of bilirubin; the cause-specific hazard of other depends on none" in text
    assert "For the same contrast, it is fixed at 1.00 for other." in text


def test_a_causes_design_is_in_its_own_events():
    design = {"term": "bilirubin_transplant", "term_sd": 1, "effect_hazard_ratio": 2, "contrast": "rise"} | EXACT
    page = report(TWO_CAUSES, design=design)
    assert "25 events of transplant for α₂" in page.text["paragraph"]
    assert "a coefficient of 0.693, which is a hazard ratio of 2 for rise (transplant)" in page.text["design"]


def test_a_smooth_spline_for_three_causes_is_told_in_hazard_ratios():
    page = report(SMOOTH, alternatives=[], targets=[])
    text, shape = page.text["paragraph"], "natural spline with knots -0.4, 0.2, 0.8, 1.8 and boundary -1.2 to 3.4"
    assert (text.count(shape), page.text["model"].count(shape), "α" in text) == (1, 1, False)
    assert f"{shape} (on that scale, with bilirubin in mg/dL)" in text
    assert len(text.split()) < 270
    assert re.search(r"For death, [^.]* ×2 lies between 1.20 and 3.00 [^.]* within 1.5-fold", text)
    assert re.search(r"For each of transplant and relapse, [^.]* ×2 lies between 0.700 and 1.40 ", text)
    places = numbers(page.text["model"].partition("are at about")[2].partition("mg/dL")[0])
    assert places == pytest.approx(np.exp([-1.2, -0.4, 0.2, 0.8, 1.8, 3.4]), rel=5e-3)
    for row, ends in zip(page.rows["hazard-ratios"][1:], TRENDS.values(), strict=True):
        lower, upper = np.log(ends) * 4.6 / math.log(2)
        assert numbers(*row[-3:-1]) == ratios((lower + upper) / 2, (upper - lower) / 2 / Z)
    assert page.rows["fit"][5][1:] == ["transplant: straight-line trend (transplant)", "0.700", "2.5%", "2.5%"]
    assert "worth" not in page.rows
    assert "Not computed for α₁ to α₁₅. The coefficient is one part" in page.text["worth"]


def test_smoothness_over_time_is_told_as_a_change_in_the_hazard_ratio():
    spline = {"kind": "natural_spline", "knots": [2], "boundary": [0, 6]}
    terms = [WANING[0], WANING[1] | {"over_time": spline, "prior": None, "name": "f"}]
    smoothness = [{"term": "f", "contrast": {"by": 2}, "lower": 0.5, "upper": 1.1, "departure": 1.2, "level": 0.9}]
    text = report(OVER_TIME, terms=terms, smoothness=smoothness, targets=[]).text["paragraph"]
    assert "90% each, the hazard ratio for bilirubin +2 mg/dL changes by a factor of 0.500 to 1.10 from year 0" in text


def test_a_splines_correlations_are_tabulated():
    correlation = [[1, 0.5, -0.25], [0.5, 1, 0.125], [-0.25, 0.125, 1]]
    page = report(
        terms=[term(None, basis={"kind": "steps", "knots": [1, 2, 3]})],
        joint_prior={"family": "multivariate_normal", "mean": [0, 1, 2], "sd": [1, 2, 3], "correlation": correlation},
        contrasts=[{"from": 1, "to": 2}],
    )
    assert page.rows["prior"][3][-1] == "marginally normal with mean 2 and SD 3"
    assert page.rows["prior"][4:] == [["Correlation", "α₁", "α₂"], ["α₂", "0.5"], ["α₃", "−0.25", "0.125"]]
    assert "means 0, 1, 2; SDs 2, 4, 6" in compared_priors(page)["twice the spread"]
    assert numbers(*page.rows["hazard-ratios"][1][-3:-1]) == ratios(1, math.sqrt(1 + 4 - 2))


def test_another_models_coefficient_does_not_borrow_the_stated_ones_symbol():
    page = report(TWO_CAUSES, alternatives=[{"name": "swapped", "terms": COMPETING[::-1]}])
    assert "bilirubin, per mg/dL, for transplant: normal with mean −0.2" in compared_priors(page)["swapped"]


def test_each_contrast_states_its_time():
    page = report(OVER_TIME)
    entry, later = page.rows["hazard-ratios"][1:]
    assert (entry[0], numbers(*entry[2:4])) == ("entrybilirubin +2 mg/dL at year 0", ratios(1, 0.2))
    assert later[:2] == ["bilirubin +2 mg/dL at month 36", "2 α₁ + 6 α₂"]
    assert numbers(*later[2:4]) == ratios(0.4, math.hypot(0.2, 0.3))
    assert "over follow-up time for bilirubin 1 to 3 mg/dL." in page.text["hazard-ratios"]
    assert "multiplied by follow-up time t (in years)" in page.text["paragraph"]


def test_stein_fojo_curves_are_written_out():
    page = report(KINETIC)
    assert "Stein-Fojo curve, b (exp(−s t) + exp(g t) − 1)" in page.text["model"]
    assert "B: SLD (mm) = 60 (exp(−2 t) + exp(0.3 t) − 1)" in page.text["hazard-ratios"]
    assert numbers(*page.rows["hazard-ratios"][1][2:4]) == ratios(0.2, 0.1)
