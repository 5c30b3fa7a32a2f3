"""PyMC, with an event model added. It is slow to compile the gradient."""

import warnings

import numpy as np
import pytest

from tests.render import export_cases as cases
from tests.render.test_export_runs import pymc_namespace

pytestmark = pytest.mark.fitters("pymc")


def test_the_code_fits_every_structure():
    namespace = pymc_namespace(**cases.STRUCTURED)
    pm, pt = namespace["pm"], namespace["pt"]
    with namespace["model"] as model, warnings.catch_warnings(action="ignore"):
        inputs = {name: pt.constant(np.array(own)) for name, own in cases.STRUCTURE_INPUTS.items()}
        pm.Exponential("time", pt.exp(namespace["association"](**inputs) - 10), observed=np.ones(8))
        fitted = pm.sample(1000, tune=300, chains=1, random_seed=1, progressbar=False).posterior
    cases.assert_structures_came_back([fitted[each.name].values[0] for each in model.deterministics])
