"""Each name is read as what its fitter multiplies the coefficient by, or is refused."""

import math

import pytest
from hypothesis import given
from hypothesis import strategies as st

from tests.support import answer, refusal, reply_to

LOG2 = math.log(2)
Y = "value(log(y))"
NS = "ns(year, k = c(3, 6), B = c(0, 14.5))"
DRUG = {"factors": [{"variable": "drug", "levels": ["placebo", "D-penicil"]}]}
PLAIN = {"responses": [{"response": "y", "link": "identity"}]}
LOGGED = {"responses": [{"response": "log(y)", "link": "identity"}, {"response": "z", "link": "logit"}]}
CR = {"cause_variable": "CR"}
ONE_LOGGED = {"responses": LOGGED["responses"][:1]}
JM = {"method": "weibull-PH-aGH", **ONE_LOGGED}


def request(source, columns, **more):
    units = [{"marker": "y", "unit": "mg/dL"}, {"marker": "z", "unit": "fraction"}]
    return {"source": source, "columns": columns, "units": units, "time_unit": "year", "time_variable": "year"} | more


def known(imported, coefficients):
    """The imported terms, with each coefficient fixed at the value of its column."""
    means = [0.0 if column is None else coefficients[column] for column in imported["columns"]]
    joint = {"family": "multivariate_normal", "mean": means, "covariance": [[0] * len(means)] * len(means)}
    return {"terms": imported["terms"], "causes": imported["causes"], "joint_prior": joint}


def log_ratios(source, coefficients, rows, **more):
    imported = answer("import", **request(source, list(coefficients), **more))
    contrasts = [{"label": "one", **row} for row in rows]
    found = answer("hazard-ratios", **known(imported, coefficients), contrasts=contrasts)
    return [row["log_median"] for row in found["hazard_ratios"]]


def move(marker, start, end):
    return {"marker": marker, "from": start, "to": end}


@pytest.mark.parametrize(
    ("source", "column", "more", "formula"),
    [
        ("jmbayes2", "area.of.birth", {}, "area.of.birth"),
        ("jmbayes2", "velocity(log(y))", {}, "slope(log(y))"),
        ("jmbayes2", 'slope(log(y), eps = 1e-04, direction = "back")', {}, "slope(log(y))"),
        ("jmbayes2", 'slope(log(y), eps = 1, direction = "back")', {}, "rate(log(y), window 1 year)"),
        ("jmbayes2", "acceleration(sqrt(y))", {}, "acceleration(sqrt(y))"),
        ("jmbayes2", "area(log(y + 1))", {}, "average(log(y + 1))"),
        ("jmbayes2", "area(log1p(y), 2)", {}, "average(log(y + 1), window 2 year)"),
        ("jmbayes2", "Delta(log(y, 10))", {}, "rate(log10(y))"),
        ("jmbayes2", "Delta(log2(y), time_window = 2, stand = F)", {}, "change(log2(y), window 2 year)"),
        ("jmbayes2", "vabs(Delta(y, standardise = FALSE))", PLAIN, "abs(change(y))"),
        ("jmbayes2", "vlog(value(y))", PLAIN, "log(y)"),
        ("jmbayes2", "poly3(value(y))", PLAIN, "y^3"),
        ("jmbayes2", "vexpit(value(z))", LOGGED, "expit(logit(z))"),
        (
            "jmbayes2",
            "value(ly)",
            {"responses": [{"response": "ly", "link": "identity", "stands_for": "log(y)"}]},
            "log(y)",
        ),
        ("jmbayes2", f"{Y}:log(year)", {}, "log(y) × log(t)"),
        ("jmbayes2", f"year:{Y}", {}, "log(y) × t"),
        ("rstanarm", "Assoc|Long1|etaauc", LOGGED, "area(log(y))"),
        ("rstanarm", "Assoc|Long1|muvalue", LOGGED, "log(y)"),
        ("rstanarm", "Assoc|Long2|etaslope", LOGGED, "slope(logit(z))"),
        ("rstanarm", "Assoc|Long2|muvalue", LOGGED, "expit(logit(z))"),
        ("rstanarm", "Assoc|Long1|etavalue:Long1|etavalue", PLAIN, "y^2"),
        ("rstanarm", "Assoc|Long1|etaslope:year", PLAIN, "slope(y) × t"),
        (
            "rstanarm",
            "Assoc|Long1|etavalue",
            {"responses": [{"response": "y", "link": "log", "lag": 2}]},
            "value(log(y), lag 2 year)",
        ),
        ("rstanarm", "Event|I((age - 50)/10)", {}, "(age - 50) / 10"),
        ("jm", "Assoct(lag=0.5)", JM, "value(log(y), lag 0.5 year)"),
        ("jm", "Assoct.s", JM | {"deriv_form": "area"}, "area(log(y))"),
        ("inlajoint", "Beta for CV_L2_S1", LOGGED, "logit(z)"),
        ("inlajoint", "CS2_L1_S1", LOGGED, "acceleration(log(y))"),
        ("inlajoint", "SRE_Intercept_L1_S1", PLAIN, "random_intercept(y)"),
        ("inlajoint", "SRE_year_L1_S1", PLAIN, "random_slope(y)"),
        ("inlajoint", "drugDpenicil_S1", {}, "drugDpenicil"),
        ("jmpost", "link_dsld", PLAIN, "slope(y)"),
        ("jmpost", "link_growth", PLAIN | {"method": "LongitudinalSteinFojo"}, "log(growth_rate(y))"),
        ("jmpost", "link_growth", PLAIN | {"method": "LongitudinalRandomSlope"}, "slope(y)"),
        ("jmpost", "link_ttg", PLAIN | {"method": "LongitudinalSteinFojo"}, "time_to_growth(y)"),
        ("jmpost", "beta_os_cov[2]", {"covariates": ["age", "log(crp)"]}, "log(crp)"),
        ("coxph", "I(age^-2)", {}, "age^-2"),
        ("coxph", "I(pmax(age - 60, 0))", {}, "max(age - 60, 0)"),
        ("coxph", "`body mass`", {}, "body mass"),
        ("coxph", "year", {}, "year"),
    ],
)
def test_what_a_name_multiplies(source, column, more, formula):
    (row,) = answer("import", **request(source, [column], **more))["imported"]
    assert (row["column"], row["formula"]) == (column, formula)


