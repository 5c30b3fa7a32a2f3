"""What export writes, moves and refuses. test_export_runs.py runs the code."""

import ast
import json
import math
import re

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import stats

from jmprior.core.distributions.families import FAMILIES
from jmprior.core.terms.bases import SHORT_NAMES
from jmprior.render.export import TARGETS
from jmprior.render.export.text import literal
from jmprior.schemas.bases import TIME_KINDS
from jmprior.schemas.export import TARGET_NAMES
from jmprior.schemas.transforms import KINDS
from tests.render import export_cases as cases
from tests.render.export_cases import GAMMA, T3, prior
from tests.support import answer, codes, fixed, mixture, normal, refusal, reply_to, standardize, term

PACKAGES = ["jmbayes2", "rstanarm", "inlajoint", "jmpost"]
SLOPE = {"feature": "slope", "time_unit": "year"}
AGE = {"marker": "age", "unit": "years", "feature": "covariate"}
N = normal(0, 0.02)
CORRELATED = prior("multivariate_normal", mean=[1, 2], sd=[0.1, 0.2], correlation=0.6)


def export(target, *terms, **more):
    return answer("export", target=target, terms=terms, **more)


def statements(exported):
    """The code without its comments, on one line."""
    lines = [line.strip() for line in exported["code"].splitlines()]
    return " ".join(line for line in lines if not line.startswith(("#", "//")))


def prose(exported):
    return " ".join(line.strip(" #/") for line in exported["code"].splitlines())


def r_value(exported, name):
    text = re.search(rf"(?m)^{name} <- (\S+$|c\(.*\)|rbind\((?:.*\)$|[\s\S]*?^\)))", exported["code"])[1]
    return np.array(ast.literal_eval(re.sub(r"\b(c|rbind)\(", "(", text)), ndmin=1)


def test_the_schema_names_every_target():
    assert tuple(TARGETS) == TARGET_NAMES


def test_every_family_transform_and_basis_has_a_case_whose_numbers_are_checked():
    """test_export_runs.py and tests/fitters run these cases in each language, against scipy, R and closed forms."""
    assert {stated["family"] for stated, _ in cases.PRIORS.values()} == FAMILIES.keys()
    assert {step["kind"] for stated in cases.LINKED_TERMS for step in stated["transform"]} == KINDS.keys()
    for field, kinds in (("basis", SHORT_NAMES), ("over_time", TIME_KINDS)):
        assert {stated[field]["kind"] for stated, _ in cases.STRUCTURES if field in stated} == set(kinds)


