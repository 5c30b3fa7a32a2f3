import math
import re
import struct
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor

import httpx
import matplotlib
import mpmath
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy import optimize, stats

from jmprior.core.wording import percent
from jmprior.render.figures.ticks import log_ticks
from jmprior.render.figures.wording import ratio_text
from tests.render.documents import (
    BILIRUBIN,
    CAUSES,
    COMPETING,
    DIVERGING,
    GLUCOSE,
    LOG_LINK,
    REGROWING,
    SVG,
    TUMOR,
    VALUE_AND_SLOPE,
    WANING,
    Drawing,
    document,
)
from tests.support import fixed, normal, refusal, term

Z = stats.norm.ppf(0.975)
BLUE_LINE, SHADE = "stroke: #0b5c94; stroke-width: ", "fill: #d3e4f1"
BODIES = {
    "density": {"terms": [GLUCOSE], "contrasts": [{"by": 10}]},
    "forest": {"terms": [GLUCOSE], "contrasts": [{"by": 10}, {"by": -20}]},
    "curve": {"terms": [LOG_LINK], "curve": {"reference": 1}},
    "trajectory": {"terms": VALUE_AND_SLOPE, "trajectory": DIVERGING},
}


def file_of(figure, **more):
    return document("figures", figure=figure, **BODIES[figure] | more)


def drawing(figure, **more):
    return Drawing(file_of(figure, **more))


def one_prior(figure, prior, **more):
    return drawing(figure, terms=[term(prior)], contrasts=[{"by": 1}], **more)


def reader(picture, axis, scale=math.log):
    """From a place on the page to the axis's value, by its tick labels, which must lie on one scale."""
    ticks = picture.ticks(axis)
    values = [scale(float(label.replace(",", "").replace("−", "-"))) for label in ticks]
    line = np.polynomial.Polynomial.fit(list(ticks.values()), values, 1)
    assert line(np.array(list(ticks.values()))) == pytest.approx(values, abs=1e-5)
    return line


def test_the_density_is_the_normal_of_the_log_ratio_with_its_interval_shaded():
    picture = drawing("density")
    at = reader(picture, "x")
    x, y = np.array(picture.paths(BLUE_LINE + "1.5")[0]).T
    shade = np.array(picture.paths(SHADE)[0])
    heights = shade[:, 1].max() - y
    assert heights / heights.max() == pytest.approx(np.exp(-(at(x) ** 2) / 2 / 0.2**2), abs=2e-3)
    assert at(np.array([shade[:, 0].min(), shade[:, 0].max()])) == pytest.approx([-0.2 * Z, 0.2 * Z], abs=1e-4)
    assert "Median 1.00; 95% prior interval 0.676 to 1.48" in picture.texts
    assert "glucose +10 mg/dL" in picture.texts
    assert "1" in picture.ticks("x")


def test_a_bounded_density_stops_at_its_bounds():
    picture = one_prior("density", {"family": "uniform", "lower": 0.1, "upper": 0.6})
    x, y = np.array(picture.paths(BLUE_LINE + "1.5")[0]).T
    raised = reader(picture, "x")(x[y < y.max() - 1])
    assert [raised.min(), raised.max()] == pytest.approx([0.1, 0.6], abs=1e-3)


def test_the_forest_draws_each_interval_where_its_numbers_say():
    picture = drawing("forest", level=0.8)
    z = stats.norm.ppf(0.9)
    ends = reader(picture, "x")(np.array(picture.paths(BLUE_LINE + "2")[0])[:, 0])
    assert ends == pytest.approx([-0.2 * z, 0.2 * z, -0.4 * z, 0.4 * z], abs=1e-4)
    assert {"Median (80% interval)", "1.00 (0.774 to 1.29)", "1.00 (0.599 to 1.67)"} <= set(picture.texts)


@pytest.mark.parametrize("figure", ["density", "forest"])
def test_alternatives_are_named_with_their_own_numbers(figure):
    alternatives = [{"name": "hopeful", "priors": [normal(0.03, 0.01)]}, {"default_of": "jmbayes2"}]
    text = drawing(figure, contrasts=[{"by": 10}], alternatives=alternatives, name="ours").text.replace(":", "")
    assert "ours 1.00 (0.676 to 1.48)" in text
    assert "hopeful 1.35 (1.11 to 1.64)" in text
    assert f"JMbayes2 default 1.00 (0.0381 to {math.exp(Z * 2 / 12 * 10):.1f})" in text


