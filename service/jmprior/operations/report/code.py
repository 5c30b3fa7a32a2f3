"""Code that gives each fitting package the report's prior."""

from typing import NamedTuple

from jmprior.core.errors import Refusal
from jmprior.core.wording import listed
from jmprior.operations.report.subject import Subject
from jmprior.operations.scripts import script_or_cover
from jmprior.render.export.layout import Script
from jmprior.render.report.content import Section
from jmprior.render.report.model_text import joined, software
from jmprior.render.report.prior_text import without_prior

_USUAL_TARGETS, _GENERAL_TARGETS = ("jmbayes2", "rstanarm"), ("stan", "jags")


class Code(NamedTuple):
    """A target's code, or why there is none."""

    target: str
    script: Script | None
    obstacle: str = ""
    # Whether it fits a cover, and then reweights the draws.
    covered: bool = False


def section(subject: Subject) -> Section | None:
    request, specification = subject.request, subject.prior
    lacking = listed(specification.model.names[index] for index in without_prior(specification))

    def code_for(target: str) -> Code:
        if lacking:
            return Code(target, None, f"It needs a prior for every term, and none was stated for {lacking}.")
        try:
            script, covered = script_or_cover(target, request, specification, request.contrasts)
            return Code(target, script, covered=covered is not None)
        except Refusal as refusal:
            if refusal.path.startswith("glmms") and refusal.code == "invalid_request":
                raise
            return Code(target, None, refusal.message)

    code = list(map(code_for, dict.fromkeys(_USUAL_TARGETS if request.targets is None else request.targets)))
    for target in _GENERAL_TARGETS if request.targets is None and not lacking else ():
        if not any(each.script for each in code):
            code.append(code_for(target))
    packages = joined([software(each.target) for each in code if each.covered])
    sentence = (
        f"In {packages}, the model is fitted under a covering prior, and its draws are reweighted to the stated prior."
    )
    return Section("code", "Code for fitting", code, [sentence] * bool(packages)) if code else None
