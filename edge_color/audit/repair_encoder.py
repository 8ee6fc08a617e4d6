"""Repairing a video stream's frames, and encoding them as the stream was."""

import os
import struct
from fractions import Fraction
from typing import Any

import av
from av.filter import Graph

from edge_color.audit.swaps import HOLDS
from edge_color.channels import permutation
from edge_color.video.clips import rate_of

# The encoder for each codec. The lossy ones are set to where a second encoding is hard to see.
_QUANTISED = {"qmin": "2", "qmax": "2"}
ENCODERS: dict[str, tuple[str, dict[str, str]]] = {
    "h264": ("libx264", {"crf": "16", "preset": "fast"}),
    "hevc": ("libx265", {"crf": "18", "preset": "fast"}),
    "vp8": ("libvpx", {"crf": "6", "b": "100M", "cpu-used": "4"}),  # the bit rate is a ceiling
    "vp9": ("libvpx-vp9", {"crf": "18", "b": "0", "cpu-used": "4"}),
    "av1": ("libsvtav1", {"crf": "20"}),
    "prores": ("prores_ks", {}),
    "flv1": ("flv", _QUANTISED),
    "msmpeg4v3": ("msmpeg4", _QUANTISED),
    **{name: (name, _QUANTISED) for name in ("h263", "mjpeg", "wmv1", "wmv2")},
    **{name: (name, _QUANTISED) for name in ("mpeg1video", "mpeg2video", "mpeg4")},
    **{name: (name, {}) for name in ("dnxhd", "dvvideo", "ffv1", "ffvhuff", "huffyuv")},
    **{name: (name, {}) for name in ("png", "qtrle", "rawvideo", "utvideo", "v210")},
}
COPIED_SETTINGS = (
    *("width", "height", "pix_fmt"),
    *("colorspace", "color_range", "color_primaries", "color_trc"),
)
X265_MIN_SIDE = 64  # on smaller frames, such as 48x32, it can abort the process
# Without these flags FFmpeg darkens by a level or two. Interlaced frames are converted by field.
SCALE = "interl=-1:flags=bicubic+accurate_rnd+full_chroma_int+full_chroma_inp"


def _filters(frame: Any, swap: str) -> list[tuple[str, str]]:
    """Exact if the frame holds the planes to exchange. Otherwise they are made and unmade."""
    parts = frame.format.components
    alpha = "a" if any(part.is_alpha for part in parts) else ""
    if swap == "uv" and not frame.format.is_rgb:
        return [("swapuv", "")]
    if swap == "uv":
        return [("scale", SCALE), ("format", f"yuv{alpha}444p16"), ("swapuv", ""), ("scale", SCALE)]
    # FFmpeg's planar RGB is in the order green, blue, red.
    held = "".join(HOLDS[swap]["rgb".index(plane)] for plane in "gbr")
    shuffle = ("shuffleplanes", "{}:{}:{}".format(*permutation(held, "gbr")))
    planar = ("format", f"gbr{alpha}p{'16' if parts[0].bits > 8 else ''}")
    back = f":out_color_matrix={frame.colorspace}:out_range={frame.color_range}"
    scale_back = ("scale", SCALE + ("" if frame.format.is_rgb else back))
    return [("scale", SCALE), planar, shuffle, scale_back]


def _filter_graph(frame: Any, swap: str) -> Any:
    """Filters, unlike a round trip through arrays, keep each frame's fields and side data."""
    graph = Graph()
    stored = (
        f"video_size={frame.width}x{frame.height}:pix_fmt={frame.format.name}:time_base=1/1"
        f":colorspace={frame.colorspace}:range={frame.color_range}"
    )
    chain = [("buffer", stored), *_filters(frame, swap), ("format", frame.format.name)]
    nodes = [graph.add(name, arguments or None) for name, arguments in chain]
    graph.link_nodes(*nodes, graph.add("buffersink")).configure()
    return graph


def _hdr_parameters(frame: Any, light_name: str, display_name: str) -> list[str]:
    """The HDR10 data that a frame carries, in the words that x264 and x265 share."""
    parameters = []
    if light := frame.side_data.get("CONTENT_LIGHT_LEVEL"):
        parameters.append("{}={},{}".format(light_name, *struct.unpack_from("2I", light)))
    if display := frame.side_data.get("MASTERING_DISPLAY_METADATA"):
        # Ten fractions: x and y of red, green, blue and white, then the least and most luminance.
        values = [n / (d or 1) for n, d in struct.iter_unpack("2i", bytes(display)[:80])]
        xy = [round(value * 50000) for value in values[:8]]
        low, high = (round(value * 10000) for value in values[8:])
        primaries = "G({2},{3})B({4},{5})R({0},{1})WP({6},{7})".format(*xy)
        parameters.append(f"{display_name}={primaries}L({high},{low})")
    return parameters


def exact_rate(stream: Any) -> Fraction:
    return Fraction(rate_of(stream)).limit_denominator(1001)


def encoder_name(source: Any) -> str:
    codec = source.codec.canonical_name
    if codec not in ENCODERS:
        raise ValueError(f"its codec, {codec}, cannot be written")
    if codec == "hevc" and min(source.width, source.height) < X265_MIN_SIDE:
        raise ValueError(f"H.265 cannot be written with a side under {X265_MIN_SIDE} pixels")
    return "libx264rgb" if codec == "h264" and source.format.is_rgb else ENCODERS[codec][0]


