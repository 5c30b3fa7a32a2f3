"""Power and assurance against simulated trials, which R's survdiff analyzes."""

import tempfile
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from scipy import special

from validation.checks import Check, Distance
from validation.oracle.precision import Json
from validation.oracle.two_arms import Numbers, TwoArms, log_rank
from validation.with_r import run_r

# survdiff analyzes the trials for power. Those for assurance take the same statistic from numpy, which is much faster.
FOR_POWER, FOR_ASSURANCE = 1000, 1500
# A simulated share may miss by this much beyond its own sampling error, taken as two standard errors.
ALLOWED = 0.02


@dataclass(frozen=True)
class Simulation:
    """One row of an answer's `design`, with all that is needed to simulate it."""

    trial: TwoArms
    medians: Numbers
    baseline: float
    # Draws of the coefficients, a column each.
    draw: Callable[[np.random.Generator, int], Numbers]
    row: Json
    level: float
    sign: int
    seed: int

    @property
    def subjects(self) -> int:
        return 2 * round(self.row["subjects"] / 2)

    def at_medians(self) -> Numbers:
        coefficients = np.repeat(self.medians[:, None], FOR_POWER, axis=1)
        rng = np.random.default_rng([self.seed, 0])
        return self.trial.simulate(rng, coefficients, np.full(FOR_POWER, self.baseline), self.subjects)

    def over_priors(self) -> Numbers:
        coefficients = self.draw(rng := np.random.default_rng([self.seed, 1]), FOR_ASSURANCE)
        return self.trial.simulate(rng, coefficients, self.trial.baselines(coefficients), self.subjects)

    def check(self, figure: str, kind: str, statistics: Numbers) -> Check:
        share = float(np.mean(self.sign * statistics > -special.ndtri(self.level)))
        sampling_error = 2 * np.sqrt(share * (1 - share) / statistics.size)
        beyond = max(abs(share - self.row[figure]) - sampling_error, 0.0)
        note = f"got {self.row[figure]:.4f}, and {share:.4f} of {statistics.size} simulated trials succeeded"
        return Check(kind, f"design[0].{figure}", Distance(beyond, beyond), ALLOWED, note)


def compare_with_survdiff(simulations: list[Simulation]) -> tuple[str, list[list[Check]]]:
    """The version of R's survival, and each design's checks."""
    cases, own = [], []
    with tempfile.TemporaryDirectory() as folder:
        for place, simulation in enumerate(simulations):
            (trials := simulation.at_medians()).tofile(file := Path(folder, str(place)))
            cases.append({"file": str(file), "subjects": simulation.subjects, "trials": len(trials)})
            own.append(log_rank(trials))
        reply = run_r("logrank.R", cases)
    return reply["version"], [list(_checks(*each)) for each in zip(simulations, own, reply["statistics"], strict=True)]


def _checks(simulation: Simulation, by_numpy: Numbers, by_r: list[float]) -> Iterator[Check]:
    yield simulation.check("power", "R survdiff power, beyond sampling error", np.array(by_r))
    # survdiff takes times within 1e-8 of each other as tied, which can move a rare trial's statistic.
    apart = float(np.quantile(np.abs(by_numpy - by_r), 0.95))
    yield Check("R survdiff statistic", "design[0]", Distance(apart, apart), 1e-9, f"numpy's differs by {apart:.2g}")
    yield simulation.check(
        "assurance", "simulated assurance, beyond sampling error", log_rank(simulation.over_priors())
    )
