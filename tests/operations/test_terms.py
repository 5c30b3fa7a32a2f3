"""Which sets of terms make a model, and the ways in which people state a term's units."""

import math

import pytest

from tests.support import answer, codes, fixed, normal, refusal, standardize, term

N, YEAR = normal(), {"time_unit": "year"}
AGE = {"marker": "age", "feature": "covariate"}


def hinge(knot):
    return {"kind": "hinge", "knot": knot}


def log_ratio(stated, row):
    return answer("hazard-ratios", terms=[stated], contrasts=[row])["hazard_ratios"][0]["log_median"]


@pytest.mark.parametrize(
    "terms",
    [
        [term(N, name="relapse"), term(N, name="death")],
        [term(N), term(N, standardize(100, 12), unit="g/L")],
        [term(N, modeled_as="log2"), term(N, "sqrt", "log")],
        [term(N, feature="slope", **YEAR), term(N, feature="slope", time_unit="month")],
        [term(N), term(N, "square"), term(N, standardize(4, 1), "square")],
        [term(N, "square"), term(N, "abs", "square")],
        [term(N, "log"), term(N, "square", "log")],
        [term(N, "log"), term(N, "log", unit="mmol/L")],
        [term(N), term(N, hinge(5)), term(N, standardize(5, 2), "abs")],
        [term(N), term(N, lag=1, **YEAR), term(N, feature="change", window=12, time_unit="month")],
        [
            term(N, feature="area", **YEAR),
            term(N, feature="area", lag=1, **YEAR),
            term(N, feature="area", window=1, **YEAR),
        ],
        [term(N), term(N, **AGE), term(N, times="age"), term(N, times="m", **AGE)],
        [term(N, **AGE), term(N, "square", **AGE), term(N, times="age", **AGE)],
        [term(N, "exp", "exp", standardize(1e-99, 1e-99), "square")] * 2,
    ],
)
@pytest.mark.parametrize("operation", ["draws", "export"])
def test_linearly_dependent_terms_are_refused(terms, operation):
    more = {"n": 1, "seed": 1} if operation == "draws" else {"target": "stan", **YEAR}
    error = refusal(operation, terms=terms, **more)
    assert (error["code"], error["path"]) == ("duplicate_terms", f"terms[{len(terms) - 1}]")


@pytest.mark.parametrize(
    "terms",
    [
        [term(N, standardize(1e6, 1), {"kind": "power", "exponent": power}) for power in range(1, 15)],
        [term(N, hinge(1e6)), term(N, hinge(1e6 + 0.01))],
        [term(N, "log"), term(N, standardize(-1e-9, 1), "log")],
        [term(N, feature="area", window=1, **YEAR), term(N, feature="average", window=1, **YEAR)],
        [term(N, "log", feature="average"), term(N, feature="average", modeled_as="log")],
        [term(N), term(N, unit="points")],
    ],
)
def test_terms_that_are_only_alike_are_accepted(terms):
    assert len(answer("draws", terms=terms, n=1, seed=1)["coefficients"]) == len(terms)


@pytest.mark.parametrize(
    ("fields", "row", "expected"),
    [
        ({"modeled_as": "log"}, {"ratio": 2}, math.log(2)),
        ({"modeled_as": "log2"}, {"ratio": 8, "unit": "g/L"}, 3),
        ({"transform": [{"kind": "log"}]}, {"ratio": 2}, math.log(2)),
        ({"modeled_as": "log", "modeled_shift": 1}, {"from": 1, "ratio": 3}, math.log(2)),
        ({"modeled_as": "log"}, {"from": 100, "to": 300, "unit": "mg/dL"}, math.log(3)),
        ({"modeled_as": "log"}, {"from": 1, "to": 3, "unit": "modeled"}, 2),
        ({}, {"from": 50, "ratio": 1.2}, 10),
    ],
)
def test_a_covariate_takes_a_ratio(fields, row, expected):
    assert log_ratio(term(fixed(1), feature="covariate", **fields), row) == pytest.approx(expected)


