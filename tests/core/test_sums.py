"""Sums with no closed form in the service, checked where mathematics has one anyway."""

import itertools
import math

import mpmath as mp
import numpy as np
import pytest
from scipy import optimize, special, stats

from jmprior.core import work
from jmprior.core.coefficients.blocks import IndependentBlocks, SingleBlock
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.positive import EXPONENTIAL, Gamma, LogNormal
from jmprior.core.distributions.symmetric import LAPLACE, NORMAL, POINT, UNIFORM, StudentT
from jmprior.core.distributions.truncated import HALF_NORMAL
from jmprior.core.errors import Refusal
from jmprior.core.numerics.roots import Evaluation, Probabilities, Search, solve
from jmprior.core.summaries import central
from jmprior.core.work import Budget, OverBudget

P = np.array([1e-6, 0.025, 0.25, 0.5, 0.75, 0.975, 1 - 1e-6])


def independent(priors):
    return IndependentBlocks(SingleBlock((column,), prior) for column, prior in enumerate(priors))


def sums_of(priors, weights=None):
    return independent(priors).project(np.array([np.ones(len(priors)) if weights is None else weights], dtype=float))


def assert_accurate_and_honest(priors, weights, expected):
    sums = sums_of(priors, weights)
    assert sums.numerical.all()
    quantiles, estimates = (values[0] for values in sums.quantiles(Probabilities.of(P)))
    size = np.maximum(np.abs(expected), expected[4] - expected[2])
    errors = np.abs(quantiles - expected)
    assert (errors <= (1e-7 if len(priors) == 2 else 1e-6) * size).all()
    assert (errors <= estimates + 1e-14 * size).all()


def inverted(cdf, lower, upper):
    return np.array(
        [
            optimize.brentq(lambda x, p=p: float(cdf(x) - p), lower, upper, xtol=1e-300, rtol=1e-15, maxiter=500)
            for p in P
        ]
    )


@pytest.mark.parametrize("seed", range(12))
def test_gammas_of_one_rate_add_their_shapes(seed):
    random = np.random.default_rng(seed)
    shapes, unit = 10 ** random.uniform(-1.2, 2, 2 + seed % 4), 10 ** random.uniform(-9, 6)
    priors = [Mixture.of(Gamma(shape), 0.0, unit) for shape in shapes]
    assert_accurate_and_honest(priors, np.full(shapes.size, 1 / unit), stats.gamma.ppf(P, shapes.sum()))


@pytest.mark.parametrize("seed", range(8))
def test_uniforms_of_unequal_widths(seed):
    widths = 10 ** np.random.default_rng(seed).uniform(-6, 0, 2 + seed % 5)

    def cdf(x):
        with mp.workdps(80):
            corners = itertools.product((0, 1), repeat=widths.size)
            total = sum((-1) ** sum(c) * max(x - mp.fdot(c, widths), 0) ** widths.size for c in corners)
            return total / mp.factorial(widths.size) / mp.fprod(widths)

    assert_accurate_and_honest([Mixture.of(UNIFORM, 0.5, 0.5)] * widths.size, widths, inverted(cdf, 0, widths.sum()))


@pytest.mark.parametrize("count", [2, 3, 5, 32])
def test_cauchys_add_their_scales_however_unequal(count):
    random = np.random.default_rng(count)
    weights = random.choice([-1, 1], count) * 10 ** random.uniform(-12, 0, count)
    # A t with one degree of freedom, built so that the service does not see the closed form.
    priors = [Mixture.of(StudentT(1.0), 1.0) for _ in weights]
    assert_accurate_and_honest(priors, weights, stats.cauchy.ppf(P, weights.sum(), np.abs(weights).sum()))


def test_a_difference_of_poles_is_a_laplace():
    expected = stats.laplace.ppf(P)
    assert_accurate_and_honest([Mixture.of(Gamma(0.3)), Mixture.of(Gamma(0.7))] * 2, [1, 1, -1, -1], expected)