def test_a_lone_alternative_is_not_passed_off_as_the_stated_prior():
    picture = drawing("forest", terms=[{**GLUCOSE, "prior": None}], alternatives=[{"default_of": "jmpost"}])
    assert "Prior: jmpost default." in picture.texts


def test_an_interval_that_is_cut_off_says_so_and_keeps_its_numbers():
    picture = drawing("forest", contrasts=[{"by": 10}], alternatives=[{"default_of": "inlajoint"}])
    assert "An arrow marks" in picture.text
    assert "1.32×10⁸⁵" in picture.text  # exp(1.96 × 10 × 10)
    assert "An arrow marks" not in drawing("forest").text


def test_the_curve_of_a_log_link_is_a_power_law():
    picture = drawing("curve")
    x, y = np.array(picture.paths(SHADE)[0]).T
    level, ratio = reader(picture, "x")(x), reader(picture, "y")(y)
    edges = np.abs(ratio[:, None] - level[:, None] * [1 - 0.5 * Z, 1 + 0.5 * Z])
    assert edges.min(axis=1).max() < 1e-4
    assert set(edges.argmin(axis=1)) == {0, 1}
    assert "bilirubin (mg/dL), log scale" in picture.texts
    assert "Hazard ratio against 1 mg/dL (log scale)" in picture.text


def test_the_curve_shades_where_the_link_is_undefined():
    picture = drawing("curve", curve={"reference": 2, "range": {"lower": -3, "upper": 12}})
    at = reader(picture, "x", float)
    hatched = at(np.array(picture.paths("fill: url(")[0])[:, 0])
    assert [hatched.min(), hatched.max()] == pytest.approx([-3, 0], abs=1e-4)
    assert at(np.array(picture.paths(BLUE_LINE + "1.8")[0])[:, 0]).min() > 0
    assert "Link undefined" in picture.texts


def test_the_trajectory_band_follows_the_value_and_the_slope():
    picture = drawing("trajectory")
    x, y = np.array(picture.paths(SHADE)[0]).T
    time = reader(picture, "x", float)(x)
    assert np.abs(reader(picture, "y")(y)) == pytest.approx(Z * np.hypot(0.25 * 0.5 * time, 0.15 * 0.5), abs=1e-4)
    assert "Time (years)" in picture.texts


def medians(picture, scale=float):
    """Each panel's line, as places on the horizontal axis and log hazard ratios."""
    panels = picture.panels()
    lines = [np.array(panel.paths(BLUE_LINE + "1.8")[0]).T for panel in panels]
    ratio = reader(panels[0], "y")
    return [(reader(panel, "x", scale)(x), ratio(y)) for panel, (x, y) in zip(panels, lines, strict=True)]


def knots(panel, scale=float):
    return [reader(panel, "x", scale)(line[0][0]) for line in panel.paths("stroke-dasharray: 0.9,1.8")]


def jumps(x, y, least=0.05):
    """Where the line rises or falls at once, and by how much. It must be level everywhere else."""
    sudden = np.abs(np.diff(y)) > least
    assert np.abs(np.diff(y)[~sudden]).max() < 1e-5
    assert np.diff(x)[sudden].max() < 1e-4
    return np.column_stack([x[1:][sudden], np.diff(y)[sudden]])


@pytest.mark.parametrize("figure", ["density", "forest"])
@pytest.mark.parametrize("alternatives", [[], [{"name": "vague", "priors": [normal(0, 1)] * 2}]])
def test_each_cause_is_named_beside_its_own_numbers(figure, alternatives):
    text = drawing(figure, terms=COMPETING, contrasts=[{"by": 1, "label": "rise"}], alternatives=alternatives).text
    for cause, mean, sd in (("death", 0.3, 0.1), ("transplant", -0.2, 0.2)):
        shown = re.findall(r"\d\.\d+", text.partition(f"rise ({cause})")[2])[:3]
        assert list(map(float, shown)) == pytest.approx(np.exp([mean, mean - Z * sd, mean + Z * sd]), rel=5e-3)


