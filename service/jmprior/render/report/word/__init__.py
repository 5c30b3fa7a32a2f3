"""The report's own HTML as a Word file. How it looks is in `styles`, and `tables` sizes the tables.

A template may use the elements that `_Writer.block` and `text.write` know. Any other raises, so a new section cannot
lose its content in Word unnoticed.
"""

from base64 import b64decode
from io import BytesIO
from zipfile import ZIP_DEFLATED, ZipFile, ZipInfo

from docx.document import Document
from docx.shared import Emu
from docx.text.paragraph import Paragraph
from lxml.html import HtmlElement, HTMLParser, document_fromstring

from jmprior.render.report.word import styles, tables, text
from jmprior.render.report.word.markup import added

_HEADINGS = {"h1": "Title", "h2": "Heading1", "h3": "Heading2"}
_CLASSES = {"lead": "Subtitle", "note": "Note", "missing": "Note", "formula": "Formula"}


def word_file(html: str) -> bytes:
    # A saved request may be longer than the parser's usual limit for one text.
    page = document_fromstring(html, HTMLParser(huge_tree=True))
    document = styles.blank(page.findtext("head/title", ""))
    _Writer(document).blocks(page.body)
    file = BytesIO()
    document.save(file)
    return _undated(file)


def _undated(file: BytesIO) -> bytes:
    """A zip's entries hold the time of writing. Without it, the same request gives the same bytes."""
    undated = BytesIO()
    with ZipFile(file) as source, ZipFile(undated, "w") as target:
        for name in source.namelist():
            target.writestr(ZipInfo(name), source.read(name), ZIP_DEFLATED)
    return undated.getvalue()


class _Writer:
    def __init__(self, document: Document) -> None:
        self.document, self.bookmarks = document, 0

    def blocks(self, parent: HtmlElement) -> None:
        for element in parent:
            self.block(element)

    def block(self, element: HtmlElement) -> None:
        match element.tag:
            case "main" | "header" | "section" | "ul":
                self.blocks(element)
            case "h1" | "h2" | "h3":
                self.heading(element)
            case "p":
                style = next((_CLASSES[name] for name in element.classes if name in _CLASSES), "BodyText")
                text.write(paragraph := self.paragraph(style), element)
                # A heading and its one sentence would be left alone at the foot of a page.
                if element.xpath("preceding-sibling::*[1][self::h2 or self::h3] and following-sibling::*"):
                    paragraph.paragraph_format.keep_with_next = True
            case "blockquote":
                text.write(self.paragraph("Quote"), element)
            case "li":
                text.write(self.paragraph("ListBullet"), element)
            case "pre":
                style = "SavedRequest" if element.get("id") == "request" else "Code"
                text.lines(self.paragraph(style), element.text_content())
            case "details":
                # What a browser folds away and does not print, Word has as hidden text.
                text.lines(self.paragraph("SavedRequest"), element.findtext("pre", ""), hidden=True)
            case "figure":
                # The caption goes first: LibreOffice does not always keep a picture with the paragraph after it.
                for child in (*element.findall("figcaption"), *element.findall("img")):
                    self.block(child)
            case "img":
                self.picture(element)
            case "figcaption" | "caption":
                text.caption(self.paragraph("Caption"), element)
            case "table":
                for caption in element.findall("caption"):
                    self.block(caption)
                tables.add(self.document, element)
            case _:
                raise ValueError(f"The Word writer has no rule for <{element.tag}>.")

    def paragraph(self, style: str) -> Paragraph:
        paragraph = self.document.add_paragraph()
        # By its id: python-docx would search all styles for a name, which takes most of a long report's time.
        paragraph._p.style = style
        return paragraph

    def heading(self, element: HtmlElement) -> None:
        text.write(paragraph := self.paragraph(_HEADINGS[element.tag]), element)
        if element.getprevious() is None and (name := element.getparent().get("id")):
            self.bookmarks += 1
            added(paragraph._p, "bookmarkStart", id=self.bookmarks, name=text.bookmark(name))
            added(paragraph._p, "bookmarkEnd", id=self.bookmarks)

    def picture(self, element: HtmlElement) -> None:
        image = BytesIO(b64decode(element.get("src", "").partition(",")[2]))
        shape = self.paragraph("Picture").add_run().add_picture(image, width=styles.TEXT_WIDTH)
        if shape.height > styles.FIGURE_HEIGHT:
            shape.width, shape.height = Emu(shape.width * styles.FIGURE_HEIGHT // shape.height), styles.FIGURE_HEIGHT
        # Left unsaid, LibreOffice puts a gap on each side, which pushes the figure into the margin.
        shape._inline.attrib.update(dict.fromkeys(("distT", "distB", "distL", "distR"), "0"))
        shape._inline.docPr.set("descr", element.get("alt", ""))
