"""Random terms of one marker that have a basis, vary over time or belong to a cause, and rows that move them."""

from dataclasses import dataclass
from random import Random

import numpy as np

from validation import random_priors as priors
from validation.oracle import bases
from validation.oracle import contrasts as oracle
from validation.oracle.precision import Json, mp
from validation.random_priors import log_uniform, rounded

BASES = ("natural_spline", "b_spline", "restricted_cubic", "steps")
TIME_FUNCTIONS = (*BASES, "linear", "log")
CAUSES = ["death", "transplant", "dropout"]


def basis(rng: Random, low: float, high: float, kinds: tuple[str, ...] = BASES, fewest: int = 1) -> Json:
    """With breaks from low to high, two of which may be close, and `fewest` columns or more."""
    kind = rng.choice(kinds)
    if kind not in BASES:
        return {"kind": kind}
    shares = sorted(place / 20 for place in rng.sample(range(2, 19), rng.choice([0, 1, 1, 2, 2, 3, 5])))
    if shares and rng.random() < 0.15:
        shares.insert(1, shares[0] + log_uniform(rng, 1e-5, 1e-2))
    inner = [rounded(low + (high - low) * share, 12) for share in shares]
    made: Json = {"kind": kind, "knots": inner}
    if kind == "restricted_cubic":
        made["knots"] = [low, *inner, high]
    elif kind != "steps":
        made["boundary"] = [low, high]
    if kind == "b_spline":
        made |= rng.choice([{}, {}, {"degree": 1}, {"degree": 2}])
    enough = bases.count(made) >= max(fewest, 2 if kind == "restricted_cubic" else 1)
    return made if enough else basis(rng, low, high, (kind,), fewest)


def time_function(rng: Random, follow_up: float, kinds: tuple[str, ...] = TIME_FUNCTIONS, fewest: int = 1) -> Json:
    made = basis(rng, 0, follow_up, kinds, fewest)
    if made["kind"] != "b_spline" and "knots" in made and rng.random() < 0.4:
        return basis(rng, rounded(follow_up / 10), rounded(follow_up * 0.8), (made["kind"],), fewest)
    return made


