"""The Word file, read back with python-docx and compared with the HTML report."""

import json
import re
import time
from io import BytesIO
from zipfile import ZipFile

import docx
import pytest
from lxml import html
from PIL import Image

from jmprior import __version__
from jmprior.client import Client, InProcess
from jmprior.render.report.word import word_file
from tests.render.documents import BILIRUBIN, COMPETING, GLUCOSE, Drawing, document, html_report
from tests.render.report_bodies import EVERYTHING, EXPERTS
from tests.support import normal, refusal, term

SIMPLE = {"terms": [GLUCOSE], "contrasts": [{"by": 10}], "alternatives": [], "targets": []}
CAUSES = {"terms": COMPETING, "contrasts": [{"by": 1, "label": "rise"}], "rationale": "One.\nTwo.\n\nThree."}
DRAWS = {"bilirubin": [(place * 37 % 101) / 300 for place in range(400)]}
FIT = {"terms": [BILIRUBIN], "fitted": {"draws": DRAWS}, "contrasts": [{"by": 1}]}


def word(**body):
    return document("report", **body, format="docx")


def opened(content):
    return docx.Document(BytesIO(content))


def styled(file, *names):
    return ["".join(each._p.xpath(".//w:t/text()")) for each in file.paragraphs if each.style.name in names]


@pytest.fixture(scope="module")
def causes():
    return opened(word(**CAUSES))


@pytest.mark.parametrize("body", [CAUSES, FIT, SIMPLE | EXPERTS, SIMPLE | EVERYTHING])
def test_it_has_every_word_of_the_html_in_order(body):
    def letters(texts):
        return re.sub(r"\s", "", "".join(texts)).partition("Reproducingthisreport")[0]

    page = html.fromstring(html_report(body))
    assert letters(opened(word(**body)).element.xpath("//w:t/text()")) == letters(page.body.itertext())


def test_headings_captions_and_figures_are_words_own(causes):
    assert styled(causes, "Heading 1")[:3] == [
        "Summary for the protocol",
        "1 The model",
        "2 The prior and its rationale",
    ]
    assert [text[:9] for text in styled(causes, "Caption") if text[0] == "F"] == ["Figure 1.", "Figure 2."]
    assert len(causes.element.xpath("//w:fldSimple[starts-with(@w:instr, 'SEQ Table')]")) == len(causes.tables)
    assert [shape.width <= docx.shared.Mm(165) for shape in causes.inline_shapes] == [True, True]
    assert set(causes.element.xpath("//w:hyperlink/@w:anchor")) <= set(
        causes.element.xpath("//w:bookmarkStart/@w:name")
    )
    used = causes.element.xpath("//w:pStyle/@w:val | //w:rStyle/@w:val | //w:tblStyle/@w:val")
    assert set(used) <= {style.style_id for style in causes.styles}
    assert "Rationale. One.\nTwo." in [each.text for each in causes.paragraphs]


def test_a_table_keeps_its_columns_under_a_merged_cell(causes):
    # The log hazard ratios are N(0.3, 0.1²) and N(-0.2, 0.2²).
    assert [[cell.text for cell in row.cells][:5] for row in causes.tables[2].rows[1:]] == [
        ["rise\nbilirubin +1 mg/dL", "death", "1\u00a0α₁", "1.35", "1.11 to 1.64"],
        ["rise\nbilirubin +1 mg/dL", "transplant", "1\u00a0α₂", "0.819", "0.553 to 1.21"],
    ]
    assert all(len(row.cells) == len(table.columns) for table in causes.tables for row in table.rows)


@pytest.mark.parametrize("body", [SIMPLE, FIT])
def test_the_request_inside_gives_the_same_bytes_on_another_day(body, monkeypatch):
    content = word(**body)
    (saved,) = (each.text for each in opened(content).paragraphs if each.style.name == "Saved Request")
    monkeypatch.setattr(time, "localtime", lambda *_: time.gmtime(2e9))
    assert document("report", **json.loads(saved)) == content


def test_users_text_stays_text():
    text = "</w:t><w:br/> &amp; { PAGE } <b>"
    sent = f"{text}\x00\x08\x85\x0b\ufffe\u202e."
    body = {"terms": [term(normal(), marker=sent, unit=sent)], "contrasts": [{"by": 1, "label": sent}]}
    file = opened(word(**body, title=sent * 4, rationale=sent, alternatives=[], targets=["stan"]))
    for style in ("Title", "Quote"):
        assert f"{text}\ufffd\ufffd \ufffd\ufffd." in styled(file, style)[0]
    assert json.loads("".join(styled(file, "Saved Request")))["rationale"] == sent


def test_a_row_taller_than_a_page_may_be_split():
    file = opened(word_file(f"<table><tr><td>short</td></tr><tr><td>{'<div>a long line</div>' * 64}</td></tr></table>"))
    assert [bool(row._tr.xpath(".//w:cantSplit")) for row in file.tables[0].rows] == [True, False]


def test_an_element_without_a_rule_is_not_dropped():
    with pytest.raises(ValueError, match="<dl>"):
        word_file("<html><body><dl><dt>x</dt></dl></body></html>")


def test_an_unknown_format_is_refused():
    assert refusal("report", **SIMPLE, format="pdf")["path"] == "format"


def test_every_report_and_figure_names_its_version(causes):
    maker, figure = f"jmprior {__version__}", {"figure": "forest", "terms": [GLUCOSE], "contrasts": [{"by": 10}]}
    assert maker in styled(causes, "Subtitle")[0]
    assert maker in causes.sections[0].footer.paragraphs[0].text
    assert maker in Drawing(document("figures", **figure)).root.itertext()
    assert Image.open(BytesIO(document("figures", **figure, format="png"))).info["Software"] == maker


def test_the_client_saves_by_the_files_name(tmp_path, service_url):
    with Client(service_url) as client:
        content = client.report(**SIMPLE, file=tmp_path / "prior.DOCX")
    assert (tmp_path / "prior.DOCX").read_bytes() == content
    assert "word/document.xml" in ZipFile(BytesIO(content)).namelist()
    text = InProcess().report(**SIMPLE, file=str(tmp_path / "prior.html"))
    assert (tmp_path / "prior.html").read_text(encoding="utf-8") == text
    with pytest.raises(ValueError, match="format is 'html'"):
        InProcess().report(**SIMPLE, format="html", file=tmp_path / "other.docx")
