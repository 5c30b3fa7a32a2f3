"""The columns of as.matrix() of a stan_jm fit, which number the markers and do not name them."""

import re

from jmprior.analyses.importing import labels
from jmprior.analyses.importing.facts import Facts, OfTime, Part, PassedOver, Product
from jmprior.analyses.importing.r_syntax import unreadable
from jmprior.analyses.importing.variables import latent, numbered, power
from jmprior.core.terms.term import SCALES
from jmprior.core.terms.transforms import Standardize

_FEATURES = {"value": "value", "slope": "slope", "auc": "area"}
_ASSOCIATION = re.compile(r"Long(\d)\|(eta|mu)(value|slope|auc)")
_LONGITUDINAL = re.compile(r"Long\d\|.*|(b|Sigma)\[.*\]")
_BASELINE = re.compile(r"Event\|(\(Intercept\)|weibull-shape|(b-splines|piecewise)-coef\d+)")
_ASSUMED = (
    "The names do not show stan_jm's lag_assoc or scale_assoc. Where responses gives no lag or scale_assoc, the fit is "
    "taken to have none."
)


def read(column: str, facts: Facts) -> Product | PassedOver:
    if _LONGITUDINAL.fullmatch(column):
        return PassedOver("a parameter of a longitudinal submodel")
    if _BASELINE.fullmatch(column):
        return PassedOver("a parameter of the baseline hazard")
    if re.match(r"(Assoc|Event|Long\d)\.", column):
        unreadable(labels.MANGLED)
    if column.startswith("Event|"):
        return labels.fixed_product(column.removeprefix("Event|"), facts)
    own, _, other = column.removeprefix("Assoc|").partition(":")
    if not column.startswith("Assoc|") or not (association := _ASSOCIATION.fullmatch(own)):
        unreadable("Its start is not Event|, or Assoc|Long1| and one of etavalue, etaslope, etaauc, muvalue and muauc.")
    part = _part(association, facts)
    if partner := _ASSOCIATION.fullmatch(other):
        if any(numbered(int(each[1]), facts).scale_assoc not in (None, 1) for each in (association, partner)):
            unreadable("With a product of markers, stan_jm can apply scale_assoc to the wrong terms.")
        if (second := _part(partner, facts)) != part:
            return [part, second]
        return [part._replace(term=part.term._replace(transform=part.term.transform + power(2.0)))]
    multipliers = labels.product(other, facts) if other else []
    if part.term.lag and any(isinstance(each, OfTime) for each in multipliers):
        unreadable("stan_jm lags the time in this product as it lags the marker, and over_time has no lag.")
    return [part, *multipliers]


def _part(association: re.Match[str], facts: Facts) -> Part:
    """`eta` is the linear predictor, and `mu` the mean, which is the inverse link of it."""
    number, scale, kind = association.groups()
    response = numbered(int(number), facts)
    steps = SCALES[response.link].back if scale == "mu" else ()
    if steps and kind != "value":
        unreadable(f"It is the {_FEATURES[kind]} of the mean, and a term takes features of the linear predictor only.")
    if response.scale_assoc not in (None, 1):
        steps += (Standardize(0.0, 1 / (response.scale_assoc or 1)),)
    term = latent(response, _FEATURES[kind], facts, lag=response.lag or 0.0)
    return Part(term._replace(transform=steps), caveat=_ASSUMED * (None in (response.lag, response.scale_assoc)))
