"""Clocks, load and memory readings that the benchmarks share. Memory is read from Linux's /proc."""

import http.client
import json
import re
import subprocess
import tempfile
import time
from contextlib import closing
from pathlib import Path
from statistics import median

PEERS = Path(__file__).parent / "peers"


def connection_to(url):
    return closing(http.client.HTTPConnection(url.removeprefix("http://"), timeout=120))


def round_trip(connection, operation, body):
    """Seconds from sending the bytes to holding the answer's, with the status and the answer."""
    began = time.perf_counter()
    connection.request("POST", f"/v1/{operation}", body, {"Content-Type": "application/json"})
    response = connection.getresponse()
    content = response.read()
    return time.perf_counter() - began, response.status, content


def median_time(call, seconds=1.0, least=5):
    """After one call to warm up."""
    call()
    times, deadline = [], time.perf_counter() + seconds
    while len(times) < least or time.perf_counter() < deadline:
        began = time.perf_counter()
        call()
        times.append(time.perf_counter() - began)
    return median(times)


def median_round_trip(url, operation, request, seconds=1.0, least=5):
    body = json.dumps(request).encode()
    with connection_to(url) as connection:

        def call():
            _, status, content = round_trip(connection, operation, body)
            assert status == 200, content[:500]

        return median_time(call, seconds, least)


def requests_per_second(url, request, seconds=5):
    with tempfile.NamedTemporaryFile("w", suffix=".lua") as script:
        script.write('wrk.method = "POST"\nwrk.headers["Content-Type"] = "application/json"\n')
        script.write(f"wrk.body = [==[{json.dumps(request)}]==]")
        script.flush()
        command = [
            "wrk",
            "-t1",
            "-c64",
            f"-d{seconds}s",
            "--timeout",
            "10s",
            "-s",
            script.name,
            f"{url}/v1/hazard-ratios",
        ]
        output = subprocess.run(command, capture_output=True, text=True, check=True).stdout
    assert "Non-2xx" not in output, output
    return float(re.search(r"Requests/sec:\s*([\d.]+)", output)[1])


def megabytes(pid, field="VmRSS"):
    return int(re.search(rf"{field}:\s*(\d+)", Path(f"/proc/{pid}/status").read_text())[1]) / 1024


def children(pid):
    return [
        int(child) for task in Path(f"/proc/{pid}/task").iterdir() for child in (task / "children").read_text().split()
    ]


def print_table(header, rows):
    for row in (header, ["---"] * len(header)):
        print("|", " | ".join(row), "|")
    for row in rows:
        print("|", " | ".join(map(str, row)), "|", flush=True)


def ms(seconds):
    return f"{1000 * seconds:,.0f} ms" if seconds >= 0.1 else f"{1000 * seconds:.3g} ms"
