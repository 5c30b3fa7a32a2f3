"""synthesize: against closed forms, mpmath, metafor and a brute-force integral."""

import json
import math
from decimal import Decimal

import mpmath
import numpy as np
import pytest
from scipy import stats

from jmprior.operations.registry import execute
from jmprior.schemas import limits
from tests.support import answer, codes, fixed, normal, refusal, standardize, term
from validation.operations.synthesize import judged
from validation.oracle.meta_analysis import MetaAnalysis, largest_gap

Z = stats.norm.ppf(0.975)
FIVE = [(0.2, 0.1), (0.35, 0.15), (0.1, 0.2), (0.5, 0.12), (0.3, 0.08)]
HALF_NORMAL, HALF_CAUCHY = {"family": "half_normal", "scale": 0.5}, {"family": "half_cauchy", "scale": 0.5}
APART = [(0, 1e-4), (30, 1e-4), (10, 1e-2)]


def body(studies=FIVE, prior=HALF_NORMAL, **more):
    rows = [each if isinstance(each, dict) else {"estimate": each[0], "se": each[1]} for each in studies]
    return {"terms": [term()], "contrasts": [{"by": 1}], "studies": rows, "heterogeneity": {"prior": prior}} | more


def synthesized(*arguments, **more):
    return answer("synthesize", **body(*arguments, **more))


def ends(row, prefix=""):
    return [row[prefix + end] for end in ("lower", "median", "upper")]


def many(count):
    random = np.random.default_rng(1)
    return list(zip(random.normal(0, 0.3, count), random.uniform(0.05, 0.3, count), strict=True))


@pytest.mark.parametrize(
    ("studies", "prior"),
    [
        (FIVE, HALF_NORMAL),
        (FIVE[:1], HALF_CAUCHY),
        ([(0.3, 1e-6)], HALF_NORMAL),
        (FIVE[:2], {"family": "half_student_t", "df": 3, "scale": 1, "upper": 4}),
        (FIVE, {"family": "gamma", "shape": 0.02, "rate": 0.1}),
        (FIVE, {"family": "lognormal", "meanlog": -1, "sdlog": 1e-4}),
        (FIVE, {"family": "mixture", "components": [fixed(0) | {"weight": 0.3}, HALF_NORMAL | {"weight": 0.7}]}),
        (APART, {"family": "half_normal", "scale": 0.01}),
        (APART, {"family": "uniform", "lower": 0, "upper": 0.5}),
        (many(200), HALF_CAUCHY),
    ],
)
def test_against_a_brute_force_integral(studies, prior):
    checks = judged(synthesized(studies, prior), MetaAnalysis(*np.array(studies).T, prior), 1)
    assert [check for check in checks if check.verdict != "pass"] == []


def test_two_studies_against_mpmath():
    """The difference of two estimates is N(0, se₁² + se₂² + 2τ²), and is all that they say of τ."""
    upper = synthesized([(0.1, 0.1), (0.9, 0.2)], HALF_CAUCHY)["pooled"][2]["upper"]

    def density(tau):
        return mpmath.npdf(0.8, 0, mpmath.sqrt(0.05 + 2 * tau**2)) / (0.25 + tau**2)

    below, above = mpmath.quad(density, [0, 0.5, upper]), mpmath.quad(density, [upper, mpmath.inf])
    assert float(above / (below + above)) == pytest.approx(0.025, rel=1e-7)


def test_a_fixed_sd_against_metafor():
    """rma(yi, sei = se, tau2 = 0.04), with its predict(), blup() and weights()."""
    result = synthesized(prior=fixed(0.2))
    assert ends(result["pooled"][0]) == pytest.approx([-0.1442221735, 0.2997339327, 0.7436900390], abs=1e-9)
    assert ends(result["studies"][3], "shrunk_") == pytest.approx([0.2378999366, 0.4469883940, 0.6560768513], abs=1e-9)
    assert result["studies"][3]["weight"] == pytest.approx(0.2078650397, abs=1e-9)
    assert (result["terms"][0]["prior"]["family"], result["mixture_error"]) == ("normal", 0)


