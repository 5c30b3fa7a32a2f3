"""POST /v1/batch. The spec adds each operation's own request and answer to the fields that are typed `Any` here."""

from typing import Annotated, Any

from typing_extensions import TypedDict

from jmprior.schemas import limits
from jmprior.schemas.base import Text, about
from jmprior.schemas.wire import Wire


class BatchRow(Wire):
    """One request in a batch."""

    operation: Annotated[Text, about("The operation's name, as in its path.")]
    body: Annotated[dict[str, Any], about("What would be posted to that operation.")]


class BatchRequest(Wire):
    """Requests to any of the other operations."""

    # Each is read as a `BatchRow` in its turn, so that a malformed one does not fail the rest.
    requests: Annotated[list[Any], about("Rows of operation and body.", min_length=1, max_length=limits.BATCH_REQUESTS)]


class FileAnswer(TypedDict):
    """A figure or a report in a batch."""

    media_type: Annotated[str, about("The file's media type.")]
    file_name: Annotated[str, about("A name for the file, with the right extension.")]
    base64: Annotated[str, about("The file's bytes, in base64.")]


class AnswerRow(TypedDict):
    """The answer to one request in a batch."""

    status: Annotated[int, about("The HTTP status of this request: 200, 422 or 500.", "none")]
    body: Annotated[Any, about("The operation's answer or file if the status is 200, and otherwise a problem.")]


class BatchResponse(TypedDict):
    """The answers, whether or not each request succeeded."""

    answers: Annotated[list[AnswerRow], about("A row per request, in the same order.")]
