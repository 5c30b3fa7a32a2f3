"""The fit against the prior: their conflict, the posterior under each prior, and where a conclusion tips.

A request with a fit gets this section unasked. So what cannot be computed is said in it, and only `tipping` and
`thresholds` are refused.
"""

from collections.abc import Callable, Iterator
from contextlib import suppress
from functools import partial
from typing import NamedTuple

from jmprior.analyses.updating.evidence import evidence_of
from jmprior.analyses.updating.outcomes import Candidate, Outcome, outcome
from jmprior.analyses.updating.tipping import Tipping
from jmprior.analyses.variations import VARIATIONS, Variation
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.work import Budget, OverBudget
from jmprior.operations.posteriors import Updating
from jmprior.operations.report.sensitivity import OPTIONAL_WORK, PRINTED_ROWS, standard_packages
from jmprior.operations.report.subject import Subject
from jmprior.render.figures.plots import Chart, Intervals
from jmprior.render.figures.update_views import posterior_forest, tipping_plot
from jmprior.render.report import posterior_text
from jmprior.render.report.content import Section
from jmprior.schemas.compare import Alternative

_NAME, _HEADING = "posterior", "How much the conclusion owes to the prior"
# For the whole section, and so for the alternatives that the request itself names.
_WORK = 10 * OPTIONAL_WORK
_COSTLY = "It is costly to compute. Use update for it."
# The tables and their own notes show these, or print no figure that they are about.
_TABULATED = (
    "undefined_figure",
    "moment_undefined",
    "overflow",
    "refit_needed",
    "prior_data_conflict",
    "conflict_unknown",
)


class PosteriorSection(NamedTuple):
    # The stated prior's comes first.
    outcomes: list[Outcome]
    notes: list[str]
    forest: Intervals | None = None
    # How many of the hazard ratios it shows.
    drawn: int = 0
    tipping: Tipping | None = None
    tipping_plot: Chart | None = None


def section(subject: Subject) -> Section | None:
    if subject.fit is None:
        return None
    request, whole = subject.request, subject.prior._replace(fit=subject.fit)
    own = Candidate(request.name, "", whole, subject.comparison.contrasts)
    try:
        with Budget(_WORK):
            updating = Updating(subject.comparison, evidence_of(whole), [own])
            first = _outcome(subject, updating, own)
            others, omitted = _alternatives(subject, updating)
    except (Refusal, OverBudget) as fault:
        if request.tipping or request.thresholds:
            raise
        return Section(_NAME, _HEADING, PosteriorSection([], [_reason(fault)]))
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
    chart = tipping_plot(tipping)._replace(notes=()) if tipping else None
    found = PosteriorSection(outcomes, [*_notes(outcomes), *omitted], *_forest(outcomes), tipping, chart)
    said = [*posterior_text.conclusions(outcomes, request.level)]
    return Section(_NAME, _HEADING, found, findings=findings, conclusions=said)


def _forest(outcomes: list[Outcome]) -> tuple[Intervals | None, int]:
    """Of as many hazard ratios as fit on a page. Each has a heading, the data, and two lines for each prior."""
    count = min(PRINTED_ROWS // (2 + 2 * len(outcomes)), len(outcomes[0].candidate.contrasts.labels))
    with suppress(Refusal, OverBudget), Budget(OPTIONAL_WORK):
        if count:
            plot = posterior_forest(outcomes)
            return plot._replace(rows=plot.rows[: count * (2 + len(outcomes))], notes=plot.notes[:1]), count
    return None, 0


def _outcome(subject: Subject, updating: Updating, candidate: Candidate) -> Outcome:
    return outcome(candidate, updating.evidence, updating.comparison.coverages, [1.0, *subject.request.thresholds])


def _reason(fault: Refusal | OverBudget) -> str:
    if isinstance(fault, OverBudget):
        return _COSTLY
    return "It depends on the SD of each term." if "term_sds" in fault.path else fault.message


def _alternatives(subject: Subject, updating: Updating) -> tuple[list[Outcome], list[str]]:
    outcomes, omitted = [], []
    for name, build in _candidates(subject, updating):
        try:
            with Budget(OPTIONAL_WORK * (5 if subject.request.alternatives else 1)):
                found = (candidate := build()) and _outcome(subject, updating, candidate)
        except (Refusal, OverBudget) as fault:
            omitted.append(f"Not shown: {name}. {_reason(fault)}")
        else:
            outcomes += [found] if found else []
    return outcomes, omitted


def _candidates(subject: Subject, updating: Updating) -> Iterator[tuple[str, Callable[[], Candidate | None]]]:
    """The same priors as in the section on sensitivity."""

    def varied(variation: Variation) -> Candidate | None:
        changed = variation.applied(subject.prior)
        return changed and Candidate(variation.name, "alternatives", changed, subject.comparison.contrasts)

    if (alternatives := subject.request.alternatives) is None:
        yield from ((variation.name, partial(varied, variation)) for variation in VARIATIONS)
        alternatives = [
            Alternative(default_of=package).model_copy(update={"term_sds": subject.column_sds})
            for package in standard_packages(subject.request)
        ]
    for place, alternative in enumerate(alternatives):
        yield alternative.shown_name(place), partial(updating.candidate, alternative, place, [])


def _refit(found: Outcome) -> Finding:
    message = f"The posterior under {found.candidate.name!r} cannot be told from these draws. Fit the model under it."
    return Finding("refit_needed", "warning", found.candidate.path, message)


def _notes(outcomes: list[Outcome]) -> Iterator[str]:
    """What is said of the stated prior is not said again for the others."""
    for place, each in enumerate(outcomes):
        for finding in each.findings:
            if finding.code not in _TABULATED and not (place and finding in outcomes[0].findings):
                yield f"{each.candidate.name}: " * bool(place) + finding.message
