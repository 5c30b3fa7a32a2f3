"""diagnostics: values and knots outside by counting, a population's share outside by quadrature, and swings."""

import itertools
import math
import re
from collections.abc import Iterator
from random import Random

import numpy as np
from scipy import integrate, special

from validation import random_priors as priors
from validation.checks import Check, Near, compare, holds
from validation.invariance import by_name, contrast_variants
from validation.judge import judge_table
from validation.oracle import contrasts as oracle
from validation.oracle.courses import Pieces
from validation.oracle.departures import greatest_departure_sd
from validation.oracle.precision import Array, Json, mp
from validation.random_priors import log_uniform, rounded
from validation.random_structures import BASES, Structure, time_function
from validation.restating import reordered
from validation.trial import Trial, Variant

DOMAIN = by_name("domain", ["name"])
SUBJECTS = by_name("subjects_outside", ["name", "subject"])
# A swing must be placed to this share of its log.
SWING = 0.01


def trial(rng: Random) -> Trial:
    return rng.choice([_domains, _domains, _domains, _knots, _swing])(rng)


def _found(answer: Json, code: str) -> str:
    """The messages of this code's findings about knots."""
    return " ".join(f["message"] for f in answer["findings"] if f["code"] == code and ".knots" in f["path"])


def _knots(rng: Random) -> Trial:
    """Knots beyond the fitted values or the follow-up, and intervals with at most 4 subjects and 10% of them."""
    structure = Structure.empty(rng)
    link, basis, over_time = structure.link, structure.basis(), time_function(rng, structure.follow_up, BASES)
    prior = {"prior": priors.plain(rng, 1, ["normal"])}
    structure.terms = [link | prior | {"basis": basis}]
    subjects = rng.choice([3, 12, 60])
    levels = [structure.level() for _ in range(subjects * rng.randint(1, 2))]
    values = [oracle.modeled(link, mp.mpf(x)) for x in levels]
    rows = [{"marker": "m", "subject": f"s{i % subjects}", "value": float(x)} for i, x in enumerate(values)]
    request: Json = {"terms": structure.terms, "values": rows}
    x = [oracle.transformed(link, value) for value in values]
    outside = [knot for knot in basis["knots"] if not min(x) <= knot <= max(x)]
    edges = basis["knots"] if basis["kind"] == "restricted_cubic" else [-math.inf, *basis["knots"], math.inf]
    counts = [
        len({row["subject"] for row, own in zip(rows, x, strict=True) if low <= own < high})
        for low, high in itertools.pairwise(edges)
    ]
    if rng.random() < 0.4:
        end = rounded(structure.follow_up * rng.uniform(0.3, 1.2), 6)
        population = {"marker": "z", "mean": [1, 0], "covariance": [[1, 0], [0, 1]], "time_unit": "day"}
        request["terms"] = [*structure.terms, link | prior | {"marker": "z", "transform": [], "over_time": over_time}]
        request["populations"] = [population | {"follow_up": end * oracle.DAYS[link["time_unit"]]}]
        outside += [knot for knot in over_time["knots"] if knot > end]
    want = {"knots outside": len(outside), "thin intervals": sum(n <= min(4, subjects / 10) for n in counts)}

    def counted(answer: Json) -> Json:
        knots = re.findall(r"(\d+) knots? \(", _found(answer, "knot_outside_range"))
        intervals = re.findall(r"(\d+) intervals? of", _found(answer, "few_subjects"))
        return {"knots outside": sum(map(int, knots)), "thin intervals": sum(map(int, intervals))}

    return Trial(
        request,
        judge=lambda answer: compare("knots", counted(answer), want),
        variants=lambda answer: [Variant("order", reordered(rng, request), want, counted)],
    )


