"""Each statement of smoothness, with what the elicited prior achieves."""

import math
from collections.abc import Iterator, Sequence

import numpy as np

from jmprior.analyses.elicitation.beliefs import Achieved
from jmprior.core.contrasts.quantities import with_defaults_of
from jmprior.core.contrasts.table import RowGroup, read_contrasts
from jmprior.core.terms.model import Model
from jmprior.render.figures.plots import Estimate
from jmprior.render.report.content import Smooth
from jmprior.schemas.beliefs import Smoothness
from jmprior.schemas.contrasts import build_row


def achieved_smoothness(
    model: Model, statements: Sequence[Smoothness], achieved: Sequence[Achieved]
) -> Iterator[Smooth]:
    for place, stated in enumerate(statements):
        index, row, path = model.named(stated.term), build_row(stated.contrast), f"smoothness[{place}]"
        # The row moves along the straight line, so it is read as for a term with no basis.
        plain = Model([model.terms[index]._replace(basis=None, over_time=None, cause=None)])
        group = RowGroup(np.arange(1), with_defaults_of(plain.terms[0], plain, row.quantity), row.numbers)
        lower, upper, _, departure = (each.achieved_hazard_ratio for each in achieved if each.path == path)
        trend = Estimate(math.log(lower), (math.log(lower) + math.log(upper)) / 2, math.log(upper))
        yield Smooth(path, index, read_contrasts(plain, [group], None).labels[0], stated.level, trend, departure)
