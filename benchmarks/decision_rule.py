"""A Bayesian rule's operating characteristics over HTTP, beside RBesT's oc1S in process."""

import shutil
import subprocess

import httpx

from benchmarks.measuring import PEERS, median_round_trip, ms, print_table
from benchmarks.rivals import alternating, run_peer
from tests.support import normal, running_service

_ROBUST = {"family": "mixture", "components": [normal(0.25, 0.1, weight=0.8), normal(0, 1, weight=0.2)]}
REQUEST = {
    "terms": [{"marker": "treated", "feature": "covariate", "reference_sd": 0.5, "prior": _ROBUST}],
    "events": list(range(50, 1001, 50)),
    "true_coefficients": [step / 40 for step in range(21)],
    "success_probability": 0.975,
}


def report():
    probe = ["Rscript", "-e", "library(RBesT)"]
    if not shutil.which("Rscript") or subprocess.run(probe, capture_output=True, check=False).returncode:
        print("Skipped: the R package RBesT is not installed.")
        return
    peer = ["Rscript", PEERS / "rbest.R"]
    with running_service() as service:
        rows = httpx.post(f"{service.url}/v1/design", json=REQUEST, timeout=60).json()["by_effect"]
        pairs = zip(run_peer(peer, REQUEST)["success"], rows, strict=True)
        off = max(abs(their - row["bayes_power"]) for their, row in pairs)
        assert off < 0.01, off
        table = []
        # oc1S finds no bias, so only the first row compares one job.
        for extra, include_bias, goal in (("", False, "10×"), (", and for jmprior the bias too", True, "None")):
            request = REQUEST | {"include_bias": include_bias}
            theirs, ours = alternating(
                lambda: run_peer(peer, REQUEST)["seconds"],
                lambda request=request: median_round_trip(service.url, "design", request),
            )
            work, name = f"20 sizes by 21 effects under a robust mixture{extra}", f"RBesT `oc1S` (off by {off:.1e})"
            table.append((work, name, ms(theirs), ms(ours), f"{theirs / ours:.1f}×", goal))
    print_table(["Work", "Peer", "Peer's", "jmprior's", "Ratio", "Goal"], table)
