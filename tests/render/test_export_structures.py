"""Which target takes which structure, and what the packages' defaults mean for it. test_export_runs.py has the runs."""

import math
import re

import pytest

from jmprior.render.export import TARGETS
from tests.render import export_cases as cases
from tests.render.export_cases import AGE, LINEAR, LOG, MONTHS, YEARS, basis, parameters
from tests.render.test_export import SLOPE, N, export, prose, r_value, statements
from tests.support import answer, codes, normal, refusal, standardize, term

SPLINE = basis("natural_spline", 2, boundary=[0, 5])
RATE = {"feature": "rate", **YEARS}
GROWTH = {"feature": "growth_rate", **YEARS}
BY_CAUSE = [term(N, cause="death"), term(N, cause="transplant")]


@pytest.mark.parametrize(
    ("target", "terms", "expected"),
    [
        ("jmbayes2", [term(N, over_time=LOG, **YEARS), term(N)], ["value(m)", "value(m):I(log(time))"]),
        ("jmbayes2", [term(N, cause="death"), term(N, **RATE)], ["value(m)", "Delta(m)"]),
        ("jmbayes2", [*BY_CAUSE, term(N, **SLOPE)], ["slope(m)", "value(m):cause_death", "value(m):cause_transplant"]),
        (
            "jmbayes2",
            [term(N, cause="Dexp slope"), term(N, cause="b", **AGE)],
            ["value(m):cause_DEXP_SLOPE", "I(age * cause_b)"],
        ),
        ("jmbayes2", [term(N, marker="time", over_time=LINEAR, **YEARS)], ["value(time):time_2"]),
        ("rstanarm", [term(N, over_time=LINEAR, **SLOPE)], ["Assoc|Long1|etaslope:time"]),
        (
            "jmpost",
            [term(N, "log", **GROWTH), term(N), term(N, feature="time_to_growth", **YEARS)],
            ["link_growth", "link_identity", "link_ttg"],
        ),
        ("jmpost", [term(N, "log", feature="shrinkage_rate", **YEARS)], ["link_shrinkage"]),
        ("stan", [term(N, basis=SPLINE, cause="death")], ["alpha_m_death_1", "alpha_m_death_2"]),
    ],
)
def test_a_structures_parameters(target, terms, expected):
    assert parameters(export(target, *terms)) == expected


def test_inlajoint_has_a_model_for_each_cause():
    terms = [*BY_CAUSE, term(N, cause="transplant", **SLOPE), term(N, marker="k", cause="death")]
    exported = export("inlajoint", *terms, causes=["transplant", "death"])
    assert "formSurv = list(formula_cause_transplant, formula_cause_death)" in statements(exported)
    assert 'assoc = list(c("CV_CS", "CV"), c("", "CV"))' in statements(exported)
    assert {row["name"]: row["parameter"] for row in exported["exported"]} == {
        "m_transplant": "CV_L1_S1",
        "m_slope_transplant": "CS_L1_S1",
        "m_death": "CV_L1_S2",
        "k_death": "CV_L2_S2",
    }


