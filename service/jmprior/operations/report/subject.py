"""What the report of a prior is about. Each section is computed from this."""

from collections.abc import Callable
from contextlib import suppress
from dataclasses import dataclass
from functools import cache, cached_property, partial

from jmprior.analyses.elicitation.solver import Elicited
from jmprior.analyses.implications import Case
from jmprior.analyses.package_defaults import PACKAGE_DEFAULTS
from jmprior.analyses.updating.outcomes import Candidate
from jmprior.analyses.variations import VARIATIONS, Variation
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal
from jmprior.operations.alternatives import Comparison
from jmprior.operations.report.pooling import Pooling
from jmprior.render.report.content import Trial
from jmprior.schemas.report import ReportRequest

# As many rows of a forest plot as fit on a page.
PRINTED_ROWS = 34
# For each part that nobody asked for. A costly one is left out, and cannot use up the work that the request needs.
OPTIONAL_WORK = 10_000_000
_USUAL_PACKAGE = "jmbayes2"


@dataclass
class Subject:
    request: ReportRequest
    # The prior with any fit, and the contrasts.
    comparison: Comparison
    # With the labels by which the request names them. Those of `comparison` are rounded.
    contrasts: Contrasts
    # The prior's hazard ratios.
    stated: Case
    elicited: Elicited | None
    pooling: Pooling | None
    trial: Trial | None

    @property
    def prior(self) -> Specification:
        """Beside a fit, a term that no contrast moves may have no prior."""
        return self.stated.implied.specification

    @cached_property
    def column_sds(self) -> list[float | None]:
        """Each column's SD among subjects, where the design or its term states one."""
        model = self.prior.model
        sds: list[float | None] = [None] * len(model.columns)
        for column in range(len(sds)):
            with suppress(Refusal):
                sds[column] = model.column_sd(column)
        if self.trial and self.trial.settings.term_sd:
            sds[self.trial.claim.column] = self.trial.settings.term_sd
        return sds

    @cached_property
    def variations(self) -> list[tuple[str, Callable[[], Candidate | None]]]:
        """With `defaults`, the standard set that stands in for `alternatives`.

        Each is built once, when a section first calls it within its budget. It gives None if it changes nothing.
        """

        def varied(variation: Variation) -> Candidate | None:
            changed = variation.applied(self.prior)
            return changed and Candidate(variation.name, "alternatives", changed, self.comparison.contrasts)

        standard = VARIATIONS if self.request.alternatives is None else ()
        return [(each.name, cache(partial(varied, each))) for each in standard]

    def defaults(self, updating: bool = False) -> list[tuple[str, Callable[[], Candidate | None]]]:
        """Those of the packages that code is asked for, or else the usual one's."""
        if self.request.alternatives is not None:
            return []
        named = [target for target in dict.fromkeys(self.request.targets or ()) if target in PACKAGE_DEFAULTS]
        return [
            (PACKAGE_DEFAULTS[package].name, partial(self.comparison.default, package, self.column_sds, updating))
            for package in named or [_USUAL_PACKAGE]
        ]
