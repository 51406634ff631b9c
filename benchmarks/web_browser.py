"""A server process and a browser for the web app's benchmarks."""

import shutil
import subprocess
import sys
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from playwright.sync_api import Browser, ViewportSize, sync_playwright

LAPTOP_VIEWPORT: ViewportSize = {"width": 1366, "height": 720}


@contextmanager
def start_server(directory: Path) -> Iterator[str]:
    """Serve `directory` on a free loopback port, and yield the server's URL."""
    command = [sys.executable, "-m", "inkgrade", "serve", str(directory), "--port", "0", "--workers", "1"]
    with subprocess.Popen(command, stdout=subprocess.PIPE, text=True) as server:
        try:
            assert server.stdout
            yield server.stdout.readline().strip()
        finally:
            server.kill()


@contextmanager
def launch_chromium() -> Iterator[Browser]:
    with sync_playwright() as playwright:
        yield playwright.chromium.launch(executable_path=shutil.which("chromium"), args=["--disable-gpu"])
