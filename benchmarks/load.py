"""The server starting, working beside heavy requests, overloaded, and running for a long time."""

import json
import os
import tempfile
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from itertools import cycle
from statistics import median, quantiles
from unittest.mock import patch

from benchmarks.measuring import children, connection_to, median_time, megabytes, ms, print_table, round_trip
from benchmarks.requests import SIZED, heavy_tailed, normal_contrasts
from jmprior.client import Client
from tests.api.examples import EVERY_EXAMPLE
from tests.support import running_service

_SOAK_MINUTES = 10


def _one_start():
    """Seconds to the first healthy answer and to the first hazard ratio, memory, and the same of a heavy process."""
    small, heavy = json.dumps(normal_contrasts(1)), json.dumps(heavy_tailed(5, 10))
    began = time.perf_counter()
    with running_service() as service, connection_to(service.url) as connection:
        healthy = time.perf_counter() - began
        status = round_trip(connection, "hazard-ratios", small)[1]
        answered = time.perf_counter() - began
        idle = megabytes(service.process.pid)
        first_heavy, heavy_status, _ = round_trip(connection, "hazard-ratios", heavy)
        assert status == heavy_status == 200
        return healthy, answered, idle, first_heavy, megabytes(*children(service.process.pid))


def report_start():
    # An installed service has its bytecode compiled. A first start writes it here, outside the source tree.
    with (
        tempfile.TemporaryDirectory() as bytecode,
        patch.dict(os.environ, PYTHONPYCACHEPREFIX=bytecode, PYTHONDONTWRITEBYTECODE=""),
    ):
        _one_start()
        healthy, answered, idle, first_heavy, apart = map(median, zip(*(_one_start() for _ in range(5)), strict=True))
    rows = [
        ("From the command to the first healthy answer", ms(healthy)),
        ("From the command to the first hazard ratio", ms(answered)),
        ("Memory when idle", f"{idle:.0f} MB"),
        ("The first heavy request, which starts a process", ms(first_heavy)),
        ("That process's memory afterwards", f"{apart:.0f} MB"),
    ]
    print_table(["A worker", "Measured"], rows)


def report_batch():
    request = normal_contrasts(1)
    single = json.dumps(request).encode()
    whole = {"requests": [{"operation": "hazard-ratios", "body": request}] * 1000}
    with running_service() as service, connection_to(service.url) as connection, Client(service.url) as jm:
        body = json.dumps(whole).encode()
        ways = {
            "Bytes on one connection": (
                lambda: round_trip(connection, "hazard-ratios", single),
                lambda: round_trip(connection, "batch", body),
            ),
            "The Python client": (lambda: jm.hazard_ratios(**request), lambda: jm.batch(**whole)),
        }
        times = {name: (1000 * median_time(one), median_time(batch)) for name, (one, batch) in ways.items()}
    rows = [(name, ms(singly), ms(batched), f"{singly / batched:.1f}×") for name, (singly, batched) in times.items()]
    print_table(["1,000 requests of one contrast", "One by one", "In a batch", "Ratio"], rows)


@contextmanager
def callers(url, count, requests):
    """So many connections, each sending the requests in turn until the block ends. Gives a count of statuses."""
    stop, statuses = threading.Event(), Counter()
    bodies = [(operation, json.dumps(request).encode()) for operation, request in requests]

    def call(place):
        with connection_to(url) as connection:
            for operation, body in cycle(bodies[place % len(bodies) :] + bodies[: place % len(bodies)]):
                status = round_trip(connection, operation, body)[1]
                statuses[status] += 1
                if stop.wait(1 if status == 503 else 0):
                    return

    with ThreadPoolExecutor(max(count, 1)) as pool:
        running = [pool.submit(call, place) for place in range(count)]
        try:
            yield statuses
        finally:
            stop.set()
        for each in running:
            each.result()


def _latencies(url, seconds):
    small, times = json.dumps(normal_contrasts(1)).encode(), ([], [])
    with connection_to(url) as connection:
        deadline = time.perf_counter() + seconds
        while time.perf_counter() < deadline:
            elapsed, status, _ = round_trip(connection, "hazard-ratios", small)
            began = time.perf_counter()
            connection.request("GET", "/healthz")
            assert (status, b"ok" in connection.getresponse().read()) == (200, True)
            times[0].append(elapsed)
            times[1].append(time.perf_counter() - began)
            time.sleep(0.005)
    return [ms(quantiles(own, n=100)[98]) for own in times]


def report_under_load():
    heavy = [("hazard-ratios", normal_contrasts(100_000)), ("hazard-ratios", heavy_tailed(5, 200))]
    # Every other request is heavy, and the rest are each operation's example in turn.
    heavy = [request for pair in zip(cycle(heavy), EVERY_EXAMPLE) for request in pair]
    rows = []
    for count, seconds in ((0, 5), (4, 10), (200, 20)):
        with running_service() as service:
            with callers(service.url, count, heavy) as statuses:
                latencies = _latencies(service.url, seconds)
            peak = sum(megabytes(pid, "VmHWM") for pid in (service.process.pid, *children(service.process.pid)))
            rows.append(
                (count, *latencies, statuses.pop(200, 0), statuses.pop(503, 0), statuses.total(), f"{peak:,.0f} MB")
            )
    header = ["Heavy callers", "Small request, p99", "`/healthz`, p99", "Answered", "503", "Other", "Peak memory"]
    print_table(header, rows)


def report_soak():
    mixed = [(name, request(usual)) for name, _, usual, _, request in SIZED] + EVERY_EXAMPLE
    mixed += [("hazard-ratios", normal_contrasts(10_000)), ("hazard-ratios", {"terms": "wrong"})]
    with running_service() as service, callers(service.url, 8, mixed) as statuses:

        def rows():
            for minute in range(1, _SOAK_MINUTES + 1):
                time.sleep(60)
                apart = sum(map(megabytes, children(service.process.pid)))
                yield minute, dict(statuses), f"{megabytes(service.process.pid):.1f} MB", f"{apart:.1f} MB"

        print_table(["Minute", "Statuses so far", "Server", "Its processes"], rows())
