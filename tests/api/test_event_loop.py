"""No small request holds the event loop, whatever its estimate of work."""

import asyncio
import json
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor
from contextlib import suppress
from types import SimpleNamespace

import httpx
import numpy as np
import pytest

from jmprior.api import dispatch
from jmprior.api.settings import Settings
from jmprior.api.time_limit import NotLoaded, compute_within
from jmprior.operations.examples import EXAMPLES
from jmprior.operations.registry import execute
from jmprior.operations.replies import Reply
from tests.api.examples import documented_requests
from tests.support import reply_to, running_service

pytestmark = pytest.mark.skipif(sys.platform == "win32", reason="Windows computes nothing on the event loop.")
DONE = Reply(200, b"{}")


def test_a_request_that_never_ends_on_the_loop_is_answered_by_another_process():
    # Only the server has the endless stand-in, which charges no work.
    endless = """
from jmprior.operations import registry
def run(request):
    while True:
        pass
run.__annotations__ = registry.OPERATIONS["rescale"].run.__annotations__
registry.OPERATIONS["rescale"].run = run
from jmprior.cli import main
main()
"""
    with running_service(command=(sys.executable, "-c", endless)) as service:
        try:
            response = httpx.post(f"{service.url}/v1/rescale", json=EXAMPLES["rescale"], timeout=60)
        except httpx.TimeoutException:
            service.process.kill()
            raise
    assert response.content == reply_to("rescale", EXAMPLES["rescale"]).body


def test_an_interruption_that_is_swallowed_is_repeated_and_spoils_the_reply(monkeypatch):
    monkeypatch.setattr("jmprior.api.time_limit._REPEAT_SECONDS", 0.2)
    stopped = []

    def stubborn():
        while len(stopped) < 2:
            try:
                time.sleep(5)
                break
            except BaseException:
                stopped.append(True)
        return DONE

    assert (compute_within(0.2, stubborn), len(stopped)) == (None, 2)


def test_an_interruption_leaves_no_setting_behind():
    def careless():
        np.seterr(all="raise")
        time.sleep(5)
        return DONE

    before = np.geterr()
    assert (compute_within(0.01, careless), np.geterr(), compute_within(60, lambda: DONE)) == (None, before, DONE)


def test_a_swallowed_interruption_writes_nothing_to_the_log():
    """The signal repeats quickly here, so that it also arrives while the swallowed one is being reported."""
    script = """
import time
from jmprior.api import time_limit
time_limit._REPEAT_SECONDS = 2e-5
class Slow:
    def __del__(self):
        time.sleep(5)
print({time_limit.compute_within(0.002, lambda: bool(Slow())) for _ in range(300)})
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    assert (result.stdout, result.stderr) == ("{None}\n", "")


def test_a_first_import_is_never_started(tmp_path, monkeypatch):
    (tmp_path / "loaded_late.py").write_text("")
    monkeypatch.syspath_prepend(tmp_path)

    def importing():
        with suppress(ImportError):
            __import__("loaded_late")
        return DONE

    with pytest.raises(NotLoaded, match="loaded_late"):
        compute_within(60, importing)
    assert "loaded_late" not in sys.modules
    importing()
    assert compute_within(60, importing) == DONE


def test_nothing_is_computed_in_a_thread_that_no_signal_reaches():
    with ThreadPoolExecutor() as pool:
        assert pool.submit(compute_within, 60, lambda: DONE).result() is None


def test_a_first_use_of_sobols_points_on_the_loop_leaves_them_whole():
    script = """
import asyncio
from jmprior.api import dispatch
from jmprior.api.settings import Settings
from jmprior.core.numerics.nodes import sobol
from jmprior.operations.replies import Reply
dispatch.execute = lambda *_, **__: Reply(200, sobol(2, 8, 1).tobytes())
async def first_use():
    await dispatch.Dispatcher(Settings()).try_on_loop("arms", b"")
