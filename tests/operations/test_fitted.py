"""A fit stands where a prior does. Expected values are numpy's and scipy's, or closed forms."""

import math
import tracemalloc

import numpy as np
import pytest
from scipy import signal, stats

from tests.support import answer, codes, normal, refusal, reply_to, standardize, term

YEAR = {"time_unit": "year"}
TERMS = [term(name="a"), term(name="b", feature="slope", **YEAR)]
BOTH = [{"label": "x", "feature": "value", "by": 2}, {"label": "x", "feature": "slope", "by": -0.5}]
_RNG = np.random.default_rng(1)
# Skewed and correlated, as no normal summary would have them.
A = _RNG.gamma(2, 0.1, 2000)
B = 3 * A + _RNG.normal(0, 0.2, 2000)
DRAWS, LOGS = {"a": A.tolist(), "b": B.tolist()}, 2 * A - 0.5 * B


def ratios(fitted, terms=TERMS, contrasts=BOTH, **more):
    return answer("hazard-ratios", terms=terms, contrasts=contrasts, fitted=fitted, **more)


def autoregressive(rho, shape, seed=0):
    """Stationary, with variance 1."""
    noise = np.random.default_rng(seed).normal(size=(*shape[:-1], shape[-1] + 500))
    return signal.lfilter([math.sqrt(1 - rho**2)], [1, -rho], noise)[..., 500:]


def chained(values):
    return {"draws": {"m": values.ravel().tolist(), "chain": np.arange(len(values)).repeat(values.shape[1]).tolist()}}


def test_draws_are_used_as_they_are():
    result = ratios({"draws": DRAWS}, levels=[0.5, 0.99], thresholds=[1.05, 1.2])
    for row in result["hazard_ratios"]:
        ends = np.quantile(LOGS, [(1 - row["level"]) / 2, 0.5, (1 + row["level"]) / 2])
        assert [row["log_lower"], row["log_median"], row["log_upper"]] == pytest.approx(ends, rel=1e-12)
        assert [row["log_mean"], row["log_sd"]] == pytest.approx([LOGS.mean(), LOGS.std(ddof=1)], rel=1e-12)
        assert [row["mean"], row["p_above_one"]] == pytest.approx([np.exp(LOGS).mean(), (LOGS > 0).mean()], rel=1e-12)
        assert (row["source"], row["method"]) == ("posterior", "draws")
    assert [row["p_above"] for row in result["probabilities"]] == [(np.exp(LOGS) > x).mean() for x in (1.05, 1.2)]
    assert (result["findings"], "credible" in result["interpretation"]) == ([], True)


@pytest.mark.parametrize(
    "fitted",
    [
        {"draws": [{"b": b, "note": None, "a": a} for a, b in zip(A, B, strict=True)]},
        {"draws": [{"a": [a], "b": [b], "_row": "r"} for a, b in zip(A, B, strict=True)]},
        {"draws": {"a": B.tolist(), "value(m)": A.tolist(), "lp__": ["NA"]}, "columns": ["value(m)", "a"]},
    ],
)
def test_any_form_of_table_gives_the_same_answer(fitted):
    assert ratios(fitted)["hazard_ratios"] == ratios({"draws": DRAWS})["hazard_ratios"]


@pytest.mark.parametrize("rho", [0.0, 0.9])
def test_the_monte_carlo_error_is_the_spread_over_repeated_runs(rho):
    runs = autoregressive(rho, (60, 4, 1000))
    rows = [ratios(chained(run), [term()], [{"by": 1}])["hazard_ratios"][0] for run in runs]
    spread = np.quantile(autoregressive(rho, (1000, 4000), seed=5), 0.975, axis=1).std()
    # The error is the largest of three quantiles', so it lies a little above that of either end.
    assert 0.95 < np.mean([row["error_estimate"] for row in rows]) / spread < 1.3


