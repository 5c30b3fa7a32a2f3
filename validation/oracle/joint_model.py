"""Simulated trials, and their analysis by the joint likelihood of a linear mixed model and piecewise hazards.

A request is read as plain JSON, with every time in one unit. Subjects are drawn one by one, with all their
measurements, and a fit maximizes their likelihood over the associations, the baseline hazards, the means, the random
effects' whole covariance and the residual SDs.
"""

from itertools import product
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray
from scipy import optimize, special

from validation.oracle.precision import Json

Array = NDArray[np.float64]
# A baseline of few pieces credits a coefficient with some of what a free one absorbs: with 12, a standard error can
# be 5% too small. So the information is found with many. One trial has too few events for those, so its fit has few.
_MANY_PIECES, _FEW_PIECES = 40, 12


def feature(term: Json, intercept: Array, slope: Array, t: Array) -> Array:
    end = np.maximum(t - term.get("lag", 0), 0)
    start = np.maximum(end - term.get("window", np.inf), 0)
    on_intercept, on_slope = {
        "value": (1, end),
        "slope": (0, 1),
        "area": (end - start, (end**2 - start**2) / 2),
        "average": (1, (start + end) / 2),
        "change": (0, end - start),
        "random_intercept": (1, 0),
        "random_slope": (0, 1),
        "covariate": (1, 0),
    }[term.get("feature", "value")]
    return intercept * on_intercept + slope * on_slope + 0 * t


def transformed(step: Json, x: Array) -> Array:
    match step["kind"]:
        case "standardize":
            return (x - step["center"]) / step["scale"]
        case "hinge":
            return np.maximum(x - step["knot"], 0)
    return {"square": np.square, "abs": np.abs, "exp": np.exp, "log": np.log, "expit": special.expit}[step["kind"]](x)


def expanded(basis: Json | None, x: Array) -> list[Array]:
    if basis is None or basis["kind"] == "linear":
        return [x]
    if basis["kind"] == "log":
        return [np.log(x)]
    knots = basis["knots"]
    if basis["kind"] == "steps":
        return [1.0 * ((x >= lower) & (x < upper)) for lower, upper in zip(knots, [*knots[1:], np.inf], strict=True)]
    # Harrell's restricted cubic spline.
    *inner, before, last = knots
    cube = {knot: np.maximum(x - knot, 0) ** 3 / (last - knots[0]) ** 2 for knot in knots}
    ends = [(cube[before] * (last - knot) - cube[last] * (before - knot)) / (last - before) for knot in inner]
    return [x, *(cube[knot] - end for knot, end in zip(inner, ends, strict=True))]


class Subjects(NamedTuple):
    # Each population's intercept and slope: (subject, population, 2).
    lines: Array
    time: Array
    # The position of the event's cause, or −1 for none.
    cause: Array
    # (subject, population, visit), and whether each visit took place.
    measured: Array
    seen: Array


def _with_slope(population: Json) -> Json:
    """A covariate's population, as that of a line which never moves."""
    if "residual_sd" in population:
        return population
    mean = population["share"] if "share" in population else population["mean"][0]
    return population | {"mean": [mean, 0], "covariance": np.diag([population.get("covariance", [[0]])[0][0], 0])}


