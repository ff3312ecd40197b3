"""Starting `tf-faces app`, and a real Chromium to drive it. The benchmark of the page uses these too."""

import os
import re
import shutil
import subprocess
import sys
from contextlib import contextmanager

from playwright.sync_api import sync_playwright

CHROMIUM = next(filter(None, map(shutil.which, ("chromium", "chromium-browser", "google-chrome"))), None)
_FLAGS = [
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
    "--enable-unsafe-swiftshader",
]


@contextmanager
def app(scratch):
    """Yields its address. Its temporary files go below `scratch`."""
    command = [sys.executable, "-m", "tf_faces.cli.main", "app", "--no-browser"]
    with subprocess.Popen(
        command, stdout=subprocess.PIPE, text=True, env=os.environ | {"TMPDIR": str(scratch)}
    ) as server:
        try:
            yield re.search(r"http://[\d.:]+/", server.stdout.readline())[0]
        finally:
            server.terminate()


@contextmanager
def chromium():
    with sync_playwright() as playwright, playwright.chromium.launch(executable_path=CHROMIUM, args=_FLAGS) as browser:
        yield browser


def tab(page, name):
    page.get_by_role("tab", name=name).click()
    return page.locator(f"#{name.lower()}")


def upload(panel, *files):
    panel.locator(".upload input[type=file]").set_input_files(files)
