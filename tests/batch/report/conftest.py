"""Fixtures for the tests of the report. The browser tests are skipped if Chromium is not installed, except in CI."""

import threading
from contextlib import ExitStack
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path

import pytest

from tests.batch.report.helpers import wait_for_images


class CachingHandler(SimpleHTTPRequestHandler):
    """Lets a browser cache images for a year, as a static host does."""

    def end_headers(self):
        self.send_header("Cache-Control", "no-store" if self.path.endswith(".html") else "max-age=31536000")
        super().end_headers()

    def log_message(self, *arguments):
        pass


@pytest.fixture
def server_url(tmp_path):
    """Serve the test's directory on the loopback interface."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(CachingHandler, directory=tmp_path)) as server:
        threading.Thread(target=server.serve_forever, args=(0.01,)).start()
        yield f"http://127.0.0.1:{server.server_port}/"
        server.shutdown()


@pytest.fixture
def open_report(browser, server_url):
    """Return a function that opens a report. A script error or a request to another server fails the test."""
    errors = []

    def check_request(request):
        if not request.url.startswith(("file:", "data:", "blob:", server_url)):
            errors.append(request.url)

    def open_page(path="r.html", width=1200, height=800, *, is_served=False, is_phone=False):
        page = browser.new_page(viewport={"width": width, "height": height}, is_mobile=is_phone, has_touch=is_phone)
        pages.callback(page.close)
        page.on("pageerror", lambda error: errors.append(error))
        page.on("request", check_request)
        page.goto(server_url + path if is_served else Path(path).resolve().as_uri())
        wait_for_images(page)
        return page

    with ExitStack() as pages:
        yield open_page
    assert not errors
