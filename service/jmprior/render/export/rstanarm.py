"""rstanarm's stan_jm: independent priors of one family, on coefficients in an order that it fixes."""

from collections.abc import Iterator, Sequence
from itertools import pairwise
from typing import NamedTuple

import numpy as np

from jmprior.analyses.bare_columns import Factor, PackageColumn, Variable
from jmprior.core.distributions.symmetric import NORMAL, student_t
from jmprior.core.findings import Finding
from jmprior.core.terms.transforms import Power
from jmprior.render.export.columns import NORMALS, Menu, Offer, Package, PackageColumns, PackagePriors
from jmprior.render.export.layout import Layout, Script, caveat
from jmprior.render.export.r import Frame, combined, deparsed, vector
from jmprior.render.export.text import call, comment

# In the order of stan_jm's coefficients within a marker.
_KINDS = ("etavalue", "etavalue_data", "etavalue_etavalue", "etaslope", "etaslope_data", "etaauc")
_FEATURES = {"value": "etavalue", "slope": "etaslope", "area": "etaauc"}
_FAMILIES = {"normal": "normal", "laplace": "laplace", "student_t": "student_t", "cauchy": "student_t"}
_MOST_MARKERS = 3
_GLMMS = {
    "poisson": 'poisson(link = "log")',
    "negative_binomial": 'neg_binomial_2(link = "log")',
    "gamma": 'Gamma(link = "log")',
    "binomial": 'binomial(link = "logit")',
}
# stan_jm's default prior on a covariate is normal(0, 2.5), which is also a t with infinite df.
_DEFAULTS = {"df": "Inf", "location": "0", "scale": "2.5"}


class _Slot(NamedTuple):
    """Sorts as stan_jm orders its coefficients. `partner` is a covariate's name or a marker's number."""

    marker: int
    kind: int
    rank: int = 0
    partner: str = ""


def plan(layout: Layout) -> PackageColumns:
    columns = PackageColumns(layout, "rstanarm", bare_covariates=True)
    columns.require_one_hazard()
    columns.require_constant(
        (column for column in columns.all if not _takes_time(column)),
        "It multiplies a plain value or slope, without a lag, by time itself: the kind linear. jmbayes2 takes any "
        "over_time of a marker.",
    )
    if len(markers := _in_order(columns)) > _MOST_MARKERS:
        columns.refuse(f"fits at most {_MOST_MARKERS} markers.", "terms")
    for (earlier, _), (slot, column) in pairwise(_slots(Frame(columns), markers).items()):
        if slot[:2] == earlier[:2] and _KINDS[slot.kind].endswith("_data"):
            columns.refuse_term(
                column, "It multiplies a value or a slope by one covariate at most, and time counts as one."
            )
    for marker in markers:
        _lag(columns, marker)
    return columns