def test_interleaved_chains_are_put_back_in_order():
    values = autoregressive(0.9, (4, 500))
    mixed = {"draws": {"m": values.T.ravel().tolist(), ".chain": [1, 2, 3, 4] * 500}}
    assert ratios(mixed, [term()], [{"by": 1}]) == ratios(chained(values), [term()], [{"by": 1}])


def test_poor_mixing_is_reported():
    def found(values):
        result = ratios(chained(values), [term()], [{"by": 1}])
        return result["coefficients"][0], " ".join(row["message"] for row in result["findings"])

    good = autoregressive(0.5, (4, 5000))
    row, said = found(good * 1e-20)
    assert (row["ess_bulk"], row["r_hat"], said) == (pytest.approx(20000 / 3, rel=0.1), pytest.approx(1, abs=0.002), "")
    assert "chains disagree" in found(good + np.array([[0], [0], [0], [0.6]]))[1]
    assert "worth fewer" in found(autoregressive(0.99, (4, 1000)))[1]


@pytest.mark.parametrize(("center", "source"), [("mean", "posterior"), ("estimate", "estimate")])
def test_a_normal_summary_uses_its_covariance(center, source):
    (row,) = ratios({center: [0.3, 1], "covariance": [[0.01, 0.02], [0.02, 0.09]]})["hazard_ratios"]
    expected = stats.norm(0.1, math.sqrt(0.04 + 0.0225 - 0.04))
    assert [row["log_lower"], row["log_upper"]] == pytest.approx(expected.interval(0.95))
    assert (row["source"], row["mean"] is None) == (source, source == "estimate")


def test_standard_errors_alone_serve_one_coefficient_at_a_time():
    fitted = {"estimate": [0.3, 1], "se": [0.1, 0.3]}
    assert ratios(fitted, contrasts=BOTH[:1])["hazard_ratios"][0]["log_sd"] == pytest.approx(0.2)
    error = refusal("hazard-ratios", terms=TERMS, contrasts=BOTH, fitted=fitted)
    assert (error["code"], error["path"]) == ("correlation_required", "fitted.se")
    quadratic = [term(), term(None, "square")]
    centered = [term(), term(None, standardize(5, 1), "square")]
    assert refusal("rescale", terms=quadratic, to=centered, fitted=fitted)["code"] == "correlation_required"


def test_a_fit_gets_no_advice_on_priors_and_a_huge_contrast_its_figure_per_sd():
    slope = term(normal(lower=0), feature="slope", reference_sd=0.02, **YEAR)
    for operation in ("hazard-ratios", "diagnostics"):
        result = answer(operation, terms=[slope], contrasts=[{"by": 1}], fitted={"mean": [22], "sd": [4]})
        (finding,) = result["findings"]
        ends = np.exp(0.02 * np.array(stats.norm(22, 4).interval(0.95)))
        assert finding["code"] == "extrapolation"
        assert "50 SDs" in finding["message"]
        assert f"{math.exp(0.44):.4g} (95% credible interval {ends[0]:.4g} to {ends[1]:.4g})" in finding["message"]


def test_curves_trajectories_and_densities_describe_the_fit():
    terms, fitted = [term(name="a"), term(None, "square", name="b")], {"draws": DRAWS}
    (row,) = answer("curves", terms=terms, fitted=fitted, reference=1, at=[2])["curve"]
    assert [row["log_upper"], row["local_lower"]] == pytest.approx(
        [np.quantile(A + 3 * B, 0.975), np.quantile(A + 4 * B, 0.025)]
    )
    paths = [{"subject": "A", "coefficients": [0]}, {"subject": "B", "coefficients": [3, -0.5]}]
    (row,) = answer("trajectories", terms=TERMS, fitted=fitted, trajectories=paths, at=[2], **YEAR)["hazard_ratios"]
    assert row["log_median"] == pytest.approx(np.median(LOGS))
    result = answer("densities", terms=TERMS, fitted=fitted, contrasts=BOTH, points=20)
    x = np.array([row["log_hazard_ratio"] for row in result["densities"]])
    width = 0.9 * min(LOGS.std(ddof=1), stats.iqr(LOGS) / 1.34) * 2000**-0.2
    expected = stats.gaussian_kde(LOGS, width / LOGS.std(ddof=1))(x)
    assert [row["density_log_hazard_ratio"] for row in result["densities"]] == pytest.approx(expected)
    assert [row["cdf"] for row in result["densities"]] == [(at >= LOGS).mean() for at in x]
    assert codes(result) == {"smoothed_density"}


