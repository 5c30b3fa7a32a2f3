"""jmpost: the value and the slope of one marker, each with a prior of its own."""

import math
from collections.abc import Sequence

from jmprior.render.export.columns import Column, Columns
from jmprior.render.export.components import Component
from jmprior.render.export.r import Frame, vector
from jmprior.render.export.study import Script, Study
from jmprior.render.export.text import call, literal

_LINKS = {"value": ("linkIdentity", "link_identity"), "slope": ("linkDSLD", "link_dsld")}
_FAMILIES = {name: name for name in ("normal", "student_t", "cauchy", "logistic", "lognormal", "gamma", "uniform")} | {
    "exponential": "gamma",
    "fixed": "const",
}


def write(study: Study) -> Script:
    columns = Columns(study, "jmpost")
    frame = Frame(columns)
    links, labeled = [], []
    for column in columns.all:
        if column.markers:
            read, steps = column.product[0]
            simple = len(column.product) == 1 and not steps and not read.lag
            if not simple or read.feature not in _LINKS or read.variable != study.markers[0]:
                accepted = "It takes one marker's value and slope, with no lag, interaction or nonlinear transform."
                columns.refuse_term(column, accepted)
            function, parameter = _LINKS[read.feature]
            links.append(f"{function}(prior = {_prior(_component(columns, column))})")
            labeled.append((column, parameter))
    columns.require_independent()
    needs = [
        f"long_model: the model of {frame.response(study.markers[0])}, such as LongitudinalRandomSlope()",
        "event_model: such as SurvivalWeibullPH()",
    ]
    body, survival = call("link <- Link(", links), "event_model"
    if covariates := [column for column in columns.all if not column.markers]:
        labels = [frame.covariate(column.product) for column in covariates]
        needs[1] = (
            "event_family: such as SurvivalWeibullPH, without parentheses. The formula in DataSurvival() must have "
            f"exactly these covariates, in this order: {' + '.join(labels)}"
        )
        survival = f"event_family(beta = {_covariate_prior(columns, covariates)})"
        labeled += [(column, f"beta_os_cov[{number}]") for number, column in enumerate(covariates, 1)]
    body += call("model <- JointModel(", ["longitudinal = long_model", f"survival = {survival}", "link = link"])
    return frame.script(needs, labeled, body)


def _component(columns: Columns, column: Column) -> Component:
    accepted = (
        "It takes a normal, t, Cauchy, logistic or uniform prior, their halves, a positive lognormal, gamma or "
        "exponential, any of them truncated, or a fixed value. On a hazard ratio it takes a lognormal."
    )
    return columns.component(column, list(_FAMILIES), accepted, truncation=True)


def _prior(part: Component) -> str:
    values = [1.0] * (part.family == "exponential") + list(part.parameters().values())
    text = f"prior_{_FAMILIES[part.family]}({', '.join(map(literal, values))})"
    # jmpost declares a parameter's bounds from its limits alone, so even a family's own support must be set.
    bounds = {"lower": part.lower, "upper": part.upper}
    limits = [f"{side} = {literal(end)}" for side, end in bounds.items() if math.isfinite(end)]
    return f"set_limits({text}, {', '.join(limits)})" if limits and part.family != "fixed" else text


def _covariate_prior(columns: Columns, covariates: Sequence[Column]) -> str:
    if len(shared := {_prior(_component(columns, column)) for column in covariates}) == 1:
        return shared.pop()
    accepted = "It takes one prior for all covariates, or an untruncated normal for each."
    normals = [columns.component(column, ["normal"], accepted) for column in covariates]
    return f"prior_normal_vector({vector(n.location for n in normals)}, {vector(n.scale for n in normals)})"
