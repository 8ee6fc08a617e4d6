"""What is reported of a frame, as JSON."""

import json
from collections.abc import Iterable
from functools import lru_cache
from typing import TYPE_CHECKING, Any

from edge_color.video.blob_text import blob_rows
from edge_color.video.frame import Frame

if TYPE_CHECKING:
    from edge_color.runtime.blobs import Blob
    from edge_color.runtime.result import Result
    from edge_color.targets.finder import Target

Record = dict[str, Any]

BLOB_SEPARATORS = (', "center": [', ", ", '], "xyxy": [', ", ", ", ", ", ", "]}, ")


def place_of(number: int, frame: Frame) -> Record:
    """Which frame this is."""
    return {"frame": number, "time": round(frame.unix_time or frame.time, 6)} | (
        {"file": frame.name} if frame.name else {}
    )


def _heading(number: int, frame: Frame, result: "Result") -> Record:
    record = place_of(number, frame) | {"order": result.order}
    if (light := result.light).status != "fixed":
        record["light"] = {"status": light.status, "gains": _rounded(light.gains, 3)}
    return record


def _rounded(values: Iterable[float], places: int) -> list[float]:
    return [round(value, places) for value in values]


def blob_record(number: int, frame: Frame, result: "Result", blobs: Iterable["Blob"]) -> Record:
    fields = [blob._asdict() | {"center": _rounded(blob.center, 3)} for blob in blobs]
    return _heading(number, frame, result) | {"blobs": fields}


@lru_cache(maxsize=8)
def _blob_heads(names: tuple[str, ...]) -> list[str]:
    return [f'{{"name": {json.dumps(name)}, "area": ' for name in names]


def blob_line(number: int, frame: Frame, result: "Result") -> bytes:
    """The JSON of `blob_record` with all blobs, made with no Python object for each."""
    rows = blob_rows(result.blobs.regions, _blob_heads(result.names), BLOB_SEPARATORS)
    heading = json.dumps(_heading(number, frame, result))[:-1].encode()
    return b"".join((heading, b', "blobs": [', rows[: -len(", ")], b"]}\n"))


def target_fields(target: "Target") -> Record:
    angles = {"yaw": target.yaw, "pitch": target.pitch}
    return {
        "id": target.id,
        "name": target.name,
        "center": _rounded(target.center, 2),
        "xyxy": target.xyxy,
        "area": target.area,
        "offset": _rounded(target.offset, 4),
        "velocity": _rounded(target.velocity, 1),
        "age": round(target.age, 3),
        **{key: round(angle, 3) for key, angle in angles.items() if angle is not None},
        "aspect": round(target.aspect, 3),
        "fill": round(target.fill, 3),
        "roundness": round(target.roundness, 3),
    }


def cover_fields(result: "Result") -> Record:
    def shares(cover: dict[str, float]) -> dict[str, float]:
        return {name: round(share, 7) for name, share in cover.items()}  # one pixel of 4K shows

    zones = {name: shares(cover) for name, cover in result.zone_cover.items()}
    return {"cover": shares(result.cover)} | ({"zones": zones} if zones else {})


def cover_record(number: int, frame: Frame, result: "Result") -> Record:
    return _heading(number, frame, result) | {"size": result.size} | cover_fields(result)


def target_record(number: int, frame: Frame, result: "Result") -> Record:
    record = cover_record(number, frame, result)
    record["targets"] = [target_fields(target) for target in result.targets]
    if result.counts:
        record["counts"] = result.counts
        record["crossings"] = [crossing._asdict() for crossing in result.targets.crossings]
    return record


def target_line(number: int, frame: Frame, result: "Result") -> bytes:
    return json.dumps(target_record(number, frame, result)).encode() + b"\n"


def cover_line(number: int, frame: Frame, result: "Result") -> bytes:
    return json.dumps(cover_record(number, frame, result)).encode() + b"\n"
