"""A real server in its own process, and Chromium."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

import psutil
import pytest

QUIET = [
    "--disable-gpu",
    "--disable-quic",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--no-proxy-server",
]


@contextmanager
def chromium():
    path = next(filter(None, map(shutil.which, ["chromium", "chromium-browser"])), None)
    if path is None:
        give_up = pytest.fail if os.environ.get("ZEODIFF_REQUIRE_BROWSER") == "1" else pytest.skip
        give_up("needs chromium on PATH")
    from playwright.sync_api import sync_playwright

    with sync_playwright() as playwright:
        browser = playwright.chromium.launch(executable_path=path, args=QUIET)
        yield browser
        browser.close()


class RunningServer:
    def __init__(self, folder):
        self.folder, self.port = folder, 0
        self.start()

    def start(self):
        """Again on the same port, as a user would find it."""
        command = ["zeodiff", "serve", str(self.folder), "--port", str(self.port), "--no-browser"]
        self.process = psutil.Popen([sys.executable, "-m", *command], stdout=subprocess.PIPE)
        printed = self.process.stdout.readline().decode()
        self.url, self.origin, self.port = re.search(r"((http://.*:(\d+))/\S+)", printed).groups()

    def kill(self):
        """With SIGKILL. It returns the workers, which have to end by themselves."""
        workers = self.process.children(recursive=True)
        self.process.kill()
        self.process.wait()
        self.process.stdout.close()
        return workers
