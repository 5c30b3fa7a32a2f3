"""How far a prior can be weakened before a stated conclusion changes."""

import math
from collections.abc import Callable
from contextlib import suppress
from functools import cache
from itertools import pairwise
from typing import Literal, NamedTuple

import numpy as np

from jmprior.analyses.updating.evidence import Evidence
from jmprior.analyses.updating.outcomes import Candidate
from jmprior.analyses.variations import widened_prior
from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.coefficients.fits import Draws
from jmprior.core.coefficients.priors import Prior, mixture_of
from jmprior.core.coefficients.specification import Specification
from jmprior.core.distributions.families import MIXTURE
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding
from jmprior.core.wording import listed, number

Knob = Literal["robust_weight", "discount"]
# A discount of 0 leaves no prior at all. This one widens it a hundredfold.
LEAST_DISCOUNT = 1e-4


class Conclusion(NamedTuple):
    """P(the hazard ratio of the contrast at `row` is above, or below, `hazard_ratio`) ≥ `probability`."""

    row: int
    title: str
    above: bool
    hazard_ratio: float
    probability: float

    def describe(self) -> str:
        event = f"hazard ratio for {self.title!r} {'>' if self.above else '≤'} {number(self.hazard_ratio)}"
        return f"P({event}) ≥ {number(self.probability)}"


class Weakening(NamedTuple):
    """A family of specifications. `stated` is the value that gives the one as it was stated."""

    knob: Knob
    stated: float
    at: Callable[[float], Specification]
    # As in "the weight of normal(mean = 0, sd = 1) in the prior of x".
    description: str


class Crossing(NamedTuple):
    value: float
    # Its error, which is 0 where the posterior is exact.
    error: float
    holds_below: bool


class Tipping(NamedTuple):
    """The whole curve: the conclusion's probability at each value, or nan where a refit is needed."""

    conclusion: Conclusion
    weakening: Weakening
    values: Array
    probabilities: Array
    errors: Array
    crossings: list[Crossing]
    statement: str
    findings: list[Finding]
    # Whether the errors are those of draws, and not of integration.
    sampled: bool


def by_robust_weight(stated: Specification, term: int, vague: Prior | None) -> Weakening:
    """(1 − w) × the informative prior + w × the vague one. Without `vague`, that is a mixture's widest component."""
    prior, name, weight = stated.priors[term], stated.model.names[term], 0.0
    if prior is None:
        message = f"A robust weight needs a prior on {name} alone, and it has none or shares a joint one."
        raise Refusal("invalid_request", message, "term")
    informative, outer = prior._replace(weight=None), Prior(MIXTURE, {})
    if vague is None:
        if len(prior.components) < 2:
            message = f"The prior of {name} is no mixture. Give vague, the prior to mix in, or vary the discount."
            raise Refusal("invalid_request", message, "vague")
        weights = prior.weights
        place = int(np.argmax([_width(prior, each) for each in prior.components]))
        vague, weight, outer = prior.components[place], weights[place], prior
        others = list(zip(weights, prior.components, strict=True))
        del others[place]
        total = sum(own for own, _ in others)
        informative = mixture_of((own / total if total else 1 / len(others), each) for own, each in others)
    mixed_in = vague

    def at(value: float) -> Specification:
        components = informative._replace(weight=1 - value), mixed_in._replace(weight=value)
        return stated.with_priors({term: outer._replace(components=components)}, partial=True)

    return Weakening("robust_weight", weight, at, f"the weight of {mixed_in.describe()} in the prior of {name}")


def _width(mixture: Prior, component: Prior) -> float:
    with suppress(Refusal):  # The mixture's bounds may leave nothing of it.
        return float(np.ptp(mixture._replace(components=(component._replace(weight=1.0),)).distribution().quartiles))
    return -1.0


def by_discount(stated: Specification, term: int) -> Weakening:
    """The spread times 1 / √discount, which for a normal is the power prior. A joint prior is widened as a whole."""
    prior, joint, name = stated.priors[term], stated.joint, stated.model.names[term]
    if prior is None and joint is None:
        raise Refusal("invalid_request", f"{name} has no prior to discount.", "term")

    def at(value: float) -> Specification:
        if prior:
            return stated.with_priors({term: widened_prior(prior, value**-0.5, name)}, partial=True)
        return Specification.of(stated.model, stated.priors, joint and joint._replace(root=joint.root * value**-0.5))

    return Weakening("discount", 1.0, at, f"the discount of the {'prior of ' + name if prior else 'joint prior'}")


