"""Figures of the answers of synthesize, elicit, update, design and arms."""

import math
from random import Random

import numpy as np
import pytest
from scipy import optimize, stats

from tests.render.documents import Drawing, document
from tests.render.test_figures import reader
from tests.support import fixed, normal, refusal, reply_to
from validation.cases import gather
from validation.drawn import panels
from validation.operations import answer_figures
from validation.service import in_process

Z = stats.norm.ppf(0.975)
MARKER = {"marker": "m", "unit": "mg/dL"}
BY_ONE = {"contrasts": [{"by": 1}]}
STUDIES = BY_ONE | {
    "terms": [MARKER],
    "studies": [{"name": "A", "estimate": 0.2, "se": 0.3}, {"name": "B", "estimate": 0.06, "se": 0.03, "unit": "mg/L"}],
    "heterogeneity": {"prior": fixed(0.3)},
}
UPDATE = BY_ONE | {"terms": [MARKER | {"prior": normal(0.6, 0.2)}], "fitted": {"estimate": [0.2], "se": [0.2]}}
DESIGN = {
    "terms": [{"marker": "treated", "feature": "covariate", "reference_sd": 0.5, "prior": normal(-0.2, 0.2)}],
    "effect_coefficient": math.log(0.75),
}
ARMS = {
    "terms": [{"marker": "treated", "feature": "covariate", "prior": fixed(math.log(0.7))}],
    "trial": {"time_unit": "year", "accrual": 2, "follow_up": 4, "median_time": 3},
    "treatment": [{"coefficients": [1]}],
}


def svg(figure, body, **more):
    return document("figures", figure=figure, **body | more).decode()


def drawing(figure, body, **more):
    return Drawing(svg(figure, body, **more))


def interval(mean, sd):
    return "{:#.3g} ({:#.3g} to {:#.3g})".format(*np.exp([mean, mean - Z * sd, mean + Z * sd]))


def beliefs(count):
    return [{"expert": f"E{n}", "lower": 1 + n, "upper": 4 * (1 + n), "level": 0.95} for n in range(count)]


@pytest.mark.parametrize("make", answer_figures.TRIALS, ids=lambda make: make.__name__)
def test_each_figure_holds_the_numbers_of_its_operation(make):
    cases = gather(in_process, "figures", [make(Random(3))])
    assert [case.fault or [each for each in case.checks if each.verdict == "miss"] for case in cases] == [[], []]
    assert len(cases[1].checks) >= 4


def test_a_synthesis_draws_the_closed_form_where_its_numbers_say():
    picture = drawing("forest", STUDIES)
    # With τ = se = 0.3, the mean has variance 0.09, and each study is pulled halfway to it.
    shrunk = math.sqrt(0.045 + 0.09 / 4)
    wanted = [(0.2, 0.3), (0.3, shrunk), (0.6, 0.3), (0.5, shrunk), (0.4, 0.3), (0.4, math.sqrt(0.18))]
    assert [text for text in picture.texts if text.endswith(")") and text[0].isdigit()] == [
        interval(*w) for w in wanted
    ]
    x = reader(picture, "x")(np.array(picture.paths("stroke: #0b5c94; stroke-width: 2")[0])[:, 0])
    assert x == pytest.approx([mean + side * Z * shrunk for mean in (0.3, 0.5) for side in (-1, 1)], abs=1e-4)


def test_a_robust_weight_adds_the_prior_as_returned():
    texts = drawing("forest", STUDIES, robust_weight=0.5, vague=normal(0.4, 2)).texts
    half = optimize.brentq(lambda x: stats.norm.cdf(x / np.array([math.sqrt(0.18), 2])).mean() - 0.975, 0, 10)
    assert texts[texts.index("Prior as returned") + 1].endswith(f" to {math.exp(0.4 + half):#.3g})")


@pytest.mark.parametrize("name", ["<b>$x_1$ & y</b>", "東京大学", "مرحبا"])
def test_names_stay_text(name):
    body = STUDIES | {"studies": [{"name": name, "estimate": 0.2, "se": 0.3}]}
    assert name in drawing("forest", body).texts
    png = reply_to("figures", body | {"figure": "forest", "format": "png", "dpi": 50})
    assert png.status == (422 if name == "東京大学" else 200)


def test_the_pool_is_the_experts_mixture_and_many_experts_share_a_name():
    body, sd = BY_ONE | {"terms": [MARKER]}, math.log(2) / Z
    texts = drawing("forest", body, beliefs=beliefs(2)).texts
    upper = optimize.brentq(lambda x: stats.norm.cdf(x, np.log([2, 4]), sd).mean() - 0.975, 0, 5)
    assert texts[texts.index("Pool") + 1] == interval(math.log(8) / 2, (upper - math.log(8) / 2) / Z)
    crowd = drawing("density", body, beliefs=beliefs(7))
    assert "Each of 7 experts" in crowd.texts
    assert len(crowd.paths("stroke-width: 0.6")) == 7


def test_an_exact_posterior_is_drawn_and_named_as_one():
    picture = drawing("posterior_density", UPDATE)
    assert "approximation" not in picture.text
    assert f"Prior (stated): {interval(0.6, 0.2)}" in picture.texts
    x, y = np.array(picture.paths("stroke: #0b5c94; stroke-width: 1.5")[0]).T
    heights, logs = y.max() - y, reader(picture, "x")(x)
    assert heights / heights.max() == pytest.approx(np.exp(-((logs - 0.4) ** 2) / 0.04), abs=3e-3)


