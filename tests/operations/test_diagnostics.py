import math

import mpmath as mp
import numpy as np
import pytest
from scipy import stats

from tests.support import answer, codes, normal, refusal, standardize, term

PRIOR = normal(0, 0.5)
# A linear mixed model of raw bilirubin in the Mayo Clinic PBC data.
PBC = {
    "mean": [2.8256, 1.20706],
    "covariance": [[14.78083, 4.45162], [4.45162, 2.52912]],
    "follow_up": 10,
    "time_unit": "year",
}


def diagnose(*terms, **more):
    return answer("diagnostics", terms=terms, **more)


def between(lower, upper):
    return {"range": {"lower": lower, "upper": upper}}


def share_within(lower, upper, horizon):
    """P(lower < line < upper at times 0 and `horizon`), by integrating over the intercept."""
    (m0, m1), ((v0, c), (_, v1)) = PBC["mean"], PBC["covariance"]

    def given_intercept(b):
        end, sd = b + horizon * (m1 + c / v0 * (b - m0)), horizon * math.sqrt(v1 - c * c / v0)
        return mp.npdf(b, m0, math.sqrt(v0)) * (mp.ncdf(upper, end, sd) - mp.ncdf(lower, end, sd))

    return float(mp.quad(given_intercept, mp.linspace(max(lower, -40), min(upper, 45), 12)))


@pytest.mark.parametrize(
    ("stated", "expected"),
    [
        (term(PRIOR, "log"), lambda: 1 - share_within(0, math.inf, 10)),
        (term(PRIOR, standardize(-2, 3), "sqrt", lag=24, time_unit="month"), lambda: 1 - share_within(-2, math.inf, 8)),
        (term(PRIOR, "log", feature="average"), lambda: 1 - share_within(0, math.inf, 5)),
        (term(PRIOR, "log", feature="area", window=2, time_unit="year"), lambda: 1 - share_within(0, math.inf, 9)),
        (term(PRIOR, "square", "log"), lambda: 1 - share_within(0, math.inf, 10) - share_within(-math.inf, 0, 10)),
        (term(PRIOR, "log", feature="slope", time_unit="day"), lambda: stats.norm.cdf(0, 1.20706, math.sqrt(2.52912))),
        (term(PRIOR, "log", feature="random_intercept"), lambda: 0.5),
        (term(PRIOR, "log", feature="area", lag=1, time_unit="year"), lambda: 1),
        (term(PRIOR, "square"), lambda: 0),
        (term(PRIOR, modeled_as="log"), lambda: 0),
    ],
)
def test_the_share_of_a_population_that_leaves_the_domain(stated, expected):
    result = diagnose(stated, populations=[PBC])
    assert result["domain"][0]["p_outside"] == pytest.approx(expected(), abs=1e-10)
    assert ("outside_domain" in codes(result)) == (expected() > 0)


def test_three_in_ten_pbc_subjects_leave_the_logs_domain():
    assert round(diagnose(term(PRIOR, "log"), populations=[PBC])["domain"][0]["p_outside"], 2) == 0.30


def test_a_population_with_no_random_slope():
    population = {**PBC, "mean": [3, -0.1], "covariance": [[4, 0], [0, 0]]}
    assert diagnose(term(PRIOR, "log"), populations=[population])["domain"][0]["p_outside"] == pytest.approx(
        stats.norm.cdf(-1)
    )


def test_fitted_values_outside_the_domain_are_counted_named_and_dated():
    rows = [(7, 0, 2.1), (7, 4, 0), (7, 5, -0.4), (8, 0, 3), ("x", 1.5, -1)]
    values = [dict(zip(("subject", "time", "value"), row, strict=True)) for row in rows]
    result = diagnose(term(PRIOR, "log"), term(PRIOR, "sqrt"), values=values)
    assert [
        [row[key] for key in ("n_values", "n_outside", "n_subjects_outside", "first_time")] for row in result["domain"]
    ] == [
        [5, 3, 2, 1.5],
        [5, 2, 2, 1.5],
    ]
    assert [(row["subject"], row["n_outside"], row["first_time"]) for row in result["subjects_outside"][:2]] == [
        ("x", 1, 1.5),
        ("7", 2, 4),
    ]
    assert "3 lie outside that, in 2 subjects (x, 7), first at time 1.5" in result["findings"][0]["message"]


def cohort(levels):
    return [{"subject": subject, "time": 0, "value": level} for subject, level in enumerate(levels)]


EVEN = cohort(np.geomspace(0.5, 20, 200).tolist())
WITH_OUTLIER = cohort([*np.linspace(1, 5, 99).tolist(), 30])


