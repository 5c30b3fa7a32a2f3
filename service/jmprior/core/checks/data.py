"""Findings about a link, judged against a longitudinal fit: its fitted values, or its population."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jmprior.core.arrays import Array, Index
from jmprior.core.checks.links import domain_advice, domain_text, near_edge
from jmprior.core.checks.populations import Population
from jmprior.core.contrasts.ranges import ModeledRange
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.findings import Finding
from jmprior.core.terms.domains import poles
from jmprior.core.terms.steps import evaluate
from jmprior.core.terms.term import Term
from jmprior.core.wording import counted, listed, percent

# A value is near a log's edge if its distance from it is less than this share of the median distance.
NEAR_EDGE_OF_VALUES = 0.05
# Subjects are few if they are no more than this many, and no more than this share of all.
FEW_SUBJECTS, FEW_SHARE = 4, 0.1
# The extremes of a range are its outer parts of this size, on the link's scale.
EXTREME = 0.25
# The share of a population outside the domain from which that is a warning, and an error.
NOTABLE_SHARE, GRAVE_SHARE = 0.001, 0.01


class Values(NamedTuple):
    """Fitted values of one feature. `subject` indexes `names`, and `time` is nan where none was given."""

    value: Array
    subject: Index
    time: Array
    names: Sequence[str] | None
    # Findings then give counts alone: no subject's name, value or time.
    private: bool

    def take(self, rows: Index) -> "Values":
        return self._replace(value=self.value[rows], subject=self.subject[rows], time=self.time[rows])

    @property
    def range(self) -> ModeledRange:
        return ModeledRange(float(self.value.min()), float(self.value.max()), "values", self.private)


class Outside(NamedTuple):
    """The subjects with values outside the domain, earliest first."""

    subject: Index
    values: Index
    first_time: Array


def values_outside(term: Term, values: Values) -> Outside:
    outside = np.isnan(evaluate(term.link, values.value))
    subjects, which, count = np.unique(values.subject[outside], return_inverse=True, return_counts=True)
    first = np.full(subjects.size, np.nan)
    np.fmin.at(first, which, values.time[outside])
    order = np.argsort(first, kind="stable")
    return Outside(subjects[order], count[order], first[order])


def value_findings(term: Term, values: Values, outside: Outside) -> Iterator[Finding]:
    if outside.values.size:
        who = ""
        if values.names is not None:
            names = [values.names[subject] for subject in outside.subject.tolist()]
            who = f", in {counted(len(names), 'subject')}" + ("" if values.private else f" ({listed(names)})")
        timed = np.isfinite(outside.first_time[0]) and not values.private
        when = f", first at time {outside.first_time[0]:g}" if timed else ""
        yield Finding(
            "outside_domain",
            "error",
            "values",
            f"{term.formula} is defined only for {domain_text(term)}. Of {counted(values.value.size, 'value')}, "
            f"{outside.values.sum():,} lie outside that{who}{when}. {domain_advice(term)}",
        )
    inside = values.value[~np.isnan(evaluate(term.link, values.value))]
    for pole in poles(term.transform) if inside.size else ():
        distance = np.abs(inside - pole)
        if near := int((distance < NEAR_EDGE_OF_VALUES * np.median(distance)).sum()):
            nearest = (
                "" if values.private else f" (the nearest is {term.as_levels(inside[[distance.argmin()]])[0]:.6g})"
            )
            yield near_edge(term, pole, f"the fit, in {counted(near, 'value')}{nearest}, comes", "values")


def population_findings(term: Term, share: float | None, population: Population, path: str) -> Iterator[Finding]:
    if share is None:
        reason = (
            "a straight line has no such parameter"
            if term.feature.kinetic
            else "an area has a closed form only for a domain that ends at zero"
        )
        message = (
            f"p_outside is null for {term.formula}: {reason}. Check it against values with feature {term.feature.name}."
        )
        yield Finding("undefined_figure", "warning", path, message)
    elif share >= NOTABLE_SHARE:
        span = population.follow_up
        when = f" within {span:g} {population.time_unit}{'s' * (span != 1)}" if span else ""
        yield Finding(
            "outside_domain",
            "error" if share >= GRAVE_SHARE else "warning",
            path,
            f"{term.formula} is defined only for {domain_text(term)}. Under this mixed model, "
            f"{percent(share, certain=False)} of subjects leave that{when}, whatever their measurements "
            f"show. {domain_advice(term)}",
        )


def few_subjects(
    term: Term, index: int, values: Values, extent: ModeledRange, contrasts: Contrasts | None
) -> Iterator[Finding]:
    if values.names is None:
        return
    subjects, which = np.unique(values.subject, return_inverse=True)
    few = min(FEW_SUBJECTS, FEW_SHARE * subjects.size)

    def reaching(x: Array, lower: Array, upper: Array) -> Array:
        """How many subjects get as low as each `lower`, or as high as each `upper`, whichever are fewer."""
        lowest, highest = np.full(subjects.size, np.inf), np.full(subjects.size, -np.inf)
        np.fmin.at(lowest, which, x)
        np.fmax.at(highest, which, x)
        return np.minimum(
            np.sort(lowest).searchsorted(lower, side="right"), subjects.size - np.sort(highest).searchsorted(upper)
        )

    for moved in contrasts.moves if contrasts else ():
        start, end = moved.move[:2]
        if contrasts and moved.term == index and start is not None and end is not None:
            count = reaching(values.value, np.minimum(start, end), np.maximum(start, end))
            if (thin := (count <= few) & (count > 0)).any():
                contrast = moved.contrasts[thin.argmax()]
                yield Finding(
                    "few_subjects",
                    "warning",
                    contrasts.path(contrast),
                    f"One end of {contrasts.labels[contrast]!r} is reached by "
                    f"{counted(int(count[thin.argmax()]), 'subject')} of {subjects.size:,}. Choose nearer levels.",
                )
                break

    # A subject's leverage depends on the transformed value, so the extremes are taken on that scale.
    link = evaluate(term.transform, np.linspace(extent.lower, extent.upper, 201))
    if np.isfinite(link).all() and (width := np.ptp(link)) > 0:
        ends = np.array([link.min() + EXTREME * width]), np.array([link.max() - EXTREME * width])
        if (reached := int(reaching(evaluate(term.transform, values.value), *ends)[0])) <= few and few >= 1:
            yield Finding(
                "few_subjects",
                "info" if term.linear else "warning",
                extent.path,
                f"Over {extent.text(term)}, an outer quarter of {term.formula} is reached by {reached} of "
                f"{subjects.size:,} subjects, so the fit there rests on little. Refit without the most extreme "
                "subjects, and report contrasts within the bulk of the data.",
            )
