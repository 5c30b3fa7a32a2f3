"""jmpost's Stan parameters. What a link means depends on the longitudinal model."""

import re

from jmprior.analyses.importing import labels
from jmprior.analyses.importing.facts import Facts, Part, PassedOver, Product, ask
from jmprior.analyses.importing.r_syntax import unreadable
from jmprior.analyses.importing.variables import latent, numbered
from jmprior.core.terms.steps import Step
from jmprior.core.terms.transforms import Log

_Links = dict[str, tuple[str, tuple[Step, ...]]]
_OF_EVERY_MODEL: _Links = {"link_identity": ("value", ()), "link_dsld": ("slope", ())}
_BY_MODEL: dict[str, _Links] = {
    "LongitudinalSteinFojo": {
        "link_growth": ("growth_rate", (Log(),)),
        "link_shrinkage": ("shrinkage_rate", (Log(),)),
        "link_ttg": ("time_to_growth", ()),
    },
    "LongitudinalRandomSlope": {"link_growth": ("slope", ())},
}
_OTHER_PARAMETER = re.compile(
    r"(lm_(sf|gsf|rs|clbr)|sm_(exp|gamma|loglogis|weibull))_.+|(link_coefficients|link_function_inputs|pars_os|log_lik"
    r"|long_obvs_log_lik|os_subj_log_lik|os_cov_contribution|log_surv_fit_at_obs_times|Ypred)\[[\d,]+\]"
)


def read(column: str, facts: Facts) -> Product | PassedOver:
    if (method := (facts.method or "").lower()) and not method.startswith("longitudinal"):
        raise ask("method", "For jmpost this is the longitudinal model, such as LongitudinalSteinFojo.")
    if _OTHER_PARAMETER.fullmatch(column):
        return PassedOver("a parameter of the longitudinal model or of the baseline hazard, or a derived quantity")
    if found := re.fullmatch(r"beta_os_cov\[([1-9]\d{0,5})\]", column):
        if int(found[1]) > len(names := facts.covariates or ()):
            message = "The name does not show its covariate. List the event model's columns, in order, in covariates."
            raise ask("covariates", message, "covariates() of the DataSurvival() gives them.")
        return labels.fixed_product(names[int(found[1]) - 1], facts)
    links = _OF_EVERY_MODEL | next((own for model, own in _BY_MODEL.items() if model.lower() == method), {})
    if column in links:
        feature, steps = links[column]
        return [Part(latent(numbered(1, facts), feature, facts)._replace(transform=steps))]
    if models := [model for model, own in _BY_MODEL.items() if column in own]:
        raise ask("method", f"Its meaning depends on the model. It is read where method is {' or '.join(models)}.")
    return unreadable("It is none of jmpost's own links, nor a beta_os_cov.")
