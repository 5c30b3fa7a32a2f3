"""Whether the links and the priors are sound, checked before a model is fitted.

Values outside a link's domain are a finding here, not an error.
"""

from jmprior.analyses.diagnostics import diagnose
from jmprior.analyses.implications import implications
from jmprior.operations import tables
from jmprior.schemas.base import require_rows_out
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.diagnostics import DiagnosticsRequest, DiagnosticsResponse, SubjectRow


def diagnostics(request: DiagnosticsRequest) -> DiagnosticsResponse:
    specification, implied = request.build(), None
    if request.contrasts:
        contrasts = build_contrasts(specification.model, request.contrasts)
        require_rows_out(len(contrasts.labels), "contrasts", contrasts.labels)
        implied = implications(specification, contrasts, [0.95], request.plausible)
    domains, findings = diagnose(specification, implied, request.longitudinal(), request.plausible.swing)
    subjects: list[SubjectRow] = []
    for check in domains:
        if (names := check.values.names) and (count := check.outside.subject.size):
            require_rows_out(len(subjects) + count, "values", specification.model.names, names)
            subjects += tables.rows_of(
                name=[check.name] * count,
                subject=[names[subject] for subject in check.outside.subject.tolist()],
                n_outside=check.outside.values,
                first_time=check.outside.first_time,
            )
    return {
        "domain": [
            {
                "name": check.name,
                "domain": check.domain,
                "n_values": check.values.value.size,
                "n_outside": int(check.outside.values.sum()),
                "n_subjects_outside": check.subjects_outside,
                "first_time": next(iter(check.outside.first_time.tolist()), None),
                "p_outside": check.p_outside,
            }
            for check in domains
        ],
        "subjects_outside": subjects,
        "hazard_ratios": tables.hazard_ratio_rows(implied),
        **tables.explained(specification, implied.contrasts.conversions if implied else [], findings),
    }
