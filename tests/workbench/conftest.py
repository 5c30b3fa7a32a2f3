"""One browser and one service for all the workbench's tests."""

import pytest

from tests.browser import chromium
from tests.workbench.driver import DESKTOP, OPENING, watched

# Notes the last request to each operation. Figures are most of the service's work, so they can be left blank.
SPY = """{
    const real = fetch;
    window.sent = {};
    window.fetch = async (url, options) => {
        const operation = url.split("/").pop();
        if (options.body) window.sent[operation] = JSON.parse(options.body);
        if (operation !== "figures" || !window.blankFigures) return real(url, options);
        const blank = '<svg xmlns="http://www.w3.org/2000/svg" width="9" height="4"/>';
        return new Response(blank, { headers: { "Content-Type": "image/svg+xml" } });
    };
}"""

# Loading the page takes longer than most tests, so they share one, and this puts it back as it opened.
RESET = """async (blankFigures) => {
    const [{ replace }, { blankDraft, openingDraft }] = await Promise.all(
        ["draft/store.js", "page/work.js"].map((module) => import(`./workbench/${module}`)));
    Object.assign(window, { blankFigures });
    document.activeElement.blur();
    for (const draft of [blankDraft(), openingDraft()]) await replace(draft, { anew: true });
}"""


@pytest.fixture(scope="package")
def browser():
    with chromium() as browser:
        yield browser


@pytest.fixture(scope="package")
def shared(browser, service_url):
    with watched(browser, service_url + "/") as bench:
        bench.page.add_init_script(SPY)
        bench.open()
        yield bench


@pytest.fixture
def drawing():
    """Makes `bench` ask the service for its figures."""


@pytest.fixture
def bench(shared, request):
    """The opening screen, with its first example. Its figures are blank, unless the test also uses `drawing`."""
    shared.page.set_viewport_size(DESKTOP)
    shared.page.evaluate(RESET, "drawing" not in request.fixturenames)
    assert shared.intervals()[0] == OPENING
    yield shared
    shared.page.unroute_all(behavior="ignoreErrors")
    faults, shared.faults[:] = shared.faults[:], []
    assert not faults


@pytest.fixture
def own(browser, service_url):
    """A page that is not yet loaded, for a test that changes its clock or the files that it loads."""
    with watched(browser, service_url + "/") as bench:
        yield bench
