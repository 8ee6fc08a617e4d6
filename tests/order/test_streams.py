import logging

import numpy as np
import pytest

import edge_color as ec
from edge_color.kernels.cpu import array_sampler
from edge_color.order.classifier import Classifier, cpu_classifier
from edge_color.order.monitor import DELAY, FINGERPRINT_INTERVAL, REVIEW_INTERVAL, OrderMonitor
from tests.order.pictures import blotches, decoded, gray
from tests.scenes import landscape, swapped

FRAMES = landscape(count=60)
PICTURE, DULL = FRAMES[0], decoded(blotches())


def orders_through(frames, previews=(), **options):
    with ec.Pipeline(**options) as pipeline:
        pipeline.prime(previews)
        return [pipeline.process(frame).order for frame in frames]


def test_the_first_frame_is_judged_at_once_and_logged_once(caplog):
    caplog.set_level(logging.INFO, "edge_color.order")
    assert set(orders_through(map(swapped, FRAMES))) == {"rgb"}
    assert [r.message for r in caplog.records] == ["Channel order is RGB, not BGR, by the scene."]


@pytest.mark.parametrize(
    ("frame", "options", "summary"),
    [
        (PICTURE, {}, "BGR, confirmed"),
        (DULL, {}, "BGR, assumed"),
        (swapped(DULL), {}, "RGB, corrected"),
        (swapped(DULL), {"fingerprint": False}, "BGR, assumed"),
        (DULL, {"format": "rgb"}, "BGR, corrected"),
        (DULL, {"order": "rgb"}, "RGB, stated"),
    ],
)
def test_the_result_says_why_an_order_holds(frame, options, summary):
    assert ec.Pipeline(**options).process(frame).order_state.summary == summary


def test_a_swap_in_mid_stream_is_followed_at_a_fixed_frame():
    orders = orders_through(FRAMES[:30] + [swapped(frame) for frame in FRAMES[30:]])
    assert orders == ["bgr"] * (30 + DELAY) + ["rgb"] * (30 - DELAY)


def test_a_swap_after_decoding_is_followed_at_once():
    assert orders_through([DULL] * 12 + [swapped(DULL)] * 40) == ["bgr"] * 12 + ["rgb"] * 40


def test_a_new_fingerprint_in_another_view_must_be_read_twice():
    other = swapped(decoded(blotches(1)))
    frames = [DULL] * FINGERPRINT_INTERVAL + [other] * REVIEW_INTERVAL
    assert set(orders_through([*frames, DULL])) == {"bgr"}
    assert orders_through([*frames, other])[-1] == "rgb"


def test_a_cut_to_a_scene_of_opposite_colours_is_no_swap():
    luma = PICTURE.mean(axis=2, keepdims=True)
    negative = np.clip(swapped(PICTURE) + 255 - 2 * luma, 0, 255).astype(np.uint8)
    monitor = OrderMonitor(cpu_classifier(), "bgr")
    assert monitor._jump(PICTURE, swapped(PICTURE)) == "rgb"
    assert monitor._jump(PICTURE, negative) is None


def test_night_never_changes_the_order():
    infrared = (gray(PICTURE) * (0.55, 0.4, 0.55)).astype(np.uint8)
    frames = [swapped(PICTURE)] * 10 + [gray(PICTURE)] * 70 + [infrared] * 70
    with ec.Pipeline() as pipeline:
        results = [pipeline.process(frame) for frame in frames]
    assert {result.order for result in results} == {"rgb"}
    assert not results[0].near_gray and results[-1].near_gray


def test_previews_may_share_a_buffer():
    def reused():
        buffer = swapped(PICTURE)
        yield buffer
        buffer[:] = gray(PICTURE)
        yield buffer

    assert orders_through([gray(PICTURE)], reused()) == ["rgb"]


def test_a_primed_recording_does_not_change_part_way():
    frames = [gray(PICTURE)] * 12 + [swapped(PICTURE)] * 1000
    assert orders_through(frames)[-1] == "rgb"
    assert set(orders_through(frames, [gray(PICTURE)])) == {"bgr"}


class Counting(Classifier):
    views = 0

    def evidence(self, *arguments):
        self.views += 1
        return super().evidence(*arguments)


@pytest.mark.parametrize(("moving", "views"), [(False, 1), (True, 3)])
def test_a_settled_stream_seldom_runs_the_model(moving, views):
    classifier = Counting(cpu_classifier().runner, False)
    monitor = OrderMonitor(classifier, "bgr")
    for number in range(4000):
        shift = number // 30 * 7 * moving
        monitor.step(array_sampler(np.roll(PICTURE, shift, axis=1) if number % 6 == 0 else PICTURE))
    assert classifier.views == views