class Truth:
    """The model that a request describes. `truth` holds each term's coefficients."""

    def __init__(self, request: Json, truth: list[list[float]], rng: np.random.Generator) -> None:
        self.terms, self.trial, self.rng = request["terms"], request["trial"], rng
        self.populations = [_with_slope(population) for population in request["populations"]]
        self.markers = [population["marker"] for population in self.populations]
        self.alpha = np.concatenate(truth)
        self.causes = list(dict.fromkeys(term["cause"] for term in self.terms if "cause" in term)) or [None]
        owners = [term for term, own in zip(self.terms, truth, strict=True) for _ in own]
        self.in_cause = np.array([[term.get("cause", cause) == cause for term in owners] for cause in self.causes])
        self.mean = np.array([population["mean"] for population in self.populations], dtype=float)
        self.visits = np.array(self.trial["visits"], dtype=float)
        self.horizon = self.trial["accrual"] + self.trial["follow_up"]
        # On the mean trajectory, each cause has half the hazard of the one before.
        self.split = 0.5 ** np.arange(len(self.causes))
        self.rate = self._rate()

    def columns(self, lines: Array, t: Array) -> Array:
        """Each column (first axis), less that of the mean trajectory. `t` broadcasts against the lines' other axes."""
        return np.array([own - mean for own, mean in zip(self._raw(lines, t), self._raw(self.mean, t), strict=True)])

    def _raw(self, lines: Array, t: Array) -> list[Array]:
        own = {}
        for term in self.terms:
            marker = self.markers.index(term["marker"])
            x = feature(term, lines[..., marker, 0], lines[..., marker, 1], t)
            for step in term.get("transform", []):
                x = transformed(step, x)
            own[term["name"]] = expanded(term.get("basis"), x)
        return [
            x * partner * timing
            for term in self.terms
            for partner in own.get(term.get("times"), [1])
            for timing in (expanded(term["over_time"], t) if "over_time" in term else [1])
            for x in own[term["name"]]
        ]

    def _lines(self, count: int) -> Array:
        draw = self.rng.multivariate_normal
        lines = np.stack([draw(each["mean"], each["covariance"], count) for each in self.populations], axis=1)
        for place, population in enumerate(self.populations):
            if "share" in population:
                lines[:, place, 0] = self.rng.random(count) < population["share"]
        return lines

    def _relative_hazards(self, lines: Array, t: Array) -> Array:
        """(cause, subject, time)"""
        logs = np.tensordot(self.in_cause * self.alpha, self.columns(lines[:, None], t), 1)
        return self.split[:, None, None] * np.exp(logs)

    def _rate(self) -> float:
        """The first cause's hazard on the mean trajectory."""
        median = self.trial["median_time"]
        t = (np.arange(48) + 0.5) / 48 * median
        by_median = self._relative_hazards(self._lines(40_000), t).sum(axis=0).mean(axis=1) * median
        return float(np.exp(optimize.brentq(lambda x: np.exp(-np.exp(x) * by_median).mean() - 0.5, -60, 20)))

    def simulate(self, count: int) -> Subjects:
        rng, lines, steps = self.rng, self._lines(count), 96
        width = self.horizon / steps
        hazards = self.rate * self._relative_hazards(lines, (np.arange(steps) + 0.5) * width)
        total = hazards.sum(axis=0)
        cumulative, threshold = total.cumsum(axis=1) * width, rng.exponential(size=count)
        at = np.arange(count), np.minimum((cumulative < threshold[:, None]).sum(axis=1), steps - 1)
        event = (at[1] + 1) * width - (cumulative[at] - threshold) / total[at]
        cause = (hazards[:, *at].cumsum(axis=0) < rng.random(count) * total[at]).sum(axis=0)
        end = self.horizon - rng.random(count) * self.trial["accrual"]
        if dropout := self.trial.get("dropout_rate"):
            end = np.minimum(end, rng.exponential(1 / dropout, count))
        time = np.minimum(event, end)
        noise = np.array([each.get("residual_sd", 0) for each in self.populations])[:, None]
        measured = lines[..., :1] + lines[..., 1:] * self.visits
        measured += noise * rng.standard_normal(measured.shape)
        return Subjects(lines, time, np.where(event < end, cause, -1), measured, self.visits <= time[:, None])

    def edges(self, subjects: Subjects, pieces: int) -> Array:
        """The baseline's pieces: by the quantiles of the events, and broken wherever a coefficient steps."""
        # Late events are sparse. One long last piece would credit a slope with what a free baseline absorbs.
        edges = np.quantile(subjects.time[subjects.cause >= 0], 1 - np.linspace(1, 0, pieces + 1) ** 1.5)
        for term in self.terms:
            if term.get("over_time", {}).get("kind") == "steps":
                for knot in term["over_time"]["knots"]:
                    edges[1 + np.abs(edges[1:-1] - knot).argmin()] = knot
        return np.concatenate([[0], edges[1:-1], [self.horizon]])


