"""The built site that the checks in a browser open. `FEWSHOT_SITE` names another folder of pages."""

import os
import shutil
from collections.abc import Iterator
from contextlib import contextmanager
from functools import partial
from http.server import SimpleHTTPRequestHandler, ThreadingHTTPServer
from pathlib import Path
from threading import Thread

SITE = Path(os.environ.get("FEWSHOT_SITE", "_build/html")).resolve()
PAGES = sorted(path.relative_to(SITE).as_posix() for path in SITE.glob("book/**/*.html"))
SCREENS = {"desktop": (1300, "light"), "phone": (375, "dark")}


class QuietHandler(SimpleHTTPRequestHandler):
    def log_message(self, *arguments):
        pass


@contextmanager
def serving(folder=SITE, handler=QuietHandler) -> Iterator[str]:
    """The address of a folder, on loopback."""
    with ThreadingHTTPServer(("127.0.0.1", 0), partial(handler, directory=folder)) as server:
        Thread(target=server.serve_forever, daemon=True).start()
        try:
            yield f"http://127.0.0.1:{server.server_port}/"
        finally:
            server.shutdown()


def launch(browser_type, page_cache=False):
    """The `chromium` on the path, or else Playwright's own. Its stripped-down shell has no page cache."""
    path = shutil.which("chromium")
    if not page_cache:
        return browser_type.launch(executable_path=path)
    return browser_type.launch(
        executable_path=path or browser_type.executable_path,
        ignore_default_args=["--disable-back-forward-cache"],
    )


@contextmanager
def chromium():
    from playwright.sync_api import sync_playwright  # `make test` imports this file, and has no Playwright.

    with sync_playwright() as playwright:
        yield launch(playwright.chromium)