def tipping(
    candidate: Candidate, evidence: Evidence, conclusion: Conclusion, weakening: Weakening, points: int
) -> Tipping:
    needed = round(1 / min(conclusion.probability, 1 - conclusion.probability))
    if isinstance(evidence.fit, Draws) and needed > evidence.fit.count:
        message = f"This probability needs at least {needed:,} draws, so that one lies on each side of the limit."
        raise Refusal("invalid_request", f"{message} These are {evidence.fit.count:,}.", "probability")
    differences = candidate.contrasts.differences[conclusion.row, None]
    limit = np.full((1, 1), math.log(conclusion.hazard_ratio))

    @cache
    def at(value: float) -> tuple[float, float]:
        """The conclusion's probability and its error."""
        work.spend(work.Cost.TRIAL)
        with within("vary"):
            specification = weakening.at(value)
        if (posterior := evidence.posterior(specification, candidate.unknown)).coefficients is None:
            return math.nan, math.nan
        below, above, error = evidence.tails(posterior, differences, limit)
        return (above if conclusion.above else below).item(), error.item()

    def margin(value: float) -> float:
        return at(value)[0] - conclusion.probability

    grid = np.linspace(0, 1, points)
    if weakening.knob == "discount":  # Much can happen between the least discount and the first step.
        grid = np.append(np.geomspace(LEAST_DISCOUNT, grid[1], 9), grid[2:])
    values = np.unique(np.append(grid, weakening.stated).round(12)).tolist()
    # A family's parameters have limits, so some priors cannot be widened all the way. If one cannot be at all, the
    # last two values are left to say why.
    while values[2:] and not _exists(weakening, values[0]):
        del values[0]
    values = sorted({*values, *_turns(margin, values)})
    probabilities, errors = np.array([at(value) for value in values]).T
    crossings = [
        crossing
        for start, end in pairwise(values)
        if (crossing := _crossing(at, conclusion.probability, start, end)) is not None
    ]
    statement = _statement(conclusion, weakening, np.array(values), probabilities, crossings)
    if close := not crossings and (np.abs(probabilities - conclusion.probability) < 2 * errors).any():
        statement += " In places the margin is under twice the probability's error, so a change cannot be ruled out."
    findings = [Finding("tipping_point", "warning" if close or crossings[1:] else "info", "tipping", statement)]
    if (unknown := np.isnan(probabilities)).any():
        message = f"Reweighting cannot be trusted at {unknown.sum()} points of the tipping curve, which are null."
        findings.append(Finding("refit_needed", "warning", "tipping", f"{message} Fit under a vaguer prior."))
    curve = np.array(values), probabilities, errors
    return Tipping(conclusion, weakening, *curve, crossings, statement, findings, evidence.fit.source.sampled)


def _exists(weakening: Weakening, value: float) -> bool:
    with suppress(Refusal):
        return bool(weakening.at(value))
    return False


def _turns(margin: Callable[[float], float], values: list[float]) -> list[float]:
    """Where the curve turns back just short of the probability, it may cross twice between two values."""
    from scipy import optimize  # Slow to import, and most requests never need it.

    found, margins = [], [margin(value) for value in work.each(values)]
    for place in range(1, len(values) - 1):
        side = math.copysign(1.0, margins[place])
        before, here, after = (side * each for each in margins[place - 1 : place + 2])
        if here < before and here < after and here < before + after - 2 * here:
            ends = values[place - 1], values[place + 1]
            turn = optimize.minimize_scalar(lambda value, side=side: side * margin(value), bounds=ends)
            found += [float(turn.x)] if turn.fun < 0 else []
    return found


def _crossing(at: Callable[[float], tuple[float, float]], goal: float, start: float, end: float) -> Crossing | None:
    from scipy import optimize

    first, last = at(start)[0], at(end)[0]
    if math.isnan(first + last) or (first >= goal) == (last >= goal):
        return None
    try:
        value = float(
            optimize.brentq(lambda value: at(value)[0] - goal, start, end, xtol=1e-300, rtol=1e-10, disp=False)
        )
    except ValueError:  # Somewhere between the two, reweighting cannot be trusted.
        return Crossing((start + end) / 2, (end - start) / 2, first >= goal)
    return Crossing(value, at(value)[1] * (end - start) / abs(last - first), first >= goal)


def _statement(
    conclusion: Conclusion, weakening: Weakening, values: Array, probabilities: Array, crossings: list[Crossing]
) -> str:
    known = ~np.isnan(probabilities)
    subject, varied = f"The conclusion that {conclusion.describe()}", weakening.description
    if not known.any():
        return f"{subject} cannot be judged from these draws, at any value of {varied}."
    holds, (lowest, highest) = probabilities[known] >= conclusion.probability, values[known][[0, -1]]
    span = f"{varied} runs from {lowest:.3g} to {highest:.3g} (as stated it is {weakening.stated:.3g})"
    changes = np.count_nonzero(np.diff(holds))
    if not changes:
        text = f"{subject} {'holds' if holds[0] else 'fails'} throughout, as {span}"
        text += ": it never changes." if known.all() else "."
    elif changes > len(crossings):
        text = f"{subject} changes as {span}, but in part where a refit is needed to say at which value."
    elif changes == 1:
        below, above = ("holds", "fails") if crossings[0].holds_below else ("fails", "holds")
        text = f"{subject} {below} below {crossings[0].value:.3g} and {above} above it, as {span}."
    else:
        places = listed(f"{each.value:.3g}" for each in crossings)
        text = f"{subject} changes {changes} times, at {places}, as {span}."
        text += f" Below the first it {'holds' if holds[0] else 'fails'}."
    return text if known.all() else f"{text} At some values only a refit can tell, and it may change there."