@pytest.mark.parametrize(
    ("target", "stated", "expected"),
    [
        ("jags", N, "alpha_m ~ dnorm(0, 2500)"),
        ("JAGS", prior("normal", mean=0, precision=3), "dnorm(0, 3)"),
        ("jags", T3, "dt(0.1, 2500, 3)"),
        ("jags", normal(100, 3, lower=0.1), "T(0.1,)"),
        ("jags", normal(0.021780326015528886, 1), "dnorm(0.021780326015528886, 1)"),
        ("nimble", N, "alpha_m ~ dnorm(0, sd = 0.02)"),
        ("nimble", T3 | {"lower": 0}, "T(dt(mu = 0.1, sigma = 0.02, df = 3), 0, Inf)"),
        ("nimble", prior("laplace", location=0, scale=0.02), "ddexp(0, scale = 0.02)"),
        ("nimble", GAMMA | {"direction": "negative"}, "~ dgamma(shape = 4, rate = 3) alpha_m <- -alpha_m_size"),
        ("stan", N, "real<offset=0, multiplier=0.02> alpha_m; } model { alpha_m ~ normal(0, 0.02);"),
        ("stan", normal(3e9, 1), "normal(3000000000.0, 1)"),
        ("stan", prior("half_normal", scale=2, direction="negative"), "real<upper=0> alpha_m;"),
        ("stan", GAMMA | {"hazard_ratio_for": {"by": 10}}, "real alpha_m = log(alpha_m_hazard_ratio) / 10;"),
        (
            "stan",
            mixture((0.5, GAMMA | {"hazard_ratio_for": {"by": -2}}), (0.5, GAMMA)),
            "log(0.5) + gamma_lpdf(exp(-2 * alpha_m) | 4, 3) + log(2) - 2 * alpha_m, "
            "alpha_m > 0 ? log(0.5) + gamma_lpdf(alpha_m | 4, 3) : negative_infinity()",
        ),
        ("stan", mixture((0.5, prior("half_normal", scale=1)), (0.5, GAMMA)), f"(alpha_m | 0, 1) + {math.log(2):.13f}"),
        ("pymc", N, 'alpha_m = pm.Normal("alpha_m", mu=0.0, sigma=0.02)'),
        ("rstanarm", N, "priorEvent_assoc = normal(location = 0, scale = 0.02, autoscale = FALSE)"),
        ("rstanarm", prior("laplace", location=1, scale=2), "laplace(location = 1, scale = 2, autoscale = FALSE)"),
        ("rstanarm", prior("cauchy", location=1, scale=2), "cauchy(location = 1, scale = 2, autoscale = FALSE)"),
        ("inlajoint", N, 'assoc = "CV", control = list(priorAssoc = list(mean = 0, prec = 2500))'),
        ("jmpost", T3, "Link(linkIdentity(prior = prior_student_t(3, 0.1, 0.02)))"),
        ("jmpost", prior("exponential", rate=5), "set_limits(prior_gamma(1, 5), lower = 0)"),
        ("jmpost", prior("half_normal", scale=2, direction="negative"), "set_limits(prior_normal(0, 2), upper = 0)"),
        ("jmpost", prior("uniform", lower=0.1, upper=7), "set_limits(prior_uniform(0.1, 7), lower = 0.1, upper = 7)"),
        ("jmpost", fixed(2), "prior = prior_const(2)"),
        ("jmpost", cases.PRIORS["lognormal_ratio"][0], "prior_normal(-0.02, 0.05)"),
        ("jmbayes2", N, "Tau_alphas = list(diag(1 / (alpha_sd * s)^2, nrow = 1))"),
    ],
)
def test_priors_are_in_each_targets_own_parameters(target, stated, expected):
    assert expected in statements(export(target, term(stated)))


@pytest.mark.parametrize(
    ("target", "terms", "expected"),
    [
        (
            "jmbayes2",
            [term(N, times="age"), term(N, **SLOPE), term(N, "sqrt"), term(N, standardize(50, 10), **AGE)],
            "~ slope(m) + vsqrt(value(m)) + value(m):I((age - 50)/10))",
        ),
        (
            "jmbayes2",
            [term(N, feature=feature, window=2, time_unit="year") for feature in ("average", "change")],
            "~ area(m, time_window = 2) + Delta(m, time_window = 2, standardise = FALSE)",
        ),
        ("jmbayes2", [term(N, modeled_as="log2", modeled_shift=1)], "~ value(log2(m + 1))"),
        ("jmbayes2", [term(N, marker="p_value", **SLOPE)], "~ slope(p_VALUE)"),
        ("rstanarm", [term(N, **SLOPE), term(N, "square")], 'list(c("etavalue_etavalue(1)", "etaslope"))'),
        ("rstanarm", [term(N, lag=2, time_unit="year"), term(N, marker="k")], "lag_assoc = c(2, 0)"),
        ("inlajoint", [term(N, **SLOPE), term(N), term(N, marker="k")], 'assoc = c("CV_CS", "CV")'),
        ("inlajoint", [term(N, feature="random_intercept")], "list(priorSRE_ind = list(mean = 0, prec = 2500))"),
        ("inlajoint", [term(N), term(normal(0, 0.06), standardize(0, 3), **SLOPE)], "prec = 2500"),
        ("inlajoint", [term(N, feature="random_slope", time_unit="year")], 'grepl("(time | ", deparse1(formula_m)'),
        ("inlajoint", [term(N, feature="random_slope", time_unit="year")], 'timeVar = "time"'),
        ("rstanarm", [term(N), term(N, **AGE)], "normal(location = placed(0, 0), scale = placed(0.02, 2.5)"),
        ("jmpost", [term(N, **SLOPE)], "Link(linkDSLD("),
        ("jmpost", [term(N, modeled_as="log")], "transform(long_data, modeled_response = log(m))"),
        ("jmpost", [term(N), term(T3, **AGE)], 'stopifnot(identical(covariates(event), "age"))'),
        (
            "jmpost",
            [term(N), term(N, **AGE), term(normal(1, 2), marker="sex", feature="covariate")],
            "prior_normal_vector(c(0, 1, rep(0, further)), c(0.02, 2, rep(2, further)))",
        ),
    ],
)
def test_packages_get_the_association_structure(target, terms, expected):
    assert expected in statements(export(target, *terms))


