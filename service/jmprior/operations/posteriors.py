"""A request's fit under its priors and under each alternative: what `update` tabulates, and figures can draw."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from jmprior.analyses.updating.evidence import Evidence, evidence_of
from jmprior.analyses.updating.outcomes import Candidate, Outcome, outcome
from jmprior.analyses.updating.tipping import Tipping
from jmprior.core import work
from jmprior.core.checks.common import common_findings, sign_restrictions
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.operations.alternatives import Comparison
from jmprior.schemas.base import nested
from jmprior.schemas.compare import Alternative
from jmprior.schemas.update import TippingSettings

_RECOVERED = Finding(
    "approximate_likelihood",
    "info",
    "fitted.draws",
    "For conflict, the likelihood is recovered from the draws and the prior that they were fitted under, and is taken "
    "to be normal. error_estimate covers the draws' noise, not that assumption.",
)


class Updating(NamedTuple):
    """A fit, and the specifications to set against it, the request's own first."""

    comparison: Comparison
    evidence: Evidence
    candidates: list[Candidate]

    @staticmethod
    def of(comparison: Comparison, name: str, alternatives: Sequence[Alternative]) -> "Updating":
        own = comparison.own
        evidence = evidence_of(own)
        if not own.has_priors and (own.source.sampled or not alternatives):
            what = "that the model was fitted under" if own.source.sampled else "to update"
            raise Refusal("invalid_request", f"Give the terms the priors {what}.", "terms[0].prior")
        updating, names = Updating(comparison, evidence, [Candidate(name, "", own, comparison.contrasts)]), [name]
        for place, alternative in enumerate(work.each(alternatives)):
            updating.candidates.append(updating.candidate(alternative, place, names))
        return updating

    def candidate(self, alternative: Alternative, place: int, names: list[str]) -> Candidate:
        """`names` are those that are taken, to which this adds its own."""
        other = self.comparison.candidate(alternative, place, names, True)
        if alternative.terms:
            _require_same_terms(self.candidates[0], other)
        return other

    def outcomes(self) -> list[Outcome]:
        found = []
        for candidate in work.each(self.candidates):
            try:
                found.append(outcome(candidate, self.evidence, self.comparison.coverages, self.comparison.thresholds))
            except Refusal as refusal:
                if candidate.path:
                    refusal.message = f"Under {candidate.name!r}: {refusal.message}"
                    refusal.path = refusal.path if refusal.path.startswith("fitted") else candidate.path
                raise
        return found

    def tipping(self, settings: TippingSettings) -> Tipping:
        with nested("tipping", settings):
            return settings.analyze(self.candidates, self.evidence)

    def findings(self, outcomes: Sequence[Outcome]) -> list[Finding]:
        """What has been said of the request's own specification is not said again for each alternative."""
        first = outcomes[0]
        assert first.case is not None  # The draws as they were fitted need no weights.
        findings = common_findings(first.case.implied.specification, first.candidate.contrasts)
        if first.reweighting and not np.isnan(first.conflict.p_value).all():
            findings.append(_RECOVERED)
        for each in outcomes:
            name, path, specification, *_ = each.candidate
            findings += [
                finding._replace(path=path, message=f"Under {name!r}: {finding.message}") if path else finding
                for finding in (*each.findings, *sign_restrictions(specification))
                if finding not in findings
            ]
        return findings


def _require_same_terms(own: Candidate, other: Candidate) -> None:
    first, second = (
        [
            (model.formula(index), model.coefficient_unit(index), each.term.cause)
            for index, each in enumerate(model.columns)
        ]
        for model in (own.specification.model, other.specification.model)
    )
    if first != second or not np.allclose(own.contrasts.differences, other.contrasts.differences, rtol=1e-9, atol=0):
        raise Refusal(
            "not_equivalent",
            "The fit belongs to the request's terms, so an alternative's must be the same, in the same order and "
            "units. Use rescale to move a prior onto them. Another model needs a fit of its own.",
            f"{other.path}.terms",
        )