def test_a_spline_of_time_is_rs():
    coefficients = {Y: 1, f"{Y}:{NS}1": 0.2, f"{Y}:{NS}2": -0.3, f"{Y}:{NS}3": 0.4}
    # log(2) * (1 + ns(5, knots = c(3, 6), Boundary.knots = c(0, 14.5)) %*% c(0.2, -0.3, 0.4))
    assert log_ratios("jmbayes2", coefficients, [{"ratio": 2, "time": 5}]) == pytest.approx([0.506980484220986])


@pytest.mark.parametrize(
    ("order", "count", "time", "weights"),
    [
        ("", 2, 1, [1 / 3, 0]),
        ("", 2, 4, [2 / 3, 1 / 3]),
        ("", 2, 12, [0, 1 / 3]),
        (", ord = 1", 3, 3, [0, 1, 0]),
        (", ord = 1", 3, 16, [0, 0, 0]),
    ],
)
def test_tv_is_hats_or_steps_that_end_at_the_last_knot(order, count, time, weights):
    coefficients = {f"{Y}:tv(year, knots = c(0, 3, 6, 15){order}){k}": 10.0**k for k in range(1, count + 1)}
    expected = LOG2 * sum(a * b for a, b in zip(weights, coefficients.values(), strict=True))
    assert log_ratios("jmbayes2", coefficients, [{"ratio": 2, "time": time}]) == pytest.approx([expected])


def test_intervals_that_follow_each_other_are_one_basis():
    coefficients = {"I(age >= 40 & age < 60)TRUE": 1, "I(as.numeric(age >= 60))": 10}
    found = [log_ratios("coxph", coefficients, [move("age", 30, end)])[0] for end in (40, 59, 60)]
    assert found == pytest.approx([1, 1, 10])


def test_time_in_another_unit_leaves_the_slope_in_the_datas():
    row = {"feature": "slope", "by": 0.5, "unit": "modeled/year", "time": 2, "time_unit": "year"}
    assert log_ratios("jmbayes2", {"slope(log(y)):log(year * 12)": 3}, [row]) == pytest.approx([1.5 * math.log(24)])


