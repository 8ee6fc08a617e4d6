import numpy as np
import pytest

import edge_color as ec
from edge_color.targets.zones import ZoneMap
from tests.targets.drawing import HEIGHT, WIDTH, box, disc, follow, picture

GATE = ec.Line(name="gate", points=[(320, 100), (320, 400)])


def counted(path, line=GATE, **options):
    frames = [[disc(*at, 15)] if at else [] for at in path]
    counts = follow(frames, [line], **options)[-1].counts[line.name]["red"]
    return {direction: count for direction, count in counts.items() if count}


def across(*xs, y=200):
    return [x and (x, y) for x in xs]


@pytest.mark.parametrize(
    ("path", "counts"),
    [
        pytest.param(across(*range(280, 360, 1)), {"right": 1}, id="slow"),
        pytest.param(across(440, 360, 280), {"left": 1}, id="fast"),
        pytest.param(across(280, 300, None, None, 360), {"right": 1}, id="hidden at the line"),
        pytest.param(across(300, *[312, 328] * 9, 340), {"right": 1}, id="wobbling across"),
        pytest.param(across(300, *[319, 321] * 9, 300), {}, id="jittering on it"),
        pytest.param(across(290, 320, 350, 320, 290), {"left": 1, "right": 1}, id="and back"),
        pytest.param(across(*[290, 320, 350, 320] * 3), {"left": 1, "right": 1}, id="each once"),
        pytest.param(across(290, 320, 350, y=60), {}, id="past its end"),
        pytest.param(across(330, 350, 370), {}, id="appearing beyond it"),
    ],
)
def test_crossings(path, counts):
    assert counted(path) == counts


@pytest.mark.parametrize("flipped", [False, True])
@pytest.mark.parametrize(
    ("direction", "step"), [("left", (-1, 0)), ("right", (1, 0)), ("up", (0, -1)), ("down", (0, 1))]
)
def test_directions_are_those_of_the_picture(direction, step, flipped):
    ends = [(0.45, 0), (0.55, 1)] if step[0] else [(0, 0.45), (1, 0.55)]
    line = ec.Line(name="l", points=ends[::-1] if flipped else ends)
    path = [(320 + t * step[0], 240 + t * step[1]) for t in (-30, -10, 10, 30)]
    assert counted(path, line) == {direction: 1}


def test_filtered_targets_are_not_counted_and_a_replay_starts_from_zero():
    assert counted(across(290, 320, 350), max_area=100) == {}
    assert counted(across(290, 350, 290, 350), times=[0, 0.1, 0, 0.1]) == {"right": 1}


@pytest.mark.parametrize("covers", [[], [box(0, 0, 240, 480, 0), box(400, 0, 640, 480, 0)]])
@pytest.mark.parametrize("pace", [3, 14, 25])
def test_a_belt_is_counted_exactly(pace, covers):
    rng = np.random.default_rng(pace)
    items = [
        (x, y + rng.uniform(-15, 15), int(rng.integers(1, 3)))
        for y in (150, 250, 350)
        for x in 300 - np.cumsum(rng.uniform(34, 120, 40))
    ]
    travel = np.cumsum(pace * (0.8 + np.sin(np.arange(70) / 7)).clip(0, 1)) + rng.normal(0, 1, 70)
    frames = [[disc(x + moved, y, 14, code) for x, y, code in items] + covers for moved in travel]
    found = follow(frames, [GATE])
    passed = [code for x, _, code in items if x + travel.max() > 322.5]
    assert found[-1].counts["gate"] == {
        "red": {"left": 0, "right": passed.count(1)},
        "blue": {"left": 0, "right": passed.count(2)},
    }
    assert len({crossing.id for row in found for crossing in row.crossings}) == len(passed)


def test_a_polygon_holds_the_pixels_whose_centres_are_inside():
    arrow = ec.Zone(name="a", points=[(0, 0), (400, 200), (0, 400), (100, 200)])
    y, x = np.indices((HEIGHT, WIDTH)) + 0.5
    inside = (x < 400 - 2 * abs(y - 200)) & (x > 100 - abs(y - 200) / 2)
    assert np.array_equal(ZoneMap([arrow]).mask(HEIGHT, WIDTH), inside)


def test_zones_bound_the_search_and_have_their_own_cover():
    zones = [
        ec.Zone(name="left", points=[(0, 0), (0.5, 1)]),
        ec.Zone(name="strip", points=[(640, 100), (200, 0)]),
        ec.Zone(name="lamp", points=[(0, 0), (100, 100)], ignore=True),
    ]
    with ec.Pipeline(["red", "blue"], order="bgr", zones=zones) as pipeline:
        result = pipeline.process(picture(box(0, 0, 640, 200), box(0, 400, 640, 410, 2)))
    left, strip = 320 * 480 - 100 * 100, 440 * 100
    assert not result.mask[:100, :100].any() and not result.mask[100:, 320:].any()
    assert result.cover == {"red": 86_000 / (640 * 480), "blue": 3200 / (640 * 480)}
    assert result.zone_cover == {
        "left": {"red": 54_000 / left, "blue": 3200 / left},
        "strip": {"red": 44_000 / strip, "blue": 0},
    }


@pytest.mark.parametrize(
    ("key", "kind", "figures", "words"),
    [
        ("zones", ec.Zone, [[(0, 0), (641, 9)]], "'a' has the point 641,9 outside the 640x480"),
        ("lines", ec.Line, [[(5, -1), (5, 9)]], "'a' has the point 5,-1 outside"),
        ("zones", ec.Zone, [[(5, 0), (5, 9)]], "'a': it has no inside"),
        ("zones", ec.Zone, [[(5, 5), (5.2, 9)]], "'a' holds no pixel"),
        ("lines", ec.Line, [[(5, 5), (5, 5)]], "two different points"),
        ("zones", ec.Zone, [[(0, 0), (9, 9)]] * 2, "Two zones are named 'a'"),
        ("zones", dict, [[(0, 0), (9, 9)]], "list of Zone"),
    ],
)
def test_bad_figures_are_named(key, kind, figures, words):
    with pytest.raises(ec.InputError, match=words):
        made = [kind(name="a", points=points) for points in figures]
        ec.Pipeline("red", order="bgr", **{key: made}).process(picture())
