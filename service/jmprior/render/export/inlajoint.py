"""INLAjoint: one normal prior for all shared trajectories, and one for all shared random effects."""

from collections.abc import Iterable, Sequence

from jmprior.analyses.bare_columns import PackageColumn, Variable
from jmprior.render.export.columns import NO_TIME, NORMALS, Menu, Package, PackageColumns, PackagePriors
from jmprior.render.export.layout import Layout, Script
from jmprior.render.export.r import Frame, combined
from jmprior.render.export.text import call, literal

_RANDOM_EFFECTS = {"random_intercept": "1", "random_slope": "time"}
_LABELS = {
    "value": "CV",
    "slope": "CS",
    "acceleration": "CS2",
    "random_intercept": "SRE_Intercept",
    "random_slope": "SRE_time",
}
_STRUCTURES: dict[tuple[str, ...], str] = {
    (): "",
    ("value",): "CV",
    ("slope",): "CS",
    ("acceleration",): "CS2",
    ("value", "slope"): "CV_CS",
    ("random_intercept",): "SRE_ind",
    ("random_slope",): "SRE_ind",
    ("random_intercept", "random_slope"): "SRE_ind",
}
_FAMILIES = {name: name for name in ("poisson", "gamma", "binomial", "beta")} | {"negative_binomial": "nbinomial"}
_TERMS = (
    "For each marker it takes the value, the slope, both, the acceleration, or the random effects, with no lag, "
    "interaction, basis or nonlinear transform."
)


def plan(layout: Layout) -> PackageColumns:
    columns = PackageColumns(layout, "INLAjoint")
    for column in columns.latent:
        read, steps = column.product[0]
        if len(column.product) > 1 or steps or read.lag or read.feature not in _LABELS:
            columns.refuse_term(column, _TERMS)
    columns.require_constant(columns.all, NO_TIME)
    if layout.causes and (shared := [column for column in columns.all if not column.cause]):
        reason = "Each cause has its own coefficients, so every term needs a cause. jmbayes2 takes shared terms."
        columns.refuse_term(shared[0], reason)
    for marker in layout.markers:
        shared_effects = set()
        for own in _by_cause(columns, marker):
            if tuple(own) not in _STRUCTURES:
                columns.refuse_term([*own.values()][-1], _TERMS)
            if _STRUCTURES[tuple(own)] == "SRE_ind":
                shared_effects.add(tuple(own))
            if len(shared_effects) > 1:
                columns.refuse_term([*own.values()][-1], "A cause shares all of a marker's random effects, or none.")
    return columns


