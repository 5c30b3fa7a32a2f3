"""A case's hazard ratios, with all that the report's tables and paragraphs say of each."""

import numpy as np

from jmprior.analyses.implications import Case
from jmprior.core.contrasts.table import row_descriptions
from jmprior.core.summaries import ERROR, LOG_SD
from jmprior.render.figures.plots import Estimate
from jmprior.render.figures.rounding import shortened
from jmprior.render.report.content import Chance, Contrast, Ratio

# Every case of a report is computed at these.
THRESHOLDS = [0.5, 1.0, 2.0]


def ratios_of(case: Case) -> list[Ratio]:
    contrasts, summaries, (below, above) = case.implied.contrasts, case.implied.summaries, case.implied.tails
    chances = np.column_stack([below[:, 0], above[:, 1:]]).tolist()
    (lowest, highest), logs = case.implied.sums.supports()[:, :, None], np.log(THRESHOLDS)
    certain = ((logs <= lowest) | (logs >= highest) | summaries.source.sampled).tolist()
    return [
        Ratio(
            contrasts.title(row),
            contrasts.cause(row),
            differences,
            Estimate.of(summaries, row),
            summaries.columns.item(LOG_SD, row, 0) == 0,
            summaries.numerical.item(row),
            summaries.columns.item(ERROR, row, 0),
            *map(Chance, chances[row], certain[row]),
        )
        for row, differences in enumerate(contrasts.differences.tolist())
    ]


def contrasts_of(case: Case) -> list[Contrast]:
    """A user's label need not say what moves or when, so each of its rows is also put in words."""
    model, table, ratios = case.implied.specification.model, case.implied.contrasts, ratios_of(case)
    size = len(model.hazards)
    contrasts = [Contrast(table.labels[at], [], ratios[at : at + size]) for at in range(0, len(ratios), size)]
    for place, text in zip(table.contrast_of.tolist(), row_descriptions(model, table), strict=True):
        contrasts[place].moves.append(shortened(text))
    return contrasts
