"""Repairing a clip: the video is encoded anew, all else is copied, and the result is compared.

What cannot be kept raises a ValueError that names it.
"""

from pathlib import Path
from typing import Any

import av
from av.stream import Discard, Disposition

from edge_color.audit.mp4_tags import copy_metadata_boxes
from edge_color.audit.repair_encoder import RepairEncoder, encoder_name, exact_rate
from edge_color.video.clips import open_clip, packets
from edge_color.video.normalize import display_matrix

IS_PYAV_17 = av.__version__.startswith("17.")  # the last for Python 3.10, and so for JetPack 6
# It must be told to write back tags that are not UTF-8. PyAV 19 does so, and lacks the option.
TAG_ERRORS: dict[str, Any] = {"metadata_errors": "surrogateescape"} if IS_PYAV_17 else {}
# Most formats are written under the name that they are read by.
MUXERS = {"jpeg_pipe": "mjpeg", "mpegvideo": "mpeg2video", "mpeg": "vob"}
# These describe the writer or the old encoding, so they rightly change. Matroska adds statistics.
WRITER_TAGS = (
    *("encoder", "major_brand", "minor_version", "compatible_brands", "vendor_id", "software"),
    *("duration", "bps", "number_of_", "_statistics_", "filesize", "videodatarate"),
    *("uid", "generation_uid", "product_", "toolkit_", "application_platform", "company_name"),
    *("material_package_umid", "file_package_umid", "reel_umid"),
)
TS_SYNC = 0x47
UNSPECIFIED = 2  # as a colour matrix, primaries or transfer curve
SIDE_DATA = {
    "DISPLAYMATRIX": "rotation or mirroring",
    "CONTENT_LIGHT_LEVEL": "HDR light level",
    "MASTERING_DISPLAY_METADATA": "HDR mastering data",
    "DYNAMIC_HDR_PLUS": "HDR10+ data",
    "DOVI_RPU_BUFFER": "Dolby Vision data",
    "AMBIENT_VIEWING_ENVIRONMENT": "HDR viewing data",
    "ICC_PROFILE": "colour profile",
    "STEREO3D": "stereo layout",
    "SPHERICAL": "360-degree projection",
    "A53_CC": "closed captions",
}


def _tags(metadata: dict[str, str]) -> dict[str, str]:
    tags = {key: text for key, text in metadata.items() if not key.lower().startswith(WRITER_TAGS)}
    if "creation_time" in tags:  # FFmpeg joins the dates of a file that states it twice
        tags["creation_time"] = tags["creation_time"].partition(";")[0]
    return tags


def _muxer(source: Path, container: Any) -> tuple[str, dict[str, str]]:
    """The format that the file really has, whatever its suffix, and the options to write it."""
    name = container.format.name.split(",")[0]
    with source.open("rb") as file:
        head = file.read(64)
    if name == "mov":
        brand = head[8:12] if head[4:8] == b"ftyp" else b"qt  "
        muxer = "mov" if brand == b"qt  " else "3gp" if b"3gp" in brand else "mp4"
        return muxer, {"strict": "unofficial"}  # this lets stereo and 360-degree data in
    if name == "matroska" and b"webm" in head:
        return "webm", {}
    if name == "mpegts":  # camcorders put four bytes of time before each packet's sync byte
        is_m2ts = head[0] != TS_SYNC and head[4] == TS_SYNC
        return name, {"mpegts_m2ts_mode": str(int(is_m2ts))}
    return MUXERS.get(name, name), {}


def _copied_streams(container: Any, video: Any) -> list[Any]:
    """All but the tracks that the muxer makes anew from the timecode tag and the chapters."""
    streams = []
    for stream in container.streams:
        if stream.type == "data":
            if "timecode" in stream.metadata or stream.discard == Discard.all:
                continue
            if not stream.name:
                raise ValueError("it has a data track of a kind that cannot be copied")
        is_cover = stream.disposition & Disposition.attached_pic
        if stream.type == "video" and stream is not video and not is_cover:
            raise ValueError("it has several video streams")
        streams.append(stream)
    return streams


def _first_frame(path: Path) -> Any:
    with open_clip(path) as (container, stream):
        return next(container.decode(stream), None)


