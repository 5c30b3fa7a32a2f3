"""Each prior's worth in events."""

from jmprior.analyses.design.worth import worth
from jmprior.core.errors import Refusal
from jmprior.operations.report.subject import Subject
from jmprior.render.report import worth_text
from jmprior.render.report.content import ColumnWorth, Section

_LATENT = (
    "The term is latent, so what an event says about its coefficient depends on the visits and the measurement error. "
    "For the coefficient in design.term, add design.trial with design.populations, or design.pilot, with the se and "
    "the events of an earlier fit. If the marker really is known without error, set design.marker_known_exactly."
)
_OF_A_BASIS = (
    "The coefficient is one part of an association that has a basis, varies over time or differs by cause, so no SD "
    "tells what an event says about it. Judge this prior by its hazard ratios. For one coefficient's worth, name it in "
    "design.term and add design.pilot, with the se and the events of an earlier fit, or design.trial."
)


def section(subject: Subject) -> Section:
    texts = subject.prior.prior_texts()
    rows = [each for each in _worth_of_columns(subject) if texts[each.column]]
    own = {"worth": rows, "trial": subject.trial}
    return Section("worth", "The prior’s worth in events", own, [worth_text.sentence(subject.prior.model, rows)])


def _worth_of_columns(subject: Subject) -> list[ColumnWorth]:
    specification, settings, trial = subject.prior, subject.request.design, subject.trial
    model, rows = specification.model, []
    for column, sd in enumerate(subject.column_sds):
        claimed = trial if trial and trial.claim.column == column else None
        r_squared = claimed.settings.r_squared if claimed else 0.0
        if claimed and claimed.design:
            basis = "from a pilot" if claimed.settings.pilot else "from the trial" if claimed.settings.trial else ""
            rows.append(ColumnWorth(column, sd, r_squared, claimed.design.worth, basis))
        elif model.is_part_of_association(column):
            rows.append(ColumnWorth(column, sd, r_squared, None, obstacle=_OF_A_BASIS, tabulated=False))
        elif model.is_latent(column) and not (settings and settings.marker_known_exactly):
            rows.append(ColumnWorth(column, sd, r_squared, None, obstacle=_LATENT))
        else:
            try:
                rows.append(ColumnWorth(column, sd, 0.0, worth(specification.prior.marginal(column), (sd or 1.0) ** 2)))
            except Refusal as refusal:
                rows.append(ColumnWorth(column, sd, 0.0, None, obstacle=refusal.message))
    return rows
