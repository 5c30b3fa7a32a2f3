"""Which question a design answers. A test of an association is easily taken for a test of the treatment."""

import re
from collections.abc import Iterator

from jmprior.analyses.design.claim import Claim
from jmprior.core.findings import Finding
from jmprior.core.terms.model import Model

_TREATMENT = re.compile(r"treat|trt|drug|therap|placebo|interven|(?<![a-z])(arm|tx|rx|group)", re.IGNORECASE)
USE_ARMS = "For the power and the size of a comparison of treatment arms, use arms."


def question(model: Model, claim: Claim) -> str:
    name = model.columns[claim.column].name
    asked = f"Can the trial show that the coefficient of {name} is {claim.direction}? {counted_events(model, claim)}"
    asked = asked.rstrip()
    if model.is_latent(claim.column):
        return f"{asked} This tests the marker's association with the hazard, not the treatment. {USE_ARMS}"
    return (
        f"{asked} This tests the covariate's association with the hazard, with the other terms held fixed. It leaves "
        f"out any effect of treatment through a marker. {USE_ARMS}"
    )


def counted_events(model: Model, claim: Claim) -> str:
    """A sentence on which events count, or nothing where all do. Counting them all would stop a trial too early."""
    cause = model.columns[claim.column].term.cause
    return f"Only events of the cause {cause} are counted." if cause and model.causes[1:] else ""


def treatment_findings(model: Model, claim: Claim) -> Iterator[Finding]:
    """A request looks like the treatment question if it has a treatment beside a marker, or an effect on a marker."""
    columns = range(len(model.columns))
    treatments = [c for c in columns if not model.is_latent(c) and _TREATMENT.search(model.columns[c].name)]
    name = model.columns[claim.column].name
    if model.is_latent(claim.column) and (treatments or claim.effect):
        message = (
            f"These figures are for a test of the association of {name} with the hazard. A test of a treatment that "
            f"acts through the marker can need ten times the events. {USE_ARMS}"
        )
        yield Finding("not_the_treatment_effect", "warning" if treatments else "info", "term", message)
    elif claim.column in treatments and any(map(model.is_latent, columns)):
        message = (
            f"The coefficient of {name} is the direct effect alone, between subjects whose markers are equal. What "
            f"treatment does through a marker is left out. {USE_ARMS}"
        )
        yield Finding("not_the_treatment_effect", "warning", "term", message)
