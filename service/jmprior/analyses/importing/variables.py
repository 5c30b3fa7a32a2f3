"""Arithmetic on one variable as a term's steps, and a submodel's response as a marker on its modeled scale."""

import math

from jmprior.analyses.importing.facts import Facts, Response, ask
from jmprior.analyses.importing.r_syntax import (
    Call,
    Name,
    Node,
    arguments,
    flag_of,
    number_of,
    unreadable,
    variables_in,
)
from jmprior.core.terms.steps import Step
from jmprior.core.terms.term import FEATURES, SCALES, Term
from jmprior.core.terms.transforms import Abs, Exp, Expit, Hinge, Log, Logit, Power, Sqrt, Square, Standardize
from jmprior.core.units import substance_of
from jmprior.core.wording import listed

_FUNCTIONS: dict[str, tuple[Step, ...]] = {
    "I": (),
    "log2": (Log(base=2.0),),
    "log10": (Log(base=10.0),),
    "log1p": (Standardize(-1.0, 1.0), Log()),
    "sqrt": (Sqrt(),),
    "exp": (Exp(),),
    "abs": (Abs(),),
    "plogis": (Expit(),),
    "qlogis": (Logit(),),
}
_SCALE_OF = {scale.onto: scale for scale in SCALES.values()}


def power(exponent: float) -> tuple[Step, ...]:
    return {1.0: (), 2.0: (Square(),), 0.5: (Sqrt(),)}.get(exponent, (Power(exponent),))


def steps_of(node: Node, facts: Facts) -> tuple[str, tuple[Step, ...]]:
    """The variable, and the steps from it to the expression."""
    if isinstance(node, Name):
        return node.name, ()
    if not isinstance(node, Call):
        unreadable("It has a constant where a variable should be.")
    inner, added = _outermost(node, facts)
    variable, steps = steps_of(inner, facts)
    match steps[-1:], added:
        case (Standardize(center, 1.0),), (Standardize(0.0, scale),):
            return variable, (*steps[:-1], Standardize(center, scale))
    return variable, steps + added


def _outermost(call: Call, facts: Facts) -> tuple[Node, tuple[Step, ...]]:
    match call.function, call.values:
        case function, (inner,) if function in _FUNCTIONS:
            return inner, _FUNCTIONS[function]
        case "log", _:
            given = arguments(call, ("x", "base"))
            return given["x"], (Log(base=number_of(given.get("base", math.e), "base")),)
        case "scale", _:
            return _scaled(call, facts)
        case ("+", (inner, float(constant))) | ("+", (float(constant), inner)):
            return inner, (Standardize(-constant, 1.0),)
        case "-", (inner, float(constant)):
            return inner, (Standardize(constant, 1.0),)
        case "/", (inner, float(constant)) if constant > 0:
            return inner, (Standardize(0.0, constant),)
        case "/", (float(constant), inner) if constant > 0:
            return inner, (Standardize(0.0, constant), Power(-1.0))
        case ("*", (inner, float(constant))) | ("*", (float(constant), inner)) if constant > 0:
            return inner, (Standardize(0.0, 1 / constant),)
        case "^", (inner, float(exponent)):
            return inner, power(exponent)
        case "^", (inner, Call("/", (float(above), float(below)))) if below:
            return inner, power(above / below)
        case ("pmax", (inner, 0.0)) | ("pmax", (0.0, inner)) if not any(call.names):
            match inner:
                case Call("-", (variable, float(knot))):
                    return variable, (Hinge(knot),)
            return inner, (Hinge(0.0),)
    if len(symbols := sorted(variables_in(call))) > 1 and (call.function == "pmax" or not call.function[0].isalpha()):
        unreadable(
            f"It has the symbols {listed(symbols)}, and is read only between one variable and a number. If one "
            "stands for a number, write the number in its place."
        )
    if not call.function[0].isalpha():
        unreadable(f"Its {call.function} is read only between one variable and a number, and must keep the sign.")
    return unreadable(
        f"{call.function}() is not read here. If this is a level of a factor, list the factor in factors."
    )


def _scaled(call: Call, facts: Facts) -> tuple[Node, tuple[Step, ...]]:
    given = arguments(call, ("x", "center", "scale"))
    if call in facts.scalings:
        return given["x"], (facts.scalings[call],)
    settled = []
    for name, neutral in (("center", 0.0), ("scale", 1.0)):
        value = given.get(name, True)
        if not isinstance(value, float) and flag_of(value, name):
            message = "scale() took its center or scale from the data. Give them in scalings."
            raise ask("scalings", message, "attr(scale(x), 'scaled:center') and 'scaled:scale' have them.")
        settled.append(value if isinstance(value, float) else neutral)
    return given["x"], (Standardize(*settled),)


def _on_scale(marker: str, steps: tuple[Step, ...], facts: Facts) -> Term | None:
    """The marker's value, if the steps are a shift and then a modeled scale."""
    shift = 0.0
    if steps and isinstance(steps[0], Standardize) and steps[0].scale == 1:
        shift, steps = -steps[0].center, steps[1:]
    if steps not in _SCALE_OF:
        return None
    substance = substance_of(marker, None, None)
    return Term(marker, facts.units.get(marker), substance, scale=_SCALE_OF[steps], shift=shift)


def covariate(variable: str, steps: tuple[Step, ...], facts: Facts) -> Term:
    """Steps go in the transform, so that contrasts are in the variable's own unit. Only a logit cannot."""
    split = steps.index(Logit()) + 1 if Logit() in steps else 0
    term = _on_scale(variable, steps[:split], facts)
    if term is None or Logit() in steps[split:]:
        unreadable("qlogis() is read only of a variable itself.")
    return term._replace(feature=FEATURES["covariate"], transform=steps[split:])


def numbered(number: int, facts: Facts) -> Response:
    """The response of a longitudinal submodel, counted from 1."""
    if not 1 <= number <= len(facts.responses):
        raise ask(
            "responses",
            f"The name does not show the marker of longitudinal submodel {number}, or its scale. List each submodel in "
            'responses, in order, such as {"response": "log(serBilir)", "link": "identity"}.',
        )
    return facts.responses[number - 1]


def latent(response: Response, feature: str, facts: Facts, lag: float = 0.0, window: float | None = None) -> Term:
    """A feature of the linear predictor of this response's submodel."""
    marker, steps = steps_of(response.meaning, facts)
    term = _on_scale(marker, steps + SCALES[response.link].onto, facts)
    if term is None or (steps and response.link != "identity"):
        unreadable(
            "A response is read as a variable, perhaps plus a constant, under one of log, log2, log10, sqrt and "
            "qlogis, or as a variable under a link. For a multiple of a marker, let the response stand for a "
            "variable, and give that a unit such as 10 mg/dL."
        )
    if term.unit is None:
        raise ask("units", f"Give the unit of {marker} in units.")
    return in_time(term._replace(feature=FEATURES[feature], lag=lag, window=window), facts)


def in_time(term: Term, facts: Facts, time_unit: str | None = None) -> Term:
    """With the data's unit of time if it needs one. In another `time_unit`, it is restated to keep its value."""
    if not term.timed:
        return term
    if facts.time_unit is None:
        raise ask("time_unit", "It depends on the unit in which the data count time. Give time_unit.")
    return term._replace(time_unit=facts.time_unit).in_time_unit(time_unit)