def write(priors: PackagePriors) -> Script:
    columns = priors.columns
    frame, markers = Frame(columns), _in_order(columns)
    slots, lags = _slots(frame, markers), [_lag(columns, marker) for marker in markers]
    covariates = {frame.covariate(column): column for column in columns.of_covariates}
    for column in covariates.values():
        if len(column.product) > 1 or column.product[0].steps:
            columns.refuse_term(column, "It takes covariates as they are. Send the column that holds this one.")
    priors.require_independent()
    formulas = [f"formula_{frame.names[marker]}" for marker in markers]
    needs = [
        *(
            f"{name}: a mixed model, such as {frame.response(marker)} ~ time + (time | id)"
            for name, marker in zip(formulas, markers, strict=True)
        ),
        f"event_formula: such as survival::Surv(time, status) ~ {' + '.join(covariates) or 1}, with any others",
        "long_data, event_data: the data. A covariate that multiplies a marker must be in long_data too",
        "time_var, id_var: the names of the time and subject columns",
    ]
    glmms = frame.families(_GLMMS)
    arguments = [
        f"formulaLong = list({', '.join(formulas)}), dataLong = long_data",
        "formulaEvent = event_formula, dataEvent = event_data",
        "time_var = time_var, id_var = id_var",
        *([f"family = list({', '.join(glmms.get(marker, 'gaussian()') for marker in markers)})"] if glmms else []),
        f"assoc = list({', '.join(_assoc(list(slots), marker) for marker in range(len(formulas)))})",
        *([f"lag_assoc = {vector(lags)}"] if any(lags) else []),
        f"priorEvent_assoc = {_prior(priors, list(slots.values()))}",
    ]
    body = []
    if covariates:
        arguments.append(f"priorEvent = {_prior(priors, list(covariates.values()))}")
        body += [
            *comment(
                "priorEvent goes by position, over the columns that vary. Covariates not named here keep the default "
                "center and scale."
            ),
            "covariates <- names(which(apply(model.matrix(event_formula[-2], event_data), 2, sd) > 0))",
            f"named <- match({deparsed(covariates)}, covariates)",
            "stopifnot(!anyNA(named))",
            "placed <- function(stated, default) replace(rep(default, length(covariates)), named, stated)",
            "",
        ]
    body += [*call("fit <- stan_jm(", arguments), "prior_summary(fit)"]
    labels = {column: _fitted_name(slot) for slot, column in slots.items()}
    labels |= {column: f"Event|{label}" for label, column in covariates.items()}
    return frame.script(priors, needs, labels, body, list(_approximations(priors)))


def _takes_time(column: PackageColumn) -> bool:
    """stan_jm multiplies by bare columns of long_data. Time is the one that it evaluates between visits, lagged too."""
    (read, steps), *others = column.product
    return read.feature in ("value", "slope") and not (column.time or read.lag or steps or others)


def _in_order(columns: PackageColumns) -> list[Variable]:
    """stan_jm fails unless the later marker of a product has its value as a term, so any that has not goes first."""
    products = {column.product for column in columns.all if column.time is None}
    first = {
        factor.read.variable
        for column in columns.all
        if len(column.markers) == 2
        for factor in column.markers
        if (factor,) not in products
    }
    return sorted(columns.layout.markers, key=lambda marker: marker not in first)


def _slots(frame: Frame, markers: list[Variable]) -> dict[_Slot, PackageColumn]:
    return dict(sorted((_slot(frame, markers, column), column) for column in frame.columns.latent))


def _slot(frame: Frame, markers: list[Variable], column: PackageColumn) -> _Slot:
    factors = column.product
    if len(factors) == 1 and factors[0].steps == (Power(2),):
        factors = (Factor(factors[0].read),) * 2
    if not any(steps or read.window for read, steps in factors) and factors[0].read.feature in _FEATURES:
        own, other = factors[0].read, factors[-1].read
        marker, kind = markers.index(own.variable), _FEATURES[own.feature]
        if column.time is not None:
            return _Slot(marker, _KINDS.index(f"{kind}_data"), column.position, frame.time)
        if len(factors) == 1:
            return _Slot(marker, _KINDS.index(kind))
        if other.variable.covariate and f"{kind}_data" in _KINDS:
            return _Slot(marker, _KINDS.index(f"{kind}_data"), column.position, frame.names[other.variable])
        if own.feature == other.feature == "value":
            first, second = sorted([marker, markers.index(other.variable)])
            return _Slot(first, _KINDS.index("etavalue_etavalue"), second, str(second + 1))
    return frame.columns.refuse_term(
        column,
        "It takes a value, a slope, an area from time 0, the square of a value, a product of two values, and a value "
        "or slope times an untransformed covariate. It has no log of a latent value: modeled_as log is another model.",
    )


def _lag(columns: PackageColumns, marker: Variable) -> float:
    layout = columns.layout
    lags = [(column, read.lag) for column, read in enumerate(layout.inputs) if read.variable == marker]
    for column, lag in lags:
        if lag != lags[0][1]:
            columns.refuse("takes one lag for all of a marker's terms.", f"{layout.path(column)}.lag")
    return lags[0][1]


