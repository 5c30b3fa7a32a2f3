"""A batch gives each request the answer that it would get alone, whatever the others do."""

import json
import random
import sys
from base64 import b64decode
from contextlib import suppress

import httpx
import numpy as np
import pytest

from jmprior.client import Client, InProcess, ProblemError
from jmprior.core.work import Budget, OverBudget, spend
from jmprior.operations.examples import EXAMPLES
from jmprior.operations.registry import OPERATIONS, execute
from jmprior.schemas import limits
from tests.api.examples import BATCH_OF_ALL
from tests.schemas.test_requests import boxed, unboxed
from tests.support import answer, normal, refusal, reply_to, running_service, term
from tests.test_mutations import damaged

GOOD = {"operation": "hazard-ratios", "body": EXAMPLES["hazard-ratios"]}


def answers(*requests, **settings):
    reply = execute("batch", json.dumps({"requests": requests}).encode(), **settings)
    assert reply.status == 200, (reply.body, reply.fault)
    return json.loads(reply.body)["answers"]


def statuses(rows):
    return [row["status"] for row in rows]


def assert_as_alone(requests):
    rows = answers(*requests)
    for request, row in zip(requests, rows, strict=True):
        alone = reply_to(request["operation"], request["body"])
        if alone.file_name:
            file = row["body"]
            assert (b64decode(file["base64"]), file["media_type"]) == (alone.body, alone.media_type)
            assert file["file_name"] == alone.file_name
        else:
            assert row == {"status": alone.status, "body": json.loads(alone.body)}
    return rows


def test_every_operation_answers_as_it_does_alone():
    assert set(statuses(assert_as_alone(BATCH_OF_ALL["requests"]))) == {200}


def test_damaged_requests_are_answered_or_refused_as_they_are_alone():
    dice = random.Random(1)
    names = dice.choices([name for name, operation in OPERATIONS.items() if not operation.media_types], k=100)
    rows = assert_as_alone([{"operation": name, "body": damaged(EXAMPLES[name], dice)} for name in names])
    assert set(statuses(rows)) == {200, 422}


def test_a_thousand_requests_come_back_in_order(service_url):
    bodies = [{"terms": [term(normal(0, sd))], "contrasts": [{"by": 2}]} for sd in range(1, 1001)]
    with Client(service_url) as jm:
        rows = jm.batch({"operation": "hazard-ratios", "body": body} for body in bodies)["answers"]
    assert [row["body"]["hazard_ratios"][0]["log_sd"] for row in rows] == list(range(2, 2001, 2))


@pytest.mark.parametrize(
    ("bad", "path", "words"),
    [
        (GOOD | {"operation": "hazard-ratio"}, "requests[1].operation", "Did you mean 'hazard-ratios'?"),
        (GOOD | {"operation": "catalog"}, "requests[1].operation", "Use one of: hazard-ratios"),
        (GOOD | {"operation": "\ud800"}, "requests[1].operation", "must"),
        ({"operation": "batch", "body": {"requests": [GOOD]}}, "requests[1].operation", "cannot hold a batch"),
        ({"operation": "design"}, "requests[1].body", "required"),
        ({"body": GOOD["body"]}, "requests[1].operation", "required"),
        (GOOD | {"body": json.dumps(GOOD["body"])}, "requests[1].body", "must be an object"),
        (GOOD | {"id": 7}, "requests[1].id", "Unknown field"),
        (None, "requests[1]", '{"operation": '),
        ("design", "requests[1]", "must be an object"),
    ],
)
def test_a_malformed_row_fails_alone(bad, path, words):
    rows = answers(GOOD, bad, GOOD)
    (error,) = rows[1]["body"]["errors"]
    assert (statuses(rows), error["path"], words in error["message"]) == ([200, 422, 200], path, True), error


@pytest.mark.parametrize("habit", [boxed, unboxed, lambda row: row | {"requests": [GOOD | {"_row": "1"}]}])
def test_json_from_r_gives_the_same_answer(habit):
    assert answer("batch", **habit({"requests": [GOOD]})) == answer("batch", requests=[GOOD])


def test_an_operation_may_be_spelled_as_its_method_is():
    assert answers(GOOD | {"operation": " Hazard_Ratios"}) == answers(GOOD)


def test_the_batch_itself_can_be_refused():
    assert refusal("batch", requests=[])["path"] == "requests"
    assert refusal("batch", requests=[{}] * (limits.BATCH_REQUESTS + 1))["code"] == "limit_exceeded"


def replace_design(monkeypatch, run):
    run.__annotations__ = OPERATIONS["design"].run.__annotations__
    monkeypatch.setattr(OPERATIONS["design"], "run", run)
    return {"operation": "design", "body": EXAMPLES["design"]}


