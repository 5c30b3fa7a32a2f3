"""Every operation, and the one path from a request's bytes to its answer's, whoever is calling."""

import json
import math
import traceback
from collections.abc import Callable, Collection
from functools import cached_property, partial
from pkgutil import resolve_name
from typing import Any

import numpy as np
from pydantic import BaseModel, RootModel, ValidationError

from jmprior.core.errors import Refusal
from jmprior.core.work import Budget, OverBudget
from jmprior.operations.batch import batch
from jmprior.operations.columns import Form, in_form
from jmprior.operations.replies import OVER_BUDGET, Reply
from jmprior.schemas import limits, problems
from jmprior.schemas.batch import BatchRequest
from jmprior.schemas.documents import Document
from jmprior.schemas.files import IMAGE_TYPES, REPORT_TYPES, file_name


class Operation:
    """`function` is its place in this package, and is imported when it is first needed, so that a process starts soon.

    It is annotated with its request model and its response type, and its module's docstring describes it.
    `media_types` are those of an operation that answers with a `Document`, not with JSON.
    """

    def __init__(self, function: str, media_types: Collection[str] = ()) -> None:
        self.function, self.media_types = function, media_types

    @cached_property
    def run(self) -> Callable[[Any], Any]:
        return resolve_name(f"{__package__}.{self.function}")  # type: ignore[no-any-return]

    @cached_property
    def request(self) -> type[BaseModel]:
        return self.run.__annotations__["request"]  # type: ignore[no-any-return]

    @cached_property
    def response(self) -> Any:
        return self.run.__annotations__["return"]

    def load(self) -> None:
        """Import it now, for a caller that cannot wait later."""
        _ = self.run


OPERATIONS = {
    "hazard-ratios": Operation("hazard_ratios:hazard_ratios"),
    "rescale": Operation("rescale:rescale"),
    "densities": Operation("densities:densities"),
    "curves": Operation("curves:curves"),
    "trajectories": Operation("trajectories:trajectories"),
    "diagnostics": Operation("diagnostics:diagnostics"),
    "elicit": Operation("elicit:elicit"),
    "synthesize": Operation("synthesize:synthesize"),
    "compare": Operation("compare:compare"),
    "update": Operation("update:update"),
    "export": Operation("export:export"),
    "import": Operation("importing:import_fit"),
    "design": Operation("design:design"),
    "arms": Operation("arms:arms"),
    "draws": Operation("draws:draws"),
    "figures": Operation("figures:figures", media_types=IMAGE_TYPES),
    "report": Operation("report:report", media_types=REPORT_TYPES),
}

# A batch holds requests to the operations above, and is not one of them.
BATCH = "batch"


@np.errstate(all="ignore")
def execute(
    name: str,
    body: bytes,
    work: float = limits.WORK,
    seconds: float = math.inf,
    form: Form = "rows",
    in_address: Collection[str] = (),
) -> Reply:
    """`form` is that of the answer's tables, and `in_address` names the other parameters that came outside the body.

    `seconds` tells a batch when the caller will stop it, so that it can give the answers it has before then.
    """
    if name == BATCH:
        each = partial(_in_batch, form=form, in_address=in_address)
        return _or_problem(lambda: batch(BatchRequest.model_validate(_parsed(body)), OPERATIONS, each, work, seconds))
    return _or_problem(lambda: _answer(name, _parsed(body), Budget(work), form, in_address))


def _in_batch(name: str, body: object, budget: Budget, form: Form, in_address: Collection[str]) -> Reply:
    return _or_problem(partial(_answer, name, body, budget, form, in_address))


def _answer(name: str, body: object, budget: Budget, form: Form, in_address: Collection[str]) -> Reply:
    operation = OPERATIONS[name]
    # The first use imports the operation, which must not draw on the budget or be stopped by its deadline.
    model = operation.request
    try:
        with budget:
            request = model.model_validate(body)
            # A large body takes more memory than its request, and need not be held during the work.
            del body
            if in_address:
                _refuse_fields_of(request, in_address)
            answer = operation.run(request)
    except OverBudget:
        message = (
            f"This request needs more than the limit of {budget.units:,.0f} units of numerical work. Send fewer "
            "contrasts, points or levels in each request. Several non-normal priors or long mixtures cost the most."
        )
        return Reply.of(problems.problem(422, "limit_exceeded", message), OVER_BUDGET)
    if isinstance(answer, Document):
        return Reply(200, answer.content, answer.media_type, file_name=file_name(name, answer.media_type))
    return Reply.answering(in_form(answer, operation.response, form))


def _refuse_fields_of(request: BaseModel, in_address: Collection[str]) -> None:
    """A field in the address would have no effect. Some operations take a level and others levels, so either counts."""
    singulars = {name.removesuffix("s") for name in in_address}
    for field in type(request.root if isinstance(request, RootModel) else request).model_fields:
        if field.removesuffix("s") in singulars:
            raise Refusal("invalid_request", f"Give {field} in the body, not in the address.", field)


def _or_problem(compute: Callable[[], Reply]) -> Reply:
    """A failure gives a 500, even one in wording a refusal."""
    try:
        try:
            return compute()
        except ValidationError as error:
            return Reply.of(problems.from_validation(error))
        except Refusal as refusal:
            return Reply.of(problems.from_refusal(refusal))
    except Exception as error:
        return internal_error(error)


def internal_error(error: BaseException) -> Reply:
    """An exception's text may quote the request, so only its type and its place are kept, and those for the log."""
    places = [f"{frame.filename}:{frame.lineno}" for frame in traceback.extract_tb(error.__traceback__)[-4:]]
    message = "The service failed on this request. Its log has the place, under this answer's X-Request-ID."
    return Reply.of(problems.problem(500, "internal_error", message), f"{type(error).__name__} at {' > '.join(places)}")


def _parsed(body: bytes) -> object:
    if len(body) > limits.JSON_VALUES and sum(map(body.count, (b",", b"[", b"{"))) > limits.JSON_VALUES:
        raise Refusal("limit_exceeded", f"The limit is {limits.JSON_VALUES:,} JSON values in one request.")
    try:
        return json.loads(body)
    except RecursionError:
        raise Refusal("limit_exceeded", "The JSON is nested far deeper than any request can be.") from None
    except json.JSONDecodeError as error:
        message = f"The body is not JSON: {error.msg.lower()} at line {error.lineno}, column {error.colno}."
        raise Refusal("invalid_request", message) from None
    except ValueError:
        raise Refusal(
            "invalid_request", "The body is not JSON in UTF-8, or holds a number of thousands of digits."
        ) from None
