"""update, against conjugate formulas."""

import math
from itertools import product

import numpy as np
import pytest
from scipy import optimize, signal, special, stats

from tests.support import answer, codes, fixed, mixture, normal, refusal, term

T = {"family": "student_t", "df": 3, "location": 0, "scale": 0.2}
AGE = {"marker": "age", "feature": "covariate", "unit": "year"}
BY_ONE = [{"marker": "m", "by": 1}]
BOTH = [{"label": "both", "marker": "m", "by": 1}, {"label": "both", "marker": "n", "by": -2}]
ESTIMATES, COVARIANCE = np.array([0.5, -0.2]), np.array([[0.04, -0.018], [-0.018, 0.0225]])
CORRELATED = {"estimate": ESTIMATES.tolist(), "covariance": COVARIANCE.tolist()}


def robust(weight=0.2):
    return mixture((1 - weight, normal(0.25, 0.1)), (weight, normal(0, 1)))


def update(prior, fitted, **more):
    return answer("update", terms=[term(prior)], contrasts=BY_ONE, fitted=fitted, **more)


def estimated(estimate, se):
    return {"estimate": [estimate], "se": [se]}


def conjugate(mean, sd, estimate, se):
    precision = sd**-2 + se**-2
    return stats.norm((mean / sd**2 + estimate / se**2) / precision, precision**-0.5)


def robust_posterior(weight, estimate, se):
    """The weights of the two components, and their posteriors."""
    shares = np.array([1 - weight, weight]) * stats.norm.pdf(estimate, [0.25, 0], np.hypot([0.1, 1], se))
    return shares / shares.sum(), conjugate(np.array([0.25, 0]), np.array([0.1, 1]), estimate, se)


def draws_of(posterior, count=4000, seed=1):
    """The posterior's own quantiles, in a random order."""
    return np.random.default_rng(seed).permutation(posterior.ppf((np.arange(count) + 0.5) / count)).tolist()


def fitted_under(mean, sd, estimate, se):
    return normal(mean, sd), {"draws": {"m": draws_of(conjugate(mean, sd, estimate, se))}}


def instead(*priors):
    return [{"changes": [{"prior": prior}]} for prior in priors]


def test_a_robust_prior_has_its_weights_levels_thresholds_and_conflict():
    found = update(robust(), estimated(-0.1, 0.08), levels=[0.5, 0.9], thresholds=[1.1])
    weights, parts = robust_posterior(0.2, -0.1, 0.08)
    assert [row["posterior_weight"] for row in found["components"]] == pytest.approx(weights, rel=1e-12)
    assert [weights @ parts.cdf(row["log_upper"]) for row in found["hazard_ratios"]] == pytest.approx([0.75, 0.95])
    assert found["probabilities"][0]["p_above"] == pytest.approx(weights @ parts.sf(math.log(1.1)))
    tail = np.dot([0.8, 0.2], stats.norm.cdf(-0.1, [0.25, 0], np.hypot([0.1, 1], 0.08)))
    assert found["conflict"][0]["p_value"] == pytest.approx(2 * tail)
    assert "prior_data_conflict" in codes(update(normal(0.25, 0.1), estimated(-0.1, 0.08))) - codes(found)


def test_components_are_counted_as_they_were_stated():
    nested = mixture((0.5, normal(0, 1)), (0.5, normal(0, 2)))
    prior = mixture((0.2, fixed(-1)), (0, normal()), (0.4, nested), (0.4, fixed(1)), lower=0)
    rows = update(prior, estimated(0, 1e6))["components"]
    assert [row["prior_weight"] for row in rows] == pytest.approx([0, 0, 1 / 3, 2 / 3])
    assert [row["posterior_weight"] for row in rows] == pytest.approx([0, 0, 1 / 3, 2 / 3])


