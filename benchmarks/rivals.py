"""jmprior over HTTP, beside what a user would pick instead."""

import json
import math
import os
import subprocess
import sys
from contextlib import contextmanager
from functools import partial
from pathlib import Path
from statistics import median

import httpx
import numpy as np

from benchmarks.clients import run_with_package
from benchmarks.measuring import PEERS, median_round_trip, median_time, ms, print_table, requests_per_second
from benchmarks.requests import fitted_curve, heavy_tailed, normal_contrasts
from tests.support import free_port, running_service, wait_until_up

_ROUNDS = 3


@contextmanager
def plumber():
    port = free_port()
    with subprocess.Popen(["Rscript", PEERS / "plumber.R", str(port)], stdout=subprocess.DEVNULL) as process:
        try:
            wait_until_up(url := f"http://127.0.0.1:{port}", process, Path(os.devnull))
            yield url
        finally:
            process.kill()


def answers(url, request):
    return httpx.post(f"{url}/v1/hazard-ratios", json=request, timeout=60).json()["hazard_ratios"]


def run_peer(command, given):
    return json.loads(
        subprocess.run(command, input=json.dumps(given), capture_output=True, text=True, check=True).stdout
    )


def alternating(first, second):
    """Each one's median over rounds that take turns, so that a slow spell of the machine falls on both."""
    return [median(own) for own in zip(*((first(), second()) for _ in range(_ROUNDS)), strict=True)]


def worst_difference(theirs, rows):
    return max(abs(their / row["log_upper"] - 1) for their, row in zip(theirs, rows, strict=True))


def report():
    print_table(["Work", "Peer", "Peer's", "jmprior's", "Ratio", "Goal"], _rows())


def _rows():
    one, two_terms, five_terms = normal_contrasts(1), heavy_tailed(2, 200), heavy_tailed(5, 1)
    with running_service() as service:
        with plumber() as peer:
            (theirs,), (ours,) = answers(peer, one), answers(service.url, one)
            assert list(theirs) == list(ours)
            assert math.isclose(theirs["upper"], ours["upper"])
            yield _one_contrast("one worker", peer, service.url, "20×")
            with running_service(workers=2) as both:
                yield _one_contrast("two workers", peer, both.url, "")
            yield from _many_contrasts(peer, service.url)

        fit = fitted_curve(12_000)
        by_hand = run_peer(["Rscript", PEERS / "fitted_curve.R"], fit)
        theirs, ours = by_hand["seconds"], median_round_trip(service.url, "curves", fit, 3)
        rows = httpx.post(f"{service.url}/v1/curves", json=fit, timeout=60).json()["curve"]
        assert worst_difference(by_hand["log_upper"], rows) < 1e-9
        yield (
            "A 501-point curve from 12,000 draws",
            "R by hand, in process",
            ms(theirs),
            ms(ours),
            f"{theirs / ours:.1f}×",
            "4×",
        )

        distr = run_peer(["Rscript", PEERS / "distr.R"], two_terms)
        theirs, ours = distr["seconds"] / 200, median_round_trip(service.url, "hazard-ratios", two_terms, 3) / 200
        off = worst_difference(distr["log_upper"], answers(service.url, two_terms))
        yield (
            "Two t terms, per contrast of 200",
            f"R distr (off by up to {off:.1e})",
            ms(theirs),
            ms(ours),
            f"{theirs / ours:.0f}×",
            "150×",
        )

        theirs, ours = alternating(
            lambda: median_time(lambda: simulated(five_terms)),
            lambda: median_round_trip(service.url, "hazard-ratios", five_terms),
        )
        off = worst_difference([simulated(five_terms)[2]], answers(service.url, five_terms))
        yield (
            "Five heavy-tailed terms",
            f"A million numpy draws (off by {off:.1e})",
            ms(theirs),
            ms(ours),
            f"{theirs / ours:.1f}×",
            "25×",
        )


def _one_contrast(workers, peer, url, goal):
    theirs, ours = alternating(*(partial(requests_per_second, each, normal_contrasts(1)) for each in (peer, url)))
    work = f"One normal contrast, 64 connections, {workers}"
    return work, "R plumber", f"{theirs:,.0f}/s", f"{ours:,.0f}/s", f"{ours / theirs:.1f}×", goal


def _many_contrasts(peer, url):
    """The peer is asked for the same form of table as jmprior is."""
    many = normal_contrasts(10_000)
    for form, path in (("rows", "hazard-ratios"), ("columns", "hazard-ratios?tables=columns")):
        theirs, ours = alternating(*(partial(median_round_trip, each, path, many) for each in (peer, url)))
        yield f"10,000 contrasts, by {form}", "R plumber", ms(theirs), ms(ours), f"{theirs / ours:.1f}×", "8×"
    *by_hand, ours = run_with_package(PEERS / "plumber_client.R", peer, url)
    for form, theirs, goal in zip(("rows", "columns"), by_hand, ("5×", ""), strict=True):
        work = "10,000 contrasts from R, data frame to data frame"
        yield work, f"httr2, jsonlite and plumber, by {form}", ms(theirs), ms(ours), f"{theirs / ours:.1f}×", goal


def simulated(request):
    random, total = np.random.default_rng(1), 0
    for term, row in zip(request["terms"], request["contrasts"], strict=True):
        prior = term["prior"]
        total += row["by"] * (prior["location"] + prior["scale"] * random.standard_t(prior["df"], 10**6))
    return [*np.quantile(total, [0.025, 0.5, 0.975]), (total > 0).mean()]


def report_elicitation():
    """PRELIZ_PYTHON is a Python with benchmarks/peers/preliz.txt installed."""
    ends = dict.fromkeys(["normal", "student_t", "cauchy", "laplace", "logistic", "uniform"], (-0.4, 1.1))
    ends |= dict.fromkeys(["half_normal", "half_cauchy", "half_student_t", "exponential"], (0, 1.1))
    ends |= dict.fromkeys(["gamma", "lognormal"], (0.2, 1.1))
    theirs = run_peer([os.environ.get("PRELIZ_PYTHON", sys.executable), PEERS / "preliz_maxent.py"], ends)
    rows = []
    with running_service() as service:
        for family, (lower, upper) in ends.items():
            prior = {"family": family} | ({"df": 3} if family.endswith("student_t") else {})
            interval = {"lower": math.exp(lower), "upper": math.exp(upper), "level": 0.95}
            belief = interval if lower else {"hazard_ratio": math.exp(upper), "p_below": 0.95}
            request = {
                "terms": [{"marker": "m", "unit": "mg/dL", "prior": prior}],
                "contrasts": [{"by": 1}],
                "beliefs": [belief],
            }
            ours = median_round_trip(service.url, "elicit", request)
            rows.append((family, ms(theirs[family]), ms(ours), f"{theirs[family] / ours:.1f}×"))
    print_table(["Family", "PreliZ `maxent`, in process", "jmprior, over HTTP", "Ratio"], rows)
