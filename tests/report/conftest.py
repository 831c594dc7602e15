import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from aiesim.api.reports import write_html

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)


@pytest.fixture(scope="module")
def browser():
    if not CHROMIUM:
        pytest.skip("needs Chromium")
    expect.set_options(timeout=30_000)  # a busy machine must not fail a test
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=CHROMIUM, args=["--disable-background-networking"])


@pytest.fixture
def show(browser, tmp_path):
    """Opens a result's page. The test also fails on a console error, or on any request but the page's own."""
    trouble, page, path = [], browser.new_page(offline=True), tmp_path / "report.html"
    page.on("console", lambda message: message.type != "error" or trouble.append(message.text))
    page.on("pageerror", lambda error: trouble.append(error.stack))
    page.on("request", lambda request: request.url == path.as_uri() or trouble.append(request.url))

    def opened(result, width=1240, scheme="light"):
        write_html(result, path)
        page.set_viewport_size({"width": width, "height": 900})
        page.emulate_media(color_scheme=scheme)
        page.goto(path.as_uri())
        return page

    yield opened
    page.close()
    assert trouble == []
