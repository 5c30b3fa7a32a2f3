"""The one way to say that a question cannot be answered rightly."""

from collections.abc import Callable, Iterable
from types import TracebackType
from typing import Literal, TypeVar

_Item = TypeVar("_Item")
_Built = TypeVar("_Built")

RefusalCode = Literal[
    "invalid_request",
    "outside_domain",
    "start_required",
    "incompatible_units",
    "ambiguous_unit",
    "not_equivalent",
    "zero_contrast",
    "duplicate_terms",
    "measurement_required",
    "correlation_required",
    "infeasible_beliefs",
    "not_expressible",
    "limit_exceeded",
    "accuracy_not_reached",
]


class Refusal(Exception):
    """`message` names the cause and says what to send; `path` is the field at fault, such as `terms[0].unit`.

    The message must make sense to any caller. Advice that only an R caller needs goes in `r_hint`. `advice` ends the
    message, and is given apart where code that passes the refusal on may have use for the `reason` alone.
    """

    def __init__(
        self, code: RefusalCode, message: str, path: str = "", r_hint: str | None = None, advice: str = ""
    ) -> None:
        super().__init__(code, message, path)
        self.code = code
        self.reason, self.message = message, f"{message} {advice}" if advice else message
        self.path = path
        self.r_hint = r_hint

    def put_under(self, path: str) -> None:
        self.path = ".".join(part for part in (path, self.path) if part)

    def __str__(self) -> str:
        return f"{self.path}: {self.message}" if self.path else self.message


class within:
    """Prefix the path of any refusal raised inside, so that inner code need not know where its input came from."""

    def __init__(self, path: str) -> None:
        self.path = path

    def __enter__(self) -> None:
        pass

    def __exit__(self, kind: object, error: BaseException | None, traceback: TracebackType | None) -> None:
        if isinstance(error, Refusal):
            error.put_under(self.path)


def each_within(path: str, build: Callable[[_Item], _Built], items: Iterable[_Item]) -> list[_Built]:
    """`build` of each item, `within` a path such as "terms[{}]" that is filled in with the item's position."""
    built: list[_Built] = []
    try:
        for item in items:
            built.append(build(item))
    except Refusal as refusal:
        refusal.put_under(path.format(len(built)))
        raise
    return built
