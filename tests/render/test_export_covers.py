"""Covering priors. Densities come from scipy, and posteriors from closed forms or a grid."""

import json

import numpy as np
import pytest
from scipy import stats

from tests.render.export_cases import AWKWARD_NAMES, basis, prior, run_r
from tests.support import answer, codes, fixed, mixture, normal, refusal, standardize, term
from validation.fitter_code import priors_in

PACKAGES = ["jmbayes2", "rstanarm", "inlajoint", "jmpost"]
ROBUST = mixture((0.8, normal(0.5, 0.1)), (0.2, normal(0, 1)))
SLOPE = {"feature": "slope", "time_unit": "year"}
AGE = {"marker": "age", "unit": None, "feature": "covariate"}
T3 = prior("student_t", df=3, location=0, scale=1)
LAPLACE = prior("laplace", location=0, scale=1)


def covered(target, *terms, **more):
    return answer("export", target=target, terms=terms, cover=True, **more)


def stated_fields(fields):
    return {name: value for name, value in fields.items() if value is not None}


def priors_of(exported):
    return [stated_fields(each["prior"]) for each in exported["terms"]]


def law(fields):
    """A cover in scipy, before any truncation."""
    if fields["family"] == "normal":
        return stats.norm(fields["mean"], fields["sd"])
    family = {"laplace": stats.laplace, "cauchy": stats.cauchy, "student_t": stats.t}[fields["family"]]
    return family(*[fields["df"]] if "df" in fields else [], fields["location"], fields["scale"])


def robust_density(x):
    return 0.8 * stats.norm.pdf(x, 0.5, 0.1) + 0.2 * stats.norm.pdf(x)


def updated(exported, columns):
    """The stated prior's rows, from the request as it came and draws under the package's names."""
    request = exported["update"]
    draws = {name: np.asarray(values).tolist() for name, values in columns.items()}
    rows = answer("update", **request | {"fitted": request["fitted"] | {"draws": draws}})["hazard_ratios"]
    return [row for row in rows if row["specification"] == "stated"]


def grid_quantiles(x, density, levels):
    return np.interp(levels, (np.cumsum(density) - density / 2) / density.sum(), x)


@pytest.mark.parametrize("target", PACKAGES)
def test_a_cover_is_offered_and_never_used_unasked(target):
    error = refusal("export", target=target, terms=[term(ROBUST)])
    assert (error["code"], error["path"]) == ("not_expressible", "terms[0].prior")
    assert "cover: true" in error["message"]
    exported = covered(target, term(ROBUST))
    assert "prior_covered" in codes(exported, "warning")
    assert "NOT under the stated prior" in exported["code"][:200]
    assert exported["coefficients"][0]["prior"].startswith("mixture")


@pytest.mark.parametrize("target", PACKAGES)
def test_the_code_fits_the_terms_and_the_bound_is_true_and_tight(target):
    exported = covered(target, term(ROBUST))
    (cover,), (row,) = priors_of(exported), exported["covers"]
    again = answer("export", target=target, terms=exported["terms"])["code"]
    names = exported["update"]["fitted"]["columns"]
    assert priors_in(target, exported["code"], names) == priors_in(target, again, names)
    x = np.linspace(-30, 30, 600_001)
    assert row["bounded"]
    assert 0.98 * row["largest_ratio"] < (robust_density(x) / law(cover).pdf(x)).max() <= row["largest_ratio"]


@pytest.mark.parametrize("target", PACKAGES)
@pytest.mark.parametrize("estimate", [0.55, -0.1, 3.0], ids=["agrees", "conflicts", "far"])
def test_draws_under_the_cover_give_the_stated_posterior(target, estimate):
    """The package reports the coefficient per mg/dL, which is a quarter of the term's."""
    exported = covered(target, term(ROBUST, standardize(1, 4)), contrasts=[{"by": 4}])
    x = np.linspace(-3, 6, 90_001)
    likelihood = stats.norm.pdf(x, estimate, 0.25)
    levels = np.random.default_rng(1).permutation(np.arange(0.5, 4000) / 4000)
    draws = grid_quantiles(x, likelihood * law(priors_of(exported)[0]).pdf(x), levels)
    (row,) = updated(exported, {exported["exported"][0]["parameter"]: draws / 4})
    expected = grid_quantiles(x, likelihood * robust_density(x), [0.025, 0.5, 0.975])
    # Evenly spaced draws have less error than random ones.
    margin = row["error_estimate"]
    assert margin < 0.025
    assert [row["log_lower"], row["log_median"], row["log_upper"]] == pytest.approx(expected, abs=margin)


