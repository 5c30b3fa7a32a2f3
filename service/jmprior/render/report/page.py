"""Fills the template. Every value is escaped, and a figure is an image, which can run and load nothing."""

import hashlib
import math
import re
from base64 import b64encode
from collections.abc import Sequence
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from jmprior.analyses.updating.conflict import SURPRISING
from jmprior.core.coefficients.fits import Draws
from jmprior.core.wording import counted, percent
from jmprior.render.figures import draw, wording
from jmprior.render.figures.drawing import drawable
from jmprior.render.figures.plots import Estimate, Plot
from jmprior.render.figures.rounding import shortened
from jmprior.render.report import (
    fit_text,
    model_text,
    prior_text,
    prior_words,
    prose,
    source_text,
    trial_text,
    worth_text,
)
from jmprior.render.report.content import Content, Section
from jmprior.render.report.request_text import MOST_SAVED_DRAWS, as_json, checksum, request_fields
from jmprior.schemas.answers import of_joint_model
from jmprior.schemas.figures import Sheet
from jmprior.schemas.files import MEDIA_TYPES
from jmprior.schemas.versions import versions

_MOST_PRINTED_VALUES = 20
# Not every program that opens a Word file can draw an SVG.
_SHEETS = {"html": Sheet(format="svg", width=7.0), "docx": Sheet(format="png", width=7.0)}


def _image(plot: Plot, format: str) -> tuple[str, dict[str, str]]:
    """Its address, and the texts that stand in it as numbers."""
    page = _SHEETS[format]
    plot, marks = drawable(plot) if page.format == "png" else (plot, {})
    return f"data:{MEDIA_TYPES[page.format]};base64,{b64encode(draw(plot, page)).decode()}", marks


def _ratio(ratio: float) -> str:
    if math.isnan(ratio):
        return "none"
    return wording.ratio_text(math.log(ratio)) if 0 < ratio < math.inf else "beyond a double"


def _share(probability: float) -> str:
    """A computed probability, where one exists."""
    return "none" if math.isnan(probability) else percent(probability, False)


def _shown(value: object) -> object:
    return wording.visible(value, keep="\n\u00a0") if type(value) is str else value


_ENVIRONMENT = Environment(
    loader=PackageLoader(__package__, "templates"),
    autoescape=True,
    undefined=StrictUndefined,
    finalize=_shown,
    trim_blocks=True,
    lstrip_blocks=True,
    auto_reload=False,
)
_ENVIRONMENT.filters.update(
    image=_image,
    stated=wording.stated,
    shortened=shortened,
    stated_percent=wording.stated_percent,
    amount=wording.amount,
    unit=wording.unit_words,
    counted=counted,
    rounded=wording.rounded,
    ratio=_ratio,
    log_ratio=wording.ratio_text,
    share=_share,
    opinion=source_text.opinion,
    range_of=source_text.spread_range,
    estimate_of=Estimate.of,
    p_value=fit_text.p_text,
    known=lambda value: wording.rounded(value) if math.isfinite(value) else "none",
    percent=percent,
    chance=lambda chance: percent(*chance),
    estimate=wording.estimate_text,
    center=wording.center_name,
    interval=wording.interval_name,
    checksum=checksum,
    median=lambda estimate: wording.estimate_texts(estimate)[1],
    ends=wording.interval_text,
    software=model_text.software,
)
_ENVIRONMENT.globals.update(
    fit_text=fit_text,
    model_text=model_text,
    prior_text=prior_text,
    prior_words=prior_words,
    prose=prose,
    trial_text=trial_text,
    worth_text=worth_text,
    most_saved_draws=MOST_SAVED_DRAWS,
    surprising=SURPRISING,
)
_ENVIRONMENT.tests["nan"] = math.isnan
_VERSIONS = {**versions(), "matplotlib": version("matplotlib")}
_WORD_VERSIONS = {**_VERSIONS, **{name: version(name) for name in ("python-docx", "lxml")}}


def page(content: Content, sections: Sequence[Section]) -> str:
    results = content.results
    fit = results.specification.fit if results else None
    joint = of_joint_model((results or content).specification)
    draws = fit if isinstance(fit, Draws) else None
    request, fields = content.request, request_fields(content.request, draws)
    whole = as_json(fields)
    rows = {
        "values": len(fields.get("values", ())),
        "studies": sum(len(study.draws or ()) for study in request.studies),
    }
    unprinted = [key for key, count in rows.items() if count > _MOST_PRINTED_VALUES]
    printed = {key: value for key, value in fields.items() if key not in unprinted}
    if draws and "draws" in fields["fitted"]:
        printed["fitted"] = {"columns": fields["fitted"]["columns"]}
        unprinted.append("fitted.draws")
    return _ENVIRONMENT.get_template("report.html").render(
        content._asdict(),
        content=content,
        sections=sections,
        has={section.name for section in sections},
        of_prior=content.specification.has_priors,
        joint=joint,
        draws=draws,
        model=content.specification.model,
        ratios=[ratio for contrast in content.contrasts for ratio in contrast.ratios],
        level=wording.stated_percent(request.level),
        rationale=[part for part in re.split(r"\n\s*\n", (request.rationale or "").replace("\r\n", "\n")) if part],
        versions=_WORD_VERSIONS if request.format == "docx" else _VERSIONS,
        request_json=whole,
        printed_json=as_json(printed) if unprinted else whole,
        unprinted=unprinted,
        fingerprint=hashlib.sha256(whole.encode()).hexdigest(),
    )