@pytest.mark.parametrize(
    "fitted", [{"draws": DRAWS | {"chain": [1, 2] * 1000}}, {"estimate": [0.3, 1], "covariance": [[1, 0.5], [0.5, 2]]}]
)
@pytest.mark.parametrize("prior", [None, normal(0.1, 0.5)])
def test_a_rescaled_fit_keeps_its_hazard_ratios(fitted, prior):
    old = [term(prior, name="a"), term(prior, "square", name="b")]
    moved = answer(
        "rescale", terms=old, fitted=fitted, to=[term(unit="g/L"), term(None, standardize(5, 2), "square", unit="g/L")]
    )
    rows = [{"from": 1, "to": 2, "unit": "mg/dL"}]
    new = {name: moved[name] for name in ("terms", "joint_prior", "fitted")}
    theirs, ours = (answer("compare", **body, contrasts=rows) for body in ({"terms": old, "fitted": fitted}, new))
    assert len(ours["hazard_ratios"]) == 1 + bool(prior)
    for before, after in zip(theirs["hazard_ratios"], ours["hazard_ratios"], strict=True):
        for name in ("log_lower", "log_upper", "log_sd"):
            assert after[name] == pytest.approx(before[name], rel=1e-9)


def test_compare_shows_the_prior_beside_the_fit_until_a_contrast_needs_one_that_is_missing():
    terms = [term(normal(0, 0.5), name="a"), {"marker": "age", "feature": "covariate", "name": "b"}]
    body = {"terms": terms, "fitted": {"draws": DRAWS}}
    rows = answer("compare", **body, contrasts=[{"marker": "m", "by": 2}])["hazard_ratios"]
    assert [(row["specification"], row["source"]) for row in rows] == [("stated", "prior"), ("posterior", "posterior")]
    assert [row["log_sd"] for row in rows] == pytest.approx([1, 2 * A.std(ddof=1)])
    assert refusal("compare", **body, contrasts=[{"marker": "age", "by": 1}])["path"] == "terms[1].prior"


@pytest.mark.parametrize(
    ("fitted", "path", "words"),
    [
        ({"draws": {"a": DRAWS["a"], "B": DRAWS["b"]}}, "fitted.draws", "No column is named 'b'"),
        ({"draws": DRAWS | {"b": DRAWS["b"][1:]}}, "fitted.draws", "1,999"),
        *(
            ({"draws": DRAWS | {"b": [*DRAWS["b"][1:], bad]}}, "fitted.draws", "Draw 2,000 of 'b'")
            for bad in (None, "NA", math.nan, math.inf, True, 10**400)
        ),
        ({"draws": [{"a": 1, "b": 2}] * 150 + [{"a": 1}]}, "fitted.draws", "Draw 151 of 'b'"),
        ({"draws": {"a": DRAWS["a"][:99], "b": DRAWS["b"][:99]}}, "fitted.draws", "at least 100"),
        ({"draws": DRAWS | {".log_weight": DRAWS["a"]}}, "fitted.draws", "weighted"),
        ({"draws": [[1, 2]] * 200}, "fitted.draws", "named columns"),
        ({"draws": [[]]}, "fitted.draws", "named columns"),
        ({"draws": DRAWS | {"chain": [1] * 999 + [2] * 1001}}, "fitted.draws", "999"),
        ({"draws": DRAWS | {"chain": [None] * 2000}}, "fitted.draws", "its chain"),
        ({"draws": DRAWS, "columns": ["a", "a"]}, "fitted.columns", "each once"),
        ({"mean": [1, 2], "se": [1, 1]}, "fitted.se", "mean with sd"),
        ({"mean": [1], "sd": [1, 1]}, "fitted.mean", "2 numbers"),
        ({"mean": [1, 2], "covariance": [[1, 2], [2, 1]]}, "fitted.covariance", "impossible"),
    ],
)
def test_a_bad_fit_is_refused_with_its_cause(fitted, path, words):
    error = refusal("hazard-ratios", terms=TERMS, contrasts=BOTH, fitted=fitted)
    assert (error["path"], words in error["message"]) == (path, True), error