@pytest.mark.parametrize("target", TARGETS)
def test_the_code_says_what_it_expects_of_the_data(target):
    text = prose(export(target, term(N, modeled_as="log", modeled_shift=1, **SLOPE)))
    assert "response of its longitudinal model must be log(m + 1)" in text
    assert "must be in years" in text
    assert "log hazard ratio per (log(mg/dL) per year)" in text


@pytest.mark.parametrize(
    ("target", "terms", "expected"),
    [
        (
            "jmbayes2",
            [term(N, times="age"), term(N, times="age", **SLOPE), term(N, standardize(50, 1e5), **AGE)],
            ["value(m):I((age - 50)/1e+05)", "I((age - 50)/1e+05):slope(m)", "I((age - 50)/1e+05)"],
        ),
        (
            "rstanarm",
            [term(N, "square"), term(N, times="age", **SLOPE), term(N, **AGE)],
            ["Assoc|Long1|etavalue:Long1|etavalue", "Assoc|Long1|etaslope:age", "Event|age"],
        ),
        (
            "inlajoint",
            [term(N, **SLOPE), term(N), term(N, marker="k", feature="random_slope", time_unit="year")],
            ["CV_L1_S1", "CS_L1_S1", "SRE_time_L2_S1"],
        ),
    ],
)
def test_a_parameter_is_the_fitted_name(target, terms, expected):
    assert cases.parameters(export(target, *terms)) == expected


def test_jmpost_starts_between_a_truncated_priors_quartiles():
    code = statements(export("jmpost", term(normal(1, 2, lower=9))))
    quartiles = re.search(r"starting_in\(set_limits\(prior_normal\(1, 2\), lower = 9\), c(\(.*?\))", code)[1]
    assert ast.literal_eval(quartiles) == pytest.approx(stats.truncnorm(4, math.inf, 1, 2).ppf([0.25, 0.75]))


LOGGED = term(N, modeled_as="log")
POISSON = {"marker": "m", "family": "poisson"}


@pytest.mark.parametrize(
    ("target", "expected"),
    [
        ("jmbayes2", 'stopifnot(identical(long_m$family$link, "log"))'),
        ("jmbayes2", "list(~ value(log(k)), ~ value(m))"),
        ("rstanarm", 'family = list(gaussian(), poisson(link = "log"))'),
        ("inlajoint", 'family = c("gaussian", "poisson")'),
        ("stan", "alpha_m * m_value"),
    ],
)
def test_a_glmm_takes_its_response_untransformed(target, expected):
    exported = export(target, LOGGED | {"marker": "k"}, LOGGED, glmms=[POISSON])
    assert expected in statements(exported)
    assert "must be a poisson GLMM of m with a log link" in prose(exported)
    assert exported["exported"][1]["unit"] == "per log(mg/dL)"
    assert "GLMM" not in export(target, LOGGED)["code"]


