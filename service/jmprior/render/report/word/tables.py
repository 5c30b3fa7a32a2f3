"""An HTML table as a Word table, with merged cells, a heading that repeats on each page, and fitted columns."""

from collections.abc import Iterator
from typing import NamedTuple

from docx.document import Document
from docx.shared import Pt
from docx.text.paragraph import Paragraph
from lxml.html import HtmlElement

from jmprior.render.report.word import styles, text
from jmprior.render.report.word.markup import added

# In points: a generous width for a character of the tables' font and for one of code, and a cell's two margins
# with room for a wide letter.
_CHARACTER, _CODE_CHARACTER, _MARGINS = 4.9, 5.3, 13.0
# A longer word may be broken, so that it cannot squeeze the other columns.
_LONGEST_WORD = 24
# A group of rows up to this size stays on one page.
_KEPT_ROWS = 12
# A longer row may run on to the next page. Word would cut off one that may not, and is taller than a page.
_KEPT_CHARACTERS = 600


class _Cell(NamedTuple):
    # None where it is empty, or lies under a cell that spans rows.
    element: HtmlElement | None
    column: int
    span: int = 1
    merge: str = ""


def _grid(rows: list[HtmlElement]) -> Iterator[list[_Cell]]:
    # For each column, the last row that a cell above reaches.
    reached: dict[int, int] = {}
    for place, row in enumerate(rows):
        cells: list[_Cell] = []
        column, waiting = 0, list(row)
        while waiting or reached.get(column, -1) >= place:
            if reached.get(column, -1) >= place:
                cells.append(_Cell(None, column, merge="continue"))
            else:
                element = waiting.pop(0)
                down = int(element.get("rowspan", "1"))
                reached[column] = place + down - 1
                cells.append(_Cell(element, column, int(element.get("colspan", "1")), "restart" * (down > 1)))
            column += cells[-1].span
        yield cells


def _needs(element: HtmlElement) -> tuple[float, float]:
    """The least width of a cell, and the width at which it would not wrap."""
    content = "".join(piece.text for piece in text.pieces(element))
    character = _CHARACTER if element.find("code") is None else _CODE_CHARACTER
    line = max(map(len, content.split("\n")))
    word = max(map(len, content.replace("\n", " ").split(" ")))
    if "symbols" in element.classes or (element.tag == "td" and "number" in element.classes):
        word = line
    if element.getparent().getparent().tag == "thead":
        line = max(word, line // 2)
    return _MARGINS + character * min(word, _LONGEST_WORD), _MARGINS + character * line


def _widths(grid: list[list[_Cell]], fill: bool) -> list[float]:
    """As in a browser: each column gets its least, and what is left goes by how much more each could use."""
    count = max(cells[-1].column + cells[-1].span for cells in grid)
    least, most, room = [_MARGINS] * count, [_MARGINS] * count, styles.TEXT_WIDTH.pt
    for element, column, span, _ in (cell for cells in grid for cell in cells):
        if element is not None and span == 1:
            low, high = _needs(element)
            least[column], most[column] = max(least[column], low), max(most[column], min(high, room))
    if sum(most) <= room:
        return [width * room / sum(most) for width in most] if fill else most
    if sum(least) >= room:
        return [width * room / sum(least) for width in least]
    share = (room - sum(least)) / (sum(most) - sum(least))
    return [low + share * (high - low) for low, high in zip(least, most, strict=True)]


def _style(element: HtmlElement | None, heading: bool) -> str:
    if element is None:
        return "TableText"
    kind = "TableHeading" if heading or element.tag == "th" else "TableText"
    return kind + "Right" * ("number" in element.classes)


def add(document: Document, element: HtmlElement) -> None:
    rows = list(element.iter("tr"))
    grid = list(_grid(rows))
    widths = [Pt(width) for width in _widths(grid, fill=not {"correlations", "mixture"} & set(element.classes))]
    table = document.add_table(0, len(widths))
    table._tbl.tblStyle_val, table.autofit = "ReportTable", False
    for own, width in zip(table.columns, widths, strict=True):
        own.width = width
    for source, cells in zip(rows, grid, strict=True):
        group, row = source.getparent(), added(table._tbl, "tr")
        heading = group.tag == "thead"
        row_properties = added(row, "trPr")
        if len(source.text_content()) <= _KEPT_CHARACTERS:
            added(row_properties, "cantSplit")
        if heading:
            added(row_properties, "tblHeader")
        kept = heading or (source.getnext() is not None and len(group) <= _KEPT_ROWS)
        # A triangle of correlations has short rows.
        missing = [_Cell(None, column) for column in range(cells[-1].column + cells[-1].span, len(widths))]
        for content, column, span, merge in cells + missing:
            cell = added(row, "tc")
            properties = added(cell, "tcPr")
            added(properties, "tcW", w=sum(width.twips for width in widths[column : column + span]), type="dxa")
            if span > 1:
                added(properties, "gridSpan", val=span)
            if merge:
                added(properties, "vMerge", val=merge)
            if heading:
                added(properties, "shd", val="clear", color="auto", fill=styles.PALE)
                added(properties, "vAlign", val="bottom")
            paragraph = added(cell, "p")
            added(layout := added(paragraph, "pPr"), "pStyle", val=_style(content, heading))
            if kept:
                added(layout, "keepNext")
            if content is not None:
                text.write(Paragraph(paragraph, table), content)
