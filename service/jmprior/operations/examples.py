"""A request for each operation. The spec shows them, and tests run them."""

from typing import Any

_GLUCOSE = {"marker": "glucose", "unit": "mg/dL", "prior": {"family": "normal", "mean": 0, "sd": 0.02}}

_BILIRUBIN = {"marker": "bilirubin", "unit": "mg/dL"}
_LOG_LINK = {
    **_BILIRUBIN,
    "transform": [{"kind": "log"}],
    "range": {"lower": 0.3, "upper": 30},
    "prior": {"family": "normal", "mean": 1, "sd": 0.5},
}
_VALUE_AND_SLOPE = [
    {**_BILIRUBIN, "prior": {"family": "normal", "mean": 0, "sd": 0.25}},
    {**_BILIRUBIN, "feature": "slope", "time_unit": "year", "prior": {"family": "normal", "mean": 0, "sd": 0.15}},
]

EXAMPLES: dict[str, dict[str, Any]] = {
    "hazard-ratios": {"terms": [_GLUCOSE], "contrasts": [{"by": 10}], "thresholds": [1.5]},
    "rescale": {"terms": [_GLUCOSE], "to": [{"marker": "glucose", "unit": "mmol/L"}], "contrasts": [{"by": 10}]},
    "densities": {"terms": [_GLUCOSE], "contrasts": [{"by": 10}], "at": [0.8, 1, 1.25]},
    "curves": {"terms": [_LOG_LINK], "reference": 1, "at": [0.5, 2, 8]},
    "trajectories": {
        "terms": _VALUE_AND_SLOPE,
        "trajectories": [{"subject": "A", "coefficients": [1, 0]}, {"subject": "B", "coefficients": [1, 0.5]}],
        "time_unit": "year",
        "at": [0, 2, 5],
    },
    "diagnostics": {
        "terms": [_LOG_LINK],
        "contrasts": [{"ratio": 2}],
        "populations": [
            {"mean": [2.83, 1.21], "covariance": [[14.8, 4.45], [4.45, 2.53]], "follow_up": 10, "time_unit": "year"}
        ],
    },
    "elicit": {
        "terms": [{**_BILIRUBIN, "modeled_as": "log", "prior": {"family": "normal"}}],
        "contrasts": [{"ratio": 2}],
        "beliefs": [{"lower": 1, "upper": 4, "level": 0.95}],
    },
    "synthesize": {
        "terms": [{"marker": "SLD", "unit": "mm"}],
        "contrasts": [{"by": 10}],
        "studies": [
            {"name": "A", "hazard_ratio": 1.082, "lower": 1.058, "upper": 1.107, "level": 0.95},
            {"name": "B", "estimate": 0.11, "se": 0.02, "unit": "cm"},
        ],
        "heterogeneity": {"prior": {"family": "half_normal", "scale": 0.05}},
    },
    "compare": {
        "terms": [{**_GLUCOSE, "reference_sd": 12}],
        "contrasts": [{"by": 10}],
        "alternatives": [
            {"name": "heavier tails", "priors": [{"family": "student_t", "df": 3, "location": 0, "scale": 0.02}]},
            {"default_of": "jmbayes2"},
        ],
    },
    "update": {
        "terms": [_GLUCOSE],
        "contrasts": [{"by": 10}],
        "fitted": {"estimate": [0.03], "se": [0.01]},
        "alternatives": [{"name": "skeptical", "priors": [{"family": "normal", "mean": 0, "sd": 0.005}]}],
    },
    "export": {"terms": _VALUE_AND_SLOPE, "target": "jmbayes2"},
    "import": {
        "source": "jmbayes2",
        "columns": ["value(log(serBilir))", "slope(log(serBilir))", "age"],
        "units": [{"marker": "serBilir", "unit": "mg/dL"}],
        "time_unit": "year",
    },
    "design": {
        "terms": [_GLUCOSE],
        "events": [100, 400],
        "power": 0.9,
        "effect_coefficient": 0.02,
        "pilot": {"se": 0.009, "events": 140},
    },
    "arms": {
        "terms": [{**_GLUCOSE, "prior": {"family": "normal", "mean": 0.02, "sd": 0.005}}],
        "populations": [{"mean": [110, 2], "covariance": [[144, 3], [3, 4]], "time_unit": "year"}],
        "trial": {"time_unit": "year", "accrual": 2, "follow_up": 3, "median_time": 8},
        "treatment": [{"coefficients": [-10, -2]}],
        "at": [1, 5],
        "events": [400],
        "power": 0.9,
    },
    "draws": {"terms": [_GLUCOSE], "contrasts": [{"by": 10}], "n": 3, "seed": 1},
    "figures": {"terms": [_GLUCOSE], "contrasts": [{"by": 10}], "figure": "density"},
    "report": {
        "terms": [{**_GLUCOSE, "reference_sd": 12}],
        "contrasts": [{"by": 10}],
        "rationale": "A difference of 10 mg/dL is unlikely to change the hazard by more than half.",
    },
}
