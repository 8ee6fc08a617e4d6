import av
import cv2
import numpy as np
import pytest

import edge_color as ec
from edge_color.channels import ORDERS, reorder
from edge_color.inference.model import ASSETS
from edge_color.mondrian import mondrian
from edge_color.order.fingerprint import fingerprint_scores
from edge_color.order.policy import read_fingerprint
from tests.order.pictures import blotches, decoded, gray
from tests.scenes import landscape, noise, swapped

(PICTURE,) = landscape()


def through_ffmpeg(matrix, extent):
    frame = av.VideoFrame.from_ndarray(blotches(), "bgr24")
    frame = frame.reformat(format="yuv420p", dst_colorspace=matrix, dst_color_range=extent)
    return frame.to_ndarray(format="bgr24")


def through_opencv():
    return cv2.cvtColor(cv2.cvtColor(blotches(), cv2.COLOR_BGR2YUV_I420), cv2.COLOR_YUV2BGR_I420)


@pytest.mark.parametrize(
    "picture",
    [
        decoded(blotches()),
        through_opencv(),
        *(through_ffmpeg(m, r) for m in ("ITU601", "ITU709") for r in ("MPEG", "JPEG")),
    ],
)
def test_each_decoder_leaves_its_order(picture):
    for order in ORDERS:
        assert read_fingerprint(fingerprint_scores(reorder(picture, "bgr", order))) == order


def test_recoloured_pictures_show_no_wrong_order():
    rng, picture = np.random.default_rng(0), decoded(PICTURE)
    edits = [cv2.transform(picture, np.diag(rng.uniform(0.6, 1.5, 3))) for _ in range(150)]
    edits += [cv2.addWeighted(picture, s, gray(picture), 1 - s, 0) for s in np.arange(0, 2.5, 0.02)]
    edits += [picture & 0xF8, blotches(), noise(99, 99, 3), picture[:1, :1]]
    assert {read_fingerprint(fingerprint_scores(each)) for each in edits} <= {None, "bgr"}


def test_a_fingerprint_settles_what_the_scene_cannot():
    picture = swapped(decoded(blotches()))
    estimate = ec.detect_order(picture)
    assert (estimate.order, estimate.sure, estimate.fingerprint) == ("rgb", True, "rgb")
    assert not ec.detect_order(picture, fingerprint=False).sure


def test_an_order_that_is_not_considered_is_not_reported():
    picture = reorder(decoded(blotches()), "bgr", "grb")
    assert [ec.detect_order(picture, six).fingerprint for six in (False, True)] == [None, "grb"]


def test_the_scene_overrules_the_fingerprint():
    encoded_swapped = decoded(swapped(PICTURE))
    for picture, order in ((encoded_swapped, "rgb"), (swapped(encoded_swapped), "bgr")):
        estimate = ec.detect_order(picture)
        assert (estimate.order, estimate.sure) == (order, True)
        assert estimate.fingerprint == order[::-1]


def test_scores_permute_with_the_channels():
    scores = np.array(ec.detect_order(PICTURE, any_order=True).scores)
    for order in ORDERS:
        estimate = ec.detect_order(reorder(PICTURE, "bgr", order), any_order=True)
        assert (estimate.order, estimate.near_gray) == (order, False)
        assert np.allclose(estimate.scores, reorder(scores, "bgr", order), atol=1e-3)


@pytest.mark.parametrize("any_order", [False, True])
def test_gray_is_an_exact_tie(any_order):
    estimate = ec.detect_order(gray(PICTURE), any_order)
    assert len(set(estimate.scores)) == 1
    assert (estimate.order, estimate.sure, estimate.near_gray) == ("bgr", False, True)


@pytest.mark.parametrize(
    "picture",
    [noise(90, 160, 3), mondrian((90, 160), 30)[0], np.full((9, 9, 3), (200, 30, 20), np.uint8)],
)
def test_arbitrary_colours_are_unsure_and_not_gray(picture):
    estimate = ec.detect_order(picture)
    assert (estimate.sure, estimate.near_gray) == (False, False)


def test_the_models_fit_the_wheel():
    assert sum(path.stat().st_size for path in ASSETS.glob("*.*")) <= 60e6
