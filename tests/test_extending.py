"""What every family and every transform must do, so that a new one cannot be left half added."""

import math
import re
from types import SimpleNamespace

import mpmath as mp
import numpy as np
import pytest
from scipy import special

from jmprior.analyses.curves import curve
from jmprior.analyses.implications import implications
from jmprior.analyses.variations import VARIATIONS
from jmprior.core.coefficients.protocol import PRIOR
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.curve_axes import LevelAxis
from jmprior.core.contrasts.quantities import StatedQuantity
from jmprior.core.distributions.families import FAMILIES, Role
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.sums import Summand, WeightedSums
from jmprior.core.distributions.symmetric import LOGISTIC
from jmprior.core.summaries import LOG_UPPER
from jmprior.core.terms.steps import Step
from jmprior.render.export.expressions import Dialect, Function
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.priors import PRIOR_SCHEMAS, OneSidedPrior
from jmprior.schemas.terms import Term, TermsRequest, build_model
from jmprior.schemas.transforms import KINDS
from tests.support import ROOT, answer, fixed, normal, term

MANUAL = (ROOT / "docs" / "prior" / "hazard-ratios.md").read_text(encoding="utf-8")
CONTINUOUS = [name for name in FAMILIES if name not in ("fixed", "mixture")]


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
        assert re.search(r"alpha_m (~|=) [\w.]+\(", answer("export", terms=terms, target=target)["code"])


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
        return {kind for own in step.__subclasses__() for kind in {own.kind} | kinds(own)}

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

    # The R, JAGS and PyMC code is run by the system tests. Here each language's arithmetic is read as Python's.
    names = vars(np) | {"pow": pow, "max": max, "pmax": max, "fmax": max}
    names |= dict.fromkeys(["plogis", "inv_logit", "ilogit", "expit"], special.expit)
    for language in Function._fields:
        code = Dialect(language).expression([step], "x").replace("^", "**")
        assert eval(code, {**names, "pt": SimpleNamespace(**names), "x": 0.75}) == pytest.approx(value)


class Logistic:
    """Coefficients that are no prior and have no blocks: one standard logistic."""

    source = PRIOR

    def project(self, differences):
        return WeightedSums(np.zeros(len(differences)), [Summand(self.marginal(0), differences[:, 0])])

    def marginal(self, column):
        return Mixture.of(LOGISTIC)

    def median(self, column):
        return 0.0


def test_analyses_need_only_the_coefficients_protocol():
    model = build_model([Term(**term(normal(), "square"))])
    specification = Specification(model, Logistic(), [None], None)
    implied = implications(specification, build_contrasts(model, [{"from": 1.0, "to": 2.0}]), [0.95])
    along = curve(specification, LevelAxis(model, StatedQuantity(), 1.0), [-1.0, 2.0], None, [0.95])
    for summaries in (implied.summaries, along.summaries):
        assert summaries.columns[LOG_UPPER, -1, 0] == pytest.approx(3 * math.log(39))
    assert along.turning_points == [(None, 0)]
