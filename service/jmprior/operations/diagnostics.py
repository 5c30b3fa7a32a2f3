"""Whether the links and the priors are sound, checked before a model is fitted.

Values outside a link's domain are a finding here, not an error.
"""

from collections.abc import Iterator, Sequence

import numpy as np

from jmprior.core import work
from jmprior.core.addresses import terms_of_marker
from jmprior.core.checks import data
from jmprior.core.checks.links import domain_text, is_linear, link_findings
from jmprior.core.checks.priors import sign_restrictions
from jmprior.core.domains import Span, stated_spans
from jmprior.core.errors import Refusal, within
from jmprior.core.findings import Finding
from jmprior.core.model import Model
from jmprior.core.populations import share_outside
from jmprior.core.priors import Priors
from jmprior.operations import tables
from jmprior.operations.hazard_ratios import implications
from jmprior.schemas.answers import INTERPRETATION
from jmprior.schemas.base import require_rows_out
from jmprior.schemas.contrasts import build_contrasts
from jmprior.schemas.diagnostics import DiagnosticsRequest, DiagnosticsResponse, DomainRow, SubjectRow, ValueRow

_PLACEHOLDER_UNITS = {"unit", "units", "arbitrary", "au", "a.u.", "none", "unknown", "na", "n/a", "?", "-"}


def diagnostics(request: DiagnosticsRequest) -> DiagnosticsResponse:
    model, priors = built = request.build()
    contrasts = build_contrasts(model, request.contrasts) if request.contrasts else None
    values = _values_by_term(model, request.values or [])
    spans = {index: own.span for index, own in values.items()} | stated_spans(model)
    rows, found = implications(model, priors, contrasts, [0.95], request.plausibility, spans) if contrasts else ([], [])
    shares = _population_shares(model, request, found)

    domain: list[DomainRow] = []
    subjects: list[SubjectRow] = []
    for index, (name, term) in enumerate(zip(model.names, model.terms, strict=True)):
        row = DomainRow(
            name=name,
            domain=domain_text(term),
            n_values=0,
            n_outside=0,
            n_subjects_outside=0,
            first_time=None,
            p_outside=shares.get(index),
        )
        domain.append(row)
        if own := values.get(index):
            work.spend(4 * own.value.size)
            outside = data.values_outside(term, own)
            found += data.value_findings(term, own, outside)
            found += data.few_subjects(term, index, own, spans[index], contrasts)
            row["n_values"], row["n_outside"] = own.value.size, int(outside.values.sum())
            row["n_subjects_outside"] = outside.subject.size if own.names or not row["n_outside"] else None
            row["first_time"] = float(outside.first_time[0]) if row["n_outside"] else None
            if own.names:
                require_rows_out(len(subjects) + outside.subject.size, "values", model.names, own.names)
                names = [own.names[subject] for subject in outside.subject.tolist()]
                subjects += tables.rows_of(
                    name=[name] * len(names), subject=names, n_outside=outside.values, first_time=outside.first_time
                )

    return {
        "domain": domain,
        "subjects_outside": subjects,
        "hazard_ratios": rows,
        "coefficients": tables.coefficient_rows(request, built),
        "conversions": tables.conversion_rows(model, contrasts.conversions if contrasts else []),
        "findings": tables.finding_rows(
            found,
            _link_findings(model, priors, spans, values),
            sign_restrictions(model, priors),
            _unstated(model, request, spans, [column.any() for column in contrasts.differences.T] if contrasts else []),
        ),
        "interpretation": INTERPRETATION,
    }


def _link_findings(
    model: Model, priors: Priors, spans: dict[int, Span], values: dict[int, data.Values]
) -> Iterator[Finding]:
    """Against the ranges, and then against the values, which a range that they overstep must not hide."""
    yield from (found := list(link_findings(model, priors, spans)))
    fitted = {index: own.span for index, own in values.items()}
    if fitted.items() - spans.items():
        known = {(finding.code, finding.path) for finding in found}
        yield from (each for each in link_findings(model, priors, fitted) if (each.code, each.path) not in known)
    for index, span in fitted.items():
        if span.lower < spans[index].lower or span.upper > spans[index].upper:
            message = (
                f"Widen {spans[index].text(model.terms[index])}: it does not hold {span.text(model.terms[index])}."
            )
            yield Finding("undocumented_scale", "info", spans[index].path, message)


