"""One coefficient's prior as a statistician would say it. Wherever a number had to be rounded, the words say so."""

import math
from collections.abc import Sequence

from jmprior.core.coefficients.priors import Prior
from jmprior.core.distributions.families import FAMILIES, Role
from jmprior.render.figures.rounding import is_short, shortened
from jmprior.render.figures.wording import stated
from jmprior.render.report.model_text import joined

ROUNDED = " (rounded)"
# More than these do not read as a sentence.
_MOST_SPOKEN_COMPONENTS = 3
_PARAMETERS = {"sd": "SD {}", "df": "{} degrees of freedom", "meanlog": "mean {}", "sdlog": "SD {} on the log scale"}


def marginal(df: float, location: float, scale: float) -> Prior:
    """The marginal prior of one coefficient of a joint prior."""
    if df == math.inf:
        return Prior(FAMILIES["normal"], {"mean": location, "sd": scale})
    return Prior(FAMILIES["student_t"], {"df": df, "location": location, "scale": scale})


def is_rounded(prior: Prior) -> bool:
    for part in prior.parts():
        label = part.ratio_for.label if part.ratio_for else ""
        weights = part.weights if part.components else []
        if shortened(label) != label or not all(map(is_short, (*part.values.values(), *part.bounds, *weights))):
            return True
    return False


def is_long(prior: Prior) -> bool:
    """A mixture that needs a table."""
    return len(list(prior.parts())) - 1 > _MOST_SPOKEN_COMPONENTS


def in_sentence(prior: Prior, robust: bool = False) -> str:
    """To follow "has", such as "a normal prior with mean 0 and SD 0.02". A long mixture's components are left out."""
    if prior.ratio_for:
        text = f"the prior under which {_phrase(prior, 'distribution', robust, not is_long(prior))}"
    else:
        text = _phrase(prior, "prior", robust, not is_long(prior))
    return text + ROUNDED * is_rounded(prior)


def in_table(prior: Prior, brief: bool = False) -> str:
    """Such as "normal with mean 0 and SD 0.02". With `brief`, a long mixture's components are left out."""
    return _phrase(prior, "", whole=not (brief and is_long(prior))) + ROUNDED * is_rounded(prior)


def components(prior: Prior) -> list[tuple[str, str]]:
    """Each one's weight and distribution."""
    return [(_weight(weight), _phrase(each, "")) for weight, each in zip(prior.weights, prior.components, strict=True)]


def _weight(weight: float) -> str:
    return stated(weight, 1.0)


def _phrase(prior: Prior, noun: str, robust: bool = False, whole: bool = True) -> str:
    """Without a `noun` it has no article either."""
    name = "robust " * robust + prior.family.title
    text = f"{'an' if name[0].lower() in 'aeio' else 'a'} {name} {noun}" if noun else name
    if prior.family.name == "fixed":
        value = stated(prior.values["value"], 1.0)
        text = {"prior": f"the fixed value {value}", "": f"point mass at {value}"}.get(noun, f"a point mass at {value}")
    elif prior.family.name == "uniform":
        text += " from {} to {}".format(*_ends([prior.values["lower"], prior.values["upper"]]))
    elif prior.components:
        text += f" with {_weighted(prior, robust)}" if whole else f" of {len(prior.components)} components"
    else:
        *first, last = _parameters(prior)
        text += f" with {joined([*first, _in_place_of_sd(prior) * (noun == 'prior') + last])}"
    text += ", mirrored onto negative values" * prior.negative + _truncation(prior)
    if prior.ratio_for and noun:
        return f"the hazard ratio for {shortened(prior.ratio_for.label)} has {text}"
    return f"{text}, on the hazard ratio for {shortened(prior.ratio_for.label)}" if prior.ratio_for else text


def _weighted(mixture: Prior, robust: bool) -> str:
    parts = []
    for weight, component in zip(mixture.weights, mixture.components, strict=True):
        text = _phrase(component, "distribution")
        text = f"the distribution under which {text}" if component.ratio_for else text
        text = f"[{text}]" if component.components else text
        parts.append(f"weight {_weight(weight)} on {text}")
    if robust:
        parts[-1] = parts[-1].replace(" on a ", " on a vague ", 1)
    # A component's own commas would blur where it ends.
    separator = "; " if any(", " in part for part in parts) else ", "
    return separator.join([*parts[:-1], "and " * bool(parts[1:]) + parts[-1]])


def _spread(prior: Prior, name: str, role: Role) -> float:
    """How far this parameter must change to move the prior by about its own width. Rounding stays well below that."""
    values, by_role = prior.values, {each.role: prior.values[each.name] for each in prior.family.parameters}
    if role in (Role.LOCATION, Role.LOG_SCALE):
        # A log-normal's SD on the log scale is its shape.
        return by_role.get(Role.SCALE if role is Role.LOCATION else Role.SHAPE, 0.0)
    # A gamma's SD is its mean, shape / rate, over the root of its shape.
    return values[name] / math.sqrt(values["shape"]) if "shape" in values else math.inf


def _parameters(prior: Prior) -> list[str]:
    texts = []
    for name, role, _, _ in prior.family.parameters:
        value, spread = prior.values[name], _spread(prior, name, role)
        # A search for a center of 0 ends at something like 1e-17.
        noise = role in (Role.LOCATION, Role.LOG_SCALE) and not is_short(value) and abs(value) < 1e-6 * spread
        text = _PARAMETERS.get(name, name + " {}").format("0" if noise else stated(value, value + spread))
        texts.append("1 degree of freedom" if text == "1 degrees of freedom" else text)
    return texts


def _in_place_of_sd(prior: Prior) -> str:
    """A request may give a normal's variance or precision. Where only that is short, a reader looks for it."""
    if "sd" not in prior.values or is_short(sd := prior.values["sd"]):
        return ""
    forms = (("variance", sd**2), ("precision", sd**-2))
    return next((f"{name} {stated(value)}, that is " for name, value in forms if is_short(value)), "")


def _ends(ends: Sequence[float]) -> list[str]:
    return [stated(end, *ends) for end in ends]


def _truncation(prior: Prior) -> str:
    if not prior.truncated:
        return ""
    opening, (lower, upper) = ", truncated" + " as a whole" * bool(prior.components), _ends(prior.bounds)
    if math.isinf(prior.bounds[0]):
        return f"{opening} above at {upper}"
    return f"{opening} below at {lower}" if math.isinf(prior.bounds[1]) else f"{opening} to lie from {lower} to {upper}"
