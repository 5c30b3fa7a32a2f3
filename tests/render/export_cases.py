"""Specifications to export, each with what it means according to scipy or a closed form, and a way to run R."""

import json
import math
import re
import subprocess

import numpy as np
from scipy import special, stats

from tests.support import fixed, mixture, normal, standardize, term


def run_r(script, folder):
    """The script's `result`."""
    ending = '\njsonlite::write_json(result, "result.json", digits = NA)\n'
    (folder / "script.R").write_text(script + ending, encoding="utf-8")
    done = subprocess.run(["Rscript", "script.R"], cwd=folder, capture_output=True, text=True, timeout=1200)
    assert done.returncode == 0, done.stderr[-2000:]
    return json.loads((folder / "result.json").read_text())


def parameters(exported):
    return [row["parameter"] for row in exported["exported"]]


def prior(family, **parameters):
    return {"family": family, **parameters}


def cut(cdf, lower=-math.inf, upper=math.inf):
    return lambda x: np.clip((cdf(x) - cdf(lower)) / (cdf(upper) - cdf(lower)), 0, 1)


def negated(cdf):
    return lambda x: 1 - cdf(-x)


def of_ratio(cdf, by):
    """The coefficient's cdf, from that of the hazard ratio for a change of `by`."""
    return lambda x: cdf(np.exp(by * x)) if by > 0 else 1 - cdf(np.exp(by * x))


def blend(*parts):
    return lambda x: sum(weight * cdf(x) for weight, cdf in parts)


T3 = prior("student_t", df=3, location=0.1, scale=0.02)
GAMMA = prior("gamma", shape=4, rate=3)
gamma_cdf, t3_cdf = stats.gamma(4, scale=1 / 3).cdf, stats.t(3, 0.1, 0.02).cdf

# Each prior, with its coefficient's cdf.
PRIORS = {
    "normal": (normal(0.1, 0.02), stats.norm(0.1, 0.02).cdf),
    "tiny": (normal(1e-9, 3e-9), stats.norm(1e-9, 3e-9).cdf),
    "huge": (normal(-3e9, 1e10), stats.norm(-3e9, 1e10).cdf),
    "t": (T3, t3_cdf),
    "cauchy": (prior("cauchy", location=-1, scale=0.3), stats.cauchy(-1, 0.3).cdf),
    "laplace": (prior("laplace", location=0.2, scale=0.05), stats.laplace(0.2, 0.05).cdf),
    "logistic": (prior("logistic", location=0.2, scale=3), stats.logistic(0.2, 3).cdf),
    "uniform": (prior("uniform", lower=-100, upper=120), stats.uniform(-100, 220).cdf),
    "exponential": (prior("exponential", rate=40), stats.expon(scale=1 / 40).cdf),
    "gamma": (GAMMA, gamma_cdf),
    "lognormal": (prior("lognormal", meanlog=-2, sdlog=0.4), stats.lognorm(0.4, scale=math.exp(-2)).cdf),
    "half_normal": (prior("half_normal", scale=0.3), stats.halfnorm(scale=0.3).cdf),
    "half_cauchy": (prior("half_cauchy", scale=0.3), stats.halfcauchy(scale=0.3).cdf),
    "half_t": (prior("half_student_t", df=4, scale=0.3), cut(stats.t(4, scale=0.3).cdf, 0)),
    "negative_half": (prior("half_normal", scale=2, direction="negative"), negated(stats.halfnorm(scale=2).cdf)),
    "negative_gamma": (GAMMA | {"direction": "negative"}, negated(gamma_cdf)),
    "cut_negative_gamma": (GAMMA | {"direction": "negative", "lower": -1.5}, cut(negated(gamma_cdf), -1.5)),
    "cut_normal": (normal(1, 2, lower=0.1, upper=2.5), cut(stats.norm(1, 2).cdf, 0.1, 2.5)),
    "cut_t": (T3 | {"upper": 0.11}, cut(t3_cdf, upper=0.11)),
    "raised_t": (T3 | {"lower": 0.09}, cut(t3_cdf, 0.09)),
    "boxed_t": (T3 | {"lower": 0.09, "upper": 0.15}, cut(t3_cdf, 0.09, 0.15)),
    "cut_laplace": (prior("laplace", location=1, scale=2, lower=0), cut(stats.laplace(1, 2).cdf, 0)),
    "lognormal_ratio": (
        prior("lognormal", meanlog=0.2, sdlog=0.5, hazard_ratio_for={"by": -10}),
        stats.norm(-0.02, 0.05).cdf,
    ),
    "gamma_ratio": (GAMMA | {"hazard_ratio_for": {"by": 10}}, of_ratio(gamma_cdf, 10)),
    "uniform_ratio": (
        prior("uniform", lower=0.5, upper=3, hazard_ratio_for={"by": -4}),
        of_ratio(stats.uniform(0.5, 2.5).cdf, -4),
    ),
    "cut_normal_ratio": (
        normal(1.2, 0.8, lower=0, hazard_ratio_for={"by": 2}),
        of_ratio(cut(stats.norm(1.2, 0.8).cdf, 0), 2),
    ),
    "robust": (
        mixture((0.8, normal(0.3, 0.2)), (0.2, normal(0, 1))),
        blend((0.8, stats.norm(0.3, 0.2).cdf), (0.2, stats.norm(0, 1).cdf)),
    ),
    "two_families": (
        mixture((0.3, T3), (0.7, normal(0.05, 0.05))),
        blend((0.3, t3_cdf), (0.7, stats.norm(0.05, 0.05).cdf)),
    ),
    "cut_mixture": (
        mixture((0.5, GAMMA | {"hazard_ratio_for": {"by": -2}}), (0.3, normal(0, 1)), (0.2, GAMMA), lower=-0.2),
        cut(blend((0.5, of_ratio(gamma_cdf, -2)), (0.3, stats.norm.cdf), (0.2, gamma_cdf)), -0.2),
    ),
    "spike": (
        mixture((0.4, fixed(0)), (0.6, normal(0.5, 1))),
        blend((0.4, lambda x: x >= 0), (0.6, stats.norm(0.5, 1).cdf)),
    ),
    "fixed": (fixed(0.25), lambda x: 1.0 * (x >= 0.25)),
}


