"""Results as one HTML document.

`content` holds them; `model_text`, `prior_text` and `prose` word them; and `report.html` lays them out.
"""

from jmprior.render.report.content import Content


def written(content: Content) -> bytes:
    # Most processes never write a report, and need not import jinja2 or matplotlib.
    from jmprior.render.report.page import page

    return page(content).encode()
