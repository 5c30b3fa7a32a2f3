"""design's Bayesian rule: each figure is put back into its definition, with scipy's densities on a fixed fine grid."""

from collections.abc import Callable, Iterator
from random import Random
from typing import Any

import numpy as np
from scipy import special, stats

from validation import random_priors as priors
from validation.checks import Check, Near, compare, holds
from validation.oracle.precision import Json
from validation.random_priors import log_uniform, rounded
from validation.restating import scaled
from validation.trial import Trial, Variant

_NODES, _WEIGHTS = np.polynomial.legendre.leggauss(10)
# In standard errors: the grid's ends, and its widest cell. No estimate that is judged comes near the ends.
_END, _CELL = 60.0, 0.125
_FARTHEST_JUDGED = 30


def trial(rng: Random) -> Trial:
    se, events = log_uniform(rng, 1e-3, 1e2), rng.randint(20, 2000)
    request: Json = {
        "terms": [{"marker": "m", "unit": "mg/dL", "prior": _prior(rng, se)}],
        "pilot": {"se": se, "events": events},
        "events": [events],
        "success_probability": rng.choice([0.8, 0.95, 0.975, 0.999]),
        "one_sided_level": rng.choice([0.005, 0.025, 0.1]),
        "effect_coefficient": rounded(se * rng.choice([-1, 1]) * rng.uniform(1, 4)),
        "true_coefficients": [0, rounded(se * rng.uniform(-4, 4))],
    }
    request |= rng.choice([{}, {"design_prior": _prior(rng, se)}])
    # Under a prior with weight everywhere, some number of events gives any power.
    first = (prior := request["terms"][0]["prior"]).get("components", [prior])[0]
    if first["family"] in priors.SYMMETRIC and not first.keys() & {"lower", "upper"}:
        request["power"] = rng.choice([0.5, 0.8, 0.95])
    return Trial(
        request,
        judge=lambda answer: _judge(request, answer),
        variants=lambda answer: _variants(request, answer),
        operation="design",
    )


def _prior(rng: Random, se: float) -> Json:
    def part(families: tuple[str, ...]) -> Json:
        family, scale, center = rng.choice(families), se * log_uniform(rng, 0.7, 8), rounded(se * rng.gauss(0, 1.5))
        if family == "fixed":
            return {"family": family, "value": rng.choice([0, center])}
        if family == "uniform":
            return {"family": family, "lower": center - scale, "upper": center + scale}
        if family in priors.POSITIVE:
            return priors.plain(rng, scale, [family])
        own = {"mean": center, "sd": scale} if family == "normal" else {"location": center, "scale": scale}
        own |= {"df": priors.degrees_of_freedom(rng)} if family == "student_t" else {}
        return {"family": family} | own | rng.choice([{}, {}, {}, {"lower": -scale}, {"upper": scale}])

    first, weight = part((*priors.SYMMETRIC, "uniform")), rng.choice([0.2, 0.5, 0.8])
    second = part((*priors.CONTINUOUS, "fixed", "fixed", "fixed", "normal"))
    mixture = {"family": "mixture", "components": [first | {"weight": weight}, second | {"weight": 1 - weight}]}
    return rng.choice([first, mixture, mixture, mixture, part(priors.CONTINUOUS)])


def _scipy(part: Json) -> Any:
    family, place = part["family"].removeprefix("half_"), (part.get("location", 0), part.get("scale"))
    match family:
        case "normal":
            return stats.norm(part.get("mean", 0), part.get("sd", part.get("scale")))
        case "student_t" | "cauchy":
            return stats.t(part.get("df", 1), *place)
        case "gamma" | "exponential":
            return stats.gamma(part.get("shape", 1), scale=1 / part["rate"])
        case "lognormal":
            return stats.lognorm(part["sdlog"], scale=np.exp(part["meanlog"]))
        case "uniform":
            return stats.uniform(part["lower"], part["upper"] - part["lower"])
    return getattr(stats, family)(*place)


