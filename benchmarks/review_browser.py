"""Chromium as the page's tests and benchmarks drive it."""

import shutil

from playwright.sync_api import Browser, Playwright

_OFFLINE = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--disable-quic",
    "--no-first-run",
]


def launch(playwright: Playwright) -> Browser:
    return playwright.chromium.launch(executable_path=shutil.which("chromium"), args=_OFFLINE)