def test_mixtures_with_atoms_and_narrow_components():
    parts = [(0.5, 0.0, 0.0), (0.3, 2.0, 1e-5), (0.2, -1.0, 3.0)]
    mixed = Mixture.mixing((w, Mixture.of(StudentT(1.0), m, s) if s else Mixture.of(POINT)) for w, m, s in parts)
    weights = [1, 0.37, -0.05]

    def cdf(x):
        total = 0
        for chosen in itertools.product(parts, repeat=3):
            (weight, center, scale) = np.transpose(chosen)
            total += weight.prod() * stats.cauchy.cdf(x, center @ weights, scale @ np.abs(weights) + 0.01)
        return total

    expected = inverted(cdf, -1e7, 1e7)
    quantiles, estimates = sums_of([mixed] * 3 + [Mixture.of(StudentT(1.0))], [*weights, 0.01]).quantiles(
        Probabilities.of(P)
    )
    assert quantiles[0] == pytest.approx(expected, rel=1e-6, abs=1e-6)
    assert (np.abs(quantiles[0] - expected) <= estimates[0] + 1e-9 * np.abs(expected)).all()


def test_an_atom_of_the_sum_is_found_exactly():
    spike = Mixture.mixing([(0.7, Mixture.of(POINT)), (0.3, Mixture.of(LAPLACE))])
    sums = sums_of([spike] * 3, [1, 2, -3])
    assert sums.quantiles(Probabilities.of(np.array([0.5])))[0][0, 0] == 0
    assert sums.tails(np.zeros((1, 1)))[1][0, 0] == pytest.approx((1 - 0.7**3) / 2, rel=1e-7)


def test_a_narrow_lognormal_beside_a_wide_one():
    narrow, wide = stats.lognorm(0.1668, scale=0.1094), stats.lognorm(2.468, scale=0.06)

    def cdf(x):
        top = min(math.log(x / 0.1094) / 0.1668, 9)
        return mp.quad(
            lambda z: mp.npdf(z) * mp.ncdf(mp.log(abs(x - 0.1094 * mp.exp(0.1668 * z)) / 0.06 + 1e-99) / 2.468),
            [-9, min(0, top), top],
        )

    priors = [Mixture.of(LogNormal(each.args[0]), 0.0, each.median()) for each in (narrow, wide)]
    quartiles = sums_of(priors).quantiles(Probabilities.of(P[2:5]))[0][0]
    assert [float(cdf(x)) for x in quartiles] == pytest.approx(P[2:5], abs=1e-9)


def test_a_gamma_beside_a_polynomial_tail():
    sums = sums_of([Mixture.of(Gamma(0.5)), Mixture.of(StudentT(1.0), 0.0, 0.1)])
    expected = mp.quad(lambda u: 2 * mp.exp(-u * u) / mp.sqrt(mp.pi) * mp.atan2(0.1, u * u) / mp.pi, [0, 0.3, 1, 9])
    assert sums.tails(np.zeros((1, 1)))[0][0, 0] == pytest.approx(float(expected), rel=1e-9)


def test_far_tails_of_two_terms_keep_their_relative_accuracy():
    sums = sums_of([Mixture.of(Gamma(1.5)), Mixture.of(Gamma(2.5))])
    below, above = sums.tails(np.array([[1e-12, 200.0]]))
    assert (below[0, 0], above[0, 1]) == pytest.approx(
        (stats.gamma.cdf(1e-12, 4), stats.gamma.sf(200, 4)), rel=1e-7, abs=0
    )


@pytest.mark.parametrize("shapes", [(0.3, 0.4), (0.2, 0.3, 2.0), (0.1, 5.0, 0.4, 1.0)])
def test_densities_of_sums(shapes):
    x = np.array([[1e-3, 0.5, 3, 20]])
    density = sums_of([Mixture.of(Gamma(shape)) for shape in shapes]).density(x)
    assert density == pytest.approx(stats.gamma.pdf(x, sum(shapes)), rel=1e-6, abs=1e-17)


@pytest.mark.parametrize("decades", [0, 1, 8])
def test_many_rows_of_either_sign_start_from_interpolated_quantiles(decades):
    random = np.random.default_rng(decades)
    weights = random.choice([-1, 1], (100, 2)) * 10 ** random.uniform(-decades, decades, (100, 2))
    # As a t, a Cauchy takes the numerical route.
    sums = independent([Mixture.of(StudentT(1.0), 0.3, 2.0), Mixture.of(StudentT(1.0), -1.0, 0.5)]).project(weights)
    exact = stats.cauchy((weights @ [0.3, -1.0])[:, None], (np.abs(weights) @ [2.0, 0.5])[:, None])
    quantiles, estimates = sums.quantiles(Probabilities.of(P))
    size = np.maximum(np.abs(exact.ppf(P)), exact.ppf(0.75) - exact.ppf(0.25))
    assert sums.numerical.all()
    assert (np.abs(quantiles - exact.ppf(P)) <= np.minimum(estimates + 1e-10 * size, 1e-7 * size)).all()
    assert sums.tails(np.zeros((100, 1)))[1] == pytest.approx(exact.sf(0.0), rel=1e-7, abs=0)


