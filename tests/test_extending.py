"""What every family and every transform must do, so that a new one cannot be left half added."""

import itertools
import math
import re
from dataclasses import dataclass
from types import SimpleNamespace

import mpmath as mp
import numpy as np
import pytest
from scipy import special, stats

from jmprior.analyses.curves import curve
from jmprior.analyses.implications import implications
from jmprior.analyses.variations import VARIATIONS
from jmprior.core.coefficients.priors import Prior
from jmprior.core.coefficients.protocol import PRIOR
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.curve_axes import LevelAxis
from jmprior.core.contrasts.quantities import StatedQuantity
from jmprior.core.distributions.base import Distribution
from jmprior.core.distributions.families import FAMILIES, LOCATION, SCALE, Family, Role
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.positive import Gamma
from jmprior.core.distributions.sums import Summand, WeightedSums
from jmprior.core.distributions.symmetric import LOGISTIC
from jmprior.core.errors import Refusal
from jmprior.core.numerics.roots import Probabilities
from jmprior.core.summaries import LOG_UPPER
from jmprior.core.terms.steps import Move, Step, evaluate
from jmprior.core.terms.transforms import Square, Standardize
from jmprior.render.export.expressions import FUNCTIONS, Dialect, Function
from jmprior.render.export.named import SPELLINGS, named_components
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.priors import PRIOR_SCHEMAS, OneSidedPrior
from jmprior.schemas.terms import Term, TermsRequest, build_model
from jmprior.schemas.transforms import KINDS
from tests.support import ROOT, answer, codes, fixed, normal, refusal, standardize, term

MANUAL = (ROOT / "docs" / "prior" / "hazard-ratios.md").read_text(encoding="utf-8")
CONTINUOUS = [name for name in FAMILIES if name not in ("fixed", "mixture")]
# By family, the languages that have no such distribution. With the first entry, correct `_GENERAL` in
# render/export/columns.py, which tells users that these languages take any prior.
LACKING = {}


def example(name):
    values = {Role.LOCATION: 0.1, Role.SCALE: 0.3, Role.RATE: 4, Role.LOG_SCALE: -1, Role.SHAPE: 2.5}
    parameters = {own: 0.9 if own == "upper" else values[role] for own, role, *_ in FAMILIES[name].parameters}
    return {"family": name, **parameters}


def log_quartiles(terms, by=1, **unit):
    row = answer("hazard-ratios", terms=terms, contrasts=[{"by": by, **unit}], levels=[0.5])["hazard_ratios"][0]
    return [row["log_lower"], row["log_median"], row["log_upper"]]


def test_every_family_has_its_schema_and_is_in_the_manual():
    assert PRIOR_SCHEMAS.keys() == FAMILIES.keys()
    for name, family in FAMILIES.items():
        assert {each.name for each in family.parameters} <= PRIOR_SCHEMAS[name].model_fields.keys()
        assert (issubclass(PRIOR_SCHEMAS[name], OneSidedPrior), f"`{name}`" in MANUAL) == (family.one_sided, True)


@pytest.mark.parametrize("name", CONTINUOUS)
def test_every_family_is_rescaled_varied_elicited_and_exported(name):
    terms = [term(prior := example(name))]
    lower, median, upper = log_quartiles(terms)
    rescaled = answer("rescale", terms=terms, to=[term(unit="g/L")])["terms"]
    assert log_quartiles(rescaled, unit="mg/dL") == pytest.approx([lower, median, upper])

    half, twice = (each.applied(TermsRequest(terms=terms).build()).coefficients.marginal(0) for each in VARIATIONS[:2])
    assert np.ptp(half.quartiles) < 0.7 * (upper - lower) < 1.1 * (upper - lower) < np.ptp(twice.quartiles)

    hidden = FAMILIES[name].parameters[-1].name
    belief = {"hazard_ratio": math.exp(upper), "p_below": 0.75}
    found = answer("elicit", terms=[term(prior | {hidden: None})], contrasts=[{"by": 1}], beliefs=[belief])["terms"]
    assert found[0]["prior"][hidden] == pytest.approx(prior[hidden])

    for target in ("stan", "jags", "nimble", "pymc"):
        if target in LACKING.get(name, ()):
            assert refusal("export", terms=terms, target=target)["code"] == "not_expressible"
        else:
            assert re.search(r"alpha_m (~|=) [\w.]+\(", answer("export", terms=terms, target=target)["code"])


