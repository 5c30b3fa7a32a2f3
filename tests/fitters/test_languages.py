"""Stan and NIMBLE: the code as it stands, and with an event model added."""

import re

import numpy as np
import pytest

from tests.fitters.fits import assert_came_back, fit
from tests.render import export_cases as cases
from tests.support import answer, normal, standardize, term

stan, nimble = pytest.mark.fitters("cmdstanr"), pytest.mark.fitters("nimble")
TARGETS = [pytest.param("stan", marks=stan), pytest.param("nimble", marks=nimble)]

STAN = """
    model <- cmdstanr::cmdstan_model("model.stan")
    draws <- model$sample(chains = 1, iter_sampling = 20000, thin = 5, adapt_delta = 0.95, seed = 1, sig_figs = 18,
                          refresh = 0)$draws(format = "matrix")
"""
NIMBLE = """
    set.seed(1)
    model <- nimbleModel(code, constants = constants, data = data)
    model$simulate(model$getNodeNames(includeData = FALSE))
    draws <- nimbleMCMC(model = model, monitors = model$getVarNames(), niter = 22000, nburnin = 2000, thin = 5)
"""
# The draws are correlated, so they count for fewer.
EFFECTIVE_DRAWS = 1500


def stan_fit(exported, folder, code):
    (folder / "model.stan").write_text(code)
    return fit(exported, STAN, folder)


def nimble_fit(exported, folder, code, constants="list()", data="list()"):
    return fit(exported, f"{code}\nconstants <- {constants}\ndata <- {data}\n{NIMBLE}", folder)


@pytest.mark.parametrize("target", TARGETS)
def test_the_code_samples_the_stated_priors(target, tmp_path):
    without, run = {"stan": (["spike"], stan_fit), "nimble": ([], nimble_fit)}[target]
    terms = cases.every_prior(without) + cases.JOINT_TERMS
    exported = answer("export", target=target, terms=terms, joint_prior=cases.JOINT_PRIORS[3])
    draws, _ = run(exported, tmp_path, exported["code"])
    cases.assert_priors({f"alpha_{name}": values for name, values in draws.items()}, 3, without, EFFECTIVE_DRAWS)


# Two subjects die at time 1, under constant hazards. Every coefficient is known but that of k.
LINKED = {
    "terms": [*cases.LINKED_TERMS, term(normal(0.3, 0.002), standardize(1, 2), marker="k")],
    "time_unit": "day",
}
INPUTS = cases.INPUTS | {"k_value": [1.0, 5.0]}


def assert_linked(draws, everything):
    assert_came_back({"k": draws["k"]}, {"k": (0.3, 0.002)})
    for subject, (known, standardized) in enumerate(zip(cases.expected_association(), [0, 2], strict=True), 1):
        np.testing.assert_allclose(everything[f"log_hazard[{subject}]"], known + standardized * draws["k"], rtol=1e-12)


@stan
def test_stan_fits_the_stated_association(tmp_path):
    exported = answer("export", target="stan", **LINKED)
    calls = [
        f"association({', '.join([*cases.parameters(exported), *map(str, inputs)])})"
        for inputs in zip(*INPUTS.values(), strict=True)
    ]
    hazard = f"  vector[2] log_hazard = [{', '.join(calls)}]';\n}}\nmodel {{\n  1 ~ exponential(exp(log_hazard - 10));"
    assert_linked(*stan_fit(exported, tmp_path, exported["code"].replace("}\nmodel {", hazard)))


@nimble
def test_nimble_fits_the_stated_association(tmp_path):
    exported = answer("export", target="nimble", **LINKED)

    def event_model(found):
        return f"for (i in 1:2) {{\nlog_hazard{found[1].replace('#', '')}time[i] ~ dexp(exp(log_hazard[i] - 10))\n}}}})"

    code = re.sub(r"# association(.*)\}\)", event_model, exported["code"], flags=re.S)
    constants = ", ".join(f"{name} = c{tuple(values)}" for name, values in INPUTS.items())
    assert_linked(*nimble_fit(exported, tmp_path, code, f"list({constants})", "list(time = c(1, 1))"))
