"""The report's sections on sources, the posterior and a planned trial."""

import json
import math
import re
from io import BytesIO

import docx
import pytest
from scipy import stats

from jmprior.analyses.variations import VARIATIONS
from jmprior.client import InProcess
from jmprior.core.coefficients.specification import Specification
from jmprior.operations.report import posterior
from tests.render import report_bodies as bodies
from tests.render.documents import Report, document, html_report
from tests.render.report_bodies import ARMS, DRAWN, ESTIMATED, EXPERTS, MARKER, PILOTED, POOLED, RISE, STATED, VISITED
from tests.support import answer, normal, refusal, reply_to
from validation import report_tables

BARE = {"alternatives": [], "targets": []}
AGE = {"marker": "age", "feature": "covariate"}
# One of its contrasts moves nothing, so there is nothing to conflict with.
TWO_TERMS = {
    "terms": [*STATED["terms"], AGE | {"prior": normal(0, 0.1)}],
    "contrasts": [{"marker": "bilirubin", "by": 1}, {"marker": "age", "by": 10}, {"marker": "age", "by": 0}],
    "fitted": {"estimate": [0.1, 0.02], "covariance": [[4e-4, 1e-4], [1e-4, 1e-4]]},
    "alternatives": [{"changes": [{"term": "age", "prior": normal(0, 0.01)}]}],
}
MARKUP = "<i>{{7*7}}</i>"


def written(body, **more):
    return html_report(BARE | body | more)


def report(body, **more):
    return Report(written(body, **more))


def faults(operation, body, own):
    return list(getattr(report_tables, f"of_{operation}")(written(body).decode(), answer(operation, **own)))


@pytest.mark.parametrize(
    ("operation", "body", "own"),
    [
        ("synthesize", POOLED, POOLED),
        ("elicit", EXPERTS, EXPERTS),
        ("update", ESTIMATED, ESTIMATED),
        ("update", DRAWN, DRAWN),
        ("update", TWO_TERMS, TWO_TERMS),
        ("design", STATED | {"design": PILOTED}, STATED | PILOTED),
        ("design", STATED | {"design": VISITED}, STATED | VISITED),
        ("arms", STATED | {"arms": ARMS | {"at": [0, 2]}}, {"terms": STATED["terms"], "at": [0, 2]} | ARMS),
    ],
)
def test_each_number_is_the_operations_own(operation, body, own):
    assert faults(operation, body, own) == []


def test_that_check_tells_a_near_request_apart():
    assert faults("design", STATED | {"design": PILOTED}, STATED | PILOTED | {"success_probability": 0.974})
    assert faults("synthesize", POOLED, POOLED | {"level": 0.94})


@pytest.mark.parametrize(("operation", "body"), [("synthesize", POOLED), ("elicit", EXPERTS)])
def test_with_digits_the_summary_and_the_code_hold_the_answers_numbers(operation, body):
    terms = answer(operation, **body)["terms"]
    page = report(body, targets=["stan"])
    assert answer("export", terms=terms, target="stan")["code"] in page.text["code"]
    for part in terms[0]["prior"]["components"]:
        words = f"{part['weight']:g}.{{0,30}}normal.{{0,13}} with mean {part['mean']:g} and SD {part['sd']:g}(?!\\d)"
        assert re.search(words, page.text["summary"])
    assert "rounded" not in page.text["summary"]


def test_studies_are_shown_as_reported_and_as_converted():
    page = report(POOLED)
    per_mg = 1e4 / 584.66
    assert page.rows["studies"][2][:2] == ["South", "coefficient 0.006 (SE 0.002), marker in umol/L"]
    assert page.rows["studies"][2][2:] == [f"{0.006 * per_mg:.3g}", f"{0.002 * per_mg:.3g}", "50%"]
    assert page.rows["studies"][3][2] == f"{0.9 / 4.5:.3g}"
    reach = math.exp(stats.norm.ppf(0.975) * stats.halfnorm.median(scale=0.05))
    assert f"of {1 / reach:.3f} to {reach:.2f} times the typical one" in page.text["sources"]
    for words in ("robust mixture", "from 3 earlier studies (1 discounted)", "vague part of weight 0.2"):
        assert words in page.text["paragraph"]


