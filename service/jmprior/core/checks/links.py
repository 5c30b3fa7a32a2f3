"""Findings about a link, judged against where its marker lies."""

import math
from collections.abc import Iterator, Mapping

import numpy as np

from jmprior.core import work
from jmprior.core.coefficients.protocol import Coefficients
from jmprior.core.contrasts.curve_axes import LevelAxis
from jmprior.core.contrasts.quantities import quantity_of
from jmprior.core.contrasts.ranges import ModeledRange
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal
from jmprior.core.findings import Finding
from jmprior.core.terms.domains import Interval, contains, domain, poles
from jmprior.core.terms.model import Model
from jmprior.core.terms.steps import Step, critical_points, evaluate
from jmprior.core.terms.term import Term
from jmprior.core.terms.transforms import Abs, Log, Standardize
from jmprior.core.wording import counted, listed, number, percent

# A range is near a pole, such as a log's zero, if (distance to its nearer end) / (to its farther end) is at most this.
NEAR_EDGE_OF_RANGE = 0.002
# A link is as good as straight if a line explains this share of its variance over the range.
STRAIGHT = 0.995


def link_findings(model: Model, coefficients: Coefficients, ranges: Mapping[int, ModeledRange]) -> Iterator[Finding]:
    for index, term in enumerate(model.terms):
        if term.shift or term.transform:
            yield from _shifted_log(model, index)
        if term.range and term.scale.onto and term.level_steps:
            yield from _beyond_scale(model, index, term.range)
        if (extent := ranges.get(index)) and extent.lower < math.inf and extent.upper > -math.inf and not term.linear:
            work.spend(work.Cost.CHECKED_STEP * len(term.link) ** 2)
            if contains(term.link, extent[:2]):
                yield from _near_edge(model, index, extent)
                yield from _straightness(model, index, extent)
            elif extent.stated:
                yield _outside(model, index, extent)
            yield from _symmetry(model, index, extent)
    for readers in model.readers.values() if ranges else ():
        yield from _turns_within_range(model, coefficients, readers, ranges)


def domain_text(term: Term) -> str:
    """Such as "bilirubin above 0 mg/dL"."""
    if not any(step.needs for step in term.link):
        return "any value"
    pieces = []
    for interval in domain(term.link):
        lower, upper = term.as_levels(interval)
        bounded = [
            f"{word} {level:.6g}"
            for word, end, level in zip(("above", "below"), interval, (lower, upper), strict=True)
            if math.isfinite(end)
        ]
        pieces.append(" and ".join(bounded))
    return f"{term.read(term.marker)} {' or '.join(pieces)} {term.level_unit}".rstrip() if pieces else "no value at all"


DOMAIN_ADVICE = (
    "Model the marker on the log scale (modeled_as: log), which keeps it positive, or use a link that is defined "
    "there. Adding a constant is another model, not a repair."
)


def domain_advice(term: Term) -> str:
    if term.basis and term.basis.needs:
        return "Widen the boundary, or use a natural spline, which goes on beyond it."
    if term.scale.onto:
        return f"The transform is applied after modeled_as, to {term.response}. Use a link that is defined there."
    return DOMAIN_ADVICE


def _outside(model: Model, index: int, extent: ModeledRange) -> Finding:
    term = model.terms[index]
    message = f"{term.formula} is defined only for {domain_text(term)}, and {extent.text(term)} goes outside that."
    return Finding("outside_domain", "error", extent.path, f"{message} {domain_advice(term)}")


def _beyond_scale(model: Model, index: int, stated: Interval) -> Iterator[Finding]:
    """A range may start below a log's zero. One that lies wholly below it, or passes a logit's 1, is a mistake."""
    term = model.terms[index]
    lower, upper = (end + term.shift for end in stated)
    if upper <= 0 or (term.scale.name == "logit" and (lower >= 1 or 1 < upper < math.inf)):
        message = (
            f"A marker that is modeled as {term.scale.name} must be {term.scale.onto[0].needs}, and this range is not."
        )
        yield Finding("outside_domain", "error", f"{model.path}[{index}].range", f"{message} Check its unit.")


