"""What a validator makes: a request, the way to judge its answer, and other requests that must agree with it."""

from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import Any

from validation.checks import Check
from validation.judge import Contrast
from validation.oracle.precision import Json


@dataclass(frozen=True)
class Variant:
    """The same question put another way. The `view` of its answer must hold the figures in `want`."""

    kind: str
    request: Json
    want: Any
    view: Callable[[Json], Any] = lambda answer: answer


@dataclass(frozen=True)
class Trial:
    """`judge`, `variants` and `for_r` each take the answer to `request`."""

    request: Json
    judge: Callable[[Json], Iterable[Check]] = lambda answer: ()
    variants: Callable[[Json], Iterable[Variant]] = lambda answer: ()
    for_r: Callable[[Json], list[Contrast]] = lambda answer: []
    # The code with which the request must be refused.
    refusal: str | None = None
    # Whether a problem document is a refusal that the docs allow for this request.
    excuses: Callable[[Json], bool] = lambda problem: False
