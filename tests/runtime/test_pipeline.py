import inspect
import subprocess
import sys
import threading

import numpy as np
import pytest

import edge_color as ec
from edge_color.diagnostics.reference import reference_median, reference_result
from edge_color.light.correction import Light
from edge_color.light.follower import FixedLight
from edge_color.order.monitor import FixedOrder
from tests.kernels.cases import decoded, noise_in
from tests.scenes import landscape, noise, random_palette, swapped

PALETTE = random_palette(1)


@pytest.mark.parametrize(
    ("options", "words"),
    [
        ({"filter": "colr8"}, "did you mean color8"),
        ({"order": "xyz"}, "rgb"),
        ({"median": 4}, "odd"),
        ({"median": 17}, "at most 15"),
        ({"paint": "pink"}, "overlay"),
        ({"format": "p010"}, "nv12"),
        ({"device": "tpu"}, "cuda"),
        ({"model": "none.onnx"}, "none.onnx"),
        ({"palette": "none.json"}, "none.json"),
        ({"filter": ["red", 3]}, "class name"),
        ({"min_area": -1}, "min_area"),
        ({"assume": "gbr"}, "any"),
        ({"yuv_matrix": "bt2020"}, "bt709"),
    ],
)
def test_bad_options_are_named(options, words):
    with pytest.raises(ec.InputError, match=words):
        ec.Pipeline(**options)


@pytest.mark.parametrize(
    "value", [3.5, {"a": 1}, [2], "2", b"x", object()], ids=lambda v: type(v).__name__
)
@pytest.mark.parametrize("option", inspect.signature(ec.Pipeline).parameters)
def test_a_value_of_the_wrong_kind_raises_input_error(option, value):
    with pytest.raises(ec.InputError):
        ec.Pipeline(**{"order": "auto" if option == "model" else "bgr", option: value})


def test_a_closed_pipeline_refuses_work():
    with ec.Pipeline(order="bgr") as pipeline:
        frame = noise(2, 2, 3)
    for call in (pipeline.process, pipeline.convert, lambda _: pipeline.configure(order="auto")):
        with pytest.raises(ec.InputError, match="closed"):
            call(frame)


def test_bad_frames_and_buffers_are_refused():
    pipeline, frame = ec.Pipeline(order="bgr"), noise(8, 8, 3)
    for arguments, words in [
        ((None,), "failed capture"),
        ((frame[:0],), "8x0"),
        ((np.broadcast_to(frame[0, 0], (20000, 20000, 3)),), "16384"),
        ((frame, np.zeros((8, 8, 3), np.int8)), "got int8"),
        ((frame, noise(8, 7, 3)), r"\(8, 8, 3\)"),
        ((frame, np.broadcast_to(frame, frame.shape)), "read-only"),
    ]:
        with pytest.raises(ec.InputError, match=words):
            pipeline.process(*arguments)


@pytest.mark.parametrize("place", [np.s_[1:], np.s_[:-1], np.s_[:0:-1]])
def test_out_may_overlap_the_frame(place):
    memory = noise(41, 70, 3)
    expected = reference_result(memory[1:], PALETTE, ["c0"], "rgb")[0]
    out = memory[place]
    assert ec.Pipeline("c0", PALETTE, "rgb").process(memory[1:], out=out).image is out
    assert np.array_equal(out, expected)


@pytest.mark.parametrize("format", ["i420", "yuyv"])
def test_out_may_be_the_memory_of_a_frame_in_another_format(format):
    out, pipeline = noise(30, 64, 3), ec.Pipeline("c0", PALETTE, "bgr", format=format)
    rows = out.reshape(30, -1)
    frame = rows[:, :128].reshape(30, 64, 2) if format == "yuyv" else out.reshape(-1, 64)[:45]
    expected = pipeline.process(frame).image
    assert np.array_equal(pipeline.process(frame, out).image, expected)


