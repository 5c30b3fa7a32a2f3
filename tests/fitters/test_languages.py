"""Stan and NIMBLE: the code as it stands, and with an event model added."""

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
    model <- nimbleModel(code, data = data)
    model$simulate(model$getNodeNames(includeData = FALSE))
    draws <- nimbleMCMC(model = model, monitors = model$getVarNames(), niter = 22000, nburnin = 2000, thin = 5)
"""
# The draws are correlated, so they count for fewer.
EFFECTIVE_DRAWS = 1500


def stan_fit(exported, folder, code):
    (folder / "model.stan").write_text(code)
    return fit(exported, STAN, folder)


def nimble_fit(exported, folder, code, data="list()"):
    return fit(exported, f"{code}\ndata <- {data}\n{NIMBLE}", folder)


@pytest.mark.parametrize("target", TARGETS)
def test_the_code_samples_the_stated_priors(target, tmp_path):
    without, run = {"stan": (["spike"], stan_fit), "nimble": ([], nimble_fit)}[target]
    terms = cases.every_prior(without) + cases.JOINT_TERMS
    exported = answer("export", target=target, terms=terms, joint_prior=cases.JOINT_PRIORS[3])
    draws, _ = run(exported, tmp_path, exported["code"])
    cases.assert_priors({f"alpha_{name}": values for name, values in draws.items()}, 3, without, EFFECTIVE_DRAWS)


def stan_event_fit(exported, folder, inputs):
    calls = [
        f"association({', '.join([*cases.parameters(exported), *map(str, own)])})"
        for own in zip(*inputs.values(), strict=True)
    ]
    hazard = f"  vector[{len(calls)}] log_hazard = [{', '.join(calls)}]';\n}}\n"
    events = "model {\n  1 ~ exponential(exp(log_hazard - 10));"
    return stan_fit(exported, folder, exported["code"].replace("}\nmodel {", hazard + events))


def nimble_event_fit(exported, folder, inputs):
    size = len(inputs["m_value"])
    events = "log_hazard[i] <- association[i]\ntime[i] ~ dexp(exp(log_hazard[i] - 10))"
    # Given as data, the inputs stay nodes of the compiled model, as latent values would be.
    data = ", ".join(f"{name} = c{tuple(values)}" for name, values in inputs.items())
    return nimble_fit(
        exported, folder, cases.with_loop(exported["code"], size, events), f"list({data}, time = rep(1, {size}))"
    )


# Each subject dies at time 1, under a constant hazard.
EVENT_FITS = {"stan": stan_event_fit, "nimble": nimble_event_fit}


@pytest.mark.parametrize("target", TARGETS)
def test_the_code_fits_the_stated_association(target, tmp_path):
    """Every coefficient is known but that of k."""
    terms = [*cases.LINKED_TERMS, term(normal(0.3, 0.002), standardize(1, 2), marker="k")]
    exported = answer("export", target=target, terms=terms, time_unit="day")
    draws, everything = EVENT_FITS[target](exported, tmp_path, cases.INPUTS | {"k_value": [1.0, 5.0]})
    assert_came_back({"k": draws["k"]}, {"k": (0.3, 0.002)})
    for subject, (known, standardized) in enumerate(zip(cases.expected_association(), [0, 2], strict=True), 1):
        np.testing.assert_allclose(everything[f"log_hazard[{subject}]"], known + standardized * draws["k"], rtol=1e-12)


@pytest.mark.parametrize("target", TARGETS)
def test_the_code_fits_every_structure(target, tmp_path):
    exported = answer("export", target=target, **cases.STRUCTURED)
    draws, everything = EVENT_FITS[target](exported, tmp_path, cases.STRUCTURE_INPUTS)
    cases.assert_structures_came_back(coefficients := list(draws.values()))
    log_hazards = [everything[f"log_hazard[{subject}]"] for subject in range(1, 9)]
    np.testing.assert_allclose(log_hazards, cases.structure_columns(tmp_path) @ coefficients, rtol=1e-10)
