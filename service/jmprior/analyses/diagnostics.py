"""Whether the links and the priors are sound, judged by whatever is known before the joint model is fitted."""

import math
from collections.abc import Iterator, Mapping, Sequence
from typing import NamedTuple

import numpy as np

from jmprior.analyses.implications import Implications
from jmprior.core import work
from jmprior.core.arrays import Index
from jmprior.core.checks import bases, data
from jmprior.core.checks.common import common_findings
from jmprior.core.checks.links import domain_text, link_findings
from jmprior.core.checks.populations import Population, by_marker, on_one_scale, share_outside
from jmprior.core.coefficients.specification import Specification
from jmprior.core.contrasts.quantities import terms_of_marker
from jmprior.core.contrasts.ranges import ModeledRange, stated_ranges
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding
from jmprior.core.terms.domains import image
from jmprior.core.terms.model import Model
from jmprior.core.terms.steps import carry
from jmprior.core.terms.term import Term, in_days
from jmprior.core.wording import counted

_PLACEHOLDER_UNITS = {"unit", "units", "arbitrary", "au", "a.u.", "none", "unknown", "na", "n/a", "?", "-"}
_OBSERVED = Finding(
    "observed_values",
    "warning",
    "values_are",
    "These values are measurements, but the link acts on the latent trajectory, which can leave the domain though "
    "every measurement is inside it. Send fitted values, or the mixed model under populations.",
)


class Longitudinal(NamedTuple):
    """What a longitudinal fit says. `rows_of` has the rows of `values` for each stated marker and feature."""

    values: data.Values
    rows_of: Mapping[tuple[str | None, str | None], list[int]]
    observed: bool
    populations: Sequence[tuple[str | None, Population]]


class DomainCheck(NamedTuple):
    """One term's link, against its fitted values and its population where they were given."""

    name: str
    domain: str
    values: data.Values
    outside: data.Outside
    p_outside: float | None

    @property
    def subjects_outside(self) -> int | None:
        """None where some values lie outside, and no subjects are named."""
        return self.outside.subject.size if self.values.names or not self.outside.subject.size else None


class Diagnosis(NamedTuple):
    domains: list[DomainCheck]
    findings: list[Finding]


def diagnose(
    specification: Specification, implied: Implications | None, longitudinal: Longitudinal, swing: float
) -> Diagnosis:
    model, contrasts = specification.model, implied and implied.contrasts
    rows, findings = _rows_by_term(model, longitudinal)
    values = [longitudinal.values.take(rows.get(index, np.arange(0))) for index in range(len(model.terms))]
    fitted = {index: values[index].range for index in rows}
    ranges = fitted | stated_ranges(model)
    findings += common_findings(specification, contrasts, ranges) + (implied.findings if implied else [])
    findings += _against_values(specification, ranges, fitted, {(found.code, found.path) for found in findings})

    shares: dict[int, float | None] = {}
    for marker, (path, population) in by_marker(model, longitudinal.populations).items():
        with within(path):
            for index in terms_of_marker(model, marker):
                shares[index] = share_outside(model.terms[index], population)
                findings += data.population_findings(model.terms[index], shares[index], population, path)

    domains = []
    for index, (name, term, own) in enumerate(zip(model.names, model.terms, values, strict=True)):
        work.spend(4 * work.Cost.CELL * own.value.size)
        domains.append(DomainCheck(name, domain_text(term), own, data.values_outside(term, own), shares.get(index)))
        if index in rows:
            findings += data.value_findings(term, own, domains[-1].outside)
            findings += data.few_subjects(term, index, own, ranges[index], contrasts)
        if term.basis or term.over_time:
            findings += _basis_findings(specification, index, contrasts, longitudinal, ranges.get(index), own, swing)
        moved = contrasts is not None and contrasts.differences[:, model.columns_of[index]].any()
        findings += _unstated(model, index, index in ranges, bool(moved or specification.fit))
    return Diagnosis(domains, findings + [_OBSERVED] * (longitudinal.observed and bool(longitudinal.rows_of)))


def _against_values(
    specification: Specification,
    ranges: Mapping[int, ModeledRange],
    fitted: Mapping[int, ModeledRange],
    said: set[tuple[str, str]],
) -> Iterator[Finding]:
    """Where a term has both a range and values, the range has been checked. The values may go beyond it."""
    model = specification.model
    if fitted.items() - ranges.items():
        found = link_findings(model, specification.coefficients, fitted)
        yield from (finding for finding in found if (finding.code, finding.path) not in said)
    for index, own in fitted.items():
        if own.lower < ranges[index].lower or own.upper > ranges[index].upper:
            message = (
                f"Widen {ranges[index].text(model.terms[index])}: it does not hold {own.text(model.terms[index])}."
            )
            yield Finding("undocumented_scale", "info", ranges[index].path, message)