def test_a_bare_number_for_a_logged_covariate_is_ambiguous():
    stated = term(N, feature="covariate", modeled_as="log")
    assert refusal("hazard-ratios", terms=[stated], contrasts=[{"by": 1}])["code"] == "ambiguous_unit"


EGFR = {"marker": "eGFR", "unit": "mL/min/1.73m2", "feature": "slope", "prior": fixed(1), **YEAR}


@pytest.mark.parametrize(
    ("change", "unit", "expected"),
    [
        ({}, "mL/min/1.73m2/year", 1),
        ({}, "mL/min/1.73m² per month", 12),
        ({}, "mL/s/1.73m2/yr", 60),
        ({"reference_sd": 3}, "SD/year", 3),
        ({"unit": "mL/min"}, "mL/min", 1),
        ({"unit": "mL/min"}, "mL/s", 60),
        ({"unit": "mL/min/1.73m2/year"}, "mL/min/1.73m2/month", 12),
        ({"unit": "mL/min/1.73m2/year", "time_unit": None}, "mL/min/1.73m2", 1),
        ({"unit": "mg/dL", "feature": "area"}, "mg/dL*month", 1 / 12),
        ({"unit": "mg/dL", "feature": "acceleration"}, "mg/dL/month^2", 144),
    ],
)
def test_a_slopes_unit_may_hold_its_time(change, unit, expected):
    assert log_ratio(EGFR | change, {"by": 1, "unit": unit}) == pytest.approx(expected)


@pytest.mark.parametrize(
    ("change", "row", "path"),
    [
        ({}, {"unit": "mL/min/1.73m2/year", "time_unit": "month"}, "contrasts[0].time_unit"),
        ({"unit": "mL/min/1.73m2/month"}, {}, "terms[0].time_unit"),
    ],
)
def test_two_time_units_for_one_slope_are_refused(change, row, path):
    error = refusal("hazard-ratios", terms=[EGFR | change], contrasts=[{"by": 1, **row}])
    assert (error["code"], error["path"]) == ("ambiguous_unit", path)


@pytest.mark.parametrize(
    ("marker", "own", "other"), [("mL", "year", "month"), ("mm", "day", "week"), ("points", "year", "day")]
)
def test_a_slopes_time_is_never_converted_twice(marker, own, other):
    slope = term(fixed(1), unit=f"{marker}/{own}", feature="slope", time_unit=own)
    there = {"unit": f"{marker}/{other}", "time_unit": other}
    error = refusal("hazard-ratios", terms=[slope], contrasts=[{"by": 1, **there}])
    assert (error["code"], error["path"]) == ("ambiguous_unit", "contrasts[0].unit")
    error = refusal("rescale", terms=[slope], to=[slope | there | {"prior": None}])
    assert (error["code"], error["path"]) == ("ambiguous_unit", "to[0].unit")
    days = {"year": 365.25, "month": 365.25 / 12, "week": 7, "day": 1}
    assert log_ratio(slope, {"by": 1, "unit": there["unit"]}) == pytest.approx(days[own] / days[other])


@pytest.mark.parametrize("unit", ["mg/L", None])
def test_a_logged_covariates_range_is_in_its_natural_unit(unit):
    crp = term(N, unit=unit, feature="covariate", modeled_as="log", range={"lower": 0.5, "upper": 50})
    modeled = answer("curves", terms=[crp], reference=0, unit="modeled", points=2)["curve"]
    assert [row["at"] for row in modeled] == pytest.approx([math.log(0.5), math.log(50)])
    for ratio, beyond in ((99, False), (101, True)):
        assert ("extrapolation" in codes(answer("diagnostics", terms=[crp], contrasts=[{"ratio": ratio}]))) == beyond
    if unit:
        assert [row["at"] for row in answer("curves", terms=[crp], reference=1, unit=unit, points=2)["curve"]] == [
            0.5,
            50,
        ]
        moved = answer("rescale", terms=[crp], to=[crp | {"unit": "mg/dL", "prior": None, "range": None}])
        assert moved["terms"][0]["range"] == pytest.approx({"lower": 0.05, "upper": 5})
