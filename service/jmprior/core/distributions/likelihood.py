"""A family's density times a normal likelihood, integrated for many estimates at once.

The product can peak far from both factors, have two modes, or pile up against a bound. So it is handled in logs, and
a panel is dropped only once it is known to lie far below the highest point.
"""

import math
from functools import cached_property

import numpy as np

from jmprior.core import work
from jmprior.core.arrays import EPS, Array, Index, Mask, slices
from jmprior.core.distributions.base import Distribution
from jmprior.core.numerics.quadrature import KRONROD, NODES, RULES, Panels, first_panels
from jmprior.core.work import Cost

# Masses down to exp(−depth) of the whole keep their relative accuracy: to 1e-26, or to the least double.
SHALLOW, DEEP = 60.0, 745.0
# The rule is accurate on a panel over which the log of the integrand changes by no more than this.
_LOG_RANGE = 50.0
_RTOL = 1e-10
# This many standard errors from the estimate, the likelihood has fallen by more than the greatest depth.
_REACH = 40.0
_CUTS = np.array([0.0, 1.3, 2.3, 2.9, 3.3, 3.6, 3.85, 4.05, 4.25, 4.45, 7.0, 13.0, 28.0, 60.0, 130.0, 300.0, np.inf])
_QUARTERS = np.array([-3.0, -1.0, 1.0, 3.0])
_MAX_ROUNDS = 40
_PANELS_AT_ONCE = 2048


