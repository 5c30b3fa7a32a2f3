"""hazard-ratios: every quantile, probability and moment, under priors of every kind."""

from random import Random

from validation.invariance import contrast_variants
from validation.judge import contrasts_in, falls_in_a_gap, judge_table
from validation.oracle.contrasts import contrasts_of
from validation.oracle.precision import Json
from validation.specifications import EVERY, specification
from validation.trial import Trial


def trial(rng: Random) -> Trial:
    return trial_of(rng, specification(rng, EVERY))


def trial_of(rng: Random, request: Json) -> Trial:
    wanted = contrasts_of(request)
    return Trial(
        request,
        judge=lambda answer: judge_table(answer, "hazard_ratios", wanted, request),
        variants=lambda answer: contrast_variants(rng, request, answer),
        for_r=lambda answer: contrasts_in(answer, "hazard_ratios", wanted, request),
        excuses=lambda problem: falls_in_a_gap(problem, wanted, request["levels"]),
    )
