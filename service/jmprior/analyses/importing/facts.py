"""What a fit's names leave out and the request states, and what a name is read as."""

from collections.abc import Mapping, Sequence
from typing import NamedTuple

from jmprior.analyses.importing.r_syntax import Node
from jmprior.core.errors import Refusal
from jmprior.core.terms.bases import Basis
from jmprior.core.terms.steps import Step
from jmprior.core.terms.term import Term


class Response(NamedTuple):
    """The left side of a longitudinal submodel: as the fit writes it, and as a function of the marker."""

    written: Node
    meaning: Node
    link: str
    lag: float | None = None
    scale_assoc: float | None = None


class Spread(NamedTuple):
    column: str
    sd: float | None
    lower: float | None
    upper: float | None


class Facts(NamedTuple):
    units: Mapping[str, str]
    time_unit: str | None
    time_variable: str | None
    cause_variable: str | None
    causes: Sequence[str] | None
    responses: Sequence[Response]
    # Each factor's levels. None where the request does not say which variables are factors.
    factors: Mapping[str, Sequence[str]] | None
    # The knots and the boundary of a call, and the step that a call of scale() makes.
    bases: Mapping[Node, tuple[Sequence[float], Sequence[float]]]
    scalings: Mapping[Node, Step]
    spreads: Sequence[Spread]
    covariates: Sequence[str] | None
    method: str | None
    deriv_form: str | None


class Part(NamedTuple):
    """One factor of a column's product: a term, or with a basis that term's column at `position`, from 0."""

    term: Term
    position: int = 0
    # A bare name that the request does not explain: a number, a factor's level, a cause or time.
    unexplained: bool = False
    # The variables behind an indicator, such as age for I(age > 65)TRUE. The term does not move with them.
    hidden: frozenset[str] = frozenset()
    caveat: str = ""
    # An indicator's factor as the formula writes it, such as factor(stage) or I(stage == 4).
    factor: str = ""


class OfTime(NamedTuple):
    basis: Basis
    position: int = 0
    # How many of the basis's last columns the fit has no coefficient for.
    unfitted: int = 0
    # The unit in which the function counts time, if not the data's.
    time_unit: str | None = None


class InCause(NamedTuple):
    cause: str


Product = list[Part | OfTime | InCause]


class PassedOver(NamedTuple):
    reason: str


def ask(field: str, message: str, r_hint: str | None = None) -> Refusal:
    """A refusal that the request's `field` would lift."""
    return Refusal("invalid_request", message, field, r_hint)