@pytest.mark.parametrize("name", CONTINUOUS)
def test_every_family_says_whether_it_is_one_sided_and_whether_it_is_symmetric(name):
    base, p = FAMILIES[name].standard_form(example(name)), np.array([0.01, 0.3])
    assert FAMILIES[name].one_sided == (base.support == (0, math.inf))
    assert base.symmetric == np.allclose(base.ppf(p), -base.isf(p))


def marginal(prior):
    return TermsRequest(terms=[term(prior)]).build().coefficients.marginal(0)


@pytest.mark.parametrize("name", CONTINUOUS)
def test_every_parameter_of_a_family_reaches_the_code_of_each_language_that_has_it(name):
    prior = example(name)
    changed = [prior | {each.name: 1.5 * prior[each.name]} for each in FAMILIES[name].parameters]
    named = [named_components(marginal(each))[0] for each in (prior, *changed)]
    templates = [getattr(named[0].spelling, target) for target in ("stan", "jags", "nimble", "pymc", "jmpost")]
    assert any(templates)
    for template in filter(None, templates):
        assert len({each.spelled(template) for each in named}) == len(named), template


@pytest.mark.parametrize("name", CONTINUOUS)
def test_every_family_has_a_schema_that_keeps_to_the_limits_of_its_shapes(name):
    shapes = [each for each in FAMILIES[name].parameters if each.role is Role.SHAPE]
    beyond = [(each.name, value) for each in shapes for value in (each.limits[0] * 0.99, each.limits[1] * 1.01)]
    for own, value in ((own, value) for own, value in beyond if math.isfinite(value)):
        error = refusal("hazard-ratios", terms=[term(example(name) | {own: value})], contrasts=[{"by": 1}])
        assert error["path"] == f"terms[0].prior.{own}"


@pytest.mark.parametrize("name", CONTINUOUS)
def test_every_family_keeps_the_log_of_a_tail_that_underflows(name):
    """The median of a mixture whose components lie far apart is where two such tails balance."""
    base = FAMILIES[name].standard_form(example(name))
    for side, end, log_tail in zip((-1, 1), base.support, (base.logcdf, base.logsf), strict=True):
        x = side * np.geomspace(1, 1e300, 5000)
        far = x[base.logpdf(x) < -900][:1]
        if math.isinf(end):
            # The tail is the density times a length, which lies between 1 / |log density| and |x|.
            assert -10 < (log_tail(far) - base.logpdf(far)).item() < math.log(abs(far.item())) + 1


@pytest.mark.parametrize("shape", [2.01, 2.5, 3, 30])
def test_the_information_of_a_family_without_a_formula_for_it(shape):
    assert Distribution.information.func(Gamma(shape)) == pytest.approx(1 / (shape - 2), rel=1e-7)


# No family of the service is yet skewed with a location, or one-sided and peaked with only a scale to widen it by.
SKEWED = Prior(Family("skewed", "skewed", (LOCATION, SCALE), lambda: Gamma(3)), {"location": -0.5, "scale": 0.2})
PEAKED = Prior(Family("peaked", "peaked", (SCALE,), lambda: Gamma(3), one_sided=True), {"scale": 0.2})


@pytest.mark.parametrize("factor", [2, -2])
def test_a_skewed_family_is_exported_with_its_location(factor):
    (named,) = named_components(SKEWED.distribution().moved(0.0, factor))
    assert (named.location, named.scale, named.lower, named.upper) == (-1, 0.4, -1, math.inf)
    assert named.negated == (factor < 0)


def test_a_skewed_family_is_not_taken_for_its_mirror_image():
    assert SKEWED.scaled(2).values == {"location": -1, "scale": 0.4}
    with pytest.raises(Refusal, match="mirror image"):
        SKEWED.scaled(-2)


def test_a_variation_of_a_skewed_family_does_what_its_name_says_or_is_left_out():
    _, twice, heavier, centered = (each.of_prior for each in VARIATIONS)
    assert [twice(PEAKED, False), heavier(PEAKED, False), heavier(SKEWED, False)] == [None] * 3
    p, gamma = np.array([0.1, 0.5, 0.9]), stats.gamma(3, scale=0.2)
    quantiles = centered(SKEWED, False).distribution().quantiles(Probabilities.of(p))
    assert quantiles == pytest.approx(gamma.ppf(p) - gamma.median())


