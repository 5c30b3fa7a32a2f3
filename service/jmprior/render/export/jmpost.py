"""jmpost: the value, the slope and the Stein-Fojo parameters of one marker, each with a prior of its own."""

import math
from collections.abc import Sequence

from jmprior.analyses.bare_columns import PackageColumn
from jmprior.core.terms.steps import Step
from jmprior.core.terms.transforms import Log
from jmprior.render.export.columns import (
    NO_TIME,
    NORMALS,
    Menu,
    Offer,
    Package,
    PackageColumns,
    PackagePriors,
)
from jmprior.render.export.layout import Layout, Script
from jmprior.render.export.named import SPELLINGS, Named
from jmprior.render.export.r import Frame, deparsed, vector
from jmprior.render.export.text import call, comment, literal

# Each link's function and coefficient, by the feature and the steps that it takes of it.
_LINKS: dict[tuple[str, tuple[Step, ...]], tuple[str, str]] = {
    ("value", ()): ("linkIdentity", "link_identity"),
    ("slope", ()): ("linkDSLD", "link_dsld"),
    ("growth_rate", (Log(),)): ("linkGrowth", "link_growth"),
    ("shrinkage_rate", (Log(),)): ("linkShrinkage", "link_shrinkage"),
    ("time_to_growth", ()): ("linkTTG", "link_ttg"),
}
_TERMS = (
    "It takes one marker's value, slope and time_to_growth, and the logs of its growth_rate and shrinkage_rate, with "
    "no lag, interaction, basis or other nonlinear transform."
)
_FAMILIES = [spelling.family for spelling in SPELLINGS.values() if spelling.jmpost]
# Stan divides a truncated density by a difference of cdfs, which rounds to 0 not far below this.
_LEAST_MASS = 1e-12
_STEIN_FOJO = [
    *comment("Other models have links of the same names, which mean other things."),
    'stopifnot(is(long_model, "LongitudinalSteinFojo"))',
    "",
]
_STARTING = [
    *comment(
        "jmpost draws a chain's start from the untruncated prior, and stops if its draws miss the limits. This starts "
        "it between the truncated prior's quartiles instead. The prior itself is unchanged."
    ),
    "starting_in <- function(prior, quartiles) {",
    "  prior@centre <- mean(quartiles)",
    "  prior@sample <- function(n) runif(n, quartiles[1], quartiles[2])",
    "  prior",
    "}",
    "",
]


def plan(layout: Layout) -> PackageColumns:
    columns = PackageColumns(layout, "jmpost")
    for column in columns.latent:
        read = column.product[0].read
        if len(column.product) > 1 or read.lag or read.variable != layout.markers[0] or not _link(column):
            columns.refuse_term(column, _TERMS)
    columns.require_one_hazard()
    columns.require_constant(columns.all, NO_TIME)
    return columns


def _link(column: PackageColumn) -> tuple[str, str] | None:
    read, steps = column.product[0]
    return _LINKS.get((read.feature, steps))


def write(priors: PackagePriors) -> Script:
    columns, layout = priors.columns, priors.columns.layout
    frame = Frame(columns)
    frame.families({})  # It fits no GLMM, so this refuses any.
    linked = {column: link for column in columns.all if (link := _link(column))}
    links = [f"{function}(prior = {_prior(priors, column)})" for column, (function, _) in linked.items()]
    priors.require_independent()
    labels = [frame.covariate(column) for column in columns.of_covariates]
    parameters = {column: parameter for column, (_, parameter) in linked.items()}
    parameters |= {column: f"beta_os_cov[{number}]" for number, column in enumerate(columns.of_covariates, 1)}
    response = frame.response(layout.markers[0])
    kinetic = layout.is_kinetic(layout.markers[0])
    needs = [
        f"long_model: the model of {response}, "
        + ("a LongitudinalSteinFojo()" if kinetic else "such as LongitudinalRandomSlope()"),
        "event_family: such as SurvivalWeibullPH, without parentheses"
        if labels
        else "event_model: such as SurvivalWeibullPH()",
        f"event_formula: such as Surv(time, status) ~ {' + '.join(labels) or 1}"
        + (". These covariates must come first, in this order" if labels else ""),
        "long_data, event_data: the data",
        "subjects: the DataSubject()",
        "time_var: the name of the time column of long_data",
    ]
    body = [
        *(_STEIN_FOJO if kinetic else []),
        *comment("jmpost takes the response from a column, and cannot evaluate an expression."),
        f"modeled_data <- transform(long_data, modeled_response = {response})",
        'long <- DataLongitudinal(modeled_data, reformulate(time_var, "modeled_response"))',
        "event <- DataSurvival(event_data, event_formula)",
        "",
        *(_STARTING if any(_named(priors, column).truncated for column in columns.all) else []),
        *(_event_model(priors, labels) if labels else []),
        *call("link <- Link(", links),
        "model <- JointModel(longitudinal = long_model, survival = event_model, link = link)",
        "fit <- sampleStanModel(model, data = DataJoint(subjects, event, long))",
    ]
    return frame.script(priors, needs, parameters, body)


