"""One JSON object per line, on standard error. No line holds anything from a request's body, path or query."""

import asyncio
import logging
import sys
import time
from typing import Any

import orjson

_unwritten: list[str] = []


def _line(level: str, event: str, fields: dict[str, Any]) -> str:
    return orjson.dumps({"time": time.time(), "level": level, "event": event, **fields}).decode() + "\n"


def write_soon(level: str, event: str, **fields: object) -> None:
    """Write a turn of the event loop's lines together. `logging` would add a tenth to a small request's time."""
    if not _unwritten:
        asyncio.get_running_loop().call_soon(_flush)
    _unwritten.append(_line(level, event, fields))


def _flush() -> None:
    text = "".join(_unwritten)
    _unwritten.clear()
    sys.stderr.write(text)


class ServerHandler(logging.Handler):
    """Writes uvicorn's own messages in the same form."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[0] if record.exc_info else None
        fields = {"error": error.__name__} if error else {}
        sys.stderr.write(_line(record.levelname.lower(), record.getMessage().strip(), fields))


def server_config(level: str) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "handlers": {"json": {"()": f"{__name__}.ServerHandler"}},
        "loggers": {"uvicorn": {"handlers": ["json"], "level": level.upper(), "propagate": False}},
        "root": {"handlers": ["json"], "level": "WARNING"},
    }