def every_prior(without=()):
    return [term(stated, marker=name) for name, (stated, _) in PRIORS.items() if name not in without]


# The third coefficient is the first minus twice the second, plus a constant; the fourth is known.
CENTER = np.array([0.5, -0.2, 1.0, 3.0])
MATRIX = np.array([[4, 0.6, 2.8, 0], [0.6, 0.25, 0.1, 0], [2.8, 0.1, 2.6, 0], [0, 0, 0, 0]])
JOINT_TERMS = [term(marker=f"j{position}") for position in range(4)]
JOINT_PRIORS = {
    math.inf: prior("multivariate_normal", mean=CENTER.tolist(), covariance=MATRIX.tolist()),
    3: prior("multivariate_student_t", df=3, location=CENTER.tolist(), scale_matrix=MATRIX.tolist()),
}


def assert_follows(draws, cdf, name, size=None):
    """By the Dvoretzky-Kiefer-Wolfowitz inequality, independent draws fail this less than once in 100,000."""
    ordered = np.sort(draws)
    points = ordered[np.linspace(0, len(ordered) - 1, 200).astype(int)]
    distance = np.abs(np.searchsorted(ordered, points, side="right") / len(ordered) - cdf(points)).max()
    assert distance < 2.5 / math.sqrt(size or len(ordered)), (name, distance)


def assert_priors(draws, df, without=(), size=None):
    """`draws` maps each coefficient's name to its draws, under `every_prior` and `JOINT_PRIORS[df]`."""
    for name, (_, cdf) in PRIORS.items():
        if name not in without:
            assert_follows(draws[f"alpha_{name}"], cdf, name, size)
    joint = np.column_stack([draws[f"alpha_j{position}"] for position in range(4)])
    for weights in np.array([[1, 0, 0, 0], [0, 1, 0, 0], [1, -4, 0, 0], [1, 3, -2, 1]]):
        expected = stats.t(df, weights @ CENTER, math.sqrt(weights @ MATRIX @ weights))
        assert_follows(joint @ weights, expected.cdf, weights, size)
    np.testing.assert_allclose(joint @ [1, -2, -1, 0], -0.1, atol=1e-6)
    assert (joint[:, 3] == 3).all()


