"""Driving the workbench as a user does, and the closed forms that its numbers are checked against."""

import base64
import json
import math
import re
from contextlib import contextmanager
from statistics import NormalDist

from jmprior.render.figures.wording import ratio_text

SD = "terms[0].prior.sd"
# Every screen has come, or the page says why it cannot start.
LOADED = "#screens button, #screen > .trouble"
OPENING = "0.549 to 1.82"
HOSTILE = """<img src=x onerror=alert(1)> it's "$HOME" `id` $(id) \\n \\ µ 𝛼 %s"""
TIME_LIMIT = 30_000
DESKTOP, PHONE = {"width": 1400, "height": 900}, {"width": 360, "height": 740}
# Names of the API, indexes from 0, and figures that were not rounded or were rounded to nonsense.
JARGON = re.compile(r"\bnull\b|undefined|NaN|\b[a-z]+_[a-z]+\b|[a-z]\[0\]|\.\d{9}|\b(\d\S*) to \1(?![\d.])|100\.0%")


def between(lower, upper):
    """Two hazard ratios, as the service's figures and report write them."""
    logs = math.log(lower), math.log(upper)
    return " to ".join(ratio_text(log, logs[1] - logs[0]) for log in logs)


def interval(mean, sd, level=0.95):
    """The closed form for a normal log hazard ratio."""
    reach = NormalDist().inv_cdf((1 + level) / 2) * sd
    return between(math.exp(mean - reach), math.exp(mean + reach))


def opening_interval(sd):
    return interval(0, math.hypot(1.2 * sd, 0.4 * 0.15))


def link_to(fields):
    """A version 1 link, which is the shortest way to put a model on the opening screen."""
    return "#v1=" + base64.urlsafe_b64encode(json.dumps(fields).encode()).decode().rstrip("=")


def one_term(fields, **move):
    term = {"marker": "m", "unit": "g", "prior": {"family": "normal", "mean": 0, "sd": 0.3}}
    return {"terms": [term | fields], "contrasts": [{"moves": [move or {"by": 1}]}]}


