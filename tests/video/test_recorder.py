"""Recordings: shape, time, sound and segments."""

from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest

import edge_color as ec
from edge_color.video.clips import clip_source
from edge_color.video.frame import Frame, Recording
from edge_color.video.loop import run
from edge_color.video.recorder import Recorder
from edge_color.video.segments import SegmentedRecorder, parse_bytes
from tests.scenes import distance, encode, landscape, noise, number_of, numbered, read_clip

SUFFIXES = [".mp4", ".mkv", ".ts", ".avi"]


def record(source, sink, limit=None, **settings):
    with ec.Pipeline(**{"order": "bgr", **settings}) as pipeline:
        run(source, pipeline, [sink], limit)


def transcode(path, target, limit=None, **settings):
    source = clip_source(Path(path))
    record(source, Recorder(Path(target), source.fps, source.sound), limit, **settings)


def sound_of(path):
    """When the beep starts, counted from the first frame, and how long all the sound lasts."""
    with av.open(str(path)) as container:
        frames = list(container.decode(audio=0))
    loud = next((f.time for f in frames if abs(f.to_ndarray()).max() > 0.2), None)
    start = read_clip(path)[1][0]
    return loud and loud - start, sum(frame.samples / frame.sample_rate for frame in frames)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_the_pixel_aspect_ratio_is_kept(suffix):
    transcode(encode("in.mp4", numbered(25), sample_aspect_ratio=Fraction(64, 45)), f"out{suffix}")
    with av.open(f"out{suffix}") as container:
        assert float(container.streams.video[0].sample_aspect_ratio) == pytest.approx(64 / 45, 0.01)


@pytest.mark.parametrize("paint", ["white", "keep", "none"])
@pytest.mark.parametrize(("matrix", "full"), [(6, False), (1, False), (1, True)])
def test_planes_reach_the_encoder_untouched_but_for_the_paint(paint, matrix, full, monkeypatch):
    monkeypatch.setattr(Recorder, "x264", {"qp": "0"})
    path = encode("in.mp4", landscape(count=2), colorspace=matrix, color_range=1 + full)
    before = [frame.pixels for frame in clip_source(path)]
    with ec.Pipeline("red", order="bgr", paint=paint) as pipeline:
        recorder, results = Recorder(Path("out.mp4"), 25), [pipeline.process(before[0])]
        pipeline.configure(order="rgb")  # the second frame has to go by way of BGR
        results.append(pipeline.process(before[1]))
        for number, result in enumerate(results):
            recorder.write(number, Frame(before[number], number / 25), result)
        recorder.close()
        after = [frame.pixels for frame in clip_source(Path("out.mp4"))]
        for picture, result in zip(after, results, strict=True):
            assert distance(pipeline.convert(picture, "bgr"), result.image) < 1.5
    chosen = results[0].mask > 0
    kept = {"white": ~chosen, "keep": chosen, "none": ...}[paint]
    assert chosen.any()
    assert np.array_equal(after[0].to_ndarray()[:180][kept], before[0].to_ndarray()[:180][kept])


def test_a_result_in_rgb_is_recorded_true():
    (picture,) = landscape()
    transcode(encode("in.mp4", [picture]), "out.mp4", filter="red", paint="overlay", output="rgb")
    assert distance(read_clip("out.mp4")[0][0], picture) < 6


@pytest.mark.parametrize("suffix", SUFFIXES)
@pytest.mark.parametrize(
    ("name", "codec"), [("in.mp4", "aac"), ("in.ts", "aac"), ("in.mov", "pcm_s16le")]
)
def test_sound_is_kept_in_step(name, codec, suffix):
    transcode(encode(name, numbered(40), sound=codec), f"out{suffix}")
    beep, length = sound_of(f"out{suffix}")
    assert beep == pytest.approx(0.5, abs=0.07)
    assert length == pytest.approx(1.6, abs=0.07)


