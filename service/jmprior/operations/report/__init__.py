"""One self-contained HTML document that supports a prior's justification.

It states the model and the prior, and shows the hazard ratios that they imply, their sensitivity to other priors, the
findings, the prior's worth in events and code for fitting. It ends with the request that reproduces it.
"""

from typing import Any

from jmprior.core.checks.links import is_linear
from jmprior.core.errors import Refusal
from jmprior.core.terms import Model
from jmprior.operations.alternatives import compared
from jmprior.operations.diagnostics import diagnostics
from jmprior.operations.export import export
from jmprior.operations.figures.bands import curve_plot, trajectory_plot
from jmprior.operations.figures.cases import Case, cautions, comparison, forest_plot, summarized
from jmprior.operations.figures.densities import density_plot
from jmprior.operations.report.sensitivity import standard_cases
from jmprior.operations.report.worth import trial_design, worth_of_terms
from jmprior.render.report import written
from jmprior.render.report.content import Code, Content, Contrast, Sensitivity, Variant
from jmprior.schemas.answers import Finding
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.diagnostics import DiagnosticsRequest
from jmprior.schemas.documents import Document
from jmprior.schemas.export import ExportRequest
from jmprior.schemas.report import CONTRASTS, MEDIA_TYPE, ReportRequest

_DENSITY_PANELS = 4
# As many as fit on a printed page.
_FOREST_ROWS = 30
_USUAL_TARGETS, _GENERAL_TARGET = ("jmbayes2", "rstanarm"), "stan"


def report(request: ReportRequest) -> Document:
    model, _ = built = request.build()
    own, *others = compared(comparison(request, request.name, request.contrasts, request.alternatives or []))
    if (count := len(own.contrasts.labels)) > CONTRASTS:
        message = f"A report holds up to {CONTRASTS} contrasts; this has {count:,}. Use hazard-ratios for more."
        raise Refusal("limit_exceeded", message, "contrasts")
    stated = summarized(own, request.level)
    checks = diagnostics(
        DiagnosticsRequest.model_construct(**{name: getattr(request, name) for name in DiagnosticsRequest.model_fields})
    )
    curve = request.curve and curve_plot(request, request.curve, request.level)
    trajectory = request.trajectory and trajectory_plot(request, request.trajectory, request.level)
    design = trial_design(request, own)
    cases, omitted = (
        standard_cases(request)
        if request.alternatives is None
        else ([summarized(other, request.level, request.plausibility) for other in others], [])
    )
    code = _code(request)
    content = Content(
        request=request,
        built=built,
        checks=checks,
        linear=all(map(is_linear, model.terms)) and not model.partners,
        contrasts=_contrasts(request, model, stated),
        densities=density_plot([stated], _DENSITY_PANELS) if count <= _DENSITY_PANELS else None,
        forest=forest_plot([stated], _FOREST_ROWS) if count > _DENSITY_PANELS else None,
        curve=curve,
        trajectory=trajectory,
        sensitivity=_sensitivity([stated, *cases], omitted),
        findings=_distinct(checks["findings"], *(part[1]["findings"] for part in (curve, trajectory) if part)),
        worth=worth_of_terms(request, model, design),
        design=design,
        code=code,
    )
    return Document(written(content), MEDIA_TYPE)


def _contrasts(request: ReportRequest, model: Model, stated: Case) -> list[Contrast]:
    """A user's label need not say what moves, so each row is also put in words, as a row without a label is."""
    rows: list[Any] = [{key: value for key, value in row.items() if key != "label"} for row in request.contrasts]
    # A row alone does not settle an interaction, which the words do not depend on.
    alone = Model([term._replace(times=None, name=name) for term, name in zip(model.terms, model.names, strict=True)])
    moves: dict[object, list[str]] = {}
    for place, (row, move) in enumerate(zip(request.contrasts, build_contrasts(alone, rows).labels, strict=True)):
        moves.setdefault(row.get("label", place), []).append(move)
    differences = stated.compared.contrasts.differences.tolist()
    return [
        Contrast(stated.rows[place], stated.estimate(place), own, differences[place])
        for place, own in enumerate(moves.values())
    ]


def _sensitivity(cases: list[Case], omitted: list[str]) -> Sensitivity:
    variants = []
    for case in cases:
        specification, built = case.compared.specification, case.compared.built
        priors = [
            (built.model.formula(index), built.model.coefficient_unit(index), specification.prior_text(built, index))
            for index in range(len(built.model.terms))
        ]
        variants.append(
            Variant(case.name, priors, [case.estimate(place) for place in range(len(case.rows))], case.rows)
        )
    forest = forest_plot(cases, max(_FOREST_ROWS // (len(cases) + 1), 1))._replace(notes=()) if cases[1:] else None
    return Sensitivity(variants, forest, [*cautions(cases), *omitted])


def _code(request: ReportRequest) -> list[Code]:
    def code_for(target: str) -> Code:
        fields: dict[str, Any] = {name: getattr(request, name) for name in ("terms", "joint_prior", "time_unit")}
        try:
            return Code(target, export(ExportRequest.model_construct(target=target, **fields)))
        except Refusal as refusal:
            return Code(target, None, refusal.message)

    code = [
        code_for(target) for target in dict.fromkeys(_USUAL_TARGETS if request.targets is None else request.targets)
    ]
    if request.targets is None and not any(each.answer for each in code):
        code.append(code_for(_GENERAL_TARGET))
    return code


def _distinct(*found: list[Finding]) -> list[Finding]:
    """Each message once, the gravest first."""
    findings = {finding["message"]: finding for findings in found for finding in findings}
    return sorted(findings.values(), key=lambda finding: ("error", "warning", "info").index(finding["severity"]))
