"""A request for each operation. The spec shows them, and tests run them."""

from typing import Any

_GLUCOSE = {"marker": "glucose", "unit": "mg/dL", "prior": {"family": "normal", "mean": 0, "sd": 0.02}}

EXAMPLES: dict[str, dict[str, Any]] = {
    "hazard-ratios": {"terms": [_GLUCOSE], "contrasts": [{"by": 10}], "thresholds": [1.5]},
}
