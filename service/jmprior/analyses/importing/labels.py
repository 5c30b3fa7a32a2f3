"""The names that R's model.matrix() gives: labels joined by colons, each a variable or a call and then a suffix."""

import math
import re
from collections.abc import Iterator
from typing import NamedTuple

from jmprior.analyses.importing import splines
from jmprior.analyses.importing.facts import Facts, InCause, OfTime, Part, Product, ask
from jmprior.analyses.importing.intervals import interval
from jmprior.analyses.importing.r_syntax import (
    CALL_START,
    NAME,
    SHORT_FLAGS,
    Call,
    Name,
    Node,
    arguments,
    flag_of,
    parse_operand,
    unreadable,
    variables_in,
)
from jmprior.analyses.importing.variables import covariate, power, steps_of
from jmprior.core.terms.bases import Basis
from jmprior.core.terms.steps import Step
from jmprior.core.terms.transforms import COMPLEMENT, Log, Standardize
from jmprior.core.units import DAYS_PER

MANGLED = "It looks like a name whose punctuation R replaced with dots. Read the table with check.names = FALSE."
_FACTOR_CALLS = ("factor", "as.factor", "relevel", "cut")
_CONSTANTS = {"Inf", "NA", "NULL"}
_LOGICAL = ("<", ">", "<=", ">=", "==", "!=", "&", "|", "!", "%in%")
_POLYNOMIAL_CONTRAST = re.compile(r"(\.[LQC]|\^\d+)$")
# Two quantities, time and a cause.
_MOST_LABELS = 4


class Label(NamedTuple):
    """`node` is None for a bare name, in which nothing shows where the variable ends and a level begins."""

    text: str
    node: Node | None = None
    suffix: str = ""
    # The variable, where the request lists it as a factor. The suffix is then the level.
    factor: str | None = None


def split(column: str, facts: Facts) -> list[Label]:
    labels: list[Label] = []
    position = 0
    while position <= len(column):
        if len(labels) == _MOST_LABELS:
            unreadable(f"It is a product of more than {_MOST_LABELS} factors.")
        labels.append(label := _label(column[position:], facts))
        position += len(label.text) + 1
    return labels


def _label(rest: str, facts: Facts) -> Label:
    # A level can hold any character, so those that the request lists are matched first.
    factors = dict(facts.factors or {})
    if facts.cause_variable and facts.causes:
        factors[facts.cause_variable] = facts.causes
    listed = [
        Label(f"{variable}{level}", None, level, variable)
        for variable, levels in factors.items()
        if rest.startswith(variable)
        for level in levels
        if f"{rest}:".startswith(f"{level}:", len(variable))
    ]
    if len(listed) > 1:
        unreadable(
            f"It could begin with {listed[0].text!r} of {listed[0].factor} or {listed[1].text!r} of {listed[1].factor}."
        )
    if listed:
        return listed[0]
    node, end = parse_operand(rest) if CALL_START.match(rest) or rest.startswith("`") else (None, 0)
    suffix = rest[end:].partition(":")[0]
    return Label(rest[:end] + suffix, node, suffix if end else "")


def product(column: str, facts: Facts) -> Product:
    """A column that involves no latent marker."""
    return [part for label in split(column, facts) for part in parts(label, facts)]


def fixed_product(column: str, facts: Facts) -> Product:
    """A column of the event model's data. The fitter takes those as they stand, so none follows time."""
    return product(column, facts._replace(time_variable=None))


def parts(label: Label, facts: Facts) -> Product:
    if (cause := _cause(label, facts)) is not None:
        return [InCause(cause)]
    node = label.node if label.factor is None else parse_operand(label.factor)[0]
    if node is not None and label.suffix == "TRUE" and interval(node):
        return [_expression(node, "", facts)]
    if label.factor is not None:
        return [_level(label, label.factor, node, facts)]
    if node is None:
        return [_bare(label.text, facts)]
    if isinstance(node, Call) and node.function == "strata":
        raise ask(
            "cause_variable",
            "Its strata may be competing events or groups of subjects. For events, name their variable in "
            "cause_variable. For groups, list the call of strata() in factors.",
        )
    if label.suffix and (not isinstance(node, Call) or node.function in _FACTOR_CALLS or _is_logical(node)):
        if _POLYNOMIAL_CONTRAST.search(label.suffix):
            unreadable("It looks like a polynomial contrast of an ordered factor. Fit with treatment contrasts.")
        return [_indicator(label.text.removesuffix(label.suffix), label.suffix, node, facts)._replace(unexplained=True)]
    return [_expression(each, label.suffix, facts) for each in _multiplied(node)]


def _expression(node: Node, suffix: str, facts: Facts) -> Part | OfTime | InCause:
    """A numeric expression. Where it gives a matrix, the suffix says which column."""
    match node:
        case Call("[", (Call(function) as call, str(number))) if function in splines.FORMALS and not suffix:
            return _spline_column(call, _column_number(number) - 1, facts)
        case Call("rcs"):
            # rcs() marks its columns x, x', x'' and so on.
            return _spline_column(node, len(suffix) - len(suffix.rstrip("'")), facts)
        case Call(function) if function in splines.FORMALS:
            return _spline_column(node, _column_number(suffix) - 1, facts)
        case Call("poly"):
            given = arguments(node, ("x", "degree", "raw"))
            if not flag_of(given.get("raw", False), "raw"):
                unreadable("An orthogonal poly() mixes the powers by weights from the data. Fit with raw = TRUE.")
            variable, steps = steps_of(given["x"], facts)
            return _numeric(variable, steps + power(float(_column_number(suffix))), facts)
        case Name(name) if (cause := _cause(_label(name, facts), facts)) is not None:
            return InCause(cause)
    inner, basis = interval(node) or (node, None)
    found = _numeric(*steps_of(inner, facts), facts, basis)
    if suffix:
        unreadable(f"Nothing explains its ending {suffix!r}. If that is a level, list its factor in factors.")
    return found