def test_a_factor_with_and_without_the_main_effect_is_one_model():
    with_main = {Y: 1.0, f"{Y}:drugD-penicil": 0.5, "drugD-penicil": -0.2}
    without = {f"{Y}:drugplacebo": 1.0, f"{Y}:drugD-penicil": 1.5, "drugD-penicil": -0.2}
    for rows, expected in [
        ([move("y", 1, 2), move("drugD-penicil", 0, 0)], LOG2),
        ([move("y", 1, 2), move("drugD-penicil", 1, 1)], 1.5 * LOG2),
        ([move("y", 3, 3), move("drugD-penicil", 0, 1)], 0.5 * math.log(3) - 0.2),
    ]:
        assert log_ratios("jmbayes2", with_main, rows) == pytest.approx([expected])
        assert log_ratios("jmbayes2", without, rows, **DRUG) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("coefficients", "more"),
    [
        ({f"{Y}:CRtransplanted": 1, f"{Y}:CRdead": 3}, {}),
        ({f"{Y}:strata(CR)CR=transplanted": 1, f"{Y}:strata(CR)CR=dead": 3}, {}),
        ({Y: 1, f"{Y}:CRdead": 2}, {"causes": ["transplanted", "dead"]}),
        ({Y: 1, f"{Y}:CRdead": 2, "CRP": 5}, {"factors": [{"variable": "CR", "levels": ["transplanted", "dead"]}]}),
        ({Y: 1, f"{Y}:CRdead": 2, "age:strata(CR)transplanted": 7, "age:strata(CR)dead": 9}, {}),
    ],
)
def test_causes_by_level_or_as_an_excess(coefficients, more):
    assert answer("import", **request("jmbayes2", list(coefficients), **CR, **more))["causes"] == [
        "transplanted",
        "dead",
    ]
    found = log_ratios("jmbayes2", coefficients, [{"marker": "y", "ratio": 2}], **CR, **more)
    assert found == pytest.approx([LOG2, 3 * LOG2])


def test_a_stratum_in_a_product_has_a_term_with_no_column():
    columns, factors = ["y", "y:strata(sex)f"], [{"variable": "strata(sex)", "levels": ["m", "f"]}]
    imported = answer("import", **request("coxph", columns, factors=factors))
    assert (imported["columns"], imported["terms"][2]["marker"]) == ([*columns, None], "strata(sex)f")


def test_inlajoint_numbers_its_causes():
    coefficients = {"CV_L1_S2": 3, "CV_L1_S1": 1, "age.X.sex_S1": 0.5, "sex_S1": 9}
    rows = [move("y", 1, 2), move("age", 50, 52), move("sex", 1, 1)]
    assert log_ratios("inlajoint", coefficients, rows, causes=["a", "b"], **LOGGED) == pytest.approx(
        [LOG2 + 1, 3 * LOG2]
    )


def test_rstanarms_products_and_scale():
    coefficients = {"Assoc|Long1|etavalue": 2, "Assoc|Long1|etavalue:trt": 3, "Assoc|Long1|etavalue:Long2|muvalue": 5}
    rows = [move("y", 1, 2), move("trt", 1, 1), move("z", 0.2, 0.2)]
    assert log_ratios("rstanarm", coefficients, rows, **LOGGED) == pytest.approx([6 * LOG2])
    scaled = [{"response": "y", "link": "identity", "scale_assoc": 0.1}]
    assert log_ratios("rstanarm", {"Assoc|Long1|etavalue": 2}, [{"by": 5}], responses=scaled) == pytest.approx([1])


def test_columns_follow_the_coefficients_and_a_new_order_is_pointed_out():
    sent = [f"{Y}:CR{cause}:{NS}{k}" for k in (1, 2, 3) for cause in "ab"]
    imported = answer("import", **request("jmbayes2", sent, **CR))
    assert imported["columns"] == sent[::2] + sent[1::2]
    assert [finding["severity"] for finding in imported["findings"]] == ["warning"]
    assert answer("import", **request("jmbayes2", imported["columns"], **CR))["findings"] == []