# Every kind of step, with known coefficients. The data count time in days.
LINKED_TERMS = [
    term(fixed(0.5), standardize(-1, 2), "square"),
    term(fixed(-0.3), {"kind": "log", "reference": 2, "base": 2}),
    term(fixed(0.2), {"kind": "log", "base": 3}, {"kind": "power", "exponent": -3}),
    term(fixed(0.7), {"kind": "hinge", "knot": 2}, "sqrt"),
    term(fixed(1.1), "abs", "exp", feature="slope", time_unit="week", name="slope"),
    term(fixed(0.9), "expit", feature="area", time_unit="year"),
    term(
        fixed(0.4), marker="age", unit="years", feature="covariate", modeled_as="log10", modeled_shift=1, times="slope"
    ),
    term(fixed(-2), marker="share", unit="1", feature="covariate", modeled_as="logit"),
]
INPUTS = {
    "m_value": [0.5, 3.5],
    "m_slope": [-0.1, 0.05],
    "m_area": [400.0, -90.0],
    "age_covariate": [40.0, 71.0],
    "share_covariate": [0.2, 0.9],
}


def expected_association():
    value, slope, area, age, share = map(np.array, INPUTS.values())
    return (
        0.5 * ((value + 1) / 2) ** 2
        - 0.3 * np.log2(value / 2)
        + 0.2 * (np.log(value) / np.log(3)) ** -3.0
        + 0.7 * np.sqrt(np.maximum(value - 2, 0))
        + (1.1 + 0.4 * np.log10(age + 1)) * np.exp(np.abs(7 * slope))
        + 0.9 * special.expit(area / 365.25)
        - 2 * special.logit(share)
    )


def basis(kind, *knots, **more):
    return {"kind": kind, "knots": list(knots), **more}


LINEAR, LOG = {"kind": "linear"}, {"kind": "log"}
YEARS, MONTHS = {"time_unit": "year"}, {"time_unit": "month"}
AGE = {"marker": "age", "unit": "years", "feature": "covariate"}
TRT = {"marker": "trt", "unit": None, "feature": "covariate"}
SLD = {"marker": "sld", "unit": "mm"}
CAUSES = ["transplant", 'death "of any kind"']

# Every structure, each with its columns in R. The data count time in years.
STRUCTURES = [
    (
        term(None, "log", basis=basis("natural_spline", 0.2, 1, boundary=[-0.5, 1.5]), name="curve"),
        "ns(log(m), knots = c(0.2, 1), Boundary.knots = c(-0.5, 1.5))",
    ),
    (term(times="curve", **TRT), "trt * ns(log(m), knots = c(0.2, 1), Boundary.knots = c(-0.5, 1.5))"),
    (
        term(basis=basis("b_spline", -1, boundary=[-3, 2], degree=2), feature="rate", cause=CAUSES[0], **MONTHS),
        "(cause == 1) * bs(rate / 12, knots = -1, Boundary.knots = c(-3, 2), degree = 2)",
    ),
    (term(basis=basis("restricted_cubic", 40, 50, 65, 70), **AGE), "rcs(age, c(40, 50, 65, 70))"),
    (
        term(basis=basis("steps", 1, 3.5), over_time=basis("steps", 7, 24), cause=CAUSES[1], **MONTHS),
        "(cause == 2) * cbind(steps(m, 1, 3.5) * steps(month, 7, 24)[, 1], steps(m, 1, 3.5) * (month >= 24))",
    ),
    (
        term(over_time=basis("natural_spline", 1, boundary=[0, 4]), **YEARS),
        "m * ns(time, knots = 1, Boundary.knots = c(0, 4))",
    ),
    (
        term(over_time=basis("b_spline", boundary=[0, 72]), **TRT, **MONTHS),
        "trt * bs(month, Boundary.knots = c(0, 72))",
    ),
    (
        term(None, "log", feature="growth_rate", over_time=basis("restricted_cubic", 1, 2, 4), **SLD, **YEARS),
        "log(growth) * rcs(time, c(1, 2, 4))",
    ),
    (term(feature="shrinkage_rate", over_time=LOG, **SLD, **MONTHS), "shrinkage / 12 * log(month)"),
    (term(feature="time_to_growth", over_time=LINEAR, **SLD, **MONTHS), "12 * nadir * month"),
]
# Levels fall in every interval, on knots, and beyond both boundaries.
STRUCTURE_INPUTS = {
    "m_value": [0.3, 1.0, 3.5, 2.0, 6.0, 1.1, 3.6, 0.9],
    "trt_covariate": [1.0, 1.0, 0.0, 1.0, 1.0, 1.0, 1.0, 0.0],
    "m_rate": [-40.0, 5.0, -12.0, 1.0, 30.0, 2.0, 7.0, -20.0],
    "age_covariate": [30.0, 40.0, 45.0, 50.0, 60.0, 68.0, 70.0, 90.0],
    "sld_growth_rate": [0.3, 0.2, 0.5, 1.5, 0.1, 0.7, 0.9, 0.4],
    "sld_shrinkage_rate": [0.5, 2.0, 0.6, 0.1, 1.0, 3.0, 0.2, 0.8],
    "sld_time_to_growth": [0.6, 1.0, 0.2, -1.7, 2.1, 0.4, -1.4, 0.5],
    "follow_up_time": [0.1, 7 / 12, 1.0, 2.0, 3.0, 5.0, 4.0, 1.5],
    "cause_number": [1.0, 2.0, 2.0, 2.0, 1.0, 2.0, 2.0, 1.0],
}
# rcs is from Harrell, Regression Modeling Strategies, section 2.4.5.
R_BASES = """
    library(splines)
    steps <- function(x, ...) 1 * outer(cut(x, c(-Inf, ..., Inf), FALSE, right = FALSE), 1 + seq_along(c(...)), "==")
    rcs <- function(x, t) {
      k <- length(t)
      cube <- function(j) pmax(x - t[j], 0)^3
      own <- function(j) cube(j) - (cube(k - 1) * (t[k] - t[j]) - cube(k) * (t[k - 1] - t[j])) / (t[k] - t[k - 1])
      cbind(x, sapply(1:(k - 2), own) / (t[k] - t[1])^2)
    }
"""
STRUCTURE_MEANS = np.cos(np.arange(25.0)) / 100
STRUCTURE_SD, STRUCTURE_CORRELATION = 1e-5, 0.5
STRUCTURED = {
    "terms": [stated for stated, _ in STRUCTURES],
    "causes": CAUSES,
    "joint_prior": prior(
        "multivariate_normal",
        mean=STRUCTURE_MEANS.tolist(),
        covariance=(STRUCTURE_SD**2 * np.where(np.eye(25), 1, STRUCTURE_CORRELATION)).tolist(),
    ),
    **YEARS,
}