def test_a_joint_normal_prior_adds_its_precision():
    prior = np.array([[0.09, 0.03], [0.03, 0.04]])
    joint = {"family": "multivariate_normal", "mean": [0.1, 0.2], "covariance": prior.tolist()}
    found = answer("update", terms=[term(), term(marker="n")], joint_prior=joint, contrasts=BOTH, fitted=CORRELATED)
    covariance, d = np.linalg.inv(np.linalg.inv(prior) + np.linalg.inv(COVARIANCE)), np.array([1, -2])
    mean = covariance @ (np.linalg.solve(prior, [0.1, 0.2]) + np.linalg.solve(COVARIANCE, ESTIMATES))
    row = found["hazard_ratios"][0]
    assert (row["log_median"], row["log_sd"]) == pytest.approx((d @ mean, math.sqrt(d @ covariance @ d)), rel=1e-12)
    z = d @ (ESTIMATES - [0.1, 0.2]) / math.sqrt(d @ (prior + COVARIANCE) @ d)
    assert found["conflict"][0]["p_value"] == pytest.approx(2 * stats.norm.sf(abs(z)))


def test_spikes_on_two_correlated_coefficients():
    spike = mixture((0.5, fixed(0)), (0.5, normal(0, 1)))
    terms, rows = [term(spike), term(spike, marker="n")], [{"marker": "n", "by": 1}, {"marker": "n", "by": 0}]
    found = answer("update", terms=terms, contrasts=rows, fitted=CORRELATED, thresholds=[1, 1 - 1e-12])
    shares = np.array(
        [stats.multivariate_normal.pdf(ESTIMATES, cov=COVARIANCE + np.diag(own)) for own in product([0, 1], repeat=2)]
    )
    at_zero = shares[[0, 2]].sum() / shares.sum()
    assert found["components"][2]["posterior_weight"] == pytest.approx(at_zero)
    assert found["probabilities"][0]["p_below"] - found["probabilities"][1]["p_below"] == pytest.approx(at_zero)
    assert [row["median"] for row in found["hazard_ratios"]] == [1, 1]


def by_quadrature(log_prior, cut):
    """P(the first coefficient ≤ cut) under CORRELATED, by Gauss-Legendre panels that end at `cut` and at 0."""
    nodes, weights = np.polynomial.legendre.leggauss(10)
    edges = np.unique([*np.arange(-15, 21) / 10, cut])
    half = np.diff(edges)[:, None] / 2
    x, dx = (edges[:-1, None] + half * (1 + nodes)).ravel(), (half * weights).ravel()
    points = np.stack(np.meshgrid(x, x, indexing="ij"), axis=-1)
    masses = np.exp(log_prior(points) + stats.multivariate_normal(ESTIMATES, COVARIANCE).logpdf(points)) @ dx * dx
    return masses[x < cut].sum() / masses.sum()


@pytest.mark.parametrize(
    ("prior", "density", "worst"),
    [
        (T, stats.t(3, 0, 0.2).pdf, 1e-6),
        (T | {"family": "logistic", "df": None}, stats.logistic(0, 0.2).pdf, 1e-6),
        (T | {"family": "laplace", "df": None}, stats.laplace(0, 0.2).pdf, 3e-3),
        (
            mixture((0.5, T | {"df": 1e15}), (0.5, T | {"df": 1})),
            lambda x: (stats.norm.pdf(x, 0, 0.2) + stats.cauchy.pdf(x, 0, 0.2)) / 2,
            3e-3,
        ),
    ],
)
def test_heavy_tailed_priors_on_two_correlated_coefficients(prior, density, worst):
    prior = {name: value for name, value in prior.items() if value is not None}
    found = answer("update", terms=[term(prior), term(prior, marker="n")], contrasts=BY_ONE, fitted=CORRELATED)
    row = found["hazard_ratios"][0]
    assert 0 < row["error_estimate"] < worst
    for name, p in (("log_lower", 0.025), ("log_median", 0.5), ("log_upper", 0.975)):
        ends = (row[name] + side * row["error_estimate"] for side in (-1, 1))
        before, after = (by_quadrature(lambda x: np.log(density(x)).sum(axis=-1), end) for end in ends)
        assert before < p < after


def test_a_joint_t_prior_and_its_discount():
    shape = np.array([[0.04, 0.01], [0.01, 0.02]])
    joint = {"family": "multivariate_student_t", "df": 4, "location": [0, 0.1], "scale_matrix": shape.tolist()}
    request = {"terms": [term(), term(marker="n")], "joint_prior": joint, "contrasts": BY_ONE, "fitted": CORRELATED}
    found = answer("update", **request, tipping={"vary": "discount", "points": 11})
    upper, (point,) = found["hazard_ratios"][0]["log_upper"], found["tipping_points"]
    assert by_quadrature(stats.multivariate_t([0, 0.1], shape, 4).logpdf, upper) == pytest.approx(0.975, abs=1e-8)
    assert by_quadrature(stats.multivariate_t([0, 0.1], shape / point["value"], 4).logpdf, 0) == pytest.approx(0.025)


