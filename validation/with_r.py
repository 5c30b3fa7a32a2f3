"""A second opinion from R: on quantiles of one or two summands, and on what is said of a posterior's draws."""

import json
import math
import subprocess
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from validation.checks import Check, Distance, Near, compare
from validation.judge import Claim, Contrast
from validation.oracle.fits import Sample
from validation.oracle.precision import Json

# R must place a quantile within this share of the target, or it abstains.
DOUBT = 0.25
# R integrates once for each pair of components.
MOST_INTEGRALS = 9
# How many times larger, or smaller, than R's a Monte Carlo error may be. From batches, it counts chains that disagree
# more heavily than R does from single draws.
LARGER, SMALLER = 4, 2
# ArviZ and posterior differ in whether the middle draw of an odd chain counts toward R-hat's median, and in the last
# lag of an autocorrelation that never dies away.
CONVENTIONS = {"r_hat": 2e-3, "ess_bulk": 0.05, "ess_tail": 0.05}


@dataclass(frozen=True)
class Figures:
    """What one row of an answer says of some draws. `at` holds its quantiles' probabilities, or its density's point."""

    path: str
    sample: Sample
    row: Json
    at: Json = field(default_factory=dict)


def run_r(script: str, cases: list[Json]) -> Json:
    command = ["Rscript", "--vanilla", str(Path(__file__).with_name(script))]
    run = subprocess.run(command, input=json.dumps(cases, default=float), stdout=subprocess.PIPE, text=True, check=True)
    return dict(json.loads(run.stdout))


def compare_draws_with_r(rows: list[Figures]) -> tuple[str, list[list[Check]]]:
    """The version of R's posterior, and each row's checks."""
    reply = run_r("draws.R", [{"chains": row.sample.chains.tolist()} | row.at for row in rows])
    return reply["version"], [list(_draws_checks(*pair)) for pair in zip(rows, reply["figures"], strict=True)]


def _draws_checks(figures: Figures, by_r: Json) -> Iterator[Check]:
    for name, text in by_r.items():
        got, want, path = figures.row[name], float(text), f"{figures.path}.{name}"
        if name == "error_estimate":
            for side, ratio, most in (("ours over R's", got / want, LARGER), ("R's over ours", want / got, SMALLER)):
                yield Check("R error_estimate", path, Distance(ratio, ratio), most, f"got {got!r}, R has {text}", side)
        elif name.startswith("log_"):
            yield from compare("R quantile of draws", got, Near(want, figures.sample.sd), path)
        else:
            yield from compare(f"R {name}", got, Near(want, allowed=CONVENTIONS.get(name, 1e-9)), path)


def r_can_do(contrast: Contrast) -> bool:
    sizes = [len(summand.prior.get("components", [summand])) for summand in contrast.summands]
    return len(sizes) in (1, 2) and math.prod(sizes) <= MOST_INTEGRALS


def compare_with_r(contrasts: list[Contrast]) -> tuple[str, list[list[Check]]]:
    """R's version, and each contrast's checks."""
    reply = run_r("quantiles.R", [_case(contrast) for contrast in contrasts])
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
