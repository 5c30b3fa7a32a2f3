"""What a prior is worth in events, and what a number of events can show.

With D events, a term of SD σ and squared correlation R² with the other covariates, the estimate of its coefficient
has a variance of about 1 / (D σ² (1 − R²)) (Hsieh and Lavori, 2000).
"""

import numpy as np
from scipy import special

from jmprior.core.arrays import Array
from jmprior.core.distributions.expectations import integral
from jmprior.core.distributions.mixture import Mixture
from jmprior.core.distributions.symmetric import NORMAL
from jmprior.core.priors import Priors

APPROXIMATION = (
    "With D events, the coefficient's estimate is taken as normal with variance 1 / (D × term_sd² × (1 − r_squared)) "
    "(Hsieh and Lavori, 2000), and tested without the prior. This is a large-sample result for a marker known without "
    "error, so it overstates the power and the assurance of a noisy one, and understates the events needed."
)


def local_information(prior: Mixture) -> float | None:
    """The prior mean of −(log p)″, or None where the density has a kink, a jump or an atom."""
    if not all(piece.base.smooth for piece in prior.pieces):
        return None
    own = sum(piece.weight * piece.base.information / piece.scale**2 for piece in prior.pieces)
    if len(prior.pieces) == 1 or own == np.inf:
        return own
    # Mixing loses the variance of the components' scores at each point. The search is on a unit scale.
    size = min(piece.scale for piece in prior.pieces)
    unit = prior.moved(-prior.pieces[0].shift / size if prior.pieces[0].base.symmetric else 0.0, 1 / size)

    def lost(x: Array) -> Array:
        shares = np.array([piece.weight * piece.base.pdf(piece.standard(x)) / piece.scale for piece in unit.pieces])
        scores = np.where(shares > 0, [piece.base.score(piece.standard(x)) / piece.scale for piece in unit.pieces], 0.0)
        mean = np.nan_to_num((shares * scores).sum(axis=0) / shares.sum(axis=0))
        return np.nan_to_num((shares * (scores - mean) ** 2).sum(axis=0), posinf=0.0)  # type: ignore[no-any-return]

    return own - integral(lost, unit.landmarks, unit.support, negligible=1e-12 * own * size**2) / size**2


def critical_value(one_sided_level: float) -> float:
    return -float(special.ndtri(one_sided_level))


def assurance(prior: Mixture, standard_errors: Array, one_sided_level: float) -> Array:
    """The prior probability that the estimate is significantly positive, at each standard error."""
    with_error = Priors([prior, Mixture.of(NORMAL)])
    estimates = with_error.log_hazard_ratios(np.column_stack([np.ones(standard_errors.size), standard_errors]))
    return estimates.tails(critical_value(one_sided_level) * standard_errors[:, None])[1][:, 0]


def power(effect: float, standard_errors: Array, one_sided_level: float) -> Array:
    return special.ndtr(effect / standard_errors - critical_value(one_sided_level))


def events_needed(effect: float, information_per_event: float, one_sided_level: float, power: float) -> float:
    return float(np.square((critical_value(one_sided_level) + special.ndtri(power)) / effect) / information_per_event)