def test_a_terms_prior_is_said_to_be_that_of_the_mean():
    page = report(POOLED, terms=[MARKER | {"prior": normal(0, 0.5)}])
    assert "The mean has the term’s stated prior, normal with mean 0 and SD 0.5." in page.text["sources"]


def test_experts_are_named_with_what_they_said():
    page = report(EXPERTS)
    assert [row[1] for row in page.rows["fit"][1:]] == list("AABBCC")
    assert page.rows["statements"][1] == ["A", "rise", "90% between 1.05 and 1.2"]
    assert page.rows["statements"][3][2] == "chips: 2 below 1; 5 from 1 to 1.2; 3 above 1.2"
    assert page.rows["disagreements"][1][1:4] == ["B", "1.40", "A"]
    assert "derived from the judgments of 3 experts, pooled with unequal weights" in page.text["paragraph"]


def test_a_prior_that_was_given_whole_is_not_said_to_be_derived():
    stance = [{"stance": "skeptical", "hazard_ratio": 1.2, "tail": 0.05}]
    assert "was checked against a skeptical stance" in report(STATED, stances=stance).text["paragraph"]


def test_an_alternative_that_changes_one_prior_keeps_the_elicited_ones():
    body = {
        "terms": [MARKER, AGE | {"prior": normal(0, 0.1)}],
        "contrasts": [{"marker": "bilirubin", "by": 1}],
        "beliefs": [{"lower": 1.1, "upper": 1.5, "level": 0.95}],
        "alternatives": [{"name": "other", "changes": [{"term": "age", "prior": normal(0, 1)}]}],
    }
    page = report(body)
    assert page.rows["sensitivity"][-1][:2] == ["other", "1.28 (1.10 to 1.50)"]
    assert "derived in part from stated beliefs" in page.text["paragraph"]


def test_the_standard_alternatives_have_their_closed_form_posteriors():
    page = report(ESTIMATED, alternatives=None)
    rows = {name: cells for name, *cells in page.rows["posteriors"][2:]}
    priors = {"stated": (0.15, 0.04), "twice the spread": (0.15, 0.08), "centered on no association": (0, 0.04)}
    for name, (mean, sd) in (priors | {"JMbayes2 default": (0, 2 / 4.5)}).items():
        variance = 1 / (sd**-2 + 0.04**-2)
        center = variance * (mean / sd**2 + 0.03 / 0.04**2)
        assert float(rows[name][0].split()[0]) == pytest.approx(math.exp(center), abs=0.005)
        assert float(rows[name][1].strip(">%")) == pytest.approx(100 * stats.norm.cdf(center / variance**0.5), abs=0.05)
        assert rows[name][2] == f"{2 * stats.norm.sf(abs(0.03 - mean) / math.hypot(sd, 0.04)):.3f}"
    assert page.rows["conflict"][1][-1] == "yes"
    assert "prior_data_conflict" in page.text["findings"]


def test_a_prior_that_needs_a_refit_has_no_posterior_numbers():
    page = report(DRAWN)
    assert page.rows["posteriors"][-1][:2] == ["far", "needs a refit"]
    assert page.rows["reweighting"][-1][-1].startswith("Needs a refit")
    assert "refit_needed" in page.text["findings"]


def test_a_summary_of_a_posterior_is_not_updated_again():
    page = report(STATED, fitted={"mean": [0.1], "sd": [0.03]})
    assert "would count it twice" in page.text["posterior"]
    assert "posteriors" not in page.rows


def test_an_alternative_with_other_terms_is_left_out_with_the_reason():
    other = {"name": "logged", "terms": [MARKER | {"modeled_as": "log", "reference_sd": 1, "prior": normal(1, 1)}]}
    page = report(ESTIMATED, tipping=None, contrasts=[{"from": 1, "to": 2}], alternatives=[other])
    assert "Not shown: logged. The fit belongs to the request's terms" in page.text["posterior"]


def test_costly_posteriors_are_left_out(monkeypatch):
    monkeypatch.setattr(posterior, "_WORK", 0)
    assert "costly to compute" in report(STATED, fitted=ESTIMATED["fitted"], title="Costly").text["posterior"]