@pytest.mark.parametrize(
    ("stated", "mean", "sd"), [(prior("half_normal", scale=2), 0, 2), (prior("uniform", lower=1, upper=4), 2.5, 1.5)]
)
def test_the_cover_is_the_best_normal_with_a_small_margin(stated, mean, sd):
    (cover,) = priors_of(covered("jmbayes2", term(stated)))
    assert cover["mean"] == pytest.approx(mean, abs=0.01)
    assert 1.04 * sd <= cover["sd"] <= 1.07 * sd


def test_a_normal_under_heavy_tails_says_where_it_holds():
    exported = covered("jmbayes2", term(T3))
    (row,), cover = exported["covers"], law(priors_of(exported)[0])
    assert not row["bounded"]
    assert row["upper"] == -row["lower"] == pytest.approx(30 * stats.t.ppf(0.75, 3))
    x = np.linspace(row["lower"], row["upper"], 10_001)
    assert (stats.t.pdf(x, 3) / cover.pdf(x)).max() <= row["largest_ratio"] < stats.t.pdf(40, 3) / cover.pdf(40)
    assert "from -22.95 to 22.95" in next(f["message"] for f in exported["findings"] if f["code"] == "cover_limited")


def test_a_sharp_component_is_warned_of():
    sharp = mixture((0.5, normal(0, 0.001)), (0.5, normal(0, 1)))
    assert "cover_limited" in codes(covered("jmbayes2", term(sharp)))
    assert "cover_limited" not in codes(covered("jmbayes2", term(ROBUST)))


def test_jmpost_keeps_a_cover_within_the_stated_bounds():
    (cover,) = priors_of(covered("jmpost", term(prior("exponential", rate=1, direction="negative"))))
    assert (cover["family"], cover["upper"]) == ("student_t", 0)


@pytest.mark.parametrize(
    ("target", "other", "stays"),
    [
        ("jmbayes2", normal(0.1, 0.3), True),
        ("rstanarm", normal(0.1, 0.3), True),
        ("rstanarm", LAPLACE, True),
        ("rstanarm", T3, False),
        ("jmpost", T3, True),
        ("jmpost", fixed(0.2), True),
        ("jmpost", normal(0, 1, lower=9), False),
        ("inlajoint", normal(0.1, 0.3), False),
    ],
)
def test_what_the_package_can_take_stays(target, other, stays):
    exported = covered(target, term(ROBUST), term(other, **SLOPE))
    assert (priors_of(exported)[1] == other) == stays
    assert len(exported["covers"]) == 2 - stays
    if target == "rstanarm":  # Its t is only a series, so it can be no cover.
        assert priors_of(exported)[0]["family"] in ("normal", "laplace")


def test_covariates_have_their_own_family():
    exported = covered("rstanarm", term(ROBUST), term(T3, **AGE))
    assert priors_of(exported)[1] == T3
    exported = covered("jmpost", term(T3), term(T3, **AGE), term(normal(), **AGE | {"marker": "trt"}))
    assert [row["name"] for row in exported["covers"]] == ["age"]


def test_inlajoint_gets_one_normal_in_the_datas_units():
    terms = [term(normal(0, 1), standardize(0, 2)), term(normal(3, 6), feature="slope", time_unit="month")]
    exported = covered("inlajoint", *terms, time_unit="year")
    value, slope = priors_of(exported)
    assert [value["mean"] / 2, value["sd"] / 2] == pytest.approx([slope["mean"] / 12, slope["sd"] / 12], rel=1e-14)
    assert value["sd"] > 1
    assert all(row["bounded"] for row in exported["covers"])
    assert "inla.hyperpar.sample" in exported["code"]