asyncio.run(first_use())
print([sorted((8 * side).astype(int).tolist()) for side in sobol(2, 8, 2).T])
"""
    result = subprocess.run([sys.executable, "-c", script], capture_output=True, text=True, check=True)
    # Eight of Sobol's points have one in each eighth of a side.
    assert (json.loads(result.stdout), result.stderr) == ([list(range(8))] * 2, "")


def test_no_documented_request_is_sent_to_another_process_for_want_of_an_import():
    """Among them are a spline and a tipping point, which import parts of scipy midway."""
    script = """
import asyncio, json, sys
from jmprior.api import dispatch
from jmprior.api.settings import Settings
from jmprior.operations.registry import execute
from jmprior.operations.replies import OVER_BUDGET
dispatch._USUAL_LIMITS = dispatch._BUSY_LIMITS = (150_000, 60)
async def turned_away(requests):
    dispatcher = dispatch.Dispatcher(Settings())
    return [(name, body) for name, body in requests if not await dispatcher.try_on_loop(name, body)]
heavy = asyncio.run(turned_away([(name, json.dumps(body).encode()) for name, body in json.load(sys.stdin)]))
print([name for name, body in heavy if execute(name, body, 150_000).fault != OVER_BUDGET])
"""
    requests = [*EXAMPLES.items(), *((name, body) for _, name, body in documented_requests())]
    small = json.dumps([request for request in requests if request[0] not in ("figures", "report", "batch")])
    result = subprocess.run([sys.executable, "-c", script], input=small, capture_output=True, text=True, check=True)
    assert result.stdout == "[]\n"


def test_a_slow_import_leaves_the_loop_free_and_sheds_nobody(tmp_path, monkeypatch):
    clock, gate = [0.0], SimpleNamespace(reached=threading.Event(), opened=threading.Event())
    (tmp_path / "loaded_slowly.py").write_text("import gate\ngate.reached.set()\nassert gate.opened.wait(30)")
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setitem(sys.modules, "gate", gate)
    monkeypatch.setattr(dispatch, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(dispatch, "_USUAL_LIMITS", (150_000, 60))
    monkeypatch.setattr(dispatch, "_WORTH_LOADING", ("loaded_", "never_"))
    (tmp_path / "too_large.py").write_text("")
    monkeypatch.setattr(dispatch, "execute", lambda module, *_, **__: __import__(module) and DONE)

    async def requests():
        dispatcher = dispatch.Dispatcher(Settings())
        first = dispatcher.try_on_loop("loaded_slowly", b"")
        assert await asyncio.to_thread(gate.reached.wait, 30)
        others = [
            dispatcher.try_on_loop(module, b"") for module in ("sys", "never_installed", "too_large", "loaded_slowly")
        ]
        clock[0] += 5
        gate.opened.set()
        return await asyncio.gather(first, *others)

    assert asyncio.run(requests()) == [DONE, DONE, None, None, DONE]


def test_requests_that_arrive_together_are_spread_over_turns_and_shed_after_a_second(monkeypatch):
    clock, turns = [0.0], []

    def seven_milliseconds(*_):
        clock[0] += 0.007
        return DONE

    async def burst():
        dispatcher = dispatch.Dispatcher(Settings())
        dispatcher.try_on_loop("design", b"{}").cancel()
        replies = asyncio.gather(*(dispatcher.try_on_loop("design", b"{}") for _ in range(200)))
        while not replies.done():
            turns.append(clock[0])
            await asyncio.sleep(0)
        return [reply.status for reply in replies.result()]

    monkeypatch.setattr(dispatch, "perf_counter", lambda: clock[0])
    monkeypatch.setattr(dispatch, "compute_within", seven_milliseconds)
    # 143 requests start within the second, the cancelled one among them.
    assert asyncio.run(burst()) == [200] * 142 + [503] * 58
    assert np.diff(turns).max() == pytest.approx(0.014)


def test_a_failure_in_wording_a_refusal_is_a_500(monkeypatch):
    monkeypatch.setattr("jmprior.schemas.problems.from_validation", lambda _: 1 / 0)
    assert execute("design", b"{}").status == 500
