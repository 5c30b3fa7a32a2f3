"""JMbayes2: correlated normal priors, which it applies to terms that it has divided by their SDs."""

import re
from collections.abc import Sequence

import numpy as np

from jmprior.analyses.bare_columns import Factor, PackageColumn
from jmprior.core.terms.steps import Step
from jmprior.core.terms.term import FEATURES
from jmprior.core.terms.transforms import Abs, Exp, Expit, Log, Power
from jmprior.render.export.bases import split_basis
from jmprior.render.export.columns import Menu, Package, PackageColumns, PackagePriors
from jmprior.render.export.layout import Layout, Script, caveat
from jmprior.render.export.r import Frame, combined, deparsed, printed, vector
from jmprior.render.export.text import call, comment
from jmprior.schemas.export import GLMM_LINKS

_WINDOWED = {"average": "area", "change": "Delta", "rate": "Delta"}
_FORMS = {"value": "value", "slope": "slope", "acceleration": "acceleration", **_WINDOWED}
_WRAPPERS: dict[tuple[Step, ...], str] = {
    (): "{}",
    (Log(),): "vlog({})",
    (Exp(),): "vexp({})",
    (Expit(),): "vexpit({})",
    (Abs(),): "vabs({})",
    (Power(0.5),): "vsqrt({})",
    **{(Power(exponent),): f"poly{exponent}({{}})" for exponent in (2, 3, 4)},
}
_LOG_OF_NEGATIVE = (
    "JMbayes2 takes vlog of a latent value at or below 0 to be about -708. With a negative coefficient, the sampler "
    "can trap subjects there at their event times and pull the estimate far from even a tight prior. A mixed model's "
    "trajectories do not show this: check the joint fit's own values at event times, or model the marker's log."
)
_WHY_LONGER = "Reweighting needs some hundreds of effective draws, which JMbayes2's default chains often lack."
_MODEL = "event_model, long_models, time_var = time_var, functional_forms = forms"


def plan(layout: Layout) -> PackageColumns:
    columns = PackageColumns(layout, "JMbayes2")
    for column in columns.latent:
        _check_term(columns, column)
    columns.require_constant(
        columns.of_covariates,
        "It takes covariates from a Cox fit, so only a marker's coefficient can vary over time.",
    )
    return columns


