"""The information in a trial's joint model, for several links: processor time and peak memory, in process."""

import json
import time
import tracemalloc
from statistics import median

from benchmarks.measuring import ms, print_table
from jmprior.operations.registry import execute
from tests.planned_trials import MARKER, SLOPE, TRIAL, VALUE, asked, linked

_SPLINE = {"kind": "natural_spline", "knots": [0, 1, 2], "boundary": [-1.5, 3.5]}


def _markers(count, coefficient):
    names = [f"m{place}" for place in range(count)]
    terms = (linked(coefficient, marker=name, name=name) for name in names)
    return asked(*terms, populations=[MARKER | {"marker": name} for name in names])


REQUESTS = {
    "A value, at a hazard ratio of 3.5 per SD": asked(linked(1.25, **VALUE)),
    "The same, with 300 visits": asked(linked(1.25, **VALUE), trial=TRIAL | {"visits": [k / 50 for k in range(300)]}),
    "The same, with 3 subjects in 100 having an event": asked(linked(1.25, **VALUE), trial=TRIAL | {"median_time": 60}),
    "A slope beside a value": asked(linked(1.1, **VALUE), linked(2, **SLOPE)),
    "A spline with four coefficients": asked(linked(0.8, name="curve", basis=_SPLINE), term="curve[2]"),
    "Three markers": _markers(3, 0.7),
    "Eight markers": _markers(8, 0.5),
    "A value, at a hazard ratio of 20 per SD": asked(linked(3, **VALUE)),
    "A value, at a hazard ratio of 150 per SD": asked(linked(5, **VALUE)),
}


def _row(name, request):
    body, seconds = json.dumps(request).encode(), []
    for _ in range(6):
        began = time.process_time()
        reply = execute("design", body)
        seconds.append(time.process_time() - began)
        assert reply.status == 200, reply.body
    tracemalloc.start()
    execute("design", body)
    peak = tracemalloc.get_traced_memory()[1]
    tracemalloc.stop()
    (row,) = json.loads(reply.body)["design"]
    # The first run loads what the others reuse.
    return (
        name,
        ms(median(seconds[1:])),
        f"{peak / 2**20:.0f} MB",
        f"{row['error_estimate'] / row['standard_error']:.1%}",
    )


def report():
    print_table(["Model", "Time", "Peak memory", "Error estimate"], (_row(*each) for each in REQUESTS.items()))
    print("\nThe goal is under a second and 300 MB.")