class Likelihood:
    """The joint likelihood of some subjects, integrated by Gauss-Hermite nodes about each one's own measurements."""

    def __init__(self, truth: Truth, subjects: Subjects, edges: Array, order: int) -> None:
        self.truth, self.subjects, self.pieces = truth, subjects, edges.size - 1
        latent = [place for place, each in enumerate(truth.populations) if "residual_sd" in each]
        variances = np.array([np.diag(each["covariance"]) for each in truth.populations])
        self.latent, self.random = latent, np.isin(np.arange(len(variances)), latent)[:, None] & (variances > 0)
        self.fixed_slopes = [place for place in latent if not self.random[place, 1]]
        size = 2 * len(variances)
        covariance, self.sd = np.zeros((size, size)), np.array([truth.populations[k]["residual_sd"] for k in latent])
        design = np.column_stack([np.ones(truth.visits.size), truth.visits])
        self.xx = np.einsum("nv,vi,vj->nij", subjects.seen, design, design)
        self.xy = np.einsum("nv,vi,nmv->nmi", subjects.seen, design, subjects.measured)
        self.yy = np.einsum("nv,nmv->nm", subjects.seen, subjects.measured**2)
        count = subjects.time.size
        learned, pull = np.zeros((count, size, size)), np.zeros((count, size))
        for place, sd in zip(latent, self.sd, strict=True):
            own = slice(2 * place, 2 * place + 2)
            covariance[own, own], learned[:, own, own] = truth.populations[place]["covariance"], self.xx / sd**2
            pull[:, own] = (self.xy[:, place] - self.xx @ truth.mean[place]) / sd**2
        kept = np.flatnonzero(self.random)
        self.precision = np.linalg.inv(covariance[np.ix_(kept, kept)])
        posterior = np.linalg.inv(self.precision + learned[:, kept][:, :, kept])
        x, w = np.polynomial.hermite_e.hermegauss(order)
        nodes = np.array(list(product(x, repeat=kept.size)))
        self.log_weights = np.log(list(product(w, repeat=kept.size))).sum(axis=1) + (nodes**2).sum(axis=1) / 2
        center = truth.mean[self.random] + np.einsum("nij,nj->ni", posterior, pull[:, kept])
        self.lines = np.repeat(subjects.lines[:, None], len(nodes), axis=1)
        self.lines[:, :, self.random] = center[:, None] + nodes @ np.linalg.cholesky(posterior).transpose(0, 2, 1)

        # Gauss points in the part of each piece that a subject lived through. In short pieces one will do.
        self.points = 1 if self.pieces > _FEW_PIECES else 2
        lengths = np.clip(subjects.time[:, None] - edges[:-1], 0, np.diff(edges))
        t = edges[:-1, None] + lengths[:, :, None] * (1 + np.polynomial.legendre.leggauss(self.points)[0]) / 2
        self.exposure = lengths.repeat(self.points, axis=1) / self.points
        self.along = truth.columns(self.lines[:, :, None], t.reshape(count, 1, -1))
        self.at_end = truth.columns(self.lines, subjects.time[:, None])
        self.ended_in = (edges[1:-1].searchsorted(subjects.time)[:, None] == np.arange(self.pieces)) * 1.0
        self.upper = np.triu_indices(kept.size)
        self.parts = [
            truth.alpha,
            np.log(truth.rate * truth.split).repeat(self.pieces),
            truth.mean[self.random],
            self.precision[self.upper],
            np.log(self.sd),
            truth.mean[self.fixed_slopes, 1],
        ]

    @property
    def true_parameters(self) -> Array:
        return np.concatenate(self.parts)

    def scores(self, parameters: Array) -> Array:
        """Each subject's gradient of the log likelihood."""
        alpha, baseline, mean, upper, log_sd, slopes = np.split(parameters, np.cumsum([*map(len, self.parts)])[:-1])
        precision = np.zeros_like(self.precision)
        precision[self.upper] = precision.T[self.upper] = upper
        deviation = self.lines[:, :, self.random] - mean
        pulled = deviation @ precision
        lines = self.lines.copy()
        lines[:, :, self.fixed_slopes, 1] = slopes
        fitted = np.einsum("nqmi,nij->nqmj", lines, self.xx, optimize=True)
        squares = (self.yy[:, None] + (lines * (fitted - 2 * self.xy[:, None])).sum(axis=3))[:, :, self.latent]
        squares /= np.exp(2 * log_sd)
        log_joint = self.log_weights - ((pulled * deviation).sum(axis=2) + squares.sum(axis=2)) / 2
        causes = []
        for place, (has, levels) in enumerate(zip(self.truth.in_cause, baseline.reshape(-1, self.pieces), strict=True)):
            event = self.subjects.cause == place
            spent = np.exp(np.tensordot(has * alpha, self.along, 1))
            spent *= (self.exposure * np.exp(levels).repeat(self.points))[:, None]
            log_joint += event[:, None] * np.tensordot(has * alpha, self.at_end, 1) - spent.sum(axis=2)
            causes.append((has, event, spent))
        weights = special.softmax(log_joint, axis=1)

        def averaged(x: Array) -> Array:
            return (weights[:, None] @ x)[:, 0]

        for_alpha, for_baseline = 0.0, []
        for has, event, spent in causes:
            spent *= weights[:, :, None]
            own = event * (self.at_end * weights).sum(axis=2) - np.einsum("cnqt,nqt->cn", self.along, spent)
            for_alpha += has * own.T
            for_baseline.append(
                event[:, None] * self.ended_in - spent.sum(axis=1).reshape(-1, self.pieces, self.points).sum(axis=2)
            )
        spread = np.linalg.inv(precision) - (deviation * weights[:, :, None]).transpose(0, 2, 1) @ deviation
        for_precision = (spread * (1 - np.eye(len(mean)) / 2))[:, *self.upper]
        for_sd = averaged(squares) - self.xx[:, :1, 0]
        variances = np.exp(2 * log_sd)[[self.latent.index(place) for place in self.fixed_slopes]]
        for_slopes = averaged((self.xy[:, None] - fitted)[:, :, self.fixed_slopes, 1]) / variances
        return np.hstack([for_alpha, *for_baseline, averaged(pulled), for_precision, for_sd, for_slopes])