def write(priors: PackagePriors) -> Script:
    columns, layout = priors.columns, priors.columns.layout
    frame = Frame(columns, _without_form_names)
    # R orders a formula's terms by their number of factors.
    by_marker = [
        sorted(
            (column for column in columns.latent if column.markers[0].read.variable == marker),
            key=lambda column: len(column.markers) + column.multiplied,
        )
        for marker in layout.markers
    ]
    alphas, gammas = [column for own in by_marker for column in own], columns.of_covariates
    if priors.correlation(alphas, gammas).any():
        priors.refuse_dependence(columns.all, "It keeps the priors of covariates and of markers independent.")
    labels = {column: label for own in [*by_marker, gammas] for column, label in _labels(frame, own).items()}
    models = [f"long_{frame.names[marker]}" for marker in layout.markers]
    body = [
        *(
            f'stopifnot(identical(long_{frame.names[marker]}$family$link, "{GLMM_LINKS[family]}"))'
            for marker, family in layout.families.items()
        ),
        *call("long_models <- list(", models),
        *call("forms <- list(", ("~ " + " + ".join(labels[column] for column in own) for own in by_marker)),
        f"names(forms) <- {deparsed(map(frame.response, layout.markers))}",
        "",
        *comment(
            "JMbayes2 reports coefficients per unit, but applies priors to terms divided by their SDs. A short pilot "
            "fit gives those SDs. Give both calls of jm() the same data and model arguments."
        ),
        *call("pilot <- jm(", [_MODEL, "n_chains = 1L, n_iter = 200L, n_burnin = 100L"]),
        "s <- unlist(pilot$Wlong_sds)",
        f"stopifnot(length(s) == {len(alphas)})",
        *(_strata_check(frame) if layout.causes else []),
    ]
    parameters, precision = _normal(priors, alphas, "alpha")
    body += [
        *parameters,
        *call("priors <- list(", ["mean_alphas = list(alpha_mean * s)", f"Tau_alphas = list({precision})"]),
    ]
    event = "event_model: the coxph() fit of the event"
    if layout.causes:
        event += "s, on the data of crisk_setup() and with strata() of the cause"
    if gammas:
        event += f", with {' + '.join(labels[column] for column in gammas)} among its covariates"
        parameters, precision = _normal(priors, gammas, "gamma")
        body += [
            "",
            *comment("Covariates are scaled in the same way. Those not named here keep their default priors."),
            f"named <- match({deparsed(labels[column] for column in gammas)}, colnames(pilot$mcmc$gammas[[1]]))",
            "stopifnot(!anyNA(named))",
            "s <- pilot$W_sds[named]",
            *parameters,
            "priors$mean_gammas <- replace(pilot$priors$mean_gammas, named, gamma_mean * s)",
            "priors$Tau_gammas <- pilot$priors$Tau_gammas",
            f"priors$Tau_gammas[named, named] <- {precision}",
        ]
    longer = ["n_iter = 13000L, n_burnin = 1000L"] if priors.covered else []
    body += ["", *(comment(_WHY_LONGER) if longer else []), *call("fit <- jm(", [_MODEL, "priors = priors", *longer])]
    needs = [
        *(
            f"{name}: the {'mixed_model' if marker in layout.families else 'lme'}() fit of {frame.response(marker)}"
            for name, marker in zip(models, layout.markers, strict=True)
        ),
        event,
        *(f"{name}: a column of its data, 1 in the rows for {cause}, else 0" for cause, name in frame.causes.items()),
        "time_var: the name of the time column",
    ]
    logged = [column.source for column in alphas if any(factor.steps == (Log(),) for factor in column.markers)]
    caveats = [caveat(_LOG_OF_NEGATIVE, f"{layout.path(source)}.transform") for source in logged[:1]]
    return frame.script(priors, needs, labels, body, caveats)


def _strata_check(frame: Frame) -> list[str]:
    names = combined(f'"{name}"' for name in frame.causes.values())
    return [
        *comment("Each cause needs a baseline hazard of its own, so its column must mark just one of the strata."),
        "stratum <- pilot$model_data$strata",
        f"marked <- as.matrix(pilot$model_data$dataS[{names}])",
        f"stopifnot(crossprod(rowsum(marked, stratum) / tabulate(stratum)) == diag({len(frame.causes)}))",
    ]


def _without_form_names(name: str) -> str:
    """JMbayes2 searches a response's text for the names of its forms, and fits the wrong one if it finds any."""
    return re.sub("value|slope|area|velocity|acceleration|coefs|Delta|Dexp", lambda found: found[0].upper(), name)


