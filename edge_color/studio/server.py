"""Serving the studio from a thread beside the loop."""

import ipaddress
import os
import secrets
import socket
import sys
import threading
import time
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import uvicorn

from edge_color.errors import InputError, UnavailableError
from edge_color.files import check_output
from edge_color.runtime.pipeline import Pipeline
from edge_color.runtime.result import Result
from edge_color.studio.feed import ProcessedFrame
from edge_color.studio.guard import Guard
from edge_color.studio.routes import build_app
from edge_color.studio.saving import OutputFiles
from edge_color.studio.state import StudioState
from edge_color.studio.view import LiveView
from edge_color.targets.settings import TargetSettings
from edge_color.video.frame import Frame, Source
from edge_color.video.loop import Meter

MAX_CONNECTIONS = 200
FAREWELL_SECONDS = 0.6
"""Three of a page's polls, so that it hears of the stop and does not blame the network."""


def _listen(address: str) -> tuple[str, socket.socket]:
    host, _, port = address.rpartition(":")
    host = host.strip("[]") or "127.0.0.1"
    if not port.isdecimal() or int(port) > 65535:
        raise InputError(f"Give --serve as PORT or HOST:PORT, such as 8000, not {address!r}.")
    try:
        family = socket.AF_INET6 if ":" in host else socket.AF_INET
        listener = socket.create_server((host, int(port)), family=family)
    except OSError as error:
        reason = os.strerror(code).lower() if (code := error.errno or 0) > 0 else "unknown host"
        raise UnavailableError(
            f"Cannot serve on port {port} of {host}: {reason}; choose another with --serve."
        ) from error
    # asyncio sets this only on its own sockets. Without it, each answer's body waits 40 ms.
    listener.setsockopt(socket.IPPROTO_TCP, socket.TCP_NODELAY, 1)
    return host, listener


class Studio:
    """A sink. `url` opens the page, and holds the token if one is needed."""

    def __init__(
        self, address: str, view: LiveView, pipeline: Pipeline, files: OutputFiles
    ) -> None:
        host, listener = _listen(address)
        self.view, self.state = view, StudioState(view, pipeline, files)
        bound, port = ipaddress.ip_address(listener.getsockname()[0]), listener.getsockname()[1]
        token = None if bound.is_loopback else secrets.token_urlsafe(18)
        shown = (
            socket.gethostname() if bound.is_unspecified else f"[{host}]" if ":" in host else host
        )
        self.url = f"http://{shown}:{port}/" + (f"?token={token}" if token else "")
        config = uvicorn.Config(
            build_app(view, self.state, Guard(host, port, token)),
            log_config=None,
            log_level="error",
            access_log=False,
            lifespan="off",
            ws="none",
            proxy_headers=False,
            limit_concurrency=MAX_CONNECTIONS,
        )
        self._server = uvicorn.Server(config)
        self._thread = threading.Thread(
            None, self._server.run, "edge-color-studio", ([listener],), daemon=True
        )
        self._thread.start()

    def write(self, number: int, frame: Frame, result: Result) -> None:
        self.view.latest = ProcessedFrame(number, frame, result)
        if number == 0:  # Any sooner, and the first frame would wait for numba's compiler lock.
            self.state.warm_up()

    def close(self) -> None:
        self.view.close()
        if self._server.server_state.connections:
            time.sleep(FAREWELL_SECONDS)
        self._server.should_exit = True
        self._thread.join(1)  # a stalled viewer would keep it for ever
        self.state.close()


def open_studio(
    address: str,
    source: Source,
    pipeline: Pipeline,
    meter: Meter,
    output: Path | None,
    overwrite: bool,
    page: str = "",
    *,
    options: Mapping[str, Any] | None = None,
    config_path: Path | None = None,
) -> Studio:
    """`output` is for the palette. A saved config holds `options`, under the page's changes."""
    if output:
        check_output(output, overwrite=overwrite, inputs=source.files)
    pipeline.configure(targets=pipeline.targets or TargetSettings())
    files = OutputFiles(output, config_path, overwrite, options)
    studio = Studio(address, LiveView(source, pipeline, meter), pipeline, files)
    # This goes past the filter on standard error, which would hide the token.
    print(f"Studio: {studio.url}{page}", file=sys.__stderr__, flush=True)
    return studio