def test_the_paragraph_gives_the_rules_closed_form():
    page = report(STATED, terms=[MARKER | {"prior": normal(0.05, 0.04)}], design=PILOTED)
    se, z = 0.03 * math.sqrt(100 / 60), stats.norm.ppf(0.975)
    critical = se**2 * (z * math.sqrt(se**-2 + 0.04**-2) - 0.05 / 0.04**2)
    assurance = stats.norm.sf(critical, 0.08, math.hypot(0.05, se))
    shown = re.search(
        r"With 60 events.*error of (\S+)%, a power of (\S+)%.*assurance of (\S+)%", page.text["paragraph"]
    )
    due = [stats.norm.sf(critical, 0, se), stats.norm.sf(critical, math.log(1.1), se), assurance]
    assert [float(text) / 100 for text in shown.groups()] == pytest.approx(due, abs=0.0005)
    assert "averaged over the design prior" in page.text["design"]
    assert "not the treatment" in page.text["design"]


def test_true_hazard_ratios_are_for_the_contrast_that_is_named():
    design = {"pilot": PILOTED["pilot"], "events": [50], "true_hazard_ratios": [1.5]}
    body = STATED | {"contrasts": [*RISE, {"by": 4, "label": "four"}]}
    assert report(body, design=design | {"contrast": "four"}).rows["by-effect"][1][0] == f"{math.log(1.5) / 4:.3g}"
    assert refusal("report", **body, design=design)["path"] == "design.contrast"


def test_what_a_design_cannot_use_is_said():
    page = report(STATED, design={"events": [50], "success_probability": 0.9, "contrast": "none such"})
    assert "“none such” is not the label" in page.text["design"]
    assert "the Bayesian rule and the events needed are not computed" in page.text["design"]


@pytest.mark.parametrize(
    ("body", "path"),
    [
        (STATED | {"robust_weight": 0.2}, "robust_weight"),
        (STATED | {"heterogeneity": POOLED["heterogeneity"]}, "studies"),
        (POOLED | {"beliefs": EXPERTS["beliefs"]}, "beliefs"),
        (POOLED | {"studies": [POOLED["studies"][0] | {"robust_weight": 0.1}]}, "studies[0].robust_weight"),
        (POOLED | {"level": 0.999999}, "level"),
        (STATED | {"tipping": {"vary": "discount"}}, "tipping"),
        (ESTIMATED | {"tipping": {"vary": "robust_weight"}}, "tipping.vague"),
        (ESTIMATED | {"terms": [MARKER]}, "tipping"),
        (ESTIMATED | {"fitted": {"mean": [0.1], "sd": [0.03]}}, "fitted.mean"),
        (STATED | {"design": {"populations": VISITED["populations"]}}, "design.pilot"),
        (STATED | {"design": VISITED | {"trial": VISITED["trial"] | {"visits": [0]}}}, "design.trial.visits"),
        (STATED | {"arms": ARMS | {"events": list(range(1, 42))}}, "arms.events"),
        (STATED | {"arms": ARMS | {"treatment": [{"marker": "x", "coefficients": [1]}]}}, "arms.treatment[0].marker"),
        (STATED | {"cover": True, "targets": []}, "cover"),
        (DRAWN | {"cover": True}, "cover"),
        ({"terms": STATED["terms"]}, "contrasts"),
    ],
)
def test_refusals_name_the_field(body, path):
    assert refusal("report", **body)["path"] == path


def test_statements_that_need_no_contrast_get_one():
    page = report({"terms": [MARKER], "studies": [{"estimate": 0.2, "se": 0.05}]})
    assert page.rows["hazard-ratios"][1][:3] == ["bilirubin +1 mg/dL", "1 α", f"{math.exp(0.2):.2f}"]


def test_a_cover_is_offered_and_given_only_on_request():
    assert "cover: true" in report(POOLED, targets=["jmbayes2"]).text["code"]
    page = report(POOLED, targets=["jmbayes2"], cover=True)
    terms = answer("synthesize", **POOLED)["terms"]
    assert answer("export", terms=terms, target="jmbayes2", cover=True, contrasts=RISE)["code"] in page.text["code"]
    assert "not the stated prior" in page.text["code"]
    assert "reweighted to the stated prior" in page.text["paragraph"]
    assert "No cover was needed" in report(STATED, targets=["jmbayes2"], cover=True).text["code"]


