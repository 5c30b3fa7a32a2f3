"""Requests that reach the report's sections on sources, the posterior and a planned trial."""

import numpy as np
from scipy import stats

from tests.support import normal

MARKER = {"marker": "bilirubin", "unit": "mg/dL", "reference_sd": 4.5}
RISE = [{"by": 1, "label": "rise"}]
POOLED = {
    "terms": [MARKER],
    "contrasts": RISE,
    "studies": [
        {"name": "North", "hazard_ratio": 1.15, "lower": 1.08, "upper": 1.225, "level": 0.95},
        {"name": "South", "estimate": 0.006, "se": 0.002, "unit": "umol/L", "discount": 0.5},
        {"name": "East", "estimate": 0.9, "se": 0.2, "unit": "sd"},
    ],
    "heterogeneity": {"prior": {"family": "half_normal", "scale": 0.05}},
    "robust_weight": 0.2,
    "digits": 3,
}
EXPERTS = {
    "terms": [MARKER],
    "contrasts": RISE,
    "beliefs": [
        {"expert": "A", "lower": 1.05, "upper": 1.2, "level": 0.9},
        {"expert": "B", "hazard_ratio": 1.4, "p_below": 0.5},
        {"expert": "B", "hazard_ratio": 1.7, "p_above": 0.1},
    ],
    "chips": [
        {"expert": "C", "upper": 1, "count": 2},
        {"expert": "C", "lower": 1, "upper": 1.2, "count": 5},
        {"expert": "C", "lower": 1.2, "count": 3},
    ],
    "experts": [{"name": "A", "weight": 2}, {"name": "B", "weight": 1}, {"name": "C", "weight": 1}],
    "digits": 3,
}
STATED = {"terms": [MARKER | {"prior": normal(0.15, 0.04)}], "contrasts": RISE}
ESTIMATED = STATED | {"fitted": {"estimate": [0.03], "se": [0.04]}, "tipping": {"vary": "discount"}}
# The exact posterior of that estimate, as evenly spread draws in a fixed, shuffled order.
_DRAWS = np.random.default_rng(1).permutation(stats.norm.ppf((np.arange(2000) + 0.5) / 2000, 0.09, 0.04 / 2**0.5))
DRAWN = STATED | {
    "fitted": {"draws": {"bilirubin": _DRAWS.tolist()}},
    "alternatives": [
        {"name": "near", "priors": [normal(0.14, 0.04)]},
        {"name": "far", "priors": [normal(-0.5, 0.02)]},
    ],
}
TRIAL = {"time_unit": "year", "accrual": 2, "follow_up": 3, "median_time": 4, "dropout_rate": 0.05}
POPULATION = {"mean": [3, 0.8], "covariance": [[9, 0.6], [0.6, 0.5]], "residual_sd": 1.5, "time_unit": "year"}
RULE = {
    "events": [20, 60],
    "power": 0.9,
    "effect_hazard_ratio": 1.1,
    "success_probability": 0.975,
    "design_prior": normal(0.08, 0.05),
}
PILOTED = RULE | {"pilot": {"se": 0.03, "events": 100}, "true_hazard_ratios": [0.95, 1, 1.1]}
VISITED = RULE | {
    "trial": TRIAL | {"visits": [0, 0.5, 1, 1.5, 2, 2.5, 3]},
    "populations": [POPULATION],
    "schedules": [{"label": "sparse", "visits": [0, 1, 3]}],
}
ARMS = {
    "trial": TRIAL,
    "populations": [POPULATION],
    "treatment": [{"coefficients": [0, -0.8]}],
    "events": [200, 600],
    "power": 0.8,
}
EVERYTHING = POOLED | {
    "fitted": {"estimate": [0.05], "se": [0.03]},
    "tipping": {"vary": "robust_weight"},
    "design": VISITED,
    "arms": ARMS,
}