class TimesLikelihood:
    """f(z) exp(−((z − center) / spread)² / 2 + tilt z), with a row for each entry of `center`.

    `log_total` is the log of each row's integral, and `error` that integral's relative error.
    """

    def __init__(
        self, base: Distribution, center: Array, spread: Array, depth: float, tilt: Array | None = None
    ) -> None:
        self.base, self.center, self.spread, self._tilt = base, center, spread, tilt
        panels, log_masses, errors, peak = self._refined(self._first_panels(), depth)
        ends = self._z(panels, panels.at(np.array([-1.0, 1.0])))
        starts = ends.min(axis=1)
        # Panels beside one landmark may be nearer together than z can show, but their offsets are not.
        order = np.lexsort((panels.width * np.sinh(panels.middle), ends.max(axis=1), starts, panels.problem))
        self._panels, self._starts, self._ends = panels.take(order), starts[order], ends.max(axis=1)[order]
        row, rows = self._panels.problem, np.arange(center.size)
        self._first, self._last = row.searchsorted(rows), row.searchsorted(rows, "right") - 1
        self._keys = row + 1j * self._starts  # Complex numbers sort by row, and then by place.

        # A column for each panel, between two for the mass that is too close to a pole at zero for any panel.
        logs = np.full((center.size, (self._last - self._first).max() + 3), -np.inf)
        logs[row, 1 + np.arange(row.size) - self._first[row]] = log_masses[order]
        logs[:, [-1, 0]] = np.log(base.mass_on_pole) - 0.5 * (center / spread)[:, None] ** 2
        top = np.maximum(logs.max(axis=1), -1e300)
        masses = np.exp(logs - top[:, None])
        total = masses.sum(axis=1)
        masses /= total[:, None]
        self.log_total: Array = top + np.log(total)
        self._on_pole = masses[:, 0] + masses[:, -1]
        self._below, self._above = masses.cumsum(axis=1), masses[:, ::-1].cumsum(axis=1)[:, ::-1]
        shares = np.exp(log_masses - self.log_total[panels.problem])
        self.error: Array = np.bincount(panels.problem, shares * errors, center.size) + 4 * EPS * np.abs(peak)

    def _first_panels(self) -> Panels:
        marks, (lower, upper) = self.base.landmarks, self.base.support
        peak = self.center if self._tilt is None else self.center + self._tilt * self.spread**2
        lowest, highest = min(mark.at - mark.width for mark in marks), max(mark.at + mark.width for mark in marks)
        self._at, reach = np.empty((2, peak.size, 3 + len(marks)))
        self._at[:, 0] = np.maximum(np.minimum(peak, lowest) - _REACH * self.spread, lower)
        self._at[:, 1] = np.minimum(np.maximum(peak, highest) + _REACH * self.spread, upper)
        self._at[:, 2], self._at[:, 3:] = np.clip(peak, lower, upper), [mark.at for mark in marks]
        # An estimate beyond a bound by g piles the product against it, within spread² / g.
        reach[:, 2] = self.spread / (1 + np.abs(peak - self._at[:, 2]) / self.spread)
        reach[:, :2], reach[:, 3:] = np.inf, [mark.reach for mark in marks]
        rough = np.array([False, False, False, *(mark.rough for mark in marks)])
        return first_panels(self._at[:, :, None] - self._at[:, None, :], reach, rough, _CUTS)

    def _z(self, panels: Panels, t: Array) -> Array:
        return self._at[panels.problem, panels.anchor, None] + panels.width[:, None] * np.sinh(t)

    def _log_product(self, row: Index, z: Array, from_center: Array) -> Array:
        logs = self.base.logpdf(z) - 0.5 * (from_center / self.spread[row]) ** 2
        return logs if self._tilt is None else logs + self._tilt[row] * z

    def _log_integrand(self, panels: Panels, t: Array) -> Array:
        """The log of the product times dz / dt, a row per panel."""
        row, width = panels.problem[:, None], panels.width[:, None]
        anchor, step = self._at[row, panels.anchor[:, None]], width * np.sinh(t)
        z = np.clip(anchor + step, *self.base.support)
        logs = self._log_product(row, z, anchor - self.center[row] + step) + np.log(np.abs(width) * np.cosh(t))
        return np.fmax(logs, -1e300)  # type: ignore[no-any-return]

    def _measured(self, panels: Panels) -> Array:
        """As rows: each panel's log mass, its relative error, its highest log, a ceiling on that, and its range."""
        logs = self._log_integrand(panels, panels.at(NODES))
        each, place = np.arange(len(logs)), logs.argmax(axis=1)
        top = logs[each, place]
        value, difference = (np.exp(logs - top[:, None]) @ RULES).T
        # Between nodes, a smooth peak rises above the highest node by less than that stands above its neighbors.
        neighbor = np.minimum(logs[each, np.maximum(place - 1, 0)], logs[each, np.minimum(place + 1, NODES.size - 1)])
        gauss_error = np.abs(difference) / value
        error = gauss_error * np.minimum(1.0, 10 * np.sqrt(gauss_error))
        return np.array([top + np.log(value * panels.half), error, top, 2 * top - neighbor, top - logs.min(axis=1)])

    def _refined(self, panels: Panels, depth: float) -> tuple[Panels, Array, Array, Array]:
        """Split panels until each is accurate or negligible. Gives them, their log masses and errors, and the peaks."""
        peak, kept, figures = np.full(self.center.size, -np.inf), [], []
        for rounds_left in range(_MAX_ROUNDS, -1, -1):
            count = panels.half.size
            work.spend(2 * Cost.PLAIN_CDF * count * NODES.size + Cost.QUADRATURE_ROUND)
            chunks = slices(count, _PANELS_AT_ONCE)
            measured = np.concatenate([self._measured(panels.take(chunk)) for chunk in chunks], axis=1)
            _, error, top, ceiling, span = measured
            np.maximum.at(peak, panels.problem, top)
            below_peak, noise = peak[panels.problem] - ceiling, 64 * EPS * np.abs(top)
            # Far tails need fewer digits than the bulk, which alone decides the quantiles and the moments.
            rtol = np.where(below_peak > 25, 1e3 * _RTOL, _RTOL)
            open_ = (below_peak < depth) & ((error > rtol + noise) | (span > _LOG_RANGE + noise))
            # Splitting cannot remove rounding noise, which shows as a row with a great many open panels.
            open_ &= (np.bincount(panels.problem, open_, peak.size) < 400)[panels.problem] & (rounds_left > 0)
            kept.append(panels.take(~open_))
            figures.append(measured[:2, ~open_])
            if not open_.any():
                break
            parts = panels.take(np.flatnonzero(open_).repeat(_QUARTERS.size))
            half = parts.half / _QUARTERS.size
            panels = parts._replace(middle=parts.middle + half * np.resize(_QUARTERS, half.size), half=half)
        log_masses, errors = np.concatenate(figures, axis=1)
        return Panels(*map(np.concatenate, zip(*kept, strict=True))), log_masses, errors, peak

    def logpdf(self, row: Index, z: Array) -> Array:
        return self._log_product(row, z, z - self.center[row]) - self.log_total[row]

    def tails(self, row: Index, z: Array) -> tuple[Array, Array]:
        """P(Z ≤ z) and P(Z > z) at each point, in its row. Each is a sum of positive parts."""
        chunks = slices(z.size, _PANELS_AT_ONCE)
        below, above = np.concatenate([self._tails(row[chunk], z[chunk]) for chunk in chunks], axis=1)
        return below, above

    def _tails(self, row: Index, z: Array) -> Array:
        work.spend(4 * Cost.PLAIN_CDF * z.size * NODES.size + Cost.CALL)
        place = self._keys.searchsorted(row + 1j * np.clip(z, -1e300, 1e300), "right") - 1
        place = np.clip(place, self._first[row], self._last[row])
        panels, column = self._panels.take(place), place - self._first[row]
        # In t, the panel is cut at z into its left and its right part.
        ends = panels.middle + np.array([[-1.0], [1.0]]) * np.sign(panels.width) * panels.half
        cut = np.arcsinh((z - self._at[row, panels.anchor]) / panels.width)
        cut = np.clip(cut, panels.middle - panels.half, panels.middle + panels.half)
        t = (ends + cut)[:, :, None] / 2 + (ends - cut)[:, :, None] / 2 * NODES
        parts = np.exp(self._log_integrand(panels, t) - self.log_total[row, None]) @ KRONROD * np.abs(ends - cut) / 2
        parts += self._below[row, column], self._above[row, column + 2]
        for side, bound in self._jumps:
            # Beside a bound, t has too few digits for the little mass between. That is integrated over z itself.
            outermost = place == (self._first, self._last)[side][row]
            if (near := outermost & (np.abs(z - bound) < 1e-3 * (self._ends[place] - self._starts[place]))).any():
                half = (z[near] - bound)[:, None] / 2
                logs = self.logpdf(row[near, None], bound + half * (1 + NODES))
                parts[side, near] = (np.exp(logs) * np.abs(half)) @ KRONROD
        lower, upper = self.base.support
        return np.where(z <= lower, [[0.0], [1.0]], np.where(z >= upper, [[1.0], [0.0]], np.minimum(parts, 1.0)))

    @cached_property
    def _jumps(self) -> list[tuple[int, float]]:
        """The side and the place of each bound up to which the density is smooth."""
        rough = {mark.at for mark in self.base.landmarks if mark.rough}
        return [(side, end) for side, end in enumerate(self.base.support) if math.isfinite(end) and end not in rough]

    def bracket(self, row: Index, tail: Array, upper: Mask) -> tuple[Array, Array, Array]:
        """The ends of the panel that holds each quantile, and a guess between them."""
        below, above = self._below[row], self._above[row]
        column = np.where(upper, (above[:, 2:] > tail[:, None]).sum(axis=1), (below[:, 1:] < tail[:, None]).sum(axis=1))
        column, each = np.minimum(column, self._last[row] - self._first[row]), np.arange(row.size)
        place = self._first[row] + column
        start, end = self._starts[place], self._ends[place]
        share = np.where(
            upper,
            (above[each, column + 1] - tail) / (above[each, column + 1] - above[each, column + 2]),
            (tail - below[each, column]) / (below[each, column + 1] - below[each, column]),
        )
        return start, start + np.fmin(np.fmax(share, 0.0), 1.0) * (end - start), end

    @cached_property
    def nodes(self) -> tuple[float, Array, Array]:
        """For a single row: an origin, points as distances from it, and the logs of their probabilities.

        A smooth function is averaged over them. The origin is the heaviest point's landmark, which keeps the digits
        of a narrow peak.
        """
        t, anchors = self._panels.at(NODES), self._at[0, self._panels.anchor, None]
        logs = self._log_integrand(self._panels, t) + np.log(self._panels.half[:, None] * KRONROD) - self.log_total[0]
        counts = logs > -2 * SHALLOW - math.log(NODES.size)
        origin = anchors.item(logs.max(axis=1).argmax())
        distances = (anchors - origin + self._panels.width[:, None] * np.sinh(t))[counts]
        return origin, np.append(distances, -origin), np.append(logs[counts], np.log(self._on_pole[0]))
