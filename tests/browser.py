"""Debian's Chromium, or any other on PATH. No browser is ever downloaded."""

import shutil
from contextlib import contextmanager

import pytest

needs_chromium = pytest.mark.skipif(not shutil.which("chromium"), reason="chromium is not on PATH")


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        flags = ["--disable-gpu", "--disable-quic"]  # Playwright itself turns the background networking off.
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=flags)
