"""Priors in words, and the report's one rule for rounding."""

import math
import re
from random import Random

import pytest

from jmprior.analyses.variations import VARIATIONS
from jmprior.core.coefficients.priors import Prior
from jmprior.core.distributions.families import FAMILIES, LOCATION, Family, Parameter, Role
from jmprior.core.distributions.symmetric import student_t
from jmprior.render.figures.rounding import short, shortened
from jmprior.render.report.prior_words import in_table
from tests.render.documents import BILIRUBIN, GLUCOSE, VALUE_AND_SLOPE, Report, document
from tests.support import fixed, normal, standardize, term

pytestmark = pytest.mark.usefixtures("blank_figures")
BARE = {"alternatives": [], "targets": [], "contrasts": [{"by": 1}]}


@pytest.fixture
def blank_figures(monkeypatch):
    """Drawing takes most of a report's time, and these tests read only its words."""
    monkeypatch.setattr("jmprior.render.report.page.draw", lambda plot, page: b"<svg/>")


def report(**body):
    return Report(document("report", **BARE | body))


def prior(family, **values):
    return {"family": family, **values}


def mixture(*components, **more):
    return prior("mixture", components=list(components), **more)


WORDS = [
    (normal(0.000123456, 0.710639), "a normal prior with mean 0.000123456 and SD 0.710639."),
    (normal(0.1 + 0.2, 1), "a normal prior with mean 0.3 and SD 1."),
    (normal(1.09293327266, 0.364507539443), "a normal prior with mean 1.09 and SD 0.365 (rounded)."),
    (normal(math.log(3), 1), "mean 1.10 and SD 1 (rounded)."),
    (normal(1.2345678e-17, 0.5), "mean 0 and SD 0.5 (rounded)."),
    (normal(1.000123456789, 0.0002), "mean 1.00012 and SD 0.0002 (rounded)."),
    (prior("normal", mean=0, variance=10), "mean 0 and variance 10, that is SD 3.16 (rounded)."),
    (prior("normal", mean=0, precision=3), "mean 0 and precision 3, that is SD 0.577 (rounded)."),
    (normal(0, 1, lower=0), "a normal prior with mean 0 and SD 1, truncated below at 0."),
    (normal(0, 1, upper=2), "a normal prior with mean 0 and SD 1, truncated above at 2."),
    (normal(0, 1, lower=-math.log(2), upper=2), "truncated to lie from −0.693 to 2 (rounded)."),
    (
        prior("student_t", df=1, location=0, scale=2),
        "a Student t prior with 1 degree of freedom, location 0 and scale 2.",
    ),
    (prior("cauchy", location=-1, scale=2.5), "a Cauchy prior with location −1 and scale 2.5."),
    (prior("laplace", location=0, scale=1), "a Laplace prior with location 0 and scale 1."),
    (prior("logistic", location=0, scale=1), "a logistic prior with location 0 and scale 1."),
    (
        prior("half_normal", scale=1, direction="negative"),
        "half-normal prior with scale 1, mirrored onto negative values.",
    ),
    (prior("half_cauchy", scale=1), "a half-Cauchy prior with scale 1."),
    (prior("half_student_t", df=3, scale=1), "a half-Student t prior with 3 degrees of freedom and scale 1."),
    (prior("exponential", rate=4), "has an exponential prior with rate 4."),
    (prior("gamma", shape=2, rate=4), "a gamma prior with shape 2 and rate 4."),
    (prior("uniform", lower=1.00014111111, upper=1.00033333333), "a uniform prior from 1.00014 to 1.00033 (rounded)."),
    (fixed(0.1), "has the fixed value 0.1."),
    (
        prior("lognormal", meanlog=0, sdlog=0.5, hazard_ratio_for={"by": 10}),
        "has the prior under which the hazard ratio for m +10 mg/dL has a log-normal distribution with mean 0 and "
        "SD 0.5 on the log scale.",
    ),
    (
        mixture(fixed(0) | {"weight": 1 / 3}, normal(0, 2, weight=2 / 3)),
        "a mixture prior with weight 0.333 on a point mass at 0, and weight 0.667 on a normal distribution with mean 0 "
        "and SD 2 (rounded).",
    ),
    (
        mixture(normal(0, 1, weight=0.5, upper=3), normal(0, 2, weight=0.5), lower=0),
        "SD 1, truncated above at 3; and weight 0.5 on a normal distribution with mean 0 and SD 2, truncated as a "
        "whole below at 0.",
    ),
]


@pytest.mark.parametrize(("stated", "words"), WORDS)
def test_the_paragraph_puts_the_prior_in_words_and_rounds_only_openly(stated, words):
    text = report(terms=[term(stated)]).text["paragraph"]
    assert words in text
    assert ("The analysis uses the unrounded values." in text) == ("rounded" in words)


def test_every_family_has_its_words_tested():
    assert {stated["family"] for stated, _ in WORDS} == set(FAMILIES)


def test_a_robust_prior_is_called_one():
    study = {"estimate": 0.3, "se": 0.1, "robust_weight": 0.2}
    text = report(terms=[BILIRUBIN], studies=[study]).text["paragraph"]
    assert "a robust mixture prior with weight 0.8 on a normal distribution with mean 0.3 and SD 0.1, and" in text
    assert "weight 0.2 on a vague normal distribution with mean 0 and" in text


