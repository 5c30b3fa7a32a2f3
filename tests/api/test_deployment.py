"""The files that a platform team deploys from."""

import json
import re
import shutil
import subprocess
import sys
import threading
import time
from collections import Counter
from concurrent.futures import ThreadPoolExecutor
from itertools import cycle, product
from pathlib import Path

import httpx
import pytest

from jmprior.operations.examples import EXAMPLES
from tests.api.examples import EVERY_EXAMPLE
from tests.support import ROOT, free_port, reply_to, running_service, wait_until_up

pytestmark = pytest.mark.system


def test_the_dockerfile_passes_hadolint():
    result = subprocess.run(
        [Path(sys.executable).with_name("hadolint"), ROOT / "Dockerfile"], capture_output=True, text=True
    )
    assert (result.returncode, result.stdout) == (0, "")


@pytest.mark.slow
def test_killing_a_replica_under_load_loses_no_request(tmp_path):
    port, statuses, stop = free_port(), [], threading.Event()
    sent = Counter()

    def load(requests):
        with httpx.Client(base_url=f"http://127.0.0.1:{port}", timeout=60) as client:
            for operation, body in cycle(requests):
                if stop.is_set():
                    return
                statuses.append(client.post(f"/v1/{operation}", json=body).status_code)
                sent[operation] += 1

    def wait_for(count):
        """Until so many more requests are answered, and every operation's example among them."""
        deadline, before = time.monotonic() + 120, sent.copy()
        while (since := sent.copy() - before).total() < count or len(since) < len(EVERY_EXAMPLE):
            assert time.monotonic() < deadline
            time.sleep(0.01)

    with (
        running_service() as doomed,
        running_service() as survivor,
        ThreadPoolExecutor(8) as pool,
        httpx.Client(timeout=60) as warming,
    ):
        # Under load, the first use of each operation would take most of the test's time.
        for service, (operation, body) in product((doomed, survivor), EVERY_EXAMPLE):
            warming.post(f"{service.url}/v1/{operation}", json=body).raise_for_status()
        addresses = [service.url.removeprefix("http://") for service in (doomed, survivor)]
        config = (ROOT / "deploy" / "nginx.conf").read_text().replace("listen 8080", f"listen 127.0.0.1:{port}")
        config = re.sub(
            r"server replica:8000(.*)",
            lambda line: "".join(f"server {address}{line[1]}" for address in addresses),
            config,
        )
        (tmp_path / "nginx.conf").write_text(config)
        with open(tmp_path / "log", "w") as log:
            nginx = subprocess.Popen(
                [
                    shutil.which("nginx") or "/usr/sbin/nginx",
                    "-e",
                    "stderr",
                    "-p",
                    tmp_path,
                    "-c",
                    tmp_path / "nginx.conf",
                ],
                stderr=log,
            )
        try:
            wait_until_up(f"http://127.0.0.1:{port}", nginx, tmp_path / "log")
            loads = [pool.submit(load, EVERY_EXAMPLE[:1]) for _ in range(7)] + [pool.submit(load, EVERY_EXAMPLE)]
            wait_for(500)
            doomed.process.kill()
            wait_for(1000)
            stop.set()
            for each in loads:
                each.result()
            survivor.process.kill()
            survivor.process.wait()
            nobody = httpx.get(f"http://127.0.0.1:{port}/healthz")
        finally:
            stop.set()
            nginx.terminate()
            nginx.wait()
        assert doomed.log.read_text().count("/v1/hazard-ratios") > 50
    assert (len(statuses) >= 1500, set(statuses)) == (True, {200})
    assert (nobody.status_code, nobody.headers["retry-after"], nobody.json()["code"]) == (503, "1", "overloaded")
    assert nobody.json().keys() == json.loads(reply_to("design", {}).body).keys()


def test_an_installed_copy_serves_from_outside_the_checkout(tmp_path):
    """pip builds the wheel from a git URL, so this also shows that every file is committed and packaged."""
    install = [
        sys.executable,
        "-m",
        "pip",
        "install",
        "--quiet",
        "--no-deps",
        "--target",
        tmp_path,
        f"git+{ROOT.as_uri()}",
    ]
    subprocess.run(install, check=True)
    first_on_path = f"import sys; sys.path.insert(0, {str(tmp_path)!r}); import jmprior.cli as cli; "
    first_on_path += "print(cli.__file__, flush=True); cli.main()"
    with running_service(command=(sys.executable, "-c", first_on_path)) as service:
        assert service.log.read_text().startswith(str(tmp_path))
        assert httpx.get(service.url).status_code == httpx.get(f"{service.url}/workbench/app.js").status_code == 200
        assert httpx.post(f"{service.url}/v1/report", json=EXAMPLES["report"], timeout=60).status_code == 200
