"""export with cover: the code must fit the returned terms, and no interval may be likelier than the bound allows."""

from collections.abc import Iterator
from random import Random

from validation import random_priors as priors
from validation.checks import Check, Near, compare, holds
from validation.fitter_code import priors_in
from validation.oracle.pieces import Piece, law_of
from validation.oracle.precision import Exact, Json, mp
from validation.random_priors import log_uniform
from validation.trial import Trial, Variant

PACKAGES = ("jmbayes2", "rstanarm", "inlajoint", "jmpost")
# A narrow cover far from zero magnifies the rounding of its center.
_ONE = Near(1, allowed=1e-6)


def trial(rng: Random) -> Trial:
    """The value has a mixture, which no package takes. The slope, if there is one, has any prior."""
    target, scale = rng.choice(PACKAGES), log_uniform(rng, 0.01, 10)
    stated = [rng.choice([priors.mixture, priors.mixture, priors.truncated_mixture])(rng, scale)]
    if rng.random() < 0.6:
        on_ratio = priors.on_hazard_ratio(rng) | {"hazard_ratio_for": {"by": 1}}
        stated.append(rng.choice([priors.plain(rng, scale), priors.truncated(rng, scale, 5), on_ratio]))
    divisors = [rng.choice([1, log_uniform(rng, 0.1, 10)]), 1]
    terms = [
        {"marker": "m", "name": feature, "unit": "mg/dL", "feature": feature, "time_unit": "year", "prior": prior}
        | {"transform": [{"kind": "standardize", "center": 0, "scale": divisor}]}
        for feature, prior, divisor in zip(("value", "slope"), stated, divisors, strict=False)
    ]
    request = {"target": target, "terms": terms, "cover": True}
    if any(not isinstance(part, Piece) for _, part in law_of(stated[0], mp.one)):
        return Trial(request, operation="export", refusal="not_expressible")
    shares = [rng.random() for _ in range(6)]
    return Trial(
        request,
        judge=lambda answer: _judge(request, shares, answer),
        variants=lambda answer: [Variant("order", request | {"terms": terms[::-1]}, _ratios(answer), _ratios)],
        operation="export",
    )


def _ratios(answer: Json) -> Json:
    return {row["name"]: float(row["largest_ratio"]) for row in answer["covers"]}


def _stated(prior: Json) -> Json:
    """An answer's prior, without its nulls."""
    own = {name: value for name, value in prior.items() if value is not None}
    return own | ({"components": list(map(_stated, own["components"]))} if "components" in own else {})


def _mass(prior: Json, start: Exact, end: Exact, factor: Exact = 1) -> Exact:
    """The probability that factor × the coefficient lies between these, from the nearer tail."""
    total = mp.zero
    for weight, piece in law_of(_stated(prior), mp.mpf(factor)):
        upper = piece.exact_tail(start, True) < 0.5
        total += weight * abs(piece.exact_tail(start, upper) - piece.exact_tail(end, upper))
    return total


def _intervals(prior: Json, row: Json, shares: list[float]) -> Iterator[tuple[Exact, Exact]]:
    """Short ones at each component's center and across the range, and far beyond it if the bound is said to hold."""
    lower, upper = mp.mpf(row["lower"]), mp.mpf(row["upper"])
    pieces = [piece for _, piece in law_of(prior, mp.one) if not piece.logged]
    spots = [(piece.factor * (piece.location + piece.scale * piece.family.center), piece.scale) for piece in pieces]
    spots += [(lower + share * (upper - lower), upper - lower) for share in (0, *shares, 0.999)]
    poles = [piece for piece in pieces if piece.family.edge_index < 1 and piece.z_bounds[0] == 0]
    for at, width in spots:
        if lower <= at <= upper - width / 1000 and not any(abs(at) < (upper - lower) / 500 for _ in poles):
            yield at, at + width / 1000
    for far in (upper - lower) * mp.matrix([0.1, 1, 5]) if row["bounded"] else ():
        yield from ((upper + far, upper + 2 * far), (lower - 2 * far, lower - far))


def _judge(request: Json, shares: list[float], answer: Json) -> Iterator[Check]:
    rows, update = {row["name"]: row for row in answer["covers"]}, answer["update"]
    in_code = priors_in(request["target"], answer["code"], update["fitted"]["columns"])["priors"]
    yield holds("cover", "value", "value" in rows, "a mixture must be covered")
    yield holds("cover", "terms", update["terms"] == answer["terms"], "update must start from the fitted priors")
    for place, (term, fitted) in enumerate(zip(request["terms"], answer["terms"], strict=True)):
        name, divisor = term["name"], mp.mpf(term["transform"][0]["scale"])
        matrix = update["fitted"]["matrix"]
        yield from compare("cover", matrix[place][place] if matrix else 1, divisor, f"{name}.matrix")
        for start, end in _intervals(term["prior"], rows.get(name, rows["value"]), shares):
            stated, cover = (_mass(each["prior"], start, end) for each in (term, fitted))
            if cover > 1e-12:
                yield from compare("cover", float(_mass(in_code[place], start, end, divisor) / cover), _ONE, "code")
            if stated > 1e-12:
                wanted = _mass(update["alternatives"][0]["priors"][place], start, end)
                yield from compare("cover", float(wanted / stated), _ONE, "update")
            bound = rows[name]["largest_ratio"] if name in rows else 1 + 1e-9
            note = f"from {mp.nstr(start, 6)} to {mp.nstr(end, 6)}: {mp.nstr(stated, 6)} over {mp.nstr(cover, 6)}"
            yield holds("cover", f"{name}.largest_ratio", stated <= bound * cover + 1e-300, note)
