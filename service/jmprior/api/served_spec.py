"""GET /openapi.json.

Writing the spec and answering its examples would slow start-up, or stall the event loop. So the first caller waits
while `jmprior openapi` runs in a process of its own, and the result is kept.
"""

from typing import Any

import anyio
import orjson
from fastapi import Request, Response

from jmprior.api import heavy
from jmprior.schemas.batch import BatchRow

# The address from which /docs reads its copy, relative to itself.
FOR_THE_PAGE = "openapi.json?page"


class ServedSpec:
    def __init__(self) -> None:
        self._body, self._for_the_page, self._writing = b"", b"", anyio.Lock()

    async def get(self, request: Request) -> Response:
        async with self._writing:
            if not self._body:
                command, environment = heavy.python_module("jmprior")
                spec = orjson.loads((await anyio.run_process([*command, "openapi"], env=environment)).stdout)
                if prefix := request.scope.get("root_path"):
                    spec["servers"] = [{"url": prefix}]
                self._body = orjson.dumps(spec)
                self._for_the_page = orjson.dumps(_with_untyped_batch(spec))
        body = self._for_the_page if "page" in request.query_params else self._body
        return Response(body, media_type="application/json")


def _with_untyped_batch(spec: dict[str, Any]) -> dict[str, Any]:
    """To open the batch, Swagger UI would expand every request and answer in it, which takes many seconds."""
    schemas = spec["components"]["schemas"]
    schemas["BatchRequest"]["properties"]["requests"]["items"] = BatchRow.model_json_schema()
    del schemas["AnswerRow"]["properties"]["body"]["anyOf"]
    return spec