def test_each_coefficient_of_a_spline_is_covered():
    spline = term(ROBUST, basis=basis("natural_spline", 50, boundary=[20, 80]), **AGE)
    exported = covered("jmbayes2", spline, term(normal()))
    assert [row["name"] for row in exported["covers"]] == ["age[1]", "age[2]"]
    by_name = {row["name"]: row["parameter"] for row in exported["exported"]}
    assert exported["update"]["fitted"] == {"columns": [by_name[n] for n in ("age[1]", "age[2]", "m")], "matrix": None}
    assert "fit$mcmc$gammas)" in exported["code"]


def normal_of(exported):
    """The mean and covariance of all the covering terms' coefficients, which here share one joint prior."""
    return np.array(exported["joint_prior"]["mean"]), np.array(exported["joint_prior"]["covariance"])


@pytest.mark.parametrize(("target", "second"), [("rstanarm", SLOPE), ("jmpost", SLOPE), ("jmbayes2", AGE)])
def test_a_correlation_is_covered_by_the_least_independent_normal(target, second):
    joint = prior("multivariate_normal", mean=[1, 2], sd=[1, 3], correlation=0.44)
    exported = covered(target, term(), term(**second), joint_prior=joint)
    mean, covariance = normal_of(exported)
    assert mean.tolist() == [1, 2]
    assert covariance == pytest.approx(1.44 * np.diag([1, 9]))
    assert exported["covers"][0]["largest_ratio"] == pytest.approx(1.44 / (1 - 0.44**2) ** 0.5, abs=0.01)


@pytest.mark.parametrize("target", PACKAGES)
def test_a_joint_t_is_reached_from_its_cover(target):
    shape = [[0.04, 0.03], [0.03, 0.09]]
    joint = prior("multivariate_student_t", df=4, location=[0.2, 0], scale_matrix=shape)
    exported = covered(target, term(), term(**SLOPE), joint_prior=joint, contrasts=[{"feature": "slope", "by": 1}])
    assert not any(row["bounded"] for row in exported["covers"])
    if exported["joint_prior"]:
        mean, covariance = normal_of(exported)
    else:
        mean, covariance = (
            [each["mean"] for each in priors_of(exported)],
            np.diag([each["sd"] ** 2 for each in priors_of(exported)]),
        )
    estimate, precision = np.array([0.5, -0.3]), np.eye(2) / 0.2**2
    spread = np.linalg.inv(np.linalg.inv(covariance) + precision)
    center = spread @ (np.linalg.solve(covariance, mean) + precision @ estimate)
    draws = np.random.default_rng(2).multivariate_normal(center, spread, 8000)
    (row,) = updated(exported, dict(zip(exported["update"]["fitted"]["columns"], draws.T, strict=True)))
    x = np.linspace(-2, 2, 201)
    grid = np.stack(np.meshgrid(x, x, indexing="ij"), axis=-1)
    density = stats.multivariate_t([0.2, 0], shape, 4).pdf(grid) * stats.norm.pdf(grid, estimate, 0.2).prod(axis=-1)
    assert row["log_median"] == pytest.approx(grid_quantiles(x, density.sum(axis=0), 0.5), abs=0.012)


@pytest.mark.parametrize("target", ["jmbayes2", "rstanarm"])
def test_centering_that_mixes_coefficients_is_undone(target):
    """a (m − 1) + b (m − 1)² is fitted as (a − 2 b) m + b m². Without data, the draws must give the prior back."""
    terms = [term(ROBUST, standardize(1, 1)), term(normal(0.1, 0.05), standardize(1, 1), "square")]
    exported = covered(target, *terms, contrasts=[{"from": 0, "to": 2}])
    if exported["joint_prior"]:
        mean, covariance = normal_of(exported)
    else:
        mean, covariance = [priors_of(exported)[0]["mean"], 0.1], np.diag([priors_of(exported)[0]["sd"], 0.05]) ** 2
    a, b = np.random.default_rng(3).multivariate_normal(mean, covariance, 20_000).T
    names = [row["parameter"] for row in exported["exported"]]
    (row,) = updated(exported, dict(zip(names, (a - 2 * b, b), strict=True)))
    assert row["log_mean"] == pytest.approx(2 * 0.8 * 0.5, abs=0.03)