def test_many_rows_give_what_each_gives_alone():
    priors = independent([Mixture.of(StudentT(3.0), 0.1), Mixture.of(Gamma(2.0)), Mixture.of(NORMAL)])
    rows = np.random.default_rng(1).choice([-2.0, 0.0, 0.5], (20, 3))
    together = priors.project(rows).quantiles(Probabilities.of(P))[0]
    alone = [priors.project(row[None]).quantiles(Probabilities.of(P))[0][0] for row in rows]
    assert together == pytest.approx(np.array(alone), rel=1e-9, abs=1e-9)


def test_a_median_in_an_empty_gap_is_refused_not_guessed():
    gapped = Mixture.mixing([(0.5, Mixture.of(NORMAL, -1, 1e-3)), (0.5, Mixture.of(NORMAL, 1, 2e-3))])
    with pytest.raises(Refusal) as refused:
        sums_of([gapped, Mixture.of(UNIFORM, 0.0, 1e-3)]).quantiles(Probabilities.of(np.array([0.5])))
    assert refused.value.code == "accuracy_not_reached"


def test_a_cdf_that_fails_never_yields_a_quantile():
    ones = np.ones(1)
    search = Search(np.zeros(1, int), Probabilities.of(ones / 4), 0 * ones, -ones, ones, 0 * ones, ones, 0 * ones)
    root, error = solve(lambda row, x: Evaluation(x[None] > 0, *np.full((3, 1, x.size), np.nan)), ones, search, 1e-9)
    assert (np.isnan(root[0]), error[0]) == (True, math.inf)


@pytest.mark.parametrize("lower", [0.0, -6e-8])
def test_bounds_that_end_near_zero_and_a_smooth_end_of_support(lower):
    """Neither the rounding at such a bound nor a sliver of tail may keep a table from converging."""
    bounded = [Mixture.of(NORMAL, 0.35, 0.4).truncated(lower, 2.7), Mixture.of(Gamma(3.87), 0.0, 0.6).truncated(0, 1.6)]
    sums = sums_of([*bounded, Mixture.of(UNIFORM, 0.5, 0.5), Mixture.of(UNIFORM, 0.0, 50.0)])
    # Well inside a wide uniform, adding a bounded variable only shifts the cdf by that variable's mean.
    mean = stats.truncnorm((lower - 0.35) / 0.4, 2.35 / 0.4, 0.35, 0.4).mean() + 0.5
    mean += 3.87 * 0.6 * stats.gamma.cdf(1.6, 4.87, scale=0.6) / stats.gamma.cdf(1.6, 3.87, scale=0.6)
    assert sums.quantiles(Probabilities.of(P[2:5]))[0][0] == pytest.approx(mean + np.array([-25, 0, 25]), abs=1e-6)


def test_a_prior_far_narrower_than_its_distance_from_zero():
    far = Mixture.of(NORMAL, 1e15, 1.0).truncated(0, math.inf)
    sums = sums_of([far, Mixture.of(LAPLACE), Mixture.of(UNIFORM)])
    assert sums.tails(np.array([[1e15]]))[0][0, 0] == pytest.approx(0.5)


def test_work_that_cannot_fit_is_refused_before_any_of_it_is_done():
    priors = independent([Mixture.of(StudentT(df)) for df in (3.0, 4.0, 5.0)])
    # Each pattern of signs would fit on its own.
    rows = np.random.default_rng(1).normal(size=(160, 3))
    with pytest.raises(OverBudget), Budget(1_000_000):
        priors.project(rows)


def spiked(weight, slab, at=0.0):
    return Mixture.mixing([(1 - weight, slab), (weight, Mixture.of(POINT, at))])


def both_ways(priors, weights, levels):
    """The quantiles of a contrast, and those that its reversal implies. Each row is lower ends, median, upper ends."""
    rows = np.array([weights, np.negative(weights)], dtype=float)
    forward, backward = independent(priors).project(rows).quantiles(central(levels))[0]
    return np.array([forward, -np.concatenate(np.split(backward, [len(levels), len(levels) + 1])[::-1])])