def test_the_python_client_passes_the_fields_on():
    body = BARE | POOLED
    assert InProcess().report(**body).encode() == written(body)


def test_users_text_stays_text():
    studies = [POOLED["studies"][0] | {"name": MARKUP}]
    beliefs = [row | {"expert": row["expert"] + MARKUP} for row in EXPERTS["beliefs"]]
    for body in (POOLED | {"studies": studies}, {"terms": [MARKER], "contrasts": RISE, "beliefs": beliefs}):
        assert MARKUP in report(body).text["sources"]


def test_a_report_with_every_section_is_reproduced():
    body = bodies.EVERYTHING | BARE
    page = report(body)
    assert document("report", **json.loads(page.text["request"])) == written(body)
    assert len(page.text["paragraph"].split()) < 260
    assert "complian" not in " ".join(page.text.values()).lower()
    assert len(page.figures) == 8


# One study and no heterogeneity: the pooled prior is the study's own N(0.15, 0.04²) per mg/dL.
BESIDE_COVARIATES = {
    "terms": [AGE, {"marker": "bilirubin", "unit": "mg/dL"}],
    "contrasts": [{"label": "ten", "marker": "bilirubin", "by": 10}],
    "studies": [{"name": "North", "estimate": 15, "se": 4, "unit": "mg/mL"}],
    "heterogeneity": {"label": "ten", "prior": {"family": "fixed", "value": 0}},
    "fitted": {"estimate": [0.02, 0.05], "covariance": [[1e-4, 1e-4], [1e-4, 9e-4]]},
}


def test_studies_are_pooled_for_one_term_of_a_fit_with_covariates():
    # With the estimate N(0.05, 0.03²), the posterior is N(0.086, 0.024²), and the two lie 2 SDs apart.
    found = report(
        BESIDE_COVARIATES, thresholds=[2], alternatives=[{"changes": [{"term": "bilirubin", "prior": normal()}]}]
    )
    assert "The prior of α₂ is the meta-analytic" in found.text["paragraph"]
    assert "converted to a log hazard ratio per mg/dL" in found.text["studies"]
    lower, median, upper = (math.exp(each) for each in stats.norm.ppf([0.025, 0.5, 0.975], 0.86, 0.24))
    results = found.text["results-paragraph"]
    assert f"posterior median of {median:.2f} (95% credible interval {lower:.2f} to {upper:.2f})" in results
    assert f"The data conflict with the prior for “ten” (prior-predictive p = {2 * stats.norm.sf(2):.3f})" in results
    assert (
        f"Under 1 other prior, the posterior median of the hazard ratio for “ten” is {math.exp(0.5 / 1.0009):.2f}"
        in results
    )
    assert ["stated", f"{stats.norm.sf(math.log(2), 0.86, 0.24):.1%}"] in found.rows["posterior"]


BOTH = [*BESIDE_COVARIATES["contrasts"], {"label": "older", "marker": "age", "by": 10}]


@pytest.mark.parametrize(
    ("change", "path"),
    [
        ({"studies": [{"estimate": 0.1, "se": 0.1, "term": "age"}]}, "studies[0].term"),
        (
            {
                "contrasts": BOTH,
                "studies": [{"label": "older", "hazard_ratio": 2, "lower": 1, "upper": 4, "level": 0.95}],
            },
            "studies[0].label",
        ),
        ({"contrasts": [row | {"label": "ten"} for row in BOTH]}, "heterogeneity.label"),
        ({"terms": [AGE, MARKER | {"prior": {"family": "half_normal", "scale": 1}}]}, "terms[1].prior"),
        ({"fitted": None, "thresholds": [2]}, "thresholds"),
    ],
)
def test_pooling_beside_other_terms_is_of_one_coefficient(change, path):
    assert refusal("report", **BESIDE_COVARIATES | change)["path"] == path


