"""From a request's terms and contrast rows to the independent summands of each log hazard ratio."""

from dataclasses import dataclass

from validation.oracle.precision import Exact, Json, mp

SCALES = {
    "identity": lambda x: x,
    "log": mp.log,
    "log2": lambda x: mp.log(x, 2),
    "log10": mp.log10,
    "sqrt": mp.sqrt,
    "logit": lambda x: mp.log(x / (1 - x)),
}
STEPS = {
    "standardize": lambda x, step: (x - step["center"]) / step["scale"],
    "square": lambda x, step: x * x,
    "log": lambda x, step: mp.log(x / step.get("reference", 1)) / mp.log(step.get("base", mp.e)),
    "sqrt": lambda x, step: mp.sqrt(x),
    "power": lambda x, step: x ** step["exponent"],
    "exp": lambda x, step: mp.exp(x),
    "expit": lambda x, step: 1 / (1 + mp.exp(-x)),
    "abs": lambda x, step: abs(x),
    "hinge": lambda x, step: max(x - step["knot"], mp.zero),
}


@dataclass(frozen=True)
class Summand:
    """factor × a variable with this prior (its log, under `hazard_ratio_for`), standing for `terms` terms."""

    prior: Json
    factor: Exact
    terms: int = 1


def contrasts_of(request: Json) -> list[list[Summand]]:
    """Each contrast's summands, in the order of the answer's rows."""
    grouped: dict[str | int, list[Json]] = {}
    for index, row in enumerate(request["contrasts"]):
        grouped.setdefault(row.get("label", index), []).append(row)
    return [_summands(request, rows) for rows in grouped.values()]


def difference(term: Json, row: Json) -> Exact:
    """How far a row moves the term's transformed feature."""
    scale = SCALES[term.get("modeled_as", "identity")]
    # A valid row omits its start only where the result does not depend on it.
    start = mp.mpf(row.get("from", 1))
    if term.get("feature", "value") in ("value", "average"):
        shift = term.get("modeled_shift", 0)
        end = mp.mpf(row["to"]) if "to" in row else start * row.get("ratio", 1) + row.get("by", 0)
        before = scale(start + shift)
        after = before if row.get("unit") == "sd" else scale(end + shift)
    elif "ratio" in row:
        before, after = start, start + scale(mp.mpf(row["ratio"]))
    else:
        before, after = start, mp.mpf(row["to"]) if "to" in row else start + row["by"]
    if row.get("unit") == "sd":
        after = before + mp.mpf(row["by"]) * term["reference_sd"]
    for step in term.get("transform", []):
        before, after = (STEPS[step["kind"]](x, step) for x in (before, after))
    return after - before


def _reads(term: Json, row: Json) -> bool:
    described = {"feature": "value", "lag": 0, "window": None} | term
    return all(row[key] == described[key] for key in ("marker", "feature", "lag", "window") if key in row)


def _summands(request: Json, rows: list[Json]) -> list[Summand]:
    summands, joint = [], []
    for term in request["terms"]:
        moved = mp.fsum(difference(term, row) for row in rows if _reads(term, row))
        if "prior" not in term:
            joint.append(moved)
        elif moved:
            stated_for = term["prior"].get("hazard_ratio_for")
            summands.append(
                Summand(term["prior"], _settled(moved / difference(term, stated_for) if stated_for else moved))
            )
    if any(joint):
        summands.append(Summand(_projected(request["joint_prior"], joint), mp.one, sum(map(bool, joint))))
    return summands


def _settled(factor: Exact) -> Exact:
    """Drop the last digits' rounding: whether a moment exists can turn on a factor being exactly −1."""
    return mp.fadd(factor, 0, dps=45)


def _projected(prior: Json, moves: list[Exact]) -> Json:
    """A weighted sum of jointly normal, or jointly t, coefficients is normal, or t with the same df."""
    if "sd" in prior:
        matrix, weights = prior["correlation"], [move * sd for move, sd in zip(moves, prior["sd"], strict=True)]
    else:
        matrix, weights = prior.get("covariance") or prior["scale_matrix"], moves
    variance = mp.fdot(weights, [mp.fdot(line, weights) for line in matrix])
    center = mp.fdot(moves, prior.get("mean") or prior["location"])
    if variance <= 0:
        return {"family": "fixed", "value": center}
    if prior["family"] == "multivariate_normal":
        return {"family": "normal", "mean": center, "sd": mp.sqrt(variance)}
    return {"family": "student_t", "df": prior["df"], "location": center, "scale": mp.sqrt(variance)}