@pytest.mark.parametrize("seed", range(16))
def test_spikes_and_exponential_slabs_of_any_signs(seed):
    random = np.random.default_rng(seed)
    count = 2 + seed % 4
    spikes = random.choice([0.5, 0.5, 0.8, 0.25], count)
    weights = random.uniform(0.2, 3, count) * (random.choice([-1, 1], count) if seed % 3 else 1)

    def cdf(x):
        """Exponentials of distinct scales s add up to a signed mixture, with weights Π s / (s − other)."""
        total = 0.0
        for slabs in map(np.array, itertools.product((False, True), repeat=count)):
            scales = weights[slabs]
            shares = [np.prod(s / (s - scales[scales != s])) for s in scales]
            each = [stats.expon.cdf(x / s) if s > 0 else stats.expon.sf(x / s) for s in scales]
            total += np.where(slabs, 1 - spikes, spikes).prod() * (np.dot(shares, each) if slabs.any() else x >= 0)
        return total

    priors = [spiked(spike, Mixture.of(EXPONENTIAL)) for spike in spikes]
    for quantiles in both_ways(priors, weights, [0.5, 0.75, 0.95]):
        for p, x in zip([0.25, 0.125, 0.025, 0.5, 0.75, 0.875, 0.975], quantiles, strict=True):
            assert cdf(x - 1e-6) < p < cdf(x + 1e-6)
            assert x == 0 or abs(x) > 1e-5
    assert sums_of(priors, weights).tails(np.zeros((1, 1)))[0][0, 0] == pytest.approx(cdf(0.0), rel=1e-6)


def test_two_falling_spikes_and_half_normals():
    sums = sums_of([spiked(0.5, Mixture.of(HALF_NORMAL, 0.0, 0.5))] * 2, [-1, -1])

    def above(x):
        # Two half-normals of scale s add up to less than x with probability erf(x / 2s)².
        return 0.5 * special.erfc(x / 0.5 / math.sqrt(2)) + 0.25 * (1 - special.erf(x) ** 2)

    lower, median, upper = sums.quantiles(central([0.95]))[0][0]
    assert (above(-lower), above(-median), upper) == pytest.approx((0.025, 0.5, 0), rel=1e-7, abs=0)
    assert sums.tails(np.zeros((1, 1)))[1][0, 0] == 0


@pytest.mark.parametrize("count", [2, 3, 4])
def test_a_gap_in_a_numerical_sum_gives_its_midpoint(count):
    priors = [spiked(0.5, Mixture.of(UNIFORM, 10.5, 0.5)), *[spiked(0.3, Mixture.of(UNIFORM, 0.5, 0.5))] * (count - 1)]
    # Half of the mass ends at count − 1, and the other half starts at 10.
    assert both_ways(priors, np.ones(count), [0.9])[:, 1] == pytest.approx([(count + 9) / 2] * 2, rel=1e-14)


def test_a_quantile_at_the_edge_of_an_atom_inside_the_support():
    # The atom holds 1/8, so 7/16 lies on each side of it.
    quantiles = both_ways([spiked(0.5, Mixture.of(LAPLACE))] * 3, [1, 2, -3], [0.125])
    assert quantiles == pytest.approx(np.zeros((2, 3)), abs=1e-7)


@pytest.mark.parametrize("sign", [1, -1])
def test_atoms_that_cancel_lie_at_zero(sign):
    priors = [spiked(0.9, Mixture.of(LAPLACE, at, 0.7), at) for at in (0.1, 0.2, -0.3)]
    sums = sums_of(priors, [sign] * 3)
    assert sums.tails(np.zeros((1, 1)))[1][0, 0] == pytest.approx((1 - 0.9**3) / 2, rel=1e-6)
    assert sums.quantiles(central([0.5]))[0].tolist() == [[0, 0, 0]]


