import numpy as np
import pytest
from scipy import stats

from tests.support import answer, fixed, normal, refusal, term

N = 4000


def drawn(priors, n=N, seed=7, **more):
    result = answer(
        "draws", terms=[term(prior, marker=f"m{place}") for place, prior in enumerate(priors)], n=n, seed=seed, **more
    )
    coefficients = np.array([row["coefficient"] for row in result["coefficient_draws"]]).reshape(n, -1)
    return coefficients, np.array([row["log_hazard_ratio"] for row in result["contrast_draws"]])


@pytest.mark.parametrize(
    ("prior", "cdf"),
    [
        (normal(1, 2, lower=20), stats.truncnorm(9.5, np.inf, 1, 2).cdf),
        (
            {"family": "gamma", "shape": 0.5, "rate": 2, "direction": "negative"},
            lambda x: stats.gamma.sf(-x, 0.5, scale=0.5),
        ),
        (
            {"family": "uniform", "lower": 1, "upper": 3, "hazard_ratio_for": {"by": 2}},
            lambda x: (np.exp(2 * x) - 1) / 2,
        ),
        (
            {"family": "mixture", "components": [normal(0, 1, weight=0.7), normal(5, 0.1, weight=0.3)]},
            lambda x: 0.7 * stats.norm.cdf(x) + 0.3 * stats.norm.cdf(x, 5, 0.1),
        ),
    ],
)
def test_draws_follow_the_prior(prior, cdf):
    assert stats.kstest(drawn([prior])[0][:, 0], cdf).pvalue > 0.001


def test_a_contrast_of_a_joint_t_is_a_t_and_uses_the_same_draws():
    joint = {"family": "multivariate_student_t", "df": 2, "location": [1, 0], "scale_matrix": [[1, 0.5], [0.5, 2]]}
    contrasts = [{"label": "A", "marker": f"m{place}", "by": by} for place, by in enumerate((1, 1, -1))]
    coefficients, ratios = drawn([None, fixed(3), None], joint_prior=joint, contrasts=contrasts)
    assert ratios == pytest.approx(coefficients @ [1, 1, -1])
    assert stats.kstest(ratios, stats.t(2, 4, np.sqrt(2)).cdf).pvalue > 0.001


def test_a_seed_fixes_each_terms_draws_whatever_else_is_asked():
    first = drawn([normal(), normal()], 10)[0]
    assert (drawn([normal(), fixed(0)], 20)[0][:10, 0] == first[:, 0]).all()
    assert (first[:, 0] != first[:, 1]).all()
    assert (drawn([normal(), normal()], 10, seed=8)[0] != first).all()


def test_the_stream_is_the_documented_one():
    bits = np.random.PCG64(np.random.SeedSequence(7, spawn_key=(0,))).random_raw(6)[::2]
    assert drawn([normal()], 3)[0][:, 0] == pytest.approx(stats.norm.ppf(bits / 2.0**64), abs=1e-12)


def test_a_seed_is_required():
    assert refusal("draws", terms=[term(normal())], n=5)["path"] == "seed"