def test_an_interval_needs_draws_beyond_its_ends():
    assert (
        "20,000 draws"
        in refusal("hazard-ratios", terms=TERMS, contrasts=BOTH, fitted={"draws": DRAWS}, levels=[0.9999])["message"]
    )


def test_memory_does_not_grow_as_draws_times_contrasts():
    body = {"terms": [term()], "fitted": {"draws": {"m": np.tile(A, 5).tolist()}}, "contrasts": [{"by": 1}]}
    reply_to("hazard-ratios", body)
    tracemalloc.start()
    assert reply_to("hazard-ratios", body | {"contrasts": [{"by": k + 1} for k in range(1000)]}).status == 200
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    whole_matrix = 10_000 * 1000 * 8
    assert peak < whole_matrix / 4


@pytest.mark.parametrize("fitted", [{"draws": DRAWS}, {"mean": [B.mean()], "sd": [B.std(ddof=1)]}])
def test_a_null_column_is_a_coefficient_of_zero(fitted):
    body = {"terms": TERMS, "fitted": fitted | {"columns": [None, "b"]}}
    moved = answer("rescale", **body, to=TERMS)
    for each in (body, {name: moved[name] for name in body}):
        (row,) = answer("hazard-ratios", **each, contrasts=BOTH)["hazard_ratios"]
        assert [row["log_mean"], row["log_sd"]] == pytest.approx([-0.5 * B.mean(), 0.5 * B.std(ddof=1)])
    assert reply_to("report", body | {"contrasts": BOTH}).status == 200


@pytest.mark.parametrize(
    "fitted", [{"draws": DRAWS}, {"estimate": [A.mean(), B.mean()], "covariance": np.cov(A, B).tolist()}]
)
def test_a_covariate_with_no_coefficient_can_be_held_but_not_moved(fitted):
    terms = [term(), {"marker": "sex", "feature": "covariate"}, term(times="sex")]
    body = {"terms": terms, "fitted": fitted | {"columns": ["a", None, "b"]}}
    moved = answer("rescale", **body, to=[terms[0] | {"unit": "g/L"}, terms[1], terms[2] | {"unit": "g/L"}])
    rows = [
        {"label": "x", "marker": "m", "from": 1, "to": 2, "unit": "mg/dL"},
        {"label": "x", "marker": "sex", "from": 1, "to": 1},
    ]
    for each in (body, {name: moved[name] for name in body}):
        assert answer("hazard-ratios", **each, contrasts=rows)["hazard_ratios"][0]["log_mean"] == pytest.approx(
            (A + B).mean()
        )
        error = refusal("hazard-ratios", **each, contrasts=[rows[0], rows[1] | {"from": 0}])
        assert (error["code"], error["path"]) == ("not_expressible", "fitted.columns[1]")
    assert b"not in the fit" in reply_to("report", body | {"contrasts": rows}).body
    assert (
        reply_to(
            "curves", body | {"marker": "m", "reference": 1, "at": [2], "holding": [{"marker": "sex", "at": 1}]}
        ).status
        == 200
    )


def test_a_curved_link_has_no_one_hazard_ratio_per_sd():
    logged = term(None, "log", reference_sd=4.4)
    (finding,) = ratios({"estimate": [1], "se": [0.1]}, [logged], [{"from": 0.3, "to": 27}])["findings"]
    assert ("6.07 SDs" in finding["message"], "Per SD" in finding["message"]) == (True, False)
