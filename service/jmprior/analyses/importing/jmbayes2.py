"""JMbayes2's alphas and gammas. It finds forms by searching their text, so some names do not say what was fitted."""

import re
from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jmprior.analyses.importing import labels, splines
from jmprior.analyses.importing.facts import Facts, Part, PassedOver, Product, Response, ask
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
from jmprior.analyses.importing.variables import latent, power
from jmprior.core.terms.steps import Step
from jmprior.core.terms.transforms import Abs, Exp, Expit, Log

# Each form's arguments, in the order in which JMbayes2 computes the forms.
_FORMS = {
    "value": ("x",),
    "slope": ("x", "eps", "direction"),
    "area": ("x", "time_window"),
    "velocity": ("x", "eps", "direction"),
    "acceleration": ("x",),
    "coefs": ("x", "zero_ind"),
    "Delta": ("x", "time_window", "standardise"),
}
_WRAPPERS: dict[str, tuple[Step, ...]] = {
    "vlog": (Log(),),
    "vexp": (Exp(),),
    "Dexp": (Exp(),),
    "vexpit": (Expit(),),
    "vabs": (Abs(),),
    "vsqrt": power(0.5),
    **{f"poly{exponent}": power(float(exponent)) for exponent in (2, 3, 4)},
}
# A difference over a step this short is JMbayes2's derivative.
_DERIVATIVE_STEP = 0.001
# What a wrapped form is computed with: the wrapper drops the attributes that hold the form's own arguments.
_WHEN_DROPPED = {"eps": 0.0, "time_window": None, "standardise": False}
_BEFORE_ZERO = (
    "A slope that looks back is read as a rate. Until its eps has passed, JMbayes2 reads the trajectory before time 0, "
    "where a rate stops at 0. Contrasts are not affected, but curved trajectories differ that early."
)
_OTHER_PARAMETER = re.compile(r"(tau_)?bs_gammas(_\d+)?|D\[\d+, \d+\]|sigmas_\d+|sigma_frailty|frailty:.*")
# make.names() turns each parenthesis and colon into a dot, so a call ends in a dot that is last or precedes another.
_MANGLED = re.compile(rf"(^|\.)({'|'.join(_FORMS)})\..+\.($|\.)")


class _Form(NamedTuple):
    name: str
    response: Node
    # The settings that it takes. An `eps` of 0 is a derivative, and any other a difference that looks back.
    settings: dict[str, float | bool | None]
    steps: tuple[Step, ...]


def read(column: str, facts: Facts) -> Product | PassedOver:
    if _OTHER_PARAMETER.fullmatch(column):
        return PassedOver("a parameter of the baseline hazard, a variance or the frailty")
    found = [(label, _form(label)) for label in labels.split(column, facts)]
    for label, _ in found:
        if not (label.node or label.factor or label.text in facts.units) and _MANGLED.search(label.text):
            unreadable(f"{labels.MANGLED} If it is a numeric variable, give it a row in units.")
    forms = [form for _, form in found if form]
    if len({form.response for form in forms}) > 1 or len({form.name for form in forms}) < len(forms):
        unreadable("JMbayes2 multiplies only different forms of one marker. It left a factor of this product out.")
    product: Product = []
    for label, form in found:
        if forms and not form:
            _require_fixed_function(label.node)
        product += [_part(form, facts)] if form else labels.parts(label, facts)
    quantities = sum(isinstance(part, Part) for part in product)
    if any(form.name == "area" and (form.steps or quantities > 1) for form in forms):
        unreadable(
            "JMbayes2's area() is off by a constant when a fixed effect that varies in time has no random effect. The "
            "baseline hazard absorbs that in a plain term, but not in a product or under a transform."
        )
    return product