def test_a_language_refuses_a_family_that_it_lacks(monkeypatch):
    monkeypatch.setitem(SPELLINGS, type(LOGISTIC), SPELLINGS[type(LOGISTIC)]._replace(jags=""))
    error = refusal("export", terms=[term(example("logistic"))], target="jags")
    assert (error["code"], error["path"]) == ("not_expressible", "terms[0].prior")
    assert "dlogis" in answer("export", terms=[term(example("logistic"))], target="nimble")["code"]


# Each kind of step, with its parameters and its definition.
STEPS = {
    "standardize": ({"center": 0.2, "scale": 3}, lambda x: (x - mp.mpf(0.2)) / 3),
    "log": ({"reference": 4, "base": 3}, lambda x: mp.log(x / 4, 3)),
    "power": ({"exponent": -1.5}, lambda x: x**-1.5),
    "hinge": ({"knot": 0.5}, lambda x: max(x - 0.5, 0)),
    "square": ({}, lambda x: x * x),
    "sqrt": ({}, mp.sqrt),
    "exp": ({}, mp.exp),
    "expit": ({}, lambda x: 1 / (1 + mp.exp(-x))),
    "abs": ({}, abs),
}


def test_every_step_has_its_schema_and_is_in_the_manual():
    def kinds(step):
        ours = [own for own in step.__subclasses__() if own.__module__.startswith("jmprior.")]
        return {kind for own in ours for kind in {own.kind} | kinds(own)}

    # These are steps of a modeled scale, a feature or a basis, and no transforms.
    assert STEPS.keys() == KINDS.keys() == kinds(Step) - {"logit", "positive", "basis", "basis_column"}
    assert [kind for kind in KINDS if f"`{kind}`" not in MANUAL] == []


@pytest.mark.parametrize("kind", STEPS)
def test_every_step_is_exact_rescaled_and_exported(kind):
    parameters, function = STEPS[kind]
    stated = term(fixed(1), {"kind": kind, **parameters})
    with mp.workdps(60):
        for start, by in ((0.3, 0.4), (0.75, 1e-25)):
            row = answer("hazard-ratios", terms=[stated], contrasts=[{"from": start, "by": by}])["hazard_ratios"][0]
            expected = float(function(mp.mpf(start) + by) - function(mp.mpf(start)))
            assert row["log_median"] == pytest.approx(expected, rel=1e-12, abs=0)
    (step,), value = Term(**stated).build().transform, float(function(mp.mpf(0.75)))
    assert pytest.approx(0.75) in step.preimage(value)
    halved = term(None, *stated["transform"], {"kind": "standardize", "center": 1, "scale": 2})
    assert answer("rescale", terms=[stated], to=[halved])["changes"][0]["factor"] == pytest.approx(2)
    assert_exported(step, value)


def assert_exported(step, value):
    """`value` is the step's at 0.75. The system tests run the code; here each language is read as if it were Python."""
    names = vars(np) | {"pow": pow, "max": max, "pmax": max, "fmax": max}
    names |= dict.fromkeys(["plogis", "inv_logit", "ilogit", "expit"], special.expit)
    for language in Function._fields:
        # Between two other steps, missing parentheses show.
        code = Dialect(language).expression([Standardize(1.0, 1.0), step, Square()], "x").replace("^", "**")
        assert eval(code, {**names, "pt": SimpleNamespace(**names), "x": 1.75}) == pytest.approx(value**2)


def step_of(kind, **changes):
    return Term(**term(None, {"kind": kind, **STEPS[kind][0], **changes})).build().transform[0]


@pytest.mark.parametrize("kind", STEPS)
def test_every_step_states_its_parameters_in_its_formula(kind):
    changed = [step_of(kind, **{name: 1.5 * value}) for name, value in STEPS[kind][0].items()]
    assert len({step.formula("x") for step in (step_of(kind), *changed)}) == 1 + len(changed)