def test_t_priors_on_five_correlated_coefficients_are_within_their_error():
    estimates, covariance = np.array([0.5, -0.2, 0.3, 0, 0.7]), 0.024 * np.eye(5) + 0.016
    fitted = {"estimate": estimates.tolist(), "covariance": covariance.tolist()}
    found = answer("update", terms=[term(T, marker=name) for name in "mnopq"], contrasts=BY_ONE, fitted=fitted)
    points = stats.qmc.MultivariateNormalQMC(estimates, covariance, rng=1).random(2**18)
    weights = special.softmax(-2 * np.log1p(points**2 / (3 * 0.2**2)).sum(axis=1))
    want = np.quantile(points[:, 0], [0.025, 0.5, 0.975], weights=weights, method="inverted_cdf")
    row = found["hazard_ratios"][0]
    assert row["error_estimate"] < 0.01
    assert [row["log_lower"], row["log_median"], row["log_upper"]] == pytest.approx(want, abs=row["error_estimate"])


def test_a_covariate_without_a_prior_is_flat_and_follows_by_regression():
    contrasts = [*BY_ONE, {"marker": "age", "by": 1}]
    found = answer("update", terms=[term(T), AGE], contrasts=contrasts, fitted=CORRELATED)
    alone = update(T, estimated(0.5, 0.2))["hazard_ratios"][0]
    own, age = found["hazard_ratios"]
    assert own["log_lower"] == pytest.approx(alone["log_lower"], rel=1e-9)
    assert age["log_mean"] == pytest.approx(-0.2 - 0.45 * (alone["log_mean"] - 0.5), rel=1e-9)
    assert age["log_sd"] == pytest.approx(math.sqrt(0.0225 - 0.45**2 * (0.04 - alone["log_sd"] ** 2)), rel=1e-9)
    assert [row["p_value"] is None for row in found["conflict"]] == [False, True]
    assert {"prior_unstated", "conflict_unknown"} <= codes(found)


ONLY_SE = {"estimate": [0.5, -0.2], "se": [0.2, 0.15]}
DRAWS = {"draws": {"m": draws_of(stats.norm(0.5, 0.2), 200), "n": draws_of(stats.norm(), 200, 2)}}
LOGGED = [term(normal(), "log"), term(normal(), marker="n")]


@pytest.mark.parametrize(
    ("priors", "fields", "code", "path"),
    [
        ((normal(), normal()), {"fitted": ONLY_SE}, "correlation_required", "fitted.se"),
        ((None, normal()), {"fitted": ONLY_SE}, "correlation_required", "fitted.se"),
        ((T | {"lower": 0}, robust()), {}, "not_expressible", "terms[0].prior"),
        ((None, None), {}, "invalid_request", "terms[0].prior"),
        ((T, None), {"fitted": {"mean": [0, 0], "sd": [1, 1]}}, "invalid_request", "fitted.mean"),
        ((T, T), {"fitted": CORRELATED | {"covariance": [[1, 1], [1, 1]]}}, "invalid_request", "fitted.covariance"),
        ((T, normal(lower=0)), {"fitted": DRAWS}, "invalid_request", "terms[1].prior"),
        ((T, None), {"fitted": DRAWS, "alternatives": [{"priors": [T, T]}]}, "invalid_request", "alternatives[0]"),
        ((T, None), {"alternatives": instead(T)}, "invalid_request", "alternatives[0].changes[0].term"),
        ((T, None), {"alternatives": [{"terms": LOGGED}]}, "not_equivalent", "alternatives[0].terms"),
        (
            (T, None),
            {"fitted": DRAWS, "tipping": {"vary": "discount", "probability": 0.999}},
            "invalid_request",
            "tipping.probability",
        ),
        ((T, None), {"tipping": {"probability": 0.9}}, "invalid_request", "tipping.vague"),
        ((T, None), {"tipping": {"vary": "discount", "term": "n"}}, "invalid_request", "tipping.term"),
        ((T, None), {"tipping": {"vary": "discount", "label": "x"}}, "invalid_request", "tipping.label"),
    ],
)
def test_refusals_name_their_field(priors, fields, code, path):
    terms = [term(priors[0]), term(priors[1], marker="n")]
    body = {"terms": terms, "contrasts": [{"marker": "m", "from": 1, "to": 2}], "fitted": CORRELATED} | fields
    error = refusal("update", **body)
    assert (error["code"], error["path"]) == (code, path)


