"""The report's contrasts under other priors: the request's alternatives, or else a standard set."""

from jmprior.analyses.package_defaults import DefaultUnknown
from jmprior.core.errors import Refusal
from jmprior.core.wording import counted
from jmprior.core.work import Budget, OverBudget, each
from jmprior.operations.report.ratios import ratios_of
from jmprior.operations.report.subject import OPTIONAL_WORK, PRINTED_ROWS, Subject
from jmprior.render.figures.forest_views import cautions, forest_plot
from jmprior.render.report.content import Section


def section(subject: Subject) -> Section:
    """An alternative that the request names is refused if it is faulty. A standard one is only left out."""
    request, comparison = subject.request, subject.comparison
    cases, omitted, names = [subject.stated], [], [request.name]
    for place, alternative in enumerate(each(request.alternatives or [])):
        try:
            cases.append(comparison.analyzed(comparison.candidate(alternative, place, names)))
        except DefaultUnknown as unknown:
            omitted.append(f"Not shown: {names[-1]}. {unknown.message}")
    defaults = [(f"the {name}", build) for name, build in subject.defaults()]
    for name, build in subject.variations + defaults:
        try:
            with Budget(OPTIONAL_WORK):
                if candidate := build():
                    cases.append(comparison.analyzed(candidate))
        except (Refusal, OverBudget) as fault:
            omitted.append(f"Not shown: {name}{_reason(subject, fault)}")
    others = [case.name for case in cases[1:]]
    own = {
        "cases": cases,
        "ratios": list(map(ratios_of, cases)),
        "forest": forest_plot(cases, PRINTED_ROWS // (len(cases) + 1))._replace(notes=()) if others else None,
        "notes": [*cautions(cases), *omitted],
    }
    count = counted(len(others), "other prior")
    sentence = f"These implications were compared with those of {count} ({'; '.join(others)})."
    return Section("sensitivity", "Sensitivity to the prior", own, [sentence] * bool(others))


def _reason(subject: Subject, fault: Refusal | OverBudget) -> str:
    if isinstance(fault, OverBudget):
        return ", which is costly to compute. State it in alternatives to have it."
    if "term_sds" not in fault.path:
        return f". {fault.message}"
    if any(term.basis or term.over_time for term in subject.prior.model.terms):
        return ", which depends on the SD of each column in the data. State it in alternatives, with term_sds."
    return ", which depends on the SD of each term (see the section on the prior’s worth)."
