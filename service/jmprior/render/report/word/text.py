"""An element's text as Word's runs. It is only ever set as text, so nothing in it can become markup or a field."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph
from lxml.html import HtmlElement

from jmprior.render.report.word.markup import added, field

# Each element's property of a run, and its value.
_MARKS = {
    "code": ("rStyle", "CodeText"),
    "small": ("rStyle", "Aside"),
    "b": ("b", "1"),
    "i": ("i", "1"),
    "sub": ("vertAlign", "subscript"),
    "sup": ("vertAlign", "superscript"),
}
_PLAIN, _ON_NEW_LINE = ("a", "span", "div"), ("div", "small")
_SPACES = re.compile(r"[ \n]+")


class Piece(NamedTuple):
    text: str
    # The elements that it lies in, and the bookmark that it links to.
    tags: frozenset[str] = frozenset()
    link: str = ""


def bookmark(name: str) -> str:
    return name.replace("-", "_")


def _pieces(element: HtmlElement, outer: Piece, keep_lines: bool) -> Iterator[Piece]:
    def piece(text: str | None) -> Piece:
        return outer._replace(text=text or "" if keep_lines else _SPACES.sub(" ", text or ""))

    yield piece(element.text)
    for child in element:
        if child.tag not in _MARKS and child.tag not in _PLAIN:
            raise ValueError(f"The Word writer has no rule for <{child.tag}> in text.")
        if child.tag in _ON_NEW_LINE:
            yield Piece("\n")
        link = bookmark(child.get("href", "").removeprefix("#")) or outer.link
        yield from _pieces(child, Piece("", outer.tags | {str(child.tag)}, link), keep_lines)
        yield piece(child.tail)


def pieces(element: HtmlElement) -> list[Piece]:
    """With white space as a browser shows it."""
    kept: list[Piece] = []
    for piece in _pieces(element, Piece(""), "rationale" in element.classes):
        text = piece.text
        if not kept or kept[-1].text[-1] in " \n":
            text = text.lstrip(" " if kept else " \n")
        if text:
            kept.append(piece._replace(text=text))
    while kept and not kept[-1].text.strip(" \n"):
        kept.pop()
    return [*kept[:-1], kept[-1]._replace(text=kept[-1].text.rstrip(" \n"))] if kept else []


def write(paragraph: Paragraph, element: HtmlElement) -> None:
    for piece in pieces(element):
        _run(paragraph, piece)


def caption(paragraph: Paragraph, element: HtmlElement) -> None:
    """It opens as "Table 2." does. The number is Word's own, so it follows the document that it is pasted into."""
    label, *rest = pieces(element)
    kind, number = label.text.removesuffix(".").split()
    paragraph.add_run(f"{kind} ")
    field(paragraph, f"SEQ {kind} \\* ARABIC", number)
    for piece in (Piece("."), *rest):
        _run(paragraph, piece)


def lines(paragraph: Paragraph, text: str, hidden: bool = False) -> None:
    """Code, with its spaces and its lines."""
    _run(paragraph, Piece(text), hidden)


def _run(paragraph: Paragraph, piece: Piece, hidden: bool = False) -> None:
    """python-docx's own `add_run` goes by characters, and would take seconds over a saved request with draws."""
    run = added(added(paragraph._p, "hyperlink", anchor=piece.link) if piece.link else paragraph._p, "r")
    marks = dict(mark for tag, mark in _MARKS.items() if tag in piece.tags) | ({"vanish": "1"} if hidden else {})
    if marks:
        properties = added(run, "rPr")
        for name, value in marks.items():
            added(properties, name, val=value)
    for place, line in enumerate(piece.text.split("\n")):
        if place:
            added(run, "br")
        own = added(run, "t")
        own.text = line
        own.set(qn("xml:space"), "preserve")
