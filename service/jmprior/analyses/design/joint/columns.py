"""The columns at the quadrature's nodes, where nearly all the time of a curved link goes."""

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import Array
from jmprior.core.limits import MAGNITUDE
from jmprior.core.terms.steps import evaluate
from jmprior.core.trials.cohort import UNTREATED, Cohort, Shifts


def plain_columns(cohort: Cohort, effects: Array, times: Array, shifts: Shifts = UNTREATED) -> Array:
    """`Cohort.columns` as a plain difference of two levels.

    That method keeps every digit of a tiny difference, which takes three times as long. A score needs only a few.
    """
    model, levels = cohort.model, []
    work.spend(work.Cost.ROW_GROUP * len(model.terms) + work.Cost.CELL * len(effects) * times.size * len(model.columns))
    for index, term in enumerate(model.terms):
        mean, added, loadings = cohort.feature(index, times, shifts)
        # The first row is the mean subject's.
        features = np.vstack([mean, mean + added + effects[:, cohort.markers.index(term.marker)] @ loadings])
        for place in model.columns_of[index]:
            level = evaluate(model.columns[place].term.transform, features)
            levels.append(
                np.where(np.isnan(level), level[0], level) if any(step.needs for step in term.link) else level
            )
    columns = np.empty((len(effects), times.size, len(levels)))
    for place, (_, term, owner, partner) in enumerate(model.columns):
        level = levels[place] if partner is None else levels[place] * levels[partner]
        columns[:, :, place] = level[1:] - level[0]
        if term.time_steps is not None:
            columns[:, :, place] *= evaluate(term.time_steps, times * cohort.per_term_time(owner))
    return columns.clip(-MAGNITUDE, MAGNITUDE, out=columns)
