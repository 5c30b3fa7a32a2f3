"""A call as each kind of user makes it, from their own data to theirs."""

import json
import os
import subprocess
import tempfile
from functools import partial

from benchmarks import workbench
from benchmarks.measuring import median_round_trip, median_time, ms, print_table
from benchmarks.requests import FROM_EVERY_CLIENT, normal_contrasts
from jmprior.client import Client, InProcess
from jmprior.operations.registry import execute
from tests.support import ROOT, running_service


def run_with_package(script, *arguments):
    """What an R script prints as JSON, with the checkout's R package installed for it."""
    with tempfile.TemporaryDirectory() as library:
        subprocess.run(
            ["R", "CMD", "INSTALL", "--library=" + library, ROOT / "clients" / "r"], capture_output=True, check=True
        )
        command = ["Rscript", script, *arguments]
        return json.loads(subprocess.check_output(command, env=os.environ | {"R_LIBS": library}))


def _from_r(url):
    times = run_with_package(ROOT / "benchmarks" / "r_client.R", url)
    return [times["one_contrast_ms"] / 1000, times["ten_thousand_contrasts_ms"] / 1000]


def _from_python(client):
    return [
        median_time(lambda request=request: client.hazard_ratios(**request))
        for request in map(normal_contrasts, (1, 10_000))
    ]


def report():
    with running_service() as service, Client(service.url) as client:
        times = {
            "R package": _from_r(service.url),
            "Python `Client`": _from_python(client),
            "Python `InProcess`": _from_python(InProcess()),
        }
        print_table(
            ["Client", "One contrast", "10,000 contrasts"], [(name, *map(ms, own)) for name, own in times.items()]
        )
        print()
        print_table(
            ["Workbench, from an edit to", "Median"],
            [(name, ms(value / 1000)) for name, value in workbench.measure(service.url).items()],
        )


def report_by_operation():
    """What each way of calling adds to an operation's own time."""
    cases = [
        (name, f"{size:,} {what}", request(size)) for name, what, *sizes, request in FROM_EVERY_CLIENT for size in sizes
    ]
    with running_service() as service, Client(service.url) as client, tempfile.NamedTemporaryFile("w") as listed:
        json.dump([{"operation": name, "body": request} for name, _, request in cases], listed)
        listed.flush()
        from_r = run_with_package(ROOT / "benchmarks" / "r_operations.R", service.url, listed.name)

        def row(case, in_r):
            name, what, request = case
            method = getattr(client, "import_" if name == "import" else name)
            alone = median_time(partial(execute, name, json.dumps(request).encode()), 0.1, least=3)
            over_http = median_round_trip(service.url, name, request, 0.1, least=3)
            in_python = median_time(partial(method, **request), 0.1, least=3)
            return f"`{name}`", what, *map(ms, (alone, over_http, in_python, in_r))

        print_table(["Operation", "Input", "In process", "HTTP", "Python `Client`", "R"], map(row, cases, from_r))
