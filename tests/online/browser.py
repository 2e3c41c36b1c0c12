"""Real Chromium as a rater."""

import shutil
from contextlib import contextmanager

from tests.needs import missing

LAPTOP = {"viewport": {"width": 1366, "height": 650}}
TABLET = {"viewport": {"width": 810, "height": 1010}, "has_touch": True, "is_mobile": True}
_ONLY_LOOPBACK = ["--no-proxy-server", "--host-resolver-rules=MAP * ~NOTFOUND, EXCLUDE 127.0.0.1"]
_GUARD_MS = 320  # A page takes no press that comes sooner.


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    path = shutil.which("chromium") or shutil.which("chromium-browser") or shutil.which("google-chrome")
    if path is None:
        missing("Chromium")
    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=_ONLY_LOOPBACK)
        yield browser
        browser.close()


class Visitor:
    def __init__(self, browser, link, device=LAPTOP, **options):
        self.page = browser.new_context(**device, **options).new_page()
        self.page.set_default_timeout(120_000)
        self.errors = []
        self.requested = []
        self.page.on("pageerror", lambda error: self.errors.append(error))
        self.page.on("request", lambda request: self.requested.append(request.url))
        self.page.goto(link)

    def reach(self, name):
        """The next page of this kind, which is not one that was reached before."""
        found = self.page.wait_for_selector(f"[data-page={name}]:not([data-reached])")
        found.evaluate("node => node.dataset.reached = 1")
        if name != "thanks":
            self.page.wait_for_timeout(_GUARD_MS)
        return found

    def keys(self, name, *keys):
        self.reach(name)
        for key in keys:
            self.page.keyboard.press(key)
