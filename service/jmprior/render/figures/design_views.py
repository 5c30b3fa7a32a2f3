"""A design for one coefficient: its chance of success against the events, and against the true effect."""

import math
from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np

from jmprior.analyses.design.claim import Claim
from jmprior.analyses.design.effects import ByEffect
from jmprior.analyses.design.plan import Design
from jmprior.analyses.design.question import USE_ARMS, question
from jmprior.core.arrays import Array
from jmprior.core.wording import percent
from jmprior.render.figures.plots import Chart, Frame, Guide, Line, Scale, Spot
from jmprior.render.figures.rounding import shortened
from jmprior.render.figures.sizes import CHANCE, events_axis, marked, wanted_power
from jmprior.render.figures.spans import spanning
from jmprior.render.figures.wording import ratio_text, rounded, stated, stated_percent, unit_words
from jmprior.schemas import limits


class DesignToDraw(NamedTuple):
    found: Design
    # The Bayesian rule's, at the events that were asked for or else at those that it needs.
    type_one_errors: Array
    # The name of the contrast that the claim's ratios are for.
    contrast: str

    @property
    def claim(self) -> Claim:
        return self.found.plan.claim

    @property
    def methods(self) -> list[str]:
        return ["Test", "Bayesian rule"] if self.found.plan.success_probability else ["Test"]

    @property
    def effect(self) -> str:
        effect = self.claim.effect or 0.0
        if self.claim.has_ratios:
            return f"a hazard ratio of {ratio_text(effect * self.claim.difference)}{self.for_contrast}"
        return f"a coefficient of {stated(effect)}"

    @property
    def for_contrast(self) -> str:
        return f" for {shortened(self.contrast)}" if self.contrast else ""


def power_plot(shown: DesignToDraw, traced: Sequence[Design]) -> Chart:
    """Each method has a line; or, with several schedules of visits, its own frames with a line for each.

    `traced` has each schedule's design along the lines.
    """
    found, claim, methods = shown.found, shown.claim, shown.methods
    plan, schedules, events = found.plan, found.schedules or [found], np.array(traced[0].events)
    needed = [(each.events_needed, each.bayes_events_needed) for each in schedules]
    (scale, x), points = events_axis(events, "Events"), marked(events, found.events)
    several = len(schedules) > 1
    # By schedule, method and measure.
    chances = [((each.power, each.assurance), (each.rule.power, each.rule.assurance)) for each in traced]
    titles = {0: f"Power at {shown.effect}"} if claim.effect else {}
    titles[1] = f"Assurance, over the {'design ' * bool(claim.stated_design_prior)}prior"
    frames: dict[str, tuple[list[Line], list[Guide], list[Spot]]] = {}
    notes = []
    for method, method_name in enumerate(methods):
        counts = []
        for place, schedule in enumerate(schedules):
            visits, count = schedule.information.visits, needed[place][method]
            name, pen = (f"Visits: {visits.label}", place) if several and visits else (method_name, method)
            for measure, title in titles.items():
                y, goal = chances[place][method][measure], wanted_power(None if measure else plan.power)
                lines, _, spots = frames.setdefault(f"{method_name}. {title}" if several else title, ([], goal, []))
                lines.append(Line(name, x, y, pen, points))
                spots += [Spot("Events needed", x[at], y[at]) for at in marked(events, [count or 0]) if goal]
            counts.append(rounded(count or math.inf, 15) + (f" ({visits.label})" if several and visits else ""))
        if plan.power:
            said = ", ".join(counts).replace("∞", "no number")
            notes.append(f"Events needed by the {method_name.replace('Test', 'test')}: {said}.")
    asked, about = _question(shown)
    drawn = [Frame(title, CHANCE, *parts) for title, parts in frames.items()]
    return Chart(asked, scale, drawn, [" ".join(notes), " ".join([*_methods(shown), about])])


def success_plot(shown: DesignToDraw, grid: ByEffect, with_bias: bool, has_schedules: bool) -> Chart:
    """A line for each number of events, under the trial's own visits."""
    plan, claim, events = shown.found.plan, shown.claim, np.unique(shown.found.events)
    unit = claim.difference if claim.has_ratios else 1.0
    x, points = unit * grid.effects, marked(grid.effects, plan.true_effects or [])
    guides = [Guide("No effect, and the stated one" if claim.effect else "No effect", "vertical", 0.0)]
    guides += [guides[0]._replace(at=unit * claim.effect)] if claim.effect else []

    def lines(values: Array) -> list[Line]:
        named = [Line(f"{stated(count)} events", x, y, marked=points) for count, y in zip(events, values, strict=True)]
        if len(named) <= limits.DRAWN_LINES:
            return [line._replace(pen=pen) for pen, line in enumerate(named)]
        last = len(named) - 1
        return [Line(line.name * (at in (0, last)), x, line.y, depth=at / last) for at, line in enumerate(named)]

    frames = [
        Frame(f"{method}: chance of success", CHANCE, lines(chances), [*guides, *wanted_power(plan.power)])
        for method, chances in zip(shown.methods, (grid.power, grid.bayes_power), strict=False)
    ]
    if with_bias:
        bias, of = unit * grid.bias, "log hazard ratio" if claim.has_ratios else "coefficient"
        view = Scale("linear", spanning([0.0, *bias[np.isfinite(bias)]]))
        frames.append(
            Frame(f"Bias of the posterior median {of}", view, lines(bias), [*guides, Guide("", "horizontal", 0)])
        )
    if claim.has_ratios:
        scale = Scale("log", spanning(x, 0.02), f"True hazard ratio (log scale){shown.for_contrast}")
    else:
        per = plan.specification.model.coefficient_unit(claim.column)
        scale = Scale("linear", spanning(x, 0.02), "True coefficient" + f" ({unit_words(per)})" * bool(per))
    asked, about = _question(shown)
    notes = [*_methods(shown), about]
    notes += [f"The {events.size} lines darken as the events rise."] * (events.size > limits.DRAWN_LINES)
    notes += ["The visits are the trial’s own; a power figure compares the schedules."] * has_schedules
    return Chart(asked, scale, frames, [" ".join(notes)])


def _question(shown: DesignToDraw) -> tuple[str, str]:
    """The question, and the sentences that tell it from a comparison of arms, less the advice to call `arms`."""
    asked, mark, rest = question(shown.found.plan.specification.model, shown.claim).rpartition("?")
    return asked + mark, rest.removesuffix(USE_ARMS).strip()


def _methods(shown: DesignToDraw) -> Iterator[str]:
    """A rule gains power by a higher type I error, so the figure must not show one without the other."""
    plan, errors = shown.found.plan, shown.type_one_errors
    yield f"The test is one-sided at {stated_percent(plan.significance)}, and does not use the prior."
    if threshold := plan.success_probability:
        yield f"The Bayesian rule succeeds at a posterior probability of {stated_percent(threshold)}."
        if errors.size:
            span = " to ".join(dict.fromkeys(percent(each, False) for each in (errors.min(), errors.max())))
            where = "asked for" if shown.found.events else "that it needs"
            visits = ", with the trial’s own visits" * (len(shown.found.schedules) > 1)
            yield f"Its type I error is {span} at the events {where}{visits}."