def test_a_word_files_figure_numbers_what_its_font_lacks_and_a_png_is_refused():
    studies = [{"name": name, "estimate": 0.1, "se": 0.04} for name in ("北京 队列", "Malmö", "東京 2")]
    body = POOLED | {"studies": studies}
    captions = [each.text for each in docx.Document(BytesIO(written(body, format="docx"))).paragraphs]
    assert [text.partition("In it, ")[2] for text in captions if "In it, " in text] == [
        "[1] is 北京 队列; [2] is 東京."
    ]
    assert "北京 队列" in report(body).figures[0].text
    assert refusal("figures", **body, figure="forest", format="png")["path"] == "format"
    assert refusal("figures", **STATED, figure="forest", format="png", title="血糖")["path"] == "format"


@pytest.mark.parametrize("experts", [[None], ["A", "B"]])
def test_a_prior_is_elicited_beside_a_fits_covariates(experts):
    lower, upper = (math.exp(each) for each in stats.norm.interval(0.95, 1.5, 0.4))
    beliefs = [{"expert": name, "lower": lower, "upper": upper, "level": 0.95} for name in experts]
    changed = [{"changes": [{"term": "bilirubin", "prior": normal()}]}]
    found = report(BESIDE_COVARIATES, studies=[], heterogeneity=None, beliefs=beliefs, alternatives=changed)
    assert found.rows["prior"][1][-1] == "none stated"
    assert f"posterior median of {math.exp(0.86):.2f}" in found.text["results-paragraph"]
    if experts[1:]:
        assert found.rows["components"][1][1] == "normal with mean 0.15 and SD 0.04"


@pytest.fixture
def built(monkeypatch):
    """Gains an entry for each specification that is built."""
    built, build = [], Specification.of
    monkeypatch.setattr(Specification, "of", lambda *given, **more: built.append(1) or build(*given, **more))
    return built


@pytest.mark.parametrize(
    ("operation", "body"),
    [
        ("update", TWO_TERMS),
        ("figures", TWO_TERMS | {"figure": "posterior_forest"}),
        *(
            (operation, body | more)
            for operation, more in (("compare", {}), ("figures", {"figure": "forest"}))
            # With a prior and a fit, with a prior, and with neither.
            for body in (TWO_TERMS, TWO_TERMS | {"fitted": None}, {"terms": [AGE], "contrasts": [{"by": 10}]})
        ),
    ],
)
def test_the_requests_own_specification_is_not_built_again_for_each_alternative(built, operation, body):
    alternatives = [{"changes": [{"term": "age", "prior": normal(0, sd)}]} for sd in (0.01, 0.02, 0.03)]
    assert reply_to(operation, body | {"alternatives": alternatives}).status == 200
    assert len(built) == 1 + len(alternatives)


def test_each_specification_is_built_once(built):
    body = ESTIMATED | {"tipping": None, "targets": []}
    document("report", **body, alternatives=[])
    assert len(built) == 1
    # The sections on sensitivity and on the posterior share the variations. Each reads the default in its own way.
    document("report", **body)
    assert len(built) == 1 + (1 + len(VARIATIONS) + 2)


@pytest.mark.parametrize("cause", ["death", None])
def test_a_design_says_when_only_one_causes_events_count(cause):
    terms = [AGE | {"prior": normal(0, 0.1), "cause": cause}]
    settings = {"pilot": {"se": 0.01, "events": 100}, "events": [100], "effect_coefficient": 0.02}
    body = {"terms": terms, "causes": ["death", "transplant"]}
    page = written(body, contrasts=[{"by": 10}], design=settings).decode()
    said = "Only events of the cause death are counted."
    # In the protocol's paragraph, and in the section.
    assert (page.count(said) >= 2) == (said in answer("design", **body, **settings)["question"]) == bool(cause)


def test_a_rule_that_the_prior_has_settled_is_certain_and_has_no_critical_ratio():
    terms = [AGE | {"prior": {"family": "half_normal", "scale": 1}}]
    body = {"terms": terms, "contrasts": [{"by": 1}]}
    settings = {"pilot": {"se": 0.1, "events": 100}, "events": [100], "success_probability": 0.975}
    assert "a type I error of 100%" in written(body, design=settings).decode()
    assert answer("design", **body, **settings)["design"][0]["critical_hazard_ratio"] is None