def test_one_study_says_nothing_of_the_heterogeneity():
    result = synthesized(FIVE[:1], contrasts=[{"by": -10}])
    sds = stats.halfnorm.ppf([0.025, 0.5, 0.975], scale=0.5)
    assert ends(result["pooled"][2]) == pytest.approx(sds / 10, rel=1e-7)
    assert [row["fold_range"] for row in result["heterogeneity"]] == pytest.approx([*np.exp(2 * Z * sds)] * 2)
    assert codes(result) == {"few_studies"}


def test_the_mixture_is_no_longer_than_two_fixed_sds_need():
    prior = {"family": "mixture", "components": [fixed(0) | {"weight": 0.25}, fixed(0.4) | {"weight": 0.75}]}
    parts = synthesized([(0.2, 0.1)], prior)["terms"][0]["prior"]["components"]
    found = [part[name] for part in parts for name in ("weight", "mean", "sd")]
    assert found == pytest.approx([0.25, 0.2, 0.1, 0.75, 0.2, math.sqrt(0.33)], rel=1e-4)


def test_a_normal_prior_on_the_mean_and_a_discount():
    result = synthesized([{"estimate": 1, "se": 0.5, "discount": 0.25}], fixed(0), terms=[term(normal(0, 1))])
    assert ends(result["pooled"][1]) == pytest.approx(0.5 + Z * math.sqrt(0.5) * np.array([-1, 0, 1]))
    assert ends(result["studies"][0] | {"median": 1}) == pytest.approx([1 - Z / 2, 1, 1 + Z / 2])


SLOPE = {"feature": "slope", "time_unit": "year"}


@pytest.mark.parametrize(
    ("stated", "units", "factor"),
    [
        (term(), {"unit": "g/L"}, 0.01),
        (term(None, "square"), {"unit": "mg/L"}, 100),
        (term(None, "log"), {"unit": "g/L"}, 1),
        (term(modeled_as="log2"), {"unit": "g/L"}, 1),
        (term(modeled_as="sqrt"), {"unit": "g/L"}, 0.1),
        (term(None, standardize(90, 12)), {"unit": "mg/dL"}, 12),
        (term(None, standardize(90, 12)), {}, 1),
        (term(reference_sd=4), {"unit": "SD"}, 0.25),
        (term(**SLOPE), {"time_unit": "months"}, 1 / 12),
        (term(**SLOPE, lag=1), {"unit": "mg/L/month"}, 10 / 12),
        (term(feature="area", time_unit="year", window=2), {"time_unit": "month"}, 12),
        (term(**SLOPE, modeled_as="log"), {"unit": "g/L", "time_unit": "day"}, 1 / 365.25),
        (term(), {"unit": "per g/L"}, 0.01),
        (term(unit="/uL"), {"unit": "per uL"}, 1),
        (term(modeled_as="log"), {"unit": "per log(g/L)"}, 1),
        (term(None, standardize(90, 12)), {"unit": "per mg/dL"}, 12),
        (term(None, "square"), {"unit": "per mg/L"}, 100),
        (term(reference_sd=4), {"unit": "per SD"}, 0.25),
        (term(unit="°C"), {"unit": "°F"}, 1.8),
    ],
)
def test_an_estimate_is_converted(stated, units, factor):
    contrasts = [{"from": 1, "to": 2, "unit": "modeled"}]
    studies = [{"estimate": 0.3, "se": 0.1} | units]
    row = synthesized(studies, fixed(0), terms=[stated], contrasts=contrasts)["studies"][0]
    assert [row["estimate"], row["se"]] == pytest.approx([0.3 * factor, 0.1 * factor], rel=1e-12)
    assert answer("elicit", terms=[stated], studies=studies)["terms"][0]["prior"]["sd"] == pytest.approx(0.1 * factor)