@pytest.mark.parametrize("target", PACKAGES)
def test_a_point_mass_is_refused_by_name(target):
    request = {"target": target, "terms": [term(mixture((0.5, fixed(0)), (0.5, normal())))]}
    error = refusal("export", cover=True, **request)
    assert (error["code"], error["path"]) == ("not_expressible", "terms[0].prior")
    assert "point mass at 0" in error["message"]
    assert "cover" not in refusal("export", **request)["message"]


def test_a_singular_prior_and_a_term_that_the_package_lacks_stay_refused():
    singular = prior("multivariate_normal", mean=[0, 0], sd=[1, 1], correlation=1)
    error = refusal("export", target="jmbayes2", terms=[term(), term(**SLOPE)], joint_prior=singular, cover=True)
    assert (error["path"], "singular" in error["message"]) == ("joint_prior", True)
    for more in ({}, {"cover": True}):
        error = refusal("export", target="inlajoint", terms=[term(ROBUST), term(ROBUST, **AGE)], **more)
        assert (error["path"], "cover" in error["message"]) == ("terms[1]", False)


@pytest.mark.parametrize(("target", "stated"), [("jmbayes2", normal()), ("rstanarm", T3), ("jags", ROBUST)])
def test_a_cover_that_is_not_needed_changes_nothing(target, stated):
    exported = covered(target, term(stated))
    assert exported["code"] == answer("export", target=target, terms=[term(stated)])["code"]
    assert (exported["covers"], "update" in exported, "cover_unneeded" in codes(exported)) == ([], False, True)


def test_contrasts_are_checked_before_the_fit():
    request = {"target": "jmbayes2", "terms": [term(ROBUST)]}
    assert refusal("export", contrasts=[{"by": 1}], **request)["path"] == "contrasts"
    assert refusal("export", contrasts=[{"by": 1, "marker": "x"}], cover=True, **request)["path"].startswith(
        "contrasts"
    )
    assert refusal("export", contrasts=[{"by": 1}] * 1001, cover=True, **request)["code"] == "limit_exceeded"
    assert covered("jmbayes2", term(ROBUST, modeled_as="log"))["update"]["contrasts"][0]["ratio"] == 2
    error = refusal("export", target="jmbayes2", terms=[term(ROBUST, "square")], cover=True)
    assert (error["code"], error["path"]) == ("start_required", "contrasts")


def test_a_fits_matrix_must_be_square_and_have_every_column():
    request = {"terms": [term(), term(**SLOPE)], "contrasts": [{"feature": "value", "by": 1}]}
    fitted = {"estimate": [1, 2], "covariance": [[1, 0], [0, 1]], "matrix": [[3, 4], [0, 1]]}
    (row,) = answer("hazard-ratios", fitted=fitted, **request)["hazard_ratios"]
    assert (row["log_median"], row["log_sd"]) == pytest.approx((11, 5))
    assert refusal("hazard-ratios", fitted=fitted | {"matrix": [[1, 2]]}, **request)["path"] == "fitted.matrix"
    lacking = {"estimate": [1], "se": [1], "columns": ["a", None], "matrix": [[1, 0], [0, 1]]}
    assert refusal("hazard-ratios", fitted=lacking, **request)["path"] == "fitted.columns"


@pytest.mark.system
def test_users_text_reaches_the_reweighting_as_text(tmp_path):
    def request(text):
        code = covered("rstanarm", term(ROBUST, marker=text, name=text), contrasts=[{"by": 1, "label": text}])["code"]
        return code[code.index("\nrequest <- ") : code.index("\nrequest$")]

    texts = [text for text in [*AWKWARD_NAMES, "µ 😀"] if "\0" not in text]
    (tmp_path / "codes.json").write_text(json.dumps(list(map(request, texts))))
    script = """
        label <- function(code) utf8ToInt(eval(parse(text = code))$contrasts[[1]]$label)
        result <- lapply(jsonlite::read_json("codes.json"), label)
    """
    assert run_r(script, tmp_path) == [list(map(ord, text)) for text in texts]


def test_jmbayes2_runs_longer_chains_only_under_a_cover():
    assert "n_iter = 13000L" in covered("jmbayes2", term(ROBUST))["code"]
    assert "n_iter = 13000L" not in covered("jmbayes2", term(normal(0, 1)))["code"]
