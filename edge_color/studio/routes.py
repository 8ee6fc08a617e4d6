"""The studio's URLs. None takes a path on the device.

The page holds no connection open. A browser allows six to one host, for all its windows together.
"""

import json
from collections.abc import Callable
from pathlib import Path
from typing import Any
from urllib.parse import quote

from pydantic import BaseModel, Field, ValidationError
from starlette.applications import Starlette
from starlette.concurrency import run_in_threadpool
from starlette.requests import Request
from starlette.responses import (
    FileResponse,
    PlainTextResponse,
    Response,
    StreamingResponse,
)
from starlette.routing import Mount, Route
from starlette.staticfiles import StaticFiles
from starlette.types import ASGIApp

from edge_color.errors import EdgeColorError
from edge_color.studio.feed import BOUNDARY, Feed, jpeg
from edge_color.studio.guard import Guard
from edge_color.studio.state import StudioState
from edge_color.studio.view import MAX_BLOBS, LiveView
from edge_color.video.records import blob_record, target_record

PAGE = Path(__file__).parent / "page"
FROZEN_QUALITY = 92
PICTURE_WAIT_SECONDS = 0.1


class Edit(BaseModel):
    name: str
    arguments: dict[str, Any] = {}
    key: str | None = Field(None, max_length=40)


def _json_response(value: Any) -> Response:
    """Starlette's own would fail on a file name that is not UTF-8. This escapes it."""
    return Response(json.dumps(value), media_type="application/json")


def _json(path: str, answer: Callable[[Request], Any]) -> Route:
    return Route(path, lambda request: _json_response(answer(request)))


def _download(text: str, name: str, media_type: str) -> Response:
    saving = f"attachment; filename*=utf-8''{quote(name, errors='replace')}"
    return Response(text, media_type=media_type, headers={"Content-Disposition": saving})


def _feed_routes(name: str, feed: Feed) -> list[Route]:
    async def picture(request: Request) -> Response:
        seen = request.path_params["seen"]
        number, data = await feed.next_jpeg(seen - 1, PICTURE_WAIT_SECONDS)
        if number in (seen - 1, -1):
            return Response(status_code=204)
        return Response(data, media_type="image/jpeg", headers={"Frames": str(number + 1)})

    kind = f"multipart/x-mixed-replace; boundary={BOUNDARY}"
    return [
        Route(f"/{name}.mjpg", lambda _: StreamingResponse(feed.mjpeg(), media_type=kind)),
        Route(f"/{name}/after/{{seen:int}}.jpg", picture),
    ]


def _explain(request: Request, error: Exception) -> Response:
    if isinstance(error, ValidationError):
        fault = error.errors()[0]
        return PlainTextResponse(f"{'.'.join(map(str, fault['loc']))}: {fault['msg']}.", 400)
    if isinstance(error, OSError):
        return PlainTextResponse(f"Cannot write the file: {error.strerror}; use Download.", 400)
    return PlainTextResponse(str(error), 400)


def build_app(view: LiveView, state: StudioState, guard: Guard) -> ASGIApp:
    def status(request: Request) -> dict[str, Any]:
        return {**view.status(), **state.summary()}

    def page_state(request: Request) -> dict[str, Any]:
        snapshot = state.snapshot(request.query_params.get("version"))
        return {**snapshot, "live": status(request)}

    async def edit(request: Request) -> Response:
        asked = Edit.model_validate_json(await request.body())
        await run_in_threadpool(state.apply, asked.name, asked.arguments, asked.key)
        return _json_response(await run_in_threadpool(page_state, request))

    def blobs(request: Request) -> dict[str, Any]:
        latest = view.newest()
        return blob_record(*latest, latest.result.blobs[:MAX_BLOBS])

    def frozen(request: Request) -> Response:
        picture = state.frame(request.path_params["key"]).picture
        return Response(jpeg(picture, FROZEN_QUALITY), media_type="image/jpeg")

    def tint(request: Request) -> Response:
        return Response(state.tint(request.path_params["key"]), media_type="image/png")

    def palette(request: Request) -> Response:
        return _download(state.palette().to_json(), state.files.palette_name, "application/json")

    def config(request: Request) -> Response:
        return _download(state.config(), state.files.config_name, "application/toml")

    routes = [
        Route("/", lambda _: guard.with_cookie(FileResponse(PAGE / "index.html"))),
        *(route for name, feed in view.feeds.items() for route in _feed_routes(name, feed)),
        _json("/status.json", status),
        _json("/blobs.json", blobs),
        _json("/targets.json", lambda _: target_record(*view.newest())),
        _json("/state.json", page_state),
        _json("/spelling.json", lambda request: state.spelling(request.query_params.get("of", ""))),
        Route("/edit", edit, methods=["POST"]),
        Route("/palette.json", palette),
        Route("/config.toml", config),
        Route("/frames/{key}.jpg", frozen),
        Route("/frames/{key}/tint.png", tint),
        Mount("/", StaticFiles(directory=PAGE)),
    ]
    explained = dict.fromkeys((EdgeColorError, ValidationError, OSError), _explain)
    return guard.around(Starlette(routes=routes, exception_handlers=explained))