@pytest.mark.parametrize(
    ("stated", "study", "code", "field"),
    [
        (term(modeled_as="log", modeled_shift=1), {"unit": "g/L"}, "not_equivalent", "unit"),
        (term(modeled_as="log2"), {"unit": "per log(g/L)"}, "incompatible_units", "unit"),
        (term(), {"unit": "per log(g/L)"}, "incompatible_units", "unit"),
        (term(None, standardize(0, 2), "square"), {"unit": "g/L"}, "not_equivalent", "unit"),
        (term(), {"unit": "cm"}, "incompatible_units", "unit"),
        (term(), {"time_unit": "day"}, "invalid_request", "time_unit"),
        (term(), {"se": -1}, "invalid_request", "se"),
        (term(), {"discount": 2}, "invalid_request", "discount"),
        (term(), {"robust_weight": 0.2}, "invalid_request", "robust_weight"),
        (term(), {"label": "x"}, "invalid_request", "label"),
        (term(), {"estimate": None, "hazard_ratio": 2, "unit": "g/L"}, "invalid_request", "unit"),
    ],
)
def test_a_bad_study_is_named(stated, study, code, field):
    studies = [FIVE[0], {"name": "ALPHA", "estimate": 0.3, "se": 0.1} | study]
    error = refusal("synthesize", **body(studies, terms=[stated], contrasts=[{"from": 1, "to": 2}]))
    assert (error["code"], error["path"]) == (code, f"studies[1].{field}")
    assert error["message"].startswith("Study 'ALPHA': ")


@pytest.mark.parametrize(
    ("request_", "path"),
    [
        (body(heterogeneity=None), "heterogeneity"),
        (body(prior=normal()), "heterogeneity.prior"),
        (body(prior=fixed(-1)), "heterogeneity.prior"),
        (body(prior={"family": "half_normal"}), "heterogeneity.prior.scale"),
        (body(prior=HALF_NORMAL | {"hazard_ratio_for": {"by": 1}}), "heterogeneity.prior.hazard_ratio_for"),
        (body(contrasts=[{"by": 1}, {"by": 2}]), "heterogeneity.label"),
        (body([(0, 1e-9), (1e3, 1e-9)], {"family": "uniform", "lower": 0, "upper": 1e-8}), "heterogeneity.prior"),
        (body(terms=[term(HALF_NORMAL)]), "terms[0].prior"),
        (body(terms=[term(normal(0, None))]), "terms[0].prior.sd"),
        (body(terms=[term(), term(None, "square")], contrasts=[{"from": 1, "to": 2}]), "terms"),
        (body(vague=normal()), "robust_weight"),
        (body([{"name": "A", "estimate": 0, "se": 1}] * 2), "studies[1].name"),
        (body(FIVE[:1] * (limits.STUDIES + 1)), "studies"),
    ],
)
def test_refusals(request_, path):
    assert refusal("synthesize", **request_)["path"] == path


@pytest.mark.parametrize("prior", [fixed(0), {"family": "half_normal", "scale": 0.05}])
def test_a_study_in_the_wrong_unit_is_pointed_out(prior):
    (finding,) = synthesized([*FIVE, (30, 1)], prior)["findings"]
    assert (finding["code"], finding["path"]) == ("studies_conflict", "studies[5]")
    assert not synthesized(FIVE, prior)["findings"]


def test_a_vague_part_comes_last_and_leaves_pooled_alone():
    plain, robust = (synthesized([(0.3, 0.1)], fixed(0), robust_weight=weight) for weight in (None, 0.2))
    assert robust["pooled"] == plain["pooled"]
    parts = robust["terms"][0]["prior"]["components"]
    assert [part[name] for part in parts for name in ("weight", "mean", "sd")] == pytest.approx(
        [0.8, 0.3, 0.1, 0.2, 0, 1]
    )
    cauchy = {"family": "cauchy", "location": 0, "scale": 1.2345}
    last = synthesized(robust_weight=0.1, vague=cauchy, digits=2)["terms"][0]["prior"]["components"][-1]
    assert (last["scale"], last["weight"]) == (1.2345, 0.1)


