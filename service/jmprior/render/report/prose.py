"""The model, the prior and what it implies, in words."""

import math
import re
from collections.abc import Iterator, Sequence

from jmprior.core.contrasts.quantities import terms_of_marker
from jmprior.core.terms.model import Model
from jmprior.core.terms.term import Term
from jmprior.core.terms.transforms import Standardize
from jmprior.core.wording import counted, number
from jmprior.render.figures.wording import estimate_texts, level_text, percent, rounded
from jmprior.render.report.content import ColumnWorth, Content, Contrast
from jmprior.schemas.trajectories import Trajectory

_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_MOST_IN_PROSE = 4
_PARAMETERS = {"sd": "SD {}", "df": "{} degrees of freedom", "lower": "lower end {}", "upper": "upper end {}"}
_FEATURES = {
    "value": "current value",
    "slope": "current slope",
    "area": "cumulative area",
    "average": "running mean",
}


def symbol(model: Model, index: int) -> str:
    return "α" + str(index + 1).translate(_LOWERED) * (len(model.columns) > 1)


def joined(items: Sequence[str]) -> str:
    return " and ".join(items) if len(items) <= 2 else f"{', '.join(items[:-1])} and {items[-1]}"


def _duration(length: float, term: Term) -> str:
    return f"{number(length)} {term.time_unit}{'' if length == 1 else 's'}"


def reading(term: Term) -> str:
    """Such as "the running mean of log(PSA) over the last 2 years"."""
    marker, name = term.response, term.feature.name
    if name == "covariate":
        return f"the covariate {marker}"
    feature = _FEATURES.get(name, name.replace("_", " "))
    text = f"the {feature.removeprefix('current ') if term.lag else feature} of {marker}"
    if term.feature.windowed:
        text += f" over the preceding {_duration(term.window, term)}" if term.window else " since time 0"
    return f"{text}, {_duration(term.lag, term)} earlier" if term.lag else text


def centering(term: Term) -> str:
    steps = [step for step in term.transform if isinstance(step, Standardize)]
    return "; then ".join(f"centered at {number(step.center)}, divided by {number(step.scale)}" for step in steps)


def weighted_sum(model: Model, contrast: Contrast) -> str:
    """The contrast's log hazard ratio, such as "1.2 α₁ − 0.4 α₂"."""
    parts = [
        f"{'−' if weight < 0 else '+'} {rounded(abs(weight), 4)}\u00a0{symbol(model, index)}"
        for index, weight in enumerate(contrast.differences)
        if weight
    ]
    text = " ".join(parts)
    return text.removeprefix("+ ") if text.startswith("+") else text.replace("− ", "−", 1) or "0"


def shortened(prior: str) -> str:
    """A prior that the service derived, such as 2 / 12, without its tail of digits."""
    return re.sub(r"(?<== )-?\d+\.\d{8,}(e[-+]\d+)?", lambda match: f"{float(match[0]):.5g}", prior)


def course(model: Model, trajectory: Trajectory, time_unit: str) -> str:
    """Such as "B: bilirubin (mg/dL) = 1 + 0.5 t, with t in years."."""
    term = model.terms[terms_of_marker(model, trajectory.marker)[0]]
    unit = term.modeled_unit if (trajectory.unit or "").lower() == "modeled" else trajectory.unit or term.unit
    opening = f"{trajectory.subject}: {term.marker}" + f" ({unit})" * bool(unit)
    if trajectory.coefficients is None:
        times, values = trajectory.times or [], trajectory.values or []
        ends = [f"{number(values[end])} at {time_unit} {number(times[end])}" for end in (0, -1)]
        return f"{opening} joins {len(times):,} points, from {ends[0]} to {ends[1]}."
    powers = ["", " t", *(f" t^{power}" for power in range(2, len(trajectory.coefficients)))]
    parts = [rounded(each, 10) + power for each, power in zip(trajectory.coefficients, powers, strict=False) if each]
    return f"{opening} = {' + '.join(parts).replace('+ −', '− ') or 0}."


def dependence(content: Content) -> str:
    model = content.specification.model
    if len(model.columns) == 1:
        return ""
    members = [symbol(model, index) for index in content.specification.joint_columns]
    if len(members) < 2:
        return "The priors are independent."
    others = " All other priors are independent." * (len(members) < len(model.columns))
    return f"{joined(members)} share one joint prior.{others}"