@pytest.mark.parametrize(
    ("source", "read", "others", "more"),
    [
        ("jmbayes2", Y, ["chain", "bs_gammas_1", "tau_bs_gammas", "D[2, 1]", "sigmas_1", f"{NS}1"], {}),
        (
            "rstanarm",
            "Assoc|Long1|etavalue",
            ["Long1|year", "Event|(Intercept)", "b[Long1|(Intercept) id:1]", "Event|b-splines-coef6", "lp__"],
            LOGGED,
        ),
        ("jm", "Assoct", ["(Intercept)", "log(shape)"], JM),
        ("jm", "Assoct", ["bs1", "bs2(dead)"], JM | {"method": "spline-PH-aGH"}),
        ("inlajoint", "CV_L1_S1", ["year_L1", "Intercept_S1", "Baseline risk (variance)_S1"], LOGGED),
        ("jmpost", "link_identity", ["lm_sf_mu_ks[1]", "sm_weibull_ph_lambda", ".draw"], PLAIN),
    ],
)
def test_other_parameters_are_passed_over_and_listed(source, read, others, more):
    imported = answer("import", **request(source, [*others, read], **more))
    assert (imported["columns"], [row["column"] for row in imported["passed_over"]]) == ([read], others)


def test_spreads_become_reference_sds_and_natural_ranges():
    spreads = [
        {"column": Y, "sd": 1.1, "lower": -LOG2, "upper": 3 * LOG2},
        {"column": "slope(log(y))", "sd": 0.14, "lower": -0.2, "upper": 0.6},
        {"column": "age", "sd": 10},
    ]
    columns = [f"poly2({Y})", "slope(log(y))", "log(age)"]
    value, slope, age = answer("import", **request("jmbayes2", columns, spreads=spreads))["terms"]
    assert (value["reference_sd"], value["range"]) == (1.1, pytest.approx({"lower": 0.5, "upper": 8}))
    assert (slope["reference_sd"], slope["range"]) == (0.14, {"lower": -0.2, "upper": 0.6})
    assert (age["reference_sd"], age["range"]) == (10, None)


@pytest.mark.parametrize(
    "later", [{"column": Y, "sd": 2}, {"column": Y, "lower": 0, "upper": 1}, {"column": "value(log( y ))", "sd": 2}]
)
def test_a_later_spread_cannot_replace_an_earlier_one(later):
    first = {"column": Y, "sd": 1.1}
    assert refusal("import", **request("jmbayes2", [Y], spreads=[first, later]))["path"] == "spreads[1]"
    assert answer("import", **request("jmbayes2", [Y], spreads=[first, first]))["terms"][0]["reference_sd"] == 1.1


@pytest.mark.parametrize(
    ("more", "path"),
    [
        ({"spreads": [{"column": Y, "upper": 1}]}, "spreads[0].lower"),
        ({"spreads": [{"column": Y, "lower": 1}]}, "spreads[0].upper"),
        ({"spreads": [{"column": "log(age)", "sd": 0.2}]}, "spreads[0].column"),
        ({"spreads": [{"column": f"vexp({Y})", "sd": 2}]}, "spreads[0].column"),
        ({"spreads": [{"column": f"{Y}:age", "sd": 2}]}, "spreads[0].column"),
        ({"responses": [{"response": "y", "link": "log", "lag": 1}]}, "responses[0].lag"),
        ({"responses": [{"response": "y", "link": "log", "scale_assoc": 2}]}, "responses[0].scale_assoc"),
    ],
)
def test_a_faulty_row_is_refused_at_its_field(more, path):
    assert refusal("import", **request("jmbayes2", [Y], **more))["path"] == path


@pytest.mark.parametrize(
    ("source", "column", "more", "path"),
    [
        ("coxph", "age", {"method": "weibull-AFT-aGH"}, "method"),
        ("coxph", "ly", {"responses": [{"response": "ly", "link": "identity", "stands_for": "log(y)"}]}, "responses"),
        ("jmbayes2", "slope(log(y))", {"deriv_form": "area"}, "deriv_form"),
        ("rstanarm", "Event|age", {"covariates": ["weight"]}, "covariates"),
        ("jmpost", "link_identity", JM, "method"),
        ("jm", "Assoct", JM | LOGGED, "responses[1]"),
        ("jmpost", "link_identity", LOGGED, "responses[1]"),
    ],
)
def test_a_fact_that_the_source_would_not_read_is_refused(source, column, more, path):
    assert refusal("import", **request(source, [column], **more))["path"] == path


@pytest.mark.parametrize(
    ("source", "columns", "method"),
    [("jm", ["Assoct", "log(shape)"], "weibull-PH-aGH"), ("jmpost", ["link_ttg"], "LongitudinalSteinFojo")],
)
def test_a_method_is_read_in_any_letter_case(source, columns, method):
    spellings = (method, method.lower(), method.upper())
    first, *others = (answer("import", **request(source, columns, method=each, **PLAIN)) for each in spellings)
    assert others == [first, first]