class Precision(NamedTuple):
    """The standard error for one event, the events per subject, and the relative sampling error of each."""

    one_event: float
    doubt: float
    events_per_subject: float
    events_doubt: float


class Analyst:
    """Simulates trials and analyzes one coefficient in each. It keeps every subject's score at the truth."""

    def __init__(self, truth: Truth, column: int, order: int) -> None:
        self.truth, self.column, self.order = truth, column, order
        pilot = truth.simulate(4000)
        self.many, self.few = truth.edges(pilot, _MANY_PIECES), truth.edges(pilot, _FEW_PIECES)
        self.scores: list[Array] = []
        self.events = 0

    def observe(self, count: int) -> Subjects:
        subjects = self.truth.simulate(count)
        likelihood = Likelihood(self.truth, subjects, self.many, self.order)
        self.scores.append(likelihood.scores(likelihood.true_parameters))
        self.events += self.truth.in_cause[subjects.cause[subjects.cause >= 0], self.column].sum()
        return subjects

    def fit(self, count: int) -> tuple[float, float]:
        """A new trial's estimate and standard error, by Newton steps with the scores' variance as the information."""
        likelihood = Likelihood(self.truth, self.observe(count), self.few, self.order)
        parameters = likelihood.true_parameters
        for _ in range(12):
            scores = likelihood.scores(parameters)
            covariance, gradient = np.linalg.pinv(scores.T @ scores, hermitian=True), scores.sum(axis=0)
            step, error = covariance @ gradient, covariance[self.column, self.column] ** 0.5
            # A step of more than six standard errors may overshoot.
            parameters = parameters + step * min(1, 6 / (step @ gradient) ** 0.5)
            if abs(step[self.column]) < 0.1 * error and step @ gradient < 1:
                break
        return parameters[self.column], error

    def precision(self) -> Precision:
        """From the variance of all the scores that have been seen."""
        scores = np.vstack(self.scores)
        squares = (scores @ np.linalg.inv(scores.T @ scores)[self.column]) ** 2
        share = self.events / len(scores)
        events_doubt = ((1 - share) / self.events) ** 0.5
        doubt = squares.std() / squares.mean() / len(scores) ** 0.5 / 2
        return Precision((squares.sum() * self.events) ** 0.5, doubt, share, events_doubt)
