"""A validator for each operation: a module whose `trial(rng)` makes one random trial."""

from collections.abc import Callable, Iterator
from random import Random

from validation.operations import (
    arms,
    compare,
    cover,
    curves,
    decision_rule,
    densities,
    design,
    diagnostics,
    draws,
    elicit,
    export,
    figures,
    fitted,
    hazard_ratios,
    importing,
    information,
    report,
    rescale,
    synthesize,
    trajectories,
    update,
)
from validation.trial import Trial

# Each operation's source of trials, and how many a default run makes.
VALIDATORS: dict[str, tuple[Callable[[Random], Trial], int]] = {
    "hazard-ratios": (hazard_ratios.trial, 1000),
    "rescale": (rescale.trial, 200),
    "densities": (densities.trial, 200),
    "curves": (curves.trial, 120),
    "trajectories": (trajectories.trial, 200),
    "diagnostics": (diagnostics.trial, 300),
    "elicit": (elicit.trial, 400),
    "synthesize": (synthesize.trial, 150),
    "compare": (compare.trial, 120),
    "update": (update.trial, 300),
    "design": (design.trial, 300),
    "arms": (arms.trial, 24),
    "draws": (draws.trial, 150),
    "export": (export.trial, 300),
    "figures": (figures.trial, 120),
    "report": (report.trial, 15),
    "import": (importing.trial, 300),
}
# Fits go to several operations, and are counted apart.
SUITES = VALIDATORS | {
    "reweighting": (update.from_draws, 100),
    "fitted": (fitted.trial, 400),
    "cover": (cover.trial, 150),
    "rule": (decision_rule.trial, 100),
    "report-sections": (report.sections, 40),
    "information": (information.trial, 24),
}


def trials(operation: str, seed: int, count: int | None = None) -> Iterator[Trial]:
    """The same seed gives the same trials, and a larger count only adds to them."""
    make, default = SUITES[operation]
    return (make(Random(f"{seed}/{index}")) for index in range(count or default))
