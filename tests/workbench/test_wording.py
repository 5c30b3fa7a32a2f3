"""Errors and findings in the screen's own words, and the one rule for rounding."""

import random

import pytest

from jmprior.core.wording import percent
from jmprior.render.figures.rounding import shortened
from jmprior.render.figures.wording import ratio_text, rounded
from tests.support import answer
from tests.workbench.driver import OPENING, SD, link_to, one_term

pytestmark = pytest.mark.system


def test_a_bad_number_is_named_beside_its_field_and_leaves_no_answer(bench):
    complaints = {
        "1,5": "point",
        "": "Enter a number",
        "0x10": "must be a number",
        "1e-999": "close to 0",
        "-1": "positive",
    }
    for typed, complaint in complaints.items():
        bench.field(SD).fill(typed)
        assert bench.intervals() == ["–"] * 3
        bench.page.locator("#model .error", has_text=complaint).wait_for()
        assert complaint in bench.error_at(SD)
    assert bench.page.locator(".figure img").count() == 0
    assert bench.button("Copy code").is_disabled()
    bench.field(SD).fill(" .25 ")
    assert bench.intervals()[0] == OPENING
    assert bench.page.locator("main .error, [aria-invalid]").count() == 0


def test_errors_find_their_contrast_and_their_folded_field(bench):
    bench.enter("contrasts[1].moves[0]", unit="kg")
    assert "kg" in bench.error_at("contrasts[1].moves[0].unit")
    bench.enter("contrasts[1].moves[0]", unit="")
    bench.enter("contrasts[1]", label="Higher, but rising more slowly")
    assert "Another contrast" in bench.error_at("contrasts[1].label")
    bench.enter("contrasts[1]", label="")
    bench.unfold()
    bench.enter("terms[0].range", lower=5, upper=6)
    bench.unfold()
    bench.field("terms[0].range.upper").evaluate(
        "field => { field.value = 1; field.dispatchEvent(new Event('input')); }"
    )
    assert "less than the upper" in bench.error_at("terms[0].range.lower")
    assert bench.field("terms[0].range.lower").is_visible()


@pytest.mark.parametrize(
    ("term", "move", "path", "words"),
    [
        ({}, {"by": 1, "unit": "sd"}, "contrasts[0].moves[0].unit", "“SD of the feature”"),
        ({"transform": [{"kind": "log"}]}, {"by": 1}, "contrasts[0].moves[0].from", "Fill in “A’s level”"),
        ({"feature": "slope"}, {"by": 1}, "terms[0].time_unit", "needs a “Time unit”"),
        ({"molar_mass": -1}, {"by": 1}, "terms[0].molar_mass", "Molar mass"),
        ({"times": "reference_sd"}, {"by": 1}, "terms[0].times", "named 'reference_sd'"),
    ],
)
def test_an_error_uses_the_labels_on_screen(bench, term, move, path, words):
    bench.visit(link_to(one_term(term, **move)))
    assert words in bench.error_at(path)
    assert set(bench.jargon()) <= {term.get("times")}


TIMED = {"marker": "m", "unit": "g", "time_unit": "year", "prior": {"family": "normal", "mean": 0, "sd": 0.3}}


def test_an_error_calls_an_unnamed_term_by_its_number(bench):
    terms = [TIMED, TIMED | {"over_time": {"kind": "log"}}]
    bench.visit(link_to({"terms": terms, "contrasts": [{"moves": [{"by": 1}]}]}))
    assert "The coefficient of term 2 varies over time" in bench.error_at("contrasts[0].moves[0].time")
    bench.enter("contrasts[0].moves[0]", time=0)
    bench.sees(".trouble", "Term 2 has log(t)")
    assert not bench.jargon()
    bench.unfold(1)
    bench.enter("terms[1]", name="drift")
    bench.sees(".trouble", "drift has log(t)")


