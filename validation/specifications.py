"""Random terms, priors and contrasts, as a request to /v1/hazard-ratios."""

import math
from collections.abc import Callable
from random import Random
from typing import Any

from validation import random_priors as priors
from validation.oracle.contrasts import difference, differences
from validation.oracle.precision import Json
from validation.random_links import link
from validation.random_priors import log_uniform, rounded
from validation.random_structures import Structure, with_priors

LEVELS = (0.8, 0.9, 0.95, 0.95, 0.99, 0.999, 0.9999, 0.999999)


class Draft:
    """A request under construction, whose terms all move in the contrast labelled A."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.terms: list[Json] = []
        self.rows: list[Json] = []
        self.extras: Json = {}
        # Whether the first row makes a contrast by itself.
        self.alone = True
        # The size of the log hazard ratio: mostly plausible, at times vanishing or overflowing.
        self.effect = log_uniform(rng, *rng.choice([(0.02, 2), (0.02, 2), (0.02, 2), (1e-7, 300)]))
        self.imbalance = rng.choice([3, 3, 100, 1e6])

    def add(self, term: Json, row: Json | None) -> None:
        self.terms.append(term)
        self.rows += [row | {"label": "A"}] if row else []

    def scale_for(self, term: Json, row: Json) -> float:
        share = log_uniform(self.rng, 1 / self.imbalance, 1) if self.terms else 1
        return self.effect * share / abs(float(difference(term, row)))

    def add_link(self, prior_of: Callable[[float], Json]) -> None:
        term, row = link(self.rng, f"m{len(self.terms)}")
        self.add(term | {"prior": prior_of(self.scale_for(term, row))}, row)

    def add_any(self, farthest: float = 25, mixtures: float = 0.15) -> None:
        rng, draw = self.rng, self.rng.random()
        if draw < 0.12:
            term, row = link(rng, f"m{len(self.terms)}")
            stated_for = without(row, "marker")
            if "from" not in row and "by" in row:
                stated_for["by"] = rounded(row["by"] * rng.choice([1, -1, rng.uniform(0.3, 3), -rng.uniform(0.3, 3)]))
            self.add(term | {"prior": priors.on_hazard_ratio(rng) | {"hazard_ratio_for": stated_for}}, row)
        elif draw < 0.12 + mixtures:
            make: Callable[[Random, float], Json] = priors.truncated_mixture if rng.random() < 0.1 else priors.mixture
            self.add_link(lambda scale: make(rng, scale))
        elif draw < 0.4 + mixtures:
            self.add_link(lambda scale: priors.truncated(rng, scale, farthest))
        else:
            self.add_link(lambda scale: priors.plain(rng, scale))

    def add_invertible(self, count: int) -> None:
        for index in range(count):
            make = priors.mixture if index == 0 and self.rng.random() < 0.2 else priors.plain
            self.add_link(lambda scale: make(self.rng, scale, priors.INVERTIBLE))  # noqa: B023

    def add_joint(self, count: int) -> None:
        scales = []
        for _ in range(count):
            term, row = link(self.rng, f"m{len(self.terms)}")
            scales.append(self.scale_for(term, row))
            self.add(term, row)
        self.extras["joint_prior"] = priors.joint(self.rng, scales)

    def request(self) -> Json:
        rng = self.rng
        if rng.random() < 0.1:
            self.add_link(lambda scale: {"family": "fixed", "value": rounded(rng.gauss(0, scale))})
        # A second contrast moves the first term alone, so that one request mixes methods and signs.
        other = self.rows[0] | {"label": "B"}
        if "from" not in other and "by" in other:
            other["by"] = rounded(other["by"] * rng.choice([-1, -2.5, 0.1, 0]))
        thresholds = [math.exp(min(self.effect, 10) * rng.gauss(0, spread)) for spread in (1, 6)[: rng.randint(0, 2)]]
        return {
            "terms": self.terms,
            "contrasts": self.rows + ([other] if self.alone and rng.random() < 0.25 else []),
            "levels": [0.5, rng.choice(LEVELS)],
            **({"thresholds": [rounded(threshold, 12) for threshold in thresholds]} if thresholds else {}),
            **self.extras,
        }


def _one_term(draft: Draft) -> None:
    draft.add_any(farthest=300, mixtures=0.22)


def _joint(draft: Draft) -> None:
    draft.add_joint(draft.rng.randint(2, 6))


def _stable(draft: Draft) -> None:
    family = draft.rng.choice(["normal", "cauchy"])
    for index in range(draft.rng.randint(2, 8)):
        make = priors.mixture if family == "normal" and index < 2 and draft.rng.random() < 0.5 else priors.plain
        draft.add_link(lambda scale: make(draft.rng, scale, [family]))  # noqa: B023


def _two_terms(draft: Draft) -> None:
    draft.add_any()
    draft.add_any()


def _one_marker(draft: Draft) -> None:
    """A quadratic, whose terms move with one row, or a value and a slope."""
    rng, term = draft.rng, {"marker": "m", "unit": "mg/dL"}
    start = log_uniform(rng, 1e-4, 1e4)
    row = {"marker": "m", "feature": "value", "from": start, "to": rounded(start * rng.choice([-2, -0.3, 0.4, 2]))}
    slope = term | {"feature": "slope", "time_unit": "year"}, row | {"feature": "slope"}
    seconds: list[tuple[Json, Json | None]] = [(term | {"transform": [{"kind": "square"}]}, None), slope]
    second, second_row = rng.choice(seconds)
    draft.add(term | {"prior": priors.plain(rng, draft.scale_for(term, row))}, row)
    draft.add(second | {"prior": priors.plain(rng, draft.scale_for(second, row))}, second_row)


def _joint_beside_others(draft: Draft) -> None:
    draft.add_joint(draft.rng.randint(2, 4))
    if draft.rng.random() < 0.6:
        draft.add_any()
    else:
        draft.add_invertible(draft.rng.randint(2, 4))


def _invertible(draft: Draft) -> None:
    draft.add_invertible(draft.rng.choice([3, 3, 3, 4, 4, 5, 6, 8]))


def _invertible_and_another(draft: Draft) -> None:
    draft.add_any(mixtures=0)
    for _ in range(draft.rng.randint(2, 6)):
        draft.add_link(lambda scale: priors.plain(draft.rng, scale, priors.INVERTIBLE))


def _three_terms(draft: Draft) -> None:
    for mixtures in (0.15, 0, 0):
        draft.add_any(mixtures=mixtures)


def _many_terms(draft: Draft) -> None:
    for _ in range(draft.rng.choice([4, 4, 5, 6])):
        draft.add_any(mixtures=0)


def _uniforms(draft: Draft) -> None:
    for _ in range(draft.rng.randint(2, 8)):
        draft.add_link(lambda scale: priors.plain(draft.rng, scale, ["uniform"]))


def _gammas(draft: Draft) -> None:
    """Gammas whose rates agree exactly on the log hazard's scale, so that those of one sign add up to a gamma."""
    rng = draft.rng
    signs = rng.choice([[1], [-1], [1, -1]])
    for index in range(rng.randint(2, 8)):
        unit, marker = 2.0 ** rng.randint(-20, 20), f"m{index}"
        prior = {"family": "gamma", "shape": log_uniform(rng, 0.1, 3), "rate": rounded(1 / draft.effect) * unit}
        draft.add(
            {"marker": marker, "unit": "mg/dL", "prior": prior}, {"marker": marker, "by": unit * rng.choice(signs)}
        )


