"""synthesize over HTTP, beside R's bayesmeta. R_LIBS may name the library that holds it."""

import subprocess

import httpx

from benchmarks.measuring import PEERS, median_round_trip, ms, print_table
from benchmarks.rivals import run_peer
from tests.support import running_service

_STUDIES = [(0.2, 0.1), (0.35, 0.15), (0.1, 0.2), (0.5, 0.12), (0.3, 0.08)]
FIVE_STUDIES = {
    "terms": [{"marker": "m", "unit": "mg/dL"}],
    "contrasts": [{"by": 1}],
    "studies": [{"estimate": estimate, "se": se} for estimate, se in _STUDIES],
    "heterogeneity": {"prior": {"family": "half_normal", "scale": 0.5}},
}


def report():
    if subprocess.run(["Rscript", "-e", "library(bayesmeta)"], capture_output=True, check=False).returncode:
        print("Skipped: R's bayesmeta is not installed.")
        return
    peer = run_peer(["Rscript", PEERS / "bayesmeta.R"], FIVE_STUDIES)
    with running_service() as service:
        ours = median_round_trip(service.url, "synthesize", FIVE_STUDIES, 3)
        row = httpx.post(f"{service.url}/v1/synthesize", json=FIVE_STUDIES, timeout=60).json()["pooled"][0]
    gaps = [abs(their - row[end]) for their, end in zip(peer["new_study"], ("lower", "median", "upper"), strict=True)]
    off = max(gaps) / (row["upper"] - row["lower"])
    assert off < 0.01, (peer, row)
    name, theirs = f"R bayesmeta, in process (off by {off:.1e} of the interval)", peer["seconds"]
    print_table(
        ["Work", "Peer", "Peer's", "jmprior's", "Ratio", "Goal"],
        [("Five studies", name, ms(theirs), ms(ours), f"{theirs / ours:.0f}×", "100×")],
    )
