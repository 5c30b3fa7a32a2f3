"""Code that gives each fitting package the report's prior."""

from typing import NamedTuple

from jmprior.core.errors import Refusal
from jmprior.core.wording import listed
from jmprior.operations.report.subject import Subject
from jmprior.render.export import script_for
from jmprior.render.export.layout import Script
from jmprior.render.report.content import Section
from jmprior.render.report.prior_text import without_prior

_USUAL_TARGETS, _GENERAL_TARGETS = ("jmbayes2", "rstanarm"), ("stan", "jags")


class Code(NamedTuple):
    """A target's code, or why there is none."""

    target: str
    script: Script | None
    obstacle: str = ""


def section(subject: Subject) -> Section | None:
    request, specification = subject.request, subject.prior
    lacking = listed(specification.model.names[index] for index in without_prior(specification))

    def code_for(target: str) -> Code:
        if lacking:
            return Code(target, None, f"It needs a prior for every term, and none was stated for {lacking}.")
        try:
            return Code(target, script_for(target, specification, request))
        except Refusal as refusal:
            if refusal.path.startswith("glmms") and refusal.code == "invalid_request":
                raise
            return Code(target, None, refusal.message)

    code = list(map(code_for, dict.fromkeys(_USUAL_TARGETS if request.targets is None else request.targets)))
    for target in _GENERAL_TARGETS if request.targets is None and not lacking else ():
        if not any(each.script for each in code):
            code.append(code_for(target))
    return Section("code", "Code for fitting", code) if code else None