def structure_columns(folder):
    """What each coefficient of STRUCTURED multiplies, with a row for each of STRUCTURE_INPUTS."""
    names = ["m", "trt", "rate", "age", "growth", "shrinkage", "nadir", "time", "cause"]
    data = [f"{name} <- c{tuple(values)}" for name, values in zip(names, STRUCTURE_INPUTS.values(), strict=True)]
    columns = f"result <- unname(cbind({', '.join(expression for _, expression in STRUCTURES)}))"
    return np.array(run_r("\n".join([R_BASES, *data, "month <- round(12 * time, 9)", columns]), folder))


def assert_structures_came_back(draws):
    """`draws` has a row for each coefficient of STRUCTURED. Rows 6 and 12 are of different causes."""
    np.testing.assert_allclose(np.mean(draws, axis=1), STRUCTURE_MEANS, rtol=0, atol=STRUCTURE_SD / 2)
    np.testing.assert_allclose(np.std(draws, axis=1), STRUCTURE_SD, rtol=0.25)
    np.testing.assert_allclose(np.corrcoef(draws)[6, 12], STRUCTURE_CORRELATION, atol=0.15)


def with_loop(code, size, more=""):
    """JAGS or NIMBLE code, with its commented association in a loop over i."""
    start, end = re.search(r"(?m)^  # \w+\[i\] <-", code).start(), code.rindex("}")
    return f"{code[:start]}for (i in 1:{size}) {{\n{code[start:end].replace('#', '')}{more}\n}}{code[end:]}"


AWKWARD_NAMES = [
    'a"\nstop("out")',
    "b\r\n}\u2028x <- 1\u2029\x85\x0c\x00y",
    "c */ d /* e",
    "`f`'g'\\",
    "coding: utf-7",
    "if",
    "lambda",
    "target",
    "a b",
    "a-b",
    "a_b",
    "2nd",
    "肌酐",
    "β₂",
    "x_lupdf",
    "x__",
    "\u202ez",
]


def awkward_terms():
    return [term(normal(place, 1), marker=text, unit=text, name=text) for place, text in enumerate(AWKWARD_NAMES)]
