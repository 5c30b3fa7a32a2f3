"""A planned trial in words, and the protocol's sentences on its operating characteristics."""

import math
from collections.abc import Sequence

from jmprior.analyses.arms.comparison import ComparedArms
from jmprior.analyses.design.question import counted_events
from jmprior.core.terms.model import Model
from jmprior.core.wording import percent
from jmprior.render.figures.wording import stated, stated_percent
from jmprior.render.report.content import Trial
from jmprior.render.report.model_text import joined, symbol
from jmprior.schemas import trial as schemas
from jmprior.schemas.arms import Shift

_MOST_LISTED_VISITS = 12


def _amount(size: float, unit: str) -> str:
    return f"{stated(size)} {unit}{'' if size == 1 else 's'}"


def calendar(trial: schemas.Trial, whose: str) -> str:
    """`whose` median time it is, as in "The control arm’s"."""
    unit = trial.time_unit
    entry = f"enter at a steady rate over {_amount(trial.accrual, unit)}" if trial.accrual else "all enter together"
    dropout = f"The hazard of dropout is {stated(trial.dropout_rate)} per {unit}."
    return (
        f"Subjects {entry}, and the trial ends {_amount(trial.follow_up, unit)} after the last entry. {whose} median "
        f"time to the event is {_amount(trial.median_time, unit)}. "
        f"{dropout if trial.dropout_rate else 'Nobody drops out.'}"
    )


def visits(times: Sequence[float] | None, unit: str) -> str:
    """Such as "0, 0.5 and 2 years"."""
    if not (times := sorted(times or ())):
        return "none"
    step = (times[-1] - times[0]) / max(len(times) - 1, 1)
    even = step and all(math.isclose(time, times[0] + place * step) for place, time in enumerate(times))
    if len(times) > 3 and even:
        return f"every {_amount(step, unit).removeprefix('1 ')} from {stated(times[0])} to {stated(times[-1])}"
    if len(times) > _MOST_LISTED_VISITS:
        return f"{len(times):,} times from {stated(times[0])} to {_amount(times[-1], unit)}"
    return joined([*map(stated, times[:-1]), _amount(times[-1], unit)])


def population(row: schemas.Population) -> str:
    """To follow an opening such as "In the control arm,"."""
    name = row.marker or "the marker"
    if row.share is not None:
        return f"{name} is 1 in {stated_percent(row.share)} of subjects, and 0 in the rest."
    assert row.mean is not None
    assert row.covariance is not None
    unit, variances = f", in {row.unit}," if row.unit else "", row.covariance
    if len(row.mean) == 1:
        return f"{name}{unit} is normal with mean {stated(row.mean[0])} and variance {stated(variances[0][0])}."
    error = "" if row.residual_sd is None else f" A measurement’s residual SD is {stated(row.residual_sd)}."
    return (
        f"{name}{unit} has on its modeled scale a mean intercept of {stated(row.mean[0])} and a mean slope of "
        f"{stated(row.mean[1])} per {row.time_unit}, with variances {stated(variances[0][0])} and "
        f"{stated(variances[1][1])} and covariance {stated(variances[0][1])}.{error}"
    )


def shift(row: Shift, time_unit: str) -> str:
    """Such as "Treatment adds 0.2 − 0.1 t to bilirubin"."""
    powers = ["", " t", " t²", " t³", *(f" t^{power}" for power in range(4, len(row.coefficients)))]
    parts = [stated(value) + power for value, power in zip(row.coefficients, powers, strict=False) if value]
    added = " + ".join(parts).replace("+ −", "− ") or "0"
    scale = f"in {row.unit}" if row.unit and row.unit.lower() != "modeled" else "on its modeled scale"
    time = f", with t in {row.time_unit or time_unit}s since entry" * any(row.coefficients[1:])
    return f"Treatment adds {added} to {row.marker or 'the marker'}, {scale}{time}."


def effect(trial: Trial) -> str:
    if ratio := trial.settings.effect_hazard_ratio:
        return f"a hazard ratio of {stated(ratio, 1.0)} for {trial.contrast}"
    return f"a coefficient of {stated(trial.claim.effect or 0.0)}"


def design_sentence(model: Model, trial: Trial) -> str:
    """At the most events that were listed, and the events that are needed. It is empty without either."""
    sizes = _design_sizes(model, trial)
    return sizes and f"{sizes} {counted_events(model, trial.claim)}".rstrip()


def _design_sizes(model: Model, trial: Trial) -> str:
    settings, design = trial.settings, trial.design
    if design is None:
        return ""
    claim = f"{symbol(model, trial.claim.column)} is {trial.claim.direction}"
    if threshold := settings.success_probability:
        subject = f"the rule that concludes that {claim} at a posterior probability of {stated_percent(threshold)}"
        powers, assurances, needed = design.rule.power, design.rule.assurance, design.bayes_events_needed
    else:
        subject = f"a test that {claim}, at a one-sided level of {stated_percent(settings.one_sided_level)},"
        powers, assurances, needed = design.power, design.assurance, design.events_needed
    size = ""
    if settings.power and needed and math.isfinite(needed):
        if not design.events:
            return _power_needs(settings.power, effect(trial), subject, needed)
        size = _needs(needed, settings.power)
    if not design.events:
        return ""
    at = list(design.events).index(max(design.events))
    decided = bool(threshold) and trial.claim.decided
    figures = [f"a type I error of {percent(design.rule.type_one_error[at], decided)}"] if threshold else []
    figures += [f"a power of {percent(powers[at], decided)} at {effect(trial)}"] if trial.claim.effect else []
    under = " under a separate design prior" * bool(settings.design_prior)
    figures.append(f"an assurance of {percent(assurances[at], decided)}{under}")
    return f"With {_events(design.events[at])}, {subject} has {joined(figures)}. {size}".rstrip()


def arms_sentence(found: ComparedArms) -> str:
    design = found.design
    test = (
        f"a log-rank test for a {design.direction} hazard in the treated arm, at a one-sided level of "
        f"{stated_percent(design.level)},"
    )
    sentences = []
    if design.events.size:
        at = int(design.events.argmax())
        sentences.append(
            f"With {_events(design.events.item(at))}, {test} has a power of {percent(design.power[at], False)} at the "
            f"prior medians and an assurance of {percent(design.assurance[at], False)}."
        )
    if design.power_wanted and design.events_needed:
        needed, power = float(design.events_needed), design.power_wanted
        sentences.append(_needs(needed, power) if sentences else _power_needs(power, "the prior medians", test, needed))
    return " ".join(sentences)


def _power_needs(power: float, at: str, method: str, events: float) -> str:
    return f"For a power of {stated_percent(power)} at {at}, {method} needs {_events(events)}."


def _needs(events: float, power: float) -> str:
    return f"It needs {_events(events)} for {stated_percent(power)} power."


def _events(count: float) -> str:
    return _amount(count, "event")
