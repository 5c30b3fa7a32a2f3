"""The rows of JM's table of the event process, as summary() and coef(process = "Event") name them."""

import re

from jmprior.analyses.importing import labels
from jmprior.analyses.importing.facts import Facts, Part, PassedOver, Product, ask
from jmprior.analyses.importing.r_syntax import number_of, parse, unreadable
from jmprior.analyses.importing.variables import latent, numbered

_METHOD = re.compile(r"(weibull|piecewise|spline|Cox)-PH-a?GH", re.IGNORECASE)
_BASELINE = {"weibull": r"\(Intercept\)|log\(shape\)", "piecewise": r"log\(xi\.\d+\)", "spline": r"bs\d+(\(.*\))?"}
_ASSOCIATION = re.compile(r"Assoct(?P<derived>\.s)?(:(?P<times>.+?))?(\(lag=(?P<lag>[^()]+)\))?")


def read(column: str, facts: Facts) -> Product | PassedOver:
    if not (method := _METHOD.fullmatch(facts.method or "")):
        raise ask(
            "method",
            "JM gives the same names to an accelerated failure time model, whose coefficients are not log hazard "
            "ratios. Give the fit's method, which must be one of proportional hazards, such as weibull-PH-aGH.",
        )
    if re.fullmatch(_BASELINE.get(method[1].lower(), ""), column):
        return PassedOver("a parameter of the baseline hazard")
    if not (association := _ASSOCIATION.fullmatch(column)):
        if "Assoct" in column or column.startswith(("T.alpha", "T.Dalpha")):
            unreadable("Send the names that summary() gives to the event process, such as Assoct and Assoct.s.")
        return labels.fixed_product(column, facts)
    if (feature := facts.deriv_form if association["derived"] else "value") is None:
        raise ask("deriv_form", "It multiplies whatever derivForm defined. Say which feature that is, in deriv_form.")
    lag = number_of(parse(association["lag"] or "0"), "lag")
    multipliers = labels.fixed_product(association["times"], facts) if association["times"] else []
    return [Part(latent(numbered(1, facts), feature, facts, lag=lag)), *multipliers]