@pytest.mark.parametrize(
    ("target", "terms", "path", "hint"),
    [
        ("jmbayes2", [term(N, basis=SPLINE)], "terms[0]", "none of a latent value"),
        ("jmbayes2", [term(N, "log", **GROWTH)], "terms[0]", "jmpost"),
        ("jmbayes2", [term(N), term(N, over_time=LOG, **AGE, **YEARS)], "terms[1].over_time", "Cox fit"),
        ("jmbayes2", [term(N, "abs", **RATE)], "terms[0]", "does not divide"),
        ("jmbayes2", [term(N, feature="change", **YEARS), term(N, **RATE)], "terms[1]", "not both"),
        ("jmbayes2", [term(N, feature="average"), term(N, window=1, **RATE)], "terms[1]", "one window"),
        (
            "jmbayes2",
            [term(N, over_time=basis("restricted_cubic", *(k / 7 for k in range(1, 31))), **YEARS)],
            "terms[0]",
            "rounder knots",
        ),
        ("rstanarm", BY_CAUSE, "terms[0].cause", "jmbayes2 and inlajoint"),
        ("rstanarm", [term(N, over_time=LOG, **YEARS)], "terms[0].over_time", "jmbayes2"),
        ("rstanarm", [term(N, over_time=LINEAR, lag=1, **YEARS)], "terms[0].over_time", "without a lag"),
        ("rstanarm", [term(N, "square", over_time=LINEAR, **YEARS)], "terms[0].over_time", "plain value"),
        ("rstanarm", [term(N), term(N, over_time=LINEAR, **AGE, **YEARS)], "terms[1].over_time", "plain value"),
        (
            "rstanarm",
            [term(N, **AGE), term(N, times="age"), term(N, over_time=LINEAR, **YEARS)],
            "terms[2]",
            "time counts as one",
        ),
        ("rstanarm", [term(N), term(N, basis=SPLINE, **AGE)], "terms[1]", "as they are"),
        ("inlajoint", [*BY_CAUSE, term(N, **SLOPE)], "terms[2]", "jmbayes2 takes shared terms"),
        ("inlajoint", [term(N, over_time=LINEAR, **YEARS)], "terms[0].over_time", "jmbayes2"),
        (
            "inlajoint",
            [term(N, feature="random_intercept", cause="a"), term(N, feature="random_slope", cause="b", **YEARS)],
            "terms[1]",
            "all of a marker's random effects",
        ),
        ("jmpost", BY_CAUSE, "terms[0].cause", "jmbayes2"),
        ("jmpost", [term(N, over_time=LINEAR, **YEARS)], "terms[0].over_time", "jmbayes2"),
        ("jmpost", [term(N, **GROWTH)], "terms[0]", "the logs of its growth_rate"),
        *(
            (target, [stated], "terms[0]", "jags")
            for target in ("rstanarm", "inlajoint", "jmpost")
            for stated in (term(N, basis=SPLINE), term(N, **RATE), term(N, "sqrt", **GROWTH))
        ),
    ],
)
def test_a_structure_that_a_package_cannot_fit_is_refused(target, terms, path, hint):
    error = refusal("export", target=target, terms=terms)
    assert (error["code"], error["path"]) == ("not_expressible", path)
    assert hint in error["message"]


def test_shared_terms_of_competing_risks_are_not_fitted_as_one_event():
    assert refusal("export", target="jmpost", terms=[term(N)], causes=["a", "b"])["path"] == "causes"


def test_a_coefficient_of_time_is_moved_to_the_datas_unit():
    exported = export("jmbayes2", term(normal(1, 2), standardize(3, 4), over_time=LINEAR, **MONTHS), **YEARS)
    (row,) = exported["exported"]
    assert (row["parameter"], row["formula"], row["unit"]) == ("value(m):time", "m × t", "per mg/dL × year")
    assert [*r_value(exported, "alpha_mean"), *r_value(exported, "alpha_sd")] == pytest.approx([3, 6])
    assert "absorbs a function of time" in prose(exported)
    assert 'stopifnot(identical(time_var, "time"))' in statements(exported)


def test_knots_stay_in_the_terms_unit_of_time():
    (row,) = export("jmbayes2", term(N, over_time=LOG, feature="slope", **MONTHS), **YEARS)["exported"]
    assert (row["parameter"], row["factor"]) == ("slope(m):I(log(time/0.0833333333333333))", pytest.approx(1 / 12))
    assert row["unit"] == "per (mg/dL per year) × log(month)"