def _is_logical(node: Node) -> bool:
    match node:
        case Call("I", (inner,)):
            return _is_logical(inner)
    return isinstance(node, Call) and node.function in _LOGICAL


def _multiplied(node: Node) -> Iterator[Node]:
    """The factors of I(a * b)."""
    match node:
        case Call("I", (inner,)):
            yield from _multiplied(inner)
        case Call("*", (left, right)) if variables_in(left) and variables_in(right):
            yield from _multiplied(left)
            yield from _multiplied(right)
        case _:
            yield node


def _cause(label: Label, facts: Facts) -> str | None:
    if (variable := facts.cause_variable) is None:
        return None
    for start in (f"strata({variable})", f"factor({variable})", f"as.factor({variable})"):
        if label.text.startswith(start):
            # strata() labels a level CR=dead, unless its variable is a factor.
            return label.text.removeprefix(start).removeprefix(f"{variable}=").strip()
    if label.factor is not None:
        return label.suffix if label.factor == variable else None
    if label.text == variable or variable in variables_in(label.node):
        unreadable(f"It uses {variable}, the cause_variable, as something other than a factor.")
    if label.node is None and facts.causes is None and label.text.startswith(variable):
        return None if label.text in facts.units else label.text.removeprefix(variable)
    return None


def _variables_behind(factor: Node | None) -> set[str]:
    match factor:
        case Call(function, (first, *_), ("" | "x", *_)) if function in _FACTOR_CALLS:
            return _variables_behind(first)  # The other arguments are breaks, labels and options.
        case Call(_, values, names):
            # T is TRUE as an option, as in na.rm = T. Elsewhere it may well be a tumor's stage.
            read = (value for value, name in zip(values, names, strict=True) if not (name and value in SHORT_FLAGS))
            return {variable for value in read for variable in _variables_behind(value)}
    return variables_in(factor) - _CONSTANTS


def _indicator(factor: str, level: str, node: Node | None, facts: Facts) -> Part:
    if facts.time_variable in (hidden := frozenset(_variables_behind(node))):
        unreadable("Periods of follow-up are read only as I(t >= a), or as JMbayes2's tv() with ord = 1.")
    return Part(covariate(factor + level, (), facts)._replace(range=(0.0, 1.0)), hidden=hidden, factor=factor)


def _level(label: Label, variable: str, node: Node | None, facts: Facts) -> Part:
    """A level's indicator is a covariate. The first level's is 1 minus the others, so it must move with them."""
    first, *others = (facts.factors or {})[variable]
    if label.suffix != first:
        return _indicator(variable, label.suffix, node, facts)
    if len(others) != 1:
        unreadable(
            f"{first} is the first of three or more levels of {variable}, and no term can be 1 minus the others' "
            "indicators. Fit the product with its main effect, with * in place of the colon."
        )
    other = _indicator(variable, others[0], node, facts)
    return other._replace(term=other.term._replace(transform=COMPLEMENT))


def _bare(text: str, facts: Facts) -> Part | OfTime:
    if text in facts.units or text == facts.time_variable:
        return _numeric(text, (), facts)
    if not re.match(NAME, text):
        unreadable(f"{text!r} does not start with a variable. If a level holds a colon, list its factor in factors.")
    if _POLYNOMIAL_CONTRAST.search(text) or re.search(r"'$| \* |\|", text):
        unreadable(
            f"{text!r} looks like a contrast of an ordered factor, or another package's name, and neither is read. If "
            "it is a numeric variable, give it a row in units."
        )
    return Part(covariate(text, (), facts), unexplained=facts.factors is None)


def _numeric(variable: str, steps: tuple[Step, ...], facts: Facts, basis: Basis | None = None) -> Part | OfTime:
    if variable != facts.time_variable:
        return Part(covariate(variable, steps, facts)._replace(basis=basis))
    time_unit = None
    if steps and isinstance(steps[0], Standardize) and not steps[0].center and facts.time_unit:
        days = steps[0].scale * DAYS_PER[facts.time_unit]
        time_unit = next((name for name, own in DAYS_PER.items() if math.isclose(own, days, rel_tol=1e-12)), None)
        steps = steps[1:] if time_unit else steps
    if steps and (basis or steps != (Log(),)):
        unreadable(f"Time is read only as {variable} in some unit of time, or as the log or a spline of that.")
    return OfTime(basis or Basis("log" if steps else "linear"), time_unit=time_unit)


def _column_number(suffix: str) -> int:
    """R numbers a matrix's columns, unless it has only one."""
    if not re.fullmatch(r"|[1-9][0-9]{0,2}", suffix):
        unreadable(f"Its ending {suffix!r} is not the number of a column.")
    return int(suffix or 1)


def _spline_column(call: Call, position: int, facts: Facts) -> Part | OfTime:
    inner, basis, unfitted = splines.spline(call, facts)
    if position >= (count := splines.width(basis) - unfitted):
        raise ask(
            "bases" if call in facts.bases else "", f"With these knots, {call.function}() has only {count} columns."
        )
    found = _numeric(*steps_of(inner, facts), facts, basis)
    if isinstance(found, OfTime):
        return found._replace(position=position, unfitted=unfitted)
    if unfitted:
        raise ask("time_variable", "tv() is read only as a function of follow-up time. Name that in time_variable.")
    return found._replace(position=position)
