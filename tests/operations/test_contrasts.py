"""How a row is read. With every coefficient fixed at 1, the log hazard ratio is the terms' total difference."""

import math

import pytest
from scipy.special import expit, logit

from tests.support import answer, fixed, refusal, standardize, term

ONE = fixed(1)
YEARLY = {"time_unit": "year"}
LOG_SLOPE = {"modeled_as": "log", "feature": "slope", **YEARLY}
TREATED = {"marker": "treated", "feature": "covariate", "prior": fixed(0)}
INTERACTION = [term(ONE, times="treated"), TREATED]
LAGS = [term(ONE, lag=6, time_unit="month"), term(fixed(10))]
WINDOWS = [term(ONE, feature="area", window=2, **YEARLY), term(fixed(10), feature="area", **YEARLY)]


def one(*steps, **fields):
    return [term(ONE, *steps, **fields)]


def together(*rows):
    return [{"label": "A", **row} for row in rows]


@pytest.mark.parametrize(
    ("terms", "rows", "difference"),
    [
        (one("sqrt"), {"from": 0, "to": 9}, 3),
        (one({"kind": "power", "exponent": 3}), {"from": -1, "to": 2}, 9),
        (one({"kind": "power", "exponent": -0.5}), {"from": 4, "ratio": 4}, -0.25),
        (one("exp"), {"from": 1, "by": -1}, 1 - math.e),
        (one("expit"), {"from": 2, "to": -1}, expit(-1) - expit(2)),
        (one("abs"), {"from": -3, "to": 1}, -2),
        (one({"kind": "hinge", "knot": 2}), {"from": 1, "to": 5}, 3),
        (one({"kind": "log", "base": 10}), {"ratio": 100}, 2),
        (one(standardize(5, 2), "square"), {"from": 5, "to": 9}, 4),
        (one("square", "log"), {"ratio": 3}, math.log(9)),
        (one("square"), {"from": 1e6, "by": 1e-6}, 2 + 1e-12),
        (one("square"), {"by": 0}, 0),
        (one(modeled_as="log2"), {"ratio": 8}, 3),
        (one(modeled_as="log", modeled_shift=1), {"from": 0, "to": 3}, math.log(4)),
        (one(modeled_as="sqrt"), {"from": 100, "to": 400}, 10),
        (one(modeled_as="logit"), {"from": 0.2, "to": 0.5}, -logit(0.2)),
        (one(modeled_as="logit", unit="fraction"), {"from": 20, "to": 50, "unit": "%"}, -logit(0.2)),
        (one("exp", modeled_as="log"), {"by": 5}, 5),
        (one(modeled_as="log", feature="average"), {"ratio": 2}, math.log(2)),
        (one(**LOG_SLOPE), {"ratio": 1.5}, math.log(1.5)),
        (one(**LOG_SLOPE), {"ratio": 1.5, "time_unit": "month"}, 12 * math.log(1.5)),
        (one(modeled_as="log10", feature="change"), {"ratio": 0.1}, -1),
        (one(**LOG_SLOPE), {"by": 0.1, "unit": "Modeled"}, 0.1),
        (one("square", modeled_as="log", reference_sd=0.5), {"from": math.e, "by": 2, "unit": "SD"}, 3),
        ([term(ONE, modeled_as="log", reference_sd=1), term(ONE)], {"from": 1, "by": 1, "unit": "sd"}, math.e),
        (one(feature="slope", reference_sd=3, **YEARLY), {"by": 2, "unit": "sd", "time_unit": "day"}, 6),
        (one(), {"by": 1, "unit": "g/L"}, 100),
        (one(unit="10 mg/dL"), {"by": 5, "unit": "MG/DL"}, 0.5),
        (one("log", marker="bilirubin"), {"from": 17, "to": 34, "unit": "µmol/L"}, math.log(2)),
        (one(marker="HbA1c", unit="%"), {"by": 11, "unit": "mmol/mol"}, 11 * 0.09148),
        (
            one("log", marker="HbA1c", unit="%"),
            {"from": 40, "ratio": 2, "unit": "mmol/mol"},
            math.log((80 * 0.09148 + 2.152) / (40 * 0.09148 + 2.152)),
        ),
        (one(feature="slope", **YEARLY), {"by": 1, "time_unit": "Days"}, 365.25),
        (one(feature="acceleration", **YEARLY), {"by": 1, "time_unit": "mo"}, 144),
        (one(feature="area", **YEARLY), {"by": 24, "time_unit": "month", "unit": "g/L"}, 200),
        (one(feature="random_slope", **YEARLY), {"by": 1, "time_unit": "month"}, 12),
        ([term(ONE), term(ONE, "square")], {"from": 1, "to": 3}, 2 + 8),
        ([term(ONE), term(ONE, "square", unit="g/L")], {"from": 0, "by": 100, "unit": "mg/dL"}, 101),
        (LAGS, {"lag": 0.5, "time_unit": "year", "by": 1}, 1),
        (LAGS, {"lag": 0, "by": 1}, 10),
        (WINDOWS, {"window": 2, "by": 1}, 1),
        (WINDOWS, {"by": 1}, 10),
        (one(marker="Glucose"), {"marker": "GLUCOSE", "feature": "Value", "by": 2}, 2),
        (INTERACTION, together({"marker": "m", "by": 3}, {"marker": "treated", "from": 2, "to": 2}), 6),
        (INTERACTION, together({"marker": "m", "from": 1, "to": 4}, {"marker": "treated", "from": 2, "to": 5}), 18),
    ],
)
def test_the_difference(terms, rows, difference):
    result = answer("hazard-ratios", terms=terms, contrasts=rows)["hazard_ratios"]
    assert [row["log_median"] for row in result] == [pytest.approx(difference, rel=1e-13)]


