"""The report's contrasts under other priors: the request's alternatives, or else a standard set."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np

from jmprior.analyses.implications import Case
from jmprior.analyses.package_defaults import PACKAGE_DEFAULTS, DefaultUnknown
from jmprior.analyses.variations import VARIATIONS, Variation
from jmprior.core.coefficients.priors import Prior
from jmprior.core.coefficients.specification import Specification
from jmprior.core.distributions.families import FAMILIES
from jmprior.core.errors import Refusal
from jmprior.core.work import Budget, OverBudget, each
from jmprior.operations.alternatives import Comparison
from jmprior.render.figures.results import cautions, estimate_of, forest_plot
from jmprior.render.report.content import Chance, Outcome, Sensitivity, Variant
from jmprior.render.report.prior_text import without_prior
from jmprior.schemas.report import ReportRequest

# As many rows of a forest plot as fit on a page.
PRINTED_ROWS = 34
# For each part that nobody asked for. A costly one is left out, and cannot use up the work that the request needs.
OPTIONAL_WORK = 10_000_000

_USUAL_PACKAGE = "jmbayes2"
_ZERO = Prior(FAMILIES["fixed"], {"value": 0.0})
THRESHOLDS = [0.5, 1.0, 2.0]


def sensitivity(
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


def completed(prior: Specification) -> Specification:
    """For what reads every term's prior. Beside a fit, a term that no contrast moves may have none: it is held at 0."""
    if not without_prior(prior):
        return prior
    return Specification.of(prior.model, [each or _ZERO for each in prior.priors])


def _needs_sds(stated: Case) -> str:
    if any(term.basis or term.over_time for term in stated.implied.specification.model.terms):
        return ", which depends on the SD of each column in the data. State it in alternatives, with term_sds."
    return ", which depends on the SD of each term (see section 6)."


def _standard(
    request: ReportRequest, comparison: Comparison, stated: Case, column_sds: Sequence[float | None]
) -> Iterator[tuple[str, Callable[[], Case | None]]]:
    def varied(variation: Variation) -> Case | None:
        own = stated.implied.specification
        if (changed := variation.applied(completed(own))) is None:
            return None
        priors = [before and after for before, after in zip(own.priors, changed.priors, strict=True)]
        return comparison.case(variation.name, "alternatives", changed._replace(priors=priors))

    yield from ((variation.name, partial(varied, variation)) for variation in VARIATIONS)
    package = next((target for target in request.targets or () if target in PACKAGE_DEFAULTS), _USUAL_PACKAGE)
    name = f"{PACKAGE_DEFAULTS[package].title} default"
    yield f"the {name}", partial(comparison.default, name, "alternatives", package, column_sds)


def _variant(case: Case) -> Variant:
    codes = {finding.code for finding in case.implied.findings}
    return Variant(case.name, case.implied.specification, case.unknown, outcomes_of(case), codes)


def outcomes_of(case: Case) -> list[Outcome]:
    sums = case.implied.sums
    below, above = case.implied.tails
    chances = np.column_stack([below[:, 0], above[:, 1:]]).tolist()
    (lowest, highest), logs = sums.supports()[:, :, None], np.log(THRESHOLDS)
    certain = ((logs <= lowest) | (logs >= highest) | case.implied.specification.source.sampled).tolist()
    return [
        Outcome(estimate_of(case, place), *map(Chance, chances[place], certain[place])) for place in range(sums.size)
    ]
