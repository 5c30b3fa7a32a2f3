"""Reading a figure or a report as its reader does."""

import base64
import json
import re
from functools import cache
from html.parser import HTMLParser
from xml.etree import ElementTree

from tests.support import normal, reply_to

SVG = "{http://www.w3.org/2000/svg}"
HREF = "{http://www.w3.org/1999/xlink}href"
GLUCOSE = {"marker": "glucose", "unit": "mg/dL", "reference_sd": 12, "prior": normal(0, 0.02)}
BILIRUBIN = {"marker": "bilirubin", "unit": "mg/dL"}
LOG_LINK = {**BILIRUBIN, "transform": [{"kind": "log"}], "range": {"lower": 0.3, "upper": 30}, "prior": normal(1, 0.5)}
VALUE_AND_SLOPE = [
    {**BILIRUBIN, "prior": normal(0, 0.25)},
    {**BILIRUBIN, "feature": "slope", "time_unit": "year", "prior": normal(0, 0.15)},
]
DIVERGING = {
    "trajectories": [{"subject": "A", "coefficients": [1, 0]}, {"subject": "B", "coefficients": [1, 0.5]}],
    "time_unit": "year",
    "follow_up": 5,
}
CAUSES = ["death", "transplant"]
# The log hazard ratio per mg/dL is N(0.3, 0.1²) for death and N(-0.2, 0.2²) for transplant.
COMPETING = [
    {**BILIRUBIN, "cause": "death", "prior": normal(0.3, 0.1)},
    {**BILIRUBIN, "cause": "transplant", "prior": normal(-0.2, 0.2)},
]
# It is N(0.5, 0.1²), plus N(-0.1, 0.05²) for each year.
WANING = [
    {**BILIRUBIN, "prior": normal(0.5, 0.1)},
    {**BILIRUBIN, "time_unit": "year", "over_time": {"kind": "linear"}, "prior": normal(-0.1, 0.05)},
]
TUMOR = {"marker": "SLD", "unit": "mm"}
REGROWING = {
    "trajectories": [
        {"subject": subject, "stein_fojo": {"baseline": 60, "shrinkage_rate": 2, "growth_rate": growth}}
        for subject, growth in (("A", 0.1), ("B", 0.3))
    ],
    "time_unit": "year",
    "follow_up": 3,
}


def document(operation, **body):
    reply = reply_to(operation, body)
    assert reply.status == 200, (reply.body, reply.fault)
    return reply.body


@cache
def _html_report(request):
    return document("report", **json.loads(request))


def html_report(body):
    """Written once for all the tests that read it."""
    return _html_report(json.dumps(body, sort_keys=True))


class Drawing:
    def __init__(self, svg, outlines=None):
        self.root = ElementTree.fromstring(svg)
        self.texts = [text.text for text in self.root.iter(f"{SVG}text")]
        self.text = " ".join(self.texts)
        self.outlines = outlines or {f"#{path.get('id')}": path.get("d") for path in self.root.iter(f"{SVG}path")}

    def panels(self):
        return [Drawing(ElementTree.tostring(group), self.outlines) for group in self.groups("axes_")]

    def groups(self, prefix):
        return [group for group in self.root.iter(f"{SVG}g") if group.get("id", "").startswith(prefix)]

    def ticks(self, axis):
        """Each label's position on the page."""
        return {
            next(tick.iter(f"{SVG}text")).text: float(next(tick.iter(f"{SVG}use")).get(axis))
            for tick in self.groups(f"{axis}tick_")
        }

    def paths(self, style):
        """The vertices of each line or area inside the axes that is drawn in this style."""
        clipped = [inner for outer in self.root.iter() if outer.get("clip-path") for inner in outer.iter()]
        return [
            [
                (float(x) + float(shape.get("x", 0)), float(y) + float(shape.get("y", 0)))
                for x, y in re.findall(r"(-?[\d.]+) (-?[\d.]+)", shape.get("d") or self.outlines[shape.get(HREF)])
            ]
            for shape in clipped
            if style in shape.get("style", "")
        ]


class Report(HTMLParser):
    """`text` and `rows` hold the words and the table rows inside each element that has an id."""

    def __init__(self, html):
        super().__init__()
        self.text, self.rows, self.tags, self.links, self.figures, self._open = {}, {}, set(), [], [], []
        self.feed(html.decode())

    def handle_starttag(self, tag, attributes):
        attributes = dict(attributes)
        self.tags.add(tag)
        self.links += [attributes[key] for key in ("src", "href") if key in attributes]
        if tag == "img":
            self.figures.append(Drawing(base64.b64decode(attributes["src"].partition(",")[2])))
        if tag not in ("img", "meta"):
            self._open.append((tag, attributes.get("id")))
        for _, name in self._open:
            if name and tag == "tr":
                self.rows.setdefault(name, []).append([])
            elif name and tag in ("td", "th"):
                self.rows[name][-1].append("")

    def handle_endtag(self, tag):
        assert self._open.pop()[0] == tag

    def handle_data(self, data):
        in_cell = any(tag in ("td", "th") for tag, _ in self._open)
        for name in filter(None, (name for _, name in self._open)):
            self.text[name] = self.text.get(name, "") + data
            if in_cell:
                self.rows[name][-1][-1] += data.replace("\u00a0", " ").strip("\n")