@pytest.mark.parametrize("sign", [1, -1])
def test_a_pole_on_an_atom_inside_a_table(sign):
    priors = [
        spiked(0.8, Mixture.of(StudentT(3.0), 0.3), -0.3),
        spiked(0.5, Mixture.of(Gamma(0.3))),
        spiked(0.5, Mixture.of(HALF_NORMAL)),
    ]
    sums = sums_of(priors, sign * np.array([1, 2.66, 3]))
    # The three spikes put 0.2 at −0.3, and only the t reaches below that, with less than 0.06.
    assert sums.quantiles(Probabilities.of(np.array([0.5 - sign * 0.35])))[0][0, 0] == pytest.approx(-0.3 * sign)


def test_a_mixture_of_equal_fixed_values_is_a_shift():
    priors = [spiked(0.3, Mixture.of(POINT, 2.0), 2.0), *[spiked(0.1, Mixture.of(Gamma(1.0)))] * 2]
    assert sums_of(priors).tails(np.array([[2.0]]))[0][0, 0] == pytest.approx(0.01)


CENTERS, SCALES = np.arange(64) / 64, 0.1 + np.arange(64) / 100


def large_mixture(base, scales=SCALES):
    return Mixture.mixing((1.0, Mixture.of(base, *each)) for each in zip(CENTERS, scales, strict=True))


def over_all_choices(values, weights):
    return sum(np.ix_(*(weight * values for weight in weights))).ravel()


@pytest.mark.parametrize(
    ("weights", "scales", "levels", "tolerance"),
    [([1, 1.3], SCALES, 100, 1e-11), ([1, 1.3, -0.4], SCALES, 2, 1e-7), ([1, 1.3, -0.4], SCALES / 500, 1, 1e-11)],
)
def test_sums_of_large_normal_mixtures_take_little_work(weights, scales, levels, tolerance):
    target = central(list(np.linspace(0.5, 0.999, levels)))
    with Budget(3e6 if scales is SCALES else 1e8):
        quantiles = sums_of([large_mixture(NORMAL, scales)] * len(weights), weights).quantiles(target)[0][0]
    means, sds = over_all_choices(CENTERS, weights), np.sqrt(over_all_choices(scales**2, np.square(weights)))
    below = special.ndtr((quantiles[:, None] - means) / sds).mean(axis=1)
    assert np.where(target.upper, 1 - below, below) == pytest.approx(target.tail, rel=10 * tolerance, abs=0)


@pytest.mark.parametrize(("weights", "scales"), [([1, -2], SCALES), ([1, -2, 0.3], SCALES), ([1, -2], SCALES / 200)])
def test_sums_of_large_t_mixtures(weights, scales):
    sums = sums_of([large_mixture(StudentT(1.0), scales)] * len(weights), weights)
    exact = stats.cauchy(over_all_choices(CENTERS, weights), over_all_choices(scales, np.abs(weights)))
    with Budget(5e7):
        quantiles = sums.quantiles(Probabilities.of(P[:4]))[0][0]
    assert exact.cdf(quantiles[:, None]).mean(axis=1) == pytest.approx(P[:4], rel=1e-7, abs=0)
    assert sums.density(quantiles[None])[0] == pytest.approx(
        exact.pdf(quantiles[:, None]).mean(axis=1), rel=1e-6, abs=0
    )


def test_nested_loops_are_refused_within_their_first_item_and_only_if_near_the_limit():
    def run(budget):
        with budget:
            for _ in work.each(range(4)):
                for size in work.each([1, 3] * 50, [1, 3] * 50):
                    work.spend(size * 500_000)

    run(ample := Budget(4.8e8))
    assert ample.left == 0.8e8
    with pytest.raises(OverBudget):
        run(short := Budget(3.99e8))
    assert short.units - short.left < 2e7
    assert not short.loops


@pytest.mark.parametrize(
    ("priors", "rows", "levels"),
    [
        ([Mixture.of(StudentT(3.0)), Mixture.of(Gamma(2.0))], 10_000, 400),
        ([Mixture.of(StudentT(df)) for df in range(2, 40)], 500, 1),
        ([large_mixture(NORMAL, SCALES / 500)] * 2, 50, 100),
        ([large_mixture(Gamma(2.0))] * 2, 50, 100),
    ],
)
def test_too_much_work_is_refused_after_a_small_part_of_it(priors, rows, levels):
    differences = np.random.default_rng(1).uniform(1, 2, (rows, len(priors)))
    budget = Budget(5e8)
    with pytest.raises(OverBudget), budget:
        independent(priors).project(differences).quantiles(central(list(np.linspace(0.5, 0.99, levels))))
    assert budget.units - budget.left < 2e7