def test_names_that_can_be_typed_are_shown_as_they_are(bench):
    terms = [TIMED, TIMED | {"feature": "slope"}, TIMED | {"times": "q"}]
    bench.visit(link_to({"terms": terms, "contrasts": [{"moves": [{"by": 1}]}]}))
    assert "Use one of: m, m_slope" in bench.error_at("terms[2].times")
    assert bench.field("terms[1].name").get_attribute("placeholder") == "m_slope"


def test_the_automatic_names_are_the_services(bench):
    hinge = [{"kind": "standardize", "center": 1, "scale": 2}, {"kind": "hinge", "knot": 1}]
    variants = [
        {},
        {"marker": "Age at entry", "feature": "covariate"},
        {"feature": "slope", "lag": 1 / 3},
        {"feature": "area", "window": 2, "cause": "death"},
        {"transform": hinge},
        {"transform": [{"kind": "hinge", "knot": 2}], "name": "m_hinge_2"},
        {"transform": [{"kind": "hinge", "knot": 5}]},
        {"times": "Age at entry"},
        *({"over_time": {"kind": kind}} for kind in ("linear", "log")),
    ]
    terms = [TIMED | each for each in variants]
    names = [row["name"] for row in answer("diagnostics", terms=terms)["coefficients"]]
    assert (
        bench.page.evaluate("async (all) => (await import('./workbench/model/names.js')).termNames(all)", terms)
        == names
    )


@pytest.mark.parametrize(
    "prior",
    [
        {"family": "cauchy", "location": 0, "scale": 0.1},
        {"family": "normal", "mean": 0, "sd": 1000},
        {"family": "normal", "mean": 0, "sd": 1e-6},
        {"family": "normal", "mean": 1 / 3, "sd": 1 / 700},
        {"family": "fixed", "value": 0},
    ],
)
def test_findings_speak_of_nothing_that_is_not_shown(bench, prior):
    bench.visit(link_to(one_term({"prior": prior})))
    bench.settle()
    assert not bench.jargon()
    assert "cover: true" not in bench.text("#fitter")
    assert not any(words in bench.text("#results") for words in ("no mean", "columns", "100%"))


def call(bench, module, name, arguments):
    each = "([path, name, all]) => import(path).then((module) => all.map((each) => module[name](...each)))"
    return bench.page.evaluate(each, [f"./workbench/text/{module}.js", name, arguments])


def test_numbers_are_rounded_as_in_the_figures_and_the_report(bench):
    rng = random.Random(1)
    sizes = [rng.choice([-1, 1]) * 10 ** rng.uniform(-9, 8) for _ in range(1500)]
    ratios = [(log, rng.choice([0, 10 ** rng.uniform(-9, 2)])) for log in [0, *sizes]]
    chances = [0, 1, 0.5, 0.9996, 0.0004, *(rng.random() for _ in range(200))]
    assert call(bench, "numbers", "ratioText", ratios) == [ratio_text(*each) for each in ratios]
    assert call(bench, "numbers", "numberText", [[size] for size in sizes]) == [rounded(size) for size in sizes]
    priors = [f"normal(mean = {rng.uniform(-50, 50):.12g}, sd = {rng.uniform(0.01, 2):.12g})" for _ in range(200)]
    assert call(bench, "numbers", "shortened", [[each] for each in priors]) == list(map(shortened, priors))
    assert call(bench, "numbers", "probabilityText", [[p] for p in chances]) == [percent(p, False) for p in chances]


def test_messages_lose_their_paths_and_long_numbers(bench):
    reworded = {
        "It repeats terms[0].": "It repeats term 1.",
        "See terms[1].prior, which is null.": "See term 2’s prior, which is not shown.",
        "100.0% of subjects pass 0.0146169234567.": ">99.9% of subjects pass 0.0146.",
        "Such as 0.95, and at most 0.9999999.": "Such as 0.95, and at most 0.9999999.",
        'Say "unit": "modeled". Send one.': 'Make the unit "modeled". Give one.',
        "1.0000123456 follows 1.": "1.000012 follows 1.",
    }
    assert call(bench, "wording", "plain", [[each] for each in reworded]) == list(reworded.values())
