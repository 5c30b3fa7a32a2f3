"""Results as one document.

`content` holds them, and the modules that end in `_text` or `_words`, with `prose`, word them. `page` lays them out as
HTML from the templates, and `word` turns that HTML into a Word file. So each sentence and table is written once.
"""

from collections.abc import Sequence

from jmprior.render.report.content import Content, Section


def written(content: Content, sections: Sequence[Section]) -> bytes:
    # Most processes never write a report, and need not import jinja2, matplotlib or python-docx.
    from jmprior.render.report.page import page

    html = page(content, sections)
    if content.request.format == "html":
        return html.encode()
    from jmprior.render.report.word import word_file

    return word_file(html)
