"""The model in words and symbols: its terms, their bases, and the trajectories that they read.

A term's numbers have the core's twelve digits here. What shows them passes them through `rounding.shortened`.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import groupby

from jmprior.core.contrasts.quantities import terms_of_marker
from jmprior.core.terms.bases import Basis
from jmprior.core.terms.model import Model, product_formula
from jmprior.core.terms.steps import inputs_giving
from jmprior.core.terms.term import Term
from jmprior.core.terms.transforms import Standardize
from jmprior.core.wording import number
from jmprior.render.figures.wording import rounded, stated, unit_words
from jmprior.schemas.trajectories import Trajectory

_LOWERED = str.maketrans("0123456789", "₀₁₂₃₄₅₆₇₈₉")
_FEATURES = {
    "value": "current value",
    "slope": "current slope",
    "area": "cumulative area",
    "average": "running mean",
    "rate": "average rate of change",
}
_TITLES = {
    "jmbayes2": "JMbayes2",
    "inlajoint": "INLAjoint",
    "stan": "Stan",
    "jags": "JAGS",
    "nimble": "NIMBLE",
    "pymc": "PyMC",
}


def software(target: str) -> str:
    return _TITLES.get(target, target)


def symbol(model: Model, index: int) -> str:
    return "α" + str(index + 1).translate(_LOWERED) * (len(model.columns) > 1)


def symbols(model: Model, columns: Iterable[int]) -> str:
    """Such as "α₁ to α₅ and α₇"."""
    parts = []
    for _, pairs in groupby(enumerate(columns), lambda pair: pair[1] - pair[0]):
        run = [symbol(model, column) for _, column in pairs]
        parts += [f"{run[0]} to {run[-1]}"] if len(run) > 2 else run
    return joined(parts)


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


def causes_text(model: Model, causes: Sequence[str | None]) -> str:
    """To follow "for"."""
    return "each cause" if len(causes) == len(model.causes) > 1 else joined(list(map(str, causes)))


def formula(model: Model, index: int) -> str:
    """A whole term, such as "ns(log(PSA)) × t", which may stand for several columns."""
    term = model.terms[index]
    if basis := term.over_time:
        term = term._replace(time_steps=(basis,) if basis.breaks else basis.columns[0])
    return product_formula([term, *([model.terms[model.named(term.times)]] if term.times else [])])


def summands(model: Model, cause: str | None) -> Iterator[str]:
    """Those of one cause's log hazard."""
    for index, (term, columns) in enumerate(zip(model.terms, model.columns_of, strict=True)):
        if term.cause in (None, cause):
            text, own = formula(model, index), [symbol(model, column) for column in columns]
            text = f"[{text}]" if " " in text else text
            vector = ", ".join([own[0], "…", own[-1]] if len(own) > 3 else own)
            yield f"({vector}) · {text}" if own[1:] else f"{vector} × {text}"


def _basis_text(basis: Basis) -> str:
    """Such as "a natural spline with knots 4, 5 and boundary 3 to 6"."""
    text = basis.describe().replace("steps with", "step function with")
    return "a " + (text.replace("knots", "a knot at", 1) if len(basis.knots) == 1 else text)


def _knots_unit(term: Term) -> str:
    if not (term.transform or term.onto_scale):
        return f" ({unit_words(term.feature_unit)})" * bool(term.unit)
    # A knot on a log scale moves with the unit of what was logged.
    units = [f"{term.marker} in {term.unit}"] * bool(term.unit and not term.feature.kinetic)
    units += [f"time in {term.time_unit}s"] * bool(term.feature.time_power)
    return f" (on that scale{', with ' * bool(units)}{joined(units)})"


def shapes(term: Term) -> list[str]:
    """A clause for its basis and one for its function of time, with the unit of any knots."""
    clauses, plain = [], term._replace(basis=None)
    if term.basis:
        clauses.append(f"{plain.formula} enters through {_basis_text(term.basis)}{_knots_unit(term)}")
    if basis := term.over_time:
        subject = "that term" if term.basis else plain.formula
        clause = f"{subject} is multiplied by {'the log of ' * term.in_log_time}follow-up time t"
        if basis.breaks:
            clause = f"{subject} is multiplied by a function of follow-up time t, {_basis_text(basis)}"
        clauses.append(f"{clause} (in {term.time_unit}s)")
    return clauses


def shape_notes(model: Model) -> Iterator[tuple[str, str]]:
    """Each shape, once, with the coefficients that have it."""
    columns: dict[str, list[int]] = {}
    for term, own in zip(model.terms, model.columns_of, strict=True):
        if clauses := shapes(term):
            columns.setdefault(f"{'; '.join(clauses)}.{_natural_knots(term)}", []).extend(own)
    return ((symbols(model, own), text) for text, own in columns.items())


def _natural_knots(term: Term) -> str:
    """Knots on a log or a standardized scale, as a clinician would read them."""
    if not term.basis or not (term.transform or (term.level_steps and term.onto_scale)):
        return ""
    levels = [inputs_giving((*term.level_steps, *term.transform), knot) for knot in term.basis.breaks]
    if any(len(own) != 1 for own in levels):
        return ""
    places = f"{joined([rounded(own[0]) for own in levels])} {unit_words(term.level_unit)}".rstrip()
    return f" The knots{', boundary included,' * bool(term.basis.boundary)} are at about {places}."


def course(model: Model, trajectory: Trajectory, time_unit: str) -> str:
    """Such as "B: bilirubin (mg/dL) = 1 + 0.5 t."."""
    term = model.terms[terms_of_marker(model, trajectory.marker)[0]]
    unit = term.modeled_unit if (trajectory.unit or "").lower() == "modeled" else trajectory.unit or term.unit
    opening = f"{trajectory.subject}: {term.marker}" + f" ({unit})" * bool(unit)
    if curve := trajectory.stein_fojo:
        size, shrinkage, growth = (stated(x) for x in (curve.baseline, curve.shrinkage_rate, curve.growth_rate))
        return f"{opening} = {size} (exp(−{shrinkage} t) + exp({growth} t) − 1), a Stein-Fojo curve."
    if trajectory.coefficients is None:
        times, values = trajectory.times or [], trajectory.values or []
        ends = [f"{stated(values[end])} at {time_unit} {stated(times[end])}" for end in (0, -1)]
        return f"{opening} joins {len(times):,} points, from {ends[0]} to {ends[1]}."
    powers = ["", " t", *(f" t^{power}" for power in range(2, len(trajectory.coefficients)))]
    parts = [stated(each) + power for each, power in zip(trajectory.coefficients, powers, strict=False) if each]
    return f"{opening} = {' + '.join(parts).replace('+ −', '− ') or 0}."
