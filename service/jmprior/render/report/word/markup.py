"""The few pieces of Word's XML for which python-docx has no method."""

from typing import Any

from docx.oxml.ns import qn
from docx.text.paragraph import Paragraph
from lxml.etree import SubElement


def added(parent: Any, tag: str, /, **attributes: object) -> Any:
    """A new last child. Word requires children in its schema's order, so add them in that order."""
    return SubElement(parent, qn(f"w:{tag}"), {qn(f"w:{name}"): str(value) for name, value in attributes.items()})


def field(paragraph: Paragraph, instruction: str, shown: str) -> None:
    """Text that Word keeps up to date, such as a page's or a table's number."""
    added(paragraph._p, "fldSimple", instr=instruction).append(paragraph.add_run(shown)._r)
