"""The steps of a term's transform."""

import math
from typing import Annotated, Literal, get_args

from pydantic import Field

from jmprior.core.errors import Refusal
from jmprior.core.terms import transforms
from jmprior.core.terms.steps import Step
from jmprior.schemas.base import Number, Positive, about
from jmprior.schemas.wire import Wire, tagged

_INPUT = "that of the step's input"


class StandardizeStep(Wire):
    """(x − center) / scale."""

    kind: Annotated[Literal["standardize"], about("The kind of step.")] = "standardize"
    center: Annotated[Number, about("Subtracted first; 0 for none.", _INPUT)]
    scale: Annotated[Positive, about("The divisor; 1 for none.", _INPUT)]

    def build(self) -> Step:
        return transforms.Standardize(self.center, self.scale)


class LogStep(Wire):
    """The log of x / reference."""

    kind: Annotated[Literal["log"], about("The kind of step.")] = "log"
    reference: Annotated[Positive, about("The level at which the log is zero.", _INPUT)] = 1.0
    base: Annotated[Positive, about("The log's base.", "none")] = math.e

    def build(self) -> Step:
        if self.base == 1:
            raise Refusal("invalid_request", "A log's base cannot be 1. Leave it out for e.", "base")
        return transforms.Log(self.reference, self.base)


class PowerStep(Wire):
    """x to a power. Unless the exponent is whole, x cannot be negative."""

    kind: Annotated[Literal["power"], about("The kind of step.")] = "power"
    exponent: Annotated[Number, Field(ge=-100, le=100), about("The exponent, which cannot be 0.", "none")]

    def build(self) -> Step:
        if abs(self.exponent) < 1e-6:
            raise Refusal("invalid_request", "x to the power 0 is a constant. For the log, use kind log.", "exponent")
        return {2.0: transforms.Square(), 0.5: transforms.Sqrt()}.get(self.exponent) or transforms.Power(self.exponent)


class HingeStep(Wire):
    """max(x − knot, 0)."""

    kind: Annotated[Literal["hinge"], about("The kind of step.")] = "hinge"
    knot: Annotated[Number, about("Where the term starts to rise.", _INPUT)]

    def build(self) -> Step:
        return transforms.Hinge(self.knot)


_PLAIN_STEPS = {
    step.kind: step
    for step in (transforms.Square(), transforms.Sqrt(), transforms.Exp(), transforms.Expit(), transforms.Abs())
}


class PlainStep(Wire):
    """The function of x that the kind names."""

    kind: Annotated[Literal["square", "sqrt", "exp", "expit", "abs"], about("The kind of step.")]

    def build(self) -> Step:
        return _PLAIN_STEPS[self.kind]


AnyStep = StandardizeStep | LogStep | PowerStep | HingeStep | PlainStep
KINDS: dict[str, type[Wire]] = {
    kind: schema for schema in get_args(AnyStep) for kind in get_args(schema.model_fields["kind"].annotation)
}
TransformStep = Annotated[AnyStep, Field(discriminator="kind"), tagged("kind", KINDS)]