@pytest.mark.parametrize(
    ("figure", "settings", "difference"),
    [
        ("curve", {"reference": 2, "range": {"lower": 1, "upper": 6}}, lambda level: level - 2),
        ("trajectory", DIVERGING, lambda time: 0.5 * time),
    ],
)
def test_each_cause_has_its_own_panel(figure, settings, difference):
    picture = drawing(figure, terms=COMPETING, **{figure: settings})
    assert [text for text in picture.texts if text in CAUSES] == CAUSES
    ratio = reader(picture.panels()[0], "y")
    for panel, (x, y), mean, sd in zip(picture.panels(), medians(picture), (0.3, -0.2), (0.1, 0.2), strict=True):
        assert y == pytest.approx(mean * difference(x), abs=1e-4)
        across, up = np.array(panel.paths(SHADE)[0]).T
        moved = difference(reader(panel, "x", float)(across))
        assert np.abs(ratio(up) - mean * moved) == pytest.approx(Z * sd * np.abs(moved), abs=1e-4)


def test_a_curve_over_time_names_its_contrast_and_has_no_reference_level():
    curve = {"contrast": [{"by": 2, "label": "rise"}], "time_unit": "month", "range": {"lower": 0, "upper": 60}}
    picture = drawing("curve", terms=WANING, curve=curve)
    ((months, y),) = medians(picture)
    assert y == pytest.approx(2 * (0.5 - 0.1 * months / 12), abs=1e-4)
    assert {"rise: bilirubin +2 mg/dL", "Time (months)", "Hazard ratio (log scale)"} <= set(picture.texts)
    assert "Reference" not in picture.texts


def test_a_curve_over_levels_says_when_it_holds():
    picture = drawing("curve", terms=WANING, curve={"reference": 1, "time": 2, "range": {"lower": 1, "upper": 4}})
    ((x, y),) = medians(picture)
    assert y == pytest.approx(0.3 * (x - 1), abs=1e-4)
    assert "At year 2" in picture.texts


def test_log_time_at_entry_is_not_drawn_as_a_fault_of_the_link():
    terms = [WANING[1] | {"over_time": {"kind": "log"}}]
    curve = {"contrast": [{"by": 1}], "range": {"lower": 0, "upper": 5}}
    assert "Link undefined" not in drawing("curve", terms=terms, curve=curve).texts


def stepping(marker, *heights, **fields):
    joint = {"family": "multivariate_normal", "mean": heights, "sd": [0.1] * len(heights), "correlation": 0}
    return {"terms": [marker | fields], "joint_prior": joint}


@pytest.mark.parametrize("reference", [1, 2.53])
def test_steps_are_upright_at_their_knots(reference):
    body = stepping(BILIRUBIN, 0.4, 1.0, basis={"kind": "steps", "knots": [2.53, 7]})
    picture = drawing("curve", **body, curve={"reference": reference, "range": {"lower": 1, "upper": 7}})
    assert jumps(*medians(picture)[0]) == pytest.approx(np.array([[2.53, 0.4], [7, 0.6]]), abs=1e-4)
    assert knots(picture) == pytest.approx([2.53, 7], abs=1e-4)
    assert "Knot" in picture.texts


def test_steps_in_time_are_upright_in_the_axis_own_unit():
    body = stepping(BILIRUBIN, 0.4, 0.1, time_unit="month", over_time={"kind": "steps", "knots": [7, 20]})
    parallel = DIVERGING | {"trajectories": [{"subject": "A", "coefficients": 1}, {"subject": "B", "coefficients": 2}]}
    curve = {"contrast": [{"by": 1}], "time_unit": "year", "range": {"lower": 0, "upper": 5}}
    for picture in (drawing("curve", **body, curve=curve), drawing("trajectory", **body, trajectory=parallel)):
        assert jumps(*medians(picture)[0]) == pytest.approx(np.array([[7 / 12, 0.4], [20 / 12, -0.3]]), abs=1e-4)
        assert knots(picture) == pytest.approx([7 / 12, 20 / 12], abs=1e-4)


def test_a_step_is_upright_where_a_stein_fojo_curve_crosses_its_knot():
    def crossing(growth, *span):
        return optimize.brentq(lambda t: 60 * (math.exp(-2 * t) + math.exp(growth * t) - 1) - 40, *span)

    terms = [TUMOR | {"basis": {"kind": "steps", "knots": [40]}, "prior": normal(0.5, 0.1)}]
    expected = [[crossing(0.1, 0, 1), 0.5], [crossing(0.3, 0, 1), -0.5], [crossing(0.3, 1, 3), 0.5]]
    picture = drawing("trajectory", terms=terms, trajectory=REGROWING)
    assert jumps(*medians(picture)[0]) == pytest.approx(np.array(expected), abs=1e-4)


