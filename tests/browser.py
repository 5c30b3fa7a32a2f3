"""Chromium's headless shell, driven by Playwright. The whole browser would spend much more CPU on each test."""

import shutil
from contextlib import contextmanager

# Without these, Chromium calls its maker's hosts as it starts.
OFFLINE = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright  # Installed only for the system tests.

    with (
        sync_playwright() as playwright,
        playwright.chromium.launch(executable_path=shutil.which("chromium-headless-shell"), args=OFFLINE) as browser,
    ):
        yield browser