class _Grid:
    """The law of coefficient / unit, as cells with a Gauss rule in each and as point masses."""

    def __init__(self, prior: Json, unit: float) -> None:
        self.densities: list[Callable[[Any], Any]] = []
        self.atoms: list[tuple[float, float]] = []
        # Cells shrink toward 0, where a gamma has its pole.
        beside_zero = 2.0 ** -np.arange(-2, 60)
        edges = [np.arange(-_END, _END + _CELL, _CELL), beside_zero, -beside_zero]
        for part in prior.get("components", [prior]):
            if part["family"] == "fixed":
                self.atoms.append((part["value"] / unit, part["weight"]))
                edges.append([part["value"] / unit])
            else:
                edges.append(self._add(part, unit, beside_zero[-1]))
        every = np.unique(np.concatenate(edges))
        self.edges = every[np.abs(every) <= _END]
        self.x, self.mass = self.within(self.edges[:-1], self.edges[1:])
        self.places, self.weights = np.array(self.atoms).reshape(-1, 2).T

    def _add(self, part: Json, unit: float, innermost: float) -> Any:
        """Adds one component, and gives the places where its density needs an edge."""
        law, factor = _scipy(part), -unit if part.get("direction") == "negative" else unit
        lower, upper = part.get("lower", 0 if part["family"] in priors.POSITIVE else -np.inf), part.get("upper", np.inf)
        weight = part.get("weight", 1) / (law.cdf(upper) - law.cdf(lower))

        def between(start: float, end: float) -> float:
            return weight * np.ptp(law.cdf(np.clip([start * factor, end * factor], lower, upper)))

        def density(x: Any) -> Any:
            inside = (x * factor > lower) & (x * factor < upper) & (np.abs(x) > innermost)
            return np.where(inside, weight * abs(unit) * law.pdf(x * factor), 0.0)

        self.densities.append(density)
        for side in (-1, 1):
            self.atoms += [(side * 1e-300, between(0, side * innermost))]
            self.atoms += [(side * _END, between(side * _END, side * np.inf))]
        return np.array([lower, upper, *law.ppf(special.ndtr(np.arange(-5.0, 6)))]) / factor

    def within(self, start: Any, end: Any) -> tuple[Any, Any]:
        half = (end - start)[:, None] / 2
        x = start[:, None] + half * (1 + _NODES)
        return x, half * _WEIGHTS * sum(density(x) for density in self.densities)

    def share(self, kernel: Callable[[Any], Any]) -> tuple[float, float]:
        """The mean of the kernel, and the share of that which comes from positive coefficients."""
        x = np.append(self.x, self.places)
        values = np.append(self.mass, self.weights) * kernel(x)
        positive, other = values[x > 0].sum(), values[x <= 0].sum()
        return positive + other, positive / max(positive + other, 1e-300)

    def medians(self, y: Any) -> Any:
        cells = np.einsum("ecn,cn->ec", np.exp(-np.square(self.x - y[:, None, None]) / 2), self.mass)
        atoms = self.weights * np.exp(-np.square(self.places - y[:, None]) / 2)
        # The mass at or below the start of each cell. Point masses lie on edges.
        below = cells.cumsum(axis=1) - cells + atoms @ (self.places[:, None] <= self.edges[:-1])
        half = (cells.sum(axis=1) + atoms.sum(axis=1)) / 2
        cell = (below < half[:, None]).sum(axis=1) - 1
        start, wanted = self.edges[cell], half - below[np.arange(y.size), cell]
        lower, upper = start, self.edges[cell + 1]
        for _ in range(28):
            x, mass = self.within(start, middle := (lower + upper) / 2)
            short = (mass * np.exp(-np.square(x - y[:, None]) / 2)).sum(axis=1) < wanted
            lower, upper = np.where(short, middle, lower), np.where(short, upper, middle)
        return (lower + upper) / 2

    def biases(self, effects: Any) -> tuple[Any, float]:
        """By Simpson's rule, split until it agrees with itself; and the sum of the disagreements that remain."""
        start = np.arange(effects.min() - 7, effects.max() + 7, width := 0.5)
        total, doubt = np.zeros(effects.size), 0.0
        while start.size:
            y = start[:, None] + width * np.linspace(0, 1, 5)
            values = (self.medians(y.ravel()).reshape(y.shape) - y) * stats.norm.pdf(y, effects[:, None, None])
            fine, coarse = values @ [1, 4, 2, 4, 1] * width / 12, values @ [1, 0, 4, 0, 1] * width / 6
            done = (gap := np.abs(fine - coarse).max(axis=0)) < 3e-8
            total += (fine + (fine - coarse) / 15)[:, done].sum(axis=1)
            doubt += gap[done].sum() / 15
            start, width = np.append(start[~done], start[~done] + width / 2), width / 2
        return total, doubt


