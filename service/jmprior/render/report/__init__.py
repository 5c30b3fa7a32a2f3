"""Results as one HTML document.

`content` holds them; `model_text`, `prior_text`, `fit_text` and `prose` word them; and `report.html` lays them out.
"""

from jmprior.render.report.content import Content, Results


def written(content: Content | Results) -> bytes:
    # Most processes never write a report, and need not import jinja2 or matplotlib.
    from jmprior.render.report.page import page

    return page(content).encode()
