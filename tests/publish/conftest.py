"""The last built site, served under a sub-path and read in Chromium."""

from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from threading import Thread

import pytest
from playwright.sync_api import expect, sync_playwright

from linfuse.publish.pdf import find_chromium

# On a busy machine, a page full of equations takes longer than the default five seconds.
expect.set_options(timeout=30_000)


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *_):
        pass


@pytest.fixture(scope="module")
def browser(built, missing):
    if not find_chromium():
        missing("browser tests need Chromium on the PATH, or named by $CHROMIUM")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=find_chromium())


@pytest.fixture(scope="module")
def site(built):
    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(QuietHandler, directory=built)
    ) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/html/"
        server.shutdown()


@pytest.fixture
def page(browser, site):
    """A phone-sized page that must end with no stray request, dead file or script error."""
    page, faults = browser.new_page(viewport={"width": 360, "height": 740}), []

    def block(route):
        faults.append(route.request.url)
        route.abort()

    page.route(lambda url: not url.startswith(site), block)
    page.on("response", lambda response: response.ok or faults.append(response.url))
    page.on("pageerror", lambda error: faults.append(error.message))
    yield page
    page.close()
    assert faults == []
