"""One frame: which objects are targets, and what is said of them."""

import numpy as np
import pytest

import edge_color as ec
from edge_color.targets.shapes import MAX_REGIONS
from tests.targets.drawing import box, disc, find

APPLE = disc(200, 200, 50)


def speckle(left, top, side, density):
    def paint(mask):
        noise = np.random.default_rng(0).random((side, side)) < density
        mask[top : top + side, left : left + side] = noise

    return paint


@pytest.mark.parametrize(
    ("shapes", "count"),
    [
        pytest.param([APPLE, box(188, 0, 212, 400, 0)], 1, id="finger"),
        pytest.param([APPLE, box(215, 0, 235, 400, 0)], 1, id="finger to one side"),
        pytest.param([APPLE, box(175, 0, 190, 400, 0), box(210, 0, 225, 400, 0)], 1, id="two"),
        pytest.param([APPLE, box(196, 0, 204, 400, 0), box(0, 196, 400, 204, 0)], 1, id="cross"),
        pytest.param([APPLE, disc(190, 190, 20, 0), disc(190, 190, 8)], 1, id="highlight"),
        pytest.param([box(100, 100, 160, 220), box(0, 156, 400, 164, 0)], 1, id="can"),
        pytest.param([APPLE, disc(303, 200, 50)], 2, id="apples side by side"),
        pytest.param([APPLE, disc(265, 200, 10)], 2, id="cherry by an apple"),
        pytest.param(
            [APPLE, box(200, 0, 400, 400, 0), box(201, 150, 250, 250, 2)], 2, id="classes"
        ),
        pytest.param([box(100, 100, 140, 140), box(150, 100, 190, 140)], 2, id="boxes"),
        pytest.param([box(100, 100, 130, 300), box(145, 100, 175, 300)], 2, id="stripes"),
        pytest.param(
            [box(0, 0, 300, 20), box(0, 0, 20, 300), disc(90, 90, 20)], 2, id="in a corner"
        ),
        pytest.param([APPLE, disc(500, 300, 4)], 2, id="small ball"),
        pytest.param([APPLE, box(500, 300, 507, 307)], 2, id="small box"),
        pytest.param([disc(500, 300, 3)], 1, id="lone tiny ball"),
        pytest.param([box(100, 0, 103, 480)], 1, id="lone line"),
        pytest.param([APPLE, box(500, 300, 504, 304)], 1, id="speck"),
        pytest.param([APPLE, box(400, 300, 480, 302)], 1, id="fringe"),
        pytest.param([APPLE, speckle(400, 300, 100, 0.3)], 1, id="swarm"),
        pytest.param([APPLE, speckle(400, 300, 100, 0.1), disc(50, 400, 5)], 2, id="and a ball"),
        pytest.param([APPLE, box(400, 300, 460, 308), disc(50, 400, 5)], 2, id="ball in clutter"),
        pytest.param(
            [
                disc(200, 200, 80),
                disc(200, 200, 70, 0),
                box(0, 198, 200, 202, 0),
                box(198, 200, 202, 400, 0),
            ],
            1,
            id="rim",
        ),
        pytest.param([APPLE, box(256, 195, 264, 205)], 1, id="crumb"),
        pytest.param([box(5, 5, 8, 8)], 0, id="lone speck"),
        pytest.param([], 0, id="nothing"),
    ],
)
def test_one_object_is_one_target(shapes, count):
    assert len(find(*shapes)) == count


def test_a_speck_nearby_does_not_stretch_the_box():
    (target,) = find(APPLE, box(230, 0, 400, 400, 0), box(234, 198, 238, 202))
    assert target.xyxy[2] == 230


def test_joining_and_dropping_can_be_turned_off():
    shapes = APPLE, box(188, 0, 212, 400, 0), box(5, 5, 6, 6)
    assert len(find(*shapes, join=False)) == 2
    assert [target.area for target in find(*shapes, keep_specks=True)][1:] == [1]


def test_a_target_is_measured_over_all_its_fragments():
    (target,) = find(box(400, 100, 480, 140, 2), box(438, 0, 442, 400, 0), min_area=3000)
    assert target[:5] == (1, "blue", (439.5, 119.5), (400, 100, 480, 140), 3040)
    assert target.offset == (0.375, -0.5)
    assert (target.aspect, target.fill, target.yaw) == (2, 0.95, None)
    assert target.roundness == pytest.approx(3040 / (np.pi / 4 * (80**2 + 40**2)), rel=0.03)


def test_angles_are_those_of_a_pinhole_camera():
    (target,) = find(box(470, 110, 490, 130), fov=90)
    ray = np.array([160, 120, 320])  # right, up and ahead, where the focal length is 320 pixels
    assert np.tan(np.radians(target.yaw)) == pytest.approx(0.5)
    assert np.sin(np.radians(target.pitch)) == pytest.approx(ray[1] / np.linalg.norm(ray))


@pytest.mark.parametrize(
    ("settings", "kept"),
    [
        ({}, "ball square bar"),
        ({"min_area": 2500}, "ball square"),
        ({"max_area": 2500}, "square bar"),
        ({"min_aspect": 2}, "bar"),
        ({"max_aspect": 2}, "ball square"),
        ({"min_fill": 0.9}, "square bar"),
        ({"max_fill": 0.9}, "ball"),
        ({"min_roundness": 0.8}, "ball"),
        ({"best": 2}, "ball square"),
        ({"best": 1, "min_fill": 0.9}, "square"),
    ],
)
def test_filters(settings, kept):
    names = {150: "ball", 300: "square", 400: "bar"}
    targets = find(APPLE, box(300, 0, 350, 50), box(400, 300, 500, 320), **settings)
    assert " ".join(names[target.xyxy[0]] for target in targets) == kept


def test_only_the_largest_regions_of_a_crowd_are_followed():
    crowd = [disc(x, y, 4) for x in range(8, 640, 14) for y in range(8, 400, 14)]
    targets = find(*crowd, disc(600, 450, 9))
    assert (len(targets), targets[0].center) == (MAX_REGIONS, (600, 450))


@pytest.mark.parametrize(
    ("settings", "words"),
    [
        ({"fov": 180}, "fov"),
        ({"min_fill": 40}, "min_fill"),
        ({"min_aspect": float("nan")}, "min_aspect"),
        ({"min_area": 9, "max_area": 3}, "must not exceed"),
        ({"bets": 1}, "bets"),
    ],
)
def test_bad_settings_are_named(settings, words):
    with pytest.raises(ec.InputError, match=words):
        ec.TargetSettings(**settings)
