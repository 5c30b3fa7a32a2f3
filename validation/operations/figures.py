"""figures: the medians and intervals that an SVG forest or density prints, and the figures of other answers."""

import re
from collections.abc import Iterator
from random import Random

from validation import random_priors as priors
from validation.checks import Check, holds
from validation.operations import answer_figures
from validation.operations.compare import everyday, written_out
from validation.oracle.contrasts import contrasts_of
from validation.oracle.precision import Json
from validation.printed import NUMBER, shows_interval, texts
from validation.restating import in_other_units, reordered
from validation.trial import Trial, Variant

PATTERNS = {
    "forest": rf"{NUMBER} \({NUMBER} to {NUMBER}\)",
    "density": rf"Median {NUMBER};? [\d.]+% prior interval {NUMBER} to {NUMBER}",
}


def trial(rng: Random) -> Trial:
    return rng.choice(answer_figures.TRIALS)(rng) if rng.random() < 0.7 else _of_a_prior(rng)


def _of_a_prior(rng: Random) -> Trial:
    request = everyday(rng) | {"figure": rng.choice(list(PATTERNS)), "level": rng.choice([0.8, 0.95, 0.99])}
    if request["figure"] == "forest" and rng.random() < 0.6:
        others = [priors.plain(rng, 1 / term["reference_sd"], ["normal"]) for term in request["terms"]]
        request["alternatives"] = [{"priors": others}, {"default_of": "rstanarm"}]
    return Trial(request, lambda answer: _judge(request, answer), lambda answer: _variants(rng, request, answer))


def _printed(request: Json, answer: Json) -> list[tuple[str, ...]]:
    return re.findall(PATTERNS[request["figure"]], " ".join(texts(answer["text"], "text")))


def _judge(request: Json, answer: Json) -> Iterator[Check]:
    specifications = [request, *(written_out(request, other) for other in request.get("alternatives", []))]
    wanted = [summands for contrast in zip(*map(contrasts_of, specifications), strict=True) for summands in contrast]
    printed = _printed(request, answer)
    yield holds("printed", "rows", len(printed) == len(wanted), f"{len(printed)} intervals, not {len(wanted)}")
    for index, (numbers, summands) in enumerate(zip(printed, wanted, strict=False)):
        yield from shows_interval(f"row {index}", numbers, summands, request["level"])


def _variants(rng: Random, request: Json, answer: Json) -> Iterator[Variant]:
    other = reordered(rng, request)
    other["contrasts"] = [in_other_units(rng, other["terms"], row) for row in other["contrasts"]]
    yield Variant("order and units", other, sorted(_printed(request, answer)), lambda a: sorted(_printed(request, a)))