class Workbench:
    def __init__(self, page, url):
        self.page, self.url, self.faults = page, url, []

    def open(self, fragment=""):
        """Loads the page anew."""
        self.page.goto("about:blank")
        self.page.goto(self.url + fragment)
        self.page.wait_for_selector(LOADED)

    def visit(self, fragment):
        """Follows a link in the page as it is, which is much quicker."""
        arrive = """(hash) => new Promise((done) => {
            addEventListener("hashchange", () => setTimeout(done), { once: true });
            location.hash = hash;
        })"""
        self.page.evaluate(arrive, fragment)

    def reload(self):
        self.page.reload()
        self.page.wait_for_selector(LOADED)

    def screen(self, title):
        self.page.locator("#screens").get_by_role("button", name=title, exact=True).click()

    def example(self, name):
        self.page.select_option("#example", label=name, force=True)

    def field(self, path):
        return self.page.locator(f'[data-path="{path}"]')

    def enter(self, prefix="", /, **values):
        for name, value in values.items():
            field = self.field(f"{prefix}.{name}" if prefix else name)
            if field.evaluate("field => field.tagName") == "SELECT":
                field.select_option(str(value))
            else:
                field.fill(str(value))

    def paste(self, path, text):
        paste = """(field, text) => {
            const clipboardData = new DataTransfer();
            clipboardData.setData("text/plain", text);
            field.dispatchEvent(new ClipboardEvent("paste", { clipboardData, bubbles: true, cancelable: true }));
        }"""
        self.field(path).evaluate(paste, text)

    def upload(self, label, content, name="file.json"):
        self.page.get_by_label(label, exact=True).set_input_files({"name": name, "mimeType": "", "buffer": content})

    def choose(self, name):
        self.page.get_by_role("radio", name=name, exact=True).click()
        self.settle()

    def button(self, name, index=0):
        return self.page.get_by_role("button", name=name, exact=True).nth(index)

    def press(self, name, index=0):
        self.button(name, index).click()

    def unfold(self, index=0, summary="Truncation, range, lag and more"):
        self.page.get_by_text(summary).nth(index).click()

    def tab_to(self, name):
        """Presses Tab until the control with this path or text has the cursor."""
        focused = "() => document.activeElement.dataset.path ?? document.activeElement.textContent"
        for _ in range(120):
            self.page.keyboard.press("Tab")
            if self.page.evaluate(focused) == name:
                return
        raise AssertionError(f"Tab never reached {name}")

    def controls(self, within="#model"):
        """The text of every control, by path."""
        read = """all => all.filter((each) => !["radio", "checkbox"].includes(each.type) || each.checked)
            .map((each) => [each.dataset.path, each.value])"""
        return dict(self.page.locator(f"{within} [data-path]").evaluate_all(read))

    def settle(self):
        """Waits until the screen's answers, in `.answers[data-state]`, are not on their way."""
        self.once_gone(".answers[data-state=waiting]")

    def intervals(self):
        return self.once_gone(".answers[data-state=waiting]", read=".answers .interval")

    def once_gone(self, selector, read=":not(*)"):
        """Waits until nothing matches `selector`, and returns the texts of `read` at that moment.

        Playwright's own waits look again only after pauses of up to half a second, which add up to much of a test.
        """
        wait = """([selector, read, limit]) => new Promise((done, fail) => {
            const look = () => {
                if (document.querySelector(selector)) return;
                observer.disconnect();
                clearTimeout(timer);
                done([...document.querySelectorAll(read)].map((each) => each.innerText));
            };
            const observer = new MutationObserver(look);
            observer.observe(document, { subtree: true, childList: true, attributes: true });
            const timer = setTimeout(() => fail(new Error(`${selector} is still there`)), limit);
            look();
        })"""
        return self.page.evaluate(wait, [selector, read, TIME_LIMIT])

    def text(self, selector):
        return self.page.locator(selector).filter(has_text=re.compile(r"\S")).first.text_content()

    def sees(self, selector, text):
        self.page.locator(selector, has_text=text).first.wait_for()

    def error_at(self, path):
        """The error of a control that is marked and in view."""
        self.once_gone(f'body:not(:has([data-path="{path}"][aria-invalid=true]))')
        assert self.field(path).is_visible()
        return self.page.locator(f'[id="error-{path}"]').first.inner_text()

    def downloaded(self, button):
        with self.page.expect_download() as download:
            self.press(button)
        return download.value.path().read_bytes()

    def has_figure(self):
        assert not self.page.evaluate("() => window.blankFigures"), "Use the fixture `drawing` to see figures."
        self.once_gone("body:not(:has(.figure:not([data-state=waiting])))")
        return self.page.locator(".figure img").is_visible()

    def jargon(self):
        """What the screen says, outside code, that it never should."""
        read = "all => all.map((each) => each.innerText).join('\\n')"
        shown = self.page.locator(".answers, .error, .understood, #rescale-answer, #notice").evaluate_all(read)
        return [match.group() for match in JARGON.finditer(shown)]

    def nameless_controls(self):
        nameless = """() => [...document.querySelectorAll("input, select, textarea, button")]
            .filter((each) => !(each.ariaLabel || each.labels[0]?.textContent || each.matches("button:not(:empty)")))
            .map((each) => each.outerHTML)"""
        return self.page.evaluate(nameless)

    def scrolls_sideways(self):
        return self.page.evaluate("() => document.documentElement.scrollWidth > innerWidth")


@contextmanager
def watched(browser, url):
    """A page that fails its test on a script error, a dialog, a CSP violation or a request to another host."""
    with browser.new_context(viewport=DESKTOP) as context:
        page = context.new_page()
        bench = Workbench(page, url)
        faults = bench.faults
        page.set_default_timeout(TIME_LIMIT)
        page.on("pageerror", lambda error: faults.append(error.stack or error))
        page.on("dialog", faults.append)
        page.on("console", lambda line: "Content Security Policy" in line.text and faults.append(line.text))
        page.on("request", lambda sent: sent.url.startswith((url, "blob:")) or faults.append(sent.url))
        yield bench
        page.unroute_all(behavior="ignoreErrors")
    assert not faults