def _fitted_name(slot: _Slot) -> str:
    feature, _, times = _KINDS[slot.kind].partition("_")
    partner = {"": "", "data": f":{slot.partner}", "etavalue": f":Long{slot.partner}|etavalue"}[times]
    return f"Assoc|Long{slot.marker + 1}|{feature}{partner}"


def _typed(kind: int, partners: Sequence[str]) -> str:
    name = _KINDS[kind]
    if name.endswith("_data"):
        return f"{name}(~ {partners[0]})"
    return f"{name}({','.join(partners)})" if "_" in name else name


def _assoc(slots: Sequence[_Slot], marker: int) -> str:
    partners: dict[int, list[str]] = {}
    for slot in slots:
        if slot.marker == marker:
            partners.setdefault(slot.kind, []).append(slot.partner)
    return combined(f'"{_typed(kind, names)}"' for kind, names in partners.items())


def _prior(priors: PackagePriors, block: Sequence[PackageColumn]) -> str:
    accepted = (
        "It takes untruncated priors that are all normal, all Laplace, or all t and Cauchy: one family for the "
        "markers' terms, and one for covariates."
    )
    family = _FAMILIES[priors.named(block[0], list(_FAMILIES), accepted).family]
    alike = [name for name, group in _FAMILIES.items() if group == family]
    named = [priors.named(column, alike, accepted) for column in block]
    values = {"location": vector(each.location for each in named), "scale": vector(each.scale for each in named)}
    of_covariates = not block[0].markers
    if all(each.family == "cauchy" for each in named) and not of_covariates:
        family = "cauchy"
    elif family == "student_t":
        values = {"df": vector(each.shape for each in named), **values}
    if of_covariates:
        values = {name: f"placed({stated}, {_DEFAULTS[name]})" for name, stated in values.items()}
    return f"{family}({', '.join(f'{name} = {value}' for name, value in values.items())}, autoscale = FALSE)"


def _approximations(priors: PackagePriors) -> Iterator[Finding]:
    """rstanarm makes a t from a normal z by the Cornish-Fisher series Σ gₖ(z) / dfᵏ (Abramowitz and Stegun, 26.7.5)."""
    probabilities = np.array([0.975, 0.9995])
    z = NORMAL.ppf(probabilities)
    series = np.array(
        [
            z,
            (z**3 + z) / 4,
            (5 * z**5 + 16 * z**3 + 3 * z) / 96,
            (3 * z**7 + 19 * z**5 + 17 * z**3 - 15 * z) / 384,
            (79 * z**9 + 776 * z**7 + 1482 * z**5 - 1920 * z**3 - 945 * z) / 92160,
        ]
    )
    named = [priors.named(column, list(_FAMILIES), "") for column in priors.columns.all]
    for df in dict.fromkeys(each.shape for each in named if _FAMILIES[each.family] == "student_t"):
        used, exact = df ** -np.arange(5.0) @ series, student_t(df).ppf(probabilities)
        yield caveat(
            f"rstanarm only approximates a t prior. With {df:g} df, its 97.5% point is {used[0]:.4g} scales from the "
            f"center (exactly, {exact[0]:.4g}) and its 99.95% point {used[1]:.4g} (exactly, {exact[1]:.4g}). The "
            "target stan gives the exact prior."
        )


def _menus(columns: PackageColumns) -> list[Menu]:
    """A t is no cover here: stan_jm fits only a series for it, so weights from the exact density would be wrong."""
    heavy = Offer(["student_t", "cauchy"])
    # A Laplace cover of covariates would change the prior of those that the user adds.
    return [
        Menu(columns.latent, [NORMALS, Offer(["laplace"], ["laplace"]), heavy]),
        Menu(columns.of_covariates, [NORMALS, Offer(["laplace"]), heavy]),
    ]


_DRAWS = "draws <- as.data.frame(posterior::as_draws_df(as.array(fit$stanfit)))"
PACKAGE = Package(plan, write, _menus, lambda _: [_DRAWS])