@pytest.mark.parametrize(
    ("source", "columns", "more", "path", "hint"),
    [
        # What a name cannot show.
        ("jmbayes2", ["value(z)"], {}, "responses", "GLMM"),
        ("jmbayes2", ["value(log(w))"], {}, "units", "unit of w"),
        ("jmbayes2", ["slope(log(y))"], {"time_unit": None}, "time_unit", "count time"),
        ("jmbayes2", [Y, f"{Y}:{NS}1"], {"time_variable": None}, "time_variable", "follow-up time"),
        ("jmbayes2", ["drugD-penicil", f"{Y}:drugplacebo"], {}, "factors", "drugplacebo may be"),
        ("jmbayes2", [Y, f"{Y}:year:drugplacebo"], {}, "factors", "drugplacebo may be"),
        ("jmbayes2", [f"{Y}:strata(CR)dead"], {}, "cause_variable", "competing events or groups"),
        ("jmbayes2", [Y, f"{Y}:CRdead"], CR, "causes", "every level"),
        ("jmbayes2", [f"{Y}:CRa", f"{Y}:CRb", "CRP"], CR, "causes", "starts like"),
        ("jmbayes2", [f"{Y}:CRa", f"{Y}:CRb", "age:CRP"], CR, "causes", "every level"),
        ("jmbayes2", [f"{Y}:strata(CR)c"], CR | {"causes": ["a", "b"]}, "causes", "the cause c"),
        ("rstanarm", ["Assoc|Long2|etavalue"], PLAIN, "responses", "submodel 2"),
        ("jm", ["Assoct"], ONE_LOGGED, "method", "accelerated"),
        ("jm", ["Assoct"], JM | {"method": "weibull-AFT-aGH"}, "method", "accelerated"),
        ("jm", ["Assoct.s"], JM, "deriv_form", "derivForm"),
        ("inlajoint", ["CV_L1_S2"], PLAIN, "causes", "submodel 2"),
        ("jmpost", ["link_ttg"], PLAIN | {"method": "LongitudinalGSF"}, "method", "depends on the model"),
        ("jmpost", ["beta_os_cov[1]"], {}, "covariates", "in order"),
        ("coxph", ["ns(age, df = 3)1"], {}, "bases", "knots"),
        ("coxph", ["ns(age, knots = 50)1"], {}, "bases", "knots"),
        ("coxph", ["rcs(age, 4)age"], {}, "bases", "knots"),
        ("coxph", [f"{NS}1"], {"bases": [{"call": NS, "knots": [3, 7]}]}, "bases", "other knots"),
        ("coxph", ["scale(age)"], {}, "scalings", "from the data"),
        # What JMbayes2 does not fit as it is named.
        ("jmbayes2", ["vlog2(value(y))"], PLAIN, "", "stands alone"),
        ("jmbayes2", ["poly2(vexpit(value(z)))"], LOGGED, "", "stands alone"),
        ("jmbayes2", ["Dexpit(value(z)):slope(z)"], LOGGED, "", "stands alone"),
        ("jmbayes2", [f"I({Y}^2)"], {}, "", "stands alone"),
        ("jmbayes2", ["vabs(Delta(log(y)))"], {}, "", "drops the standardise"),
        ("jmbayes2", [f"{Y}:value(z)"], LOGGED, "", "left a factor"),
        ("jmbayes2", [f"{Y}:vexp({Y})"], {}, "", "left a factor"),
        ("jmbayes2", ["area(log(y), time_window = 2)", "Delta(log(y))"], {}, "", "one time_window"),
        ("jmbayes2", ["slope(log(y))", 'slope(log(y), eps = 1, direction = "back")'], {}, "", "one eps"),
        ("jmbayes2", ["age", "area(log(y)):age"], {}, "", "off by a constant"),
        ("jmbayes2", [f"{Y}:ns(year, df = 3)1"], {}, "", "different ones"),
        (
            "jmbayes2",
            ["slope(log(labvalue))"],
            {"units": [{"marker": "labvalue", "unit": "g/L"}]},
            "",
            "fitted value()",
        ),
        # What no term can say.
        ("jmbayes2", ["slope(log(y), eps = 1)"], {}, "", "looks ahead"),
        ("jmbayes2", ["coefs(log(y))"], {}, "", "zero_ind"),
        ("jmbayes2", ['value(log(y), IE_time = "t")'], {}, "", "arguments x"),
        ("jmbayes2", ["area(log(y), time_window = w)"], {}, "", "not written as a number"),
        ("jmbayes2", ["value(log(y/10))"], {}, "", "A response is read"),
        ("jmbayes2", [f"{Y}:I(year^2)"], {}, "", "Time is read"),
        ("jmbayes2", [f"{Y}:I(year > 5)TRUE"], {}, "", "Periods"),
        ("jmbayes2", [f"{Y}:a:b"], {}, "", "two quantities"),
        (
            "jmbayes2",
            [f"{Y}:stageI"],
            {"factors": [{"variable": "stage", "levels": ["I", "II", "III"]}]},
            "",
            "main effect",
        ),
        ("jmbayes2", ["Assoc|Long1|etavalue"], {}, "", "another package"),
        ("jmbayes2", ["slope(log(y))", "velocity(log(y))"], {}, "", "means the same"),
        ("rstanarm", ["Assoc|Long2|muauc"], LOGGED, "", "of the mean"),
        ("rstanarm", ["Assoc|Long1|b[(Intercept)]"], LOGGED, "", "etavalue"),
        ("jm", ["T.alpha"], JM, "", "summary()"),
        ("inlajoint", ["SRE_L1_S1"], PLAIN, "", "SRE_ind"),
        ("inlajoint", ["NL_CV_L1_S1"], PLAIN, "", "SRE_ind"),
        ("inlajoint", ["IDIntercept_S1_S2"], {"causes": ["a", "b"]}, "", "frailty"),
        ("coxph", ["age", "age"], {}, "columns[0]", "Two columns"),
        ("coxph", [f"{NS}1"], {}, "", "only 1 of them"),
        ("coxph", [f"{NS}4"], {}, "", "only 3 columns"),
        ("coxph", ["bs(age, intercept = TRUE)1"], {}, "", "intercept"),
        ("coxph", ["bs(age, d = 2)1"], {}, "", "each given once"),
        ("coxph", ["I(age >= 40 & age < 60)TRUE"], {}, "", "only 1 of them"),
        ("coxph", ["poly(age, 2)1"], {}, "", "orthogonal"),
        ("coxph", ["age", "age'"], {}, "", "another package"),
        ("coxph", ["stage.L"], {}, "", "ordered factor"),
        ("coxph", ["age_1:2"], {}, "", "does not start with a variable"),
        ("coxph", ["tt(age)"], {}, "", "tt() is not read"),
        ("jmbayes2", ["value.log.y.."], {}, "", "check.names = FALSE"),
        ("jmbayes2", ["sexf.slope.y."], {}, "", "check.names = FALSE"),
        ("jmbayes2", ["vexpit.value.z...sexf"], {}, "", "check.names = FALSE"),
        ("rstanarm", ["Assoc.Long1.etavalue"], {}, "", "check.names = FALSE"),
        ("coxph", ["I(bili/k)"], {}, "", "symbols bili, k"),
        ("coxph", ["pmax(bili - k, 0)"], {}, "", "symbols bili, k"),
        ("coxph", ["I(-age)"], {}, "", "keep the sign"),
        ("coxph", ["I(age/weight)"], {}, "", "one variable and a number"),
        ("coxph", ["age", "I(age > 65)TRUE"], {}, "", "would not move"),
        ("coxph", ["age", "I(age/10)"], {}, "", "linear function of 'age'"),
        ("coxph", ["log(age, 1)"], {}, "", "base cannot be 1"),
        ("coxph", ['system("ls")'], {}, "", "system() is not read"),
        ("coxph", ["I(" + "(" * 100 + "a" + ")" * 101], {}, "", "nesting"),
        ("coxph", ["I(a" + " + 1" * 100 + ")"], {}, "", "nesting"),
        ("coxph", ["I(a * 1e999)"], {}, "", "beyond"),
    ],
)
def test_a_name_that_is_not_certain_is_refused_by_name(source, columns, more, path, hint):
    error = refusal("import", **request(source, columns, **more))
    assert error["path"] == (path or f"columns[{len(columns) - 1}]")
    assert hint in error["message"]
    assert path == "causes" or error["message"].startswith(repr(columns[-1]))


