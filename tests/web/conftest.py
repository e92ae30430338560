import shutil

import pytest
from playwright.sync_api import expect, sync_playwright

from tests.pictures import encoded
from tests.serving import serving
from tests.web.actions import BIRDS, store

# Without these, Chromium calls home in the background.
QUIET = ["--disable-background-networking", "--disable-component-update", "--disable-quic"]

expect.set_options(timeout=20_000)


# Not for the session: Playwright's event loop would get in the way of other tests' asyncio.run.
@pytest.fixture(scope="module")
def browser():
    names = "chromium-headless-shell", "chromium", "chromium-browser"  # The first is the quickest.
    program = next(filter(None, map(shutil.which, names)), None)
    if not program:
        pytest.skip("needs Chromium on the PATH")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=QUIET)


def _visit(browser, **device):
    """A new visitor's page. A script error, or anything the CSP blocks, fails the test."""
    with browser.new_context(reduced_motion="reduce", locale="en-US", **device) as context:
        page, faults = context.new_page(), []
        page.on("pageerror", faults.append)
        page.on("console", lambda line: "Security Policy" in line.text and faults.append(line.text))
        yield page
        assert faults == []


@pytest.fixture
def page(browser):
    yield from _visit(browser)


@pytest.fixture
def phone(browser):
    yield from _visit(
        browser, viewport={"width": 360, "height": 640}, has_touch=True, is_mobile=True
    )


@pytest.fixture(scope="module")
def stocked(tmp_path_factory, bundle):
    """A service with a photo per name below, and 70 of birds: more than one page of them."""
    names = ["dog+chair", "cat+chair", "cat", "dog", "chair", "cat+chair+person"]
    files = BIRDS | {f"{name}.png": encoded(*name.split("+")) for name in names}
    with serving(tmp_path_factory.mktemp("data"), bundle) as service:
        store(service, files)
        yield service