@pytest.mark.parametrize("view", [np.s_[::-1, :320], np.s_[:, :320], np.s_[:, 319::-1, ::-1]])
@pytest.mark.parametrize("paint", ["white", "overlay"])
def test_out_may_be_any_view(paint, view):
    (frame,), out = landscape(), np.zeros((180, 400, 3), np.uint8)[view]
    expected = ec.Pipeline("red", order="bgr", paint=paint).process(frame).image
    assert ec.Pipeline("red", order="bgr", paint=paint).process(frame, out).image is out
    assert np.array_equal(out, expected)


def test_a_picture_can_be_turned_off_and_on():
    frame, pipeline = (
        noise(8, 40, 3),
        ec.Pipeline("c0", PALETTE, "rgb", paint="overlay", image=False),
    )
    assert pipeline.process(frame).image is None
    with pytest.raises(ec.InputError, match="image=False"):
        pipeline.process(frame, out=frame)
    pipeline.configure(image=True, paint="white")
    expected = reference_result(frame, PALETTE, ["c0"], "rgb")[0]
    assert np.array_equal(pipeline.process(frame).image, expected)


@pytest.mark.parametrize("paint", ["keep", "mask"])
def test_nothing_is_painted_without_a_filter(paint):
    frame = noise(8, 40, 3)
    result = ec.Pipeline(order="bgr", paint=paint, median=3).process(frame)
    assert np.array_equal(result.image, frame)
    assert (result.paint, result.blobs, result.found) == ("none", [], False)
    assert not result.mask.any() and (result.labels == -1).all()


def test_convert_reorders_and_does_nothing_else():
    frame, zones = noise(8, 40, 3), [ec.Zone(name="z", points=[(0, 0), (4, 4)])]
    options = {"assume": "rgb", "output": "grb", "paint": "mask", "image": False, "zones": zones}
    pipeline = ec.Pipeline("c0", PALETTE, "bgr", **options)
    assert np.array_equal(pipeline.convert(frame), frame[..., [1, 0, 2]])
    assert np.array_equal(pipeline.convert(frame, "bgr"), frame[..., [1, 2, 0]])


class Recorded(FixedOrder):
    """In place of the order monitor, it keeps what it is given."""

    def __init__(self, classifier, assumed, fingerprint):
        super().__init__(assumed)
        self.fingerprint, self.primed, self.closed = fingerprint, [], False
        Recorded.made.append(self)

    def prime(self, samplers):
        self.primed = [sampler.rows(1)[0, 0, 0] for sampler in samplers]

    def close(self):
        self.closed = True


@pytest.fixture
def monitors(monkeypatch):
    monkeypatch.setattr(Recorded, "made", [], raising=False)
    monkeypatch.setattr("edge_color.runtime.stages.OrderMonitor", Recorded)
    monkeypatch.setattr("edge_color.runtime.stages.open_classifier", lambda *_: None)
    return Recorded.made


def test_prime_samples_each_frame_before_its_buffer_is_reused(monitors):
    def capture():
        buffer = np.empty((4, 4, 3), np.uint8)
        for level in range(3):
            buffer[...] = level
            yield buffer

    ec.Pipeline().prime(capture())
    assert monitors[0].primed == [0, 1, 2]


def test_prime_settles_the_order_for_a_first_frame_that_could_not():
    frames, gray = [swapped(each) for each in landscape(count=2)], np.full((9, 9, 3), 99, np.uint8)
    with ec.Pipeline() as pipeline:
        pipeline.prime([])
        pipeline.prime(frames)
        assert pipeline.process(gray).order == "rgb"


def test_the_monitor_is_replaced_only_when_its_settings_change(monitors):
    pipeline = ec.Pipeline("red")
    pipeline.configure(filter="blue", paint="keep", order="auto", fingerprint=True)
    pipeline.configure(fingerprint=False)
    pipeline.configure(order="rgb")
    assert [(each.fingerprint, each.closed) for each in monitors] == [(True, True), (False, True)]
    assert pipeline.process(noise(2, 2, 3)).order == "rgb"


