"""Where a prior came from: earlier studies, or experts."""

import numpy as np

from jmprior.analyses.elicitation.solver import Elicited
from jmprior.analyses.synthesis.predictive import Band, Synthesis
from jmprior.core.contrasts.table import Contrasts
from jmprior.core.wording import counted, percent
from jmprior.render.figures.density_views import Shown, panel_of
from jmprior.render.figures.forest_views import REACH, forest_view
from jmprior.render.figures.plots import CROWD, DATA, Densities, Entry, Estimate, Intervals, Row
from jmprior.render.figures.rounding import shortened
from jmprior.render.figures.wording import rounded, stated, stated_percent
from jmprior.schemas import limits

_POOL = "Pool"
_EXPERTS_QUESTION = "What does each expert believe, and what is their pool?"


def synthesis_plot(found: Synthesis, with_prior: bool = False) -> Intervals:
    """For the heterogeneity's contrast. `with_prior` adds the prior as it is returned, where that differs."""
    difference, coverage = found.heterogeneity.difference, stated_percent(found.coverage)

    def entry(band: Band, pen: int) -> Entry:
        return Entry(Estimate(*sorted(difference * value for value in band)), pen)

    rows = [
        Row(
            study.name + f" (discount {stated(study.discount)})" * (study.discount != 1),
            [entry(converted, DATA), entry(shrunk, 0)],
        )
        for study, converted, shrunk in zip(found.studies, found.converted, found.shrunk, strict=True)
    ]
    rows += [Row("Mean", [entry(found.mean, 3)], True), Row("New study", [entry(found.new_study, 1)], True)]
    logs = np.array([each.estimate for row in rows for each in row.entries])
    view = forest_view(np.array([row.entries[-1].estimate for row in rows]), logs, REACH)
    if with_prior:
        prior = Shown.of("Prior as returned", found.specification.prior, np.array([difference]), found.coverage)
        rows.append(Row(prior.name, [Entry(prior.estimate, 2)], True))
    tau = [rounded(abs(difference) * value) for value in found.tau]
    spread = tau[1] if tau[0] == tau[2] else f"{tau[1]} ({tau[0]} to {tau[2]})"
    notes = [
        f"As converted: a study’s own estimate and {coverage} confidence interval, before any discount. All others are "
        f"posterior medians with {coverage} intervals. The SD of the log hazard ratio between studies is {spread}."
    ]
    notes += ["The prior as returned is the new study’s, with any vague part and any rounding."] * with_prior
    return Intervals(
        f"What do earlier studies say of the hazard ratio for {shortened(found.heterogeneity.label)} in a new one?",
        "Study",
        f"Hazard ratio ({coverage} interval)",
        rows,
        view,
        [("As converted", DATA), ("Shrunk, given all studies", 0)],
        notes,
    )


def experts_forest(found: Elicited, contrasts: Contrasts, coverage: float) -> Intervals:
    rows = []
    by_contrast = [_opinions(found, contrasts, row, coverage) for row in range(len(contrasts.labels))]
    for row, (pool, *experts) in enumerate(by_contrast):
        rows.append(Row(contrasts.title(row)))
        rows += [Row(each.name, [Entry(each.estimate, 1)]) for each in experts]
        rows.append(Row(pool.name, [Entry(pool.estimate)], True))
    pools = np.array([shown[0].estimate for shown in by_contrast])
    logs = np.array([each.estimate for shown in by_contrast for each in shown])
    heading = f"Median ({stated_percent(coverage)} prior interval)"
    return Intervals(_EXPERTS_QUESTION, "Expert (weight)", heading, rows, forest_view(pools, logs, REACH))


def experts_density(found: Elicited, contrasts: Contrasts, coverage: float) -> Densities:
    """More experts than there are pens are drawn alike, under one name."""
    panels = []
    for row in range(len(contrasts.labels)):
        pool, *experts = _opinions(found, contrasts, row, coverage)
        if found.panel and len(found.panel.specifications) >= limits.DENSITY_PRIORS:
            experts = [each._replace(name=f"Each of {counted(len(experts), 'expert')}", pen=CROWD) for each in experts]
        panels.append(panel_of(contrasts.title(row), [pool, *experts], coverage, with_medians=True))
    interval = f"{stated_percent(coverage)} interval"
    meaning = f"Height is the prior density of the log hazard ratio. Shaded: the pool’s central {interval}."
    return Densities(coverage, panels, question=_EXPERTS_QUESTION, meaning=meaning)


def _opinions(found: Elicited, contrasts: Contrasts, row: int, coverage: float) -> list[Shown]:
    """The pool's, and then those of the experts who speak of this contrast. Each expert keeps one pen throughout."""
    assert found.panel
    weights, differences = found.panel.weights[row], contrasts.differences[row]
    experts = [
        Shown.of(f"{name} ({percent(weights[name])})", own.prior, differences, coverage, pen)
        for pen, (name, own) in enumerate(found.panel.specifications.items(), 1)
        if name in weights
    ]
    return [Shown.of(_POOL, found.specification.prior, differences, coverage, 0), *experts]