def _spikes_and_slabs(draft: Draft) -> None:
    """Each coefficient is zero or has a known sign. The moves all raise the hazard, all lower it, or are mixed."""
    rng = draft.rng
    signs = rng.choice([[1], [-1], [1, -1]])
    for index in range(rng.choice([2, 2, 3])):
        weight, size = rng.choice([0.5, 0.5, 0.25, 0.8, rounded(rng.uniform(0.05, 0.95))]), log_uniform(rng, 0.1, 10)
        slab = priors.plain(rng, draft.effect * rng.uniform(0.3, 1) / size, ["half_normal", "exponential", "gamma"])
        components = [{"family": "fixed", "value": 0, "weight": weight}, slab | {"weight": rounded(1 - weight)}]
        by = size * rng.choice(signs) * (-1 if "direction" in slab else 1)
        term = {"marker": f"m{index}", "unit": "mg/dL", "prior": {"family": "mixture", "components": components}}
        draft.add(term, {"marker": f"m{index}", "by": by})


def _large_mixtures(draft: Draft) -> None:
    """Several large mixtures of normals, or one of any families beside another term."""
    rng = draft.rng
    if rng.random() < 0.3:
        draft.add_link(lambda scale: priors.large_mixture(rng, scale, 16, priors.SYMMETRIC))
        draft.add_link(lambda scale: priors.plain(rng, scale))
        return
    for size in rng.choice([(64, 64), (40, 9), (20, 20, 20), (10, 10, 10, 10)]):
        draft.add_link(lambda scale: priors.large_mixture(rng, scale, size, ["normal"]))  # noqa: B023