def test_a_refused_change_changes_nothing():
    pipeline = ec.Pipeline("red", order="bgr")
    for fault in {"light": "dim"}, {"zones": [1]}, {"median": 3}:
        with pytest.raises(ec.InputError):
            pipeline.configure(filter="blue", paint="keep", **fault)
    assert (pipeline.filter, pipeline.paint, pipeline.light) == (("red",), "white", "follow")


@pytest.mark.parametrize("median", [0, 5])
@pytest.mark.parametrize(("format", "names"), [("bgr", ["c0"]), ("i420", ["c0", "c1", "c2"])])
def test_only_the_zones_are_searched(format, names, median):
    frame, inside = noise_in(format, 20, 140), np.zeros((20, 140), bool)
    inside[2:15, 30:101], inside[8:10, 40:42] = True, False
    zones = [
        ec.Zone(name="belt", points=[(30, 2), (101, 15)]),
        ec.Zone(name="bolt", points=[(40, 8), (42, 10)], ignore=True),
    ]
    pipeline = ec.Pipeline(names, PALETTE, "bgr", format=format, median=median, image=False)
    pipeline.configure(zones=zones)
    result = pipeline.process(frame)
    mask = reference_result(decoded(frame, format), PALETTE, names, "bgr")[1] * inside
    expected = reference_median(mask, median) * inside if median else mask
    assert np.array_equal(result.mask, expected)
    assert np.array_equal(result.labels >= 0, expected > 0)
    share = np.count_nonzero(expected) / inside.sum()
    assert sum(result.zone_cover["belt"].values()) == pytest.approx(share)


def test_targets_and_counts_last_through_a_change_of_settings():
    gate = ec.Line(name="gate", points=[(50, 0), (50, 40)])
    pipeline = ec.Pipeline("red", order="bgr", lines=[gate])
    for number in range(16):
        frame = np.zeros((40, 120, 3), np.uint8)
        frame[10:30, 5 * number : 5 * number + 20] = (20, 20, 220)
        result = pipeline.process(frame, time=number / 10)
        pipeline.configure(paint=("white", "keep")[number % 2])
    (target,) = result.targets
    assert (target.age, target.velocity[0]) == pytest.approx((1.5, 50), rel=0.05)
    assert sum(result.counts["gate"]["red"].values()) == 1
    pipeline.reset_counts()
    assert sum(pipeline.process(frame, time=1.6).counts["gate"]["red"].values()) == 0


def test_min_area_holds_for_targets_too():
    frame = np.zeros((40, 120, 3), np.uint8)
    frame[5:25, 5:25] = frame[5:35, 70:100] = (20, 20, 220)
    result = ec.Pipeline("red", order="bgr", targets=True, min_area=500).process(frame)
    assert [target.area for target in result.targets] == [900]


def test_the_light_is_followed_afresh_only_for_a_new_palette_or_mode(monkeypatch):
    made, other = [], random_palette(2)
    monkeypatch.setattr(
        "edge_color.runtime.stages.follower_for", lambda *given: made.append(given) or FixedLight()
    )
    pipeline = ec.Pipeline("c0", PALETTE, "bgr")
    for change in {"filter": "c1"}, {"palette": other}, {"light": "fixed"}:
        pipeline.configure(**change)
    assert made == [(PALETTE, "follow"), (other, "follow"), (other, "fixed")]


class Dimmed(FixedLight):
    """In place of the light follower, it always asks for twice the light."""

    LIGHT = Light("corrected", weights=(8192, 0, 0, 0, 0, 8192, 0, 0, 0, 0, 8192, 0))

    def step(self, sampler, order, prepare):
        return self.LIGHT


