"""One JSON object per line, on standard error. No line holds anything from a request's body, path or query."""

import asyncio
import logging
import sys
import time
from typing import Any

import orjson

_unwritten: list[dict[str, object]] = []


def line(level: str, event: str) -> dict[str, object]:
    return {"time": time.time(), "level": level, "event": event}


def write_soon(fields: dict[str, object]) -> None:
    """Write a turn of the event loop's lines together. `logging` would add a tenth to a small request's time."""
    if not _unwritten:
        asyncio.get_running_loop().call_soon(_write, _unwritten)
    _unwritten.append(fields)


def _write(lines: list[dict[str, object]]) -> None:
    text = b"\n".join([*map(orjson.dumps, lines), b""]).decode()
    lines.clear()
    sys.stderr.write(text)


class ServerHandler(logging.Handler):
    """Writes uvicorn's own messages in the same form."""

    def emit(self, record: logging.LogRecord) -> None:
        error = record.exc_info[0] if record.exc_info else None
        fields = {"error": error.__name__} if error else {}
        _write([line(record.levelname.lower(), record.getMessage().strip()) | fields])


def server_config(level: str) -> dict[str, Any]:
    return {
        "version": 1,
        "disable_existing_loggers": False,
        "handlers": {"json": {"()": f"{__name__}.ServerHandler"}},
        "loggers": {"uvicorn": {"handlers": ["json"], "level": level.upper(), "propagate": False}},
        "root": {"handlers": ["json"], "level": "WARNING"},
    }