PIECES = [
    *(Y, NS, "value(", "slope(y", "Delta(y,", "ns(", "bs(a,", "rcs(a,", "tv(year,", "poly(a,raw=T)", "scale(a,", "I("),
    *("log(", "pmax(", "qlogis(", "strata(CR)", "c(", "c(1,2,3)", "a", "y", "year", "CR", "0", "1", "1e-99", "TRUE"),
    *("NULL", "knots=", "B=", ">=", "[,1]", *"()):,^*/-+`'\"&", "Assoc|Long1|etavalue", "Assoct", "_L1", "_S1"),
]


@given(
    st.sampled_from(["jmbayes2", "rstanarm", "jm", "inlajoint", "jmpost", "coxph"]),
    st.lists(st.lists(st.sampled_from(PIECES), min_size=1, max_size=8).map("".join), min_size=1, max_size=2),
)
def test_any_name_is_read_or_refused(source, columns):
    facts = {"jm": JM, "jmpost": ONE_LOGGED, "coxph": {}}.get(source, LOGGED)
    reply = reply_to("import", request(source, columns, **facts, **CR, causes=["a", "b"]))
    assert reply.status in (200, 422), reply.fault


def test_a_covariate_that_is_only_in_a_product_is_never_moved():
    imported = answer(
        "import", source="coxph", columns=["log(bili)", "log(bili):sexf"], units=[{"marker": "bili", "unit": "mg/dL"}]
    )
    body = {
        "terms": imported["terms"],
        "fitted": {"estimate": [1, 0.5], "covariance": [[1, 0], [0, 1]], "columns": imported["columns"]},
    }
    held = answer(
        "hazard-ratios", **body, contrasts=[row | {"label": "x"} for row in (move("bili", 1, 2), move("sexf", 1, 1))]
    )
    assert held["hazard_ratios"][0]["log_median"] == pytest.approx(1.5 * LOG2)
    assert (
        refusal(
            "hazard-ratios",
            **body,
            contrasts=[row | {"label": "x"} for row in (move("bili", 2, 2), move("sexf", 0, 1))],
        )["code"]
        == "not_expressible"
    )


