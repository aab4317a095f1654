import shutil

import pytest
from playwright.sync_api import sync_playwright

from tests.warehouse.report.browsers import firefox_at


def installed(*names):
    return next(filter(None, map(shutil.which, names)), None) or pytest.skip(f"{names[0]} is not installed")


# By module, since Playwright holds the thread's event loop while it lives.
@pytest.fixture(scope="module")
def chromium():
    program = installed("chromium", "chromium-browser")
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=program, args=["--disable-gpu"])


@pytest.fixture(scope="module")
def firefox(tmp_path_factory):
    with firefox_at(installed("firefox", "firefox-esr"), tmp_path_factory.mktemp("firefox")) as send:
        yield send


@pytest.fixture
def poppler():
    installed("pdftotext")