@pytest.mark.parametrize("suffix", [".mp4", ".avi"])
def test_sound_that_starts_late_stays_in_step(suffix):
    with (
        av.open(str(encode("c.mp4", numbered(40), sound="aac"))) as clip,
        av.open("in.mkv", "w") as late,
    ):
        twins = [late.add_stream_from_template(stream) for stream in clip.streams]
        for packet in clip.demux():
            if packet.size and (
                packet.stream.type == "video" or packet.pts * packet.time_base > 0.3
            ):
                packet.stream = twins[packet.stream.index]
                late.mux(packet)
    transcode("in.mkv", f"out{suffix}")
    assert sound_of(f"out{suffix}")[0] == pytest.approx(0.5, abs=0.07)


def test_sound_ends_with_the_frames_asked_for():
    transcode(encode("in.mkv", numbered(60), sound="libopus"), "out.mp4", limit=20)
    assert sound_of("out.mp4")[1] == pytest.approx(0.8, abs=0.07)


@pytest.mark.parametrize("suffix", SUFFIXES)
def test_an_outage_or_a_step_back_leaves_a_short_gap(suffix):
    recorder, night = Recorder(Path(f"out{suffix}"), 25, live=True), 12 * 3600
    for picture, time in zip(numbered(6), [99, 99.04, 39, 39.04, night, night + 0.04], strict=True):
        recorder.add(picture, time)
    recorder.close()
    with av.open(f"out{suffix}") as container:
        times = [float(p.dts * p.time_base) for p in container.demux() if p.size]
    assert np.diff(times) == pytest.approx([0.04, 0.04, 0.04, 2, 0.04], abs=0.002)


def test_a_camera_that_outruns_its_stated_rate_is_not_slowed_in_an_avi():
    recorder = Recorder(Path("out.avi"), 25, live=True)
    for number, picture in enumerate(numbered(31)):
        recorder.add(picture, number / 30)
    recorder.close()
    assert [frame.time for frame in clip_source(Path("out.avi"))][-1] == pytest.approx(1, abs=0.02)


def in_order(pattern):
    return sorted(Path().glob(pattern), key=lambda path: number_of(next(iter(clip_source(path)))))


def test_segments_hold_every_frame_and_their_sound():
    source = clip_source(encode("in.mp4", numbered(25), sound="aac"))
    record(source, SegmentedRecorder("part-{time}.mp4", 25, 0.4, sound=source.sound))
    parts = in_order("part-*")
    assert [len(read_clip(path)[0]) for path in parts] == [10, 10, 5]
    assert sound_of(parts[0])[0] is None
    assert sound_of(parts[1])[0] == pytest.approx(0.1, abs=0.05)


def test_the_oldest_segments_give_way_and_nothing_else():
    kept = [Path("cam-holiday.mkv"), Path("cam-20200101-000001.mkv")]
    for path in [*kept, old := Path("cam-20200101-000000.mkv")]:
        path.write_bytes(bytes(300_000))
    totals = []

    def read():
        for number in range(150):
            yield Frame(noise(128, 128, 3, seed=number), number / 5)
            totals.append(sum(p.stat().st_size for p in Path().glob("cam-*") if p not in kept))

    sink = SegmentedRecorder("cam-{time}.mkv", 5, 600, 1_000_000, inputs=kept[1:])
    record(Recording("noise", read), sink)
    assert 500_000 < min(totals[-50:]) <= max(totals) <= 1_000_000
    assert [path.exists() for path in [*kept, old]] == [True, True, False]


def test_segments_need_a_time_in_their_name_and_a_size_with_a_unit():
    assert (parse_bytes("20G"), parse_bytes("1.5 mb")) == (20 * 10**9, 1_500_000)
    for text in ("20", "0G", "lots"):
        with pytest.raises(ec.InputError, match="such as 500M"):
            parse_bytes(text)
    with pytest.raises(ec.InputError, match="time"):
        SegmentedRecorder("cam.mp4", 25, 60)
