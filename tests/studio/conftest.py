import re
import subprocess
import threading
from contextlib import ExitStack
from pathlib import Path

import pytest
from playwright.sync_api import expect, sync_playwright

import edge_color as ec
from edge_color.studio.server import open_studio
from edge_color.video.loop import Meter, run
from tests.scenes import COMMAND, until
from tests.studio.footage import footage
from tests.studio.pages import QUIET

expect.set_options(timeout=60_000)


@pytest.fixture(autouse=True)
def own_drafts(tmp_path, monkeypatch):
    monkeypatch.setenv("XDG_STATE_HOME", str(tmp_path / ".state"))


class Running:
    """A studio and its loop, in this process. As a sink, it ends the loop when told to."""

    def __init__(self, source=None, output="ball.json", port=0, files=None, **settings):
        source, meter, self._stopping = source or footage(), Meter(), False
        self.pipeline = ec.Pipeline(**{"order": "bgr", **settings})
        studio = open_studio(
            str(port), source, self.pipeline, meter, output and Path(output), False, **files or {}
        )
        self.url, self.view, self.state = studio.url, studio.view, studio.state
        arguments = source, self.pipeline, [meter, studio, self], None, True
        self._loop = threading.Thread(target=run, args=arguments, daemon=True)
        self._loop.start()
        until(lambda: self.view.latest, 240)

    def edit(self, edit, /, **arguments):
        self.state.apply(edit, arguments)

    def settled(self):
        until(lambda: not self.state.snapshot()["busy"])
        return self.state.snapshot()

    def write(self, *processed):
        if self._stopping:
            raise KeyboardInterrupt

    def close(self):
        """The loop calls this as it ends."""

    def stop(self):
        self._stopping = True
        self._loop.join()
        self.pipeline.close()


@pytest.fixture
def start():
    with ExitStack() as stack:

        def start(*arguments, **settings):
            stack.callback((running := Running(*arguments, **settings)).stop)
            return running

        yield start


@pytest.fixture
def serve():
    """Runs a command that serves the studio. Gives its process, and the address that it prints."""
    with ExitStack() as stack:

        def serve(*arguments, prefix=()):
            command = [*prefix, *COMMAND, *map(str, arguments)]
            process = subprocess.Popen(command, stderr=subprocess.PIPE, text=True)
            stack.enter_context(process)
            stack.callback(process.kill)
            lines = (re.match(r"Studio: (\S+)", line) for line in process.stderr)
            return process, next(filter(None, lines))[1]

        yield serve


@pytest.fixture(scope="module")
def playwright():
    with sync_playwright() as playwright:
        yield playwright


@pytest.fixture(scope="module")
def chromium(playwright, need):
    return playwright.chromium.launch(executable_path=need("chromium"), args=QUIET)


@pytest.fixture
def visit(chromium):
    """Opens pages as windows of one browser profile, and fails on any script error in them."""
    faults, contexts = [], []

    def visit(url, **options):
        if not contexts:
            small = {"viewport": {"width": 900, "height": 640}}
            contexts.append(chromium.new_context(**{**small, **options}))
            contexts[0].set_default_timeout(60_000)
        page = contexts[0].new_page()
        page.on("pageerror", lambda error: faults.append(error))
        page.on("dialog", lambda dialog: faults.append(dialog))
        page.goto(url)
        return page

    yield visit
    for context in contexts:
        context.close()
    assert not faults