def test_each_panel_marks_its_own_knots_on_the_markers_scale():
    spline = {"basis": {"kind": "natural_spline", "knots": [2], "boundary": [1, 3]}, "prior": normal()}
    terms = [COMPETING[0] | spline, COMPETING[1] | spline | {"transform": [{"kind": "log"}]}]
    curve = {"reference": 1, "range": {"lower": 1, "upper": 12}}
    picture = drawing("curve", terms=terms, causes=[*CAUSES, "other"], curve=curve)
    death, transplant, other = map(knots, picture.panels())
    assert (death, transplant, other) == (pytest.approx([1, 2, 3]), pytest.approx([math.e, math.e**2]), [])


def test_a_broken_line_has_its_corner_at_the_knot():
    basis = {"kind": "b_spline", "degree": 1, "knots": [2.13], "boundary": [1, 9]}
    ((x, y),) = medians(
        drawing(
            "curve", **stepping(BILIRUBIN, 1, 0, basis=basis), curve={"reference": 1, "range": {"lower": 1, "upper": 9}}
        )
    )
    assert (x[y.argmax()], y.max()) == pytest.approx((2.13, 1), abs=1e-4)


def test_a_rate_is_labeled_per_its_time():
    terms = [TUMOR | {"feature": "growth_rate", "time_unit": "year", "prior": normal()}]
    picture = drawing("curve", terms=terms, curve={"reference": 0.3, "range": {"lower": 0.1, "upper": 2}})
    assert "growth_rate(SLD) (per year)" in picture.texts
    assert "against 0.3 per year" in picture.text


def test_a_limit_counts_each_cause_and_says_so():
    error = refusal("figures", figure="density", terms=COMPETING, contrasts=[{"by": 1}] * 7)
    assert "this has 14, from 7 contrasts × 2 causes" in error["message"]


SPIKE = {"family": "mixture", "components": [{**fixed(0), "weight": 0.4}, normal(0.5, 0.3, weight=0.6)]}


@pytest.mark.parametrize(
    ("prior", "shown"),
    [
        (normal(0, 1000), "1.59×10⁸⁵¹"),
        ({"family": "cauchy", "location": 0, "scale": 2.5}, "6.25×10¹³"),
        (normal(0, 1e-5), "0.999980 to 1.000020"),
        ({"family": "gamma", "shape": 0.4, "rate": 2}, "A peak runs past the top."),
        (fixed(0.4), "Fixed at 1.49"),
        (SPIKE, "40%"),
    ],
)
def test_awkward_priors_are_drawn_on_a_labeled_axis(prior, shown):
    picture = one_prior("density", prior)
    assert shown in picture.text
    assert len(picture.ticks("x")) >= 3


def test_point_masses_multiply_across_terms():
    terms = [term(SPIKE), term(SPIKE, marker="n")]
    contrasts = [{"label": "both", "marker": marker, "by": 1} for marker in "mn"]
    assert "16%" in drawing("density", terms=terms, contrasts=contrasts).texts


def test_a_contrast_of_zero_is_a_point_mass_at_one():
    assert {"Fixed at 1.00", "100%"} <= set(drawing("density", contrasts=[{"by": 0}]).texts)


@pytest.mark.parametrize("figure", BODIES)
def test_users_text_stays_text(figure, caplog):
    text = r"$\frac{a}{$ <script>&amp;"
    picture = drawing(figure, title=f"{text} 血清 \x00\u202e\uffff")
    assert f"{text} 血清 \ufffd\ufffd\ufffd" in picture.texts
    assert not list(picture.root.iter(f"{SVG}script"))
    assert file_of(figure, title=f"{text} بيليروبين 😀", format="png", dpi=50).startswith(b"\x89PNG")
    assert not caplog.records


def test_long_labels_that_differ_at_their_ends_stay_apart():
    contrasts = [{"by": 1, "label": "long words " * 17 + ending} for ending in ("first", "second")]
    text = drawing("forest", contrasts=contrasts).text
    assert all(part in text for part in ("…", "first", "second"))


def test_a_png_has_the_size_that_was_asked_for():
    png = file_of("density", format="PNG", width=5, height=3, dpi=100)
    assert struct.unpack(">II", png[16:24]) == (500, 300)


