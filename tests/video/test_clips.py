"""Clips and folders as sources: colour, shape and time."""

import io
import logging
from fractions import Fraction
from pathlib import Path

import av
import numpy as np
import pytest
from PIL import Image

import edge_color as ec
from edge_color.pictures import write_picture
from edge_color.video.capture import CameraSettings
from edge_color.video.clips import is_clip, previews
from edge_color.video.sources import open_source
from tests.scenes import distance, encode, landscape, number_of, numbered

GREEN = 30, 200, 30
LOSSLESS = {"qp": "0"}
LUMA = {"bt601": (0.299, 0.114), "bt709": (0.2126, 0.0722), "bt2020": (0.2627, 0.0593)}
# Linear BT.709 to BT.2020 (ITU-R BT.2087), and to Display P3.
TO_BT2020 = [[0.6274, 0.3293, 0.0433], [0.0691, 0.9195, 0.0114], [0.0164, 0.0880, 0.8956]]
TO_P3 = [[0.8225, 0.1775, 0], [0.0332, 0.9668, 0], [0.0171, 0.0724, 0.9105]]


def source(path, fps=None, **options):
    return open_source(str(path), CameraSettings(fps=fps), **options)


def first_picture(path, **options):
    with ec.Pipeline(order="bgr") as pipeline:
        return pipeline.process(next(iter(source(path, **options))).pixels).image.astype(int)


def flat_frame(rgb, matrix, size=(64, 48), bits=8, full=False):
    """An untagged frame of one colour, given from 0 to 1."""
    (red, green, blue), (kr, kb) = rgb, LUMA[matrix]
    luma = kr * red + (1 - kr - kb) * green + kb * blue
    chroma = np.array([(blue - luma) / (1 - kb), (red - luma) / (1 - kr)]) / 2
    values = [255 * luma, *(128 + 255 * chroma)] if full else [16 + 219 * luma, *128 + 224 * chroma]
    frame = av.VideoFrame(*size, "yuv420p" if bits == 8 else "yuv420p10le")
    for plane, value in zip(frame.planes, values, strict=True):
        np.frombuffer(plane, "u1" if bits == 8 else "<u2")[:] = round(value * 2 ** (bits - 8))
    return frame


@pytest.mark.parametrize(
    ("matrix", "tag", "bits", "full"),
    [
        ("bt601", 6, 8, False),
        ("bt709", 1, 8, False),
        ("bt709", 1, 8, True),
        ("bt709", 1, 10, False),
        ("bt709", 1, 10, True),
        ("bt2020", 9, 10, False),
    ],
)
@pytest.mark.parametrize("display", [None, [0, 65536, 0, -65536, 0, 0, 0, 0, 1 << 30]])
def test_a_clips_own_matrix_and_range_are_used(matrix, tag, bits, full, display):
    frame = flat_frame(np.divide(GREEN, 255), matrix, bits=bits, full=full)
    encode("c.mp4", [frame], matrix=display, options=LOSSLESS, colorspace=tag, color_range=1 + full)
    assert first_picture("c.mp4")[9, 9] == pytest.approx(GREEN, abs=2)


def test_a_stated_matrix_and_range_hold_and_an_assumed_one_is_named(caplog):
    caplog.set_level(logging.INFO)
    frame = flat_frame(np.divide(GREEN, 255), "bt709", (1280, 720), full=True)
    encode("c.mp4", [frame], options={"preset": "ultrafast"})
    stated = first_picture("c.mp4", yuv_matrix="bt709", yuv_range="full")
    assert stated[9, 9] == pytest.approx(GREEN, abs=2)
    assert not caplog.text
    assert first_picture("c.mp4")[9, 9, 1] > 220
    assert "BT.601 is assumed" in caplog.text