@dataclass
class Structure:
    """Terms without priors. Every basis covers the levels from `low` to `high`, or the times up to `follow_up`."""

    rng: Random
    low: float
    high: float
    follow_up: float
    # What all the terms share.
    link: Json
    terms: list[Json]
    causes: list[str]

    @classmethod
    def empty(cls, rng: Random) -> "Structure":
        size = rng.choice([1e-6, 1e6, log_uniform(rng, 1e-6, 1e6), log_uniform(rng, 0.1, 100)])
        low, high = rounded(size), rounded(size * rng.choice([3, 3, 10, 1.1]))
        standardize = {"kind": "standardize", "center": rounded(size * rng.uniform(1, 3)), "scale": rounded(size / 3)}
        links: list[Json] = [{"modeled_as": "log"}, {"transform": [standardize]}, {"transform": [{"kind": "sqrt"}]}]
        link = {"marker": "m", "unit": "mg/dL", "time_unit": rng.choice(list(oracle.DAYS))}
        link |= rng.choice([{}, {}, {}, *links])
        return cls(rng, low, high, rounded(log_uniform(rng, 300, 3000) / oracle.DAYS[link["time_unit"]]), link, [], [])

    @classmethod
    def random(cls, rng: Random, kinds: tuple[str, ...] = ("basis", "over_time", "causes")) -> "Structure":
        """With one of the kinds of structure, and at times with the others too."""
        made, first = cls.empty(rng), rng.choice(kinds)
        curved, timed, competing = (kind == first or rng.random() < 0.15 for kind in ("basis", "over_time", "causes"))
        constant = made.link | ({"basis": made.basis()} if curved else {})
        made.terms = [constant]
        if timed:
            varying = rng.choice([made.link, constant]) | {"over_time": time_function(rng, made.follow_up)}
            made.terms = rng.choice([[constant, varying], [varying, constant]])
        if competing:
            # The first term is shared, with or without an excess for one cause, or each cause has its own.
            made.causes = rng.sample(CAUSES, rng.choice([2, 2, 3]))
            own = [made.terms[0] | {"cause": cause} for cause in made.causes]
            made.terms = rng.choice([own, own, [made.terms[0], own[-1]]]) + made.terms[1:]
        made.terms = [term | {"name": f"t{index}"} for index, term in enumerate(made.terms)]
        return made if sum(oracle.widths(made.terms)) <= 12 else cls.random(rng, kinds)

    @property
    def fields(self) -> Json:
        """What a request says beside its terms. Causes are listed, so that their order does not follow the terms'."""
        return {"causes": self.causes} if self.causes else {}

    @property
    def is_plain(self) -> bool:
        """Whether knots are levels."""
        return not {"modeled_as", "transform"} & set(self.link)

    def basis(self, kinds: tuple[str, ...] = BASES, fewest: int = 1) -> Json:
        low, high = (oracle.transformed(self.link, oracle.modeled(self.link, mp.mpf(x))) for x in (self.low, self.high))
        margin = 0 if self.is_plain else (high - low) / 100
        return basis(self.rng, rounded(float(low - margin), 8), rounded(float(high + margin), 8), kinds, fewest)

    def bases_in(self, field: str) -> list[Json]:
        return [term[field] for term in self.terms if field in term]

    def _point(self, field: str, low: float, high: float, at_knots: bool) -> float:
        """Between low and high, at a break, or beyond the ends where every basis goes on."""
        own = self.bases_in(field)
        knots = [x for each in own for x in bases.breaks(each)]
        if knots and at_knots and self.rng.random() < 0.3:
            return self.rng.choice(knots)
        beyond = self.rng.random() < 0.2 and all(each["kind"] != "b_spline" for each in own)
        return rounded(self.rng.uniform(low / 2, 1.5 * high) if beyond else self.rng.uniform(low, high), 6)

    def level(self) -> float:
        return self._point("basis", self.low, self.high, self.is_plain)

    def time(self) -> float:
        return self._point("over_time", self.follow_up / 100, self.follow_up, True)

    def when(self) -> Json:
        return {"time": self.time(), "time_unit": self.link["time_unit"]} if self.bases_in("over_time") else {}

    def row(self, tiny: float = 0) -> Json:
        """`tiny` is the chance of a move of a few digits' last place, which needs a basis without kinks or jumps."""
        start, end, own = self.level(), self.level(), self.bases_in("basis")
        move = {"from": start, "to": end}
        if self.rng.random() < tiny and all(each["kind"] != "steps" and each.get("degree") != 1 for each in own):
            move = {"from": start, "by": rounded((end - start) * log_uniform(self.rng, 1e-12, 1e-4))}
        row = {"marker": "m"} | move | self.when()
        return row if any(oracle.differences(self.terms, [row])) else self.row(tiny)

    def scales(self) -> list[float]:
        """For each column, a coefficient that moves the log hazard by about 1 over all levels and times."""
        times = {t for each in self.bases_in("over_time") for t in bases.breaks(each) if t} | {self.follow_up}
        knots = {x for each in self.bases_in("basis") for x in bases.breaks(each) if self.is_plain}
        levels = [*mp.linspace(self.low, self.high, 6)[1:], *knots]
        rows = [{"from": self.low, "to": x, "time": t} for x in levels for t in times]
        moved = zip(*(oracle.differences(self.terms, [row]) for row in rows), strict=True)
        return [float(1 / (max(map(abs, column)) or 1)) for column in moved]


def _is_singular(joint: Json) -> bool:
    matrix = np.array(joint.get("correlation") or joint.get("covariance") or joint["scale_matrix"])
    sds = np.sqrt(matrix.diagonal())
    return bool(np.linalg.eigvalsh(matrix / np.outer(sds, sds))[0] < 1e-9)


def with_priors(rng: Random, terms: list[Json], scales: list[float], normal: bool = False) -> Json:
    """The terms under priors whose sums the oracle judges quickly, given a scale for each column."""
    if len(scales) > 1 and rng.random() < 0.5:
        joint = priors.joint(rng, scales)
        # B-splines sum to 1, so under a singular prior their contrasts can cancel down to rounding.
        while len(scales) > len(terms) and _is_singular(joint):
            joint = priors.joint(rng, scales)
        return {"terms": terms, "joint_prior": joint}
    others = priors.CONTINUOUS if len(scales) < 3 else ["cauchy"]
    families = ["normal"] if normal or rng.random() < 0.7 else others
    own = [priors.plain(rng, min(scales[place] for place in span), families) for span in oracle.spans(terms)]
    return {"terms": [term | {"prior": prior} for term, prior in zip(terms, own, strict=True)]}
