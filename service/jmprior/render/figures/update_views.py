"""An update: the priors, the data and the posteriors, and where a conclusion tips."""

import math
from collections.abc import Sequence

import numpy as np

from jmprior.analyses.tracing.densities import data_alone
from jmprior.analyses.updating.outcomes import Outcome
from jmprior.analyses.updating.tipping import Tipping
from jmprior.core.coefficients.protocol import POSTERIOR
from jmprior.core.wording import listed
from jmprior.render.figures.density_views import Shown, panel_of
from jmprior.render.figures.forest_views import FIT_REACH, forest_view
from jmprior.render.figures.plots import (
    BEFORE,
    DATA,
    Absent,
    Chart,
    Densities,
    Entry,
    Estimate,
    Frame,
    Gap,
    Guide,
    Intervals,
    Line,
    Ribbon,
    Row,
    Scale,
    Spot,
)
from jmprior.render.figures.rounding import shortened
from jmprior.render.figures.spans import spanning
from jmprior.render.figures.wording import rounded, stated, stated_percent

_QUESTION = "How much does the posterior owe to the prior?"
_REFIT, _DATA = "Needs a refit", "Data alone"
# On an even axis, a discount below this could not be told from 0.
_SMALL_DISCOUNT = 0.05


def posterior_forest(outcomes: Sequence[Outcome], thresholds: Sequence[float] = ()) -> Intervals:
    """At the outcomes' first coverage."""
    contrasts, coverage = outcomes[0].candidate.contrasts, _coverage(outcomes)
    rows, main = [], []
    for row in range(len(contrasts.labels)):
        rows += [Row(contrasts.title(row)), Row(_DATA, [_entry(_data(outcomes, row), DATA)])]
        for each in outcomes:
            entries = [_entry(_prior(each, row, coverage), 1), _entry(_posterior(each, row), 0)]
            rows.append(Row(each.candidate.name, entries))
            main += [entries[1].estimate] * bool(each.case)
    logs = np.array([each for row in rows for each, _ in row.entries if isinstance(each, Estimate)])
    # A prior that conflicts with the data is the point of the figure, so the view is made for its median too.
    view = forest_view(np.column_stack([main, np.full(len(main), np.abs(logs[:, 1]).max())]), logs, FIT_REACH)
    interval = stated_percent(coverage)
    meaning = (
        f"The data alone have an estimate and a {interval} confidence interval; a prior or a posterior, its median and "
        f"central {interval} interval."
    )
    return Intervals(
        _QUESTION,
        "Contrast and prior",
        f"Hazard ratio ({interval} interval)",
        rows,
        view,
        [(_DATA, DATA), ("Prior", 1), ("Posterior", 0)],
        [meaning, *_notes(outcomes, thresholds)],
        np.log(thresholds).tolist(),
    )


def posterior_density(outcomes: Sequence[Outcome], thresholds: Sequence[float] = ()) -> Densities:
    """At the outcomes' first coverage. Of the priors, only the first is drawn."""
    first, coverage = outcomes[0], _coverage(outcomes)
    contrasts, panels = first.candidate.contrasts, []
    for row in range(len(contrasts.labels)):
        shown = [_posterior(each, row)._replace(pen=pen) for pen, each in enumerate(outcomes)]
        shown += [_prior(first, row, coverage), _data(outcomes, row)]
        panels.append(panel_of(contrasts.title(row), shown, coverage, with_medians=True))
    how = "smoothed from its draws" if first.reweighting else "the prior times the estimate’s normal likelihood"
    meaning = (
        f"Height is the density of the log hazard ratio; for the data alone, the likelihood with the same area. A "
        f"posterior is {how}. Shaded: the first one’s central {stated_percent(coverage)} credible interval."
    )
    notes, marks = _notes(outcomes, thresholds), np.log(thresholds).tolist()
    return Densities(coverage, panels, notes, POSTERIOR, _QUESTION, meaning, marks)


def _coverage(outcomes: Sequence[Outcome]) -> float:
    assert outcomes[0].case  # The draws as they were fitted need no weights.
    return outcomes[0].case.implied.summaries.coverages[0]


def _entry(shown: Shown | Absent, pen: int) -> Entry:
    return Entry(shown.estimate if isinstance(shown, Shown) else shown.reason, pen)