@pytest.mark.parametrize(
    ("target", "stated", "glmms", "code", "path"),
    [
        ("jags", term(N), [POISSON], "invalid_request", "glmms[0].family"),
        ("jags", LOGGED | {"modeled_shift": 1}, [POISSON], "invalid_request", "glmms[0].family"),
        ("jags", LOGGED, [POISSON | {"family": "binomial"}], "invalid_request", "glmms[0].family"),
        ("jags", LOGGED, [POISSON | {"marker": "k"}], "invalid_request", "glmms[0].marker"),
        ("jags", LOGGED, [POISSON, POISSON], "invalid_request", "glmms[1].marker"),
        ("jmpost", LOGGED, [POISSON], "not_expressible", "glmms[0].family"),
        ("rstanarm", term(N, modeled_as="logit"), [POISSON | {"family": "beta"}], "not_expressible", "glmms[0].family"),
    ],
)
def test_a_glmm_must_suit_the_terms_and_the_target(target, stated, glmms, code, path):
    error = refusal("export", target=target, terms=[stated], glmms=glmms)
    assert (error["code"], error["path"]) == (code, path)


@pytest.mark.parametrize("target", PACKAGES)
def test_a_prior_is_moved_off_a_standardized_term(target):
    exported = export(target, term(normal(0.5, 0.25), standardize(100, 25)))
    (row,) = exported["exported"]
    assert (row["formula"], row["unit"], row["factor"]) == ("m", "per mg/dL", 0.04)
    assert re.search(r"0\.02\b.*(0\.01|10000)\b", statements(exported))
    assert codes(exported) == {"prior_moved"}
    assert not codes(export(target, term(N)))


def test_a_prior_is_moved_to_the_natural_log():
    exported = export("jmbayes2", term(normal(1, 2), {"kind": "log", "base": 0.5, "reference": 3}))
    assert r_value(exported, "alpha_mean") == pytest.approx([-1 / math.log(2)], rel=1e-15)
    assert r_value(exported, "alpha_sd") == pytest.approx([2 / math.log(2)], rel=1e-15)
    assert codes(exported, "warning") == {"package_caveat"}
    assert "Caution: JMbayes2 takes vlog" in prose(exported)


@settings(max_examples=40)
@given(*[st.integers(-30, 30).map(lambda n: n / 10)] * 2, st.floats(0.5, 20), st.floats(0.01, 5), st.floats(-0.9, 0.9))
def test_a_centered_quadratic_keeps_its_hazard_ratios(center, mean, scale, sd, correlation):
    step = standardize(center, scale)
    joint = prior("multivariate_normal", mean=[mean, 0.3], sd=[sd, 0.2], correlation=correlation)
    exported = export("jmbayes2", term(None, step), term(None, step, "square"), joint_prior=joint)
    assert [row["parameter"] for row in exported["exported"]] == ["value(m)", "poly2(value(m))"]
    moved = r_value(exported, "alpha_correlation") if "alpha_correlation" in exported["code"] else np.eye(2)
    for start, end in [(0, 1), (2, 7), (-3, 3)]:
        bare = np.array([end - start, end**2 - start**2])
        z0, z1 = (start - center) / scale, (end - center) / scale
        stated = np.array([z1 - z0, z1**2 - z0**2])
        assert bare @ r_value(exported, "alpha_mean") == pytest.approx(stated @ joint["mean"], rel=1e-9, abs=1e-11)
        bare, stated = bare * r_value(exported, "alpha_sd"), stated * joint["sd"]
        assert bare @ moved @ bare == pytest.approx(stated @ [[1, correlation], [correlation, 1]] @ stated, rel=1e-8)