@pytest.mark.parametrize("joint", [False, True])
def test_a_change_by_name_keeps_the_other_priors(joint):
    shared = {"family": "multivariate_normal", "mean": [0, 1], "sd": [1, 3], "correlation": 0.5} if joint else None
    terms = [term(None if joint else normal()), term(None if joint else normal(1, 3), marker="n")]
    changes = [{"changes": [{"term": "m", "prior": normal(5, 8)}]}]
    row = answer("compare", terms=terms, joint_prior=shared, contrasts=BOTH, alternatives=changes)["hazard_ratios"][1]
    assert (row["log_median"], row["log_sd"]) == pytest.approx((3, 10))


def test_draws_from_a_covering_prior_give_the_robust_posterior():
    found = update(*fitted_under(0, 2, 0.1, 0.12), alternatives=instead(robust()))
    weights, parts = robust_posterior(0.2, 0.1, 0.12)
    row = found["hazard_ratios"][1]
    quantiles = [weights @ parts.cdf(row[name]) for name in ("log_lower", "log_median", "log_upper")]
    assert quantiles == pytest.approx([0.025, 0.5, 0.975], abs=1e-3)
    assert [each["posterior_weight"] for each in found["components"]] == pytest.approx(weights, abs=1e-3)
    tail = np.dot([0.8, 0.2], stats.norm.cdf(0.1, [0.25, 0], np.hypot([0.1, 1], 0.12)))
    assert found["conflict"][1]["p_value"] == pytest.approx(2 * tail, rel=0.01)


@pytest.mark.parametrize("estimate", [-0.6, -0.4, 0.9])
def test_a_robust_prior_in_conflict_needs_no_refit(estimate):
    """Only the last few draws feel the informative part, which can make k large though the weights are near equal."""
    row = update(*fitted_under(0, 2, estimate, 0.08), alternatives=instead(robust()))["hazard_ratios"][1]
    weights, parts = robust_posterior(0.2, estimate, 0.08)
    assert weights @ parts.cdf(row["log_median"]) == pytest.approx(0.5, abs=0.005)


@pytest.mark.parametrize(
    ("fitted", "other", "cause"),
    [
        (fitted_under(0, 2, 1.2, 0.12), normal(0, 0.05), "Pareto k"),
        (fitted_under(0, 2, 0.1, 0.12), mixture((0.5, fixed(0)), (0.5, normal())), "point mass"),
        ((normal(lower=0), {"draws": {"m": draws_of(stats.halfnorm(0, 0.2))}}), normal(), "ruled out"),
        (fitted_under(0, 2, 0.1, 0.12), normal(lower=0.4), "draws lie where"),
        (fitted_under(0, 2, 0, 0.1), normal(0, 0.001), "a few draws|fewer than"),
        ((fixed(0), {"draws": {"m": [0] * 200}}), normal(), "ruled out"),
        # The weights are flat in both of these, though a second mode, or a spike, holds much of the posterior.
        (fitted_under(0, 0.01, 1, 0.2), mixture((0.5, normal(0, 0.01)), (0.5, normal(1, 0.1))), "do not reach"),
        (fitted_under(0, 2, 0.3, 0.1), mixture((0.5, normal(0, 1e-6)), (0.5, normal(0, 2))), "do not reach"),
    ],
)
def test_untrustworthy_weights_give_nulls(fitted, other, cause):
    found = update(*fitted, alternatives=instead(other), thresholds=[1])
    row = found["hazard_ratios"][1]
    assert [row["median"], row["p_above_one"], found["probabilities"][1]["p_above"]] == [None] * 3
    assert [each["refit_needed"] for each in found["reweighting"]] == [False, True]
    (message,) = [each["message"] for each in found["findings"] if each["code"] == "refit_needed"]
    assert any(each in message for each in cause.split("|"))


