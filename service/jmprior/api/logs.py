"""One JSON object per line, on standard error. No line holds anything from a request's body, path or query."""

import asyncio
import logging
import sys
import time
from collections.abc import Mapping
from typing import Any

import orjson

_unwritten: list[bytes] = []


def _line(level: str, event: str, fields: Mapping[str, object]) -> bytes:
    return orjson.dumps(
        {"time": time.time(), "level": level, "event": event, **fields}, option=orjson.OPT_APPEND_NEWLINE
    )


def write_soon(level: str, event: str, **fields: object) -> None:
    """Lines from one turn of the event loop are written together. `logging` would cost a small request a tenth more."""
    if not _unwritten:
        asyncio.get_running_loop().call_soon(_flush)
    _unwritten.append(_line(level, event, fields))


def _flush() -> None:
    text = b"".join(_unwritten).decode()
    _unwritten.clear()
    sys.stderr.write(text)


class ServerHandler(logging.Handler):
    """Writes uvicorn's own messages in the same form."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[0] if record.exc_info else None
        fields = {"error": error.__name__} if error else {}
        sys.stderr.write(_line(record.levelname.lower(), record.getMessage().strip(), fields).decode())


def server_config(level: str) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "handlers": {"json": {"()": f"{__name__}.ServerHandler"}},
        "loggers": {"uvicorn": {"handlers": ["json"], "level": level.upper(), "propagate": False}},
        "root": {"handlers": ["json"], "level": "WARNING"},
    }