@pytest.mark.parametrize(
    ("figure", "change", "path", "code"),
    [
        ("density", {"contrasts": None}, "contrasts", "invalid_request"),
        ("curve", {"curve": None}, "curve", "invalid_request"),
        ("trajectory", {"trajectory": None}, "trajectory", "invalid_request"),
        ("curve", {"curve": {"reference": -1}}, "curve.reference", "outside_domain"),
        ("curve", {"curve": {"reference": 1, "at": [1, -2]}}, "curve.at[1]", "outside_domain"),
        ("curve", {"curve": {"reference": 1, "marker": "x"}}, "curve.marker", "invalid_request"),
        ("curve", {"curve": {"reference": 1, "points": 2001}}, "curve.points", "limit_exceeded"),
        ("curve", {"terms": [{**LOG_LINK, "prior": None}]}, "terms[0].prior", "invalid_request"),
        ("trajectory", {"trajectory": {**DIVERGING, "follow_up": None}}, "trajectory.follow_up", "invalid_request"),
        ("forest", {"contrasts": [{"by": 1}] * 61}, "contrasts", "limit_exceeded"),
        ("forest", {"contrasts": [{"by": 1}] * 30, "height": 2}, "height", "invalid_request"),
        ("forest", {"alternatives": [{"priors": [normal()] * 2}]}, "alternatives[0].priors", "invalid_request"),
        ("density", {"contrasts": [{"by": 1}] * 13}, "contrasts", "limit_exceeded"),
        ("density", {"alternatives": [{"priors": [normal()]}] * 6}, "alternatives", "limit_exceeded"),
        ("density", {"format": "png", "width": 20, "dpi": 1200}, "dpi", "limit_exceeded"),
    ],
)
def test_refusals_name_the_field(figure, change, path, code):
    error = refusal("figures", figure=figure, **BODIES[figure] | change)
    assert (error["path"], error["code"]) == (path, code)


def test_threads_get_the_same_bytes():
    def draw(job):
        return file_of(job[0], format=job[1], dpi=50)

    jobs = [(figure, format) for figure in BODIES for format in ("svg", "png")]
    with ThreadPoolExecutor(8) as pool:
        assert list(pool.map(draw, jobs * 2)) == list(map(draw, jobs)) * 2


def test_a_callers_matplotlib_settings_neither_apply_nor_change():
    usual = file_of("forest")
    with matplotlib.rc_context({"text.usetex": True, "font.size": 30, "svg.fonttype": "path"}):
        assert file_of("forest") == usual
        assert matplotlib.rcParams["font.size"] == 30


def test_starting_the_service_imports_no_drawing_library():
    script = "import sys, jmprior.api.app; print({'matplotlib', 'jinja2'} & set(sys.modules))"
    assert subprocess.check_output([sys.executable, "-c", script], text=True).strip() == "set()"


@pytest.mark.parametrize(("format", "media_type"), [("svg", "image/svg+xml"), ("png", "image/png")])
def test_the_server_sends_the_same_file(service_url, format, media_type):
    body = {"figure": "density", "format": format, **BODIES["density"]}
    response = httpx.post(f"{service_url}/v1/figures", json=body, timeout=60, trust_env=False)
    assert response.headers["content-type"] == media_type
    assert response.content == file_of("density", format=format)


def log_of(text):
    text = text.translate(str.maketrans("⁻⁰¹²³⁴⁵⁶⁷⁸⁹−", "-0123456789-", ","))
    if text.startswith("exp("):
        return mpmath.mpf(text[4:-1].replace("×10", "e"))
    return mpmath.log(mpmath.mpf(text.replace("×10", "e")))


@given(st.floats(-6.9, 3.9), st.sampled_from([-1, 1]))
def test_a_written_ratio_is_the_ratio_to_three_digits(magnitude, sign):
    log = sign * 10**magnitude
    assert abs(log_of(ratio_text(log)) - log) <= min(0.00501, 0.11 * abs(log))


@given(st.floats(-6, 5), st.floats(0.02, 0.98), st.floats(80, 1000))
def test_ticks_are_in_view_and_do_not_collide(magnitude, share, length):
    lower, upper = -share * 10**magnitude, (1 - share) * 10**magnitude
    places = np.array([place for place, _ in log_ticks(lower, upper, length, lambda _: 25.0)])
    assert places.size
    assert lower <= places.min() <= places.max() <= upper
    assert (np.diff(places) / (upper - lower) * length >= 25).all()


def test_a_probability_is_not_rounded_to_certainty():
    assert [percent(p) for p in (0, 1e-9, 0.5, 0.99999, 1)] == ["0%", "<0.1%", "50%", ">99.9%", "100%"]
    assert percent(1.0, certain=False) == ">99.9%"
