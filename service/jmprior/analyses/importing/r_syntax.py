"""A parser for the R expressions that appear in the names of a fit's columns. Nothing is ever evaluated."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from typing import NoReturn

from jmprior.core.errors import Refusal
from jmprior.core.limits import MAGNITUDE

NAME = r"(?:[^\W\d_]|\.(?!\d))[\w.]*"
CALL_START = re.compile(rf"(?:{NAME}:::?)?{NAME}\(")
_TOKEN = re.compile(
    rf"""\s*(?:(?P<number>(?:[0-9]+\.?[0-9]*|\.[0-9]+)(?:[eE][-+]?[0-9]+)?)L?
    |(?:(?:base|stats|splines|survival|rms|Hmisc|JMbayes2):::?)?(?P<name>{NAME}) | `(?P<quoted>[^`\\]+)`
    |"(?P<text>(?:[^"\\]|\\.)*)" | (?P<symbol>[<>=!]=|%in%|[-+*/^:<>=!&|(),[\]]))""",
    re.VERBOSE,
)
# R's precedence, loosest first. A sign binds between `:` and `^`, and `!` between `&` and a comparison.
_BINARY = {"|": 1, "&": 2, **dict.fromkeys(("<", ">", "<=", ">=", "==", "!="), 4), "+": 5, "-": 5, "*": 6, "/": 6}
_BINARY |= {"%in%": 7, ":": 8, "^": 10}
_UNARY = {"!": 3, "-": 9, "+": 9}
_DEEPEST = 30


@dataclass(frozen=True)
class Name:
    name: str


@dataclass(frozen=True)
class Call:
    """A function or an operator, with each argument's name, which is empty where it goes by position."""

    function: str
    values: tuple["Node", ...]
    names: tuple[str, ...]


Node = float | bool | str | Name | Call
# Short for TRUE and FALSE, but also names that a variable may have.
SHORT_FLAGS = (Name("T"), Name("F"))


def unreadable(reason: str) -> NoReturn:
    raise Refusal("invalid_request", reason)


class _Parser:
    def __init__(self, text: str) -> None:
        self.text, self.position = text, 0

    def _peek(self) -> str:
        token = _TOKEN.match(self.text, self.position)
        return token["symbol"] or "" if token else ""

    def _take(self, symbol: str | None = None) -> re.Match[str]:
        token = _TOKEN.match(self.text, self.position)
        if not token or (symbol and token["symbol"] != symbol):
            self.fail()
        self.position = token.end()
        return token

    def fail(self) -> NoReturn:
        rest = self.text[self.position :].strip()
        unreadable(f"It is not R that can be read, from {rest[:30]!r} on." if rest else "It ends too soon.")

    def expression(self, loosest: int = 0, depth: int = 0) -> Node:
        left = self.operand(depth)
        while _BINARY.get(operator := self._peek(), -1) >= loosest:
            self._take()
            # A chain of operators nests as deeply as parentheses do. Only ^ groups from the right.
            depth += 1
            left = Call(operator, (left, self.expression(_BINARY[operator] + (operator != "^"), depth)), ("", ""))
        return left

    def operand(self, depth: int = 0) -> Node:
        if depth > _DEEPEST:
            raise Refusal("limit_exceeded", f"The limit is {_DEEPEST} levels of nesting.")
        if (symbol := self._peek()) and symbol != "(" and symbol not in _UNARY:
            self.fail()
        token = self._take()
        if symbol == "(":
            inside = self.expression(0, depth + 1)
            self._take(")")
            return inside
        if symbol:
            value = self.expression(_UNARY[symbol], depth + 1)
            return -value if symbol == "-" and isinstance(value, float) else Call(symbol, (value,), ("",))
        if token["number"]:
            if (size := float(token["number"])) > MAGNITUDE or 0 < size < 1 / MAGNITUDE:
                raise Refusal("limit_exceeded", "It has a number beyond 1e±100.")
            return size
        if token["text"] is not None:
            return token["text"]
        name = token["name"] or token["quoted"]
        if self._peek() == "(":
            return self._column_of(self._call(name, depth + 1))
        return {"TRUE": True, "FALSE": False}.get(name, Name(name))

    def _column_of(self, call: Call) -> Call:
        """The only indexing that is read is f(x)[, 2]."""
        if self._peek() != "[":
            return call
        self._take()
        self._take(",")
        if not (number := self._take()["number"]):
            self.fail()
        self._take("]")
        return Call("[", (call, number), ("", ""))

    def _call(self, function: str, depth: int) -> Call:
        self._take("(")
        names: list[str] = []
        values: list[Node] = []
        while self._peek() != ")":
            if values:
                self._take(",")
            name, value = "", self.expression(0, depth)
            if isinstance(value, Name) and self._peek() == "=":
                self._take()
                name, value = value.name, self.expression(0, depth)
            names.append(name)
            values.append(value)
        self._take()
        return Call(function, tuple(values), tuple(names))


def parse(text: str) -> Node:
    parser = _Parser(text)
    node = parser.expression()
    if text[parser.position :].strip():
        parser.fail()
    return node


def parse_operand(text: str) -> tuple[Node, int]:
    """The name or call that the text starts with, and where it ends."""
    parser = _Parser(text)
    return parser.operand(), parser.position


def arguments(call: Call, formals: Sequence[str]) -> dict[str, Node]:
    """Match arguments as R does: by whole name, then by a unique start of one, then by position. NULL is left out."""
    pairs = list(zip(call.names, call.values, strict=True))
    matched: dict[str, Node] = {}
    for name, value in sorted(pairs, key=lambda pair: (not pair[0], pair[0] not in formals)):
        free = [each for each in formals if each not in matched and each.startswith(name)]
        if name in formals:
            free = [each for each in free if each == name]
        if not free or (name and len(free) > 1):
            unreadable(f"{call.function}() is read only with the arguments {', '.join(formals)}, each given once.")
        matched[free[0]] = value
    if formals[0] not in matched:
        unreadable(f"{call.function}() lacks its argument {formals[0]}.")
    return {name: value for name, value in matched.items() if value != Name("NULL")} | {formals[0]: matched[formals[0]]}


def numbers(node: Node | None) -> tuple[float, ...] | None:
    """The numbers, if they are written out."""
    values = node.values if isinstance(node, Call) and node.function == "c" else (node,)
    written = tuple(value for value in values if isinstance(value, float))
    return written if len(written) == len(values) else None


def number_of(node: Node, what: str) -> float:
    if not isinstance(node, float):
        unreadable(f"Its {what} is not written as a number. Write the number into the column's name.")
    return node


def flag_of(node: Node, what: str) -> bool:
    if node in SHORT_FLAGS:
        return node == Name("T")
    if not isinstance(node, bool):
        unreadable(f"Its {what} is not written as TRUE or FALSE. Write which into the column's name.")
    return node


def variables_in(node: Node | None) -> set[str]:
    if isinstance(node, Call):
        return {name for value in node.values for name in variables_in(value)}
    return {node.name} if isinstance(node, Name) else set()
