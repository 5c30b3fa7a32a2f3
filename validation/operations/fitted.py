"""Fits: the other validators' requests and judges, with draws or a normal summary in place of the priors."""

import math
import re
from collections.abc import Iterator
from dataclasses import replace
from random import Random

from validation import checks
from validation.checks import Check, Near
from validation.judge import contrasts_in
from validation.operations import compare, curves, densities, hazard_ratios, rescale, trajectories
from validation.oracle import contrasts as oracle
from validation.oracle.fits import free
from validation.oracle.precision import Exact, Json
from validation.random_fits import FORMS, with_fit
from validation.random_links import link
from validation.random_priors import rounded
from validation.specifications import specification
from validation.trial import Trial
from validation.with_r import Figures

PER_SD = re.compile(r"by (\S+) SDs.* ratio is (\S+) \(95% (\w+) interval (\S+) to (\S+)\)")


def trial(rng: Random) -> Trial:
    scenarios = [_hazard_ratios] * 3 + [_per_sd, _curves, _trajectories, _densities, _rescale, _compare]
    return rng.choice(scenarios)(rng, rng.choice(FORMS))


def _sent(operation: str, made: Trial, sums: list[list[Exact]] | None = None) -> Trial:
    """`sums` holds the weights of each sum in the answer, if they are not those of its contrasts."""
    request = made.request
    fitted = request["fitted"]
    if {"sd", "se"} & set(fitted) and any(
        sum(map(bool, free(fitted, own))) > 1 for own in sums or _weights_in(request)
    ):
        return Trial(request, operation=operation, refusal="correlation_required")
    return replace(made, operation=operation, for_r=lambda answer: [])


def _weights_in(request: Json) -> list[list[Exact]]:
    moved = [oracle.differences(request["terms"], rows) for rows in oracle.grouped(request["contrasts"])]
    return [own for weights in moved for own in oracle.by_cause(request, weights)]


def _hazard_ratios(rng: Random, form: str) -> Trial:
    request = with_fit(rng, specification(rng), form)
    if not (sample := oracle.sample_of(oracle.coefficient_of(request, 0))):
        return _sent("hazard-ratios", hazard_ratios.trial_of(rng, request))
    if rng.random() < 0.8:
        request["levels"] = [0.5, rng.choice([0.9, 0.95, 0.98])]
    if sample.ordered.size * (1 - max(request["levels"])) / 2 < 0.999:
        return Trial(request, operation="hazard-ratios", refusal="invalid_request")
    made = _sent("hazard-ratios", hazard_ratios.trial_of(rng, request))
    return replace(made, draws_for_r=lambda answer: _for_r(request, answer))


def _for_r(request: Json, answer: Json) -> list[Figures]:
    """The first contrast's widest interval, and the mixing of the last coefficient."""
    contrast = contrasts_in(answer, "hazard_ratios", oracle.contrasts_of(request), request)[0]
    (path, level, row), last = contrast.rows[-1], len(answer["coefficients"]) - 1
    ends = {"log_lower": (1 - level) / 2, "log_median": 0.5, "log_upper": (1 + level) / 2}
    figures = []
    if (sample := oracle.sample_of(contrast.summands)) and sample.sd:
        figures.append(Figures(path, sample, row, {"probabilities": ends}))
    if (sample := oracle.sample_of(oracle.coefficient_of(request, last))) and sample.sd:
        figures.append(Figures(f"coefficients[{last}]", sample, answer["coefficients"][last]))
    return figures


def _per_sd(rng: Random, form: str) -> Trial:
    """A move of more than four SDs must be pointed out, and for a straight link with the hazard ratio per SD."""
    term, row = link(rng, "m")
    if "reference_sd" in term:
        return _per_sd(rng, form)
    before, after = oracle.features(term, row)
    sds, moved = rng.choice([0.5, 3.9, 4.1, rounded(rng.uniform(5, 90), 3)]), oracle.difference(term, row)
    term |= {"reference_sd": float(abs(after - before) / sds)}
    term["prior"] = {"family": "normal", "mean": 0, "sd": float(sds / 5 / abs(moved))}
    request = with_fit(rng, {"terms": [term], "contrasts": [row]}, form)
    summands = oracle.summands_of(request, [moved / sds])
    quantile = (oracle.sample_of(summands) or oracle.distribution_of(summands)).quantile
    # The finding prints four digits.
    median, lower, upper = (Near(math.exp(quantile(p)), allowed=5e-4) for p in (0.5, 0.025, 0.975))
    interval = "confidence" if "estimate" in request["fitted"] else "credible"

    straight = all(step["kind"] == "standardize" for step in term.get("transform") or ())

    def judge(answer: Json) -> Iterator[Check]:
        pointed_out = any(" SDs, which" in finding["message"] for finding in answer["findings"])
        yield from checks.compare("per SD", pointed_out, sds > 4, "findings")
        said = [words for finding in answer["findings"] for words in PER_SD.findall(finding["message"])]
        got = [[word if word.isalpha() else float(word) for word in words] for words in said]
        yield from checks.compare(
            "per SD", got, [[sds, median, interval, lower, upper]] * (sds > 4 and straight), "findings"
        )

    return Trial(request, judge, operation="hazard-ratios")


def _curves(rng: Random, form: str) -> Trial:
    """Where the service chooses the points, it is not known beforehand which coefficients they move."""
    request = curves.request_of(rng)
    request = with_fit(rng, request, "covariance" if form == "spreads" and "at" not in request else form)
    return _sent("curves", curves.trial_of(rng, request), curves.weights_in(request) if "at" in request else None)


def _trajectories(rng: Random, form: str) -> Trial:
    request = with_fit(rng, trajectories.request_of(rng), form)
    return _sent("trajectories", trajectories.trial_of(rng, request), trajectories.weights_in(request))


def _densities(rng: Random, form: str) -> Trial:
    made = _sent("densities", densities.trial_among(rng, lambda: with_fit(rng, specification(rng), form)))
    sample = oracle.sample_of(oracle.contrasts_of(made.request)[0])

    def for_r(answer: Json) -> list[Figures]:
        row = answer["densities"][1]
        return [Figures("densities[1]", sample, row, {"point": row["log_hazard_ratio"]})] if sample else []

    return replace(made, draws_for_r=for_r)


def _rescale(rng: Random, form: str) -> Trial:
    """A structure's new coefficients may combine old ones that no contrast does, so it has a covariance."""
    request = rescale.request_of(rng)
    structured = request["terms"][0].get("name") == "t0"
    return _sent(
        "rescale",
        rescale.trial_of(rng, with_fit(rng, request, "covariance" if structured and form == "spreads" else form)),
    )


def _compare(rng: Random, form: str) -> Trial:
    return _sent("compare", compare.trial_of(rng, with_fit(rng, compare.request_of(rng), form, keeps_priors=True)))
