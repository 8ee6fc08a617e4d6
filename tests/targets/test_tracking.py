import itertools
import pickle

import numpy as np
import pytest

import edge_color as ec
from edge_color.targets.assignment import assign
from tests.targets.drawing import box, disc, follow, picture


def ids_along(paths, radius=12, **options):
    """For each path of centres, the ids found on it. None stands for a hidden object."""
    frames = [[disc(*at, radius) for at in places if at] for places in zip(*paths, strict=True)]
    found = follow(frames, **options)

    def nearest(targets, at):
        return min(targets, key=lambda target: np.hypot(*np.subtract(target.center, at))).id

    return [{nearest(*each) for each in zip(found, path, strict=True) if each[1]} for path in paths]


STEPS = range(30)


@pytest.mark.parametrize(
    "paths",
    [
        pytest.param([[(20 + 80 * t, y) for t in range(8)] for y in (200, 260)], id="fast"),
        pytest.param(
            [[(x + 9 * t, 450 - 400 * abs(np.sin(t / 5 + x))) for t in STEPS] for x in (40, 100)],
            id="bounces",
        ),
        pytest.param(
            [[(30 + 20 * t, 200) for t in STEPS], [(610 - 20 * t, 200) for t in STEPS]],
            id="one hides the other",
        ),
        pytest.param(
            [[(260 + 4 * t, 200) for t in STEPS], [(380 - 4 * t, 214) for t in STEPS]],
            id="slow overlap",
        ),
        pytest.param(
            [[None if 10 < t < 20 else (x + 15 * t, 200) for t in STEPS] for x in (30, 100)],
            id="gap",
        ),
        pytest.param(
            [[(200 + 8 * t, y) if (y := 2 * (t - 14) ** 2 - 60) > 0 else None for t in STEPS]],
            id="thrown out at the top",
        ),
    ],
)
def test_identities_last(paths):
    assert sorted(map(tuple, ids_along(paths))) == [(n + 1,) for n in range(len(paths))]


def test_balls_that_come_to_touch_stay_two_targets():
    last = follow([[disc(200, 200, 20), disc(max(300 - 6 * t, 236), 200, 20)] for t in STEPS])[-1]
    centers = np.array([target.center for target in sorted(last)])
    assert centers == pytest.approx(np.array([(200, 200), (236, 200)]), abs=1)


def test_a_tracked_bar_stays_one_target_when_a_hand_covers_its_middle():
    bar = box(100, 200, 300, 230)
    found = follow([[bar]] * 3 + [[bar, box(170, 0, 230, 400, 0)]] * 20)
    assert {(target.id, target.xyxy) for row in found for target in row} == {
        (1, (100, 200, 300, 230))
    }


def test_a_moving_ball_is_followed_while_most_of_it_is_hidden():
    frames = [[disc(50 + 10 * t, 200, 14), box(200, 0, 640, 204, 0)] for t in STEPS]
    assert [[target.id for target in row] for row in follow(frames)] == [[1]] * len(STEPS)


def test_a_speck_that_swells_for_a_frame_is_no_target():
    frames = [[box(50, 50, 53, 55 if t == 9 else 53)] for t in STEPS]
    assert not any(follow(frames))


@pytest.mark.parametrize(("gap", "id"), [(0.9, 1), (1.1, 2)])
def test_a_track_ends_by_the_timestamps(gap, id):
    frames = [[disc(99, 99, 9)]] * 2 + [[]] * 5 + [[disc(99, 99, 9)]]
    times = [0, 0.1, *np.linspace(0.2, 0.1 + gap, 5), 0.2 + gap]
    assert follow(frames, times=times)[-1][0].id == id


def test_a_ragged_part_that_rejoins_its_object_leaves_no_track_behind():
    body, hook = box(100, 100, 200, 200), [box(260, 100, 340, 200), box(260, 120, 320, 200, 0)]
    apart, whole = [body, *hook], [box(100, 100, 340, 200)]
    found = follow([apart, apart, whole, apart])
    assert [sorted(target.id for target in row) for row in found] == [[1, 2], [1, 2], [1], [1, 3]]


def test_an_object_that_leaves_does_not_pass_on_its_id():
    leaving = [[disc(560 + 20 * t, 200, 10)] for t in range(7)]
    assert follow([*leaving, [disc(625, 210, 10)]])[-1][0].id == 2


def test_velocity_and_age_follow_uneven_timestamps():
    times = [5, 5.1, 5.15, 5.4, 5.5]
    frames = [[disc(200 * time - 900, 900 - 100 * time, 20)] for time in times]
    (target,) = follow(frames, times=times)[-1]
    assert (*target.velocity, target.age) == pytest.approx((200, -100, 0.5))


def test_the_best_target_does_not_flicker_between_two_alike():
    frames = [[disc(100, 100, 30 + t % 2), disc(400, 100, 31 - t % 2)] for t in range(6)]
    found = follow([*frames, [disc(100, 100, 36), disc(400, 100, 30)]], best=1)
    assert [row[0].center[0] for row in found] == [400] * 6 + [100]


@pytest.mark.parametrize("shape", [(1, 1), (3, 3), (4, 6), (6, 6)])
def test_the_assignment_is_the_cheapest(shape):
    rows = np.arange(shape[0])
    pairings = np.array([*itertools.permutations(range(shape[1]), shape[0])])
    for seed in range(50):
        costs = np.random.default_rng(seed).integers(-6, 3, shape).clip(max=0).astype(float)
        columns = assign(costs)
        assert len(set(columns)) == len(rows)
        assert costs[rows, columns].sum() == costs[rows, pairings].sum(axis=1).min()


def test_a_pipeline_keeps_its_tracks_through_a_change_of_settings():
    with ec.Pipeline("red", order="bgr", targets=True, min_area=100) as pipeline:
        first = pipeline.process(picture(disc(99, 99, 20), disc(300, 99, 5)))
        pipeline.configure(targets=ec.TargetSettings(fov=60))
        (target,) = pipeline.process(picture(disc(109, 99, 20))).targets
        with pytest.raises(ec.InputError, match="time"):
            pipeline.process(picture(), time=float("nan"))
    assert (target.id, target.yaw < 0, target.velocity) == (1, True, pytest.approx((300, 0)))
    assert [target.center for target in pickle.loads(pickle.dumps(first)).targets] == [(99, 99)]
