import logging

import numpy as np
import pytest

import edge_color as ec
from edge_color.channels import ORDERS, reorder
from edge_color.inference.model import Confidence, shipped_model
from edge_color.mondrian import mondrian
from edge_color.order.classifier import TWO_ORDERS, read_scores
from edge_color.order.policy import MANY_SCENES, Tracker
from edge_color.order.scene import Chroma
from tests.scenes import landscape, noise, swapped

(PICTURE,) = landscape()
GRAY = PICTURE[..., 1:2].repeat(3, axis=2)


@pytest.mark.parametrize("order", ORDERS)
def test_scores_permute_with_the_channels(order):
    estimate = ec.detect_order(reorder(PICTURE, "bgr", order), any_order=True)
    assert (estimate.order, estimate.near_gray) == (order, False)
    expected = reorder(np.array(ec.detect_order(PICTURE, any_order=True).scores), "bgr", order)
    assert np.allclose(estimate.scores, expected, atol=1e-3)


@pytest.mark.parametrize("any_order", [False, True])
def test_gray_is_an_exact_tie(any_order):
    estimate = ec.detect_order(GRAY, any_order)
    assert len(set(estimate.scores)) == 1
    assert (estimate.order, estimate.sure, estimate.near_gray) == ("bgr", False, True)


@pytest.mark.parametrize(
    "picture",
    [noise(90, 160, 3), mondrian((90, 160), 30)[0], np.full((9, 9, 3), (200, 30, 20), np.uint8)],
)
def test_arbitrary_colours_are_unsure_and_not_gray(picture):
    estimate = ec.detect_order(picture)
    assert (estimate.sure, estimate.near_gray) == (False, False)


def test_models_are_small():
    assert all(shipped_model(kind).stat().st_size <= 15e6 for kind in ("scorer", "detector"))


def orders_through(frames, **options):
    with ec.Pipeline(**options) as pipeline:
        return [pipeline.process(frame).order for frame in frames]


def test_the_first_frame_is_judged_at_once_and_logged_once(caplog):
    caplog.set_level(logging.INFO, "edge_color")
    assert set(orders_through(map(swapped, landscape(count=60)))) == {"rgb"}
    assert len(caplog.records) == 1


def test_a_swap_in_mid_stream_is_followed_at_a_fixed_frame():
    frames = landscape(count=70)
    orders = orders_through(frames[:30] + [swapped(frame) for frame in frames[30:]])
    assert orders == ["bgr"] * 36 + ["rgb"] * 34


def test_a_cut_to_a_scene_of_opposite_colours_is_no_swap():
    scrambled = np.random.default_rng(0).permutation(swapped(PICTURE).reshape(-1, 20, 3))
    assert set(orders_through([PICTURE] * 12 + [scrambled.reshape(PICTURE.shape)] * 24)) == {"bgr"}


def test_night_never_changes_the_order():
    infrared = (GRAY * (0.55, 0.4, 0.55)).astype(np.uint8)
    assert set(orders_through([swapped(PICTURE)] * 10 + [GRAY] * 70 + [infrared] * 70)) == {"rgb"}


def look(log_odds_of_rgb):
    scores = np.array([0.25, 0, -0.25]) * log_odds_of_rgb
    return read_scores(scores, Chroma(99, 99), TWO_ORDERS, Confidence(sure=6))


def scene(number):
    return np.eye(125)[number % 125]


def test_a_static_scene_is_one_piece_of_evidence():
    tracker = Tracker("bgr", 6)
    for _ in range(1000):
        tracker.observe(look(5.5), scene(0))
    assert tracker.order == "bgr"


def test_odd_scenes_do_not_flip_a_confirmed_order_but_many_do():
    tracker = Tracker("bgr", 6)
    for number in range(2000):
        tracker.observe(look(20 if number % 10 > 6 else -9), scene(number))
        assert tracker.order == "bgr"
    for number in range(MANY_SCENES):
        tracker.observe(look(9), scene(number))
    assert tracker.order == "rgb"