def events_text(worth: ColumnWorth, measure: str) -> str:
    if worth.events is None:
        return "not computed"
    if (events := getattr(worth.events, measure)) is None:
        return "undefined"
    return rounded(events) + ("" if worth.column_sd or worth.from_pilot or not 0 < events < math.inf else " / s²")


def paragraph(content: Content) -> str:
    """For a protocol. It stands alone, so it names no section or figure."""
    return " ".join(filter(None, [*_prior(content), *_implications(content), *_support(content)]))


def _prior(content: Content) -> Iterator[str]:
    model, rows = content.specification.model, content.explained["coefficients"]
    readings = list(dict.fromkeys(map(reading, model.terms)))
    yield f"In the joint model, the hazard depends on {joined(readings)}."
    for index, row in enumerate(rows):
        coefficient = f"The coefficient {symbol(model, index)} of {row['formula']}, a log hazard ratio {row['unit']},"
        yield f"{coefficient} has {_prior_in_words(row['prior'])}."
    yield dependence(content)


def _prior_in_words(prior: str) -> str:
    """Such as "a normal prior with mean 0 and SD 0.02". A mixture is clearer as it is written."""
    if not (match := re.fullmatch(r"(?!mixture)([a-z_ ]+)\(([^()]*)\)(.*)", prior, re.DOTALL)):
        return f"the prior {prior}"
    family, parameters, rest = match.groups()
    values = dict(pair.split(" = ") for pair in parameters.split(", "))
    if family == "fixed":
        return f"the fixed value {values['value']}{rest}"
    family = re.sub("cauchy|laplace|student", lambda name: name[0].title(), family)
    family = family.replace("half_", "half-").replace("_", " ")
    words = [_PARAMETERS.get(name, name + " {}").format(value) for name, value in values.items()]
    rest = re.sub(r"^ truncated to \[-inf, (\S+)\]", r" truncated above at \1", rest)
    rest = re.sub(r"^ truncated to \[(\S+), inf\]", r" truncated below at \1", rest)
    rest = "," * rest.startswith(" ") + rest
    return f"{'an' if family[0] == 'e' else 'a'} {family} prior with {joined(words)}{rest}"


def _implications(content: Content) -> Iterator[str]:
    level, outcomes = level_text(content.request.level), content.sensitivity.variants[0].outcomes
    explained = False
    for place, (contrast, outcome) in enumerate(zip(content.contrasts[:_MOST_IN_PROSE], outcomes, strict=False)):
        lower, median, upper = estimate_texts(outcome.estimate)
        label, moves = contrast.row["label"], joined(contrast.moves)
        what = moves if label == moves else f"“{label}” ({moves})"
        above = percent(*outcome.above_one)
        ratio = f"{'The' if place else 'Between two otherwise identical subjects, the'} hazard ratio for {what}"
        if contrast.row["log_sd"] == 0:
            yield f"{ratio} is fixed at {median}."
        elif explained:
            yield f"For {what}, the median is {median} ({lower} to {upper}; probability above 1, {above})."
        else:
            explained = True
            yield (
                f"{ratio} has a prior median of {median} and a central {level} prior interval of {lower} to {upper}; "
                f"the prior probability that it exceeds 1 is {above}."
            )
    if (more := len(content.contrasts) - _MOST_IN_PROSE) > 0:
        yield f"The prior was also examined for {counted(more, 'further contrast')}."


def _amount(worth: ColumnWorth) -> str:
    """Both measures where they differ, since neither is the right one."""
    measures = sorted(each for each in worth.events or () if each and each < math.inf)
    text = " to ".join(dict.fromkeys(rounded(each, 2) for each in measures))
    return text and f"{text} event{'' if text == '1' else 's'}"


def _support(content: Content) -> Iterator[str]:
    model = content.specification.model
    amounts = [
        amount + f" for {symbol(model, worth.column)}" * (len(model.columns) > 1)
        for worth in content.worth
        if (worth.column_sd or worth.from_pilot) and (amount := _amount(worth))
    ]
    if amounts:
        yield f"In a large-sample approximation, the prior carries as much information as {joined(amounts)}."
    if others := [variant.name for variant in content.sensitivity.variants[1:]]:
        count = counted(len(others), "other prior")
        yield f"These implications were compared with those of {count} ({'; '.join(others)})."
    yield (
        "The hazard ratios are conditional on the subjects’ random effects and covariates. They describe the prior, "
        "not data, and are neither population averages nor causal effects."
    )