def test_a_bound_and_a_spikes_weight_are_reweighted():
    posterior = conjugate(0, 2, 0.1, 0.12)
    row = update(*fitted_under(0, 2, 0.1, 0.12), alternatives=instead(normal(0, 2, lower=0)))["hazard_ratios"][1]
    assert row["log_median"] == pytest.approx(posterior.isf(posterior.sf(0) / 2), abs=1e-3)

    spiked = np.random.default_rng(1).permutation([0.0] * 4000 + draws_of(posterior)).tolist()
    spikes = [mixture((weight, fixed(0)), (1 - weight, normal(0, 2))) for weight in (0.5, 0.2)]
    found = update(spikes[0], {"draws": {"m": spiked}}, alternatives=instead(spikes[1], normal(0, 2)))
    assert [each["posterior_weight"] for each in found["components"]] == pytest.approx([0.5, 0.5, 0.2, 0.8])
    assert found["hazard_ratios"][2]["log_median"] == pytest.approx(posterior.median(), abs=1e-6)


def test_a_packages_default_leaves_an_unstated_covariate_as_it_was_fitted():
    prior, fitted = fitted_under(0, 2, 0.5, 0.1)
    fitted["draws"]["age"] = draws_of(stats.norm(7, 1), seed=2)
    request = {"terms": [term(prior, reference_sd=10), AGE], "contrasts": [*BY_ONE, {"marker": "age", "by": 1}]}
    found = answer("update", **request, fitted=fitted, alternatives=[{"default_of": "jmbayes2"}])
    own, age = found["hazard_ratios"][2:]
    assert own["log_median"] == pytest.approx(conjugate(0, 0.2, 0.5, 0.1).median(), abs=0.003)
    assert age["log_median"] == pytest.approx(7, abs=4 * age["error_estimate"])


def test_draws_from_one_joint_prior_are_reweighted_to_another():
    def posterior(prior):
        covariance = np.linalg.inv(np.linalg.inv(prior) + np.linalg.inv(COVARIANCE))
        return covariance @ np.linalg.solve(COVARIANCE, ESTIMATES), covariance

    wide, narrow, d = np.eye(2), np.array([[0.2, 0.05], [0.05, 0.1]]), np.array([1, -2])
    values = np.random.default_rng(3).multivariate_normal(*posterior(wide), 8000).T.tolist()
    priors = [{"family": "multivariate_normal", "mean": [0, 0], "covariance": each.tolist()} for each in (wide, narrow)]
    others = [{"joint_prior": priors[1]}, {"joint_prior": priors[1] | {"covariance": [[1, 1], [1, 1]]}}]
    request = {"terms": [term(), term(marker="n")], "joint_prior": priors[0], "contrasts": BOTH}
    found = answer("update", **request, fitted={"draws": dict(zip("mn", values, strict=True))}, alternatives=others)
    _, row, singular = found["hazard_ratios"]
    assert row["log_median"] == pytest.approx(d @ posterior(narrow)[0], abs=0.02)
    assert singular["median"] is None
    conflict = found["conflict"][0]
    want = d @ ESTIMATES, math.sqrt(d @ COVARIANCE @ d)
    assert (conflict["log_estimate"], conflict["standard_error"]) == pytest.approx(want, rel=0.03)


def test_the_likelihood_is_recovered_beside_a_bound_but_not_under_a_prior_that_swamps_it():
    posterior = conjugate(0, 0.5, 0.1, 0.2)
    cut = stats.truncnorm(-posterior.mean() / posterior.std(), np.inf, posterior.mean(), posterior.std())
    row = update(normal(0, 0.5, lower=0), {"draws": {"m": draws_of(cut, 20_000)}})["conflict"][0]
    assert (row["log_estimate"], row["standard_error"]) == pytest.approx((0.1, 0.2), rel=0.01)
    swamped = update(*fitted_under(0, 0.01, 1, 0.2))
    assert swamped["conflict"][0]["p_value"] is None
    assert "conflict_unknown" in codes(swamped)


@pytest.mark.parametrize("posterior", [stats.expon(), stats.uniform()])
def test_a_likelihood_that_is_far_from_normal_gives_no_conflict(posterior):
    assert update(normal(0, 10), {"draws": {"m": draws_of(posterior)}})["conflict"][0]["p_value"] is None