def _shifted_log(model: Model, index: int) -> Iterator[Finding]:
    term = model.terms[index]
    steps = (
        term.onto_scale + term.transform if term.feature.keeps_offset else (*term.onto_scale, Abs(), *term.transform)
    )
    added, scale = 0.0, 1.0
    for place, step in enumerate(steps):
        if isinstance(step, Standardize):
            added, scale = added - step.center * scale, scale * step.scale
            continue
        if isinstance(step, Log) and added:
            in_link = place >= len(term.onto_scale)
            yield Finding(
                "shifted_log",
                "warning" if in_link else "info",
                f"{model.path}[{index}].{'transform' if in_link else 'modeled_shift'}",
                f"{term.formula} adds {number(added)} before its log. A doubling then has no one hazard ratio, and "
                "results depend on that constant and on the unit. Justify it, and check another value.",
            )
        added, scale = 0.0, 1.0


def _near_edge(model: Model, index: int, extent: ModeledRange) -> Iterator[Finding]:
    for pole in poles(model.terms[index].transform) if extent.stated else ():
        near, far = sorted(abs(end - pole) for end in extent[:2])
        if near <= NEAR_EDGE_OF_RANGE * far < math.inf:
            yield near_edge(model.terms[index], pole, f"{extent.text(model.terms[index])} comes", extent.path)


def near_edge(term: Term, pole: float, what: str, path: str) -> Finding:
    level = term.as_levels([pole])[0]
    return Finding(
        "near_domain_edge",
        "warning",
        path,
        f"{term.formula} is infinite at {level:.6g}, and {what} close to that. Small errors in the trajectory there "
        "move the hazard greatly. Check those subjects, or model the marker on the log scale.",
    )


def _has_company(model: Model, index: int) -> bool:
    """Whether another term in the same hazard reads this term's quantity."""
    term = model.terms[index]
    others = (model.terms[other].cause for other in model.readers[term.quantity] if other != index)
    return any(None in (cause, term.cause) or cause == term.cause for cause in others)


def _folds(step: Step) -> bool:
    """Whether it has the same value on both sides of a critical input, as a square has."""
    at = np.array(step.critical_inputs)
    return bool(np.isclose(step(at - 1 - np.abs(at)), step(at + 1 + np.abs(at)), atol=0).any())


def _symmetry(model: Model, index: int, extent: ModeledRange) -> Iterator[Finding]:
    term = model.terms[index]
    if _has_company(model, index):
        return  # Another term, such as a quadratic's linear one, frees the center.
    for step, center in critical_points(term.transform):
        if _folds(step) and extent.lower < center < extent.upper:
            either_side = evaluate(
                term.transform,
                center + np.array([-1, 1]) * min(center - extent.lower, extent.upper - center, 1 + abs(center)),
            )
            if math.isclose(either_side[0], either_side[1], rel_tol=1e-6):
                yield Finding(
                    "symmetric_link",
                    "warning",
                    f"{model.path}[{index}].transform",
                    f"{term.formula} gives the same hazard at equal distances above and below "
                    f"{term.as_levels([center])[0]:.6g}, which lies within {extent.text(term)}. "
                    "If that is not meant, add a linear term or move the center.",
                )


def _straightness(model: Model, index: int, extent: ModeledRange) -> Iterator[Finding]:
    if model.terms[index].basis or not 0 < extent.upper - extent.lower < math.inf:
        return
    term, place = model.terms[index], np.linspace(0, 1, 101)
    values = evaluate(term.transform, extent.lower + (extent.upper - extent.lower) * place)
    explained = np.corrcoef(place, (values - values[0]) / np.ptp(values))[0, 1] ** 2 if np.ptp(values) else 1.0
    if explained > STRAIGHT:
        yield Finding(
            "weakly_identified",
            "warning",
            f"{model.path}[{index}].transform",
            f"Over {extent.text(term)}, a straight line explains {percent(explained, certain=False)} of "
            f"{term.formula}, so data can hardly tell the two apart. Use a linear term, or rest the choice of link on "
            "outside knowledge.",
        )


