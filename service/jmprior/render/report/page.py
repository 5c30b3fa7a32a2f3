"""Fills the template. Every value is escaped, and a figure is an image, which can run and load nothing."""

import hashlib
import math
import re
from base64 import b64encode
from importlib.metadata import version

from jinja2 import Environment, PackageLoader, StrictUndefined

from jmprior.core.coefficients.fits import Draws
from jmprior.core.wording import counted, number
from jmprior.render.figures import draw, wording
from jmprior.render.figures.plots import Page, Plot
from jmprior.render.report import fit_text, model_text, prior_text, prose
from jmprior.render.report.content import Content, Results
from jmprior.render.report.request_text import MOST_SAVED_DRAWS, as_json, checksum, request_fields
from jmprior.schemas.answers import of_joint_model
from jmprior.schemas.versions import versions

_TITLES = {
    "jmbayes2": "JMbayes2",
    "inlajoint": "INLAjoint",
    "stan": "Stan",
    "jags": "JAGS",
    "nimble": "NIMBLE",
    "pymc": "PyMC",
}
_MOST_PRINTED_VALUES = 20


def _image(plot: Plot) -> str:
    return "data:image/svg+xml;base64," + b64encode(draw(plot, Page(width=7.0))).decode()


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
    number=number,
    level=wording.level_text,
    amount=wording.amount,
    unit=wording.unit_words,
    counted=counted,
    rounded=wording.rounded,
    ratio=lambda ratio: wording.ratio_text(math.log(ratio)) if 0 < ratio < math.inf else "beyond a double",
    percent=wording.percent,
    chance=lambda chance: wording.percent(*chance),
    estimate=wording.estimate_text,
    center=wording.center_name,
    interval=wording.interval_name,
    checksum=checksum,
    ends=wording.estimate_texts,
    software=lambda target: _TITLES.get(target, target),
)
_VERSIONS = {**versions(), "matplotlib": version("matplotlib")}


def page(content: Content | Results) -> str:
    results = content if isinstance(content, Results) else content.results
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
        results=results,
        of_prior=results is not content,
        joint=joint,
        draws=draws,
        most_saved_draws=MOST_SAVED_DRAWS,
        fit_text=fit_text,
        model=content.specification.model,
        ratios=[ratio for contrast in content.contrasts for ratio in contrast.ratios],
        model_text=model_text,
        prior_text=prior_text,
        prose=prose,
        level=wording.level_text(request.level),
        rationale=[part for part in re.split(r"\n\s*\n", (request.rationale or "").replace("\r\n", "\n")) if part],
        versions=_VERSIONS,
        request_json=whole,
        printed_json=as_json(printed),
        unprinted=unprinted,
        fingerprint=hashlib.sha256(whole.encode()).hexdigest(),
    )