@pytest.mark.parametrize("estimate", [-0.0016, -0.0008, 0, 0.0008])
def test_a_p_value_near_1_has_the_error_that_the_estimate_gives_it(estimate):
    """The estimate's own error is that of the draws' mean, and a move by that much can cross the prior's center."""
    prior, fitted = fitted_under(0, 2, estimate, 0.1)
    of_mean = stats.sem(np.reshape(fitted["draws"]["m"], (20, -1)).mean(axis=1))
    error = 2 * stats.norm.pdf(0, scale=math.hypot(2, 0.1)) * of_mean
    assert update(prior, fitted)["conflict"][0]["error_estimate"] == pytest.approx(error, rel=0.01)


def test_a_contrast_and_its_reverse_have_the_same_conflict():
    prior, fitted = fitted_under(0, 0.15, 0.5, 0.1)
    up, down = answer("update", terms=[term(prior)], contrasts=[{"by": 1}, {"by": -1}], fitted=fitted)["conflict"]
    assert (up["p_value"], up["error_estimate"]) == pytest.approx((down["p_value"], down["error_estimate"]))


def test_errors_and_effective_draws_allow_for_autocorrelation():
    """In an AR(1) chain with a coefficient of 0.8, the Hermite polynomial of degree j has one of 0.8 ** j."""
    rng, posterior, errors, efficiencies = np.random.default_rng(5), conjugate(0, 2, 0.5, 0.1), [], []
    for _ in range(30):
        chain = posterior.mean() + posterior.std() * signal.lfilter([0.6], [1, -0.8], rng.normal(size=4000))
        found = update(normal(0, 2), {"draws": {"m": chain.tolist()}}, alternatives=instead(normal(0.3, 0.2)))
        errors.append(found["hazard_ratios"][1]["error_estimate"])
        efficiencies.append(found["reweighting"][1]["relative_efficiency"])
    z, degrees, wanted = np.linspace(-8, 8, 8001), np.arange(1, 31), conjugate(0.3, 0.2, 0.5, 0.1)
    x, dz = posterior.mean() + posterior.std() * z, stats.norm.pdf(z) * (z[1] - z[0])

    def variances(values):
        """Of one weighted term, and of the chain's mean of them times its length."""
        terms = wanted.pdf(x) / posterior.pdf(x) * values
        parts = (special.eval_hermitenorm(degrees[:, None], z) @ (terms * dz)) ** 2 / special.factorial(degrees)
        return terms**2 @ dz, terms**2 @ dz + parts @ (2 * 0.8**degrees / (1 - 0.8**degrees))

    assert np.mean(efficiencies) == pytest.approx(np.divide(*variances(x - wanted.mean())), rel=0.1)
    lower = wanted.ppf(0.025)
    error = math.sqrt(variances((x <= lower) - 0.025)[1] / 4000) / wanted.pdf(lower)
    assert np.mean(errors) == pytest.approx(error, rel=0.35)


def slow_chain(seed):
    """4,000 draws that are worth 250, as from a sampler that rejects most moves. The estimate is 0.2 ± 0.1."""
    rng, posterior = np.random.default_rng(seed), conjugate(0, 2, 0.2, 0.1)
    chain = rng.normal(size=4000)[(rng.random(4000) > 0.88).cumsum()]
    return normal(0, 2), {"draws": {"m": (posterior.mean() + posterior.std() * chain).tolist()}}


@pytest.mark.parametrize("seed", [250, 617, 1997])
def test_a_tail_that_a_slow_chain_saw_too_little_of_is_within_its_error(seed):
    """With these seeds, an end is far from the truth while the draws around it are close together."""
    row = update(*slow_chain(seed), alternatives=instead(normal(0.3, 0.2)))["hazard_ratios"][1]
    want = conjugate(0.3, 0.2, 0.2, 0.1).ppf([0.025, 0.975])
    assert [row["log_lower"], row["log_upper"]] == pytest.approx(want, abs=4 * row["error_estimate"])


def test_a_probability_that_no_draw_contradicts_still_has_an_error():
    prior, fitted = slow_chain(0)
    limit = min(fitted["draws"]["m"]) - 1e-3
    found = update(prior, fitted, tipping={"vary": "discount", "points": 11, "hazard_ratio": math.exp(limit)})
    row = found["tipping_curve"][-1]
    assert row["probability"] == 1
    assert row["error_estimate"] > conjugate(0, 2, 0.2, 0.1).cdf(limit) / 2


