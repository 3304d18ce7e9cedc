"""The browsers on this machine's PATH, for the tests of the page."""

import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import sync_playwright

_PROGRAMS = {
    "chromium": ("chromium", "chromium-browser", "google-chrome"),
    "firefox": ("firefox-esr", "firefox"),
}


@contextmanager
def launched(name):
    if not (path := next(filter(None, map(shutil.which, _PROGRAMS[name])), None)):
        pytest.skip(f"There is no {name} on the PATH.")
    with sync_playwright() as playwright:
        # A stock Firefox speaks WebDriver BiDi, and not Playwright's own protocol.
        # Without its cache of pages, Back loads a page anew, which is the harder case.
        prefs = {"browser.sessionhistory.max_total_viewers": 0}
        own = {"channel": "moz-firefox", "firefox_user_prefs": prefs} if name == "firefox" else {}
        yield getattr(playwright, name).launch(executable_path=path, **own)
