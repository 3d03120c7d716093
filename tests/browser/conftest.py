"""Fixtures for a browser and the built book. If either is missing, tests skip with the reason."""

import os
import threading
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer

import pytest
from playwright.sync_api import sync_playwright

from ebmlib.publish.browser import QUIET_FLAGS, find_browser
from tests.browser.pages import BUILD, assert_no_errors, open_tab


def skip_or_fail(reason):
    (pytest.fail if os.environ.get("EBMLIB_NO_SKIPS") else pytest.skip)(reason)


@pytest.fixture(scope="session")
def built():
    """A function that returns a path under _build, given the command that builds it."""

    def get_path(name, command):
        if not (BUILD / name).exists():
            skip_or_fail(f"There is no _build/{name}. Run: {command}")
        return BUILD / name

    return get_path


@pytest.fixture(scope="session")
def site(built):
    return built("html", "make book")


@pytest.fixture(scope="module")
def browser():
    try:
        executable = find_browser()
    except FileNotFoundError as error:
        skip_or_fail(str(error))
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=executable, args=QUIET_FLAGS)


@pytest.fixture(scope="session")
def served(site):
    """The book's URL on a local server, under a sub-path as on GitHub Pages."""

    class QuietHandler(SimpleHTTPRequestHandler):
        def log_message(self, *_):
            pass

    with ThreadingHTTPServer(
        ("127.0.0.1", 0), partial(QuietHandler, directory=site.parent)
    ) as server:
        threading.Thread(target=server.serve_forever, daemon=True).start()
        yield f"http://127.0.0.1:{server.server_port}/{site.name}"
        server.shutdown()


@pytest.fixture(scope="session")
def axe(built):
    return built("axe/node_modules/axe-core/axe.min.js", "npm install --prefix _build/axe axe-core")


@pytest.fixture
def visit(browser):
    """A function that calls `open_tab`. After the test, the tab must have no errors."""
    tabs = []

    def open_and_record_tab(url, **options):
        tabs.append(open_tab(browser, url, **options))
        return tabs[-1]

    yield open_and_record_tab
    for tab in tabs:
        tab.close()
    for tab in tabs:
        assert_no_errors(tab)