def _judge(request: Json, answer: Json) -> Iterator[Check]:
    """Lengths are in standard errors, toward the claim."""
    unit = np.copysign(request["pilot"]["se"], request["effect_coefficient"])
    prior, row = request["terms"][0]["prior"], answer["design"][0]
    analysis, truth = _Grid(prior, unit), _Grid(request.get("design_prior", prior), unit)

    def posterior(estimate: float) -> float:
        return analysis.share(lambda x: stats.norm.pdf(x, estimate))[1]

    def near(value: float, doubt: float = 0.0) -> Near:
        return Near(value, 1, 1e-6, doubt=doubt)

    want: Json = {}
    if (p_claim := analysis.share(np.ones_like)[1]) == 0 or p_claim == 1:
        critical, want = np.inf * (0.5 - p_claim), {"critical_estimate": None, "calibrated_success_probability": None}
    else:
        critical = row["critical_estimate"] / unit
        want["calibrated_success_probability"] = near(posterior(stats.norm.isf(request["one_sided_level"])))
        # Beyond the grid's reach, it can only be confirmed that the critical estimate lies there.
        edge, slack = np.clip(critical, -_FARTHEST_JUDGED, _FARTHEST_JUDGED), 1e-6 * max(1, abs(critical))
        low = critical < -_FARTHEST_JUDGED or posterior(edge - slack) < request["success_probability"]
        high = critical > _FARTHEST_JUDGED or posterior(edge + slack) > request["success_probability"]
        yield holds("rule", "critical_estimate", low and high, f"the posterior probability there is {posterior(edge)}")
    if not _FARTHEST_JUDGED < abs(critical) < np.inf:
        assurance, true = truth.share(lambda x: special.ndtr(x - critical))
        want["bayes_assurance"] = near(assurance)
        want |= {"p_claim_given_success": near(true)} if assurance > 1e-20 else {}
    want["type_one_error"] = near(special.ndtr(-critical))
    want["bayes_power"] = near(special.ndtr(request["effect_coefficient"] / unit - critical))
    yield from compare("rule", row, want)

    effects = np.array(request["true_coefficients"]) / unit
    biases, doubt = analysis.biases(effects)
    got = [each | {"bias": each["bias"] / unit} for each in answer["by_effect"]]
    pairs = zip(special.ndtr(effects - critical), biases, strict=True)
    yield from compare("rule", got, [{"bayes_power": near(p), "bias": near(bias, doubt)} for p, bias in pairs])
    if "power" in request:
        yield from _judge_size(request, answer["bayes_events_needed"])


def _judge_size(request: Json, needed: float) -> Iterator[Check]:
    """The rule has the power where it succeeds at the estimate that is exceeded with that probability."""
    pilot, effect = request["pilot"], request["effect_coefficient"]
    for events in {needed - 1, needed, 2 * needed} - {0}:
        unit = np.copysign(pilot["se"] * np.sqrt(pilot["events"] / events), effect)
        estimate = effect / unit - stats.norm.ppf(request["power"])
        _, p = _Grid(request["terms"][0]["prior"], unit).share(lambda x, y=estimate: stats.norm.pdf(x, y))
        right = (p >= request["success_probability"]) == (events >= needed)
        yield holds("rule", "bayes_events_needed", right, f"at {events} events the posterior probability is {p}")


def _variants(request: Json, answer: Json) -> Iterator[Variant]:
    """In other units with the sign reversed, and with the true effects in another order."""
    factor, (term,), row = -88.4, request["terms"], answer["design"][0]
    changed = request | {
        "terms": [term | {"prior": scaled(term["prior"], factor)}],
        "pilot": request["pilot"] | {"se": request["pilot"]["se"] * -factor},
        "effect_coefficient": request["effect_coefficient"] * factor,
        "true_coefficients": [],
    }
    changed |= {"design_prior": scaled(request["design_prior"], factor)} if "design_prior" in request else {}
    same = {name: Near(row[name], 1, 1e-6) for name in ("type_one_error", "bayes_power", "bayes_assurance")}
    yield Variant("reversal", changed, {"design": [same]})
    backward = request | {"true_coefficients": request["true_coefficients"][::-1]}
    yield Variant("order", backward, {"by_effect": answer["by_effect"][::-1]})