@pytest.mark.parametrize(
    ("target", "stated", "path"),
    [
        ("jags", term(N, basis=basis("b_spline", boundary=[0, 5])), "terms[0].basis.boundary"),
        ("jmbayes2", term(N, over_time=basis("b_spline", boundary=[0, 5]), **YEARS), "terms[0].over_time.boundary"),
        ("stan", term(N, basis=basis("steps", 1)), "terms[0].basis"),
        ("pymc", term(N, basis=basis("steps", 1)), "terms[0].basis"),
    ],
)
def test_a_bounded_spline_and_a_jump_are_warned_of(target, stated, path):
    assert [each["path"] for each in export(target, stated)["findings"] if each["code"] == "package_caveat"] == [path]
    assert "package_caveat" not in codes(export("jags", term(N, basis=basis("steps", 1))))


@pytest.mark.parametrize("target", [target for target in TARGETS if target not in ("rstanarm", "jmpost")])
def test_a_causes_name_stays_text(target):
    def shape(cause):
        exported = export(target, term(N, cause=cause), term(N, cause="other"))
        notes = "".join(line for line in exported["code"].splitlines() if line.lstrip().startswith(("#", "//")))
        assert not re.search(r"""["'`\\]|\*/|/\*""", notes)
        return re.sub(r"[A-Za-z0-9_. ]+", "", statements(exported))

    assert {shape(cause) for cause in cases.AWKWARD_NAMES} == {shape("plain")}


def default_sds(package, terms, contrast, **alternative):
    alternatives = [{"default_of": package, **alternative}]
    rows = answer("compare", terms=terms, contrasts=[contrast], alternatives=alternatives)["hazard_ratios"]
    return [row["log_sd"] for row in rows if row["specification"] != "stated"]


def test_jmpost_puts_its_default_on_its_own_kinetic_links():
    doubling = default_sds("jmpost", [term(N, {"kind": "log", "base": 2}, **GROWTH)], {"ratio": 2})
    assert doubling == pytest.approx([2 * math.log(2)])


def test_defaults_for_causes_and_times():
    assert default_sds("inlajoint", BY_CAUSE, {"by": 3}) == pytest.approx([30, 30])
    assert default_sds("jmbayes2", BY_CAUSE, {"by": 3}, term_sds=[4, 5]) == pytest.approx([1.5, 1.2])
    terms = [term(N), term(N, over_time=LINEAR, **YEARS)]
    for package, sd in (("jmbayes2", 2), ("rstanarm", 2.5)):
        expected = sd * math.hypot(3 / 4, 3 * 2 / 10)
        assert default_sds(package, terms, {"by": 3, "time": 2}, term_sds=[4, 10]) == pytest.approx([expected])


@pytest.mark.parametrize(
    ("package", "terms", "more", "field", "hint"),
    [
        ("jmbayes2", [each | {"reference_sd": 2} for each in BY_CAUSE], {}, "term_sds", "rows of all causes"),
        ("jmbayes2", [term(N, over_time=LOG, reference_sd=2, **YEARS)], {}, "term_sds", "Give the SD"),
        ("jmbayes2", [term(N, standardize(1, 1), over_time=LOG, **YEARS)], {"term_sds": [1]}, "default_of", "uncent"),
        (
            "jmbayes2",
            [term(N, standardize(1, 1), cause=cause) for cause in "ab"],
            {"term_sds": [1, 1]},
            "default_of",
            "uncentered",
        ),
        ("jmbayes2", [term(N, basis=SPLINE)], {"term_sds": [1, 1]}, "default_of", "cannot fit"),
        ("rstanarm", BY_CAUSE, {"term_sds": [1, 1]}, "default_of", "one event"),
        ("jmpost", [term(N), term(N, over_time=LOG, **AGE, **YEARS)], {}, "default_of", "constant over time"),
    ],
)
def test_a_default_that_a_structure_leaves_unknown_is_refused(package, terms, more, field, hint):
    contrast = {"marker": "m", "from": 1, "to": 2} | ({"time": 1} if "over_time" in terms[-1] else {})
    error = refusal("compare", terms=terms, contrasts=[contrast], alternatives=[{"default_of": package, **more}])
    assert (error["path"], hint in error["message"]) == (f"alternatives[0].{field}", True)
