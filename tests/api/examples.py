"""Requests that follow the registry and the docs, so that what uses them covers a new operation by itself."""

import json
import re

from jmprior.operations.examples import EXAMPLES
from tests.manual import PAGES, with_answers

BATCH_OF_ALL = {"requests": [{"operation": name, "body": body} for name, body in EXAMPLES.items()]}
EVERY_EXAMPLE = [*EXAMPLES.items(), ("batch", BATCH_OF_ALL)]


def documented_requests():
    """The page, operation and body of each request that the docs show being answered. The README's come first."""
    for page in PAGES:
        for info, text, shown in with_answers(page):
            if curl := re.fullmatch(r"curl .*?/v1/([\w-]+) .*? -d '(.*)'\s*", text, re.DOTALL):
                yield page.stem, curl[1], json.loads(curl[2])
            elif info.startswith("json POST") and (shown or {}).get("status", 200) == 200:
                yield page.stem, info.removeprefix("json POST /v1/"), json.loads(text)