def _swing(rng: Random) -> Trial:
    """The limit is put just above or just below the widest 95% interval of the curve about its trend."""
    structure, timed = Structure.empty(rng), rng.random() < 0.4
    basis = time_function(rng, structure.follow_up, BASES, 2) if timed else structure.basis(fewest=2)
    structure.terms = [structure.link | {"over_time" if timed else "basis": basis}]
    row, sds = structure.row(), np.array([rounded(scale * rng.uniform(0.2, 1)) for scale in structure.scales()])
    joint = {"family": "multivariate_normal", "mean": sds.tolist(), "covariance": np.diag(sds**2).tolist()}
    times = abs(float(oracle.difference(structure.link, row))) if timed else 1
    reach = special.ndtri(0.975) * times * greatest_departure_sd(basis, np.diag(sds**2))
    if not 1e-3 < reach < 20:
        return _swing(rng)
    share = rng.choice([1 - SWING, 1 + SWING])
    request = {"terms": structure.terms, "joint_prior": joint, "contrasts": [row]}

    def judge(answer: Json) -> Iterator[Check]:
        raised = any(finding["code"] == "prior_too_flexible" for finding in answer["findings"])
        yield holds("swing", "findings", raised == (share < 1), f"the swing is {math.exp(reach):.6g}-fold")

    return Trial(request | {"plausibility": {"swing": math.exp(share * reach)}}, judge)


def _domains(rng: Random) -> Trial:
    request: Json = {"terms": [], "populations": [], "values": [], "contrasts": []}
    for marker in rng.choice(["a", "a", "ab"]):
        term = _term(rng, marker)
        request["terms"].append(term)
        request["populations"].append(_population(rng, marker))
        request["contrasts"].append({"label": marker, "marker": marker, "from": 9, "to": rounded(rng.uniform(10, 30))})
        edge = _edge(term)
        for _ in range(rng.randint(1, 25)):
            value = rng.choice([edge, *[rounded(edge + rng.gauss(1, 1.2)) for _ in range(9)]])
            row = {"subject": f"s{rng.randint(1, 6)}", "time": rounded(rng.uniform(0, 9)), "value": value}
            request["values"].append(row | {"marker": marker, "feature": term["feature"]})
    return Trial(request, lambda answer: _judge(request, answer), lambda answer: _variants(rng, request, answer))


def _term(rng: Random, marker: str) -> Json:
    """An area and a change start at zero, so their domains end at zero or below it."""
    feature = rng.choice(["value", "value", "value", "average", "slope", "area", "change"])
    term: Json = {"marker": marker, "name": marker, "unit": "mg/dL", "feature": feature, "time_unit": "year"}
    term |= {"lag": rounded(rng.uniform(0.5, 8))} if rng.random() < 0.4 else {}
    term |= (
        {"window": rounded(rng.uniform(0.5, 5))}
        if feature in ("average", "area", "change") and rng.random() < 0.5
        else {}
    )
    term |= {"modeled_as": "log"} if feature in ("value", "average") and rng.random() < 0.25 else {}
    edge = {"area": 0, "change": rng.choice([0, -1.5])}.get(feature, rng.choice([0, rounded(rng.uniform(-2, 2))]))
    link = "sqrt" if feature in ("area", "change") and not edge else rng.choice(["log", "sqrt"])
    shift = [{"kind": "standardize", "center": edge, "scale": 2}] if edge else []
    return term | {"transform": [*shift, {"kind": link}], "prior": priors.plain(rng, 1)}


def _edge(term: Json) -> float:
    return float(term["transform"][0].get("center", 0))


def _population(rng: Random, marker: str) -> Json:
    """Some have no random slope, or one that the intercept settles. Powers of two keep those exactly singular."""
    sds, rho = [log_uniform(rng, 0.3, 4), log_uniform(rng, 0.03, 1)], rng.choice([0, rng.uniform(-0.99, 0.99)])
    if rng.random() < 0.2:
        sds, rho = [2, rng.choice([0, 0.25, 0.5])], rng.choice([-1, 1])
    shared = rho * sds[0] * sds[1]
    population = {"mean": [rounded(rng.uniform(0, 6)), rounded(rng.gauss(0, 0.4))], "follow_up": rng.choice([1, 5, 12])}
    return population | {
        "marker": marker,
        "time_unit": "year",
        "covariance": [[sds[0] ** 2, shared], [shared, sds[1] ** 2]],
    }


