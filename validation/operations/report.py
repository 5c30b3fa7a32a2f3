"""report: the numbers of the protocol's paragraph, and of the tables of hazard ratios, sensitivity and design.

`sections` sends the other validators' requests to the report, which must print the numbers that those operations give.
"""

import re
from collections.abc import Callable, Iterator
from random import Random

from validation import report_tables
from validation.checks import Check, holds
from validation.operations import arms, decision_rule, design, elicit, information, synthesize, update
from validation.operations.compare import everyday, written_out
from validation.oracle.contrasts import contrasts_of
from validation.oracle.precision import Json
from validation.printed import NUMBER, PERCENT, shows, shows_interval, shows_share, span, texts
from validation.random_priors import SYMMETRIC, rounded
from validation.restating import in_other_units, reordered
from validation.specifications import without
from validation.trial import Trial, Variant

INTERVAL = rf"{NUMBER} \({NUMBER} to {NUMBER}"
# Each pattern gives a median, an interval's ends, and the probability above 1.
PARAGRAPH = (
    rf"prior median of {NUMBER} and a central [\d.]+% prior interval of {NUMBER} to {NUMBER}; .*? is {PERCENT}",
    rf"the median is {INTERVAL}; probability above 1, {PERCENT}",
)
PRIOR = rf"(?:mean|location) {NUMBER} and (?:\w+ \S+, that is )?(?:SD|scale) {NUMBER}( \(rounded\))?"
TABLE = rf"{NUMBER} {NUMBER} to {NUMBER} {PERCENT}$"
SENSITIVITY = rf"^(.*?) {INTERVAL}\) {PERCENT} {PERCENT} {PERCENT}$"
DESIGN = rf"^{NUMBER} {NUMBER} {PERCENT} {PERCENT}$"


def trial(rng: Random) -> Trial:
    request = everyday(rng, SYMMETRIC) | {"level": rng.choice([0.9, 0.95]), "targets": []}
    if not request["terms"][1:]:
        pilot = {"pilot": {"se": rounded(0.2 / request["terms"][0]["reference_sd"]), "events": 80}}
        request["design"] = {"events": [10, 400], "power": 0.9, "effect_hazard_ratio": rng.choice([0.7, 1.5])}
        request["design"] |= rng.choice([{"marker_known_exactly": True}, pilot])
    return Trial(request, lambda answer: _judge(request, answer), lambda answer: _variants(rng, request, answer))


def _section(answer: Json, name: str) -> str:
    return str(answer["text"].split(f'<section id="{name}">')[1].split("</section>")[0])


def _rows(answer: Json, section: str, pattern: str) -> list[tuple[str, ...]]:
    return [found for row in texts(_section(answer, section), "tr") for found in re.findall(pattern, row)]


def _plain(prior: Json) -> Json:
    if prior["family"] != "normal":
        return prior
    scale = prior.get("sd") or prior.get("variance", 0) ** 0.5 or prior["precision"] ** -0.5
    return {"family": "normal", "location": prior["mean"], "scale": scale}


def _standard_alternatives(request: Json) -> dict[str, Json]:
    def heavier(prior: Json) -> Json:
        t = {"family": "student_t", "df": min(prior.get("df", 3), 3)}
        return prior if prior["family"] == "cauchy" else prior | t

    stated = [_plain(term["prior"]) for term in request["terms"]]
    changed = {
        "stated": stated,
        "half the spread": [prior | {"scale": prior["scale"] / 2} for prior in stated],
        "twice the spread": [prior | {"scale": prior["scale"] * 2} for prior in stated],
        "heavier tails": [*map(heavier, stated)],
        "centered on no association": [prior | {"location": 0} for prior in stated],
    }
    kept = {name: {"priors": priors} for name, priors in changed.items() if name == "stated" or priors != stated}
    return kept | {"JMbayes2 default": {"default_of": "jmbayes2"}}


def _counted(place: str, rows: list[tuple[str, ...]], count: int) -> Check:
    return holds("printed", place, len(rows) == count, f"{len(rows)} rows could be read, not {count}")


