"""The fit against the prior: their conflict, the posterior under each prior, and where a conclusion tips.

A request with a fit gets this section unasked. So what cannot be computed is said in it, and only `tipping` and
`thresholds` are refused.
"""

from collections.abc import Iterator
from contextlib import suppress
from functools import partial

from jmprior.analyses.updating.outcomes import Candidate, Outcome, outcome
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.work import Budget, OverBudget
from jmprior.operations.posteriors import Updating
from jmprior.operations.report.subject import OPTIONAL_WORK, PRINTED_ROWS, Subject
from jmprior.render.figures.plots import Intervals
from jmprior.render.figures.update_views import posterior_forest, tipping_plot
from jmprior.render.report import posterior_text
from jmprior.render.report.content import Section

_NAME, _HEADING = "posterior", "How much the conclusion owes to the prior"
# For the whole section, and so for the alternatives that the request itself names.
_WORK = 10 * OPTIONAL_WORK
# Findings that need no note: the section's tables say the same, or do not print the number that they are about.
_TABULATED = (
    "undefined_figure",
    "moment_undefined",
    "overflow",
    "refit_needed",
    "prior_data_conflict",
    "conflict_unknown",
)


def section(subject: Subject) -> Section | None:
    request, comparison = subject.request, subject.comparison
    if comparison.own.fit is None:
        return None
    try:
        with Budget(_WORK):
            updating = Updating.of(comparison, request.name, [])
            first = _outcome(subject, updating, updating.candidates[0])
            others, omitted = _alternatives(subject, updating)
    except (Refusal, OverBudget) as fault:
        if request.tipping or request.thresholds:
            raise
        return Section(_NAME, _HEADING, {"outcomes": [], "obstacle": _reason(fault)})
    outcomes = [first, *others]
    tipping = None
    if request.tipping:
        # A conclusion names its contrast by the label as it was before rounding.
        candidates = [each.candidate._replace(contrasts=subject.contrasts) for each in outcomes]
        tipping = updating._replace(candidates=candidates).tipping(request.tipping)
    # A standard alternative is meant to be far from the prior, so its conflict or its need of a refit is no warning.
    findings = [
        *(each for each in first.findings if each.code == "prior_data_conflict"),
        *(_refit(each) for each in others if each.case is None and request.alternatives),
        *(each for each in (tipping.findings if tipping else ()) if each.severity != "info"),
    ]
    shown = {
        "outcomes": outcomes,
        "notes": [*_notes(outcomes), *omitted],
        "forest": _forest(outcomes),
        "tipping": tipping,
        "tipping_plot": tipping_plot(tipping)._replace(notes=()) if tipping else None,
    }
    said = [*posterior_text.conclusions(outcomes, request.level)]
    return Section(_NAME, _HEADING, shown, findings=findings, conclusions=said)


def _forest(outcomes: list[Outcome]) -> Intervals | None:
    """Of as many hazard ratios as fit on a page. Each has a heading, the data, and two lines for each prior."""
    count = min(PRINTED_ROWS // (2 + 2 * len(outcomes)), len(outcomes[0].candidate.contrasts.labels))
    with suppress(Refusal, OverBudget), Budget(OPTIONAL_WORK):
        if count:
            plot = posterior_forest(outcomes)
            return plot._replace(rows=plot.rows[: count * (2 + len(outcomes))], notes=plot.notes[:1], ratios=count)
    return None


def _outcome(subject: Subject, updating: Updating, candidate: Candidate) -> Outcome:
    return outcome(candidate, updating.evidence, updating.comparison.coverages, [1.0, *subject.request.thresholds])


def _reason(fault: Refusal | OverBudget) -> str:
    if isinstance(fault, OverBudget):
        return "It is costly to compute. Use update for it."
    return "It depends on the SD of each term." if "term_sds" in fault.path else fault.message


def _alternatives(subject: Subject, updating: Updating) -> tuple[list[Outcome], list[str]]:
    """Under the same priors as in the section on sensitivity. Also a note on each that is left out."""
    outcomes, omitted = [], []
    alternatives = [
        (each.shown_name(place), partial(updating.candidate, each, place, []))
        for place, each in enumerate(subject.request.alternatives or [])
    ]
    for name, build in subject.variations + subject.defaults(updating=True) + alternatives:
        try:
            with Budget(OPTIONAL_WORK * (5 if subject.request.alternatives else 1)):
                if candidate := build():
                    outcomes.append(_outcome(subject, updating, candidate))
        except (Refusal, OverBudget) as fault:
            omitted.append(f"Not shown: {name}. {_reason(fault)}")
    return outcomes, omitted


def _refit(found: Outcome) -> Finding:
    message = f"The posterior under {found.candidate.name!r} cannot be told from these draws. Fit the model under it."
    return Finding("refit_needed", "warning", found.candidate.path, message)


def _notes(outcomes: list[Outcome]) -> Iterator[str]:
    """What is said of the stated prior is not said again for the others."""
    for place, each in enumerate(outcomes):
        for finding in each.findings:
            if finding.code not in _TABULATED and not (place and finding in outcomes[0].findings):
                yield f"{each.candidate.name}: " * bool(place) + finding.message