@pytest.mark.parametrize("display", [None, [0, 65536, 0, -65536, 0, 0, 0, 0, 1 << 30]])
def test_a_wrong_tag_is_overruled(display):
    frame = flat_frame(np.divide(GREEN, 255), "bt601")
    encode("c.mp4", [frame], matrix=display, options=LOSSLESS, colorspace=1, color_range=2)
    stated = first_picture("c.mp4", yuv_matrix="bt601", yuv_range="limited")
    assert stated[9, 9] == pytest.approx(GREEN, abs=2)


def pq(light):
    power = (light * 203 / 10_000) ** 0.1593017578125
    return ((0.8359375 + 18.8515625 * power) / (1 + 18.6875 * power)) ** 78.84375


def hlg(light):
    scene = (light * 0.203) ** (1 / 1.2)
    bright = 0.17883277 * np.log(np.maximum(12 * scene - 0.28466892, 1e-9)) + 0.55991073
    return np.where(scene <= 1 / 12, np.sqrt(3 * scene), bright)


def through_clip(light, curve, transfer, gamut, primaries):
    frame = flat_frame(curve(np.dot(gamut, light)), "bt2020", bits=10)
    tags = {"colorspace": 9, "color_trc": transfer, "color_primaries": primaries}
    return first_picture(encode("c.mp4", [frame], options=LOSSLESS, **tags))[9, 9, ::-1]


@pytest.mark.parametrize(
    "coding",
    [(pq, 16, TO_BT2020, 9), (hlg, 18, TO_BT2020, 9), (lambda x: x ** (1 / 2.4), 1, TO_P3, 12)],
    ids=["PQ", "HLG", "P3"],
)
def test_hdr_and_wide_gamut_clips_give_the_colours_of_sdr(coding):
    for rgb in [(200, 70, 60), (80, 130, 210), (110, 110, 110)]:
        assert through_clip(np.divide(rgb, 255) ** 2.4, *coding) == pytest.approx(rgb, abs=6)


def test_a_highlight_keeps_its_hue():
    orange = np.array([255, 150, 80])
    seen = through_clip(4 * (orange / 255) ** 2.4, hlg, 18, TO_BT2020, 9)
    assert seen == pytest.approx(orange, abs=6)


@pytest.mark.parametrize(
    "matrix",
    [(a, 0, 0, d) for a in (1, -1) for d in (1, -1)]
    + [(0, b, c, 0) for b in (1, -1) for c in (1, -1)],
)
def test_the_display_matrix_turns_and_mirrors(matrix):
    (stored,), (a, b, c, d) = landscape((96, 64)), matrix
    # By ISO 14496-12, the stored point (x, y) is shown at (ax + cy, bx + dy).
    y, x = np.mgrid[:64, :96]
    columns, rows = a * x + c * y, b * x + d * y
    shown = np.zeros((np.ptp(rows) + 1, np.ptp(columns) + 1, 3), np.uint8)
    shown[rows - rows.min(), columns - columns.min()] = stored
    display = [a << 16, b << 16, 0, c << 16, d << 16, 0, 0, 0, 1 << 30]
    path = encode("c.mp4", [stored], matrix=display, sample_aspect_ratio=Fraction(4, 3))
    assert distance(first_picture(path), shown) < 7
    assert distance(previews(path)[0], shown) < 7
    assert next(iter(source(path))).aspect == (Fraction(4, 3) if a else Fraction(3, 4))


@pytest.mark.parametrize(("name", "codec"), [("c.h264", "libx264"), ("c.h265", "libx265")])
def test_raw_video_keeps_its_rate_unless_one_is_stated(name, codec):
    encode(name, landscape(count=4), codec, rate=10)
    assert source(name).fps == 10
    assert [frame.time for frame in source(name)] == pytest.approx([0, 0.1, 0.2, 0.3])
    assert [frame.time for frame in source(name, 50)] == pytest.approx([0, 0.02, 0.04, 0.06])


def test_b_frames_in_an_avi_keep_their_times():
    path = encode("c.avi", numbered(12), options={"bf": "2", "b_strategy": "0"})
    assert [frame.time for frame in source(path)] == pytest.approx(np.arange(12) / 25)


