"""Findings about a basis: its knots against the data, and how far its prior lets the curve swing."""

import math
from collections.abc import Iterator

import numpy as np

from jmprior.core.checks.data import FEW_SHARE, FEW_SUBJECTS, Values
from jmprior.core.coefficients.specification import Specification
from jmprior.core.findings import Finding
from jmprior.core.summaries import central
from jmprior.core.terms.bases import Basis
from jmprior.core.terms.domains import Interval
from jmprior.core.terms.steps import evaluate
from jmprior.core.terms.term import Term
from jmprior.core.wording import counted, listed, ratio_text


def knots_outside(basis: Basis, reach: Interval, where: str, path: str) -> Iterator[Finding]:
    """`reach` is in the knots' own units, and `where` names it."""
    # A knot on an end is reached, whichever way the end was rounded.
    slack = 1e-9 * max((abs(end) for end in reach if math.isfinite(end)), default=0.0)
    if outside := [f"{knot:.6g}" for knot in basis.knots if not reach[0] - slack <= knot <= reach[1] + slack]:
        yield Finding(
            "knot_outside_range",
            "warning",
            f"{path}.knots",
            f"{counted(len(outside), 'knot')} ({listed(outside)}) cannot be reached within {where}, so no data will "
            "inform the curve there. Knots are in the units that transform gives, or in over_time the term's "
            "time_unit: check that, or move them.",
        )


def thin_intervals(term: Term, values: Values, path: str) -> Iterator[Finding]:
    """Without subjects' names, values are counted, of which there are no fewer."""
    basis = term.basis_as_reached
    assert basis is not None
    x = evaluate(term.transform, values.value)
    who = (values.subject if values.names else np.arange(x.size))[~np.isnan(x)]
    knots = np.array(basis.knots)
    # What lies beyond a boundary counts with the interval inside it.
    intervals = np.clip(basis.interval(x[~np.isnan(x)]) - bool(basis.boundary), 0, knots.size)
    pairs = np.unique(who * (knots.size + 1) + intervals)
    counts, total = np.bincount(pairs % (knots.size + 1), minlength=knots.size + 1), np.unique(who).size
    edges = [f"{edge:.6g}" for edge in knots]
    names = [f"below {edges[0]}", *map("{} to {}".format, edges, edges[1:]), f"from {edges[-1]} on"] if edges else []
    # A restricted cubic spline's outer knots are its boundary, beyond which few subjects are meant to lie.
    judged = slice(1, -1) if basis.name == "restricted_cubic" else slice(None)
    few = min(FEW_SUBJECTS, FEW_SHARE * total)
    if thin := [f"{name}: {count}" for name, count in list(zip(names, counts, strict=False))[judged] if count <= few]:
        yield Finding(
            "few_subjects",
            "warning",
            f"{path}.knots",
            f"Of {counted(total, 'subject' if values.names else 'value')}, few lie in {counted(len(thin), 'interval')} "
            f"of {term.formula} ({listed(thin)}), so the data say little about the curve there. Use fewer knots, or "
            "put them at quantiles of the data.",
        )


def swings(specification: Specification, index: int, difference: float, fold: float, path: str) -> Iterator[Finding]:
    """For a term with one basis. `difference` is what multiplies the curve: 1, or over time a contrast's difference."""
    model, term = specification.model, specification.model.terms[index]
    basis = term.basis or term.over_time
    assert basis is not None
    x, departures = basis.departures()
    if specification.prior.elliptical(list(model.columns_of[index])) is None:
        # Each point now costs a numerical sum. The coefficients share one prior, so look where they weigh most too.
        kept = np.isin(x, basis.departures(per_interval=2)[0])
        kept[np.hypot.reduce(departures, axis=1).argmax()] = True
        x, departures = x[kept], departures[kept]
    rows = np.zeros((x.size, len(model.columns)))
    rows[:, model.columns_of[index]] = departures * difference
    lower, _, upper = specification.coefficients.project(rows).quantiles(central([0.95]))[0].T
    # About the median, since a firm belief in a bend is no swing.
    worst = int((upper - lower).argmax())
    if (reach := (upper[worst] - lower[worst]) / 2) > math.log(fold):
        size = ratio_text(reach, 3)
        yield Finding(
            "prior_too_flexible",
            "warning",
            path,
            f"The prior lets the curve of {model.names[index]} swing {size}-fold either way about its straight-line "
            f"trend (a 95% interval, at {x[worst]:.4g}), which is beyond {fold:g}-fold. Narrow it, or state a "
            "smoothness prior through elicit.",
        )
