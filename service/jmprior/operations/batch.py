"""Many requests in one call.

Each row of `answers` holds the status and the body that its request would get alone, so check every `status`: one
that fails does not fail the rest. A figure or a report comes in base64. The requests share one request's limits on
work, time and size, and those that do not fit are refused as `limit_exceeded`. A batch cannot hold a batch.
"""

import math
from base64 import b64encode
from collections.abc import Callable, Collection
from time import monotonic

import orjson
from pydantic import ValidationError

from jmprior.core.work import Budget, OutOfTime
from jmprior.operations.examples import EXAMPLES
from jmprior.operations.replies import OVER_BUDGET, Reply
from jmprior.schemas import limits, problems
from jmprior.schemas.batch import AnswerRow, BatchRequest, BatchResponse, BatchRow, FileAnswer
from jmprior.schemas.wire import advice_for, fixed_name, refuse

EXAMPLE = {
    "requests": [
        {"operation": "hazard-ratios", "body": EXAMPLES["hazard-ratios"]},
        {"operation": "design", "body": EXAMPLES["design"] | {"power": 90}},
    ]
}

# This share of the work and of the time is set aside, an equal part for each request, so that a costly one cannot
# starve the rest.
_RESERVED = 0.25
# The requests have this share of the time. The rest is for the last one to reach a point where it can be stopped.
_USABLE_TIME = 0.85


def _past_limit(what: str) -> Reply:
    message = f"The requests of a batch share one limit on {what}, and this one does not fit in what is left."
    return Reply.of(problems.problem(422, "limit_exceeded", f"{message} Send it alone, or in a smaller batch."))


_NO_WORK, _NO_TIME, _NO_ROOM = map(_past_limit, ("numerical work", "time", "the size of their answers"))


def batch(
    request: BatchRequest,
    operations: Collection[str],
    answer: Callable[[str, object, Budget], Reply],
    work: float,
    seconds: float,
) -> Reply:
    """`answer` is what answers a single request: it takes the operation's name, the parsed body and a budget."""
    count, end, room = len(request.requests), monotonic() + _USABLE_TIME * seconds, limits.BATCH_BYTES_OUT
    work_each, seconds_each = _RESERVED * work / count, _RESERVED * _USABLE_TIME * seconds / count
    rows: list[AnswerRow] = []
    failure: Reply | None = None
    for place, sent in enumerate(request.requests):
        later = count - 1 - place
        budget = Budget(work - work_each * later, deadline := _deadline(end, seconds_each, later))
        try:
            name, body = _read(sent, operations)
            reply = _in_json(answer(name, body, budget)) if monotonic() < deadline else _NO_TIME
        except ValidationError as error:
            reply = Reply.of(problems.from_validation(error, "requests", place))
        except OutOfTime:
            reply = _NO_TIME
        work -= budget.units - budget.left
        if reply.fault == OVER_BUDGET:
            reply = _NO_WORK
        elif len(reply.body) > room:
            reply = _NO_ROOM
        elif reply.status == 500:
            failure = failure or reply._replace(fault=f"requests[{place}]: {reply.fault}")
        room -= len(reply.body)
        rows.append({"status": reply.status, "body": orjson.Fragment(reply.body)})
    whole = Reply.answering(BatchResponse(answers=rows))
    # The first internal error goes to the log, as a single request's does.
    return whole._replace(code=failure.code, fault=failure.fault) if failure else whole


def _deadline(end: float, seconds_each: float, later: int) -> float:
    """It leaves each later request its part. If an earlier one was slow to stop, all share what is left equally."""
    if end == math.inf:
        return end
    return end - later * min(seconds_each, (end - monotonic()) / (later + 1))


def _read(sent: object, operations: Collection[str]) -> tuple[str, object]:
    row = BatchRow.model_validate(sent)
    name = fixed_name(row.operation).replace("_", "-")
    if name == "batch":
        refuse("A batch cannot hold a batch. Put its requests in this one.", "operation")
    if name not in operations:
        refuse(f"Unknown operation {row.operation[:60]!r}. {advice_for(name[:60], operations)}", "operation")
    return name, row.body


def _in_json(reply: Reply) -> Reply:
    if not reply.file_name:
        return reply
    content = b64encode(reply.body).decode()
    return Reply.answering(FileAnswer(media_type=reply.media_type, file_name=reply.file_name, base64=content))
