"""Seeded random requests to /v1/hazard-ratios."""

import math
from collections.abc import Callable, Iterator
from random import Random

from validation import random_priors as priors
from validation.oracle.contrasts import difference
from validation.oracle.precision import Json
from validation.random_links import link
from validation.random_priors import log_uniform, rounded

LEVELS = (0.8, 0.9, 0.95, 0.95, 0.99, 0.999, 0.9999, 0.999999)


class Draft:
    """A request under construction, whose terms all move in the contrast labelled A."""

    def __init__(self, rng: Random) -> None:
        self.rng = rng
        self.terms: list[Json] = []
        self.rows: list[Json] = []
        self.extras: Json = {}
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
            stated_for = {key: value for key, value in row.items() if key != "marker"}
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
        other = {key: value for key, value in self.rows[0].items() if key != "label"}
        if "from" not in other and "by" in other:
            other["by"] = rounded(other["by"] * rng.choice([-1, -2.5, 0.1, 0]))
        thresholds = [math.exp(min(self.effect, 10) * rng.gauss(0, spread)) for spread in (1, 6)[: rng.randint(0, 2)]]
        return {
            "terms": self.terms,
            **self.extras,
            "contrasts": self.rows + ([other] if rng.random() < 0.25 else []),
            "levels": [0.5, rng.choice(LEVELS)],
            **({"thresholds": [rounded(threshold, 12) for threshold in thresholds]} if thresholds else {}),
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


# Shares reflect both real use and what the oracle's methods cost.
SHAPES: dict[Callable[[Draft], None], float] = {
    _one_term: 42,
    _joint: 5,
    _stable: 4,
    _two_terms: 22,
    _one_marker: 4,
    _joint_beside_others: 4,
    _invertible: 10,
    _invertible_and_another: 2,
    _three_terms: 3,
    _many_terms: 1.5,
    _uniforms: 2,
    _gammas: 3,
}


def specifications(count: int, seed: int) -> Iterator[Json]:
    """The same seed gives the same requests, and a larger count only adds to them."""
    for index in range(count):
        rng = Random(f"{seed}/{index}")
        draft = Draft(rng)
        rng.choices(list(SHAPES), list(SHAPES.values()))[0](draft)
        yield draft.request()
