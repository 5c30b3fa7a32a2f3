"""The mistake that rescaling prevents: the old priors, copied onto the new terms word for word."""

from functools import partial

from jmprior.analyses.implications import Implications, implications
from jmprior.analyses.rescaling.change import Rescaled
from jmprior.core.coefficients.priors import RatioFor
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal
from jmprior.core.terms.model import Model


def if_unchanged(old: Specification, rescaled: Rescaled, contrasts: Contrasts, coverages: list[float]) -> Implications:
    moved = contrasts._replace(differences=contrasts.differences @ rescaled.inverse.T)
    return implications(_with_numbers_kept(old, rescaled.specification.model), moved, coverages)


def _with_numbers_kept(old: Specification, new: Model) -> Specification:
    def reread(term: int, ratio_for: RatioFor) -> RatioFor:
        return RatioFor.read(new, term, ratio_for.row)

    if old.fit:
        return old._replace(model=new)
    try:
        priors = [prior and prior.with_rows(partial(reread, index)) for index, prior in enumerate(old.priors)]
    except Refusal:  # A hazard_ratio_for row means nothing to the new term, so the coefficient's prior is kept.
        return old._replace(model=new)
    return Specification.of(new, priors, old.joint)