def _judge(request: Json, answer: Json) -> Iterator[Check]:
    wanted, level = contrasts_of(request), request["level"]
    (paragraph,) = texts(answer["text"], "blockquote")
    yield from _judge_prior(request, paragraph)
    sentences = [found for pattern in PARAGRAPH for found in re.findall(pattern, paragraph)]
    for place, rows in (("paragraph", sentences), ("hazard ratios", _rows(answer, "hazard-ratios", TABLE))):
        yield _counted(place, rows, len(wanted))
        for row, summands in zip(rows, wanted, strict=False):
            yield from shows_interval(place, row[:3], summands, level)
            yield shows_share(f"{place} P(> 1)", row[3], summands, 1)
    alternatives = {name: contrasts_of(written_out(request, a)) for name, a in _standard_alternatives(request).items()}
    rows = _rows(answer, "sensitivity", SENSITIVITY)
    yield _counted("sensitivity", rows, len(wanted) * len(alternatives))
    for index, (name, *row) in enumerate(rows):
        summands = alternatives[name][index // len(alternatives)]
        yield from shows_interval(name, tuple(row[:3]), summands, level)
        for text, ratio in zip(row[3:], (0.5, 1, 2), strict=True):
            yield shows_share(f"{name} at {ratio}", text, summands, ratio, upper=ratio >= 1)
    if "design" in request:
        yield from _judge_design(request, answer, paragraph)


def _judge_prior(request: Json, paragraph: str) -> Iterator[Check]:
    """Each center and scale is the request's own number, or rounds it and is said to."""
    rows = re.findall(PRIOR, paragraph)
    yield _counted("priors", rows, len(request["terms"]))
    for (*printed, marked), term in zip(rows, request["terms"], strict=False):
        prior = _plain(term["prior"])
        for text, name in zip(printed, ("location", "scale"), strict=True):
            if marked:
                yield shows(f"prior {name}", text, prior[name])
            else:
                low, high = span(text, 12)
                yield holds(
                    "printed", f"prior {name}", low <= prior[name] <= high, f"got {text}, not said to be rounded"
                )


def _judge_design(request: Json, answer: Json, paragraph: str) -> Iterator[Check]:
    want = design.figures(request["terms"][0], request["design"] | {"contrasts": request["contrasts"]})
    rows = _rows(answer, "design", DESIGN)
    yield _counted("design", rows, len(want["design"]))
    for (_, error, assurance, power), due in zip(rows, want["design"], strict=False):
        yield shows("standard error", error, due["standard_error"])
        yield shows("assurance", assurance, due["assurance"].value)
        yield shows("power", power, due["power"])
    prose = " ".join(texts(_section(answer, "design"), "p"))
    (needed,) = re.findall(rf"needs {NUMBER} events", prose)
    yield shows("events needed", needed, want["events_needed"])
    if request["terms"][0]["prior"]["family"] == "normal":
        worth = want["prior_events"]["moment"].value
        for text in re.findall(rf"as much information as {NUMBER} event", paragraph) or ["0"] * (worth >= 1):
            yield shows("worth in events", text, worth, digits=2)


def _variants(rng: Random, request: Json, answer: Json) -> Iterator[Variant]:
    def table(answer: Json) -> list[tuple[str, ...]]:
        return sorted(_rows(answer, "hazard-ratios", TABLE))

    other = without(reordered(rng, request), "design") | {"alternatives": []}
    other["contrasts"] = [in_other_units(rng, other["terms"], row) for row in other["contrasts"]]
    yield Variant("order and units", other, table(answer), table)


def _as_it_is(request: Json) -> tuple[Json, Json]:
    return request, request


def _of_update(request: Json) -> tuple[Json, Json]:
    own = {"alternatives": []} | without(without(request, "levels"), "thresholds")
    return own | {"levels": [0.9]}, own | {"level": 0.9}


def _nested(field: str, request: Json) -> Json:
    shared = {key: request[key] for key in ("terms", "joint_prior", "causes", "contrasts") if key in request}
    return shared | {field: {key: value for key, value in request.items() if key not in shared}}


def _rise(request: Json) -> Json:
    """A contrast that moves the first term."""
    term = request["terms"][0]
    return {"contrasts": [{"marker": term["marker"], "feature": term.get("feature", "value"), "by": 1}]}


def _of_design(request: Json) -> tuple[Json, Json] | None:
    if request["terms"][1:] or {"transform", "basis", "over_time", "modeled_as"} & request["terms"][0].keys():
        return None
    own = _rise(request) | request | {"include_bias": True}
    return own, _nested("design", own)


def _of_arms(request: Json) -> tuple[Json, Json] | None:
    if {"transform", "basis", "over_time", "times", "modeled_as"} & {key for term in request["terms"] for key in term}:
        return None
    own = without(without(request, "levels"), "points")
    own = {"at": [request["trial"]["follow_up"] / 2]} | own
    return own, _nested("arms", own) | _rise(request)


# The operation, its validator, and how its request becomes that of the operation and that of the report.
_SECTIONS: list[tuple[str, Callable[[Random], Trial], Callable[[Json], tuple[Json, Json] | None]]] = [
    ("synthesize", synthesize.trial, _as_it_is),
    ("elicit", elicit.trial, _as_it_is),
    ("update", update.trial, _of_update),
    ("update", update.from_draws, _of_update),
    ("design", decision_rule.trial, _of_design),
    ("design", information.trial, _of_design),
    ("arms", arms.trial, _of_arms),
]


def _summary(page: Json) -> Json:
    return {"summary": _section(page, "summary")}


def sections(rng: Random) -> Trial:
    operation, make, restate = rng.choice(_SECTIONS)
    while (source := make(rng)).refusal or not (requests := restate(source.request)):
        pass
    own, request = requests[0], {"alternatives": [], "targets": []} | requests[1]
    faults = getattr(report_tables, f"of_{operation}")

    def variants(page: Json) -> Iterator[Variant]:
        def view(answer: Json) -> Json:
            return {"faults": "; ".join(faults(page["text"], answer))}

        yield Variant(f"as {operation} gives it", own, {"faults": ""}, view, operation)
        yield Variant("order of fields", dict(reversed(request.items())), _summary(page), _summary)

    return Trial(request, variants=variants, operation="report", excuses=source.excuses)
