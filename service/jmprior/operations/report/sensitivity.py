"""The report's contrasts under other priors: the request's alternatives, or else a standard set."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial
from typing import NamedTuple

import numpy as np

from jmprior.analyses.implications import Case
from jmprior.analyses.package_defaults import PACKAGE_DEFAULTS, DefaultUnknown
from jmprior.analyses.variations import VARIATIONS, Variation
from jmprior.core.errors import Refusal
from jmprior.core.wording import counted
from jmprior.core.work import Budget, OverBudget, each
from jmprior.operations.alternatives import Comparison
from jmprior.operations.report.subject import Subject
from jmprior.render.figures.plots import Forest
from jmprior.render.figures.results import cautions, estimate_of, forest_plot
from jmprior.render.report.content import Chance, RatioSummary, Section, Variant
from jmprior.schemas.report import ReportRequest

# As many rows of a forest plot as fit on a page.
PRINTED_ROWS = 34
# For each part that nobody asked for. A costly one is left out, and cannot use up the work that the request needs.
OPTIONAL_WORK = 10_000_000

_USUAL_PACKAGE = "jmbayes2"
THRESHOLDS = [0.5, 1.0, 2.0]


class Sensitivity(NamedTuple):
    # The stated specification comes first.
    variants: list[Variant]
    forest: Forest | None
    notes: list[str]


def section(subject: Subject) -> Section:
    found = _sensitivity(subject.request, subject.comparison, subject.stated, subject.column_sds)
    others = [variant.name for variant in found.variants[1:]]
    count = counted(len(others), "other prior")
    sentence = f"These implications were compared with those of {count} ({'; '.join(others)})."
    return Section("sensitivity", "Sensitivity to the prior", found, [sentence] * bool(others))


def _sensitivity(
    request: ReportRequest, comparison: Comparison, stated: Case, column_sds: Sequence[float | None]
) -> Sensitivity:
    cases, omitted, names = [stated], [], [request.name]
    for place, alternative in enumerate(each(request.alternatives or [])):
        try:
            cases.append(comparison.alternative(alternative, place, names))
        except DefaultUnknown as unknown:
            omitted.append(f"Not shown: {names[-1]}. {unknown.message}")
    variants = list(map(_variant, cases))
    for name, compute in _standard(request, comparison, stated, column_sds) if request.alternatives is None else ():
        try:
            with Budget(OPTIONAL_WORK):
                if case := compute():
                    variants.append(_variant(case))
                    cases.append(case)
        except OverBudget:
            omitted.append(f"Not shown: {name}, which is costly to compute. State it in alternatives to have it.")
        except Refusal as refusal:
            needs_sd = "term_sds" in refusal.path
            reason = _needs_sds(stated) if needs_sd else f". {refusal.message}"
            omitted.append(f"Not shown: {name}{reason}")
    forest = forest_plot(cases, PRINTED_ROWS // (len(cases) + 1))._replace(notes=()) if cases[1:] else None
    return Sensitivity(variants, forest, [*cautions(cases), *omitted])


def _needs_sds(stated: Case) -> str:
    if any(term.basis or term.over_time for term in stated.implied.specification.model.terms):
        return ", which depends on the SD of each column in the data. State it in alternatives, with term_sds."
    return ", which depends on the SD of each term (see the section on the prior’s worth)."


def _standard(
    request: ReportRequest, comparison: Comparison, stated: Case, column_sds: Sequence[float | None]
) -> Iterator[tuple[str, Callable[[], Case | None]]]:
    def varied(variation: Variation) -> Case | None:
        changed = variation.applied(stated.implied.specification)
        return changed and comparison.case(variation.name, "alternatives", changed)

    yield from ((variation.name, partial(varied, variation)) for variation in VARIATIONS)
    for package in standard_packages(request):
        name = f"{PACKAGE_DEFAULTS[package].title} default"
        yield f"the {name}", partial(comparison.default, name, "alternatives", package, column_sds)


def standard_packages(request: ReportRequest) -> list[str]:
    """The packages whose defaults are in the standard set."""
    return [target for target in dict.fromkeys(request.targets or ()) if target in PACKAGE_DEFAULTS] or [_USUAL_PACKAGE]


def _variant(case: Case) -> Variant:
    codes = {finding.code for finding in case.implied.findings}
    return Variant(case.name, case.implied.specification, case.unknown, summaries_of(case), codes)


def summaries_of(case: Case) -> list[RatioSummary]:
    sums = case.implied.sums
    below, above = case.implied.tails
    chances = np.column_stack([below[:, 0], above[:, 1:]]).tolist()
    (lowest, highest), logs = sums.supports()[:, :, None], np.log(THRESHOLDS)
    certain = ((logs <= lowest) | (logs >= highest) | case.implied.specification.source.sampled).tolist()
    return [
        RatioSummary(estimate_of(case, place), *map(Chance, chances[place], certain[place]))
        for place in range(sums.size)
    ]
