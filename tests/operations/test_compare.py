import math

import pytest
from scipy import stats

from tests.support import answer, codes, normal, refusal, reply_to, standardize, term

STATED = [term(normal(0, 0.02), reference_sd=12)]
SLOPE = {"feature": "slope", "time_unit": "year"}


def log_sds(terms, contrasts, *alternatives):
    rows = answer("compare", terms=terms, contrasts=contrasts, alternatives=alternatives)["hazard_ratios"]
    return {row["specification"]: row["log_sd"] for row in rows}


def test_families_side_by_side_with_their_tails():
    heavy = {"name": "t", "priors": [{"family": "student_t", "df": 3, "location": 0, "scale": 0.02}]}
    result = answer("compare", terms=STATED, contrasts=[{"by": 10}], alternatives=[heavy], thresholds=[2])
    assert [(row["specification"], row["p_above"]) for row in result["probabilities"]] == [
        ("stated", pytest.approx(stats.norm.sf(math.log(2) / 0.2))),
        ("t", pytest.approx(stats.t.sf(math.log(2) / 0.2, 3))),
    ]


@pytest.mark.parametrize("contrast", [{"from": 100, "to": 112}, {"from": 100, "by": 1, "unit": "sd"}])
def test_a_contrast_keeps_the_requests_units_under_other_terms(contrast):
    others = [
        {"name": "g/L", "terms": [term(normal(0, 2), unit="g/L", reference_sd=99)]},
        {"name": "log", "terms": [term(normal(), modeled_as="log")]},
    ]
    assert log_sds(STATED, [contrast], *others) == pytest.approx({"stated": 0.24, "g/L": 0.24, "log": math.log(1.12)})


def test_a_move_on_one_modeled_scale_is_not_read_on_another():
    body = {"terms": [term(normal(), modeled_as="sqrt")], "contrasts": [{"by": 1, "unit": "modeled"}]}
    assert (
        refusal("compare", **body, alternatives=[{"terms": [term(normal(), modeled_as="log10")]}])["code"]
        == "ambiguous_unit"
    )


def test_an_alternative_without_the_slope():
    terms = [term(normal(0, 0.3)), term(normal(0, 0.4), **SLOPE)]
    contrasts = [{"label": "A", "feature": feature, "by": 1} for feature in ("value", "slope")]
    result = answer("compare", terms=terms, contrasts=contrasts, alternatives=[{"terms": terms[:1]}])
    assert ([row["log_sd"] for row in result["hazard_ratios"]], codes(result)) == ([0.5, 0.3], {"quantity_unread"})


DEFAULTS = [{"default_of": package} for package in ("JMbayes2", "rstanarm", "INLAjoint", "jmpost")]


@pytest.mark.parametrize("steps", [(), (standardize(100, 12),)])
def test_each_packages_default_with_its_own_scaling(steps):
    assert log_sds([term(None, *steps, reference_sd=12)], [{"by": 6}], *DEFAULTS) == pytest.approx(
        {
            "JMbayes2 default": 2 / 12 * 6,
            "rstanarm default": 2.5 / 12 * 6,
            "INLAjoint default": 60,
            "jmpost default": 12,
        }
    )


def test_a_default_needs_the_terms_own_sd_and_a_term_that_the_package_has():
    body = {"terms": [term(None, "square", reference_sd=12)], "contrasts": [{"from": 1, "to": 3}]}
    assert refusal("compare", **body, alternatives=DEFAULTS[:1])["path"] == "alternatives[0].term_sds"
    assert log_sds(*body.values(), {**DEFAULTS[0], "term_sds": [40]}) == {"JMbayes2 default": 0.4}
    assert refusal("compare", **body, alternatives=DEFAULTS[2:3])["code"] == "not_expressible"


def test_a_fault_in_an_alternative_is_located_there():
    for prior in (normal(0, -1), {"family": "normal", "mean": 0}):
        error = refusal("compare", terms=STATED, contrasts=[{"by": 1}], alternatives=[{"priors": [prior]}])
        assert error["path"] == "alternatives[0].priors[0].sd"


def test_a_move_in_sds_from_a_level_in_another_time_unit():
    terms = [term(normal(0, 1), "square", reference_sd=2, **SLOPE)]
    contrast = {"by": 1, "unit": "sd", "from": 1, "time_unit": "month"}
    assert log_sds(terms, [contrast], {"name": "same", "terms": terms}) == pytest.approx({"stated": 52, "same": 52})


@pytest.mark.parametrize("fields", [{}, SLOPE])
def test_a_move_in_sds_of_a_log_is_the_same_ratio_in_another_base_and_unit(fields):
    stated = term(normal(), analyte="bilirubin", modeled_as="log", reference_sd=1.1, **fields)
    other = {"name": "log2", "terms": [term(normal(), unit="µmol/L", modeled_as="log2", **fields)]}
    assert log_sds([stated], [{"by": 1, "unit": "sd"}], other) == pytest.approx(
        {"stated": 1.1, "log2": 1.1 / math.log(2)}
    )


def test_long_names_count_toward_the_size_of_the_answer():
    alternatives = [{"name": f"{place:é>200}", "priors": [normal()]} for place in range(20)]
    error = refusal("compare", terms=STATED, contrasts=[{"by": 1}] * 100, levels=[0.9] * 100, alternatives=alternatives)
    assert (error["code"], "bytes" in error["message"]) == ("limit_exceeded", True)


def test_a_covariates_own_prior_is_in_the_table():
    treated = {"marker": "treated", "feature": "covariate", "prior": normal(0, 0.2)}
    assert log_sds([treated], [{"by": 1}], {"priors": [normal()]}) == {"stated": 0.2, "alternative 1": 1}


TREATED = {"marker": "treated", "feature": "covariate", "prior": normal(-0.2, 0.2)}


def test_a_covariate_gets_the_packages_own_default_or_is_refused():
    terms, contrasts = [*STATED, TREATED], [{"marker": "treated", "by": 1}]
    expected = {"stated": 0.2, "rstanarm default": 2.5, "INLAjoint default": 10, "jmpost default": 2}
    assert log_sds(terms, contrasts, *DEFAULTS[1:]) == pytest.approx(expected)
    error = refusal("compare", terms=terms, contrasts=contrasts, alternatives=DEFAULTS[:1])
    assert (error["path"], "only the data" in error["message"]) == ("alternatives[0].default_of", True)


def test_a_default_says_what_it_rests_on_and_shows_no_prior_that_it_does_not_know():
    result = answer(
        "compare", terms=[*STATED, TREATED], contrasts=[{"marker": "m", "by": 1}], alternatives=DEFAULTS[:1]
    )
    assert [row["name"] for row in result["coefficients"] if row["specification"] != "stated"] == ["m"]
    assert any("only an estimate" in finding["message"] for finding in result["findings"])


def test_a_default_per_raw_unit_follows_the_datas_unit_of_time():
    body = {"terms": [term(normal(), feature="slope", time_unit="week")], "contrasts": [{"by": 1}]}
    body |= {"alternatives": [{"default_of": "jmpost"}], "time_unit": "day"}
    assert answer("compare", **body)["hazard_ratios"][1]["log_sd"] == pytest.approx(2 / 7)
    # exp(1.96 × 2 / 7) is 1.75, and exp(1.96 × 2) is 50.4.
    for operation, more in (("report", {}), ("figures", {"figure": "forest"})):
        shown = reply_to(operation, body | more).body.decode()
        assert ("0.571 to 1.75" in shown, "to 50.4" in shown) == (True, False)