def _posterior(outcome: Outcome, row: int) -> Shown | Absent:
    name = f"Posterior ({outcome.candidate.name})"
    return Shown.of_case(outcome.case, row)._replace(name=name) if outcome.case else Absent(name, _REFIT)


def _prior(outcome: Outcome, row: int, coverage: float) -> Shown | Absent:
    name, path, specification, contrasts, _, unknown = outcome.candidate
    known, name = set(specification.stated_columns) - set(unknown), f"Prior ({name})"
    if not known.issuperset(np.flatnonzero(contrasts.differences[row]).tolist()):
        return Absent(name, "Prior not known")
    return Shown.of(name, specification.prior, contrasts.differences[row], coverage, BEFORE)._replace(path=path)


def _data(outcomes: Sequence[Outcome], row: int) -> Shown | Absent:
    if (likelihood := data_alone(outcomes[0], row)) is None:
        return Absent(_DATA, "Not told by these draws")
    return Shown.of(_DATA, likelihood, np.ones(1), _coverage(outcomes), DATA)


def _notes(outcomes: Sequence[Outcome], thresholds: Sequence[float]) -> list[str]:
    notes = []
    if outcomes[0].reweighting:
        reweighted = " The other posteriors are the same draws, reweighted." * (len(outcomes) > 1)
        notes.append(f"The data’s likelihood is recovered from the draws, and is taken to be normal.{reweighted}")
    if not all(each.case for each in outcomes):
        notes.append(f"{_REFIT}: reweighting cannot be trusted, so fit the model under that prior.")
    if thresholds:
        notes.append(f"Dotted, where the axis reaches: the thresholds {listed(map(stated, thresholds))}.")
    own = (f"{each.candidate.name}: {note.message}" for each in outcomes for note in each.candidate.notes)
    return [*notes, *dict.fromkeys(own)]


def tipping_plot(found: Tipping) -> Chart:
    conclusion, weakening, values, probabilities, errors, crossings, statement, _, sampled = found
    logged = weakening.knob == "discount" and any(each.value < _SMALL_DISCOUNT for each in crossings)

    def place(value: float) -> float:
        return math.log(value) if logged else value

    x, known = np.array(list(map(place, values))), ~np.isnan(probabilities)
    # A crossing is on the curve, which may bend sharply between the two values beside it.
    exact = [place(each.value) for each in crossings if not each.error]
    at = np.searchsorted(x, exact)
    line_x, line_y = np.insert(x, at, exact), np.insert(probabilities, at, conclusion.probability)
    ribbon = None
    if sampled and (errors > 0).any():
        spread = 2 * np.insert(errors, at, 0.0)
        ribbon = Ribbon("± 2 Monte Carlo errors", np.maximum(line_y - spread, 0), np.minimum(line_y + spread, 1))
    # A value between two that need a refit has no line to lie on.
    around = np.pad(np.isnan(line_y), 1, constant_values=True)
    alone = np.flatnonzero(around[:-2] & ~around[1:-1] & around[2:])
    edges = np.flatnonzero(np.diff(np.pad(~known, 1))).reshape(-1, 2)
    heights = np.append(ribbon.lower, ribbon.upper) if ribbon else line_y
    changes = f"Changes at {listed(rounded(each.value) for each in crossings)}"
    event = f"{'above' if conclusion.above else 'at most'} {stated(conclusion.hazard_ratio)}"
    frame = Frame(
        f"Posterior probability that the hazard ratio for {shortened(conclusion.title)} is {event}",
        Scale("probability", spanning([*heights[~np.isnan(heights)], conclusion.probability], least=1e-3)),
        [Line("", line_x, line_y, marked=alone, band=ribbon)],
        [
            Guide(f"Holds from {stated_percent(conclusion.probability)}", "horizontal", conclusion.probability),
            Guide(f"As stated: {stated(weakening.stated)}", "vertical", place(weakening.stated)),
        ],
        [Spot(changes, place(each.value), conclusion.probability) for each in crossings],
        [Gap(_REFIT, x[max(start - 1, 0)], x[min(end, x.size - 1)]) for start, end in edges],
    )
    label = "Robust weight" if weakening.knob == "robust_weight" else "Discount (1 keeps the whole prior)"
    scale = Scale(
        "log" if logged else "linear", spanning([x[0] if logged else 0, x[-1]], 0.02), label + ", log scale" * logged
    )
    return Chart(
        "How far can the prior be weakened before the conclusion changes?", scale, [frame], [shortened(statement)]
    )
