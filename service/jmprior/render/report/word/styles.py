"""An empty A4 document with the report's styles. Headings, captions and lists use Word's built-in ones."""

from typing import Any, NamedTuple

import docx
from docx.document import Document
from docx.enum.style import WD_STYLE_TYPE
from docx.enum.text import WD_ALIGN_PARAGRAPH, WD_TAB_ALIGNMENT
from docx.opc.constants import RELATIONSHIP_TYPE
from docx.oxml.ns import qn
from docx.shared import Mm, Pt, RGBColor

from jmprior import __version__
from jmprior.render.report.word.markup import added, field

# The text's width also fits a US Letter page with its usual margins.
TEXT_WIDTH, FIGURE_HEIGHT = Mm(165), Mm(215)
PALE = "F1F6FA"
_INK, _MUTED, _ACCENT, _RULE = "1C2530", "55606C", "0B5C94", "C5CCD3"
_TEXT_FONT, _CODE_FONT = "Calibri", "Consolas"
_LONGEST_PROPERTY = 255


class _Look(NamedTuple):
    """Sizes and spaces are in points."""

    size: float
    before: float = 0
    after: float = 6
    color: str = _INK
    bold: bool = False
    font: str = _TEXT_FONT
    alignment: WD_ALIGN_PARAGRAPH | None = None
    with_next: bool = False
    shaded: bool = False


# A style's id is its name without spaces.
_PARAGRAPHS = {
    "Normal": _Look(10.5),
    "Body Text": _Look(10.5, before=6),
    "Title": _Look(22, after=4, bold=True),
    "Subtitle": _Look(10.5, color=_MUTED),
    "Heading 1": _Look(14, 16, 4, _ACCENT, bold=True, with_next=True),
    "Heading 2": _Look(11.5, 10, 3, bold=True, with_next=True),
    "Quote": _Look(10.5, 4, 8, shaded=True),
    "List Bullet": _Look(10.5, after=3),
    "Note": _Look(9, 5, 4, _MUTED),
    "Formula": _Look(11.5, 4, 4, font="Cambria", alignment=WD_ALIGN_PARAGRAPH.CENTER),
    "Picture": _Look(10.5, 0, 8, alignment=WD_ALIGN_PARAGRAPH.CENTER),
    "Caption": _Look(9, 10, 3, _MUTED, with_next=True),
    "Table Text": _Look(9, 2, 2),
    "Table Text Right": _Look(9, 2, 2, alignment=WD_ALIGN_PARAGRAPH.RIGHT),
    "Table Heading": _Look(9, 2, 2, bold=True),
    "Table Heading Right": _Look(9, 2, 2, bold=True, alignment=WD_ALIGN_PARAGRAPH.RIGHT),
    "Code": _Look(7.5, 3, font=_CODE_FONT, shaded=True),
    "Saved Request": _Look(7.5, 3, font=_CODE_FONT),
    "Footer": _Look(8, after=0, color=_MUTED),
}


def blank(title: str) -> Document:
    document = docx.Document()
    _set_styles(document)
    _set_page(document)
    _set_properties(document, title)
    return document


def _set_styles(document: Document) -> None:
    styles = document.styles
    # python-docx's template has 160 styles, which would clutter any document that this is pasted into.
    styles.element.remove_all("w:style")
    for name, look in _PARAGRAPHS.items():
        built_in = name.split()[0] not in ("Note", "Formula", "Picture", "Table", "Code", "Saved")
        style = styles.add_style(name, WD_STYLE_TYPE.PARAGRAPH, built_in)
        style.style_id, style.quick_style = name.replace(" ", ""), True
        if name == "Normal":
            style.element.set(qn("w:default"), "1")
        else:
            style.element.basedOn_val = "Normal"
        _set_look(style, look)
    for name in ("Caption", "Formula"):
        styles[name].paragraph_format.keep_together = True
    for level in (1, 2):
        added(styles[f"Heading {level}"].element.pPr, "outlineLvl", val=level - 1)
    # The template's first list is its bulleted one.
    styles["List Bullet"].element.pPr.get_or_add_numPr().get_or_add_numId().val = 1
    code, aside = (styles.add_style(name, WD_STYLE_TYPE.CHARACTER) for name in ("Code Text", "Aside"))
    code.font.name, code.font.size = _CODE_FONT, Pt(8.5)
    aside.font.size, aside.font.color.rgb = Pt(8), RGBColor.from_string(_MUTED)
    table = added(styles.add_style("Report Table", WD_STYLE_TYPE.TABLE).element, "tblPr")
    borders, margins = added(table, "tblBorders"), added(table, "tblCellMar")
    for side, color in (("top", _MUTED), ("bottom", _MUTED), ("insideH", _RULE)):
        added(borders, side, val="single", sz=4, space=0, color=color)
    for side in ("left", "right"):
        added(margins, side, w=Pt(4).twips, type="dxa")


def _set_look(style: Any, look: _Look) -> None:
    font, layout = style.font, style.paragraph_format
    if look.shaded:
        added(style.element.get_or_add_pPr(), "shd", val="clear", color="auto", fill=PALE)
    font.name, font.size, font.bold = look.font, Pt(look.size), look.bold or None
    font.color.rgb = RGBColor.from_string(look.color)
    layout.space_before, layout.space_after, layout.line_spacing = Pt(look.before), Pt(look.after), 1.0
    layout.alignment, layout.keep_with_next, layout.widow_control = look.alignment, look.with_next or None, True


def _set_page(document: Document) -> None:
    (section,) = document.sections
    section.page_width, section.page_height = Mm(210), Mm(297)
    section.left_margin = section.right_margin = section.top_margin = section.bottom_margin = Mm(22.5)
    (footer,) = section.footer.paragraphs
    footer.paragraph_format.tab_stops.add_tab_stop(TEXT_WIDTH, WD_TAB_ALIGNMENT.RIGHT)
    footer.add_run(f"jmprior {__version__}\t")
    field(footer, "PAGE", "1")


def _set_properties(document: Document, title: str) -> None:
    properties = document.core_properties
    # The template's own author, dates and thumbnail would be untrue of this file.
    del properties._element[:]
    properties.title, properties.author = title[:_LONGEST_PROPERTY], f"jmprior {__version__}"
    for owner, unwanted in (
        (document.part.package, RELATIONSHIP_TYPE.THUMBNAIL),
        (document.part, "/stylesWithEffects"),
    ):
        for key in [key for key, relation in owner.rels.items() if relation.reltype.endswith(unwanted)]:
            del owner.rels[key]
    # Or Word would open it in the mode of Word 2010.
    for mode in document.settings.element.xpath("//w:compatSetting[@w:name='compatibilityMode']"):
        mode.set(qn("w:val"), "15")