def test_jmbayes2_orders_a_joint_prior_by_marker():
    terms = [term(None), term(normal(3, 0.3), marker="k"), term(None, **SLOPE)]
    exported = export("jmbayes2", *terms, joint_prior=CORRELATED)
    assert [row["name"] for row in exported["exported"]] == ["m", "m_slope", "k"]
    assert r_value(exported, "alpha_mean").tolist() == [1, 2, 3]
    assert r_value(exported, "alpha_correlation").tolist() == [[1, 0.6, 0], [0.6, 1, 0], [0, 0, 1]]


def test_terms_are_restated_in_the_datas_unit_of_time():
    terms = [term(normal(1, 1), **SLOPE), term(normal(1, 1), feature="area", time_unit="month")]
    error = refusal("export", target="rstanarm", terms=terms)
    assert (error["code"], error["path"]) == ("ambiguous_unit", "time_unit")
    # A slope of 1 a day is 365.25 a year, and an area of 1 mg/dL × day is 1 / 30.4375 mg/dL × month.
    factors = [row["factor"] for row in export("rstanarm", *terms, time_unit="days")["exported"]]
    assert factors == pytest.approx([365.25, 1 / 30.4375], rel=1e-15)
    windowed = term(N, feature="average", window=18, time_unit="month")
    assert "time_window = 1.5" in statements(export("jmbayes2", windowed, time_unit="year"))


@pytest.mark.parametrize("target", TARGETS)
def test_a_marker_is_one_column_with_one_model(target):
    assert export(target, term(N), term(N, unit="mg/100mL", **SLOPE))["code"]
    error = refusal("export", target=target, terms=[term(N), term(N, unit="g/L", **SLOPE)])
    assert (error["code"], error["path"]) == ("ambiguous_unit", "terms[1].unit")
    error = refusal("export", target=target, terms=[term(N), term(N, modeled_as="log", **SLOPE)])
    assert (error["code"], error["path"]) == ("not_expressible", "terms[1].modeled_as")


YEARS = {"time_unit": "year"}
CENTERED = standardize(5, 2)


