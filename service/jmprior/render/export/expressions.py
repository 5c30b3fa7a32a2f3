"""Transforms as expressions in each language."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

from jmprior.core.terms.steps import Step
from jmprior.core.terms.transforms import Hinge, Log, Power, Sqrt, Standardize
from jmprior.render.export.text import literal, plus


class Function(NamedTuple):
    """A function in each language, as a template for `str.format`. `bugs` serves JAGS and NIMBLE."""

    r: str
    stan: str
    bugs: str
    pymc: str


# By the kind of step. {0} is its input, and {1}, {2}… are its fields in order. Where a language lacks the function,
# write out its formula. Only log2 and log10 may be empty, since `Dialect` then divides a log.
FUNCTIONS = {
    "log": Function("log({})", "log({})", "log({})", "pt.log({})"),
    "log2": Function("log2({})", "log2({})", "", "pt.log2({})"),
    "log10": Function("log10({})", "log10({})", "", "pt.log10({})"),
    "exp": Function("exp({})", "exp({})", "exp({})", "pt.exp({})"),
    "sqrt": Function("sqrt({})", "sqrt({})", "sqrt({})", "pt.sqrt({})"),
    "abs": Function("abs({})", "abs({})", "abs({})", "pt.abs({})"),
    "power": Function("{}^{}", "pow({}, {})", "pow({}, {})", "{} ** {}"),
    "expit": Function("plogis({})", "inv_logit({})", "ilogit({})", "pt.expit({})"),
    "logit": Function("qlogis({})", "logit({})", "logit({})", "pm.math.logit({})"),
    "hinge": Function("pmax({}, 0)", "fmax({}, 0)", "max({}, 0)", "pt.maximum({}, 0)"),
    # These two are not steps. The first writes a fixed coefficient, and the second is 1 if its arguments are equal.
    "constant": Function("", "{}", "{}", 'pt.constant({}, dtype="float64")'),
    "equals": Function("", "({} == {})", "equals({}, {})", "pt.eq({}, {})"),
}


class Dialect(NamedTuple):
    # A field of `Function`.
    language: str
    number: Callable[[float], str] = literal
    slash: str = " / "

    def apply(self, function: str, *arguments: str) -> str:
        return str(getattr(FUNCTIONS[function], self.language)).format(*arguments)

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
                if base in (2, 10) and (named := self.apply(f"log{base:g}", inside)):
                    return named
                return self.divided(self.apply("log", inside), math.log(base))
            case Hinge(knot):
                return self.apply("hinge", text + plus(-knot, self.number))
            case Sqrt():
                return self.apply("sqrt", text)
            case Power(exponent):
                return self.apply("power", grouped(text), self.number(exponent))
        arguments = [text, *map(self.number, vars(step).values())]
        # A template with parameters may do arithmetic on its arguments, as asinh({0} / {1}) does.
        return self.apply(step.kind, *map(grouped, arguments) if vars(step) else arguments)

    def divided(self, text: str, by: float) -> str:
        return text if by == 1 else grouped(text) + self.slash + self.number(by)


def grouped(text: str) -> str:
    """In parentheses, unless it is a name or a call."""
    depth = 0
    for character in text:
        depth += (character in "([") - (character in ")]")
        if not depth and character in " ^-/*+":
            return f"({text})"
    return text