def _basis_findings(
    specification: Specification,
    index: int,
    contrasts: Contrasts | None,
    longitudinal: Longitudinal,
    extent: ModeledRange | None,
    values: data.Values,
    swing: float,
) -> Iterator[Finding]:
    model = specification.model
    term, path = model.terms[index], f"terms[{index}]"
    if term.basis and extent:
        reach = image(term.transform, extent[:2])
        yield from bases.knots_outside(term.basis, reach, extent.text(term), f"{path}.basis")
    if term.basis and values.value.size:
        yield from bases.thin_intervals(term, values, f"{path}.basis")
    if term.over_time:
        spans = [in_days(each.follow_up, each.time_unit) for _, each in longitudinal.populations if each.follow_up]
        days = max(spans, default=math.inf)
        yield from bases.knots_outside(
            term.over_time, (0.0, days / in_days(1.0, term.time_unit)), "follow-up", f"{path}.over_time"
        )
        if (
            term.over_time.needs
            and term.over_time.boundary[1] * in_days(1.0, term.time_unit) * (1 + 1e-9) < days < math.inf
        ):
            message = f"The B-spline of time is defined only {term.over_time.needs}, and follow-up goes on beyond that."
            yield Finding("outside_domain", "error", f"{path}.over_time.boundary", f"{message} Widen its boundary.")
    basis = term.basis or term.over_time
    has_prior = specification.priors[index] or specification.joint
    if basis is None or len(basis.columns) < 2 or specification.fit or not has_prior:
        return
    # What multiplies a function of time is the term's difference, for which the largest contrast stands, or else an SD.
    difference = (
        1.0
        if term.basis
        else _largest_change(term, index, contrasts) or (term.reference_sd if not term.transform else None)
    )
    if difference and not term.times and not (term.basis and term.over_time):
        yield from bases.swings(
            specification, index, difference, swing, specification.prior_path(model.columns_of[index][0])
        )
    elif term.times or term.basis:
        message = (
            f"How far the curve of {model.names[index]} can swing depends on its other factor, and was not checked."
        )
        yield Finding("undocumented_scale", "info", path, f"{message} Judge it by contrasts, or with curves.")


def _largest_change(term: Term, index: int, contrasts: Contrasts | None) -> float:
    changes = (
        carry(term.transform, each.move).delta for each in (contrasts.moves if contrasts else ()) if each.term == index
    )
    return max((float(np.abs(change).max()) for change in changes if change is not None), default=0.0)


def _rows_by_term(model: Model, longitudinal: Longitudinal) -> tuple[dict[int, Index], list[Finding]]:
    rows: dict[int, list[int]] = {}
    unread = []
    for (marker, feature), members in longitudinal.rows_of.items():
        work.spend(work.Cost.ROW_GROUP)
        with within(f"values[{members[0]}]"):
            wanted = (feature,) if feature else ("value", "covariate")
            readers = [index for index in on_one_scale(model, marker) if model.terms[index].feature.name in wanted]
            if len({(model.terms[index].window, model.terms[index].feature_unit) for index in readers}) > 1:
                message = "Several terms read this feature with different windows or time units."
                raise Refusal("ambiguous_unit", message, "feature")
        if not readers:
            message = f"No term reads this marker's {feature or 'value'}: {counted(len(members), 'value')} unchecked."
            unread.append(Finding("quantity_unread", "info", f"values[{members[0]}]", message))
        for index in readers:
            rows.setdefault(index, []).extend(members)
    return {index: np.array(own) for index, own in rows.items()}, unread


def _unstated(model: Model, index: int, has_range: bool, moved: bool) -> Iterator[Finding]:
    term, lacking = model.terms[index], []
    if (term.unit or "").casefold() in _PLACEHOLDER_UNITS:
        lacking.append(f"name a real unit in place of {term.unit!r}")
    if not has_range and not term.linear:
        lacking.append(f"give a range or fitted values of its {term.feature.name}, so that its link can be checked")
    elif not has_range and term.reference_sd is None and not term.covariate:
        lacking.append("give a range or a reference_sd, to show what a large difference is")
    if not moved:
        lacking.append("add a contrast that moves it, so that its prior's width can be judged")
    if lacking:
        message = f"To document {model.names[index]}: {'; '.join(lacking)}."
        yield Finding("undocumented_scale", "info", f"terms[{index}]", message)