@pytest.mark.parametrize(
    ("terms", "rows", "code", "path"),
    [
        (one("log"), [{"from": 1, "to": 2}, {"from": 0, "to": 2}], "outside_domain", "contrasts[1].from"),
        (one(modeled_as="log"), {"from": 1, "by": -1}, "outside_domain", "contrasts[0].by"),
        (one("sqrt"), {"from": 1, "to": -1}, "outside_domain", "contrasts[0].to"),
        (one(modeled_as="logit"), {"from": 0.5, "to": 1}, "outside_domain", "contrasts[0].to"),
        (one({"kind": "power", "exponent": -1}), {"from": 0, "to": 1}, "outside_domain", "contrasts[0].from"),
        (one("square"), [{"by": 0}, {"by": 1}], "start_required", "contrasts[1].from"),
        (one(modeled_as="log"), {"by": 1}, "start_required", "contrasts[0].from"),
        (one(modeled_as="logit", unit="%"), {"from": 0.4, "to": 0.5}, "ambiguous_unit", "terms[0].unit"),
        (one(), {"ratio": 2}, "start_required", "contrasts[0].from"),
        (one(), {"to": 2}, "start_required", "contrasts[0].from"),
        (one(modeled_as="log", modeled_shift=1), {"ratio": 2}, "start_required", "contrasts[0].from"),
        (one("log", marker="HbA1c", unit="%"), {"ratio": 2, "unit": "mmol/mol"}, "start_required", "contrasts[0].from"),
        (INTERACTION, {"marker": "m", "by": 3}, "start_required", "contrasts[0]"),
        (one(), {"by": 1, "to": 2}, "invalid_request", "contrasts[0]"),
        (one(), {"from": 1}, "invalid_request", "contrasts[0]"),
        (one(**LOG_SLOPE), {"by": 5}, "ambiguous_unit", "contrasts[0].unit"),
        (one(**LOG_SLOPE), {"by": 5, "unit": "mg/dL"}, "ambiguous_unit", "contrasts[0].unit"),
        (one(**LOG_SLOPE, modeled_shift=1), {"ratio": 2}, "invalid_request", "contrasts[0].ratio"),
        (one(feature="slope", **YEARLY), {"ratio": 2}, "invalid_request", "contrasts[0].ratio"),
        (one(), {"by": 1, "unit": "sd"}, "invalid_request", "contrasts[0].unit"),
        (one(), {"by": 1, "unit": "mmol/L"}, "incompatible_units", "contrasts[0].unit"),
        ([term(ONE), term(ONE, "square", unit="g/L")], {"by": 1}, "ambiguous_unit", "contrasts[0].unit"),
        (
            [*one(feature="slope", **YEARLY), *one("square", feature="slope", time_unit="day")],
            {"by": 1},
            "ambiguous_unit",
            "contrasts[0].time_unit",
        ),
        ([*one(), *one(feature="slope", **YEARLY)], {"by": 1}, "invalid_request", "contrasts[0].feature"),
        ([*one(), TREATED], {"by": 1}, "invalid_request", "contrasts[0].marker"),
        (LAGS, {"by": 1}, "invalid_request", "contrasts[0].lag"),
        (one(), {"feature": "slope", "by": 1}, "invalid_request", "contrasts[0].feature"),
        (one(), together({"by": 1}, {"by": 2}), "invalid_request", "contrasts[0].label"),
        (one(), together({"by": 1}, {"from": 1, "to": 2}), "invalid_request", "contrasts[1].label"),
        (one("exp"), {"from": 0, "to": 900}, "limit_exceeded", "contrasts[0]"),
    ],
)
def test_a_row_that_has_no_one_meaning_is_refused(terms, rows, code, path):
    error = refusal("hazard-ratios", terms=terms, contrasts=rows)
    assert (error["code"], error["path"]) == (code, path)


def test_labels_join_rows_in_order_of_first_appearance():
    terms = [term(ONE), term(fixed(10), marker="n")]
    rows = [
        {"label": "B", "marker": "m", "by": 1},
        {"marker": "n", "from": 1, "to": 3},
        {"label": "B", "marker": "n", "by": 4},
    ]
    result = answer("hazard-ratios", terms=terms, contrasts=rows)["hazard_ratios"]
    assert [(row["label"], row["log_median"]) for row in result] == [("B", 41), ("n 1 to 3 mg/dL", 20)]


def test_the_answer_shows_the_factor_it_used():
    result = answer("hazard-ratios", terms=one(marker="glucose"), contrasts=[{"by": 1, "unit": "mmol/L"}] * 2)
    assert result["conversions"] == [
        {"term": "glucose", "source": "mmol/L", "target": "mg/dL", "factor": 18.0156, "offset": 0}
    ]
