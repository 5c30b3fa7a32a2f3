"""The report's numbered sections, in order.

To add one, write a module here whose `section(subject)` gives a `Section`, or None where the request has nothing for
it. Write its template, render/report/templates/sections/<name>.html, and add its line below. Its number and its Word
form follow. report.html has the macros for captions, figures and references to other sections.
"""

from collections.abc import Callable

from jmprior.operations.report import arms, code, design, posterior, sensitivity, sources, worth
from jmprior.operations.report.subject import Subject
from jmprior.render.report.content import Section

# These show only what all sections share, so they have nothing to compute.
_MODEL = Section("model", "The model")
_FINDINGS = Section("findings", "Findings")
_LIMITS = Section("limits", "Limits of interpretation")
_REPRODUCTION = Section("reproduction", "Reproducing this report")

_OF_PRIOR: tuple[Section | Callable[[Subject], Section | None], ...] = (
    _MODEL,
    Section("prior", "The prior and its rationale"),
    sources.section,
    Section("hazard-ratios", "Implied hazard ratios"),
    sensitivity.section,
    posterior.section,
    _FINDINGS,
    worth.section,
    design.section,
    arms.section,
    _LIMITS,
    code.section,
    _REPRODUCTION,
)
OF_RESULTS = [
    _MODEL,
    Section("the-fit", "The fit"),
    Section("hazard-ratios", "Hazard ratios"),
    _FINDINGS,
    _LIMITS,
    _REPRODUCTION,
]


def of_prior(subject: Subject) -> list[Section]:
    return list(filter(None, (each if isinstance(each, Section) else each(subject) for each in _OF_PRIOR)))