def test_a_long_mixture_is_a_table_below_the_paragraph():
    page = report(terms=[term(mixture(*(normal(place, 1 / 3, weight=0.25) for place in range(4))))])
    assert "a mixture prior of 4 components (rounded). The components of" in page.text["paragraph"]
    assert page.rows["summary"][1:] == [["0.25", f"normal with mean {place} and SD 0.333"] for place in range(4)]


def test_many_priors_and_their_correlations_are_tables():
    correlation = [[1 if row == column else 0.25 for column in range(5)] for row in range(5)]
    joint = prior("multivariate_student_t", df=4, location=[0] * 5, scale_matrix=correlation)
    terms = [term(None, marker=f"m{place}") for place in range(5)]
    page = report(terms=terms, joint_prior=joint, contrasts=[{"marker": "m0", "by": 1}])
    assert "α₁ to α₅ share one multivariate Student t prior with 4 degrees of freedom." in page.text["paragraph"]
    assert "depends on the current values of m0, m1, m2, m3 and m4." in page.text["paragraph"]
    assert "rounded" not in page.text["summary"]
    assert page.rows["protocol-priors"][5][1::2] == [
        "m4",
        "Student t with 4 degrees of freedom, location 0 and scale 1",
    ]
    assert page.rows["summary"][-1] == ["α₅", *["0.25"] * 4]


def test_a_correlation_is_never_rounded_to_one():
    joint = prior("multivariate_normal", mean=[0, 0], sd=[1, 1], correlation=0.99987654321)
    terms = [each | {"prior": None} for each in VALUE_AND_SLOPE]
    text = report(terms=terms, joint_prior=joint, contrasts=[{"feature": "value", "by": 1}]).text["paragraph"]
    assert "with correlation 0.99988 (rounded)." in text


def test_only_code_and_the_request_have_long_numbers():
    long = math.pi / 3
    spline = {"kind": "natural_spline", "knots": [long], "boundary": [-long, 3 * long]}
    terms = [
        term(normal(long, long), standardize(long, long), reference_sd=long, range={"lower": long, "upper": 9 * long}),
        term(normal(0, long), marker="s", basis=spline, lag=long, time_unit="year"),
    ]
    html = document(
        "report",
        terms=terms,
        contrasts=[{"marker": "m", "by": long}, {"marker": "s", "from": long, "to": 2 * long, "label": "mine"}],
        level=long - 0.1,
        curve={"marker": "m", "reference": 2 * long},
        design={"term": "m", "pilot": {"se": long, "events": 100}, "events": [90], "effect_hazard_ratio": long},
    ).decode()
    # The name of a term is an identifier, and is not changed.
    assert not re.findall(r".{20}(?<![\w.])\d+\.\d{7}", re.sub(r"(?s)<pre.*?</pre>", "", html))
    assert "Some of these numbers are rounded" in Report(html.encode()).text["paragraph"]


def test_a_users_own_label_and_rationale_are_not_rounded():
    page = report(terms=[GLUCOSE], contrasts=[{"by": 1, "label": "dose 1.23456789"}], rationale="It was 0.123456789.")
    assert "dose 1.23456789" in page.text["paragraph"]
    assert "It was 0.123456789." in page.text["prior"]


@pytest.mark.parametrize("stated", [fixed(0), mixture(fixed(0) | {"weight": 0.99}, normal(0, 1, weight=0.01))])
def test_an_interval_of_one_value_is_not_given_two_ends(stated):
    page = report(terms=[term(stated)], alternatives=[{"priors": [fixed(0)]}])
    assert page.rows["hazard-ratios"][1][3] == "1.00 only"
    assert not re.search(r"\b1(\.0+)? to 1(\.0+)?\b", " ".join(page.text.values()))


def test_a_finding_tells_the_ends_of_a_narrow_interval_apart():
    assert "0.99998 to 1.00002" in report(terms=[term(normal(0, 1e-5))]).text["findings"]


def test_a_share_near_all_is_not_rounded_to_all():
    population = {"mean": [-4.2, 0], "covariance": [[1, 0], [0, 0.0001]], "follow_up": 1, "time_unit": "year"}
    page = report(terms=[term(normal(), {"kind": "log"})], contrasts=[{"ratio": 2}], populations=[population])
    assert ">99.9% of subjects" in page.text["findings"]


def test_rounding_keeps_numbers_close_and_apart():
    dice = Random(1)
    for _ in range(500):
        one = dice.choice([-1, 1]) * 10 ** dice.uniform(-8, 6)
        other = one * (1 + 10 ** dice.uniform(-8, 0))
        assert float(short(one)) == pytest.approx(one, rel=5e-3, abs=0)
        low, high = map(float, shortened(f"{one:.12g} to {other:.12g}").split(" to "))
        assert high - low == pytest.approx(other - one, rel=0.11, abs=0)


def test_a_new_family_is_worded_and_varied_by_its_roles_and_its_tails():
    family = Family("t_two", "t-two", (LOCATION, Parameter("width", Role.SCALE)), lambda: student_t(2))
    stated = Prior(family, {"location": 0.5, "width": 2})
    assert in_table(stated) == "t-two with location 0.5 and width 2"
    # A t with 3 degrees of freedom would have lighter tails, under the name of heavier ones.
    (heavier,) = (each for each in VARIATIONS if each.name == "heavier tails")
    assert heavier.varied(stated, False, "m") == stated