@pytest.mark.parametrize("digits", [1, 2, 3, 6])
def test_the_error_is_that_of_the_rounded_prior(digits):
    result = synthesized(digits=digits)
    prior = result["terms"][0]["prior"]
    assert sum(Decimal(repr(part["weight"])) for part in prior["components"]) == 1
    assert all(
        float(f"{part[name]:.{digits}g}") == part[name] for part in prior["components"] for name in ("mean", "sd")
    )
    gap = largest_gap(MetaAnalysis(*np.array(FIVE).T, HALF_NORMAL).of_new_study(), prior)
    assert result["mixture_error"] == pytest.approx(gap, rel=1e-3)
    assert ("rounded_prior" in codes(result)) == (gap > 1e-4)
    code = answer("export", terms=result["terms"], target="stan")["code"]
    assert all(repr(part[name]) in code for part in prior["components"] for name in ("mean", "sd", "weight"))


def test_five_studies_fit_the_event_loops_budget():
    assert execute("synthesize", json.dumps(body()).encode(), 150_000).status == 200


LOGGED = term(modeled_as="log", name="v", molar_mass=584.67)
LOGGED_SLOPE = LOGGED | {"feature": "slope", "time_unit": "year", "name": "s"}
SQUARED = LOGGED | {"name": "q", "transform": [{"kind": "square"}]}
RCS = {"kind": "restricted_cubic", "knots": [0, 1, 2]}
CENTERED_AGE = {"marker": "age", "feature": "covariate", "name": "age", "transform": [standardize(60, 1)]}
IN_MOLES = {"unit": "umol/L"}


def studied(terms, name, units):
    studies = [{"term": name, "estimate": 0.4, "se": 0.1} | units]
    return {
        "terms": [each if each["name"] == name else each | {"prior": normal()} for each in terms],
        "studies": studies,
    }


@pytest.mark.parametrize(
    ("terms", "name", "units"),
    [
        ([LOGGED, SQUARED], "v", IN_MOLES),
        ([LOGGED, SQUARED | {"transform": [{"kind": "square"}, standardize(9, 6)]}], "v", IN_MOLES),
        ([each | {"feature": "area", "time_unit": "year", "window": 1} for each in (LOGGED, SQUARED)], "v", IN_MOLES),
        (
            [
                LOGGED_SLOPE,
                LOGGED_SLOPE | {"name": "t", "over_time": {"kind": "log"}, "transform": [standardize(1, 1)]},
            ],
            "s",
            {"time_unit": "month"},
        ),
        ([LOGGED, LOGGED_SLOPE, LOGGED_SLOPE | {"name": "i", "times": "v"}], "s", IN_MOLES),
        ([LOGGED | {"basis": RCS}, LOGGED_SLOPE, LOGGED_SLOPE | {"name": "i", "times": "v"}], "s", IN_MOLES),
        ([LOGGED_SLOPE, LOGGED_SLOPE | {"name": "t", "over_time": {"kind": "log"}}], "s", {"time_unit": "month"}),
    ],
)
def test_a_unit_that_mixes_another_coefficient_into_a_studys_is_refused(terms, name, units):
    error = refusal("elicit", **studied(terms, name, units))
    assert (error["code"], error["path"]) == ("not_equivalent", f"studies[0].{next(iter(units))}")


@pytest.mark.parametrize(
    ("terms", "units", "mean"),
    [
        ([LOGGED, LOGGED_SLOPE], IN_MOLES, 0.4),
        (
            [term(None, "log", name="v"), term(None, "log", standardize(3, 1), "square", name="q")],
            {"unit": "mg/L"},
            0.4,
        ),
        ([LOGGED, LOGGED | {"name": "h", "transform": [{"kind": "hinge", "knot": 0}]}], IN_MOLES, 0.4),
        ([LOGGED, CENTERED_AGE, CENTERED_AGE | {"name": "i", "times": "v"}], IN_MOLES, 0.4),
        ([LOGGED, SQUARED | {"transform": [standardize(1, 1), {"kind": "square"}]}], IN_MOLES, 0.4),
        ([LOGGED, LOGGED_SLOPE, LOGGED_SLOPE | {"name": "i", "times": "v"}], IN_MOLES, 0.4),
        ([term(name="v"), term(None, "square", name="q")], {"unit": "mg/L"}, 4),
    ],
)
def test_a_unit_that_mixes_nothing_is_converted_beside_other_terms(terms, units, mean):
    assert answer("elicit", **studied(terms, "v", units))["terms"][0]["prior"]["mean"] == pytest.approx(mean)