def _on_one_scale(model: Model, marker: str | None) -> list[int]:
    indices = terms_of_marker(model, marker)
    terms = [model.terms[index] for index in indices]
    if len({term.modeled_scale for term in terms}) > 1:
        message = f"The terms of {terms[0].marker} differ in scale or unit, so a fit's numbers could be in either."
        raise Refusal(
            "ambiguous_unit", f"{message} Describe them on the scale of the one longitudinal model.", "marker"
        )
    return indices


def _values_by_term(model: Model, rows: Sequence[ValueRow]) -> dict[int, data.Values]:
    if not rows:
        return {}
    subjects = [row.get("subject") for row in rows]
    names = list(dict.fromkeys(subjects))
    if None in names and len(names) > 1:
        raise Refusal(
            "invalid_request",
            "Other rows name their subject; name this one's.",
            f"values[{subjects.index(None)}].subject",
        )
    number_of = {name: number for number, name in enumerate(names)}
    subject = np.array([number_of[name] for name in subjects])
    value, time = np.array([row["value"] for row in rows]), np.array([row.get("time", np.nan) for row in rows])

    groups: dict[tuple[str | None, str | None], list[int]] = {}
    for place, row in enumerate(rows):
        groups.setdefault((row.get("marker"), row.get("feature")), []).append(place)
    places: dict[int, list[int]] = {}
    for (marker, feature), members in groups.items():
        work.spend(500)
        with within(f"values[{members[0]}]"):
            wanted = (feature,) if feature else ("value", "covariate")
            readers = [index for index in _on_one_scale(model, marker) if model.terms[index].feature.name in wanted]
            if len({(model.terms[index].window, model.terms[index].feature_unit) for index in readers}) > 1:
                raise Refusal(
                    "ambiguous_unit", "Several terms read this feature with different windows or time units.", "feature"
                )
        for index in readers:
            places.setdefault(index, []).extend(members)
    named = None if None in names else [str(name) for name in names]
    return {
        index: data.Values(value[own], subject[own], time[own], named)
        for index, own in ((index, np.array(own)) for index, own in places.items())
    }


def _population_shares(model: Model, request: DiagnosticsRequest, found: list[Finding]) -> dict[int, float | None]:
    shares: dict[int, float | None] = {}
    for place, stated in enumerate(request.populations):
        with within(path := f"populations[{place}]"):
            population = stated.build()
            for index in _on_one_scale(model, stated.marker):
                if index in shares:
                    raise Refusal(
                        "invalid_request", "This marker already has a population. Send one at a time.", "marker"
                    )
                shares[index] = share_outside(model.terms[index], population)
                follow_up = f"{stated.follow_up:g} {stated.time_unit}{'' if stated.follow_up == 1 else 's'}"
                found += data.population_findings(model.terms[index], shares[index], follow_up, path)
    return shares


def _unstated(
    model: Model, request: DiagnosticsRequest, spans: dict[int, Span], moved: list[bool]
) -> Iterator[Finding]:
    if request.values and request.values_are == "observed":
        yield Finding(
            "observed_values",
            "warning",
            "values_are",
            "These values are measurements, but the link acts on the latent trajectory, which can leave the domain "
            "though every measurement is inside it. Send fitted values, or the mixed model under populations.",
        )
    for index, (name, term) in enumerate(zip(model.names, model.terms, strict=True)):
        lacking = []
        if (term.unit or "").casefold() in _PLACEHOLDER_UNITS:
            lacking.append(f"name a real unit in place of {term.unit!r}")
        if index not in spans and not is_linear(term):
            lacking.append(f"give a range or fitted values of its {term.feature.name}, so that its link can be checked")
        elif index not in spans and term.reference_sd is None and term.feature.name != "covariate":
            lacking.append("give a range or a reference_sd, to show what a large difference is")
        if not (moved and moved[index]):
            lacking.append("add a contrast that moves it, so that its prior's width can be judged")
        if lacking:
            yield Finding("undocumented_scale", "info", f"terms[{index}]", f"To document {name}: {'; '.join(lacking)}.")
