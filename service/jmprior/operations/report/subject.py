"""What the report of a prior is about. Each section is computed from this."""

from contextlib import suppress
from typing import NamedTuple

from jmprior.analyses.elicitation.solver import Elicited
from jmprior.analyses.implications import Case
from jmprior.core.coefficients.fits import Fit
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal
from jmprior.operations.alternatives import Comparison
from jmprior.operations.report.pooling import Pooling
from jmprior.render.report.content import Trial
from jmprior.schemas.report import ReportRequest


class Subject(NamedTuple):
    request: ReportRequest
    # The model and the contrasts, for any other prior.
    comparison: Comparison
    # With the labels by which the request names them. Those of `comparison` are rounded.
    contrasts: Contrasts
    # The prior's hazard ratios.
    stated: Case
    fit: Fit | None
    elicited: Elicited | None
    pooling: Pooling | None
    trial: Trial | None

    @property
    def prior(self) -> Specification:
        """Beside a fit, a term that no contrast moves may have no prior."""
        return self.stated.implied.specification

    @property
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
