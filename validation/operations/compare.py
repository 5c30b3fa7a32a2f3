"""compare: each alternative is written out as a specification of its own, and judged as hazard ratios are."""

from random import Random

from validation import random_priors as priors
from validation.invariance import contrast_variants
from validation.judge import judge_table
from validation.oracle import contrasts as oracle
from validation.oracle.precision import Json, mp
from validation.random_priors import log_uniform, rounded
from validation.random_structures import Structure, with_priors
from validation.restating import with_units
from validation.specifications import without
from validation.trial import Trial

# Each package's default normal prior: its SD, and whether that is per SD of the term or per raw unit.
DEFAULTS = {"jmbayes2": (2, True), "rstanarm": (2.5, True), "inlajoint": (10, False), "jmpost": (2, False)}


def trial(rng: Random) -> Trial:
    return trial_of(rng, request_of(rng))


def request_of(rng: Random) -> Json:
    request, alternatives = rng.choice([_everyday, _everyday, _structured])(rng)
    request |= {"levels": [0.5, 0.95], "thresholds": [rounded(rng.uniform(0.5, 2))]}
    chosen = rng.sample(alternatives, rng.randint(1, min(3, len(alternatives))))
    return request | {"alternatives": [alternative | {"name": f"other {i}"} for i, alternative in enumerate(chosen)]}


def trial_of(rng: Random, request: Json) -> Trial:
    """The prior comes first, then any fit, then the alternatives."""
    own = [without(request, "fitted"), request] if "fitted" in request else [request]
    specifications = [*own, *(written_out(request, alternative) for alternative in request["alternatives"])]
    wanted = [summands for specification in specifications for summands in oracle.contrasts_of(specification)]
    return Trial(
        request,
        judge=lambda answer: judge_table(answer, "hazard_ratios", wanted, request),
        variants=lambda answer: contrast_variants(rng, request, answer),
    )


def _everyday(rng: Random) -> tuple[Json, list[Json]]:
    """A request, and the alternatives that it could have."""
    request = everyday(rng)
    terms = request["terms"]
    scales = [1 / abs(float(d)) for d in oracle.differences(terms, request["contrasts"])]
    converted = [
        term | {"unit": "g/L", "prior": priors.plain(rng, 100 * s, ["normal"])}
        for term, s in zip(terms, scales, strict=True)
    ]
    return request, [
        {"priors": [priors.plain(rng, scale) for scale in scales]},
        {"terms": converted},
        *([{"joint_prior": priors.joint(rng, scales)}] if terms[1:] else []),
        {"default_of": rng.choice(list(DEFAULTS))},
        {"default_of": rng.choice(["jmbayes2", "rstanarm"]), "term_sds": [log_uniform(rng, 0.1, 10) for _ in terms]},
    ]


def _structured(rng: Random) -> tuple[Json, list[Json]]:
    """The alternatives include a straight line that is the same at all times and for all causes."""
    structure = Structure.random(rng)
    terms, scales = structure.terms, structure.scales()
    rows = [structure.row() | {"label": label} for label in "AB"]
    return with_priors(rng, terms, scales) | structure.fields | {"contrasts": rows}, [
        {"priors": [priors.plain(rng, scales[span[0]], ["normal"]) for span in oracle.spans(terms)]},
        {"terms": [structure.link | {"prior": priors.plain(rng, 1 / structure.high)}]},
        *([{"joint_prior": priors.joint(rng, scales)}] if scales[1:] else []),
    ]


def everyday(rng: Random, families: tuple[str, ...] = priors.CONTINUOUS) -> Json:
    """A marker's value, its slope or both, which every package can fit, with hazard ratios of a plausible size."""
    described = {"marker": "m", "unit": "mg/dL"} | rng.choice([{}, {}, {"modeled_as": "log"}])
    terms, rows = [], []
    for feature in rng.choice([["value"], ["slope"], ["value", "slope"]]):
        size = log_uniform(rng, 0.1, 3 if "modeled_as" in described else 100)
        term = described | {"feature": feature, "name": feature, "reference_sd": size, "time_unit": "year"}
        if rng.random() < 0.4:
            term["transform"] = [{"kind": "standardize", "center": 1, "scale": log_uniform(rng, size / 3, 3 * size)}]
        move = (
            {"ratio": rng.choice([0.5, 1.5])} if "modeled_as" in term else {"by": rounded(size * rng.choice([-1, 2]))}
        )
        rows.append({"label": "A", "feature": feature} | move)
        scale = log_uniform(rng, 0.1, 0.6) / abs(float(oracle.difference(term, rows[-1])))
        terms.append(term | {"prior": priors.plain(rng, scale, families)})
    return {"terms": terms, "contrasts": rows + ([rows[0] | {"label": "B"}] if rows[1:] else [])}


def raw_units(term: Json) -> float:
    """How many of the feature's units make one of a linear term's."""
    return float(1 / (oracle.transformed(term, mp.one) - oracle.transformed(term, mp.zero)))


def written_out(request: Json, alternative: Json) -> Json:
    terms = request["terms"]
    chosen = alternative.get("priors", [None] * len(terms))
    if "default_of" in alternative:
        sd, per_sd = DEFAULTS[alternative["default_of"]]
        term_sds = alternative.get("term_sds") or [term["reference_sd"] / raw_units(term) for term in terms]
        sds = [sd / s for s in term_sds] if per_sd else [sd * raw_units(term) for term in terms]
        chosen = [{"family": "normal", "mean": 0, "sd": sd} for sd in sds]
    described = [without(term, "prior") | {"prior": prior} for term, prior in zip(terms, chosen, strict=True)]
    rows = [with_units(terms, row) for row in request["contrasts"]]
    return {"terms": described, "contrasts": rows, "causes": request.get("causes")} | alternative
