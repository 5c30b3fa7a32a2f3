"""GET /openapi.json.

Writing the spec and answering its examples would slow start-up, or stall the event loop. So the first caller waits
while `jmprior openapi` runs in a process of its own, and the result is kept.
"""

import anyio
import orjson
from fastapi import Request, Response

from jmprior.api import heavy


class ServedSpec:
    def __init__(self) -> None:
        self._body, self._writing = b"", anyio.Lock()

    async def get(self, request: Request) -> Response:
        async with self._writing:
            if not self._body:
                command, environment = heavy.python_module("jmprior")
                spec = orjson.loads((await anyio.run_process([*command, "openapi"], env=environment)).stdout)
                if prefix := request.scope.get("root_path"):
                    spec["servers"] = [{"url": prefix}]
                self._body = orjson.dumps(spec)
        return Response(self._body, media_type="application/json")