def _check_term(columns: PackageColumns, column: PackageColumn) -> None:
    for read, steps in column.markers:
        if read.feature == "area":
            columns.refuse_term(column, "Its area() is a running mean, which is the feature average, not an integral.")
        if FEATURES[read.feature].kinetic:
            columns.refuse_term(column, "Its mixed models are linear. jmpost fits a Stein-Fojo curve.")
        if split_basis(steps)[1]:
            columns.refuse_term(column, "It takes a basis of time or of a covariate, but none of a latent value.")
        if read.feature not in _FORMS or read.lag:
            columns.refuse_term(column, f"It takes {', '.join(_FORMS)}, without a lag.")
        if steps not in _WRAPPERS:
            columns.refuse_term(
                column,
                "It takes one of log, sqrt, abs, exp, expit and the powers 2 to 4. Only a power or exp may follow "
                "centering, and neither exp nor expit may follow scaling.",
            )
        if read.feature == "average" and (steps or len(column.product) > 1):
            columns.refuse_term(
                column,
                "Its running mean is off by a constant when a fixed effect that varies in time has no random effect. "
                "The baseline hazard absorbs that in a plain average, but not in a product or under a transform.",
            )
        if steps and read.window:
            columns.refuse_term(column, "It drops the window of a transformed feature. Leave out one or the other.")
        windowed = [
            other for other in columns.layout.inputs if other.variable == read.variable and other.feature in _WINDOWED
        ]
        if read.window and len({other.window for other in windowed}) > 1:
            columns.refuse_term(column, "It uses one window for all of a marker's average, change and rate terms.")
        if read.feature == "rate" and steps:
            columns.refuse_term(column, "Under a transform it takes the change, and does not divide it by the time.")
        if read.feature == "rate" and any(other.feature == "change" for other in windowed):
            columns.refuse_term(column, "It takes a marker's change or its rate, but not both.")
    if len(column.markers) == 2:
        first, second = (factor.read for factor in column.markers)
        if first.variable != second.variable or first == second:
            columns.refuse_term(column, "It multiplies a feature by a covariate or by another feature of that marker.")


def _labels(frame: Frame, formula: Sequence[PackageColumn]) -> dict[PackageColumn, str]:
    """R names a product by its factors, in the order in which they first appear anywhere in the formula."""
    factors = {
        column: [_form(frame, factor) for factor in column.markers]
        + ([frame.covariate(column)] if column.multiplied else [])
        for column in formula
    }
    order = [text for texts in factors.values() for text in texts]
    return {column: ":".join(sorted(texts, key=order.index)) for column, texts in factors.items()}


def _form(frame: Frame, factor: Factor) -> str:
    read = factor.read
    arguments = [frame.response(read.variable)]
    if read.window:
        arguments.append(f"time_window = {printed(read.window)}")
    if read.feature == "change":
        arguments.append("standardise = FALSE")
    return _WRAPPERS[factor.steps].format(f"{_FORMS[read.feature]}({', '.join(arguments)})")


def _normal(priors: PackagePriors, block: Sequence[PackageColumn], name: str) -> tuple[list[str], str]:
    """Lines that state the prior per unit, and the expression for its precision per `s`."""
    accepted = "It takes untruncated normal priors; a lognormal on a hazard ratio is one."
    normals = [priors.named(column, ["normal"], accepted) for column in block]
    lines = [
        f"{name}_mean <- {vector(normal.location for normal in normals)}",
        f"{name}_sd <- {vector(normal.scale for normal in normals)}",
    ]
    correlation = priors.correlation(block, block)
    if np.count_nonzero(correlation) == len(block):
        return lines, f"diag(1 / ({name}_sd * s)^2, nrow = {len(block)})"
    if np.linalg.eigvalsh(correlation)[0] < 1e-10:
        priors.refuse_dependence(
            block,
            "It needs a precision matrix, and this prior is singular or nearly so. A centered power needs a term "
            "for each lower power.",
        )
    lines += call(f"{name}_correlation <- rbind(", map(vector, correlation))
    return lines, f"solve({name}_correlation) / outer({name}_sd * s, {name}_sd * s)"


def _draws(with_covariates: bool) -> list[str]:
    draws = "as.matrix(fit$mcmc$alphas), " + "as.matrix(fit$mcmc$gammas), " * with_covariates
    return [
        "chain <- rep(seq_along(fit$mcmc$alphas), each = nrow(fit$mcmc$alphas[[1]]))",
        *call("draws <- data.frame(", [f"{draws}.chain = chain", "check.names = FALSE"]),
    ]


def _menus(columns: PackageColumns) -> list[Menu]:
    return [Menu(columns.latent, correlated=True), Menu(columns.of_covariates, correlated=True)]


PACKAGE = Package(plan, write, _menus, _draws)