def test_a_request_that_uses_all_the_work_it_can_leaves_some_for_the_rest(monkeypatch):
    def endless(request):
        while True:
            spend(1000)

    greedy = replace_design(monkeypatch, endless)
    rows = answers(greedy, GOOD, greedy, GOOD, work=1e6)
    assert (statuses(rows), rows[0]["body"]["code"]) == ([422, 200, 422, 200], "limit_exceeded")


def test_requests_share_one_limit_on_work(monkeypatch):
    costly = replace_design(monkeypatch, lambda request: spend(300_000) or {})
    *five, last = statuses(answers(*[costly] * 5, GOOD, work=1e6))
    assert (sorted(five), last) == ([200, 200, 200, 422, 422], 200)


def test_requests_share_one_limit_on_size(monkeypatch):
    monkeypatch.setattr(limits, "BATCH_BYTES_OUT", 100_000)
    large = {"operation": "draws", "body": EXAMPLES["draws"] | {"n": 400}}
    assert 50_000 < len(reply_to("draws", large["body"]).body) < 90_000
    assert statuses(answers(large, large, GOOD)) == [200, 422, 200]


def replace_clock(monkeypatch, now):
    for module in ("operations.batch", "core.work"):
        monkeypatch.setattr(f"jmprior.{module}.monotonic", now)


def test_a_batch_that_runs_out_of_time_keeps_the_answers_that_it_has(monkeypatch):
    clock = [0]
    replace_clock(monkeypatch, lambda: clock[-1])
    slow = replace_design(monkeypatch, lambda request: clock.append(clock[-1] + 28) or {})
    rows = answers(*[slow] * 4, seconds=60)
    assert (statuses(rows), "limit on time" in rows[2]["body"]["detail"]) == ([200, 200, 422, 422], True)


@pytest.mark.parametrize("inner_units", [10, 10_000])
def test_a_request_that_would_run_past_the_time_limit_is_stopped_and_fails_alone(monkeypatch, inner_units):
    clock = [0.0]
    replace_clock(monkeypatch, lambda: clock[0])

    def endless(request):
        while True:
            # As the report does with a part that nobody asked for.
            with suppress(OverBudget), Budget(inner_units):
                while True:
                    clock[0] += 0.1
                    spend(1)

    slow = replace_design(monkeypatch, endless)
    rows = answers(GOOD, slow, GOOD, slow, GOOD, seconds=60)
    assert (statuses(rows), "limit on time" in rows[1]["body"]["detail"]) == ([200, 422, 200, 422, 200], True)
    assert clock[0] < 60


def test_an_internal_error_fails_alone_and_keeps_its_text(monkeypatch):
    failing = replace_design(monkeypatch, lambda request: int("secret"))
    reply = reply_to("batch", {"requests": [GOOD, failing, GOOD]})
    assert statuses(json.loads(reply.body)["answers"]) == [200, 500, 200]
    assert reply.fault.startswith("requests[1]: ValueError at")
    assert "secret" not in reply.body.decode() + reply.fault


def test_an_internal_error_in_a_batch_is_logged_as_an_error():
    script = """
from jmprior.api.dispatch import Dispatcher
from jmprior.operations.replies import Reply
async def run_apart(*_):
    return Reply(200, b"{}", code="internal_error", fault="the place")
Dispatcher.run_apart = run_apart
from jmprior.cli import main
main()
"""
    with running_service(command=(sys.executable, "-c", script), log_level="error") as service:
        httpx.post(f"{service.url}/v1/batch", json={"requests": [GOOD]})
        httpx.get(f"{service.url}/healthz")  # The request before it has been logged once this is answered.
        line = json.loads(service.log.read_text())
    assert (line["level"], line["status"], line["fault"]) == ("error", 200, "the place")


def test_the_python_client_matches_each_body_by_name_as_it_does_alone():
    jm, terms = InProcess(), [term(marker="a"), term(marker="b")]
    joint = {"family": "multivariate_normal", "mean": {"b": 2, "a": 1}, "covariance": np.eye(2)}
    good = {"terms": terms, "joint_prior": joint, "contrasts": [{"marker": "b", "by": 1}]}
    bad = good | {"terms": [term(marker="a", feature="nothing"), terms[1]]}
    rows = jm.batch([{"operation": "hazard-ratios", "body": body} for body in (bad, good)])["answers"]
    with pytest.raises(ProblemError) as alone:
        jm.hazard_ratios(**bad)
    assert rows == [{"status": 422, "body": alone.value.problem}, {"status": 200, "body": jm.hazard_ratios(**good)}]
    assert rows[1]["body"]["hazard_ratios"][0]["log_median"] == 2