def write(priors: PackagePriors) -> Script:
    columns, layout = priors.columns, priors.columns.layout
    frame = Frame(columns)
    if columns.of_covariates:
        shared = "Covariates share priorFixed with the longitudinal models' fixed effects. Leave this term out."
        columns.refuse_term(columns.of_covariates[0], shared)
    structures, needs, checks = [], [], []
    labels: dict[PackageColumn, str] = {}
    for number, marker in enumerate(layout.markers, 1):
        hazards = _by_cause(columns, marker)
        structures.append(combined(f'"{_STRUCTURES[tuple(own)]}"' for own in hazards))
        for event, own in enumerate(hazards, 1):
            labels |= {column: f"{_LABELS[feature]}_L{number}_S{event}" for feature, column in own.items()}
        needs.append(f"formula_{frame.names[marker]}: the mixed model of {frame.response(marker)}")
        if features := [feature for feature in _RANDOM_EFFECTS if any(feature in own for own in hazards)]:
            # INLAjoint adds no intercept of its own, and fails on the "-1 +" with which lme4 removes one.
            effects = " + ".join(_RANDOM_EFFECTS[feature] for feature in features)
            needs[-1] += f". Every random effect is shared, so they must be exactly ({effects} | id)"
            checks.append(f'stopifnot(grepl("({effects} | ", deparse1(formula_{frame.names[marker]}), fixed = TRUE))')
    priors.require_independent()
    settings = [f"{name} = {_shared_normal(priors, block)}" for name, block in _blocks(columns).items() if block]
    events = {f"formula_{name}": f"the model of {cause}, " for cause, name in frame.causes.items()}
    needs += [
        f"{name}: {what}such as inla.surv(event_time, status) ~ 1"
        for name, what in (events or {"event_formula": ""}).items()
    ]
    needs.append("long_data, event_data: the data")
    if any(_feature(column) == "random_slope" for column in columns.all):
        time_var = '"time"'
        needs[-1] += ". Call the time column of long_data time, since a random slope's coefficient is named after it"
        needs.append("id_var: the name of the subject column")
    else:
        time_var = "time_var"
        needs.append("time_var, id_var: the names of the time and subject columns")
    glmms = frame.families(_FAMILIES)
    families = [f'"{glmms.get(marker, "gaussian")}"' for marker in layout.markers]
    formulas = _list(f"formula_{frame.names[marker]}" for marker in layout.markers)
    arguments = [
        f"formLong = {formulas}, dataLong = long_data",
        f"formSurv = {_list(events) if events else 'event_formula'}, dataSurv = event_data",
        f"timeVar = {time_var}, id = id_var, family = {combined(families)}",
        f"assoc = {_list(structures) if events else combined(structures)}",
        f"control = {_list(settings)}",
    ]
    return frame.script(priors, needs, labels, [*checks, *call("fit <- joint(", arguments)])


def _blocks(columns: PackageColumns) -> dict[str, list[PackageColumn]]:
    """The columns that share each of its priors."""
    return {
        "priorAssoc": [column for column in columns.latent if _feature(column) not in _RANDOM_EFFECTS],
        "priorSRE_ind": [column for column in columns.latent if _feature(column) in _RANDOM_EFFECTS],
    }


def _list(items: Iterable[str]) -> str:
    return f"list({', '.join(items)})"


def _by_cause(columns: PackageColumns, marker: Variable) -> list[dict[str, PackageColumn]]:
    """For each hazard, the marker's columns by feature."""
    own = {(each.cause, _feature(each)): each for each in columns.all if each.product[0].read.variable == marker}
    return [
        {feature: own[cause, feature] for feature in _LABELS if (cause, feature) in own}
        for cause in columns.layout.causes or (None,)
    ]


def _feature(column: PackageColumn) -> str:
    return column.product[0].read.feature


def _shared_normal(priors: PackagePriors, block: Sequence[PackageColumn]) -> str:
    accepted = "It takes an untruncated normal prior; a lognormal on a hazard ratio is one."
    first, *others = [priors.named(column, ["normal"], accepted) for column in block]
    for column, other in zip(block[1:], others, strict=True):
        if not first.same_as(other):
            priors.refuse(
                column,
                "It has one normal prior for all values and slopes, and one for all random effects. Per raw unit, "
                f"these terms have mean {literal(first.location)} with sd {literal(first.scale)}, and mean "
                f"{literal(other.location)} with sd {literal(other.scale)}. jmbayes2 and rstanarm take one for each.",
            )
    return f"list(mean = {literal(first.location)}, prec = {literal(first.precision)})"


PACKAGE = Package(
    plan,
    write,
    lambda columns: [Menu(own, [NORMALS._replace(alike=True)]) for own in _blocks(columns).values()],
    lambda _: [
        "draws <- data.frame(INLA::inla.hyperpar.sample(20000, fit), .chain = 1, check.names = FALSE)",
        'names(draws) <- sub("^Beta for ", "", names(draws))',
    ],
    [
        "INLAjoint has no draws, so the code takes them from INLA's approximate posterior of its hyperparameters. "
        "The reweighted figures rest on that approximation, most of all where the stated prior lies in its tails, "
        "and their error_estimate does not cover it."
    ],
)
