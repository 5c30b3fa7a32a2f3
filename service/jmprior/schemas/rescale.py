"""POST /v1/rescale."""

from collections.abc import Sequence
from typing import Annotated

from typing_extensions import TypedDict

from jmprior.schemas.answers import Explained, HazardRatioRow
from jmprior.schemas.base import about
from jmprior.schemas.contrasts import ContrastTable
from jmprior.schemas.fitted import Fitted, FittedRequest
from jmprior.schemas.hazard_ratios import Levels
from jmprior.schemas.joint_priors import JointPriorSchema
from jmprior.schemas.terms import Term, Terms


class RescaleRequest(FittedRequest):
    """Terms with their priors, and the same terms described anew."""

    to: Annotated[
        Terms,
        about(
            "Each term described anew, in order, without a prior. "
            "A basis's knots and over_time carry over if left out, and causes do if none is named."
        ),
    ]
    contrasts: Annotated[ContrastTable | None, about("Contrasts to compare on, in the old terms' units.")] = None
    levels: Levels


class ChangeRow(TypedDict):
    """old term = factor × new term + offset. Both are null where coefficients mix."""

    name: Annotated[str, about("The new term's name.")]
    factor: Annotated[float | None, about("The new coefficient is this times the old.", "old term per new term")]
    offset: Annotated[float | None, about("The old coefficient times this goes into the baseline.", "the old term's")]
    new_coefficient: Annotated[str, about("The new coefficient, as a sum of the old ones.")]


class CompleteTerms(Explained):
    """A specification that can be posted to any operation as it is."""

    terms: Annotated[list[Term], about("The terms, with their priors.")]
    joint_prior: Annotated[JointPriorSchema | None, about("The prior of the terms that have none.")]
    causes: Annotated[list[str] | None, about("The competing events, if there are any.")]


class RescaleResponse(CompleteTerms):
    """The new terms, with priors that mean what the old ones did."""

    fitted: Annotated[Fitted | None, about("The fit of the new terms, if the request had one.")]
    changes: Annotated[list[ChangeRow], about("How each term changed.")]
    hazard_ratios: Annotated[Sequence[HazardRatioRow], about("The hazard ratios, which both descriptions share.")]
    if_unchanged: Annotated[
        Sequence[HazardRatioRow], about("The hazard ratios that keeping the old numbers would imply.")
    ]