def test_a_covariates_spread_holds_under_competing_risks():
    spreads = [{"column": "age_S1", "sd": 1.2}]
    imported = answer("import", source="inlajoint", columns=["age_S1", "age_S2"], causes=["a", "b"], spreads=spreads)
    assert [each["reference_sd"] for each in imported["terms"]] == [1.2, 1.2]


@pytest.mark.parametrize(
    ("columns", "more", "paths"),
    [
        ([Y, f"{Y}:year"], {"time_variable": "years"}, ["time_variable"]),
        ([Y, f"{Y}:CRdead"], {"cause_variable": "cr", "causes": ["dead", "tx"]}, ["cause_variable"]),
        (["age"], {"units": [{"marker": "Age", "unit": "year"}]}, ["units[0].marker"]),
        (["age"], {"spreads": [{"column": "agee", "sd": 2}]}, ["spreads[0].column"]),
        (["age"], {"spreads": [{"column": "age", "sd": 2}, {"column": "age2", "sd": 2}]}, []),
        ([Y, "age"], {}, []),
        ([Y, f"{Y}:years"], {}, ["time_variable"]),
        (["ph.karno"], {"spreads": [{"column": "pat.karno", "sd": 2}]}, []),
    ],
)
def test_a_fact_that_nearly_names_a_covariate_is_pointed_out(columns, more, paths):
    findings = answer("import", **request("jmbayes2", columns, **more))["findings"]
    assert [each["path"] for each in findings if each["severity"] == "warning"] == paths


def cox(columns, rows, **more):
    """The reply for coefficients of 1, 2, 3 and so on."""
    imported = answer("import", source="coxph", columns=columns, **more)
    estimates = [1 + columns.index(column) for column in imported["columns"] if column]
    variances = [[float(row == column) for column in estimates] for row in estimates]
    fitted = {"estimate": estimates, "covariance": variances, "columns": imported["columns"]}
    return {"terms": imported["terms"], "fitted": fitted, "contrasts": [{"label": "one", **row} for row in rows]}