def test_the_error_counts_a_component_at_the_edge_of_the_draws():
    """The informative part keeps 1% of the posterior, 3.6 SDs out. Most runs have no draw there."""
    prior, means, sds = (
        mixture((0.8, normal(0.65, 0.05)), (0.2, normal(0, 1))),
        np.array([0.65, 0]),
        np.array([0.05, 1]),
    )
    shares, parts = [0.8, 0.2] * stats.norm.pdf(0.2, means, np.hypot(sds, 0.1)), conjugate(means, sds, 0.2, 0.1)
    upper = optimize.brentq(lambda x: shares @ parts.sf(x) / shares.sum() - 0.025, 0, 1)
    rng, misses = np.random.default_rng(2), []
    for _ in range(20):
        fitted = {"draws": {"m": conjugate(0, 2, 0.2, 0.1).rvs(4000, random_state=rng).tolist()}}
        row = update(normal(0, 2), fitted, alternatives=instead(prior))["hazard_ratios"][1]
        misses += [abs(row["log_upper"] - upper) / row["error_estimate"]] if row["median"] else []
    assert len(misses) > 5
    assert max(misses) < 3


def test_a_slow_chain_can_be_reweighted_to_a_narrow_prior():
    """Its draws are worth 200 independent ones, but those within the narrow prior are nearly independent."""
    noise, posterior = np.random.default_rng(4).normal(size=4000), conjugate(0, 2, 0.2, 0.1)
    chain = posterior.mean() + posterior.std() * signal.lfilter([math.sqrt(0.19)], [1, -0.9], noise)
    found = update(normal(0, 2), {"draws": {"m": chain.tolist()}}, alternatives=instead(normal(0.25, 0.02)))
    row = found["hazard_ratios"][1]
    assert row["log_upper"] == pytest.approx(conjugate(0.25, 0.02, 0.2, 0.1).ppf(0.975), abs=3 * row["error_estimate"])
    assert row["error_estimate"] < 0.003


def test_contrasts_of_one_coefficient_scale_with_their_size_and_sign():
    prior, fitted = fitted_under(0, 2, 0.1, 0.12)
    request = {"terms": [term(prior)], "contrasts": [{"by": by} for by in (2, -3, 0, 0.5)], "fitted": fitted}
    rows = answer("update", **request, alternatives=instead(normal(0.2, 0.3)))["hazard_ratios"]
    for own, posterior in ((rows[:4], conjugate(0, 2, 0.1, 0.12)), (rows[4:], conjugate(0.2, 0.3, 0.1, 0.12))):
        want = np.array([2, -3, 0, 0.5]) * posterior.ppf([0.975, 0.025, 0.5, 0.975])
        assert [row["log_upper"] for row in own] == pytest.approx(want, rel=0.01)


def test_a_conclusion_within_its_error_of_changing_says_so():
    settings = {"specification": "alternative 1", "points": 11, "probability": above_zero(1, 0.15, 0.12) - 0.002}
    found = update(*fitted_under(0, 2, 0.15, 0.12), alternatives=instead(robust()), tipping=settings)
    assert not found["tipping_points"]
    assert any("cannot be ruled out" in each["message"] for each in found["findings"])


def above_zero(weight, estimate, se):
    weights, parts = robust_posterior(weight, estimate, se)
    return weights @ parts.sf(0)


@pytest.mark.parametrize("vague", [None, normal(0, 1)])
def test_the_robust_weight_at_which_a_conclusion_tips(vague):
    found = update(normal(0.25, 0.1) if vague else robust(), estimated(0.15, 0.12), tipping={"vague": vague})
    (point,) = found["tipping_points"]
    assert above_zero(point["value"], 0.15, 0.12) == pytest.approx(0.975, abs=1e-10)
    assert point["holds_below"]
    curve = found["tipping_curve"]
    assert [row["probability"] for row in curve] == pytest.approx([above_zero(r["value"], 0.15, 0.12) for r in curve])
    assert (curve[0]["value"], curve[-1]["value"]) == (0, 1)


def test_a_discount_of_a_prior_on_the_hazard_ratio_stops_at_the_familys_limit():
    prior = {"family": "lognormal", "meanlog": 1.5, "sdlog": 0.6, "hazard_ratio_for": {"by": 1}}
    found = update(prior, estimated(0.5, 0.3), tipping={"vary": "discount"})
    (point,) = found["tipping_points"]
    assert conjugate(1.5, 0.6 / math.sqrt(point["value"]), 0.5, 0.3).sf(0) == pytest.approx(0.975, abs=1e-10)
    assert not point["holds_below"]