def _turns_within_range(
    model: Model, coefficients: Coefficients, readers: list[int], ranges: Mapping[int, ModeledRange]
) -> Iterator[Finding]:
    owner = next((index for index in readers if index in ranges), None)
    terms = [model.terms[index] for index in readers]
    if owner is None or all(term.linear and term.modeled_scale == terms[0].modeled_scale for term in terms):
        return
    term, extent = model.terms[owner], ranges[owner]
    lower, upper = term.as_levels(extent[:2])
    if not lower < upper:
        return
    # An open side is searched a million times as far as the other lies from zero.
    far = 1e6 * (1 + max((abs(end) for end in (lower, upper) if math.isfinite(end)), default=0.0))
    lower, upper = max(lower, -far), min(upper, far)
    causes = model.hazards
    try:
        axis = LevelAxis(model.main_effects(), quantity_of(term), lower)
        turns = [axis.turning_points(coefficients.typical, (lower, upper), place) for place in range(len(causes))]
    except Refusal as refusal:
        message = f"Whether the association with {term.marker} changes direction was not checked. {refusal.message}"
        yield Finding("undocumented_scale", "info", extent.path, message)
        return
    aside = ", interactions aside" if model.has_interactions or model.varies_over_time else ""
    for cause, points in zip(causes, turns, strict=True):
        yield from direction_changes(
            axis.title, cause, points, term.level_unit, f"{model.path}[{owner}]", coefficients.source.typical + aside
        )


def direction_changes(
    quantity: str, cause: str | None, points: list[float], unit: str, path: str, typical: str
) -> Iterator[Finding]:
    if points:
        of_cause = f" of {cause}" if cause else ""
        where = f"{listed(dict.fromkeys(f'{point:.6g}' for point in points))} {unit}".rstrip()
        yield Finding(
            "direction_changes",
            "warning",
            path,
            f"With the coefficients at their {typical}, the association{of_cause} with {quantity} "
            f"changes direction at {where}: a rise raises the hazard on one side and lowers it on the other. No "
            "coefficient's sign describes it; report contrasts on each side.",
        )


def extrapolation(model: Model, contrasts: Contrasts, ranges: Mapping[int, ModeledRange]) -> Iterator[Finding]:
    """Contrasts with no labels are the points of a curve or a trajectory."""
    for readers in model.readers.values():
        if (index := next((index for index in readers if index in ranges), None)) is None:
            continue
        extent = ranges[index]
        slack = 1e-12 * max((abs(end) for end in extent[:2] if math.isfinite(end)), default=0.0)
        beyond = np.zeros(len(contrasts.differences), dtype=bool)
        for term, rows, move in contrasts.moves:
            if term == index and move.start is not None and move.end is not None:
                lowest, highest = np.minimum(move.start, move.end), np.maximum(move.start, move.end)
                beyond[rows] |= (lowest < extent.lower - slack) | (highest > extent.upper + slack)
            elif term == index and move.delta is not None:
                beyond[rows] |= np.abs(move.delta) > extent.upper - extent.lower + slack
            elif term == index and move.log_ratio is not None and extent.lower > 0:
                beyond[rows] |= np.abs(move.log_ratio) > math.log(extent.upper / extent.lower) + 1e-12
        if beyond.any():
            first = int(beyond.argmax())
            what = counted(int(beyond.sum()), "contrast" if contrasts.labels else "point")
            what += f" (first {contrasts.labels[first]!r})," if contrasts.labels else ","
            yield Finding(
                "extrapolation",
                "warning",
                contrasts.path(first),
                f"In {what} {model.terms[index].marker} goes beyond {extent.text(model.terms[index])}, so the hazard "
                "ratio rests on the link's shape alone. Choose levels that subjects reach, or fix the range.",
            )
