"""POST /v1/compare."""

from collections.abc import Sequence
from typing import Annotated

from typing_extensions import TypedDict

from jmprior.analyses.package_defaults import PACKAGE_DEFAULTS
from jmprior.schemas import limits
from jmprior.schemas.answers import CoefficientRow, Findings, HazardRatioRow, Interpretation, ProbabilityRow
from jmprior.schemas.base import Label, OneOf, Positive, TimeUnit, about
from jmprior.schemas.fitted import FittedRequest
from jmprior.schemas.hazard_ratios import Judged, Levels, SomeContrasts, Thresholds
from jmprior.schemas.joint_priors import JointPriorSchema
from jmprior.schemas.priors import PriorSchema
from jmprior.schemas.terms import Terms
from jmprior.schemas.wire import Wire

Name = Annotated[str, about("The specification's name.")]


class Change(Wire):
    """Another prior for one term."""

    term: Annotated[Label | None, about("The term's name. It may be left out if there is one term.")] = None
    prior: Annotated[PriorSchema, about("Its prior.")]


class Alternative(Wire):
    """Another specification: other priors, other terms, or a fitting package's default."""

    name: Annotated[Label | None, about("Its name in the table. Generated if left out.")] = None
    terms: Annotated[Terms | None, about("Its own terms. Defaults to the request's, without their priors.")] = None
    priors: Annotated[
        list[PriorSchema] | None, about("A prior for each term, in order.", min_length=1, max_length=limits.TERMS)
    ] = None
    changes: Annotated[
        list[Change] | None,
        about("Other priors for some terms. The rest keep the request's.", min_length=1, max_length=limits.TERMS),
    ] = None
    joint_prior: Annotated[JointPriorSchema | None, about("The prior of its terms that have none.")] = None
    default_of: Annotated[
        Annotated[str, OneOf(PACKAGE_DEFAULTS)] | None, about("The package whose default prior is wanted.")
    ] = None
    term_sds: Annotated[
        list[Positive] | None,
        about(
            "The SD of each coefficient's term or column, for a default that scales by it. Else from reference_sd.",
            "each term's",
            max_length=limits.COEFFICIENTS,
        ),
    ] = None

    def shown_name(self, place: int) -> str:
        return self.name or (PACKAGE_DEFAULTS[self.default_of].name if self.default_of else f"alternative {place + 1}")


Alternatives = Annotated[
    list[Alternative],
    about("The specifications to compare with.", max_length=limits.ALTERNATIVES, default_factory=list),
]


DataTimeUnit = Annotated[
    TimeUnit | None, about("The unit of time in the data, for a package's default. Defaults to the terms'.")
]


class CompareRequest(Judged, FittedRequest):
    """A specification, its alternatives, and contrasts. Its prior and its fit are shown, if it has them."""

    name: Annotated[Label, about("This specification's name in the table.")] = "stated"
    alternatives: Alternatives
    time_unit: DataTimeUnit = None
    contrasts: Annotated[SomeContrasts, about("The contrasts. For every alternative, units default to these terms'.")]
    levels: Levels
    thresholds: Thresholds


class ComparedRow(HazardRatioRow):
    """One specification and contrast, at one level."""

    specification: Name


class ComparedProbabilityRow(ProbabilityRow):
    """One specification and contrast, at one threshold."""

    specification: Name


class ComparedCoefficientRow(CoefficientRow):
    """How one term of one specification was understood."""

    specification: Name


class CompareResponse(TypedDict):
    """The same contrasts under each specification."""

    hazard_ratios: Annotated[Sequence[ComparedRow], about("A row per specification, contrast, cause and level.")]
    probabilities: Annotated[
        Sequence[ComparedProbabilityRow], about("A row per specification, contrast, cause and threshold.")
    ]
    coefficients: Annotated[Sequence[ComparedCoefficientRow], about("A row per specification and term.")]
    findings: Findings
    interpretation: Interpretation