def p_outside(term: Json, population: Json) -> float:
    """A line's feature is linear in its intercept and slope, and is most extreme when it starts or when it ends."""
    times = [min(term.get("lag", 0) + mp.mpf("1e-25"), population["follow_up"]), population["follow_up"]]
    lines = [Pieces.polynomial([1, 0]), Pieces.polynomial([0, 1])]
    weights = np.array([[line.feature(term, time) for line in lines] for time in times], dtype=float)
    if not weights.any():
        return float(not oracle.is_defined(term, mp.zero))
    # In standard normal coordinates, a subject is outside where normal · z < bound at either time.
    (intercept, shared), (_, slope) = population["covariance"]
    root = np.array([[intercept, 0], [shared, math.sqrt(max(intercept * slope - shared**2, 0))]]) / math.sqrt(intercept)
    normals, bounds = weights @ root, _edge(term) - weights @ population["mean"]
    lengths = np.linalg.norm(normals, axis=1).clip(1e-200)
    return _either_below(normals / lengths[:, None], bounds / lengths)


def _either_below(normals: Array, bounds: Array) -> float:
    """P(U < a or V < b) = Φ(a) + ∫ₐ^∞ φ(u) Φ((b − ρu) / √(1 − ρ²)) du."""
    (a, b), rho, sine = bounds.clip(-40, 40), normals[0] @ normals[1], abs(np.linalg.det(normals))
    if sine < 1e-12:
        return float(special.ndtr(max(a, b)) if rho >= 0 else min(special.ndtr(a) + special.ndtr(b), 1))

    def integrand(u: float) -> float:
        return float(math.exp(-u * u / 2) / math.sqrt(2 * math.pi) * special.ndtr((b - rho * u) / sine))

    cuts = [u for u in (-5, 0, 5, *((b + k * sine) / rho for k in (-8, 0, 8))) if a < u < 41]
    return float(special.ndtr(a) + integrate.quad(integrand, a, 41, points=cuts, epsabs=1e-13, epsrel=1e-12)[0])


def _judge(request: Json, answer: Json) -> Iterator[Check]:
    domain, subjects, errors = [], {}, []
    for term, population in zip(request["terms"], request["populations"], strict=True):
        values = [row for row in request["values"] if oracle.reads(term, row)]
        outside = [row for row in values if not oracle.is_defined(term, mp.mpf(row["value"]))]
        for subject in {row["subject"] for row in outside}:
            subjects[f"{term['name']}/{subject}"] = _counted([row for row in outside if row["subject"] == subject])
        share, affected = p_outside(term, population), len({row["subject"] for row in outside})
        domain.append(
            _counted(outside) | {"n_values": len(values), "n_subjects_outside": affected, "p_outside": Near(share, 1)}
        )
        errors.append(bool(outside) or share >= 0.01)
    raised = any(
        (finding["code"], finding["severity"]) == ("outside_domain", "error") for finding in answer["findings"]
    )
    got = {
        "domain": answer["domain"],
        "subjects": SUBJECTS(answer),
        "n": len(answer["subjects_outside"]),
        "error": raised,
    }
    yield from compare(
        "domain", got, {"domain": domain, "subjects": subjects, "n": len(subjects), "error": any(errors)}
    )
    yield from judge_table(answer, "hazard_ratios", oracle.contrasts_of(request), request)


def _counted(outside: list[Json]) -> Json:
    return {"n_outside": len(outside), "first_time": min((row["time"] for row in outside), default=None)}


def _variants(rng: Random, request: Json, answer: Json) -> Iterator[Variant]:
    same = {name: row | {"p_outside": Near(row["p_outside"], 1)} for name, row in DOMAIN(answer).items()}
    yield Variant("order", reordered(rng, request), same, DOMAIN)
    per_month = np.array([1, 1 / 12])
    monthly = [
        population
        | {
            "time_unit": "month",
            "follow_up": 12 * population["follow_up"],
            "mean": list(per_month * population["mean"]),
        }
        | {"covariance": (np.outer(per_month, per_month) * population["covariance"]).tolist()}
        for population in request["populations"]
    ]
    yield Variant("units", request | {"populations": monthly}, same, DOMAIN)
    yield from contrast_variants(rng, request, answer)
