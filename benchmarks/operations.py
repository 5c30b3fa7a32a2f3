"""Every operation, on usual and on large input."""

import json
import tracemalloc

from benchmarks.measuring import median_round_trip, median_time, ms, print_table
from benchmarks.requests import SIZED
from jmprior.api.memory import tune_memory
from jmprior.operations.registry import execute
from tests.support import running_service


def report():
    with running_service() as service:

        def timed(operation, request, size):
            return f"{size:,}: {ms(median_round_trip(service.url, operation, request(size), 0.5))}"

        rows = (
            (f"`{name}`", what, timed(name, request, usual), timed(name, request, large))
            for name, what, usual, large, request in SIZED
        )
        print_table(["Operation", "Counting", "Usual", "Large"], rows)


def _cost(operation, request):
    body = json.dumps(request).encode()
    seconds = median_time(lambda: execute(operation, body), 0.3, least=3)
    tracemalloc.start()
    assert execute(operation, body).status == 200
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    return seconds, peak


def report_growth():
    """In process, from a tenth of the large size to the large size."""
    tune_memory()

    def row(name, what, _, large, request):
        (short, small), (long, big) = _cost(name, request(large // 10)), _cost(name, request(large))
        return (
            f"`{name}`",
            f"{large // 10:,} to {large:,} {what}",
            f"{long / short:.1f}×",
            f"{big / small:.1f}×",
            f"{big / 2**20:,.0f} MB",
        )

    print_table(["Operation", "Input", "Time", "Peak memory", "At the larger"], (row(*each) for each in SIZED))
