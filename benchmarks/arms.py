"""arms over HTTP, beside a simulation of 1,000 trials in R."""

import httpx

from benchmarks.measuring import PEERS, median_round_trip, ms, print_table
from benchmarks.rivals import alternating, run_peer
from tests.support import running_service

REQUEST = {
    "terms": [
        {
            "marker": "bilirubin",
            "unit": "mg/dL",
            "modeled_as": "log",
            "prior": {"family": "normal", "mean": 1.2, "sd": 0.2},
        },
        {"marker": "treated", "feature": "covariate", "prior": {"family": "fixed", "value": -0.1}},
    ],
    "populations": [
        {
            "marker": "bilirubin",
            "mean": [0.5, 0.2],
            "covariance": [[0.995, 0.0716], [0.0716, 0.0293]],
            "time_unit": "year",
        }
    ],
    "trial": {"time_unit": "year", "accrual": 2, "follow_up": 4, "median_time": 9},
    "treatment": [{"marker": "bilirubin", "coefficients": [0, -0.1]}, {"marker": "treated", "coefficients": [1]}],
    "events": [350],
    "power": 0.8,
}


def report():
    with running_service() as service:
        (row,) = httpx.post(f"{service.url}/v1/arms", json=REQUEST, timeout=60).json()["design"]

        def simulate():
            found = run_peer(
                ["Rscript", PEERS / "logrank_trials.R"], REQUEST | {"subjects": 2 * round(row["subjects"] / 2)}
            )
            assert abs(found["power"] - row["power"]) < 0.05, (found, row)
            return found["seconds"]

        theirs, ours = alternating(simulate, lambda: median_round_trip(service.url, "arms", REQUEST))
    work, peer = "Two arms' curves, power and assurance", "R survdiff on 1,000 trials, for power alone"
    print_table(
        ["Work", "Peer", "Peer's", "jmprior's", "Ratio", "Goal"],
        [(work, peer, ms(theirs), ms(ours), f"{theirs / ours:.0f}×", "50×")],
    )
