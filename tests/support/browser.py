"""The system's Chromium, driven by playwright, on a dashboard."""

import os
import shutil
from contextlib import contextmanager

import pytest
from playwright.sync_api import expect, sync_playwright

DESKTOP = {"width": 1280, "height": 800}
PHONE = {"width": 375, "height": 740}
_PATIENCE_MILLISECONDS = 120_000
_UNFINISHED = ".loading, [aria-busy=true], hubbub-chart:not([data-drawn])"
# Resolves when the page shows something, and nothing that matches the selector.
_UNTIL_NONE = """unfinished => new Promise((resolve) => {
  const main = document.querySelector("main");
  const check = () => main.querySelector(".card") && !main.querySelector(unfinished) && resolve();
  new MutationObserver(check).observe(main, { subtree: true, childList: true, attributes: true });
  check();
})"""
_GO = """hash => location.hash === hash || new Promise((resolve) => {
  addEventListener("hashchange", () => resolve(), { once: true });
  location.hash = hash;
})"""


class Tab:
    """Notes every complaint of the page, and every request that it makes."""

    def __init__(self, page, url):
        self.page, self.url = page, url
        self.complaints, self.requests = [], []
        page.set_default_timeout(_PATIENCE_MILLISECONDS)
        page.on("console", lambda message: self.complaints.append(message.text))
        page.on("pageerror", lambda error: self.complaints.append(str(error)))
        page.on("request", lambda request: self.requests.append(request.url))

    def open(self, path):
        """Follow a link to `path`, loading the dashboard first if need be."""
        if self.page.url == "about:blank":
            self.page.goto(f"{self.url}/#{path}", wait_until="domcontentloaded")
        else:
            self.page.evaluate(_GO, f"#{path}")
        self.settle()

    def settle(self):
        self.page.evaluate(_UNTIL_NONE, _UNFINISHED)

    def choose(self, label, value):
        self.page.get_by_role("combobox", name=label).select_option(value)
        self.settle()

    def press(self, slider, key, within=None):
        (within or self.page).get_by_role("slider", name=slider, exact=True).press(key)
        self.settle()

    def card(self, title):
        heading = self.page.get_by_role("heading", name=title, exact=True, level=2)
        return self.page.locator(".card", has=heading)

    def figure(self, label):
        term = self.page.locator("dt").get_by_text(label, exact=True)
        return self.page.locator(".figures > div", has=term).locator("dd")

    def rows(self, label):
        """A table's cells, whether or not it is folded away."""
        table = self.page.locator(f'.scroller[aria-label="{label}"] tbody')
        return table.evaluate(
            "body => [...body.rows].map(row => [...row.cells].map(c => c.textContent.trim()))"
        )

    def download(self):
        with self.page.expect_download() as started:
            self.page.get_by_role("link", name="Download CSV").click()
        return started.value.path().read_text(encoding="utf-8-sig")

    def overflows(self):
        return self.page.evaluate("document.documentElement.scrollWidth > innerWidth")

    def assert_clean(self):
        outside = [url for url in self.requests if not url.startswith(f"{self.url}/")]
        assert not self.complaints + outside, self.complaints + outside


@contextmanager
def chromium():
    """Close it soon: while playwright runs, its thread cannot start another event loop."""
    binary = next(filter(None, map(shutil.which, ("chromium", "chromium-browser"))), None)
    if binary is None:
        (pytest.fail if "CI" in os.environ else pytest.skip)("Chromium is not installed")
    expect.set_options(timeout=_PATIENCE_MILLISECONDS)
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=binary) as b:
        yield b


@contextmanager
def tab_on(browser, url, viewport=DESKTOP, **options):
    with browser.new_context(viewport=viewport, **options) as context:
        yield Tab(context.new_page(), url)
