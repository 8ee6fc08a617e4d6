import asyncio
import http.client
import json
import os
import socket
from urllib.parse import urlsplit

import cv2
import numpy as np
import pytest
from starlette.requests import Request

from edge_color.pictures import write_picture
from edge_color.studio.feed import Feed, ProcessedFrame
from edge_color.studio.guard import Guard
from tests.scenes import distance, noise, refusal
from tests.studio.footage import folder, scene

JSON = {"Content-Type": "application/json"}


def ask(url, path, body=None, headers=None):
    connection = http.client.HTTPConnection(urlsplit(url).netloc, timeout=60)
    connection.request("GET" if body is None else "POST", path, body, headers or {})
    response = connection.getresponse()
    return response.status, response.read()


def test_what_other_programs_read(start):
    url = start(filter="red", paint="mask").url
    assert json.loads(ask(url, "/blobs.json")[1])["blobs"][0]["name"] == "red"
    assert json.loads(ask(url, "/targets.json")[1])["targets"][0]["center"] == [40, 45]
    status = json.loads(ask(url, "/status.json")[1])
    assert (status["state"], status["order"], status["paint"]) == ("playing", "bgr", "mask")
    assert [each["name"] for each in status["classes"] if each["chosen"]] == ["red"]
    mask, boxes, original = (
        cv2.VideoCapture(f"{url}{name}.mjpg").read()[1] for name in ("stream", "boxes", "original")
    )
    assert distance(original, scene()) < 4
    assert np.ptp(mask, axis=2).max() < 10 < np.ptp(boxes, axis=2).max()


def test_bad_requests_are_refused(start):
    url, undo = start(output=None).url, '{"name": "undo"}'
    for status, *request in [
        (403, "/status.json", None, {"Host": "other.example"}),
        (403, "/stream.mjpg", None, {"Sec-Fetch-Site": "cross-site"}),
        (403, "/edit", undo, {**JSON, "Origin": "http://other.example"}),
        (415, "/edit", undo, {"Content-Type": "text/plain"}),
        (413, "/edit", "", {**JSON, "Content-Length": "9999999"}),
        (400, "/edit", "{", JSON),
        (400, "/edit", '{"name": "set_margin", "arguments": {"margin": NaN}}', JSON),
        (400, "/edit", '{"name": "undo", "arguments": {"self": 1}}', JSON),
        (400, "/edit", '{"name": "save_palette", "arguments": {"path": "chosen.json"}}', JSON),
        (400, "/edit", '{"name": "save_config"}', JSON),
        (400, "/palette.json", None, None),
        (404, "/../server.py", None, None),
        (200, "/edit", undo, JSON),
    ]:
        assert ask(url, *request)[0] == status, request


@pytest.mark.parametrize(
    ("query", "cookie", "status"),
    [
        ("", "", 401),
        ("token=wrong%C3%A9", "", 401),
        ("token=right", "", None),
        ("", "edge-color-80=right", None),
    ],
)
def test_beyond_loopback_a_token_is_needed(query, cookie, status):
    headers = [(b"host", b"192.0.2.7"), (b"cookie", cookie.encode())]
    scope = {
        "type": "http",
        "method": "GET",
        "path": "/stream.mjpg",
        "query_string": query.encode(),
        "headers": headers,
    }
    refused = Guard("0.0.0.0", 80, "right").refusal(Request(scope))
    assert (refused and refused[0]) == status


def test_a_port_in_use_is_named():
    with socket.create_server(("127.0.0.1", 0)) as taken:
        port = taken.getsockname()[1]
        assert f"{port} of 127.0.0.1: address already in use" in refusal(
            "stream", "--demo", "--serve", port
        )


def test_ten_viewers_cost_one_encode_a_frame():
    latest = [ProcessedFrame(0, None, None)]
    feed = Feed(lambda: latest[0], lambda each: noise(32, 32, 3, seed=each.number))

    async def watch():
        stalled, *viewers = everyone = [feed.mjpeg() for _ in range(10)]
        await asyncio.gather(*map(anext, everyone))
        assert feed.encodes == 0
        for number in range(5):
            latest[0] = ProcessedFrame(number, None, None)
            (shown,) = set(await asyncio.gather(*map(anext, viewers)))
        assert await anext(stalled) == shown

    asyncio.run(watch())
    assert feed.encodes == 5


def test_a_picture_whose_name_is_not_text_is_still_shown(start):
    write_picture(os.fsdecode(b"pictures/caf\xe9.png"), scene())
    assert ask(start(folder(0)).url, "/state.json")[0] == 200