def test_the_light_changes_the_mask_and_no_frame_builds_a_table_twice(monkeypatch):
    monkeypatch.setattr("edge_color.runtime.stages.follower_for", lambda *_: Dimmed())
    frame = noise_in("i420", 20, 40)
    pipeline = ec.Pipeline("c0", PALETTE, "bgr", format="i420", image=False)
    assert pipeline.process(frame).light is Dimmed.LIGHT
    pipeline.filter = "c1"
    monkeypatch.delattr("edge_color.kernels.selection.classify_all")
    monkeypatch.delattr("edge_color.kernels.selection._index_by_yuv")
    lit = Dimmed.LIGHT.apply(decoded(frame, "i420"))
    assert np.array_equal(
        pipeline.process(frame).mask, reference_result(lit, PALETTE, ["c1"], "bgr")[1]
    )


def test_formats_state_their_order_and_output_is_honoured():
    frame = noise(4, 40, 4)
    assert np.array_equal(ec.Pipeline(format="rgba").process(frame).image, frame[..., 2::-1])
    assert np.array_equal(
        ec.Pipeline(order="bgr", output="rgb").process(frame).image, frame[..., 2::-1]
    )


def test_overlay_draws_only_near_blobs():
    (frame,) = landscape()
    result = ec.Pipeline("red", order="bgr", paint="overlay").process(frame)
    changed = (result.image != frame).any(axis=2)
    assert changed[result.mask > 0].all()
    assert changed.mean() < 0.1


def test_settings_change_whole_while_frames_flow():
    frame, other = noise(16, 64, 3), random_palette(5)
    masks = [
        reference_result(frame, p, [n], "bgr")[1].tobytes()
        for p, n in ((PALETTE, "c0"), (other, "c1"))
    ]
    pipeline = ec.Pipeline("c0", PALETTE, "bgr")

    def switch():
        for palette, name in [(PALETTE, "c0"), (other, "c1")] * 5:
            pipeline.configure(palette=palette, filter=name)

    (switcher := threading.Thread(target=switch)).start()
    while switcher.is_alive():
        assert pipeline.process(frame).mask.tobytes() in masks
    with pytest.raises(ec.InputError):
        pipeline.filter = "absent"
    assert pipeline.process(frame).mask.tobytes() == masks[1]


def test_closing_ends_its_threads():
    before = set(threading.enumerate())
    (frame,) = landscape((1280, 720))
    palette = PALETTE.replace(views=[{"#204080": 5, "#808040": 7}])
    with ec.Pipeline("c0", palette, threads=2) as pipeline:
        for each in [frame] * 6 + [frame // 2] * 20:
            pipeline.process(each)
        names = {thread.name.split("_")[0] for thread in set(threading.enumerate()) - before}
    assert names == {"edge-color-pass", "edge-color-order", "edge-color-light"}
    assert set(threading.enumerate()) <= before


def test_a_camera_thread_may_outlive_the_main_thread():
    program = """
import threading, numpy as np, edge_color as ec
pipeline = ec.Pipeline("red", threads=2)
def camera():
    threading.main_thread().join()
    frames = np.random.default_rng(0).integers(256, size=(14, 900, 900, 3), dtype=np.uint8)
    print(len([pipeline.process(frame) for frame in frames]))
threading.Thread(target=camera).start()
"""
    assert subprocess.check_output([sys.executable, "-c", program]) == b"14\n"


def test_importing_has_no_side_effects():
    program = """
import logging, os, sys, threading, cv2
from numba import config
def state():
    logs = logging.root.handlers[:], logging.root.level
    return threading.active_count(), cv2.getNumThreads(), logs, {**os.environ}, config.CACHE_DIR
before = state()
import edge_color as ec
ec.Pipeline, ec.calibrate, ec.Palette, ec.detect_order
assert state() == before and "torch" not in sys.modules
"""
    done = subprocess.run([sys.executable, "-c", program], capture_output=True)
    assert (done.returncode, done.stdout, done.stderr) == (0, b"", b"")
