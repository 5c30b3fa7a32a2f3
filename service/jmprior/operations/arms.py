"""Treatment through the marker: both arms' survival, their hazard ratios, and the log-rank test's power."""

from jmprior.analyses.arms.comparison import APPROXIMATION
from jmprior.operations import tables
from jmprior.schemas.arms import ArmsRequest, ArmsResponse


def arms(request: ArmsRequest) -> ArmsResponse:
    specification = request.build()
    found = request.analyze(specification, request.levels)
    marginal, design = found.marginal, found.design
    explained = tables.explained(specification, found.conversions, found.findings)
    explained["interpretation"] = found.interpretation
    return {
        "question": found.question,
        "direction": design.direction,
        "hazard_ratios": tables.summary_rows("time", found.at.tolist(), found.contrasts, found.summaries),
        "marginal": tables.rows_of(
            time=found.at,
            survival_control=marginal.survival_control,
            survival_treated=marginal.survival_treated,
            hazard_ratio=marginal.hazard_ratio,
        ),
        "marginal_error": marginal.error,
        "baseline_hazard": marginal.baseline,
        "design": tables.rows_of(
            events=design.events,
            subjects=design.subjects,
            power=design.power,
            assurance=design.assurance,
            assurance_error=design.assurance_error,
        ),
        "events_needed": design.events_needed,
        "subjects_needed": design.subjects_needed,
        "approximation": APPROXIMATION,
        **explained,
    }