@pytest.mark.parametrize("figure", ["posterior_forest", "posterior_density"])
def test_a_posterior_that_needs_a_refit_has_no_number_and_no_line(figure):
    draws = {"draws": {"a": np.random.default_rng(1).normal(0.3, 0.1, 1000).tolist()}, "columns": ["a"]}
    body = BY_ONE | {"terms": [MARKER | {"prior": normal(0, 2)}], "fitted": draws}
    picture = drawing(figure, body, alternatives=[{"name": "far", "priors": [normal(3, 0.05)]}])
    if figure == "posterior_forest":
        assert picture.texts[picture.texts.index("far") + 1 :][:2] == [interval(3, 0.05), "Needs a refit"]
        assert len(picture.paths("stroke: #0b5c94; stroke-width: 2")[0]) == 2
    else:
        assert "Posterior (far): needs a refit" in picture.texts
        assert len(picture.paths("stroke-width: 1.5")) == 1


def test_the_data_alone_include_a_coefficient_that_the_fit_held():
    terms = [*UPDATE["terms"], {"marker": "k", "unit": "mm", "prior": fixed(0.5)}]
    contrasts = [{"label": "both", "marker": marker, "by": 1} for marker in "mk"]
    body = {"terms": terms, "contrasts": contrasts, "fitted": {"estimate": [0.2, 0.5], "se": [0.2, 0]}}
    assert interval(0.7, 0.2) in drawing("posterior_forest", body).texts


def test_thresholds_are_drawn_and_other_levels_are_named():
    picture = drawing("posterior_forest", UPDATE, levels=[0.95, 0.5], thresholds=[1.5])
    assert "other levels are not drawn: 0.5." in picture.text
    ((top, _),) = picture.paths("stroke-width: 0.9")
    assert reader(picture, "x")(top[0]) == pytest.approx(math.log(1.5), abs=1e-4)


def test_the_tipping_curve_and_its_crossing_are_the_power_priors():
    def probability(discount):
        return stats.norm.cdf((0.2 + 0.6 * discount) / (0.2 * math.sqrt(1 + discount)))

    file = svg("tipping", UPDATE, tipping={"vary": "discount"})
    x, y = panels(file)[0].lines[0]
    assert y == pytest.approx(list(map(probability, x)), abs=1e-6)
    assert f"Changes at {optimize.brentq(lambda d: probability(d) - 0.975, 0, 1):.3g}" in Drawing(file).texts


def test_power_is_computed_all_along_its_line_and_needs_no_events():
    file = svg("power", DESIGN, power=0.8, success_probability=0.975)
    events, power = panels(file)[0].lines[0]
    assert power == pytest.approx(stats.norm.cdf(-math.log(0.75) * np.sqrt(events) / 2 - Z), abs=1e-6)
    assert events.min() < 309 < 380 < events.max()
    assert "the test: 380." in Drawing(file).text
    assert "Its type I error is" in Drawing(file).text
    assert "use arms" not in Drawing(file).text


def test_success_has_a_line_for_each_of_twenty_sizes():
    (panel,) = panels(svg("success", DESIGN, events=list(range(400, 0, -20))))
    effects, power = panel.lines[-1]
    assert len(panel.lines) == 20
    assert power == pytest.approx(stats.norm.cdf(-10 * effects - Z), abs=1e-6)


def test_without_a_marker_survival_is_exponential_and_the_ratios_agree():
    arms, ratios = panels(svg("survival", ARMS, at=[3]))
    for (times, survival), ratio in zip(arms.lines, (1, 0.7), strict=True):
        assert survival == pytest.approx(0.5 ** (ratio * times / 3), abs=1e-5)
        assert times.max() == pytest.approx(6)
    assert ratios.lines[0] == pytest.approx(ratios.lines[1], abs=1e-5)


@pytest.mark.parametrize(
    ("body", "figure", "path", "words"),
    [
        (STUDIES, "tipping", "figure", "request to synthesize"),
        (STUDIES | {"alternatives": [{"default_of": "jmbayes2"}]}, "forest", "alternatives", "Unknown field"),
        (STUDIES | {"studies": [{"estimate": 1, "se": 1}] * 501}, "forest", "studies", "up to 500"),
        (UPDATE | {"tipping": {"vary": "discount"}}, "forest", "figure", "posterior_forest"),
        (BY_ONE | {"terms": UPDATE["terms"], "beliefs": beliefs(2)}, "forest", "terms", "nothing is left to solve"),
        (UPDATE, "tiping", "figure", "Did you mean 'tipping'"),
        (UPDATE, "tipping", "tipping.vague", "no mixture"),
        (DESIGN, "power", "events", "needs events"),
        (DESIGN | {"events": list(range(1, 42))}, "success", "events", "up to 40"),
        (ARMS, "success", "figure", "request to arms"),
    ],
)
def test_refusals_name_the_field(body, figure, path, words):
    error = refusal("figures", **body, figure=figure)
    assert (error["path"], words in error["message"]) == (path, True), error


def test_the_kind_of_request_is_found_as_r_sends_it():
    assert svg(["Posterior Forest"], UPDATE, tipping={}) == svg("posterior_forest", UPDATE)