def test_frames_stay_in_the_decoders_planes():
    assert next(iter(source(encode("c.mp4", numbered(1))))).pixels.format.name == "yuv420p"


@pytest.mark.parametrize("name", ["c.mp4", "c.mkv", "c.avi", "c.ts", "c.h264"])
def test_reading_can_begin_at_any_frame(name):
    clip = source(encode(name, numbered(60), options={"g": "12", "sc_threshold": "0", "crf": "9"}))
    for index in (0, 1, 11, 12, 31, 59):
        frame = next(clip.read(index))
        assert (frame.index, number_of(frame)) == (index, index)


@pytest.mark.parametrize(("name", "gap"), [("c.mp4", "6"), ("c.mkv", "250"), ("c.h264", "250")])
def test_previews_are_spread_over_a_clip(name, gap):
    path = encode(name, numbered(72), options={"g": gap, "sc_threshold": "0", "bf": "0"})
    levels = [each.mean() for each in previews(path)]
    assert len(set(levels)) == len(levels) >= 3
    assert levels[0] < 25 < 190 < levels[-1]


def test_clips_are_known_by_content():
    encode("c.mp4", numbered(2)).rename("camera.dav")
    Image.new("RGB", (8, 8)).save("picture.dat", "JPEG")
    Path("notes.txt").write_text("notes\n" * 999)
    Path("list.txt").write_text("ffconcat version 1.0\nfile camera.dav\n")
    Path("cut.mp4").touch()
    assert sorted(path.name for path in Path().iterdir() if is_clip(path)) == [
        "camera.dav",
        "cut.mp4",
    ]


@pytest.mark.parametrize(
    ("name", "options", "words"),
    [
        ("c.mp4", {"fps": 5}, "drop --fps"),
        ("c.mp4", {"yuv_matrix": "bt999"}, "bt601 or bt709"),
        ("p.png", {"yuv_range": "full"}, "drop --yuv-matrix"),
        ("rgb.mov", {"yuv_matrix": "bt709"}, "drop --yuv-matrix"),
        ("a.gif", {"fps": 5}, "drop --fps"),
    ],
)
def test_an_option_that_cannot_apply_is_refused(name, options, words):
    encode("c.mp4", numbered(1))
    encode("rgb.mov", [av.VideoFrame.from_ndarray(numbered(1)[0], "rgb24")], "png")
    first, second = map(Image.fromarray, numbered(2))
    first.save("p.png")
    first.save("a.gif", save_all=True, append_images=[second], duration=100)
    with pytest.raises(ec.InputError, match=words):
        source(name, **options)


def test_a_folder_names_all_that_it_skips(caplog):
    caplog.set_level(logging.INFO)
    for name in ("1.png", "2.jpg", "3.png", "4.jpg", "out/1.png", "shot-000001.png"):
        write_picture(Path("in", name), landscape()[0])
    for path in Path("in").glob("*.jpg"):
        path.write_bytes(path.read_bytes()[:2000])
    Path("in/notes.txt").write_text("notes")
    names = []
    with pytest.raises(ec.InputError, match=r"2\.jpg.*4\.jpg"):
        for frame in source("in", exclude=[Path("in/out"), Path("in/shot-{frame}.png")]):
            names.append(frame.name)
    assert names == ["1.png", "3.png"]
    assert "notes.txt" in caplog.text


def test_only_untouched_lossless_sources_have_a_fingerprint(monkeypatch):
    Path("in").mkdir()
    Image.new("RGB", (8, 8)).save("in/1.png")
    assert source("in").has_fingerprint
    write_picture("in/2.png", numbered(1)[0])
    assert source("in/1.png").has_fingerprint
    assert not source("in").has_fingerprint
    assert not source(encode("c.mp4", numbered(1))).has_fingerprint
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO()))
    raw = [open_source("-", CameraSettings((8, 8)), name) for name in (None, "rgba", "nv12")]
    assert [each.has_fingerprint for each in raw] == [True, True, False]
