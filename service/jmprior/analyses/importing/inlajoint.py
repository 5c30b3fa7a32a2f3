"""INLAjoint's names, which end in the numbers of their longitudinal (_L) and survival (_S) submodels."""

import re

from jmprior.analyses.importing import labels
from jmprior.analyses.importing.facts import Facts, InCause, Part, PassedOver, Product, ask
from jmprior.analyses.importing.r_syntax import unreadable
from jmprior.analyses.importing.variables import latent, numbered

_FEATURES = {"CV": "value", "CS": "slope", "CS2": "acceleration", "SRE_Intercept": "random_intercept"}
_COEFFICIENT = re.compile(r"(Beta for )?(?P<stem>.+?)(_L(?P<marker>\d{1,3}))?_S(?P<event>[1-9]\d?)")
_BASELINE = re.compile(r"(Intercept|[A-Z][\w ]+ \((variance|shape|scale|rate)\))_S\d+")


def read(column: str, facts: Facts) -> Product | PassedOver:
    if re.fullmatch(r".*_L\d+", column):
        return PassedOver("a parameter of a longitudinal submodel")
    if _BASELINE.fullmatch(column):
        return PassedOver("a parameter of the baseline hazard")
    if not (found := _COEFFICIENT.fullmatch(column)):
        unreadable("It does not end in the number of a submodel, as CV_L1_S1 does.")
    stem, event = found["stem"], int(found["event"])
    if event > len(facts.causes or [None]):
        raise ask("causes", f"It is of survival submodel {event}. Name each submodel's event, in order, in causes.")
    cause = [InCause(facts.causes[event - 1])] if facts.causes else []
    if not found["marker"]:
        # Its covariates go into a formula again, so they are plain names, with .X. for a colon.
        if not re.fullmatch(r"[\w.:]+", stem) or found[1] or (stem.startswith("ID") and stem not in facts.units):
            unreadable(
                "It looks like a frailty or a cure model's. If it is a numeric variable, give it a row in units."
            )
        return [*labels.fixed_product(stem.replace(".X.", ":"), facts), *cause]
    features = _FEATURES | ({f"SRE_{facts.time_variable}": "random_slope"} if facts.time_variable else {})
    if stem.startswith("SRE_") and facts.time_variable is None and stem not in features:
        raise ask("time_variable", "It is a random slope if its variable is time. Name that in time_variable.")
    if stem not in features:
        unreadable("Only CV, CS, CS2, and the SRE_ind of an intercept or of time, are features of a term.")
    return [Part(latent(numbered(int(found["marker"]), facts), features[stem], facts)), *cause]
