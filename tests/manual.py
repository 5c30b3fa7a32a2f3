"""Reads the manual's pages. `python -m tests.manual` redraws their figures.

A figure is an image that follows a comment such as `<!-- figure: {"figure": "forest"} -->`. It is what `figures` draws
from the last request above it, with the comment's fields added. A field that is null there is left out.
"""

import json
import re
from collections.abc import Iterator
from decimal import Decimal
from itertools import pairwise
from pathlib import Path

from jmprior.operations.registry import execute
from tests.support import ROOT

DOCS = ROOT / "docs"
PAGES = [ROOT / "README.md", *sorted(DOCS.rglob("*.md"))]
FENCED = re.compile(r"^```(.*)\n((?:.*\n)*?)```$", re.MULTILINE)
FIGURE = re.compile(r"^<!-- figure: (.*) -->\n!\[.*\]\((.*)\)$", re.MULTILINE)


def name_of(page: Path) -> str:
    return page.relative_to(ROOT).with_suffix("").as_posix()


def blocks(page: Path) -> list[tuple[str, str]]:
    """Each fenced block's info string and text."""
    return FENCED.findall(page.read_text(encoding="utf-8"))


def pages_with(language: str) -> list[Path]:
    return [page for page in PAGES if language in dict(blocks(page))]


def with_answers(page: Path) -> Iterator[tuple[str, str, object]]:
    for (info, text), (next_info, next_text) in pairwise([*blocks(page), ("", "")]):
        yield info, text, json.loads(next_text, parse_float=Decimal) if next_info == "json answer" else None


def prose(page: Path) -> str:
    return FENCED.sub("", page.read_text(encoding="utf-8"))


def anchors(page: Path) -> set[str]:
    """The headings' anchors, as GitHub makes them."""
    headings = re.findall(r"^#+ (.*)", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w -]", "", heading.lower()).replace(" ", "-") for heading in headings}


def figures() -> dict[Path, dict[str, object]]:
    """Each figure's file, and the request that draws it."""
    found = {}
    for page in PAGES:
        text = page.read_text(encoding="utf-8")
        for figure in FIGURE.finditer(text):
            requests = [body for info, body in FENCED.findall(text, 0, figure.start()) if info.startswith("json POST")]
            fields = json.loads(requests[-1]) | json.loads(figure[1])
            found[(page.parent / figure[2]).resolve()] = {key: each for key, each in fields.items() if each is not None}
    return found


def drawn(request: dict[str, object]) -> bytes:
    reply = execute("figures", json.dumps(request).encode())
    assert reply.status == 200, reply.body
    return reply.body


if __name__ == "__main__":
    for file, request in figures().items():
        file.write_bytes(drawn(request))
