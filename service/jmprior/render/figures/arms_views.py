"""Two arms: their survival and hazard ratios over time, and the log-rank test's power against the events."""

from collections.abc import Sequence

import numpy as np

from jmprior.analyses.arms.comparison import ComparedArms
from jmprior.analyses.tracing import FEWEST_JOINED
from jmprior.core.arrays import Array
from jmprior.core.summaries import LOG_LOWER, LOG_MEAN
from jmprior.render.figures.plots import BEFORE, Chart, Frame, Line, Ribbon, Scale, Spot
from jmprior.render.figures.sizes import CHANCE, events_axis, marked, wanted_power
from jmprior.render.figures.spans import padded, spanning
from jmprior.render.figures.wording import RATIO_AXIS, stated_percent


def survival_plot(found: ComparedArms, asked: Sequence[float] | Array = ()) -> Chart:
    """At the first coverage. The times `asked` for get markers, and few times are drawn apart."""
    (at, first), marginal = np.unique(found.at, return_index=True), found.marginal
    joined = at.size >= FEWEST_JOINED
    points = marked(at, asked if joined else at)

    def line(name: str, y: Array, pen: int, band: Ribbon | None = None) -> Line:
        return Line(name, at, y[first], pen, points, joined, band)

    lower, median, upper = found.summaries.columns[LOG_LOWER:LOG_MEAN, :, 0]
    interval = Ribbon(f"Its {stated_percent(found.summaries.coverages[0])} prior interval", lower[first], upper[first])
    log_marginal = np.log(marginal.hazard_ratio)
    logs = np.nan_to_num([lower, upper, log_marginal], posinf=0.0, neginf=0.0)
    arms = [line("Control arm", marginal.survival_control, BEFORE), line("Treated arm", marginal.survival_treated, 3)]
    ratios = [line("Conditional ratio", median, 0, interval), line("Marginal ratio", log_marginal, 1)]
    frames = [
        Frame("Survival", CHANCE, arms),
        Frame(f"{RATIO_AXIS}, treated over control", Scale("log", padded(logs.min(), logs.max())), ratios),
    ]
    whose = "any subject’s" if found.same_for_all else "that of a subject on the mean trajectory"
    notes = [
        f"The conditional ratio is {whose}, with and without treatment: its prior median and pointwise interval. The "
        "marginal ratio compares those still at risk in the two arms, and is the one that a trial observes. It and "
        "survival have the coefficients at their prior medians."
    ]
    notes += ["The marginal ratio is left out where it could not be found."] * bool(np.isnan(log_marginal).any())
    time = Scale("linear", spanning([0.0, *at], 0.02), f"Time since entry ({found.trial.time_unit}s)")
    return Chart("What do the priors imply for the two arms?", time, frames, notes)


def log_rank_plot(found: ComparedArms, traced: Array) -> Chart:
    """`traced` has the events, the power and the assurance along the lines. The design's own events get markers."""
    design, (events, power, assurance) = found.design, traced
    joined, (scale, x) = events.size >= FEWEST_JOINED, events_axis(events, "Events in both arms")
    points = marked(events, design.events)
    lines = [
        Line("Power, at the prior medians", x, power, 0, points, joined),
        Line("Assurance, over the priors", x, assurance, 1, points, joined),
    ]
    spots = [Spot("Events needed", x[at], power[at]) for at in marked(events, [design.events_needed or 0])]
    frame = Frame("Chance that the log-rank test succeeds", CHANCE, lines, wanted_power(design.power_wanted), spots)
    question, mark, about = found.question.partition("?")
    needed = (
        f"Events needed: {design.events_needed:,}, from {design.subjects_needed:,} subjects."
        if design.events_needed
        else ""
    )
    return Chart(question + mark, scale, [frame], [needed, about])