@pytest.mark.parametrize(
    "products",
    [
        ["x:I(stage >= 3 & stage < 4)TRUE", "x:I(stage >= 4)TRUE"],
        [f"x:ns(stage, knots = 3, Boundary.knots = c(1, 4)){place}" for place in (1, 2)],
    ],
)
def test_a_covariate_without_a_main_effect_is_never_moved_however_many_columns_it_has(products):
    body = cox(["x", *products], [move("x", 5, 5), move("stage", 2, 4)], factors=[])
    assert refusal("hazard-ratios", **body)["code"] == "not_expressible"


@pytest.mark.parametrize("main", [[], ["sexf"]])
@pytest.mark.parametrize(("female", "coefficient"), [(0, 1), (1, 2)])
def test_a_slope_for_each_level_gives_that_levels_hazard_ratio(main, female, coefficient):
    columns, factors = ["sexm:log(x)", "sexf:log(x)", *main], [{"variable": "sex", "levels": ["m", "f"]}]
    held = cox(columns, [move("x", 1, 2), move("sexf", female, female)], factors=factors)
    assert answer("hazard-ratios", **held)["hazard_ratios"][0]["log_median"] == pytest.approx(coefficient * LOG2)
    across = reply_to("hazard-ratios", cox(columns, [move("x", 2, 2), move("sexf", 0, 1)], factors=factors))
    assert across.status == (200 if main else 422)


@pytest.mark.parametrize(
    ("columns", "path"),
    [
        (["x", "factor(stage)4", "x:I(stage == 4)TRUE"], "columns[2]"),
        (["x", "I(age > 50)TRUE", "x:I(age <= 50)TRUE"], "columns[2]"),
        (["I(stage == 3)TRUE", "I(stage == 4)TRUE"], None),
        (["x", "factor(a, labels = yn)yes", "x:factor(b, labels = yn)yes"], None),
        (["x", "sexf", 'x:I(sex == "f")TRUE'], "factors"),
        (["x", "x:sexf", 'I(sex == "f")TRUE'], "factors"),
        (["sexf", "factor(sex)f:year"], "factors"),
        (["factor(stage)4", "I(stage == 4)TRUE:year"], "columns[0]"),
        (["factor(trt)2", "factor(edema)1", "I(trt == 2 & edema == 1)TRUE"], "columns[0]"),
        (["sexf", "I(age > 50)TRUE", 'I(sex == "f" & age > 50)TRUE'], "columns[1]"),
        (["I(stage == 3)TRUE", "I(stage == 4)TRUE", "x", "x:I(stage == 4)TRUE", "I(stage == 3)TRUE:year"], None),
        (["x", "x:I(stage == 3)TRUE", "x:I(stage == 4)TRUE"], None),
        (["x", "cut(x = a, breaks = c(-Inf, 5, Inf))(5, Inf]", "x:cut(x = b, breaks = c(-Inf, 3, Inf))(3, Inf]"], None),
        (["x", "factor(ifelse(a > 0, 1, NA))1", "x:factor(ifelse(b > 0, 1, NA))1"], None),
        (["cut(age, c(0, 50, 70))(50,70]", "I(age > 60)TRUE"], "columns[0]"),
        (["stage2", "stage3", "I(stage > 2)TRUE"], "factors"),
        (["x", "factor(T)4", "x:I(T == 4)TRUE"], "columns[2]"),
        (["I(bili > k)TRUE", "I(albumin > k)TRUE"], None),
        (["x", "I(a > median(a, na.rm = T))TRUE", "x:I(b > median(b, na.rm = T))TRUE"], None),
        (["factor(stage)3", "factor(stage)4"], None),
        (["I(age > 50)TRUE", "I(age > 70)TRUE"], None),
        (["cut(age, c(0, 50, Inf))(50,Inf]", "cut(x, c(0, 1, Inf))(1,Inf]"], None),
    ],
)
def test_one_variable_is_read_through_one_factor_only(columns, path):
    body = {"source": "coxph", "columns": columns}
    if any(":year" in column for column in columns):
        body |= {"source": "jmbayes2", "time_variable": "year", "time_unit": "year"}
    assert refusal("import", **body)["path"] == path if path else answer("import", **body)["terms"]


def test_a_second_factor_in_one_causes_hazard_is_refused():
    columns = ["factor(stage)4", "I(stage == 4)TRUE:strata(CR)dead"]
    error = refusal("import", source="coxph", columns=columns, cause_variable="CR", causes=["dead", "transplanted"])
    assert "would not move with it" in error["message"]
