"""What a validator makes: a request, the way to judge its answer, and other requests that must agree with it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from validation.checks import Check
from validation.judge import Contrast
from validation.oracle.precision import Json
from validation.simulated_trials import Simulation
from validation.with_r import Figures


@dataclass(frozen=True)
class Variant:
    """The same question put another way. The `view` of its answer must hold the figures in `want`."""

    kind: str
    request: Json
    want: Any
    view: Callable[[Json], Any] = lambda answer: answer
    # Where it is sent, if not where its trial is.
    operation: str | None = None


@dataclass(frozen=True)
class Trial:
    """`judge`, `variants`, `for_r`, `draws_for_r` and `simulations` each take the answer to `request`."""

    request: Json
    judge: Callable[[Json], Iterable[Check]] = lambda answer: ()
    variants: Callable[[Json], Iterable[Variant]] = lambda answer: ()
    for_r: Callable[[Json], list[Contrast]] = lambda answer: []
    draws_for_r: Callable[[Json], list[Figures]] = lambda answer: []
    simulations: Callable[[Json], list[Simulation]] = lambda answer: []
    # Where it is sent, if its validator is not named for an operation.
    operation: str | None = None
    # The code with which the request must be refused.
    refusal: str | None = None
    # Whether a problem document is a refusal that the docs allow for this request.
    excuses: Callable[[Json], bool] = lambda problem: False