def _named(priors: PackagePriors, column: PackageColumn) -> Named:
    accepted = (
        "It takes a normal, t, Cauchy, logistic or uniform prior, their halves, a positive lognormal, gamma or "
        "exponential, any of them truncated, or a fixed value. On a hazard ratio it takes a lognormal."
    )
    return priors.named(column, _FAMILIES, accepted, truncation=True)


def _prior(priors: PackagePriors, column: PackageColumn) -> str:
    named = _named(priors, column)
    if named.log_mass < math.log(_LEAST_MASS):
        reason = f"Its bounds keep less than {_LEAST_MASS:g} of the untruncated prior, too little for it to normalize."
        priors.refuse(column, reason)
    text = named.spelled(named.spelling.jmpost)
    # jmpost declares a parameter's bounds from its limits alone, so even a family's own support must be set.
    bounds = {"lower": named.lower, "upper": named.upper}
    limits = [f"{side} = {literal(end)}" for side, end in bounds.items() if math.isfinite(end)]
    if limits and named.family != "fixed":
        text = f"set_limits({text}, {', '.join(limits)})"
    return f"starting_in({text}, {vector(priors.distribution(column).quartiles[[0, -1]])})" if named.truncated else text


def _event_model(priors: PackagePriors, labels: Sequence[str]) -> list[str]:
    """Only a normal prior can differ between covariates, so only that leaves room for the user's own."""
    covariates = priors.columns.of_covariates
    first = _named(priors, covariates[0])
    shared = {_prior(priors, column) for column in covariates}
    if len(shared) == 1 and not (first.family == "normal" and first.plain):
        return [
            *comment("jmpost would give this prior to any other covariate too, so there must be none."),
            f"stopifnot(identical(covariates(event), {deparsed(labels)}))",
            *call("event_model <- event_family(", [f"beta = {shared.pop()}"]),
            "",
        ]
    accepted = "It takes one prior for all covariates, or an untruncated normal for each."
    normals = [priors.named(column, ["normal"], accepted) for column in covariates]
    means, sds = ", ".join(literal(n.location) for n in normals), ", ".join(literal(n.scale) for n in normals)
    return [
        *comment("The prior goes by position. Any further covariates keep the default, normal(0, 2)."),
        f"stopifnot(identical(covariates(event)[1:{len(labels)}], {deparsed(labels)}))",
        f"further <- length(covariates(event)) - {len(labels)}",
        *call("beta <- prior_normal_vector(", [f"c({means}, rep(0, further))", f"c({sds}, rep(2, further))"]),
        "event_model <- event_family(beta = beta)",
        "",
    ]


def _menus(columns: PackageColumns) -> list[Menu]:
    anything = Offer(_FAMILIES, truncation=True, least_mass=_LEAST_MASS)
    return [
        *(Menu([each], [anything._replace(covers=["normal", "student_t", "cauchy"])]) for each in columns.latent),
        Menu(columns.of_covariates, [NORMALS, anything._replace(alike=True)]),
    ]


_DRAWS = 'draws <- as.data.frame(cmdstanr::as.CmdStanMCMC(fit)$draws(format = "df"))'
PACKAGE = Package(plan, write, _menus, lambda _: [_DRAWS])
