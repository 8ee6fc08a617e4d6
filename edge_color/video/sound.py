"""Carrying a clip's sound over to a recording made from it."""

from collections.abc import Iterator
from contextlib import suppress
from typing import Any

import av

from edge_color.video.containers import open_input, start_of

AAC_RATE = 48_000
MIN_MP3_RATE = 16_000  # MP4 takes no lower
LEAD = 0.05  # seconds; a decoder needs the packet or two before the first that is heard
STAMP_ERROR = 0.002  # seconds; Matroska rounds to milliseconds
MAX_SILENCE = 60  # seconds; it is made in memory
SEEK_MARGIN = 5  # seconds by which a file's sound may be stored ahead of its video


def _silence_before(frame: Any) -> Any:
    silence = av.AudioFrame(frame.format, frame.layout, round(frame.time * frame.sample_rate))
    silence.sample_rate, silence.time_base, silence.pts = frame.sample_rate, frame.time_base, 0
    for plane in silence.planes:
        plane.update((b"\x80" if frame.format.bits == 8 else b"\0") * plane.buffer_size)
    return silence


class Soundtrack:
    """Reads the clip a second time, so that sound costs nothing unless it is recorded.

    Times are seconds from the clip's first frame, as in `Frame.time`.
    """

    def __init__(self, url: str, output: Any, start: float) -> None:
        self._input, self._output = open_input(url), output
        self._video = self._input.streams.best("video")
        self._zero = start_of(self._video)
        self._origin = self._end = self._video_read = start
        decodable = [each for each in self._input.streams.audio if each.codec_context]
        # AVI has no timestamps, so sound that starts after the picture needs silence before it.
        self._is_padded = output.format.name == "avi"
        self._twins = {each.index: self._add_twin(each) for each in decodable}
        self._latest = dict.fromkeys(self._twins, -LEAD)
        self._encoding: set[int] = set()
        if start > SEEK_MARGIN:
            with suppress(av.FFmpegError):  # it is then read from its start
                self._input.seek(int((self._zero + start - SEEK_MARGIN) * av.time_base))
        self._packets = self._read(decodable)
        self._next = next(self._packets, None)

    def _add_twin(self, stream: Any) -> Any:
        if self._is_copied(stream):
            twin = self._output.add_stream_from_template(stream)
        else:
            channels = stream.codec_context.layout.nb_channels
            layout = {1: "mono", 6: "5.1"}.get(channels, "stereo")
            twin = self._output.add_stream("aac", AAC_RATE, layout=layout)
        twin.metadata.update({"language": stream.language} if stream.language else {})
        return twin

    def _is_copied(self, stream: Any) -> bool:
        """Every container that we write takes these. AAC from MPEG-TS is framed differently."""
        codec = stream.codec_context
        name = codec.codec.canonical_name
        if self._is_padded:
            return False
        if name == "mp3":
            return codec.sample_rate >= MIN_MP3_RATE
        return name == "aac" and bool(codec.extradata)

    def _read(self, streams: list[Any]) -> Iterator[tuple[float, Any]]:
        with suppress(av.FFmpegError):  # the video's reader reports a damaged file
            for packet in self._input.demux(self._video, *streams):
                if packet.pts is None:
                    continue
                time = float(packet.pts * packet.time_base) - self._zero
                if packet.stream is self._video:
                    self._video_read = max(self._video_read, time)
                else:
                    yield time, packet

    def copy_until(self, end: float, origin: float) -> None:
        """`origin` is the time that is zero in the recording."""
        self._end, self._origin = end, origin
        while self._next and self._next[0] < end:
            self._write(*self._next)
            self._next = next(self._packets, None)

    def _write(self, time: float, packet: Any) -> None:
        index, stamp = packet.stream.index, time - self._origin
        if stamp <= self._latest[index]:  # before the start, or in a shortened gap
            return
        self._latest[index] = stamp
        if self._is_copied(packet.stream):
            packet.pts = packet.dts = round(stamp / packet.time_base)
            packet.stream = self._twins[index]
            self._output.mux(packet)
            return
        with suppress(av.InvalidDataError):
            for frame in packet.decode():
                frame.pts = round(stamp / frame.time_base)
                stamp += frame.samples / frame.sample_rate
                if frame.pts >= 0:
                    self._encode(index, frame)

    def _encode(self, index: int, frame: Any) -> None:
        if self._is_padded and index not in self._encoding and LEAD < frame.time < MAX_SILENCE:
            self._output.mux(self._twins[index].encode(_silence_before(frame)))
        self._encoding.add(index)
        self._output.mux(self._twins[index].encode(frame))

    def _video_goes_on(self) -> bool:
        return self._video_read > self._end - STAMP_ERROR

    def close(self) -> None:
        """Sound that outlasts the clip's last frame is kept, unless the recording ends sooner."""
        with self._input:
            rest = []
            while self._next and not self._video_goes_on():
                rest.append(self._next)
                self._next = next(self._packets, None)
            for each in () if self._video_goes_on() else rest:
                self._write(*each)
            for index in self._encoding:
                self._output.mux(self._twins[index].encode(None))
