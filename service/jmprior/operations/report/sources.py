"""Where the prior comes from: earlier studies, and experts."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

from jmprior.core.contrasts.moves import Converted
from jmprior.operations.report.subject import PRINTED_ROWS, Subject
from jmprior.render.figures.borrowing_views import experts_forest, synthesis_plot
from jmprior.render.figures.plots import Intervals
from jmprior.render.figures.rounding import shortened
from jmprior.render.report import source_text
from jmprior.render.report.content import Section
from jmprior.render.report.model_text import symbol
from jmprior.schemas.beliefs import Statement, Study, contrast_named

_FOREST_PAGES = 4


class Earlier(NamedTuple):
    """One study. Without pooling, its estimate may be of a contrast that moves several coefficients."""

    name: str
    stated: Study
    reported: str
    # What the estimate is of, after conversion. Pooled studies are all of one coefficient, and leave it empty.
    subject: str
    estimate: float
    se: float
    conversions: Sequence[Converted]


def section(subject: Subject) -> Section | None:
    request, pooling, elicited = subject.request, subject.pooling, subject.elicited
    if not (pooling or elicited):
        return None
    model, panel = subject.prior.model, elicited.panel if elicited else None
    mean = None
    if pooling:
        whose = f" of {symbol(model, pooling.column)}" if model.columns[1:] else ""
        origin, mean = source_text.of_pooling(request, pooling.found, whose), pooling.mean_prior
    else:
        given = any(term.prior and not term.prior.build(model, at).missing for at, term in enumerate(request.terms))
        origin = source_text.of_statements(request, panel, bool(elicited and elicited.solved), given)
    studies = list(_studies(subject))
    conversions = dict.fromkeys(each for study in studies for each in study.conversions)
    own = {
        "studies": studies,
        "conversions": conversions,
        "pooled": pooling and pooling.found,
        "mean_prior": mean,
        "statements": _statements(subject),
        "panel": panel,
        "spoken": _spoken_columns(subject),
        "forests": list(_forests(subject)),
    }
    return Section("sources", "Where the prior comes from", own, origin=origin)


def _forests(subject: Subject) -> Iterator[Intervals]:
    """Of the studies or of the experts, a page at a time. Of more than a few pages, the tables must do."""
    request, elicited = subject.request, subject.elicited
    if subject.pooling:
        plot = synthesis_plot(subject.pooling.found, with_prior=bool(request.robust_weight or request.digits))
    elif elicited and elicited.panel and len(elicited.panel.specifications) > 1:
        if len(elicited.panel.specifications) * len(subject.contrasts.labels) > _FOREST_PAGES * PRINTED_ROWS:
            return
        plot = experts_forest(elicited, subject.comparison.contrasts, request.level)
    else:
        return
    pages = -(-sum(len(row.entries) or 1 for row in plot.rows) // PRINTED_ROWS)
    size = -(-len(plot.rows) // pages)
    for start in range(0, len(plot.rows), size) if pages <= _FOREST_PAGES else ():
        yield plot._replace(rows=plot.rows[start : start + size])


def _studies(subject: Subject) -> Iterator[Earlier]:
    model, shown = subject.prior.model, subject.comparison.contrasts
    for place, study in enumerate(subject.request.studies):
        contrast = contrast_named(subject.contrasts, study.label, study.cause) if study.hazard_ratio else None
        title = None if contrast is None else shown.title(contrast)
        name, reported = study.name or f"Study {place + 1}", source_text.reported(study, title)
        if subject.pooling:
            source = subject.pooling.found.studies[place]
            yield Earlier(name, study, reported, "", source.estimate, source.se, source.conversions)
            continue
        read = study.read(model, subject.contrasts)
        of = f"log hazard ratio {shortened(model.coefficient_unit(read.column))}, of {model.columns[read.column].name}"
        of = f"log hazard ratio for {title}" if title else of
        yield Earlier(name, study, reported, of, read.center, read.se, read.conversions)


def _spoken_columns(subject: Subject) -> set[int]:
    """The coefficients that the experts' statements move."""
    request = subject.request
    rows: list[Statement] = [*request.beliefs, *request.stances, *request.chips]
    places = {contrast_named(subject.contrasts, row.label, row.cause) for row in rows if row.expert}
    return set(subject.contrasts.differences[sorted(places)].nonzero()[1].tolist())


def _statements(subject: Subject) -> dict[tuple[str | None, str], list[str]]:
    """What each expert said of each contrast."""
    request, shown = subject.request, subject.comparison.contrasts
    rows: dict[tuple[str | None, str], list[Statement]] = {}
    for row in (*request.beliefs, *request.stances, *request.chips):
        title = shown.title(contrast_named(subject.contrasts, row.label, row.cause))
        rows.setdefault((row.expert, title), []).append(row)
    return {key: source_text.statements(own) for key, own in rows.items()}
