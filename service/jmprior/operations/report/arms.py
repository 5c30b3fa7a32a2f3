"""What the prior implies for the comparison of two arms."""

import numpy as np

from jmprior.analyses.arms.comparison import APPROXIMATION
from jmprior.analyses.tracing.trials import log_rank_over_events
from jmprior.operations.report.design import require_few_sizes
from jmprior.operations.report.subject import Subject
from jmprior.render.figures.arms_views import log_rank_plot, survival_plot
from jmprior.render.figures.plots import Estimate
from jmprior.render.report import trial_text
from jmprior.render.report.content import Section
from jmprior.schemas import limits
from jmprior.schemas.base import nested

# The rows of the table over time, where the request names no times. The figure has them all.
_USUAL_TIMES = 7


def section(subject: Subject) -> Section | None:
    if (settings := subject.request.arms) is None:
        return None
    with nested("arms", settings):
        require_few_sizes(settings.events, "arms")
        found = settings.analyze(subject.prior, [subject.request.level])
        sizes = None
        if settings.events or settings.power:
            traced = log_rank_over_events(subject.prior, found, settings.sizing)
            sizes = log_rank_plot(found, traced)._replace(notes=())
    count = min(found.at.size, limits.REPORT_DESIGN_ROWS if settings.at else _USUAL_TIMES)
    places = np.linspace(0, found.at.size - 1, count).round().astype(int).tolist()
    own = {
        "settings": settings,
        "found": found,
        "conditional": {at: Estimate.of(found.summaries, at) for at in places},
        "approximation": APPROXIMATION,
        "over_time": survival_plot(found)._replace(notes=()),
        "sizes": sizes,
    }
    return Section("arms", "A trial that compares two arms", own, [trial_text.arms_sentence(found)], found.findings)