@pytest.mark.parametrize("empty", [{}, [], None])
def test_an_empty_tipping_says_that_none_was_sought(empty):
    found = update(robust(), estimated(0.15, 0.12), tipping=empty)
    assert not found["tipping_curve"]
    assert ("empty_settings" in codes(found)) == (empty is not None)
    assert update(robust(), estimated(0.15, 0.12), tipping={"vary": "robust_weight"})["tipping_points"]


def test_a_tipping_point_from_draws():
    settings = {"specification": "alternative 1", "points": 11}
    found = update(*fitted_under(0, 2, 0.15, 0.12), alternatives=instead(robust()), tipping=settings)
    (point,) = found["tipping_points"]
    assert point["value"] == pytest.approx(optimize.brentq(lambda w: above_zero(w, 0.15, 0.12) - 0.975, 0, 1), abs=0.01)
    assert 0 < point["error_estimate"] < 0.1


@pytest.mark.parametrize(("level", "count", "words"), [(0.9, 2, "changes 2 times"), (0.5, 0, "never changes")])
def test_a_discount_can_change_a_conclusion_twice_or_never(level, count, words):
    """Prior and data each suffice alone. Between them, the z-score is (2 + 75 a) / √(1 + 2500 a) at a discount of a."""
    found = update(normal(0.03, 0.02), estimated(2, 1), tipping={"vary": "discount", "probability": level})
    z = [(2 + 75 * row["value"]) / math.sqrt(1 + 2500 * row["value"]) for row in found["tipping_points"]]
    assert stats.norm.cdf(z) == pytest.approx([level] * count)
    assert any(words in each["message"] for each in found["findings"])


@pytest.mark.parametrize(
    ("prior", "density"),
    [
        ({"family": "half_normal", "scale": 0.5}, stats.halfnorm(scale=0.5).pdf),
        ({"family": "half_cauchy", "scale": 0.5}, stats.halfcauchy(scale=0.5).pdf),
        ({"family": "exponential", "rate": 2}, stats.expon(scale=0.5).pdf),
    ],
)
@pytest.mark.parametrize("sign", [1, -1])
def test_three_posteriors_with_a_bound_at_zero_add_up(prior, density, sign):
    stated = prior | {"direction": "positive" if sign > 0 else "negative"}
    found = answer(
        "update",
        terms=[term(stated, marker=marker) for marker in "abc"],
        contrasts=[{"label": "all", "marker": marker, "by": sign} for marker in "abc"],
        fitted={"estimate": [0.3 * sign] * 3, "covariance": (0.04 * np.eye(3)).tolist()},
    )["hazard_ratios"][0]
    # The masses of cells by their midpoints. Three midpoints add up to 1.5 cells more than their places.
    width = 1e-4
    x = (np.arange(20_000) + 0.5) * width
    masses = density(x) * stats.norm.pdf(0.3, x, 0.2)
    total = signal.fftconvolve(signal.fftconvolve(masses, masses), masses).cumsum()
    quantiles = np.interp([0.025, 0.5, 0.975], total / total[-1], (np.arange(total.size) + 2) * width)
    assert [found[name] for name in ("log_lower", "log_median", "log_upper")] == pytest.approx(quantiles, abs=1e-6)


def test_a_matrix_that_needs_correlations_is_refused_at_the_fits_own_field():
    fitted = {"estimate": [0.1, 0.1], "se": [0.1, 0.1], "matrix": [[1, 1], [0, 1]]}
    terms = [term(normal(), marker=marker) for marker in "ab"]
    assert refusal("update", terms=terms, contrasts=[{"marker": "a", "by": 1}], fitted=fitted)["path"] == "fitted.se"


@pytest.mark.parametrize("prior", [{"family": "half_normal", "scale": 100}, {"family": "exponential", "rate": 0.01}])
def test_a_threshold_far_above_a_narrow_posterior_beside_a_bound_has_all_the_mass_below(prior):
    fitted = {"estimate": [3e-7], "se": [1e-7]}
    found = answer("update", terms=[term(prior)], contrasts=[{"by": 1}], fitted=fitted, thresholds=[1.05])
    assert [found["probabilities"][0][side] for side in ("p_below", "p_above")] == pytest.approx([1, 0])
