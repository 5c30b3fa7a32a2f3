"""The time from an edit in the workbench to the new numbers, and to the new figure.

Run against a live service: python -m benchmarks.workbench http://127.0.0.1:8000
"""

import statistics
import sys

from tests.browser import chromium

_WARM_UP, _EDITS = 5, 30

# Timed inside the page, from the input event to the end of the first frame that holds each result.
_TIME_ONE_EDIT = """async (sd) => {
  const shown = (selector) => new Promise((done, fail) => {
    const element = document.querySelector(selector);
    const observer = new MutationObserver(() => {
      if (element.dataset.state === "waiting") return;
      observer.disconnect();
      if (element.dataset.state !== "current") fail(new Error(element.innerText));
      requestAnimationFrame(() => setTimeout(() => done(performance.now() - began)));
    });
    observer.observe(element, { attributeFilter: ["data-state"] });
  });
  const field = document.querySelector('[data-path="terms[0].prior.sd"]');
  const times = [shown("#results"), shown(".figure")];
  const began = performance.now();
  field.value = sd;
  field.dispatchEvent(new Event("input", { bubbles: true }));
  return Promise.all(times);
}"""


def measure(url: str) -> dict[str, float]:
    """Median milliseconds over edits to a prior's SD in the opening example, each made once the page is at rest."""
    with chromium() as browser:
        page = browser.new_page(viewport={"width": 1400, "height": 900})
        page.goto(url.rstrip("/") + "/")
        page.wait_for_selector(".figure[data-state=current]")
        times = [page.evaluate(_TIME_ONE_EDIT, f"{0.3 + edit / 100:.2f}") for edit in range(_WARM_UP + _EDITS)]
    numbers, figure = zip(*times[_WARM_UP:], strict=True)
    return {"The numbers on screen": statistics.median(numbers), "The figure on screen": statistics.median(figure)}


if __name__ == "__main__":
    print(measure(sys.argv[1]))
