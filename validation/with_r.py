"""A second opinion on quantiles from base R, for contrasts of one or two summands."""

import json
import math
import subprocess
from pathlib import Path

from validation.checks import Check, Distance
from validation.judge import Claim, Contrast
from validation.oracle.precision import Json

SCRIPT = Path(__file__).with_name("quantiles.R")
# R must place a quantile within this share of the target, or it abstains.
DOUBT = 0.25
# R integrates once for each pair of components.
MOST_INTEGRALS = 9


def r_can_do(contrast: Contrast) -> bool:
    sizes = [len(summand.prior.get("components", [summand])) for summand in contrast.summands]
    return len(sizes) in (1, 2) and math.prod(sizes) <= MOST_INTEGRALS


def compare_with_r(contrasts: list[Contrast]) -> tuple[str, list[list[Check]]]:
    """R's version, and each contrast's checks."""
    cases = json.dumps([_case(contrast) for contrast in contrasts], default=float)
    run = subprocess.run(["Rscript", "--vanilla", SCRIPT], input=cases, stdout=subprocess.PIPE, text=True, check=True)
    reply = json.loads(run.stdout)
    return reply["version"], [
        [_check(contrast, claim, quantile) for claim, quantile in zip(contrast.claims(), quantiles, strict=True)]
        for contrast, quantiles in zip(contrasts, reply["quantiles"], strict=True)
    ]


def _case(contrast: Contrast) -> Json:
    doubt = DOUBT * contrast.route.target
    return {
        "summands": [{"prior": summand.prior, "factor": summand.factor} for summand in contrast.summands],
        "claims": [
            {"value": claim.value, "tail": claim.tail, "upper": claim.upper, "doubt": doubt * claim.yardstick}
            for claim in contrast.claims()
        ],
    }


def _check(contrast: Contrast, claim: Claim, quantile: str | None) -> Check:
    if quantile is None:
        error = Distance(0, math.inf)
    else:
        error = Distance(*[abs(claim.value - float(quantile)) / claim.yardstick] * 2)
    note = f"got {claim.value!r}, R has {quantile}"
    return contrast.route.check("R quantile", claim.figure, error, note)
