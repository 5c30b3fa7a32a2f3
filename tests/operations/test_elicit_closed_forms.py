"""elicit: the one-sided families, which meet two quantiles without a search."""

import json
import math

import pytest
from scipy import stats

from jmprior.core.work import Cost
from jmprior.operations.registry import execute
from tests.support import term

SKEWED = [
    *(({"family": "gamma", "shape": a, "rate": 7 * a}, stats.gamma(a, scale=1 / 7 / a)) for a in (0.05, 0.7, 5, 3e3)),
    *(({"family": "lognormal", "meanlog": -3, "sdlog": s}, stats.lognorm(s, scale=math.exp(-3))) for s in (0.01, 2)),
]


@pytest.mark.parametrize(("wanted", "law"), SKEWED)
@pytest.mark.parametrize("below", [(0.3, 0.975), (0.5, 0.6)])
@pytest.mark.parametrize("sign", [1, -1])
def test_two_quantiles_give_the_prior_back_without_a_search(wanted, law, below, sign):
    stated = {"family": wanted["family"], "direction": "positive" if sign > 0 else "negative"}
    side = "p_below" if sign > 0 else "p_above"
    beliefs = [{"hazard_ratio": math.exp(sign * law.ppf(p)), side: p} for p in below]
    if abs(math.log(beliefs[0]["hazard_ratio"])) < 1e-6:  # A hazard ratio so close to 1 has lost its digits.
        beliefs[0] = {"hazard_ratio": math.exp(sign * law.ppf(0.9)), side: 0.9}
    body = {"terms": [term(stated)], "contrasts": [{"by": 1}], "beliefs": beliefs}
    reply = execute("elicit", json.dumps(body).encode(), Cost.SEARCH / 2)
    assert reply.status == 200, reply.body
    found = json.loads(reply.body)["terms"][0]["prior"]
    names = sorted(wanted.keys() - {"family"})
    assert [found[name] for name in names] == pytest.approx([wanted[name] for name in names], rel=1e-7)