@pytest.mark.parametrize(
    ("target", "terms", "path", "hint"),
    [
        ("jmbayes2", [term(T3)], "terms[0].prior", "normal priors"),
        ("jmbayes2", [term(N | {"lower": 0})], "terms[0].prior", "untruncated"),
        ("jmbayes2", [term(N, feature="area", **YEARS)], "terms[0]", "running mean"),
        ("jmbayes2", [term(N, lag=1, **YEARS)], "terms[0]", "without a lag"),
        ("jmbayes2", [term(N, standardize(-1, 1), "log")], "terms[0]", "centering"),
        ("jmbayes2", [term(N, standardize(0, 2), "exp")], "terms[0]", "scaling"),
        ("jmbayes2", [term(N, "log", "square")], "terms[0]", "one of log"),
        ("jmbayes2", [term(N, "abs", feature="change", window=1, **YEARS)], "terms[0]", "drops the window"),
        (
            "jmbayes2",
            [term(N, feature="change", **YEARS), term(N, feature="average", window=1, **YEARS)],
            "terms[1]",
            "one window",
        ),
        ("jmbayes2", [term(N), term(N, marker="k", times="m")], "terms[1]", "of that marker"),
        ("jmbayes2", [term(N, CENTERED, "square")], "terms[0].transform", "each lower power"),
        ("jmbayes2", [term(T3, CENTERED), term(N, CENTERED, "square")], "terms[0].prior", "uncentered"),
        ("jmbayes2", [term(N, **AGE), term(N, CENTERED, times="age")], "terms[1].transform", "independent"),
        ("jmbayes2", [term(N, **AGE)], "terms", "not a covariate"),
        ("jmbayes2", [term(N, **AGE), term(N, feature="average", times="age")], "terms[1]", "off by a constant"),
        ("jmbayes2", [term(N, feature="average", name="a"), term(N, times="a")], "terms[1]", "off by a constant"),
        ("jmbayes2", [term(N, "square", feature="average")], "terms[0]", "off by a constant"),
        ("rstanarm", [term(N), term(T3, **SLOPE)], "terms[1].prior", "one family"),
        ("rstanarm", [term(N, marker=name) for name in "abcd"], "terms", "at most 3 markers"),
        ("rstanarm", [term(N, "log")], "terms[0]", "no log"),
        ("rstanarm", [term(N, feature="average")], "terms[0]", "area from time 0"),
        ("rstanarm", [term(N, feature="area", window=1, **YEARS)], "terms[0]", "area from time 0"),
        ("rstanarm", [term(N), term(N, lag=1, **SLOPE)], "terms[1].lag", "one lag"),
        ("rstanarm", [term(N, CENTERED), term(N, CENTERED, "square")], "terms[1].transform", "jmbayes2"),
        ("rstanarm", [term(N), term(N, "log", **AGE)], "terms[1]", "as they are"),
        (
            "rstanarm",
            [term(N, **AGE), term(N, marker="k", feature="covariate"), term(N, times="age"), term(N, times="k")],
            "terms[3]",
            "one covariate at most",
        ),
        ("inlajoint", [term(N), term(normal(0, 1), **SLOPE)], "terms[1].prior", "one normal prior"),
        ("inlajoint", [term(N), term(N, standardize(0, 2), **SLOPE)], "terms[1].prior", "sd 0.01"),
        ("inlajoint", [term(N), term(N, feature="random_intercept")], "terms[1]", "For each marker"),
        ("inlajoint", [term(N), term(N, **AGE)], "terms[1]", "priorFixed"),
        ("jmpost", [term(N), term(N, marker="k")], "terms[1]", "one marker"),
        ("jmpost", [term(GAMMA | {"direction": "negative"})], "terms[0].prior", "positive"),
        ("jmpost", [term(GAMMA | {"hazard_ratio_for": {"by": 1}})], "terms[0].prior", "lognormal"),
        ("jmpost", [term(cases.PRIORS["robust"][0])], "terms[0].prior", "jags"),
        ("jmpost", [term(normal(0, 1, lower=9))], "terms[0].prior", "normalize"),
        ("stan", [term(cases.PRIORS["spike"][0])], "terms[0].prior", "narrow normal"),
        ("stan", [term(mixture((0.5, N | {"upper": 0}), (0.5, GAMMA | {"lower": 1})))], "terms[0].prior", "gap"),
        ("inlajoint", [term(normal(0, 1e-100), standardize(0, 1e100))], "terms", "beyond a double"),
    ],
)
def test_what_a_target_cannot_express_is_refused(target, terms, path, hint):
    error = refusal("export", target=target, terms=terms)
    assert (error["code"], error["path"]) == ("not_expressible", path)
    assert hint in error["message"]


@pytest.mark.parametrize(
    ("target", "joint"),
    [
        *((target, CORRELATED) for target in PACKAGES[1:]),
        ("jmbayes2", CORRELATED | {"correlation": 1}),
        ("rstanarm", prior("multivariate_student_t", df=3, location=[0, 0], scale_matrix=[[1, 0], [0, 1]])),
    ],
)
def test_dependence_is_never_dropped(target, joint):
    error = refusal("export", target=target, terms=[term(), term(**SLOPE)], joint_prior=joint)
    assert (error["code"], error["path"]) == ("not_expressible", "joint_prior")


def test_an_uncorrelated_joint_normal_is_independent():
    exported = export("rstanarm", term(), term(**SLOPE), joint_prior=CORRELATED | {"correlation": 0})
    assert "normal(location = c(1, 2), scale = c(0.1, 0.2)" in statements(exported)


