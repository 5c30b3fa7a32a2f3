"""A prior for a new study, from earlier studies that each report in their own unit and contrast.

It is the meta-analytic predictive prior, integrated over the heterogeneity without sampling, and returned as a short
mixture of normals.
"""

from jmprior.core.checks.common import common_findings
from jmprior.operations import tables
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.synthesize import SynthesizeRequest, SynthesizeResponse
from jmprior.schemas.terms import as_request


def synthesize(request: SynthesizeRequest) -> SynthesizeResponse:
    model = request.model()
    contrasts = build_contrasts(model, request.contrasts)
    result = request.analyze(model, contrasts)
    complete = as_request(request.terms, result.specification)
    conversions = [*contrasts.conversions, *(each for study in result.studies for each in study.conversions)]
    findings = [*result.findings, *common_findings(result.specification, contrasts)]
    pooled = {"new_study": result.new_study, "mean": result.mean, "heterogeneity": result.tau}
    return {
        "terms": complete.terms,
        "joint_prior": None,
        "causes": complete.causes,
        "pooled": [{"quantity": name, "level": request.level, **band._asdict()} for name, band in pooled.items()],  # type: ignore[typeddict-item]
        "studies": [
            {
                "name": study.name,
                "estimate": study.estimate,
                "se": study.se,
                "lower": own.lower,
                "upper": own.upper,
                "discount": study.discount,
                "weight": share,
                "shrunk_lower": shrunk.lower,
                "shrunk_median": shrunk.median,
                "shrunk_upper": shrunk.upper,
            }
            for study, own, shrunk, share in zip(
                result.studies, result.converted, result.shrunk, result.shares, strict=True
            )
        ],
        "heterogeneity": [{"label": result.heterogeneity.label, **each._asdict()} for each in result.spreads],  # type: ignore[typeddict-item]
        "mixture_error": result.error,
        **tables.explained(result.specification, dict.fromkeys(conversions), findings),
    }