def conflicts(columns: Sequence[str], facts: Facts) -> Iterator[tuple[str, str]]:
    """Each column whose meaning the marker's other columns change, with the reason."""
    by_response: dict[Node, list[tuple[str, _Form]]] = {}
    for column in columns:
        for form in filter(None, map(_form, labels.split(column, facts))):
            by_response.setdefault(form.response, []).append((column, form))
    for response, own in by_response.items():
        first: dict[str, tuple[str, float | bool | None]] = {}
        used = [name for name in _FORMS if any(form.name == name for _, form in own)]
        computed = [name for name in _FORMS if name in used or any(name in each for each in variables_in(response))]
        for column, form in own:
            if (actual := computed[used.index(form.name)]) != form.name:
                yield (
                    column,
                    f"JMbayes2 found a form in the response's name, and fitted {actual}(). Rename it and refit.",
                )
            for setting, value in form.settings.items():
                other, earlier = first.setdefault(setting, (column, value))
                if value != earlier:
                    yield column, f"JMbayes2 uses one {setting} for all of a marker's forms, and {other!r} has another."


def _has_form(node: Node | None) -> bool:
    return isinstance(node, Call) and (node.function in _FORMS or any(map(_has_form, node.values)))


def _form(label: labels.Label) -> _Form | None:
    if not isinstance(outer := label.node, Call) or not _has_form(outer):
        return None
    steps = _WRAPPERS.get(outer.function, ()) if outer.names == ("",) else ()
    call = outer.values[0] if steps else outer
    if not isinstance(call, Call) or call.function not in _FORMS or label.suffix or any(call.names[:1]):
        unreadable(
            f"JMbayes2 fits a form as its name says only when it stands alone, or in one of {', '.join(_WRAPPERS)}."
        )
    if call.function == "coefs":
        unreadable("coefs() sums the coefficients that its zero_ind picks, and the name does not show which they are.")
    given = arguments(call, _FORMS[call.function])
    settings: dict[str, float | bool | None] = {}
    if "eps" in _FORMS[call.function]:
        settings["eps"] = _looks_back(given)
    if "time_window" in _FORMS[call.function]:
        settings["time_window"] = number_of(given["time_window"], "time_window") if "time_window" in given else None
    if call.function == "Delta":
        settings["standardise"] = flag_of(given.get("standardise", True), "standardise")
    if dropped := [name for name, value in settings.items() if steps and value != _WHEN_DROPPED[name]]:
        unreadable(f"JMbayes2 drops the {dropped[0]} of a transformed form, so it did not fit what the name says.")
    return _Form(call.function, given["x"], settings, steps)


def _looks_back(given: dict[str, Node]) -> float:
    eps, direction = number_of(given.get("eps", _DERIVATIVE_STEP), "eps"), given.get("direction", "both")
    if 0 < eps <= _DERIVATIVE_STEP:
        return 0.0
    # JMbayes2 takes any direction but "both" to be backward.
    if eps <= 0 or direction == "both" or not isinstance(direction, str):
        unreadable('With an eps above 0.001, a slope is read only with direction = "back". No feature looks ahead.')
    return eps


def _part(form: _Form, facts: Facts) -> Part:
    response = next((each for each in facts.responses if each.written == form.response), None)
    if response is None and isinstance(form.response, Name):
        raise ask(
            "responses",
            f"The name does not show whether a GLMM fits {form.response.name}, in which case the form is on the scale "
            f'of its link. Add {{"response": "{form.response.name}", "link": "identity"}} to responses, or its link.',
        )
    window = form.settings.get("eps") or form.settings.get("time_window")
    feature = {"area": "average", "velocity": "slope", "Delta": "change"}.get(form.name, form.name)
    if form.settings.get("eps") or form.settings.get("standardise"):
        feature = "rate"
    term = latent(response or Response(form.response, form.response, "identity"), feature, facts, window=window)
    return Part(term._replace(transform=form.steps), caveat=_BEFORE_ZERO if form.settings.get("eps") else "")


def _require_fixed_function(node: Node | None) -> None:
    """JMbayes2 evaluates a functional form afresh at event times and at quadrature points."""
    if not isinstance(node, Call):
        return
    if node.function == "scale" or (node.function in splines.FORMALS and splines.takes_knots_from_data(node)):
        unreadable(
            f"Its {node.function}() takes numbers from the data, and JMbayes2 took different ones for the hazard and "
            "for its integral. Refit with the numbers written out, such as both knots and Boundary.knots."
        )
    for value in node.values:
        _require_fixed_function(value)