def _describe(path: Path) -> set[tuple[str, Any]]:
    """What a repair must keep: the name by which a refusal calls each thing, and its value."""
    with open_clip(path) as (container, video):
        codec, streams = video.codec_context, _copied_streams(container, video)
        first = next(container.decode(video))
        colour_tags = codec.colorspace, codec.color_primaries, codec.color_trc
        facts = {
            ("streams", tuple(stream.type for stream in streams)),
            ("chapters", len(container.chapters())),
            ("picture format", (codec.width, codec.height, codec.pix_fmt)),
            ("aspect ratio", str(video.sample_aspect_ratio or 1).removesuffix("/1")),
            ("full range", codec.color_range == av.video.reformatter.ColorRange.JPEG),
            ("interlacing", first.interlaced_frame),
            *(("colour tags", tag) for tag in enumerate(colour_tags) if tag[1] != UNSPECIFIED),
            *((name, bool(first.side_data.get(kind))) for kind, name in SIDE_DATA.items()),
        }
        for number, owner in enumerate([container, *streams], 1):
            facts |= {(f"{key.lower()} tag", number) for key in _tags(owner.metadata)}
        return {fact for fact in facts if fact[1]}


def is_gray_clip(path: Path) -> bool:
    with open_clip(path) as (_, stream):
        return (stream.codec_context.pix_fmt or "").startswith(("gray", "ya", "mono"))


def _add_video(output: Any, video: Any, first: Any, swap: str) -> tuple[Any, RepairEncoder]:
    """The output's video stream, and the encoder whose packets it takes."""
    source = video.codec_context
    if IS_PYAV_17 and "timecode" in output.metadata | video.metadata:
        # There a copied stream has no frame rate, without which FFmpeg writes no timecode or MXF.
        twin = output.add_stream(encoder_name(source), exact_rate(video))
        twin.time_base, context = video.time_base, twin.codec_context
        twin.set_display_matrix(display_matrix(first))
    else:  # a copied header keeps the rotation, field order and HDR and 360-degree data
        twin = output.add_stream_from_template(video, opaque=True)
        context = av.CodecContext.create(encoder_name(source), "w")
    encoder, header = RepairEncoder(context, video, first, swap, output.format), twin.codec_context
    header.extradata, header.reorder_depth = context.extradata, context.reorder_depth
    if output.format.name in ("mov", "mp4", "avi", "nut") or source.name == "rawvideo":
        header.codec_tag = source.codec_tag  # Apple's players need `hvc1`, for example
    if video.sample_aspect_ratio:
        header.sample_aspect_ratio = video.sample_aspect_ratio
    return twin, encoder


def _write(source: Path, container: Any, video: Any, target: Path, swap: str) -> None:
    if (first := _first_frame(source)) is None:
        raise ValueError("none of its frames can be decoded")
    muxer, options = _muxer(source, container)
    with av.open(f"file:{target}", "w", muxer, container_options=options, **TAG_ERRORS) as output:
        output.metadata.update(_tags(container.metadata))
        output.set_chapters(container.chapters())
        twins = {}
        for stream in _copied_streams(container, video):
            if stream is video:
                twin, encoder = _add_video(output, video, first, swap)
            else:
                twin = output.add_stream_from_template(stream, opaque=True)
            twin.metadata.update(_tags(stream.metadata))
            twin.disposition, twins[stream.index] = stream.disposition, twin

        def mux(some: list[Any], index: int) -> None:
            for packet in some:
                packet.stream = twins[index]
                output.mux(packet)

        for packet in packets(source, container, video):
            if packet.stream is video:
                for frame in packet.decode():
                    mux(encoder.encode(frame), video.index)
            elif packet.size and packet.stream.index in twins:
                mux([packet], packet.stream.index)
        mux(encoder.encode(None), video.index)
    if muxer in ("mov", "mp4", "3gp"):
        copy_metadata_boxes(source, target)


def repair_clip(source: Path, target: Path, swap: str) -> None:
    with open_clip(source) as (container, video):
        try:
            _write(source, container, video, target, swap)
        except av.FFmpegError as error:  # `open_clip` would blame the reading for it
            if isinstance(error, OSError):
                raise OSError(error.errno, error.strerror, str(target.parent)) from error
            raise ValueError(f"FFmpeg fails on it ({error.strerror})") from error
    if lost := {name for name, _ in _describe(source) - _describe(target)}:
        raise ValueError(f"its {' and '.join(sorted(lost))} would be lost")