def _options(source: Any, first: Any) -> dict[str, str]:
    codec = source.codec.canonical_name
    options = dict(ENCODERS[codec][1])
    # x264 and x265 list their settings in a note in the stream. Cameras keep their date there.
    note = bytes(first.side_data.get("SEI_UNREGISTERED") or b"")
    if codec in ("h264", "hevc") and b"x264" not in note and b"x265" not in note:
        options["udu_sei"] = "1"
    if codec == "h264":
        options["crf"] = "0" if b" qp=0" in note else options["crf"]
        hdr = _hdr_parameters(first, "cll", "mastering-display")
        options["x264-params"] = ":".join(hdr)
    elif codec == "hevc":
        hdr = _hdr_parameters(first, "max-cll", "master-display")
        lossless = f"lossless={int(b' lossless' in note)}"
        options["x265-params"] = ":".join(["log-level=none", lossless, *hdr])
    elif codec == "av1":
        os.environ.setdefault("SVT_LOG", "1")  # errors only, and no banner for each clip
    elif codec == "prores":
        options["profile"] = {"XQ": "4444xq"}.get(source.profile, source.profile.lower())
    elif codec == "dnxhd":  # DNxHD has fixed sizes and bit rates, and DNxHR is its superset
        deep = first.format.components[0].bits > 8
        stated = source.profile.lower().replace(" ", "_")
        options["profile"] = stated if stated != "dnxhd" else "dnxhr_hqx" if deep else "dnxhr_hq"
    if first.interlaced_frame:
        options["flags"] = "+ildct+ilme"
    return options


class RepairEncoder:
    """Takes one stream's decoded frames, starting with `first`, and gives packets."""

    def __init__(self, context: Any, stream: Any, first: Any, swap: str, format: Any) -> None:
        """Opens `context`, an encoder named by `encoder_name`, for a container of `format`."""
        source, rate = stream.codec_context, exact_rate(stream)
        self._context, options = context, _options(source, first)
        # An AVI states only when frames are decoded, so a repaired one does not reorder them.
        self._avi_delay = source.reorder_depth if format.name == "avi" else None
        if format.name == "avi":
            options["bf"] = "0"
        for setting in COPIED_SETTINGS:
            setattr(context, setting, getattr(source, setting))
        if context.name == "libx264rgb":
            context.pix_fmt = "rgb24"  # it takes packed pixels, and its decoder gives planes
        writable = [each.name for each in context.codec.video_formats or [source.format]]
        if context.pix_fmt not in writable:
            raise ValueError(f"{context.name} cannot write its pixel format, {source.pix_fmt}")
        if stream.sample_aspect_ratio:
            context.sample_aspect_ratio = stream.sample_aspect_ratio
        # The encoder counts frames, since several take no other clock. Packets get true times.
        context.time_base = 1 / rate
        context.framerate, context.options = rate, options
        context.thread_type = "AUTO"
        if format.flags & av.format.Flags.global_header.value:
            context.flags |= av.codec.context.Flags.global_header
        context.open()
        self._graph = _filter_graph(first, swap)
        self._layout = first.width, first.height, first.format.name
        self._time_base = stream.time_base
        self._step = self._last_duration = max(1, round(1 / float(rate * stream.time_base)))
        self._times: list[int] = []

    def encode(self, frame: Any) -> list[Any]:
        """None gives the packets that the encoder still holds."""
        packets = self._context.encode(frame and self._repair(frame))
        for packet in packets:
            packet.duration = self._time_of(packet.pts + 1) - self._time_of(packet.pts)
            packet.pts, packet.dts = self._time_of(packet.pts), self._time_of(packet.dts)
            packet.time_base = self._time_base
        return packets

    def _time_of(self, number: int) -> int:
        """Encoders that reorder frames start decoding before frame 0."""
        if number < 0:
            return self._times[0] + number * self._step
        past_the_last = number == len(self._times)
        return self._times[-1] + self._last_duration if past_the_last else self._times[number]

    def _note_time(self, frame: Any) -> None:
        time = frame.pts
        if self._avi_delay is not None:
            time = frame.dts and frame.dts - self._avi_delay
        if time is not None and (not self._times or time > self._times[-1]):
            self._times.append(time)
            self._last_duration = frame.duration or self._step
        else:  # raw streams have no times, and damaged ones repeat theirs
            self._times.append(self._time_of(len(self._times)) if self._times else 0)

    def _repair(self, frame: Any) -> Any:
        if (frame.width, frame.height, frame.format.name) != self._layout:
            raise ValueError("its picture size or pixel format changes part way")
        number = len(self._times)
        self._note_time(frame)
        self._graph.push(frame)
        repaired = self._graph.pull()
        repaired.pts, repaired.duration, repaired.time_base = number, 1, self._context.time_base
        # Key frames stay where they were, and the encoder chooses the other types.
        types = av.video.frame.PictureType
        repaired.pict_type = types.I if frame.key_frame else types.NONE
        return repaired
