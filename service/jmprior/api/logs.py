"""One JSON object per line, on standard error. No line holds anything from a request's body, path or query."""

import logging
import sys
import time
from typing import Any

import orjson


def write(level: str, event: str, **fields: object) -> None:
    # Going through `logging` would cost a small request a tenth of its time.
    line = orjson.dumps(
        {"time": time.time(), "level": level, "event": event, **fields}, option=orjson.OPT_APPEND_NEWLINE
    )
    sys.stderr.write(line.decode())


class ServerHandler(logging.Handler):
    """Writes uvicorn's own messages in the same form."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[0] if record.exc_info else None
        write(record.levelname.lower(), record.getMessage().strip(), **({"error": error.__name__} if error else {}))


def server_config(level: str) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "handlers": {"json": {"()": f"{__name__}.ServerHandler"}},
        "loggers": {"uvicorn": {"handlers": ["json"], "level": level.upper(), "propagate": False}},
        "root": {"handlers": ["json"], "level": "WARNING"},
    }
