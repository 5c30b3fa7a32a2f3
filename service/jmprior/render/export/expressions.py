"""Transforms as expressions in each language."""

import math
from collections.abc import Callable, Iterable, Mapping
from typing import NamedTuple

from jmprior.core.terms.steps import Step
from jmprior.core.terms.transforms import Hinge, Log, Power, Sqrt, Standardize
from jmprior.render.export.text import literal, plus


class Dialect(NamedTuple):
    """`functions` has a format for each kind of step that is not written `kind(x)`."""

    functions: Mapping[str, str]
    number: Callable[[float], str] = literal
    slash: str = " / "

    def apply(self, function: str, *arguments: str) -> str:
        return self.functions.get(function, function + "({})").format(*arguments)

    def expression(self, steps: Iterable[Step], text: str) -> str:
        for step in steps:
            text = self._step(step, text)
        return text

    def _step(self, step: Step, text: str) -> str:
        match step:
            case Standardize(center, scale):
                return self.divided(text + plus(-center, self.number), scale)
            case Log(reference, base):
                inside = self.divided(text, reference)
                if (named := f"log{base:g}") in self.functions and base in (2, 10):
                    return self.apply(named, inside)
                return self.divided(self.apply("log", inside), math.log(base))
            case Hinge(knot):
                return self.apply("hinge", text + plus(-knot, self.number))
            case Power(exponent) if not isinstance(step, Sqrt):
                return self.apply("power", grouped(text), self.number(exponent))
        return self.apply(step.kind, text)

    def divided(self, text: str, by: float) -> str:
        return text if by == 1 else grouped(text) + self.slash + self.number(by)


def grouped(text: str) -> str:
    """In parentheses, unless it is a name or a call."""
    depth = 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if not depth and character in " ^-/":
            return f"({text})"
    return text