@pytest.mark.parametrize("kind", STEPS)
def test_every_step_is_rescaled_to_another_unit_of_its_input(kind):
    """If this fails for a new step, `Algebra.apply` lacks the rule that takes its parameters out of it."""
    parameters, fields = STEPS[kind][0], KINDS[kind].model_fields
    in_unit = [name for name in parameters if "input" in fields[name].json_schema_extra["x-unit"]]
    converted = {"kind": kind, **parameters, **{name: 10 * parameters[name] for name in in_unit}}
    # A step with no such parameter reads the same number once the unit is divided out.
    to = term(None, *([] if in_unit else [standardize(0, 10)]), converted, unit="mg/L")
    terms = answer("rescale", terms=[term(fixed(1), {"kind": kind, **parameters})], to=[to])["terms"]
    row = answer("hazard-ratios", terms=terms, contrasts=[{"from": 3, "to": 7}])["hazard_ratios"][0]
    assert row["log_median"] == pytest.approx(float(STEPS[kind][1](0.7) - STEPS[kind][1](0.3)))


@pytest.mark.parametrize("kind", STEPS)
def test_every_step_declares_its_domain_its_turns_and_its_kinks(kind):
    step = step_of(kind)
    x = np.arange(-600, 600) / 100 + 0.003
    assert (step.defined(x) == np.isfinite(step(x))).all()
    assert bool(step.needs) == (not step.defined(np.append(x, step.critical_inputs)).all())
    for lower, upper in itertools.pairwise([-6, *sorted(step.critical_inputs), 6]):
        inside = np.linspace(lower + 0.05, upper - 0.05, 20_000)
        values = evaluate([step], inside)
        assert np.isnan(values).all() or not np.isnan(values).any()
        rises = np.diff(np.nan_to_num(values))
        assert (rises >= 0).all() or (rises <= 0).all(), "It turns away from its critical_inputs."
        assert np.abs(np.diff(rises)).max() <= 0.05 * np.abs(rises).max(), "It has a kink away from them."
        if rises.all():
            assert pytest.approx(inside[9000]) in step.preimage(values[9000])


@pytest.mark.parametrize("kind", STEPS)
def test_what_a_step_says_of_a_move_without_a_start_holds_from_any_start(kind):
    step, start = step_of(kind), np.array([0.3, 0.6, 2.0])
    moves = [(Move(delta=np.full(3, 0.4)), start + 0.4), (Move(log_ratio=np.full(3, math.log(2))), 2 * start)]
    for move, end in moves:
        carried = step.carry(move)
        assert carried.delta is None or carried.delta == pytest.approx(step(end) - step(start))
        assert carried.log_ratio is None or np.exp(carried.log_ratio) * step(start) == pytest.approx(step(end))


def test_a_step_that_supplies_only_what_it_must(monkeypatch):
    @dataclass(frozen=True)
    class Bowl(Step):
        kind = "bowl"
        critical_inputs = (0.0,)
        width: float

        def __call__(self, x):
            return self.width * np.cosh(x / self.width)

        def preimage(self, y):
            return [side * self.width * math.acosh(y / self.width) for side in (-1, 1) if y >= self.width]

        def _difference(self, start, end, delta):
            return self(end) - self(start)

    monkeypatch.setitem(FUNCTIONS, "bowl", Function(*["{1}*cosh({0}/{1})"] * 4))
    assert_exported(Bowl(2.0), 2 * math.cosh(0.375))
    monkeypatch.setattr(KINDS["hinge"], "build", lambda schema: Bowl(schema.knot))
    stated = term(normal(), {"kind": "hinge", "knot": 2}, range={"lower": -3, "upper": 3})
    result = answer("hazard-ratios", terms=[stated], contrasts=[{"from": 0, "to": 1}])
    assert result["coefficients"][0]["formula"] == "bowl(m, width = 2)"
    assert "symmetric_link" in codes(result)


class Logistic:
    """Coefficients that are no prior and have no blocks: one standard logistic."""

    source = PRIOR

    def project(self, differences):
        return WeightedSums(np.zeros(len(differences)), [Summand(self.marginal(0), differences[:, 0])])

    def marginal(self, column):
        return Mixture.of(LOGISTIC)

    def typical(self, column):
        return 0.0


def test_analyses_need_only_the_coefficients_protocol():
    model = build_model([Term(**term(normal(), "square"))])
    specification = Specification(model, Logistic(), [None], None)
    implied = implications(specification, build_contrasts(model, [{"from": 1.0, "to": 2.0}]), [0.95])
    along = curve(specification, LevelAxis(model, StatedQuantity(), 1.0), [-1.0, 2.0], None, [0.95])
    for summaries in (implied.summaries, along.summaries):
        assert summaries.columns[LOG_UPPER, -1, 0] == pytest.approx(3 * math.log(39))
    assert along.turning_points == [(None, 0)]
