"""The hazard ratio over time between two subjects' latent trajectories."""

from collections.abc import Sequence
from typing import NamedTuple

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.checks.common import common_findings
from jmprior.core.checks.hazard_ratios import null_figures
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.moves import Converted, StatedMove
from jmprior.core.contrasts.quantities import SD, StatedQuantity, terms_of_marker
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.contrasts.trajectories import Pair, Trajectory, contrasts_over_time
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding
from jmprior.core.summaries import Summaries, summarize
from jmprior.core.terms.model import Model


class StatedTrajectory(NamedTuple):
    subject: str
    marker: str | None
    unit: str | None
    trajectory: Trajectory


class OverTime(NamedTuple):
    at: Array
    time_unit: str
    # Subject A's and subject B's trajectories, by term.
    pairs: dict[int, Pair]
    contrasts: Contrasts
    summaries: Summaries
    conversions: list[Converted]
    findings: list[Finding]


def over_time(
    specification: Specification, stated: Sequence[StatedTrajectory], at: Array, time_unit: str, coverages: list[float]
) -> OverTime:
    model = specification.model
    work.spend(work.Cost.ROW * at.size * len(model.columns))
    pairs, conversions = _pairs(model, stated)
    contrasts = contrasts_over_time(model, pairs, at, time_unit)
    summaries = summarize(specification.coefficients.project(contrasts.differences), coverages, specification.source)
    findings = common_findings(specification, contrasts)
    findings += null_figures(
        specification, contrasts.differences, summaries, lambda row: f"time {at[contrasts.first_rows[row]]:g}", "at"
    )
    return OverTime(at, time_unit, pairs, contrasts, summaries, conversions, findings)


def _pairs(model: Model, trajectories: Sequence[StatedTrajectory]) -> tuple[dict[int, Pair], list[Converted]]:
    """Each term's two trajectories, on its own modeled scale."""
    found: dict[int, dict[str, tuple[Trajectory, str]]] = {}
    conversions: list[Converted] = []
    for place, (subject, marker, unit, trajectory) in enumerate(trajectories):
        with within(path := f"trajectories[{place}]"):
            indices = terms_of_marker(model, marker)
            if unit is None and any(model.terms[index].scale.onto for index in indices):
                message = 'This marker is modeled on another scale. Say "unit": "modeled", or give its natural unit.'
                raise Refusal("ambiguous_unit", message, "unit")
            if (quantity := StatedQuantity(unit=unit)).scale_word == SD:
                message = 'A trajectory is made of levels, and "sd" measures only differences.'
                raise Refusal("invalid_request", message, "unit")
            levels = StatedMove.of_values(model, indices, quantity)
            for index, (_, steps) in zip(indices, levels.onto_scales(), strict=True):
                if subject in found.setdefault(index, {}):
                    raise Refusal("invalid_request", f"Subject {subject} already has this marker.", "subject")
                found[index][subject] = (trajectory.through(steps), path)
            conversions += levels.conversions
    pairs = {}
    for index, subjects in sorted(found.items()):
        if len(subjects) < 2:
            message = f"{model.terms[index].marker} needs a trajectory for subject A and one for subject B."
            raise Refusal("invalid_request", message, "trajectories")
        pairs[index] = Pair(*zip(subjects["A"], subjects["B"], strict=True))  # type: ignore[arg-type]
    return pairs, [*dict.fromkeys(conversions)]
