"""The report's contrasts under other priors: the request's alternatives, or else a standard set."""

from collections.abc import Callable, Iterator, Sequence
from functools import partial

import numpy as np
from pydantic import ValidationError

from jmprior.core.errors import Refusal
from jmprior.core.package_defaults import PACKAGE_DEFAULTS
from jmprior.core.summaries import threshold_probabilities
from jmprior.core.work import Budget, OverBudget
from jmprior.operations.alternatives import compared
from jmprior.operations.figures.cases import Case, cautions, comparison, forest_plot, summarized
from jmprior.operations.report.variations import VARIATIONS, varied
from jmprior.render.report.content import Chance, Outcome, Sensitivity, Variant
from jmprior.schemas.compare import Alternative
from jmprior.schemas.report import ReportRequest

# As many rows of a forest plot as fit on a page.
PRINTED_ROWS = 34
# For each part that nobody asked for. A costly one is left out, and cannot use up the work that the request needs.
OPTIONAL_WORK = 10_000_000

_USUAL_PACKAGE = "jmbayes2"
_THRESHOLDS = [0.5, 1.0, 2.0]


def sensitivity(request: ReportRequest, stated: Case, term_sds: Sequence[float | None]) -> Sensitivity:
    if request.alternatives is None:
        others, omitted = _standard(request, term_sds)
    else:
        others, omitted = _computed(request, request.name, request.alternatives), []
    cases, variants = zip((stated, _variant(stated)), *others, strict=True)
    forest = forest_plot(cases, PRINTED_ROWS // (len(cases) + 1))._replace(notes=()) if others else None
    return Sensitivity(list(variants), forest, [*cautions(cases), *omitted])


def _computed(request: ReportRequest, name: str, alternatives: list[Alternative]) -> list[tuple[Case, Variant]]:
    others = [each for each in compared(comparison(request, name, request.contrasts, alternatives)) if each.path]
    cases = [summarized(other, request.level, request.plausibility) for other in others]
    return [(case, _variant(case)) for case in cases]


def _variant(case: Case) -> Variant:
    specification, built = case.compared.specification, case.compared.built
    priors = [
        (built.model.formula(index), built.model.coefficient_unit(index), specification.prior_text(built, index))
        for index in range(len(built.model.terms))
    ]
    below, above = threshold_probabilities(case.sums, _THRESHOLDS)
    chances = np.column_stack([below[:, 0], above[:, 1:]]).tolist()
    (lowest, highest), logs = case.sums.supports()[:, :, None], np.log(_THRESHOLDS)
    certain = ((logs <= lowest) | (logs >= highest)).tolist()
    outcomes = [
        Outcome(case.estimate(place), *map(Chance, chances[place], certain[place])) for place in range(len(case.rows))
    ]
    return Variant(case.name, priors, outcomes, {finding.code for finding in case.findings})


def _standard(request: ReportRequest, term_sds: Sequence[float | None]) -> tuple[list[tuple[Case, Variant]], list[str]]:
    """Those that can be computed, and a sentence about each that cannot."""
    others, omitted = [], []
    for name, alternative in _alternatives(request, term_sds):
        try:
            with Budget(OPTIONAL_WORK):
                if (own := alternative()) is not None:
                    # No alternative has an empty name, so none can clash with the stated prior's.
                    others += _computed(request, "", [own])
        except OverBudget:
            omitted.append(f"Not shown: {name}, which is costly to compute. State it in alternatives to have it.")
        except Refusal as refusal:
            if "term_sds" in refusal.path:
                omitted.append(f"Not shown: {name}, which depends on the SD of each term (see section 6).")
            else:
                omitted.append(f"Not shown: {name}. {refusal.message}")
        except ValidationError:
            omitted.append(f"Not shown: {name}, whose parameters would be beyond their limits.")
    return others, omitted


def _alternatives(
    request: ReportRequest, term_sds: Sequence[float | None]
) -> Iterator[tuple[str, Callable[[], Alternative | None]]]:
    for variation in VARIATIONS:
        yield variation.name, partial(varied, request, variation)
    package = next((target for target in request.targets or () if target in PACKAGE_DEFAULTS), _USUAL_PACKAGE)
    # A covariate keeps its prior, so its SD is never read.
    sds = [1.0 if term.feature == "covariate" else sd for term, sd in zip(request.terms, term_sds, strict=True)]
    default = {"default_of": package, "term_sds": sds if all(sds) else None}
    yield f"the {PACKAGE_DEFAULTS[package].title} default", partial(Alternative.model_validate, default)