def _narrow_gamma(draft: Draft) -> None:
    """A shape up to the limit. It stands alone, since only mpmath is trusted with its tails."""
    rng = draft.rng
    shape = rng.choice([1e6, log_uniform(rng, 100, 1e6), log_uniform(rng, 1e5, 1e6)])
    term, row = link(rng, "m0")
    # The thresholds lie far out in both tails, at these multiples of the mean.
    multiples = [1 + side * rng.uniform(4, 9) / math.sqrt(shape) for side in (-1, 1)]
    if rng.random() < 0.3:
        prior = {"rate": rounded(shape * rng.uniform(0.5, 2)), "hazard_ratio_for": without(row, "marker")}
        thresholds = [multiple * shape / prior["rate"] for multiple in multiples]
    else:
        prior = {"rate": rounded(shape / draft.scale_for(term, row))}
        thresholds = [math.exp(multiple * shape / prior["rate"] * difference(term, row)) for multiple in multiples]
    draft.extras["thresholds"] = thresholds
    draft.add(term | {"prior": {"family": "gamma", "shape": shape} | prior}, row)


def _interaction(draft: Draft) -> None:
    """A marker, a covariate and their product, of which one or both move."""
    rng, (term, row) = draft.rng, link(draft.rng, "m0")
    while "from" not in row:
        term, row = link(rng, "m0")
    covariate = {"marker": "treated", "feature": "covariate", "name": "treated"}
    scales = [draft.effect, *[draft.scale_for(term, row)] * 2]
    draft.add(term | {"name": "main"}, row)
    draft.add(covariate, {"marker": "treated", "from": rng.choice([0, 1]), "to": 1})
    draft.add(term | {"name": "product", "times": "treated"}, None)
    draft.extras["joint_prior"] = priors.joint(rng, [scales[1], scales[0], scales[2] / 8])
    draft.alone = False


def _structure(draft: Draft) -> None:
    """A basis, a coefficient that varies over time or competing causes, at times in an interaction."""
    rng, structure = draft.rng, Structure.random(draft.rng)
    terms, rows, scales = structure.terms, [structure.row(tiny=0.2)], structure.scales()
    if len(terms) == 1 and "to" in rows[0] and rng.random() < 0.3:
        covariate = {"marker": "treated", "feature": "covariate", "name": "treated"}
        product = rng.choice([terms[0] | {"times": "treated"}, covariate | {"times": terms[0]["name"]}])
        terms, scales = [*terms, covariate, product | {"name": "product"}], [*scales, 1, *scales]
        rows.append({"marker": "treated", "from": rng.choice([0, 1]), "to": 1})
    size = draft.effect / max(abs(float(d)) * s for d, s in zip(differences(terms, rows), scales, strict=True))
    stated = with_priors(rng, terms, [size * scale for scale in scales])
    draft.terms, draft.rows = stated.pop("terms"), [row | {"label": "A"} for row in rows]
    draft.extras, draft.alone = stated | structure.fields, len(rows) == 1


Shapes = dict[Callable[[Draft], None], float]
# Shares reflect both real use and what the oracle's methods cost. The quick shapes serve the other operations.
QUICK: Shapes = {_one_term: 42, _joint: 5, _stable: 4, _two_terms: 22, _one_marker: 4, _interaction: 3, _structure: 25}
EVERY: Shapes = QUICK | {
    _joint_beside_others: 4,
    _invertible: 10,
    _invertible_and_another: 2,
    _three_terms: 3,
    _many_terms: 1.5,
    _uniforms: 2,
    _gammas: 3,
    _spikes_and_slabs: 5,
    _large_mixtures: 2,
    _narrow_gamma: 3,
}


def specification(rng: Random, shapes: Shapes = QUICK) -> Json:
    draft = Draft(rng)
    rng.choices(list(shapes), list(shapes.values()))[0](draft)
    return draft.request()


def without(mapping: Json, *keys: str) -> Json:
    return {key: value for key, value in mapping.items() if key not in keys}


def returned(answer: Json) -> Json:
    """The terms, joint prior, causes and fit of an answer as a request would state them, without the nulls."""

    def stated(value: Any) -> Any:
        if isinstance(value, dict):
            return {key: stated(item) for key, item in value.items() if item is not None}
        return [*map(stated, value)] if isinstance(value, list) else value

    return dict(stated({key: answer.get(key) for key in ("terms", "joint_prior", "causes", "fitted")}))