@pytest.mark.parametrize(
    ("terms", "more", "code"),
    [
        ([term(PRIOR, "log", **between(0, 5))], {}, "outside_domain"),
        ([term(PRIOR, "log", modeled_as="log", **between(0.5, 5))], {}, "outside_domain"),
        ([term(PRIOR, "log", **between(0.001, 5))], {}, "near_domain_edge"),
        ([term(PRIOR, "log")], {"values": [*EVEN, {"subject": 0, "value": 0.01}]}, "near_domain_edge"),
        ([term(PRIOR, standardize(-1, 1), "log")], {}, "shifted_log"),
        ([term(PRIOR, "log", modeled_shift=1)], {}, "shifted_log"),
        ([term(PRIOR, "square", **between(-3, 4))], {}, "symmetric_link"),
        ([term(PRIOR, "square", modeled_as="log", **between(0.3, 20))], {}, "symmetric_link"),
        ([term(normal(-1, 1), **between(0, 9)), term(normal(0.1, 1), "square")], {}, "direction_changes"),
        ([term(normal(0, 0.02), **between(60, 250))], {"contrasts": [{"from": 240, "by": 20}]}, "extrapolation"),
        ([term(normal(0, 0.002), **between(60, 250))], {"contrasts": [{"by": 200}]}, "extrapolation"),
        ([term(normal(0, 0.01), "square")], {"values": WITH_OUTLIER}, "few_subjects"),
        ([term(normal(0, 0.02))], {"values": WITH_OUTLIER, "contrasts": [{"from": 2, "to": 20}]}, "few_subjects"),
        ([term(PRIOR, "log", **between(135, 145))], {}, "weakly_identified"),
        ([term(PRIOR, {"kind": "hinge", "knot": 9}, **between(1, 5))], {}, "weakly_identified"),
        ([term(PRIOR, "log")], {"values": EVEN, "values_are": "Observed"}, "observed_values"),
        (
            [
                term(normal(-1, 1), modeled_as="log10", **between(0, 1e6)),
                term(normal(0.25, 1), "square", modeled_as="log10"),
            ],
            {},
            "direction_changes",
        ),
        ([term(normal(-1, 1), range={"lower": 0}), term(normal(0.25, 1), "square")], {}, "direction_changes"),
        (
            [term(normal(-1, 1), **between(0, 4)), term(normal(0.25, 1), "square"), term(PRIOR, marker="n", times="m")],
            {},
            "direction_changes",
        ),
        ([term(PRIOR, "square", **between(1, 5))], {"values": cohort([-4, -2, 2, 3])}, "symmetric_link"),
        ([term(PRIOR, **between(-1, 5)), term(PRIOR, "log", unit="g/L")], {}, "outside_domain"),
        (
            [term(PRIOR), term(PRIOR, "log", unit="MG/DL")],
            {"values": cohort([-1, 2]), "contrasts": [{"from": 1, "to": 2}]},
            "outside_domain",
        ),
        ([term(PRIOR, modeled_as="logit", unit="fraction", **between(10, 90))], {}, "outside_domain"),
        ([term(PRIOR, modeled_as="log", **between(-3, -1))], {}, "outside_domain"),
        ([term(PRIOR, "log", **between(1, 10))], {"contrasts": [{"ratio": 100}]}, "extrapolation"),
        ([term(normal(0, 2))], {"contrasts": [{"by": 10}]}, "prior_too_wide"),
        ([term(normal(0, 0.02))], {"contrasts": [{"by": 10}], "plausibility": {"widest": 1.2}}, "prior_too_wide"),
        ([term(normal(0, 1e-4))], {"contrasts": [{"by": 10}]}, "prior_too_narrow"),
        ([term(normal(0.1, 0.3, lower=0))], {}, "sign_restricted"),
    ],
)
def test_each_unsound_specification_is_caught(terms, more, code):
    assert code in codes(diagnose(*terms, **more), "warning", "error")


@pytest.mark.parametrize(
    ("terms", "more"),
    [
        ([term(normal(0, 0.02), **between(60, 250))], {"contrasts": [{"from": 60, "to": 110}]}),
        ([term(PRIOR, "log", **between(0.3, 30))], {"contrasts": [{"from": 1, "ratio": 2}], "values": EVEN}),
        (
            [term(PRIOR, modeled_as="log", **between(0, 30))],
            {"contrasts": [{"ratio": 2}], "values": cohort([-2, 0, 3])},
        ),
        ([term(PRIOR, modeled_as="log", modeled_shift=1)], {"contrasts": [{"from": 0, "to": 3}]}),
        ([term(normal(1, 1), **between(-3, 4)), term(normal(0, 1), "square")], {}),
        ([term(normal(0, 0.01), "square", **between(0, 9))], {"contrasts": [{"from": 2, "to": 4}, {"by": 0}]}),
    ],
)
def test_a_sound_specification_raises_no_warning(terms, more):
    assert codes(diagnose(*terms, **more), "warning", "error") == set()


def test_what_could_not_be_checked_is_said():
    (finding,) = diagnose(term(PRIOR, "log", unit="units"))["findings"]
    assert finding["code"] == "undocumented_scale"
    assert all(words in finding["message"] for words in ("'units'", "range", "add a contrast"))


def test_values_are_refused_where_their_scale_is_unclear():
    terms = [term(PRIOR), term(PRIOR, modeled_as="log")]
    assert refusal("diagnostics", terms=terms, values=[{"value": 1}])["code"] == "ambiguous_unit"


def test_other_operations_report_the_same_findings():
    unsound = [term(normal(0, 0.01), "square", **between(-3, 4))]
    expected = [finding for finding in diagnose(*unsound)["findings"] if finding["severity"] == "warning"]
    assert answer("hazard-ratios", terms=unsound, contrasts=[{"from": 1, "to": 3}])["findings"] == expected


@pytest.mark.parametrize("lag", [2, 3])
@pytest.mark.parametrize(("steps", "share"), [(["sqrt"], 0), ([standardize(-1, 1), "log"], 0), (["log"], 1)])
def test_an_area_lagged_beyond_follow_up_is_zero_for_everyone(lag, steps, share):
    population = {"mean": [1, 0], "covariance": [[1, 0], [0, 0.1]], "follow_up": 24, "time_unit": "month"}
    lagged = term(PRIOR, *steps, feature="area", lag=lag, time_unit="year")
    assert answer("diagnostics", terms=[lagged], populations=[population])["domain"][0]["p_outside"] == share