def test_rstanarms_approximate_t_is_said_in_the_findings_and_the_code():
    exported = export("rstanarm", term(prior("cauchy", location=0, scale=1)), term(T3, **SLOPE))
    assert "student_t(df = c(1, 3)" in statements(exported)
    assert codes(exported, "warning") == {"package_caveat"}
    assert "97.5% point is 11.3 scales from the center (exactly, 12.71)" in prose(exported)


def test_findings_about_the_prior_and_the_link_come_too():
    exported = export("jags", term(normal(-7, 1, lower=0), modeled_as="log", modeled_shift=1))
    assert codes(exported) == {"sign_restricted", "shifted_log", "package_caveat"}


def test_awkward_names_stay_apart_and_inside_comments():
    exported = export("pymc", *cases.awkward_terms())
    names = [row["parameter"] for row in exported["exported"]]
    assert len(set(names)) == len(names)
    assert all(re.fullmatch("alpha(_[A-Za-z0-9]+)*", name) for name in names)
    *_, block, function = ast.parse(exported["code"].encode()).body
    assert [statement.targets[0].id for statement in block.body] == names
    assert len({argument.arg for argument in function.args.args}) == len(names)


def test_a_column_keeps_a_name_that_r_can_use():
    exported = export("jmbayes2", *(term(N, marker=name) for name in ["a b", "a_b", "if", "a.b"]))
    assert 'names(forms) <- c("a_b_2", "a_b", "if_2", "a.b")' in statements(exported)
    assert [finding["path"] for finding in exported["findings"]] == ["terms[0].marker", "terms[2].marker"]


@pytest.mark.parametrize("target", TARGETS)
@settings(max_examples=25)
@given(st.text(min_size=1, max_size=30).filter(str.strip) | st.sampled_from(cases.AWKWARD_NAMES))
def test_no_text_changes_the_shape_of_the_code(target, text):
    def shape(text):
        exported = export(target, term(N, marker=text, unit=f"per {text}", name=text))
        notes = "".join(line for line in exported["code"].splitlines() if line.lstrip().startswith(("#", "//")))
        assert not re.search(r"""["'`\\]|\*/|/\*""", notes)
        return re.sub(r"[A-Za-z0-9_. ]+", "", statements(exported))

    assert shape(text) == shape("plain")


@given(st.floats(allow_nan=False, allow_infinity=False, allow_subnormal=False))
def test_numbers_keep_their_digits(value):
    assert float(literal(value)) == pytest.approx(value, rel=2e-15, abs=0)


STEPS = st.sampled_from(
    ["square", "log", "sqrt", "exp", "abs", CENTERED, standardize(0, 1e-90), standardize(1e90, 1e90)]
    + [{"kind": "power", "exponent": exponent} for exponent in (-100, -1, 1, 4)]
)
FIELDS = st.sampled_from([{}, SLOPE, AGE, {"marker": "k"}, {"times": "m"}, {"feature": "change", "window": 1, **YEARS}])
STRUCTURE = st.sampled_from(
    [{}] * 6
    + [{"cause": cause} for cause in "ab"]
    + [{"feature": feature, **YEARS} for feature in ("rate", "growth_rate", "time_to_growth")]
    + [{field: own[field], **YEARS} for own, _ in cases.STRUCTURES for field in ("basis", "over_time") if field in own]
)
STATED = st.sampled_from([N] * 20 + [stated for stated, _ in cases.PRIORS.values()])


@settings(max_examples=300)
@given(
    st.sampled_from(TARGET_NAMES),
    st.lists(st.tuples(STATED, st.lists(STEPS, max_size=3), FIELDS, STRUCTURE), max_size=3),
)
def test_any_specification_is_exported_or_refused(target, drawn):
    terms = [term(N), *(term(stated, *steps, **fields | structure) for stated, steps, fields, structure in drawn)]
    reply = reply_to("export", {"target": target, "terms": terms})
    assert reply.status in (200, 422), reply.fault
    if reply.status == 200:
        assert not re.search(r"\b(nan|inf|np)\b", statements(json.loads(reply.body)))
